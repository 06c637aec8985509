//! The findings on model-labelled experiments, and the skeleton ANOVA against R's.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};
use yates_design::{
    Experiment, Skeleton,
    critique::{Severity, critique},
};

fn experiment(description: Value) -> Experiment {
    serde_json::from_value::<Experiment>(description).unwrap().checked().unwrap()
}

#[derive(Deserialize)]
struct Case {
    about: String,
    sound: bool,
    serious: BTreeSet<String>,
    lesser: BTreeSet<String>,
    experiment: Value,
}

fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("../../../tests/experiments/experiments.json")).unwrap()
}

#[test]
fn each_experiment_gets_its_findings_and_no_other_serious_one() {
    let mut misses = Vec::new();
    for case in cases() {
        let findings = critique(&experiment(case.experiment)).unwrap().findings;
        let codes = |serious: bool| -> BTreeSet<String> {
            findings
                .iter()
                .filter(|it| (it.severity == Severity::Serious) == serious)
                .map(|it| it.code.into())
                .collect()
        };
        if codes(true) != case.serious
            || !codes(false).is_superset(&case.lesser)
            || case.sound && !codes(true).is_empty()
        {
            misses.push(format!("{}: {findings:#?}", case.about));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn any_part_may_be_left_open_and_then_raises_no_new_serious_finding() {
    for case in cases().into_iter().filter(|case| case.sound) {
        for part in case.experiment.as_object().unwrap().keys().filter(|part| *part != "units") {
            let mut description = case.experiment.clone();
            description.as_object_mut().unwrap().remove(part);
            let review = critique(&experiment(description)).unwrap();
            let serious: Vec<_> =
                review.findings.iter().filter(|it| it.severity == Severity::Serious).collect();
            assert!(serious.is_empty(), "{} without {part}: {serious:?}", case.about);
        }
    }
    let empty = critique(&Experiment::default()).unwrap();
    assert!(empty.findings.is_empty() && empty.skeleton.is_none() && empty.questions.len() >= 4);
}

#[test]
fn low_power_names_the_n_that_r_does() {
    // power.t.test(n = 3, delta = 1, strict = TRUE) is 0.159, and power = 0.8 needs n = 16.7.
    let review = critique(&experiment(json!({
        "responses": [{"name": "y", "difference": 2, "sd": 2}],
        "units": [{"name": "mouse", "per_treatment": 3}],
        "treatments": [{"name": "diet", "levels": ["control", "fat"]}],
    })))
    .unwrap();
    let finding = review.findings.iter().find(|it| it.code == "low_power").unwrap();
    assert!(
        finding.message.ends_with("is 16%.") && finding.fix.starts_with("Use 17 mice to a group"),
        "{finding:?}"
    );
}

fn design(units: Value, treatments: &[(&str, usize, &str)]) -> Experiment {
    let treatment = |&(name, levels, unit): &(&str, usize, &str)| {
        let levels: Vec<String> = (0..levels).map(|level| format!("level {level}")).collect();
        let (unit, kind) =
            unit.strip_suffix(" over time").map_or((unit, "assigned"), |unit| (unit, "repeated"));
        json!({"name": name, "levels": levels, "applied_to": unit, "kind": kind})
    };
    experiment(json!({"units": units, "treatments": treatments.iter().map(treatment).collect::<Value>()}))
}

#[test]
fn the_classic_designs_have_the_strata_of_aov() {
    let top = |name: &str, count: usize| json!({"name": name, "count": count});
    let within = |name: &str, outer: &[&str]| json!({"name": name, "within": outer});
    let each = |name: &str, outer: &[&str], each: usize| json!({"name": name, "within": outer, "per_treatment": each});
    let several =
        |name: &str, outer: &str, count: usize| json!({"name": name, "within": [outer], "count": count});
    let (plot, subplot) = (within("plot", &["block"]), within("subplot", &["plot"]));
    let designs = BTreeMap::from([
        ("completely_randomised", design(json!([each("plot", &[], 5)]), &[("A", 4, "plot")])),
        (
            "factorial",
            design(json!([each("plot", &[], 3)]), &[("A", 2, "plot"), ("B", 3, "plot"), ("C", 2, "plot")]),
        ),
        ("complete_blocks", design(json!([top("block", 4), plot]), &[("A", 6, "plot")])),
        (
            "replicated_blocks",
            design(json!([top("block", 4), each("plot", &["block"], 2)]), &[("A", 3, "plot")]),
        ),
        (
            "latin_square",
            design(
                json!([top("row", 5), top("column", 5), within("plot", &["row", "column"])]),
                &[("A", 5, "plot")],
            ),
        ),
        (
            "split_plot",
            design(json!([top("block", 6), plot, subplot]), &[("A", 3, "plot"), ("B", 4, "subplot")]),
        ),
        (
            "split_split_plot",
            design(
                json!([top("block", 3), plot, subplot, within("patch", &["subplot"])]),
                &[("A", 2, "plot"), ("B", 3, "subplot"), ("C", 4, "patch")],
            ),
        ),
        (
            "strip_plot",
            design(
                json!([top("block", 4), within("row", &["block"]), within("column", &["block"])]),
                &[("A", 3, "row"), ("B", 4, "column")],
            ),
        ),
        (
            "nested",
            design(
                json!([each("cage", &[], 4), several("mouse", "cage", 3), several("cell", "mouse", 5)]),
                &[("A", 2, "cage")],
            ),
        ),
        (
            "repeated_measures",
            design(json!([each("mouse", &[], 6)]), &[("A", 3, "mouse"), ("B", 4, "mouse over time")]),
        ),
        (
            "crossover",
            design(json!([top("subject", 12), within("period", &["subject"])]), &[("A", 3, "period")]),
        ),
        (
            "wells_in_donors",
            design(json!([top("donor", 5), each("well", &["donor"], 3)]), &[("A", 4, "well")]),
        ),
    ]);
    type Strata = Vec<BTreeMap<String, usize>>;
    let expected: BTreeMap<String, Strata> =
        serde_json::from_str(include_str!("../../../tests/experiments/strata.json")).unwrap();
    assert_eq!(expected.len(), designs.len());
    for (name, mut from_r) in expected {
        let skeleton = Skeleton::of(&designs[name.as_str()]).unwrap();
        let mut ours: Strata = skeleton
            .strata
            .into_iter()
            .map(|it| it.terms.into_iter().chain([("Residuals".into(), it.residual_df)]).collect())
            .collect();
        ours.sort();
        from_r.sort();
        assert_eq!(ours, from_r, "{name}");
    }
}

#[test]
fn a_million_cells_add_only_residual_df() {
    let units = json!([{"name": "mouse", "per_treatment": 5}, {"name": "cell", "within": ["mouse"], "count": 100_000}]);
    let dfs: Vec<usize> = Skeleton::of(&design(units, &[("A", 2, "mouse")]))
        .unwrap()
        .sources()
        .iter()
        .map(|it| it.df)
        .collect();
    assert_eq!(dfs, [1, 8, 999_990]);
}

#[test]
fn blocks_given_apart_hold_whole_plots() {
    let mut split = design(
        json!([{"name": "plot", "per_treatment": 4}, {"name": "subplot", "within": ["plots"]}]),
        &[("A", 2, "plot"), ("B", 3, "subplot")],
    );
    split.blocks =
        serde_json::from_value(json!([{"name": "block", "count": 4, "arrangement": "balanced"}])).unwrap();
    assert_eq!(
        Skeleton::of(&split).unwrap().strata.iter().map(|it| it.residual_df).collect::<Vec<_>>(),
        [3, 3, 12]
    );
}

#[test]
fn loose_descriptions_are_read_as_meant() {
    let treatments = |dose: [&str; 3], week: Value| json!([{"name": "dose", "kind": "dose", "levels": dose, "applied_to": "mouse"}, week]);
    let mouse = json!({"name": "mouse", "per_treatment": 4});
    let loose = experiment(json!({
        "units": [mouse, {"name": "timepoint", "within": ["mice"]}],
        "treatments": treatments(["0", "0.1 mg/kg", "1mg/kg"], json!({"name": "week", "levels": ["1", "2"], "applied_to": "timepoint"})),
    }));
    let mut exact = experiment(json!({
        "units": [mouse],
        "treatments": treatments(["0", "0.1", "1"], json!({"name": "week", "levels": ["1", "2"], "applied_to": "mouse", "kind": "repeated"})),
    }));
    exact.treatments[0].dose_unit = Some("mg/kg".into());
    assert_eq!(loose, exact);
}
