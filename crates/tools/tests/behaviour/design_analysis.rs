//! `analyze_design`, on the worked examples of Montgomery and of Cornell, and on R's numbers.

use serde_json::{Value, json};
use yates_protocol::{Block, Figure, ToolCall, figure::Mark};
use yates_stats::Unwatched;
use yates_tools::Workspace;

use crate::{
    call,
    numbers::{assert_fields, assert_near},
    reference_table, warning, workspace,
};

const FILTRATION: [f64; 16] =
    [45., 71., 48., 65., 68., 60., 80., 65., 43., 100., 45., 104., 75., 86., 70., 96.];
const PROCESS: &str = "time,temp,yield,viscosity\n80,170,76.5,62\n80,180,77.0,60\n90,170,78.0,66\n90,180,79.5,59\n\
    85,175,79.9,72\n85,175,80.3,69\n85,175,80.0,68\n85,175,79.7,70\n85,175,79.8,71\n92.07,175,78.4,68\n\
    77.93,175,75.6,71\n85,182.07,78.5,58\n85,167.93,77.0,57\n";
const YARN: &str = "a,b,c,y\n1,0,0,11.0\n1,0,0,12.4\n.5,.5,0,15.0\n.5,.5,0,14.8\n.5,.5,0,16.1\n0,1,0,8.8\n0,1,0,10.0\n\
    0,.5,.5,10.0\n0,.5,.5,9.7\n0,.5,.5,11.8\n0,0,1,16.8\n0,0,1,16.0\n.5,0,.5,17.7\n.5,0,.5,16.4\n.5,0,.5,16.6\n";

fn factors(count: usize) -> Value {
    ('A'..).take(count).map(|name| (name.to_string(), json!([10, 20]))).collect()
}

fn with(mut arguments: Value, more: Value) -> Value {
    arguments.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    arguments
}

fn factorial(count: usize, more: Value) -> Value {
    let arguments = json!({"design_type": "full_factorial", "factors": factors(count)});
    Workspace::new().execute_tool("analyze_design", with(arguments, more))
}

fn process(more: Value) -> Value {
    with(json!({"data_id": "d1", "factors": {"time": [80, 90], "temp": [170, 180]}}), more)
}

fn term<'a>(result: &'a Value, list: &str, name: &str) -> &'a Value {
    let terms = result["responses"][0][list].as_array().unwrap_or_else(|| panic!("{result}"));
    terms.iter().find(|it| it["term"] == name).unwrap_or(&Value::Null)
}

/// Makes a design as r1, and analyses it as r2. `truth` takes coded settings, and gains a small fixed wobble.
fn screened(design: Value, truth: impl Fn(&dyn Fn(&str) -> f64) -> f64) -> (Workspace, Value) {
    let mut workspace = Workspace::new();
    let made = workspace.execute_tool("create_design", design);
    let result = |run: &Value| {
        let wobble = 0.4 * (run["std_order"].as_f64().unwrap().powi(2) * 1.7).sin();
        let value = truth(&|name| (run[name].as_f64().unwrap() - 15.0) / 5.0) + wobble;
        json!({"run": run["run"], "value": value})
    };
    let results: Value =
        made["runs"].as_array().unwrap_or_else(|| panic!("{made}")).iter().rev().map(result).collect();
    let result = workspace.execute_tool("analyze_design", json!({"result_id": "r1", "results": results}));
    (workspace, result)
}

#[test]
fn the_filtration_rate_has_the_textbooks_effects_and_margins() {
    let result = factorial(4, json!({"response": FILTRATION}));
    for (name, effect) in [("A", 21.625), ("B", 3.125), ("A:C", -18.125), ("A:D", 16.625), ("A:B:C:D", 1.375)]
    {
        assert_near(&term(&result, "effects", name)["effect"], effect, 1e-10);
    }
    let own = &result["responses"][0];
    let margins = [
        ("pseudo_standard_error", 2.625),
        ("margin_of_error", 6.75),
        ("simultaneous_margin_of_error", 13.70),
    ];
    assert_fields(&own["lenth"][0], 1e-3, &margins);
    assert_eq!(own["prediction_terms"], json!(["Intercept", "A", "C", "D", "A:C", "A:D"]));
    assert_eq!(result["best"]["settings"], json!({"A": 20.0, "B": 15.0, "C": 10.0, "D": 20.0}));
    assert_near(&result["best"]["predictions"][0]["estimate"], 100.625, 1e-10);
    assert!(!warning(&result, "on_boundary").is_null());
}

#[test]
fn centre_runs_give_the_error_and_show_curvature() {
    let centred = |centres: [f64; 4]| {
        factorial(4, json!({"center_points": 4, "response": ([&FILTRATION[..], &centres].concat())}))
    };
    let flat = centred([73.0, 75.0, 66.0, 69.0]);
    assert_fields(term(&flat, "anova", "A"), 1e-4, &[("statistic", 115.11), ("df_den", 3.0)]);
    assert_near(&flat["responses"][0]["curvature"]["p_value"], 0.7802, 1e-3);
    assert!(warning(&flat, "curvature").is_null());
    let bent = centred([113.0, 115.0, 106.0, 109.0]);
    assert!(!warning(&bent, "curvature").is_null());
    assert!(bent["interpretation"]["summary"].as_str().unwrap().contains("direction only"));
}

#[test]
fn a_failed_run_costs_the_highest_interaction_and_half_of_them_a_factor() {
    let failing = |is_lost: fn(usize) -> bool| {
        factorial(
            4,
            json!({"response": (0..16).map(|run| (!is_lost(run)).then_some(FILTRATION[run])).collect::<Vec<_>>()}),
        )
    };
    let one = failing(|run| run == 5);
    assert_eq!(one["responses"][0]["lost_terms"], json!(["A:B:C:D"]));
    assert_eq!((&one["rows"]["used"], warning(&one, "terms_lost").is_null()), (&json!(15), false));
    let half = failing(|run| run >= 8);
    assert_eq!(half["responses"][0]["lost_terms"][0], "D");
    assert!(half["best"].is_null() && !warning(&half, "factor_not_estimable").is_null());
}

#[test]
fn a_response_surface_has_the_textbooks_optimum_and_keeps_to_constraints() {
    let goals = json!([{"response": "yield"}]);
    let result = call(PROCESS, "analyze_design", process(json!({"goals": goals})));
    assert_fields(&result["best"]["settings"], 1e-4, &[("time", 86.95), ("temp", 176.53)]);
    assert_near(&result["best"]["predictions"][0]["estimate"], 80.21, 1e-4);
    assert_fields(&result["responses"][0]["lack_of_fit"], 5e-3, &[("statistic", 1.79), ("p_value", 0.289)]);
    assert!(warning(&result, "on_boundary").is_null());

    let linear = call(PROCESS, "analyze_design", process(json!({"goals": goals, "model_order": "linear"})));
    assert!(!warning(&linear, "lack_of_fit").is_null());

    let limited = process(json!({"goals": goals, "constraints": ["time + temp <= 261"]}));
    let outcome =
        workspace(PROCESS).run(&ToolCall::new("analyze_design", limited), None, &Unwatched).unwrap();
    let layers = outcome
        .view()
        .blocks
        .into_iter()
        .flat_map(|it| if let Block::Figure(Figure { layers, .. }) = it { layers } else { Vec::new() });
    let levels =
        layers.flat_map(|it| if let Mark::Contours { levels, .. } = it.mark { levels } else { Vec::new() });
    let sums: Vec<f64> = levels.flat_map(|it| it.rings).flatten().map(|[time, temp]| time + temp).collect();
    assert!((sums.into_iter().fold(0.0, f64::max) - 261.0).abs() < 0.01);
}

#[test]
fn a_slipped_decimal_point_is_pointed_out() {
    let outlier =
        |csv: &str| call(csv, "analyze_design", process(json!({})))["responses"][0]["outlying_run"].clone();
    assert_eq!([outlier(PROCESS), outlier(&PROCESS.replace("80.3", "8.03"))], [Value::Null, json!(6)]);
}

#[test]
fn several_goals_are_balanced_and_bad_ones_are_refused() {
    let goals =
        json!([{"response": "yield"}, {"response": "viscosity", "target": 65, "low": 62, "high": 68}]);
    let best = &call(PROCESS, "analyze_design", process(json!({"goals": goals})))["best"];
    assert!(best["predictions"][0]["estimate"].as_f64().unwrap() > 80.0);
    assert_near(&best["predictions"][1]["estimate"], 65.0, 1e-4);
    assert!(call(PROCESS, "analyze_design", process(json!({})))["best"].is_null());
    for bad in
        [json!({"direction": "minimize"}), json!({"goals": [{"response": "yield"}, {"response": "Yield"}]})]
    {
        assert_eq!(
            call(PROCESS, "analyze_design", process(bad))["remediation"]["category"],
            "invalid_argument"
        );
    }
    let beyond = factorial(4, json!({"response": FILTRATION, "target": 500}));
    assert!(!warning(&beyond, "goal_out_of_reach").is_null());
}

#[test]
fn the_yarn_is_tested_against_its_mean() {
    let arguments =
        json!({"data_id": "d1", "mixture": true, "factors": {"a": [0, 1], "b": [0, 1], "c": [0, 1]}});
    let result = call(YARN, "analyze_design", arguments);
    for (name, value) in [("a", 11.7), ("b", 9.4), ("c", 16.4), ("a:b", 19.0), ("a:c", 11.4), ("b:c", -9.6)] {
        assert_near(&term(&result, "effects", name)["estimate"], value, 1e-10);
    }
    assert!(term(&result, "effects", "a")["p_value"].is_null());
    assert_fields(&result["responses"][0], 1e-4, &[("r_squared", 0.9514), ("adjusted_r_squared", 0.9243)]);
    assert_fields(&result["responses"][0]["overall"], 2e-3, &[("statistic", 35.2), ("df_num", 5.0)]);
    // On the edge with no b, the slope of 11.7 a + 16.4 (1 - a) + 11.4 a (1 - a) is zero here.
    assert_near(&result["best"]["settings"]["a"], 6.7 / 22.8, 1e-5);
}

#[test]
fn each_term_of_a_split_plot_is_tested_in_its_own_stratum() {
    let oats = reference_table("oats");
    let rows =
        oats.lines().skip(1).map(|line| format!("{line},{}\n", line.split(',').take(2).collect::<String>()));
    let csv = format!("block,variety,nitro,yield,whole_plot\n{}", rows.collect::<String>());
    let factors = json!({"variety": ["Victory", "Golden Rain", "Marvellous"], "nitro": [0, 0.6]});
    let result = call(&csv, "analyze_design", json!({"data_id": "d1", "factors": factors}));
    // lmerTest's Kenward-Roger tests, with fixed blocks and nitro coded from -1 to 1.
    for (name, statistic, df) in
        [("variety", 1.485340, 10.0), ("nitro", 120.2129, 50.0), ("I(nitro^2)", 2.956650, 50.0)]
    {
        assert_fields(term(&result, "anova", name), 1e-4, &[("statistic", statistic), ("df_den", df)]);
    }
}

#[test]
fn a_fraction_reports_a_chain_once_and_its_offers_run() {
    let design = json!({"design_type": "fractional_factorial", "factors": factors(7), "n_runs": 16});
    let (mut workspace, result) = screened(design, |x| 4.0 * x("C") + 3.0 * x("F") + 2.5 * x("C") * x("F"));
    assert_eq!(result["responses"][0]["active_factors"], json!(["C", "F"]));
    let chain = term(&result, "effects", "C:F")["aliased_with"].as_array().unwrap();
    assert_eq!(chain.len(), 2);
    assert!(chain.iter().all(|alias| term(&result, "effects", alias.as_str().unwrap()).is_null()));
    assert!(!warning(&result, "aliased_effects").is_null());

    let again = ToolCall::new("analyze_design", json!({"result_id": "r2"}));
    let offers = workspace.run(&again, None, &Unwatched).unwrap().view().offers;
    let next: Vec<Value> =
        offers.into_iter().map(|it| workspace.execute_tool(&it.call.tool, it.call.arguments)).collect();
    assert_eq!(next[0]["factor_names"], json!(["C", "F"]), "{}", next[0]);
    assert_eq!(next[1]["intent"], "optimize", "{}", next[1]);
}

#[test]
fn a_search_finds_the_second_order_terms_of_a_screen() {
    let definitive = json!({"design_type": "definitive_screening", "factors": factors(6)});
    let (_, result) =
        screened(definitive, |x| 4.0 * x("A") + 3.0 * x("C") + 4.0 * x("A") * x("C") - 7.0 * x("A").powi(2));
    assert_eq!(result["responses"][0]["prediction_terms"], json!(["Intercept", "A", "C", "A:C", "I(A^2)"]));
    let irregular = json!({"design_type": "plackett_burman", "factors": factors(7), "n_runs": 12});
    let (_, result) = screened(irregular, |x| 4.0 * x("A") + 3.0 * x("C") + 3.0 * x("A") * x("C"));
    assert_eq!(result["responses"][0]["prediction_terms"], json!(["Intercept", "A", "C", "A:C"]));
}

#[test]
fn a_shift_between_waves_leaves_the_effects_alone() {
    let analysed = |shift: f64| {
        let line = |run: usize| {
            let (wave, [a, b]) = (run / 4, [run % 2, run / 2 % 2].map(|it| 10 + 10 * it));
            format!("{},{a},{b},{}\n", wave + 1, FILTRATION[run] + shift * wave as f64)
        };
        let csv = format!("wave,A,B,y\n{}", (0..12).map(line).collect::<String>());
        term(&call(&csv, "analyze_design", json!({"data_id": "d1", "factors": factors(2)})), "anova", "A")
            .clone()
    };
    assert_fields(
        &analysed(100.0),
        1e-9,
        &[("df_den", 6.0), ("statistic", analysed(0.0)["statistic"].as_f64().unwrap())],
    );
}

#[test]
fn constant_and_pure_noise_responses_get_no_advice() {
    assert_eq!(
        factorial(3, json!({"response": vec![2.5; 8]}))["remediation"]["category"],
        "constant_response"
    );
    let (_, noise) = screened(json!({"design_type": "full_factorial", "factors": factors(4)}), |_| 7.0);
    assert!(noise["best"].is_null() && !warning(&noise, "pure_noise").is_null());
    assert_eq!(noise["responses"][0]["active_factors"], json!([]));
}

#[test]
fn plain_analyze_reads_a_filled_sheet_by_its_design_and_keeps_its_rows_from_a_model() {
    let mut planner = Workspace::new();
    let design = json!({"design_type": "full_factorial", "factors": factors(4), "responses": ["rate"]});
    planner.execute_tool("create_design", design);
    let sheet = planner.csv("d1").unwrap();
    let mut lines = sheet.lines().map(|line| line.split(',').map(String::from).collect::<Vec<_>>());
    let header = lines.next().unwrap();
    let [order, rate] = ["std_order", "rate"].map(|name| header.iter().position(|it| it == name).unwrap());
    let filled = lines.map(|mut cells| {
        cells[rate] = (FILTRATION[cells[order].parse::<usize>().unwrap() - 1] + 700.0).to_string();
        cells.join(",") + "\n"
    });
    let csv = header.join(",") + "\n" + &filled.collect::<String>();

    assert_near(&term(&call(&csv, "analyze", json!({})), "effects", "A:C")["effect"], -18.125, 1e-10);
    let ordinary = call(&csv, "analyze", json!({"response": "rate", "factors": ["A"]}));
    assert!(ordinary["formula"].is_string() && !warning(&ordinary, "not_as_planned").is_null());
    let sent = call(&csv, "analyze", json!({"detail": "agent"}));
    assert!(sent["summary"].as_str().unwrap().starts_with("rate depends on A"), "{sent}");
    assert!(sent["tables"].as_array().unwrap().last().unwrap()["withheld"].is_string());
    assert!(!sent.to_string().contains("804"), "{sent}");
}
