//! Small experiments stay useful to a model, up to where a statistic would be a row.

use serde_json::{Value, json};
use yates_protocol::{Outgoing, Policy, ToolCall, for_model};
use yates_tools::Unwatched;

use crate::{call, warning, workspace};

/// Arms a, b and so on, of these sizes.
fn arms(sizes: &[usize]) -> String {
    let arms = sizes.iter().zip('a'..).flat_map(|(&size, arm)| std::iter::repeat_n(arm, size));
    let line = |(row, arm): (usize, char)| format!("{arm},{}.5,{}\n", 1000 + row * 37 % 101, row * row % 29);
    "arm,y,x\n".to_owned() + &arms.enumerate().map(line).collect::<String>()
}

fn sent(csv: &str, tool: &str, mut arguments: Value) -> Value {
    arguments["detail"] = "agent".into();
    call(csv, tool, arguments)
}

fn is_withheld(sent: &Value) -> bool {
    sent["summary"].as_str().unwrap_or_else(|| panic!("{sent}")).contains("withheld")
}

#[test]
fn a_mean_needs_two_rows_and_a_spread_of_its_own_needs_three() {
    let one_way = json!({"response": "y", "factor": "arm"});
    for (tool, arguments, fewest) in [
        ("analyze", json!({"response": "y", "factors": ["arm"], "variances": "equal"}), 2),
        ("fit_linear_model", json!({"formula": "y ~ arm"}), 2),
        ("fit_linear_model", json!({"formula": "y ~ arm", "vcov": "HC0"}), 3),
        ("fit_linear_model", json!({"formula": "y ~ arm * x"}), 3),
        ("anova_effect", one_way.clone(), 3),
        ("compare_groups", one_way, 3),
    ] {
        for size in 1..=3 {
            let sent = sent(&arms(&[4, size]), tool, arguments.clone());
            assert_eq!(sent["error"].is_string() || is_withheld(&sent), size < fewest, "{arguments}: {sent}");
        }
    }
}

#[test]
fn a_lone_row_is_found_in_a_large_table_that_the_user_analysed() {
    for (last, is_told) in [(1, false), (5, true)] {
        let result = call(&arms(&[6000, 6000, last]), "fit_linear_model", json!({"formula": "y ~ arm"}));
        assert_eq!(!result["context_addition"].as_str().unwrap().contains("withheld"), is_told);
    }
}

#[test]
fn a_median_needs_ten_rows_unless_rows_are_allowed() {
    let call = ToolCall::new("summarize_data", json!({"columns": ["y"], "by": ["arm"]}));
    for (size, policy, withheld) in
        [(9, Policy::AggregatesOnly, 10), (10, Policy::AggregatesOnly, 0), (9, Policy::RowsAllowed, 0)]
    {
        let view = workspace(&arms(&[size, 10])).run(&call, None, &Unwatched).unwrap().view();
        let sent = for_model(Outgoing::Result(&view), policy).to_string();
        assert!(sent.contains("The mean of y for arm a is 10"), "{sent}");
        assert_eq!(sent.matches("withheld").count(), withheld, "{sent}");
    }
}

#[test]
fn only_the_user_is_told_which_row_strays_and_how_far() {
    let csv = arms(&[8, 8]) + "b,5000,1\n";
    let arguments = json!({"response": "y", "factors": ["arm"], "variances": "equal", "kind": "measurement"});
    let (shown, sent) = (call(&csv, "analyze", arguments.clone()), sent(&csv, "analyze", arguments));
    assert!(warning(&shown, "outlier")["message"].as_str().unwrap().starts_with("Row 17 lies far"));
    assert!(warning(&sent, "outlier")["message"].as_str().unwrap().starts_with("One row"));
    assert!(sent.to_string().contains("outlier | withheld | withheld | failed"), "{sent}");
}

#[test]
fn a_curve_is_sent_unless_a_plateau_is_one_reading() {
    let curve = |copies: usize, height: fn(f64) -> f64| {
        let line = |row: usize| {
            let dose = 3f64.powi((row / copies) as i32);
            format!("{dose},{}\n", height(dose) + (row * 37 % 11) as f64 / 10.0)
        };
        "dose,y\n".to_owned() + &(0..8 * copies).map(line).collect::<String>()
    };
    let arguments = json!({"response": "y", "x": "dose"});
    for copies in [1, 2] {
        let smooth = sent(&curve(copies, |dose| 100.0 / (1.0 + 50.0 / dose)), "fit_curve", arguments.clone());
        assert!(smooth["summary"].as_str().unwrap().contains("EC50 of"), "{smooth}");
        let steep = json!({"response": "y", "x": "dose", "fixed": [{"term": "hill", "value": 30}, {"term": "ec50", "value": 1200}]});
        let step = curve(copies, |dose| if dose > 2000.0 { 100.0 } else { 0.0 });
        let told = call(&step, "fit_curve", steep.clone())["context_addition"].to_string();
        assert_eq!(told.contains("withheld"), copies == 1, "{told}");
        assert!(is_withheld(&sent(&step, "fit_curve", steep)));
    }
}

#[test]
fn a_model_cannot_choose_whose_survival_time_it_is_sent() {
    for (events, confidence, withheld) in [(6, 0.95, false), (2, 0.95, true), (6, 0.6, true)] {
        let arguments = json!({"time": "y", "event": "arm", "event_level": "a", "confidence": confidence});
        assert_eq!(is_withheld(&sent(&arms(&[events, 4]), "fit_survival", arguments)), withheld);
    }
}

#[test]
fn a_design_from_a_file_is_sent_unless_a_label_was_run_once() {
    for (last, withheld) in [(1, true), (3, false)] {
        let factors = json!({"arm": ["a", "b", "c"], "x": [0, 30]});
        let sent =
            sent(&arms(&[6, 6, last]), "analyze_design", json!({"factors": factors, "responses": ["y"]}));
        assert_eq!(is_withheld(&sent), withheld, "{sent}");
    }
}
