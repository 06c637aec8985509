//! Gives each unit its treatments: at random, and as evenly as the units that hold it allow.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::{Grid, incomplete};
use crate::experiment::{TreatmentKind, UnitKind};

pub(super) fn assign(grid: &mut Grid, node: usize, random: &mut ChaCha8Rng) {
    let (structure, treatments) = (grid.structure, &grid.structure.experiment.treatments);
    let applied = &structure.nodes[node].treatments;
    let (Some(count), Some(kinds), false) =
        (structure.nodes[node].count, structure.combinations(applied), applied.is_empty())
    else {
        return;
    };
    // One row of each holder. The node's members are numbered holder by holder.
    let holders: Vec<usize> = grid.first_rows(node).into_iter().step_by(count).collect();
    let sets = match structure.nodes[node].parents[..] {
        _ if treatments[applied[0]].is(TreatmentKind::Repeated) => vec![(0..kinds).collect(); holders.len()],
        [first, second] if count % kinds != 0 => {
            crossed(grid, [first, second], &holders, (count, kinds), random)
        }
        _ => nested(grid, node, &holders, (count, kinds), random),
    };
    let mut stride = 1;
    for &treatment in applied.iter().rev() {
        let levels = treatments[treatment].levels.len();
        grid.levels[treatment] =
            grid.for_rows(node, |member| sets[member / count][member % count] / stride % levels);
        stride *= levels;
    }
}

fn grouped(keys: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    keys.enumerate().for_each(|(index, key)| groups.entry(key).or_default().push(index));
    groups.into_values().collect()
}

/// Each holder gets whole sets of the treatments. What is left over is balanced among holders that were treated alike.
fn nested(
    grid: &Grid,
    node: usize,
    holders: &[usize],
    (count, kinds): (usize, usize),
    random: &mut ChaCha8Rng,
) -> Vec<Vec<usize>> {
    let mut earlier = grid.structure.treatments_of(node);
    earlier.retain(|treatment| !grid.structure.nodes[node].treatments.contains(treatment));
    let mut sets = vec![Vec::new(); holders.len()];
    for alike in grouped(holders.iter().map(|&row| grid.combination(&earlier, row))) {
        for (&holder, extra) in
            alike.iter().zip(incomplete::blocks(kinds, alike.len(), count % kinds, random))
        {
            sets[holder] = (0..count - count % kinds).map(|place| place % kinds).chain(extra).collect();
            sets[holder].shuffle(random);
        }
    }
    sets
}

/// Latin squares. Over periods they are Williams's, in which each treatment follows each other equally often.
fn crossed(
    grid: &Grid,
    mut sides: [usize; 2],
    holders: &[usize],
    (count, kinds): (usize, usize),
    random: &mut ChaCha8Rng,
) -> Vec<Vec<usize>> {
    let structure = grid.structure;
    sides.sort_by_key(|&side| structure.nodes[side].kind == UnitKind::Period);
    let is_timed = structure.nodes[sides[1]].kind == UnitKind::Period;
    let [rows, columns] =
        sides.map(|side| ranks(grid, side, structure.nodes[side].kind == UnitKind::Period, random));
    let mut labels: Vec<usize> = (0..kinds).collect();
    labels.shuffle(random);
    let set = |&holder: &usize| {
        let (row, column) = (
            rows[grid.members[sides[0]][holder] as usize],
            columns[grid.members[sides[1]][holder] as usize] % kinds,
        );
        // 0, 1, -1, 2, -2 and so on. An odd number of treatments needs the mirror image too.
        let step = if column % 2 == 1 { column.div_ceil(2) } else { kinds - column / 2 };
        let step = match is_timed {
            true if kinds % 2 == 1 && row / kinds % 2 == 1 => kinds - step,
            true => step,
            false => column,
        };
        let mut set: Vec<usize> = (0..count).map(|place| labels[(row + step + place) % kinds]).collect();
        set.shuffle(random);
        set
    };
    holders.iter().map(set).collect()
}

/// A place for each one of a node, such that those with the same holder and treatments stand together.
fn ranks(grid: &Grid, node: usize, in_order: bool, random: &mut ChaCha8Rng) -> Vec<usize> {
    let (first_rows, treatments) = (grid.first_rows(node), grid.structure.treatments_of(node));
    let count = grid.structure.nodes[node].count.unwrap_or(1);
    let mut order: Vec<usize> = (0..first_rows.len()).collect();
    if !in_order {
        order.shuffle(random);
        order.sort_by_key(|&member| (member / count, grid.combination(&treatments, first_rows[member])));
    }
    let mut ranks = vec![0; order.len()];
    order.into_iter().enumerate().for_each(|(rank, member)| ranks[member] = rank);
    ranks
}
