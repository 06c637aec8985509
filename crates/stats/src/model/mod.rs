//! What all regression models share: their data, their model matrix, and how a fit is read.

pub(crate) mod columns;
mod compare;
pub(crate) mod design;
pub(crate) mod df;
mod fit;
mod frame;
mod grid;
mod hypothesis;
pub(crate) mod layout;
mod reading;

pub use compare::nested_test;
pub use fit::{Fit, Functions};
pub use frame::{
    Frame, ModelSpec, Variable, find_level, referenced_factor, require_levels, require_rows,
    require_variation,
};
pub use grid::Place;
pub use hypothesis::AnovaType;
pub use layout::{CodedTerm, Layout, Predictor, Setting};
pub use reading::Scale;

use crate::{
    Progress, Result, TermTest,
    glm::{self, GlmMethod},
    linear::{self, LinearMethod},
    mixed::{self, MixedMethod, RandomFit},
};

#[derive(Clone, Debug)]
pub struct Model {
    pub spec: ModelSpec,
    pub method: Method,
    pub fit: Fit,
    /// The response less its fitted value, random effects included, in each row of the frame.
    pub residuals: Vec<f64>,
    /// The rows less the fixed effects.
    pub residual_df: f64,
    /// The residual variance of a row of weight 1, or the multiple of the family's variance.
    pub dispersion: f64,
    /// The negative binomial's theta or the gamma's shape. Otherwise infinite.
    pub theta: f64,
    pub deviance: f64,
    pub log_likelihood: f64,
    pub random: Option<RandomFit>,
}

/// How a model was fitted: with its spec, all that is needed to fit it again.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    Linear(LinearMethod),
    Mixed(MixedMethod),
    Generalised(GlmMethod),
}

impl Method {
    /// Fits the frame's formula in this way, and tests its terms.
    pub fn fit(
        &self,
        frame: &Frame,
        anova: AnovaType,
        progress: &dyn Progress,
    ) -> Result<(Model, Vec<TermTest>)> {
        let model = match self {
            Self::Generalised(method) => return glm::fit(frame, *method, anova, progress),
            Self::Linear(method) => linear::fit(frame, method)?.model,
            Self::Mixed(method) => mixed::fit(frame, *method, progress)?,
        };
        model.fit.anova(anova).map(|tests| (model, tests))
    }
}
