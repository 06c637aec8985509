//! The regularised incomplete gamma and beta functions.
//!
//! Each is a power term over a continued fraction. The power terms are built from Stirling's error
//! and the Poisson deviance: differences of log-gammas lose eight digits at 1e8 degrees of freedom.

use std::f64::consts::TAU;

use libm::{exp, lgamma, log};

use super::tails::Tails;

/// Enough for shapes of about 1e15. Beyond, the answer is NaN.
const MOST_TERMS: u32 = 1_000_000;

pub(super) fn is_shape(shape: f64) -> bool {
    shape > 0.0 && shape.is_finite()
}

/// `ln Γ(a + 1)` less Stirling's approximation to it.
fn stirling_error(a: f64) -> f64 {
    if a < 15.0 {
        return lgamma(a + 1.0) - (a + 0.5) * log(a) + a - 0.5 * log(TAU);
    }
    let series = [1.0 / 1188.0, -1.0 / 1680.0, 1.0 / 1260.0, -1.0 / 360.0, 1.0 / 12.0];
    let inverse_square = 1.0 / (a * a);
    series.iter().fold(0.0, |sum, term| sum * inverse_square + term) / a
}

/// `a ln(a / mean) - gap`, where `gap` is `a - mean` without its rounding error.
fn deviance(a: f64, mean: f64, gap: f64) -> f64 {
    let ratio = gap / (a + mean);
    if ratio.abs() > 0.1 {
        let quotient = a / mean;
        return a * if quotient.is_normal() { log(quotient) } else { log(a) - log(mean) } - gap;
    }
    let square = ratio * ratio;
    let series = (1..=8).rev().fold(0.0, |sum, k| (sum + 1.0 / f64::from(2 * k + 1)) * square);
    ratio * (gap + 2.0 * a * series)
}

/// `x^a e^-x / Γ(a)`.
pub(super) fn gamma_power(a: f64, x: f64) -> f64 {
    (a / TAU).sqrt() * exp(-stirling_error(a) - deviance(a, x, a - x))
}

/// `first + a₁ / (b₁ + a₂ / (b₂ + ...))` by Lentz's method, where `term(m)` is `(aₘ, bₘ)`.
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let (mut value, mut c, mut d) = (first, first, 0.0);
    for m in 1..MOST_TERMS {
        let (a, b) = term(f64::from(m));
        (c, d) = (b + a / c, 1.0 / (b + a * d));
        value *= c * d;
        if value.is_nan() || (c * d - 1.0).abs() <= 2.0 * f64::EPSILON {
            return value;
        }
    }
    f64::NAN
}

/// Rounding can carry the quotient past one, and far in a tail the fraction can overflow.
fn share(power: f64, fraction: f64) -> f64 {
    if power == 0.0 { 0.0 } else { (power / fraction).clamp(0.0, 1.0) }
}

pub(super) fn incomplete_gamma(a: f64, x: f64) -> Tails {
    if !is_shape(a) || x.is_nan() {
        return Tails::UNDEFINED;
    }
    if x <= 0.0 || x == f64::INFINITY {
        return Tails::below(f64::from(x > 0.0));
    }
    let (power, gap) = (gamma_power(a, x), a - x);
    if gap > -0.5 {
        Tails::below(share(power, lower_fraction(a, 0.0, x, gap)))
    } else {
        Tails::above(share(power, continued_fraction(1.0 - gap, |m| (m * (a - m), 1.0 - gap + 2.0 * m))))
    }
}

/// `point` holds `x` and `1 - x`.
pub(super) fn incomplete_beta(a: f64, b: f64, point: Tails) -> Tails {
    let Tails { lower: x, upper: y } = point;
    if !is_shape(a) || !is_shape(b) || x.is_nan() {
        return Tails::UNDEFINED;
    }
    if x <= 0.0 || y <= 0.0 {
        return Tails::below(f64::from(x > 0.0));
    }
    let (n, gap) = (a + b, a * y - b * x);
    let errors = stirling_error(n) - stirling_error(a) - stirling_error(b);
    let power = (a / n * b / TAU).sqrt() * exp(errors - deviance(a, n * x, gap) - deviance(b, n * y, -gap));
    if gap > 0.5 * (x - y) {
        Tails::below(share(power, lower_fraction(a, x, b * x, gap)))
    } else {
        Tails::above(share(power, lower_fraction(b, y, a * y, -gap)))
    }
}

/// DiDonato and Morris's fraction for the beta's lower tail, which stays accurate when one shape is
/// huge. `bx` is the second shape times `x`, so that `x = 0` gives the limit, the gamma's lower tail.
fn lower_fraction(a: f64, x: f64, bx: f64, gap: f64) -> f64 {
    continued_fraction(a / (a + 1.0) * (gap + 1.0), |m| {
        let scale = 1.0 / (a + (2.0 * m - 1.0));
        let shared = m * (bx - m * x) * scale;
        let numerator = (a + (m - 1.0)) * scale * ((a + (m - 1.0)) * x + bx) * shared;
        (numerator, m + shared + (a + m) / (a + 2.0 * m + 1.0) * (gap + 1.0 + m * (2.0 - x)))
    })
}
