//! `compare_groups` and `test_association`. The expected numbers are R 4.2's.

use serde_json::{Value, json};

use crate::{call, numbers::assert_fields, warning, workspace};

/// Row `i` of each group belongs to subject `i`.
fn table(groups: &[&[f64]]) -> String {
    let mut csv = String::from("arm,subject,y\n");
    for (arm, values) in ["a", "b", "c"].iter().zip(groups) {
        values.iter().enumerate().for_each(|(subject, y)| csv += &format!("{arm},s{subject},{y}\n"));
    }
    csv
}

fn compare(csv: &str, mut arguments: Value) -> Value {
    (arguments["response"], arguments["factor"]) = ("y".into(), "arm".into());
    call(csv, "compare_groups", arguments)
}

fn associate(counts: &[&[usize]], method: Option<&str>) -> Value {
    let mut csv = String::from("x,y\n");
    for (x, row) in counts.iter().enumerate() {
        row.iter().enumerate().for_each(|(y, &count)| csv += &format!("x{x},y{y}\n").repeat(count));
    }
    call(&csv, "test_association", json!({"x": "x", "y": "y", "method": method}))
}

#[test]
fn a_wide_interval_is_not_read_as_no_difference() {
    let result = compare(&table(&[&[1.0, 9.0, 4.0], &[2.0, 12.0, 5.0]]), json!({}));
    let summary = result["interpretation"]["summary"].as_str().unwrap();
    assert!(summary.contains("do not establish") && summary.contains("but anything from"), "{summary}");
}

#[test]
fn too_few_ranks_lower_the_stated_confidence() {
    let result = compare(&table(&[&[1.1, 2.3, 3.2], &[4.5, 5.9, 7.4]]), json!({"method": "mann_whitney"}));
    assert_fields(
        &result,
        1e-12,
        &[("p_value", 0.1), ("ci_low", 1.3), ("ci_high", 6.3), ("confidence", 0.9)],
    );
    assert!(!warning(&result, "too_few_ranks").is_null());
}

#[test]
fn rounding_error_breaks_no_ties_between_differences() {
    let csv = table(&[&[0.1, 0.2, 0.9, 0.4, 1.1, 2.2, 0.3], &[0.3, 0.4, 0.7, 0.7, 1.6, 2.3, 0.7]]);
    // wilcox.test(c(2, 2, -2, 3, 5, 1, 4))
    let result = compare(&csv, json!({"method": "wilcoxon", "paired_by": "subject"}));
    assert_fields(&result, 1e-9, &[("statistic", 25.0), ("p_value", 0.073834315161)]);
    let constant = compare(&table(&[&[0.1, 0.2, 0.7], &[0.3, 0.4, 0.9]]), json!({"paired_by": "subject"}));
    assert_eq!(constant["remediation"]["category"], "not_estimable");
}

#[test]
fn a_margin_and_a_pairing_choose_paired_equivalence() {
    let csv = table(&[&[10.0, 20.0, 30.0, 40.0, 50.0], &[10.2, 19.9, 30.3, 40.1, 50.0]]);
    let result = compare(&csv, json!({"paired_by": "subject", "equivalence_margin": 0.4}));
    assert_fields(&result, 1e-9, &[("p_value", 0.0066177997818), ("df", 4.0), ("confidence", 0.9)]);
    assert_eq!(result["equivalent"], true);
}

#[test]
fn a_method_that_does_not_suit_the_rows_offers_a_call_that_runs() {
    let two = table(&[&[1.0, 3.0, 2.5, 7.0], &[2.0, 6.0, 2.0, 9.5]]);
    let three = table(&[&[1.0, 3.0, 2.5], &[2.0, 6.0, 2.0], &[5.0, 8.0, 4.5]]);
    let repeated = two.clone() + "a,s0,1.4\nb,s0,2.2\na,s1,3.1\nb,s2,2.7\n";
    let unpaired = two.replace("b,s", "b,t");
    for (csv, mut arguments, tool, method) in [
        (&three, json!({}), "anova_effect", None),
        (&three, json!({"method": "mann_whitney"}), "compare_groups", Some("kruskal_wallis")),
        (&three, json!({"method": "wilcoxon", "paired_by": "subject"}), "compare_groups", Some("friedman")),
        (&three, json!({"paired_by": "subject"}), "fit_mixed_model", Some("reml")),
        (&two, json!({"method": "welch", "paired_by": "subject"}), "compare_groups", Some("paired")),
        (&repeated, json!({"paired_by": "subject"}), "fit_mixed_model", Some("reml")),
        (&unpaired, json!({"paired_by": "subject"}), "compare_groups", Some("welch")),
    ] {
        (arguments["response"], arguments["factor"]) = ("y".into(), "arm".into());
        let mut workspace = workspace(csv);
        let offer =
            workspace.execute_tool("compare_groups", arguments)["remediation"]["suggested_call"].take();
        assert_eq!(offer["tool"], tool);
        let result = workspace.execute_tool(tool, offer["arguments"].clone());
        assert_eq!((result.get("error"), result["method"].as_str()), (None, method));
    }
}

#[test]
fn the_shift_of_large_groups_is_found_without_listing_their_pairs() {
    // The differences are symmetric about 2.5, and there are more of them than a 32-bit count holds.
    let first: Vec<f64> = (0..70_000).map(f64::from).collect();
    let second: Vec<f64> = first.iter().map(|value| value + 2.5).collect();
    assert_eq!(compare(&table(&[&first, &second]), json!({"method": "mann_whitney"}))["estimate"], 2.5);
}

#[test]
fn an_empty_cell_leaves_the_lower_limit_of_the_odds_ratio() {
    let result = associate(&[&[7, 2], &[0, 6]], None);
    assert_fields(&result, 1e-9, &[("p_value", 0.006993006993)]);
    // fisher.test solves for its limits to about four digits.
    assert_fields(&result, 1e-3, &[("ci_low", 1.8128245)]);
    assert!(result["estimate"].is_null() && !warning(&result, "empty_cell").is_null());
}

#[test]
fn a_two_by_two_chi_square_has_the_continuity_correction() {
    let result = associate(&[&[12, 7], &[5, 9]], Some("chi_square"));
    assert_fields(&result, 1e-9, &[("statistic", 1.4559963788), ("p_value", 0.22756821458)]);
}

#[test]
fn sparse_tables_get_the_exact_test_and_full_ones_the_chi_square() {
    let sparse = associate(&[&[9, 4, 1, 2], &[2, 8, 3, 1], &[3, 2, 7, 3], &[1, 2, 4, 8]], None);
    assert_fields(&sparse, 1e-7, &[("p_value", 0.0014924727634)]);
    assert_eq!(associate(&[&[20, 30, 25], &[30, 20, 25]], None)["method"], "chi_square");
}

#[test]
fn a_table_too_large_for_the_exact_test_offers_the_chi_square() {
    let rows: Vec<Vec<usize>> = (0..8).map(|x| (0..8).map(|y| 20 + (x * y) % 13).collect()).collect();
    let refusal = associate(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), Some("fisher"));
    assert_eq!(refusal["remediation"]["category"], "limit_exceeded");
    assert_eq!(refusal["remediation"]["suggested_call"]["arguments"]["method"], "chi_square");
}

#[test]
fn a_measurement_against_categories_is_sent_to_a_comparison() {
    let refusal = call(
        &table(&[&[1.0, 3.0, 2.5], &[2.0, 6.0, 2.2]]),
        "test_association",
        json!({"x": "arm", "y": "y"}),
    );
    assert_eq!(refusal["remediation"]["suggested_call"]["tool"], "compare_groups");
}
