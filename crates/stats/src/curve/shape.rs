//! A curve's height and derivatives.

use std::f64::consts::LN_2;

use libm::{exp, expm1, log, log1p};
use nalgebra::Vector5;

use super::Family;

// Places among the parameters. The last three are logarithms, the slope's of its size.
pub const BOTTOM: usize = 0;
pub const TOP: usize = 1;
pub const MIDPOINT: usize = 2;
pub const SLOPE: usize = 3;
pub const ASYMMETRY: usize = 4;

/// A flag for each parameter.
pub type Mask = [bool; 5];

#[derive(Clone, Copy, Debug)]
pub struct Curve {
    pub family: Family,
    pub parameters: Vector5<f64>,
    /// 1 if the curve nears its top as x grows, and -1 if its bottom.
    pub sign: f64,
}

/// Where a curve stands between its plateaus. Both weights are kept, as a small one is lost in `1 - other`.
#[derive(Clone, Copy)]
pub struct Share {
    pub top: f64,
    pub bottom: f64,
    /// `hill × log(x / midpoint)`.
    z: f64,
    by_z: f64,
    by_asymmetry: f64,
}

/// What a curve's shares have in common, worked out once.
pub struct Shape {
    family: Family,
    midpoint: f64,
    pub hill: f64,
    asymmetry: f64,
    /// `log(2^(1/asymmetry) - 1)`, which keeps the midpoint halfway, and its derivative.
    offset: [f64; 2],
}

impl Curve {
    pub fn shape(&self) -> Shape {
        let (mut asymmetry, mut offset) = (1.0, [0.0; 2]);
        if self.family == Family::Asymmetric {
            asymmetry = exp(self.parameters[ASYMMETRY]);
            let power = LN_2 / asymmetry;
            offset = [log_expm1(power), power / expm1(-power)];
        }
        let hill = self.sign * exp(self.parameters[SLOPE]);
        Shape { family: self.family, midpoint: self.parameters[MIDPOINT], hill, asymmetry, offset }
    }

    pub fn span(&self) -> f64 {
        self.parameters[TOP] - self.parameters[BOTTOM]
    }

    pub fn rises(&self) -> bool {
        self.span() * self.sign > 0.0
    }

    pub fn height(&self, share: &Share) -> f64 {
        self.parameters[BOTTOM] * share.bottom + self.parameters[TOP] * share.top
    }

    /// Of the height, by each parameter.
    pub fn gradient(&self, shape: &Shape, share: &Share) -> [f64; 5] {
        let by_z = self.span() * share.by_z;
        [share.bottom, share.top, -shape.hill * by_z, share.z * by_z, self.span() * share.by_asymmetry]
    }

    /// The `log x` at which a logistic has this height. Not finite if it never does.
    pub fn crossing(&self, height: f64) -> f64 {
        let shape = self.shape();
        let odds_against = (self.parameters[TOP] - height) / (height - self.parameters[BOTTOM]);
        let z = shape.offset[0] - log_expm1(log1p(odds_against) / shape.asymmetry);
        shape.midpoint + z / shape.hill
    }
}

impl Shape {
    /// At `log_x`, which is minus infinity for a zero dose.
    #[inline(always)]
    pub fn share(&self, log_x: f64) -> Share {
        let z = self.hill * (log_x - self.midpoint);
        let plain = |top: f64, bottom: f64, by_z: f64| Share { top, bottom, z, by_z, by_asymmetry: 0.0 };
        match self.family {
            _ if z.is_infinite() => Share { z: 0.0, ..plain(f64::from(z > 0.0), f64::from(z < 0.0), 0.0) },
            Family::Decay => {
                let decays = LN_2 * exp((-z).min(700.0));
                let top = exp(-decays);
                plain(top, -expm1(-decays), top * decays)
            }
            Family::Asymmetric => {
                let w = self.offset[0] - z;
                let (softplus, pull) = (w.max(0.0) + log1p(exp(-w.abs())), logistic(w).0);
                let top = exp(-self.asymmetry * softplus);
                let by_asymmetry = -top * self.asymmetry * (softplus + pull * self.offset[1]);
                Share {
                    by_asymmetry,
                    ..plain(top, -expm1(-self.asymmetry * softplus), top * self.asymmetry * pull)
                }
            }
            _ => {
                let (top, bottom) = logistic(z);
                plain(top, bottom, top * bottom)
            }
        }
    }
}

/// The logistic function at `z` and at `-z`.
#[inline]
fn logistic(z: f64) -> (f64, f64) {
    let odds = exp(-z.abs());
    let larger = 1.0 / (1.0 + odds);
    if z > 0.0 { (larger, odds * larger) } else { (odds * larger, larger) }
}

/// `log(exp(x) - 1)`.
fn log_expm1(x: f64) -> f64 {
    x + log(-expm1(-x))
}
