//! Which columns of a table of runs hold its results.

use yates_design::{
    doe::{Design, Response},
    experiment::same_name,
};
use yates_protocol::{Category, format};
use yates_stats::study::Hint;
use yates_table::{Column, Table, Values};

use super::require_response_name;
use crate::{
    error::{Error, Result},
    tool::Call,
};

/// The responses in `table`, a value for each of its rows. They are those `asked` for, or else those `planned`
/// and any that a goal names. If none of those has a result, every other column of measurements is one.
pub fn read(
    call: &mut Call,
    design: &Design,
    table: &Table,
    planned: &[String],
    asked: &[String],
) -> Result<Vec<Response>> {
    let blank = Design { outline: design.outline.clone(), runs: Vec::new(), responses: Vec::new() };
    let is_filled = |column: &&Column| column.missing() < column.len();
    let could_be_one = |column: &&Column| {
        !matches!(column.values(), Values::Text(_)) && require_response_name(&blank, column.name()).is_ok()
    };
    let candidates: Vec<&Column> = table.columns().iter().filter(is_filled).filter(could_be_one).collect();
    // `Yield (%)` is still the yield.
    let with_unit = |name: &str| {
        table.columns().iter().find(|column| {
            column.name().split_once(['(', '[']).is_some_and(|(bare, _)| same_name(bare, name))
        })
    };
    let mut chosen: Vec<(String, &Column)> = Vec::new();
    for column in table.columns_named(asked.iter().map(String::as_str))? {
        require_response_name(&blank, column.name())?;
        chosen.push((column.name().into(), column));
    }
    if asked.is_empty() {
        chosen.extend(
            planned
                .iter()
                .filter_map(|name| Some((name.clone(), table.column(name).ok().or(with_unit(name))?))),
        );
        let is_measured = |column: &&&Column| {
            !column.is_private()
                && !(Hint::Unit..=Hint::Occasion).contains(&Hint::of(column.name()))
                && Hint::of(column.name()) != Hint::Replicate
        };
        let measured: Vec<_> =
            candidates.iter().filter(is_measured).map(|&column| (column.name().into(), column)).collect();
        if !chosen.iter().any(|(_, column)| is_filled(column)) && !measured.is_empty() {
            chosen = measured;
        }
    }
    let goals = call.resolved.arguments["goals"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|goal| goal["response"].as_str());
    chosen.extend(
        goals
            .filter_map(|name| table.column(name).ok())
            .filter(could_be_one)
            .map(|column| (column.name().into(), column)),
    );

    let (mut kept, mut responses) = (Vec::<&str>::new(), blank);
    for (name, column) in chosen {
        if !kept.contains(&column.name()) {
            require_response_name(&responses, &name)?;
            responses.responses.push(Response { name, values: results(column)? });
            call.summarises(column);
            kept.push(column.name());
        }
    }
    let unused: Vec<&str> =
        candidates.iter().map(|column| column.name()).filter(|name| !kept.contains(name)).take(10).collect();
    if !unused.is_empty() && asked.is_empty() {
        call.warn(
            "unused_columns",
            format!(
                "The numbers under {} are not used. If they are results, name every response in 'responses'.",
                format::list(unused)
            ),
        );
    }
    Ok(responses.responses)
}

fn results(column: &Column) -> Result<Vec<f64>> {
    let Values::Mixed { strays, .. } = column.values() else { return Ok(column.numbers()?.to_vec()) };
    let place = strays.first().map_or_else(String::new, |stray| format!(", first in row {}", stray.row + 1));
    Err(Error::new(
        Category::WrongColumnType,
        format!("'{}' has text among its results{place}.", column.name()),
        "Leave the cell of a failed run blank. For a reading beyond the instrument's range, give the limit.",
    ))
}

/// Says which results that were stored have changed, since giving a new wave the old numbers is an easy slip.
pub fn report_replaced(
    call: &mut Call,
    before: &[Response],
    design: &Design,
    is_deliberate: bool,
) -> Result<()> {
    let pairs = |row: usize| {
        design.responses.iter().map(move |new| {
            (
                before.iter().find(|old| old.name == new.name).map_or(f64::NAN, |old| old.values[row]),
                new.values[row],
            )
        })
    };
    let rows = || 0..design.runs.len();
    let numbers = |rows: Vec<usize>| {
        rows.into_iter().map(|row| design.runs[row].number.to_string()).collect::<Vec<_>>()
    };
    let replaced = numbers(
        rows()
            .filter(|&row| pairs(row).any(|(old, new)| !old.is_nan() && !new.is_nan() && old != new))
            .collect(),
    );
    let is_last = |row: &usize| design.last_wave() > 1 && design.runs[*row].wave == design.last_wave();
    let last_wave: Vec<usize> = rows().filter(is_last).collect();
    let is_awaited = last_wave.iter().all(|&row| pairs(row).all(|(_, new)| new.is_nan()));
    if !is_deliberate && is_awaited && replaced.len() > 1 && replaced.len() == last_wave.len() {
        return Err(Error::invalid(
            format!(
                "These results would replace those of runs {}, and the last wave still has none.",
                format::list(replaced)
            ),
            format!(
                "The new runs are numbered {}. To correct earlier results, give them together with the new ones.",
                format::list(numbers(last_wave))
            ),
        ));
    }
    if !replaced.is_empty() {
        let runs = if replaced.len() > 10 {
            format::counted(replaced.len(), "run")
        } else {
            format!("run {}", format::list(replaced))
        };
        call.warn("results_replaced", format!("An earlier result has been replaced for {runs}."));
    }
    Ok(())
}
