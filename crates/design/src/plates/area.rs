//! A plate's size, and the part of it that may be used.

use yates_stats::Result;
use yates_table::PLATE_FORMATS;

use super::invalid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub rows: usize,
    pub columns: usize,
}

impl Format {
    /// # Errors
    /// If no plate has so many wells.
    pub fn of(wells: usize) -> Result<Self> {
        let found = PLATE_FORMATS.into_iter().find(|(rows, columns)| rows * columns == wells);
        found.map(|(rows, columns)| Self { rows, columns }).ok_or_else(|| {
            invalid(format!("There is no plate of {wells} wells."), "Give 6, 12, 24, 48, 96, 384 or 1536.")
        })
    }

    pub fn wells(self) -> usize {
        self.rows * self.columns
    }

    /// How many wells each control gets, unless that is stated.
    pub fn usual_control_wells(self) -> usize {
        match self.wells() {
            ..24 => 1,
            24..96 => 2,
            _ => self.rows / 2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Rows,
    Columns,
}

impl Direction {
    /// The line that a strip lies in, and the kind of line that crosses it.
    pub fn words(self) -> [&'static str; 2] {
        match self {
            Self::Rows => [super::ROW, super::COLUMN],
            Self::Columns => [super::COLUMN, super::ROW],
        }
    }
}

/// The usable wells, as lines along which strips run.
#[derive(Clone, Copy)]
pub(super) struct Area {
    format: Format,
    margin: usize,
    is_turned: bool,
    pub lines: usize,
    pub length: usize,
}

impl Area {
    pub fn new(format: Format, margin: usize, direction: Option<Direction>) -> Result<Self> {
        if 2 * margin >= format.rows {
            return Err(invalid(
                format!("A {}-well plate has no well left once its edges are empty.", format.wells()),
                "Use the outer wells, or a larger format.",
            ));
        }
        let (rows, columns) = (format.rows - 2 * margin, format.columns - 2 * margin);
        let is_turned = direction == Some(Direction::Columns);
        let (lines, length) = if is_turned { (columns, rows) } else { (rows, columns) };
        Ok(Self { format, margin, is_turned, lines, length })
    }

    /// The row and column of a place along a line.
    pub fn well(&self, line: usize, place: usize) -> (usize, usize) {
        let (row, column) = if self.is_turned { (place, line) } else { (line, place) };
        (row + self.margin, column + self.margin)
    }

    pub fn is_edge(&self, line: usize, place: usize) -> bool {
        let (row, column) = self.well(line, place);
        row == 0 || column == 0 || row + 1 == self.format.rows || column + 1 == self.format.columns
    }
}
