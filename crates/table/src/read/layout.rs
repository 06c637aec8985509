//! How a file was read.

use std::ops::RangeInclusive;

use yates_protocol::{
    ImportOptions,
    import::{GridSummary, Shape, StraySummary},
};

use super::{
    choices::delimiter_name,
    header::Header,
    numeral::Mark,
    plates::Grid,
    source::Source,
    split::{Record, quoted},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The options that were given, with the reader's own choices filled in.
    pub options: ImportOptions,
    /// The plate grids that were found.
    pub grids: Vec<GridSummary>,
    /// The texts among the numbers of each column that has some.
    pub strays: Vec<(String, Vec<StraySummary>)>,
    /// `None` for a single column.
    pub delimiter: Option<char>,
    pub decimal_mark: char,
    /// Lines are counted from one.
    pub header_line: usize,
    /// The lines that are neither the header nor a row, in order.
    pub skipped: Vec<Skipped>,
    /// Each row that does not start one line below the last, and its line.
    pub(super) jumps: Vec<(usize, usize)>,
    /// Each column's place in the file, and how it is written there.
    pub(super) columns: Vec<(usize, Spelling)>,
    pub(super) quirks: Quirks,
    pub(super) origin: Origin,
}

/// What the table's cells were taken from.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Origin {
    #[default]
    Rows,
    /// A table of text with a column for each group, and the length of each.
    Groups {
        wide: Box<Layout>,
        names: Vec<String>,
        lengths: Vec<usize>,
    },
    Plates(Vec<Grid>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Skipped {
    pub lines: RangeInclusive<usize>,
    pub reason: SkipReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkipReason {
    AboveHeader,
    Units,
    Comment,
    RepeatedHeader,
    Totals,
    Footnote,
    /// Left out by the import options.
    Chosen,
    /// A line with nothing on it.
    Blank,
    /// A line of spaces, or empty cells below the last row.
    Empty,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Spelling {
    /// `needs_cleaning` if cells hold more than a sign, digits, the mark and an exponent.
    Numbers { mark: Option<Mark>, needs_cleaning: bool, decided: Vec<Decided> },
    /// Each cell that differs from its label, with that label, which is empty for a missing cell.
    Text { changes: Vec<(String, String)> },
}

/// A text that the user gave a value.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Decided {
    /// As typed, with any padding.
    pub cell: String,
    pub value: f64,
    /// Counted from one.
    pub rows: Vec<usize>,
}

impl Spelling {
    pub fn mark(&self) -> Option<Mark> {
        if let Self::Numbers { mark, .. } = self { *mark } else { None }
    }
}

/// What another program has to be told, to read the same table.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Quirks {
    /// The header's cells are not simply the columns' names.
    pub is_renamed: bool,
    pub header_last_line: usize,
    pub header_width: usize,
    /// The most cells in a row.
    pub widest: usize,
    pub is_padded: bool,
    pub has_byte_order_mark: bool,
    pub has_full_width_numbers: bool,
    pub has_nul: bool,
    pub has_doubled_returns: bool,
    /// Rows that are not standard CSV, and the same in standard form.
    pub rewritten: Vec<(RangeInclusive<usize>, String)>,
}

impl Quirks {
    #[inline]
    pub fn note(&mut self, row: &Record, delimiter: Option<u8>) {
        self.widest = self.widest.max(row.cells.len());
        self.is_padded |= row.is_padded;
        if row.has_loose_quote || row.raw == r#""""# {
            let cells: Vec<String> = row
                .cells
                .iter()
                .map(|cell| if cell.is_empty() { "NA".into() } else { quoted(cell) })
                .collect();
            let delimiter = char::from(delimiter.unwrap_or(b',')).to_string();
            self.rewritten.push((row.start.line..=row.last_line, cells.join(&delimiter)));
        }
    }
}

impl Layout {
    /// All that is known before the rows are read.
    pub(super) fn new(source: Source, header: &Header) -> Self {
        let record = &header.record;
        let quirks = Quirks {
            is_renamed: record.has_loose_quote || !record.cells.iter().eq(&header.names),
            header_last_line: record.last_line,
            header_width: header.names.len(),
            is_padded: record.is_padded,
            has_nul: source.text.contains('\0'),
            has_doubled_returns: source.text.contains('\r') && source.text.contains("\r\r"),
            ..Quirks::default()
        };
        let (delimiter, header_line) = (source.delimiter.map(char::from), record.start.line);
        let mut layout = Self { delimiter, decimal_mark: '.', header_line, quirks, ..Self::default() };
        if header_line > 1 {
            layout.skip(1..=header_line - 1, SkipReason::AboveHeader);
        }
        layout
    }

    /// Records the options as they turned out.
    pub(super) fn settle(&mut self, given: &ImportOptions, encoding: &str, has_byte_order_mark: bool) {
        let (shape, header_line) = match &mut self.origin {
            Origin::Rows => (Shape::Table, Some(self.header_line)),
            Origin::Plates(_) => (Shape::Plates, None),
            Origin::Groups { wide, .. } => {
                wide.settle(given, encoding, has_byte_order_mark);
                (Shape::Groups, Some(wide.header_line))
            }
        };
        self.quirks.has_byte_order_mark = has_byte_order_mark;
        self.options = ImportOptions {
            encoding: Some(encoding.into()),
            delimiter: given.delimiter.or_else(|| delimiter_name(self.delimiter)),
            decimal_mark: given.decimal_mark.or(Some(self.decimal_mark)),
            header_line,
            shape: Some(shape),
            ..given.clone()
        };
    }

    /// The line of the file on which row number `row`, counted from zero, starts.
    pub fn line_of(&self, row: usize) -> usize {
        let earlier = &self.jumps[..self.jumps.partition_point(|&(start, _)| start <= row)];
        earlier.last().map_or(0, |&(start, line)| line + (row - start))
    }

    pub(super) fn skip(&mut self, lines: RangeInclusive<usize>, reason: SkipReason) {
        match self.skipped.last_mut() {
            Some(last) if last.reason == reason && last.lines.end() + 1 == *lines.start() => {
                last.lines = *last.lines.start()..=*lines.end();
            }
            _ => self.skipped.push(Skipped { lines, reason }),
        }
    }

    /// Puts the footer, which is settled last, in its place.
    pub(super) fn sort_skipped(&mut self) {
        let mut skipped = std::mem::take(&mut self.skipped);
        skipped.sort_by_key(|skipped| *skipped.lines.start());
        skipped.into_iter().for_each(|Skipped { lines, reason }| self.skip(lines, reason));
    }

    pub(super) fn notes_on_lines(&self) -> Vec<String> {
        use SkipReason::*;
        const MOST_LISTED: usize = 5;
        let kinds: [(&[SkipReason], &str); 8] = [
            (&[Chosen], "as asked"),
            (&[AboveHeader], "above the column names"),
            (&[Units], "as units"),
            (&[Comment], "as comments"),
            (&[RepeatedHeader], "as repeats of the column names"),
            (&[Totals], "as totals or other summaries"),
            (&[Footnote], "as notes below the table"),
            (&[Blank, Empty], "as empty"),
        ];
        let notes = kinds.into_iter().filter_map(|(reasons, why)| {
            let spans = self.skipped.iter().filter(|skipped| reasons.contains(&skipped.reason));
            let spans = spans.map(|skipped| (*skipped.lines.start(), *skipped.lines.end()));
            let total: usize = spans.clone().map(|(first, last)| last - first + 1).sum();
            let name =
                |(first, last)| if first == last { format!("{first}") } else { format!("{first} to {last}") };
            let listed: Vec<String> = spans.clone().take(MOST_LISTED).map(name).collect();
            let more = if spans.count() > MOST_LISTED {
                format!(" and more, {total} in all")
            } else {
                String::new()
            };
            let noun = if total == 1 { "line" } else { "lines" };
            (total > 0).then(|| format!("Set aside {why}: {noun} {}{more}.", listed.join(", ")))
        });
        notes.collect()
    }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
