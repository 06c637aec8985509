//! Rows that look like data, but are the sum or the mean of the rows above them.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::{
    Loaded,
    cells::{Summary, summary},
    numeral::Numeral,
};
use crate::{Factor, Table, Values};

pub(super) enum Found {
    /// They close the table, from this row on.
    Closing(usize),
    /// They stand among the rows, on these lines.
    Subtotals(Vec<usize>),
}

pub(super) fn find(loaded: &Loaded) -> Option<Found> {
    let table = &loaded.table;
    for column in table.columns() {
        let (Values::Text(cells) | Values::Mixed { cells, .. }) = column.values() else { continue };
        let rows = summary_rows(table, cells);
        match rows.first() {
            None => {}
            Some(&first) if first + rows.len() == table.n_rows() => return Some(Found::Closing(first)),
            Some(_) => {
                return Some(Found::Subtotals(rows.iter().map(|&row| loaded.layout.line_of(row)).collect()));
            }
        }
    }
    let (labels, last) = (&table.columns()[0], table.n_rows() - 1);
    if last < 3 || !labels.is_missing(last) || labels.missing() > 1 {
        return None;
    }
    let mut filled = numbers(table).into_iter().filter(|values| !values[last].is_nan()).peekable();
    let is_total = filled.peek().is_some()
        && filled.all(|values| summarises(Summary::Sum, values[last], &values[..last]));
    is_total.then_some(Found::Closing(last))
}

/// The rows of levels like `Total` or `Mean`, if each run of them sums up the rows since the last.
/// Otherwise they are levels like any other, such as total protein beside nuclear and cytosolic.
fn summary_rows(table: &Table, cells: &Factor) -> Vec<usize> {
    let kinds: Vec<Option<Summary>> = cells.levels().iter().map(|level| summary(level)).collect();
    if kinds.iter().all(Option::is_none) {
        return Vec::new();
    }
    let columns = numbers(table);
    let kind = |code: u32| kinds.get(code as usize).copied().flatten();
    let (mut found, mut block_start, mut end) = (Vec::new(), 0, 0);
    for run in cells.codes().chunk_by(|&a, &b| kind(a).is_some() == kind(b).is_some()) {
        let rows = end..end + run.len();
        end = rows.end;
        if kind(run[0]).is_none() {
            continue;
        }
        let adds_up = |(row, &code): (usize, &u32)| {
            let block = block_start..rows.start;
            kind(code).is_some_and(|kind| {
                columns.iter().any(|values| summarises(kind, values[row], &values[block.clone()]))
            })
        };
        let has_replicates = run.iter().collect::<FxHashSet<_>>().len() < run.len();
        if has_replicates || !rows.clone().zip(run).take(10).any(adds_up) {
            return Vec::new();
        }
        found.extend(rows);
        block_start = end;
    }
    found
}

/// The columns of numbers, with any stray text missing, as it is to a spreadsheet's sum.
fn numbers(table: &Table) -> Vec<Cow<'_, [f64]>> {
    let columns = table.columns().iter().filter_map(|column| match column.values() {
        Values::Numbers(numbers) => Some(Cow::Borrowed(&numbers[..])),
        Values::Mixed { cells, .. } => {
            let value = |code: &u32| Some(Numeral::parse(cells.levels().get(*code as usize)?)?.value);
            Some(cells.codes().iter().map(|code| value(code).unwrap_or(f64::NAN)).collect())
        }
        Values::Text(_) => None,
    });
    columns.collect()
}

/// Whether `value` is that summary of `block`, to the digits that it shows.
fn summarises(kind: Summary, value: f64, block: &[f64]) -> bool {
    let present = || block.iter().filter(|value| !value.is_nan());
    let (sum, count) = (present().sum::<f64>(), present().count());
    let shown = value.to_string().split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let rounding = (0.5 * 0.1_f64.powi(shown as i32)).min(0.02 * value.abs()) + 1e-8 * value.abs();
    let varies = present().any(|other| Some(other) != present().next());
    match kind {
        Summary::Sum => count > 1 && sum != 0.0 && (sum - value).abs() <= rounding,
        Summary::Mean => varies && (sum / count as f64 - value).abs() <= rounding,
        Summary::Other => false,
    }
}
