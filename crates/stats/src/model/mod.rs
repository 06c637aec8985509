//! What all regression models share: their data, their model matrix, and how a fit is read.

pub(crate) mod columns;
pub(crate) mod design;
pub(crate) mod df;
mod fit;
mod frame;
mod grid;
mod hypothesis;
mod layout;
mod reading;

pub use fit::{Fit, Functions};
pub use frame::{
    Frame, ModelSpec, Variable, find_level, referenced_factor, require_levels, require_rows,
    require_variation,
};
pub use grid::Place;
pub use hypothesis::AnovaType;
pub use layout::{CodedTerm, Layout, Predictor, Setting};
pub use reading::Scale;

use crate::mixed::{MixedMethod, RandomFit};

#[derive(Clone, Debug)]
pub struct Model {
    pub spec: ModelSpec,
    pub method: Method,
    pub fit: Fit,
    /// The response less its fitted value, random effects included, in each row of the frame.
    pub residuals: Vec<f64>,
    /// The rows less the fixed effects.
    pub residual_df: f64,
    /// The residual variance of a row of weight 1.
    pub dispersion: f64,
    pub deviance: f64,
    pub log_likelihood: f64,
    pub random: Option<RandomFit>,
}

/// How a model was fitted: with its spec, all that is needed to fit it again.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    Mixed(MixedMethod),
}
