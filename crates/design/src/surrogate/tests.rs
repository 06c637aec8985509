use nalgebra::DVector;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use yates_stats::Unwatched;

use super::{kernel::Kernel, process::Parameters, tuning::Posterior, *};
use crate::doe::{Factor, Levels};

fn square() -> Space {
    let factor = |name: &str| Factor { name: name.into(), levels: Levels::Range(-1.0, 1.0) };
    Space::new(vec![factor("a"), factor("b")], &[], false).unwrap()
}

fn eight_runs() -> Observations {
    let points = [
        [-1.0, -1.0],
        [1.0, -0.8],
        [-0.7, 1.0],
        [0.9, 0.9],
        [0.0, 0.0],
        [0.3, -0.4],
        [-0.5, 0.2],
        [0.0, 0.0],
    ];
    let values = vec![3.1, 5.2, 4.4, 2.0, 7.3, 6.8, 6.1, 7.0];
    Observations {
        rows: (0..8).collect(),
        points: points.map(Vec::from).into(),
        values,
        groupings: Vec::new(),
    }
}

fn in_blocks() -> Observations {
    let blocks = Grouping { name: "block", codes: vec![1, 1, 2, 2, 1, 2, 1, 2], is_planned: true };
    Observations { groupings: vec![blocks], ..eight_runs() }
}

#[track_caller]
fn assert_close<const N: usize>(found: [f64; N], expected: [f64; N]) {
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{found:?} is not {expected:?}");
}

/// scikit-learn 1.9: `ConstantKernel(1) + 0.8 * Matern([0.7, 1.6], nu=2.5) + 0.3 * DotProduct(0)` with `alpha=0.03`,
/// on the standardised results. Runs were left out, and added with `alpha=0.003`, by fitting again.
#[test]
fn the_process_agrees_with_scikit_learn() {
    let (axes, seen) = (Axes::of(&square()), eight_runs());
    let kernel = Kernel {
        rates: vec![1.0 / 0.49, 1.0 / 2.56],
        variance: 0.8,
        additive: 0.0,
        trends: [0.2, 0.0, 0.0, 0.0],
    };
    let parameters =
        Parameters { kernel, noise: 0.03, offsets: Vec::new(), warp: Warp::new(&seen.values, 1.0) };
    let mut process = Process::new(&axes, &seen, &pairs(&axes, &seen), parameters).unwrap();
    let both = |belief: Belief| [belief.mean, belief.sd];
    assert_close(both(process.predict(&[0.2, 0.5])), [0.315_706_937_093_557_9, 0.386_150_692_627_974_63]);
    assert_close(both(process.predict(&[-1.0, 1.0])), [-0.850_443_143_911_395_1, 0.469_047_927_073_851_46]);
    let left_out = process.left_out(&seen.values);
    assert_close(both(left_out[0].belief), [0.936_324_972_086_258_8, 1.010_926_784_793_763_5]);
    assert_close(both(left_out[4].belief), [0.883_033_554_835_825_5, 0.233_715_930_344_005_6]);
    process.expect(&[0.4, 0.6]);
    assert_close(both(process.predict(&[0.2, 0.5])), [0.315_706_937_093_557_9, 0.17340109769626774]);
}

/// R: `rstandard(type = "pred")` and `rstudent` of `lm(y ~ a + b + block)`, and `predict` of `lm(y ~ a + b)`.
#[test]
fn the_polynomial_agrees_with_r() {
    let options = Options { order: Some(ModelOrder::Linear), may_warp: false, prefers_polynomial: true };
    let fit = |seen| Surrogate::fit(&square(), seen, options, &Unwatched).unwrap();
    let checked = fit(in_blocks()).calibration;
    assert_close([checked.rmse, checked.rmse_standardized], [4.014_109_107_24, 1.833_747_005_09]);
    let Interval { estimate, ci_low, ci_high } = fit(eight_runs()).interval(&[0.2, 0.5], 0.95);
    assert_close([estimate, ci_low, ci_high], [4.944_291_380_85, -1.389_502_411_31, 11.278_085_173]);
}

#[test]
fn the_gradient_is_that_of_the_posterior() {
    let (axes, seen) = (Axes::of(&square()), in_blocks());
    let (pairs, mut random) = (pairs(&axes, &seen), ChaCha8Rng::seed_from_u64(1));
    let posterior = Posterior::new(&axes, &seen, &pairs, true);
    let at = DVector::from_fn(posterior.priors.len(), |_, _| random.random_range(-1.5..0.5));
    for (place, slope) in posterior.evaluate(&at).unwrap().1.iter().enumerate() {
        let value = |step: f64| {
            posterior
                .evaluate(&at.map_with_location(|row, _, it| it + step * f64::from(row == place)))
                .unwrap()
                .0
        };
        assert!(((value(1e-5) - value(-1e-5)) / 2e-5 - slope).abs() < 1e-6, "entry {place}");
    }
}

#[test]
fn a_warp_is_undone_and_knows_its_slope() {
    for (power, value) in [(0.1, -40.0), (0.1, 90.0), (1.0, 3.0), (1.9, -40.0), (1.9, 6.0)] {
        let warp = Warp::new(&eight_runs().values, power);
        assert_close([warp.undo(warp.apply(value))], [value]);
        let slope = (warp.apply(value + 1e-4) - warp.apply(value - 1e-4)) / 2e-4;
        assert!((slope.ln() - warp.log_slope(value)).abs() < 1e-6);
    }
}

#[test]
fn differences_between_blocks_alone_are_no_signal() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let points: Vec<Vec<f64>> =
        (0..24).map(|run| vec![f64::from(run) / 12.0 - 1.0, random.random_range(-1.0..1.0)]).collect();
    let values = (0..24).map(|run| f64::from(run / 8) * 10.0 + random.random::<f64>()).collect();
    let mut seen = Observations { rows: (0..24).collect(), points, values, groupings: Vec::new() };
    assert!(noise_p_value(&square(), &seen, &Unwatched).unwrap() < 0.01);
    seen.groupings.push(Grouping {
        name: "block",
        codes: (0..24).map(|run| run / 8).collect(),
        is_planned: true,
    });
    assert!(noise_p_value(&square(), &seen, &Unwatched).unwrap() > 0.05);
}
