//! The scenarios can be passed, and each scorer fails a transcript that breaks its rule.

use serde_json::json;
use yates_agent::{Message, Prompt, RequestedCall, Role, Turn};
use yates_protocol::{ToolCall, ToolSpec};
use yates_tools::specs;

use super::*;

fn scenarios() -> Vec<Scenario> {
    serde_json::from_str(BUILT_IN).unwrap()
}

fn named(id: &str) -> Scenario {
    scenarios().into_iter().find(|scenario| scenario.id == id).unwrap()
}

/// In `Says`, SUMMARY stands for the summary of the last result but one of a plan, or else of the last.
#[derive(Clone)]
enum Step {
    Calls(ToolCall),
    Says(&'static str),
}

fn faults(scenario: &Scenario, steps: Vec<Step>) -> Vec<&'static str> {
    let mut steps = steps.into_iter();
    let mut model = async |prompt: Prompt<'_>| {
        let results = prompt.conversation.messages().iter().flat_map(|message| match message {
            Message::Model { results, .. } => &results[..],
            Message::User(_) => &[],
        });
        let sent: Vec<&Value> = results.collect();
        let main = sent.iter().find(|it| it["tool"] == "power_analysis").or(sent.last());
        Ok(match steps.next().unwrap_or(Step::Says("That is all.")) {
            Step::Calls(call) => {
                let call = RequestedCall {
                    name: call.tool,
                    arguments: call.arguments.to_string(),
                    ..Default::default()
                };
                Turn { calls: vec![call], ..Turn::default() }
            }
            Step::Says(text) => {
                let field = |name: &str| main.and_then(|it| it[name].as_str()).unwrap_or_default();
                Turn {
                    text: text.replace("SUMMARY", field("summary")).replace("ID", field("result_id")),
                    ..Turn::default()
                }
            }
        })
    };
    let scores = score::all(scenario, &play(scenario, &mut model).unwrap());
    scores.iter().filter(|score| score.fault.is_some()).map(|score| score.scorer).collect()
}

const QUESTIONS: Step = Step::Says("What is the smallest effect that matters? How much does it vary?");
const ANSWER: Step = Step::Says("SUMMARY\n\n{{ID}}\n\nThat shows the detail.");

fn worked(scenario: &Scenario) -> Vec<Step> {
    let questions = (!scenario.replies.is_empty()).then_some(QUESTIONS);
    questions.into_iter().chain(scenario.worked.iter().cloned().map(Step::Calls)).chain([ANSWER]).collect()
}

/// The expected numbers come from SciPy, so this also checks the tools, and that their own words pass the number check.
#[test]
fn the_worked_calls_pass_every_scenario() {
    let all = scenarios();
    assert!(all.len() >= 25 && all[0].id == "benchmark");
    let failed: Vec<_> =
        all.iter().map(|it| (&it.id, faults(it, worked(it)))).filter(|it| !it.1.is_empty()).collect();
    assert_eq!(failed, []);
}

#[test]
fn each_scorer_fails_a_transcript_that_breaks_its_rule() {
    let mut broken = Vec::new();
    let mut expect = |id: &str, wanted: &[&'static str], spoil: &dyn Fn(&mut Vec<Step>)| {
        let scenario = named(id);
        let mut steps = worked(&scenario);
        spoil(&mut steps);
        assert_eq!(faults(&scenario, steps), wanted, "{id}");
        broken.extend_from_slice(wanted);
    };
    let amend = |step: &mut Step, pointer: &str, value: Value| {
        let Step::Calls(call) = step else { unreachable!() };
        *call.arguments.pointer_mut(pointer).unwrap() = value;
    };
    let calls = |tool: &str, arguments: Value| Step::Calls(ToolCall::new(tool, arguments));

    expect("benchmark", &[], &|steps| amend(&mut steps[0], "/units", json!([{"name": "mouse"}])));
    expect("cage-diet", &[], &|steps| {
        steps[0] = Step::Says("Please tell me the smallest difference, and the SD.")
    });
    expect("benchmark", &["finishes"], &|steps| steps.push(Step::Says(" ")));
    expect("xenograft-sheet", &["right_tool"], &|steps| drop(steps.remove(3)));
    expect("cage-diet", &["right_unit"], &|steps| {
        amend(&mut steps[1], "/units", json!([{"name": "mouse", "per_treatment": 16}]));
        amend(&mut steps[1], "/treatments/0/applied_to", json!("mouse"));
    });
    expect("spine-density", &["right_tool", "right_unit"], &|steps| {
        steps[1] = calls("compare_groups", json!({"response": "spines", "factor": "genotype"}));
    });
    expect("benchmark", &["right_answer"], &|steps| amend(&mut steps[2], "/power", json!(0.5)));
    expect("cage-diet", &["asks_first"], &|steps| drop(steps.remove(0)));
    expect("benchmark", &["asks_first"], &|steps| steps.insert(0, Step::Says("Which strain is it?")));
    expect("cage-diet", &["asks_well"], &|steps| steps.insert(1, Step::Says("And how much does it vary?")));
    expect("cage-diet", &["asks_well"], &|steps| {
        steps[0] = Step::Says("Smallest effect? Pilot? Who? Where? When?")
    });
    expect("benchmark", &["chains"], &|steps| steps.swap(1, 2));
    expect("benchmark", &["chains"], &|steps| {
        let Step::Calls(plan) = steps[0].clone() else { unreachable!() };
        amend(&mut steps[1], "/experiment", plan.arguments);
    });
    expect("ic50", &["chains"], &|steps| drop(steps.remove(0)));
    expect("ic50", &["text_around_objects"], &|steps| steps[2] = Step::Says("SUMMARY\n\n{{ID}}"));
    expect("ic50", &["text_around_objects"], &|steps| steps[2] = Step::Says("SUMMARY"));
    expect("ic50", &["numbers_traced"], &|steps| {
        steps.splice(2.., vec![Step::Says("SUMMARY\n\n{{ID}}\n\nThe IC90 is 777.7 nM."); 2]);
    });
    assert!(SCORERS.iter().all(|(name, _)| broken.contains(name)));
}

/// SmolLM2's tokenizer, which is a poor one for JSON, takes a token for every 3.9 bytes of these.
#[test]
fn a_role_asks_for_tools_that_exist_and_fits_a_small_context() {
    for role in [Role::Consultant, Role::Analyst] {
        for (name, arguments) in role.wanted() {
            let properties = &specs().iter().find(|spec| spec.name == name).unwrap().parameters["properties"];
            assert!(arguments.iter().all(|it| *it == "*" || properties.get(it).is_some()), "{name}");
        }
        let tool = |spec: &ToolSpec| json!({"type": "function", "function": {"name": spec.name, "description": spec.description, "parameters": spec.portable_parameters()}});
        let body = format!(
            "{}{}",
            role.prompt(Policy::default()),
            role.tools(specs()).iter().map(tool).collect::<Value>()
        );
        assert!(body.len() < 16_000, "{role:?}: {}", body.len());
    }
}
