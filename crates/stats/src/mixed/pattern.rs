//! Where the entries of `ZᵀZ` are stored, with room for what elimination fills in.
//!
//! Each level of each grouping is a node with a column for each of its effects. Nodes are eliminated
//! in order. Those with few later neighbours, as under nesting, keep sparse lists. From the first with
//! many, as where large factors cross, all that remain form one dense tail. Only the upper triangle is
//! stored, a line for each column.

use std::ops::Range;

use super::effects::Grouping;
use crate::{Fault, Result};

/// A node with more neighbouring columns than this is cheaper in the tail.
pub const MOST_NEIGHBOURS: usize = 256;
pub const LARGEST_TAIL: usize = 5000;

/// One grouping's columns, level by level.
pub struct Stage {
    pub start: usize,
    pub effects: usize,
    pub levels: usize,
    /// Its levels before the tail.
    pub nodes: Vec<Node>,
}

impl Stage {
    pub fn columns(&self) -> Range<usize> {
        self.start..self.start + self.effects * self.levels
    }
}

pub struct Node {
    pub column: usize,
    /// Where its lines start. Each holds the node's own columns and then its neighbours.
    pub offset: usize,
    neighbours: Range<usize>,
    targets: usize,
}

pub struct Pattern {
    pub stages: Vec<Stage>,
    /// The number of columns.
    pub size: usize,
    /// The first column of the dense tail.
    pub tail: usize,
    pub entries: usize,
    neighbours: Vec<u32>,
    /// For each column, the place of its line, less the first column that the line holds.
    lines: Vec<usize>,
    /// For each node, the places of the products of its neighbours, where those are outside the tail.
    targets: Vec<u32>,
    /// For each two groupings, each row's later level as a column along the earlier level's lines.
    crossings: Vec<Vec<u32>>,
}

/// Two of the effects that every row has, and where their product belongs.
pub struct Pair<'a> {
    pub is_diagonal: bool,
    values: [Option<&'a [f64]>; 2],
    codes: &'a [u32],
    /// The first effect's line at each level, moved on to the second effect.
    lines: Vec<usize>,
    along: Option<&'a [u32]>,
}

impl Pair<'_> {
    #[inline]
    pub fn value(&self, row: usize) -> f64 {
        self.values[0].map_or(1.0, |values| values[row]) * self.values[1].map_or(1.0, |values| values[row])
    }

    #[inline]
    pub fn place(&self, row: usize) -> usize {
        self.lines[self.codes[row] as usize] + self.along.map_or(0, |along| along[row] as usize)
    }
}

impl Pattern {
    pub fn new(groupings: &[Grouping]) -> Result<Self> {
        let (mut stages, mut size) = (Vec::new(), 0);
        for grouping in groupings {
            let stage = Stage {
                start: size,
                effects: grouping.columns.len(),
                levels: grouping.partition.groups(),
                nodes: Vec::new(),
            };
            size = stage.columns().end;
            stages.push(stage);
        }
        let mut pattern = Self {
            stages,
            size,
            tail: 0,
            entries: 0,
            neighbours: Vec::new(),
            lines: Vec::new(),
            targets: Vec::new(),
            crossings: Vec::new(),
        };
        pattern.add_sparse_nodes(groupings);
        let width = size - pattern.tail;
        if width > LARGEST_TAIL {
            return Err(Fault::LimitExceeded.error(
                format!("Beyond the largest grouping, {width} random effects cross each other. The limit is {LARGEST_TAIL}."),
                "Leave out one of the crossed groupings or its slopes, or analyse part of the table.",
            ));
        }
        pattern.lines.extend((0..width).map(|line| pattern.entries + line * width - pattern.tail));
        pattern.entries += width * width;
        pattern.add_targets();
        for (index, first) in groupings.iter().enumerate() {
            for (later, second) in groupings.iter().enumerate().skip(index + 1) {
                let column = |stage: usize, code: u32| {
                    pattern.stages[stage].start + code as usize * pattern.stages[stage].effects
                };
                let levels = first.partition.codes().iter().zip(second.partition.codes());
                let crossing =
                    levels.map(|(&a, &b)| pattern.along(column(index, a), column(later, b)) as u32).collect();
                pattern.crossings.push(crossing);
            }
        }
        Ok(pattern)
    }

    /// Symbolic elimination: a node's later neighbours become neighbours of the first among them.
    fn add_sparse_nodes(&mut self, groupings: &[Grouping]) {
        let mut inherited: Vec<Vec<Range<usize>>> =
            vec![Vec::new(); self.size - self.stages[0].columns().end];
        let first_inheritor = self.stages[0].columns().end;
        let mut listed_by = vec![usize::MAX; self.size];
        for (index, grouping) in groupings.iter().enumerate() {
            let Stage { start, effects, levels, .. } = self.stages[index];
            let members = if index + 1 < groupings.len() {
                grouping.partition.members()
            } else {
                vec![Vec::new(); levels]
            };
            for (level, rows) in members.iter().enumerate() {
                let column = start + level * effects;
                let mut found = Vec::new();
                let mut list = |other: usize| {
                    if other >= column + effects && std::mem::replace(&mut listed_by[other], column) != column
                    {
                        found.push(other as u32);
                    }
                };
                for (later, stage) in groupings.iter().zip(&self.stages).skip(index + 1) {
                    for &row in rows {
                        let first =
                            stage.start + later.partition.codes()[row as usize] as usize * stage.effects;
                        (first..first + stage.effects).for_each(&mut list);
                    }
                }
                for child in column.checked_sub(first_inheritor).map_or(&[][..], |at| &inherited[at]) {
                    self.neighbours[child.clone()].iter().for_each(|&other| list(other as usize));
                }
                if index > 0
                    && (found.len() > MOST_NEIGHBOURS
                        || found.len() > 8 && 3 * found.len() > self.size - column)
                {
                    return;
                }
                found.sort_unstable();
                let neighbours = self.neighbours.len()..self.neighbours.len() + found.len();
                if let Some(&parent) = found.first() {
                    inherited[parent as usize - first_inheritor].push(neighbours.clone());
                }
                let length = effects + found.len();
                self.lines.extend((0..effects).map(|effect| self.entries + effect * length - column));
                self.stages[index].nodes.push(Node { column, offset: self.entries, neighbours, targets: 0 });
                self.neighbours.extend(found);
                self.entries += effects * length;
                self.tail = column + effects;
            }
        }
    }

    fn add_targets(&mut self) {
        let mut targets = Vec::new();
        for stage in 0..self.stages.len() {
            for node in 0..self.stages[stage].nodes.len() {
                self.stages[stage].nodes[node].targets = targets.len();
                let neighbours = &self.neighbours[self.stages[stage].nodes[node].neighbours.clone()];
                for (at, &first) in
                    neighbours.iter().enumerate().take_while(|&(_, &first)| (first as usize) < self.tail)
                {
                    // Both lists are sorted, and the line has every column that the node has.
                    let (line, own_end, later) = self.line_of(first as usize);
                    let mut passed = 0;
                    for &second in &neighbours[at..] {
                        let mut along = second as usize;
                        if along >= own_end {
                            passed += later[passed..].iter().take_while(|&&other| other < second).count();
                            along = own_end + passed;
                        }
                        targets.push((line + along) as u32);
                    }
                }
            }
        }
        self.targets = targets;
    }

    /// For a column before the tail: its entry in `lines`, the end of its node's own columns, and the node's neighbours.
    fn line_of(&self, column: usize) -> (usize, usize, &[u32]) {
        let stage = &self.stages[self.stages.partition_point(|stage| stage.start <= column) - 1];
        let node = &stage.nodes[(column - stage.start) / stage.effects];
        (self.lines[column], node.column + stage.effects, self.neighbours(node))
    }

    /// What to add to the `first` column's entry in `lines` to reach its product with a column of a later node.
    fn along(&self, first: usize, second: usize) -> usize {
        if first >= self.tail {
            return second;
        }
        let (_, own_end, later) = self.line_of(first);
        own_end + later.partition_point(|&other| (other as usize) < second)
    }

    /// The later columns that a node has products with.
    pub fn neighbours(&self, node: &Node) -> &[u32] {
        &self.neighbours[node.neighbours.clone()]
    }

    /// For each neighbour of a node, the places of its products with itself and each later neighbour:
    /// a base, and a list of offsets from it.
    pub fn fill(&self, node: &Node) -> impl Iterator<Item = (usize, &[u32])> {
        let (neighbours, mut targets) = (self.neighbours(node), &self.targets[node.targets..]);
        neighbours.iter().enumerate().map(move |(at, &first)| {
            if first as usize >= self.tail {
                return (self.lines[first as usize], &neighbours[at..]);
            }
            let own;
            (own, targets) = targets.split_at(neighbours.len() - at);
            (0, own)
        })
    }

    /// The place of a column's product with itself.
    pub fn diagonal(&self, column: usize) -> usize {
        self.lines[column] + column
    }

    /// Where the tail is stored. Read by columns, its lower triangle is the valid one.
    pub fn tail_entries(&self) -> Range<usize> {
        self.entries - (self.size - self.tail).pow(2)..self.entries
    }

    /// Visits each pair of a row's effects once.
    pub fn for_each_pair(&self, groupings: &[Grouping], mut visit: impl FnMut(&Pair)) {
        let mut crossings = self.crossings.iter();
        for (index, (first, stage)) in groupings.iter().zip(&self.stages).enumerate() {
            for (later, second) in groupings.iter().enumerate().skip(index) {
                let along = if later > index { crossings.next().map(Vec::as_slice) } else { None };
                for (a, left) in first.columns.iter().enumerate() {
                    for (b, right) in
                        second.columns.iter().enumerate().skip(if along.is_none() { a } else { 0 })
                    {
                        let line =
                            |node: usize| self.lines[node + a] + b + if along.is_none() { node } else { 0 };
                        visit(&Pair {
                            is_diagonal: along.is_none() && a == b,
                            values: [left.as_deref(), right.as_deref()],
                            codes: first.partition.codes(),
                            lines: stage.columns().step_by(stage.effects).map(line).collect(),
                            along,
                        });
                    }
                }
            }
        }
    }
}
