//! Which mark separates the cells.

use super::{
    cells::is_number,
    source::{Source, bad_file},
    split::{Record, sample},
};
use crate::Result;

/// A tie goes to the earliest: commas turn up in numbers and prose, and tabs do not.
const DELIMITERS: [u8; 4] = *b"\t;,|";

/// The delimiter, or `None` if there is a single column.
pub(super) fn choose(text: &str) -> Result<Option<u8>> {
    if let Some(declared) = declared(text) {
        return Ok(Some(declared));
    }
    let lines = sample(Source { text, delimiter: None }).unwrap_or_default();
    let is_one_column = lines.split_first().is_some_and(|(header, rows)| {
        !header.raw.bytes().any(|byte| DELIMITERS.contains(&byte))
            && 2 * rows.iter().filter(|row| is_number(row.cell(0))).count() > rows.len()
            && rows.iter().all(|row| is_number(row.cell(0)) || !row.raw.contains(','))
    });
    if is_one_column {
        return Ok(None);
    }
    let (mut best, mut fault) = (None, None);
    for delimiter in DELIMITERS {
        match sample(Source { text, delimiter: Some(delimiter) }) {
            Ok(records) => best = best.max(merit(&records, delimiter)),
            Err(error) => fault = fault.or(Some(error)),
        }
    }
    match (best, fault) {
        (Some((_, _, delimiter)), _) => Ok(Some(delimiter)),
        (None, Some(error)) => Err(error),
        (None, None) if is_spaced_table(&lines) => Err(bad_file(
            "The columns seem to be separated by spaces, which cannot be told from spaces within a cell.",
            "If no cell is empty or holds an unquoted space, set the import option 'delimiter' to spaces. \
            Otherwise separate the columns with commas, semicolons or tabs.",
        )),
        (None, None) => Ok(None),
    }
}

/// The delimiter that a first line such as `sep=;` gives Excel.
pub(super) fn declared(text: &str) -> Option<u8> {
    match text.trim_start_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', mark, b'"' | b'\r' | b'\n', ..] => {
            (!b"\"\r\n".contains(mark)).then_some(*mark)
        }
        _ => None,
    }
}

/// Sorts higher the more the records look like a table: of one width, with numbers, and no other
/// delimiter left in their cells. `None` if too few of them are split at all.
fn merit(records: &[Record], delimiter: u8) -> Option<(isize, isize, u8)> {
    let split = || records.iter().filter(|record| record.cells.len() > 1);
    let width = split()
        .map(|record| record.cells.len())
        .max_by_key(|&width| split().filter(|record| record.cells.len() == width).count())?;
    let holds_rival = |cell: &str| cell.bytes().any(|byte| byte != delimiter && DELIMITERS.contains(&byte));
    let numbers = |record: &Record| record.filled().filter(|cell| is_number(cell)).count();
    let is_stray_mark = records[0].cells.len() == 1
        && 2 * split().count() <= records.len()
        && split().all(|record| numbers(record) == 0);
    let points = split().map(|record| {
        let is_cluttered = record.filled().any(|cell| holds_rival(cell) && !is_number(cell));
        isize::from(record.cells.len() == width) + numbers(record) as isize - isize::from(is_cluttered)
    });
    let preference = -(DELIMITERS.iter().position(|&other| other == delimiter)? as isize);
    (!is_stray_mark).then(|| (points.sum(), preference, delimiter))
}

fn is_spaced_table(lines: &[Record]) -> bool {
    let Some((header, rows @ [_, ..])) = lines.split_first() else { return false };
    let width = header.raw.split_whitespace().count();
    let is_row = |row: &Record| {
        row.raw.split_whitespace().count() >= width && row.raw.split_whitespace().any(is_number)
    };
    width > 1 && rows.iter().all(is_row)
}
