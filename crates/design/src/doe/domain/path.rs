//! How a row of the model changes along a move. It is a quadratic in the step, so a line search is cheap.

use nalgebra::DMatrix;

use super::Move;
use crate::doe::Polynomial;

/// For each of a move's columns, the change is `step * first + step² * second`.
#[derive(Default)]
pub struct Path {
    terms: Vec<(usize, f64, f64)>,
    probe: Vec<f64>,
}

/// The change in a row as a symmetric matrix sees it, in powers of the step.
#[derive(Clone, Copy, Default)]
pub struct Curve {
    square: [f64; 3],
    cross: [f64; 2],
}

impl Path {
    /// `row` is the model at `point`.
    pub fn trace(&mut self, model: &Polynomial, point: &[f64], row: &[f64], way: &Move) {
        self.terms.clear();
        self.probe.clear();
        self.probe.extend(point);
        way.shift(&mut self.probe, 1.0);
        let ahead =
            way.columns.iter().map(|&column| (column, model.value(column, &self.probe) - row[column], 0.0));
        self.terms.extend(ahead);
        if let Some(level) = way.level {
            let step = level - point[way.direction[0].0];
            return self.terms.iter_mut().for_each(|(_, first, _)| *first /= step);
        }
        way.shift(&mut self.probe, -2.0);
        for (column, first, second) in &mut self.terms {
            *second = first.midpoint(model.value(*column, &self.probe) - row[*column]);
            *first -= *second;
        }
    }

    pub fn is_straight(&self) -> bool {
        self.terms.iter().all(|(_, _, second)| second.abs() < 1e-12)
    }

    /// Each column with its change.
    pub fn change(&self, step: f64) -> impl Iterator<Item = (usize, f64)> {
        self.terms.iter().map(move |&(column, first, second)| (column, step * (first + step * second)))
    }

    /// `pulled` is `matrix` times some vector.
    pub fn through(&self, matrix: &DMatrix<f64>, pulled: &[f64]) -> Curve {
        let (size, values, mut curve) = (matrix.nrows(), matrix.as_slice(), Curve::default());
        for &(column, first, second) in &self.terms {
            let (line, mut with_first, mut with_second) = (&values[column * size..][..size], 0.0, 0.0);
            for &(other, first, second) in &self.terms {
                with_first += line[other] * first;
                with_second += line[other] * second;
            }
            curve.square[0] += first * with_first;
            curve.square[1] += 2.0 * first * with_second;
            curve.square[2] += second * with_second;
            curve.cross[0] += first * pulled[column];
            curve.cross[1] += second * pulled[column];
        }
        curve
    }

    /// Adds `matrix` times the change.
    pub fn pull(&self, matrix: &DMatrix<f64>, step: f64, sum: &mut [f64]) {
        for (column, change) in self.change(step) {
            let line = &matrix.as_slice()[column * sum.len()..];
            sum.iter_mut().zip(line).for_each(|(sum, value)| *sum += change * value);
        }
    }
}

impl Curve {
    /// The change's product with itself, and with the vector that was pulled.
    pub fn at(&self, step: f64) -> (f64, f64) {
        let ([a, b, c], [d, e]) = (self.square, self.cross);
        (step * step * (a + step * (b + step * c)), step * (d + step * e))
    }
}

/// The best step and its gain, from a grid whose spacing is then halved so many times around the best.
pub fn peak(gain: impl Fn(f64) -> f64, (low, high): (f64, f64), halvings: u32) -> (f64, f64) {
    const INTERVALS: u32 = 8;
    let better =
        |best: (f64, f64), step: f64| Some((step, gain(step))).filter(|it| it.1 > best.1).unwrap_or(best);
    let mut spacing = (high - low) / f64::from(INTERVALS);
    let mut best = (low, gain(low));
    if spacing > 0.0 {
        best = (1..=INTERVALS).map(|place| low + spacing * f64::from(place)).fold(best, better);
        for _ in 0..halvings {
            spacing /= 2.0;
            best = better(better(best, (best.0 - spacing).max(low)), (best.0 + spacing).min(high));
        }
    }
    best
}
