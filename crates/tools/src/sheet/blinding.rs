//! Codes in place of treatments.

use rand::{SeedableRng, seq::index};
use rand_chacha::ChaCha8Rng;
use yates_design::{Structure, experiment::CODE};
use yates_table::{Column, structure::Partition};

use super::Key;
use crate::error::{Error, Result};

/// No vowels, so that no code is a word or a month, and no letter that looks like a digit.
const LETTERS: &[u8] = b"CDFHJKMNPRTVWX";
const CODES: usize = LETTERS.len().pow(3) * 90;

/// Gives each treated unit a code of its own: one for each group would fall with the first guess.
pub fn hide(structure: &Structure, columns: &mut Vec<Column>) -> Result<Key> {
    let experiment = structure.experiment;
    let is_timing =
        |index: &usize| experiment.treatments[*index].is(yates_design::experiment::TreatmentKind::Repeated);
    let hidden: Vec<usize> = (0..experiment.treatments.len()).filter(|index| !is_timing(index)).collect();
    let treatments: Vec<String> =
        hidden.iter().map(|&index| experiment.treatments[index].name.clone()).collect();
    let Some(place) = columns.iter().position(|column| treatments.iter().any(|name| name == column.name()))
    else {
        return Err(Error::invalid("There is no treatment to hide.", "Leave out 'blind'."));
    };
    let units = hidden
        .iter()
        .filter_map(|&index| structure.treated(index))
        .flat_map(|node| &structure.nodes[node].columns);
    let named = |name: &String| columns.iter().find(|column| column.name() == name);
    let rows = columns[0].len();
    let treated = Partition::with_gaps(rows, units.chain(&treatments).filter_map(named));
    let mut random = ChaCha8Rng::seed_from_u64(experiment.seed.unwrap_or(0).into());
    random.set_stream(1);
    let codes: Vec<String> =
        index::sample(&mut random, CODES, treated.groups()).into_iter().map(code).collect();
    let levels = |row: u32| {
        treatments
            .iter()
            .filter_map(named)
            .map(|column| column.cell(row as usize).unwrap_or_default())
            .collect()
    };
    let key = Key {
        codes: codes.iter().cloned().zip(treated.first_rows().into_iter().map(levels)).collect(),
        treatments,
    };
    columns
        .insert(place, Column::from_labels(CODE, treated.codes().iter().map(|&unit| &codes[unit as usize])));
    columns.retain(|column| key.treatments.iter().all(|name| name != column.name()));
    Ok(key)
}

fn code(number: usize) -> String {
    let letter = |place: u32| char::from(LETTERS[number / 90 / LETTERS.len().pow(place) % LETTERS.len()]);
    format!("{}{}{}{}", letter(0), letter(1), letter(2), 10 + number % 90)
}
