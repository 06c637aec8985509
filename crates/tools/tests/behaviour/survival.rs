//! `fit_survival`. The expected numbers are from R's survival package.

use serde_json::{Value, json};

use crate::{call, numbers::assert_fields, warning};

const VETERAN: &str = include_str!("../../../../tests/reference/data/veteran.csv");

/// Nobody on the drug has an event.
fn trial(event: &str, censored: &str) -> String {
    let rows = [
        (2, 1, 5),
        (4, 1, 9),
        (5, 1, 4),
        (7, 0, 7),
        (9, 1, 8),
        (3, 0, 6),
        (6, 0, 5),
        (8, 0, 9),
        (10, 0, 7),
        (12, 0, 4),
    ];
    let mut csv = String::from("day,status,arm,age\n");
    for (row, (day, status, age)) in rows.into_iter().enumerate() {
        csv += &format!("{day},{},{},{age}\n", [censored, event][status], ["control", "drug"][row / 5]);
    }
    csv
}

fn by_arm() -> Value {
    json!({"time": "day", "event": "status", "factor": "arm", "covariates": ["age"]})
}

#[test]
fn a_group_with_no_events_has_no_hazard_ratio_but_is_still_tested() {
    let result = call(&trial("1", "0"), "fit_survival", by_arm());
    assert!(result["coefficients"][0]["estimate"].is_null());
    assert!(warning(&result, "separation")["message"].as_str().unwrap().contains("no events in drug"));
    assert_fields(
        &result["coefficients"][1],
        1e-7,
        &[("estimate", -0.18775779088), ("std_error", 0.30949257863)],
    );
    assert_fields(&result["log_rank"], 1e-9, &[("statistic", 5.1793669402)]);
    assert_fields(&result["likelihood_ratio"], 1e-8, &[("statistic", 7.031060719354)]);
}

#[test]
fn a_covariate_that_orders_the_events_has_no_hazard_ratio() {
    let csv = "day,status,size\n1,1,90\n2,1,41\n3,1,40.9\n4,0,12\n5,1,7\n6,1,0.5\n";
    let result = call(csv, "fit_survival", json!({"time": "day", "event": "status", "covariates": ["size"]}));
    assert!(
        result["coefficients"][0]["estimate"].is_null() && !warning(&result, "separation").is_null(),
        "{result}"
    );
}

#[test]
fn plain_codings_of_the_event_are_read_and_an_unclear_one_is_refused() {
    for (event, censored) in [("TRUE", "FALSE"), ("Dead", "Alive"), ("yes", "no")] {
        assert_eq!(call(&trial(event, censored), "fit_survival", by_arm())["medians"][0]["events"], 4);
    }
    let refusal = call(&trial("2", "1"), "fit_survival", by_arm());
    let offered = refusal["remediation"]["suggested_call"]["arguments"].clone();
    assert_eq!(call(&trial("2", "1"), "fit_survival", offered)["medians"][0]["events"], 4);
    assert_eq!(
        call(&trial("0", "0"), "fit_survival", by_arm())["remediation"]["category"],
        "too_little_data"
    );
}

#[test]
fn effects_that_change_over_time_are_found_as_by_cox_zph() {
    let arguments = json!({"time": "time", "event": "status", "factor": "celltype", "covariates": ["karno"]});
    let result = call(VETERAN, "fit_survival", arguments);
    assert_fields(&result["proportional_hazards"][0], 1e-7, &[("statistic", 14.066232057), ("df_num", 3.0)]);
    assert_fields(&result["proportional_hazards"][1], 1e-7, &[("statistic", 14.415753774)]);
    assert!(!warning(&result, "hazards_not_proportional").is_null());
}
