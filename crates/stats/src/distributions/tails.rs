//! Both tails of a distribution at a point, and the search from tails back to the point.

use libm::{exp, log};

use crate::solve::root_near;

/// Two probabilities that add up to one. Both are kept, as a small one is lost in `1 - other`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tails {
    pub lower: f64,
    pub upper: f64,
}

impl Tails {
    /// The logarithm of a number near the largest `f64`.
    pub const LARGEST_LOG: f64 = 708.0;
    pub const UNDEFINED: Self = Self { lower: f64::NAN, upper: f64::NAN };

    pub fn below(lower: f64) -> Self {
        Self { lower, upper: 1.0 - lower }
    }

    pub fn above(upper: f64) -> Self {
        Self::below(upper).swapped()
    }

    /// The shares `odds / (1 + odds)` and `1 / (1 + odds)`.
    pub fn from_odds(odds: f64) -> Self {
        if odds == f64::INFINITY {
            return Self::below(1.0);
        }
        Self { lower: odds / (1.0 + odds), upper: 1.0 / (1.0 + odds) }
    }

    pub fn swapped(self) -> Self {
        Self { lower: self.upper, upper: self.lower }
    }

    /// The positive point at which `tails` gives these probabilities. `spread` is the likely relative
    /// error of `guess`. On the logarithms of point and tail, most tails are nearly straight.
    pub fn locate(self, tails: impl Fn(f64) -> Self, guess: f64, spread: f64) -> f64 {
        let smaller = self.lower.min(self.upper);
        if smaller.is_nan() || smaller < 0.0 {
            return f64::NAN;
        }
        if smaller == 0.0 {
            let end = if self.lower == 0.0 { 0.0 } else { f64::INFINITY };
            return if tails(end).lower.is_nan() { f64::NAN } else { end };
        }
        let excess = |log_x: f64| {
            let found = tails(exp(log_x));
            if self.lower < self.upper { log(found.lower / smaller) } else { -log(found.upper / smaller) }
        };
        exp(root_near(excess, log(guess), spread, Self::LARGEST_LOG, 1e-14))
    }
}
