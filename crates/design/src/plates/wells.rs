//! Where each strip and each control goes on its plate.

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use yates_stats::Result;
use yates_table::structure::Partition;

use super::{
    Content, Well,
    area::Area,
    balance::{Tally, improve, in_runs},
    invalid,
    items::{Items, numbered},
};

#[derive(Clone, Copy)]
enum Piece {
    Strip(u32),
    /// Which control, and how many wells of it.
    Control(usize, usize),
    Gap,
}

/// A rectangle of slots, each of which takes one piece.
#[derive(Clone, Copy)]
struct Block {
    lines: usize,
    tiles: usize,
    /// Where it starts along a line, and the wells to a slot.
    start: usize,
    step: usize,
}

pub(super) struct Placer<'i> {
    area: Area,
    items: &'i Items,
    combinations: Partition,
    strip_length: usize,
    controls: Vec<Piece>,
    /// Whether the controls go in the wells that are left at the ends of the lines.
    has_side_controls: bool,
    /// Of lines, places along them, and edges, over all plates so far. Each plate makes up for the others.
    history: Vec<Tally>,
}

impl<'i> Placer<'i> {
    pub fn new(area: Area, items: &'i Items, strip_length: usize, controls: usize, each: usize) -> Self {
        let has_side_controls = controls > 0 && area.length % strip_length * area.lines >= controls * each;
        let parts = if has_side_controls { each } else { each.div_ceil(strip_length) };
        let pieces = |control| (0..parts).map(move |part| Piece::Control(control, (each + part) / parts));
        let combinations = items.combinations();
        let levels = combinations.groups() + controls + 1;
        Self {
            history: [area.lines, area.length, 2].map(|places| Tally::empty(levels, places)).into(),
            controls: (0..controls).flat_map(pieces).collect(),
            area,
            items,
            combinations,
            strip_length,
            has_side_controls,
        }
    }

    /// How many strips of samples a plate holds.
    pub fn capacity(&self) -> Result<usize> {
        let slots = self.area.lines * (self.area.length / self.strip_length);
        let taken = if self.has_side_controls { 0 } else { self.controls.len() };
        if taken >= slots {
            return Err(invalid(
                "The controls leave no room for samples.",
                "Lower 'control_wells', or use a larger format.",
            ));
        }
        Ok(slots - taken)
    }

    pub fn place(
        &mut self,
        plate: usize,
        strips: &[u32],
        content: impl Fn(u32) -> Vec<Content>,
        random: &mut ChaCha8Rng,
    ) -> Vec<Well> {
        let mut main: Vec<Piece> = strips.iter().copied().map(Piece::Strip).collect();
        let mut side = self.controls.clone();
        if !self.has_side_controls {
            main.append(&mut side);
        }
        let (mut wells, mut start) = (Vec::new(), 0);
        for (pieces, step) in
            [(main, self.strip_length), (side, 1)].into_iter().filter(|(it, _)| !it.is_empty())
        {
            // A plate that is not full is used from one end, which is easier to pipette.
            let tiles = pieces.len().div_ceil(self.area.lines);
            let block = Block { lines: pieces.len().div_ceil(tiles), tiles, start, step };
            for ((line, place), piece) in self.arrange(pieces, block, random) {
                let contents = match piece {
                    Piece::Strip(strip) => content(strip),
                    Piece::Control(control, wells) => vec![Content::Control(control); wells],
                    Piece::Gap => continue,
                };
                wells.extend(contents.into_iter().zip(place..).map(|(content, place)| {
                    let (row, column) = self.area.well(line, place);
                    Well { plate, row, column, content }
                }));
            }
            start += tiles * step;
        }
        wells
    }

    /// Each piece with its line and its place along it.
    fn arrange(
        &mut self,
        mut pieces: Vec<Piece>,
        block: Block,
        random: &mut ChaCha8Rng,
    ) -> Vec<((usize, usize), Piece)> {
        pieces.resize(block.lines * block.tiles, Piece::Gap);
        let slots = block.diagonals(random);
        let levels = |of: &Partition| -> Vec<u32> {
            let level = |piece: &Piece| match *piece {
                Piece::Strip(strip) => of.codes()[strip as usize],
                Piece::Gap => of.groups() as u32,
                Piece::Control(control, _) => (of.groups() + 1 + control) as u32,
            };
            pieces.iter().map(level).collect()
        };
        let places = |of: &dyn Fn(usize, usize) -> usize| -> Vec<u32> {
            slots.iter().map(|&(line, place)| of(line, place) as u32).collect()
        };
        let compact = |codes: &[u32]| numbered(codes.iter().map(|&code| code as usize));
        let axes = [
            places(&|line, _| line),
            places(&|_, place| place),
            places(&|line, place| self.area.is_edge(line, place).into()),
            places(&|line, place| block.quarter(line, place)),
        ];
        let own_axes = axes.each_ref().map(|axis| compact(axis));
        let combinations = levels(&self.combinations);
        let alike = compact(&combinations);
        let mut tallies: Vec<Tally> = own_axes.iter().map(|axis| Tally::of(&alike, axis)).collect();
        for margin in self.items.margins() {
            let margin = compact(&levels(margin));
            tallies.extend(own_axes[..3].iter().map(|axis| Tally::of(&margin, axis)));
        }
        // Different controls keep away from each other too.
        let is_control = numbered(pieces.iter().map(|piece| matches!(piece, Piece::Control(..)).into()));
        tallies.extend(own_axes.iter().map(|axis| Tally::of(&is_control, axis)));
        let own = tallies.len();
        self.history.iter_mut().zip(axes).for_each(|(tally, axis)| tally.turn_to(combinations.clone(), axis));
        tallies.append(&mut self.history);
        let mut order = in_runs(&alike, random);
        improve(&mut order, &mut tallies, 2, random);
        self.history = tallies.split_off(own);
        slots.into_iter().zip(order.into_iter().map(|item| pieces[item])).collect()
    }
}

impl Block {
    /// Every slot, along wrapped diagonals of the shuffled lines and tiles. In any run of them, the counts
    /// of two lines differ by at most one, and those of two tiles by at most two.
    fn diagonals(self, random: &mut ChaCha8Rng) -> Vec<(usize, usize)> {
        let [lines, tiles] = [self.lines, self.tiles].map(|count| {
            let mut order: Vec<usize> = (0..count).collect();
            order.shuffle(random);
            order
        });
        let lap =
            (1..=self.tiles).map(|laps| laps * self.lines).find(|steps| steps % self.tiles == 0).unwrap_or(1);
        let slot = |step: usize| {
            (lines[step % self.lines], self.start + self.step * tiles[(step + step / lap) % self.tiles])
        };
        (0..self.lines * self.tiles).map(slot).collect()
    }

    fn quarter(self, line: usize, place: usize) -> usize {
        2 * (2 * line / self.lines) + 2 * ((place - self.start) / self.step) / self.tiles
    }
}
