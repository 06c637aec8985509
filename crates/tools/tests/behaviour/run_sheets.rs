//! Run sheets and results as they come back from the bench.

use serde_json::{Value, json};
use yates_tools::Workspace;

use crate::{call, warning};

fn height(a: f64, b: f64, run: usize) -> f64 {
    80.0 - (a - 17.0).powi(2) - 0.1 * (b - 27.0).powi(2) + (run * 7 % 5) as f64 / 10.0
}

fn results(runs: &Value) -> Value {
    let result = |run: &Value| {
        let number = run["run"].as_u64().unwrap() as usize;
        json!({"run": number, "value": height(run["A"].as_f64().unwrap(), run["B"].as_f64().unwrap(), number)})
    };
    runs.as_array().unwrap().iter().map(result).collect()
}

fn designed() -> (Workspace, Value) {
    let mut workspace = Workspace::new();
    let arguments = json!({"design_type": "central_composite", "factors": {"A": [10, 20], "B": [20, 40]}, "responses": "yield"});
    let design = workspace.execute_tool("create_design", arguments);
    (workspace, design)
}

/// The sheet with its results, and a column `day` before its plan.
fn filled() -> String {
    let design = designed().1;
    let lines = design["sheet"]["csv"].as_str().unwrap().lines().enumerate();
    let fill = |(row, line): (usize, &str)| match row.checked_sub(1) {
        None => line.replace("yield,", "yield,day,") + "\n",
        Some(run) => {
            line.replacen(",,", &format!(",{},{},", results(&design["runs"])[run]["value"], run / 8), 1)
                + "\n"
        }
    };
    lines.map(fill).collect()
}

#[test]
fn a_renamed_response_is_read_and_an_unused_column_is_named() {
    let (clean, renamed) = (
        call(&filled(), "analyze_design", json!({})),
        call(&filled().replacen("yield", "Yield (%)", 1), "analyze_design", json!({})),
    );
    assert_eq!(clean["interpretation"]["summary"], renamed["interpretation"]["summary"]);
    assert!(warning(&clean, "unused_columns")["message"].as_str().unwrap().contains("under day"));
    let named = call(&filled(), "analyze_design", json!({"response": "yield"}));
    assert!(
        warning(&named, "unused_columns").is_null()
            && named["interpretation"]["summary"] == clean["interpretation"]["summary"]
    );
}

#[test]
fn a_mistyped_setting_is_refused_with_its_row() {
    let refusal = call(&filled().replacen(",10,", ",100,", 1), "analyze_design", json!({}));
    assert!(refusal["error"].as_str().is_some_and(|text| text.contains("A is far outside")), "{refusal}");
}

#[test]
fn a_new_wave_cannot_take_the_old_numbers_and_can_have_new_bounds() {
    let (mut workspace, design) = designed();
    let first = json!({"result_id": "r1", "intent": "optimize", "results": results(&design["runs"])});
    let wave = results(&workspace.execute_tool("propose_and_decide", first)["proposed_runs"]);
    let renumbered: Value = wave
        .as_array()
        .unwrap()
        .iter()
        .zip(1..)
        .map(|(it, run)| json!({"run": run, "value": it["value"]}))
        .collect();
    let refusal =
        workspace.execute_tool("propose_and_decide", json!({"result_id": "r2", "results": renumbered}));
    assert!(refusal["remediation"]["fix"].as_str().unwrap().contains("17, 18, 19 and 20"), "{refusal}");

    let moved = json!({"result_id": "r2", "intent": "optimize", "results": wave, "factors": {"A": [18, 30]}, "constraints": "B >= 30"});
    let proposal = workspace.execute_tool("propose_and_decide", moved);
    let runs = proposal["proposed_runs"].as_array().unwrap_or_else(|| panic!("{proposal}"));
    assert!(
        !runs.is_empty()
            && runs.iter().all(|run| run["A"].as_f64() >= Some(18.0) && run["B"].as_f64() >= Some(30.0)),
        "{runs:?}"
    );
}
