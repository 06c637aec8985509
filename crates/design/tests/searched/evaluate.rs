use nalgebra::DVector;
use yates_design::doe::{
    Design,
    DesignType::*,
    Levels::{Numbers, Range},
    ModelOrder::*,
    Polynomial, Recipe,
    evaluate::{Aliases, Assumptions, Certainty, Evaluation},
};

use crate::{assert_near, build, cube, labels, recipe, space};

/// Straight from the definition, at every combination of these coded settings that the space admits.
fn variances(design: &Design, axes: &[Vec<f64>]) -> Vec<f64> {
    let model = Polynomial::new(design.space(), design.outline.order);
    let rows = model.matrix(&design.coded());
    let inverse = rows.tr_mul(&rows).try_inverse().unwrap() * design.runs.len() as f64;
    let extended = |points: Vec<Vec<f64>>, axis: &Vec<f64>| {
        points.iter().flat_map(|point| axis.iter().map(move |&it| [&point[..], &[it]].concat())).collect()
    };
    let mut points = axes.iter().fold(vec![Vec::new()], extended);
    if design.space().is_mixture() {
        points.iter_mut().for_each(|point| point.push(1.0 - point.iter().sum::<f64>()));
    }
    let variance = |point: &Vec<f64>| {
        let row = DVector::from_iterator(model.n_columns(), model.row(point));
        (&inverse * &row).dot(&row)
    };
    points.iter().filter(|point| design.space().admits(point)).map(variance).collect()
}

fn steps(low: f64, high: f64, count: u32) -> Vec<f64> {
    (0..=count).map(|step| low + (high - low) * f64::from(step) / f64::from(count)).collect()
}

#[test]
fn the_largest_variance_over_corners_and_labels_is_exact() {
    let mut levels = vec![Range(0.0, 1.0); 6];
    levels.extend([labels(3), Numbers(vec![1.0, 2.0, 5.0])]);
    let design = build(LatinHypercube, space(&levels, &[], false), recipe(70, Interactions));
    let mut axes = vec![vec![-1.0, 1.0]; 6];
    axes.extend([vec![0.0, 1.0, 2.0], vec![-1.0, -0.5, 1.0]]);
    let found = Evaluation::new(&design).unwrap().efficiencies().unwrap();
    assert_near(found.spv_max, variances(&design, &axes).into_iter().fold(0.0, f64::max), 1e-8);
    assert_eq!(found.spv_max_method, Some(Certainty::Exact));
}

#[test]
fn extremes_and_means_agree_with_a_fine_grid() {
    let (range, share) = (Range(0.0, 10.0), Range(0.0, 1.0));
    let discrete = space(&[range.clone(), labels(3), Numbers(vec![1.0, 2.0, 5.0])], &[], false);
    let cut = space(&[range.clone(), range], &["x0 + 2 * x1 <= 21", "x0 + x1 >= 4"], false);
    let blend = space(&[share.clone(), share.clone(), share.clone()], &[], true);
    let capped = space(&[Range(0.0, 0.6), Range(0.0, 0.5), share], &[], true);
    let cases = [
        (discrete, vec![steps(-1.0, 1.0, 1000), vec![0.0, 1.0, 2.0], vec![-1.0, -0.5, 1.0]], 3e-3),
        (cut, vec![steps(-1.0, 1.0, 200); 2], 0.02),
        (blend, vec![steps(0.0, 1.0, 250); 2], 0.02),
        (capped, vec![steps(0.0, 1.0, 250); 2], 0.02),
    ];
    for (space, axes, tolerance) in cases {
        let mut design = build(DOptimal, space, recipe(None, Quadratic));
        design.runs.remove(0);
        let (found, all) =
            (Evaluation::new(&design).unwrap().efficiencies().unwrap(), variances(&design, &axes));
        assert_near(found.spv_max, all.iter().copied().fold(0.0, f64::max), 1e-3);
        assert_near(found.spv_min, all.iter().copied().fold(f64::MAX, f64::min), 1e-3);
        assert_near(found.spv_mean, all.iter().sum::<f64>() / all.len() as f64, tolerance);
    }
}

#[test]
fn a_hard_factor_is_tested_against_whole_plots() {
    let recipe =
        Recipe { hard_to_change: vec!["x0".into()], replicates: Some(3), ..recipe(None, Interactions) };
    let power = Evaluation::new(&build(SplitPlot, cube(3), recipe)).unwrap().power(Assumptions::default());
    // Six plots of four. R: pf(qf(.95, 1, 4), 1, 4, 24 / 5, FALSE), and with 13 df and 24.
    assert_eq!((power[0].df, power[0].whole_plot, power[1].df, power[3].whole_plot), (4, true, 13, false));
    assert_near(power[0].power, 0.38862498, 1e-6);
    assert_near(power[1].power, 0.99465211, 1e-6);
}

#[test]
fn labels_are_tested_together_and_blocks_cost_their_df() {
    let recipe = Recipe { blocks: Some(4), ..Recipe::default() };
    let evaluation =
        Evaluation::new(&build(RandomizedBlocks, space(&[labels(3)], &[], false), recipe)).unwrap();
    assert_near(evaluation.d_efficiency(), 100.0, 1e-10);
    assert_near(evaluation.vif()[0].vif, 1.0, 1e-10);
    // Means of -1, 0 and 1, four times each. R: pf(qf(.95, 2, 6), 2, 6, 8, FALSE).
    assert_near(evaluation.power(Assumptions::default())[0].power, 0.48578491, 1e-6);
}

#[test]
fn a_component_is_tested_across_the_range_that_it_has() {
    // Two components are one factor in disguise, however narrow their bounds.
    let blend = space(&[Range(0.0, 0.2), Range(0.0, 1.0)], &[], true);
    let power = |space| {
        let evaluation = Evaluation::new(&build(DOptimal, space, recipe(9, Quadratic))).unwrap();
        evaluation.power(Assumptions::default()).into_iter().map(|it| it.power.unwrap()).collect::<Vec<_>>()
    };
    let (mixed, plain) = (power(blend), power(cube(1)));
    assert_near(mixed[0], plain[0], 1e-6);
    assert_near(mixed[2], plain[1], 1e-6);
}

#[test]
fn terms_lost_to_blocks_or_aliases_are_named() {
    let blocked = build(FullFactorial, cube(3), Recipe { blocks: Some(4), ..recipe(None, Interactions) });
    assert_eq!(Evaluation::new(&blocked).unwrap().lost_terms(), ["x0:x1", "x0:x2", "x1:x2"]);
    let half = build(FractionalFactorial, cube(4), recipe(8, Interactions));
    assert_eq!(Evaluation::new(&half).unwrap().lost_terms(), ["x1:x2", "x1:x3", "x2:x3"]);
    let aliases = Aliases::of(&half).pairs;
    assert_eq!(
        aliases.iter().map(|it| it.aliased_with.as_str()).collect::<Vec<_>>(),
        ["x2:x3", "x1:x3", "x1:x2"]
    );
}
