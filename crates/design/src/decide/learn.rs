//! Runs that sharpen the polynomial, and what any new runs do for it.

use serde::Serialize;
use yates_stats::{Fault, Progress, Result};

use super::{Convergence, Fit, Measure, Proposal, Question};
use crate::{
    doe::{
        Design, ModelOrder, Run,
        evaluate::{Assumptions, Efficiencies, Evaluation, TermPower},
        optimal::augment,
    },
    propose::rounded,
    surrogate::Options,
};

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
    pub before: Quality,
    pub after: Quality,
}

impl Quality {
    fn of(design: &Design) -> Result<Self> {
        let evaluation = Evaluation::new(design)?;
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

    pub fn weakest(&self) -> Option<(&str, f64)> {
        self.power
            .iter()
            .map(|it| (it.term.as_str(), it.power.unwrap_or(0.0)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

impl Gain {
    pub(super) fn of(mut made: Design, runs: &[Run]) -> Result<Self> {
        let before = Quality::of(&made)?;
        made.add_wave(runs.iter().cloned());
        Ok(Self { model_order: made.outline.order, before, after: Quality::of(&made)? })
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

pub(super) fn propose(question: &Question, progress: &dyn Progress) -> Result<Proposal> {
    let (design, order) = (question.design, question.design.outline.order);
    let options = Options { order: Some(order), may_warp: false, prefers_polynomial: true };
    let measured = (0..design.responses.len())
        .filter(|&response| design.responses[response].values.iter().any(|value| !value.is_nan()));
    let fits =
        measured.map(|response| Fit::new(design, response, options, progress)).collect::<Result<Vec<_>>>()?;
    let rows = require_complete(question.complete(&fits))?;
    let made = question.part(&rows, order);
    let mut runs = augment(&made, question.count(), question.seed, progress)?;
    runs.iter_mut()
        .for_each(|run| run.settings = rounded(design.space(), &design.space().code(&run.settings)));

    let mut history = Vec::new();
    for rows in question.by_wave(&rows) {
        let variance = Evaluation::new(&question.part(&rows, order))?.spv_mean()?;
        history.extend(variance.map(|scaled| (scaled / rows.len() as f64).sqrt()));
    }
    let convergence = Convergence::of(question.history, (Measure::StandardError, history), None);
    Ok(Proposal { gain: Gain::of(made, &runs)?, fits, runs, search: None, convergence })
}
