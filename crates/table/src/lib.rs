//! Tables of typed columns.

mod column;
mod error;
mod factor;
mod levels;
pub mod r;
mod read;
mod role;
pub mod structure;
mod subset;
mod table;
mod wells;

pub use column::{Column, Secrecy, StrayCell, Values};
pub use error::{Error, Result};
pub use factor::{Factor, MISSING};
pub use levels::{is_control, number_label};
pub use read::{
    Layout, Loaded, MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, SkipReason, Skipped, check_size,
    is_missing_text, is_plain_text, read, read_with,
};
pub use role::words;
pub use subset::Subset;
pub use table::{Table, find_name};
pub use wells::{PLATE_FORMATS, row_name, well_name};
pub use yates_protocol::import::Role;
