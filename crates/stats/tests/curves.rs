//! Curve fits on seeded random studies whose true curves are known.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use yates_stats::{
    Unwatched,
    curve::{Family, Findings, Rows, Spec, Study, Term},
};

/// Rows that are added a curve at a time.
struct Bench {
    random: ChaCha8Rng,
    x: Vec<f64>,
    y: Vec<f64>,
}

impl Bench {
    fn new(seed: u64) -> Self {
        Self { random: ChaCha8Rng::seed_from_u64(seed), x: Vec::new(), y: Vec::new() }
    }

    fn normal(&mut self, sd: f64) -> f64 {
        sd * self.random.sample::<f64, _>(StandardNormal)
    }

    /// Nine doses around `scale`, twice each. Returns their rows, and the true curve's sum of squares.
    fn measure(&mut self, scale: f64, ec50: f64, hill: f64, sd: f64) -> (Vec<u32>, f64) {
        let (first, mut squares) = (self.x.len() as u32, 0.0);
        for well in 0..18 {
            let (x, noise) = (scale * 3f64.powi(well / 2 - 4), self.normal(sd));
            self.x.push(x);
            self.y.push(5.0 + 95.0 / (1.0 + (ec50 / x).powf(hill)) + noise);
            squares += noise * noise;
        }
        ((first..self.x.len() as u32).collect(), squares)
    }

    fn fit(&self, groups: Vec<Vec<Rows>>, has_replicates: bool) -> Findings {
        let spec = Spec { family: Family::Logistic, fixed: Vec::new(), level: 50.0 };
        let study = Study {
            spec: &spec,
            x: &self.x,
            y: &self.y,
            has_replicates,
            shares_slope: false,
            confidence: 0.95,
        };
        study.run(groups, &Unwatched).unwrap()
    }
}

#[test]
fn no_fit_is_worse_than_the_true_curve_at_any_scale_slope_or_noise() {
    for seed in 0..1000 {
        let mut bench = Bench::new(seed);
        let scale = bench.normal(12.0).exp();
        let (ec50, hill) =
            (scale * bench.normal(3.0).exp(), bench.normal(0.8).exp().copysign(bench.normal(1.0)));
        let sd = 3.0 * bench.normal(2.0).exp();
        let (rows, true_squares) = bench.measure(scale, ec50, hill, sd);
        let findings = bench.fit(vec![vec![Rows { replicate: 0, rows }]], false);
        assert!(findings.members[0][0].fit.as_ref().unwrap().squares() <= true_squares, "seed {seed}");
    }
}

/// For two identical compounds, the shares of studies in which the interval misses the IC50, the fold
/// shift is significant, and the slopes differ.
fn error_rates(days: usize, shares_days: bool) -> [f64; 3] {
    const STUDIES: u64 = 1000;
    let mut errors = [0.0; 3];
    for seed in 0..STUDIES {
        let mut bench = Bench::new(seed);
        let day_effects: Vec<f64> = (0..2 * days).map(|_| bench.normal(0.4)).collect();
        let mut compound = |first_day: usize| -> Vec<Rows> {
            let curve = |day: usize| {
                let (ic50, hill) = ((day_effects[day] + bench.normal(0.15)).exp(), -bench.normal(0.1).exp());
                Rows { replicate: day, rows: bench.measure(1.0, ic50, hill, 5.0).0 }
            };
            (first_day..first_day + days).map(curve).collect()
        };
        let groups = vec![compound(0), compound(if shares_days { 0 } else { days })];
        let findings = bench.fit(groups, true);
        let (ic50, shift) = (findings.summaries[0].estimate(Term::Midpoint), findings.shifts[0]);
        assert_eq!(shift.is_paired, shares_days);
        errors[0] += f64::from(!(ic50.ci_low..ic50.ci_high).contains(&1.0));
        errors[1] += f64::from(shift.log_ratio.p_value < 0.05);
        errors[2] += f64::from(findings.slope_test.unwrap().p_value < 0.05);
    }
    errors.map(|count| count / STUDIES as f64)
}

#[test]
fn intervals_and_comparisons_between_replicates_are_calibrated() {
    for (days, shares_days) in [3, 5, 10].into_iter().flat_map(|days| [(days, true), (days, false)]) {
        let rates = error_rates(days, shares_days);
        println!("{days} days, shared: {shares_days}: {rates:?}");
        // A true 5% has a standard error of 0.7% here. Welch's test of three against three rejects about 3.5%.
        assert!(rates.iter().all(|rate| (0.02..=0.07).contains(rate)), "{days} days: {rates:?}");
    }
}
