//! Small pieces of dense linear algebra that several models share.

use nalgebra::{DMatrix, DVector};

/// `cᵀ matrix c` for each column `c`.
pub fn quadratic_forms(matrix: &DMatrix<f64>, columns: &DMatrix<f64>) -> DVector<f64> {
    (matrix * columns).component_mul(columns).row_sum_tr()
}

/// `S` such that `S Sᵀ` inverts a symmetric matrix along its clearly positive directions.
pub fn inverse_root(matrix: DMatrix<f64>) -> DMatrix<f64> {
    if matrix.is_empty() {
        return matrix;
    }
    // Scaled to a unit diagonal, so that one threshold suits parameters of any precision.
    let scales = DMatrix::from_diagonal(&matrix.diagonal().map(|x| if x > 0.0 { x.powf(-0.5) } else { 0.0 }));
    let eigen = (&scales * matrix * &scales).symmetric_eigen();
    let kept: Vec<usize> = (0..scales.nrows()).filter(|&i| eigen.eigenvalues[i] > 1e-6).collect();
    let lengths = eigen.eigenvalues.select_rows(&kept).map(|value| value.powf(-0.5));
    scales * eigen.eigenvectors.select_columns(&kept) * DMatrix::from_diagonal(&lengths)
}

/// An orthonormal basis that grows by a vector at a time.
#[derive(Clone, Default)]
pub struct Span {
    vectors: Vec<DVector<f64>>,
}

impl Span {
    pub fn of(columns: &DMatrix<f64>) -> Self {
        let mut span = Self::default();
        columns.column_iter().for_each(|column| _ = span.add(column.into(), 1e-9));
        span
    }

    pub fn dimension(&self) -> usize {
        self.vectors.len()
    }

    /// Forgets all but the first so many vectors.
    pub fn truncate(&mut self, dimension: usize) {
        self.vectors.truncate(dimension);
    }

    /// Returns the part of `vector` that is new, unless that is less than `tolerance` of its length.
    pub fn add(&mut self, mut vector: DVector<f64>, tolerance: f64) -> Option<DVector<f64>> {
        let length = vector.norm();
        // Gram-Schmidt is accurate if done twice.
        for known in self.vectors.iter().chain(&self.vectors) {
            vector.axpy(-known.dot(&vector), known, 1.0);
        }
        (vector.norm() > tolerance * length).then(|| {
            self.vectors.push(vector.normalize());
            vector
        })
    }

    /// An orthonormal basis of everything at right angles to this span, in a space of so many `dimensions`.
    pub fn complement(mut self, dimensions: usize) -> DMatrix<f64> {
        let known = self.dimension();
        for axis in DMatrix::identity(dimensions, dimensions).column_iter() {
            if self.dimension() == dimensions {
                break;
            }
            self.add(axis.into(), 1e-4);
        }
        from_columns(dimensions, &self.vectors[known..])
    }
}

/// Unlike nalgebra's own, this takes an empty list.
pub fn from_columns(height: usize, columns: &[DVector<f64>]) -> DMatrix<f64> {
    DMatrix::from_iterator(height, columns.len(), columns.iter().flatten().copied())
}
