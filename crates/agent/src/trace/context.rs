//! The words that say what a number is.

use super::reading::{BREAKS, after, before};
use super::tokens::{Piece, Token};

const IDLE: &str = "the a an of to in on at by for with from as is are was were be been it its that this these those \
                    you your we i would will can could should has have had not no so if or per each about only just \
                    which there their than very also up out do does did still more most any between";

/// The starts of words, so that "leaves" meets "leave" and "temperature" meets "temp".
#[derive(Clone, Debug, Default)]
pub struct Context {
    stems: Vec<String>,
    /// How many of the first stems are of words right beside the number.
    beside: usize,
    has_unit: bool,
}

/// How far two contexts agree.
#[derive(Clone, Copy, Default)]
pub struct Overlap {
    /// A bit for each of the claim's stems.
    shared: u32,
    /// Whether a word right beside each number is the same.
    is_beside: bool,
}

impl Context {
    pub fn of_words<'a>(words: impl IntoIterator<Item = &'a Piece>) -> Self {
        let mut context = Self::default();
        context.add(words);
        context.beside = context.stems.len();
        context
    }

    /// The number's own clause, up to the next number either way.
    pub fn around(pieces: &[Piece], at: usize) -> Self {
        let is_inside =
            |it: &&Piece| it.number().is_none_or(|it| it.is_spelt) && !it.is(BREAKS) && !it.is(")");
        let earlier = || before(pieces, at).map(|it| &pieces[it]).take_while(is_inside).filter(is_telling);
        // In "30 of 42 rows" and "28-37 °C", the words go with both numbers.
        let is_paired = pieces.get(at + 1).is_some_and(|it| it.is("of to -"));
        let last = (at + 2..pieces.len())
            .take(2)
            .find(|&it| is_paired && pieces[it].number().is_some())
            .unwrap_or(at);
        let later = || after(pieces, last).map(|it| &pieces[it]).take_while(is_inside).filter(is_telling);
        let mut context = Self::of_words(earlier().take(1).chain(later().take(1)));
        context.has_unit = pieces.get(last + 1).is_some_and(|next| is_telling(&next) && next.text.len() > 1);
        context.add(earlier().take(5).chain(later().take(4)));
        context
    }

    fn add<'a>(&mut self, words: impl IntoIterator<Item = &'a Piece>) {
        for word in words.into_iter().filter(is_telling) {
            let word =
                if word.is("mice") { "mouse" } else { word.text.strip_suffix('s').unwrap_or(&word.text) };
            let stem: String = word.chars().take(5).collect();
            let is_unit = stem.chars().count() == 1 && !"pnftz".contains(&stem.to_lowercase());
            if !is_unit && self.stems.len() < 32 && !self.stems.contains(&stem) {
                self.stems.push(stem);
            }
        }
    }

    /// Whether a word such as "days" follows the number.
    pub fn has_unit(&self) -> bool {
        self.has_unit
    }

    pub fn counts_levels(&self) -> bool {
        self.stems[..self.beside].iter().any(|stem| stem == "level" || stem == "disti")
    }

    /// Rows are wells, mice or readings to their owner.
    pub fn counts_rows(&self) -> bool {
        self.stems.iter().any(|stem| stem == "row" || stem == "obser")
    }

    pub fn overlap(&self, known: &Self) -> Overlap {
        let mut overlap = Overlap::default();
        for (at, stem) in self.stems.iter().enumerate() {
            let is_same = |other: &String| stem == other || other.len() == 4 && stem.starts_with(other);
            if let Some(place) = known.stems.iter().position(is_same) {
                overlap.shared |= 1 << at;
                overlap.is_beside |= at < self.beside && place < known.beside;
            }
        }
        overlap
    }
}

fn is_telling(piece: &&Piece) -> bool {
    piece.token == Token::Word && !piece.is(IDLE)
}

impl Overlap {
    pub fn with(self, other: Self) -> Self {
        Self { shared: self.shared | other.shared, is_beside: self.is_beside || other.is_beside }
    }

    pub fn count(self) -> u32 {
        self.shared.count_ones()
    }

    /// `is_alike` if both numbers are of the very kind that the claim names.
    pub fn beats(self, other: Self, is_alike: bool) -> bool {
        let has_all = self.shared & other.shared == other.shared;
        let lead = if is_alike || self.is_beside && other.count() == 0 { 1 } else { 2 };
        has_all && self.count() >= other.count() + lead
    }
}
