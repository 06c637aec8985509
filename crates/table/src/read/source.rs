//! From bytes to text, the limits on its size, and errors that point into it.

use std::borrow::Cow;

use crate::{Error, Result};

pub const MAX_BYTES: usize = 500_000_000;
pub const MAX_ROWS: usize = 10_000_000;
pub const MAX_COLUMNS: usize = 20_000;
/// Rows times columns. A number takes eight bytes, and WebAssembly has 4 GB in all.
pub const MAX_CELLS: usize = 130_000_000;
pub(super) const MAX_LINE_BYTES: usize = 4_000_000;

const SAVE_AS_CSV: &str =
    "Open it in a spreadsheet and save it as \"CSV UTF-8\", or copy the cells and paste them.";
const CHOOSE_ENCODING: &str = "Set the import option 'encoding' (older Windows programs write windows-1252), \
    or save the file as \"CSV UTF-8\".";
const LONGEST_QUOTATION: usize = 120;

/// Other kinds of file, by their first bytes.
const SIGNATURES: [(&[u8], &str); 8] = [
    (b"PK\x03\x04", "an Excel workbook (.xlsx) or another zip archive"),
    (b"\xd0\xcf\x11\xe0", "an old Excel workbook (.xls) or another Office document"),
    (b"%PDF-", "a PDF document"),
    (b"\x1f\x8b", "a gzip archive"),
    (b"{\\rtf", "a rich text document"),
    (b"<?xml", "an XML document"),
    (b"<!DOCTYPE", "a web page"),
    (b"<html", "a web page"),
];

/// # Errors
/// If a file of so many bytes is too large, which a host can ask before it reads the file.
pub fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_BYTES as u64 {
        return Err(too_large("MB", bytes.div_ceil(1_000_000) as usize, MAX_BYTES / 1_000_000));
    }
    Ok(())
}

/// The text, and the name of its encoding: that of a byte-order mark, or of `label`, or UTF-8.
pub(super) fn decode<'b>(bytes: &'b [u8], label: Option<&str>) -> Result<(Cow<'b, str>, &'static str)> {
    check_size(bytes.len() as u64)?;
    let starts_with =
        |start: &[u8]| bytes.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    if let Some((_, kind)) = SIGNATURES.iter().find(|(start, _)| starts_with(start)) {
        return Err(bad_file(format!("This is {kind}, not a CSV file."), SAVE_AS_CSV));
    }
    let (text, encoding, malformed) = super::unicode::decode(bytes, label)?;
    let head = &text.as_bytes()[..text.len().min(4096)];
    if 4 * head.iter().filter(|&&byte| byte < b'\t').count() > head.len() {
        return Err(bad_file(
            format!("This is a binary file, or text that is not {encoding}."),
            CHOOSE_ENCODING,
        ));
    }
    if malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let line = 1 + line_ends(&text[..offset]);
        let cause = format!("Line {line} holds bytes that are not {encoding} text.");
        return Err(bad_file(cause, CHOOSE_ENCODING));
    }
    Ok((text, encoding))
}

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub text: &'a str,
    /// `None` for a single column, whose cells may hold any mark.
    pub delimiter: Option<u8>,
}

impl Source<'_> {
    /// An error that quotes the start of line number `line`.
    pub fn fault(&self, line: usize, cause: impl Into<String>, fix: &str) -> Error {
        let quotation = lines(self.text)
            .nth(line.saturating_sub(1))
            .map(|line| line.chars().take(LONGEST_QUOTATION).collect());
        Error::BadFile { cause: cause.into(), quotation, fix: fix.into() }
    }

    /// The number of filled lines from `offset` on, which the number of rows cannot exceed.
    pub fn most_rows(&self, offset: usize, width: usize) -> Result<usize> {
        let bytes = &self.text.as_bytes()[offset..];
        let starts_line = |before: u8, byte: u8| is_line_end(before) & !is_line_end(byte);
        let rows = count_pairs(bytes, starts_line)
            + usize::from(bytes.first().is_some_and(|&byte| !is_line_end(byte)));
        if rows > MAX_ROWS {
            Err(too_large("rows", rows, MAX_ROWS))
        } else if rows as u64 * width as u64 > MAX_CELLS as u64 {
            Err(too_large(&format!("rows of {width} columns"), rows, MAX_CELLS / width))
        } else {
            Ok(rows)
        }
    }
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

pub(super) fn is_line_end(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}

pub(super) fn line_ends(text: &str) -> usize {
    let first = text.bytes().next().is_some_and(is_line_end);
    let ends_line = |before: u8, byte: u8| is_line_end(byte) & !((before == b'\r') & (byte == b'\n'));
    usize::from(first) + count_pairs(text.as_bytes(), ends_line)
}

/// Counts neighbouring bytes, in runs short enough for byte-wide sums, which the compiler vectorises.
fn count_pairs(bytes: &[u8], counts: impl Fn(u8, u8) -> bool) -> usize {
    let runs = bytes.chunks(240).zip(bytes.get(1..).unwrap_or_default().chunks(240));
    runs.map(|(a, b)| usize::from(a.iter().zip(b).map(|(&a, &b)| u8::from(counts(a, b))).sum::<u8>())).sum()
}

pub(super) fn bad_file(cause: impl Into<String>, fix: &str) -> Error {
    Error::BadFile { cause: cause.into(), quotation: None, fix: fix.into() }
}

pub(super) fn empty_file() -> Error {
    bad_file("The file is empty.", "Export or copy the table again, with its column names.")
}

pub(super) fn too_large(unit: &str, size: usize, limit: usize) -> Error {
    Error::TooLarge {
        cause: format!("The file has {size} {unit}, and the limit is {limit}."),
        fix: "Keep only the rows and columns that the question needs, or split the file.".into(),
    }
}
