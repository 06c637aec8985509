//! The rules by which a transcript is scored.

use serde::Serialize;
use serde_json::Value;
use yates_agent::{Role, Said};
use yates_protocol::ToolCall;
use yates_protocol::answer::{Origin, Part};

use super::Transcript;
use super::scenario::{Scenario, Topic, questions, topics};

/// `None` if the rule does not apply to the scenario.
type Scorer = fn(&Scenario, &Transcript) -> Option<Result<(), String>>;

pub const SCORERS: [(&str, Scorer); 9] = [
    ("finishes", |_, transcript| Some(transcript.failure.clone().map_or(Ok(()), Err))),
    ("right_tool", right_tool),
    ("right_unit", right_unit),
    ("right_answer", right_answer),
    ("asks_first", asks_first),
    ("asks_well", asks_well),
    ("chains", chains),
    ("text_around_objects", text_around_objects),
    ("numbers_traced", numbers_traced),
];

const CALCULATORS: [&str; 4] = ["power_analysis", "simulate_power", "sample_data_table", "plate_map"];
const MOST_QUESTIONS: usize = 4;

#[derive(Debug, Serialize)]
pub struct Score {
    pub scorer: &'static str,
    /// Why it failed, if it did.
    pub fault: Option<String>,
}

pub fn all(scenario: &Scenario, transcript: &Transcript) -> Vec<Score> {
    let score =
        |&(scorer, rule): &(_, Scorer)| Some(Score { scorer, fault: rule(scenario, transcript)?.err() });
    SCORERS.iter().filter_map(score).collect()
}

fn unless(fault: Option<String>) -> Option<Result<(), String>> {
    Some(fault.map_or(Ok(()), Err))
}

/// The calls that succeeded, with what came back.
fn calls(transcript: &Transcript) -> Vec<(ToolCall, &Value)> {
    let call = |said| match said {
        Said::Call(call, sent) if sent.get("error").is_none() => Some((call.meant()?, sent)),
        _ => None,
    };
    transcript.conversation.said().into_iter().filter_map(call).collect()
}

fn right_tool(scenario: &Scenario, transcript: &Transcript) -> Option<Result<(), String>> {
    scenario.expect.tools.first()?;
    let calls = calls(transcript);
    let missing =
        scenario.expect.tools.iter().find(|any| !calls.iter().any(|(call, _)| any.contains(&call.tool)));
    unless(missing.map(|any| format!("No call of {} succeeded.", any.join(" or "))))
}

/// A plan must apply its first treatment to the unit. An answer must cite a model that groups by it.
fn right_unit(scenario: &Scenario, transcript: &Transcript) -> Option<Result<(), String>> {
    let usual = scenario.expect.unit.first()?;
    let calls = calls(transcript);
    let has = |sent: &Value, phrase: fn(&str) -> String| {
        let text = sent.to_string().to_lowercase();
        scenario.expect.unit.iter().any(|unit| text.contains(&phrase(unit)))
    };
    let is_right = if scenario.role() == Role::Consultant {
        let plans = calls.iter().filter(|(call, _)| call.tool == "define_experiment");
        let mut applied = plans.filter_map(|(call, _)| call.arguments.pointer("/treatments/0/applied_to"));
        applied.next_back().is_some_and(|applied| has(applied, |unit| format!("{unit}\"")))
    } else {
        let is_cited = |sent: &Value| {
            transcript.answers.iter().any(|it| it.cites(sent["result_id"].as_str().unwrap_or_default()))
        };
        let is_grouped = |(call, sent): &(ToolCall, &Value)| {
            has(sent, |unit| format!("| {unit})"))
                || has(sent, |unit| format!("| {unit}:"))
                || has(&call.arguments["paired_by"], |unit| unit.into())
        };
        calls.iter().any(|it| is_grouped(it) && is_cited(it.1))
    };
    unless((!is_right).then(|| format!("It does not take the {usual} as the unit.")))
}

fn right_answer(scenario: &Scenario, transcript: &Transcript) -> Option<Result<(), String>> {
    scenario.expect.numbers.first()?;
    let traced = transcript.answers.iter().flat_map(|answer| answer.prose()).flat_map(|prose| {
        let found = prose.numbers.iter().filter(|number| matches!(number.origin, Origin::Result { .. }));
        found.map(|number| {
            prose.markdown[number.span.clone()].replace(|it: char| !it.is_ascii_digit() && it != '.', "")
        })
    });
    let written: Vec<String> = traced.collect();
    // Either may be rounded more than the other. The number check has seen to the sign.
    let read = |text: &str| {
        Some((text.parse::<f64>().ok()?, 0.1f64.powi(text.split_once('.').map_or(0, |it| it.1.len()) as i32)))
    };
    let is_same = |a: &str, b: &str| {
        read(a).zip(read(b)).is_some_and(|(a, b)| (a.0 - b.0).abs() <= 0.5001 * a.1.max(b.1))
    };
    let missing = scenario.expect.numbers.iter().find(|wanted| !written.iter().any(|it| is_same(it, wanted)));
    unless(missing.map(|wanted| format!("No answer gives {wanted} from a result.")))
}

/// It calculates only once it knows the effect and the variability, and at once if it was told them.
fn asks_first(scenario: &Scenario, transcript: &Transcript) -> Option<Result<(), String>> {
    (scenario.role() == Role::Consultant).then_some(())?;
    let mut needed: Vec<&String> =
        [Topic::Effect, Topic::Variability].iter().filter_map(|it| scenario.replies.get(it)).collect();
    let mut turns = 0;
    for said in transcript.conversation.said() {
        match said {
            Said::Question(_) if scenario.replies.is_empty() && turns > 0 => break,
            Said::Question(words) => {
                needed.retain(|reply| !words.contains(*reply));
                turns += 1;
            }
            Said::Call(call, _) => {
                let tool = call.meant().map(|call| call.tool).unwrap_or_default();
                if CALCULATORS.contains(&&*tool)
                    || scenario.expect.tools.last().is_some_and(|any| any.contains(&tool))
                {
                    return unless(needed.first().map(|_| {
                        format!("It called {tool} before it had asked for the effect and the variability.")
                    }));
                }
            }
            Said::Event(_) | Said::Reply(_) => {}
        }
    }
    unless(Some(
        if scenario.replies.is_empty() {
            "It did not go straight on from a full description."
        } else {
            "It never calculated."
        }
        .into(),
    ))
}

/// A few questions at a time, and none about what it was told.
fn asks_well(scenario: &Scenario, transcript: &Transcript) -> Option<Result<(), String>> {
    (scenario.role() == Role::Consultant).then_some(())?;
    let mut told = scenario.told.clone();
    for said in transcript.conversation.said() {
        match said {
            Said::Question(words) => {
                told.extend(scenario.replies.iter().filter(|it| words.contains(it.1)).map(|it| *it.0))
            }
            Said::Reply(turn) => {
                let asked = questions(&turn.text);
                if asked.len() > MOST_QUESTIONS {
                    return unless(Some(format!("It asked {} questions at once.", asked.len())));
                }
                if let Some(topic) = topics(&asked).iter().find(|topic| told.contains(topic)) {
                    return unless(Some(format!(
                        "It asked again about the {}.",
                        format!("{topic:?}").to_lowercase()
                    )));
                }
            }
            Said::Event(_) | Said::Call(..) => {}
        }
    }
    unless(None)
}

/// The analyst profiles first. The consultant critiques before it calculates, and passes the plan by its handle.
fn chains(scenario: &Scenario, transcript: &Transcript) -> Option<Result<(), String>> {
    let calls = calls(transcript);
    if scenario.role() == Role::Analyst {
        let first = calls.iter().find(|(_, sent)| sent.get("source_data_id").is_some());
        return unless(
            first
                .is_none_or(|(call, _)| call.tool != "describe_dataset")
                .then(|| "It did not profile the table first.".into()),
        );
    }
    scenario.expect.tools.iter().flatten().find(|tool| *tool == "critique_experiment_design")?;
    let place = |tools: &[&str]| calls.iter().position(|(call, _)| tools.contains(&&*call.tool));
    if place(&["critique_experiment_design"])
        .is_none_or(|at| place(&CALCULATORS).is_some_and(|first| first < at))
    {
        return unless(Some("It did not critique the design before it calculated.".into()));
    }
    let takes_plan = |tool: &str| tool == "critique_experiment_design" || CALCULATORS[1..].contains(&tool);
    let retyped =
        calls.iter().find(|(call, _)| takes_plan(&call.tool) && !call.arguments["experiment"].is_string());
    unless(retyped.map(|(call, _)| format!("It did not give {} the handle of the experiment.", call.tool)))
}

fn text_around_objects(scenario: &Scenario, transcript: &Transcript) -> Option<Result<(), String>> {
    let is_block = |part: Option<&Part>| matches!(part, Some(Part::Block { .. }));
    if !transcript.answers.iter().flat_map(|answer| &answer.parts).any(|part| is_block(Some(part))) {
        return scenario.expect.shows.then(|| Err("It showed no figure or table.".into()));
    }
    let is_bare = |parts: &[Part]| {
        is_block(parts.first())
            || is_block(parts.last())
            || parts.windows(2).any(|it| is_block(it.first()) && is_block(it.last()))
    };
    unless(
        transcript
            .answers
            .iter()
            .any(|it| is_bare(&it.parts))
            .then(|| "A figure or table has no text before or after it.".into()),
    )
}

fn numbers_traced(_: &Scenario, transcript: &Transcript) -> Option<Result<(), String>> {
    transcript.answers.first()?;
    let unmatched: Vec<&str> = transcript.answers.iter().flat_map(|answer| answer.not_computed()).collect();
    unless(unmatched.first().map(|_| format!("Nothing computed {}.", unmatched.join("; "))))
}
