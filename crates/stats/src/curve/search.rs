//! The descent to a least-squares curve: Levenberg-Marquardt steps in the shape, with the plateaus
//! solved exactly at each. That straightens the long valleys of a curve that lacks a plateau.

use nalgebra::{Cholesky, Matrix5, U5, Vector5};

use super::{
    points::Points,
    shape::{ASYMMETRY, BOTTOM, Curve, MIDPOINT, Mask, SLOPE, Share, TOP},
};

const MOST_STEPS: usize = 300;
/// The share of the sum of squares that is not worth another step.
const NEGLIGIBLE: f64 = 1e-13;

/// A curve with its sum of squares and the normal equations there.
#[derive(Clone)]
pub struct Position {
    pub curve: Curve,
    pub squares: f64,
    /// `JᵀJ`.
    pub gram: Matrix5<f64>,
    /// `Jᵀ residuals`.
    pub pull: Vector5<f64>,
}

impl Position {
    /// The normal equations of the `moving` parameters. At a `damping` of 1, a unit's change of
    /// shape costs as much as the whole sum of squares, whatever the scales of x and y.
    pub fn equations(&self, moving: Mask, damping: f64) -> Option<Equations> {
        let mut matrix = self.gram;
        let hill = self.curve.shape().hill;
        matrix[(MIDPOINT, MIDPOINT)] += damping * self.squares * hill * hill;
        matrix[(SLOPE, SLOPE)] += damping * self.squares;
        matrix[(ASYMMETRY, ASYMMETRY)] += damping * self.squares;
        for held in (0..5).filter(|&index| !moving[index]) {
            matrix.fill_row(held, 0.0);
            matrix.fill_column(held, 0.0);
            matrix[(held, held)] = 1.0;
        }
        Some(Equations { factor: matrix.cholesky()?, moving })
    }
}

pub struct Equations {
    factor: Cholesky<f64, U5>,
    moving: Mask,
}

impl Equations {
    /// Zero for each parameter that is held.
    pub fn solve(&self, right: &Vector5<f64>) -> Vector5<f64> {
        self.factor.solve(&Vector5::from_fn(|index, _| if self.moving[index] { right[index] } else { 0.0 }))
    }
}

pub struct Search<'a> {
    pub points: &'a Points,
    pub free: Mask,
    shares: Vec<Share>,
}

impl<'a> Search<'a> {
    pub fn new(points: &'a Points, free: Mask) -> Self {
        Self { points, free, shares: Vec::with_capacity(points.all.len()) }
    }

    /// Bounds on a shape parameter, so wide that a curve which reaches one has no best value.
    pub fn bounds(points: &Points, parameter: usize) -> (f64, f64) {
        match parameter {
            MIDPOINT => (points.range().0 - 300.0, points.range().1 + 300.0),
            SLOPE => (-8.0, 20.0),
            _ => (-12.0, 14.0),
        }
    }

    /// Gives the curve the best plateaus for its shape, and returns its sum of squares.
    pub fn level(&mut self, curve: &mut Curve) -> f64 {
        let (shape, points) = (curve.shape(), &self.points.all);
        self.shares.clear();
        self.shares.extend(points.iter().map(|point| shape.share(point.log_x)));
        let [mut bb, mut bt, mut tt, mut by, mut ty] = [0.0; 5];
        for (share, point) in self.shares.iter().zip(points) {
            let (bottom, top) = (point.count * share.bottom, point.count * share.top);
            bb += bottom * share.bottom;
            bt += bottom * share.top;
            tt += top * share.top;
            by += bottom * point.mean;
            ty += top * point.mean;
        }
        let plateaus = &mut curve.parameters;
        match (self.free[BOTTOM], self.free[TOP]) {
            (true, true) => {
                let determinant = bb * tt - bt * bt;
                plateaus[BOTTOM] = (by * tt - ty * bt) / determinant;
                plateaus[TOP] = (ty * bb - by * bt) / determinant;
            }
            (true, false) => plateaus[BOTTOM] = (by - plateaus[TOP] * bt) / bb,
            (false, true) => plateaus[TOP] = (ty - plateaus[BOTTOM] * bt) / tt,
            (false, false) => {}
        }
        let misses = self
            .shares
            .iter()
            .zip(points)
            .map(|(share, point)| point.count * (point.mean - curve.height(share)).powi(2));
        let squares = self.points.pure_error + misses.sum::<f64>();
        if squares.is_nan() { f64::INFINITY } else { squares }
    }

    pub fn position(&mut self, mut curve: Curve) -> Position {
        let squares = self.level(&mut curve);
        let (shape, mut gram, mut pull) = (curve.shape(), [[0.0; 5]; 5], [0.0; 5]);
        for (share, point) in self.shares.iter().zip(&self.points.all) {
            let (gradient, residual) = (curve.gradient(&shape, share), point.mean - curve.height(share));
            for i in 0..5 {
                let weighted = point.count * gradient[i];
                pull[i] += weighted * residual;
                (0..5).for_each(|j| gram[i][j] += weighted * gradient[j]);
            }
        }
        Position { curve, squares, gram: gram.into(), pull: pull.into() }
    }

    /// Goes downhill from `start`. It gives up on coming close to a `known` minimum, which it would only find again.
    pub fn descend(&mut self, start: Curve, known: Option<&Position>) -> Position {
        let (mut here, mut damping) = (self.position(start), 0.1);
        for _ in 0..MOST_STEPS {
            if known.is_some_and(|known| here.squares >= known.squares && is_near(&here.curve, &known.curve))
            {
                break;
            }
            let Some(equations) = here.equations(self.moving(&here), damping) else {
                if damping > 1e6 {
                    break;
                }
                damping *= 100.0;
                continue;
            };
            let step = equations.solve(&here.pull);
            let hoped = step.dot(&here.pull);
            if hoped.is_nan() || hoped <= NEGLIGIBLE * here.squares + 1e-30 * self.points.total {
                break;
            }
            let mut curve = here.curve;
            for parameter in (MIDPOINT..5).filter(|&parameter| self.free[parameter]) {
                let (least, most) = Self::bounds(self.points, parameter);
                curve.parameters[parameter] =
                    (curve.parameters[parameter] + step[parameter]).clamp(least, most);
            }
            let next = self.position(curve);
            let gained = (here.squares - next.squares) / hoped;
            damping = match gained {
                0.75.. => damping / 5.0,
                0.25.. => damping,
                _ => (damping * 6.0).max(1e-4),
            };
            if gained > 0.0 {
                here = next;
            }
        }
        here
    }

    /// The free parameters, less those that are pressed against a bound.
    fn moving(&self, here: &Position) -> Mask {
        let is_pressed = |parameter: usize| {
            let ((least, most), value) =
                (Self::bounds(self.points, parameter), here.curve.parameters[parameter]);
            if here.pull[parameter] < 0.0 { value <= least } else { value >= most }
        };
        std::array::from_fn(|parameter| {
            self.free[parameter] && (parameter < MIDPOINT || !is_pressed(parameter))
        })
    }
}

fn is_near(curve: &Curve, known: &Curve) -> bool {
    let apart = |parameter: usize| (curve.parameters[parameter] - known.parameters[parameter]).abs();
    curve.sign == known.sign
        && apart(SLOPE).max(apart(ASYMMETRY)) < 0.1
        && apart(MIDPOINT) * known.shape().hill.abs() < 0.1
}
