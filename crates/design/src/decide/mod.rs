//! One turn of the loop: what the results so far say, which runs to make next, and whether to make them.

mod convergence;
mod decision;
mod diagnostics;
mod learn;
mod model;
mod optimise;

pub use convergence::{Convergence, Measure};
pub use decision::{Action, Decision, Gate, Score};
pub use diagnostics::{Diagnostics, Issue, Severity};
pub use learn::{Gain, Quality};
pub use optimise::{MOST_GOALS, Search};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_stats::{Error, Fault, Progress, Result};

use crate::{
    doe::{Design, Goal, ModelOrder, Run, analysis::Analysis},
    propose::Acquisition,
    surrogate::{Kind, Observations, Options, Surrogate, noise_p_value},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(extend("x-words" = {"learn": "Sharpen the model", "optimize": "Find the best settings"}))]
pub enum Intent {
    #[default]
    Learn,
    Optimize,
}

/// What the waves are for. A design keeps it from one to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Campaign {
    pub intent: Intent,
    pub goals: Vec<Goal>,
    pub acquisition: Option<Acquisition>,
    /// It counts the runs already made.
    pub budget: Option<usize>,
}

pub struct Question<'a> {
    pub design: &'a Design,
    pub campaign: &'a Campaign,
    /// The polynomial that the user asked for.
    pub order: Option<ModelOrder>,
    pub n_add: usize,
    /// If empty, it is worked out from the waves.
    pub history: &'a [f64],
    pub seed: u32,
    /// Whether a sentence may say which run had an odd result.
    pub may_name_runs: bool,
}

/// Whether a response depends on the settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    None,
    Weak,
    Clear,
}

pub struct Fit {
    pub response: String,
    pub surrogate: Surrogate,
    pub noise_p_value: f64,
    /// `None` if the runs support no polynomial.
    analysis: Option<Analysis>,
}

pub struct Round {
    pub fits: Vec<Fit>,
    /// Not yet numbered.
    pub runs: Vec<Run>,
    pub gain: Gain,
    /// Only when optimising.
    pub search: Option<Search>,
    pub convergence: Convergence,
    pub decision: Decision,
    pub diagnostics: Diagnostics,
}

/// A round before it is judged.
struct Proposal {
    fits: Vec<Fit>,
    runs: Vec<Run>,
    gain: Gain,
    search: Option<Search>,
    convergence: Convergence,
}

impl Proposal {
    /// Whether the new runs are to find out which factors make the curve that the centre runs show.
    fn seeks_curve(&self) -> bool {
        !self.gain.added_terms.is_empty()
            && self.fits.iter().flat_map(|fit| &fit.analysis).any(Analysis::is_curved)
    }
}

impl Fit {
    fn new(
        question: &Question,
        response: usize,
        options: impl Fn(Option<&Analysis>) -> Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (design, seen) = (question.design, Observations::of(question.design, response)?);
        let analysis = match Analysis::of(design, response, question.order, 0.95, progress) {
            Err(error @ Error::Refused { fault: Fault::Cancelled, .. }) => return Err(error),
            analysis => analysis.ok(),
        };
        let noise_p_value = match &analysis {
            Some(analysis) => analysis.noise_p_value,
            None => noise_p_value(design.space(), &seen, progress)?,
        };
        let surrogate = Surrogate::fit(design.space(), seen, options(analysis.as_ref()), progress)?;
        Ok(Self { response: design.responses[response].name.clone(), surrogate, noise_p_value, analysis })
    }

    fn predicts_well(&self) -> bool {
        self.surrogate.calibration.q_squared >= decision::LEAST_Q_SQUARED
    }

    /// The number of a run that the others contradict. What only a polynomial misses, and a process follows, is none.
    pub fn outlying_run(&self) -> Option<u32> {
        let is_followed = self.surrogate.kind() == Kind::Process && self.predicts_well();
        self.analysis.as_ref()?.outlying_run.filter(|_| !is_followed)
    }

    pub fn signal(&self) -> Signal {
        match self.noise_p_value {
            ..=0.01 => Signal::Clear,
            ..=0.05 => Signal::Weak,
            _ => Signal::None,
        }
    }
}

impl Question<'_> {
    /// # Errors
    /// If a goal makes no sense, a response is missing or constant, or the work is cancelled.
    pub fn answer(&self, progress: &dyn Progress) -> Result<Round> {
        let proposal = match self.campaign.intent {
            Intent::Learn => learn::propose(self, progress)?,
            Intent::Optimize => optimise::propose(self, progress)?,
        };
        let (decision, diagnostics) = (Decision::of(self, &proposal), Diagnostics::of(self, &proposal));
        let Proposal { fits, runs, gain, search, convergence } = proposal;
        Ok(Round { fits, runs, gain, search, convergence, decision, diagnostics })
    }

    fn runs_left(&self) -> Option<usize> {
        self.campaign.budget.map(|budget| budget.saturating_sub(self.design.runs.len()))
    }

    fn name_of_run(&self, number: u32) -> String {
        if self.may_name_runs { format!("run {number}") } else { "one run".into() }
    }

    fn count(&self) -> usize {
        self.runs_left().map_or(self.n_add, |left| left.min(self.n_add))
    }

    /// The places of the runs that have a result for every one of `fits`.
    fn complete(&self, fits: &[Fit]) -> Vec<usize> {
        (0..self.design.runs.len())
            .filter(|row| fits.iter().all(|fit| fit.surrogate.seen.rows.contains(row)))
            .collect()
    }

    /// For each wave that has any of these runs, those up to and including it.
    fn by_wave(&self, rows: &[usize]) -> Vec<Vec<usize>> {
        let wave = |row: &usize| self.design.runs[*row].wave;
        let waves: std::collections::BTreeSet<u32> = rows.iter().map(wave).collect();
        waves.into_iter().map(|last| rows.iter().copied().filter(|row| wave(row) <= last).collect()).collect()
    }

    /// Only these runs, for a model of this order.
    fn part(&self, rows: &[usize], order: ModelOrder) -> Design {
        let mut outline = self.design.outline.clone();
        outline.order = order;
        Design {
            outline,
            runs: rows.iter().map(|&row| self.design.runs[row].clone()).collect(),
            responses: Vec::new(),
        }
    }
}
