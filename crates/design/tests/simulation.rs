//! A trial gets the p-values that its table would get as real data.

use serde_json::{Value, from_value, json};
use yates_design::{
    Allocation, Experiment,
    simulation::{Chunk, Run, Simulator, Truth},
};
use yates_stats::{
    Unwatched,
    study::{self, Finding},
};
use yates_table::Table;

const TRIALS: u32 = 60;

/// Returns how many trials had a variance of zero.
fn assert_same_tests(description: Value, assumptions: Value) -> u32 {
    let experiment = from_value::<Experiment>(description).unwrap().checked().unwrap();
    let truth = Truth::new(&experiment, &from_value(assumptions).unwrap(), None).unwrap();
    let allocation = Allocation::of(&experiment).unwrap();
    let (run, simulator) =
        (Run { truth: &truth, alpha: 0.05, seed: 7 }, Simulator::new(&truth, &allocation, 7));
    let chunk = Chunk { experiment: &experiment, trials: 0..TRIALS, with_null: true };
    let question = allocation.terms.question(&experiment, &truth.response);
    let worlds = (0..TRIALS).flat_map(|trial| [(trial, true), (trial, false)]);
    for ((trial, with_effects), p_values) in worlds.zip(run.p_values(&chunk)) {
        let table = Table::new([allocation.columns(), simulator.columns(trial, with_effects)].concat());
        let Ok(Finding::Analysis(analysis)) = study::analyse(&table, &question, &Unwatched) else {
            panic!("trial {trial} cannot be analysed")
        };
        for (term, found) in truth.terms.iter().zip(p_values.unwrap()) {
            let expected = analysis.tests.iter().find(|row| row.term == term.name).unwrap().test.p_value;
            assert!(
                (found / expected - 1.0).abs() < 1e-5,
                "{} in trial {trial}: {found}, {expected}",
                term.name
            );
        }
    }
    run.tally(&chunk).singular
}

fn mice(response: Value, each: u32) -> Value {
    json!({
        "responses": [response],
        "units": [{"name": "mouse", "per_treatment": each}],
        "treatments": [
            {"name": "arm", "levels": ["drug", "control"], "applied_to": "mouse"},
            {"name": "week", "levels": ["1", "2", "4"], "applied_to": "mouse", "kind": "repeated"},
        ],
    })
}

fn assumptions() -> Value {
    json!({"baseline": 20, "difference": 5, "sd": 6, "unit_sds": [{"unit": "mouse", "sd": 2}]})
}

#[test]
fn with_and_without_singular_fits() {
    // With 3 mice a negative variance is kept, and with 8 it is pooled.
    for (response, each) in [(json!({"name": "y"}), 3), (json!({"name": "y", "log_scale": true}), 8)] {
        let singular = assert_same_tests(mice(response, each), assumptions());
        assert!((5..TRIALS - 5).contains(&singular), "{singular}");
    }
}

#[test]
fn with_counts_and_losses() {
    let mut description = mice(json!({"name": "y", "kind": "count"}), 8);
    description["loss_percent"] = 10.into();
    assert_same_tests(description, assumptions());
}

#[test]
fn with_the_example_plan() {
    assert_same_tests(
        serde_json::from_str(include_str!("../../../data/example_plan.json")).unwrap(),
        json!({}),
    );
}
