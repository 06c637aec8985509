//! The largest in size of several correlated t statistics, for Dunnett's comparisons with a control.

mod one_factor;
mod sampling;

use nalgebra::DMatrix;

use self::{one_factor::OneFactor, sampling::Sampler};
use super::maximum::{Maximum, Precision};

/// A correlation this close to one-factor form moves no probability by more than about 1e-8.
const NEGLIGIBLE_MISFIT: f64 = 1e-7;
/// Sampling is slow for so many statistics. Their misfits cancel to first order, so up to this root mean
/// square the nearest one-factor form stands in, and moves a probability by about 1e-4 at most.
const LARGE_FAMILY: usize = 16;
const SLIGHT_MISFIT: f64 = 0.004;

/// The distribution of `max |Tᵢ|`. Building it is the costly part, so build it once for a family.
///
/// ```
/// use yates_stats::distributions::dunnett::MaxT;
/// let three_arms = nalgebra::DMatrix::from_fn(3, 3, |i, j| if i == j { 1.0 } else { 0.5 });
/// assert!((MaxT::new(&three_arms).quantile(0.95, 20.0) - 2.54).abs() < 0.005);
/// ```
#[derive(Clone, Debug)]
pub struct MaxT(Option<Maximum>);

impl MaxT {
    /// `correlation` may be singular. If it is no correlation matrix, every answer is NaN.
    pub fn new(correlation: &DMatrix<f64>) -> Self {
        Self(is_correlation(correlation).then(|| {
            let count = correlation.nrows() as f64;
            let nearest = OneFactor::nearest(correlation);
            let misfits = correlation - nearest.correlation();
            let misfit = misfits.amax();
            let averages_out = correlation.nrows() >= LARGE_FAMILY && misfits.norm() / count <= SLIGHT_MISFIT;
            if misfit <= NEGLIGIBLE_MISFIT || averages_out {
                return Maximum::new(count, Precision::QUADRATURE, |x| nearest.exceeds(x));
            }
            let sampler = Sampler::new(correlation, &nearest, misfit);
            Maximum::new(count, sampling::PRECISION, |x| sampler.exceeds(x))
        }))
    }

    /// `P(max |Tᵢ| > q)`. `df` may be infinite.
    pub fn sf(&self, q: f64, df: f64) -> f64 {
        self.0.as_ref().map_or(f64::NAN, |maximum| maximum.sf(q, df))
    }

    /// The `q` that all the statistics stay within with probability `p`.
    pub fn quantile(&self, p: f64, df: f64) -> f64 {
        self.0.as_ref().map_or(f64::NAN, |maximum| maximum.quantile(p, df))
    }
}

fn is_correlation(matrix: &DMatrix<f64>) -> bool {
    const ROUNDING: f64 = 1e-6;
    let size = matrix.nrows();
    size > 0
        && matrix.is_square()
        && matrix.iter().all(|entry| entry.is_finite())
        && matrix.diagonal().iter().all(|entry| (entry - 1.0).abs() <= ROUNDING)
        && (matrix - matrix.transpose()).amax() <= ROUNDING
        && (matrix + DMatrix::identity(size, size) * ROUNDING).cholesky().is_some()
}
