//! Telling the rows below the header from everything else.

use std::{borrow::Cow, ops::RangeInclusive};

use yates_protocol::import::Totals;

use super::{
    cells::{is_number, is_reading, summary},
    column::Builder,
    header::{Header, is_fence},
    labels::Dictionary,
    layout::{Layout, SkipReason, counted},
    source::{Source, bad_file},
    split::{Position, Record, Splitter},
};
use crate::Result;

/// In filled lines.
const LONGEST_FOOTER: usize = 50;

pub(super) struct Body<'a> {
    pub columns: Vec<Builder<'a>>,
    pub layout: Layout,
    rows: usize,
}

impl<'a> Body<'a> {
    /// From row number `totals` on, the rows are known to be totals.
    pub fn read(source: Source<'a>, header: &Header, totals: Option<usize>) -> Result<Self> {
        let capacity =
            source.most_rows(header.record.start.offset + header.record.raw.len(), header.names.len())?;
        let columns = header.names.iter().map(|name| Builder::new(name, header.options)).collect();
        let body = Self { columns, layout: Layout::new(source, header), rows: 0 };
        let rereader = Splitter::new(source, Position::START);
        let pass =
            Pass { source, header, body, rereader, held: Vec::new(), previous: 0..=0, capacity, totals };
        pass.run()?.read_again_as_labels(source, header)
    }

    fn read_again_as_labels(mut self, source: Source<'a>, header: &Header) -> Result<Self> {
        let again: Vec<usize> = (0..self.columns.len())
            .filter(|&column| self.columns[column].must_be_read_again(&header.names[column], header.options))
            .collect();
        for &column in &again {
            self.columns[column] = Builder::Labels(Dictionary::default());
            self.columns[column].reserve(self.rows);
        }
        let (mut splitter, mut record, mut row) = (below(header, source)?, Record::default(), 0);
        while !again.is_empty() && row < self.rows && splitter.read(&mut record)? {
            if record.start.line == self.layout.line_of(row) {
                for &column in &again {
                    self.columns[column].push(record.cells.get(column).unwrap_or(&Cow::Borrowed("")));
                }
                row += 1;
            }
        }
        Ok(self)
    }
}

fn below<'a>(header: &Header, source: Source<'a>) -> Result<Splitter<'a>> {
    if header.record.start.line == 0 {
        return Ok(Splitter::new(source, Position::START));
    }
    let mut splitter = Splitter::new(source, header.record.start);
    splitter.read(&mut Record::default())?;
    Ok(splitter)
}

/// A record that is a row if a plain row follows it, and may otherwise be a footer.
#[derive(Clone, Copy, PartialEq)]
enum Doubt {
    Empty,
    /// Text in the first cell alone, or in too few cells for a row.
    Remark,
    /// Labelled like `Total`, in this column.
    Summary(usize),
}

enum Kind {
    Row,
    Doubtful(Doubt),
    Skipped(SkipReason),
}

struct Pass<'a, 'h> {
    source: Source<'a>,
    header: &'h Header<'h>,
    body: Body<'a>,
    rereader: Splitter<'a>,
    held: Vec<(Position, Doubt)>,
    /// The lines of the latest row.
    previous: RangeInclusive<usize>,
    capacity: usize,
    totals: Option<usize>,
}

impl<'a> Pass<'a, '_> {
    fn run(mut self) -> Result<Body<'a>> {
        let (mut splitter, mut record) = (below(self.header, self.source)?, Record::default());
        while splitter.read(&mut record)? {
            match self.kind(&record) {
                Kind::Skipped(reason) => self.body.layout.skip(record.start.line..=record.last_line, reason),
                Kind::Doubtful(doubt) => self.held.push((record.start, doubt)),
                Kind::Row => {
                    if self.is_apart(record.start) {
                        self.check_same_table(&record)?;
                        self.release(self.held.len())?;
                    }
                    self.push(&record)?;
                }
            }
        }
        self.settle_footer()?;
        if self.body.rows == 0 {
            let cause = format!(
                "There are column names on line {}, but no rows below them.",
                self.header.record.start.line
            );
            return Err(bad_file(cause, "Export or copy the table again, with its rows."));
        }
        self.body.layout.sort_skipped();
        Ok(self.body)
    }

    #[inline]
    fn kind(&self, record: &Record) -> Kind {
        let (first, names) = (&*record.cells[0], &self.header.record.cells);
        // Nearly every row shows at a glance that it is nothing else.
        let is_plain = !self.is_apart(record.start)
            && record.cells.len() == names.len()
            && matches!(first.as_bytes(), [b'$'..=b'z', ..])
            && (first.ends_with(|last: char| last.is_ascii_digit()) || self.body.columns[0].has_seen(first))
            && record.cells.get(1).is_none_or(|second| !second.is_empty())
            && first != names[0];
        if is_plain { Kind::Row } else { self.kind_in_full(record) }
    }

    fn kind_in_full(&self, record: &Record) -> Kind {
        let (header, width) = (self.header, self.header.names.len());
        if record.is_blank() && header.options.skip_lines.binary_search(&record.start.line).is_ok() {
            return Kind::Skipped(SkipReason::Chosen);
        }
        if record.is_blank() {
            return Kind::Skipped(if record.raw.is_empty() { SkipReason::Blank } else { SkipReason::Empty });
        }
        if header.units_line == Some(record.start.line) {
            return Kind::Skipped(SkipReason::Units);
        }
        let Some(first) = (0..record.cells.len()).find(|&column| !record.cell(column).is_empty()) else {
            return Kind::Doubtful(Doubt::Empty);
        };
        let label = record.cell(first);
        let is_worded = !record.filled().any(is_number);
        let is_remark = || {
            label.starts_with("# ")
                || (record.cells.len() < width && !label[1..].starts_with(char::is_numeric))
        };
        let is_comment = label.starts_with('#') && first == 0 && is_worded && is_remark();
        let is_alone = width > 1 && record.filled().nth(1).is_none();
        if is_comment || is_fence(record) {
            Kind::Skipped(SkipReason::Comment)
        } else if (width > 1 || header.is_numeric[0]) && record.filled().eq(header.record.filled()) {
            Kind::Skipped(SkipReason::RepeatedHeader)
        } else if summary(label).is_some() && header.options.totals != Some(Totals::Keep) {
            Kind::Doubtful(Doubt::Summary(first))
        } else if first == 0 && !is_reading(label) && (is_alone || (is_worded && header.is_cut_short(record)))
        {
            Kind::Doubtful(Doubt::Remark)
        } else {
            Kind::Row
        }
    }

    /// Words over every column of numbers, after a gap, are the names of another table.
    fn check_same_table(&self, record: &Record) -> Result<()> {
        let numeric = || (0..self.header.names.len()).filter(|&column| self.header.is_numeric[column]);
        let is_word = |column| !record.cell(column).is_empty() && !is_reading(record.cell(column));
        let is_heading = numeric().next().is_some() && numeric().all(is_word) && self.is_new(record, 0);
        let is_bounded = self.header.options.last_line.is_some();
        if self.body.rows == 0 || self.header.names.len() == 1 || !is_heading || is_bounded {
            return Ok(());
        }
        let line = record.start.line;
        let fix =
            "Choose one table with the import options 'header_line' and 'last_line', or delete the other.";
        Err(self.source.fault(line, format!("A second table seems to start on line {line}."), fix))
    }

    fn is_apart(&self, position: Position) -> bool {
        position.line > self.previous.end() + 1
    }

    /// Whether no earlier row has this cell in this column.
    fn is_new(&self, record: &Record, column: usize) -> bool {
        !self.body.columns.get(column).is_some_and(|builder| builder.has_seen(record.cell(column)))
    }

    fn reread(&mut self, position: Position) -> Result<Record<'a>> {
        let mut record = Record::default();
        self.rereader.position = position;
        self.rereader.read(&mut record)?;
        Ok(record)
    }

    /// Takes the first `count` held records as rows.
    fn release(&mut self, count: usize) -> Result<()> {
        for index in 0..count {
            let mut record = self.reread(self.held[index].0)?;
            if self.held[index].1 == Doubt::Empty {
                record.cells.resize(record.cells.len().max(self.header.names.len()), Cow::Borrowed(""));
            }
            self.push(&record)?;
        }
        self.held.drain(..count);
        Ok(())
    }

    /// Sorts the records that no plain row follows into last rows and footer.
    fn settle_footer(&mut self) -> Result<()> {
        let mut filled = self.held.iter().enumerate().rev().filter(|(_, (_, doubt))| *doubt != Doubt::Empty);
        let surplus = filled.nth(LONGEST_FOOTER).map_or(0, |(index, _)| index + 1);
        self.release(surplus)?;
        while let Some(index) = self.held.iter().position(|(_, doubt)| *doubt != Doubt::Empty) {
            if self.starts_footer(index)? {
                break;
            }
            self.release(index + 1)?;
        }
        for (position, doubt) in std::mem::take(&mut self.held) {
            let reason = match doubt {
                Doubt::Empty => SkipReason::Empty,
                Doubt::Remark => SkipReason::Footnote,
                Doubt::Summary(_) => SkipReason::Totals,
            };
            let last_line = self.reread(position)?.last_line;
            self.body.layout.skip(position.line..=last_line, reason);
        }
        Ok(())
    }

    fn starts_footer(&mut self, index: usize) -> Result<bool> {
        let (position, doubt) = self.held[index];
        let record = self.reread(position)?;
        let column = if let Doubt::Summary(column) = doubt { column } else { 0 };
        let label = record.cell(column);
        let comes_again = self.held[index + 1..]
            .iter()
            .any(|&(later, other)| other == doubt && self.source.text[later.offset..].starts_with(label));
        let is_apart = self.is_apart(position);
        let is_unlike_a_row = if doubt == Doubt::Remark {
            let words = label.split(' ').count();
            let is_prose = label.contains(": ") || label.starts_with('*') || words > 3;
            is_prose || (is_apart && (words > 1 || self.header.is_cut_short(&record)))
        } else {
            let lacks_label = |(other, builder): (usize, &Builder)| matches!(builder, Builder::Labels(seen) if record.cell(other).is_empty() && seen.code("").is_none());
            is_apart
                || self.header.is_numeric.get(column) == Some(&true)
                || self.body.columns.iter().enumerate().any(lacks_label)
        };
        Ok(self.body.rows > 0 && self.is_new(&record, column) && !comes_again && is_unlike_a_row)
    }

    #[inline]
    fn push(&mut self, record: &Record<'a>) -> Result<()> {
        let Body { columns, layout, rows } = &mut self.body;
        if self.totals == Some(*rows) {
            layout.skip(record.start.line..=record.last_line, SkipReason::Totals);
            return Ok(());
        }
        for (column, cell) in columns.iter_mut().zip(&record.cells) {
            column.push(cell);
        }
        if record.cells.len() != columns.len() {
            check_width(record, self.header, self.source)?;
            columns.iter_mut().skip(record.cells.len()).for_each(|column| column.push(&Cow::Borrowed("")));
        }
        if *rows == 0 {
            columns.iter_mut().for_each(|column| column.reserve(self.capacity));
        }
        if *rows == 0 || record.start.line != self.previous.start() + 1 {
            layout.jumps.push((*rows, record.start.line));
        }
        layout.quirks.note(record, self.source.delimiter);
        (*rows, self.previous) = (*rows + 1, record.start.line..=record.last_line);
        Ok(())
    }
}

/// A row may have empty cells to spare.
fn check_width(record: &Record, header: &Header, source: Source) -> Result<()> {
    let (cells, width, line) = (record.cells.len(), header.names.len(), record.start.line);

    if (width..cells).all(|column| record.cell(column).is_empty()) && !header.is_cut_short(record) {
        return Ok(());
    }
    let cause = format!(
        "Line {line} has {}, but line {} names {}.",
        counted(cells, "cell"),
        header.record.start.line,
        counted(width, "column")
    );
    let fix = if cells < width {
        "Give every row a cell for each column, empty where a value is missing. Or set an import option: \
        'fill_short_rows' if it is the last cells that are missing, 'shape' to groups if each column is a \
        group, or 'skip_lines' to leave the line out."
    } else {
        "Name every column. Put quotation marks around a cell that holds the separator, as a decimal comma may. \
        Or set the import option 'delimiter', 'header_line' or 'skip_lines'."
    };
    Err(source.fault(line, cause, fix))
}
