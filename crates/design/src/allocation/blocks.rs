//! Shares units out among days, operators and the like.

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use yates_protocol::format::counted;
use yates_stats::{Fault, Result};

use super::{Grid, Part, Variable};
use crate::experiment::Arrangement;

pub(super) fn share_out(grid: &Grid, random: &mut ChaCha8Rng) -> Result<Vec<Variable>> {
    let structure = grid.structure;
    let mut shared: Vec<Variable> = Vec::new();
    for block in structure.experiment.blocks.iter().filter(|block| block.is_planned()) {
        let (Some(node), Some(count)) = (structure.held_by(block), block.count.map(|count| count as usize))
        else {
            continue;
        };
        let (first_rows, treatments) = (grid.first_rows(node), structure.treatments_of(node));
        if count > first_rows.len() {
            return Err(Fault::InvalidArgument.error(
                format!(
                    "There are {}, but only {} to share among them.",
                    counted(count, &block.name),
                    counted(first_rows.len(), &structure.nodes[node].name)
                ),
                "Lower the block's count, or name a smaller unit under 'holds'.",
            ));
        }
        let cells: Vec<usize> = first_rows.iter().map(|&row| grid.combination(&treatments, row)).collect();
        let mut order: Vec<usize> = (0..cells.len()).collect();
        order.shuffle(random);
        let mut levels = vec![0; cells.len()];
        if block.arrangement == Some(Arrangement::ByTreatment) {
            order.sort_by_key(|&member| cells[member]);
            order.iter().enumerate().for_each(|(rank, &member)| levels[member] = rank * count / cells.len());
        } else {
            // Dealt like cards, one treatment after another, so each level gets its share of each.
            let earlier = |member: usize| {
                shared.iter().map(|block| block.codes[first_rows[member]]).collect::<Vec<_>>()
            };
            order.sort_by_cached_key(|&member| (cells[member], earlier(member)));
            let mut labels: Vec<usize> = (0..count).collect();
            labels.shuffle(random);
            let mut next = 0;
            for alike in order.chunk_by(|&a, &b| cells[a] == cells[b]) {
                alike.iter().zip(next..).for_each(|(&member, turn)| levels[member] = labels[turn % count]);
                // After whole rounds the next treatment starts further on, which makes Latin squares.
                next += if alike.len() % count == 0 { shared.len() } else { alike.len() };
            }
            for earlier in &shared {
                let others: Vec<usize> = first_rows.iter().map(|&row| earlier.codes[row] as usize).collect();
                cross(&mut levels, count, &others, order.chunk_by(|&a, &b| cells[a] == cells[b]));
            }
        }
        shared.push(Variable::numbered(
            &block.name,
            Part::Block,
            grid.for_rows(node, |member| levels[member]),
        ));
    }
    Ok(shared)
}

/// Swaps levels among units that are treated alike, until they are spread evenly over an earlier block's.
fn cross<'m>(
    levels: &mut [usize],
    count: usize,
    others: &[usize],
    alike: impl Iterator<Item = &'m [usize]> + Clone,
) {
    const MOST_PASSES: usize = 4;
    const MOST_PARTNERS: usize = 50;
    let mut together = vec![vec![0i64; count]; others.iter().max().map_or(0, |last| last + 1)];
    others.iter().zip(levels.iter()).for_each(|(&other, &level)| together[other][level] += 1);
    for members in std::iter::repeat_n(alike, MOST_PASSES).flatten() {
        for (place, &first) in members.iter().enumerate() {
            for &second in members[place + 1..].iter().take(MOST_PARTNERS) {
                let (a, b, x, y) = (others[first], others[second], levels[first], levels[second]);
                if together[a][x] + together[b][y] > together[a][y] + together[b][x] + 2 {
                    for (other, level, change) in [(a, x, -1), (b, y, -1), (a, y, 1), (b, x, 1)] {
                        together[other][level] += change;
                    }
                    levels.swap(first, second);
                }
            }
        }
    }
}
