//! Comparisons, curves and survival on columns that are constant, tied, gappy or of extreme size.

use serde_json::{Value, json};
use yates_protocol::{Category, ToolCall, View};
use yates_tools::Unwatched;

use crate::workspace;

/// Each gives a row's number, or NaN for a blank.
const COLUMNS: [fn(f64) -> f64; 8] = [
    |row| row,
    |_| 3.0,
    |row| f64::from(row > 4.0),
    |row| (row * 7.0) % 5.0,
    |row| row * 1e300,
    |row| (row * 1.7).sin().abs() * 1e-90,
    |row| 10f64.powf(2.0 * row - 9.0),
    |row| if row % 3.0 == 0.0 { f64::NAN } else { 1e9 + row.sqrt() },
];

fn calls() -> Vec<ToolCall> {
    let mut calls = Vec::new();
    let mut add = |tool: &str, arguments: Value| calls.push(ToolCall::new(tool, arguments));
    for method in ["welch", "mann_whitney", "kruskal_wallis"] {
        add("compare_groups", json!({"response": "y", "factor": "arm", "method": method}));
    }
    for method in ["paired", "wilcoxon", "friedman"] {
        add(
            "compare_groups",
            json!({"response": "y", "factor": "arm", "method": method, "paired_by": "cage"}),
        );
    }
    for method in ["pearson", "spearman", "chi_square"] {
        add("test_association", json!({"x": "x", "y": "y", "method": method}));
    }
    for model in ["four_pl", "five_pl", "michaelis_menten", "exponential_decay"] {
        for grouping in ["by", "replicate"] {
            add("fit_curve", json!({"response": "y", "x": "x", "model": model, grouping: "arm"}));
        }
    }
    add("fit_survival", json!({"time": "x", "event": "died", "factor": "arm", "covariates": ["y"]}));
    calls
}

#[test]
fn each_gives_a_refusal_or_a_view_whose_numbers_are_all_finite() {
    let cell = |number: f64| if number.is_nan() { String::new() } else { format!("{number:e}") };
    let mut shown = 0;
    for (x, y) in COLUMNS.iter().flat_map(|x| COLUMNS.iter().map(move |y| (x, y))) {
        let line = |row: u8| {
            format!(
                "{},{},a{},c{},{}\n",
                cell(x(row.into())),
                cell(y(row.into())),
                row % 2,
                row / 2,
                u8::from(row != 5)
            )
        };
        let mut workspace =
            workspace(&format!("x,y,arm,cage,died\n{}", (0..14).map(line).collect::<String>()));
        for call in calls() {
            match workspace.run(&call, None, &Unwatched) {
                Err(error) => assert_ne!(error.remediation.category, Category::NotConverged, "{call:?}"),
                Ok(outcome) => {
                    // JSON turns NaN and infinity into null, which does not read back as a number.
                    let text = json!(outcome.view()).to_string();
                    assert!(serde_json::from_str::<View>(&text).is_ok() && !text.contains("NaN"), "{text}");
                    shown += 1;
                }
            }
        }
    }
    assert!(shown > 500, "only {shown} calls gave a result");
}
