//! An order for the levels of the second grouping that keeps more of them out of the dense tail.

use yates_table::structure::Partition;

use super::pattern::{LARGEST_TAIL, MOST_NEIGHBOURS};

/// With fewer levels, a dense factorisation costs next to nothing.
const FEWEST_LEVELS: usize = 128;

/// Renumbers `second` by minimum degree. Two of its levels are neighbours if they share a level of
/// `first`, and eliminating a level makes neighbours of all its own.
pub fn by_minimum_degree(first: &Partition, second: &mut Partition) {
    let levels = second.groups();
    if !(FEWEST_LEVELS..=2 * LARGEST_TAIL).contains(&levels) || first.nests_in(second) {
        return;
    }
    let words = levels.div_ceil(64);
    let mut neighbours = vec![vec![0u64; words]; levels];
    let join =
        |set: &mut [u64], other: &[u64]| set.iter_mut().zip(other).for_each(|(word, more)| *word |= more);
    for rows in first.members() {
        let mut shared = vec![0u64; words];
        let members = || rows.iter().map(|&row| second.codes()[row as usize] as usize);
        members().for_each(|level| shared[level / 64] |= 1 << (level % 64));
        members().for_each(|level| join(&mut neighbours[level], &shared));
    }
    let count = |set: &[u64]| set.iter().map(|word| word.count_ones() as usize).sum::<usize>();
    let mut degrees: Vec<usize> = neighbours.iter().map(|set| count(set)).collect();
    let (mut left, mut order): (Vec<usize>, Vec<usize>) = ((0..levels).collect(), Vec::new());
    while let Some(place) = (0..left.len())
        .min_by_key(|&place| degrees[left[place]])
        .filter(|&place| degrees[left[place]] <= MOST_NEIGHBOURS)
    {
        let level = left.swap_remove(place);
        let (own, bit) = (std::mem::take(&mut neighbours[level]), 1 << (level % 64));
        for &other in left.iter().filter(|&&other| own[other / 64] >> (other % 64) & 1 == 1) {
            join(&mut neighbours[other], &own);
            neighbours[other][level / 64] &= !bit;
            degrees[other] = count(&neighbours[other]);
        }
        order.push(level);
    }
    order.extend(left);
    second.renumber(&order);
}
