//! Whether the last waves have stopped making a difference.

use serde::Serialize;
use yates_stats::descriptive::largest_size;

/// A change is negligible up to this share of the largest value in the history.
const OF_THE_HISTORY: f64 = 0.01;
/// Nor may it pass this share of what the best run has over the median one, since a response's zero is arbitrary.
const OF_THE_LEAD: f64 = 0.02;
const CHANGES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The caller's own history.
    Given,
    BestSoFar,
    Hypervolume,
    /// Of a prediction, averaged over the region, in residual SDs.
    StandardError,
}

#[derive(Clone, Debug, Serialize)]
pub struct Convergence {
    pub converged: bool,
    pub should_stop: bool,
    pub measure: Measure,
    /// One value for each wave.
    pub history: Vec<f64>,
    pub negligible_change: f64,
}

impl Convergence {
    /// `given` counts unless it is empty. `lead` is in the history's units.
    pub(super) fn of(given: &[f64], own: (Measure, Vec<f64>), lead: Option<f64>) -> Self {
        let (measure, history) = if given.is_empty() { own } else { (Measure::Given, given.to_vec()) };
        let negligible_change = (OF_THE_HISTORY * largest_size(&history))
            .min(lead.map_or(f64::INFINITY, |lead| OF_THE_LEAD * lead));
        let is_flat =
            history.windows(2).rev().take(CHANGES).all(|pair| (pair[1] - pair[0]).abs() <= negligible_change);
        // With no hypervolume, no run has yet been of any use.
        let converged = history.len() > CHANGES
            && is_flat
            && !(measure == Measure::Hypervolume && negligible_change == 0.0);
        Self { converged, should_stop: converged, measure, history, negligible_change }
    }
}
