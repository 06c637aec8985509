//! `transform_data`. The expected tables were worked out by hand.

use serde_json::{Value, json};
use yates_protocol::ToolCall;
use yates_tools::{RunOptions, Unwatched, Workspace};

use crate::{warning, workspace};

pub const ASSAY: &str = "plate,well,kind,dose,y\n1,A1,neg,0,90\n1,A2,neg,0,110\n1,A3,pos,0,8\n1,A4,pos,0,12\n1,A5,drug,5,55\n\
    2,A1,neg,0,190\n2,A2,neg,0,210\n2,A3,pos,0,20\n2,A4,pos,0,60\n2,A5,drug,5,\n";
const LAYOUT: &str =
    "Well,compound,y\nA01,DMSO,1\na02,DMSO,2\nA03,stauro,3\nA05,it's \\x,4\nH12,empty,5\n,none,6\n";

/// Steps, and some columns of their outcome with `_` for a gap.
fn cases() -> Vec<(Value, &'static [&'static str])> {
    let derive = |expression: &str| json!([{"op": "derive", "name": "new", "expression": expression}]);
    let normalise = |method: &str| json!([{"op": "normalise", "name": "new", "values": "y", "column": "kind", "negative": "neg", "positive": "pos", "method": method}]);
    vec![
        (
            json!([{"op": "filter", "condition": "y >= 110 or kind = 'drug' and not plate == 2"}]),
            &["y: 110 55 190 210"],
        ),
        (
            json!([{"op": "exclude", "condition": "y < 50", "reason": "dry\nq()"}]),
            &["y: 90 110 55 190 210 60 _"],
        ),
        (json!([{"op": "exclude", "rows": [9, 1, 2, 9], "reason": "bubble"}]), &["y: 8 12 55 190 210 20 _"]),
        (derive("-2^2 + y / 2 * plate"), &["new: 41 51 0 2 23.5 186 206 16 56 _"]),
        (
            derive("if_else(y > 100, \"high\", if_else(y > 50, 'mid', NA))"),
            &["new: mid high _ _ mid high high _ mid _"],
        ),
        (derive("y > 100 || dose > 0"), &["new: 0 1 0 0 1 1 1 0 0 1"]),
        (derive("y > 100 & dose > 0"), &["new: 0 0 0 0 0 0 0 0 0 _"]),
        (derive("is_missing(y) + floor(ifelse(dose > 0, log2(dose), 0))"), &["new: 0 0 0 0 2 0 0 0 0 3"]),
        (
            json!([{"op": "recode", "column": "kind", "changes": [{"from": "neg", "to": "ctl"}, {"from": "pos", "to": "ctl"}, {"from": "drug"}]}]),
            &["kind: ctl ctl ctl ctl _ ctl ctl ctl ctl _"],
        ),
        (
            json!([{"op": "recode", "column": "dose", "name": "new", "changes": {"0": 0.5}}]),
            &["new: 0.5 0.5 0.5 0.5 5 0.5 0.5 0.5 0.5 5"],
        ),
        (json!([{"op": "set_reference", "column": "plate", "level": 2}]), &["plate: 1 1 1 1 1 2 2 2 2 2"]),
        (
            json!([{"op": "aggregate", "by": ["kind"], "columns": ["y"]}]),
            &["kind: neg pos drug", "y: 150 25 55", "n_rows: 4 4 2"],
        ),
        (
            json!([{"op": "aggregate", "by": ["plate", "kind"], "columns": ["y"], "statistic": "sum"}]),
            &["y: 200 20 55 400 80 _"],
        ),
        (
            json!([{"op": "wide", "column": "plate", "values": "y", "by": ["well"]}]),
            &["well: A1 A2 A3 A4 A5", "1: 90 110 8 12 55", "2: 190 210 20 60 _"],
        ),
        (
            json!([{"op": "wide", "column": "plate", "values": "y"}, {"op": "long", "columns": ["2", "1"], "name": "run"}]),
            &[
                "run: 2 2 2 2 2 1 1 1 1 1",
                "value: 190 210 20 60 _ 90 110 8 12 55",
                "dose: 0 0 0 0 5 0 0 0 0 5",
            ],
        ),
        (normalise("percent_of_control"), &["new: 90 110 8 12 55 95 105 10 30 _"]),
        (
            normalise("percent_inhibition"),
            &["new: 11.1111 -11.1111 102.2222 97.7778 50 6.25 -6.25 112.5 87.5 _"],
        ),
        (
            normalise("z_score"),
            &["new: -0.7071 0.7071 -6.5054 -6.2225 -3.182 -0.7071 0.7071 -12.7279 -9.8995 _"],
        ),
        (
            json!([{"op": "join", "table": "d2", "by": ["well"]}]),
            &["y_2: 1 2 3 _ 4 1 2 3 _ 4", "well: A1 A2 A3 A4 A5 A1 A2 A3 A4 A5"],
        ),
    ]
}

fn transform(steps: Value) -> (Workspace, Value) {
    let mut workspace = workspace(ASSAY);
    workspace.load(LAYOUT.as_bytes(), "layout.csv", None).unwrap();
    let result = workspace.execute_tool("transform_data", json!({"data_id": "d1", "steps": steps}));
    (workspace, result)
}

#[test]
fn each_step_gives_the_table_worked_out_by_hand() {
    for (steps, columns) in cases() {
        let (workspace, result) = transform(steps);
        assert_eq!(result["data_id"], "d3", "{result}");
        for wanted in columns {
            let name = wanted.split(':').next().unwrap();
            let place = result["columns"].as_array().unwrap().iter().position(|own| own == name).unwrap();
            let show = |row: Vec<Option<String>>| {
                let cell = row[place].clone().unwrap_or("_".into());
                cell.parse::<f64>().map_or(cell, |value| ((value * 1e4).round() / 1e4).to_string())
            };
            let cells: Vec<String> = workspace.cells("d3", 0..99).unwrap().into_iter().map(show).collect();
            assert_eq!(&format!("{name}: {}", cells.join(" ")), wanted);
        }
    }
}

/// Runs a script beside the two files, and fails with what R said.
pub fn run_in_r(name: &str, script: &str) {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&folder).unwrap();
    for (file, text) in [("data.csv", ASSAY), ("layout.csv", LAYOUT), ("check.R", script)] {
        std::fs::write(folder.join(file), text).unwrap();
    }
    let output = std::process::Command::new("Rscript").arg("check.R").current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs R"]
fn a_later_tools_r_code_rebuilds_the_table_from_the_files() {
    let mut script = String::from("options(warn = 2)\n");
    for (index, (steps, _)) in cases().into_iter().enumerate() {
        let (mut workspace, result) = transform(steps);
        let later = workspace.execute_tool("describe_dataset", json!({"data_id": "d3"}));
        let cells = workspace.cells("d3", 0..99).unwrap();
        let column = |(place, profile): (usize, &Value)| {
            let cells: Vec<String> = cells
                .iter()
                .map(|row| row[place].as_deref().map_or("NA".into(), yates_table::r::string))
                .collect();
            let class = if profile["type"] == "number" { "numeric" } else { "character" };
            format!("{} = as.{class}(c({}))", result["columns"][place], cells.join(", "))
        };
        let columns: Vec<String> =
            later["columns"].as_array().unwrap().iter().enumerate().map(column).collect();
        script += &format!(
            "message({index})\n{}\nstopifnot(all.equal(as.list(d), list({}), tolerance = 1e-13))\n",
            later["r_code"].as_str().unwrap(),
            columns.join(", ")
        );
    }
    run_in_r("transform", &script);
}

#[test]
fn every_row_is_accounted_for_and_the_lineage_grows() {
    let steps =
        json!([{"op": "exclude", "rows": [1], "reason": "bubble"}, {"op": "filter", "condition": "y > 15"}]);
    let (mut workspace, first) = transform(steps);
    let counts: Vec<&Value> =
        first["rows"]["dropped"].as_array().unwrap().iter().map(|rows| &rows["count"]).collect();
    assert_eq!(json!([first["rows"]["total"], first["rows"]["used"], counts]), json!([10, 6, [1, 2, 1]]));

    let call = ToolCall::new(
        "transform_data",
        json!({"data_id": "d3", "steps": [{"op": "set_reference", "column": "kind", "level": "pos"}]}),
    );
    let outcome =
        workspace.run_with(&call, RunOptions { new_data_id: Some("d9"), ..Default::default() }, &Unwatched);
    let table = outcome.unwrap().view().new_table.unwrap();
    let lineage: Vec<_> = table
        .lineage
        .iter()
        .map(|step| (&*step.from, step.rows_in, step.rows_out, step.reason.as_deref()))
        .collect();
    assert_eq!(lineage, [("d1", 10, 9, Some("bubble")), ("d1", 9, 6, None), ("d3", 6, 6, None)]);
    assert_eq!(
        (&*table.data_id, &table.columns[2].levels[..]),
        ("d9", &["pos", "drug", "neg"].map(String::from)[..])
    );
    assert_eq!(workspace.cells("d1", 0..99).unwrap().len(), 10);
}

#[test]
fn each_plate_has_its_z_prime() {
    let step = json!({"op": "normalise", "values": "y", "column": "kind", "negative": "neg", "positive": "pos", "method": "z_score"});
    let result = transform(json!([step])).1;
    // The SDs are 10√2 and 2√2 on the first plate, and 10√2 and 20√2 on the second.
    for (plate, wanted) in
        [1.0 - 36.0 * 2f64.sqrt() / 90.0, 1.0 - 90.0 * 2f64.sqrt() / 160.0].into_iter().enumerate()
    {
        assert!((result["plates"][plate]["z_prime"].as_f64().unwrap() - wanted).abs() < 1e-12);
    }
    assert!(warning(&result, "poor_z_prime")["message"].as_str().unwrap().contains("2 of 2"));
}

#[test]
fn a_join_lists_what_found_no_match() {
    let result = transform(json!([{"op": "join", "table": "d2", "by": "well"}])).1;
    let wanted =
        json!([{"data_id": "d1", "count": 2, "rows": [4, 9]}, {"data_id": "d2", "count": 2, "rows": [5, 6]}]);
    assert_eq!(result["unmatched"], wanted);
}

#[test]
fn a_step_that_would_lose_or_invent_data_is_refused() {
    for (step, words) in [
        (json!({"op": "join", "table": "d1", "by": ["well"]}), "multiply rows"),
        (json!({"op": "wide", "column": "kind", "values": "y", "by": ["plate"]}), "rows 1 and 2"),
        (json!({"op": "derive", "name": "z", "expression": "log(dose)"}), "has no value"),
        (json!({"op": "derive", "name": "z", "expression": "system('ls')"}), "not a function"),
        (json!({"op": "derive", "name": "z", "expression": "kind + 1"}), "is text"),
        (json!({"op": "derive", "name": "z", "expression": "(".repeat(40) + "1"}), "levels of brackets"),
        (json!({"op": "filter", "condition": "kind == 'Neg'"}), "no row would be left"),
        (json!({"op": "filter", "condition": "kind == 'neg' or 'pos'"}), "not a condition"),
        (json!({"op": "filter", "condition": "1 < y < 50"}), "cannot be compared"),
        (json!({"op": "filter", "condition": "y > 1", "rows": [1]}), "no use for 'rows'"),
        (json!({"op": "exclude", "rows": [1]}), "'reason' is missing"),
        (json!({"op": "exclude", "rows": [11], "reason": "x"}), "no row 11"),
        (json!({"op": "long", "columns": ["y"], "name": "kind"}), "same name"),
        (
            json!({"op": "normalise", "values": "y", "column": "kind", "negative": "drug", "method": "percent_of_control"}),
            "plate is 2",
        ),
    ] {
        let (workspace, refusal) = transform(json!([step]));
        assert!(refusal["error"].as_str().is_some_and(|error| error.contains(words)), "{refusal}");
        assert!(workspace.cells("d3", 0..1).is_err());
    }
}
