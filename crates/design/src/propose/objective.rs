//! One goal with the model of its response.

use yates_stats::descriptive::range;

use super::aim::Aim;
use crate::{
    doe::Goal,
    surrogate::{Belief, Surrogate},
};

/// Unless a goal says where a response becomes useless, that is this share of its spread past the worst run.
const MARGIN: f64 = 0.1;

/// Its score is its merit, from 0 where the response is useless to 1 at the best that is seen or wanted.
#[derive(Clone)]
pub struct Objective {
    pub goal: Goal,
    pub surrogate: Surrogate,
    pub(super) aim: Aim,
    floor: f64,
    span: f64,
    /// The score above which nothing is gained.
    pub(super) cap: f64,
}

impl Objective {
    pub fn new(goal: Goal, surrogate: Surrogate) -> Self {
        let aim = Aim::of(&goal, |target| surrogate.modelled(target));
        let merit = |natural: f64| aim.merit(surrogate.modelled(natural));
        let (low, high) = (goal.low.map(merit), goal.high.map(merit));
        let (useless, enough) = match aim {
            Aim::Near(_) => (low.into_iter().chain(high).reduce(f64::max), Some(0.0)),
            Aim::Far(sign) if sign > 0.0 => (low, high),
            Aim::Far(_) => (high, low),
        };
        let (worst, best) =
            range(&surrogate.seen.values.iter().map(|&value| merit(value)).collect::<Vec<_>>());
        // The model's scale has an SD of 1, and the merits may all be alike or all out of range.
        let spread = (best - worst).max(1.0);
        let floor = useless.unwrap_or(worst.min(enough.unwrap_or(worst)) - MARGIN * spread);
        let span = enough.unwrap_or(best.max(floor + MARGIN * spread)) - floor;
        Self { goal, surrogate, aim, floor, span, cap: if enough.is_some() { 1.0 } else { f64::INFINITY } }
    }

    fn scaled(&self, merit: f64) -> f64 {
        ((merit - self.floor) / self.span).min(self.cap)
    }

    pub fn score(&self, natural: f64) -> f64 {
        self.scaled(self.aim.merit(self.surrogate.modelled(natural)))
    }

    pub(super) fn expected_score(&self, belief: Belief) -> f64 {
        self.scaled(self.aim.expected(belief))
    }

    /// The mean amount by which the score exceeds `bar`.
    pub(super) fn excess(&self, belief: Belief, bar: f64) -> f64 {
        self.aim.excess(belief, self.floor + bar * self.span) / self.span
    }
}

/// The weighted geometric mean of scores. If any is useless, minus how far they fall short.
pub fn compromise(objectives: &[Objective], scores: &[f64]) -> f64 {
    if scores.iter().any(|&score| score <= 0.0) {
        return scores.iter().map(|score| score.min(0.0)).sum();
    }
    let weights = objectives.iter().map(|it| it.goal.weight.unwrap_or(1.0));
    libm::exp(
        weights.clone().zip(scores).map(|(weight, &score)| weight * libm::log(score)).sum::<f64>()
            / weights.sum::<f64>(),
    )
}
