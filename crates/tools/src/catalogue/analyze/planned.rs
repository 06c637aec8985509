//! The analysis that a table was planned for.

use serde_json::{Value, json};
use yates_design::{
    Experiment, PlannedFit, Structure,
    experiment::{Comparisons, Response, TreatmentKind, same_name},
};
use yates_protocol::{Category, ToolCall, format};
use yates_stats::{model::find_level, study::Question};
use yates_table::Table;

use super::{Analyze, Request, answer};
use crate::{
    comparisons::Contrasts,
    delegated::Delegated,
    error::{Error, Result, nearest},
    outcome::AnyReport,
    registry,
    sheet::{Plan, Readings, Returned},
    tool::Call,
};

/// `None` if the call asks for something other than the plan's analysis.
pub(super) fn run(tool: &Analyze, call: &mut Call) -> Result<Option<Delegated>> {
    let carrier = tool.plan.as_deref().map_or(Ok(call.data), |id| call.workspace.table(Some(id)));
    let packed = carrier.ok().and_then(|data| data.plan.as_deref());
    if packed.is_some_and(|packed| Plan::unpack(packed).is_ok_and(|plan| plan.runs.is_some())) {
        return of_run_sheet(tool, call);
    }
    if tool.plan.is_none() {
        let planned = Plan::unpack(call.data.plan.as_deref().unwrap_or_default());
        let is_as_planned = |plan: &Plan| {
            let factors = &plan.terms.factors;
            tool.factors.len() == factors.len()
                && tool.factors.iter().all(|name| factors.iter().any(|it| same_name(it, name)))
        };
        if tool.has_own_design() || !tool.factors.is_empty() && !planned.as_ref().is_ok_and(is_as_planned) {
            call.advise(
                "not_as_planned",
                "The table carries a plan, and this is another analysis. Report it as exploratory.",
                call.on_same_table("analyze", json!({})),
            );
            return Ok(None);
        }
    } else if tool.has_own_design() || !tool.factors.is_empty() {
        return Err(Error::invalid(
            "The plan already says what the factors and groups are.",
            "Leave out 'factors', 'groups' and 'ignore', or use join_plan and analyse the table that it makes.",
        ));
    }
    let readings = Readings { column: tool.response.as_deref(), ..Readings::default() };
    let Returned { plan, data, code, mut done, response: brought, .. } =
        Returned::of(call, tool.plan.as_deref(), &readings)?;
    let response = response(&plan.experiment, brought.as_deref().or(tool.response.as_deref()))?;
    let column = data.table.column(&response.name).map_err(|_| renamed(call, &response.name))?;
    plan.require_intact(&data.table, &response)?;
    let totals = response
        .companion()
        .and_then(|name| data.table.column(&name).ok())
        .filter(|it| it.missing() == it.len());
    if let (Some(blank), None) = (totals, tool.kind.map(drop).or(tool.out_of.as_ref().map(drop))) {
        let error = Error::new(
            Category::TooLittleData,
            format!("{} is blank in every row.", blank.name()),
            format!("Fill it in, or analyse {} as a plain measurement.", column.name()),
        );
        return Err(error.suggesting(call.amended("kind", "measurement")));
    }
    let response = Response { name: column.name().into(), ..response };
    warn_of_strangers(call, &plan.experiment, &data.table)?;
    let mut question = question(tool, &plan, &response, &data.table)?;
    let fit = Structure::of(&plan.experiment)?.planned_fit(&plan.terms, &response);
    let report: Box<dyn AnyReport> = match other_tool(fit, tool, &question, &response)? {
        Some(other) => call.on_table(&data, |call| registry::run_within(call, &other))?,
        None => {
            done.extend(add_recorded_blocks(&mut question, &plan.experiment, &data.table));
            let contrasts =
                plan.experiment.analysis.as_ref().and_then(|it| it.comparisons).and_then(|it| match it {
                    Comparisons::AllPairs => Some(Contrasts::Pairwise),
                    Comparisons::VsControl => Some(Contrasts::VsReference),
                    Comparisons::OnePrimary => None,
                });
            let is_anchored = |it: &&yates_design::experiment::Treatment| {
                plan.experiment.control_level(it).is_some() || it.is(TreatmentKind::Repeated)
            };
            let mut anchored: Vec<String> =
                plan.experiment.treatments.iter().filter(is_anchored).map(|it| it.name.clone()).collect();
            anchored.extend(tool.reference.pairs().into_iter().map(|(column, _)| column));
            let request = Request { question, contrasts, anchored, confidence: tool.confidence.0 };
            Box::new(call.on_table(&data, |call| answer(call, request))?)
        }
    };
    // The sheet is intact, so only a control's row can lack its treatments.
    for dropped in call.rows.iter_mut().flat_map(|rows| &mut rows.dropped) {
        if plan.design_columns().any(|name| same_name(&dropped.reason, &format!("{name} is missing"))) {
            dropped.reason = "the well holds an assay control".into();
        }
    }
    let mut facts = vec!["This is the analysis that was planned.".to_owned()];
    facts.extend(done.into_iter().map(|step| format!("{step}.")));
    Ok(Some(Delegated {
        report,
        facts,
        preparation: code,
        new_table: (data.id != call.data.id).then_some(data),
    }))
}

/// A run sheet has a tool of its own, unless the call names the factors to compare.
fn of_run_sheet(tool: &Analyze, call: &mut Call) -> Result<Option<Delegated>> {
    let mut arguments = json!({"data_id": call.data.id, "confidence": tool.confidence.0});
    if let Some(plan) = tool.plan.as_deref() {
        arguments["result_id"] = plan.into();
    }
    if let Some(response) = tool.response.as_deref() {
        arguments["goals"] = json!([{"response": response}]);
    }
    let other = ToolCall::new("analyze_design", arguments);
    if !tool.factors.is_empty() && tool.plan.is_none() {
        call.advise(
            "not_as_planned",
            "The table is a run sheet, and this analysis does not use its design.",
            other,
        );
        return Ok(None);
    }
    let mut given = call.resolved.arguments.as_object().into_iter().flat_map(|it| it.keys());
    if let Some(name) = given.find(|it| !["data_id", "plan", "response", "confidence"].contains(&it.as_str()))
    {
        let fix = "Leave it out, or give 'response' and 'factors' for an ordinary analysis of the sheet.";
        return Err(Error::invalid(format!("The analysis of a run sheet has no use for '{name}'."), fix)
            .suggesting(other));
    }
    let report = registry::run_within(call, &other)?;
    Ok(Some(Delegated { report, facts: Vec::new(), preparation: String::new(), new_table: None }))
}

/// A column that the plan does not know, such as a ratio worked out later, is taken as it comes.
fn response(experiment: &Experiment, name: Option<&str>) -> Result<Response> {
    match name {
        Some(name) => {
            // `weight (g)` is still the weight.
            let bare = name.split(['(', '[']).next().unwrap_or(name);
            let planned = [name, bare]
                .into_iter()
                .find_map(|name| experiment.responses.iter().find(|it| same_name(&it.name, name)));
            let planned = planned.filter(|it| it.companion().is_none() || same_name(&it.name, name));
            Ok(Response { name: name.into(), ..planned.cloned().unwrap_or_default() })
        }
        None => experiment
            .main_response()
            .cloned()
            .ok_or_else(|| Error::invalid("The plan names no response.", "Give 'response'.")),
    }
}

fn renamed(call: &Call, response: &str) -> Error {
    let names: Vec<&str> = call.data.table.columns().iter().map(|column| column.name()).collect();
    let error = Error::new(
        Category::UnknownColumn,
        format!("The plan's response is '{response}', and the table has no such column."),
        "Give the column of readings as 'response'.",
    );
    nearest(response, &names)
        .into_iter()
        .fold(error, |error, name| error.suggesting(call.amended("response", name)))
}

fn question(tool: &Analyze, plan: &Plan, response: &Response, table: &Table) -> Result<Question> {
    let (own, mut planned) =
        (tool.question(&response.name)?, plan.terms.question(&plan.experiment, response));
    let spelt = |name: &mut String| table.column(name).map(|column| *name = column.name().into());
    let terms = planned
        .planned
        .iter_mut()
        .flat_map(|it| it.fixed_blocks.iter_mut().chain(it.strata.iter_mut().flatten()));
    terms.chain(&mut planned.factors).try_for_each(spelt)?;
    // A control may have been lost.
    let as_in_table = |(name, level): (String, String)| {
        let column = table
            .column(&name)
            .ok()
            .filter(|column| own.references.iter().all(|(other, _)| other != column.name()))?;
        let levels = column.factor().levels().to_vec();
        let place = find_level(&level, &levels)?;
        Some((column.name().into(), levels[place].clone()))
    };
    let references = planned
        .references
        .into_iter()
        .filter_map(as_in_table)
        .chain(own.references.iter().cloned())
        .collect();
    Ok(Question {
        references,
        kind: own.kind.or(planned.kind),
        factors: planned.factors,
        planned: planned.planned,
        ..own
    })
}

/// A slip in a label would quietly make a group of its own.
fn warn_of_strangers(call: &mut Call, experiment: &Experiment, table: &Table) -> Result<()> {
    for treatment in &experiment.treatments {
        let factor = table.column(&treatment.name)?.factor();
        let strangers =
            factor.levels().iter().filter(|level| find_level(level, &treatment.levels).is_none()).count();
        if strangers > 0 {
            let levels = format::counted(strangers, "level");
            call.warn("level_not_planned", format!("{} has {levels} that the plan does not. Each is analysed as a group of its own, so check the spelling.", treatment.name));
        }
    }
    Ok(())
}

/// Blocks that were left to chance count once they have been written down. Returns what was left out.
fn add_recorded_blocks(question: &mut Question, experiment: &Experiment, table: &Table) -> Vec<String> {
    let mut notes = Vec::new();
    let (Some(planned), Ok(response)) = (&mut question.planned, table.column(&question.response)) else {
        return notes;
    };
    for column in experiment
        .blocks
        .iter()
        .filter(|block| !block.is_planned())
        .filter_map(|block| table.column(&block.name).ok())
    {
        let is_used = planned
            .fixed_blocks
            .iter()
            .chain(planned.strata.iter().flatten())
            .any(|name| name == column.name());
        match (0..table.n_rows()).all(|row| response.is_missing(row) || !column.is_missing(row)) {
            _ if is_used => {}
            true => planned.strata.push(vec![column.name().into()]),
            false => notes.push(format!(
                "{} is not filled in for every reading, so it is not in the model",
                column.name()
            )),
        }
    }
    notes
}

fn other_tool(
    fit: PlannedFit,
    tool: &Analyze,
    question: &Question,
    response: &Response,
) -> Result<Option<ToolCall>> {
    let reference_of = |names: &[&String]| -> Value {
        let own = question.references.iter().filter(|(column, _)| names.contains(&column));
        own.map(|(column, level)| json!({"column": column, "level": level})).collect()
    };
    let is_overruled = tool.kind.is_some() || tool.out_of.is_some() || tool.variances.is_some();
    let (name, mut arguments) = match fit {
        PlannedFit::Curve { dose, by, replicate } if !is_overruled && question.covariates.is_empty() => (
            "fit_curve",
            json!({"response": response.name, "x": dose, "reference": reference_of(&Vec::from_iter(&by)), "by": by, "replicate": replicate}),
        ),
        PlannedFit::Survival { shared: Some(unit) } if !is_overruled => {
            return Err(Error::new(
                Category::NotEstimable,
                format!(
                    "Each {unit} got its treatment as a whole, so its rows are not independent, and Yates has no survival model that allows for that."
                ),
                format!(
                    "Reduce each {unit} to one number, such as the share alive on a fixed day, and analyse that. In R, add cluster({unit}) to coxph."
                ),
            ));
        }
        PlannedFit::Survival { shared: None } if !is_overruled => {
            let blocks = question.planned.iter().flat_map(|it| &it.fixed_blocks);
            let others: Vec<&String> =
                question.factors[1..].iter().chain(blocks).chain(&question.covariates).collect();
            let reference = reference_of(&[&question.factors[0]]);
            (
                "fit_survival",
                json!({"time": response.name, "event": response.companion(), "factor": question.factors[0], "covariates": others, "reference": reference}),
            )
        }
        _ => return Ok(None),
    };
    arguments["confidence"] = tool.confidence.0.into();
    Ok(Some(ToolCall::new(name, arguments)))
}
