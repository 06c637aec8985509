//! What every fitted model hands over, so that means, contrasts, predictions and tests are written once.

use nalgebra::{DMatrix, DVector};

use super::{
    design::Basis,
    df::{DfRule, corrected_test},
    frame::Frame,
    layout::Layout,
};
use crate::{
    Coefficient, Estimate, Result, Test,
    descriptive::mean,
    distributions::t,
    formula::Expr,
    linalg::{from_columns, quadratic_forms},
};

#[derive(Clone, Debug)]
pub struct Fit {
    pub layout: Layout,
    pub basis: Basis,
    /// The fixed effects, in the design's orthonormal basis.
    pub coordinates: DVector<f64>,
    pub covariance: DMatrix<f64>,
    pub df: DfRule,
    /// Orthonormal directions in which separation sends the coordinates to infinity.
    pub unbounded: DMatrix<f64>,
    /// For a weighted mixed model, an upper triangular root of the basis's unweighted cross-products.
    /// lmerTest forms its type I and II hypotheses without the weights.
    pub unweighted_root: Option<DMatrix<f64>>,
    /// The mean of each column that a covariate or an offset is computed from.
    pub column_means: Vec<(String, f64)>,
    /// Each offset, with its mean.
    pub offsets: Vec<(Expr, f64)>,
}

/// Linear functions of the coordinates, one to a column.
pub struct Functions {
    pub weights: DMatrix<f64>,
    /// False where empty cells or aliased terms leave the value undetermined.
    pub estimable: Vec<bool>,
}

impl Fit {
    pub fn new(
        frame: &Frame,
        layout: Layout,
        basis: Basis,
        coordinates: DVector<f64>,
        covariance: DMatrix<f64>,
        df: DfRule,
    ) -> Result<Self> {
        let covariates = layout
            .predictors
            .iter()
            .filter(|predictor| !predictor.is_factor())
            .map(|predictor| &predictor.expr);
        let mut column_means: Vec<(String, f64)> = Vec::new();
        for name in covariates.chain(&frame.spec.formula.offsets).flat_map(Expr::columns) {
            if column_means.iter().all(|(known, _)| known != name) {
                column_means.push((name.into(), mean(&frame.numbers(&Expr::Column(name.into()))?)));
            }
        }
        let unbounded = DMatrix::zeros(basis.rank(), 0);
        let with_mean = |offset: &Expr| Ok((offset.clone(), mean(&frame.numbers(offset)?)));
        let offsets = frame.spec.formula.offsets.iter().map(with_mean).collect::<Result<_>>()?;
        Ok(Self {
            layout,
            basis,
            coordinates,
            covariance,
            df,
            unbounded,
            unweighted_root: None,
            column_means,
            offsets,
        })
    }

    /// The functions that give these rows of the model matrix.
    pub fn functions(&self, rows: &[DVector<f64>]) -> Functions {
        let rows = from_columns(self.layout.n_columns(), rows);
        let weights = self.basis.functions(&rows);
        let ambiguity = self.basis.ambiguity(&rows, &weights);
        let estimable =
            (0..rows.ncols()).map(|column| ambiguity.column(column).iter().all(|&x| x == 0.0)).collect();
        Functions { weights, estimable }
    }

    pub fn estimates(&self, functions: &Functions, confidence: f64) -> Vec<Estimate> {
        let values = functions.weights.tr_mul(&self.coordinates);
        let variances = quadratic_forms(&self.covariance, &functions.weights);
        let df = self.df.df(&functions.weights);
        let rounding = self.negligible_variance();
        let mut multiplier = (f64::NAN, f64::NAN);
        let estimate = |index: usize| {
            if !functions.estimable[index] || !self.is_bounded(&functions.weights, index) {
                return Estimate::MISSING;
            }
            if variances[index] < rounding * functions.weights.column(index).norm_squared() {
                return Estimate::bare(values[index]);
            }
            if multiplier.0 != df[index] {
                multiplier = (df[index], t::quantile(0.5 + confidence / 2.0, df[index]));
            }
            Estimate::with_multiplier(values[index], variances[index].sqrt(), df[index], multiplier.1)
        };
        (0..values.len()).map(estimate).collect()
    }

    /// With Welch's errors a cell may have no variance, and its mean then has no interval.
    pub fn has_flat_cell(&self) -> bool {
        let varying = match &self.df {
            DfRule::Welch(cells) => cells.derivatives.len(),
            DfRule::Linked(sets) => sets.iter().map(|set| set.df.len()).sum(),
            _ => return false,
        };
        varying < self.coordinates.len()
    }

    /// A variance below this, for a function of unit length, comes from constants alone.
    fn negligible_variance(&self) -> f64 {
        let may_be_zero = self.has_flat_cell() || matches!(self.df, DfRule::Linked(_));
        if may_be_zero { 1e-14 * self.covariance.amax() } else { f64::NEG_INFINITY }
    }

    /// The part of a hypothesis that is left to chance. `None` if there is none, or if constants already
    /// contradict the rest.
    fn uncertain_part(&self, functions: &DMatrix<f64>) -> Option<DMatrix<f64>> {
        let basis = functions.clone().qr().q();
        let eigen = (basis.transpose() * &self.covariance * &basis).symmetric_eigen();
        let axes = basis * eigen.eigenvectors;
        let (uncertain, fixed): (Vec<usize>, Vec<usize>) =
            (0..axes.ncols()).partition(|&axis| eigen.eigenvalues[axis] > self.negligible_variance());
        let holds =
            axes.select_columns(&fixed).tr_mul(&self.coordinates).norm() <= 1e-8 * self.coordinates.norm();
        (holds && !uncertain.is_empty()).then(|| axes.select_columns(&uncertain))
    }

    fn is_bounded(&self, functions: &DMatrix<f64>, index: usize) -> bool {
        self.unbounded.is_empty()
            || self.unbounded.tr_mul(&functions.column(index)).norm() <= 1e-6 * functions.column(index).norm()
    }

    /// Of collinear columns, the later keeps its row and has no numbers.
    pub fn coefficients(&self, confidence: f64) -> Vec<Coefficient> {
        let size = self.layout.n_columns();
        let estimable = (0..size).map(|column| self.basis.kept.binary_search(&column).is_ok()).collect();
        let functions =
            Functions { weights: self.basis.functions(&DMatrix::identity(size, size)), estimable };
        let names = self.layout.column_names().into_iter();
        names
            .zip(self.estimates(&functions, confidence))
            .map(|(term, value)| Coefficient { term, value })
            .collect()
    }

    /// The Wald test that all of these independent functions are zero.
    pub fn wald_test(&self, functions: &DMatrix<f64>) -> Test {
        if !(0..functions.ncols()).all(|index| self.is_bounded(functions, index)) {
            return Test::MISSING;
        }
        match &self.df {
            DfRule::Linked(sets) => {
                let variance = quadratic_forms(&self.covariance, functions).sum() / functions.norm_squared();
                let is_uncertain = variance > self.negligible_variance();
                if is_uncertain { corrected_test(sets, functions, &self.coordinates) } else { Test::MISSING }
            }
            _ if self.has_flat_cell() => {
                self.uncertain_part(functions).map_or(Test::MISSING, |part| self.full_rank_test(&part))
            }
            _ => self.full_rank_test(functions),
        }
    }

    fn full_rank_test(&self, functions: &DMatrix<f64>) -> Test {
        let values = functions.tr_mul(&self.coordinates);
        let covariance = functions.transpose() * &self.covariance * functions;
        let variances = covariance.diagonal();
        // A robust covariance from few clusters can be singular.
        let factor = covariance.cholesky().filter(|factor| {
            factor
                .l_dirty()
                .diagonal()
                .iter()
                .zip(&variances)
                .all(|(pivot, variance)| pivot * pivot > 1e-13 * variance)
        });
        factor
            .and_then(|factor| self.df.test(values.dot(&factor.solve(&values)), functions))
            .unwrap_or(Test::MISSING)
    }
}
