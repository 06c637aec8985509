//! Excel workbooks. A sheet becomes tab-separated text for the one reader in `yates-table`, so the
//! statistics never link this crate, and a page can fetch it when the first workbook arrives.
//!
//! ```
//! use yates_protocol::{Cell, TableView};
//!
//! let table = TableView::new("Assay", &["well", "signal"], [vec![Cell::text("A1"), Cell::number(0.435)]]);
//! let workbook = yates_excel::write(&[table])?;
//! assert_eq!(yates_excel::sheet_names(&workbook)?, ["Assay"]);
//! assert_eq!(yates_excel::read_sheet(&workbook, None)?.text, "well\tsignal\nA1\t0.435\n");
//! # Ok::<(), yates_protocol::ToolError>(())
//! ```

mod read;
mod write;

pub use read::{MAX_UNPACKED_BYTES, Sheet, read_sheet, sheet_names};
pub use write::write;

use std::borrow::Cow;

use yates_protocol::{ImportOptions, ToolError, spreadsheet::is_workbook};

/// What the reader needs for any file: a workbook's chosen sheet as text, or else the bytes as they are.
///
/// # Errors
/// As [`read_sheet`].
pub fn as_text<'a>(
    bytes: &'a [u8],
    options: &ImportOptions,
) -> Result<(Cow<'a, [u8]>, ImportOptions), ToolError> {
    if !is_workbook(bytes) {
        return Ok((bytes.into(), ImportOptions { sheet: None, ..options.clone() }));
    }
    let sheet = read_sheet(bytes, options.sheet.as_deref())?;
    Ok((sheet.text.into_bytes().into(), ImportOptions { sheet: Some(sheet.name), ..options.clone() }))
}
