//! Factors that a linear model allows for without giving each of their levels a column.

use yates_table::structure::Partition;

use crate::{
    Fault, Result,
    descriptive::Moments,
    model::{
        Frame,
        columns::{Block, add_combination, cross},
        design::{Design, sum_of_squares},
        layout::Columns,
    },
};

const MOST_ITERATIONS: usize = 20_000;
/// Columns become dense once the factors are taken out of them.
const MOST_CELLS: usize = 150_000_000;

pub struct Absorber<'a> {
    /// The two largest factors.
    partitions: Vec<Partition>,
    /// The levels of any others, with those two taken out.
    others: Option<Design<'static>>,
    weights: Option<&'a [f64]>,
}

impl<'a> Absorber<'a> {
    pub fn new(frame: &'a Frame, columns: &[String]) -> Result<Self> {
        let mut partitions =
            columns.iter().map(|name| frame.partition([name])).collect::<Result<Vec<_>>>()?;
        partitions.sort_by_key(|partition| std::cmp::Reverse(partition.groups()));
        let others = partitions.split_off(partitions.len().min(2));
        let mut absorber = Self { partitions, others: None, weights: frame.weights.as_deref() };
        // The rank of three or more factors has no closed form, so the smaller ones are factored as columns.
        let blocks = blocks(&others);
        let picks: Vec<usize> = (0..blocks.iter().map(|block| block.width).sum()).collect();
        require_room(picks.len(), frame.n_rows())?;
        let levels = absorber.sweep_columns(&Columns { blocks, picks, rows: frame.n_rows() })?;
        absorber.others = Design::new(levels, absorber.weights).ok();
        Ok(absorber)
    }

    /// The number of coefficients that the factors stand for.
    pub fn rank(&self) -> usize {
        let levels: usize = self.partitions.iter().map(Partition::groups).sum();
        let redundant =
            if let [first, second] = self.partitions.as_slice() { first.linked_sets(second) } else { 0 };
        levels - redundant + self.others.as_ref().map_or(0, Design::rank)
    }

    /// Each row's leverage from the factors, which is simple for one factor only.
    pub fn leverages(&self) -> Option<Vec<f64>> {
        let [partition] = self.partitions.as_slice() else { return None };
        let totals = self.level_sums(None);
        Some(
            partition
                .codes()
                .iter()
                .enumerate()
                .map(|(row, &level)| {
                    self.weights.map_or(1.0, |weights| weights[row]) / totals[level as usize]
                })
                .collect(),
        )
    }

    fn level_sums(&self, values: Option<&[f64]>) -> Vec<f64> {
        let values = Block { width: 1, slots: None, values: values.map(Into::into) };
        cross(&blocks(&self.partitions), &[values], self.weights, self.partitions[0].codes().len())
            .data
            .into()
    }

    pub fn sweep_columns(&self, columns: &Columns) -> Result<Columns<'static>> {
        require_room(columns.picks.len(), columns.rows)?;
        let swept = columns.picks.iter().map(|&slot| {
            let mut values = vec![0.0; columns.rows];
            columns.add_to(&mut values, &nalgebra::DVector::zeros(0), &[slot]);
            self.sweep(&values).map(Block::dense)
        });
        Ok(Columns {
            blocks: swept.collect::<Result<_>>()?,
            picks: (0..columns.picks.len()).collect(),
            rows: columns.rows,
        })
    }

    /// The residuals of `values` on the factors, by conjugate gradients. One factor takes one step.
    pub fn sweep(&self, values: &[f64]) -> Result<Vec<f64>> {
        let centre = Moments::of(values).mean;
        let mut residuals: Vec<f64> = values.iter().map(|value| value - centre).collect();
        let (total, sizes) = (sum_of_squares(&residuals, self.weights), self.level_sums(None));
        let (mut direction, mut last_progress) = (vec![0.0; sizes.len()], f64::INFINITY);
        for _ in 0..MOST_ITERATIONS {
            let sums = self.level_sums(Some(&residuals));
            let progress: f64 = sums.iter().zip(&sizes).map(|(sum, size)| sum * sum / size).sum();
            if progress <= 1e-26 * total {
                if let Some(others) = &self.others {
                    residuals = others.regress(&residuals, self.weights)?.residuals;
                }
                let is_absorbed = sum_of_squares(&residuals, self.weights) <= 1e-14 * total;
                return Ok(if is_absorbed { vec![0.0; values.len()] } else { residuals });
            }
            for ((direction, sum), size) in direction.iter_mut().zip(sums).zip(&sizes) {
                *direction = sum / size + *direction * progress / last_progress;
            }
            let mut change = vec![0.0; values.len()];
            add_combination(&mut change, &blocks(&self.partitions), &direction);
            let length = progress / sum_of_squares(&change, self.weights);
            residuals.iter_mut().zip(change).for_each(|(residual, change)| *residual -= length * change);
            last_progress = progress;
        }
        Err(Fault::NotConverged.error(
            "The absorbed factors are too weakly connected to be taken out.",
            "Absorb one of them only.",
        ))
    }
}

fn blocks(partitions: &[Partition]) -> Vec<Block<'_>> {
    partitions.iter().map(|partition| Block::grouped(partition.codes(), partition.groups(), None)).collect()
}

fn require_room(columns: usize, rows: usize) -> Result<()> {
    if columns <= crate::model::layout::MOST_COLUMNS && columns.saturating_mul(rows) <= MOST_CELLS {
        return Ok(());
    }
    Err(Fault::LimitExceeded.error(
        format!("Beside the two largest absorbed factors, {columns} columns of {rows} rows are too many."),
        "Use fewer terms, or absorb fewer factors.",
    ))
}
