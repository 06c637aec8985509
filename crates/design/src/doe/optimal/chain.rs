//! One line of search: exchange coordinates until none pays, redraw a few runs, and keep what is better.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::{
    Search,
    state::{Care, State},
};
use crate::doe::domain::Path;

const ROUGH: Care = Care { halvings: 1, least_gain: 2e-5 };
pub const FINE: Care = Care { halvings: 10, least_gain: 1e-8 };
/// A chain starts afresh after so many redraws in vain. It ends after so many starts, or when two agree.
const PATIENCE: usize = 25;
const MOST_STARTS: usize = 4;

/// The best that a chain found. It has no points if the model cannot be fitted in this region.
#[derive(Default, Serialize, Deserialize)]
pub struct Attempt {
    pub(super) loss: f64,
    pub(super) points: Vec<Vec<f64>>,
}

pub struct Chain<'s> {
    search: &'s Search,
    random: ChaCha8Rng,
    path: Path,
    /// Roughly in multiplications. Work is counted, not timed, so that a seed gives one design everywhere.
    spent: f64,
}

impl<'s> Chain<'s> {
    pub fn new(search: &'s Search, index: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(search.seed.into());
        random.set_stream(index as u64 + 1);
        Self { search, random, path: Path::default(), spent: 0.0 }
    }

    pub fn run(mut self) -> Attempt {
        let (search, work) = (self.search, self.search.effort.work);
        let patience = PATIENCE.min(search.open.len() * search.domain.bounds.len() / 3);
        let mut best: Option<State> = None;
        for _ in 0..MOST_STARTS {
            let mut points = search.fixed.clone();
            points.resize(search.memberships.len(), Vec::new());
            search.units.iter().for_each(|unit| self.redraw(&mut points, unit));
            let Some(mut state) = self.descend(points, ROUGH) else { continue };
            let mut failures = 0;
            while failures < patience && self.spent < work {
                let mut points = state.points.clone();
                for _ in 0..=self.pick(4) {
                    let unit = &search.units[self.pick(search.units.len())];
                    self.redraw(&mut points, unit);
                }
                failures += 1;
                if let Some(next) = self.descend(points, ROUGH).filter(|next| next.loss < state.loss + 1e-9) {
                    failures *= usize::from(next.loss > state.loss - 1e-4);
                    state = next;
                }
            }
            let is_confirmed = best.as_ref().is_some_and(|best| (best.loss - state.loss).abs() < 1e-4);
            best = best.filter(|best| best.loss <= state.loss).or(Some(state));
            if is_confirmed || self.spent >= work {
                break;
            }
        }
        self.spent = 0.75 * work;
        let polished = best.and_then(|best| self.descend(best.points, FINE));
        polished.map(|State { loss, points, .. }| Attempt { loss, points }).unwrap_or_default()
    }

    fn pick(&mut self, count: usize) -> usize {
        self.random.random_range(0..count as u32) as usize
    }

    /// The runs of a whole plot keep the first one's hard settings.
    fn redraw(&mut self, points: &mut [Vec<f64>], unit: &[usize]) {
        let search = self.search;
        let mut point = search.pool[self.pick(search.pool.len())].clone();
        for &run in unit {
            points[run] = point.clone();
            if unit.len() > 1 && !search.easy_moves.is_empty() {
                search.domain.stir(&mut point, &search.easy_moves, &mut self.random);
            }
        }
    }

    fn rebuild(&mut self, points: Vec<Vec<f64>>) -> Option<State> {
        let size = self.search.domain.model.n_columns() as f64;
        self.spent += size * size * (points.len() as f64 + 2.0 * size) + 30.0 * size * points.len() as f64;
        State::new(self.search, points)
    }

    fn descend(&mut self, points: Vec<Vec<f64>>, care: Care) -> Option<State> {
        let (search, mut state) = (self.search, self.rebuild(points)?);
        let square = (search.domain.model.n_columns() as f64).powi(2) + 200.0;
        for pass in 0..60 {
            let (before, mut made) = (state.loss, 0);
            for run in search.fixed.len()..state.points.len() {
                made += state.improve(search, run, care, &mut self.path);
            }
            self.spent += search.work_of_a_pass + 4.0 * square * made as f64;
            // Updates lose digits when they start from a design that is nearly singular.
            if before - state.loss > 0.2 || pass % 8 == 7 {
                state = self.rebuild(state.points)?;
            }
            self.move_whole_plots(&mut state, care);
            if before - state.loss < 5.0 * care.least_gain
                || pass >= 2 && self.spent > 1.5 * search.effort.work
            {
                break;
            }
        }
        if care.halvings == FINE.halvings { self.rebuild(state.points) } else { Some(state) }
    }

    /// A hard factor changes in all the runs of a plot at once, so each trial is worked out afresh.
    fn move_whole_plots(&mut self, state: &mut State, care: Care) {
        let (search, domain) = (self.search, &self.search.domain);
        for way in domain.moves.iter().filter(|way| way.touches(&search.hard)) {
            for plot in &search.units {
                if self.spent > 3.0 * search.effort.work {
                    return;
                }
                let start = state.points.clone();
                let reach = plot.iter().try_fold((f64::MIN, f64::MAX), |(least, most), &run| {
                    domain.reach(&start[run], way).map(|(low, high)| (low.max(least), high.min(most)))
                });
                let Some((low, high)) = reach else { continue };
                let steps = [low, high, low.midpoint(high)];
                for step in
                    steps.into_iter().take(if low < high { 3 } else { 1 }).filter(|it| it.abs() > 1e-9)
                {
                    let mut points = start.clone();
                    plot.iter().for_each(|&run| way.shift(&mut points[run], step));
                    if let Some(next) =
                        self.rebuild(points).filter(|it| it.loss < state.loss - care.least_gain)
                    {
                        *state = next;
                    }
                }
            }
        }
    }
}
