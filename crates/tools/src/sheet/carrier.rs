//! The column in which a plan travels. It survives sorting, a lost row and any spreadsheet.

use std::collections::BTreeMap;

use yates_design::experiment::{ORIGIN, PLAN, same_name};
pub use yates_protocol::spreadsheet::SIMULATED;
use yates_table::{Column, Table, Values};

/// Well within the 32,767 characters of a cell in Excel.
const PART: usize = 20_000;
const MOST_PARTS: usize = 1000;
const PREFIX: &str = "keep-this-column:";
/// Stands in a packed plan where its parts disagree.
pub const SEVERAL: &str = "?";

/// The packed plan in numbered parts, at the top, in the middle and at the bottom.
pub fn column(packed: &str, rows: usize) -> Column {
    let parts: Vec<&str> = (0..packed.len())
        .step_by(PART)
        .filter_map(|start| packed.get(start..packed.len().min(start + PART)))
        .collect();
    let cell = |row: usize| {
        let mut places =
            [Some(row), Some(rows - 1 - row), row.checked_sub(rows / 2).filter(|_| rows > 4 * parts.len())]
                .into_iter()
                .flatten();
        let index = places.find(|&index| index < parts.len()).unwrap_or(parts.len());
        parts.get(index).map_or_else(String::new, |part| format!("{PREFIX}{}:{part}", index + 1))
    };
    Column::from_labels(PLAN, (0..rows).map(cell))
}

/// The table without that column, and what it held.
pub fn take(table: Table) -> (Table, Option<String>) {
    let (carriers, others): (Vec<Column>, Vec<Column>) =
        table.into_columns().into_iter().partition(|column| !parts(column).is_empty());
    let packed = carriers.first().map(|column| parts(column).into_values().collect());
    (Table::new(others), packed)
}

fn parts(column: &Column) -> BTreeMap<u32, String> {
    let mut parts = BTreeMap::<u32, String>::new();
    // Its cells tell it, since its name may have been changed.
    if let Values::Text(cells) = column.values()
        && cells.n_levels() <= MOST_PARTS
    {
        for (number, part) in
            cells.levels().iter().filter_map(|cell| cell.strip_prefix(PREFIX)?.split_once(':'))
        {
            let known = parts.entry(number.parse().unwrap_or(0)).or_default();
            *known = if known.is_empty() { part.into() } else { SEVERAL.into() };
        }
    }
    parts
}

/// Whether the table has the column that marks its responses as simulated.
pub fn is_marked_simulated(table: &Table) -> bool {
    table.column(ORIGIN).is_ok_and(|column| {
        matches!(column.values(), Values::Text(cells) if cells.levels().iter().any(|cell| same_name(cell, SIMULATED)))
    })
}
