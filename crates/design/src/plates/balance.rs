//! Improves an arrangement by random swaps, none of which can undo the balance that it started with.

use rand::{Rng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use yates_table::structure::Partition;

const SWAPS_PER_ITEM: usize = 30;
const FEWEST_SWAPS: usize = 4000;

/// How often each level, such as a treatment, lies in each place, such as a row.
#[derive(Default)]
pub(super) struct Tally {
    /// By item.
    levels: Vec<u32>,
    /// By slot.
    places: Vec<u32>,
    width: usize,
    counts: Vec<i32>,
}

impl Tally {
    pub fn empty(levels: usize, places: usize) -> Self {
        Self { width: places, counts: vec![0; levels * places], ..Self::default() }
    }

    pub fn of(levels: &Partition, places: &Partition) -> Self {
        let mut tally = Self::empty(levels.groups(), places.groups());
        tally.turn_to(levels.codes().to_vec(), places.codes().to_vec());
        tally
    }

    /// Takes up other items and slots. What was counted so far stays counted.
    pub fn turn_to(&mut self, levels: Vec<u32>, places: Vec<u32>) {
        (self.levels, self.places) = (levels, places);
    }

    fn cell(&self, item: usize, slot: usize) -> usize {
        self.levels[item] as usize * self.width + self.places[slot] as usize
    }

    fn add(&mut self, item: usize, slot: usize, change: i32) {
        let cell = self.cell(item, slot);
        self.counts[cell] += change;
    }

    /// For each of two items that swap slots, half the change in the sum of its level's squared counts.
    fn changes(&self, [a, b]: [usize; 2], [first, second]: [usize; 2]) -> [i32; 2] {
        if self.levels[a] == self.levels[b] || self.places[first] == self.places[second] {
            return [0, 0];
        }
        let moving =
            |item, from, to| self.counts[self.cell(item, to)] - self.counts[self.cell(item, from)] + 1;
        [moving(a, first, second), moving(b, second, first)]
    }
}

/// The items in random order, but with those of one group next to each other.
pub(super) fn in_runs(groups: &Partition, random: &mut ChaCha8Rng) -> Vec<usize> {
    let mut runs = groups.members();
    runs.shuffle(random);
    runs.iter_mut().for_each(|run| run.shuffle(random));
    runs.into_iter().flatten().map(|item| item as usize).collect()
}

/// `items` holds the item in each slot. In the first `strict` tallies, a level only ever moves to a place
/// that has fewer of it, so its range cannot grow. Over all the tallies, no swap makes things less even.
pub(super) fn improve(items: &mut [usize], tallies: &mut [Tally], strict: usize, random: &mut ChaCha8Rng) {
    for tally in tallies.iter_mut() {
        items.iter().enumerate().for_each(|(slot, &item)| tally.add(item, slot, 1));
    }
    let count = items.len();
    for _ in 0..(count * SWAPS_PER_ITEM).max(FEWEST_SWAPS.min(count * count * 10)) {
        // Drawn as u32, so that 32-bit and 64-bit machines agree.
        let slots = [(); 2].map(|()| random.random_range(0..count as u32) as usize);
        let pair = slots.map(|slot| items[slot]);
        let changes = |tally: &Tally| tally.changes(pair, slots);
        if tallies[..strict].iter().flat_map(changes).any(|change| change > 0)
            || tallies.iter().flat_map(changes).sum::<i32>() > 0
        {
            continue;
        }
        for tally in tallies.iter_mut() {
            for (item, from, to) in [(pair[0], slots[0], slots[1]), (pair[1], slots[1], slots[0])] {
                tally.add(item, from, -1);
                tally.add(item, to, 1);
            }
        }
        items.swap(slots[0], slots[1]);
    }
}
