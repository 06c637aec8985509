//! Responses that are passed with a call.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use yates_design::doe::{Design, Response};
use yates_protocol::{Category, Dropped, Rows, ToolCall, format};
use yates_stats::formula::dwarfs;
use yates_table::find_name;

use super::{Found, Source, responses::report_replaced, sheet::require_response_name};
use crate::{
    error::{Error, Result},
    tool::Call,
};

#[derive(Deserialize, JsonSchema)]
pub struct Results {
    /// Results to add, each keyed by its run's number. Leave out a run that failed.
    #[serde(default)]
    #[schemars(extend("x-from-sheet" = true))]
    results: Vec<Reading>,
    /// Where `results` come from, if they are the user's rows or are made up.
    #[schemars(extend("x-for-programs" = true))]
    results_from: Option<Origin>,
    /// One result for each run, in the order listed or a named design's standard order. null for a failed run.
    #[serde(default)]
    #[schemars(with = "Vec<f64>", extend("x-blanks" = true, "x-if-name" = "responses", "x-for-programs" = true))]
    response: Vec<Option<f64>>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Origin {
    Sheet,
    Simulation,
}

#[derive(Deserialize, JsonSchema)]
struct Reading {
    #[schemars(range(min = 1, max = 1000000))]
    run: u32,
    /// Left out, it clears an earlier result.
    value: Option<f64>,
    /// Which response, if there are several.
    response: Option<String>,
}

impl Results {
    /// The design with every response that has results. The call's rows are its runs.
    pub fn added_to(&self, source: &Source, call: &mut Call) -> Result<Found> {
        let mut found = source.find(call)?;
        call.reads_rows |= self.results_from == Some(Origin::Sheet);
        call.reads_simulated |= self.results_from == Some(Origin::Simulation);
        if !self.response.is_empty() && !self.results.is_empty() {
            return Err(Error::invalid(
                "Results are given both by position and by run.",
                "Give 'results' or 'response', not both.",
            ));
        }
        if found.is_bare {
            refuse_if_shuffled(call, &found.design)?;
        }
        let design = &mut found.design;
        let before = design.responses.clone();
        if !self.response.is_empty() {
            if self.response.len() != design.runs.len() {
                let cause = format!(
                    "The design has {}, and 'response' has {}.",
                    format::counted(design.runs.len(), "run"),
                    format::counted(self.response.len(), "value")
                );
                return Err(Error::invalid(
                    cause,
                    "Give one for each run, with null for a run that failed, or give 'results' keyed by run.",
                ));
            }
            let place = response_named(design, None)?;
            design.responses[place].values =
                self.response.iter().map(|value| value.unwrap_or(f64::NAN)).collect();
        }
        let mut seen = std::collections::HashSet::new();
        for Reading { run, value, response } in &self.results {
            let row = design.runs.iter().position(|it| it.number == *run);
            let row = row.ok_or_else(|| {
                Error::invalid(
                    format!("The design has no run {run}."),
                    "Use the numbers in the run sheet's column 'run'.",
                )
            })?;
            let place = response_named(design, response.as_deref())?;
            if !seen.insert((row, place)) {
                return Err(Error::invalid(
                    format!("Run {run} has two results for {}.", design.responses[place].name),
                    "Give one. If the run was read twice, give the mean.",
                ));
            }
            design.responses[place].values[row] = value.unwrap_or(f64::NAN);
        }
        report_replaced(call, &before, design, self.results_from.is_some())?;
        let has_result = |row: &usize| design.responses.iter().any(|it| !it.values[*row].is_nan());
        let (total, used) = (design.runs.len(), (0..design.runs.len()).filter(has_result).count());
        if used == 0 {
            return Err(Error::new(
                Category::TooLittleData,
                "The responses are missing: no run has a result.",
                "Type them into the run sheet, give 'results', or load the filled sheet.",
            ));
        }
        if design.responses.iter().flat_map(|it| &it.values).any(|value| value.abs() > 1e100) {
            return Err(Error::invalid("A result is too large to work with.", "Change its units."));
        }
        call.withhold_if(call.reads_rows && sets_a_run_apart(design));
        let dropped =
            (used < total).then(|| Dropped { reason: "the run has no result".into(), count: total - used });
        call.rows = Some(Rows { total, used, dropped: dropped.into_iter().collect() });
        Ok(found)
    }
}

/// Whether some factor's effect is one run's result less the others', as when a label was run once.
fn sets_a_run_apart(design: &Design) -> bool {
    design.responses.iter().any(|response| {
        design.space().factors.iter().enumerate().any(|(place, factor)| {
            let done = design.runs.iter().zip(&response.values).filter(|(_, result)| !result.is_nan());
            let settings: Vec<f64> = done.map(|(run, _)| run.settings[place]).collect();
            let has_lone_label = || yates_table::Factor::from_numbers(&settings).counts().contains(&1);
            dwarfs(&settings) || factor.bounds().is_none() && has_lone_label()
        })
    })
}

/// A design's lone blank column takes the first name that it is given. Otherwise a new name is a new response.
fn response_named(design: &mut Design, name: Option<&str>) -> Result<usize> {
    let names = design.responses.iter().map(|it| it.name.as_str());
    let known =
        name.map_or((design.responses.len() == 1).then_some(0), |name| find_name(name, names.clone()));
    if let Some(place) = known {
        return Ok(place);
    }
    if name.is_none() && !design.responses.is_empty() {
        return Err(Error::invalid(
            "There are several responses, and a result does not say which it is.",
            format!("Give 'results', each with 'response' as one of: {}.", format::list(names)),
        ));
    }
    let name = name.unwrap_or("response").trim();
    design.responses.retain(|it| it.name != "response" || it.values.iter().any(|value| !value.is_nan()));
    require_response_name(design, name)?;
    design.responses.push(Response { name: name.into(), values: vec![f64::NAN; design.runs.len()] });
    Ok(design.responses.len() - 1)
}

/// Results for a bare design could be in standard order, or in that of a sheet which was made earlier.
fn refuse_if_shuffled(call: &Call, bare: &Design) -> Result<()> {
    let names = |design: &Design| {
        design.space().names().map(str::to_lowercase).collect::<std::collections::BTreeSet<_>>()
    };
    let is_twin = |design: &Design| {
        design.is_shuffled()
            && design.last_wave() == 1
            && design.outline.kind == bare.outline.kind
            && names(design) == names(bare)
    };
    let Some((id, _)) = call.workspace.designs().filter(|(_, design)| is_twin(design)).last() else {
        return Ok(());
    };
    let mut arguments = call.resolved.arguments.clone();
    for name in ["design_type", "factors", "constraints", "mixture", "n_runs", "center_points", "inscribed"] {
        arguments.as_object_mut().map(|arguments| arguments.shift_remove(name));
    }
    arguments["result_id"] = json!(id);
    let error = Error::invalid(
        format!(
            "{id} holds this design with its runs shuffled, so the results could be in that order or in standard order."
        ),
        format!(
            "If they follow its run sheet, give 'result_id' {id}. If they are in standard order, give the runs themselves as 'runs'."
        ),
    );
    Err(error.suggesting(ToolCall::new(&call.resolved.tool, arguments)))
}
