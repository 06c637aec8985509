//! Text on its way to and from the clipboard.

use yates_protocol::{Block, Cell, Rows, TableView, View, spreadsheet};

/// A result's words, then its tables with tabs between the cells, as spreadsheets take them.
pub fn result(view: &View) -> String {
    let mut parts = vec![view.title.clone(), view.interpretation.summary.clone()];
    parts.extend(view.interpretation.facts.iter().cloned());
    parts.extend(view.warnings.iter().map(|warning| format!("Warning: {}", warning.message)));
    parts.extend(view.rows.iter().map(Rows::to_string));
    let words = parts.iter().map(|part| inert(part)).collect::<Vec<_>>().join("\n");
    let tables = view.blocks.iter().filter_map(Block::table).map(|shown| table(&shown));
    [words].into_iter().chain(tables).collect::<Vec<_>>().join("\n\n")
}

pub fn table(table: &TableView) -> String {
    let cell = |cell: &Cell| if let Cell::Text(text) = cell { inert(text) } else { cell.to_string() };
    let mut lines = vec![inert(&table.title)];
    lines.push(table.columns.iter().map(|name| inert(name)).collect::<Vec<_>>().join("\t"));
    lines.extend(table.rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>().join("\t")));
    lines.extend(table.note.as_deref().map(inert));
    lines.join("\n")
}

/// Text that stays in one cell of a spreadsheet, and is not taken for a formula.
fn inert(text: &str) -> String {
    let text = text.replace(['\t', '\n', '\r'], " ");
    // An opening quote would swallow the cells that follow.
    if text.starts_with('"') { format!("'{text}") } else { spreadsheet::inert(&text) }
}

/// Whether pasted text is cells copied from a spreadsheet, and so data and not a question.
pub fn is_cells(text: &str) -> bool {
    text.lines().filter(|line| line.trim_start().contains('\t')).count() >= 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copied_table_holds_no_formula_and_keeps_negative_numbers() {
        let row = vec![Cell::text("=cmd()"), Cell::text("a\tb"), Cell::text("-1"), Cell::number(-1.5)];
        assert_eq!(table(&TableView::new("T", &["@x"], [row])), "T\n'@x\n'=cmd()\ta b\t-1\t-1.50");
    }

    #[test]
    fn cells_are_told_from_prose() {
        assert!(is_cells("dose\tsignal\n1\t2"));
        assert!(!is_cells("Two things:\n\tdose, first\n\tbatch, second"));
    }
}
