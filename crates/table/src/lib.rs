//! Tables of typed columns.

mod column;
mod error;
mod factor;
mod levels;
mod role;
mod table;

pub use column::{Column, StrayCell, Values};
pub use error::{Error, Result};
pub use factor::{Factor, MISSING};
pub use role::{Role, words};
pub use table::{Table, find_name};
