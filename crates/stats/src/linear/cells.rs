//! Errors that give each combination of levels a variance of its own.

use nalgebra::{DMatrix, DVector};
use yates_table::structure::Partition;

use super::errors::LeastSquares;
use crate::{
    Fault, Result,
    descriptive::has_no_spread,
    model::{
        columns::Block,
        df::{DfRule, LinkedCells, Sensitivity},
    },
};

/// A matrix is kept for each cell's variance.
pub const MOST_WELCH_CELLS: usize = 100;

struct Cell {
    rows: Vec<u32>,
    /// How the coordinates move with the cell's mean.
    direction: DVector<f64>,
}

impl LeastSquares<'_> {
    /// The cells that have some spread. The others are constants, and add no variance.
    fn varying_cells(&self) -> Result<Vec<Cell>> {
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
        let values = cells.split(&self.frame.continuous_response()?);
        if values.iter().any(|cell| cell.len() == 1) || values.iter().all(|cell| has_no_spread(cell)) {
            return Err(Fault::NotEstimable.error(
                "A combination of levels has one row, or none has any variance, so Welch's errors do not exist.",
                "Set 'vcov' to iid, or compare ranks with compare_groups.",
            ));
        }
        let sums = self.design.cross(&[Block::grouped(cells.codes(), rank, None)], None);
        let varying =
            cells.members().into_iter().enumerate().filter(|&(cell, _)| !has_no_spread(&values[cell]));
        Ok(varying.map(|(cell, rows)| Cell { rows, direction: sums.row(cell).transpose() }).collect())
    }

    pub(super) fn welch(&self) -> Result<(DMatrix<f64>, DfRule)> {
        let rank = self.design.rank();
        let (mut covariance, mut derivatives) = (DMatrix::zeros(rank, rank), Vec::new());
        for Cell { rows, direction } in self.varying_cells()? {
            let df = (rows.len() - 1) as f64;
            let squares: f64 = rows.iter().map(|&row| self.regression.residuals[row as usize].powi(2)).sum();
            let part = &direction * direction.transpose() * (squares / df / (df + 1.0));
            covariance += &part;
            derivatives.push(part * (2.0 / df).sqrt());
        }
        Ok((covariance.clone(), DfRule::Welch(Sensitivity { covariance, derivatives })))
    }

    /// Bell and McCaffrey's CR2. In a balanced layout, any contrast then has the one-sample t test of its
    /// values in the clusters.
    pub(super) fn clustered_welch(&self, column: &str) -> Result<(DMatrix<f64>, DfRule)> {
        let (cells, clusters) = (self.varying_cells()?, self.frame.partition([column])?);
        let mut shares = vec![Vec::new(); clusters.groups()];
        let mut df = Vec::new();
        for (index, cell) in cells.iter().enumerate() {
            let own = self.shares(cell, &clusters);
            if own.len() < 2 {
                return Err(Fault::NotEstimable.error(
                    format!("A combination of levels has a single '{column}', so its variance cannot be estimated."),
                    format!("Each needs several levels of '{column}'."),
                ));
            }
            df.push((own.len() - 1) as f64);
            own.into_iter().for_each(|(cluster, share)| shares[cluster].push((index, share)));
        }
        let mut among = DMatrix::zeros(cells.len(), cells.len());
        let mut set_of: Vec<usize> = (0..cells.len()).collect();
        for shares in &shares {
            for &(a, share) in shares {
                shares.iter().for_each(|&(b, other)| among[(a, b)] += share * other);
                let (old, new) = (set_of[a], set_of[shares[0].0]);
                set_of.iter_mut().filter(|set| **set == old).for_each(|set| *set = new);
            }
        }
        let linked = |set: usize| {
            let members: Vec<usize> = (0..cells.len()).filter(|&cell| set_of[cell] == set).collect();
            let directions: Vec<_> = members.iter().map(|&cell| cells[cell].direction.clone()).collect();
            let directions = DMatrix::from_columns(&directions);
            let covariance =
                &directions * among.select_rows(&members).select_columns(&members) * directions.transpose();
            LinkedCells { covariance, directions, df: members.iter().map(|&cell| df[cell]).collect() }
        };
        let sets: Vec<LinkedCells> =
            (0..cells.len()).filter(|set| set_of.contains(set)).map(linked).collect();
        Ok((sets.iter().map(|set| &set.covariance).sum(), DfRule::Linked(sets)))
    }

    /// What each cluster adds to the error of a cell's mean, enlarged for its own pull on that mean.
    fn shares(&self, cell: &Cell, clusters: &Partition) -> Vec<(usize, f64)> {
        let mut totals = std::collections::BTreeMap::<usize, (f64, f64)>::new();
        for &row in &cell.rows {
            let (count, sum) = totals.entry(clusters.codes()[row as usize] as usize).or_default();
            (*count, *sum) = (*count + 1.0, *sum + self.regression.residuals[row as usize]);
        }
        let size = cell.rows.len() as f64;
        totals
            .into_iter()
            .map(|(cluster, (count, sum))| (cluster, sum / (size * (size - count)).sqrt()))
            .collect()
    }
}
