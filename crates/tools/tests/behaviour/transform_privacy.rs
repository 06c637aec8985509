//! Transforming a table shows a model nothing that the table itself would not.

use serde_json::{Value, json};
use yates_protocol::{Outgoing, Policy, ToolCall, for_model};
use yates_tools::{Detail, RunOptions, Unwatched};

use crate::workspace;

/// Every private cell holds `canary` or the digits 777, and so does the one row of site `far`.
fn study() -> String {
    let row = |row: usize| {
        let (site, weight) = if row == 0 { ("far", 7770.0) } else { ("near", 9000.25 + 13.0 * row as f64) };
        format!("canary{row},777{row:02},{site},{},{weight}\n", ["drug", "placebo"][row % 2])
    };
    "patient,record_id,site,arm,weight\n".to_owned() + &(0..12).map(row).collect::<String>()
}

/// What a model is sent of the transformation and of a later call on its table.
fn sent(steps: Value, by_user: bool, tool: &str, mut arguments: Value) -> [Value; 2] {
    let mut workspace = workspace(&study());
    let call = ToolCall::new("transform_data", json!({"steps": steps}));
    let made = workspace.run_with(&call, RunOptions { by_user, ..Default::default() }, &Unwatched).unwrap();
    (arguments["data_id"], arguments["detail"]) = ("d2".into(), "agent".into());
    [made.json(Detail::Agent), workspace.execute_tool(tool, arguments)]
}

fn is_withheld(result: &Value) -> bool {
    result["summary"].as_str().unwrap().contains("withheld") && result["rows"].is_null()
}

#[test]
fn an_identifier_stays_private_under_any_role_or_name() {
    let role = |column: &str, role: &str| json!([{"op": "set_role", "column": column, "role": role}]);
    for (steps, column) in [
        (role("patient", "factor"), "patient"),
        (role("record_id", "number"), "record_id"),
        (role("weight", "factor"), "weight"),
        (json!([{"op": "derive", "name": "group", "expression": "patient"}]), "group"),
        (json!([{"op": "derive", "name": "dose", "expression": "record_id + 0"}]), "dose"),
        (json!([{"op": "long", "columns": ["patient", "arm"]}]), "value"),
        (
            json!([{"op": "aggregate", "by": ["site", "arm"], "columns": ["record_id"], "statistic": "max"}]),
            "record_id",
        ),
    ] {
        let [made, summary] = sent(steps.clone(), false, "summarize_data", json!({"columns": [column]}));
        assert!(is_withheld(&summary) && made["data_id"] == "d2", "{steps}: {summary}");
        let profile = sent(steps.clone(), false, "describe_dataset", json!({}))[1].to_string();
        assert!(
            !profile.contains("canary") && !profile.contains("77,7") && !profile.contains("77701"),
            "{profile}"
        );
    }
}

#[test]
fn a_model_cannot_single_a_row_out_nor_leave_one_out_to_compare() {
    for step in [
        json!({"op": "filter", "condition": "patient == 'canary3'"}),
        json!({"op": "filter", "condition": "patient != 'canary3'"}),
        json!({"op": "filter", "condition": "weight > 9050"}),
        json!({"op": "filter", "condition": "site == 'near'"}),
        json!({"op": "exclude", "rows": [4], "reason": "to see"}),
        json!({"op": "derive", "name": "weight", "expression": "weight * (site == 'far')"}),
        json!({"op": "derive", "name": "weight", "expression": "weight + exp(-(weight - 9013)^2)"}),
        json!({"op": "derive", "name": "weight", "expression": "weight * floor(weight / 9050)"}),
        json!({"op": "derive", "name": "weight", "expression": "abs(weight - 9050)"}),
        json!({"op": "derive", "name": "weight", "expression": "if_else(1 > 0, sqrt(weight - 9050), NA)"}),
        json!({"op": "normalise", "values": "weight", "column": "site", "negative": "far", "method": "percent_of_control"}),
    ] {
        let results = sent(json!([step]), false, "summarize_data", json!({"columns": ["weight"]}));
        assert!(results.iter().all(is_withheld), "{step}: {results:?}");
    }
}

#[test]
fn a_group_of_one_row_is_not_summarised_for_a_model() {
    let unchanged = json!([{"op": "derive", "name": "one", "expression": "1"}]);
    for (tool, arguments) in [
        ("summarize_data", json!({"columns": ["weight"], "by": ["site"]})),
        ("plot_data", json!({"x": "site", "y": "weight"})),
    ] {
        let result = sent(unchanged.clone(), false, tool, arguments)[1].to_string();
        assert!(result.contains("user only") && !result.contains("7770"), "{result}");
    }
}

#[test]
fn ordinary_work_stays_visible() {
    let outlier = json!({"op": "exclude", "condition": "patient == 'canary0'", "reason": "canary moved"});
    let filter = json!({"op": "filter", "condition": "arm == 'drug'"});
    let ratio =
        json!({"op": "derive", "name": "weight", "expression": "log2(weight / 1000) * (arm == 'drug')"});
    for (step, by_user) in [(filter, false), (ratio, false), (outlier, true)] {
        let [made, summary] = sent(json!([step]), by_user, "summarize_data", json!({"columns": ["weight"]}));
        assert!(summary["summary"].as_str().unwrap().starts_with("The mean of weight is"), "{summary}");
        assert!(!made.to_string().contains("canary"), "{made}");
    }
}

#[test]
fn rows_that_a_model_picked_are_not_counted_or_named_in_an_error_or_a_new_table() {
    let picked = json!({"op": "filter", "condition": "weight > 9120"});
    let [_, refusal] =
        sent(json!([picked]), false, "anova_effect", json!({"response": "weight", "factor": "arm"}));
    assert!(refusal["error"].as_str().unwrap().contains("withheld"), "{refusal}");

    let mut workspace = workspace(&study());
    let call = ToolCall::new("transform_data", json!({"steps": [picked]}));
    let table = workspace.run(&call, None, &Unwatched).unwrap().view().new_table.unwrap();
    let rows = |policy| for_model(Outgoing::Table(&table), policy)["n_rows"].clone();
    assert_eq!([Policy::AggregatesOnly, Policy::RowsAllowed].map(rows), [Value::Null, json!(2)]);

    let spread = json!({"op": "wide", "column": "arm", "values": "weight"});
    let wide = |detail| {
        crate::call(&study(), "transform_data", json!({"steps": [picked, spread], "detail": detail}))
    };
    assert!(wide("agent")["error"].is_string() && wide("standard")["error"].is_null());

    let threshold = json!({"formula": "log(weight - 9050) ~ arm", "detail": "agent"});
    let refusal = crate::call(&study(), "fit_linear_model", threshold);
    assert!(refusal["error"].as_str().unwrap().contains("withheld"), "{refusal}");
}

#[test]
fn private_values_never_become_names() {
    let step = json!({"op": "wide", "column": "patient", "values": "weight"});
    let refusal = crate::call(&study(), "transform_data", json!({"steps": [step]}));
    assert!(refusal["error"].as_str().unwrap().contains("are private"), "{refusal}");
}
