//! Comparing a result's numbers with R's.

use serde_json::Value;

/// Each named field of `row` is within a part in `1 / tolerance` of its value.
#[track_caller]
pub fn assert_fields(row: &Value, tolerance: f64, expected: &[(&str, f64)]) {
    for &(field, want) in expected {
        let got = row[field].as_f64().unwrap_or_else(|| panic!("no {field} in {row}"));
        assert!((got - want).abs() <= tolerance * want.abs(), "{field}: got {got}, want {want}");
    }
}
