//! A design as a table: written as a run sheet, and read back.

use serde_json::{Map, Value, json};
use yates_design::{
    doe::{Design, Factor, Levels, MOST_RUNS, Outline, PLACES, RUN, Response, Run, STD_ORDER, WAVE},
    experiment::{PLAN, same_name},
};
use yates_protocol::{Category, Cell, TableView, spreadsheet::inert};
use yates_stats::model::find_level;
use yates_table::{Column, MISSING, Role, Table, Values};

use crate::{
    dataset::Dataset,
    error::{Error, Result},
    sheet::{Plan, Sheet, StoredRuns},
    tool::Call,
};

const MOST_RESPONSES: usize = 20;

/// The table that a result gains. It carries the design, and any results so far.
pub fn run_sheet(call: &Call, design: &Design) -> Sheet {
    let responses = design.responses.iter().map(|it| it.name.clone()).collect();
    let plan = Plan::of_runs(StoredRuns { outline: design.outline.clone(), responses }).pack();
    let name = match design.last_wave() {
        ..2 => "run_sheet".into(),
        wave => format!("run_sheet_wave_{wave}"),
    };
    let data = Dataset::planned(call.new_data_id.clone(), &name, Table::new(columns(design)), plan);
    Sheet::of(Dataset { is_simulated: call.reads_simulated, holds_rows: call.reads_rows, ..data }, None)
}

fn columns(design: &Design) -> Vec<Column> {
    let runs = &design.runs;
    let counted = |name: &str, number: &dyn Fn(&Run) -> Option<u32>| {
        let numbers = runs.iter().map(|run| number(run).map_or(f64::NAN, f64::from));
        runs.iter().any(|run| number(run).is_some()).then(|| Column::from_numbers(name, numbers))
    };
    let has_waves = design.last_wave() > 1;
    let numbers = [counted(RUN, &|run| Some(run.number)), counted(STD_ORDER, &|run| Some(run.std_order))];
    let groups = (0..PLACES.len()).map(|place| counted(PLACES[place], &|run| run.places()[place]));
    let groups = [counted(WAVE, &|run| has_waves.then_some(run.wave))]
        .into_iter()
        .chain(groups)
        .flatten()
        .map(|column| column.with_role(Role::Factor));
    let factors = design.space().factors.iter().enumerate().map(|(index, factor)| match factor.levels {
        Levels::Labels(_) => {
            Column::from_labels(&factor.name, runs.iter().map(|run| factor.label(run.settings[index])))
                .with_role(Role::Factor)
        }
        _ => Column::from_numbers(&factor.name, runs.iter().map(|run| run.settings[index]))
            .with_role(Role::Number),
    });
    let responses = design
        .responses
        .iter()
        .map(|it| Column::from_numbers(&it.name, it.values.iter().copied()).with_role(Role::Number));
    numbers.into_iter().flatten().chain(groups).chain(factors).chain(responses).collect()
}

/// Each run as an object: its numbers, places and settings, and its responses if they are wanted.
pub fn runs_json(design: &Design, with_responses: bool) -> Vec<Map<String, Value>> {
    let columns = columns(design);
    let settings = columns.len() - design.responses.len();
    let counts = settings - design.space().factors.len();
    let shown = &columns[..if with_responses { columns.len() } else { settings }];
    let cell = |row: usize, (place, column): (usize, &Column)| {
        let value = match column.values() {
            Values::Numbers(numbers) if place < counts && !numbers[row].is_nan() => {
                json!(numbers[row] as u32)
            }
            Values::Numbers(numbers) => json!(numbers[row]),
            _ => json!(column.cell(row)),
        };
        (column.name().to_owned(), value)
    };
    (0..design.runs.len())
        .map(|row| shown.iter().enumerate().map(|column| cell(row, column)).collect())
        .collect()
}

/// The settings of each run. It is row-level until its caller knows that they were planned here.
pub fn runs_view(design: &Design) -> TableView {
    let mut columns = columns(design);
    columns.truncate(columns.len() - design.responses.len());
    columns.retain(|column| column.name() != STD_ORDER);
    let mut view = Dataset::new(String::new(), "Runs", Table::new(columns)).worksheet();
    for cell in view.rows.iter_mut().flatten() {
        if let Cell::Number(setting) = *cell {
            *cell = Cell::written(setting);
        }
    }
    view
}

pub fn require_response_name(design: &Design, name: &str) -> Result<()> {
    let own = [RUN, STD_ORDER, WAVE, PLAN].into_iter().chain(PLACES).chain(design.space().names());
    let is_taken =
        own.chain(design.responses.iter().map(|it| it.name.as_str())).any(|it| same_name(it, name));
    if is_taken
        || name.is_empty()
        || name.chars().count() > 60
        || name.contains(char::is_control)
        || design.responses.len() >= MOST_RESPONSES
    {
        return Err(Error::invalid(
            format!("A response cannot be named '{name}'."),
            format!("Give up to {MOST_RESPONSES} responses, each a short name that no other column has."),
        ));
    }
    Ok(())
}

/// The table's settings count, not those that were planned: they are what was really run.
/// The design has no responses yet.
pub fn read(mut outline: Outline, table: &Table) -> Result<Design> {
    if table.n_rows() > MOST_RUNS {
        return Err(Error::new(
            Category::LimitExceeded,
            format!("A design can have {MOST_RUNS} runs."),
            "For more rows, fit a model with fit_linear_model.",
        ));
    }
    let columns = table.columns_named(outline.space.names())?;
    let settings = outline
        .space
        .factors
        .iter()
        .zip(columns)
        .map(|(factor, column)| settings(factor, column))
        .collect::<Result<Vec<_>>>()?;
    let own = |name: &str| table.column(name).ok().filter(|_| outline.space.find(name).is_err());
    let (numbers, standard, waves) =
        (own(RUN).map(run_numbers).transpose()?, own(STD_ORDER).map(groups), own(WAVE).map(groups));
    let places = PLACES.map(|name| own(name).map(groups));
    let run = |row: usize| {
        let at = |column: &Option<Vec<Option<u32>>>| column.as_ref().and_then(|column| column[row]);
        let ([block, whole_plot, plot_row, column], number) =
            (places.each_ref().map(at), numbers.as_ref().map_or(row as u32 + 1, |numbers| numbers[row]));
        let settings = settings.iter().map(|column| column[row]).collect();
        Run {
            number,
            std_order: at(&standard).unwrap_or(number),
            wave: at(&waves).unwrap_or(1),
            settings,
            block,
            whole_plot,
            row: plot_row,
            column,
        }
    };
    let runs: Vec<Run> = (0..table.n_rows()).map(run).collect();
    if let (Some(total), Some(run)) =
        (outline.space.mixture_total, runs.iter().find(|run| !adds_up(&outline, run)))
    {
        return Err(Error::invalid(
            format!("The components of run {} do not add up to {total}.", run.number),
            "Correct its settings.",
        ));
    }
    if outline.hard_to_change.is_empty() && runs.iter().all(|run| run.whole_plot.is_some()) {
        let is_held = |factor: &usize| {
            runs.iter().all(|run| {
                runs.iter()
                    .find(|it| it.whole_plot == run.whole_plot)
                    .is_some_and(|first| first.settings[*factor] == run.settings[*factor])
            })
        };
        outline.hard_to_change = (0..settings.len()).filter(is_held).collect();
    }
    Ok(Design { outline, runs, responses: Vec::new() })
}

/// To the rounding of a sheet that was typed by hand.
fn adds_up(outline: &Outline, run: &Run) -> bool {
    outline
        .space
        .mixture_total
        .is_none_or(|total| (run.settings.iter().sum::<f64>() / total - 1.0).abs() < 0.015)
}

/// Adds the responses of a table whose column `run` says which run each row is.
pub fn add_results(design: &mut Design, table: &Table, responses: Vec<Response>) -> Result<()> {
    let numbers = run_numbers(table.column(RUN)?)?;
    let place_of = |number: &u32| {
        design.runs.iter().position(|run| run.number == *number).ok_or_else(|| {
            Error::invalid(
                "The table has a run that the design does not.",
                "Check that the table belongs to this design.",
            )
            .quoting(&format!("The design has no run {number}."))
        })
    };
    let places = numbers.iter().map(place_of).collect::<Result<Vec<_>>>()?;
    for (index, factor) in design.outline.space.factors.iter().enumerate() {
        let Ok(column) = table.column(&factor.name) else { continue };
        places
            .iter()
            .zip(settings(factor, column)?)
            .for_each(|(&place, setting)| design.runs[place].settings[index] = setting);
    }
    for Response { name, values } in responses {
        let known = design.responses.iter().position(|it| same_name(&it.name, &name));
        design
            .responses
            .extend(known.is_none().then(|| Response { name, values: vec![f64::NAN; design.runs.len()] }));
        let response = known.unwrap_or(design.responses.len() - 1);
        let given = places.iter().zip(&values).filter(|(_, value)| !value.is_nan());
        given.for_each(|(&place, &value)| design.responses[response].values[place] = value);
    }
    design.responses.retain(|it| it.name != "response" || it.values.iter().any(|value| !value.is_nan()));
    Ok(())
}

fn settings(factor: &Factor, column: &Column) -> Result<Vec<f64>> {
    let name = &factor.name;
    if let Some(row) = (0..column.len()).find(|&row| column.is_missing(row)) {
        return Err(Error::invalid(
            format!("Row {} has no setting of {name}.", row + 1),
            "Give every run a setting of every factor. For a failed run, leave only its response blank.",
        ));
    }
    let Levels::Labels(labels) = &factor.levels else {
        let (low, high) = factor.bounds().unwrap_or_default();
        let (numbers, mut sorted) = (column.numbers()?, column.numbers()?.to_vec());
        sorted.sort_by(f64::total_cmp);
        // Axial runs and earlier waves may leave the bounds, but one run alone that is far beyond the rest is a slip.
        let (least, most) = (
            sorted.get(1).map_or(low, |second| second.min(low)),
            sorted.iter().rev().nth(1).map_or(high, |second| second.max(high)),
        );
        let is_far = |setting: &f64| {
            (setting - least.midpoint(most)).abs() > 3.5 * (most - least)
                || (setting - low).abs() > 1e3 * (high - low)
        };
        return match numbers.iter().position(is_far) {
            Some(row) => Err(Error::invalid(
                format!("In row {}, {name} is far outside its bounds.", row + 1),
                "Check it for a slip. Settings must be in the same units as the bounds.",
            )),
            None => Ok(column.numbers()?.to_vec()),
        };
    };
    let (given, guarded) = (column.factor(), labels.iter().map(|label| inert(label)).collect::<Vec<_>>());
    let index = |level: &String| {
        let stranger = || {
            Error::invalid(
                format!("{name} has a setting that is not one of its levels."),
                format!("Use one of: {}.", labels.join(", ")),
            )
            .quoting(&format!("It is '{level}'."))
        };
        find_level(level, labels).or(find_level(level, &guarded)).ok_or_else(stranger)
    };
    let indices = given.levels().iter().map(index).collect::<Result<Vec<_>>>()?;
    Ok(given.codes().iter().map(|&code| indices[code as usize] as f64).collect())
}

fn run_numbers(column: &Column) -> Result<Vec<u32>> {
    let (numbers, mut seen) = (column.numbers()?, std::collections::HashSet::new());
    match numbers.iter().position(|&number| {
        !(1.0..=1e6).contains(&number) || number.fract() != 0.0 || !seen.insert(number as u32)
    }) {
        Some(row) => Err(Error::invalid(
            format!("In row {}, the run's number is blank, repeated or not a whole number.", row + 1),
            "Give each row a number of its own, from 1.",
        )),
        None => Ok(numbers.iter().map(|&number| number as u32).collect()),
    }
}

/// Whole numbers stay as they are, and other labels are numbered in their order.
fn groups(column: &Column) -> Vec<Option<u32>> {
    let factor = column.factor();
    let own: Option<Vec<u32>> = factor
        .levels()
        .iter()
        .map(|level| level.parse().ok().filter(|number| (1..=1_000_000).contains(number)))
        .collect();
    factor
        .codes()
        .iter()
        .map(|&code| (code != MISSING).then(|| own.as_ref().map_or(code + 1, |own| own[code as usize])))
        .collect()
}
