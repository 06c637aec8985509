//! Models with random effects. `docs/methods.md` explains how the parts fit together.

mod axes;
mod effects;
mod linear;
mod optimise;
mod pattern;
mod projection;
mod reml;
mod system;
mod tail;
mod variances;

pub use linear::{MixedMethod, fit};
pub use variances::{Correlation, FittedTerm, RandomFit, VarianceComponent};
