//! Latin designs, which use each level or slice once in each direction.

use rand::{Rng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use yates_stats::Result;

use super::natural;
use crate::doe::{
    DesignType::*,
    Recipe, Run, Space,
    recipe::{Plan, require_runs, unsuited},
};

/// The work that spreading a hypercube may take, in distances updated.
const EFFORT: usize = 4_000_000;

/// Each run is in the middle of its slice of each range. Swaps then push the runs apart.
pub(super) fn hypercube(recipe: &Recipe, space: &Space, random: &mut ChaCha8Rng) -> Result<Plan> {
    let factors = space.factors.len();
    let runs = recipe.n_runs.unwrap_or(10 * factors);
    require_runs(runs)?;
    let mut column = |_| {
        let mut shares: Vec<f64> = (0..runs).map(|slice| (slice as f64 + 0.5) / runs as f64).collect();
        shares.shuffle(random);
        shares
    };
    let mut shares: Vec<Vec<f64>> = (0..factors).map(&mut column).collect();
    // Morris and Mitchell's criterion, for one run against the rest.
    let crowding = |shares: &[Vec<f64>], run: usize| -> f64 {
        let distance =
            |other: usize| shares.iter().map(|column| (column[run] - column[other]).powi(2)).sum::<f64>();
        (0..runs).filter(|&other| other != run).map(|other| distance(other).powi(-5)).sum()
    };
    for _ in 0..(EFFORT / (runs * factors)).min(100 * runs * factors) {
        let mut pick = |count: usize| random.random_range(0..count as u32) as usize;
        let (factor, first, second) = (pick(factors), pick(runs), pick(runs));
        let before = crowding(&shares, first) + crowding(&shares, second);
        shares[factor].swap(first, second);
        if crowding(&shares, first) + crowding(&shares, second) >= before {
            shares[factor].swap(first, second);
        }
    }
    let run = |run: usize| {
        let setting = |(factor, shares): (usize, &Vec<f64>)| match space.coded_levels(factor) {
            Some(levels) => levels[(shares[run] * levels.len() as f64) as usize],
            None => 2.0 * shares[run] - 1.0,
        };
        natural(space.decode(&shares.iter().enumerate().map(setting).collect::<Vec<_>>()))
    };
    Ok(Plan { runs: (0..runs).map(run).collect(), ..Plan::default() })
}

/// The cyclic square, with its rows, columns and symbols permuted at random.
pub(super) fn square(space: &Space, random: &mut ChaCha8Rng) -> Result<Plan> {
    let levels = space.factors[0].settings();
    if space.factors.len() > 1
        || levels.len() < 3
        || ["row", "column"].iter().any(|own| space.find(own).is_ok())
    {
        return Err(unsuited(
            LatinSquare,
            "one factor with three or more levels, not named row or column",
            "randomized_blocks",
        ));
    }
    let size = levels.len();
    require_runs(size * size)?;
    let [rows, columns, symbols] = [(); 3].map(|()| {
        let mut order: Vec<usize> = (0..size).collect();
        order.shuffle(random);
        order
    });
    let run = |cell: usize| {
        let (row, column) = (cell / size, cell % size);
        Run {
            row: Some(row as u32 + 1),
            column: Some(column as u32 + 1),
            ..natural(vec![levels[symbols[(rows[row] + columns[column]) % size]]])
        }
    };
    Ok(Plan { runs: (0..size * size).map(run).collect(), ..Plan::default() })
}
