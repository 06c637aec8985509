use std::{borrow::Cow, hash::Hash};

use rustc_hash::FxHashMap;

use crate::levels::{is_control, natural_key, number_label, standard_order};

/// The code of a missing cell.
pub const MISSING: u32 = u32::MAX;

/// Dictionary-coded labels. Every level occurs, and the reference level is the first.
#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    codes: Vec<u32>,
    levels: Vec<String>,
}

impl Factor {
    /// Takes distinct `levels` in any order and puts them in natural order, a control first.
    pub fn new(codes: Vec<u32>, levels: Vec<String>) -> Self {
        let order = standard_order(&levels);
        Self { codes, levels }.reordered(&order)
    }

    /// An empty label is a missing cell.
    pub fn from_labels<T: AsRef<str>>(labels: impl IntoIterator<Item = T>) -> Self {
        let keys =
            labels.into_iter().map(|label| Some(label.as_ref().to_owned()).filter(|text| !text.is_empty()));
        let (codes, levels) = encode(keys);
        Self::new(codes, levels)
    }

    /// Levels in ascending order. NaN is missing.
    pub fn from_numbers(numbers: &[f64]) -> Self {
        let (codes, keys) = encode(numbers.iter().map(|&number| number_key(number)));
        let distinct: Vec<f64> = keys.into_iter().map(|key| f64::from_bits(key.swap_bytes())).collect();
        let mut order: Vec<usize> = (0..distinct.len()).collect();
        order.sort_unstable_by(|&a, &b| distinct[a].total_cmp(&distinct[b]));
        Self { codes, levels: distinct.into_iter().map(number_label).collect() }.reordered(&order)
    }

    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    pub fn levels(&self) -> &[String] {
        &self.levels
    }

    pub fn n_levels(&self) -> usize {
        self.levels.len()
    }

    /// # Panics
    /// If the cell is missing.
    pub fn label(&self, row: usize) -> &str {
        &self.levels[self.codes[row] as usize]
    }

    /// The number of rows at each level.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.levels.len()];
        for &code in &self.codes {
            if let Some(count) = counts.get_mut(code as usize) {
                *count += 1;
            }
        }
        counts
    }

    /// The values of each level, in row order.
    pub fn split(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let mut groups: Vec<Vec<f64>> = self.counts().into_iter().map(Vec::with_capacity).collect();
        for (&code, &value) in self.codes.iter().zip(values) {
            if let Some(group) = groups.get_mut(code as usize) {
                group.push(value);
            }
        }
        groups
    }

    /// These rows alone, without the levels that they lack. [`MISSING`] gives a missing cell.
    pub fn select(&self, rows: &[u32]) -> Self {
        let codes =
            rows.iter().map(|&row| self.codes.get(row as usize).copied().unwrap_or(MISSING)).collect();
        let selected = Self { codes, levels: self.levels.clone() };
        let counts = selected.counts();
        selected.reordered(&(0..counts.len()).filter(|&level| counts[level] > 0).collect::<Vec<_>>())
    }

    /// The same labels with level number `reference` moved to the front, and the rest in natural order.
    pub fn with_reference(self, reference: usize) -> Self {
        let mut order: Vec<usize> = (0..self.levels.len()).collect();
        order[..=reference].rotate_right(1);
        // A control that no longer leads goes back to its natural place.
        if reference > 0 && is_control(&self.levels[0]) {
            order[1..].sort_by_cached_key(|&index| natural_key(&self.levels[index]));
        }
        self.reordered(&order)
    }

    /// The combinations that occur, named like `A, low`, with this factor varying slowest.
    pub fn cross(&self, other: &Self) -> Self {
        let pairs = self.codes.iter().zip(&other.codes);
        let pairs = pairs.map(|(&a, &b)| (a != MISSING && b != MISSING).then_some((a, b)));
        let (across, slots) = (other.n_levels(), self.n_levels().saturating_mul(other.n_levels()));
        let (codes, cells) = if slots <= self.codes.len() {
            encode_dense(pairs, slots, |(a, b)| a as usize * across + b as usize)
        } else {
            encode(pairs)
        };
        let mut order: Vec<usize> = (0..cells.len()).collect();
        order.sort_unstable_by_key(|&cell| cells[cell]);
        let name = |&(a, b): &(u32, u32)| [&*self.levels[a as usize], &*other.levels[b as usize]].join(", ");
        Self { codes, levels: cells.iter().map(name).collect() }.reordered(&order)
    }

    /// All of `factors` crossed, or `None` if there are none.
    pub fn cross_all<'a>(factors: impl IntoIterator<Item = &'a Self>) -> Option<Cow<'a, Self>> {
        factors.into_iter().map(Cow::Borrowed).reduce(|cells, factor| Cow::Owned(cells.cross(&factor)))
    }

    /// Keeps the levels that `order` lists, in that order.
    fn reordered(mut self, order: &[usize]) -> Self {
        if order.iter().copied().eq(0..self.levels.len()) {
            return self;
        }
        let mut recoded = vec![MISSING; self.levels.len()];
        for (new, &old) in order.iter().enumerate() {
            recoded[old] = new as u32;
        }
        for code in &mut self.codes {
            *code = recoded.get(*code as usize).copied().unwrap_or(MISSING);
        }
        // In place, since there may be millions. Each swap takes one level to where it belongs.
        for place in 0..recoded.len() {
            while recoded[place] != MISSING && recoded[place] as usize != place {
                let home = recoded[place] as usize;
                self.levels.swap(place, home);
                recoded.swap(place, home);
            }
        }
        self.levels.truncate(order.len());
        self
    }
}

/// As [`encode`], with no hashing, where each key has its own one of a few `slots`.
pub(crate) fn encode_dense<K: Copy>(
    keys: impl Iterator<Item = Option<K>>,
    slots: usize,
    slot: impl Fn(K) -> usize,
) -> (Vec<u32>, Vec<K>) {
    let (mut seen, mut distinct) = (vec![MISSING; slots], Vec::new());
    let mut code_of = |key: K| {
        let code = &mut seen[slot(key)];
        if *code == MISSING {
            *code = distinct.len() as u32;
            distinct.push(key);
        }
        *code
    };
    let codes = keys.map(|key| key.map_or(MISSING, &mut code_of)).collect();
    (codes, distinct)
}

/// Adding zero folds -0 into 0. Swapping puts the bits that vary where the hash uses them best.
pub(crate) fn number_key(number: f64) -> Option<u64> {
    (!number.is_nan()).then(|| (number + 0.0).to_bits().swap_bytes())
}

/// Each key's code, and the distinct keys in order of first appearance.
pub(crate) fn encode<K: Hash + Eq + Clone>(keys: impl Iterator<Item = Option<K>>) -> (Vec<u32>, Vec<K>) {
    let (mut seen, mut distinct) = (FxHashMap::default(), Vec::new());
    let mut code_of = |key: K| {
        *seen.entry(key).or_insert_with_key(|key| {
            distinct.push(key.clone());
            distinct.len() as u32 - 1
        })
    };
    let codes = keys.map(|key| key.map_or(MISSING, &mut code_of)).collect();
    (codes, distinct)
}
