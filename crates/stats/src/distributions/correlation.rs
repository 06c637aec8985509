//! The t statistic of Pearson's correlation, in `n` pairs from a bivariate normal with correlation `rho`.

use libm::{exp, hypot, log, log1p, sinh};

use super::{
    quadrature::{Feature, integrate},
    t,
};

/// The statistic is `(θ A + Z) / (B / √(n - 2))`, where `A` and `B` are chi on `n - 1` and `n - 2` df. Given
/// `u = ln(B / A)` its tail is a central t's, so one integral over `u` is enough.
pub fn sf(x: f64, n: f64, rho: f64) -> f64 {
    if !(n >= 3.0 && rho.abs() < 1.0 && x.is_finite()) {
        return f64::NAN;
    }
    let (theta, slope) = (rho / ((1.0 - rho) * (1.0 + rho)).sqrt(), x / (n - 2.0).sqrt());
    let df = 2.0 * n - 3.0;
    let density = |u: f64| exp(-0.5 * (df * log1p(2.0 * sinh(0.5 * u).powi(2)) + u));
    let tail = |u: f64| t::cdf(df.sqrt() * (theta - slope * exp(u)) / hypot(1.0, exp(u)), df);
    let mut features = vec![Feature { at: 0.0, width: 1.0 / n.sqrt() }];
    if theta * slope > 0.0 {
        let width = hypot(1.0 / theta, 1.0 / slope) / df.sqrt();
        features.push(Feature { at: log(theta / slope), width });
    }
    let reach = 80.0 / (n - 2.0) + 13.0 / (n - 2.0).sqrt();
    let whole = integrate(density, -reach, reach, &features);
    (integrate(|u| density(u) * tail(u), -reach, reach, &features) / whole).min(1.0)
}
