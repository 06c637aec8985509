//! What a model is sent by default holds no rows, and no values of identifier or free-text columns.

use serde_json::{Value, json};

use crate::call;

/// Every private cell holds `canary` or the digits 777.
fn study() -> String {
    let rows = (0..24).map(|row| {
        let reading = if row == 5 { "<canary".into() } else { format!("{row}.5") };
        let (patient, signal) = (row / 3, 10 + row * 7 % 11 + row / 3);
        format!(
            "canary{row},canary-{patient},777{row:02},seen by canary on day {row},{},{signal},{reading}\n",
            ["drug", "placebo"][patient % 2]
        )
    });
    "tube,patient,record_id,notes,arm,signal,reading\n".to_owned() + &rows.collect::<String>()
}

fn sent(tool: &str, mut arguments: Value) -> String {
    let for_the_user = call(&study(), tool, arguments.clone());
    arguments["detail"] = "agent".into();
    format!("{} {}", call(&study(), tool, arguments), for_the_user["context_addition"])
}

#[test]
fn no_private_value_reaches_a_model() {
    let calls = [
        ("describe_dataset", json!({})),
        ("anova_effect", json!({"response": "signal", "factor": "patient"})),
        ("anova_effect", json!({"response": "record_id", "factor": "arm"})),
        ("anova_effect", json!({"response": "reading", "factor": "arm"})),
        ("fit_mixed_model", json!({"formula": "signal ~ patient + (1 | notes)"})),
        ("fit_mixed_model", json!({"formula": "record_id ~ arm + (1 | patient)"})),
        ("fit_mixed_model", json!({"formula": "signal ~ arm + (1 | patient)"})),
    ];
    for (tool, arguments) in calls {
        let sent = sent(tool, arguments);
        assert!(!sent.contains("canary") && !sent.contains("777"), "{sent}");
    }
}

#[test]
fn the_user_still_sees_them() {
    let levels = call(&study(), "anova_effect", json!({"response": "signal", "factor": "patient"}));
    assert_eq!(levels["levels"][0]["level"], "canary-0");
    let refusal = call(&study(), "anova_effect", json!({"response": "reading", "factor": "arm"}));
    assert!(refusal["error"].as_str().unwrap().contains("'<canary' in row 6"));
}

#[test]
fn a_model_gets_levels_and_aggregates_even_when_the_groups_are_patients() {
    assert!(sent("describe_dataset", json!({})).contains("placebo, drug"));
    assert!(
        sent("fit_mixed_model", json!({"formula": "signal ~ arm + (1 | patient)"})).contains("than placebo")
    );
}
