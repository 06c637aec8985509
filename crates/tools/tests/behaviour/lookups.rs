//! How a model finds the tools that it was not shown, and the rest of a result.

use serde_json::{Value, json};

use crate::{EXAMPLE, call, workspace};

#[test]
fn a_task_in_a_scientists_words_finds_its_tool() {
    for (query, tool) in [
        ("IC50 dose response", "fit_curve"),
        ("Kaplan-Meier", "fit_survival"),
        ("normalize to plate controls", "transform_data"),
        ("logistic regression", "fit_glm"),
        ("correlation", "test_association"),
        ("paired t test", "compare_groups"),
        ("sample size", "power_analysis"),
        ("Box-Behnken", "create_design"),
        ("Tukey comparisons", "marginal_means"),
        ("repeated measures", "fit_mixed_model"),
        ("remove outliers", "transform_data"),
        ("next runs", "propose_and_decide"),
    ] {
        let found = call(EXAMPLE, "search_tools", json!({"query": query}));
        let names: Vec<&Value> = found["tools"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
        assert!(names[..names.len().min(3)].contains(&&json!(tool)), "{query}: {names:?}");
    }
    let everything = call(EXAMPLE, "search_tools", json!({"query": "zzz"}));
    assert_eq!(everything["tools"].as_array().unwrap().len(), yates_tools::specs().len());
}

#[test]
fn a_tool_is_described_down_to_its_nested_arguments() {
    let sent = call(EXAMPLE, "describe_tool", json!({"name": "transform_data", "detail": "agent"}));
    assert!(sent["facts"][1].as_str().unwrap().starts_with("steps[].op (filter, "), "{sent}");
    let refusal = call(EXAMPLE, "describe_tool", json!({"name": "fit_curves"}));
    assert_eq!(
        refusal["remediation"]["suggested_call"],
        json!({"tool": "describe_tool", "arguments": {"name": "fit_curve"}})
    );
}

#[test]
fn a_cut_table_is_read_on_in_pages_and_rows_stay_private() {
    let mut workspace = workspace(EXAMPLE);
    let mut ask = |tool: &str, mut arguments: Value| {
        arguments["detail"] = "agent".into();
        workspace.execute_tool(tool, arguments)
    };
    let first = ask("summarize_data", json!({"columns": ["assay_signal"], "by": ["batch", "formulation"]}));
    assert_eq!(first["tables"][0]["rows_left_out"], 6);
    let rest = ask("get_result", json!({"result_id": "r1", "table": first["tables"][0]["title"], "page": 2}));
    let lines = rest["tables"][0]["rows"].as_array().unwrap();
    assert!(lines.len() == 6 && lines[5].as_str().unwrap().contains("B12, C"), "{rest}");
    assert_eq!(ask("get_result", json!({"result_id": "r1"}))["summary"], first["summary"]);
    assert_eq!(ask("get_result", json!({"result_id": "r99"}))["remediation"]["category"], "unknown_result");

    assert!(ask("get_result", json!({"result_id": "d1"}))["summary"].as_str().unwrap().contains("withheld"));
    assert_eq!(
        workspace.execute_tool("get_result", json!({"result_id": "d1"}))["tables"][0]["lines"][0][5],
        "20.708"
    );
}
