//! The covariance of least-squares estimates, under each assumption about the errors.

use nalgebra::DMatrix;

use super::absorb::Absorber;
use crate::{
    Fault, Result,
    model::{
        Frame,
        columns::Block,
        design::{Design, Regression},
        df::{DfRule, Sensitivity},
    },
};

/// A matrix is kept for each cell's variance.
pub const MOST_WELCH_CELLS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Errors {
    /// Independent, with one variance.
    #[default]
    Iid,
    /// White's sandwich in one of its forms, HC0 to HC3.
    Robust(u8),
    /// A variance for each combination of levels, with Welch's degrees of freedom.
    Welch,
    /// CR1, by the levels of this column.
    Clustered(String),
}

pub struct LeastSquares<'a> {
    pub frame: &'a Frame<'a>,
    pub design: &'a Design<'a>,
    pub regression: &'a Regression,
    pub absorber: Option<&'a Absorber<'a>>,
    pub residual_df: f64,
}

impl LeastSquares<'_> {
    pub fn covariance(&self, errors: &Errors) -> Result<(DMatrix<f64>, DfRule)> {
        let (rank, usual_df) = (self.design.rank(), DfRule::Constant(self.residual_df));
        match errors {
            // With no error left there is nothing to be robust to.
            _ if self.regression.is_exact || self.residual_df == 0.0 => Ok((
                DMatrix::identity(rank, rank) * if self.residual_df == 0.0 { f64::NAN } else { 0.0 },
                usual_df,
            )),
            Errors::Iid => {
                Ok((DMatrix::identity(rank, rank) * (self.regression.squares / self.residual_df), usual_df))
            }
            Errors::Robust(form) => Ok((self.sandwich(*form)?, usual_df)),
            Errors::Clustered(column) => self.clustered(column),
            Errors::Welch => self.welch(),
        }
    }

    fn weight(&self, row: usize) -> f64 {
        self.frame.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    fn sandwich(&self, form: u8) -> Result<DMatrix<f64>> {
        let rows = self.frame.n_rows();
        let mut squares: Vec<f64> = self
            .regression
            .residuals
            .iter()
            .enumerate()
            .map(|(row, residual)| (self.weight(row) * residual).powi(2))
            .collect();
        if form >= 2 {
            let absorbed = self
                .absorber
                .map_or_else(|| Some(vec![0.0; rows]), Absorber::leverages)
                .ok_or_else(|| {
                    Fault::InvalidArgument.error(
                        "HC2 and HC3 are not available with more than one absorbed factor.",
                        "Set 'vcov' to HC1.",
                    )
                })?;
            for (row, (norm, absorbed)) in self.design.row_norms().into_iter().zip(absorbed).enumerate() {
                let unexplained = 1.0 - self.weight(row) * norm - absorbed;
                if unexplained < 1e-10 {
                    return Err(Fault::NotEstimable.error(
                        "A row has a coefficient to itself, as a level with one row does, so its variance cannot be estimated for HC2 or HC3.",
                        "Set 'vcov' to HC1, or leave out that level.",
                    ));
                }
                squares[row] /= unexplained.powi(i32::from(form) - 1);
            }
        }
        Ok(self.design.gram(&squares) * if form == 1 { rows as f64 / self.residual_df } else { 1.0 })
    }

    fn clustered(&self, column: &str) -> Result<(DMatrix<f64>, DfRule)> {
        let clusters = self.frame.partition([column])?;
        let block = Block::grouped(clusters.codes(), clusters.groups(), Some(&self.regression.residuals));
        let scores = self.design.cross(&[block], self.frame.weights.as_deref());
        let plain = self.regression.squares / self.residual_df;
        if clusters.groups() < 2 || scores.norm_squared() < 1e-16 * plain {
            return Err(Fault::NotEstimable.error(
                format!(
                    "The model leaves no variation between the levels of '{column}' to estimate errors from."
                ),
                format!(
                    "Each treatment needs several levels of '{column}'. With one each, no test is possible."
                ),
            ));
        }
        let (count, rows) = (clusters.groups() as f64, self.frame.n_rows() as f64);
        Ok((
            scores.tr_mul(&scores) * (count / (count - 1.0) * (rows - 1.0) / self.residual_df),
            DfRule::Constant(count - 1.0),
        ))
    }

    fn welch(&self) -> Result<(DMatrix<f64>, DfRule)> {
        let (cells, rank) = (self.design.distinct_rows(), self.design.rank());
        if cells.groups() != rank
            || self.absorber.is_some()
            || self.frame.weights.is_some()
            || rank > MOST_WELCH_CELLS
        {
            return Err(Fault::InvalidArgument.error(
                format!("Welch's errors need a model with a mean for each combination of levels, such as y ~ a * b, at most {MOST_WELCH_CELLS} of those, and no weights."),
                "Set 'vcov' to HC3, which allows unequal variances in any model.",
            ));
        }
        let sums = self.design.cross(&[Block::grouped(cells.codes(), rank, None)], None);
        let (mut covariance, mut derivatives) = (DMatrix::zeros(rank, rank), Vec::new());
        let mut flat_cells = 0;
        for (rows, sum) in cells.members().iter().zip(sums.row_iter()) {
            let df = (rows.len() - 1) as f64;
            let squares: f64 = rows.iter().map(|&row| self.regression.residuals[row as usize].powi(2)).sum();
            let is_flat = squares <= 1e-24 * self.regression.squares;
            flat_cells += usize::from(is_flat);
            if df == 0.0 || flat_cells > 1 || flat_cells == rank {
                return Err(Fault::NotEstimable.error(
                    "A combination of levels has one row, or several have no variance, so Welch's errors do not exist.",
                    "Set 'vcov' to iid, or compare ranks with compare_groups.",
                ));
            }
            if is_flat {
                continue;
            }
            let part = sum.transpose() * sum * (squares / df / (df + 1.0));
            covariance += &part;
            derivatives.push(part * (2.0 / df).sqrt());
        }
        Ok((covariance.clone(), DfRule::Welch(Sensitivity { covariance, derivatives })))
    }
}
