//! The polynomial, fitted by least squares with an offset for each block.

use nalgebra::{DMatrix, DVector};

use super::{Belief, LeftOut, Observations, warp::Warp};
use crate::doe::{ModelOrder, Polynomial, Space};

/// Rounding error, on the scale of a response with a variance of 1.
const LEAST_VARIANCE: f64 = 1e-14;

#[derive(Clone)]
pub struct Regression {
    pub order: ModelOrder,
    pub warp: Warp,
    pub noise: f64,
    pub df: f64,
    pub left_out: Vec<LeftOut>,
    polynomial: Polynomial,
    coefficients: DVector<f64>,
    /// The coefficients' covariance, over the noise.
    dispersion: DMatrix<f64>,
}

impl Regression {
    /// `None` unless it can still be fitted, with an error to judge it by, when any one run is left out.
    pub fn fit(space: &Space, order: ModelOrder, seen: &Observations) -> Option<Self> {
        let count = seen.values.len();
        let offsets: Vec<Vec<f64>> =
            seen.groupings.iter().filter(|it| it.is_planned).flat_map(|it| it.contrasts()).collect();
        let terms = Polynomial::size(space, order);
        let df = count.checked_sub(terms + offsets.len()).filter(|&df| df >= 2)? as f64;
        let polynomial = Polynomial::new(space, order);
        let entry = |row: usize, column: usize| match column.checked_sub(terms) {
            Some(offset) => offsets[offset][row],
            None => polynomial.value(column, &seen.points[row]),
        };
        let (q, r) = DMatrix::from_fn(count, terms + offsets.len(), entry).qr().unpack();
        let leverages: Vec<f64> = q.row_iter().map(|row| row.norm_squared()).collect();
        if r.diagonal().amin() < 1e-7 * r.diagonal().amax() || leverages.iter().any(|&it| it > 1.0 - 1e-8) {
            return None;
        }
        let warp = Warp::new(&seen.values, 1.0);
        let values = DVector::from_vec(warp.all(&seen.values));
        let (effects, root) =
            (q.tr_mul(&values), r.solve_upper_triangular(&DMatrix::identity(r.nrows(), r.nrows()))?);
        let (residuals, root) = (&values - &q * &effects, root.rows(0, terms));
        let squares = residuals.norm_squared();
        let left_out = |row: usize| {
            let (residual, free) = (residuals[row], 1.0 - leverages[row]);
            let noise = ((squares - residual * residual / free) / (df - 1.0)).max(LEAST_VARIANCE);
            LeftOut {
                belief: Belief { mean: values[row] - residual / free, sd: (noise / free).sqrt() },
                df: df - 1.0,
            }
        };
        Some(Self {
            order,
            warp,
            noise: (squares / df).max(LEAST_VARIANCE),
            df,
            left_out: (0..count).map(left_out).collect(),
            polynomial,
            coefficients: root * effects,
            dispersion: root * root.transpose(),
        })
    }

    fn row(&self, point: &[f64]) -> DVector<f64> {
        DVector::from_iterator(self.coefficients.len(), self.polynomial.row(point))
    }

    pub fn predict(&self, point: &[f64]) -> Belief {
        let row = self.row(point);
        Belief {
            mean: row.dot(&self.coefficients),
            sd: (self.noise * row.dot(&(&self.dispersion * &row))).max(0.0).sqrt(),
        }
    }

    pub fn expect(&mut self, point: &[f64]) {
        let row = self.row(point);
        let image = &self.dispersion * &row;
        self.dispersion.ger(-1.0 / (1.0 + row.dot(&image)), &image, &image, 1.0);
    }
}
