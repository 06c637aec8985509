//! Splitting text into records and cells.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::source::{MAX_LINE_BYTES, Source, is_line_end, line_ends};
use crate::{Error, Result};

const CLOSE_THE_QUOTE: &str = "Close or remove the quotation mark. To keep one in a cell, write it twice. \
    The import option 'skip_lines' leaves the line out.";

/// One line, or several where a quoted cell holds a line break.
#[derive(Clone, Default)]
pub(super) struct Record<'a> {
    /// Without their quotes, and without the spaces around them.
    pub cells: Vec<Cow<'a, str>>,
    pub start: Position,
    pub last_line: usize,
    pub raw: &'a str,
    /// Spaces were taken from around a cell.
    pub is_padded: bool,
    /// Is not standard CSV, which other programs may read differently, as with `5" dish` unquoted.
    pub has_loose_quote: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Position {
    pub offset: usize,
    /// Counted from one.
    pub line: usize,
}

impl Position {
    pub const START: Self = Self { offset: 0, line: 1 };
}

impl Record<'_> {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    /// Empty beyond the record's end.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    /// Nothing but spaces, or the end-of-file mark of old instruments. A row of empty cells is not blank.
    pub fn is_blank(&self) -> bool {
        self.cells.len() == 1 && self.raw.chars().all(|letter| letter.is_whitespace() || letter.is_control())
    }
}

pub(super) struct Splitter<'a> {
    source: Source<'a>,
    pub position: Position,
    /// A line end where there is a single column.
    delimiter: u8,
    /// Costly to build, and needed only for quoted cells that hold a delimiter, quote or line break.
    unquoter: Option<Reader>,
    scratch: Vec<u8>,
}

impl<'a> Splitter<'a> {
    pub fn new(source: Source<'a>, position: Position) -> Self {
        let delimiter = source.delimiter.unwrap_or(b'\n');

        Self { source, position, delimiter, unquoter: None, scratch: Vec::new() }
    }

    /// Fills `record` with the next one. False at the end of the text.
    pub fn read(&mut self, record: &mut Record<'a>) -> Result<bool> {
        let rest = &self.source.text[self.position.offset..];
        if rest.is_empty() {
            return Ok(false);
        }
        let text = &rest[..rest.floor_char_boundary(MAX_LINE_BYTES)];
        let bytes = text.as_bytes();
        record.cells.clear();
        (record.start, record.is_padded, record.has_loose_quote) = (self.position, false, false);
        let (mut start, mut searched) = (0, 0);
        let end = loop {
            let mut end = self.next_mark(bytes, searched);
            let mut cell = &text[start..end];
            if bytes.get(end) == Some(&b'"') {
                if !cell.bytes().all(|byte| byte == b' ') {
                    (record.has_loose_quote, searched) = (true, end + 1);
                    continue;
                }
                let (unquoted, length) = self.unquote(&text[end..])?;
                record.is_padded |= end > start || bytes[end + length - 1] != b'"';
                if let Cow::Owned(cell) = &unquoted {
                    record.has_loose_quote |= text[end..end + length].trim_end() != quoted(cell);
                }
                record.cells.push(unquoted);
                end += length;
            } else {
                if matches!(cell.as_bytes(), [..=b' ', ..] | [.., ..=b' ']) {
                    (record.is_padded, cell) = (true, cell.trim_matches([' ', '\t']));
                }
                record.cells.push(Cow::Borrowed(cell));
            }
            if bytes.get(end).is_none_or(|&byte| is_line_end(byte)) {
                break end;
            }
            (start, searched) = (end + 1, end + 1);
        };
        if end == text.len() && end < rest.len() {
            return Err(self.overlong());
        }
        (record.raw, record.last_line) = (&text[..end], self.position.line);
        let ending =
            if rest.as_bytes()[end..].starts_with(b"\r\n") { 2 } else { usize::from(end < rest.len()) };
        self.position = Position { offset: self.position.offset + end + ending, line: record.last_line + 1 };
        if record.last_line > record.start.line {
            self.check_line_breaks(record)?;
        }
        Ok(true)
    }

    /// The next delimiter, quote or line end, looked for eight bytes at a time.
    #[inline]
    fn next_mark(&self, bytes: &[u8], mut at: usize) -> usize {
        const ONES: u64 = u64::MAX / 255;
        let marks = [self.delimiter, b'"', b'\n', b'\r'];
        while let Some(&word) = bytes[at..].first_chunk() {
            let matches = |mark: u8| {
                let difference = u64::from_le_bytes(word) ^ (ONES * u64::from(mark));
                difference.wrapping_sub(ONES) & !difference & (ONES << 7)
            };
            let found = matches(marks[0]) | matches(marks[1]) | matches(marks[2]) | matches(marks[3]);
            if found != 0 {
                return at + found.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        at + bytes[at..].iter().take_while(|byte| !marks.contains(byte)).count()
    }

    /// The quoted cell at the start of `text`, and its length there.
    fn unquote(&mut self, text: &'a str) -> Result<(Cow<'a, str>, usize)> {
        let bytes = text.as_bytes();
        let close = self.next_mark(bytes, 1);
        let ends_cell = |byte: &u8| *byte == self.delimiter || is_line_end(*byte);
        if bytes.get(close) == Some(&b'"') && bytes.get(close + 1).is_none_or(ends_cell) {
            return Ok((Cow::Borrowed(&text[1..close]), close + 1));
        }
        let unquoter =
            self.unquoter.get_or_insert_with(|| ReaderBuilder::new().delimiter(self.delimiter).build());
        unquoter.reset();
        let (mut read, mut written) = (0, 0);
        let length = loop {
            self.scratch.resize(written + 256, 0);
            let (result, input, output) = unquoter.read_field(&bytes[read..], &mut self.scratch[written..]);
            (read, written) = (read + input, written + output);
            match result {
                ReadFieldResult::OutputFull if read < bytes.len() => {}
                ReadFieldResult::Field { .. } => break read - 1,
                _ => break read,
            }
        };
        let raw = text[..length].trim_end_matches(' ');
        let breaks = line_ends(raw);
        let quotes = raw.matches('"').count();
        if quotes % 2 == 1 || (breaks > 0 && !raw.ends_with('"')) {
            return Err(self.unclosed(self.position.line));
        }
        self.position.line += breaks;
        let cell = String::from_utf8_lossy(&self.scratch[..written - (length - raw.len())]);
        Ok((Cow::Owned(cell.replace("\r\n", "\n").replace('\r', "\n")), length))
    }

    /// Ditto marks pair up as quotes, and would swallow the whole rows between them.
    fn check_line_breaks(&self, record: &Record) -> Result<()> {
        let is_whole_row = |line: &str| line.split(char::from(self.delimiter)).count() == record.cells.len();
        let mut lines = record.raw.split(['\r', '\n']).filter(|line| !line.is_empty());
        let opens_alone =
            |cell: &Cow<str>| cell.contains('\n') && cell.starts_with(['\n', char::from(self.delimiter)]);
        if record.cells.len() > 1 && record.cells.iter().any(opens_alone) && lines.all(is_whole_row) {
            return Err(self.unclosed(record.start.line));
        }
        Ok(())
    }

    fn unclosed(&self, line: usize) -> Error {
        self.source.fault(line, format!("A quotation mark on line {line} is never closed."), CLOSE_THE_QUOTE)
    }

    fn overlong(&self) -> Error {
        Error::TooLarge {
            cause: format!("Line {} is over the limit of {MAX_LINE_BYTES} bytes.", self.position.line),
            fix: "Check that this is a table, with one line for each row.".into(),
        }
    }
}

/// A cell in standard quoted form.
pub(super) fn quoted(cell: &str) -> String {
    format!("\"{}\"", cell.replace('"', "\"\""))
}

/// The first records that are not blank, up to any fault, which the full pass will report.
pub(super) fn sample(source: Source<'_>) -> Result<Vec<Record<'_>>> {
    const RECORDS: usize = 300;
    const BYTES: usize = 1_000_000;
    let (mut splitter, mut record) = (Splitter::new(source, Position::START), Record::default());
    let (mut records, mut bytes) = (Vec::new(), 0);
    while records.len() < RECORDS && (bytes < BYTES || records.len() < 3) {
        match splitter.read(&mut record) {
            Ok(true) if record.is_blank() => {}
            Ok(true) => {
                bytes += record.raw.len();
                records.push(record.clone());
            }
            Err(error) if records.iter().filter(|record| record.cells.len() > 1).count() < 2 => {
                return Err(error);
            }
            Ok(false) | Err(_) => break,
        }
    }
    Ok(records)
}
