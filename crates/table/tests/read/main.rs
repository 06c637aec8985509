//! Files as people save and type them.

mod cells;
mod faults;
mod lines;
mod options;
mod properties;
mod r_code;

use yates_table::{Loaded, Table, read};

fn load(text: &str) -> Loaded {
    read(text.as_bytes()).unwrap_or_else(|error| panic!("{text:?} was refused: {error}"))
}

/// Each column as `name type: cell|cell`, with `_` for a missing cell.
fn show(table: &Table) -> Vec<String> {
    let columns = table.columns().iter().map(|column| {
        let cells: Vec<String> =
            (0..table.n_rows()).map(|row| column.cell(row).unwrap_or("_".into())).collect();
        format!("{} {}: {}", column.name(), column.type_name(), cells.join("|"))
    });
    columns.collect()
}

/// Checks every case before it fails, and that a note has the given words. `""` stands for no note.
fn assert_reads(cases: &[Case]) {
    let faults = cases.iter().filter_map(|&(text, columns, note)| {
        let found = read(text.as_bytes()).map(|loaded| (show(&loaded.table), loaded.notes.join(" ")));
        let is_right = found.as_ref().is_ok_and(|(shown, notes)| {
            shown == columns && notes.contains(note) && notes.is_empty() == note.is_empty()
        });
        (!is_right).then(|| format!("{text:?} gave {found:?}"))
    });
    let faults: Vec<String> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A file, its columns as [`show`] gives them, and words from its notes.
type Case = (&'static str, &'static [&'static str], &'static str);
