//! How a result that was run again differs from the saved one.

use crate::{Block, Cell, TableView, View};

/// Fits are iterative, and agree between machines to about this relative error.
const TOLERANCE: f64 = 1e-5;

/// A sentence for each difference in the rows used, the warnings or the tables' cells. Wording and
/// figures are not compared, since they change with no change in what was found.
pub fn differences(saved: &View, new: &View) -> Vec<String> {
    let mut found = Vec::new();
    let rows = |view: &View| {
        view.rows.as_ref().map_or("none".into(), |rows| format!("{} of {}", rows.used, rows.total))
    };
    if rows(saved) != rows(new) {
        found.push(format!("The rows used were {} and are now {}.", rows(saved), rows(new)));
    }
    for (one, other, change) in [(saved, new, "is gone"), (new, saved, "is new")] {
        let alone = one
            .warnings
            .iter()
            .filter(|warning| other.warnings.iter().all(|known| known.code != warning.code));
        found.extend(alone.map(|warning| format!("This warning {change}: {}", warning.message)));
    }
    let mut unmatched: Vec<&TableView> = tables(new).collect();
    for table in tables(saved) {
        match unmatched.iter().position(|other| other.title == table.title) {
            Some(index) => found.extend(cell_differences(table, unmatched.remove(index))),
            None => found.push(format!("The table \"{}\" is gone.", table.title)),
        }
    }
    found
}

fn tables(view: &View) -> impl Iterator<Item = &TableView> {
    view.blocks.iter().filter_map(|block| match block {
        Block::Table(table) => Some(table),
        Block::RunSheet(sheet) => Some(&sheet.settings),
        _ => None,
    })
}

fn cell_differences(saved: &TableView, new: &TableView) -> Vec<String> {
    if saved.rows.len() != new.rows.len() {
        return vec![format!(
            "\"{}\" had {} rows and now has {}.",
            saved.title,
            saved.rows.len(),
            new.rows.len()
        )];
    }
    let mut found = Vec::new();
    for (column, name) in saved.columns.iter().enumerate() {
        let Some(now) = new.columns.iter().position(|other| other == name) else {
            found.push(format!("\"{}\" no longer has the column {name}.", saved.title));
            continue;
        };
        for (before, after) in saved.rows.iter().zip(&new.rows) {
            let [was, is] = [before.get(column), after.get(now)].map(|cell| cell.unwrap_or(&Cell::Empty));
            if !agree(was, is) {
                let row = before.first().unwrap_or(&Cell::Empty);
                found.push(format!(
                    "In \"{}\", {name} of {row} was {} and is now {}.",
                    saved.title,
                    was.exact(),
                    is.exact()
                ));
            }
        }
    }
    found
}

fn agree(was: &Cell, is: &Cell) -> bool {
    let near = |a: f64, b: f64, scale: f64| (a - b).abs() <= TOLERANCE * scale;
    match (was, is) {
        (Cell::Measured(a, uncertainty), Cell::Measured(b, _)) => near(*a, *b, a.abs().max(*uncertainty)),
        // A small p-value magnifies the error of its statistic.
        (Cell::PValue(a), Cell::PValue(b)) => near(*a, *b, 1e3 * a + 1e-7),
        (Cell::Df(a), Cell::Df(b)) => near(*a, *b, 100.0 * a),
        // What is zero but for rounding has no relative error to speak of.
        (Cell::Number(a), Cell::Number(b)) => near(*a, *b, a.abs()) || a.abs().max(b.abs()) < 1e-25,
        _ => was == is,
    }
}
