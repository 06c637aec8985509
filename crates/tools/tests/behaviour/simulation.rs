//! Simulated power against R's, and what a simulation takes for granted.

use std::{cell::Cell, sync::Arc};

use serde_json::{Value, json};
use yates_protocol::{Category, ToolCall};
use yates_tools::{Crew, Job, Progress, Workspace};

use crate::{warning, workspace};

const TRIALS: f64 = 2000.0;

fn experiment(response: Value, units: Value, treatments: Value) -> Value {
    json!({"responses": [merged(json!({"name": "y"}), response)], "units": units, "treatments": treatments})
}

fn merged(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn arms(unit: &str) -> Value {
    json!([{"name": "arm", "levels": ["control", "drug"], "applied_to": unit}])
}

fn two_groups(response: Value, each: u32) -> Value {
    experiment(response, json!([{"name": "mouse", "per_treatment": each}]), arms("mouse"))
}

fn nested() -> Value {
    let units = json!([
        {"name": "mouse", "per_treatment": 8, "cost": 100},
        {"name": "reading", "within": ["mouse"], "count": 6, "cost": 10},
    ]);
    experiment(json!({}), units, arms("mouse"))
}

fn nested_assumptions() -> Value {
    json!({"difference": 1, "sd": 1, "unit_sds": {"mouse": 1}})
}

fn power(experiment: Value, assumptions: Value) -> Value {
    let arguments = json!({"experiment": experiment, "n_simulations": TRIALS, "compare_sizes": false});
    Workspace::new().execute_tool("simulate_power", merged(arguments, assumptions))
}

/// Within 3.3 standard errors, of a figure that is exact or comes from so many trials of its own.
#[track_caller]
fn assert_agrees(found: &Value, expected: f64, its_trials: f64) {
    let error = (expected * (1.0 - expected) * (1.0 / TRIALS + 1.0 / its_trials)).sqrt();
    assert!(found.as_f64().is_some_and(|it| (it - expected).abs() < 3.3 * error), "{found}, not {expected}");
}

#[track_caller]
fn assert_power(result: &Value, expected: f64, its_trials: f64) {
    assert_eq!(result["failed_fits"], 0, "{result}");
    assert_agrees(&result["power"], expected, its_trials);
    assert_agrees(&result["false_positive_rate"], 0.05, f64::INFINITY);
}

/// The figures are those of R's `power.t.test`, `power.anova.test` and `power.prop.test`.
#[test]
fn it_agrees_with_the_closed_forms() {
    let pairs = json!([{"name": "litter", "count": 14}, {"name": "mouse", "within": ["litter"]}]);
    let diets = json!([{"name": "high fat diet", "levels": ["a", "b", "c"]}]);
    let mice = json!([{"name": "mouse", "per_treatment": 10}]);
    let cases = [
        (two_groups(json!({}), 12), json!({"difference": 1, "sd": 1}), 0.648643),
        (
            experiment(json!({}), pairs, arms("mouse")),
            json!({"difference": 1, "sd": 1, "unit_sds": {"litter": 3}}),
            0.686884,
        ),
        (
            experiment(json!({}), mice, diets),
            json!({"means": {"a": 0, "b": 0.5, "c": 1.2}, "sd": 1}),
            0.620570,
        ),
        (nested(), nested_assumptions(), 0.407128),
        // The SD of a mouse's mean is the root of 1 + 1/6.
        (
            merged(nested(), json!({"responses": [{"name": "y", "difference": 1.5, "sd": 1.080123}]})),
            json!({}),
            0.733472,
        ),
        (
            two_groups(json!({"log_scale": true}), 10),
            json!({"baseline": 100, "difference": 50, "sd": 30}),
            0.831525,
        ),
        (
            two_groups(json!({"kind": "proportion", "out_of": 1}), 100),
            json!({"baseline": 0.3, "difference": 0.2}),
            0.828110,
        ),
    ];
    for (experiment, assumptions, expected) in cases {
        assert_power(&power(experiment, assumptions), expected, f64::INFINITY);
    }
}

/// The figures are from `tests/r/simulated_power.R`.
#[test]
fn a_split_plot_agrees_with_lmertest() {
    let units = json!([
        {"name": "block", "count": 6}, {"name": "plot", "within": ["block"]}, {"name": "subplot", "within": ["plot"]},
    ]);
    let treatments = json!([
        {"name": "variety", "levels": ["a", "b", "c"], "applied_to": "plot"},
        {"name": "nitrogen", "levels": ["low", "high"], "applied_to": "subplot"},
    ]);
    let means =
        json!({"a, low": 10, "a, high": 10.5, "b, low": 11, "b, high": 11.5, "c, low": 11.5, "c, high": 13});
    let result = power(
        experiment(json!({}), units, treatments),
        json!({"means": means, "unit_sds": {"block": 2, "plot": 1, "subplot": 0.8}}),
    );
    for (term, expected) in [0.617, 0.835, 0.293].into_iter().enumerate() {
        assert_power(&result["terms"][term], expected, 2000.0);
    }
}

/// The figures are from `tests/r/simulated_power.R`.
#[test]
fn overdispersed_counts_and_survival_times_agree_with_r() {
    let counts = json!({"baseline": 10, "difference": 5, "dispersion": 3});
    assert_power(&power(two_groups(json!({"kind": "count"}), 15), counts), 0.5835, 2000.0);
    let times = json!({"baseline": 10, "difference": 10, "follow_up": 30});
    assert_power(&power(two_groups(json!({"kind": "time_to_event"}), 40), times), 0.77, 4000.0);
}

#[test]
fn losses_cost_power_and_failed_fits_are_counted() {
    let lossy = |each: u32| merged(two_groups(json!({}), each), json!({"loss_percent": 50}));
    let result = power(lossy(12), json!({"difference": 1, "sd": 1}));
    assert!(result["ci_high"].as_f64().unwrap() < 0.45, "{result}");
    // Of two groups of 2, both survive with a third unit between them in 5 trials of 16.
    let result = power(lossy(2), json!({"difference": 1, "sd": 1}));
    assert_agrees(&json!(result["failed_fits"].as_f64().unwrap() / TRIALS), 11.0 / 16.0, f64::INFINITY);
    assert!(warning(&result, "failed_fits").is_object());
}

#[test]
fn the_cheapest_design_weighs_mice_against_readings() {
    let sizes = |experiment: Value| {
        power(experiment, merged(nested_assumptions(), json!({"compare_sizes": true, "n_simulations": 400})))
    };
    let result = sizes(nested());
    let number = |design: &Value, field: &str| design[field].as_f64().unwrap();
    // By power.t.test, 20 mice of 6 readings cost 6,400, 22 of 3 cost 5,720, and 33 of 1 cost 7,260.
    let cheapest = &result["cheapest"];
    assert!(cheapest["n_replicates"] == 3 && (19.0..=25.0).contains(&number(cheapest, "n")), "{result}");
    assert_eq!(number(cheapest, "cost"), 2.0 * number(cheapest, "n") * 130.0);
    assert!(result["curve"].as_array().unwrap().iter().all(|design| design["n_replicates"] == 6));

    let mut scarce = nested();
    scarce["units"][0]["available"] = 24.into();
    let result = sizes(scarce);
    assert!(result["cheapest"].is_null());
    assert!(result["designs"].as_array().unwrap().iter().all(|design| number(design, "n") <= 12.0));
}

#[test]
fn where_days_are_the_repeats_more_days_are_tried() {
    let wells = experiment(json!({}), json!([{"name": "well", "per_treatment": 6}]), arms("well"));
    let days = json!({"blocks": [{"name": "day", "count": 3, "arrangement": "balanced"}]});
    let assumptions = json!({"difference": 3, "sd": 1, "unit_sds": {"day:arm": 1}, "compare_sizes": true, "n_simulations": 100});
    let result = power(merged(wells, days), assumptions);
    assert_eq!(
        (&result["n_counts"], &result["replicates_count"]),
        (&json!("days"), &json!("wells per treatment in each day"))
    );
    let doubled = result["curve"].as_array().unwrap().iter().find(|design| design["n"] == 6).unwrap();
    assert_eq!(doubled["n_observations"], 24);
}

#[test]
fn nothing_is_taken_for_granted() {
    let counts = two_groups(json!({"kind": "count"}), 5);
    let cases = [
        (nested(), json!({"difference": 1, "sd": 1}), "Add 'mouse'"),
        (nested(), json!({"difference": 1, "unit_sds": {"mouse": 1}}), "Give 'sd'"),
        (nested(), json!({"sd": 1, "unit_sds": {"mouse": 1}}), "Give 'difference'"),
        (
            nested(),
            merged(nested_assumptions(), json!({"unit_sds": {"cage": 1}})),
            "'cage', which is no unit",
        ),
        (nested(), merged(nested_assumptions(), json!({"dispersion": 2})), "only for counts"),
        (nested(), merged(nested_assumptions(), json!({"means": {"drug": 2}})), "only one"),
        (nested(), merged(nested_assumptions(), json!({"term": "sex"})), "no term 'sex'"),
        (counts.clone(), json!({"baseline": 9, "difference": 3}), "'dispersion'"),
        (counts.clone(), json!({"baseline": 9, "difference": 3, "sd": 1}), "an SD of 3"),
        (counts, json!({"baseline": 9, "difference": -9, "sd": 4}), "cannot have the means"),
        (
            two_groups(json!({"kind": "time_to_event"}), 5),
            json!({"baseline": 9, "difference": 3}),
            "follow_up",
        ),
        (two_groups(json!({}), 1), json!({"difference": 1, "sd": 1}), "No trial gave a test"),
    ];
    for (experiment, assumptions, words) in cases {
        let refusal = power(experiment, assumptions);
        assert!(refusal["remediation"].to_string().contains(words), "{words}: {refusal}");
    }
}

#[test]
fn a_pilot_gives_its_variances_by_name() {
    // The mean squares are 32 between mice and 2 within, so the variances are 15 and 2.
    let mut workspace = workspace("Mouse,y\na,1\na,3\nb,5\nb,7\nc,9\nc,11\n");
    workspace.execute_tool("fit_mixed_model", json!({"formula": "y ~ 1 + (1 | Mouse)"}));
    let arguments =
        json!({"experiment": nested(), "difference": 5, "n_simulations": 200, "compare_sizes": false});
    let from_pilot =
        workspace.execute_tool("simulate_power", merged(arguments.clone(), json!({"result_id": "r1"})));
    let stated = merged(arguments, json!({"sd": 2f64.sqrt(), "unit_sds": {"mouse": 15f64.sqrt()}}));
    assert!(from_pilot["assumptions"].to_string().contains("3.87, as in the pilot"), "{from_pilot}");
    assert_eq!(from_pilot["power"], workspace.execute_tool("simulate_power", stated)["power"]);
}

#[test]
fn the_order_of_chunks_does_not_matter_and_the_work_can_be_cancelled() {
    struct Backwards;
    impl Crew for Backwards {
        fn run(&self, job: &Job, _: &dyn Progress) -> Option<Vec<String>> {
            let answers: Vec<String> = (0..job.chunks).rev().map(job.run).collect();
            Some(answers.into_iter().rev().collect())
        }
    }
    let arguments = json!({"experiment": nested(), "n_simulations": 600, "compare_sizes": false});
    let arguments = merged(nested_assumptions(), arguments);
    let (mut alone, mut shared) = (Workspace::new(), Workspace::new());
    shared.crew = Some(Arc::new(Backwards));
    assert_eq!(
        alone.execute_tool("simulate_power", arguments.clone()),
        shared.execute_tool("simulate_power", arguments.clone())
    );
    let last = Cell::new(0.0);
    let stop_part_way = |_: &str, done: Option<f64>| last.replace(done.unwrap()) == 0.0;
    let outcome = alone.run(&ToolCall::new("simulate_power", arguments), None, &stop_part_way);
    assert_eq!(outcome.err().unwrap().remediation.category, Category::Cancelled);
    assert!(0.0 < last.get() && last.get() < 1.0);
}

#[test]
fn a_simulated_sheet_is_marked_wherever_it_goes() {
    let assumptions = merged(nested_assumptions(), json!({"baseline": 50, "difference": 20}));
    let made = Workspace::new()
        .execute_tool("sample_data_table", json!({"experiment": nested(), "simulate": assumptions}));
    assert_eq!(made["sheet"]["name"], "SIMULATED_sample_table.csv", "{made}");
    let csv = made["sheet"]["csv"].as_str().unwrap();
    assert_eq!(csv.matches(",SIMULATED").count(), 96);
    let result = workspace(csv).execute_tool("fit_mixed_model", json!({"formula": "y ~ arm + (1 | mouse)"}));
    assert!((result["coefficients"][1]["estimate"].as_f64().unwrap() - 20.0).abs() < 2.0);
    assert!(result["context_addition"].as_str().unwrap().to_lowercase().contains("simulated"));
}
