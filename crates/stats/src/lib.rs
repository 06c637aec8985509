//! The statistics of Yates. Nothing here knows of tools, JSON or browsers.

pub mod anova;
pub mod descriptive;
pub mod distributions;
mod error;
pub mod formula;
mod inference;
mod linalg;
pub mod mixed;
pub mod model;
mod progress;
pub mod simulate;
pub mod solve;

pub use error::{Error, Fault, Result};
pub use inference::{Coefficient, Estimate, Interval, TermTest, Test};
pub use progress::{Progress, Unwatched};
