//! Student's t distribution. `df` may be infinite.

use std::f64::consts::FRAC_1_SQRT_2;

use libm::{erf, pow};

use super::{normal, special::incomplete_beta, tails::Tails};

/// Beyond this many degrees of freedom, a variance is known to the last bit.
pub(super) const NORMAL_DF: f64 = 1e22;

pub fn cdf(x: f64, df: f64) -> f64 {
    sf(-x, df)
}

pub fn sf(x: f64, df: f64) -> f64 {
    let half = 0.5 * two_sided(x, df);
    if x < 0.0 { 1.0 - half } else { half }
}

/// `P(|T| > |x|)`.
pub fn two_sided(x: f64, df: f64) -> f64 {
    folded(x.abs(), df).upper
}

pub fn quantile(p: f64, df: f64) -> f64 {
    let target = Tails { lower: (2.0 * p - 1.0).abs(), upper: 2.0 * p.min(1.0 - p) };
    // The Cornish-Fisher expansion, whose last term bounds its error.
    let z = normal::refined_quantile(p, 2).abs();
    let first = (z * z + 1.0) / (4.0 * df);
    let second = ((5.0 * z * z + 16.0) * z * z + 3.0) / (96.0 * df * df);
    let size = target.locate(|x| folded(x, df), z * (1.0 + first + second), second.min(1.0));
    size.copysign(p - 0.5)
}

/// The tails of `|T|`.
fn folded(x: f64, df: f64) -> Tails {
    /// The square of a larger `x` could overflow, and from here on the tail is a power law.
    const FAR: f64 = 1e100;
    if df > NORMAL_DF {
        Tails { lower: erf(x * FRAC_1_SQRT_2), upper: 2.0 * normal::sf(x) }
    } else if x > FAR {
        Tails::above(folded(FAR, df).upper * pow(FAR / x, df))
    } else {
        incomplete_beta(0.5, 0.5 * df, Tails::from_odds(x * x / df))
    }
}
