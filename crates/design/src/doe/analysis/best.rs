//! The best settings inside the bounds and constraints, and what to expect there.

use nalgebra::DVector;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use yates_protocol::Profiler;
use yates_stats::{Estimate, linalg::Span};

use super::Analysis;
use crate::doe::{Design, Space};

const DRAWS: usize = 400;
const MOST_DRAWS: usize = 50_000;
const CLIMBS: usize = 12;
const MOST_ROUNDS: usize = 400;
/// In coded units: the last step of a climb, and how near a bound counts as on it.
const FINEST: f64 = 1e-7;
const TOUCHING: f64 = 1e-6;

#[derive(Clone, Debug, Serialize)]
pub struct Best {
    /// In natural units.
    #[serde(skip)]
    pub settings: Vec<f64>,
    pub predictions: Vec<Predicted>,
    /// If several responses have goals.
    pub desirability: Option<f64>,
    /// The factors that are at an end of their range.
    pub at_bounds: Vec<String>,
    /// The constraints that are only just met.
    pub at_constraints: Vec<String>,
    /// The factors that are in no goal's model, and were left alone.
    pub indifferent: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Predicted {
    pub response: String,
    pub estimate: f64,
    pub std_error: f64,
    pub df: f64,
    /// For the mean.
    pub ci_low: f64,
    pub ci_high: f64,
    /// For one new run.
    pub pi_low: f64,
    pub pi_high: f64,
    pub desirability: Option<f64>,
    /// Whether the model knows less about these settings than a single run there would tell.
    pub extrapolated: bool,
}

impl Best {
    /// At the start of a profiler of these analyses. `None` if none of them has a goal.
    pub fn of(space: &Space, profiler: &Profiler, analyses: &[&Analysis]) -> Option<Self> {
        profiler.surfaces.iter().find(|surface| surface.wish.is_some())?;
        let (settings, coded) = (profiler.start.clone(), space.code(&profiler.start));
        let predicted = |(analysis, surface): (&&Analysis, &yates_protocol::profiler::Surface)| {
            let (fitted, confidence) = (analysis.predictor(), analysis.confidence);
            let Estimate { estimate, std_error, df, ci_low, ci_high, .. } =
                fitted.mean(fitted.row(&coded), confidence);
            let run =
                Estimate::new(estimate, (std_error * std_error + fitted.noise()).sqrt(), df, confidence);
            Predicted {
                response: analysis.response.clone(),
                estimate,
                std_error,
                df,
                ci_low,
                ci_high,
                pi_low: run.ci_low,
                pi_high: run.ci_high,
                desirability: surface.wish.map(|wish| wish.desirability(estimate)),
                extrapolated: fitted.leverage(fitted.row(&coded)) > 1.0 + TOUCHING,
            }
        };
        let named = |is_so: &dyn Fn(usize) -> bool| {
            space.names().enumerate().filter(|(at, _)| is_so(*at)).map(|(_, name)| name.into()).collect()
        };
        let is_at_bound = |factor: usize| {
            let (low, high) = space.coded_bounds(factor);
            let is_at_end = (coded[factor] - low).min(high - coded[factor]) < TOUCHING;
            is_at_end && space.factors[factor].bounds().is_some() && matters(profiler, factor)
        };
        Some(Self {
            predictions: analyses.iter().zip(&profiler.surfaces).map(predicted).collect(),
            desirability: profiler.desirability(&settings),
            at_bounds: named(&is_at_bound),
            at_constraints: space
                .constraints
                .iter()
                .filter(|it| it.excess(&coded) > -TOUCHING)
                .map(|it| it.text.clone())
                .collect(),
            indifferent: named(&|factor| !matters(profiler, factor) && !is_constrained(space, factor)),
            settings,
        })
    }
}

fn matters(profiler: &Profiler, factor: usize) -> bool {
    let wished = profiler.surfaces.iter().filter(|surface| surface.wish.is_some());
    wished.flat_map(|surface| surface.columns.iter().flatten()).any(|&(it, _)| it == factor)
}

fn is_constrained(space: &Space, factor: usize) -> bool {
    space.is_mixture() || space.constraints.iter().any(|it| it.weights[factor] != 0.0)
}

/// Climbs from the middle and from the best of the runs and of many random points. The answer is in natural units.
pub(super) fn search(design: &Design, profiler: &Profiler) -> Option<Vec<f64>> {
    let (space, sliders) = (design.space(), &profiler.sliders);
    let is_free = |factor: &usize| matters(profiler, *factor) || is_constrained(space, *factor);
    let (smooth, stepped) =
        (0..sliders.len()).filter(is_free).partition(|&it| space.factors[it].is_continuous());
    let hill = Hill { space, profiler, smooth, stepped };
    let nearest_stop = |factor: usize, coded: f64| {
        let stops = sliders[factor].stops.iter().map(|(stop, _)| sliders[factor].code(*stop));
        stops.min_by(|a, b| (a - coded).abs().total_cmp(&(b - coded).abs())).unwrap_or(coded)
    };
    let centre = if space.is_mixture() { 1.0 / sliders.len() as f64 } else { 0.0 };
    let tidied = |point: Vec<f64>| -> Vec<f64> {
        let total = if space.is_mixture() { point.iter().sum() } else { 1.0 };
        (0..point.len())
            .map(|it| nearest_stop(it, if is_free(&it) { point[it] / total } else { centre }))
            .collect()
    };
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let draws =
        (0..MOST_DRAWS).map(|_| tidied(space.draw(&mut random))).filter(|it| space.admits(it)).take(DRAWS);
    let runs = design.coded().into_iter().map(tidied).filter(|it| space.admits(it));
    let mut starts: Vec<(f64, Vec<f64>)> = runs.chain(draws).map(|it| (hill.height(&it), it)).collect();
    starts.sort_by(|a, b| b.0.total_cmp(&a.0));
    starts.dedup();
    let middle = Some(tidied(vec![centre; sliders.len()])).filter(|it| space.admits(it));
    let starts = middle.into_iter().chain(starts.into_iter().map(|(_, point)| point)).take(CLIMBS);
    // Where many settings do equally well, as for a target, those reached from the middle win.
    let tops = starts.map(|start| hill.climb(start, &mut random));
    let (_, top) = tops.reduce(|best, next| if next.0 > best.0 + TOUCHING { next } else { best })?;
    Some(space.decode(&top))
}

struct Hill<'a> {
    space: &'a Space,
    profiler: &'a Profiler,
    /// The factors that may move: freely, or from level to level.
    smooth: Vec<usize>,
    stepped: Vec<usize>,
}

impl Hill<'_> {
    /// Desirability, with a slope added where that is flat at 0 or 1.
    fn height(&self, coded: &[f64]) -> f64 {
        let profiler = self.profiler;
        let settings: Vec<f64> =
            profiler.sliders.iter().zip(coded).map(|(it, x)| it.origin + it.step * x).collect();
        let each = || {
            profiler
                .surfaces
                .iter()
                .filter_map(|it| Some(it.wish?.progress(profiler.estimate(it, &settings))))
        };
        match profiler.desirability(&settings) {
            None => each().sum(),
            Some(0.0) => each().fold(0.0, f64::min),
            Some(1.0) => each().fold(f64::INFINITY, f64::min),
            Some(between) => between,
        }
    }

    fn climb(&self, mut point: Vec<f64>, random: &mut impl Rng) -> (f64, Vec<f64>) {
        let (mut height, mut step) = (self.height(&point), 1.0);
        for _ in 0..MOST_ROUNDS {
            let (before, from) = (height, point.clone());
            let mut attempt = |point: &mut Vec<f64>, next: Vec<f64>| {
                let there = if self.space.admits(&next) { self.height(&next) } else { f64::NEG_INFINITY };
                if there > height + 1e-14 {
                    (height, *point) = (there, next);
                }
            };
            for &factor in &self.stepped {
                let slider = &self.profiler.sliders[factor];
                for (stop, _) in &slider.stops {
                    let mut next = point.clone();
                    next[factor] = slider.code(*stop);
                    attempt(&mut point, next);
                }
            }
            for turn in 0..2 * self.smooth.len() + 8 {
                let Some(direction) = self.direction(&point, self.smooth.get(turn).copied(), random) else {
                    continue;
                };
                for sign in [1.0, -1.0] {
                    let next = self.along(&point, &(&direction * sign), step);
                    attempt(&mut point, next);
                }
            }
            // Going on the way that the round went is what follows a narrow ridge.
            let drift = DVector::from_fn(point.len(), |it, _| {
                if self.smooth.contains(&it) { point[it] - from[it] } else { 0.0 }
            });
            for length in [1.0, 2.0, 4.0, 8.0] {
                let next = self.along(&point, &drift, length);
                attempt(&mut point, next);
            }
            step = if height > before { f64::min(1.2 * step, 1.0) } else { step / 2.0 };
            if step < FINEST {
                break;
            }
        }
        (height, point)
    }

    /// Along one factor, or else at random and along most of the faces that the point lies on.
    fn direction(&self, point: &[f64], axis: Option<usize>, random: &mut impl Rng) -> Option<DVector<f64>> {
        let mut moves = DVector::zeros(point.len());
        for &factor in &self.smooth {
            let (low, high) = self.space.coded_bounds(factor);
            let is_inside = (point[factor] - low).min(high - point[factor]) > 1e-12;
            moves[factor] =
                f64::from(is_inside || axis == Some(factor) || axis.is_none() && random.random_bool(0.25));
        }
        let mut faces = Span::default();
        if self.space.is_mixture() {
            faces.add(moves.clone(), FINEST);
        }
        for constraint in self.space.constraints.iter().filter(|it| it.excess(point) > -1e-12) {
            if random.random_bool(0.75) {
                faces.add(DVector::from_column_slice(&constraint.weights).component_mul(&moves), FINEST);
            }
        }
        let wanted = DVector::from_fn(point.len(), |it, _| {
            axis.map_or_else(|| random.random_range(-1.0..1.0), |axis| f64::from(axis == it))
        });
        faces.add(wanted.component_mul(&moves), FINEST).map(|direction| direction.normalize())
    }

    /// A step, cut short at the first bound or constraint in its way.
    fn along(&self, point: &[f64], direction: &DVector<f64>, step: f64) -> Vec<f64> {
        let bounds = self.smooth.iter().flat_map(|&it| {
            let (low, high) = self.space.coded_bounds(it);
            [(high - point[it], direction[it]), (point[it] - low, -direction[it])]
        });
        let constraints = self
            .space
            .constraints
            .iter()
            .map(|it| (-it.excess(point), it.excess(direction.as_slice()) + it.limit));
        let rooms = bounds
            .chain(constraints)
            .filter(|&(_, pace)| pace > 1e-13)
            .map(|(room, pace)| room.max(0.0) / pace);
        let step = rooms.fold(step, f64::min);
        point.iter().zip(direction).map(|(from, pace)| from + step * pace).collect()
    }
}
