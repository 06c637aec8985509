//! The odds ratio of a 2 x 2 table, given its margins.

use libm::{exp, lgamma};

use super::Counts;
use crate::{Interval, solve::root_near};

impl Counts {
    /// The conditional maximum-likelihood estimate and its exact interval. An empty cell makes the
    /// estimate and one limit zero or infinite.
    pub fn odds_ratio(&self, confidence: f64) -> Interval {
        let [a, c, b, d] = [0, 1, 2, 3].map(|cell| self.cells[cell] as i64);
        // Every table with these margins is the observed one with some rows moved onto the diagonal.
        let (fewest, most) = (-a.min(d), b.min(c));
        let log_weight = |moved: i64| -> f64 {
            [a + moved, b - moved, c - moved, d + moved].iter().map(|&n| -lgamma(n as f64 + 1.0)).sum()
        };
        let tables: Vec<(f64, f64)> =
            (fewest..=most).map(|moved| (moved as f64, log_weight(moved))).collect();
        let [a, b, c, d] = [a, b, c, d].map(|count| count as f64 + 0.5);
        let (guess, step) = (libm::log(a * d / (b * c)), (1.0 / a + 1.0 / b + 1.0 / c + 1.0 / d).sqrt());
        // The odds ratio at which an increasing function of the rows moved has this mean.
        let solve = |function: fn(f64) -> f64, target: f64| {
            let excess = |log_ratio: f64| {
                let logs = tables.iter().map(|&(moved, weight)| (moved, weight + moved * log_ratio));
                let peak = logs.clone().fold(f64::NEG_INFINITY, |peak, (_, log)| peak.max(log));
                let (mut sum, mut total) = (0.0, 0.0);
                for (moved, log) in logs.filter(|(_, log)| log - peak > -60.0) {
                    let weight = exp(log - peak);
                    sum += function(moved) * weight;
                    total += weight;
                }
                sum / total - target
            };
            exp(root_near(excess, guess, step, 100.0, 1e-12))
        };
        let tail = (1.0 - confidence) / 2.0;
        Interval {
            estimate: match (fewest, most) {
                (0, _) => 0.0,
                (_, 0) => f64::INFINITY,
                _ => solve(|moved| moved, 0.0),
            },
            ci_low: if fewest == 0 { 0.0 } else { solve(|moved| f64::from(moved >= 0.0), tail) },
            ci_high: if most == 0 {
                f64::INFINITY
            } else {
                solve(|moved| f64::from(moved > 0.0), 1.0 - tail)
            },
        }
    }
}
