//! Whether the results depend on the settings at all, by a permutation test.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use rand::{Rng, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use yates_stats::{Progress, Result, descriptive::mean};

use super::{
    Observations,
    kernel::{Axes, Pair, matern},
    triangle,
};
use crate::doe::{PLACES, Space};

const SHUFFLES: usize = 399;
/// So few runs have too few arrangements to show even a huge effect, and are compared with normal noise.
const MOST_RUNS_FOR_NORMAL_NOISE: usize = 12;
/// Beyond this many runs, a lone active factor shows in the surfaces of all factors too.
const MOST_RUNS_FOR_LONE_FACTORS: usize = 60;

/// Fewer cannot trace a surface that turns several times.
const FEWEST_RUNS_FOR_RIPPLES: usize = 24;

type Shape = Box<dyn Fn(&Pair) -> f64>;

/// How often results that ignore the settings would follow them this well. The statistic is the Bayes factor,
/// against noise alone, of a fixed family of surfaces.
pub fn noise_p_value(space: &Space, seen: &Observations, progress: &dyn Progress) -> Result<f64> {
    let axes = Axes::of(space);
    let (count, pairs) = (seen.values.len(), super::pairs(&axes, seen));
    let arrangements = arrangements(seen);
    let mut evidence = vec![f64::NEG_INFINITY; arrangements.len()];
    for (shape, strength) in surfaces(axes.count(), count) {
        progress.check("Comparing the results with noise", None)?;
        let mut matrix = DMatrix::identity(count, count);
        // The constant stands for the unknown mean.
        triangle(count).zip(&pairs).for_each(|(place, pair)| matrix[place] += 1e4 + strength * shape(pair));
        let Some(cholesky) = matrix.cholesky() else { continue };
        let log_root: f64 = cholesky.l_dirty().diagonal().iter().map(|&it| libm::log(it)).sum();
        for (total, values) in evidence.iter_mut().zip(&arrangements) {
            let left = cholesky.l_dirty().solve_lower_triangular_unchecked(values).norm();
            let own = -log_root - (count - 1) as f64 * libm::log(left);
            *total = total.max(own) + libm::log1p(libm::exp(-(*total - own).abs()));
        }
    }
    // Blocks may account for everything.
    if arrangements[0].amax() == 0.0 {
        return Ok(1.0);
    }
    let as_strong = evidence.iter().filter(|&&shuffled| shuffled >= evidence[0] - 1e-6).count();
    Ok(as_strong as f64 / evidence.len() as f64)
}

/// Each with its variance over that of the noise.
fn surfaces(factors: usize, runs: usize) -> Vec<(Shape, f64)> {
    let mut surfaces: Vec<(Shape, f64)> = Vec::new();
    for strength in [1.0, 30.0] {
        surfaces.push((Box::new(|pair| pair.trends[0]), strength));
        surfaces.push((Box::new(|pair| pair.trends.iter().sum::<f64>() / 2.0), strength));
        for squared_length in [0.1, 0.6].map(|each| each * factors as f64) {
            surfaces.push((
                Box::new(move |pair| matern(pair.squared_distances.iter().sum::<f64>() / squared_length).0),
                2.0 * strength,
            ));
        }
    }
    for factor in (0..factors).filter(|_| runs <= MOST_RUNS_FOR_LONE_FACTORS) {
        if runs >= FEWEST_RUNS_FOR_RIPPLES {
            surfaces.push((Box::new(move |pair| matern(pair.squared_distances[factor] / 0.1).0), 15.0));
        }
        surfaces.push((
            Box::new(move |pair| matern(pair.squared_distances[factor] / 2.0).0 + 0.05 * pair.trends[0]),
            15.0,
        ));
    }
    surfaces
}

/// The results as they are, and then shuffled as the design allows: within blocks, and whole plots as wholes.
/// Rows and columns allow no shuffle, so normal noise stands in.
fn arrangements(seen: &Observations) -> Vec<DVector<f64>> {
    let code = |name: &str, row: usize| {
        seen.groupings.iter().find(|it| it.name == name).map_or(0, |it| it.codes[row])
    };
    let mut blocks: BTreeMap<u32, BTreeMap<u32, Vec<usize>>> = BTreeMap::new();
    for row in 0..seen.values.len() {
        blocks.entry(code(PLACES[0], row)).or_default().entry(code(PLACES[1], row)).or_default().push(row);
    }
    let groups =
        |name: &str| crate::doe::evaluate::groups((0..seen.values.len()).map(|row| Some(code(name, row))));
    let members = [PLACES[0], PLACES[2], PLACES[3]].map(groups);
    let is_crossed = members[1..].iter().any(|groups| groups.len() > 1);
    // Crossed groupings that are out of balance take several sweeps.
    let sweeps = if is_crossed { 20 } else { 1 };
    let standardised = |mut values: DVector<f64>| {
        let size = values.amax();
        for rows in (0..sweeps).flat_map(|_| members.iter().flatten()) {
            let level = mean(&rows.iter().map(|&row| values[row]).collect::<Vec<_>>());
            rows.iter().for_each(|&row| values[row] -= level);
        }
        // What the groups account for leaves rounding error behind.
        values *= f64::from(values.amax() > 1e-13 * size);
        values /= values.amax().max(f64::MIN_POSITIVE);
        values.try_normalize(0.0).unwrap_or(values)
    };
    let centred = standardised(DVector::from_column_slice(&seen.values));
    let is_simulated = (is_crossed || centred.len() <= MOST_RUNS_FOR_NORMAL_NOISE)
        && blocks.values().all(|plots| plots.len() == 1);
    let mut alike: BTreeMap<(u32, usize), Vec<Vec<usize>>> = BTreeMap::new();
    for (block, plots) in blocks {
        plots.into_values().for_each(|plot| alike.entry((block, plot.len())).or_default().push(plot));
    }

    // The verdict on the same results should not change with the seed of the proposals.
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let shuffled = |_| {
        if is_simulated {
            return standardised(centred.map(|_| random.sample(StandardNormal)));
        }
        let mut values = centred.clone();
        for plots in alike.values() {
            let mut moved = plots.clone();
            moved.shuffle(&mut random);
            moved.iter_mut().for_each(|plot| plot.shuffle(&mut random));
            plots
                .iter()
                .flatten()
                .zip(moved.iter().flatten())
                .for_each(|(&to, &from)| values[to] = centred[from]);
        }
        values
    };
    std::iter::once(centred.clone()).chain((0..SHUFFLES).map(shuffled)).collect()
}
