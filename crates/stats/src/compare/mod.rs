//! Comparisons of groups by their means or their ranks. A difference is the second less the first.

mod means;
mod ranks;
mod shift;

pub use means::{equivalence, one_sample, student, welch, welch_df};
pub use ranks::{Ranking, friedman, kruskal_wallis, mann_whitney, signed_rank};

use crate::{Estimate, descriptive::largest_size};

/// A test and the size of what it tests. Parts that a method lacks are NaN.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub value: Estimate,
    pub effect_size: f64,
    /// Of the interval. It is less than was asked for if there are too few ranks to give that.
    pub confidence: f64,
    /// Whether the p-value comes from counting arrangements of the ranks.
    pub exact: bool,
}

/// Differences within pairs, with those that only rounding tells apart made equal: in binary,
/// 0.3 - 0.1 is not 0.4 - 0.2.
pub fn differences(first: &[f64], second: &[f64]) -> Vec<f64> {
    let largest = largest_size(first).max(largest_size(second));
    let rounding = 8.0 * f64::EPSILON * largest;
    let mut differences: Vec<f64> = first.iter().zip(second).map(|(a, b)| b - a).collect();
    let mut by_size: Vec<&mut f64> = differences.iter_mut().collect();
    by_size.sort_unstable_by(|a, b| a.abs().total_cmp(&b.abs()));
    let mut size = 0.0;
    for difference in by_size {
        if difference.abs() > size + rounding {
            size = difference.abs();
        }
        *difference = size.copysign(*difference) + 0.0;
    }
    differences
}
