//! Denominator degrees of freedom: how well the variance of an estimate is itself known.

use nalgebra::{DMatrix, DVector};

use crate::{Test, distributions::f, linalg::quadratic_forms};

#[derive(Clone, Debug)]
pub enum DfRule {
    /// Infinite for z and chi-square tests.
    Constant(f64),
    Satterthwaite(Sensitivity),
    /// The fit's covariance is the adjusted one. The sensitivity is that of the plain one.
    KenwardRoger(Sensitivity),
    /// A variance for each cell, as in Welch's tests and Johansen's extension of them.
    Welch(Sensitivity),
    /// The same with clusters. The sets are independent of each other.
    Linked(Vec<LinkedCells>),
}

/// Cells whose means are correlated, because they share clusters.
#[derive(Clone, Debug)]
pub struct LinkedCells {
    /// Their part of the coordinates' covariance.
    pub covariance: DMatrix<f64>,
    /// How the coordinates move with each cell's mean.
    pub directions: DMatrix<f64>,
    /// Each cell's clusters, less one.
    pub df: Vec<f64>,
}

impl LinkedCells {
    /// The fewest of any cell that the functions draw on.
    fn df_for(&self, functions: &DMatrix<f64>) -> f64 {
        let weights = functions.tr_mul(&self.directions);
        let is_used = |cell: &usize| {
            weights.column(*cell).norm() > 1e-9 * functions.norm() * self.directions.column(*cell).norm()
        };
        (0..self.df.len()).filter(is_used).map(|cell| self.df[cell]).fold(f64::INFINITY, f64::min)
    }
}

/// Box's approximation for orthonormal functions: the trace of their covariance, and the two df of F.
fn box_df(sets: &[LinkedCells], functions: &DMatrix<f64>) -> [f64; 3] {
    let parts: Vec<_> = sets.iter().map(|set| functions.transpose() * &set.covariance * functions).collect();
    let whole: DMatrix<f64> = parts.iter().sum();
    let noise: f64 =
        sets.iter().zip(&parts).map(|(set, part)| part.norm_squared() / set.df_for(functions)).sum();
    let trace = whole.trace();
    [trace, trace * trace / whole.norm_squared(), trace * trace / noise]
}

/// The F test of repeated measures, which exists however few the clusters. As is usual, its df are stated
/// before the Greenhouse-Geisser correction, and its p-value after.
pub fn corrected_test(sets: &[LinkedCells], functions: &DMatrix<f64>, coordinates: &DVector<f64>) -> Test {
    let (count, functions) = (functions.ncols(), functions.clone().qr().q());
    let [trace, df_num, df_den] = box_df(sets, &functions);
    let statistic = functions.tr_mul(coordinates).norm_squared() / trace;
    let p_value = f::sf(statistic, df_num, df_den);
    Test { df_num: count, df_den: df_den * count as f64 / df_num, statistic, p_value }
}

/// How the covariance of the coordinates moves with the variance parameters.
#[derive(Clone, Debug)]
pub struct Sensitivity {
    pub covariance: DMatrix<f64>,
    /// Its derivative along each of a set of parameters that are uncorrelated and have variance 1.
    pub derivatives: Vec<DMatrix<f64>>,
}

impl Sensitivity {
    /// For parameters whose covariance is `spread × spreadᵀ`.
    pub fn new(covariance: DMatrix<f64>, derivatives: &[DMatrix<f64>], spread: &DMatrix<f64>) -> Self {
        let zero = DMatrix::zeros(covariance.nrows(), covariance.ncols());
        let along = |weights: &[f64]| {
            derivatives.iter().zip(weights).fold(zero.clone(), |sum, (matrix, &weight)| sum + matrix * weight)
        };
        let derivatives = spread.as_slice().chunks(derivatives.len()).map(along).collect();
        Self { covariance, derivatives }
    }

    /// Twice the squared variance of each function, over the variance of that variance.
    fn df(&self, functions: &DMatrix<f64>) -> DVector<f64> {
        let variances = quadratic_forms(&self.covariance, functions);
        let relative =
            |derivative| quadratic_forms(derivative, functions).component_div(&variances).map(|x| x * x);
        self.derivatives
            .iter()
            .map(relative)
            .fold(DVector::zeros(functions.ncols()), |sum, x| sum + x)
            .map(|x| 2.0 / x)
    }

    /// Kenward and Roger's `A₁` and `A₂`.
    fn traces(&self, functions: &DMatrix<f64>) -> Option<(f64, f64)> {
        let among = |matrix: &DMatrix<f64>| functions.transpose() * matrix * functions;
        let factor = among(&self.covariance).cholesky()?;
        let shares = self.derivatives.iter().map(|derivative| factor.solve(&among(derivative)));
        Some(shares.fold((0.0, 0.0), |(a1, a2), share| {
            (a1 + share.trace().powi(2), a2 + share.dot(&share.transpose()))
        }))
    }
}

impl DfRule {
    /// For each column of `functions`.
    pub fn df(&self, functions: &DMatrix<f64>) -> DVector<f64> {
        match self {
            Self::Constant(df) => DVector::repeat(functions.ncols(), *df),
            Self::Satterthwaite(by) | Self::KenwardRoger(by) | Self::Welch(by) => by.df(functions),
            Self::Linked(sets) => DVector::from_fn(functions.ncols(), |index, _| {
                box_df(sets, &functions.columns(index, 1).into())[2]
            }),
        }
    }

    /// The test that all `functions` are zero, from their Wald statistic. Linked cells have [`corrected_test`].
    pub fn test(&self, wald: f64, functions: &DMatrix<f64>) -> Option<Test> {
        let count = functions.ncols();
        let q = count as f64;
        let (scale, df) = match self {
            Self::Constant(df) if df.is_infinite() => return Some(Test::chi_square(wald, count)),
            Self::Constant(df) => (1.0, *df),
            Self::Linked(_) => return None,
            _ if count == 1 => (1.0, self.df(functions)[0]),
            Self::Satterthwaite(by) => (1.0, fai_cornelius(by, functions)),
            Self::KenwardRoger(by) => kenward_roger(q, by.traces(functions)?),
            Self::Welch(by) => {
                let (a1, a2) = by.traces(functions)?;
                let a = (a1 + a2) / 4.0;
                (q / (q + 2.0 * a - 6.0 * a / (q + 2.0)), q * (q + 2.0) / (3.0 * a))
            }
        };
        Some(Test::f(scale * wald / q, count, df))
    }
}

/// Matches the mean of F to that of the squared t statistics of uncorrelated contrasts.
fn fai_cornelius(by: &Sensitivity, functions: &DMatrix<f64>) -> f64 {
    let rotation = (functions.transpose() * &by.covariance * functions).symmetric_eigen().eigenvectors;
    let each = by.df(&(functions * rotation));
    if each.max() - each.min() < 1e-4 * each.min() {
        return each.mean();
    }
    if each.min() <= 2.0 {
        return 2.0;
    }
    let mean: f64 = each.iter().map(|df| df / (df - 2.0)).sum();
    2.0 * mean / (mean - each.len() as f64)
}

/// The factor on F and its denominator df (Kenward and Roger 1997, section 4).
fn kenward_roger(q: f64, (a1, a2): (f64, f64)) -> (f64, f64) {
    // Within one stratum of a balanced design the test is exact, and the general formulas can give 0/0.
    let exact = (1.0, 2.0 * q / a2);
    if (a1 - q * a2).abs() < 1e-7 * a1 {
        return exact;
    }
    let b = (a1 + 6.0 * a2) / (2.0 * q);
    let g = ((q + 1.0) * a1 - (q + 4.0) * a2) / ((q + 2.0) * a2);
    let [c1, c2, c3] = [g, q - g, q + 2.0 - g].map(|c| c / (3.0 * q + 2.0 * (1.0 - g)));
    let mean = 1.0 / (1.0 - a2 / q);
    let variance = 2.0 / q * (1.0 + c1 * b) / ((1.0 - c2 * b).powi(2) * (1.0 - c3 * b));
    let df = 4.0 + (q + 2.0) / (q * variance / (2.0 * mean * mean) - 1.0);
    let scale = df / (mean * (df - 2.0));
    // The moments do not exist for the very smallest designs.
    if df > 0.0 && scale > 0.0 { (scale, df) } else { exact }
}
