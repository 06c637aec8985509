use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::{Aim, Undominated, is_on_front, rounded};
use crate::{
    doe::{Factor, Levels, Space},
    surrogate::Belief,
};

const DRAWS: usize = 40_000;

fn mean_of(mut draw: impl FnMut(&mut ChaCha8Rng) -> f64) -> f64 {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    (0..DRAWS).map(|_| draw(&mut random)).sum::<f64>() / DRAWS as f64
}

fn sample(belief: Belief, random: &mut ChaCha8Rng) -> f64 {
    belief.mean + belief.sd * random.sample::<f64, _>(StandardNormal)
}

#[test]
fn each_aim_agrees_with_simulation() {
    let (belief, bar) = (Belief { mean: 0.3, sd: 0.5 }, -0.45);
    for aim in [Aim::Far(1.0), Aim::Far(-1.0), Aim::Near(0.6), Aim::Near(-0.2)] {
        let simulated = |of: &dyn Fn(f64) -> f64| mean_of(|random| of(aim.merit(sample(belief, random))));
        assert!((aim.expected(belief) - simulated(&|merit| merit)).abs() < 0.01, "{aim:?}");
        assert!(
            (aim.excess(belief, bar) - simulated(&|merit| (merit - bar).max(0.0))).abs() < 0.01,
            "{aim:?}"
        );
        assert!(
            (aim.chance(belief, bar) - simulated(&|merit| f64::from(merit > bar))).abs() < 0.01,
            "{aim:?}"
        );
    }
}

#[test]
fn the_hypervolume_counts_the_cells_that_are_dominated() {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    for _ in 0..20 {
        let points: Vec<Vec<f64>> =
            (0..9).map(|_| (0..3).map(|_| random.random_range(-1..8).into()).collect()).collect();
        let is_dominated = |cell: &i32| {
            points.iter().any(|point| {
                point.iter().zip([cell % 6, cell / 6 % 6, cell / 36]).all(|(&top, low)| top > low.into())
            })
        };
        assert_eq!(
            Undominated::new(&[6.0; 3], &points).hypervolume,
            (0..216).filter(is_dominated).count() as f64
        );
    }
    let points = [[1.0, 3.0], [1.0, 2.0], [2.0, 1.0], [2.0, 1.0]].map(Vec::from);
    assert_eq!([0, 1, 2, 3].map(|place| is_on_front(&points, place)), [true, false, true, true]);
}

#[test]
fn the_expected_hypervolume_agrees_with_simulation() {
    let points = [[0.9, 0.2, 0.5], [0.4, 0.7, 0.6], [0.2, 0.3, 0.9]].map(Vec::from);
    let region = Undominated::new(&[f64::INFINITY, 1.0, f64::INFINITY], &points);
    let beliefs = [(0.6, 0.3), (0.8, 0.4), (0.5, 0.2)].map(|(mean, sd)| Belief { mean, sd });
    let simulated = mean_of(|random| {
        let mut grown = region.clone();
        grown.add(&beliefs.map(|belief| sample(belief, random)));
        grown.hypervolume - region.hypervolume
    });
    let exact = region.expected_gain(|goal, bar| Aim::Far(1.0).excess(beliefs[goal], bar));
    assert!((exact / simulated - 1.0).abs() < 0.03, "{exact} and {simulated}");
}

#[test]
fn rounding_keeps_to_bounds_constraints_and_totals() {
    let space = |bounds: &[(f64, f64)], constraints: &[String], is_mixture| {
        let factors = bounds
            .iter()
            .zip(["a", "b", "c"])
            .map(|(&(low, high), name)| Factor { name: name.into(), levels: Levels::Range(low, high) });
        Space::new(factors.collect(), constraints, is_mixture).unwrap()
    };
    let round = |space: &Space, natural: &[f64]| rounded(space, &space.code(natural));
    let open = space(&[(150.0, 200.0), (0.001, 0.005), (1.23456, 9.0)], &[], false);
    assert_eq!(round(&open, &[186.7241, 0.003_806_27, 1.23456]), [186.7, 0.00381, 1.23456]);
    let limited = space(&[(0.0, 50.0), (0.0, 50.0)], &["2 * a + b <= 90".into()], false);
    assert_eq!(round(&limited, &[30.06, 29.88]), [30.0, 29.9]);
    assert_eq!(round(&space(&[(0.0, 1.0); 3], &[], true), &[1.0 / 3.0; 3]), [0.334, 0.333, 0.333]);
}
