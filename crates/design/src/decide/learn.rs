//! Runs that sharpen the polynomial, and what any new runs do for it.

use serde::Serialize;
use yates_stats::{Fault, Progress, Result};

use super::{Convergence, Fit, Measure, Proposal, Question, model::Wanted};
use crate::{
    doe::{
        Design, Factor, ModelOrder, Polynomial, Run, Space,
        analysis::Analysis,
        evaluate::{Assumptions, Efficiencies, Evaluation, TermPower, model_within},
        optimal::{MOST_COEFFICIENTS, augment},
    },
    propose::rounded,
    surrogate::Options,
};

/// In coded units.
const NEAR_THE_MIDDLE: f64 = 0.2;

#[derive(Clone, Debug, Serialize)]
pub struct Quality {
    pub efficiencies: Efficiencies,
    /// For a coded coefficient of one residual SD, at 0.05.
    pub power: Vec<TermPower>,
    /// The terms that cannot be estimated.
    pub lost_terms: Vec<String>,
    /// At least this many more runs are needed to estimate them.
    #[serde(skip)]
    pub shortfall: usize,
}

/// The runs that have results, without and with those proposed.
#[derive(Clone, Debug, Serialize)]
pub struct Gain {
    pub model_order: ModelOrder,
    /// The terms that the results call for, beyond the model that the design was made for.
    pub added_terms: Vec<String>,
    pub before: Quality,
    pub after: Quality,
}

impl Quality {
    fn of(design: &Design, model: &Polynomial) -> Result<Self> {
        let evaluation = Evaluation::of_model(design, model.clone())?;
        Ok(Self {
            efficiencies: evaluation.efficiencies()?,
            power: evaluation.power(Assumptions::default()),
            lost_terms: evaluation.lost_terms().into_iter().map(String::from).collect(),
            shortfall: evaluation.shortfall(),
        })
    }

    /// A term that cannot be tested has none.
    pub fn mean_power(&self) -> f64 {
        self.power.iter().filter_map(|term| term.power).fold(0.0, |sum, power| sum + power)
            / self.power.len().max(1) as f64
    }

    /// Of a prediction, averaged over the region, in residual SDs.
    pub fn standard_error(&self) -> Option<f64> {
        Some((self.efficiencies.spv_mean? / self.efficiencies.n_runs as f64).sqrt())
    }

    /// Whether any term has df for its test.
    pub fn can_test(&self) -> bool {
        self.power.iter().any(|term| term.power.is_some())
    }

    pub fn weakest(&self) -> Option<(&str, f64)> {
        self.power
            .iter()
            .map(|it| (it.term.as_str(), it.power.unwrap_or(0.0)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

impl Gain {
    pub(super) fn of(mut made: Design, wanted: Wanted, runs: &[Run]) -> Result<Self> {
        let before = Quality::of(&made, &wanted.polynomial)?;
        made.add_wave(runs.iter().cloned());
        let after = Quality::of(&made, &wanted.polynomial)?;
        Ok(Self { model_order: wanted.order, added_terms: wanted.added, before, after })
    }

    /// How much larger the determinant of the information is, per coefficient, as a share.
    pub fn information(&self) -> Option<f64> {
        let total = |it: &Efficiencies| Some(it.d_efficiency? * it.n_runs as f64);
        Some(total(&self.after.efficiencies)? / total(&self.before.efficiencies)? - 1.0)
    }
}

pub(super) fn require_complete(rows: Vec<usize>) -> Result<Vec<usize>> {
    if rows.is_empty() {
        return Err(Fault::TooLittleData
            .error("No run has a result for every response.", "Fill in the missing results."));
    }
    Ok(rows)
}

/// Next to the middle of a range is worth no more than the middle, which is easier to set.
fn tidied(space: &Space, settings: &[f64]) -> Vec<f64> {
    let is_box = !space.is_mixture() && space.constraints.is_empty();
    let settle = |(setting, factor): (f64, &Factor)| {
        if is_box && factor.is_continuous() && setting.abs() < NEAR_THE_MIDDLE { 0.0 } else { setting }
    };
    rounded(space, &space.code(settings).into_iter().zip(&space.factors).map(settle).collect::<Vec<_>>())
}

pub(super) fn propose(question: &Question, progress: &dyn Progress) -> Result<Proposal> {
    let (design, order) = (question.design, question.design.outline.order);
    model_within(design.space(), order, MOST_COEFFICIENTS)?;
    let options = |analysis: Option<&Analysis>| {
        let goes_beyond =
            |it: &Analysis| it.is_curved() || it.findings().any(|effect| effect.factors.len() > 1);
        let is_outgrown =
            question.order.is_none() && order < ModelOrder::Quadratic && analysis.is_some_and(goes_beyond);
        Options { order: (!is_outgrown).then_some(order), may_warp: false, prefers_polynomial: !is_outgrown }
    };
    let measured = (0..design.responses.len())
        .filter(|&response| design.responses[response].values.iter().any(|value| !value.is_nan()));
    let fits = measured
        .map(|response| Fit::new(question, response, options, progress))
        .collect::<Result<Vec<_>>>()?;
    let rows = require_complete(question.complete(&fits))?;
    let made = question.part(&rows, order);
    let wanted = Wanted::after(question, &made, &fits)?;
    let mut runs = augment(&made, &wanted.polynomial, question.count(), question.seed, progress)?;
    runs.iter_mut().for_each(|run| run.settings = tidied(design.space(), &run.settings));

    let mut history = Vec::new();
    for rows in question.by_wave(&rows) {
        let variance =
            Evaluation::of_model(&question.part(&rows, order), wanted.polynomial.clone())?.spv_mean()?;
        history.extend(variance.map(|scaled| (scaled / rows.len() as f64).sqrt()));
    }
    let convergence = Convergence::of(question.history, (Measure::StandardError, history), None);
    Ok(Proposal { gain: Gain::of(made, wanted, &runs)?, fits, runs, search: None, convergence })
}
