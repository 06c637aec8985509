//! Whatever is recommended fits the model, the budget and the bounds, and other tools take it.

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use yates_tools::Workspace;

/// With the number of coefficients that its model has.
fn question(random: &mut ChaCha8Rng) -> (Value, u64) {
    let is_mixture = random.random_bool(0.2);
    let count = random.random_range(2 + usize::from(is_mixture)..=4);
    let order = *["linear", "linear", "interactions", "quadratic"].choose(random).unwrap();
    let ranges = [(json!([0, 10]), 1, 1), (json!([2.5, 40]), 1, 1)];
    let others =
        [(json!(["a", "b"]), 1, 0), (json!(["a", "b", "c"]), 2, 0), (json!({"levels": [1, 2, 8]}), 1, 1)];
    let mut factor = |index: usize| match is_mixture {
        true => (json!([0.1, if random.random_bool(0.5) { 0.6 } else { 1.0 }]), 1, 0),
        false if index < 2 || random.random_bool(0.6) => ranges.choose(random).unwrap().clone(),
        false => others.choose(random).unwrap().clone(),
    };
    let factors: Vec<(Value, u64, u64)> = (0..count).map(&mut factor).collect();
    let mut size = u64::from(!is_mixture);
    for (index, (_, width, square)) in factors.iter().enumerate() {
        let earlier: u64 = factors[..index].iter().map(|it| it.1).sum();
        size +=
            width + width * earlier * u64::from(order != "linear") + square * u64::from(order == "quadratic");
    }
    let mut arguments = json!({
        "goal": (["screening", "optimization"].choose(random)),
        "factors": factors.iter().enumerate().map(|(index, it)| (format!("x{index}"), it.0.clone())).collect::<Value>(),
        "model_order": order,
        "mixture": is_mixture,
    });
    match random.random_range(0..6) {
        0 if !is_mixture => arguments["constraints"] = json!(["x0 + x1 <= 15"]),
        1 if !is_mixture => arguments["hard_to_change"] = json!(["x1"]),
        2 => (arguments["blocks"], size) = (json!(2), size + 1),
        _ => {}
    }
    if random.random_bool(0.8) {
        arguments["budget"] = json!(size - 1 + [0, 1, 2, 6, 20].choose(random).unwrap());
    }
    (arguments, size)
}

#[test]
fn a_recommendation_can_be_run() {
    for seed in 0..std::env::var("YATES_TEST_TABLES").map_or(30, |count| count.parse().unwrap()) {
        let ((arguments, size), mut workspace) =
            (question(&mut ChaCha8Rng::seed_from_u64(seed)), Workspace::new());
        let (chosen, budget) =
            (workspace.execute_tool("recommend", arguments.clone()), arguments["budget"].as_u64());
        if budget.is_some_and(|budget| budget < size) {
            assert_eq!(chosen["remediation"]["category"], "not_estimable", "{arguments}");
            continue;
        }
        let runs = chosen["runs"].as_array().unwrap_or_else(|| panic!("{arguments}: {chosen}"));
        assert!((size..=budget.unwrap_or(u64::MAX)).contains(&(runs.len() as u64)), "{arguments}");
        for run in runs {
            let setting = |name: &str| run[name].as_f64().unwrap_or(0.0);
            for (name, given) in arguments["factors"].as_object().unwrap() {
                let levels = given.get("levels").unwrap_or(given).as_array().unwrap();
                let is_allowed = match (given[0].as_f64(), given[1].as_f64()) {
                    (Some(low), Some(high)) => (low..=high).contains(&setting(name)),
                    _ => levels
                        .iter()
                        .any(|level| *level == run[name] || level.as_f64() == Some(setting(name))),
                };
                assert!(is_allowed, "{arguments}: {run}");
            }
            let total: f64 = ["x0", "x1", "x2", "x3"].map(setting).iter().sum();
            assert!(arguments["mixture"] == false || (total - 1.0).abs() < 1e-9, "{arguments}: {run}");
            assert!(arguments["constraints"].is_null() || setting("x0") + setting("x1") <= 15.0 + 1e-9);
            assert_eq!(run["block"].is_null(), arguments["blocks"].is_null());
            assert_eq!(run["whole_plot"].is_null(), arguments["hard_to_change"].is_null());
        }
        for handle in [json!({"result_id": "r1"}), json!({"data_id": chosen["data_id"]})] {
            let judged = workspace.execute_tool("evaluate", handle);
            assert_eq!(judged["efficiencies"]["rank_deficient"], false, "{arguments}: {judged}");
            assert_eq!(judged["efficiencies"], chosen["efficiencies"]);
        }
        let mut make =
            |ranked: &Value| workspace.execute_tool("create_design", ranked["call"]["arguments"].clone());
        assert_eq!(make(&chosen["choice"])["runs"], chosen["runs"], "{arguments}");
        for other in chosen["alternatives"].as_array().unwrap().iter().take(1) {
            assert_eq!(make(other)["n_runs"], other["n_runs"], "{arguments}");
            assert!(other["score"].as_f64() <= chosen["choice"]["score"].as_f64());
        }
    }
}

#[test]
fn screening_keeps_main_effects_clear_when_the_budget_allows() {
    let factors: Value = (0..7).map(|index| (format!("x{index}"), json!([0, 1]))).collect();
    let ask = |budget: u32| {
        Workspace::new()
            .execute_tool("recommend", json!({"goal": "screening", "factors": factors, "budget": budget}))
    };
    assert_eq!(ask(24)["choice"]["aliasing"], 0.0);
    assert!(ask(8)["caveats"].to_string().contains("An interaction can pass for a main effect"));
}

fn screen(factors: usize, more: Value) -> Value {
    let mut arguments = more;
    arguments["goal"] = json!("screening");
    arguments["factors"] = (0..factors).map(|index| (format!("x{index}"), json!([0, 1]))).collect();
    Workspace::new().execute_tool("recommend", arguments)
}

#[test]
fn a_screen_is_not_underpowered_when_the_budget_allows_better() {
    for (factors, budget) in [(3, 20), (4, 30), (6, 40)] {
        let choice = &screen(factors, json!({"budget": budget}))["choice"];
        assert!(choice["least_power"].as_f64() >= Some(0.8), "{choice}");
    }
}

#[test]
fn a_split_plot_states_the_error_of_each_stratum() {
    let chosen = screen(4, json!({"budget": 40, "hard_to_change": ["x0"]}));
    let runs = chosen["runs"].as_array().unwrap();
    let plots = runs.iter().filter_map(|run| run["whole_plot"].as_u64()).max().unwrap() as usize;
    // Only the intercept and x0 are fitted between whole plots.
    let within = runs.len() - plots - (chosen["efficiencies"]["n_params"].as_u64().unwrap() as usize - 2);
    let wanted = format!("{} df for error between whole plots and {within} within", plots - 2);
    assert!(chosen["rationale"].as_str().unwrap().contains(&wanted), "{}", chosen["rationale"]);
}
