//! `power_analysis` beyond its reference cases. Expected values are R's.

use serde_json::{Value, json};
use yates_tools::Workspace;

use crate::{numbers::assert_near, reference_table, warning, workspace};

fn power(arguments: Value) -> Value {
    Workspace::new().execute_tool("power_analysis", arguments)
}

fn after_pilot(table: &str, tool: &str, formula: &str, mut arguments: Value) -> Value {
    let mut workspace = workspace(&reference_table(table));
    workspace.execute_tool(tool, json!({"formula": formula}));
    arguments["result_id"] = "r1".into();
    workspace.execute_tool("power_analysis", arguments)
}

#[test]
fn the_statement_has_all_that_a_reviewer_needs() {
    let result = power(json!({
        "test": "t_two_sample", "difference": 15, "sd": 12, "power": 0.9, "loss_rate": 0.1, "unit_name": "mice",
    }));
    assert_eq!(
        result["statement"],
        "A sample of 15 mice per group (30 in all) gives 91% power to detect a difference of 15, using a two-sided \
         two-sample t test at a significance level of 0.05 and assuming an SD of 12. To allow for losses of 10%, \
         the study starts with 17 mice per group (34 in all)."
    );
    let curve = result["curve"].as_array().unwrap();
    assert!(curve.contains(&json!({"n_per_group": 15, "power": result["power"]})));
    assert!(curve.is_sorted_by_key(|point| point["power"].as_f64()));
}

#[test]
fn a_fold_change_is_a_difference_of_logarithms() {
    // power.t.test(delta = log(1.5), sd = sqrt(log(1.09)), power = 0.8, strict = TRUE, tol = 1e-10)
    let result = power(json!({"test": "t_two_sample", "fold_change": 1.5, "cv": 0.3, "power": 0.8}));
    assert_near(&result["n_exact"], 9.294468859, 1e-7);
    let back = power(json!({"test": "t_two_sample", "cv": 0.3, "n_per_group": 10, "power": result["power"]}));
    assert_near(&back["fold_change"], 1.5, 1e-9);
}

#[test]
fn each_effect_that_is_found_has_the_power() {
    let questions = [
        ("p2", json!({"test": "two_proportions", "p1": 0.95, "ratio": 1.5})),
        ("hazard_ratio", json!({"test": "log_rank", "alternative": "less"})),
        ("effect_size", json!({"test": "correlation", "alternative": "less"})),
        ("difference", json!({"test": "anova", "n_groups": 4, "sd": 3})),
        ("difference", json!({"test": "equivalence", "equivalence_margin": 3, "sd": 3})),
        ("equivalence_margin", json!({"test": "equivalence", "fold_change": 0.95, "cv": 0.2})),
    ];
    for (name, mut arguments) in questions {
        arguments["n_per_group"] = 25.into();
        arguments["power"] = 0.85.into();
        arguments[name] = power(arguments.clone())[name].clone();
        arguments["power"] = Value::Null;
        assert_near(&power(arguments)["power"], 0.85, 1e-8);
    }
}

#[test]
fn rounding_error_costs_no_unit() {
    let result = power(json!({"test": "t_two_sample", "effect_size": 1, "n_per_group": 50, "ratio": 1.1}));
    assert_eq!(result["n_second_group"], 55);
    let result = power(json!({"test": "t_paired", "effect_size": 1, "n_per_group": 21, "loss_rate": 0.3}));
    assert_eq!(result["to_start"]["n_total"], 30);
}

#[test]
fn a_pilot_gives_its_sd_and_the_cost_of_its_upper_limit() {
    let asked = json!({"test": "t_two_sample", "difference": 0.5, "power": 0.8});
    let result = after_pilot("plant_growth", "fit_linear_model", "weight ~ group", asked);
    // s <- sigma(lm(weight ~ group, PlantGrowth)); s * sqrt(27 / qchisq(0.025, 27)); power.t.test at each
    assert_near(&result["sd"], 0.6233746273, 1e-8);
    assert_near(&result["pilot"]["ci_high"], 0.8484979909, 1e-8);
    assert_eq!([&result["n_per_group"], &result["pilot"]["n_at_upper_limit"]], [26, 47]);
}

#[test]
fn a_pilots_logarithm_may_have_any_base() {
    let sizes = ["log", "log2", "log10"].map(|log| {
        let asked = json!({"test": "t_two_sample", "fold_change": 1.1, "power": 0.8});
        after_pilot("plant_growth", "fit_linear_model", &format!("{log}(weight) ~ group"), asked)
    });
    sizes.iter().for_each(|result| assert_near(&result["n_exact"], 28.18427616, 1e-7));
}

#[test]
fn a_mixed_pilot_gives_variance_components() {
    // With the pilot's own 5 replicates, a batch's mean has the variance of anova(lm(Yield ~ Batch)), on 5 df.
    let asked = json!({"test": "nested", "difference": 80, "n_replicates": 5, "power": 0.8});
    let result = after_pilot("dyestuff", "fit_mixed_model", "Yield ~ 1 + (1 | Batch)", asked);
    assert_near(&result["sd"], 47.47946925, 1e-5);
    assert_near(&result["pilot"]["ci_high"], 116.4488104, 1e-5);
    assert!(warning(&result, "small_pilot")["message"].as_str().unwrap().contains("only 5 df"));

    // sqrt(2) * sigma(lm(effort ~ Type + Subject, nlme::ergoStool))
    let asked = json!({"test": "t_paired", "difference": 1, "power": 0.8});
    let result = after_pilot("ergo_stool", "fit_mixed_model", "effort ~ Type + (1 | Subject)", asked);
    assert_near(&result["sd"], 1.55605151, 1e-5);
    assert_eq!(result["pilot"]["df"], 24.0);
}

#[test]
fn observed_power_is_refused() {
    let asked = json!({"test": "t_two_sample", "n_per_group": 10});
    let refusal = after_pilot("plant_growth", "fit_linear_model", "weight ~ group", asked);
    assert!(refusal["error"].as_str().unwrap().contains("does not compute observed power"), "{refusal}");
}

#[test]
fn a_muddled_question_is_refused_with_its_cause() {
    let muddles = [
        (json!({"test": "anova", "n_groups": 3, "effect_size": 1, "ratio": 2}), "no use for 'ratio'"),
        (json!({"test": "t_paired", "effect_size": 1, "difference": 2, "sd": 1}), "cannot be used together"),
        (json!({"test": "t_paired", "fold_change": 2, "sd": 1}), "log scale"),
        (json!({"test": "t_paired", "fold_change": 2, "cv": 30}), "3000%"),
        (
            json!({"test": "nested", "difference": 2, "sd_unit": 1, "n_replicates": 3}),
            "'sd_replicate' is missing",
        ),
        (json!({"test": "anova", "means": [1, 2], "n_groups": 3, "sd": 1}), "holds 2 numbers"),
        (json!({"test": "two_proportions", "p1": 0.5, "n_per_group": 2}), "No possible effect"),
        (json!({"test": "t_two_sample", "effect_size": 1e-7}), "billion"),
    ];
    for (mut arguments, cause) in muddles {
        arguments["power"] = 0.8.into();
        let refusal = power(arguments);
        assert!(refusal["error"].as_str().is_some_and(|error| error.contains(cause)), "{cause}: {refusal}");
    }
}

#[test]
fn low_power_offers_the_size_that_is_needed() {
    let result = power(json!({"test": "t_two_sample", "effect_size": 0.5, "n_per_group": 3}));
    let better = power(warning(&result, "low_power")["suggested_call"]["arguments"].clone());
    assert_eq!(better["n_per_group"], 64);
}
