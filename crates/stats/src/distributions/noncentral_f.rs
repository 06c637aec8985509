//! The noncentral F distribution: a Poisson mixture of central ones. `df2` may be infinite.

use libm::exp;

use super::{f::sum_tails, special::gamma_power, tails::Tails};

/// Beyond this, whole numbers near the Poisson mean are no longer exact.
const LARGEST_NCP: f64 = 1e15;

pub fn cdf(x: f64, df1: f64, df2: f64, ncp: f64) -> f64 {
    mixture(ncp, |extra| sum_tails(x * df1, df1 + extra, df2).lower)
}

pub fn sf(x: f64, df1: f64, df2: f64, ncp: f64) -> f64 {
    mixture(ncp, |extra| sum_tails(x * df1, df1 + extra, df2).upper)
}

pub fn quantile(p: f64, df1: f64, df2: f64, ncp: f64) -> f64 {
    let tails =
        |x| if p < 0.5 { Tails::below(cdf(x, df1, df2, ncp)) } else { Tails::above(sf(x, df1, df2, ncp)) };
    Tails::below(p).locate(tails, 1.0 + ncp / df1, (4.0 / (df1 + ncp) + 2.0 / df2).sqrt())
}

/// The mean of `tail(2 J)` for a Poisson `J` of mean `ncp / 2`, summed outwards from its mode.
fn mixture(ncp: f64, tail: impl Fn(f64) -> f64) -> f64 {
    if !(0.0..=LARGEST_NCP).contains(&ncp) || tail(0.0).is_nan() {
        return f64::NAN;
    }
    let mean = 0.5 * ncp;
    let weight = |j: f64| if j == 0.0 { exp(-mean) } else { gamma_power(j, mean) / j };
    // Far from zero the terms lie on a curve as smooth as the Poisson's, and a coarser sum is as exact.
    let stride = if mean > 4000.0 { (0.25 * mean.sqrt()).floor() } else { 1.0 };
    let mut sum = 0.0;
    for (mut j, step) in [(mean.floor(), -stride), (mean.floor() + stride, stride)] {
        let mut previous = 0.0;
        while j >= 0.0 {
            let weight = weight(j);
            let term = weight * tail(2.0 * j);
            sum += term;
            if weight == 0.0 || term.is_nan() || (term < previous && term < 1e-17 * sum) {
                break;
            }
            (previous, j) = (term, j + step);
        }
    }
    (stride * sum).clamp(0.0, 1.0)
}
