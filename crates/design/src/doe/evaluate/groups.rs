//! What blocks and whole plots do to a model's columns.

use std::collections::BTreeMap;

use nalgebra::DMatrix;

use crate::doe::Run;

/// The places of the runs in each group.
type Groups = Vec<Vec<usize>>;

pub struct Layout {
    /// Blocks, rows and columns, whose effects are estimated.
    fixed: Vec<Groups>,
    /// Empty unless it is a split plot.
    pub plots: Groups,
}

/// Empty if no run has a label. Otherwise those without one are a group.
pub fn groups(labels: impl Iterator<Item = Option<u32>>) -> Groups {
    let mut groups: BTreeMap<Option<u32>, Vec<usize>> = BTreeMap::new();
    labels.enumerate().for_each(|(run, label)| groups.entry(label).or_default().push(run));
    if groups.keys().all(Option::is_none) { Vec::new() } else { groups.into_values().collect() }
}

impl Layout {
    pub fn of(runs: &[Run]) -> Self {
        let [blocks, plots, rows, columns] =
            [0, 1, 2, 3].map(|place| groups(runs.iter().map(|run| run.places()[place])));
        // Whole plots may be numbered afresh in each block.
        let by_block = |plot: Vec<usize>| {
            let parts = groups(plot.iter().map(|&run| runs[run].block.or(Some(0))));
            parts.into_iter().map(move |part| part.into_iter().map(|place| plot[place]).collect())
        };
        Self {
            fixed: [blocks, rows, columns].into_iter().filter(|groups| groups.len() > 1).collect(),
            plots: plots.into_iter().flat_map(by_block).collect(),
        }
    }

    pub fn block_df(&self) -> usize {
        self.fixed.iter().map(|groups| groups.len() - 1).sum()
    }

    /// Columns whose cross-products are the information that is left once blocks are fitted. Whole plots
    /// have `ratio` times the residual variance, which may be infinite.
    pub fn adjusted(&self, rows: &DMatrix<f64>, ratio: f64) -> DMatrix<f64> {
        let whiten = |column: &mut [f64]| {
            for plot in &self.plots {
                let size = plot.len() as f64;
                let mean = plot.iter().map(|&run| column[run]).sum::<f64>() / size;
                plot.iter().for_each(|&run| column[run] -= mean * (1.0 - 1.0 / (1.0 + ratio * size).sqrt()));
            }
        };
        let (mut adjusted, mut ones) = (rows.clone(), vec![1.0; rows.nrows()]);
        whiten(&mut ones);
        let everything: Vec<usize> = (0..ones.len()).collect();
        let level = |column: &[f64], group: &[usize]| {
            let sum = |values: &[f64]| group.iter().map(|&run| values[run] * ones[run]).sum::<f64>();
            sum(column) / sum(&ones).max(1e-12)
        };
        // Crossed groupings that are out of balance take several sweeps.
        let sweeps = if self.fixed.len() > 1 { 50 } else { 1 };
        for column in adjusted.as_mut_slice().chunks_exact_mut(ones.len()) {
            whiten(column);
            let overall = level(column, &everything);
            for group in (0..sweeps).flat_map(|_| self.fixed.iter().flatten()) {
                let shift = level(column, group) - overall;
                group.iter().for_each(|&run| column[run] -= shift * ones[run]);
            }
        }
        adjusted
    }
}
