//! Tables as text for a spreadsheet, in which nothing can be taken for a formula.

use crate::{Cell, TableView};

/// The column that marks a saved table as made up, and what it then holds.
pub const ORIGIN: &str = "data_origin";
pub const SIMULATED: &str = "SIMULATED";

/// Text that a spreadsheet shows as it is. A leading apostrophe is the usual guard.
pub fn inert(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text.into() }
}

/// One record of a CSV file.
pub fn csv_line<T: AsRef<str>>(cells: impl IntoIterator<Item = T>) -> String {
    let field = |cell: T| {
        let text = inert(cell.as_ref());
        // Semicolons and tabs part cells too, in some spreadsheets.
        if text.contains([',', ';', '\t', '"', '\n', '\r']) {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text
        }
    };
    cells.into_iter().map(field).collect::<Vec<_>>().join(",") + "\r\n"
}

/// Excel reads a CSV file as UTF-8 only if it starts with this.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

impl TableView {
    /// With numbers at full precision.
    pub fn csv(&self) -> String {
        let rows = self.rows.iter().map(|row| csv_line(row.iter().map(Cell::exact)));
        [BYTE_ORDER_MARK.into(), csv_line(&self.columns)].into_iter().chain(rows).collect()
    }
}

/// Whether the bytes start as a workbook does.
pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}
