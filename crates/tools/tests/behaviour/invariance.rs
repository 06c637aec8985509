//! Changes to a table that must not change what the tools conclude.

use rand::{Rng, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use serde_json::{Value, json};

use crate::workspace;

const COLUMNS: [&str; 11] =
    ["block", "plot", "arm", "diet", "x", "dose", "y", "count", "died", "time", "signal"];

type Rows = Vec<Vec<String>>;

/// An unbalanced split plot with several kinds of response.
fn study(seed: u64) -> Rows {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut rows = Vec::new();
    for (block, arm) in (0..6).flat_map(|block| (0..3).map(move |arm| (block, arm))) {
        let plot = f64::from(block % 3) + random.sample::<f64, _>(StandardNormal);
        for place in 0..random.random_range(6..9) {
            let [x, noise, error, luck]: [f64; 4] = std::array::from_fn(|_| random.sample(StandardNormal));
            let (y, dose) = (10.0 + f64::from(arm) + plot + x + noise, 4f64.powi(place - 3));
            let signal = 100.0 * dose / (dose + 0.5) + 4.0 * error;
            let numbers = [
                x,
                dose,
                y,
                (y / 5.0 + luck / 2.0).exp().round(),
                f64::from(luck + x > 0.0),
                (y / 4.0 + error).exp(),
                signal,
            ];
            let labels =
                [format!("b{block}"), format!("p{block}{arm}"), format!("a{arm}"), format!("d{}", place % 2)];
            rows.push(labels.into_iter().chain(numbers.map(|number| number.to_string())).collect());
        }
    }
    rows
}

fn steps() -> Vec<(&'static str, Value)> {
    vec![
        ("fit_mixed_model", json!({"formula": "y ~ arm * diet + x + (1 | block/plot)"})),
        ("marginal_means", json!({"result_id": "r1", "factors": ["diet"]})),
        ("check_assumptions", json!({"result_id": "r1"})),
        ("fit_mixed_model", json!({"formula": "y ~ arm + x + (x | plot)", "df_method": "kenward_roger"})),
        ("fit_linear_model", json!({"formula": "y ~ arm * diet + x", "vcov": "HC3"})),
        ("fit_linear_model", json!({"formula": "y ~ x", "absorb": ["plot", "diet"], "cluster": "block"})),
        ("fit_glm", json!({"formula": "count ~ arm + x", "family": "negative_binomial"})),
        ("fit_glm", json!({"formula": "count ~ arm + x + (1 | plot)", "family": "poisson"})),
        ("fit_glm", json!({"formula": "died ~ diet + x", "family": "binomial"})),
        ("anova_effect", json!({"response": "y", "factor": "arm"})),
        ("analyze", json!({"response": "y", "factors": ["arm", "diet"]})),
        ("analyze", json!({"response": "count", "factors": ["arm"]})),
        ("compare_groups", json!({"response": "y", "factor": "diet"})),
        ("compare_groups", json!({"response": "y", "factor": "arm", "method": "kruskal_wallis"})),
        ("test_association", json!({"x": "x", "y": "y", "method": "pearson"})),
        ("test_association", json!({"x": "arm", "y": "died", "method": "fisher"})),
        ("fit_curve", json!({"response": "signal", "x": "dose", "model": "four_pl", "by": "arm"})),
        ("fit_survival", json!({"time": "time", "event": "died", "factor": "diet", "covariates": ["x"]})),
    ]
}

fn results(header: &[&str], rows: &Rows) -> Vec<Value> {
    let lines: Vec<String> = rows.iter().map(|row| row.join(",")).collect();
    let mut workspace = workspace(&format!("{}\n{}\n", header.join(","), lines.join("\n")));
    let run = |(tool, arguments): (&str, Value)| {
        let result = workspace.execute_tool(tool, arguments);
        assert!(result.get("error").is_none(), "{result}");
        result
    };
    steps().into_iter().map(run).collect()
}

/// Every number of a result whose path is `wanted`. A row is named by its term, if it has one.
fn numbers(path: String, value: &Value, wanted: &dyn Fn(&str) -> bool) -> Vec<(String, f64)> {
    match value {
        Value::Number(number) if wanted(&path) => vec![(path, number.as_f64().unwrap())],
        Value::Object(fields) => {
            fields.iter().flat_map(|(name, field)| numbers(format!("{path}.{name}"), field, wanted)).collect()
        }
        Value::Array(rows) => rows
            .iter()
            .flat_map(|row| numbers(format!("{path}[{}]", row["term"].as_str().unwrap_or("")), row, wanted))
            .collect(),
        _ => Vec::new(),
    }
}

fn assert_unchanged(
    header: &[&str],
    change: impl Fn(&mut Rows, &mut ChaCha8Rng),
    wanted: impl Fn(&str) -> bool,
) {
    for seed in 0..3 {
        let mut rows = study(seed);
        let before = results(&COLUMNS, &rows);
        change(&mut rows, &mut ChaCha8Rng::seed_from_u64(seed));
        let mut compared = 0;
        for (before, after) in before.iter().zip(results(header, &rows)) {
            let [before, after] =
                [before, &after].map(|result| numbers(result["tool"].to_string(), result, &wanted));
            assert_eq!(before.len(), after.len(), "{before:?}\n{after:?}");
            for ((path, before), (_, after)) in before.iter().zip(&after) {
                assert!(
                    (before - after).abs() <= 1e-7 + 1e-4 * before.abs(),
                    "seed {seed}, {path}: {before} became {after}"
                );
                compared += 1;
            }
        }
        assert!(compared > 25);
    }
}

fn edit(rows: &mut Rows, column: &str, change: impl Fn(&str) -> String) {
    let index = COLUMNS.iter().position(|name| *name == column).unwrap();
    rows.iter_mut().for_each(|row| row[index] = change(&row[index]));
}

#[test]
fn shuffling_the_rows_changes_nothing() {
    assert_unchanged(&COLUMNS, |rows, random| rows.shuffle(random), |_| true);
}

#[test]
fn an_unused_half_empty_column_changes_nothing() {
    let add = |rows: &mut Rows, random: &mut ChaCha8Rng| {
        for row in rows {
            let filled = random.random_bool(0.5);
            row.extend(
                [format!("n{}", random.random_range(0..5)), random.random_range(1..4).to_string()]
                    .map(|cell| if filled { cell } else { String::new() }),
            );
        }
    };
    assert_unchanged(&[&COLUMNS[..], &["spare", "extra"]].concat(), add, |_| true);
}

#[test]
fn renaming_levels_in_the_same_order_changes_nothing() {
    let rename = |rows: &mut Rows, _: &mut ChaCha8Rng| {
        ["block", "plot", "arm", "diet"]
            .iter()
            .for_each(|column| edit(rows, column, |level| format!("Ünï {level}'s")))
    };
    assert_unchanged(&COLUMNS, rename, |_| true);
}

#[test]
fn reversing_the_levels_changes_no_test_of_a_term() {
    let reverse = |rows: &mut Rows, _: &mut ChaCha8Rng| {
        ["block", "plot", "arm", "diet"].iter().for_each(|column| {
            edit(rows, column, |level| format!("z{}", 99 - level[1..].parse::<u32>().unwrap()))
        });
    };
    let is_test = |path: &str| {
        path.contains(".anova[") && path.ends_with("statistic")
            || path.ends_with("\".p_value")
            || path.ends_with("log_rank.p_value")
    };
    assert_unchanged(&COLUMNS, reverse, is_test);
}

#[test]
fn new_units_and_origins_change_no_p_value() {
    let convert = |rows: &mut Rows, _: &mut ChaCha8Rng| {
        for (column, scale, shift) in [
            ("y", 1e-6, 5e-3),
            ("x", 86_400.0, 1.7e9),
            ("dose", 1e-9, 0.0),
            ("time", 24.0, 0.0),
            ("signal", 1e4, 0.0),
        ] {
            edit(rows, column, |cell| (cell.parse::<f64>().unwrap() * scale + shift).to_string());
        }
    };
    // Whether an intercept or a mean is zero does depend on the origin.
    assert_unchanged(&COLUMNS, convert, |path| {
        path.ends_with("p_value")
            && !path.contains("[Intercept]")
            && !path.contains("means[")
            && !path.contains("absolute_ec50")
    });
}
