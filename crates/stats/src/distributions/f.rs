//! The F distribution. `df2`, the denominator's degrees of freedom, may be infinite.

use super::{chi_square, special::incomplete_beta, t::NORMAL_DF, tails::Tails};

pub fn cdf(x: f64, df1: f64, df2: f64) -> f64 {
    sum_tails(x * df1, df1, df2).lower
}

pub fn sf(x: f64, df1: f64, df2: f64) -> f64 {
    sum_tails(x * df1, df1, df2).upper
}

pub fn quantile(p: f64, df1: f64, df2: f64) -> f64 {
    locate(Tails::below(p), df1, df2)
}

/// The point with `p` above it.
pub fn upper_quantile(p: f64, df1: f64, df2: f64) -> f64 {
    locate(Tails::above(p), df1, df2)
}

/// The tails of `df1 F`, a sum of squares over a mean square.
pub(super) fn sum_tails(sum: f64, df1: f64, df2: f64) -> Tails {
    if df2 > NORMAL_DF {
        return chi_square::tails(sum, df1);
    }
    incomplete_beta(0.5 * df1, 0.5 * df2, Tails::from_odds(if sum < 0.0 { 0.0 } else { sum / df2 }))
}

fn locate(target: Tails, df1: f64, df2: f64) -> f64 {
    target.locate(|sum| sum_tails(sum, df1, df2), df1, (2.0 / df1 + 2.0 / df2).sqrt()) / df1
}
