//! Regular two-level fractions. A factor's column is the set of base factors whose product it is, as bits.

use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::doe::Space;

/// The work that one search may do, in steps of its innermost loop.
const EFFORT: usize = 60_000_000;
const MOST_STARTS: usize = 400;

/// For each length from 0, how many sets of so many columns have a constant product.
pub(super) fn word_lengths(base: usize, columns: &[u64]) -> Vec<u64> {
    let mut counts = Counts::new(base, columns.len());
    columns.iter().for_each(|&column| counts.add(column as usize));
    counts.0.iter().map(|products| products[0]).collect()
}

/// For each size of set, how many sets of the columns so far have each product.
#[derive(Clone)]
struct Counts(Vec<Vec<u64>>);

impl Counts {
    fn new(base: usize, longest: usize) -> Self {
        let mut counts = vec![vec![0; 1 << base]; longest + 1];
        counts[0][0] = 1;
        Self(counts)
    }

    fn add(&mut self, column: usize) {
        (1..self.0.len()).rev().for_each(|size| self.step(size, column, u64::wrapping_add));
    }

    fn remove(&mut self, column: usize) {
        (1..self.0.len()).for_each(|size| self.step(size, column, u64::wrapping_sub));
    }

    fn step(&mut self, size: usize, column: usize, change: impl Fn(u64, u64) -> u64) {
        let (smaller, own) = self.0.split_at_mut(size);
        own[0]
            .iter_mut()
            .enumerate()
            .for_each(|(product, count)| *count = change(*count, smaller[size - 1][product ^ column]));
    }

    /// The words of each length that this column would add.
    fn cost(&self, column: usize) -> impl Iterator<Item = u64> + '_ {
        self.0.iter().map(move |products| products[column])
    }
}

/// The columns of the fraction with the least aberration that exchanges from many starts find, the base
/// factors first. Half the starts keep to columns of odd weight, whose fractions have no word of length 3.
pub(super) fn least_aberration(base: usize, factors: usize) -> Vec<u64> {
    let runs = 1usize << base;
    let longest = factors.min(base + 2);
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut start = Counts::new(base, longest);
    (0..base).for_each(|factor| start.add(1 << factor));
    let mut best: Option<(Vec<u64>, Vec<usize>)> = None;
    let work = 8 * runs * longest * (factors - base).max(1);
    for attempt in 0..(EFFORT / work).clamp(4, MOST_STARTS) {
        let is_odd_only = attempt % 2 == 1 && 2 * factors <= runs;
        let mut pool: Vec<usize> = (1..runs)
            .filter(|it| it.count_ones() > 1 && (!is_odd_only || it.count_ones() % 2 == 1))
            .collect();
        pool.shuffle(&mut random);
        let mut counts = start.clone();
        let cheapest = |counts: &Counts, pool: &[usize]| {
            (0..pool.len()).min_by(|&a, &b| counts.cost(pool[a]).cmp(counts.cost(pool[b])))
        };
        // A few columns at random and the rest greedily, so that starts differ.
        let mut chosen = Vec::new();
        for place in 0..factors - base {
            let pick = if place < attempt / 2 % 4 { 0 } else { cheapest(&counts, &pool).unwrap_or(0) };
            chosen.push(pool.swap_remove(pick));
            counts.add(chosen[place]);
        }
        let mut has_improved = true;
        while std::mem::take(&mut has_improved) {
            for column in &mut chosen {
                counts.remove(*column);
                if let Some(pick) =
                    cheapest(&counts, &pool).filter(|&pick| counts.cost(pool[pick]).lt(counts.cost(*column)))
                {
                    std::mem::swap(column, &mut pool[pick]);
                    has_improved = true;
                }
                counts.add(*column);
            }
        }
        let pattern: Vec<u64> = counts.cost(0).collect();
        if best.as_ref().is_none_or(|(least, _)| pattern < *least) {
            best = Some((pattern, chosen));
        }
    }
    let mut added = best.map(|(_, chosen)| chosen).unwrap_or_default();
    added.sort_by_key(|column| (column.count_ones(), *column));
    (0..base).map(|factor| 1 << factor).chain(added).map(|column| column as u64).collect()
}

/// The interactions, as sets of factors, to give up for `2^count` blocks of a full factorial. One block is a
/// fraction, so they are the words of the best such.
pub(super) fn blocking_words(factors: usize, count: usize) -> Vec<u64> {
    let base = factors - count;
    let columns: Vec<u64> = match factors < 1 << base {
        true => least_aberration(base, factors),
        // Some columns must repeat, and so some interactions of two factors are lost.
        false => (0..base)
            .map(|factor| 1 << factor)
            .chain((1..1u64 << base).filter(|it| it.count_ones() > 1))
            .cycle()
            .take(factors)
            .collect(),
    };
    (base..factors).map(|factor| columns[factor] | 1 << factor).collect()
}

/// Every product of these words, the empty one first.
pub(super) fn products(words: &[u64]) -> Vec<u64> {
    words.iter().fold(vec![0], |so_far, word| {
        so_far.iter().copied().chain(so_far.iter().map(|product| product ^ word)).collect()
    })
}

pub(super) fn spelt(space: &Space, word: u64) -> String {
    space
        .names()
        .enumerate()
        .filter(|(factor, _)| word >> factor & 1 == 1)
        .map(|(_, name)| name)
        .collect::<Vec<_>>()
        .join(":")
}
