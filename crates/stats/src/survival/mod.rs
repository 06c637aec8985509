//! Times to an event, some of them censored: Kaplan-Meier curves, the log-rank test and Cox's model.

mod cox;
mod kaplan_meier;
mod partial;

pub use cox::Cox;
pub use kaplan_meier::{Step, Survival};
use nalgebra::{DMatrix, DVector};

use crate::{Test, descriptive::mean, linalg::inverse_root};

/// Times closer than this share of a typical one differ only by rounding, and are tied.
const TIED: f64 = 1.5e-8;

#[derive(Clone, Copy)]
struct Exit {
    time: f64,
    is_event: bool,
    row: u32,
}

/// The rows in the order in which they leave the study.
pub struct Timeline {
    exits: Vec<Exit>,
}

pub struct LogRank {
    /// Missing unless two groups were at risk at some event.
    pub test: Test,
    /// The events that each group would have if all had the same hazard.
    pub expected: Vec<f64>,
}

impl Timeline {
    pub fn new(times: &[f64], events: &[bool]) -> Self {
        let exit = |row: usize| Exit { time: times[row], is_event: events[row], row: row as u32 };
        let mut exits: Vec<Exit> = (0..times.len()).map(exit).collect();
        exits.sort_unstable_by(|a, b| a.time.total_cmp(&b.time));
        let mut distinct: Vec<f64> = exits.iter().map(|exit| exit.time).collect();
        distinct.dedup();
        let rounding = TIED * mean(&distinct);
        let (mut previous, mut shared) = (f64::NEG_INFINITY, 0.0);
        for exit in &mut exits {
            if exit.time - previous > rounding {
                shared = exit.time;
            }
            previous = std::mem::replace(&mut exit.time, shared);
        }
        Self { exits }
    }

    /// The rows that leave at each time.
    fn moments(&self) -> impl DoubleEndedIterator<Item = &[Exit]> {
        self.exits.chunk_by(|a, b| a.time == b.time)
    }

    /// A timeline for each of so many `groups`, given each row's.
    pub fn split(&self, codes: &[u32], groups: usize) -> Vec<Self> {
        let mut parts: Vec<Self> = (0..groups).map(|_| Self { exits: Vec::new() }).collect();
        self.exits.iter().for_each(|exit| parts[codes[exit.row as usize] as usize].exits.push(*exit));
        parts
    }

    pub fn log_rank(&self, codes: &[u32], groups: usize) -> LogRank {
        let mut at_risk = DVector::<f64>::zeros(groups);
        codes.iter().for_each(|&code| at_risk[code as usize] += 1.0);
        let (mut observed, mut expected) = (DVector::<f64>::zeros(groups), DVector::zeros(groups));
        // Two rows add to their groups' covariance for as long as both are at risk, so it is
        // settled when the first leaves. That costs the groups, and not their square, for each row.
        let mut overlap = DMatrix::<f64>::zeros(groups, groups);
        let (mut left, mut hazard, mut spread) = (codes.len() as f64, 0.0, 0.0);
        for moment in self.moments() {
            let events = count_events(moment) as f64;
            hazard += events / left;
            spread += events * (left - events) / (left * left * (left - 1.0).max(1.0));
            for exit in moment {
                let group = codes[exit.row as usize] as usize;
                at_risk[group] -= 1.0;
                observed[group] += f64::from(exit.is_event);
                expected[group] += hazard;
                overlap.column_mut(group).axpy(spread, &at_risk, 1.0);
            }
            left -= moment.len() as f64;
        }
        overlap += overlap.transpose();
        overlap.fill_diagonal(0.0);
        let variance = DMatrix::from_diagonal(&overlap.column_sum()) - overlap;
        LogRank { test: score_test(&(observed - &expected), variance), expected: expected.as_slice().into() }
    }
}

fn count_events(exits: &[Exit]) -> usize {
    exits.iter().filter(|exit| exit.is_event).count()
}

/// The chi-square test of a score, on as many degrees of freedom as its variance has rank.
fn score_test(score: &DVector<f64>, variance: DMatrix<f64>) -> Test {
    let root = inverse_root(variance);
    if root.is_empty() {
        Test::MISSING
    } else {
        Test::chi_square(root.tr_mul(score).norm_squared(), root.ncols())
    }
}
