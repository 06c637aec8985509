//! Fitting and reading models where the data or the request are awkward.

use serde_json::{Value, json};

use crate::{call, follow, numbers::assert_near, reference_table, warning, workspace};

fn fit_then(csv: &str, fit: (&str, Value), tool: &str, mut arguments: Value) -> Value {
    let mut workspace = workspace(csv);
    arguments["result_id"] = workspace.execute_tool(fit.0, fit.1)["result_id"].clone();
    workspace.execute_tool(tool, arguments)
}

fn linear(formula: &str) -> (&'static str, Value) {
    ("fit_linear_model", json!({"formula": formula}))
}

#[test]
fn a_failed_check_offers_a_call_that_passes_it() {
    let failures = [
        ("cherry_trees", linear("Volume ~ `Girth (in)`"), "curvature"),
        ("insect_sprays", linear("count ~ spray"), "brown_forsythe"),
        (
            "warpbreaks",
            ("fit_glm", json!({"formula": "breaks ~ wool * tension", "family": "poisson"})),
            "overdispersion",
        ),
        ("machines", linear("score ~ Machine"), "independence"),
    ];
    for (file, fit, method) in failures {
        let csv = reference_table(file);
        let failed = fit_then(&csv, fit, "check_assumptions", json!({}));
        let fix = &warning(&failed, method)["suggested_call"];
        let mended = fit_then(
            &csv,
            (fix["tool"].as_str().unwrap(), fix["arguments"].clone()),
            "check_assumptions",
            json!({}),
        );
        assert!(warning(&mended, method).is_null(), "{file}: {fix}");
    }
}

#[test]
fn a_huge_family_gets_its_count_and_a_smaller_offer() {
    let csv = reference_table("report_many_cells");
    let refusal = fit_then(
        &csv,
        linear("y ~ line + sex + diet"),
        "marginal_means",
        json!({"factors": ["line", "sex", "diet"]}),
    );
    assert!(refusal["error"].as_str().unwrap().contains("20,706 comparisons"));
    let offer = refusal["remediation"]["suggested_call"]["arguments"].clone();
    assert!(fit_then(&csv, linear("y ~ line + sex + diet"), "marginal_means", offer)["contrasts"].is_array());
}

#[test]
fn an_empty_cell_leaves_null_only_what_depends_on_it() {
    let csv: String = reference_table("warpbreaks")
        .lines()
        .filter(|line| !line.ends_with("B,M"))
        .map(|line| format!("{line}\n"))
        .collect();
    let means =
        fit_then(&csv, linear("breaks ~ wool * tension"), "marginal_means", json!({"factors": ["wool"]}));
    // The mean of wool A's three cell means, from R.
    assert_near(&means["means"][0]["estimate"], 31.037_037, 1e-6);
    assert!(means["means"][1]["estimate"].is_null() && warning(&means, "not_estimable").is_object());
    let fit = call(&csv, "fit_linear_model", linear("breaks ~ wool * tension").1);
    assert!(warning(&fit, "aliased_terms")["message"].as_str().unwrap().starts_with("wool[B]:tension[M]"));
    assert_eq!(fit["anova"][2]["df_num"], 1);
}

#[test]
fn separation_spares_the_comparisons_that_exist() {
    let result = call(
        &reference_table("quasi_separated"),
        "fit_glm",
        json!({"formula": "relapse ~ arm", "family": "binomial"}),
    );
    assert!(result["ratios"][1]["estimate"].is_null(), "the combination has no relapses");
    // 4 of 12 against 7 of 12, with Woolf's standard error.
    assert_near(&result["ratios"][2]["estimate"], (4.0 / 8.0) / (7.0 / 5.0), 1e-6);
    assert_near(&result["coefficients"][2]["std_error"], (0.25f64 + 0.125 + 1.0 / 7.0 + 0.2).sqrt(), 1e-6);
}

#[test]
fn a_cubic_in_calendar_years_keeps_its_digits() {
    let rows = (1990..2020)
        .map(|year| format!("{year},{}\n", f64::from(year - 2000).powi(3) / 8.0 + f64::from(year % 2)));
    let csv = format!("year,y\n{}", rows.collect::<String>());
    let raw = call(&csv, "fit_linear_model", linear("y ~ year + I(year^2) + I(year^3)").1);
    let centred =
        call(&csv, "fit_linear_model", linear("y ~ year + I((year - 2000)^2) + I((year - 2000)^3)").1);
    for field in ["estimate", "std_error"] {
        assert_near(
            &raw["coefficients"][3][field],
            centred["coefficients"][3][field].as_f64().unwrap(),
            1e-7,
        );
    }
}

#[test]
fn a_factor_is_tested_at_zero_and_described_at_the_mean() {
    let result = call(&reference_table("tooth_growth"), "fit_linear_model", linear("len ~ supp * dose").1);
    assert_eq!(result["anova"][0]["at_zero"], json!(["dose"]));
    let summary = result["interpretation"]["summary"].as_str().unwrap();
    // The design is balanced, so at the mean dose the difference is that of the two means.
    assert!(
        summary.contains("VC is 3.7 lower than OJ") && summary.contains("at the mean of dose"),
        "{summary}"
    );
}

#[test]
fn type_one_and_two_tests_of_a_glm_leave_out_the_interaction() {
    let csv = reference_table("budworm");
    let first_statistic = |kind: u8| {
        let arguments = json!({"formula": "cbind(ndead, nalive) ~ sex * log(dose)", "family": "binomial", "anova_type": kind});
        call(&csv, "fit_glm", arguments)["anova"][0]["statistic"].clone()
    };
    // Venables and Ripley's budworm deviances, from R's anova and car::Anova.
    assert_near(&first_statistic(1), 6.077, 1e-3);
    assert_near(&first_statistic(2), 10.227, 1e-3);
}

#[test]
fn models_of_different_rows_or_that_do_not_nest_are_not_tested() {
    let mut workspace = workspace(&reference_table("airquality"));
    for formula in ["Ozone ~ Temp", "Ozone ~ Temp + Solar.R", "Ozone ~ Wind + Day"] {
        workspace.execute_tool("fit_linear_model", linear(formula).1);
    }
    let refusal = workspace.execute_tool("compare_models", json!({"result_ids": ["r1", "r2"]}));
    assert!(refusal["error"].as_str().unwrap().contains("different rows (116 and 111)"));
    let apart = workspace.execute_tool("compare_models", json!({"result_ids": ["r3", "r1"]}));
    assert!(apart["p_value"].is_null() && warning(&apart, "not_nested").is_object());
}

#[test]
fn what_r_would_misread_in_silence_is_refused() {
    let csv = reference_table("awkward");
    for (formula, category) in [
        ("signal ~ dose^2", "bad_formula"),
        ("log(change) ~ arm", "invalid_argument"),
        ("signal ~ signal", "bad_formula"),
    ] {
        assert_eq!(
            call(&csv, "fit_linear_model", linear(formula).1)["remediation"]["category"],
            category,
            "{formula}"
        );
    }
    let refusal = call(&csv, "fit_linear_model", linear("signal ~ arm + (1 | batch)").1);
    assert_eq!(follow(&csv, &refusal["remediation"])["tool"], "fit_mixed_model");
}

#[test]
fn a_wide_interval_is_not_read_as_no_difference() {
    let result = call(
        &reference_table("cells_in_mice"),
        "analyze",
        json!({"response": "soma_area", "factors": ["genotype"]}),
    );
    let summary = result["interpretation"]["summary"].as_str().unwrap();
    assert!(
        summary.contains("do not establish") && summary.contains("anything from 10 lower to 18 higher"),
        "{summary}"
    );
}

#[test]
fn type_one_and_two_tests_of_mixed_models_are_lmertests() {
    let pups = reference_table("rat_pups");
    let second = json!({"formula": "weight ~ sex * Lsize + (1 | Litter)", "anova_type": 2});
    let rows = &call(&pups, "fit_mixed_model", second)["anova"];
    assert_near(&rows[0]["statistic"], 6.727_049_9, 1e-4);
    assert_eq!(rows[0]["at_zero"], json!(["Lsize"]));
    assert_near(&rows[1]["statistic"], 19.744_006_6, 1e-4);
    let first =
        json!({"formula": "weight ~ sex + Treatment + (1 | Litter)", "anova_type": 1, "weights": "Lsize"});
    assert_near(&call(&pups, "fit_mixed_model", first)["anova"][0]["statistic"], 64.589_159, 1e-4);
}

#[test]
fn slopes_that_differ_between_subjects_are_caught_and_the_offered_call_mends_it() {
    let sleep = reference_table("sleepstudy");
    let plain = call(&sleep, "fit_mixed_model", json!({"formula": "Reaction ~ Days + (1 | Subject)"}));
    let mended = follow(&sleep, warning(&plain, "rows_not_independent"));
    // Eighteen subjects have a slope each.
    assert_near(&mended["anova"][0]["df_den"], 17.0, 1e-3);
    assert!(warning(&mended, "rows_not_independent").is_null());
}

#[test]
fn a_test_is_described_as_what_it_tests() {
    let says = |formula: &str, claim: &str| {
        let result = call(&reference_table("tooth_growth"), "fit_linear_model", json!({"formula": formula}));
        assert!(result["interpretation"].to_string().contains(claim), "{}", result["interpretation"]);
    };
    says("len ~ supp / dose", "len depends on dose within levels of supp");
    says("len ~ 0 + supp", "The coefficients of supp are not all zero");
    says("len ~ dose + I(dose^2)", "The term dose adds to the other terms in dose");
}
