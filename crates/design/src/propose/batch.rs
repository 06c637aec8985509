//! Choosing the next runs: the predicted best, and then one at a time, each allowing for those before it.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_stats::{Progress, Result};

use super::{
    climb::{Scored, climb, holds, near},
    front::Undominated,
    objective::{Objective, compromise},
    rounding::rounded,
};
use crate::{
    doe::{ModelOrder, Polynomial, Space, domain::Domain},
    surrogate::{Axes, Belief},
};

const SCATTERED: usize = 300;
/// How many of the best runs get candidates about them, and how many each.
const LEADERS: usize = 5;
const AROUND_EACH: usize = 30;
const CLIMBS: usize = 3;
/// In standard deviations.
const OPTIMISM: f64 = 2.0;
/// The least gain that counts towards the probability of improvement, in SDs of the results.
const WORTHWHILE: f64 = 0.01;
/// Gains below this are rounding error, and points are then ranked by how near they come to one.
const LEAST_GAIN: f64 = 1e-12;

/// Each run keeps this much further from those before it, up to a limit, so that a batch is never one cluster.
const FURTHER: f64 = 0.03;
const FURTHEST: f64 = 0.09;

/// Below any score that a point can have.
const CROWDED: f64 = -1e9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(extend("x-words" = {"ei": "Expected improvement", "ucb": "Upper confidence bound", "pi": "Probability of improvement", "ehvi": "Expected hypervolume improvement"}))]
pub enum Acquisition {
    Ei,
    Ucb,
    Pi,
    Ehvi,
}

pub struct Request<'a> {
    pub space: &'a Space,
    pub objectives: &'a [Objective],
    pub acquisition: Acquisition,
    /// Coded runs without a result. They may still be under way, or may fail again.
    pub blank: &'a [Vec<f64>],
    pub count: usize,
    /// The least distance between the runs, as a share of the ranges.
    pub spacing: f64,
    pub seed: u32,
}

pub struct Batch {
    /// The predicted best settings or, for several goals, the best compromise. In natural units.
    pub best: Vec<f64>,
    /// In natural units, `best` first.
    pub runs: Vec<Vec<f64>>,
    /// The most that one of them is expected to add to the best score, or the hypervolume, beyond any repeat.
    pub expected_gain: f64,
}

/// What is known, or will be once the runs chosen so far are made.
#[derive(Clone)]
struct Outlook {
    objectives: Vec<Objective>,
    undominated: Undominated,
    /// Of the first goal.
    best_merit: f64,
}

impl Outlook {
    /// Runs are judged by the model and not by their own results, of which the best is partly luck.
    fn new(objectives: &[Objective], made: &[Vec<f64>]) -> Self {
        let caps: Vec<f64> = objectives.iter().map(|it| it.cap).collect();
        let mut outlook = Self {
            objectives: objectives.to_vec(),
            undominated: Undominated::new(&caps, &[]),
            best_merit: f64::NEG_INFINITY,
        };
        outlook.undominated =
            Undominated::new(&caps, &made.iter().map(|point| outlook.scores(point)).collect::<Vec<_>>());
        made.iter().for_each(|point| outlook.raise_bar(point));
        outlook
    }

    fn raise_bar(&mut self, point: &[f64]) {
        let first = &self.objectives[0];
        self.best_merit = self.best_merit.max(first.aim.expected(first.surrogate.predict(point)));
    }

    fn expect(&mut self, point: &[f64]) {
        self.objectives.iter_mut().for_each(|it| it.surrogate.expect(point));
        self.undominated.add(&self.scores(point));
        self.raise_bar(point);
    }

    fn scores(&self, point: &[f64]) -> Vec<f64> {
        self.objectives.iter().map(|it| it.expected_score(it.surrogate.predict(point))).collect()
    }

    fn worth(&self, point: &[f64]) -> f64 {
        compromise(&self.objectives, &self.scores(point))
    }

    fn beliefs(&self, point: &[f64]) -> Vec<Belief> {
        self.objectives.iter().map(|it| it.surrogate.predict(point)).collect()
    }

    fn expected_gain(&self, beliefs: &[Belief]) -> f64 {
        self.undominated.expected_gain(|goal, bar| self.objectives[goal].excess(beliefs[goal], bar))
    }

    fn appeal(&self, acquisition: Acquisition, point: &[f64]) -> f64 {
        let beliefs = self.beliefs(point);

        let (aim, belief) = (self.objectives[0].aim, beliefs[0]);
        let gain = match acquisition {
            Acquisition::Ucb => return aim.hope(belief, OPTIMISM),
            Acquisition::Ei => aim.excess(belief, self.best_merit),
            Acquisition::Pi => aim.chance(belief, self.best_merit + WORTHWHILE),
            Acquisition::Ehvi => self.expected_gain(&beliefs),
        };
        if gain > LEAST_GAIN {
            return gain;
        }
        let scores: Vec<f64> =
            self.objectives.iter().zip(beliefs).map(|(it, belief)| it.expected_score(belief)).collect();
        -libm::exp(-compromise(&self.objectives, &scores).max(-10.0))
    }
}

impl Request<'_> {
    /// # Errors
    /// If the constraints leave no room, or the work is cancelled.
    pub fn propose(&self, progress: &dyn Progress) -> Result<Batch> {
        let domain = Domain::new(self.space, Polynomial::new(self.space, ModelOrder::Linear));
        let axes = Axes::of(self.space);
        let mut random = ChaCha8Rng::seed_from_u64(self.seed.into());
        let made = &self.objectives[0].surrogate.seen.points;
        let now = Outlook::new(self.objectives, made);
        let mut candidates = domain.sample(SCATTERED)?;
        // The sample is the same every time, and each wave should look in new places.
        candidates.iter_mut().for_each(|point| *point = near(&domain, point, 0.2, &mut random));
        let allowed: Vec<Vec<f64>> = made.iter().filter(|point| holds(&domain, point)).cloned().collect();
        for (_, leader) in highest(&allowed, LEADERS, &|point| now.worth(point)) {
            candidates.extend(around(&domain, &leader, &mut random));
            candidates.push(leader);
        }
        let best = rounded(self.space, &summit(&domain, &candidates, &|point| now.worth(point)));
        candidates.extend(around(&domain, &self.space.code(&best), &mut random));

        let mut outlook = now.clone();
        self.blank
            .iter()
            .for_each(|point| outlook.objectives.iter_mut().for_each(|it| it.surrogate.expect(point)));
        let (mut runs, mut chosen) = (Vec::new(), Vec::<Vec<f64>>::new());

        // Several goals spread the runs along their front.
        let further = if self.objectives.len() == 1 { FURTHER } else { 0.0 };
        while runs.len() < self.count {
            progress.check("Choosing runs", Some(runs.len() as f64 / self.count as f64))?;
            let apart = self.spacing.max((further * runs.len() as f64).min(FURTHEST));
            let score = |point: &[f64]| {
                let crowding = |others: &[Vec<f64>], spacing: f64| {
                    others
                        .iter()
                        .map(|other| (1.0 - axes.distance(point, other) / spacing).max(0.0))
                        .sum::<f64>()
                };
                match crowding(&chosen, apart) + crowding(self.blank, self.spacing) {
                    0.0 => outlook.appeal(self.acquisition, point),
                    crowding => CROWDED * (1.0 + crowding),
                }
            };
            let run = if runs.is_empty() {
                best.clone()
            } else {
                rounded(self.space, &summit(&domain, &candidates, &score))
            };
            let point = self.space.code(&run);
            outlook.expect(&point);
            chosen.push(point);
            runs.push(run);
        }
        // Doubt about a run that was made looks like a gain too, but offers no better settings.
        let most = |points: &[Vec<f64>]| {
            points.iter().map(|point| now.expected_gain(&now.beliefs(point))).fold(0.0, f64::max)
        };
        Ok(Batch { best, runs, expected_gain: (most(&chosen) - most(made)).max(0.0) })
    }
}

fn around(domain: &Domain, centre: &[f64], random: &mut impl Rng) -> Vec<Vec<f64>> {
    (0..AROUND_EACH).map(|draw| near(domain, centre, [0.08, 0.2, 0.5][draw % 3], random)).collect()
}

fn highest(points: &[Vec<f64>], count: usize, score: &impl Fn(&[f64]) -> f64) -> Vec<Scored> {
    let mut scored: Vec<(f64, &Vec<f64>)> = points.iter().map(|point| (score(point), point)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.dedup_by(|a, b| a.1 == b.1);
    scored.into_iter().take(count).map(|(score, point)| (score, point.clone())).collect()
}

fn summit(domain: &Domain, candidates: &[Vec<f64>], score: &impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let peaks = highest(candidates, CLIMBS, score).into_iter().map(|start| climb(domain, start, score));
    peaks.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, point)| point).unwrap_or_default()
}
