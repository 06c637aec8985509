//! How many trials a design can be given. It is judged from the design and never from a clock, so that
//! every computer runs the same trials.

use std::ops::Range;

use yates_stats::{Fault, Result};

use super::{Outcome, Truth};
use crate::{Allocation, Part};

const USUAL_TRIALS: u32 = 1000;
const FEWEST_TRIALS: u32 = 100;
/// These are rough seconds on one core.
const FOR_THE_PLAN: f64 = 1.0;
const FOR_ANOTHER_SIZE: f64 = 0.1;
const MOST_FOR_ALL_SIZES: f64 = 4.0;
const MOST_WHEN_ASKED: f64 = 600.0;
const FOR_A_CHUNK: f64 = 0.02;
const MOST_FOR_A_CHUNK: f64 = 0.25;

/// The rough seconds that one trial takes.
#[derive(Clone, Copy)]
pub struct Effort(f64);

impl Effort {
    pub fn of(truth: &Truth, allocation: &Allocation, with_null: bool) -> Self {
        let levels = |part: Part| {
            allocation.variables.iter().filter(move |it| it.part == part).map(|it| it.levels.len())
        };
        let columns =
            (levels(Part::Treatment).product::<usize>() + levels(Part::Block).sum::<usize>()) as f64;
        let strata = &allocation.terms.strata;
        let units = strata.iter().map(|it| allocation.partition(it).groups()).sum::<usize>() as f64;
        let (rows, strata) = (allocation.n_rows() as f64, strata.len() as f64);
        let algebra = columns.powi(3) * 0.003 * (1.0 + 4.0 * strata);
        let fit = 15.0
            + rows * 0.04
            + strata * 30.0
            + units * (0.5 + 0.15 * columns + 0.004 * columns * columns)
            + algebra;
        let reading = 15.0 + rows * 0.1 * (1.0 + strata);
        let worlds = if with_null { 2.0 } else { 1.0 };
        let microseconds = match truth.outcome {
            Outcome::Time(_) => worlds * reading,
            outcome if !outcome.is_normal() => worlds * (reading + 5.0 * fit + rows * 1.5),
            _ if strata > 0.0 && truth.loss.is_none() => fit,
            _ => worlds * (reading + fit),
        };
        Self(microseconds / 1e6)
    }

    /// # Errors
    /// If they would take too long.
    pub fn for_the_plan(self, asked: Option<u32>) -> Result<u32> {
        let trials = asked.unwrap_or(self.within(FOR_THE_PLAN));
        if self.0 * f64::from(trials) > MOST_WHEN_ASKED {
            return Err(Fault::LimitExceeded.error(
                format!("{trials} trials of this experiment would take more than about ten minutes."),
                "Lower 'n_simulations', or describe the experiment with fewer treatments or without its smallest unit.",
            ));
        }
        Ok(trials)
    }

    /// `None` if the size is too slow to be tried, after what has been `spent` on others.
    pub fn for_another_size(self, asked: Option<u32>, spent: &mut f64) -> Option<u32> {
        let usual =
            self.within(FOR_ANOTHER_SIZE).max(self.within(3.0 * FOR_ANOTHER_SIZE).min(2 * FEWEST_TRIALS));
        let trials = asked.unwrap_or(usual);
        let most = if asked.is_some() { MOST_WHEN_ASKED } else { MOST_FOR_ALL_SIZES };
        let seconds = self.0 * f64::from(trials);
        if *spent + seconds > most || seconds > most / 5.0 {
            return None;
        }
        *spent += seconds;
        Some(trials)
    }

    fn within(self, seconds: f64) -> u32 {
        ((seconds / self.0) as u32 / 100 * 100).clamp(FEWEST_TRIALS, USUAL_TRIALS)
    }

    /// Pieces that are short enough for progress to show, and Cancel to be heard.
    pub fn split(self, trials: u32) -> impl Iterator<Item = Range<u32>> {
        // Each lays the design out afresh, which costs as much as a dozen trials.
        let fewest = ((MOST_FOR_A_CHUNK / self.0) as u32).clamp(2, 50);
        let size = ((FOR_A_CHUNK / self.0) as u32).clamp(fewest, 250);
        (0..trials).step_by(size as usize).map(move |start| start..trials.min(start + size))
    }
}
