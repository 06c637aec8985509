//! `analyze_design` and `propose_and_decide` in turn on one process, whose truth is known.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use serde_json::{Value, json};
use yates_protocol::ToolCall;
use yates_stats::Unwatched;
use yates_tools::Workspace;

use crate::warning;

const ANALYSE: &str = "analyze_design";
const PROPOSE: &str = "propose_and_decide";

type Truth = fn(&dyn Fn(&str) -> f64) -> f64;

/// Each call reads the last result, with the results of any runs that it asked for.
struct Bench {
    workspace: Workspace,
    last: Value,
    awaited: Vec<Value>,
    truth: Truth,
    noise: f64,
    random: ChaCha8Rng,
}

impl Bench {
    fn new(kind: &str, factors: usize, mut design: Value, truth: Truth) -> Self {
        design["design_type"] = kind.into();
        if factors > 0 {
            design["factors"] =
                ('A'..).take(factors).map(|name| (name.to_string(), json!([-1, 1]))).collect();
        }
        let mut workspace = Workspace::new();
        let last = workspace.execute_tool("create_design", design);
        let awaited = list(&last["runs"]).to_vec();
        Self { workspace, last, awaited, truth, noise: 0.3, random: ChaCha8Rng::seed_from_u64(1) }
    }

    fn results(&mut self) -> Value {
        let result = |run: &Value| {
            let setting = |name: &str| run[name].as_f64().unwrap_or(f64::from(run["diet"] == name));
            let error: f64 = self.random.sample(StandardNormal);
            json!({"run": run["run"], "value": (self.truth)(&setting) + self.noise * error})
        };
        self.awaited.iter().map(result).collect()
    }

    fn call(&mut self, tool: &str, mut arguments: Value) -> Value {
        (arguments["result_id"], arguments["results"]) = (self.last["result_id"].clone(), self.results());
        self.last = self.workspace.execute_tool(tool, arguments);
        assert!(self.last.get("error").is_none(), "{}", self.last);
        self.awaited = self.last["proposed_runs"].as_array().cloned().unwrap_or_default();
        self.last.clone()
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

fn at(run: &Value, name: &str) -> f64 {
    run[name].as_f64().unwrap_or_else(|| panic!("no {name} in {run}"))
}

fn words(result: &Value, part: &str) -> String {
    result["interpretation"][part].to_string()
}

fn optimise() -> Value {
    json!({"intent": "optimize"})
}

fn bowl() -> Bench {
    Bench::new("box_behnken", 3, json!({}), |x| {
        9.0 * ((x("A") - 0.3).powi(2) + x("B").powi(2) + x("C").powi(2))
    })
}

#[test]
fn strong_effects_in_small_designs_are_a_signal_to_both() {
    let benches = [
        Bench::new("full_factorial", 3, json!({}), |x| {
            5.0 * x("A") + 4.0 * x("B") + 3.0 * x("C") + 1.5 * x("A") * x("B")
        }),
        Bench::new("full_factorial", 3, json!({}), |x| 5.0 * x("A") * x("B")),
        Bench::new("fractional_factorial", 7, json!({"n_runs": 8}), |x| 5.0 * x("B") + 4.0 * x("F")),
        Bench::new("definitive_screening", 6, json!({}), |x| 4.0 * (x("A") + x("C") + x("A") * x("C"))),
    ];
    for mut bench in benches {
        assert_eq!(
            bench.call(ANALYSE, json!({}))["responses"][0]["verdict"],
            "signal",
            "{}",
            bench.last["runs"]
        );
        assert!(bench.call(PROPOSE, optimise())["best"].is_object(), "{}", bench.last["runs"]);
    }
}

#[test]
fn both_call_the_same_noise_a_signal_and_seldom() {
    let mut signals = 0;
    for (kind, factors) in [("full_factorial", 3), ("definitive_screening", 6), ("latin_hypercube", 2)] {
        let mut bench = Bench::new(kind, factors, json!({}), |_| 0.0);
        for _ in 0..40 {
            let mut arguments = json!({"result_id": "r1", "results": bench.results()});
            let analysis = bench.workspace.execute_tool(ANALYSE, arguments.clone());
            arguments["n_add"] = json!(1);
            let proposal = bench.workspace.execute_tool(PROPOSE, arguments);
            let is_signal = analysis["responses"][0]["verdict"] != "noise";
            assert_eq!(proposal["surrogates"][0]["signal"] != "none", is_signal, "{}", analysis["runs"]);
            signals += usize::from(is_signal);
        }
    }
    // The central 99% of a binomial of 120 at 0.05.
    assert!((1..=13).contains(&signals), "{signals}");
}

#[test]
fn ripples_that_no_polynomial_follows_are_not_called_noise() {
    let mut bench = Bench::new("latin_hypercube", 2, json!({"n_runs": 40}), |x| {
        5.0 * (3.0 * std::f64::consts::PI * x("A")).cos()
    });
    let analysis = bench.call(ANALYSE, json!({}));
    assert!(
        analysis["responses"][0]["verdict"] == "unexplained" && analysis["best"].is_null(),
        "{}",
        words(&analysis, "summary")
    );
    assert!(bench.call(PROPOSE, optimise())["best"].is_object());
}

#[test]
fn a_latin_square_keeps_its_rows_and_columns() {
    let square =
        |truth| Bench::new("latin_square", 0, json!({"factors": {"diet": ["a", "b", "c", "d"]}}), truth);
    for intent in ["learn", "optimize"] {
        let result = square(|x| 10.0 * x("row") + 7.0 * x("column") + 3.0 * x("b"))
            .call(PROPOSE, json!({"intent": intent}));
        assert_eq!(result["surrogates"][0]["signal"], "clear");
        let cells: Value =
            list(&result["proposed_runs"]).iter().map(|run| json!([run["row"], run["column"]])).collect();
        assert_eq!(cells, json!([[5, 1], [5, 2], [5, 3], [5, 4]]));
    }
    let idle = square(|x| 10.0 * x("row") + 7.0 * x("column")).call(PROPOSE, json!({}));
    assert_eq!(idle["surrogates"][0]["signal"], "none");
}

#[test]
fn a_goal_travels_with_the_handle_and_the_sheet() {
    let is_lowest = |result: &Value| (at(&result["best"]["settings"], "A") - 0.3).abs() < 0.15;
    let mut bench = bowl();
    bench.call(ANALYSE, json!({"goals": [{"direction": "minimize", "low": 0, "high": 5}]}));
    let proposal = bench.call(PROPOSE, optimise());
    assert!(is_lowest(&proposal), "{}", proposal["best"]);
    assert!(is_lowest(&bench.call(ANALYSE, json!({}))));

    let mut elsewhere = Workspace::new();
    let sheet = proposal["sheet"]["csv"].as_str().unwrap();
    let offers = elsewhere.load(sheet.as_bytes(), "sheet.csv", None).unwrap().offers;
    assert_eq!(offers.len(), 2);
    let plain = [ANALYSE, PROPOSE].map(|tool| ToolCall::new(tool, json!({"data_id": "d1"})));
    for call in offers.into_iter().map(|offer| offer.call).chain(plain) {
        assert!(is_lowest(&elsewhere.execute_tool(&call.tool, call.arguments)), "{}", call.tool);
    }
}

#[test]
fn a_curve_at_the_centre_is_traced_to_its_factor() {
    let truth: Truth = |x| 4.0 * x("A") + 3.0 * x("C") + 3.0 * x("A") * x("C") - 8.0 * x("B").powi(2);
    let small = Bench::new("full_factorial", 3, json!({"center_points": 4}), truth);
    let large = Bench::new("fractional_factorial", 7, json!({"n_runs": 16, "center_points": 3}), truth);
    for mut bench in [small, large] {
        let analysis = bench.call(ANALYSE, json!({}));
        assert!(words(&analysis, "next_steps").contains("Drop no factor"));
        assert!(!analysis["interpretation"].to_string().contains("convenient"));
        let again = ToolCall::new(ANALYSE, json!({"result_id": "r2"}));
        let offer = bench.workspace.run(&again, None, &Unwatched).unwrap().view().offers.remove(0).call;
        let proposal = bench.call(&offer.tool, offer.arguments);
        assert_eq!(proposal["decision"]["action"], "augment");
        let found = bench.call(ANALYSE, json!({}));
        assert!(words(&found, "summary").contains("a curve in B."), "{}", words(&found, "summary"));
        assert!(at(&found["best"]["settings"], "B").abs() < 0.1);
    }
}

#[test]
fn learning_untangles_an_active_chain() {
    let truth: Truth = |x| 5.0 * x("A") + 4.0 * x("C") + 3.0 * x("D") * x("F");
    let mut bench = Bench::new("fractional_factorial", 7, json!({"n_runs": 16}), truth);
    let proposal = bench.call(PROPOSE, json!({}));
    assert!(list(&proposal["comparison"]["added_terms"]).contains(&json!("D:F")));
    assert_eq!(proposal["comparison"]["after"]["lost_terms"], json!([]));
}

#[test]
fn a_definitive_screen_finds_a_curve_with_no_slope() {
    let truth: Truth = |x| 4.0 * x("A") + 3.0 * x("C") + 2.0 * x("D") - 8.0 * x("F").powi(2);
    let result = Bench::new("definitive_screening", 6, json!({}), truth).call(ANALYSE, json!({}));
    assert!(list(&result["responses"][0]["prediction_terms"]).contains(&json!("I(F^2)")));
}

#[test]
fn a_mixture_is_judged_by_its_predictions() {
    let decision = |replicates: usize| {
        let factors = json!({"A": [0, 1], "B": [0, 1], "C": [0, 1]});
        let design =
            json!({"factors": factors, "degree": 3, "model_order": "quadratic", "replicates": replicates});
        let result = Bench::new("simplex_lattice", 0, design, |x| 10.0 * x("A") + 20.0 * x("A") * x("C"))
            .call(PROPOSE, json!({}));
        assert!(warning(&result, "low_power").is_null());
        result["decision"]["action"].clone()
    };
    assert_eq!([decision(1), decision(4)], ["augment", "stop"]);
}

#[test]
fn a_wild_result_is_named_before_more_runs_are_advised() {
    let truth: Truth =
        |x| (80.0 + 3.0 * x("A") - 4.0 * x("B").powi(2)) * if x("run") == 5.0 { 10.0 } else { 1.0 };
    for kind in ["box_behnken", "full_factorial"] {
        let result = Bench::new(kind, 3, json!({}), truth).call(PROPOSE, optimise());
        assert_eq!([&result["decision"]["action"], &result["decision"]["gate"]], ["refine", "outlier"]);
        assert!(words(&result, "summary").contains("run 5"));
    }
}

#[test]
fn intervals_in_a_blocked_design_say_which_block_they_are_for() {
    let design = json!({"blocks": 2});
    let mut bench =
        Bench::new("central_composite", 2, design, |x| 9.0 * (x("block") - x("A").powi(2) - x("B").powi(2)));
    for (tool, arguments) in [(ANALYSE, json!({})), (PROPOSE, optimise())] {
        assert!(
            bench.call(tool, arguments)["interpretation"].to_string().contains("average block"),
            "{tool}"
        );
    }
}

#[test]
fn a_target_out_of_reach_is_in_the_summary() {
    let result = bowl().call(PROPOSE, json!({"intent": "optimize", "target": -20}));
    assert!(words(&result, "summary").contains("misses the target"));
}

#[test]
fn a_batch_is_not_one_cluster() {
    let result = bowl().call(PROPOSE, json!({"intent": "optimize", "direction": "minimize"}));
    let runs = list(&result["proposed_runs"]);
    let apart = |run: &Value| {
        ["A", "B", "C"].map(|name| (at(run, name) - at(&runs[0], name)).powi(2)).iter().sum::<f64>().sqrt()
    };
    // A tenth of a range.
    assert!(runs.iter().any(|run| apart(run) > 0.2), "{runs:?}");
}

#[test]
fn sentences_have_no_formula_syntax_and_no_power_that_does_not_exist() {
    let truth: Truth = |x| 4.0 * x("A") + 3.0 * x("C") + 3.0 * x("A") * x("C") - 7.0 * x("A").powi(2);
    let benches = [
        Bench::new("definitive_screening", 6, json!({}), truth),
        Bench::new("fractional_factorial", 7, json!({"n_runs": 8}), truth),
    ];
    for mut bench in benches {
        for tool in [ANALYSE, PROPOSE] {
            let said = bench.call(tool, json!({}))["interpretation"].to_string();
            assert!(["I(", "A:C", "from 0%"].iter().all(|raw| !said.contains(raw)), "{said}");
        }
    }
}

#[test]
fn a_factor_without_effect_is_no_reason_to_move_the_bounds() {
    let truth: Truth = |x| 80.0 - 9.0 * (x("A") - 0.3).powi(2) - 9.0 * x("B").powi(2);
    let result = Bench::new("box_behnken", 3, json!({}), truth).call(ANALYSE, json!({"confidence": 0.999}));
    assert!(
        result["interpretation"].to_string().contains("No effect of C was established"),
        "{}",
        result["interpretation"]
    );
    assert!(warning(&result, "on_boundary").is_null());
}
