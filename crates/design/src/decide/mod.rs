//! One turn of the loop: what the results so far say, which runs to make next, and whether to make them.

mod convergence;
mod decision;
mod diagnostics;
mod learn;
mod optimise;

pub use convergence::{Convergence, Measure};
pub use decision::{Action, Decision, Gate, Score};
pub use diagnostics::{Diagnostics, Issue, Severity};
pub use learn::{Gain, Quality};
pub use optimise::{MOST_GOALS, Search};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_stats::{Progress, Result};

use crate::{
    doe::{Design, Goal, ModelOrder, Run},
    propose::Acquisition,
    surrogate::{Observations, Options, Surrogate},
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

impl Fit {
    fn new(design: &Design, response: usize, options: Options, progress: &dyn Progress) -> Result<Self> {
        let surrogate =
            Surrogate::fit(design.space(), Observations::of(design, response)?, options, progress)?;
        let noise_p_value = surrogate.noise_p_value(design.space(), progress)?;
        Ok(Self { response: design.responses[response].name.clone(), surrogate, noise_p_value })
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
