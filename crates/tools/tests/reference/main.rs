//! The reference cases, natively and in a browser.

mod expectation;

use expectation::Tolerance;
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};
use yates_tools::Workspace;

// The driver gives up on a page whose main thread is busy for 30 seconds.
wasm_bindgen_test_configure!(run_in_dedicated_worker);

static REFERENCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../tests/reference");
const USUAL: Tolerance = Tolerance { relative: 1e-6, absolute: 1e-10 };

fn file(path: &str) -> &'static [u8] {
    REFERENCE.get_file(path).unwrap_or_else(|| panic!("no file {path}")).contents()
}

fn case_faults(case: &Value) -> Vec<String> {
    let (id, mut workspace) = (case["id"].as_str().unwrap(), Workspace::new());
    if let Some(data) = case["data"].as_str() {
        workspace.load(file(&format!("data/{data}")), data, None).unwrap();
    }
    let step_faults = |step: &Value| {
        let (tool, expect) = (step["tool"].as_str().unwrap(), &step["expect"]);
        let result = workspace.execute_tool(tool, step["arguments"].clone());
        let may_fail = ["error", "remediation", "$oneof"].iter().any(|key| expect.get(key).is_some());
        match result.get("error") {
            Some(error) if !may_fail => vec![format!("{id} {tool}: {error}")],
            _ => USUAL.overridden(step, "").faults(&format!("{id} {tool}"), expect, &result),
        }
    };
    case["steps"].as_array().unwrap().iter().flat_map(step_faults).collect()
}

macro_rules! areas {
    ($($area:ident),*) => {$(
        #[wasm_bindgen_test(unsupported = test)]
        fn $area() {
            let cases: Vec<Value> = serde_json::from_slice(file(concat!("cases/", stringify!($area), ".json"))).unwrap();
            let faults: Vec<String> = cases.iter().flat_map(case_faults).collect();
            assert!(!cases.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
        }
    )*};
}

areas!(
    seed, anova, lmm, lm, glm, means, groups, curve, survival, analyze, errors, report, power, optimize,
    design
);

#[wasm_bindgen_test(unsupported = test)]
fn the_comparison_notices_each_kind_of_difference() {
    let got = json!({"x": 1.0, "text": "Batch", "rows": [{"term": "a", "p": 0.5}, {"term": "b", "p": null}]});
    let wrong = [
        json!({"x": 1.00001}),
        json!({"x": {"$near": 1.1, "$rtol": 0.05}}),
        json!({"x": {"$min": 2}}),
        json!({"x": {"$max": 0}}),
        json!({"x": {"$oneof": [2, 3]}}),
        json!({"absent": {"$present": true}}),
        json!({"text": {"$contains": "plate"}}),
        json!({"rows": [{"term": "c"}]}),
        json!({"rows": [{"term": "a"}, {"term": "a"}]}),
        json!({"rows": [{"term": "b", "p": 0.5}]}),
        json!({"rows": []}),
        json!({"rows": {"$len": 3}}),
        json!({"rows": {"$none": {"term": "a"}}}),
        json!({"rows": {"$all": {"term": "a"}}}),
    ];
    for want in wrong {
        assert_eq!(USUAL.faults("", &want, &got).len(), 1, "{want}");
    }
    assert!(
        USUAL
            .faults("", &json!({"rows": [{"term": "b", "p": null}], "text": {"$contains": "BAT"}}), &got)
            .is_empty()
    );
}
