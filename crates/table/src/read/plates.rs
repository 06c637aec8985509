//! Plate-reader grids: a line of column numbers, and below it a line for each row of wells.

use std::ops::Range;

use yates_protocol::{
    ImportOptions,
    import::{ColumnType, GridSummary, Shape},
};

use super::{
    Loaded,
    cells::is_number,
    groups::Stack,
    layout::{Origin, counted},
    source::{MAX_ROWS, Source, bad_file, too_large},
    split::{Position, Record, Splitter, sample},
};
use crate::{
    Error, Result,
    wells::{PLATE_FORMATS, row_name},
};

const MOST_ROWS: usize = 32;
const MOST_COLUMNS: usize = 48;
/// Readings of one plate, such as wavelengths, that take turns from line to line.
const MOST_READINGS: usize = 12;
const LONGEST_TITLE: usize = 80;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Grid {
    pub summary: GridSummary,
    /// The places of its cells on a line.
    pub cells: Range<usize>,
    /// Counted from zero, as rows are.
    pub first_column: usize,
    /// Each row of wells, and where its line starts.
    pub rows: Vec<(usize, Position)>,
    pub widest: usize,
}

/// The file's grids. Unless plates were asked for, one must be among the first lines, and unmistakable.
pub(super) fn find(source: Source, options: &ImportOptions) -> Result<Vec<Grid>> {
    let is_asked = options.shape == Some(Shape::Plates) || !options.grids.is_empty();
    let is_open = options.shape.is_none() && options.header_line.is_none();
    let is_likely = is_open && sample(source)?.iter().any(|record| !numberings(record).is_empty());
    if !is_asked && !is_likely {
        return Ok(Vec::new());
    }
    let (mut splitter, mut record) = (Splitter::new(source, Position::START), Record::default());
    let (mut grids, mut title, mut wells, mut is_sure) = (Vec::<Grid>::new(), String::new(), 0, is_asked);
    let mut lines = 0;
    while splitter.read(&mut record)? && (is_sure || lines < 1000) {
        lines += usize::from(!record.is_blank());
        let mut end = None;
        for (cells, first_column) in numberings(&record) {
            let Some(block) = Block::below(source, &record, &cells, splitter.position)? else { continue };
            is_sure |= block.is_unmistakable(&record, &cells);
            end = Some(block.end);
            for grid in block.grids(&record, cells, first_column, &title, source)? {
                wells += grid.rows.len() * grid.cells.len();
                grids.push(grid);
            }
        }
        if wells > MAX_ROWS {
            return Err(too_large("wells or more", wells, MAX_ROWS));
        }
        match end {
            Some(end) => (splitter.position, title) = (end, String::new()),
            None if record.filled().next().is_some() => {
                title = record
                    .filled()
                    .take(4)
                    .collect::<Vec<_>>()
                    .join(" ")
                    .chars()
                    .take(LONGEST_TITLE)
                    .collect();
            }
            None => {}
        }
    }
    if is_asked && grids.is_empty() {
        let fix = "A grid has column numbers 1, 2, 3 above it and row letters A, B, C to its left. \
            For any other file, set the import option 'shape' to table.";
        return Err(bad_file("No plate grid was found.", fix));
    }
    grids.iter_mut().zip(1..).for_each(|(grid, number)| grid.summary.number = number);
    Ok(if is_sure { grids } else { Vec::new() })
}

/// Each run of cells like `1, 2, 3` after the first cell, with the first one's column of the plate.
fn numberings(record: &Record) -> Vec<(Range<usize>, usize)> {
    let number =
        |place: usize| record.cell(place).parse().ok().filter(|number| (1..=MOST_COLUMNS).contains(number));
    let (mut found, mut place) = (Vec::new(), 1);
    while place < record.cells.len() {
        let first = number(place).unwrap_or(0);
        let length = (0..).take_while(|step| first > 0 && number(place + step) == Some(first + step)).count();
        // A row of wells may count upwards by chance, but then it has other numbers or a row's letter too.
        if length > 1 && !is_number(record.cell(place + length)) && row_of(record.cell(place - 1)).is_none() {
            found.push((place..place + length, first - 1));
        }
        place += length.max(1);
    }
    found
}

fn row_of(label: &str) -> Option<usize> {
    (label.len() <= 2).then(|| (0..MOST_ROWS).find(|&row| row_name(row).eq_ignore_ascii_case(label)))?
}

/// The lines below a line of column numbers.
struct Block<'a> {
    /// Each row of wells, with a line for each reading.
    rows: Vec<(usize, Vec<Record<'a>>)>,
    end: Position,
    /// More cells follow with no gap, as they would in an ordinary table.
    runs_on: bool,
}

impl<'a> Block<'a> {
    fn below(
        source: Source<'a>,
        header: &Record,
        cells: &Range<usize>,
        start: Position,
    ) -> Result<Option<Self>> {
        // SoftMax Pro writes the temperature where others write the rows' letters.
        let is_unlettered = header.filled().next().is_some_and(|first| first.starts_with("Temperature"));
        let format = PLATE_FORMATS.iter().find(|format| is_unlettered && format.1 == cells.len());
        let mut block = Self { rows: Vec::new(), end: start, runs_on: false };
        let (mut splitter, mut record) = (Splitter::new(source, start), Record::default());
        while splitter.read(&mut record)? {
            if record.is_blank() {
                continue;
            }
            let label = record.cell(cells.start - 1);
            let has_values = cells.clone().any(|place| !record.cell(place).is_empty());
            let is_header = cells.clone().all(|place| record.cell(place) == header.cell(place));
            let is_next = |row: &usize| block.rows.last().is_none_or(|(last, _)| last < row);
            let counted = format.filter(|format| block.rows.len() < format.0).map(|_| block.rows.len());
            let names_a_reading = label.is_empty() && !record.cell(cells.end).is_empty() && !is_header;
            match (row_of(label).or(counted).filter(is_next), block.rows.last_mut()) {
                (Some(row), _) => block.rows.push((row, vec![record.clone()])),
                (None, Some((_, readings)))
                    if names_a_reading && format.is_none() && readings.len() < MOST_READINGS =>
                {
                    readings.push(record.clone());
                }
                _ => {
                    let has_numbers =
                        cells.clone().filter(|&place| is_number(record.cell(place))).count() > 1;
                    block.runs_on =
                        has_values && has_numbers && !is_header && record.start.line == block.end.line;
                    break;
                }
            }
            block.end = splitter.position;
        }
        Ok((!block.rows.is_empty()).then_some(block))
    }

    /// `group,1,2,3` above the groups `A` and `B` is more likely a table than a plate of six wells.
    fn is_unmistakable(&self, header: &Record, cells: &Range<usize>) -> bool {
        let size = (self.rows.len(), cells.len());
        let is_corner = |cell: &str| matches!(cell, "" | "<>") || cell.starts_with("Temperature");
        let is_bare = (0..cells.start).all(|place| is_corner(header.cell(place)));
        PLATE_FORMATS[4..].contains(&size)
            || (!self.runs_on && size.0 > 1 && (is_bare || PLATE_FORMATS[2..].contains(&size)))
    }

    fn grids(
        &self,
        header: &Record,
        cells: Range<usize>,
        first_column: usize,
        title: &str,
        source: Source,
    ) -> Result<Vec<Grid>> {
        let readings = self.rows[0].1.len();
        for (_, records) in &self.rows {
            let record = &records[0];
            // One cell to spare may name the reading.
            let is_long = (header.cells.len().max(cells.end + 1)..record.cells.len())
                .any(|place| is_number(record.cell(place)));
            if is_long
                || records.len() != readings
                || (record.cells.len() < cells.end && !record.cell(cells.start).is_empty())
            {
                let line = record.start.line;
                let cause = format!(
                    "Line {line} does not fit the plate grid that starts on line {}.",
                    header.start.line
                );
                let fix = "Give each row a cell for every well, or set the import option 'delimiter' or 'skip_lines'.";
                return Err(source.fault(line, cause, fix));
            }
        }
        let grid = |reading: usize| {
            let name = if readings > 1 { self.rows[0].1[reading].cell(cells.end) } else { "" };
            let lines = || self.rows.iter().map(|(row, records)| (*row, &records[reading]));
            Grid {
                summary: GridSummary {
                    number: 0,
                    title: format!("{title} {name}").trim().into(),
                    line: header.start.line,
                    rows: self.rows.len(),
                    columns: cells.len(),
                },
                cells: cells.clone(),
                first_column,
                rows: lines().map(|(row, record)| (row, record.start)).collect(),
                widest: lines().map(|(_, record)| record.cells.len()).fold(cells.end, usize::max),
            }
        };
        Ok((0..readings).map(grid).collect())
    }
}

pub(super) fn load(source: Source, mut grids: Vec<Grid>, options: &ImportOptions) -> Result<Loaded> {
    let found: Vec<GridSummary> = grids.iter().map(|grid| grid.summary.clone()).collect();
    if let Some(number) = options.grids.iter().find(|number| !(1..=found.len()).contains(number)) {
        let fix = format!("Give 'grids' as numbers from 1 to {}.", found.len());
        return Err(Error::invalid(format!("There is no grid {number}."), fix));
    }
    grids.retain(|grid| options.grids.is_empty() || options.grids.contains(&grid.summary.number));
    let mut stack = Stack::new(&["plate", "well", "row", "column", "value"]);
    let (mut splitter, mut record) = (Splitter::new(source, Position::START), Record::default());
    for grid in &grids {
        for &(row, position) in &grid.rows {
            splitter.position = position;
            splitter.read(&mut record)?;
            for (place, column) in grid.cells.clone().zip(grid.first_column + 1..) {
                let (plate, row) = (grid.summary.number.to_string(), row_name(row));
                let value = record.cells.get(place).cloned().unwrap_or_default();
                let well = format!("{row}{column}");
                stack.push(
                    position.line,
                    [plate.into(), well.into(), row.into(), column.to_string().into(), value],
                );
            }
        }
    }
    let factors = [("plate", ColumnType::Number), ("row", ColumnType::Text), ("column", ColumnType::Number)];
    let mut loaded = stack.finish(source, options, &factors)?;
    let note = format!(
        "Read {} of the file's {}, a row for each well. Every other line was set aside.",
        grids.len(),
        counted(found.len(), "plate grid")
    );
    loaded.notes.insert(0, note);
    (loaded.layout.grids, loaded.layout.origin) = (found, Origin::Plates(grids));
    Ok(loaded)
}
