//! How the rows of a table are grouped: partitions, and which of them nest in or cross which.

use rustc_hash::FxHashMap;

use crate::{
    Column, Factor, MISSING, Role, Values,
    factor::{encode, encode_dense, number_key},
};

/// Rows sorted into unnamed groups. It is a [`Factor`] without the cost of labels.
#[derive(Clone, Debug)]
pub struct Partition {
    codes: Vec<u32>,
    groups: usize,
}

impl From<&Factor> for Partition {
    fn from(factor: &Factor) -> Self {
        Self { codes: factor.codes().to_vec(), groups: factor.n_levels() }
    }
}

impl Partition {
    /// All rows in one group.
    pub fn whole(rows: usize) -> Self {
        Self { codes: vec![0; rows], groups: 1 }
    }

    /// A group for each distinct key.
    pub fn from_keys(keys: impl Iterator<Item = Option<u64>>) -> Self {
        let (codes, distinct) = encode(keys);
        Self { codes, groups: distinct.len() }
    }

    /// The combinations of these columns' values, in order of appearance. A gap is a value like any other.
    pub fn with_gaps<'c>(rows: usize, columns: impl IntoIterator<Item = &'c Column>) -> Self {
        columns.into_iter().fold(Self::whole(rows), |cells, column| {
            cells.cross(&Self::from_keys((0..rows).map(|row| key(column, row).or(Some(u64::MAX)))))
        })
    }

    /// The first row of each group.
    pub fn first_rows(&self) -> Vec<u32> {
        let mut first = vec![MISSING; self.groups];
        for (row, &code) in self.codes.iter().enumerate().rev().filter(|&(_, &code)| code != MISSING) {
            first[code as usize] = row as u32;
        }
        first
    }

    /// The values of each group that are not missing, in row order.
    pub fn split(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let mut groups = vec![Vec::new(); self.groups];
        for (&code, &value) in
            self.codes.iter().zip(values).filter(|&(&code, value)| code != MISSING && !value.is_nan())
        {
            groups[code as usize].push(value);
        }
        groups
    }

    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.groups];
        self.codes.iter().filter(|&&code| code != MISSING).for_each(|&code| sizes[code as usize] += 1);
        sizes
    }

    /// The rows of each group.
    pub fn members(&self) -> Vec<Vec<u32>> {
        let mut members: Vec<Vec<u32>> = self.sizes().into_iter().map(Vec::with_capacity).collect();
        for (row, &code) in self.codes.iter().enumerate().filter(|&(_, &code)| code != MISSING) {
            members[code as usize].push(row as u32);
        }
        members
    }

    /// The combinations that occur.
    pub fn cross(&self, other: &Self) -> Self {
        let width = other.groups as u64;
        let cell = |(&a, &b): (&u32, &u32)| {
            (a != MISSING && b != MISSING).then(|| u64::from(a) * width + u64::from(b))
        };
        let cells = self.codes.iter().zip(&other.codes).map(cell);
        let possible = self.groups as u64 * width;
        if possible > 4 * self.codes.len() as u64 {
            return Self::from_keys(cells);
        }
        let (codes, distinct) = encode_dense(cells, possible as usize, |cell| cell as usize);
        Self { codes, groups: distinct.len() }
    }

    /// Whether each of these groups lies within one group of `outer`.
    pub fn nests_in(&self, outer: &Self) -> bool {
        let mut homes = vec![MISSING; self.groups];
        self.codes.iter().zip(&outer.codes).filter(|&(&a, &b)| a != MISSING && b != MISSING).all(
            |(&a, &b)| {
                let home = &mut homes[a as usize];
                if *home == MISSING {
                    *home = b;
                }
                *home == b
            },
        )
    }

    /// How many sets these groups and the `other` ones fall into when those that share a row are linked.
    pub fn linked_sets(&self, other: &Self) -> usize {
        let mut parents: Vec<usize> = (0..self.groups + other.groups).collect();
        let mut sets = parents.len();
        for (&a, &b) in self.codes.iter().zip(&other.codes).filter(|&(&a, &b)| a != MISSING && b != MISSING) {
            let [a, b] = [a as usize, self.groups + b as usize].map(|mut node| {
                while parents[node] != node {
                    parents[node] = parents[parents[node]];
                    node = parents[node];
                }
                node
            });
            sets -= usize::from(a != b);
            parents[a] = b;
        }
        sets
    }

    /// Numbers the groups as `order` lists them.
    pub fn renumber(&mut self, order: &[usize]) {
        let mut numbers = vec![MISSING; self.groups];
        order.iter().enumerate().for_each(|(new, &old)| numbers[old] = new as u32);
        self.codes
            .iter_mut()
            .filter(|code| **code != MISSING)
            .for_each(|code| *code = numbers[*code as usize]);
    }

    pub fn same_as(&self, other: &Self) -> bool {
        self.groups == other.groups && self.nests_in(other)
    }

    /// Whether any group has more than one row.
    pub fn repeats(&self) -> bool {
        self.groups < self.codes.iter().filter(|&&code| code != MISSING).count()
    }
}

fn key(column: &Column, row: usize) -> Option<u64> {
    match column.values() {
        Values::Numbers(numbers) => number_key(numbers[row]),
        Values::Text(cells) | Values::Mixed { cells, .. } => {
            Some(cells.codes()[row]).filter(|&code| code != MISSING).map(u64::from)
        }
    }
}

/// Whether rows that share a value of `inner` always share one of `outer`. It stops at the first that do not.
pub fn column_nests(inner: &Column, outer: &Column) -> bool {
    let mut homes = FxHashMap::default();
    (0..inner.len())
        .filter_map(|row| key(inner, row).zip(key(outer, row)))
        .all(|(a, b)| *homes.entry(a).or_insert(b) == b)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// The two group the rows in the same way.
    Same,
    /// Each level of the first occurs with one level of the second.
    Nested,
    Contains,
    /// Every combination occurs.
    Crossed,
    PartlyCrossed,
}

impl Relation {
    pub fn between(first: &Partition, second: &Partition) -> Self {
        match (first.nests_in(second), second.nests_in(first)) {
            (true, true) => Self::Same,
            (true, false) => Self::Nested,
            (false, true) => Self::Contains,
            _ if first.cross(second).groups as u64 == first.groups as u64 * second.groups as u64 => {
                Self::Crossed
            }
            _ => Self::PartlyCrossed,
        }
    }
}

/// A numeric column with no more values than this can be a setting, such as a dose.
pub const MOST_SETTINGS: usize = 24;

/// Whether a column could sort rows into groups, because it holds labels or a few repeated settings.
/// A measurement is told apart within its first few cells.
pub fn could_group(column: &Column) -> bool {
    match column.values() {
        Values::Mixed { .. } => column.role() != Role::Number,
        Values::Text(labels) => column.role() != Role::FreeText && labels.n_levels() > 1,
        Values::Numbers(numbers) => {
            let present = || numbers.iter().filter(|number| !number.is_nan());
            let mut settings = Vec::new();
            present().all(|&number| number >= 0.0 && number == (number as u64) as f64)
                || present().all(|number| {
                    if !settings.contains(number) {
                        settings.push(*number);
                    }
                    settings.len() <= MOST_SETTINGS
                })
        }
    }
}

/// Whether groups are as even as a planned layout with a few losses, and more so than chance makes them.
pub fn is_regular(sizes: &[usize]) -> bool {
    let largest = sizes.iter().copied().max().unwrap_or(0);
    let rows: usize = sizes.iter().sum();
    rows as f64 >= 0.85 * (largest * sizes.len()) as f64
}
