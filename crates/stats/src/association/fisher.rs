//! Fisher's exact test for a table of any shape, by Mehta and Patel's network.
//!
//! Tables are built a column at a time. Those that leave the same row totals share their future, and
//! bounds on that future's probability settle most of them long before they are complete.

use libm::{exp, lgamma, log};
use rustc_hash::FxHashMap;

use super::Counts;
use crate::{Fault, Progress, Result};

const MOST_STEPS: u64 = 50_000_000;
/// Bounds the memory, at some 100 MB.
const MOST_OPEN: usize = 2_000_000;
/// Tables whose log-probabilities are this close are equally probable.
const TIE: f64 = 1e-7;

impl Counts {
    /// The chance, given the margins, of a table that is no more probable than this one.
    ///
    /// # Errors
    /// If there are too many tables to go through, or the host cancels.
    pub fn fisher(&self, progress: &dyn Progress) -> Result<f64> {
        let mut margins = [self.row_totals.clone(), self.column_totals.clone()];
        margins.iter_mut().for_each(|totals| totals.sort_unstable());
        margins.sort_by_key(Vec::len);
        let [rows, columns] = margins;
        let factorials = LogFactorials((0..=self.total).map(|n| lgamma(n as f64 + 1.0)).collect());
        let observed = factorials.constant(&rows, &columns) - factorials.sum(self.cells.as_slice());
        let mut walk = Walk {
            factorials: &factorials,
            limit: observed + TIE,
            p_value: 0.0,
            steps: 0,
            open: 0,
            progress,
        };
        let mut nodes = Nodes::default();
        nodes.entry(rows).or_default().add(0.0, 1.0);
        for stage in 0..columns.len() - 1 {
            let mut next = Nodes::default();
            walk.open = 0;
            for (rows, node) in nodes {
                walk.extend(&rows, node, &columns[stage..], &mut next)?;
            }
            nodes = next;
        }
        Ok(walk.p_value.min(1.0))
    }
}

/// By the row totals that remain, in order.
type Nodes = FxHashMap<Vec<usize>, Node>;

#[derive(Default)]
struct Node {
    /// The least and the greatest log-probability of the columns that remain.
    bounds: [f64; 2],
    /// The unsettled ways here: each log-probability, and the total chance of the ways that have it.
    pasts: FxHashMap<i64, (f64, f64)>,
}

impl Node {
    /// Returns whether this log-probability is new.
    fn add(&mut self, past: f64, chance: f64) -> bool {
        let known = self.pasts.len();
        self.pasts.entry((past * 1e9) as i64).or_insert((past, 0.0)).1 += chance;
        self.pasts.len() > known
    }
}

struct Walk<'a> {
    factorials: &'a LogFactorials,
    limit: f64,
    p_value: f64,
    steps: u64,
    open: usize,
    progress: &'a dyn Progress,
}

impl Walk<'_> {
    /// Fills the first of `columns` in every way that `rows` allow.
    fn extend(&mut self, rows: &[usize], node: Node, columns: &[usize], next: &mut Nodes) -> Result<()> {
        let mut pasts: Vec<(f64, f64)> = node.pasts.into_values().collect();
        if pasts.is_empty() {
            return Ok(());
        }
        pasts.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut cumulative = vec![0.0];
        for (place, past) in pasts.iter().enumerate() {
            cumulative.push(cumulative[place] + past.1);
        }
        let (factorials, later) = (self.factorials, &columns[1..]);
        let constant = factorials.constant(rows, &[columns[0], later.iter().sum()]);
        let (mut column, mut left) = (vec![0; rows.len()], rows.to_vec());
        pour(columns[0], rows, &mut column);
        loop {
            (0..rows.len()).for_each(|row| left[row] = rows[row] - column[row]);
            let arc = constant - factorials.sum(&column) - factorials.sum(&left);
            let settled_by = |future: f64| pasts.partition_point(|past| past.0 + arc + future <= self.limit);
            let (mut counted, mut carried) = (settled_by(0.0), 0);
            if later.len() > 1 && counted < pasts.len() {
                left.sort_unstable();
                let child = next.entry(left.clone()).or_insert_with(|| {
                    self.open += 8;
                    Node { bounds: factorials.bounds(&left, later), ..Node::default() }
                });
                counted = settled_by(child.bounds[1]);
                carried = settled_by(child.bounds[0]).saturating_sub(counted);
                let arc_chance = exp(arc);
                for (past, chance) in &pasts[counted..counted + carried] {
                    self.open += usize::from(child.add(past + arc, chance * arc_chance));
                }
            }
            self.p_value += cumulative[counted] * exp(arc);
            self.spend(carried + rows.len().div_ceil(4))?;
            if !advance(rows, &mut column) {
                return Ok(());
            }
        }
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        let before = self.steps;
        self.steps += steps as u64;
        if self.steps > MOST_STEPS || self.open > MOST_OPEN {
            return Err(Fault::LimitExceeded.error(
                "This table has too many rows and levels for Fisher's exact test, which stops after 50 million steps \
                 or 2 million unfinished tables.",
                "Use the method chi_square, after merging any rare levels.",
            ));
        }
        if before >> 18 != self.steps >> 18 { self.progress.check("Counting tables", None) } else { Ok(()) }
    }
}

/// Shares `total` among `cells`, filling each to its cap before the next.
fn pour(mut total: usize, caps: &[usize], cells: &mut [usize]) {
    for (cell, &cap) in cells.iter_mut().zip(caps) {
        *cell = cap.min(total);
        total -= *cell;
    }
}

/// Moves on to the next way of sharing the same total, if there is one.
fn advance(caps: &[usize], cells: &mut [usize]) -> bool {
    let mut earlier = 0;
    for place in 0..cells.len() {
        if earlier > 0 && cells[place] < caps[place] {
            cells[place] += 1;
            pour(earlier - 1, caps, &mut cells[..place]);
            return true;
        }
        earlier += cells[place];
    }
    false
}

struct LogFactorials(Vec<f64>);

impl LogFactorials {
    fn sum(&self, counts: &[usize]) -> f64 {
        counts.iter().map(|&count| self.0[count]).sum()
    }

    /// A table's log-probability is this less the `sum` of its cells.
    fn constant(&self, rows: &[usize], columns: &[usize]) -> f64 {
        self.sum(rows) + self.sum(columns) - self.0[rows.iter().sum::<usize>()]
    }

    /// On the log-probability of any table with these ascending margins.
    fn bounds(&self, rows: &[usize], columns: &[usize]) -> [f64; 2] {
        // No line is less probable than one heaped into as few cells as the other margin allows.
        let heaped = |totals: &[usize], caps: &[usize]| -> f64 {
            let descending: Vec<usize> = caps.iter().rev().copied().collect();
            let mut cells = descending.clone();
            let line = |&total: &usize| {
                pour(total, &descending, &mut cells);
                self.sum(&cells)
            };
            totals.iter().map(line).sum()
        };
        // No cell is more probable than the mode of a Poisson count with the cell's expected value.
        let (total, mut modal) = (rows.iter().sum::<usize>() as f64, 0.0);
        for &row in rows.iter().filter(|&&row| row > 0) {
            for &column in columns {
                let expected = row as f64 * column as f64 / total;
                modal += self.0[expected as usize] + expected.fract() * log(expected);
            }
        }
        let constant = self.constant(rows, columns);
        [constant - heaped(rows, columns).min(heaped(columns, rows)), (constant - modal).min(0.0)]
    }
}
