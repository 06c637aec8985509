//! How often the analysis of a design finds what is not there, and whether its best settings are the best.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use yates_design::doe::{
    Design, DesignType,
    DesignType::*,
    Factor, Goal, Levels, Recipe, Response, Space,
    analysis::{Analysis, Best, Verdict, profiler},
};
use yates_stats::Unwatched;

fn space(count: usize, low: f64, constraints: &[&str]) -> Space {
    let factors =
        ('A'..).take(count).map(|name| Factor { name: name.into(), levels: Levels::Range(low, 1.0) });
    let constraints: Vec<String> = constraints.iter().map(|&it| it.into()).collect();
    Space::new(factors.collect(), &constraints, low == 0.0).unwrap()
}

fn design(kind: DesignType, count: usize, recipe: Recipe) -> Design {
    let space = space(count, if kind.is_mixture() { 0.0 } else { -1.0 }, &[]);
    recipe.build(kind, space, 0, false, &Unwatched).unwrap().design
}

/// Runs and whole plots each add noise with an SD of 1.
fn fill(design: &mut Design, truth: impl Fn(&[f64]) -> f64, random: &mut impl Rng) {
    let plots: Vec<f64> = design.runs.iter().map(|_| random.sample(StandardNormal)).collect();
    let values = design.runs.iter().map(|run| {
        truth(&run.settings)
            + run.whole_plot.map_or(0.0, |it| plots[it as usize])
            + random.sample::<f64, _>(StandardNormal)
    });
    design.responses = vec![Response { name: "y".into(), values: values.collect() }];
}

/// Of pure noise: the share of terms that are active, and of analyses that see a signal. Then, with
/// coefficients of 3 on A, B and A:B, the share of analyses that find both A and B.
fn rates(mut design: Design, failed: usize, trials: usize) -> [f64; 3] {
    let (mut random, mut sums) = (ChaCha8Rng::seed_from_u64(1), [0.0; 3]);
    for _ in 0..trials {
        let [noise, signal] = [0.0, 3.0].map(|size| {
            fill(&mut design, |x| size * (x[0] + x[1] + x[0] * x[1]), &mut random);
            design.responses[0].values[..failed].fill(f64::NAN);
            Analysis::of(&design, 0, None, 0.95, &Unwatched).unwrap()
        });
        sums[0] += noise.effects.iter().filter(|it| it.active).count() as f64 / noise.effects.len() as f64;
        sums[1] += f64::from(noise.verdict != Verdict::Noise);
        sums[2] += f64::from(signal.findings().filter(|it| it.term == "A" || it.term == "B").count() == 2);
    }
    sums.map(|sum| sum / trials as f64)
}

#[test]
fn lenths_method_seldom_finds_effects_in_noise_and_finds_large_ones() {
    let [terms, signals, found] = rates(design(FullFactorial, 4, Recipe::default()), 0, 100);
    assert!(terms < 0.05 && signals < 0.12 && found > 0.95, "{terms} {signals} {found}");
}

#[test]
fn the_search_of_a_definitive_screen_seldom_finds_terms_in_noise() {
    let [terms, signals, found] = rates(design(DefinitiveScreening, 6, Recipe::default()), 0, 200);
    assert!(terms < 0.09 && signals < 0.15 && found > 0.9, "{terms} {signals} {found}");
}

#[test]
#[ignore = "slow: it prints the table in docs/design-analysis.md"]
fn false_findings() {
    let runs = |count| Recipe { n_runs: Some(count), ..Recipe::default() };
    let centres = |count| Recipe { center_points: Some(count), ..runs(16) };
    let plots = Recipe { hard_to_change: vec!["A".into()], replicates: Some(3), ..Recipe::default() };
    for (name, design, failed) in [
        ("Full factorial, 3 factors", design(FullFactorial, 3, Recipe::default()), 0),
        ("5 factors in 8 runs", design(FractionalFactorial, 5, runs(8)), 0),
        ("Full factorial, 4 factors", design(FullFactorial, 4, Recipe::default()), 0),
        ("The same with a failed run", design(FullFactorial, 4, Recipe::default()), 1),
        ("7 factors in 16 runs, and 3 centre runs", design(FractionalFactorial, 7, centres(3)), 0),
        ("Plackett-Burman, 7 factors in 12 runs", design(PlackettBurman, 7, runs(12)), 0),
        ("Definitive screening, 6 factors", design(DefinitiveScreening, 6, Recipe::default()), 0),
        ("Latin hypercube, 3 factors in 20 runs", design(LatinHypercube, 3, runs(20)), 0),
        ("Box-Behnken, 3 factors", design(BoxBehnken, 3, Recipe::default()), 0),
        ("Split plot, 3 factors in 6 whole plots", design(SplitPlot, 3, plots), 0),
    ] {
        let [terms, signals, found] = rates(design, failed, 1000).map(|rate| 100.0 * rate);
        println!("| {name} | {terms:.1}% | {signals:.1}% | {found:.0}% |");
        assert!(signals < 8.0);
    }
}

#[test]
fn no_random_point_beats_the_best_settings() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let cube = (
        design(BoxBehnken, 4, Recipe::default()),
        space(4, -1.0, &["A + B + C <= 0.5", "A - 2 * D >= -0.6"]),
    );
    let lattice = Recipe { degree: Some(3), ..Recipe::default() };
    let blend = (design(SimplexLattice, 4, lattice), space(4, 0.0, &["A + 2 * B <= 0.9", "C >= 0.1"]));
    for (mut design, region) in [cube, blend] {
        design.outline.space = region.clone();
        for trial in 0..10 {
            let responses = ["y", "z"].map(|name| {
                let weights: Vec<f64> = (0..20).map(|_| random.random_range(-40.0..40.0)).collect();
                let truth = |x: &[f64]| {
                    (0..20).map(|at| weights[at] * x[at % 4] * x.get(at / 4).unwrap_or(&1.0)).sum()
                };
                fill(&mut design, truth, &mut random);
                Response { name: name.into(), ..design.responses.remove(0) }
            });
            design.responses = responses.into();
            let [y, z] =
                [0, 1].map(|response| Analysis::of(&design, response, None, 0.95, &Unwatched).unwrap());
            let (most, near) = (Goal::default(), Goal { target: Some(0.0), ..Goal::default() });
            let profiler =
                profiler(&design, &[(&y, Some(&most)), (&z, (trial % 2 == 1).then_some(&near))]).unwrap();
            let best = Best::of(&region, &profiler, &[&y, &z]).unwrap();
            assert!(region.admits(&region.code(&best.settings)));
            assert!(!region.is_mixture() || (best.settings.iter().sum::<f64>() - 1.0).abs() < 1e-9);
            let worth = |at: &[f64]| {
                profiler.desirability(at).unwrap_or(profiler.estimate(&profiler.surfaces[0], at))
            };
            let rivals = (0..5000).map(|_| region.draw(&mut random)).filter(|it| region.admits(it));
            assert!(
                rivals.map(|it| worth(&it)).fold(f64::MIN, f64::max) <= worth(&best.settings),
                "trial {trial}"
            );

            // The profiler's own arithmetic agrees with the fit's.
            let shown = profiler.predict(&profiler.surfaces[0], &best.settings);
            assert!((shown.estimate + shown.half_width.unwrap() - best.predictions[0].ci_high).abs() < 1e-6);
        }
    }
}
