//! Searching the allowed settings for the highest score, by comparing scores alone.

use rand::{Rng, seq::IndexedRandom};

use crate::doe::domain::{Domain, Move};

const FIRST_STRIDE: f64 = 0.2;
const LAST_STRIDE: f64 = 0.004;
const MOST_SWEEPS: usize = 40;

/// A score, and the coded point that has it.
pub type Scored = (f64, Vec<f64>);

/// Whether a run can be made here. An earlier one may have been made elsewhere.
pub fn holds(domain: &Domain, point: &[f64]) -> bool {
    let is_whole = !domain.space.is_mixture() || (point.iter().sum::<f64>() - 1.0).abs() < 1e-9;
    let is_level = |(levels, setting): (&Option<Vec<f64>>, &f64)| {
        levels.as_ref().is_none_or(|levels| levels.iter().any(|level| (level - setting).abs() < 1e-8))
    };
    is_whole && domain.levels.iter().zip(point).all(is_level) && domain.space.admits(point)
}

/// It stops at the edge of the region. `None` if it is there already.
fn moved(domain: &Domain, point: &[f64], way: &Move, stride: f64) -> Option<Vec<f64>> {
    let (least, most) = domain.reach(point, way)?;
    let (step, mut moved) = (stride.clamp(least, most), point.to_vec());
    way.shift(&mut moved, step);
    (step.abs() > 1e-9).then_some(moved)
}

/// A short random walk, which now and then changes a level.
pub fn near(domain: &Domain, start: &[f64], stride: f64, random: &mut impl Rng) -> Vec<f64> {
    let mut point = start.to_vec();
    for _ in 0..2 * point.len() {
        if let Some(way) =
            domain.moves.choose(random).filter(|way| way.level.is_none() || random.random_bool(stride))
        {
            point = moved(domain, &point, way, random.random_range(-stride..stride)).unwrap_or(point);
        }
    }
    point
}

/// Hooke and Jeeves's pattern search.
pub fn climb(domain: &Domain, mut best: Scored, score: &impl Fn(&[f64]) -> f64) -> Scored {
    let improves = |best: &mut Scored, way: &Move, stride: f64| {
        let found = moved(domain, &best.1, way, stride).map(|point| (score(&point), point));
        found.filter(|found| found.0 > best.0).map(|found| *best = found).is_some()
    };
    let mut stride = FIRST_STRIDE;
    for _ in 0..MOST_SWEEPS {
        let start = best.clone();
        for way in domain.moves.iter().chain(&domain.along_faces(&start.1, &[])) {
            if !improves(&mut best, way, stride) && way.level.is_none() {
                improves(&mut best, way, -stride);
            }
        }
        // Carrying on as the whole sweep went follows a ridge.
        let steps = start.1.iter().zip(&best.1).map(|(from, to)| to - from).enumerate();
        let direction: Vec<(usize, f64)> =
            steps.filter(|&(factor, step)| step != 0.0 && domain.levels[factor].is_none()).collect();
        let onward = Move { direction, level: None, columns: Vec::new() };
        let is_long = onward.direction.iter().any(|(_, step)| step.abs() > LAST_STRIDE);
        while is_long && improves(&mut best, &onward, 1.0) {}
        stride *= if best.0 > start.0 { 0.8 } else { 0.35 };
        if stride < LAST_STRIDE {
            break;
        }
    }
    best
}
