//! The statistics of Yates. Nothing here knows of tools, JSON or browsers.

pub mod distributions;
mod error;
mod progress;
pub mod solve;

pub use error::{Error, Fault, Result};
pub use progress::{Progress, Unwatched};
