//! The statistics of Yates. Nothing here knows of tools, JSON or browsers.

pub mod anova;
pub mod association;
pub mod checks;
pub mod compare;
pub mod curve;
pub mod descriptive;
pub mod distributions;
mod error;
pub mod formula;
pub mod glm;
mod inference;
pub mod linalg;
pub mod linear;
pub mod means;
pub mod mixed;
pub mod model;
mod progress;
pub mod simulate;
pub mod solve;
pub mod study;
pub mod survival;

pub use error::{Error, Fault, Result};
pub use inference::{Coefficient, Estimate, Interval, TermTest, Test};
pub use progress::{Progress, Unwatched, cancelled};
