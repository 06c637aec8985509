//! What a scientist expects to find. The doc comments of the fields are read in forms and schemas.

use schemars::JsonSchema;
use serde::Deserialize;
use yates_stats::{
    Result,
    glm::Family,
    model::{Model, Scale},
};

use super::{Outcome, invalid};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Assumptions {
    /// The mean, proportion or median time in the control group. If left out, the response's own.
    pub baseline: Option<f64>,
    /// The change from that which should be detected. If left out, the response's own.
    pub difference: Option<f64>,
    /// In place of the difference: the mean expected at each level. Levels left out are at the baseline.
    pub means: Vec<LevelMean>,
    /// How much each kind of unit differs from others treated alike, apart from the noise of its readings.
    /// For how much an effect differs from donor to donor, name both, as in donor:compound.
    #[schemars(extend("x-label" = "SD between units"))]
    pub unit_sds: Vec<UnitSd>,
    /// The SD between single readings of one unit, in the response's units at the baseline.
    #[schemars(range(min = 0), extend("x-label" = "SD between readings"))]
    pub sd: Option<f64>,
    /// For counts and proportions, in place of that SD: the variance as a multiple of what chance alone gives.
    #[schemars(range(min = 1, max = 1000000), extend("x-advanced" = true))]
    pub dispersion: Option<f64>,
    /// For a time to an event: how long each unit is followed.
    #[schemars(range(min = 0), extend("x-advanced" = true))]
    pub follow_up: Option<f64>,
    /// The response to simulate. If left out, the primary one.
    #[schemars(extend("x-advanced" = true))]
    pub response: Option<String>,
    /// The treatment that makes the difference. If left out, the first.
    #[schemars(extend("x-advanced" = true))]
    pub treatment: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct LevelMean {
    /// A level, or one level of each treatment, as in "drug, female".
    pub level: String,
    pub mean: f64,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct UnitSd {
    /// Such as mouse.
    pub unit: String,
    /// In the response's units, at the baseline.
    #[schemars(range(min = 0), extend("x-label" = "SD"))]
    pub sd: f64,
}

/// The variation that a fitted model found, on the scale of its linear predictor.
pub struct Pilot {
    pub(super) variances: Vec<(String, f64)>,
    /// The residual variance, or the multiple of the family's.
    pub(super) residual: f64,
    /// A negative binomial's. Otherwise infinite.
    pub(super) theta: f64,
    scale: Scale,
    family: Option<Family>,
}

impl Pilot {
    /// # Errors
    /// If the model's variation is more than a variance for each grouping and one for the readings.
    pub fn of(model: &Model) -> Result<Self> {
        let terms = || model.random.iter().flat_map(|random| &random.terms);
        let has_slopes = terms().any(|term| !term.layout.effects().is_empty());
        if has_slopes || model.spec.weights.is_some() || model.dispersion.is_nan() || model.dispersion <= 0.0
        {
            return Err(invalid(
                "The pilot's model has random slopes or weights, or leaves no variation, so it gives no single SD for each unit.",
                "Fit it with random intercepts only, or give 'unit_sds' and 'sd'.",
            ));
        }
        let (scale, family) = (model.scale().0, model.family());
        let to_natural = if let Scale::Log(base) = scale { base * base } else { 1.0 };
        let variances =
            terms().map(|term| (term.group.clone(), term.covariance[(0, 0)].max(0.0) * to_natural));
        let (residual, theta) = (model.dispersion * to_natural, model.theta);
        Ok(Self { variances: variances.collect(), residual, theta, scale, family })
    }

    pub(super) fn require_suits(&self, outcome: Outcome) -> Result<()> {
        let (suits, wanted) = match (outcome, self.scale, self.family) {
            (Outcome::Measurement, scale, _) => {
                (matches!(scale, Scale::Identity), "the measurements as they are")
            }
            (Outcome::Multiplicative, scale, family) => {
                (matches!(scale, Scale::Log(_)) && family.is_none(), "the logarithms of the measurements")
            }
            (Outcome::Count, _, family) => (
                matches!(family, Some(Family::Poisson | Family::QuasiPoisson | Family::NegativeBinomial)),
                "counts",
            ),
            (Outcome::Proportion(_), scale, _) => (matches!(scale, Scale::Logit), "proportions"),
            (Outcome::Time(_), ..) => (false, "times to an event, which no pilot can be"),
        };
        suits.then_some(()).ok_or_else(|| {
            invalid(
                format!("The experiment calls for a model of {wanted}, and the pilot's is on another scale."),
                "Fit the pilot in the way that the experiment will be analysed, or leave out 'result_id'.",
            )
        })
    }
}
