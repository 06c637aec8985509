//! The dense end of the factorisation: `ΛᵀAΛ + I = LLᵀ`, where `ΛΛᵀ = Γ`.

use std::ops::Range;

use faer::{
    MatMut, MatRef, Side,
    linalg::solvers::{DenseSolveCore, Llt, Solve},
};
use nalgebra::DMatrix;

use super::pattern::Pattern;
use crate::model::columns::dot;

/// Stands in for a variance of zero, so that `Λ` has an inverse. It only scales, so no digits are lost.
const LEAST_VARIANCE: f64 = 1e-40;

pub struct Tail {
    runs: Vec<Run>,
    /// `ΛᵀA`.
    half_scaled: DMatrix<f64>,
    factor: Llt<f64>,
}

/// One grouping's rows of the tail.
struct Run {
    stage: usize,
    rows: Range<usize>,
    root: DMatrix<f64>,
    inverse_root_transposed: DMatrix<f64>,
}

impl Tail {
    pub fn new(pattern: &Pattern, entries: &[f64], gammas: &[DMatrix<f64>]) -> Option<Self> {
        let run = |(index, stage): (usize, &super::pattern::Stage)| {
            let columns = stage.columns();
            let rows = columns.start.saturating_sub(pattern.tail)..columns.end.saturating_sub(pattern.tail);
            let eigen = gammas[index].clone().symmetric_eigen();
            let scaled = |power: f64| {
                &eigen.eigenvectors
                    * DMatrix::from_diagonal(
                        &eigen.eigenvalues.map(|value| value.max(LEAST_VARIANCE).powf(power)),
                    )
            };
            Run { stage: index, rows, root: scaled(0.5), inverse_root_transposed: scaled(-0.5) }
        };
        let runs: Vec<Run> = pattern.stages.iter().enumerate().map(run).collect();
        let mut half_scaled = symmetric(pattern, entries);
        multiply_rows(&runs, &mut half_scaled, |run| run.root.transpose());
        let mut scaled = half_scaled.transpose();
        multiply_rows(&runs, &mut scaled, |run| run.root.transpose());
        let size = scaled.nrows();
        (0..size).for_each(|index| scaled[(index, index)] += 1.0);
        let factor = MatRef::from_column_major_slice(scaled.as_slice(), size, size).llt(Side::Lower).ok()?;
        Some(Self { runs, half_scaled, factor })
    }

    pub fn log_determinant(&self) -> f64 {
        2.0 * self.factor.L().diagonal().column_vector().iter().map(|pivot| pivot.ln()).sum::<f64>()
    }

    /// `(I + AΓ)⁻¹ right`, and `Γ` times that.
    pub fn solve(&self, mut right: DMatrix<f64>) -> (DMatrix<f64>, DMatrix<f64>) {
        multiply_rows(&self.runs, &mut right, |run| run.root.transpose());
        let (rows, columns) = right.shape();
        self.factor.solve_in_place(MatMut::from_column_major_slice_mut(right.as_mut_slice(), rows, columns));
        let mut effects = right.clone();
        multiply_rows(&self.runs, &mut effects, |run| run.root.clone());
        multiply_rows(&self.runs, &mut right, |run| run.inverse_root_transposed.clone());
        (right, effects)
    }

    /// Returns `(A + Γ⁻¹)⁻¹`, and adds each diagonal block of `(I + AΓ)⁻¹A` to its grouping's sum.
    pub fn invert(&self, sums: &mut [DMatrix<f64>]) -> DMatrix<f64> {
        let (size, inverse) = (self.half_scaled.nrows(), self.factor.inverse());
        let entry = |row: usize, column: usize| {
            dot(inverse.col_as_slice(row), &self.half_scaled.as_slice()[column * size..][..size])
        };
        for run in &self.runs {
            let effects = run.root.nrows();
            let block = |a: usize, b: usize| {
                run.rows.clone().step_by(effects).map(|node| entry(node + a, node + b)).sum()
            };
            sums[run.stage] += &run.inverse_root_transposed * DMatrix::from_fn(effects, effects, block);
        }
        let mut scaled = DMatrix::from_vec(
            size,
            size,
            (0..size).map(|column| inverse.col_as_slice(column)).collect::<Vec<_>>().concat(),
        );
        multiply_rows(&self.runs, &mut scaled, |run| run.root.clone());
        scaled = scaled.transpose();
        multiply_rows(&self.runs, &mut scaled, |run| run.root.clone());
        scaled
    }
}

/// The tail's part of a stored matrix, with both triangles.
pub fn symmetric(pattern: &Pattern, entries: &[f64]) -> DMatrix<f64> {
    let size = pattern.size - pattern.tail;
    let mut matrix = DMatrix::from_column_slice(size, size, &entries[pattern.tail_entries()]);
    matrix.fill_upper_triangle_with_lower_triangle();
    matrix
}

fn multiply_rows(runs: &[Run], matrix: &mut DMatrix<f64>, block: impl Fn(&Run) -> DMatrix<f64>) {
    runs.iter().for_each(|run| multiply_blocks(matrix, run.rows.clone(), &block(run)));
}

/// Multiplies these `rows` from the left by `block` repeated along a diagonal.
pub fn multiply_blocks(matrix: &mut DMatrix<f64>, rows: Range<usize>, block: &DMatrix<f64>) {
    let (height, effects, block) = (matrix.nrows(), block.nrows(), block.as_slice());
    let mut before = vec![0.0; effects];
    for column in matrix.as_mut_slice().chunks_exact_mut(height) {
        let column = &mut column[rows.clone()];
        match *block {
            [scale] => column.iter_mut().for_each(|entry| *entry *= scale),
            [a, b, c, d] => column
                .as_chunks_mut()
                .0
                .iter_mut()
                .for_each(|[x, y]| [*x, *y] = [a * *x + c * *y, b * *x + d * *y]),
            _ => column.chunks_exact_mut(effects).for_each(|node| {
                before.copy_from_slice(node);
                for (a, entry) in node.iter_mut().enumerate() {
                    *entry = before.iter().enumerate().map(|(b, value)| block[b * effects + a] * value).sum();
                }
            }),
        }
    }
}
