//! Any correlation, by Genz's separation of variables on a seeded quasi-random sequence.
//!
//! Where it is rare for any statistic to be out of bounds, that chance is split by which is the first
//! to be. Each part draws that statistic from its tail, so the relative error stays small.

use nalgebra::DMatrix;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::one_factor::OneFactor;
use crate::distributions::{maximum::Precision, normal};

pub(super) const PRECISION: Precision = Precision {
    breaks: &[0.0, 0.7, 1.4, 2.2, 3.2, 4.8, 8.0, 16.0, 37.0],
    nodes: 8,
    tolerance: f64::INFINITY,
    most_halvings: 0,
};
/// Independent shifts of the sequence, whose scatter gives the standard error.
const SHIFTS: usize = 8;
/// The standard errors at which sampling stops: both the absolute and the relative one.
const TARGETS: (f64, f64) = (4e-6, 1e-3);
/// The most conditional probabilities for one threshold, which bounds the time that a large family takes.
const BUDGET: usize = 1_000_000;
/// Within this of one-factor form, only the difference from that form is sampled.
const CLOSE_MISFIT: f64 = 0.05;
/// A statistic with less variance left than this is fixed by those before it.
const SINGULAR: f64 = 1e-10;

pub(super) struct Sampler<'a> {
    parts: Vec<Part>,
    /// A nearby model whose answer is known, with its own parts.
    control: Option<(&'a OneFactor, Vec<Part>)>,
    /// The sequence's step in each dimension.
    steps: Vec<f64>,
}

impl<'a> Sampler<'a> {
    pub fn new(correlation: &DMatrix<f64>, nearest: &'a OneFactor, misfit: f64) -> Self {
        let size = correlation.nrows();
        let parts = |matrix: &DMatrix<f64>| (0..size).map(|first| Part::new(matrix, first)).collect();
        let control = (misfit < CLOSE_MISFIT).then(|| (nearest, parts(&nearest.correlation())));
        let primes = (2_u32..).filter(|&n| (2..=n.isqrt()).all(|divisor| n % divisor != 0));
        let steps = primes.take(size).map(|prime| f64::from(prime).sqrt().fract()).collect();
        Self { parts: parts(correlation), control, steps }
    }

    /// The chance that any of the normal statistics is beyond `±x`.
    pub fn exceeds(&self, x: f64) -> f64 {
        let size = self.steps.len();
        let mut random = ChaCha8Rng::seed_from_u64(x.to_bits());
        let shifts: Vec<f64> = (0..SHIFTS * size).map(|_| random.random()).collect();
        let (tail, mut draws, mut point) = (normal::sf(x), vec![0.0; size], vec![0.0; size]);
        let known = self.control.as_ref().map_or(0.0, |(model, _)| model.exceeds(x) / (2.0 * tail));
        let is_rare = 2.0 * tail * size as f64 <= 1.0;
        let cost = if is_rare { size * size / 2 } else { size };
        let (mut sums, mut done) = ([0.0; SHIFTS], 0);
        loop {
            let batch = done..done + (done / 2).max(4);
            done = batch.end;
            for (sum, shift) in sums.iter_mut().zip(shifts.chunks(size)) {
                for index in batch.clone() {
                    for ((u, step), shift) in point.iter_mut().zip(&self.steps).zip(shift) {
                        // Folding makes the integrand periodic, which the sequence needs to do well.
                        *u =
                            (2.0 * (index as f64 * step + shift).fract() - 1.0).abs().clamp(1e-9, 1.0 - 1e-9);
                    }
                    let chance = if is_rare { tail * point[0] } else { tail + (0.5 - tail) * point[0] };
                    draws[0] = -normal::refined_quantile(chance, 1);
                    let mut ratio = |parts: &[Part]| {
                        let mut within = |part: &Part| part.within(x, &point, &mut draws);
                        if is_rare {
                            parts.iter().map(within).sum()
                        } else {
                            (1.0 - (1.0 - 2.0 * tail) * within(&parts[size - 1])) / (2.0 * tail)
                        }
                    };
                    *sum += ratio(&self.parts) - self.control.as_ref().map_or(0.0, |(_, parts)| ratio(parts));
                }
            }
            let means = sums.map(|sum| known + sum / done as f64);
            let ratio = means.iter().sum::<f64>() / SHIFTS as f64;
            let squares: f64 = means.iter().map(|mean| (mean - ratio).powi(2)).sum();
            let error = (squares / (SHIFTS * (SHIFTS - 1)) as f64).sqrt();
            let is_precise = done >= 16 && 2.0 * tail * error <= TARGETS.0 && error <= TARGETS.1 * ratio;
            if is_precise || done * SHIFTS * cost >= BUDGET {
                return 2.0 * tail * ratio.max(1.0);
            }
        }
    }
}

/// One statistic, which is the first draw, and those listed before it, as sums of independent draws.
struct Part {
    /// For each draw, the coefficients of the statistics whose last draw it is.
    limits: Vec<Vec<Vec<f64>>>,
}

impl Part {
    /// A Cholesky factor, a row at a time, that gives a dependent statistic no draw of its own.
    fn new(correlation: &DMatrix<f64>, first: usize) -> Self {
        let mut basis = vec![(first, vec![1.0])];
        let mut limits = vec![Vec::new()];
        for statistic in 0..first {
            let mut row: Vec<f64> = Vec::with_capacity(basis.len() + 1);
            for (other, coefficients) in &basis {
                row.push(
                    (correlation[(statistic, *other)] - dot(&row, coefficients)) / coefficients[row.len()],
                );
            }
            let left = 1.0 - dot(&row, &row);
            if left > SINGULAR {
                row.push(left.sqrt());
                basis.push((statistic, row.clone()));
                limits.push(Vec::new());
            }
            let last = row.iter().rposition(|coefficient| coefficient * coefficient > SINGULAR).unwrap_or(0);
            limits[last].push(row[..=last].into());
        }
        Self { limits }
    }

    /// An estimate of the chance that the others stay within `±x`, given `draws[0]`.
    fn within(&self, x: f64, point: &[f64], draws: &mut [f64]) -> f64 {
        // A copy of the first statistic is out of bounds whenever that one is.
        let mut chance = f64::from(self.limits[0].is_empty() || draws[0] < x);
        for (draw, limits) in self.limits.iter().enumerate().skip(1) {
            let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
            for row in limits {
                let (centre, reach) = (-dot(&draws[..draw], row) / row[draw], x / row[draw].abs());
                (low, high) = (low.max(centre - reach), high.min(centre + reach));
            }
            let below = normal::cdf(low);
            let between = (normal::cdf(high) - below).max(0.0);
            chance *= between;
            if chance == 0.0 || draw + 1 == self.limits.len() {
                break;
            }
            draws[draw] = normal::refined_quantile(below + point[draw] * between, 1).max(low).min(high);
        }
        chance
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
