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

pub use read::{MAX_UNPACKED_BYTES, Sheet, is_workbook, read_sheet, sheet_names};
pub use write::write;
