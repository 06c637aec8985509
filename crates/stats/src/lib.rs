//! The statistics of Yates. Nothing here knows of tools, JSON or browsers.

mod error;
mod progress;

pub use error::{Error, Fault, Result};
pub use progress::{Progress, Unwatched};
