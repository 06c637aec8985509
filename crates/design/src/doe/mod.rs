//! Designs for screening and optimising a process: factors with bounds, and runs at chosen settings.

pub mod analysis;
mod classical;
mod constraint;
pub(crate) mod domain;
pub mod evaluate;
mod goal;
pub mod optimal;
mod polynomial;
mod recipe;
pub mod recommend;
mod space;

pub use constraint::Constraint;
pub use goal::{Direction, Goal};
pub use polynomial::{ModelOrder, Polynomial, Term, plain_term};
pub use recipe::{Built, DesignType, Fraction, Generator, Recipe};
use serde::{Deserialize, Serialize};
pub use space::{Factor, Levels, MOST_FACTORS, Space, tidy};
use yates_stats::{Error, Fault};

pub const MOST_RUNS: usize = 5000;

/// The columns of a run sheet that say where a run stands, in the order of [`Run::places`].
pub const PLACES: [&str; 4] = ["block", "whole_plot", "row", "column"];
pub const RUN: &str = "run";
pub const STD_ORDER: &str = "std_order";
pub const WAVE: &str = "wave";

#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub outline: Outline,
    /// In the order in which they are listed, which is the order of work.
    pub runs: Vec<Run>,
    pub responses: Vec<Response>,
}

/// What a list of runs does not say for itself. A run sheet stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// That of the first wave. `None` for the user's own runs.
    pub kind: Option<DesignType>,
    pub space: Space,
    pub order: ModelOrder,
    /// The factors that are set once for each whole plot.
    pub hard_to_change: Vec<usize>,
    /// What the last wave was proposed for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub campaign: Option<crate::decide::Campaign>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// From 1. Results are keyed by it.
    pub number: u32,
    pub std_order: u32,
    /// From 1. Runs that were proposed together share one.
    pub wave: u32,
    /// In natural units. For a factor of labels, the label's index.
    pub settings: Vec<f64>,
    pub block: Option<u32>,
    pub whole_plot: Option<u32>,
    pub row: Option<u32>,
    pub column: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub name: String,
    /// One for each run. NaN where the run failed or is still to be done.
    pub values: Vec<f64>,
}

impl Outline {
    /// Whether one that was read from a file could have been made here.
    pub fn is_sound(&self) -> bool {
        let Space { factors, constraints, .. } = &self.space;
        let texts: Vec<String> = constraints.iter().map(|constraint| constraint.text.clone()).collect();
        Space::new(factors.clone(), &texts, self.space.is_mixture())
            .is_ok_and(|space| space.mixture_total == self.space.mixture_total)
            && constraints.iter().all(|constraint| constraint.weights.len() == factors.len())
            && self.hard_to_change.iter().all(|&factor| factor < factors.len())
    }
}

impl Run {
    pub fn places(&self) -> [Option<u32>; 4] {
        [self.block, self.whole_plot, self.row, self.column]
    }
}

impl Design {
    pub fn space(&self) -> &Space {
        &self.outline.space
    }

    pub fn coded(&self) -> Vec<Vec<f64>> {
        self.runs.iter().map(|run| self.space().code(&run.settings)).collect()
    }

    pub fn is_shuffled(&self) -> bool {
        self.runs.iter().any(|run| run.number != run.std_order)
    }

    pub fn last_wave(&self) -> u32 {
        self.runs.iter().map(|run| run.wave).max().unwrap_or(0)
    }

    /// So many blank runs to follow these. Where there are blocks they are a new one, and where there are rows
    /// and columns they are spread evenly over new rows.
    pub(crate) fn next_places(&self, count: usize) -> Vec<Run> {
        let last = |place: fn(&Run) -> Option<u32>| self.runs.iter().filter_map(place).max();
        let (block, row, columns) = (last(|run| run.block), last(|run| run.row), last(|run| run.column));
        let rows = columns.map_or(1, |columns| (count as u32).div_ceil(columns));
        let run = |index: u32| Run {
            block: block.map(|last| last + 1),
            row: row.map(|last| last + 1 + index * rows / count as u32),
            column: columns.map(|columns| index % columns + 1),
            ..Run::default()
        };
        (0..count as u32).map(run).collect()
    }

    /// Adds runs as the next wave, numbered on from the last, with their responses blank.
    pub fn add_wave(&mut self, runs: impl IntoIterator<Item = Run>) {
        let (wave, last) = (self.last_wave() + 1, self.runs.iter().map(|run| run.number).max().unwrap_or(0));
        self.runs.extend(runs.into_iter().zip(last + 1..).map(|(run, number)| Run {
            number,
            std_order: number,
            wave,
            ..run
        }));
        self.responses.iter_mut().for_each(|response| response.values.resize(self.runs.len(), f64::NAN));
    }
}

fn invalid(cause: impl Into<String>, fix: impl Into<String>) -> Error {
    Fault::InvalidArgument.error(cause, fix)
}
