//! The texts among a column's numbers: where they stand, and what the user made of them.

use yates_protocol::import::StraySummary;

use super::{
    cells::tidy,
    choices::Choices,
    labels::{Labels, Verdict},
    layout::{Decided, counted},
};

const MOST_TEXTS: usize = 200;
const MOST_ROWS: usize = 20;

/// The first different texts, decided or not.
pub(super) fn list(labels: &Labels, verdict: &Verdict, choices: &Choices) -> Vec<StraySummary> {
    let is_open = |index: usize| matches!(verdict, Verdict::Mixed(is_stray) if is_stray[index]);
    if !matches!(verdict, Verdict::Mixed(_) | Verdict::Numbers { .. }) {
        return Vec::new();
    }
    let mut listed: Vec<StraySummary> = Vec::new();
    let mut places = vec![None; labels.cells.len()];
    for (index, text) in labels.cells.iter().map(|cell| tidy(cell)).enumerate() {
        let is_decided = choices.decision(&text).is_some();
        if is_decided || is_open(index) {
            places[index] = listed.iter().position(|known| known.text == text);
            if places[index].is_none() && listed.len() < MOST_TEXTS {
                places[index] = Some(listed.len());
                listed.push(StraySummary { text: text.into(), count: 0, rows: Vec::new(), is_decided });
            }
        }
    }
    for (row, &code) in labels.codes.iter().enumerate() {
        if let Some(stray) = places[code as usize].map(|place| &mut listed[place]) {
            stray.count += 1;
            stray.rows.extend((stray.count <= MOST_ROWS).then_some(row + 1));
        }
    }
    listed
}

pub(super) fn decided(labels: &Labels, choices: &Choices) -> Vec<Decided> {
    let cells = labels.cells.iter().zip(0..).filter_map(|(cell, own)| {
        let value = choices.decision(&tidy(cell))?;
        let rows = labels.codes.iter().zip(1..).filter(|&(&code, _)| code == own).map(|(_, row)| row);
        Some(Decided { cell: cell.to_string(), value, rows: rows.collect() })
    });
    cells.collect()
}

pub(super) fn note(column: &str, decided: &[Decided]) -> Option<String> {
    let cells = |missing: bool| {
        decided.iter().filter(|text| text.value.is_nan() == missing).map(|text| text.rows.len()).sum()
    };
    let parts =
        [(cells(false), "a number"), (cells(true), "missing")].into_iter().filter(|&(count, _)| count > 0);
    let parts: Vec<String> =
        parts.map(|(count, what)| format!("{} as {what}", counted(count, "cell"))).collect();
    (!parts.is_empty())
        .then(|| format!("In column '{column}', text was read as you chose: {}.", parts.join(" and ")))
}
