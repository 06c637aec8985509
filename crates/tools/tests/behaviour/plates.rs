//! Plate maps, as a caller sees them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use yates_protocol::ToolCall;
use yates_stats::Unwatched;
use yates_tools::Workspace;

use super::warning;

fn example() -> Value {
    serde_json::from_str(include_str!("../../../../data/example_plan.json")).unwrap()
}

fn map(arguments: Value) -> Value {
    Workspace::new().execute_tool("plate_map", arguments)
}

fn wells(result: &Value) -> &Vec<Value> {
    result["wells"].as_array().unwrap_or_else(|| panic!("not a map: {result}"))
}

/// For each value of one field, the values of another that go with it.
fn spread(result: &Value, of: &str, over: &str) -> Vec<usize> {
    let mut seen = BTreeMap::<String, BTreeSet<String>>::new();
    for well in wells(result).iter().filter(|well| !well[of].is_null() && !well[over].is_null()) {
        seen.entry(well[of].to_string()).or_default().insert(well[over].to_string());
    }
    seen.values().map(BTreeSet::len).collect()
}

fn model(result: &Value) -> &str {
    let facts = result["interpretation"]["facts"].as_array().unwrap_or_else(|| panic!("not a map: {result}"));
    facts
        .iter()
        .find_map(|fact| fact.as_str()?.strip_prefix("The planned model is ~ ")?.strip_suffix('.'))
        .unwrap()
}

fn planned(units: Value, applied_to: &str, mut arguments: Value) -> Value {
    let drug = json!({"name": "drug", "levels": ["a", "b", "c"], "applied_to": applied_to});
    arguments["experiment"] = json!({"responses": [{"name": "y"}], "units": units, "treatments": [drug]});
    map(arguments)
}

fn lines(csv: &Value) -> Vec<BTreeMap<&str, &str>> {
    let mut lines = csv.as_str().unwrap().trim_start_matches('\u{feff}').lines();
    let names: Vec<&str> = lines.next().unwrap().split(',').collect();
    lines.map(|line| names.iter().copied().zip(line.split(',')).collect()).collect()
}

#[test]
fn a_hundred_samples_at_88_a_plate_are_50_and_50() {
    let mut arguments = json!({"samples": 100, "controls": ["positive", "negative"]});
    let result = map(arguments.clone());
    assert_eq!((&result["plates"], &result["samples_per_plate"]), (&json!(2), &json!([50, 50])));
    assert_eq!(spread(&result, "control", "plate"), [2, 2]);
    assert!(!warning(&result, "treatment_confounded_with_plate").is_null());
    arguments["max_plates"] = 1.into();
    let error = map(arguments)["error"].to_string();
    assert!(error.contains("100 need 2 plates, with room for 88 on each"), "{error}");
}

#[test]
fn the_map_agrees_with_the_sample_table_whatever_its_seed() {
    for (blind, field) in [(false, "compound"), (true, "blind_code")] {
        let table = Workspace::new()
            .execute_tool("sample_data_table", json!({"experiment": example(), "blind": blind}));
        let result = map(json!({"experiment": example(), "blind": blind, "seed": 5}));
        for line in lines(&table["sheet"]["csv"]) {
            let well = wells(&result).iter().find(|well| well["sample_id"] == line["sample_id"]).unwrap();
            assert_eq!([&well[field], &well["donor"]], [line[field], line["donor"]]);
        }
        let controls =
            lines(&result["sheet"]["csv"]).into_iter().filter(|line| line["control"] == "dexamethasone");
        assert_eq!(controls.map(|line| [line[field], line["donor"]]).collect::<Vec<_>>(), [["", ""]; 4]);
    }
}

#[test]
fn a_blind_map_names_no_treatment_outside_its_key() {
    let call = ToolCall::new("plate_map", json!({"treatments": ["aspirin", "placebo"], "blind": true}));
    let mut workspace = Workspace::new();
    let mut view = workspace.run(&call, None, &Unwatched).unwrap().view();
    let key = json!(view.blocks.pop()).to_string();
    let mut fields = map(call.arguments);
    assert!(fields["key"].take().to_string().contains("aspirin"));
    let shown = format!("{}{fields}", json!(view));
    assert!(key.contains("aspirin") && !shown.contains("aspi") && !shown.contains("placebo"), "{shown}");
}

#[test]
fn every_format_of_grid_reads_back() {
    for format in [6, 12, 24, 48, 96, 384, 1536] {
        let result = map(
            json!({"format": format, "treatments": ["A", "B", "1", "2"], "replicates": format / 2, "controls": ["blank"]}),
        );
        let mut workspace = Workspace::new();
        workspace.load(result["grid"]["csv"].as_str().unwrap().as_bytes(), "grid.csv", None).unwrap();
        let rows = workspace.cells("d1", 0..10_000).unwrap();
        let read: Vec<[String; 3]> = rows
            .into_iter()
            .filter_map(|row| Some([row[0].clone()?, row[1].clone()?, row[4].clone()?]))
            .collect();
        let text = |value: &Value| value.as_str().map(String::from);
        let written = |well: &Value| {
            [
                well["plate"].to_string(),
                text(&well["well"]).unwrap(),
                text(&well["treatment"]).or(text(&well["control"])).unwrap(),
            ]
        };
        assert_eq!(read, wells(&result).iter().map(written).collect::<Vec<_>>(), "{format} wells");
    }
}

#[test]
fn donors_stay_whole_and_days_stay_apart() {
    let within = |unit: &str, each: u32| json!([{"name": unit, "count": 4}, {"name": "well", "within": [unit], "per_treatment": each}]);
    let donors = planned(within("donor", 12), "well", json!({}));
    assert_eq!((&donors["plates"], spread(&donors, "donor", "plate")), (&json!(2), vec![1; 4]));
    assert_eq!(model(&donors), "drug + plate + (1 | donor) + (1 | donor:drug)");
    let days = planned(within("day", 2), "well", json!({}));
    assert_eq!(spread(&days, "plate", "day"), [1; 4]);
    assert_eq!(model(&days), "drug + (1 | day) + (1 | day:drug)");
    assert_eq!(planned(within("donor", 2), "well", json!({"plate_for_each": "Donor"}))["plates"], 4);
    let large = planned(within("donor", 40), "well", json!({}));
    assert_eq!(spread(&large, "plate", "donor"), [1; 8]);
    assert!(model(&large).ends_with("(1 | plate)"));
}

#[test]
fn a_mouses_wells_share_a_plate_and_each_plate_has_every_drug() {
    let units =
        json!([{"name": "mouse", "per_treatment": 12}, {"name": "well", "within": ["mouse"], "count": 3}]);
    let result = planned(units, "mouse", json!({}));
    assert_eq!(result["samples_per_plate"], json!([54, 54]));
    assert_eq!(
        (spread(&result, "mouse", "plate"), spread(&result, "plate", "drug")),
        (vec![1; 36], vec![3, 3])
    );
}

#[test]
fn declared_plates_are_honoured() {
    let units = |each: u32| json!([{"name": "Plate", "count": 6}, {"name": "well", "within": ["Plate"], "count": each}]);
    let result = planned(units(4), "Plate", json!({}));
    assert_eq!((spread(&result, "plate", "drug"), model(&result)), (vec![1; 6], "drug + (1 | plate)"));
    assert!(!warning(&result, "treatment_confounded_with_plate").is_null());
    assert!(planned(units(99), "well", json!({}))["error"].to_string().contains("has 99 samples"));
}

#[test]
fn a_block_of_plates_and_a_unit_of_columns_are_honoured() {
    let mut experiment = example();
    experiment["blocks"] = json!([{"name": "plate", "count": 3, "arrangement": "balanced"}]);
    let result = map(json!({"experiment": experiment}));
    assert_eq!(spread(&result, "plate", "compound"), [3; 3]);
    assert!(model(&result).starts_with("compound + plate + (1 | donor)"));
    let units =
        json!([{"name": "column", "per_treatment": 2}, {"name": "well", "within": ["column"], "count": 8}]);
    let result = planned(units, "column", json!({}));
    assert_eq!((spread(&result, "column", "drug"), model(&result)), (vec![1; 6], "drug + (1 | strip)"));
}

#[test]
fn readings_of_one_well_share_it() {
    let units =
        json!([{"name": "well", "per_treatment": 2}, {"name": "image", "within": ["well"], "count": 5}]);
    let result = planned(units, "well", json!({}));
    assert_eq!((wells(&result).len(), lines(&result["sheet"]["csv"]).len()), (6, 30));
    assert_eq!(model(&result), "drug + (1 | plate:well)");
}

#[test]
fn a_series_runs_down_its_strip_and_strips_are_the_replicates() {
    let result = map(json!({
        "treatments": ["A", "B"], "replicates": 4, "layout": "rows", "controls": ["DMSO", "kill"],
        "top_dose": 100, "dilution_factor": 2, "dilution_steps": 10,
    }));
    assert_eq!((&result["plates"], model(&result)), (&json!(1), "treatment * dose + (1 | strip)"));
    assert_eq!(spread(&result, "strip", "row"), [1; 8]);
    for well in wells(&result).iter().filter(|well| well["control"].is_null()) {
        let dose = 200.0 / 2f64.powf(well["column"].as_f64().unwrap());
        assert!((well["dose"].as_f64().unwrap() / dose - 1.0).abs() < 5e-4, "{well}");
    }
    assert!(!warning(&result, "dose_confounded_with_position").is_null());
    let single = map(json!({"treatments": ["A", "B"], "replicates": 8, "layout": "columns"}));
    assert_eq!((spread(&single, "treatment", "column"), model(&single)), (vec![1, 1], "treatment"));
    assert!(!warning(&single, "treatment_confounded_with_position").is_null());
}

#[test]
fn what_cannot_be_laid_out_is_refused_with_its_cause() {
    let cases = [
        (json!({}), "nothing to lay out"),
        (json!({"samples": 4, "format": 100}), "no plate of 100 wells"),
        (json!({"samples": 4, "format": 6, "edge_wells": "empty"}), "no well left"),
        (json!({"samples": 4, "controls": ["blank"], "control_wells": 96}), "no room for samples"),
        (json!({"samples": 4, "control_wells": 2}), "no control"),
        (json!({"samples": 4, "top_dose": 1}), "only in part"),
        (json!({"top_dose": 1, "dilution_factor": 0.5, "dilution_steps": 4}), "cannot be made"),
        (
            json!({"top_dose": 1, "dilution_factor": 2, "dilution_steps": 9, "layout": "columns"}),
            "needs 9 wells",
        ),
        (json!({"samples": 5000, "format": 6}), "too many samples"),
        (json!({"experiment": example(), "replicates": 2}), "for a quick map"),
        (json!({"experiment": example(), "plate_for_each": "cage"}), "not a unit"),
    ];
    for (arguments, cause) in cases {
        let error = map(arguments)["error"].to_string();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_readers_grids_come_back_to_a_blind_map_and_plates_do_not_bias_the_effect() {
    let arguments = |blind: bool| json!({"treatments": ["control", "drug"], "replicates": 25, "format": 24, "controls": ["blank"], "blind": blind});
    let (open, blind) = (map(arguments(false)), map(arguments(true)));
    let mut grids = vec![vec![vec![0.0; 6]; 4]; 3];
    for well in wells(&open) {
        let [plate, column] = ["plate", "column"].map(|name| well[name].as_u64().unwrap() as usize - 1);
        let row = usize::from(well["row"].as_str().unwrap().as_bytes()[0] - b'A');
        let noise = 0.01 * ((row * 7 + column * 3) % 5) as f64;
        grids[plate][row][column] =
            100.0 * (plate + 1) as f64 + if well["treatment"] == "drug" { 7.0 } else { 0.0 } + noise;
    }
    let line = |(row, letter): (&Vec<f64>, char)| {
        format!("{letter}{}\n", row.iter().map(|it| format!(",{it}")).collect::<String>())
    };
    let file: String = grids
        .iter()
        .map(|grid| format!(",1,2,3,4,5,6\n{}\n", grid.iter().zip('A'..).map(line).collect::<String>()))
        .collect();
    let mut workspace = Workspace::new();
    workspace.load(blind["sheet"]["csv"].as_str().unwrap().as_bytes(), "plate_map.csv", None).unwrap();
    workspace.load(file.as_bytes(), "reader.csv", None).unwrap();
    let result = workspace.execute_tool("analyze", json!({"data_id": "d2", "plan": "d1"}));
    assert_eq!(result["formula"], "response ~ treatment + plate");
    // The noise spans 0.04, and the plates differ by 100.
    assert!((result["contrasts"][0]["estimate"].as_f64().unwrap() - 7.0).abs() < 0.04, "{result}");
}

#[test]
fn one_reading_of_a_well_is_not_copied_to_each_of_its_images() {
    let units =
        json!([{"name": "well", "per_treatment": 2}, {"name": "image", "within": ["well"], "count": 5}]);
    let sheet = planned(units, "well", json!({"format": 6}));
    let mut workspace = Workspace::new();
    workspace.load(sheet["sheet"]["csv"].as_str().unwrap().as_bytes(), "plate_map.csv", None).unwrap();
    workspace.load(b",1,2,3\nA,5,7,9\nB,4,8,6\n", "reader.csv", None).unwrap();
    let result = workspace.execute_tool("analyze", json!({"data_id": "d2", "plan": "d1"}));
    assert!(result["error"].to_string().contains("several readings of each well"), "{result}");
}

#[test]
fn a_blind_map_still_shows_when_each_sample_was_taken() {
    let experiment = json!({
        "responses": [{"name": "y"}],
        "units": [{"name": "mouse", "per_treatment": 2}],
        "treatments": [
            {"name": "drug", "levels": ["aspirin", "placebo"]},
            {"name": "time", "levels": ["early", "late"], "kind": "repeated"},
        ],
    });
    let grid = map(json!({"experiment": experiment, "blind": true}))["grid"]["csv"].to_string();
    assert_eq!((grid.matches("early").count(), grid.matches("aspirin").count()), (4, 0), "{grid}");
}
