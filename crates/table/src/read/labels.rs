//! A column kept as its distinct cells, and whether those are text, numbers, or numbers with strays.

use std::{borrow::Cow, hash::BuildHasher};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{
    cells::{is_missing, is_missing_number, is_number, is_placeholder, tidy},
    choices::Choices,
    numbers::Numbers,
    numeral::{Form, Mark, Numeral},
};
use crate::{Factor, MISSING, factor::encode, is_control};

const MOST_PACKED: u32 = 4096;

#[derive(Default)]
pub(super) struct Dictionary<'a> {
    pub codes: Vec<u32>,
    /// The first cells, if of up to seven bytes, packed with their length, which spares comparing strings.
    short: FxHashMap<u64, u32>,
    /// Places in `cells`: four bytes for each of a million identifiers.
    all: HashTable<u32>,
    cells: Vec<Cow<'a, str>>,
}

impl<'a> Dictionary<'a> {
    #[inline]
    #[expect(clippy::ptr_arg, reason = "a borrowed cell is kept without a copy")]
    pub fn push(&mut self, cell: &Cow<'a, str>) {
        let code = self.code(cell).unwrap_or_else(|| {
            let code = self.cells.len() as u32;
            if let Some(key) = packed(cell).filter(|_| code < MOST_PACKED) {
                self.short.insert(key, code);
            }
            self.cells.push(cell.clone());
            let hash_of = |&code: &u32| FxBuildHasher.hash_one(&*self.cells[code as usize]);
            self.all.insert_unique(hash_of(&code), code, hash_of);
            code
        });
        self.codes.push(code);
    }

    #[inline]
    pub fn code(&self, cell: &str) -> Option<u32> {
        let in_full =
            || self.all.find(FxBuildHasher.hash_one(cell), |&code| self.cells[code as usize] == cell);
        packed(cell).and_then(|key| self.short.get(&key)).or_else(in_full).copied()
    }

    pub fn into_labels(self) -> Labels<'a> {
        let mut counts = vec![0; self.cells.len()];
        for &code in &self.codes {
            counts[code as usize] += 1;
        }
        Labels { codes: self.codes, cells: self.cells, counts }
    }
}

#[inline]
fn packed(cell: &str) -> Option<u64> {
    (cell.len() < 8).then(|| cell.bytes().fold(1, |key, byte| key << 8 | u64::from(byte)))
}

pub(super) struct Labels<'a> {
    pub codes: Vec<u32>,
    /// Distinct as typed, in order of first appearance.
    pub cells: Vec<Cow<'a, str>>,
    counts: Vec<u32>,
}

pub(super) enum Verdict {
    Text,
    /// Numerals that are names, and would lose something as numbers.
    Codes,
    /// One value for each distinct cell.
    Numbers {
        distinct: Numbers,
        is_percent: bool,
    },
    /// Whether each distinct cell is a stray.
    Mixed(Vec<bool>),
}

impl Labels<'_> {
    pub fn judge(&self, choices: &Choices) -> Verdict {
        let names_individuals = choices.names_individuals;
        let is_wording = || {
            let cells = || self.cells.iter().map(|cell| tidy(cell));
            !cells().any(|cell| is_number(&cell)) && !cells().all(|cell| is_missing_number(&cell))
        };
        if choices.is_text || (!choices.is_number && is_wording()) {
            return Verdict::Text;
        }
        let cells: Vec<Cow<str>> = self.cells.iter().map(|cell| tidy(cell)).collect();
        let rows_where = |test: &dyn Fn(usize) -> bool| -> usize {
            (0..cells.len()).filter(|&index| test(index)).map(|index| self.counts[index] as usize).sum()
        };
        // In a column of percentages, a bare `0.5` could mean a half or half a percent.
        let percents = rows_where(&|index| percentage(&cells[index]).is_some());
        let is_percent =
            percents > 0 && percents > rows_where(&|index| Numeral::parse(&cells[index]).is_some());
        let parse = |cell: &Cow<str>| if is_percent { percentage(cell) } else { Numeral::parse(cell) };
        let mut numerals: Vec<Option<Numeral>> = cells.iter().map(parse).collect();
        let proving =
            |mark| rows_where(&|index| numerals[index].is_some_and(|numeral| numeral.form.proves(mark)));
        let commoner = || if proving(Mark::Comma) > proving(Mark::Point) { Mark::Comma } else { Mark::Point };
        let rarer = choices.mark.unwrap_or_else(commoner).other();
        numerals
            .iter_mut()
            .for_each(|numeral| *numeral = numeral.filter(|numeral| !numeral.form.proves(rarer)));

        let is_open = |cell: &str| !is_missing_number(cell) && choices.decision(cell).is_none();
        let is_stray = |index: usize| numerals[index].is_none() && is_open(&cells[index]);
        let strays = || (0..cells.len()).filter(|&index| is_stray(index));
        let numbers = rows_where(&|index| numerals[index].is_some());
        if !choices.is_number && numbers == 0 && strays().next().is_some() {
            return Verdict::Text;
        }
        let has_decimals = numerals.iter().flatten().any(|numeral| numeral.value.fract() != 0.0);
        let has_codes = !has_decimals && numerals.iter().flatten().any(|numeral| numeral.form == Form::Code);
        let has_wells = (names_individuals || strays().any(|index| is_well(&cells[index])))
            && (0..cells.len()).any(|index| numerals[index].is_some() && is_well(&cells[index]));
        if !choices.is_number
            && (has_codes || has_wells || (names_individuals && has_decimals && has_twins(&numerals)))
        {
            return Verdict::Codes;
        }
        if strays().next().is_none() {
            let mut distinct = Numbers::default();
            for (numeral, cell) in numerals.into_iter().zip(&cells) {
                match (choices.decision(cell), numeral) {
                    (None, Some(numeral)) => distinct.push(numeral),
                    (decided, _) => distinct.values.push(decided.unwrap_or(f64::NAN)),
                }
            }
            return Verdict::Numbers { distinct, is_percent };
        }
        // `vehicle, 1, 10, 100` are the levels of a treatment.
        let has_control = strays().any(|index| is_control(&cells[index]));
        let is_word = |index: usize| is_stray(index) && !is_placeholder(&cells[index]);
        if !choices.is_number && (has_control || rows_where(&is_word) >= numbers) {
            return Verdict::Text;
        }
        Verdict::Mixed((0..cells.len()).map(is_stray).collect())
    }

    /// The factor of tidied labels, and each cell whose label differs from it. An empty label is missing.
    pub fn into_factor(mut self, among_numbers: bool) -> (Factor, Vec<(String, String)>) {
        let is_absent = if among_numbers { is_missing_number } else { is_missing };
        if self.cells.iter().all(|cell| tidy(cell) == *cell && !is_absent(cell)) {
            let levels = self.cells.into_iter().map(Cow::into_owned).collect();
            return (Factor::new(self.codes, levels), Vec::new());
        }
        let labels: Vec<_> =
            self.cells.iter().map(|cell| Some(tidy(cell)).filter(|label| !is_absent(label))).collect();
        let pairs =
            self.cells.iter().zip(&labels).map(|(cell, label)| (&**cell, label.as_deref().unwrap_or("")));
        let changes: Vec<_> = pairs
            .filter(|(cell, label)| cell != label || cell.is_empty())
            .map(|(cell, label)| (cell.into(), label.into()))
            .collect();
        let (recoded, levels) = encode(labels.into_iter());
        for code in &mut self.codes {
            *code = recoded.get(*code as usize).copied().unwrap_or(MISSING);
        }
        (Factor::new(self.codes, levels.into_iter().map(Cow::into_owned).collect()), changes)
    }
}

fn percentage(cell: &str) -> Option<Numeral> {
    Numeral::parse(cell.strip_suffix('%')?.trim_end())
}

/// Like `1A5`, `1E5` or `2310009E13`: digits, one letter, digits.
fn is_well(cell: &str) -> bool {
    let middle = cell.trim_matches(|letter: char| letter.is_ascii_digit());
    matches!(middle.as_bytes(), [letter] if letter.is_ascii_alphabetic()) && !cell.ends_with(middle)
}

/// Whether two spellings, such as `1.1` and `1.10`, have one value.
fn has_twins(numerals: &[Option<Numeral>]) -> bool {
    let mut seen = FxHashSet::default();
    !numerals.iter().flatten().all(|numeral| seen.insert(numeral.value.to_bits()))
}
