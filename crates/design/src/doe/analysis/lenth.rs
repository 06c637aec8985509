//! Lenth's estimate of the noise, from the smaller of many effects.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use yates_stats::descriptive::{largest_size, median};

const DRAWS: usize = 4000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Noise {
    /// The standard error of each contrast.
    pub sd: f64,
    pub df: f64,
}

/// From contrasts of equal variance, pooled with an independent mean square on `df` df, if there are any.
pub(super) fn noise(contrasts: &[f64], mean_square: f64, df: usize) -> Noise {
    let mut sizes: Vec<f64> = contrasts.iter().map(|contrast| contrast.abs()).collect();
    let rough = 1.5 * median(&mut sizes);
    sizes.retain(|&size| size < 2.5 * rough);
    let pseudo = if sizes.is_empty() { 0.0 } else { 1.5 * median(&mut sizes) };
    let (own, other) = (contrasts.len() as f64 / 3.0, df as f64);
    let squares = own * pseudo * pseudo + if df > 0 { other * mean_square } else { 0.0 };
    Noise { sd: (squares / (own + other)).sqrt(), df: own + other }
}

/// The chance that, in pure noise, the largest of so many contrasts is this many standard errors.
///
/// It is simulated, because Lenth's simultaneous margin is nearly twice too wide for the smallest designs.
pub(super) fn chance_of_largest(ratio: f64, count: usize, df: usize) -> f64 {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let is_as_large = |_: &usize| {
        let draws: Vec<f64> = StandardNormal.sample_iter(&mut random).take(count + df).collect();
        let (contrasts, errors) = draws.split_at(count);
        let mean_square = errors.iter().map(|error| error * error).sum::<f64>() / df as f64;
        largest_size(contrasts) >= ratio * noise(contrasts, mean_square, df).sd
    };
    (0..DRAWS).filter(is_as_large).count() as f64 / DRAWS as f64
}
