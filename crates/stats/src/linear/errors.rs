//! The covariance of least-squares estimates, under each assumption about the errors.

use nalgebra::DMatrix;

use super::absorb::Absorber;
use crate::{
    Fault, Result,
    model::{
        Frame,
        columns::Block,
        design::{Design, Regression},
        df::DfRule,
    },
};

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
    /// As Welch's, but the replicates are the levels of this column, which combinations may share.
    ClusteredWelch(String),
}

impl Errors {
    pub fn cluster(&self) -> Option<&String> {
        if let Self::Clustered(column) | Self::ClusteredWelch(column) = self { Some(column) } else { None }
    }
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
            Errors::ClusteredWelch(column) => self.clustered_welch(column),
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
}
