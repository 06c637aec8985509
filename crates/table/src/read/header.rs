//! Finding the column names among the first lines.

use std::cmp::Reverse;

use yates_protocol::ImportOptions;

use super::{
    cells::{is_number, is_reading},
    delimiter::declared,
    metadata,
    names::names,
    source::{MAX_COLUMNS, Source, empty_file, too_large},
    split::{Record, sample},
};
use crate::{Error, Result, role::names_free_text};

const NAME_THE_COLUMNS: &str = "Set the import option 'header_line' to the line of column names, or to 0 if \
    there is none.";
const UNITS: &str = "- % s sec ms min h hr hrs hours d day days wk weeks months y yr years g kg mg ug µg μg ng pg \
    l ml ul µl μl m cm mm um µm μm nm pm mol mmol umol µmol nmol au a.u. rfu rlu od cfu cpm count counts n \
    °c c k v mv hz pa kpa mmhg bpm rpm ppm kda bp unit units";

pub(super) struct Header<'a> {
    pub options: &'a ImportOptions,
    /// Empty, and on line 0, if the file has no names.
    pub record: Record<'a>,
    /// Distinct, and none empty.
    pub names: Vec<String>,
    pub is_unnamed: Vec<bool>,
    /// Whether the first rows hold mostly numbers in each column.
    pub is_numeric: Vec<bool>,
    /// The line of a row of units.
    pub units_line: Option<usize>,
    pub notes: Vec<String>,
}

impl<'a> Header<'a> {
    /// A row may stop short of its notes. Any other cell that it lacks could belong to any column.
    pub fn is_cut_short(&self, row: &Record) -> bool {
        !self.options.fill_short_rows
            && (row.cells.len()..self.names.len())
                .any(|column| !self.is_unnamed[column] && !names_free_text(&self.names[column]))
    }

    /// Names that are not in the file.
    pub fn given(names: Vec<String>, options: &'a ImportOptions) -> Self {
        let unset = vec![false; names.len()];
        let record = Record { cells: vec!["".into(); names.len()], ..Record::default() };
        Self {
            options,
            record,
            names,
            is_unnamed: unset.clone(),
            is_numeric: unset,
            units_line: None,
            notes: Vec::new(),
        }
    }

    pub fn find(source: Source<'a>, options: &'a ImportOptions) -> Result<Self> {
        let mut records = sample(source)?;
        let widest = records.iter().map(|record| record.cells.len()).max().unwrap_or(0);
        if widest > MAX_COLUMNS {
            return Err(too_large("columns", widest, MAX_COLUMNS));
        }
        let declares = |record: &Record| record.start.line == 1 && declared(source.text).is_some();
        records.retain(|record| record.filled().next().is_some() && !is_fence(record) && !declares(record));
        if records.is_empty() {
            return Err(empty_file());
        }
        let shape = Shape::of(&records, widest);
        let index = match options.header_line {
            None => {
                let start = metadata::length(&records);
                start + shape.header_index(&records[start..])
            }
            Some(0) => {
                let names = (1..=shape.width).map(|column| format!("column_{column}")).collect();
                let is_numeric = shape.is_numeric[..shape.width].to_vec();
                return Ok(Self { is_numeric, ..Self::given(names, options) });
            }
            Some(line) => records.iter().position(|record| record.start.line == line).ok_or_else(|| {
                Error::invalid(format!("There are no column names on line {line}."), NAME_THE_COLUMNS)
            })?,
        };
        let is_guessed = options.header_line.is_none();
        let (record, below) = (&records[index], &records[index + 1..]);
        let line = record.start.line;
        let mut notes = Vec::new();
        if is_guessed && shape.is_data(record) {
            if !has_numbers_for_names(record, below) {
                let cause = format!("The table has no column names: it starts with data, on line {line}.");
                return Err(source.fault(line, cause, NAME_THE_COLUMNS));
            }
            notes.push(format!("The numbers on line {line} were taken as column names."));
        }
        let units = below.first().filter(|next| shape.is_units(next, &below[1..]));
        if let Some(next) = below
            .first()
            .filter(|next| is_guessed && units.is_none() && shape.is_second_header(next, record, &below[1..]))
        {
            let cause = format!("Lines {line} and {} both look like column names.", next.start.line);
            return Err(source.fault(next.start.line, cause, NAME_THE_COLUMNS));
        }
        let above =
            index.checked_sub(1).map(|above| &records[above]).filter(|above| above.last_line + 1 == line);
        let (names, is_unnamed) = names(record, above, &mut notes);
        let units_line = units.map(|units| units.start.line);
        Ok(Self {
            options,
            record: record.clone(),
            names,
            is_unnamed,
            is_numeric: shape.is_numeric,
            units_line,
            notes,
        })
    }
}

/// The fence around a table that was copied from a chat.
pub(super) fn is_fence(record: &Record) -> bool {
    record.cells.len() == 1 && record.raw.starts_with("```")
}

/// What the rows look like, judged by the last of the sample, which are clear of any title.
struct Shape {
    is_numeric: Vec<bool>,
    /// The usual number of cells in a row, and of those that are filled.
    width: usize,
    filled: usize,
}

impl Shape {
    fn of(records: &[Record], widest: usize) -> Self {
        let rows = &records[records.len() - records.len().div_ceil(2).min(40)..];
        let is_numeric = (0..widest).map(|column| {
            let cells = || rows.iter().map(|row| row.cell(column)).filter(|cell| !cell.is_empty());
            cells().any(is_number) && 2 * cells().filter(|cell| is_reading(cell)).count() >= cells().count()
        });
        let upper_quartile = |size: fn(&Record) -> usize| {
            let mut sizes: Vec<usize> = rows.iter().map(size).collect();
            sizes.sort_unstable();
            sizes[3 * sizes.len() / 4]
        };
        let (width, filled) =
            (upper_quartile(|row| row.cells.len()), upper_quartile(|row| row.filled().count()));
        Self { is_numeric: is_numeric.collect(), width, filled }
    }

    /// The record's cells in the columns of numbers, or in the others.
    fn cells<'r>(&'r self, record: &'r Record, numeric: bool) -> impl Iterator<Item = &'r str> {
        (0..self.width)
            .filter(move |&column| self.is_numeric[column] == numeric)
            .map(|column| record.cell(column))
    }

    fn is_wide(&self, record: &Record) -> bool {
        2 * record.filled().count() > self.filled
    }

    fn is_data(&self, record: &Record) -> bool {
        let filled = || self.cells(record, true).filter(|cell| !cell.is_empty());
        self.is_wide(record)
            && filled().any(is_number)
            && 2 * filled().filter(|cell| is_reading(cell)).count() > filled().count()
    }

    /// The record above the data that names the most columns.
    fn header_index(&self, records: &[Record]) -> usize {
        let filled = |record: &Record| record.filled().count();
        // `Temperature,37` is no row if a fuller line of words follows it.
        let fullest =
            (0..records.len()).max_by_key(|&index| (filled(&records[index]), Reverse(index))).unwrap_or(0);
        let is_wording =
            (0..self.width).all(|column| is_name(&records[fullest], column, &records[fullest + 1..]));
        let start = if is_wording { fullest } else { 0 };
        let is_row = |record: &Record| self.is_data(record) && record.cells.len() >= self.width;
        let first_row = (start..records.len()).find(|&index| is_row(&records[index]));
        let is_full = |record: &Record| filled(record) >= self.filled && !record.raw.starts_with('#');
        let end = first_row.or_else(|| Some(records.iter().position(is_full)? + 1)).unwrap_or(records.len());
        let rows = &records[end..];
        let follows_gap = |index: usize| {
            (1..records.len()).contains(&index)
                && records[index - 1].last_line + 1 < records[index].start.line
        };
        let opens_paragraph = |index| follows_gap(index) && !follows_gap(index + 1);
        let mut paragraph = 0;
        let ranks = records[..end].iter().enumerate().map(|(index, record)| {
            paragraph += usize::from(opens_paragraph(index));
            // R and pandas leave the first name empty.
            let has_corner = record.cell(0).is_empty() && !record.cell(1).is_empty();
            let named = (0..self.width).filter(|&column| is_name(record, column, rows)).count()
                + usize::from(has_corner);
            let is_remark = record.raw.starts_with('#') || record.cell(0).ends_with(':');
            // Names may look like units, as in `h,OD`, but then nothing above them could be the names.
            let is_plausible = index == 0
                || filled(&records[index - 1]) < filled(record)
                || opens_paragraph(index)
                || !self.is_units(record, rows);
            (is_plausible, named, record.cells.len() == self.width, !is_remark, paragraph, Reverse(index))
        });
        match ranks.max() {
            // A lone title does not name a table of several columns.
            Some((.., Reverse(index)))
                if filled(&records[index]) > 1 || self.filled < 3 || rows.is_empty() =>
            {
                index
            }
            _ => end.min(records.len() - 1),
        }
    }

    fn is_units(&self, record: &Record, rows: &[Record]) -> bool {
        let is_unit = |cell: &str| {
            let lower = cell.to_lowercase();
            let is_known = |word: &str| UNITS.split(' ').any(|unit| unit == word);
            let is_bracketed = cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
            is_bracketed || is_known(&lower) || (!is_reading(cell) && lower.split(['/', ' ']).any(is_known))
        };
        let is_rule = record.filled().all(|cell| cell.bytes().all(|byte| b"-=:".contains(&byte)));
        let has_no_labels = (0..self.width).filter(|&column| !self.is_numeric[column]).all(|column| {
            let cell = record.cell(column);
            cell.is_empty()
                || (is_unit(cell) && !recurs(record, column, rows) && (cell.len() > 1 || cell == "-"))
        });
        let units = || self.cells(record, true).filter(|cell| !cell.is_empty());
        let has_units = 2 * units().filter(|cell| is_unit(cell)).count() > units().count()
            && !units().any(|cell| is_number(cell.trim_matches(['(', ')'])));
        is_rule || (has_no_labels && has_units)
    }

    /// Words over every column of numbers, and no label that the rows use.
    fn is_second_header(&self, record: &Record, header: &Record, rows: &[Record]) -> bool {
        let words = || self.cells(record, true);
        let is_new = |column| !record.cell(column).is_empty() && !recurs(record, column, rows);
        let others_recur = |column| {
            self.is_numeric[column]
                || rows.iter().any(|row| {
                    row.cell(column) == rows[0].cell(column) && row.start.line > rows[0].start.line
                })
        };
        self.width > 1
            && record.cells != header.cells
            && words().next().is_some()
            && words().all(|cell| !is_reading(cell))
            && (0..self.width).all(is_new)
            && (words().count() > 1 || (0..self.width).all(others_recur))
    }
}

pub(super) fn is_name(record: &Record, column: usize, rows: &[Record]) -> bool {
    let cell = record.cell(column);
    !cell.is_empty() && !is_reading(cell) && !recurs(record, column, rows)
}

/// Whether a cell, or one of its series such as `S2` for `S1`, comes again further down its column,
/// other than in a copy of the whole record.
pub(super) fn recurs(record: &Record, column: usize, rows: &[Record]) -> bool {
    fn series(cell: &str) -> (&str, bool) {
        let stem = cell.trim_end_matches(|last: char| last.is_ascii_digit());
        (stem, stem.len() < cell.len())
    }
    let own = series(record.cell(column));
    rows.iter().any(|row| series(row.cell(column)) == own && row.cells != record.cells)
}

/// Whether a record such as `subject,0,24,48` heads columns of times or doses: a word unlike the labels
/// below it, then whole steps in one direction.
fn has_numbers_for_names(record: &Record, rows: &[Record]) -> bool {
    let steps: Vec<f64> = record.filled().filter_map(|cell| cell.replace(',', ".").parse().ok()).collect();
    let is_series = steps.is_sorted_by(|a, b| a < b) || steps.is_sorted_by(|a, b| a > b);
    let corner = record.cell(0);
    let has_digit = |cell: &str| cell.bytes().any(|byte| byte.is_ascii_digit());
    let labels_differ = rows.iter().all(|row| has_digit(row.cell(0))) || steps.len() > 3;
    steps.len() > 1
        && is_series
        && !has_digit(corner)
        && !recurs(record, 0, rows)
        && labels_differ
        && !rows.is_empty()
}
