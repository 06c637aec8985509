//! The loop of `propose_and_decide`, against functions whose best settings are known.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use yates_tools::Workspace;

use crate::warning;

const TOOL: &str = "propose_and_decide";

fn at(run: &Value, name: &str) -> f64 {
    run[name].as_f64().unwrap_or_else(|| panic!("no {name} in {run}"))
}

fn rows(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}"))
}

/// Makes the design, and then proposes `waves` times. Only the first proposal is told the aim.
fn campaign(
    design: Value,
    mut arguments: Value,
    waves: usize,
    mut measure: impl FnMut(&Value) -> Value,
) -> Vec<Value> {
    let mut workspace = Workspace::new();
    let mut results = vec![workspace.execute_tool("create_design", design)];
    for _ in 0..waves {
        let last = results.last().unwrap();
        let mut readings = Vec::new();
        for run in rows(last.get("proposed_runs").unwrap_or(&last["runs"])) {
            let measured = measure(run).as_object().unwrap().clone();
            readings.extend(
                measured
                    .into_iter()
                    .map(|(name, value)| json!({"run": run["run"], "response": name, "value": value})),
            );
        }
        (arguments["result_id"], arguments["results"]) = (last["result_id"].clone(), readings.into());
        let result = workspace.execute_tool(TOOL, std::mem::replace(&mut arguments, json!({})));
        assert!(result.get("error").is_none(), "{result}");
        results.push(result);
    }
    results.split_off(1)
}

fn hypercube(runs: usize) -> Value {
    json!({"design_type": "latin_hypercube", "n_runs": runs, "factors": {"a": [0, 10], "b": [0, 10]}})
}

fn box_behnken(response: Value, more: Value) -> Value {
    let mut arguments = json!({"design_type": "box_behnken", "factors": {"a": [0, 10], "b": [0, 10], "c": [0, 10]}, "response": response});
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Workspace::new().execute_tool(TOOL, arguments)
}

fn peaked() -> Vec<f64> {
    vec![62.0, 71.0, 68.0, 74.0, 59.0, 70.0, 65.0, 78.0, 66.0, 73.0, 69.0, 80.0, 82.0, 81.0, 83.0]
}

#[test]
fn waves_keep_their_aim_find_a_dip_and_stop_at_the_budget() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let dip = |run: &Value| json!({"impurity": 9.0 - 8.0 * (-((at(run, "a") - 7.0).powi(2) + (at(run, "b") - 2.5).powi(2)) / 9.0).exp() + 0.1 * random.random::<f64>()});
    let waves =
        campaign(hypercube(12), json!({"intent": "optimize", "direction": "minimize", "budget": 22}), 4, dip);
    assert_eq!(waves.iter().map(|wave| at(wave, "n_added")).collect::<Vec<_>>(), [4.0, 4.0, 2.0, 0.0]);
    let (last, best) = (&waves[3], &waves[3]["best"]["settings"]);
    assert!((at(best, "a") - 7.0).hypot(at(best, "b") - 2.5) < 0.4, "{best}");
    assert_eq!((&last["decision"]["action"], &last["decision"]["gate"]), (&json!("stop"), &json!("budget")));
    assert_eq!(last["calibration"]["kind"], "GPSurrogate");
    let lowest = |runs: usize| {
        rows(&last["runs"])[..runs].iter().map(|run| at(run, "impurity")).fold(f64::INFINITY, f64::min)
    };
    assert_eq!(last["convergence"]["history"], json!([12, 16, 20, 22].map(lowest)));
}

#[test]
fn labels_levels_and_constraints_are_kept_to() {
    let design = json!({
        "design_type": "d_optimal", "n_runs": 24, "model_order": "quadratic", "constraints": ["a + b <= 10"],
        "factors": {"a": [0, 10], "b": [0, 10], "buffer": ["tris", "hepes", "mops"], "washes": {"levels": [1, 2, 4]}},
    });
    let truth = |run: &Value| json!({"y": 5.0 * f64::from(run["buffer"] == "hepes") - (at(run, "a") - 8.0).powi(2) - (at(run, "b") - 6.0).powi(2) - (at(run, "washes") - 2.3).powi(2)});
    for acquisition in ["ei", "ucb", "pi"] {
        let result = &campaign(
            design.clone(),
            json!({"intent": "optimize", "acquisition": acquisition, "n_add": 6}),
            1,
            truth,
        )[0];
        let (runs, best) = (rows(&result["proposed_runs"]), &result["best"]["settings"]);
        assert!(
            (at(best, "a") - 6.0).hypot(at(best, "b") - 4.0) < 0.1
                && best["buffer"] == "hepes"
                && at(best, "washes") == 2.0,
            "{best}"
        );
        assert_eq!(result["best"]["on_boundary"], true);
        for (place, run) in runs.iter().enumerate() {
            assert!(
                at(run, "a") + at(run, "b") <= 10.0 + 1e-9 && [1.0, 2.0, 4.0].contains(&at(run, "washes")),
                "{run}"
            );
            assert!(
                runs[..place]
                    .iter()
                    .all(|other| ["a", "b", "buffer", "washes"].iter().any(|name| other[name] != run[name])),
                "{run}"
            );
        }
    }
}

#[test]
fn blends_add_up() {
    let design = json!({"design_type": "simplex_lattice", "degree": 3, "factors": {"oil": [10, 100], "wax": [0, 100], "water": [0, 100]}});
    let truth =
        |run: &Value| json!({"y": -(at(run, "oil") - 50.0).powi(2) - (at(run, "wax") - 20.0).powi(2)});
    for intent in ["optimize", "learn"] {
        let runs = &campaign(design.clone(), json!({"intent": intent}), 1, truth)[0]["proposed_runs"];
        assert!(
            rows(runs)
                .iter()
                .all(|run| (at(run, "oil") + at(run, "wax") + at(run, "water") - 100.0).abs() < 1e-9
                    && at(run, "oil") >= 10.0),
            "{runs}"
        );
        assert!(
            intent == "learn" || (at(&runs[0], "oil") - 50.0).hypot(at(&runs[0], "wax") - 20.0) < 1.0,
            "{runs}"
        );
    }
}

#[test]
fn an_offset_between_blocks_does_not_move_the_optimum() {
    let design = json!({"design_type": "d_optimal", "n_runs": 15, "blocks": 3, "model_order": "quadratic", "factors": {"a": [0, 10], "b": [0, 10]}});
    let truth = |run: &Value| json!({"y": 40.0 * at(run, "block") - (at(run, "a") - 3.0).powi(2) - (at(run, "b") - 6.0).powi(2)});
    let first = &campaign(design, json!({"intent": "optimize"}), 2, truth)[1]["proposed_runs"][0];
    assert!((at(first, "a") - 3.0).hypot(at(first, "b") - 6.0) < 0.2 && first["block"] == 5, "{first}");
}

#[test]
fn a_target_is_hit() {
    let truth = |run: &Value| 2.0 * at(run, "a") + at(run, "b").powi(2) / 5.0;
    let result = &campaign(
        hypercube(12),
        json!({"intent": "optimize", "target": 17}),
        1,
        |run| json!({"y": truth(run)}),
    )[0];
    assert!((truth(&result["proposed_runs"][0]) - 17.0).abs() < 0.1, "{result}");
}

#[test]
fn two_goals_spread_along_their_trade_off() {
    let distance = |run: &Value, a: f64| (at(run, "a") - a).powi(2) + (at(run, "b") - 5.0).powi(2);
    let goals = json!({"intent": "optimize", "goals": {"yield": "maximize", "cost": "minimize"}});
    let waves = campaign(
        hypercube(12),
        goals,
        2,
        |run| json!({"yield": -distance(run, 2.0), "cost": distance(run, 8.0)}),
    );
    // The best trades lie on the line between the two optima.
    let mut along: Vec<f64> = rows(&waves[0]["proposed_runs"]).iter().map(|run| at(run, "a")).collect();
    along.sort_by(f64::total_cmp);
    assert!(rows(&waves[0]["proposed_runs"]).iter().all(|run| (at(run, "b") - 5.0).abs() < 0.2));
    assert!(along[0] > 1.8 && along[3] < 8.2 && along[3] - along[0] > 2.0, "{along:?}");
    let (last, runs) = (&waves[1], rows(&waves[1]["runs"]));
    for run in runs {
        let is_beaten = runs
            .iter()
            .any(|other| at(other, "yield") > at(run, "yield") && at(other, "cost") < at(run, "cost"));
        assert_eq!(rows(&last["pareto_front"]).contains(run), !is_beaten, "{run}");
    }
    assert_eq!(last["acquisition"], "ehvi");
    assert!(last["convergence"]["history"][1].as_f64() > last["convergence"]["history"][0].as_f64());
}

#[test]
fn learning_reports_its_gain_and_mends_a_lost_term() {
    let gain = &box_behnken(json!(peaked()), json!({}))["comparison"];
    assert_eq!(
        (&gain["before"]["efficiencies"]["n_runs"], &gain["after"]["efficiencies"]["n_runs"]),
        (&json!(15), &json!(19))
    );
    assert!(
        rows(&gain["before"]["power"])
            .iter()
            .zip(rows(&gain["after"]["power"]))
            .all(|(before, after)| at(after, "power") > at(before, "power"))
    );
    let curves = |n_add: usize| {
        let arguments = json!({"design_type": "full_factorial", "factors": {"a": [0, 1], "b": [0, 1], "c": [0, 1]}, "response": peaked()[..8], "model_order": "quadratic", "n_add": n_add});
        Workspace::new().execute_tool(TOOL, arguments)["decision"].clone()
    };
    assert_eq!(
        [&curves(1)["action"], &curves(4)["action"], &curves(4)["gate"]],
        ["redesign", "augment", "rank"]
    );
}

#[test]
fn noise_gets_no_confident_advice() {
    let mut random = ChaCha8Rng::seed_from_u64(5);
    let noise = |_| {
        box_behnken(
            (0..15).map(|_| random.random::<f64>()).collect(),
            json!({"intent": "optimize", "n_add": 1}),
        )
    };
    let results: Vec<Value> = (0..20).map(noise).collect();
    let is_called_noise = |result: &&Value| {
        warning(result, "no_signal").is_object()
            && result["best"].is_null()
            && result["decision"]["action"] == "refine"
    };
    assert!(results.iter().filter(is_called_noise).count() >= 17);
    assert!(results.iter().filter(|result| result["decision"]["confident"] == true).count() <= 1);
}

#[test]
fn one_large_effect_in_eight_runs_is_a_signal() {
    let factors = json!({"a": [0, 1], "b": [0, 1], "c": [0, 1]});
    let response = [1.0, 9.0, 1.2, 9.1, 0.9, 8.8, 1.0, 9.0];
    let result = Workspace::new().execute_tool(
        TOOL,
        json!({"design_type": "full_factorial", "factors": factors, "response": response}),
    );
    assert_eq!(result["surrogates"][0]["signal"], "clear");
}

#[test]
fn a_best_corner_calls_for_wider_ranges() {
    let design = json!({"design_type": "full_factorial", "center_points": 3, "factors": {"a": [0, 10], "b": [0, 10], "c": [0, 10]}});
    let plane =
        |run: &Value| json!({"y": at(run, "a") + at(run, "b") - at(run, "c") + at(run, "run").sin() / 5.0});
    let result = &campaign(design.clone(), json!({"intent": "optimize"}), 1, plane)[0];
    assert_eq!(
        (&result["decision"]["action"], &result["best"]["on_boundary"]),
        (&json!("refine"), &json!(true))
    );
    assert!(
        warning(&campaign(design, json!({"intent": "optimize", "target": 30}), 1, plane)[0], "target_missed")
            .is_object()
    );
}

#[test]
fn missing_and_constant_results_are_called_that() {
    let category = |response: Value| {
        box_behnken(response, json!({"intent": "optimize"}))["remediation"]["category"].clone()
    };
    assert_eq!(category(json!(vec![4.2; 15])), "constant_response");
    assert_eq!(category(json!(vec![Value::Null; 15])), "too_little_data");
    let mut response = json!(peaked());
    response[3] = Value::Null;
    let result = box_behnken(response, json!({"intent": "optimize"}));
    assert!(warning(&result, "missing_responses")["message"].as_str().unwrap().contains("run 4"));
    assert_eq!(result["calibration"]["n"], 14);
}

#[test]
fn the_units_of_a_response_change_nothing() {
    let scaled = |scale: f64, direction: &str| {
        let history = [60.0, 70.0, 83.0].map(|best| best * scale);
        let result = box_behnken(
            peaked().iter().map(|value| value * scale).collect(),
            json!({"intent": "optimize", "direction": direction, "history": history}),
        );
        assert_eq!(result["convergence"]["converged"], false);
        result["proposed_runs"][0].clone()
    };
    let plain = scaled(1.0, "maximize");
    for other in [scaled(1e-9, "maximize"), scaled(-1e7, "minimize")] {
        assert!(
            ["a", "b", "c"].iter().all(|name| (at(&plain, name) - at(&other, name)).abs() < 0.05),
            "{plain} and {other}"
        );
    }
}

#[test]
fn an_argument_that_would_be_ignored_is_refused() {
    let refused = [
        json!({"direction": "minimize"}),
        json!({"intent": "optimize", "direction": "target"}),
        json!({"intent": "optimize", "direction": "minimize", "goals": [{"direction": "maximize"}]}),
        json!({"intent": "optimize", "goals": [{"weight": 2}]}),
        json!({"intent": "optimize", "goals": [{"direction": "minimize"}, {"direction": "maximize"}]}),
    ];
    for more in refused {
        assert_eq!(
            box_behnken(json!(peaked()), more.clone())["remediation"]["category"],
            "invalid_argument",
            "{more}"
        );
    }
}
