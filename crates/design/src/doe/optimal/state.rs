//! A design in the making, with the inverse of its information kept up to date as runs move.
//!
//! The information is `XᵀQX`, where `Q` allows for blocks or whole plots. Adding `d` to run `i`'s row adds
//! `d aᵀ + a dᵀ + h d dᵀ`, where `a` is row `i` of `QX` and `h` is `Q`'s diagonal. So each exchange is a pair of
//! rank-one updates, and what it would gain is known from three numbers.

use nalgebra::{DMatrix, DVector};

use super::{Criterion, Search};
use crate::doe::{
    domain::{Curve, Move, Path, peak},
    evaluate::log_determinant,
};

#[derive(Clone)]
pub struct State {
    pub points: Vec<Vec<f64>>,
    /// A column for each run.
    rows: DMatrix<f64>,
    /// Of each group's rows.
    totals: Vec<DVector<f64>>,
    inverse: DMatrix<f64>,
    /// For the I criterion, the region's moments between two inverses.
    sandwich: Option<DMatrix<f64>>,
    /// The logarithm of the criterion, on a scale where 0.01 is 1% of efficiency. Less is better.
    pub loss: f64,
}

/// A run's `a`, as one matrix sees it.
struct Pulled {
    vector: DVector<f64>,
    square: f64,
}

/// How finely a pass looks, and the least fall in the loss for which it moves a run.
#[derive(Clone, Copy)]
pub struct Care {
    pub halvings: u32,
    pub least_gain: f64,
}

impl State {
    /// `None` if the information cannot be inverted.
    pub fn new(search: &Search, points: Vec<Vec<f64>>) -> Option<Self> {
        let size = search.domain.model.n_columns();
        let rows = DMatrix::from_iterator(
            size,
            points.len(),
            points.iter().flat_map(|it| search.domain.model.row(it)),
        );
        let mut information = search.ridge.clone();
        rows.column_iter().for_each(|row| information.syger(1.0, &row, &row, 1.0));
        let totals: Vec<DVector<f64>> = search.groups.iter().map(|(_, runs)| total(&rows, runs)).collect();
        for ((weight, _), total) in search.groups.iter().zip(&totals) {
            information.syger(*weight, total, total, 1.0);
        }
        let factor = information.cholesky()?;
        let inverse = factor.inverse();
        let (sandwich, loss) = match search.criterion {
            Criterion::D => (None, -log_determinant(&factor) / size as f64),
            // Unlike a plain product, `tr_mul` gives the same bits on every processor.
            Criterion::I => (
                Some(search.moments.tr_mul(&inverse).tr_mul(&inverse)),
                libm::log(inverse.dot(&search.moments)),
            ),
        };
        loss.is_finite().then_some(Self { points, rows, totals, inverse, sandwich, loss })
    }

    /// Tries each move on one run, and makes those that pay. Returns how many it made.
    pub fn improve(&mut self, search: &Search, run: usize, care: Care, path: &mut Path) -> usize {
        let (domain, size) = (&search.domain, self.rows.nrows());
        let (mut a, mut h) = (self.rows.column(run).into_owned(), 1.0);
        for &group in &search.memberships[run] {
            let weight = search.groups[group].0;
            a.axpy(weight, &self.totals[group], 1.0);
            h += weight;
        }
        let (mut plain, mut weighted) = self.pull(&a);
        let (faces, mut made) = (domain.along_faces(&self.points[run], &search.hard), 0);
        let mut mean_variance = libm::exp(self.loss);
        for way in search.easy_moves.iter().chain(&faces) {
            let Some(reach) = domain.reach(&self.points[run], way) else { continue };
            path.trace(&domain.model, &self.points[run], &self.rows.as_slice()[run * size..][..size], way);
            let (curve, spare) = (path.through(&self.inverse, plain.vector.as_slice()), h - plain.square);
            let seen = self.sandwich.as_ref().zip(weighted.as_ref());
            let seen = seen.map(|(sandwich, it)| (path.through(sandwich, it.vector.as_slice()), it.square));
            let scale = if seen.is_some() { mean_variance } else { size as f64 };
            let gain = |step: f64| gain(curve, spare, seen, step) / scale;
            let (step, gain) = match seen.is_none() && path.is_straight() {
                // The gain is convex.
                true => std::cmp::max_by((reach.0, gain(reach.0)), (reach.1, gain(reach.1)), |a, b| {
                    a.1.total_cmp(&b.1)
                }),
                false => peak(gain, reach, care.halvings),
            };
            if gain > care.least_gain && (seen.is_none() || gain < 1.0) {
                self.update(path, step, (curve, spare, &plain), seen.map(|it| it.0).zip(weighted.as_ref()));
                self.shift(search, run, way, step);
                path.change(step).for_each(|(column, change)| a[column] += h * change);
                (plain, weighted) = self.pull(&a);
                self.loss += match seen {
                    Some(_) => libm::log1p(-gain),
                    None => -libm::log1p(gain * scale) / scale,
                };
                (mean_variance, made) = (mean_variance * (1.0 - gain), made + 1);
            }
        }
        made
    }

    fn pull(&self, a: &DVector<f64>) -> (Pulled, Option<Pulled>) {
        let through = |matrix: &DMatrix<f64>| {
            let mut vector = DVector::zeros(a.len());
            add_products(vector.as_mut_slice(), matrix.as_slice(), a.as_slice());
            Pulled { square: vector.dot(a), vector }
        };
        (through(&self.inverse), self.sandwich.as_ref().map(through))
    }

    fn shift(&mut self, search: &Search, run: usize, way: &Move, step: f64) {
        way.shift(&mut self.points[run], step);
        for &column in &way.columns {
            let value = search.domain.model.value(column, &self.points[run]);
            let change = value - std::mem::replace(&mut self.rows[(column, run)], value);
            search.memberships[run].iter().for_each(|&group| self.totals[group][column] += change);
        }
    }

    /// Woodbury's identity.
    fn update(
        &mut self,
        path: &Path,
        step: f64,
        plain: (Curve, f64, &Pulled),
        weighted: Option<(Curve, &Pulled)>,
    ) {
        let (curve, spare, pulled) = plain;
        let (dd, da) = curve.at(step);
        let ratio = (1.0 + da) * (1.0 + da) + dd * spare;
        let times_change = |matrix: &DMatrix<f64>| {
            let mut product = DVector::zeros(matrix.nrows());
            path.pull(matrix, step, product.as_mut_slice());
            product
        };
        let (d, a) = (times_change(&self.inverse), &pulled.vector);
        let (first, second) = ((&d * spare + a * (1.0 + da)) / ratio, (&d * (1.0 + da) - a * dd) / ratio);
        if let (Some(sandwich), Some((curve, pulled))) = (&mut self.sandwich, weighted) {
            let (dd, da) = curve.at(step);
            let of_d = times_change(sandwich) - (&first * dd + &second * da) / 2.0;
            let of_a = &pulled.vector - (&first * da + &second * pulled.square) / 2.0;
            subtract(sandwich, [&first, &second], [&of_d, &of_a]);
            subtract(sandwich, [&of_d, &of_a], [&first, &second]);
        }
        subtract(&mut self.inverse, [&first, &second], [&d, a]);
    }
}

/// The relative rise in the determinant, or with `weighted` the fall in the mean variance.
fn gain(curve: Curve, spare: f64, weighted: Option<(Curve, f64)>, step: f64) -> f64 {
    let (dd, da) = curve.at(step);
    let ratio = (1.0 + da) * (1.0 + da) + dd * spare;
    match weighted {
        None => ratio - 1.0,
        // Near a singular design the formula is all rounding error.
        Some(_) if ratio < 1e-3 => f64::MIN,
        Some((curve, square)) => {
            let (weighted_dd, weighted_da) = curve.at(step);
            (spare * weighted_dd + 2.0 * (1.0 + da) * weighted_da - dd * square) / ratio
        }
    }
}

fn total(rows: &DMatrix<f64>, runs: &[usize]) -> DVector<f64> {
    runs.iter().fold(DVector::zeros(rows.nrows()), |total, &run| total + rows.column(run))
}

// These two take most of the time. Plain slices are vectorised, and nalgebra's strided loops are not.

fn add_products(sum: &mut [f64], columns: &[f64], weights: &[f64]) {
    for (column, &weight) in
        columns.chunks_exact(sum.len()).zip(weights).filter(|(_, weight)| **weight != 0.0)
    {
        sum.iter_mut().zip(column).for_each(|(sum, value)| *sum += weight * value);
    }
}

/// Takes away two outer products.
fn subtract(matrix: &mut DMatrix<f64>, left: [&DVector<f64>; 2], right: [&DVector<f64>; 2]) {
    let ([first, second], size) = (left.map(DVector::as_slice), matrix.nrows());
    for (place, column) in matrix.as_mut_slice().chunks_exact_mut(size).enumerate() {
        let (a, b) = (right[0][place], right[1][place]);
        column.iter_mut().zip(first.iter().zip(second)).for_each(|(value, (x, y))| *value -= a * x + b * y);
    }
}
