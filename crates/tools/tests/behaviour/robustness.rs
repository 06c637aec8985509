//! Any call on any table gives a result that can be shown, or an error with its fix. Never a panic.

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use yates_protocol::{ToolCall, View};
use yates_tools::{Detail, Unwatched, specs};

use crate::workspace;

const LABELS: [&str; 4] = ["arm", "batch", "id", "odd name"];
const NUMBERS: [&str; 6] = ["y", "x", "count", "died", "flat", "wild"];

/// A small table with ties, gaps, constants and extremes.
fn awkward_table(random: &mut ChaCha8Rng) -> String {
    let (rows, arms, batches) = (
        *[2, 3, 4, 6, 12, 24, 40].choose(random).unwrap(),
        random.random_range(1..4),
        random.random_range(1..7),
    );
    let gaps = *[0.0, 0.0, 0.1].choose(random).unwrap();
    let mut csv = format!("{},{}\n", LABELS.join(","), NUMBERS.join(","));
    for row in 0..rows {
        let labels = [
            format!("a{}", row % arms),
            format!("b{}", random.random_range(0..batches)),
            format!("s{row}"),
            format!("o{}", row / 2),
        ];
        let wild = *[0.0, -1.0, 1e-300, 1e300, -1e150, 1e-9, 3.0].choose(random).unwrap();
        let numbers = [
            random.random_range(0.0..9.0),
            f64::from(row % 5),
            f64::from(random.random_range(0..3) * (row % arms)),
            f64::from(random.random_range(0..2)),
            1.0,
            wild,
        ];
        let cells = labels.into_iter().chain(numbers.map(|number| format!("{number:?}")));
        csv += &(cells
            .map(|cell| if random.random_bool(gaps) { String::new() } else { cell })
            .collect::<Vec<_>>()
            .join(",")
            + "\n");
    }
    csv
}

fn formula(random: &mut ChaCha8Rng) -> String {
    let response = ["y", "y", "count", "died", "wild", "log(y)", "flat", "arm", "cbind(died, count)"]
        .choose(random)
        .unwrap();
    let terms = [
        "arm",
        "arm",
        "x",
        "arm * x",
        "arm * batch",
        "0",
        "1",
        "flat",
        "wild",
        "id",
        "factor(x)",
        "I(x^2)",
        "offset(x)",
        "`odd name`",
        "arm:batch",
    ];
    let groups = [
        "",
        "",
        "",
        " + (1 | batch)",
        " + (1 | batch)",
        " + (x | batch)",
        " + (1 | arm/batch)",
        " + (1 | batch) + (1 | `odd name`)",
        " + (arm || batch)",
    ];
    let count = random.random_range(1..3);
    format!(
        "{response} ~ {}{}",
        terms.choose_multiple(random, count).copied().collect::<Vec<_>>().join(" + "),
        groups.choose(random).unwrap()
    )
}

/// Units that nest or cross in any way, in any numbers, with any part left open.
fn experiment(random: &mut ChaCha8Rng) -> Value {
    let mut pick = |choices: Value| choices.as_array().unwrap().choose(random).unwrap().clone();
    let names = [["donor", "cage", "block"], ["mouse", "period", "plate"], ["well", "plot", "cell"]]
        .map(|names| pick(json!(names)));
    let holders = [
        json!([[]]),
        json!([[names[0]], [names[0]], []]),
        json!([[names[1]], [names[0], names[1]], [names[0]]]),
    ];
    let count = pick(json!([1, 2, 3])).as_u64().unwrap() as usize;
    let unit = |(name, holders): (&Value, Value)| json!({"name": name, "within": pick(holders), "count": pick(json!([1, 2, 3, 4, 6, 6, null]))});
    let units: Value = names.iter().zip(holders).take(count).map(unit).collect();
    let treatment = |name: &str| {
        let levels = pick(json!([[0, 1], [0, 1], [1, 3, 10], [0, 1, 2, 4, 8], [5]]));
        json!({"name": name, "levels": levels, "applied_to": pick(json!(names[..count])), "kind": pick(json!([null, "dose", "trait", "repeated"]))})
    };
    let treatments = ["A", "B"].map(treatment);
    let day = json!({"name": "day", "count": pick(json!([1, 2, 3, null])), "arrangement": pick(json!(["balanced", "by_treatment", "unplanned"]))});
    let kind = pick(json!(["continuous", "count", "proportion", "time_to_event"]));
    json!({
        "aim": pick(json!([null, "EC50"])),
        "responses": [{"name": "y", "kind": kind, "baseline": 0.4, "difference": pick(json!([null, 0.3, 1e-9])), "sd": pick(json!([null, 0.2, 1e-300]))}],
        "units": units,
        "treatments": pick(json!([treatments, [treatments[0]]])),
        "blocks": pick(json!([[], [day]])),
        "loss_percent": pick(json!([null, 20])),
        "analysis": {"method": pick(json!([null, "t_test", "paired_t_test", "rank_test", "chi_square"])), "unit": pick(json!(names[..count]))},
    })
}

fn factors(random: &mut ChaCha8Rng) -> Value {
    let usual = [json!([0, 1]), json!([0, 1]), json!([0.2, 1]), json!([-5e8, 1e9])];
    let others = [json!(["a", "b"]), json!(["a", "b", "c"]), json!({"levels": [1, 2, 8]})];
    let count = random.random_range(1..5);
    let mut setting =
        || if random.random_bool(0.85) { &usual[..] } else { &others[..] }.choose(random).unwrap().clone();
    ["x", "a0", "a1", "b0"].into_iter().take(count).map(|name| (name, setting())).collect()
}

#[derive(Default)]
struct Handles {
    models: Vec<String>,
    /// Each with its number of runs.
    designs: Vec<(String, usize)>,
}

/// Mostly what the schema asks for, and now and then any JSON at all.
fn argument(schema: &Value, handles: &Handles, random: &mut ChaCha8Rng) -> Value {
    if random.random_bool(0.01) {
        return [
            json!(null),
            json!(-1e308),
            json!("{\""),
            json!([[], {}]),
            json!({"a": {"b": []}}),
            json!(true),
            json!("\u{0}é~("),
        ]
        .choose(random)
        .unwrap()
        .clone();
    }
    match (schema["type"].as_str().unwrap(), schema["x-control"].as_str()) {
        _ if schema["x-factors"] == true => factors(random),
        // Assumptions drawn apart would hardly ever fit their experiment, so it brings its own.
        _ if schema["properties"]["n_simulations"].is_object() && random.random_bool(0.15) => {
            json!({"experiment": experiment(random), "n_simulations": schema["properties"]["n_simulations"]["minimum"], "compare_sizes": false})
        }
        _ if schema["properties"]["results"].is_object() && random.random_bool(0.15) => {
            let Some((id, runs)) = handles.designs.choose(random) else { return Value::Null };
            let (spread, lost) = (
                *[0.0, 1.0, 1.0, 1e-200, 1e90].choose(random).unwrap(),
                *[0.0, 0.2, 0.8].choose(random).unwrap(),
            );
            let result = |run| {
                (!random.random_bool(lost))
                    .then(|| json!({"run": run, "value": spread * random.random_range(0.0..9.0)}))
            };
            let mut call =
                json!({"result_id": id, "results": (1..=*runs).filter_map(result).collect::<Value>()});
            for name in
                ["intent", "model_order"].into_iter().filter(|name| schema["properties"][name].is_object())
            {
                call[name] = argument(&schema["properties"][name], handles, random);
            }
            call
        }
        _ if schema["description"] == "The tool." => json!(specs().choose(random).unwrap().name),
        _ if schema["description"] == "Such as r2." => json!(format!("r{}", random.random_range(1..40))),
        (_, Some("design")) => json!(handles.designs.choose(random).map(|(id, _)| id)),
        // A column and a value drawn apart would hardly ever fit each other.
        ("object", _) if schema["required"] == json!(["column", "value"]) && random.random_bool(0.8) => {
            let (column, value) = *[("x", "1"), ("arm", "a0")].choose(random).unwrap();
            json!({"column": column, "value": value})
        }
        ("object", _) => {
            let is_required = |name: &str| {
                schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)))
            };
            let mut fields = serde_json::Map::new();
            for (name, property) in schema["properties"].as_object().unwrap() {
                if let Some(tests) = property["x-for"]["test"].as_array() {
                    if tests.contains(&fields["test"]) && random.random_bool(0.25) {
                        fields.insert(name.clone(), argument(property, handles, random));
                    }
                } else if let Some(ops) = property["x-for"]["op"].as_array() {
                    if ops.contains(&fields["op"]) && random.random_bool(0.85) {
                        fields.insert(name.clone(), argument(property, handles, random));
                    }
                } else if let Some(kinds) = property["x-for"]["design_type"].as_array() {
                    if kinds.contains(&fields["design_type"]) && random.random_bool(0.4) {
                        fields.insert(name.clone(), argument(property, handles, random));
                    }
                } else if property["x-for-programs"] == true {
                } else if is_required(name)
                    || property["x-factors"] == true && !fields.contains_key("result_id")
                    || random.random_bool(if property["x-advanced"] == true && name != "formula" {
                        0.12
                    } else {
                        0.5
                    })
                {
                    fields.insert(name.clone(), argument(property, handles, random));
                }
            }
            fields.into()
        }
        ("array", _) => {
            (0..random.random_range(1..3)).map(|_| argument(&schema["items"], handles, random)).collect()
        }
        _ if schema["enum"].is_array() => schema["enum"].as_array().unwrap().choose(random).unwrap().clone(),
        (_, Some("number_column")) => json!(NUMBERS.choose(random)),
        (_, Some("column")) => json!([&LABELS[..], &LABELS[..2], &NUMBERS].concat().choose(random)),
        (_, Some("formula")) => formula(random).into(),
        (_, Some("model")) => json!(handles.models.choose(random)),
        (_, Some("experiment")) => experiment(random),
        (_, Some("table")) => json!("d1"),
        ("string", _) => json!(["a0", "a1", "1", "top", "b0", "x > 1", "y / x"].choose(random)),
        ("boolean", _) => random.random_bool(0.5).into(),
        _ => json!([0.0, 0.9, 0.95, 1.0, 2.0, 3.0, 50.0].choose(random)),
    }
}

#[test]
fn every_tool_survives_awkward_tables_and_arguments() {
    let tables = std::env::var("YATES_TEST_TABLES").map_or(60, |count| count.parse().unwrap());
    let (mut successes, mut faults) = (vec![0; specs().len()], Vec::new());
    for seed in 0..tables {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let csv = awkward_table(&mut random);
        let (mut workspace, mut handles) = (workspace(&csv), Handles::default());
        for (index, spec) in (0..8).flat_map(|_| specs().iter().enumerate()) {
            let mut call = ToolCall::new(&spec.name, argument(&spec.parameters, &handles, &mut random));
            if spec.parameters["properties"]["data_id"]["x-control"] == "table" && call.arguments.is_object()
            {
                call.arguments["data_id"] = json!("d1");
            }
            let attempt = std::panic::AssertUnwindSafe(|| {
                workspace
                    .run(&call, None, &Unwatched)
                    .map(|outcome| (outcome.view(), outcome.json(Detail::Standard)))
            });
            let fault = match std::panic::catch_unwind(attempt) {
                Err(_) => Some("a panic".into()),
                Ok(Err(error)) => {
                    (error.error.is_empty() || error.remediation.fix.is_empty()).then(|| error.to_string())
                }
                Ok(Ok((view, _))) => {
                    successes[index] += 1;
                    handles.models.extend(view.holds_model.then(|| view.result_id.clone()));
                    let sheet = view.new_table.as_ref().filter(|_| view.holds_design);
                    handles.designs.extend(sheet.map(|sheet| (view.result_id.clone(), sheet.n_rows)));
                    // A number that is not finite would cross to the page as null, and fail to be read there.
                    let sent = serde_json::to_string(&view).unwrap();
                    let is_sound = serde_json::from_str::<View>(&sent).is_ok()
                        && !sent.contains("NaN")
                        && !sent.contains(" inf ");
                    (!is_sound).then(|| format!("{:?}", view.interpretation))
                }
            };
            faults
                .extend(fault.map(|fault| format!("seed {seed}, {} {}: {fault}", call.tool, call.arguments)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    // These tables carry no plan, so join_plan can only refuse them. It has tests of its own.
    for (spec, count) in specs().iter().zip(successes).filter(|(spec, _)| spec.name != "join_plan") {
        assert!(count > 0, "no call of {} got past its checks", spec.name);
    }
}
