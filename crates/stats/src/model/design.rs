//! A model matrix `X = QR`, factored from its cross-products. Every fit works in the basis `Q`.
//!
//! Cross-products square the condition number. So a column that the earlier ones nearly explain (a
//! year, its square, an aliased dummy) is replaced by its residual, computed from the rows, before it
//! is factored. That keeps the accuracy of a Householder QR at the cost of one pass for most models.

use nalgebra::{DMatrix, DVector};
use yates_table::structure::Partition;

use super::{
    Frame,
    columns::{Block, add_combination, cross, dot, starts},
    layout::{Columns, Layout},
};
use crate::{Fault, Result};

/// A column is recomputed if less than this share of its sum of squares is new.
const WEAK: f64 = 1e-3;
/// A column is aliased if less than this share of its variation is new: the square of R's tolerance.
const ALIASED: f64 = 1e-14;
/// What rounding alone leaves of a column's sum of squares.
const ROUNDING: f64 = 1e-28;

pub struct Design<'t> {
    /// The independent columns, weak ones replaced.
    columns: Columns<'t>,
    /// `Q = columns × whitening`.
    whitening: DMatrix<f64>,
    pub basis: Basis,
}

/// What a fit keeps of its design: the way from coefficients of `X` to coordinates in `Q`.
#[derive(Clone, Debug)]
pub struct Basis {
    /// A row for each independent column of `X`, and a column for every one.
    pub r: DMatrix<f64>,
    /// The independent columns.
    pub kept: Vec<usize>,
}

impl<'t> Design<'t> {
    /// # Errors
    /// If the columns' squares overflow, or every column is zero.
    pub fn new(mut columns: Columns<'t>, weights: Option<&[f64]>) -> Result<Self> {
        let gram = cross(&columns.blocks, &columns.blocks, weights, columns.rows);
        if !gram.iter().all(|sum| sum.is_finite()) {
            return Err(too_large());
        }
        let wanted = std::mem::take(&mut columns.picks);
        let has_intercept =
            columns.blocks.first().is_some_and(|block| block.slots.is_none() && block.values.is_none());
        let size = wanted.len();
        let mut factoring =
            Factoring { columns, weights, gram, added: Vec::new(), triangle: DMatrix::zeros(size, size) };
        let mut basis = Basis { r: DMatrix::zeros(size, size), kept: Vec::new() };
        for (index, &slot) in wanted.iter().enumerate() {
            let (coordinates, pivot) = factoring.add(slot, has_intercept);
            basis.r.view_mut((0, index), (coordinates.len(), 1)).copy_from(&coordinates);
            if let Some(pivot) = pivot {
                basis.r[(coordinates.len(), index)] = pivot;
                basis.kept.push(index);
            }
        }
        let rank = basis.kept.len();
        if rank == 0 {
            return Err(Fault::NotEstimable.error(
                "The model has no term that can be estimated.",
                "Keep the intercept, or add a term that varies.",
            ));
        }
        basis.r = basis.r.rows(0, rank).into();
        let mut whitening = DMatrix::identity(rank, rank);
        factoring.triangle.view((0, 0), (rank, rank)).solve_upper_triangular_mut(&mut whitening);
        Ok(Self { columns: factoring.columns, whitening, basis })
    }

    /// The design of the frame's fixed effects.
    pub fn of(frame: &Frame<'t>, weights: Option<&[f64]>) -> Result<Self> {
        Self::new(Layout::build(&frame.spec.formula.fixed, frame)?.1, weights)
    }

    pub fn rank(&self) -> usize {
        self.basis.kept.len()
    }

    pub fn n_rows(&self) -> usize {
        self.columns.rows
    }

    /// `leftᵀ W Q`.
    pub fn cross(&self, left: &[Block], weights: Option<&[f64]>) -> DMatrix<f64> {
        cross(left, &self.columns.blocks, weights, self.n_rows()).select_columns(&self.columns.picks)
            * &self.whitening
    }

    /// The projection of each column of another design's `Q`.
    pub fn coordinates_of(&self, other: &Design, weights: Option<&[f64]>) -> DMatrix<f64> {
        self.cross(&other.columns.blocks, weights).select_rows(&other.columns.picks).tr_mul(&other.whitening)
    }

    /// The groups of rows that are the same in every column, found by a 64-bit hash of each row.
    pub fn distinct_rows(&self) -> Partition {
        let mix = |hash: &mut u64, bits: u64| {
            let product = (*hash ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            *hash = product ^ (product >> 29);
        };
        let mut hashes = vec![1; self.n_rows()];
        for block in &self.columns.blocks {
            if let Some(slots) = &block.slots {
                hashes.iter_mut().zip(slots.iter()).for_each(|(hash, &slot)| mix(hash, slot.into()));
            }
            if let Some(values) = &block.values {
                hashes
                    .iter_mut()
                    .zip(values.iter())
                    .for_each(|(hash, value)| mix(hash, (value + 0.0).to_bits().rotate_left(32)));
            }
        }
        Partition::from_keys(hashes.into_iter().map(Some))
    }

    /// `Qᵀ W Q`.
    pub fn gram(&self, weights: &[f64]) -> DMatrix<f64> {
        self.whitening.transpose()
            * self.cross(&self.columns.blocks, Some(weights)).select_rows(&self.columns.picks)
    }

    /// `Qᵀ W values`.
    pub fn project(&self, values: &[f64], weights: Option<&[f64]>) -> DVector<f64> {
        self.cross(&[Block::dense(values)], weights).row(0).transpose()
    }

    /// Adds `Q coordinates` to `total`.
    pub fn add_fitted(&self, total: &mut [f64], coordinates: &DVector<f64>) {
        self.columns.add_to(total, &(&self.whitening * coordinates), &[]);
    }

    pub fn fitted(&self, coordinates: &DVector<f64>) -> Vec<f64> {
        let mut fitted = vec![0.0; self.n_rows()];
        self.add_fitted(&mut fitted, coordinates);
        fitted
    }

    /// Least squares with the weights that the design was factored under.
    pub fn regress(&self, response: &[f64], weights: Option<&[f64]>) -> Result<Regression> {
        let mut fit = Regression {
            coordinates: DVector::zeros(self.rank()),
            residuals: response.to_vec(),
            squares: 0.0,
            is_exact: false,
        };
        // A second round removes what rounding left when the first took away nearly everything.
        for _ in 0..2 {
            let step = self.project(&fit.residuals, weights);
            self.add_fitted(&mut fit.residuals, &-&step);
            fit.squares = sum_of_squares(&fit.residuals, weights);
            fit.coordinates += &step;
            if fit.squares > WEAK * step.norm_squared() {
                break;
            }
        }
        fit.is_exact = fit.squares <= 0.01 * ROUNDING * fit.coordinates.norm_squared();
        if fit.squares.is_finite() { Ok(fit) } else { Err(too_large()) }
    }

    /// The squared length of each row of `Q`: times its weight, the row's leverage.
    pub fn row_norms(&self) -> Vec<f64> {
        let Columns { blocks, picks, rows } = &self.columns;
        let (form, starts) = (&self.whitening * self.whitening.transpose(), starts(blocks));
        let mut column_of = vec![None; starts[blocks.len()]];
        picks.iter().enumerate().for_each(|(column, &slot)| column_of[slot] = Some(column));
        let mut entries = Vec::new();
        let norm = |row: usize| {
            entries.clear();
            let entry = |(block, start): (&Block, &usize)| {
                Some((column_of[start + block.slot(row)]?, block.value(row)))
            };
            entries.extend(blocks.iter().zip(&starts).filter_map(entry));
            entries
                .iter()
                .map(|&(i, a)| a * entries.iter().map(|&(j, b)| form[(j, i)] * b).sum::<f64>())
                .sum()
        };
        (0..*rows).map(norm).collect()
    }
}

pub struct Regression {
    pub coordinates: DVector<f64>,
    pub residuals: Vec<f64>,
    pub squares: f64,
    /// Whether the residuals are no more than rounding error.
    pub is_exact: bool,
}

pub fn sum_of_squares(values: &[f64], weights: Option<&[f64]>) -> f64 {
    match weights {
        None => dot(values, values),
        Some(weights) => values.iter().zip(weights).map(|(value, weight)| weight * value * value).sum(),
    }
}

fn too_large() -> crate::Error {
    Fault::LimitExceeded.error("Some numbers are too large to be squared.", "Express them in larger units.")
}

impl Columns<'_> {
    /// Adds the picked columns times `coefficients`, and each slot in `also` whole.
    pub fn add_to(&self, total: &mut [f64], coefficients: &DVector<f64>, also: &[usize]) {
        let mut by_slot = vec![0.0; starts(&self.blocks)[self.blocks.len()]];
        self.picks.iter().zip(coefficients).for_each(|(&slot, &coefficient)| by_slot[slot] = coefficient);
        also.iter().for_each(|&slot| by_slot[slot] += 1.0);
        add_combination(total, &self.blocks, &by_slot);
    }
}

/// A Cholesky factorisation that grows by a column at a time.
struct Factoring<'t, 'w> {
    columns: Columns<'t>,
    weights: Option<&'w [f64]>,
    /// Of the slots that the columns started with.
    gram: DMatrix<f64>,
    /// For each replacement, its products with every slot up to its own.
    added: Vec<Vec<f64>>,
    triangle: DMatrix<f64>,
}

impl Factoring<'_, '_> {
    fn product(&self, a: usize, b: usize) -> f64 {
        let (first, last) = (a.min(b), a.max(b));
        last.checked_sub(self.gram.nrows())
            .map_or_else(|| self.gram[(first, last)], |added| self.added[added][first])
    }

    /// The slot's coordinates along the columns so far, and the length of what is left unless it is aliased.
    fn add(&mut self, original: usize, has_intercept: bool) -> (DVector<f64>, Option<f64>) {
        let rank = self.columns.picks.len();
        let (blocks, added) = (self.columns.blocks.len(), self.added.len());
        let (mut slot, mut coordinates) = (original, DVector::zeros(rank));
        let mut variation = 0.0;
        for _ in 0..4 {
            let triangle = self.triangle.view((0, 0), (rank, rank));
            let mut along =
                DVector::from_iterator(rank, self.columns.picks.iter().map(|&pick| self.product(pick, slot)));
            triangle.tr_solve_upper_triangular_mut(&mut along);
            coordinates += &along;
            let squares = self.product(slot, slot);
            let left = squares - along.norm_squared();
            if slot == original || left > WEAK * squares {
                variation = coordinates.iter().skip(usize::from(has_intercept)).map(|x| x * x).sum();
            }
            if slot != original
                && squares <= ALIASED * variation + ROUNDING * self.product(original, original)
                || squares == 0.0
            {
                break;
            }
            if left > WEAK * squares {
                self.triangle.view_mut((0, rank), (rank, 1)).copy_from(&along);
                self.triangle[(rank, rank)] = left.sqrt();
                self.columns.picks.push(slot);
                return (coordinates, Some(left.sqrt()));
            }
            triangle.solve_upper_triangular_mut(&mut along);
            let mut residual = vec![0.0; self.columns.rows];
            self.columns.add_to(&mut residual, &-along, &[slot]);
            self.columns.blocks.push(Block::dense(residual));
            let all = &self.columns.blocks;
            self.added
                .push(cross(&all[all.len() - 1..], all, self.weights, self.columns.rows).as_slice().into());
            slot = self.gram.nrows() + self.added.len() - 1;
        }
        self.columns.blocks.truncate(blocks);
        self.added.truncate(added);
        (coordinates, None)
    }
}

impl Basis {
    pub fn rank(&self) -> usize {
        self.kept.len()
    }

    /// Of `XᵀWX`, over the independent columns.
    pub fn log_determinant(&self) -> f64 {
        self.kept.iter().enumerate().map(|(row, &column)| 2.0 * self.r[(row, column)].ln()).sum()
    }

    pub fn aliased(&self) -> Vec<usize> {
        (0..self.r.ncols()).filter(|column| self.kept.binary_search(column).is_err()).collect()
    }

    /// Each column of `rows` is a linear function of the coefficients. This gives the same functions
    /// of the coordinates, taking the coefficients of aliased columns as zero.
    pub fn functions(&self, rows: &DMatrix<f64>) -> DMatrix<f64> {
        let mut functions = rows.select_rows(&self.kept);
        self.r.select_columns(&self.kept).tr_solve_upper_triangular_mut(&mut functions);
        functions
    }

    /// How far each function depends on which columns were dropped: a row
    /// for each aliased column. A function can be estimated if its column here is zero.
    pub fn ambiguity(&self, rows: &DMatrix<f64>, functions: &DMatrix<f64>) -> DMatrix<f64> {
        let aliased = self.aliased();
        let along = self.r.select_columns(&aliased);
        let mut ambiguity = rows.select_rows(&aliased) - along.tr_mul(functions);
        for (mut row, column) in ambiguity.row_iter_mut().zip(along.column_iter()) {
            for (entry, function) in row.iter_mut().zip(functions.column_iter()) {
                if entry.abs() <= 1e-8 * column.norm() * function.norm() {
                    *entry = 0.0;
                }
            }
        }
        ambiguity
    }
}
