//! The beta distribution with shapes `a` and `b`.

use super::{special::incomplete_beta, tails::Tails};

pub fn cdf(x: f64, a: f64, b: f64) -> f64 {
    incomplete_beta(a, b, Tails::below(x)).lower
}

pub fn sf(x: f64, a: f64, b: f64) -> f64 {
    incomplete_beta(a, b, Tails::below(x)).upper
}

pub fn quantile(p: f64, a: f64, b: f64) -> f64 {
    let tails = |odds| incomplete_beta(a, b, Tails::from_odds(odds));
    Tails::from_odds(Tails::below(p).locate(tails, a / b, (1.0 / a + 1.0 / b).sqrt())).lower
}
