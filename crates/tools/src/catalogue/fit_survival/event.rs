//! Which rows had the event. A coding that could be read both ways is refused, never guessed.

use yates_protocol::Category;
use yates_stats::model::find_level;
use yates_table::{Column, Subset, words};

use crate::{
    error::{Error, Result},
    tool::Call,
};

/// The words for an event and for its absence.
const CODINGS: [[&str; 2]; 7] = [
    ["1", "0"],
    ["true", "false"],
    ["yes", "no"],
    ["y", "n"],
    ["dead", "alive"],
    ["died", "alive"],
    ["event", "censored"],
];
/// In a column with such a name, yes suggests that there was no event.
const NEGATIVE_NAMES: [&str; 3] = ["censored", "alive", "survived"];

/// The level that marks an event, and whether each row has it.
pub fn read(
    column: &Column,
    subset: &Subset,
    given: Option<&str>,
    call: &mut Call,
) -> Result<(String, Vec<bool>)> {
    let (factor, name) = (subset.factor(column), column.name());
    let level = match given {
        Some(level) => level,
        None => usual_level(name, factor.levels(), call)?,
    };
    let Some(code) = find_level(level, factor.levels()) else {
        return Err(Error::new(
            if given.is_some() { Category::InvalidArgument } else { Category::TooLittleData },
            format!("No usable row has '{name}' equal to '{level}', so there are no events to analyse."),
            "Give as 'event_level' the value that means the event happened.",
        ));
    };
    call.summarises(column);
    Ok((factor.levels()[code].clone(), factor.codes().iter().map(|&row| row as usize == code).collect()))
}

fn usual_level(name: &str, levels: &[String], call: &mut Call) -> Result<&'static str> {
    let lower: Vec<String> = levels.iter().take(3).map(|level| level.to_lowercase()).collect();
    let is_spelt_alike = lower.len() < 2 || lower.len() == 2 && lower[0] != lower[1];
    let fits =
        |coding: &[&str; 2]| is_spelt_alike && lower.iter().all(|level| coding.contains(&level.as_str()));
    let Some(place) = CODINGS.iter().position(fits) else {
        let error = Error::invalid(
            format!("'{name}' is not coded as 1 for an event and 0 for a censored row."),
            "Give as 'event_level' the value that means the event happened. Every other value then counts as censored.",
        );
        return Err(if levels == ["1", "2"] {
            error.suggesting(call.amended("event_level", "2"))
        } else {
            error
        });
    };
    let [event, other] = CODINGS[place];
    let is_yes_or_no = !["alive", "censored"].contains(&other);
    if is_yes_or_no && words(name).iter().any(|word| NEGATIVE_NAMES.contains(&word.as_str())) {
        let message = format!(
            "'{name}' equal to {event} was read as an event, though the column's name suggests the opposite. Check the coding."
        );
        call.advise("event_coding", message, call.amended("event_level", other));
    }
    Ok(event)
}
