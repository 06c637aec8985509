//! `analyze` when a control was normalised to 1. Expected values are R's.

use serde_json::{Value, json};

use crate::{call, numbers::assert_near, reference_table};

fn analyze(csv: &str, factors: &[&str]) -> Value {
    call(csv, "analyze", json!({"response": "fold", "factors": factors}))
}

/// Three experiments, with a row for each arm's value in each.
fn experiments(arms: &[(&str, [f64; 3])]) -> String {
    let rows = |(arm, values): &(&str, [f64; 3])| {
        (0..3).map(|index| format!("E{index},{arm},{}\n", values[index])).collect::<String>()
    };
    format!("experiment,arm,fold\n{}", arms.iter().map(rows).collect::<String>())
}

const CONTROL: (&str, [f64; 3]) = ("ctrl", [1.0; 3]);
const DRUG: (&str, [f64; 3]) = ("drug", [1.5, 2.1, 1.7]);
/// t.test(c(1.5, 2.1, 1.7), mu = 1)
const ONE_SAMPLE_P: f64 = 0.049067034816;

fn assert_one_sample(result: &Value) {
    for row in [&result["anova"][0], &result["contrasts"][0]] {
        assert_near(&row["p_value"], ONE_SAMPLE_P, 1e-9);
    }
    assert_eq!((&result["warnings"], &result["replication"][0]["n_max"]), (&json!([]), &json!(3)));
}

#[test]
fn a_block_leaves_the_one_sample_test() {
    let csv = experiments(&[CONTROL, DRUG]);
    let result = analyze(&csv, &["arm"]);
    assert_one_sample(&result);
    let again = call(&csv, result["model_tool"].as_str().unwrap(), result["model_call"]["arguments"].clone());
    assert_eq!(again["anova"], result["anova"]);
}

#[test]
fn wells_normalised_to_their_mean_count_once_for_each_experiment() {
    assert_one_sample(&analyze(
        &experiments(&[
            ("ctrl", [0.9, 1.05, 0.8]),
            ("ctrl", [1.1, 0.95, 1.2]),
            ("drug", [1.4, 2.3, 1.65]),
            ("drug", [1.6, 1.9, 1.75]),
        ]),
        &["arm"],
    ));
}

#[test]
fn treated_groups_are_still_compared_in_pairs() {
    let mut workspace = crate::workspace(&experiments(&[CONTROL, DRUG, ("other", [1.9, 2.6, 2.0])]));
    let result = workspace.execute_tool("analyze", json!({"response": "fold", "factors": ["arm"]}));
    // anova(lm(cbind(1, drug, other) ~ 1), X = ~1, test = "Spherical")
    assert_near(&result["anova"][0]["p_value"], 0.03294437978, 1e-7);
    let asked = json!({"result_id": "r1", "factors": ["arm"], "contrasts": "pairwise", "adjust": "none"});
    let contrasts = &workspace.execute_tool("marginal_means", asked)["contrasts"];
    assert_near(&contrasts[0]["p_value"], ONE_SAMPLE_P, 1e-9);
    // t.test(other, drug, paired = TRUE)
    assert_near(&contrasts[2]["p_value"], 0.02020410289, 1e-7);
}

#[test]
fn each_genotype_may_have_its_own_control() {
    for ignore in [json!([]), json!(["experiment"])] {
        let mut workspace = crate::workspace(&reference_table("normalised"));
        workspace.execute_tool(
            "analyze",
            json!({"response": "fold", "factors": ["arm", "genotype"], "ignore": ignore}),
        );
        let asked = json!({"result_id": "r1", "factors": ["arm"], "by": ["genotype"], "contrasts": "vs_reference", "adjust": "none"});
        // t.test(fold[arm == "drug" & genotype == "WT"], mu = 1)
        assert_near(
            &workspace.execute_tool("marginal_means", asked)["contrasts"][0]["p_value"],
            0.02019139617,
            1e-7,
        );
    }
}

#[test]
fn two_constants_are_not_tested_against_each_other() {
    let csv = experiments(&[CONTROL, DRUG, ("sham", [1.0; 3])]);
    let result =
        call(&csv, "analyze", json!({"response": "fold", "factors": ["arm"], "ignore": ["experiment"]}));
    assert_one_sample(&result);
    assert!(result["contrasts"][1]["p_value"].is_null(), "{result}");
}
