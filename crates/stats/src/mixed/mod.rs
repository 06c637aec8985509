//! Models with random effects. `docs/methods.md` explains how the parts fit together.

mod axes;
mod effects;
mod generalised;
mod laplace;
mod linear;
mod optimise;
mod ordering;
mod pattern;
mod projection;
mod reml;
mod system;
mod tail;
mod variances;

pub(crate) use effects::RandomEffects;
pub(crate) use generalised::{Start, fit_generalised};
pub use linear::{MixedMethod, fit};
pub(crate) use linear::{Prepared, restricted_log_likelihood};
pub use variances::{Correlation, FittedTerm, RandomFit, VarianceComponent};
