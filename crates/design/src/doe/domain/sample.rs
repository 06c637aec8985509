//! Points spread evenly over a domain. They are the same every time.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use yates_stats::Result;

use super::{Domain, Move, peak};
use crate::doe::invalid;

/// The length of the Sobol sequence.
const MOST_TRIES: usize = 1 << 16;

impl Domain {
    /// # Errors
    /// If the constraints leave no room.
    pub fn sample(&self, count: usize) -> Result<Vec<Vec<f64>>> {
        let (mut points, is_regular) = (Vec::new(), self.is_regular());
        for tries in 0..MOST_TRIES {
            if points.len() == count || tries > 2000 + 30 * points.len() {
                break;
            }
            points.extend(Some(self.sobol(tries)).filter(|point| is_regular || self.space.admits(point)));
        }
        if points.len() < count {
            let start = points.last().cloned().or_else(|| self.any_point()).ok_or_else(|| {
                invalid(
                    "No settings were found that meet all the constraints within the bounds.",
                    "Check their signs and units, and loosen one.",
                )
            })?;
            points.extend(self.wander(start, count - points.len()));
        }
        Ok(points)
    }

    fn sobol(&self, index: usize) -> Vec<f64> {
        let share = |factor: usize| f64::from(sobol_burley::sample(index as u32, factor as u32, 0));
        let (count, mut left) = (self.bounds.len(), 1.0);
        let setting = |factor: usize| match &self.levels[factor] {
            Some(levels) => levels[(share(factor) * levels.len() as f64) as usize],
            None if self.space.is_mixture() => {
                let later = count - 1 - factor;
                let kept = if later == 0 { 0.0 } else { left * libm::pow(share(factor), 1.0 / later as f64) };
                std::mem::replace(&mut left, kept) - kept
            }
            None => 2.0 * share(factor) - 1.0,
        };
        (0..count).map(setting).collect()
    }

    /// By descent on the squared excesses, aiming a little inside.
    fn any_point(&self) -> Option<Vec<f64>> {
        let mut point = self.sobol(0);
        if self.space.is_mixture() {
            let total: f64 = self.bounds.iter().map(|(_, high)| high).sum();
            point = self.bounds.iter().map(|(_, high)| high / total).collect();
        }
        let constraints = &self.space.constraints;
        for margin in [1e-2, 1e-4, 1e-6] {
            for way in self.moves.iter().cycle().take(6000) {
                if self.space.admits(&point) {
                    return Some(point);
                }
                let lines: Vec<(f64, f64)> =
                    constraints.iter().map(|it| (it.excess(&point) + margin, way.slope(it))).collect();
                let gain = |step: f64| {
                    -lines.iter().map(|(excess, slope)| (excess + step * slope).max(0.0).powi(2)).sum::<f64>()
                };
                let (step, best) = peak(gain, self.reach_in_bounds(&point, way), 20);
                if best > gain(0.0) {
                    way.shift(&mut point, step);
                }
            }
        }
        None
    }

    /// A hit-and-run walk, for a region too small to be hit by chance.
    fn wander(&self, mut point: Vec<f64>, count: usize) -> Vec<Vec<f64>> {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let sliding: Vec<usize> = (0..point.len()).filter(|&factor| self.levels[factor].is_none()).collect();
        let mut moves = self.moves.clone();
        for constraint in &self.space.constraints {
            let named = sliding.iter().filter(|&&factor| constraint.weights[factor] != 0.0);
            moves.extend(named.filter_map(|&factor| self.parallel_to(&[constraint], factor, &sliding)));
        }
        let next = |_| {
            self.stir(&mut point, &moves, &mut random);
            point.clone()
        };
        (0..count + 50).map(next).skip(50).collect()
    }

    /// A few random moves for each factor.
    pub fn stir(&self, point: &mut [f64], moves: &[Move], random: &mut ChaCha8Rng) {
        for _ in 0..(4 * point.len()).min(60) {
            let way = &moves[random.random_range(0..moves.len() as u32) as usize];
            if let Some((low, high)) = self.reach(point, way) {
                way.shift(point, low + (high - low) * random.random::<f64>());
            }
        }
    }
}
