//! How often `analyze` and `fit_curve` find an effect that is not there, and how often their intervals
//! hold the truth. Prints a Markdown table, and fails if a rate is out of bounds.
//!
//! `calibrate [STUDIES] [PART OF A DESIGN'S NAME]`

mod designs;

use std::{ops::RangeInclusive, process::ExitCode, thread};

use designs::{AMBIGUOUS, DESIGNS, Design, Draw, TRUE_IC50, dose_response};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use yates_tools::Workspace;

const UNITS: [usize; 3] = [3, 5, 10];
const REJECTIONS: RangeInclusive<f64> = 3.0..=6.5;
const LEAST_COVERAGE: f64 = 93.0;

/// Of one study: whether the test rejects and whether the interval covers, for ours and then the naive analysis.
type Trial = [bool; 4];

fn call(csv: &str, tool: &str, arguments: Value) -> Value {
    let mut workspace = Workspace::new();
    workspace.load(csv.as_bytes(), "study.csv", None).unwrap();
    let result = workspace.execute_tool(tool, arguments);
    assert!(result.get("error").is_none(), "{result}\n{csv}");
    result
}

/// A test or an interval that is missing counts against us.
fn judge(test: &Value, interval: &Value, truth: f64) -> [bool; 2] {
    let covers = interval["ci_low"].as_f64().is_some_and(|low| low <= truth)
        && interval["ci_high"].as_f64().is_some_and(|high| truth <= high);
    [test["p_value"].as_f64().is_none_or(|p| p < 0.05), covers]
}

fn design_trial(design: &Design, draw: Draw) -> Trial {
    let (csv, (tool, arguments)) = (design.table(draw), design.naive_call());
    let (ours, naive) = (call(&csv, "analyze", design.question()), call(&csv, tool, arguments));
    // With several comparisons the intervals are simultaneous, so all of them must cover.
    let mut family = ours["contrasts"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["factor"] == design.factors[0] && row["by"].is_null());
    let all_cover = family.all(|row| judge(row, row, 0.0)[1]);
    let [naive_rejects, naive_covers] = judge(&naive["anova"][0], &naive["coefficients"][1], 0.0);
    [judge(&ours["anova"][0], &Value::Null, 0.0)[0], all_cover, naive_rejects, naive_covers]
}

fn curve_trial(draw: Draw) -> Trial {
    let csv = dose_response(draw);
    let [ours, naive] = [json!("day"), Value::Null].map(|replicate| {
        let result = call(&csv, "fit_curve", json!({"response": "viability", "x": "dose", "by": "compound", "model": "four_pl", "replicate": replicate}));
        let potency = result["parameters"].as_array().unwrap().iter().find(|row| row["term"] == "ec50").unwrap();
        judge(&result["comparisons"][0], potency, TRUE_IC50)
    });
    [ours[0], ours[1], naive[0], naive[1]]
}

/// In per cent. Each study has its own random stream, so the number of threads changes nothing.
fn rates(studies: u64, units: usize, trial: &(dyn Fn(Draw) -> Trial + Sync)) -> [f64; 4] {
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let share = |first: u64| -> Vec<Trial> {
        let draw = |study: u64| Draw::new(ChaCha8Rng::seed_from_u64(study << 8 | units as u64), units);
        (first..studies).step_by(threads).map(|study| trial(draw(study))).collect()
    };
    let trials: Vec<Trial> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads as u64).map(|first| scope.spawn(move || share(first))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    std::array::from_fn(|index| {
        100.0 * trials.iter().filter(|trial| trial[index]).count() as f64 / studies as f64
    })
}

/// Prints a design's rows, and returns whether they are all within bounds.
fn report(name: &str, is_exact: bool, studies: u64, trial: &(dyn Fn(Draw) -> Trial + Sync)) -> bool {
    let all = UNITS.map(|units| rates(studies, units, trial));
    let holds = all.iter().all(|[rejects, covers, ..]| {
        (REJECTIONS.contains(rejects) || !is_exact && rejects < REJECTIONS.start())
            && *covers >= LEAST_COVERAGE
    });
    let column = |index: usize| all.map(|rates| format!("{:.1}", rates[index])).join(" / ");
    let mark = if holds { "" } else { " (out of bounds)" };
    println!("| {name}{mark} | {} | {} | {} | {} |", column(0), column(1), column(2), column(3));
    holds
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let studies = arguments.first().map_or(10_000, |count| count.parse().expect("the number of studies"));
    let is_wanted = |name: &str| arguments.get(1).is_none_or(|part| name.contains(part));
    println!("{studies} studies each, at {UNITS:?} units an arm. All figures are per cent.\n");
    println!(
        "| Design | Yates rejects | Yates covers | Naive test rejects | Naive interval covers |\n| --- | --- | --- | --- | --- |"
    );
    let mut holds = true;
    for design in DESIGNS.iter().filter(|design| is_wanted(design.name)) {
        holds &= report(design.name, design.is_exact, studies, &|draw| design_trial(design, draw));
    }
    let curves = "Dose-response on several days";
    if is_wanted(curves) {
        holds &= report(curves, true, studies, &curve_trial);
    }
    if is_wanted(AMBIGUOUS.name) {
        report(AMBIGUOUS.name, true, studies, &|draw| design_trial(&AMBIGUOUS, draw));
    }
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
