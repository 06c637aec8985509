use yates_design::doe::{
    DesignType::*,
    Levels::{Numbers, Range},
    ModelOrder::*,
    Polynomial, Recipe,
    evaluate::Evaluation,
    optimal::augment,
};
use yates_stats::Unwatched;

use crate::{assert_near, build, cube, labels, recipe, space};

#[test]
fn orthogonal_designs_are_found_where_they_exist() {
    let mixed = space(&[labels(3), labels(3), labels(3), labels(3)], &[], false);
    let uneven = space(&[labels(4), Numbers(vec![1.0, 2.0, 8.0]), Range(0.0, 1.0), labels(2)], &[], false);
    let blocked = Recipe { blocks: Some(2), ..recipe(16, Interactions) };
    for (space, recipe) in [
        (mixed, recipe(9, Linear)),
        (uneven, recipe(8, Linear)),
        (cube(4), blocked),
        (cube(23), recipe(24, Linear)),
    ] {
        assert_near(Evaluation::new(&build(DOptimal, space, recipe)).unwrap().d_efficiency(), 100.0, 1e-9);
    }
}

/// The largest determinants of matrices of -1 and 1.
#[test]
fn saturated_designs_reach_the_known_determinants() {
    for (runs, determinant) in [(7, 576.0_f64), (10, 73_728.0), (11, 327_680.0)] {
        let found = Evaluation::new(&build(DOptimal, cube(runs - 1), recipe(runs, Linear))).unwrap();
        assert_near(found.d_efficiency(), 100.0 * determinant.powf(2.0 / runs as f64) / runs as f64, 1e-9);
    }
}

/// Kiefer (1961): the {q, 2} lattice is D-optimal for Scheffé's quadratic.
#[test]
fn a_mixture_gets_the_lattice() {
    let blend =
        space(&[Range(10.0, 100.0), Range(20.0, 100.0), Range(0.0, 100.0), Range(0.0, 100.0)], &[], true);
    let settings = |kind, runs| {
        let mut all: Vec<Vec<f64>> = build(kind, blend.clone(), recipe(runs, Quadratic))
            .runs
            .into_iter()
            .map(|run| run.settings)
            .collect();
        all.sort_by(|a, b| a.partial_cmp(b).unwrap());
        all
    };
    assert_eq!(settings(DOptimal, Some(10)), settings(SimplexLattice, None));
}

/// A quarter of the runs at each end and half in the middle, whose mean variance is 32/15.
#[test]
fn one_factor_gets_the_known_design_for_prediction() {
    let design = build(IOptimal, cube(1), recipe(12, Quadratic));
    assert_near(Evaluation::new(&design).unwrap().spv_mean().unwrap(), 32.0 / 15.0, 1e-9);
}

#[test]
fn tight_regions_get_round_settings_inside_them() {
    let flare = [Range(0.4, 0.6), Range(0.1, 0.5), Range(0.1, 0.5), Range(0.03, 0.08)];
    let trace = [Range(0.001, 0.004), Range(0.0, 0.02), Range(0.1, 0.7), Range(0.1, 0.8)];
    let spaces = [
        space(&flare, &["x1 <= 2 * x2"], true),
        space(&trace, &[], true),
        space(&vec![Range(0.0, 100.0); 6], &["x0 + x1 + x2 + x3 + x4 + x5 <= 30"], false),
        space(&[Range(0.0, 7.0), Numbers(vec![1.0, 2.0, 4.0])], &["x0 + x1 <= 8.5", "x0 >= x1"], false),
    ];
    for (space, kind) in spaces.into_iter().zip([DOptimal, IOptimal].into_iter().cycle()) {
        let design = build(kind, space.clone(), recipe(None, Quadratic));
        assert!(design.coded().iter().all(|point| space.admits(point)));
        for run in &design.runs {
            assert!(run.settings.iter().all(|setting| setting.to_string().len() <= 8), "{run:?}");
            assert_near(
                run.settings.iter().sum::<f64>(),
                space.mixture_total.unwrap_or(run.settings.iter().sum()),
                1e-12,
            );
        }
    }
}

#[test]
fn hard_factors_hold_still_in_a_whole_plot() {
    let recipe = Recipe { hard_to_change: vec!["x1".into()], whole_plots: Some(6), ..recipe(24, Quadratic) };
    let mut design = build(DOptimal, space(&vec![Range(0.0, 3.0); 3], &["x0 + x1 <= 5"], false), recipe);
    design.add_wave(
        augment(&design, &Polynomial::new(design.space(), design.outline.order), 8, 0, &Unwatched).unwrap(),
    );
    let plots: Vec<_> = design.runs.chunk_by(|a, b| a.whole_plot == b.whole_plot).collect();
    assert_eq!(plots.len(), 8);
    assert!(plots.iter().all(|plot| plot.iter().all(|run| run.settings[1] == plot[0].settings[1])));
    assert!(design.coded().iter().all(|point| design.space().admits(point)));
}

#[test]
fn augmenting_completes_a_half_fraction_or_mends_what_it_can() {
    let half = build(FractionalFactorial, cube(4), recipe(8, Interactions));
    let with = |count: usize| {
        let mut design = half.clone();
        design.add_wave(
            augment(&half, &Polynomial::new(half.space(), half.outline.order), count, 0, &Unwatched).unwrap(),
        );
        Evaluation::new(&design).unwrap()
    };
    assert_eq!([1, 2, 3].map(|count| with(count).shortfall()), [2, 1, 0]);
    assert_near(with(8).d_efficiency(), 100.0, 1e-9);
}

#[test]
fn a_search_can_be_cancelled_and_an_empty_region_is_refused() {
    let stop = |_: &str, _: Option<f64>| false;
    let error = recipe(20, Quadratic).build(DOptimal, cube(3), 0, true, &stop).err().unwrap();
    assert!(error.to_string().contains("cancelled"));
    let empty = space(&vec![Range(0.0, 1.0); 2], &["x0 + x1 >= 3"], false);
    let error = recipe(8, Linear).build(DOptimal, empty, 0, true, &Unwatched).err().unwrap();
    assert!(error.to_string().contains("meet all the constraints"));
}
