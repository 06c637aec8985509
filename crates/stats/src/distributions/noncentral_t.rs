//! The noncentral t distribution, of `(Z + ncp) / s`. `df` may be infinite.

use libm::{asinh, hypot, log, sinh};

use super::{normal, quadrature::Feature, scale, tails::Tails};
use crate::solve::root_near;

pub fn cdf(x: f64, df: f64, ncp: f64) -> f64 {
    if x.is_nan() || !ncp.is_finite() {
        return f64::NAN;
    }
    if x.is_infinite() || x == 0.0 {
        return if df > 0.0 { normal::cdf(x - ncp) } else { f64::NAN };
    }
    // In the lower tail the integrand peaks at the root of `(df + x²) s² - x ncp s - df`.
    let length = hypot(x, df.sqrt());
    let shift = 0.5 * ncp * x / length;
    let radius = hypot(shift, df.sqrt());
    let peak = if shift > 0.0 { shift + radius } else { df / (radius - shift) } / length;
    let mut features = vec![Feature { at: log(peak), width: scale::width(df + shift.max(0.0).powi(2)) }];
    if ncp / x > 0.0 && ncp.abs() > 1.0 {
        features.push(Feature { at: log(ncp / x), width: 1.0 / ncp.abs() });
    }
    scale::average(|s| normal::cdf(x * s - ncp), df, &features)
}

pub fn sf(x: f64, df: f64, ncp: f64) -> f64 {
    cdf(-x, df, -ncp)
}

/// The chance that `(Z + above) / s > x` and `(Z - below) / s < -x` both hold, for a positive `x`: Owen's Q.
pub fn both_beyond(x: f64, df: f64, above: f64, below: f64) -> f64 {
    let fall = |ncp: f64| Feature { at: log(ncp / x), width: (1.0 / ncp).min(1.0) };
    let closed = Feature { width: 1e-3 * scale::width(df), ..fall(0.5 * (above + below)) };
    let features: Vec<Feature> =
        [fall(above), fall(below), closed].into_iter().filter(|feature| feature.at.is_finite()).collect();
    // With the nearer limit first, a small chance is a difference of small tails.
    let (near, far) = (above.min(below), above.max(below));
    scale::average(|s| (normal::cdf(near - x * s) - normal::cdf(x * s - far)).max(0.0), df, &features)
}

pub fn quantile(p: f64, df: f64, ncp: f64) -> f64 {
    if p > 0.5 {
        return -quantile(1.0 - p, df, -ncp);
    }
    if p == 0.0 && !cdf(0.0, df, ncp).is_nan() {
        return f64::NEG_INFINITY;
    }
    let guess = asinh(ncp + normal::quantile(p));
    sinh(root_near(|y| log(cdf(sinh(y), df, ncp) / p), guess, scale::width(df), Tails::LARGEST_LOG, 1e-14))
}
