//! A Gaussian process at given parameters.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::{
    Belief, LeftOut, Observations,
    kernel::{Axes, Kernel, Pair},
    triangle,
    warp::Warp,
};

/// A run to come is taken to have this share of the noise, or a noisy batch would crowd round one setting.
const PENDING_NOISE: f64 = 0.1;

#[derive(Clone, Debug)]
pub struct Parameters {
    pub kernel: Kernel,
    pub noise: f64,
    /// The variance between the groups of each grouping.
    pub offsets: Vec<f64>,
    pub warp: Warp,
}

#[derive(Clone)]
pub struct Process {
    pub parameters: Parameters,
    axes: Axes,
    /// The runs with results, and then those that are expected.
    points: Vec<Vec<f64>>,
    cholesky: Cholesky<f64, Dyn>,
    weights: DVector<f64>,
}

/// Only the lower triangle is filled.
pub fn covariances(seen: &Observations, pairs: &[Pair], parameters: &Parameters) -> DMatrix<f64> {
    let count = seen.values.len();
    let mut matrix = DMatrix::from_diagonal_element(count, count, parameters.noise);
    for ((row, column), pair) in triangle(count).zip(pairs) {
        let shared = seen
            .groupings
            .iter()
            .zip(&parameters.offsets)
            .filter(|(it, _)| it.codes[row] == it.codes[column]);
        matrix[(row, column)] +=
            parameters.kernel.covariance(pair) + shared.map(|(_, variance)| variance).sum::<f64>();
    }
    matrix
}

/// A third of the work of nalgebra's own, which does not use the symmetry.
pub fn inverse(cholesky: &Cholesky<f64, Dyn>) -> DMatrix<f64> {
    let root = cholesky.l_dirty();
    let count = root.nrows();
    let mut inverse = DMatrix::identity(count, count);
    for first in 0..count {
        let (corner, mut column) =
            (root.view_range(first.., first..), inverse.view_range_mut(first.., first));
        corner.solve_lower_triangular_unchecked_mut(&mut column);
        corner.tr_solve_lower_triangular_unchecked_mut(&mut column);
    }
    inverse.fill_upper_triangle_with_lower_triangle();
    inverse
}

impl Process {
    pub fn new(axes: &Axes, seen: &Observations, pairs: &[Pair], parameters: Parameters) -> Option<Self> {
        let cholesky = covariances(seen, pairs, &parameters).cholesky()?;
        let weights = cholesky.solve(&DVector::from_vec(parameters.warp.all(&seen.values)));
        Some(Self { parameters, axes: axes.clone(), points: seen.points.clone(), cholesky, weights })
    }

    /// With each known point, and with itself.
    fn covariances_of(&self, point: &[f64]) -> (DVector<f64>, f64) {
        let mut pair = Pair::default();
        let mut with = |other: &[f64]| {
            self.axes.compare(point, other, &mut pair);
            self.parameters.kernel.covariance(&pair)
        };
        (DVector::from_iterator(self.points.len(), self.points.iter().map(|other| with(other))), with(point))
    }

    /// For an average block and wave.
    pub fn predict(&self, point: &[f64]) -> Belief {
        let (mut shared, own) = self.covariances_of(point);
        let mean = shared.rows(0, self.weights.len()).dot(&self.weights);
        self.cholesky.l_dirty().solve_lower_triangular_unchecked_mut(&mut shared);
        Belief { mean, sd: (own - shared.norm_squared()).max(0.0).sqrt() }
    }

    /// Takes a run as made, with the result that is predicted: the means stay and the doubt near it shrinks.
    pub fn expect(&mut self, point: &[f64]) {
        let (shared, own) = self.covariances_of(point);
        let column = shared.push(own + (PENDING_NOISE * self.parameters.noise).max(1e-6));
        self.cholesky = self.cholesky.insert_column(self.points.len(), column);
        self.points.push(point.to_vec());
    }

    /// The parameters stay as they are.
    pub fn left_out(&self, values: &[f64]) -> Vec<LeftOut> {
        let precisions = inverse(&self.cholesky).diagonal();
        let one = |((&value, precision), weight): ((&f64, &f64), &f64)| LeftOut {
            belief: Belief {
                mean: self.parameters.warp.apply(value) - weight / precision,
                sd: precision.sqrt().recip(),
            },
            df: f64::INFINITY,
        };
        values.iter().zip(&precisions).zip(&self.weights).map(one).collect()
    }
}
