//! Rows that look like data, but are the sum or the mean of the rows above them.

use super::{Loaded, cells::is_summary_label, source::Source};
use crate::{Factor, Result, Table, Values};

/// The last row, if it is a total.
///
/// # Errors
/// If there are totals among the rows, where it is less sure which rows belong to them.
pub(super) fn closing_row(loaded: &Loaded, source: Source) -> Result<Option<usize>> {
    let table = &loaded.table;
    let last = table.n_rows() - 1;
    let labels = table.columns().iter().filter_map(|column| match column.values() {
        Values::Text(cells) | Values::Mixed { cells, .. } => Some(cells),
        Values::Numbers(_) => None,
    });
    for cells in labels {
        match summary_rows(table, cells)[..] {
            [] => {}
            [row] if row == last => return Ok(Some(row)),
            [row, ..] => {
                let line = loaded.layout.line_of(row);
                let cause =
                    format!("Line {line} is a total or a mean of the rows above it, not an observation.");
                return Err(source.fault(line, cause, "Delete the rows of totals and means from the file."));
            }
        }
    }
    let is_unlabelled = table.columns()[0].is_missing(last) && table.columns()[0].missing() == 1;
    let mut filled = numbers(table).filter(|values| !values[last].is_nan()).peekable();
    let is_sum = is_unlabelled
        && last > 2
        && filled.peek().is_some()
        && filled.all(|values| is_summary_of(values[last], &values[..last], false));
    Ok(is_sum.then_some(last))
}

/// The rows of a level like `Total` or `Mean`, if each sums up the rows since the last such row.
/// Otherwise it is a level like any other, such as total protein beside nuclear and cytosolic.
fn summary_rows(table: &Table, cells: &Factor) -> Vec<usize> {
    let is_summary: Vec<bool> = cells.levels().iter().map(|level| is_summary_label(level)).collect();
    if !is_summary.contains(&true) {
        return Vec::new();
    }
    // Several summaries may follow one block, as `Mean` and `SD` do. One of them has to add up.
    let (mut found, mut start) = (Vec::new(), 0);
    let is_summary = |code: &u32| is_summary.get(*code as usize) == Some(&true);
    let mut end = 0;
    for run in cells.codes().chunk_by(|a, b| is_summary(a) == is_summary(b)) {
        let rows = end..end + run.len();
        end = rows.end;
        if is_summary(&run[0]) {
            let adds_up = |row: usize| {
                let mut filled = numbers(table).filter(|values| !values[row].is_nan());
                filled.any(|values| is_summary_of(values[row], &values[start..rows.start], true))
            };
            if !rows.clone().take(8).any(adds_up) {
                return Vec::new();
            }
            found.extend(rows);
            start = end;
        }
    }
    found
}

fn numbers(table: &Table) -> impl Iterator<Item = &[f64]> {
    table.columns().iter().filter_map(|column| match column.values() {
        Values::Numbers(numbers) => Some(&numbers[..]),
        _ => None,
    })
}

/// Whether `value` is the sum or, if allowed, the mean of `block`, to the digits that it shows.
fn is_summary_of(value: f64, block: &[f64], or_mean: bool) -> bool {
    let present = || block.iter().filter(|value| !value.is_nan());
    let (sum, count) = (present().sum::<f64>(), present().count());
    let shown = value.to_string().split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let rounding = (0.5 * 0.1_f64.powi(shown as i32)).min(1e-3 * value.abs()) + 1e-9 * value.abs();
    let varies = present().any(|other| Some(other) != present().next());
    let is_mean = or_mean && (sum / count as f64 - value).abs() <= rounding;
    varies && ((sum - value).abs() <= rounding || is_mean)
}
