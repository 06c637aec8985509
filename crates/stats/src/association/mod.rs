//! Whether two columns go together: correlations of numbers, and tests on a table of counts.

mod fisher;
mod odds;

use libm::{atanh, tanh};
use nalgebra::DMatrix;
use yates_table::Factor;

use crate::{
    Estimate, Fault, Result, Test,
    compare::Ranking,
    descriptive::Moments,
    distributions::{normal, t},
};

const MOST_CELLS: u64 = 250_000;

/// Pearson's r with its t test and Fisher's z interval, which needs four rows.
pub fn pearson(x: &[f64], y: &[f64], confidence: f64) -> Estimate {
    correlation(x, y, confidence, |_| 1.0)
}

/// Spearman's rho with the same t test. The interval has Bonett and Wright's variance.
pub fn spearman(x: &[f64], y: &[f64], confidence: f64) -> Estimate {
    correlation(&Ranking::of(x).ranks, &Ranking::of(y).ranks, confidence, |rho| 1.0 + rho * rho / 2.0)
}

fn correlation(x: &[f64], y: &[f64], confidence: f64, inflation: fn(f64) -> f64) -> Estimate {
    let (of_x, of_y, n) = (Moments::of(x), Moments::of(y), x.len() as f64);
    let products: f64 = x.iter().zip(y).map(|(x, y)| (x - of_x.mean) * (y - of_y.mean)).sum();
    let r = products / of_x.squares.sqrt() / of_y.squares.sqrt();
    let r = if r.abs() > 1.0 - 4.0 * f64::EPSILON { r.signum() } else { r };
    let (df, statistic) = (n - 2.0, r * ((n - 2.0) / (1.0 - r * r)).sqrt());
    let z_error = if n > 3.0 { (inflation(r) / (n - 3.0)).sqrt() } else { f64::NAN };
    let half = normal::quantile(0.5 + confidence / 2.0) * z_error;
    Estimate {
        df,
        statistic,
        p_value: t::two_sided(statistic, df),
        ci_low: tanh(atanh(r) - half),
        ci_high: tanh(atanh(r) + half),
        ..Estimate::bare(r)
    }
}

/// The number of rows at each pair of levels.
pub struct Counts {
    /// A row for each level of the first factor.
    pub cells: DMatrix<usize>,
    row_totals: Vec<usize>,
    column_totals: Vec<usize>,
    total: usize,
}

impl Counts {
    /// # Errors
    /// If the table would be too large.
    pub fn new(rows: &Factor, columns: &Factor) -> Result<Self> {
        if rows.n_levels() as u64 * columns.n_levels() as u64 > MOST_CELLS {
            return Err(Fault::LimitExceeded.error(
                format!("The two columns have more than {MOST_CELLS} combinations of levels."),
                "Merge levels, or for two measurements use the method pearson or spearman.",
            ));
        }
        let mut cells = DMatrix::zeros(rows.n_levels(), columns.n_levels());
        for (&row, &column) in rows.codes().iter().zip(columns.codes()) {
            cells[(row as usize, column as usize)] += 1;
        }
        Ok(Self {
            cells,
            row_totals: rows.counts(),
            column_totals: columns.counts(),
            total: rows.codes().len(),
        })
    }

    pub fn is_two_by_two(&self) -> bool {
        self.cells.shape() == (2, 2)
    }

    /// What each cell would hold on average if the factors were unrelated.
    pub fn expected(&self) -> DMatrix<f64> {
        self.cells.map_with_location(|row, column, _| {
            self.row_totals[row] as f64 * self.column_totals[column] as f64 / self.total as f64
        })
    }

    /// Pearson's test, with Yates's correction for a 2 x 2 table.
    pub fn chi_square(&self) -> Test {
        let correction = if self.is_two_by_two() { 0.5 } else { 0.0 };
        let part = |count: usize, expected: f64| {
            ((count as f64 - expected).abs() - correction).max(0.0).powi(2) / expected
        };
        let df = (self.cells.nrows() - 1) * (self.cells.ncols() - 1);
        Test::chi_square(self.cells.zip_map(&self.expected(), part).sum(), df)
    }

    /// From the statistic of [`Self::chi_square`].
    pub fn cramers_v(&self) -> f64 {
        let shorter_side = self.cells.nrows().min(self.cells.ncols());
        (self.chi_square().statistic / self.total as f64 / (shorter_side - 1) as f64).sqrt()
    }
}
