//! The tools as their callers see them, beyond the reference cases.

mod analyze;
mod awkward_columns;
mod canaries;
mod contract;
mod curves;
mod design_analysis;
mod design_loop;
mod design_quality;
mod groups;
mod hand_off;
mod invariance;
mod languages;
mod layouts;
mod lookups;
mod models;
mod normalised;
mod numbers;
mod plates;
mod power;
mod privacy;
mod proposals;
mod recommend;
mod robustness;
mod run_sheets;
mod simulation;
mod small_groups;
mod summaries;
mod survival;
mod transform;
mod transform_privacy;

use serde_json::Value;
use yates_tools::Workspace;

const EXAMPLE: &str = include_str!("../../../../data/doe_experiment.csv");

fn workspace(csv: &str) -> Workspace {
    let mut workspace = Workspace::new();
    workspace.load(csv.as_bytes(), "data.csv", None).unwrap();
    workspace
}

fn call(csv: &str, tool: &str, arguments: Value) -> Value {
    workspace(csv).execute_tool(tool, arguments)
}

/// The warning with this code, or null.
fn warning<'a>(result: &'a Value, code: &str) -> &'a Value {
    let warnings = result["warnings"].as_array().unwrap_or_else(|| panic!("not a result: {result}"));
    warnings.iter().find(|warning| warning["code"] == code).unwrap_or(&Value::Null)
}

/// Runs the `suggested_call` of a warning or a remediation.
fn follow(csv: &str, advice: &Value) -> Value {
    let suggested = &advice["suggested_call"];
    call(
        csv,
        suggested["tool"].as_str().unwrap_or_else(|| panic!("no call in {advice}")),
        suggested["arguments"].clone(),
    )
}

fn reference_table(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../tests/reference/data/{name}.csv", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}
