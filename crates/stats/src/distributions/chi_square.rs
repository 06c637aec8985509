//! The chi-square distribution.

use super::{special::incomplete_gamma, tails::Tails};

pub fn cdf(x: f64, df: f64) -> f64 {
    tails(x, df).lower
}

pub fn sf(x: f64, df: f64) -> f64 {
    tails(x, df).upper
}

pub fn quantile(p: f64, df: f64) -> f64 {
    locate(Tails::below(p), df)
}

/// The point with `p` above it.
pub fn upper_quantile(p: f64, df: f64) -> f64 {
    locate(Tails::above(p), df)
}

pub(super) fn tails(x: f64, df: f64) -> Tails {
    incomplete_gamma(0.5 * df, 0.5 * x)
}

fn locate(target: Tails, df: f64) -> f64 {
    target.locate(|x| tails(x, df), df, (2.0 / df).sqrt())
}
