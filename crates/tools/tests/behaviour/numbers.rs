//! Comparing a result's numbers with R's.

use serde_json::Value;

/// Each named field of `row` is within a part in `1 / tolerance` of its value.
#[track_caller]
pub fn assert_fields(row: &Value, tolerance: f64, expected: &[(&str, f64)]) {
    for &(field, want) in expected {
        assert_near(&row[field], want, tolerance);
    }
}

#[track_caller]
pub fn assert_near(got: &Value, want: f64, tolerance: f64) {
    assert!(
        got.as_f64().is_some_and(|got| (got - want).abs() <= tolerance * want.abs()),
        "got {got}, want {want}"
    );
}
