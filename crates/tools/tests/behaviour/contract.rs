//! What every tool shares: handles, argument checking, errors, detail and cancelling.

use std::cell::Cell;

use serde_json::{Value, json};
use yates_protocol::{Category, ToolCall};
use yates_tools::specs;

use crate::{EXAMPLE, call, warning, workspace};

fn mixed() -> Value {
    json!({"response": "assay_signal", "fixed_effects": ["formulation", "dose"]})
}

#[test]
fn the_example_reads_as_a_scientist_would_put_it() {
    let result = call(EXAMPLE, "fit_mixed_model", mixed());
    let text = result["context_addition"].as_str().unwrap();
    assert!(text.contains("B is 3.34 higher than A (95% CI 3.16 to 3.51)"), "{text}");
    assert!(text.contains("3.60 between the 12 levels of batch (61%) and 2.26 within"), "{text}");
}

#[test]
fn a_failed_call_takes_no_id_and_a_host_can_choose_one() {
    let mut workspace = workspace(EXAMPLE);
    assert!(workspace.execute_tool("anova_effect", json!({})).get("error").is_some());
    assert_eq!(workspace.execute_tool("describe_dataset", Value::Null)["result_id"], "r1");
    let chosen =
        workspace.run(&ToolCall::new("describe_dataset", json!({})), Some("r7"), &yates_tools::Unwatched);
    assert_eq!(chosen.unwrap().result_id(), "r7");
    assert_eq!(workspace.execute_tool("describe_dataset", json!({}))["result_id"], "r8");
}

#[test]
fn with_several_tables_the_error_lists_them() {
    let mut workspace = workspace(EXAMPLE);
    workspace.load(b"x,y\n1,2\n3,4\n", "small.csv", None).unwrap();
    let refusal = workspace.execute_tool("describe_dataset", json!({}));
    assert_eq!(refusal["remediation"]["alternatives"], json!(["d1", "d2"]));
    let second = workspace.execute_tool("describe_dataset", json!({"data_id": "d2"}));
    assert_eq!((&second["n_rows"], &second["source_data_id"]), (&json!(2), &json!("d2")));
}

#[test]
fn harmless_slips_are_read_as_meant() {
    let exact = json!({
        "response": "assay_signal", "fixed_effects": ["formulation"], "method": "ml", "anova_type": 2,
        "confidence": 0.9, "reference": [{"column": "formulation", "level": "B"}],
    });
    let sloppy = json!({
        "response": [" Assay_Signal"], "fixed_effects": "formulation", "method": "ML", "anova_type": "2",
        "confidence": "0.9", "reference": {"Formulation": "b"}, "weights": null, "formula": "",
    });
    let (exact, sloppy) = (call(EXAMPLE, "fit_mixed_model", exact), call(EXAMPLE, "fit_mixed_model", sloppy));
    assert_eq!(exact["coefficients"][1]["term"], "formulation[A]");
    assert_eq!(exact, sloppy);
}

#[test]
fn each_suggested_call_works() {
    let spaced = EXAMPLE.replacen("assay_signal", "Signal (RLU)", 1);
    let mistakes = [
        (EXAMPLE, "anova_efect", json!({"response": "assay_signal", "factor": "formulation"})),
        (EXAMPLE, "anova_effect", json!({"response": "signal", "factor": "formulaton"})),
        (EXAMPLE, "anova_effect", json!({"response": "assay_signal", "factors": "formulation"})),
        (EXAMPLE, "fit_mixed_model", json!({"formula": "assay_signal ~ doze + (1|batchh)"})),
        (EXAMPLE, "fit_mixed_model", json!({"response": "assay_signal", "df_method": "kenward_rogers"})),
        (&spaced, "fit_mixed_model", json!({"formula": "Signal (RLU) ~ dose + (1 | batch)"})),
    ];
    for (csv, tool, arguments) in mistakes {
        let refusal = call(csv, tool, arguments);
        let suggested = &refusal["remediation"]["suggested_call"];
        let tool = suggested["tool"].as_str().unwrap_or_else(|| panic!("{refusal}"));
        assert_eq!(call(csv, tool, suggested["arguments"].clone())["result_id"], "r1", "{refusal}");
    }
}

#[test]
fn detail_chooses_how_much_comes_back() {
    let at = |detail: &str| {
        let mut arguments = mixed();
        arguments["detail"] = detail.into();
        call(EXAMPLE, "fit_mixed_model", arguments)
    };
    let (minimal, standard, agent) = (at("minimal"), at("standard"), at("agent"));
    assert_eq!(minimal["icc"], standard["icc"]);
    assert!(minimal.get("coefficients").is_none() && standard["coefficients"].is_array());
    assert_eq!(agent["summary"], standard["interpretation"]["summary"]);
    assert_eq!(at("everything")["remediation"]["category"], "invalid_argument");
}

#[test]
fn a_cancelled_fit_stops_and_leaves_no_result() {
    let (mut workspace, reports) = (workspace(EXAMPLE), Cell::new(0));
    let stop_at_second = |_: &str, _: Option<f64>| reports.replace(reports.get() + 1) == 0;
    let outcome = workspace.run(&ToolCall::new("fit_mixed_model", mixed()), None, &stop_at_second);
    assert_eq!(outcome.err().unwrap().remediation.category, Category::Cancelled);
    assert_eq!(reports.get(), 2);
    assert_eq!(workspace.execute_tool("fit_mixed_model", mixed())["result_id"], "r1");
}

#[test]
fn every_dropped_row_has_a_reason() {
    let csv = "batch,y,w\na,1,1\na,2,1\na,,1\nb,4,0\nb,6,1\nb,5,2\n,7,1\nc,9,1\nc,7,1\n";
    let result = call(csv, "fit_mixed_model", json!({"response": "y", "weights": "w"}));
    let dropped =
        ["y is missing", "batch is missing", "w is zero"].map(|reason| json!({"reason": reason, "count": 1}));
    assert_eq!(result["rows"], json!({"total": 9, "used": 6, "dropped": dropped}));
}

#[test]
fn the_profile_says_what_nests_and_what_crosses() {
    let oats = include_str!("../../../../tests/reference/data/oats_plots.csv");
    let structure = &call(oats, "describe_dataset", json!({}))["structure"];
    let relations = structure["relations"].as_array().unwrap();
    assert!(relations.contains(&json!({"column": "plot", "relation": "nested_in", "other": "variety"})));
    assert!(relations.contains(&json!({"column": "block", "relation": "crossed_with", "other": "nitrogen"})));
    assert_eq!(structure["groups"][1], json!({"column": "plot", "levels": 18, "min_rows": 4, "max_rows": 4}));
    assert_eq!(structure["groups"].as_array().unwrap().len(), 4, "yield is whole numbers, but no grouping");
}

#[test]
fn labels_that_look_like_amounts_are_pointed_out() {
    let csv = "batch,treatment,y\na,1,1\na,2,5\na,3,2\nb,1,2\nb,2,7\nb,3,4\nc,1,4\nc,2,7\nc,3,4.5\n";
    let slope = call(csv, "fit_mixed_model", json!({"formula": "y ~ treatment + (1 | batch)"}));
    assert!(warning(&slope, "labels_as_numbers").is_object());
    let levels = call(csv, "fit_mixed_model", json!({"response": "y", "fixed_effects": ["treatment"]}));
    assert_eq!(levels["coefficients"][2]["term"], "treatment[3]");
}

#[test]
fn one_group_to_a_treatment_is_refused() {
    let csv = "cage,diet,y\nc1,a,1\nc1,a,2\nc1,a,4\nc2,b,6\nc2,b,5\nc2,b,9\n";
    let refusal = call(csv, "fit_mixed_model", json!({"formula": "y ~ diet + (1 | cage)"}));
    assert_eq!(refusal["remediation"]["category"], "not_estimable");
}

#[test]
fn every_schema_is_in_the_subset_that_all_providers_accept() {
    fn check(path: &str, node: &Value) {
        match node["type"].as_str().unwrap_or_else(|| panic!("{path} has no single type")) {
            "object" => node["properties"]
                .as_object()
                .unwrap()
                .iter()
                .for_each(|(name, property)| check(&format!("{path}.{name}"), property)),
            "array" => check(path, &node["items"]),
            _ => assert!(
                node["enum"].as_array().is_none_or(|options| options.iter().all(Value::is_string)),
                "{path}"
            ),
        }
    }
    for spec in specs() {
        let schema = spec.portable_parameters();
        check(&spec.name, &schema);
        assert!(!spec.description.is_empty() && !schema.to_string().contains("\"x-"), "{}", spec.name);
        for (name, property) in schema["properties"].as_object().unwrap() {
            assert!(property["description"].is_string(), "{}.{name} has no description", spec.name);
        }
    }
}
