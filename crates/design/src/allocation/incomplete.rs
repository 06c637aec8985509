//! Blocks that are too small for every treatment.

use rand::{Rng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

/// Above this, the table of pairs is too large to be worth keeping.
const MOST_BALANCED_TREATMENTS: usize = 500;
const MOST_STEPS: usize = 2_000_000;

/// `count` blocks of `size` different treatments. Replication differs by one at most, and pairs of
/// treatments meet as equally often as a search by swaps can make them.
pub(super) fn blocks(
    treatments: usize,
    count: usize,
    size: usize,
    random: &mut ChaCha8Rng,
) -> Vec<Vec<usize>> {
    let mut labels: Vec<usize> = (0..treatments).collect();
    labels.shuffle(random);
    // Each pass through the treatments starts one further on, which links the blocks of different passes.
    let pass = (1..=count).find(|blocks| (blocks * size).is_multiple_of(treatments)).unwrap_or(count);
    let block = |index: usize| {
        (0..size).map(|place| labels[(index * size + place + index / pass.max(1)) % treatments]).collect()
    };
    let mut blocks: Vec<Vec<usize>> = (0..count).map(block).collect();
    if size > 1 && count > 1 && treatments <= MOST_BALANCED_TREATMENTS {
        even_out(&mut blocks, treatments, random);
    }
    blocks.shuffle(random);
    blocks
}

/// Lowers the sum of squares of how often each pair meets.
fn even_out(blocks: &mut [Vec<usize>], treatments: usize, random: &mut ChaCha8Rng) {
    let size = blocks[0].len();
    let mut meetings = vec![0i64; treatments * treatments];
    // Adds or takes away the meetings of one treatment in its block, and returns the change in the sum.
    let mut tally = |block: &[usize], own: usize, change: i64| -> i64 {
        let others = block.iter().filter(|&&other| other != own);
        others
            .map(|&other| {
                let met = &mut meetings[own.min(other) * treatments + own.max(other)];
                *met += change;
                2 * *met * change - 1
            })
            .sum()
    };
    for block in blocks.iter() {
        (0..size).for_each(|place| _ = tally(&block[..place], block[place], 1));
    }
    let places = blocks.len() * size;
    for _ in 0..(1000 * places).min(MOST_STEPS / size) {
        let mut pick = || {
            (
                random.random_range(0..blocks.len() as u32) as usize,
                random.random_range(0..size as u32) as usize,
            )
        };
        let ((first, here), (second, there)) = (pick(), pick());
        if blocks[first].contains(&blocks[second][there]) || blocks[second].contains(&blocks[first][here]) {
            continue;
        }
        let mut swap = || {
            let (one, other) = (blocks[first][here], blocks[second][there]);
            let lost = tally(&blocks[first], one, -1) + tally(&blocks[second], other, -1);
            (blocks[first][here], blocks[second][there]) = (other, one);
            lost + tally(&blocks[first], other, 1) + tally(&blocks[second], one, 1)
        };
        if swap() > 0 {
            swap();
        }
    }
}
