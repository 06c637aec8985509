//! How alike the responses at two settings are expected to be.

use crate::doe::{Levels, Space};

/// The parts of the covariance that have no length scale: main effects, interactions, squares, and one
/// curvature that all factors share. They let the process follow a bowl beyond the runs that it has seen.
pub const TRENDS: usize = 4;
/// Of the overall level, for a response with a variance of 1.
const LEVEL_VARIANCE: f64 = 1.0;
/// Two labels are as far apart as a bound and the centre.
const LABEL_DISTANCE: f64 = 1.0;

/// A curve in one factor may turn faster than the surface of them all.
const SHARPNESS: f64 = 1.5;

/// Puts every numeric factor, a mixture's too, between -1 and 1.
#[derive(Clone, Debug)]
pub struct Axes(Vec<Axis>);

#[derive(Clone, Copy, Debug)]
enum Axis {
    Number { centre: f64, per_unit: f64 },
    Labels(f64),
}

/// What a pair of settings has in common, whatever the kernel's parameters.
#[derive(Clone, Default)]
pub struct Pair {
    /// For each factor.
    pub squared_distances: Vec<f64>,
    pub trends: [f64; TRENDS],
}

impl Axes {
    pub fn of(space: &Space) -> Self {
        let axis = |factor: usize| match (&space.factors[factor].levels, space.coded_bounds(factor)) {
            (Levels::Labels(labels), _) => Axis::Labels(labels.len() as f64),
            (_, (low, high)) => Axis::Number { centre: low.midpoint(high), per_unit: 2.0 / (high - low) },
        };
        Self((0..space.factors.len()).map(axis).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The root mean square of the differences, as a share of each range.
    pub fn distance(&self, first: &[f64], second: &[f64]) -> f64 {
        let squared = |((axis, a), b): ((&Axis, &f64), &f64)| match axis {
            Axis::Number { per_unit, .. } => ((a - b) * per_unit / 2.0).powi(2),
            Axis::Labels(_) => f64::from(a != b),
        };
        (self.0.iter().zip(first).zip(second).map(squared).sum::<f64>() / self.count() as f64).sqrt()
    }

    pub fn pair(&self, first: &[f64], second: &[f64]) -> Pair {
        let mut pair = Pair::default();
        self.compare(first, second, &mut pair);
        pair
    }

    /// Each trend is scaled to a variance of about 1 over the region.
    pub fn compare(&self, first: &[f64], second: &[f64], pair: &mut Pair) {
        pair.squared_distances.resize(self.count(), 0.0);
        let (mut main, mut own, mut squares, mut bowls) = (0.0, 0.0, 0.0, (0.0, 0.0));
        for (((axis, &a), &b), distance) in
            self.0.iter().zip(first).zip(second).zip(&mut pair.squared_distances)
        {
            let product = match *axis {
                Axis::Number { centre, per_unit } => {
                    let (a, b) = ((a - centre) * per_unit, (b - centre) * per_unit);
                    let bends = (a * a - 1.0 / 3.0, b * b - 1.0 / 3.0);
                    *distance = (a - b) * (a - b);
                    squares += bends.0 * bends.1;
                    bowls = (bowls.0 + bends.0, bowls.1 + bends.1);
                    3.0 * a * b
                }
                Axis::Labels(count) => {
                    *distance = if a == b { 0.0 } else { LABEL_DISTANCE };
                    if a == b { 1.0 } else { -1.0 / (count - 1.0) }
                }
            };
            main += product;
            own += product * product;
        }
        let count = self.count() as f64;
        let per_bend = 45.0 / (4.0 * count);
        let interactions = (main * main - own) / (count * (count - 1.0)).max(1.0);
        pair.trends = [main / count, interactions, squares * per_bend, bowls.0 * bowls.1 * per_bend];
    }
}

/// A Matérn 5/2 kernel with a length for each factor, on top of a quadratic trend.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// One over each squared length.
    pub rates: Vec<f64>,
    pub variance: f64,
    /// Of a sum of curves, one in each factor alone.
    pub additive: f64,
    pub trends: [f64; TRENDS],
}

impl Kernel {
    pub fn covariance(&self, pair: &Pair) -> f64 {
        let scaled =
            || self.rates.iter().zip(&pair.squared_distances).map(|(rate, distance)| rate * distance);
        let trend: f64 = self.trends.iter().zip(pair.trends).map(|(variance, value)| variance * value).sum();
        let additive = scaled().map(|it| curve(it).0).sum::<f64>() / self.rates.len() as f64;
        LEVEL_VARIANCE + self.variance * matern(scaled().sum()).0 + self.additive * additive + trend
    }
}

/// The correlation at a squared distance, and its derivative by that.
pub fn matern(squared: f64) -> (f64, f64) {
    let r = (5.0 * squared).sqrt();
    let decay = libm::exp(-r);
    ((1.0 + r + r * r / 3.0) * decay, -5.0 / 6.0 * (1.0 + r) * decay)
}

/// The same along one factor. The rational quadratic form needs no exponential, of which there would be one a factor.
pub fn curve(squared: f64) -> (f64, f64) {
    let value = 1.0 / (1.0 + SHARPNESS * squared);
    (value * value, -2.0 * SHARPNESS * value * value * value)
}
