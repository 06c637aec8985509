//! Whether a response depends on the settings at all. Analyses and proposals both go by this.

use std::collections::BTreeSet;

use serde::Serialize;
use yates_stats::{Progress, Result};

use super::{effects::Judged, runs::Runs};
use crate::surrogate::{Observations, noise_p_value};

/// A central composite design has so many settings of a factor. With more, the runs are scattered.
const MOST_PLANNED_SETTINGS: usize = 5;
/// Evidence this strong needs no second opinion.
const CLEAR: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The factors do more than chance would.
    Signal,
    /// So they do, but no term of the model shows how.
    Unexplained,
    Noise,
    /// The model meets every run, with df to spare.
    Exact,
    /// Nothing measures the noise.
    Untested,
}

impl Verdict {
    /// Whether chance could have made all of the model's terms.
    pub fn doubts_terms(self) -> bool {
        matches!(self, Self::Noise | Self::Unexplained)
    }
}

/// The share of the level that the tests of a model's terms may use, as its reciprocal.
#[derive(Clone, Copy)]
pub(super) struct Allowance(f64);

impl Allowance {
    pub const WHOLE: Self = Self(1.0);
    /// The rest goes to a search for further terms.
    pub const HALF: Self = Self(2.0);
    /// Two tries at eight runs, which overlap: Lenth's method, and then the main effects against the rest.
    pub const FIRST_TRY: Self = Self(1.25);
    pub const SECOND_TRY: Self = Self(2.5);
}

/// With the chance that pure noise gives such evidence. The centre runs and a flexible surface are tested
/// too, at a small part of the level.
pub(super) fn reach(
    runs: &Runs,
    response: usize,
    judged: &Judged,
    allowance: Allowance,
    alpha: f64,
    progress: &dyn Progress,
) -> Result<(Verdict, f64)> {
    if judged.is_exact {
        return Ok((Verdict::Exact, 0.0));
    }
    // A flexible surface suits scattered runs better than any polynomial does.
    let (times, times_for_surface) = if is_scattered(runs) { (3.0, 1.25) } else { (allowance.0, 4.0) };
    let of_terms = judged.chance.map(|chance| chance * times);
    if let Some(chance) = of_terms.filter(|&chance| chance < alpha.min(CLEAR)) {
        return Ok((Verdict::Signal, chance));
    }
    let of_surface = match Observations::of(runs.design, response) {
        Ok(seen) => noise_p_value(runs.space(), &seen, progress)?,
        // Too many runs for a surface.
        Err(_) => 1.0,
    };
    let Some((of_terms, alone)) = of_terms.zip(judged.chance) else {
        return Ok((Verdict::Untested, of_surface));
    };
    let of_centres = judged.curvature.map_or(1.0, |it| it.p_value * (judged.effects.len() + 1) as f64);
    let chance = of_terms.min(of_centres).min(of_surface * times_for_surface).min(1.0);
    let verdict = match (chance < alpha, alone < alpha) {
        (true, true) => Verdict::Signal,
        (true, false) => Verdict::Unexplained,
        (false, _) => Verdict::Noise,
    };
    Ok((verdict, chance))
}

fn is_scattered(runs: &Runs) -> bool {
    let settings =
        |factor: usize| runs.nominal.iter().map(|it| (it[factor] + 0.0).to_bits()).collect::<BTreeSet<_>>();
    let mut factors = runs.space().factors.iter().enumerate();
    factors.any(|(place, factor)| factor.is_continuous() && settings(place).len() > MOST_PLANNED_SETTINGS)
}
