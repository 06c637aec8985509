//! `fit_curve`. The expected numbers are from R's nls and t.test, or are those of the curve behind the rows.

use serde_json::{Value, json};

use crate::{call, numbers::assert_fields, warning};

const S_ALBA: &str = include_str!("../../../../tests/reference/data/s_alba.csv");
const RYEGRASS: &str = include_str!("../../../../tests/reference/data/ryegrass.csv");
const DOSES: [f64; 8] = [0.0, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0];

/// Two rows at each x, equally far above and below the curve, so that least squares finds it exactly.
fn rows(compound: &str, day: &str, xs: &[f64], curve: impl Fn(f64) -> f64) -> String {
    let pair = |&x: &f64| [-0.5, 0.5].map(|noise| format!("{compound},{day},{x},{}\n", curve(x) + noise));
    xs.iter().flat_map(pair).collect()
}

fn inhibitor(ic50: f64) -> impl Fn(f64) -> f64 {
    move |dose| 10.0 + 90.0 / (1.0 + dose / ic50)
}

fn fit(rows: &str, mut arguments: Value) -> Value {
    (arguments["response"], arguments["x"]) = ("y".into(), "x".into());
    call(&format!("compound,day,x,y\n{rows}"), "fit_curve", arguments)
}

/// The first group's row for a term.
fn term<'a>(result: &'a Value, name: &str) -> &'a Value {
    let rows = result["parameters"].as_array().unwrap_or_else(|| panic!("not a result: {result}"));
    rows.iter().find(|row| row["term"] == name).unwrap()
}

#[test]
fn a_shared_slope_matches_the_joint_fit() {
    let arguments = json!({"response": "DryMatter", "x": "Dose", "by": "Herbicide", "shared_slope": true});
    let result = call(S_ALBA, "fit_curve", arguments);
    assert_fields(
        term(&result, "hill"),
        1e-5,
        &[("estimate", -4.03519775), ("std_error", 0.64355934), ("df", 61.0)],
    );
    assert_fields(term(&result, "top"), 1e-5, &[("estimate", 3.8484388), ("std_error", 0.11256801)]);
    let shift = [("estimate", 2.1230682), ("ci_low", 1.6789907), ("ci_high", 2.6846001)];
    assert_fields(&result["comparisons"][0], 1e-5, &shift);
    assert_fields(&result["slope_test"], 1e-7, &[("statistic", 3.406762739), ("df_den", 60.0)]);
}

#[test]
fn five_parameters_keep_the_ec50_halfway() {
    let result = call(RYEGRASS, "fit_curve", json!({"response": "rootl", "x": "conc", "model": "five_pl"}));
    assert_fields(&result, 1e-9, &[("residual_sum_of_squares", 5.2770472707)]);
    assert_fields(term(&result, "ec50"), 1e-4, &[("estimate", 3.0234974), ("std_error", 0.2138695)]);
    assert_fields(term(&result, "asymmetry"), 1e-4, &[("estimate", 0.4679426), ("std_error", 0.5092984)]);
}

#[test]
fn replicates_give_the_interval_and_are_paired_only_where_shared() {
    let study = |days_of_b: [&str; 3]| {
        let a = ["mon", "tue", "wed"]
            .into_iter()
            .zip([1.0, 2.0, 4.0])
            .map(|(day, ic50)| rows("a", day, &DOSES, inhibitor(ic50)));
        let b = days_of_b
            .into_iter()
            .zip([3.0, 5.0, 14.0])
            .map(|(day, ic50)| rows("b", day, &DOSES, inhibitor(ic50)));
        fit(&a.chain(b).collect::<String>(), json!({"by": "compound", "replicate": "day"}))
    };
    let shared = study(["mon", "tue", "wed"]);
    let interval = [("estimate", 2.0), ("ci_low", 0.35746212), ("ci_high", 11.18999675), ("df", 2.0)];
    assert_fields(term(&shared, "ec50"), 1e-6, &interval);
    assert_fields(
        &shared["comparisons"][0],
        1e-5,
        &[("p_value", 0.0078766780), ("ci_low", 0.67081234f64.exp())],
    );
    assert_fields(&study(["thu", "fri", "sat"])["comparisons"][0], 1e-5, &[("p_value", 0.14699359)]);
}

#[test]
fn a_group_that_cannot_be_fitted_does_not_sink_the_rest() {
    let all = rows("a", "mon", &DOSES, inhibitor(2.0))
        + &rows("b", "mon", &[1.0, 2.0], inhibitor(2.0))
        + &rows("c", "mon", &DOSES, |_| 70.0);
    let result = fit(&all, json!({"by": "compound"}));
    assert_fields(term(&result, "ec50"), 1e-6, &[("estimate", 2.0)]);
    assert_eq!(result["rows"]["dropped"], json!([{"reason": "its curve has too few points", "count": 4}]));
    assert_eq!(result["curves"][1]["warnings"], json!(["curve_not_fitted"]));
    assert_eq!(result["curves"][2]["warnings"], json!(["no_dose_response"]));
    assert!(result["comparisons"][1]["estimate"].is_null());
}

#[test]
fn a_jump_between_two_doses_is_bracketed_and_has_no_slope() {
    let result = fit(&rows("a", "mon", &DOSES, |dose| if dose > 2.0 { 5.0 } else { 100.0 }), json!({}));
    assert_fields(term(&result, "ec50"), 1e-12, &[("ci_low", 1.0), ("ci_high", 3.0)]);
    assert!(
        term(&result, "hill")["estimate"].is_null() && !warning(&result, "slope_not_determined").is_null()
    );
}

#[test]
fn a_line_that_never_saturates_has_no_km() {
    let result = fit(&rows("a", "mon", &DOSES, |dose| 3.0 * dose), json!({"model": "michaelis_menten"}));
    assert!(term(&result, "km")["estimate"].is_null() && term(&result, "vmax")["estimate"].is_null());
    assert!(!warning(&result, "potency_not_determined").is_null());
}

#[test]
fn a_decay_is_found_far_from_time_zero_and_with_a_fixed_rate() {
    let years = [2000.0, 2001.0, 2002.0, 2003.0, 2005.0, 2008.0];
    let late = rows("a", "mon", &years, |year| 4.0 + 80.0 * 0.5f64.powf((year - 2000.0) / 1.5));
    assert_fields(
        term(&fit(&late, json!({"model": "exponential_decay"})), "half_life"),
        1e-6,
        &[("estimate", 1.5)],
    );
    let early = rows("a", "mon", &DOSES[1..], |time| 4.0 + 80.0 * (-0.3 * time).exp());
    let held = fit(&early, json!({"model": "exponential_decay", "fixed": {"rate": 0.3}}));
    assert_fields(term(&held, "initial"), 1e-9, &[("estimate", 84.0), ("df", 12.0)]);
}

#[test]
fn log_doses_are_refused_with_the_call_that_reads_them() {
    let logs =
        rows("a", "mon", &[-10.0, -9.0, -8.5, -8.0, -7.0, -6.0], |log| inhibitor(4e-9)(10f64.powf(log)));
    let offered = fit(&logs, json!({}))["remediation"]["suggested_call"]["arguments"].take();
    assert_fields(term(&fit(&logs, offered), "ec50"), 1e-6, &[("estimate", 4e-9)]);
}

#[test]
fn only_free_terms_can_be_fixed_and_only_at_possible_values() {
    for fixed in [json!({"km": 1}), json!({"ec50": 0}), json!({"hill": 0}), json!({"absolute_ec50": 1})] {
        let refusal = fit(&rows("a", "mon", &DOSES, inhibitor(2.0)), json!({"fixed": fixed}));
        assert_eq!(refusal["remediation"]["category"], "invalid_argument", "{fixed}");
    }
}
