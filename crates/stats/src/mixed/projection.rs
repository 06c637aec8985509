//! The fixed effects profiled out of a factored system, as both likelihoods need it.

use nalgebra::DMatrix;

use super::{axes::Direction, system::Factored, tail::multiply_blocks};
use crate::model::columns::dot;

pub struct Projection<'p> {
    pub factored: Factored<'p>,
    /// `ZᵀV⁻¹Q`.
    pub fixed: DMatrix<f64>,
    /// `(QᵀV⁻¹Q)⁻¹`.
    pub covariance: DMatrix<f64>,
    /// `ZᵀV⁻¹` times the residuals, as one column.
    pub scores: DMatrix<f64>,
}

impl Projection<'_> {
    /// The change in `Γ` along `direction`, times `right`.
    pub fn apply(&self, direction: &Direction, right: &DMatrix<f64>) -> DMatrix<f64> {
        let columns = self.factored.pattern.stages[direction.grouping].columns();
        let mut product = DMatrix::zeros(right.nrows(), right.ncols());
        product.rows_range_mut(columns.clone()).copy_from(&right.rows_range(columns.clone()));
        multiply_blocks(&mut product, columns, &direction.change);
        product
    }

    /// `vectorsᵀ ZᵀPZ vectors`, where `P` is `V⁻¹` with the fixed effects projected out.
    pub fn projected_form(&self, vectors: &DMatrix<f64>) -> DMatrix<f64> {
        let along_fixed = inner_products(&self.fixed, vectors);
        let weighted = self.factored.solve(self.factored.times_products(vectors)).scores;
        inner_products(vectors, &weighted) - along_fixed.tr_mul(&self.covariance) * along_fixed
    }

    /// The average of observed and expected information (Gilmour, Thompson and Cullis 1995), for a
    /// residual variance of 1. It needs one solve for each direction, and no further factorisation.
    pub fn average_information(&self, directions: &[Direction]) -> DMatrix<f64> {
        let mut moved = DMatrix::zeros(self.scores.nrows(), directions.len());
        for (mut column, direction) in moved.column_iter_mut().zip(directions) {
            column.copy_from(&self.apply(direction, &self.scores));
        }
        self.projected_form(&moved)
    }

    /// For each grouping, the sum of its diagonal blocks of `left × rightᵀ`.
    pub fn diagonal_sums(&self, left: &DMatrix<f64>, right: &DMatrix<f64>) -> Vec<DMatrix<f64>> {
        let columns =
            || left.as_slice().chunks_exact(left.nrows()).zip(right.as_slice().chunks_exact(left.nrows()));
        let sums = self.factored.pattern.stages.iter().map(|stage| {
            let entry = |a: usize, b: usize| {
                let levels = |(left, right): (&[f64], &[f64])| {
                    let nodes = left[stage.columns()]
                        .chunks_exact(stage.effects)
                        .zip(right[stage.columns()].chunks_exact(stage.effects));
                    nodes.map(|(left, right)| left[a] * right[b]).sum::<f64>()
                };
                columns().map(levels).sum()
            };
            DMatrix::from_fn(stage.effects, stage.effects, entry)
        });
        sums.collect()
    }
}

/// `leftᵀ right`. The blocked product pays for its packing only when both are wide.
pub fn inner_products(left: &DMatrix<f64>, right: &DMatrix<f64>) -> DMatrix<f64> {
    if left.ncols().min(right.ncols()) > 12 {
        return left.transpose() * right;
    }
    let height = left.nrows();
    DMatrix::from_fn(left.ncols(), right.ncols(), |i, j| {
        dot(&left.as_slice()[i * height..][..height], &right.as_slice()[j * height..][..height])
    })
}
