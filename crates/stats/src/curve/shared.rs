//! Several curves with one steepness, each keeping its own direction.
//!
//! Given the slope the curves are separate fits, so the search is over the slope alone and its cost
//! grows only in proportion to their number.

use nalgebra::Vector5;

use super::{
    Fit, Spec,
    search::{Position, Search},
    shape::{MIDPOINT, Mask, SLOPE},
    start::best_like,
};
use crate::{Progress, Result, Test, descriptive::median};

const MOST_STEPS: usize = 60;

/// What the curves have in common.
#[derive(Clone, Copy)]
pub struct Pool {
    /// Of the log slope, for a residual variance of 1.
    pub information: f64,
    pub variance: f64,
    pub df: f64,
}

pub struct SharedSlope {
    pub positions: Vec<Position>,
    pub pool: Pool,
    /// The extra-sum-of-squares test against a slope for each.
    pub test: Test,
}

impl SharedSlope {
    /// For at least two fits with a free slope.
    pub fn fit(spec: &Spec, fits: &[&Fit], progress: &dyn Progress) -> Result<Self> {
        let mut free = spec.free();
        free[SLOPE] = false;
        let mut slope =
            median(&mut fits.iter().map(|fit| fit.best.curve.parameters[SLOPE]).collect::<Vec<_>>());
        let refit = |fit: &Fit, from: &Position, slope: f64| {
            let mut curve = from.curve;
            curve.parameters[SLOPE] = slope;
            let ((low, high), mut search) = (fit.points.range(), Search::new(&fit.points, free));
            // Far outside the doses the sum of squares is too level to lead a curve back.
            let afresh = (!(low..=high).contains(&curve.parameters[MIDPOINT]))
                .then(|| best_like(curve, &fit.points, free));
            afresh.flatten().unwrap_or_else(|| search.descend(curve, None))
        };
        let mut positions: Vec<Position> = fits.iter().map(|fit| refit(fit, &fit.best, slope)).collect();
        let squares = |positions: &[Position]| positions.iter().map(|position| position.squares).sum::<f64>();
        let mut reach = 1.0;
        let (mut pull, mut information) = profile(&positions, free);
        for _ in 0..MOST_STEPS {
            progress.check("Fitting a shared slope", None)?;
            let step = (pull / information).clamp(-reach, reach);
            if step.is_nan() || step * pull <= 1e-13 * squares(&positions) {
                break;
            }
            let moved: Vec<Position> =
                fits.iter().zip(&positions).map(|(fit, from)| refit(fit, from, slope + step)).collect();
            if squares(&moved) < squares(&positions) {
                (slope, positions) = (slope + step, moved);
                let (after, expected) = profile(&positions, free);
                // Curves of unlike slopes bend the sum of squares otherwise than their gradients say.
                information = ((pull - after) / step).max(expected / 4.0).min(expected * 4.0);
                pull = after;
            } else {
                reach = step.abs() / 2.0;
            }
        }
        let apart: f64 = fits.iter().map(|fit| fit.squares()).sum();
        let df_apart: f64 = fits.iter().map(|fit| fit.flat_test.df_den).sum();
        let (together, saved) = (squares(&positions), fits.len() - 1);
        let df = df_apart + saved as f64;
        Ok(Self {
            pool: Pool { information: profile(&positions, free).1, variance: together / df, df },
            test: Test::f((together - apart).max(0.0) / saved as f64 / (apart / df_apart), saved, df_apart),
            positions,
        })
    }
}

/// The pull on the log slope and its information, with the other parameters following it.
fn profile(positions: &[Position], free: Mask) -> (f64, f64) {
    let (mut pull, mut information) = (0.0, 0.0);
    for position in positions {
        let Some(direction) = following(position, free) else { continue };
        pull += direction.dot(&position.pull);
        information += direction.dot(&position.gram.column(SLOPE)).max(0.0);
    }
    (pull, information)
}

/// How the best values of the `free` parameters change with the log slope.
pub fn following(position: &Position, free: Mask) -> Option<Vector5<f64>> {
    let mut direction = -position.equations(free, 1e-10)?.solve(&position.gram.column(SLOPE).into());
    direction[SLOPE] = 1.0;
    Some(direction)
}
