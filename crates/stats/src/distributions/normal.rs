//! The standard normal distribution.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use libm::{erf, erfc, exp, log};

pub fn density(x: f64) -> f64 {
    exp(-0.5 * x * x) / TAU.sqrt()
}

pub fn cdf(x: f64) -> f64 {
    sf(-x)
}

pub fn sf(x: f64) -> f64 {
    0.5 * erfc(x * FRAC_1_SQRT_2)
}

pub fn quantile(p: f64) -> f64 {
    refined_quantile(p, 2)
}

/// Starts within 5e-4. One step of Halley's method brings that to 1e-8, and two to the last bit.
pub(super) fn refined_quantile(p: f64, steps: u32) -> f64 {
    if !(0.0..=1.0).contains(&p) {
        return f64::NAN;
    }
    let tail = p.min(1.0 - p);
    if tail == 0.0 {
        return f64::INFINITY.copysign(p - 0.5);
    }
    let mut x = if tail > 0.45 {
        (0.5 - tail) * TAU.sqrt()
    } else {
        // Abramowitz and Stegun 26.2.23.
        let t = (-2.0 * log(tail)).sqrt();
        t - (2.515517 + t * (0.802853 + t * 0.010328))
            / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
    };
    for _ in 0..steps {
        let excess = if tail > 0.45 { (0.5 - tail) - 0.5 * erf(x * FRAC_1_SQRT_2) } else { sf(x) - tail };
        let newton = excess / density(x);
        x += newton / (1.0 - 0.5 * x * newton);
    }
    x.copysign(p - 0.5)
}
