//! From a description to a sheet, and from the filled sheet to the planned analysis in a fresh workspace.

use serde_json::{Value, json};
use yates_tools::Workspace;

use crate::{call, reference_table, warning, workspace};

fn plan(tool: &str, arguments: Value) -> Value {
    let result = Workspace::new().execute_tool(tool, arguments);
    assert!(result["error"].is_null(), "{result}");
    result
}

/// The cells of the sheet for an experiment, the header first.
fn sheet(experiment: Value, blind: bool) -> Vec<Vec<String>> {
    cells(&plan("sample_data_table", json!({"experiment": experiment, "blind": blind})))
}

fn cells(result: &Value) -> Vec<Vec<String>> {
    let csv = result["sheet"]["csv"].as_str().unwrap().trim_start_matches('\u{feff}');
    csv.lines().map(|line| line.split(',').map(String::from).collect()).collect()
}

/// Fills a column from each row's number and a way to read its other cells.
fn fill(sheet: &mut [Vec<String>], name: &str, value: impl Fn(usize, &dyn Fn(&str) -> String) -> String) {
    let header = sheet[0].clone();
    let place = |name: &str| {
        header.iter().position(|it| it == name).unwrap_or_else(|| panic!("no {name} in {header:?}"))
    };
    for (index, row) in sheet[1..].iter_mut().enumerate() {
        row[place(name)] = value(index, &|other| row[place(other)].clone());
    }
}

fn csv(sheet: &[Vec<String>]) -> String {
    sheet.iter().map(|row| row.join(",") + "\n").collect()
}

fn noise(row: usize) -> f64 {
    (row * 37 % 23) as f64 / 10.0
}

fn mice() -> Value {
    json!({
        "responses": [{"name": "weight", "kind": "continuous"}],
        "units": [{"name": "cage", "per_treatment": 5}, {"name": "mouse", "within": "cage", "count": 3}],
        "treatments": [{"name": "diet", "levels": ["-fat", "+fat"], "applied_to": "cage"}],
        "controls": [{"name": "-fat", "kind": "negative"}],
    })
}

fn weighed(blind: bool) -> Vec<Vec<String>> {
    let (open, mut filled) = (sheet(mice(), false), sheet(mice(), blind));
    fill(&mut filled, "weight", |row, _| {
        (noise(row) + 2.0 * noise(row / 3) + if open[row + 1][3].contains('+') { 9.0 } else { 0.0 })
            .to_string()
    });
    filled
}

#[test]
fn the_oats_of_yates_get_the_split_plot_analysis_of_r() {
    let oats: Vec<Vec<String>> = reference_table("oats_plots")
        .lines()
        .map(|line| line.split(',').map(|cell| cell.trim_matches('"').into()).collect())
        .collect();
    let column = |name: &str| oats[0].iter().position(|it| it == name).unwrap();
    let levels = |name: &str| {
        oats[1..].iter().map(|row| row[column(name)].clone()).collect::<std::collections::BTreeSet<_>>()
    };
    let mut filled = sheet(
        json!({
            "responses": [{"name": "yield"}],
            "units": [{"name": "block", "count": 6}, {"name": "plot", "within": "block"}, {"name": "subplot", "within": "plot"}],
            "treatments": [
                {"name": "variety", "levels": levels("variety"), "applied_to": "plot"},
                {"name": "nitrogen", "levels": levels("nitrogen"), "applied_to": "subplot"},
            ],
        }),
        false,
    );
    let blocks = Vec::from_iter(levels("block"));
    fill(&mut filled, "yield", |row, cell| {
        let is_same = |it: &&Vec<String>| {
            it[column("block")] == blocks[row / 12]
                && ["variety", "nitrogen"].iter().all(|name| it[column(name)] == cell(name))
        };
        oats.iter().find(is_same).unwrap()[column("yield")].clone()
    });
    filled[1..].reverse();
    let result = call(&csv(&filled), "analyze", json!({}));
    // summary(aov(Y ~ N * V + Error(B / V), MASS::oats))
    for (row, (statistic, df)) in
        result["anova"].as_array().unwrap().iter().zip([(1.48534, 10.0), (37.68565, 45.0), (0.30282, 45.0)])
    {
        assert!(
            (row["statistic"].as_f64().unwrap() - statistic).abs() < 1e-4
                && (row["df_den"].as_f64().unwrap() - df).abs() < 1e-3,
            "{row}"
        );
    }
}

#[test]
fn a_blinded_sheet_hides_its_treatments_and_gives_the_same_answer() {
    let (open, blinded) = (csv(&weighed(false)), csv(&weighed(true)));
    assert!(!blinded.contains("fat") && !blinded.contains("diet"));
    let mut fresh = workspace(&blinded);
    let (expected, result) = (call(&open, "analyze", json!({})), fresh.execute_tool("analyze", json!({})));
    assert_eq!(result["anova"], expected["anova"]);
    assert_eq!(result["contrasts"][0]["contrast"], "+fat - -fat");
    assert_eq!(result["contrasts"][0]["estimate"], expected["contrasts"][0]["estimate"]);
    assert_eq!(result["replication"][0]["unit"], json!(["cage"]));
    let means = fresh.execute_tool("marginal_means", json!({"result_id": "r1", "factors": "diet"}));
    assert_eq!(means["source_data_id"], result["data_id"]);
    let sent = plan("sample_data_table", json!({"experiment": mice(), "blind": true, "detail": "agent"}));
    assert!(sent["tables"][0]["withheld"].is_string());
}

#[test]
fn a_sheet_of_the_first_format_is_still_analysed() {
    let result = call(include_str!("../../../../tests/experiments/format-1.csv"), "analyze", json!({}));
    assert_eq!(result["formula"], "weight ~ diet + (1 | cage)");
}

#[test]
fn the_plan_survives_a_lost_row_and_a_filter_and_damage_is_named() {
    let mut filled = weighed(false);
    filled.remove(1);
    filled.remove(15);
    let mut fresh = workspace(&csv(&filled));
    fresh.execute_tool(
        "transform_data",
        json!({"steps": {"op": "filter", "condition": "mouse != \"mouse_30\""}}),
    );
    let result = fresh.execute_tool("analyze", json!({"data_id": "d2"}));
    assert_eq!((&result["rows"]["used"], &result["replication"][0]["n_min"]), (&json!(27), &json!(5)));
    let text = csv(&filled);
    let refusal = call(&format!("{}\n", &text[..text.len() - 20]), "analyze", json!({}));
    assert!(refusal["error"].as_str().unwrap().contains("changed or cut short"), "{refusal}");
}

#[test]
fn readings_in_a_table_of_their_own_are_joined_by_sample_id() {
    let filled = weighed(false);
    let mut readings: Vec<Vec<String>> =
        filled.iter().map(|row| vec![row[0].clone(), row[4].clone()]).collect();
    readings[1..].reverse();
    let mut fresh = workspace(&csv(&sheet(mice(), true)));
    fresh.load(csv(&readings).as_bytes(), "scale.csv", None).unwrap();
    let refusal = fresh.execute_tool("analyze", json!({"data_id": "d2"}));
    let result = fresh.execute_tool("analyze", refusal["remediation"]["suggested_call"]["arguments"].clone());
    assert_eq!(result["anova"], call(&csv(&filled), "analyze", json!({}))["anova"]);
}

#[test]
fn a_blank_sheet_a_mistyped_level_and_another_analysis_are_each_pointed_out() {
    let blank = call(&csv(&sheet(mice(), false)), "analyze", json!({}));
    assert_eq!(blank["error"], "weight is blank in every row.");
    let text = csv(&weighed(false));
    assert!(
        warning(&call(&text.replacen("+fat", "+fta", 6), "analyze", json!({})), "level_not_planned")
            .is_object()
    );
    let other = call(&text, "analyze", json!({"response": "weight", "factors": "cage", "ignore": "diet"}));
    assert!(warning(&other, "not_as_planned").is_object());
}

#[test]
fn a_dose_series_gets_a_curve_and_a_time_to_an_event_a_survival_analysis() {
    let mut doses = sheet(
        json!({
            "responses": {"name": "signal"},
            "units": [{"name": "day", "count": 3}, {"name": "well", "within": "day", "per_treatment": 2}],
            "treatments": {"name": "dose", "kind": "dose", "levels": [0, 0.1, 1, 3, 10, 30, 100, 1000], "applied_to": "well", "expected_ec50": 10},
        }),
        true,
    );
    let open = call(&csv(&doses), "join_plan", json!({}));
    assert_eq!(open["columns"], json!(["sample_id", "day", "well", "blind_code", "dose", "signal"]));
    let mut decoded = workspace(&csv(&doses));
    decoded.execute_tool("join_plan", json!({}));
    let rows = decoded.cells("d2", 0..48).unwrap();
    fill(&mut doses, "signal", |row, _| {
        (100.0 / (1.0 + rows[row][4].as_ref().unwrap().parse::<f64>().unwrap() / 8.0) + noise(row))
            .to_string()
    });
    let curve = call(&csv(&doses), "analyze", json!({}));
    let ec50 = curve["parameters"].as_array().unwrap().iter().find(|it| it["term"] == "ec50").unwrap();
    assert!((ec50["estimate"].as_f64().unwrap() - 8.0).abs() < 0.5 && ec50["df"] == 2.0, "{ec50}");

    let mut description = mice();
    description["responses"] = json!([{"name": "days", "kind": "time_to_event"}]);
    let timed = |description: &Value| {
        let mut filled = sheet(description.clone(), false);
        fill(&mut filled, "days", |row, _| (1.0 + noise(row)).to_string());
        fill(&mut filled, "days_event", |row, _| u8::from(row % 5 > 0).to_string());
        call(&csv(&filled), "analyze", json!({}))
    };
    assert_eq!(timed(&description)["remediation"]["category"], "not_estimable");
    description["units"] = json!([{"name": "cage", "per_treatment": 15}]);
    assert_eq!(timed(&description)["log_rank"]["df"], 1);
}

#[test]
fn a_block_that_was_left_to_chance_counts_once_it_is_written_down() {
    let mut description = mice();
    description["blocks"] = json!([{"name": "scale", "arrangement": "unplanned"}]);
    let mut filled = sheet(description, false);
    fill(&mut filled, "weight", |row, _| (noise(row) + noise(row / 3) + (row % 3) as f64).to_string());
    assert_eq!(call(&csv(&filled), "analyze", json!({}))["formula"], "weight ~ diet + (1 | cage)");
    fill(&mut filled, "scale", |row, _| format!("s{}", row % 3));
    assert_eq!(
        call(&csv(&filled), "analyze", json!({}))["formula"],
        "weight ~ diet + (1 | cage) + (1 | scale)"
    );
}

#[test]
fn an_experiment_is_amended_by_name_and_the_old_one_is_kept() {
    let mut workspace = Workspace::new();
    workspace.execute_tool("define_experiment", mice());
    let change = json!({"experiment": "r1", "units": {"name": "Cage", "count": 8}, "remove": "mouse", "blinding": "full"});
    let amended = workspace.execute_tool("define_experiment", change);
    assert_eq!(
        (&amended["n_observations"], &amended["experiment"]["controls"][0]["name"]),
        (&json!(8), &json!("-fat"))
    );
    let critique = workspace.execute_tool("critique_experiment_design", json!({"experiment": "r1"}));
    assert_eq!(critique["skeleton_anova"], plan("critique_experiment_design", mice())["skeleton_anova"]);
    assert_eq!(critique["skeleton_anova"][1], json!({"stratum": "cage", "source": "Residual", "df": 8}));
}

#[test]
fn a_description_that_contradicts_itself_is_refused_by_name() {
    let faults = [
        (json!({"units": [{"name": "a", "within": "b"}, {"name": "b", "within": "a"}]}), "within itself"),
        (
            json!({"units": {"name": "a"}, "treatments": {"name": "t", "applied_to": "b"}}),
            "not among the units",
        ),
        (json!({"units": {"name": "day"}, "blocks": {"name": "Day"}}), "Two things are named"),
        (json!({"treatments": {"name": "t", "levels": ["1", "1.0"]}}), "twice"),
        (json!({"treatments": {"name": "t", "levels": ["K", "NA"]}}), "missing value"),
        (json!({"treatments": {"name": "t", "kind": "dose", "levels": ["1 uM", "5 nM"]}}), "not all numbers"),
        (json!({"responses": {"name": "y", "kind": "proportion", "baseline": 20}}), "between 0 and 1"),
        (
            json!({"units": {"name": "a", "count": 7, "per_treatment": 3}, "treatments": {"name": "t", "levels": [1, 2]}}),
            "disagree",
        ),
    ];
    for (description, cause) in faults {
        let refusal = Workspace::new().execute_tool("define_experiment", description);
        assert!(refusal["error"].as_str().is_some_and(|text| text.contains(cause)), "{cause}: {refusal}");
    }
}

#[test]
fn plates_come_back_a_file_at_a_time_and_a_larger_plate_is_refused() {
    let grid = |rows: usize, columns: usize, plate: usize| -> String {
        let line = |row: usize| {
            (0..columns).fold(char::from(b'A' + row as u8).to_string(), |line, column| {
                format!("{line},{}", noise(plate + row * columns + column))
            })
        };
        let header = (1..=columns).fold(String::new(), |line, column| format!("{line},{column}"));
        [header].into_iter().chain((0..rows).map(line)).map(|line| line + "\n").collect()
    };
    let mut fresh =
        workspace(&csv(&cells(&plan("plate_map", json!({"treatments": ["DMSO", "A"], "replicates": 60})))));
    let files = [
        grid(8, 12, 1),
        grid(8, 12, 2),
        format!("{}\n{}", grid(8, 12, 1), grid(8, 12, 2)),
        format!("{0}\n{0}", grid(16, 24, 1)),
    ];
    files.iter().for_each(|file| _ = fresh.load(file.as_bytes(), "reader.csv", None).unwrap());
    fresh
        .load(
            format!("Plate 2\n{}\nPlate 1\n{}", files[1], files[0]).as_bytes(),
            "reader.csv",
            Some("titled"),
        )
        .unwrap();
    let mut run = |tool: &str, arguments: Value| fresh.execute_tool(tool, arguments);
    assert_eq!(
        run("analyze", json!({"data_id": "d2", "plan": "d1"}))["remediation"]["suggested_call"]["tool"],
        "join_plan"
    );
    assert!(
        run("analyze", json!({"data_id": "d5", "plan": "d1"}))["error"]
            .as_str()
            .unwrap()
            .contains("has 16 and 24")
    );
    run("join_plan", json!({"data_id": "d3", "plan": "d1", "first_plate": 2}));
    run("join_plan", json!({"data_id": "d2", "plan": "d6", "first_plate": 1}));
    let (in_turn, at_once) =
        (run("analyze", json!({"data_id": "d7"})), run("analyze", json!({"data_id": "d4", "plan": "d1"})));
    assert_eq!(at_once["rows"]["used"], 120);
    assert_eq!(run("analyze", json!({"data_id": "titled", "plan": "d1"}))["anova"], at_once["anova"]);
    assert_eq!(in_turn["anova"], at_once["anova"]);
}

#[test]
fn edits_that_would_change_the_model_are_refused_and_harmless_ones_are_not() {
    let refusal = |edit: &dyn Fn(&mut Vec<Vec<String>>)| {
        let mut filled = weighed(false);
        edit(&mut filled);
        call(&csv(&filled), "analyze", json!({}))["error"].as_str().unwrap_or_default().to_owned()
    };
    assert!(
        refusal(&|rows| fill(rows, "cage", |row, _| format!("C{}", row / 3 % 2)))
            .contains("a cage has several")
    );
    assert!(refusal(&|rows| rows[2][1].clear()).contains("Row 2 has a reading, but its cage is blank"));
    assert!(refusal(&|rows| rows.push(rows[4].clone())).contains("count twice"));
    assert!(
        refusal(&|rows| fill(rows, "yates_plan", |_, _| String::new()))
            .contains("rows that carried the plan are gone")
    );

    let (text, clean) = (csv(&weighed(false)), call(&csv(&weighed(true)), "analyze", json!({})));
    assert_eq!(
        call(&text.replacen("+fat", "+FAT ", 4), "analyze", json!({}))["contrasts"],
        clean["contrasts"]
    );
    let renamed = text.replacen("weight", "weight (g)", 1);
    assert_eq!(
        crate::follow(&renamed, &call(&renamed, "analyze", json!({}))["remediation"])["anova"],
        clean["anova"]
    );
}
