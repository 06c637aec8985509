//! The named designs, against published tables and their defining properties.

use serde_json::{Value, json};
use yates_design::doe::{
    Built, DesignType, DesignType::*, Factor, Levels, ModelOrder, Polynomial, Recipe, Space,
};
use yates_stats::{Result, Unwatched};

fn factors(count: usize) -> Vec<Factor> {
    (0..count).map(|index| Factor { name: format!("x{index}"), levels: Levels::Range(0.1, 0.7) }).collect()
}

fn build(kind: DesignType, factors: Vec<Factor>, recipe: Value) -> Result<Built> {
    let space = Space::new(factors, &[], kind.is_mixture())?;
    serde_json::from_value::<Recipe>(recipe).unwrap().build(kind, space, 7, true, &Unwatched)
}

/// The cross-products of the columns of a model.
fn products(built: &Built, order: ModelOrder) -> nalgebra::DMatrix<f64> {
    let columns = Polynomial::new(built.design.space(), order).matrix(&built.design.coded());
    columns.transpose() * columns
}

/// Whether each main effect is orthogonal to every other column.
fn main_effects_are_clear(built: &Built, order: ModelOrder) -> bool {
    let products = products(built, order);
    (1..=built.design.space().factors.len())
        .all(|main| (0..products.ncols()).all(|other| other == main || products[(main, other)].abs() < 1e-9))
}

/// Each entry is the runs, the factors, and the words of length 3 to 8 that the 1993 catalogue's generators give.
#[test]
fn fractions_have_the_least_aberration_in_the_catalogue_of_chen_sun_and_wu() {
    let catalogue: Vec<(usize, usize, Vec<u64>)> =
        serde_json::from_str(include_str!("minimum_aberration.json")).unwrap();
    let differs = |(runs, count, pattern): &&(usize, usize, Vec<u64>)| {
        let built = build(FractionalFactorial, factors(*count), json!({"n_runs": runs})).unwrap();
        assert!(main_effects_are_clear(&built, ModelOrder::Linear));
        !built.fraction.unwrap().word_length_pattern.starts_with(pattern)
    };
    assert_eq!(catalogue.iter().filter(differs).collect::<Vec<_>>(), Vec::<&(usize, usize, Vec<u64>)>::new());
}

#[test]
fn a_fold_over_clears_the_main_effects() {
    let folded = build(FractionalFactorial, factors(7), json!({"n_runs": 8, "fold_over": "all"})).unwrap();
    assert!(main_effects_are_clear(&folded, ModelOrder::Interactions));
    assert_eq!(folded.fraction.unwrap().word_length_pattern, [0, 7, 0, 0, 0]);
    assert!(main_effects_are_clear(
        &build(PlackettBurman, factors(11), json!({"fold_over": "all"})).unwrap(),
        ModelOrder::Interactions
    ));
    let idle = build(FractionalFactorial, factors(4), json!({"n_runs": 8, "fold_over": "all"})).unwrap();
    assert!(idle.notes[0].contains("only repeats"));
}

#[test]
fn screening_designs_are_orthogonal_for_any_number_of_factors() {
    for count in 2..=63 {
        let built = build(PlackettBurman, factors(count), json!({})).unwrap();
        assert!(
            built.design.runs.len() == count / 4 * 4 + 4
                && main_effects_are_clear(&built, ModelOrder::Linear),
            "{count}"
        );
    }
    for count in 3..=20 {
        let built = build(DefinitiveScreening, factors(count), json!({})).unwrap();
        assert!(
            built.design.runs.len() == 2 * count.next_multiple_of(2) + 1
                && main_effects_are_clear(&built, ModelOrder::Quadratic),
            "{count}"
        );
    }
}

#[test]
fn blocks_of_a_factorial_take_no_main_effect_and_no_pair_where_that_can_be_avoided() {
    for (count, blocks, order) in [
        (3, 2, ModelOrder::Interactions),
        (5, 4, ModelOrder::Interactions),
        (6, 8, ModelOrder::Interactions),
        (4, 4, ModelOrder::Linear),
        (3, 4, ModelOrder::Linear),
    ] {
        let design = build(FullFactorial, factors(count), json!({"blocks": blocks})).unwrap().design;
        assert!(design.runs.is_sorted_by_key(|run| run.block));
        for block in design.coded().chunks(design.runs.len() / blocks) {
            let sums = Polynomial::new(design.space(), order).matrix(block).row_sum();
            assert!(sums.iter().skip(1).all(|sum| *sum == 0.0), "{count} factors in {blocks} blocks");
        }
    }
}

#[test]
fn no_design_leaves_its_bounds_by_default() {
    let kinds = [
        FullFactorial,
        FractionalFactorial,
        PlackettBurman,
        DefinitiveScreening,
        BoxBehnken,
        CentralComposite,
        LatinHypercube,
    ];
    for (kind, count) in kinds.into_iter().flat_map(|kind| (3..=7).map(move |count| (kind, count))) {
        let runs = build(kind, factors(count), json!({})).unwrap().design.runs;
        assert!(
            runs.iter().flat_map(|run| &run.settings).all(|setting| (0.1..=0.7).contains(setting)),
            "{kind:?} {count}"
        );
        assert!(runs.iter().zip(1..).all(|(run, number)| run.number == number));
    }
}

#[test]
fn blends_in_percent_add_up_to_a_hundred() {
    let component = |low: f64| Factor { name: format!("from {low}"), levels: Levels::Range(low, 100.0) };
    let runs =
        build(SimplexCentroid, [0.0, 10.0, 25.0].map(component).into(), json!({})).unwrap().design.runs;
    assert!(
        runs.len() == 7 && runs.iter().all(|run| (run.settings.iter().sum::<f64>() - 100.0).abs() < 1e-9)
    );
}

#[test]
fn a_constraint_must_be_one_linear_inequality() {
    let space = |text: &str| Space::new(factors(2), &[text.into()], false);
    let limited = space("0.9 ≥ 2 * X0 + x1").unwrap();
    assert!(limited.admits(&limited.code(&[0.2, 0.5])) && !limited.admits(&limited.code(&[0.2, 0.51])));
    for text in [
        "x0 * x1 <= 1",
        "x0^2 <= 1",
        "x0 + x1 = 1",
        "0 < x0 < 1",
        "x3 <= 1",
        "1 <= 2",
        "abs(x0 - 0.4) <= 0.1",
    ] {
        assert!(space(text).is_err(), "{text}");
    }
}
