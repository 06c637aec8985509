//! The distributions against the grid that `tests/distributions/generate.py` writes.

use nalgebra::DMatrix;
use wasm_bindgen_test::wasm_bindgen_test;
use yates_stats::{
    distributions::{dunnett::MaxT, *},
    solve::root,
};

// The driver gives up on a page whose main thread is busy for 30 seconds.
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_dedicated_worker);

const GRID: &str = include_str!("../../../tests/distributions/grid.csv");
const TOLERANCE: f64 = 1e-8;
/// Absolute, for correlations that have to be sampled.
const SAMPLING_TOLERANCE: f64 = 2e-5;

#[derive(Debug)]
struct Point {
    parameters: Vec<f64>,
    x: f64,
    lower: f64,
    upper: f64,
}

fn points(distribution: &str) -> Vec<Point> {
    let number = |text: &str| text.parse::<f64>().unwrap();
    let rows =
        GRID.lines().map(|line| line.split(',').collect::<Vec<_>>()).filter(|row| row[0] == distribution);
    let points: Vec<Point> = rows
        .map(|row| Point {
            parameters: row[1].split(' ').map(number).collect(),
            x: number(row[2]),
            lower: number(row[3]),
            upper: number(row[4]),
        })
        .collect();
    assert!(!points.is_empty(), "the grid has no {distribution}");
    points
}

type Function = fn(f64, &[f64]) -> f64;

struct Family {
    name: &'static str,
    cdf: Function,
    sf: Function,
    quantile: Function,
    upper_quantile: Option<Function>,
}

macro_rules! family {
    ($name:ident($($index:literal),*)) => {
        Family {
            name: stringify!($name),
            cdf: |x, _given| $name::cdf(x, $(_given[$index]),*),
            sf: |x, _given| $name::sf(x, $(_given[$index]),*),
            quantile: |p, _given| $name::quantile(p, $(_given[$index]),*),
            upper_quantile: None,
        }
    };
}

fn families() -> [Family; 9] {
    [
        family!(normal()),
        family!(t(0)),
        Family {
            upper_quantile: Some(|p, df| chi_square::upper_quantile(p, df[0])),
            ..family!(chi_square(0))
        },
        Family { upper_quantile: Some(|p, df| f::upper_quantile(p, df[0], df[1])), ..family!(f(0, 1)) },
        family!(beta(0, 1)),
        family!(noncentral_t(0, 1)),
        family!(noncentral_f(0, 1, 2)),
        family!(noncentral_chi_square(0, 1)),
        family!(studentized_range(0, 1)),
    ]
}

/// Prints the worst error, which `--nocapture` shows, and fails if it is over `tolerance`.
fn assert_worst(what: &str, errors: Vec<(f64, &Point)>, tolerance: f64) {
    let (error, point) = errors.iter().max_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).unwrap();
    println!("{what}: worst of {} is {:.1e}", errors.len(), error.abs());
    assert!(error.abs() <= tolerance, "{what} is off by {error:e} at {point:?}");
}

/// `1 - p` keeps ten digits of an upper tail this large.
fn has_usable_complement(point: &Point) -> bool {
    point.upper > 1e-5
}

#[wasm_bindgen_test(unsupported = test)]
fn tails_match_the_grid() {
    for Family { name, cdf, sf, .. } in families() {
        let points = points(name);
        let errors = points.iter().flat_map(|point| {
            let Point { parameters, x, lower, upper } = point;
            [(cdf(*x, parameters) / lower - 1.0, point), (sf(*x, parameters) / upper - 1.0, point)]
        });
        assert_worst(&format!("{name} tails"), errors.collect(), TOLERANCE);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn quantiles_match_the_grid() {
    for Family { name, quantile, upper_quantile, .. } in families() {
        let points = points(name);
        let errors = points.iter().filter_map(|point| {
            let found = match upper_quantile {
                Some(upper_quantile) if point.upper < 0.5 => upper_quantile(point.upper, &point.parameters),
                _ if has_usable_complement(point) => quantile(point.lower, &point.parameters),
                _ => return None,
            };
            Some((found / point.x - 1.0, point))
        });
        assert_worst(&format!("{name} quantiles"), errors.collect(), TOLERANCE);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn dunnett_matches_the_grid() {
    let points = points("dunnett");
    let mut errors = Vec::new();
    for design in points.chunk_by(|a, b| a.parameters[1..] == b.parameters[1..]) {
        let (control, sizes) = (design[0].parameters[1], &design[0].parameters[2..]);
        // Turning a comparison round changes nothing in a two-sided test.
        let loading = |i: usize| (sizes[i] / (sizes[i] + control)).sqrt() * if i == 1 { -1.0 } else { 1.0 };
        let max_t = MaxT::new(&correlation(sizes.len(), |i, j| loading(i) * loading(j)));
        for point in design {
            let df = point.parameters[0];
            errors.push((max_t.sf(point.x, df) / point.upper - 1.0, point));
            if has_usable_complement(point) {
                errors.push((max_t.quantile(point.lower, df) / point.x - 1.0, point));
            }
        }
    }
    assert_worst("dunnett", errors, TOLERANCE);
}

#[wasm_bindgen_test(unsupported = test)]
fn any_correlation_matches_the_grid() {
    let points = points("max_t");
    let mut errors = Vec::new();
    for family in points.chunk_by(|a, b| a.parameters[1..] == b.parameters[1..]) {
        let entries = &family[0].parameters[1..];
        let max_t =
            MaxT::new(&DMatrix::from_row_slice(entries.len().isqrt(), entries.len().isqrt(), entries));
        errors
            .extend(family.iter().map(|point| (max_t.sf(point.x, point.parameters[0]) - point.upper, point)));
    }
    assert_worst("any correlation", errors, SAMPLING_TOLERANCE);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_large_family_near_one_factor_form_matches_mvtnorm() {
    let max_t = MaxT::new(&correlation(18, |i, j| 0.5 + 0.005 * (((i + 1) * (j + 1)) as f64).cos()));
    // R's pmvt, whose own error is 5e-5.
    assert!((max_t.sf(2.5, 30.0) - 0.168_267).abs() < 1e-4);
}

#[wasm_bindgen_test(unsupported = test)]
fn the_singular_family_of_all_pairs_is_tukeys() {
    let pairs = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)];
    let weight = |pair: usize, group| f64::from(pairs[pair].0 == group) - f64::from(pairs[pair].1 == group);
    let max_t = MaxT::new(&correlation(6, |i, j| {
        (0..4).map(|group| weight(i, group) * weight(j, group) / 2.0).sum()
    }));
    for (q, df) in [(0.7, 5.0), (1.5, 40.0), (2.6, 12.0), (4.0, f64::INFINITY), (9.0, 200.0)] {
        let (got, want) = (max_t.sf(q, df), studentized_range::sf(q * 2_f64.sqrt(), 4.0, df));
        assert!((got - want).abs() < SAMPLING_TOLERANCE.min(0.01 * want), "{got} for {want} at {q}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn copies_of_one_statistic_are_t_and_independent_ones_multiply() {
    for size in [1, 2, 5] {
        let copies = MaxT::new(&correlation(size, |_, _| 1.0)).sf(2.0, 7.0);
        assert!((copies / t::two_sided(2.0, 7.0) - 1.0).abs() < TOLERANCE, "{size} copies: {copies}");
        let independent = MaxT::new(&correlation(size, |_, _| 0.0)).sf(2.0, f64::INFINITY);
        let want = 1.0 - (1.0 - 2.0 * normal::sf(2.0)).powi(size as i32);
        assert!((independent / want - 1.0).abs() < TOLERANCE, "{size} independent: {independent}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn what_is_no_correlation_gives_nan() {
    for matrix in [
        correlation(3, |_, _| -0.9),
        correlation(2, |_, _| f64::NAN),
        correlation(0, |_, _| 0.0),
        DMatrix::zeros(2, 3),
    ] {
        let max_t = MaxT::new(&matrix);
        assert!(max_t.sf(2.0, 5.0).is_nan() && max_t.quantile(0.95, 5.0).is_nan(), "{matrix}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn ends_are_exact_and_bad_arguments_give_nan() {
    for Family { name, cdf, sf, quantile, .. } in families() {
        let good = [3.0, 5.0, 2.0];
        let least = if ["normal", "t", "noncentral_t"].contains(&name) { f64::NEG_INFINITY } else { 0.0 };
        let most = if name == "beta" { 1.0 } else { f64::INFINITY };
        assert_eq!([quantile(0.0, &good), quantile(1.0, &good)], [least, most], "{name}");
        assert_eq!([cdf(least, &good), cdf(least - 1.0, &good), sf(most, &good)], [0.0; 3], "{name}");
        let mut answers = vec![cdf(f64::NAN, &good), sf(f64::NAN, &good)];
        answers.extend([f64::NAN, -0.1, 1.1].map(|p| quantile(p, &good)));
        for bad in [f64::NAN, 0.0, -1.0].into_iter().filter(|_| name != "normal") {
            answers.extend([cdf, sf, quantile].map(|function| function(0.5, &[bad, 5.0, 2.0])));
        }
        assert!(answers.iter().all(|answer| answer.is_nan()), "{name}: {answers:?}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn extreme_arguments_give_a_probability_or_nan() {
    let extremes = [1e-300, 1e-3, 4.0, 1e13, 1e300, f64::INFINITY];
    for Family { name, sf, .. } in families() {
        for a in extremes {
            for (x, b) in extremes.into_iter().flat_map(|x| extremes.map(|b| (x, b))) {
                let p = sf(x, &[a, b, 4.0]);
                assert!(p.is_nan() || (0.0..=1.0).contains(&p), "{name}({x}, {a}, {b}) is {p}");
            }
        }
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn roots_are_found_at_ends_steps_and_any_scale() {
    assert_eq!(root(|x| x - 1.0, 1.0, 2.0), 1.0);
    assert!((root(|x| if x < 0.3 { 1.0 } else { -1.0 }, 0.0, 1.0) - 0.3).abs() < 1e-15);
    assert!((root(|x| x.ln() + 400.0, 0.0, 1e9) / (-400_f64).exp() - 1.0).abs() < 1e-12);
    assert!(root(|x| if x.abs() < 0.5 { f64::NAN } else { x }, -1.0, 1.0).is_nan());
}

fn correlation(size: usize, entry: impl Fn(usize, usize) -> f64) -> DMatrix<f64> {
    DMatrix::from_fn(size, size, |i, j| if i == j { 1.0 } else { entry(i, j) })
}
