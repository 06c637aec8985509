//! What is said of a design's fitness, and to whom.

use serde_json::{Value, json};
use yates_tools::Workspace;

use crate::{call, follow, warning};

fn ranges(count: usize) -> Value {
    (0..count).map(|index| (format!("x{index}"), json!([0, 10]))).collect()
}

fn create(arguments: Value) -> Value {
    Workspace::new().execute_tool("create_design", arguments)
}

#[test]
fn a_model_that_the_design_cannot_fit_is_warned_of() {
    let made = create(
        json!({"design_type": "full_factorial", "factors": ranges(3), "center_points": 4, "model_order": "quadratic"}),
    );
    assert_eq!(made["not_estimable"], json!(["I(x1^2)", "I(x2^2)"]));
    let simpler = follow("a\n1\n", warning(&made, "rank_deficient"));
    assert_eq!(
        (&simpler["model_order"], &simpler["efficiencies"]["dof"]),
        (&json!("interactions"), &json!(5))
    );

    let huge = create(
        json!({"design_type": "plackett_burman", "factors": ranges(40), "model_order": "interactions"}),
    );
    assert!(!warning(&huge, "rank_deficient").is_null());
}

#[test]
fn a_lone_whole_plot_for_each_setting_has_no_power() {
    let made = create(
        json!({"design_type": "split_plot", "factors": ranges(3), "hard_to_change": ["x0"], "replicates": 1}),
    );
    assert_eq!(made["power"][0], json!({"term": "x0", "power": null, "df": 0, "whole_plot": true}));
    assert_eq!(made["power"][1]["df"], 4);
    assert!(!warning(&made, "no_error_df").is_null());
}

#[test]
fn the_runs_of_a_file_are_not_quoted_to_a_model() {
    let csv = "x0,x1\n1.2345,7.6543\n9.8765,7.6543\n1.2345,2.3456\n9.8765,2.3456\n11.1111,5.4321\n";
    let sent = call(csv, "evaluate", json!({"data_id": "d1", "factors": ranges(2), "detail": "agent"}));
    assert!(!warning(&sent, "outside_bounds").is_null() && sent["tables"][0]["title"] == "Power by term");
    for digits in ["1.23", "7.65", "9.87", "9.88", "2.34", "2.35", "11.1", "5.43"] {
        assert!(!sent.to_string().contains(digits), "{digits} in {sent}");
    }
}

#[test]
fn what_would_be_ignored_or_take_too_long_is_refused() {
    let cases = [
        (json!({"factors": ranges(3), "whole_plots": 4}), "invalid_argument"),
        (json!({"factors": ranges(3), "whole_plot_sd": 2}), "invalid_argument"),
        (json!({"factors": ranges(3), "hard_to_change": ["x0"], "blocks": 2}), "invalid_argument"),
        (json!({"factors": ranges(3), "n_runs": 5, "blocks": 3}), "not_estimable"),
        (json!({"factors": ranges(63), "model_order": "quadratic"}), "limit_exceeded"),
        (json!({"factors": ranges(15), "model_order": "quadratic", "n_runs": 5000}), "limit_exceeded"),
    ];
    for (mut arguments, category) in cases {
        arguments["design_type"] = "d_optimal".into();
        assert_eq!(create(arguments.clone())["remediation"]["category"], category, "{arguments}");
    }
}
