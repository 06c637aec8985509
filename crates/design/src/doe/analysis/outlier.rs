//! A run that the others contradict.

use yates_stats::{Test, descriptive::median, model::Model};

use super::{Fitted, runs::Runs};

/// How often sound results have a run that is called an outlier.
const OUTLYING: f64 = 0.01;
/// A result this many times the range of the others beyond them is a slip, whatever the model.
const GROSS: f64 = 4.0;
const FEWEST_FOR_GROSS: usize = 8;
/// How many of the largest residuals are looked at.
const SUSPECTS: usize = 16;

/// Its place among the runs.
pub(super) fn find(runs: &Runs, fitted: &Fitted, results: &[f64]) -> Option<usize> {
    gross(results).or_else(|| by_residual(runs, fitted, results))
}

/// It needs no df for error, which one wild result would swamp anyway.
fn gross(results: &[f64]) -> Option<usize> {
    let mut order: Vec<usize> = (0..results.len()).collect();
    order.sort_by(|&a, &b| results[a].total_cmp(&results[b]));
    let [lowest, low, .., high, highest] = order[..] else { return None };
    let is_apart = |&(own, near, far): &(usize, usize, usize)| {
        results.len() >= FEWEST_FOR_GROSS
            && (results[own] - results[near]).abs() > GROSS * (results[near] - results[far]).abs()
    };
    [(lowest, low, highest), (highest, high, lowest)].into_iter().find(is_apart).map(|(own, ..)| own)
}

fn by_residual(runs: &Runs, fitted: &Fitted, results: &[f64]) -> Option<usize> {
    let Model { residuals, deviance, residual_df, .. } = &fitted.model;
    if *residual_df < 3.0 || *deviance <= 0.0 || fitted.plot_df.is_some() {
        return None;
    }
    let mut suspects: Vec<usize> = (0..runs.len()).collect();
    suspects.sort_by(|&a, &b| residuals[b].abs().total_cmp(&residuals[a].abs()));
    let share = |at: usize| (at, residuals[at].powi(2) / (1.0 - fitted.leverage_of_run(runs, at)).max(1e-6));
    let shares: Vec<(usize, f64)> = suspects.into_iter().take(SUSPECTS).map(share).collect();
    let (most, middle) = (shares.iter().map(|it| it.1).fold(0.0, f64::max), median(&mut results.to_vec()));
    let test =
        Test::f(most * (residual_df - 1.0) / (deviance - most).max(1e-12 * deviance), 1, residual_df - 1.0);
    // In a small balanced design several runs share one residual, and the oddest result is the likeliest slip.
    let tied = shares.into_iter().filter(|it| it.1 > most * (1.0 - 1e-6)).map(|it| it.0);
    tied.max_by(|&a, &b| (results[a] - middle).abs().total_cmp(&(results[b] - middle).abs()))
        .filter(|_| test.p_value * (runs.len() as f64) < OUTLYING)
}
