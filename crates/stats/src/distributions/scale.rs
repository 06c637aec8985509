//! Averaging over an estimated standard deviation, which turns a normal probability into one like t's.

use libm::{exp, expm1, log, log1p};

use super::{
    quadrature::{Feature, integrate},
    special::gamma_power,
    t::NORMAL_DF,
};

/// Minus the logarithm of the smallest `f64`.
const UNDERFLOW: f64 = 745.0;

/// The mean of `probability(s)`, where `df s²` is chi-square. The integral and `features` are on `ln s`.
pub(super) fn average(probability: impl Fn(f64) -> f64, df: f64, features: &[Feature]) -> f64 {
    if df > NORMAL_DF {
        return probability(1.0);
    }
    if df.is_nan() || df <= 0.0 {
        return f64::NAN;
    }
    let (shape, room) = (0.5 * df, UNDERFLOW / df);
    let (low, high) = (-room - room.sqrt(), room.sqrt().min(0.5 * log(4.0 * room + 4.0)));
    let weighted = |log_s: f64| exp(-shape * exp_remainder(2.0 * log_s)) * probability(exp(log_s));
    let features = [features, &[Feature { at: 0.0, width: width(df) }]].concat();
    (2.0 * gamma_power(shape, shape) * integrate(weighted, low, high, &features)).clamp(0.0, 1.0)
}

/// Where the density meets a probability that falls like the normal tail at `q s`.
pub(super) fn tail_peak(q: f64, df: f64) -> Feature {
    let ratio = q.abs() / df.sqrt();
    let at = if ratio > 1e8 { -log(ratio) } else { -0.5 * log1p(ratio * ratio) };
    Feature { at, width: width(df) }
}

/// The spread of `ln s` on its steeper side.
pub(super) fn width(df: f64) -> f64 {
    (0.5 / df).sqrt().min(0.5)
}

/// `e^x - 1 - x`.
fn exp_remainder(x: f64) -> f64 {
    if x.abs() < 1e-3 { x * x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x / 120.0))) } else { expm1(x) - x }
}
