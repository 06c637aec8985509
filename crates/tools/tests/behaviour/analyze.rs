//! `analyze` reads a design from the table, and the simpler tools warn when they ignore it.

use serde_json::{Value, json};

use crate::{call, follow, numbers::assert_near, reference_table, warning};

fn analyze(csv: &str, response: &str, factors: &[&str]) -> Value {
    call(csv, "analyze", json!({"response": response, "factors": factors}))
}

fn with_header(csv: &str, header: &str) -> String {
    format!("{header}\n{}", csv.split_once('\n').unwrap().1)
}

/// Adds a column whose cell is made from the row's number and its cells.
fn with_column(csv: &str, name: &str, cell: impl Fn(usize, &[&str]) -> String) -> String {
    let line = |(row, line): (usize, &str)| {
        format!(
            "{line},{}\n",
            if row == 0 { name.into() } else { cell(row, &line.split(',').collect::<Vec<_>>()) }
        )
    };
    csv.lines().enumerate().map(line).collect()
}

#[test]
fn the_structure_decides_when_names_say_nothing() {
    // The df are those of R's aov with the design's error strata.
    let designs: [(&str, &str, &[&str], f64); 6] = [
        ("oats_plots", "p,q,a,b,y", &["a", "b"], 10.0),
        ("oats", "p,a,b,y", &["a"], 10.0),
        ("wells_in_plates", "p,q,a,y", &["a"], 9.0),
        ("cells_in_mice", "a,p,q,y", &["a"], 8.0),
        ("machines", "p,a,y", &["a"], 10.0),
        ("co2", "p,a,b,c,y", &["a", "b", "c"], 8.0),
    ];
    for (file, header, factors, df) in designs {
        let result = analyze(&with_header(&reference_table(file), header), "y", factors);
        assert!(
            (result["anova"][0]["df_den"].as_f64().unwrap() - df).abs() < 1e-3,
            "{file}: {}",
            result["formula"]
        );
    }
}

#[test]
fn whole_plots_are_found_with_no_column_for_them() {
    let oats = with_header(&reference_table("oats"), "Block,Variety,nitrogen,yield")
        .replace(",0.", ",N0.")
        .replace(",0,", ",N0,");
    let result = analyze(&oats, "yield", &["Variety", "nitrogen"]);
    assert_near(&result["anova"][0]["p_value"], 0.272_386_9, 1e-4);
    assert_eq!(
        result["replication"][0],
        json!({"factor": "Variety", "unit": ["Block", "Variety"], "n_min": 6, "n_max": 6})
    );
}

#[test]
fn another_outcome_is_never_adjusted_for() {
    let plants = reference_table("plant_growth");
    let weight = |cells: &[&str]| cells[0].parse::<f64>().unwrap();
    let outcomes = [
        with_column(&plants, "big", |_, cells| if weight(cells) > 5.15 { "yes" } else { "no" }.into()),
        with_column(&plants, "look", |_, cells| {
            ["poor", "fair", "good"][(weight(cells) / 1.3) as usize - 2].into()
        }),
        with_column(&plants, "leaves", |_, cells| weight(cells).round().to_string()),
        with_column(&plants, "height", |row, cells| (3.0 * weight(cells) + row as f64 / 7.0).to_string()),
    ];
    for csv in outcomes {
        assert_eq!(analyze(&csv, "weight", &["group"])["formula"], "weight ~ group", "{csv}");
    }
}

#[test]
fn one_cage_to_an_arm_allows_no_test_but_a_second_name_for_the_arm_does() {
    let plants = reference_table("plant_growth");
    for name in ["cage", "housing"] {
        let housed = with_column(&plants, name, |row, _| format!("C{}", (row - 1) / 10));
        let refusal = analyze(&housed, "weight", &["group"]);
        assert!(refusal["error"].as_str().unwrap().starts_with("No test is possible"), "{refusal}");
        assert_eq!(follow(&housed, &refusal["remediation"])["formula"], "weight ~ group");
        let naive = call(&housed, "anova_effect", json!({"response": "weight", "factor": "group"}));
        assert!(
            warning(&naive, "rows_not_independent")["message"].as_str().unwrap().contains("No valid test")
        );
    }
    for (name, prefix) in [("dose_mg", "1"), ("drug_name", "x")] {
        let labelled = with_column(&plants, name, |row, _| format!("{prefix}{}", (row - 1) / 10));
        assert_eq!(analyze(&labelled, "weight", &["group"])["formula"], "weight ~ group");
    }
}

#[test]
fn three_days_of_technical_replicates_give_the_paired_test_of_the_day_means() {
    // The days' differences agree more than the replicates would have them, so a variance falls below zero.
    let csv = "day,arm,y\n1,a,10\n1,a,14\n1,b,13\n1,b,17.2\n2,a,20\n2,a,23\n2,b,22\n2,b,27.8\n3,a,14\n3,a,19\n3,b,18\n3,b,20.6\n";
    let result = analyze(csv, "y", &["arm"]);
    // The differences are 3.1, 3.4 and 2.8, so t = 3.1 / (0.3 / √3) on 2 df.
    assert_near(&result["anova"][0]["df_den"], 2.0, 1e-4);
    assert_near(&result["anova"][0]["statistic"], 3.0 * (3.1f64 / 0.3).powi(2), 1e-4);
    let again = &result["model_call"];
    assert_eq!(
        call(csv, again["tool"].as_str().unwrap(), again["arguments"].clone())["anova"],
        result["anova"]
    );
}

#[test]
fn each_choice_can_be_overridden() {
    let wells = reference_table("wells_in_plates");
    let formula = |more: Value| {
        let mut arguments = json!({"response": "signal", "factors": ["treatment"]});
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        call(&wells, "analyze", arguments)["formula"].clone()
    };
    assert_eq!(formula(json!({})), "signal ~ treatment + (1 | plate)");
    assert_eq!(formula(json!({"ignore": ["plate", "well"]})), "signal ~ treatment");
    assert_eq!(formula(json!({"kind": "log_measurement"})), "log(signal) ~ treatment + (1 | plate)");
    assert_eq!(formula(json!({"covariates": ["well"]})), "signal ~ treatment + well + (1 | plate)");
    assert_eq!(
        formula(json!({"groups": ["well"]})),
        "signal ~ treatment + (1 | well) + (1 | well:treatment)"
    );
}

#[test]
fn an_arm_with_no_events_still_gets_a_test() {
    let rows = (0..36).map(|row| {
        format!(
            "m{},{},{}\n",
            row / 6,
            ["control", "drug"][row / 18],
            if row < 18 { 3 + row % 5 + row / 6 } else { 0 }
        )
    });
    let result = analyze(&format!("mouse,arm,foci\n{}", rows.collect::<String>()), "foci", &["arm"]);
    assert_eq!(result["formula"], "sqrt(foci) ~ arm + (1 | mouse)");
    assert_near(&result["anova"][0]["df_den"], 4.0, 1e-3);
}

#[test]
fn leaving_out_the_whole_plot_is_caught_and_the_offered_call_mends_it() {
    let (oats, plots) = (reference_table("oats"), reference_table("oats_plots"));
    let mistakes = [
        (&oats, "fit_mixed_model", "yield ~ Variety * factor(nitro) + (1 | Block)"),
        (&oats, "fit_linear_model", "yield ~ Variety * factor(nitro) + Block"),
        (&plots, "fit_mixed_model", "yield ~ variety * nitrogen + (1 | block)"),
        (&plots, "fit_linear_model", "yield ~ variety * nitrogen"),
    ];
    for (csv, tool, formula) in mistakes {
        let result = call(csv, tool, json!({"formula": formula}));
        let mended = follow(csv, warning(&result, "rows_not_independent"));
        assert_near(&mended["anova"][0]["p_value"], 0.272_386_9, 1e-4);
        assert!(warning(&mended, "rows_not_independent").is_null(), "{formula}");
    }
}

#[test]
fn every_simpler_tool_warns_of_shared_units_and_only_then() {
    let mice = with_column(&reference_table("cells_in_mice"), "dose", |row, _| (row % 5).to_string());
    let mice = with_column(&mice, "died", |row, _| (row % 2).to_string());
    let calls = [
        ("anova_effect", json!({"response": "soma_area", "factor": "genotype"})),
        ("compare_groups", json!({"response": "soma_area", "factor": "genotype"})),
        ("test_association", json!({"x": "genotype", "y": "died"})),
        ("fit_linear_model", json!({"formula": "soma_area ~ genotype"})),
        ("fit_glm", json!({"formula": "died ~ genotype", "family": "binomial"})),
        ("fit_curve", json!({"response": "soma_area", "x": "dose", "by": "genotype", "model": "three_pl"})),
        ("fit_survival", json!({"time": "soma_area", "event": "died", "factor": "genotype"})),
    ];
    let unit_of_one_row = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        format!("{},{}\n", cells[0], cells[3..].join(","))
    };
    let independent: String = mice.lines().map(unit_of_one_row).collect();
    for (tool, arguments) in calls {
        assert!(warning(&call(&mice, tool, arguments.clone()), "rows_not_independent").is_object(), "{tool}");
        assert!(warning(&call(&independent, tool, arguments), "rows_not_independent").is_null(), "{tool}");
    }
}
