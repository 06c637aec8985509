//! `analyze` on tables as labs lay them out. The df are those of the design's error stratum.

use serde_json::{Value, json};

use crate::{call, follow, numbers::assert_near, warning};

/// An irregular but repeatable number between 0 and 1.
fn scatter(seed: usize) -> f64 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 40) as f64 / (1 << 24) as f64
}

/// `row` gives a row's labels and its unit, whose rows share a level of the last column, `y`.
fn table(header: &str, rows: usize, row: impl Fn(usize) -> (String, usize)) -> String {
    let line = |index: usize| {
        let (labels, unit) = row(index);
        format!("{labels},{:.3}\n", 4.0 * scatter(1000 + unit) + scatter(index))
    };
    format!("{header},y\n{}", (0..rows).map(line).collect::<String>())
}

fn analyze(csv: &str, factors: &[&str]) -> Value {
    call(csv, "analyze", json!({"response": "y", "factors": factors}))
}

#[test]
fn units_of_uneven_size_are_found_whatever_their_labels() {
    let tags = ["1043", "2210", "877", "3001", "4545", "1290"];
    for labels in [tags, ["Ada", "Bo", "Cy", "Di", "Ed", "Flo"], ["0", "1", "2", "3", "4", "5"]] {
        let csv = table("arm,q", 40, |row| {
            let unit = [3, 13, 19, 23, 35].iter().filter(|&&end| row >= end).count();
            (format!("{},{}", ["a", "b"][unit / 3], labels[unit]), unit)
        });
        assert_eq!(analyze(&csv, &["arm"])["formula"], "y ~ arm + (1 | q)");
        let naive = call(&csv, "compare_groups", json!({"response": "y", "factor": "arm"}));
        assert!(warning(&naive, "rows_not_independent").is_object());
    }
}

#[test]
fn a_block_with_gaps_is_found_by_never_having_a_treatment_twice() {
    let csv = table("q,arm", 30, |row| {
        let block = if row < 18 { row / 6 } else { row / 3 - 3 };
        (format!("{},t{}", block + 1, row % 6), block)
    });
    assert_eq!(analyze(&csv, &["arm"])["formula"], "y ~ arm + (1 | q)");
}

#[test]
fn lost_readings_do_not_hide_the_layout() {
    let csv = table("arm,q", 24, |row| (format!("{},{}", ["a", "b"][row / 12], row / 4 % 3 + 1), row / 4));
    let blanked = |(index, line): (usize, &str)| match index {
        1..=3 => format!("{},\n", line.rsplit_once(',').unwrap().0),
        _ => format!("{line}\n"),
    };
    let gaps: String = csv.lines().enumerate().map(blanked).collect();
    assert_eq!(analyze(&gaps, &["arm"])["replication"][0]["n_max"], 3);
}

#[test]
fn numbered_animals_are_paired_before_and_after_or_when_the_user_says_so() {
    // The mice agree too little for the data alone to show that they are the same.
    let csv = "mouse,when,y\n1,before,5\n2,before,7\n3,before,6\n4,before,9\n5,before,8\n\
               1,after,8\n2,after,7\n3,after,9\n4,after,11\n5,after,9\n";
    // The differences are 3, 0, 3, 2 and 1, with mean 1.8 and variance 1.7.
    let paired = 5.0 * 1.8 * 1.8 / 1.7;
    assert_near(&analyze(csv, &["when"])["anova"][0]["statistic"], paired, 1e-4);

    let arms = csv.replace("before", "a").replace("after", "b");
    let unpaired = analyze(&arms, &["when"]);
    assert_eq!(unpaired["formula"], "y ~ when");
    assert!(unpaired["reasons"].to_string().contains("the rows are not paired"));
    let told = call(&arms, "analyze", json!({"response": "y", "factors": ["when"], "groups": ["mouse"]}));
    assert_near(&told["anova"][0]["statistic"], paired, 1e-4);
}

#[test]
fn numbered_parts_of_a_unit_are_not_blocks() {
    // Each number meets the same eight unit levels, so the numbers do not differ.
    let csv = table("arm,lot,q", 72, |row| {
        (format!("{},{},{}", ["a", "b"][row / 36], row / 9 + 1, row / 3 % 3 + 1), (row / 9 + row / 3 % 3) % 8)
    });
    assert_eq!(analyze(&csv, &["arm"])["formula"], "y ~ arm + (1 | lot) + (1 | lot:q)");
}

#[test]
fn a_crossover_allows_for_period_when_its_sequences_differ_in_size() {
    let csv = table("subject,period,drug", 20, |row| {
        (format!("{},{},{}", row / 2 + 1, row % 2 + 1, ["a", "b"][(row + usize::from(row < 6)) % 2]), row / 2)
    });
    // Ten subjects give ten differences, less one each for drug and period.
    assert_near(&analyze(&csv, &["drug"])["anova"][0]["df_den"], 8.0, 1e-3);
}

#[test]
fn an_outcome_whose_values_are_all_about_as_common_is_not_adjusted_for() {
    let csv = table("arm,q", 3000, |row| {
        (format!("{},{}", ["a", "b"][row % 2], (5.0 * scatter(9000 + row)).floor()), row)
    });
    assert_eq!(analyze(&csv, &["arm"])["formula"], "y ~ arm");
}

#[test]
fn rounded_measurements_are_neither_counts_nor_proportions() {
    let rows = "a,0,210\na,55,230\na,90,250\na,12,205\nb,1,260\nb,60,220\nb,30,240\nb,8,215\n";
    let tool = |header: &str, response: &str| {
        let result =
            call(&format!("{header}\n{rows}"), "analyze", json!({"response": response, "factors": ["arm"]}));
        result["formula"].as_str().unwrap().to_owned() + " by " + result["model_tool"].as_str().unwrap()
    };
    assert_eq!(tool("arm,percent_dead,z", "percent_dead"), "percent_dead ~ arm by fit_linear_model");
    assert_eq!(tool("arm,foci,total_protein", "foci"), "foci ~ arm by fit_glm");
    assert_eq!(tool("arm,dead,total_cells", "dead"), "cbind(dead, total_cells - dead) ~ arm by fit_glm");
}

const NORMALISED: &str = "arm,y\nctrl,1\nctrl,1\nctrl,1\ndrug,1.5\ndrug,2.1\ndrug,1.7\n";

#[test]
fn a_control_normalised_to_one_gives_the_one_sample_test() {
    let result = analyze(NORMALISED, &["arm"]);
    // R: t.test(c(1.5, 2.1, 1.7), mu = 1)
    for row in [&result["anova"][0], &result["contrasts"][0]] {
        assert_near(&row["p_value"], 0.049067034816, 1e-9);
    }
    assert_near(&result["means"][0]["estimate"], 1.0, 1e-12);
    assert!(result["means"][0]["ci_low"].is_null(), "{result}");
}

#[test]
fn what_the_table_leaves_in_doubt_is_said() {
    let sexed = table("arm,sex", 10, |row| (["a,M", "b,F"][row / 5].into(), row));
    assert!(warning(&analyze(&sexed, &["arm"]), "confounded").is_object());
    let coded = table("q", 12, |row| ((row / 3 + 1).to_string(), row));
    assert!(warning(&analyze(&coded, &["q"]), "codes_as_amounts").is_object());
    let pooled =
        call(NORMALISED, "analyze", json!({"response": "y", "factors": ["arm"], "variances": "equal"}));
    assert!(warning(&pooled, "level_without_spread").is_object());

    let deaths = format!("arm,y\n{}{}b,0\n", "a,0\n".repeat(6), "b,1\n".repeat(5));
    let exact = follow(&deaths, warning(&analyze(&deaths, &["arm"]), "few_events"));
    // Twice the 6 ways in 792 that all five deaths fall in one arm.
    assert_near(&exact["p_value"], 12.0 / 792.0, 1e-9);
}

#[test]
fn with_an_empty_cell_each_factor_is_compared_where_it_can_be() {
    let csv = "g,t,y\na,x,1\na,x,3\na,z,6\na,z,8\nb,x,4\nb,x,6\n";
    let result = analyze(csv, &["g", "t"]);
    let estimates: Vec<f64> = result["contrasts"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|row| row["estimate"].as_f64())
        .map(f64::round)
        .collect();
    assert_eq!(estimates, [3.0, 5.0]);
}
