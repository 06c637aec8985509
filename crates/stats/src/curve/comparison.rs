//! Groups compared by their midpoints and their slopes.

use libm::log;

use super::{Member, Term, reading::Reading, summary::replicate_values};
use crate::{
    Estimate, Test,
    anova::OneWay,
    compare::{one_sample, welch, welch_df},
    descriptive::mean,
};

/// A group's midpoint over the reference's.
#[derive(Clone, Copy)]
pub struct FoldShift {
    pub log_ratio: Estimate,
    /// Whether it is taken within the replicates that the two share.
    pub is_paired: bool,
}

impl FoldShift {
    pub(super) const MISSING: Self = Self { log_ratio: Estimate::MISSING, is_paired: false };

    pub(super) fn of_curves(reference: &Reading, other: &Reading, confidence: f64) -> Self {
        let [a, b] = [reference, other].map(|reading| reading.values[Term::Midpoint as usize]);
        let variance = a.own_variance + b.own_variance + (b.loading - a.loading).powi(2);
        let df = match reference.is_pooled {
            true => reference.df,
            false => welch_df([(a.own_variance, reference.df), (b.own_variance, other.df)]),
        };
        Self {
            log_ratio: Estimate::new(b.value - a.value, variance.sqrt(), df, confidence),
            is_paired: false,
        }
    }

    pub(super) fn of_replicates(reference: &[Member], other: &[Member], confidence: f64) -> Self {
        let groups = [reference, other].map(|members| replicate_values(members, Term::Midpoint));
        if groups.iter().any(Vec::is_empty) {
            return Self::MISSING;
        }
        if let Some(blocks) = common_replicates(&groups) {
            let differences: Vec<f64> = blocks.iter().map(|block| block[1] - block[0]).collect();
            return Self { log_ratio: one_sample(&differences, confidence).value, is_paired: true };
        }
        Self {
            log_ratio: welch(&values(&groups[0]), &values(&groups[1]), confidence).value,
            is_paired: false,
        }
    }
}

/// Whether the groups' log slopes differ by more than their replicates' do.
pub(super) fn slope_test(groups: &[Vec<Member>]) -> Option<Test> {
    let log_slopes = |members: &Vec<Member>| -> Vec<(usize, f64)> {
        let slopes = replicate_values(members, Term::Hill).into_iter();
        slopes.map(|(replicate, hill)| (replicate, log(hill.abs()))).collect()
    };
    let groups: Vec<Vec<(usize, f64)>> =
        groups.iter().map(log_slopes).filter(|slopes| slopes.len() > 1).collect();
    if groups.len() < 2 {
        return None;
    }
    let Some(blocks) = common_replicates(&groups) else {
        return OneWay::new(&groups.iter().map(|group| values(group)).collect::<Vec<_>>()).welch;
    };
    let centres: Vec<f64> = blocks.iter().map(|block| mean(block)).collect();
    let within =
        |group: usize| blocks.iter().zip(&centres).map(|(block, centre)| block[group] - centre).collect();
    let anova = OneWay::new(&(0..groups.len()).map(within).collect::<Vec<_>>());
    let error_df = (blocks.len() - 1) as f64;
    Some(Test::f(
        anova.between / anova.within * error_df,
        groups.len() - 1,
        error_df * (groups.len() - 1) as f64,
    ))
}

/// The groups' values in each replicate that all have, if those are at least two and half of the smallest group's.
fn common_replicates(groups: &[Vec<(usize, f64)>]) -> Option<Vec<Vec<f64>>> {
    let block = |&(replicate, _): &(usize, f64)| {
        let value = |group: &Vec<(usize, f64)>| {
            Some(group[group.binary_search_by_key(&replicate, |entry| entry.0).ok()?].1)
        };
        groups.iter().map(value).collect()
    };
    let smallest = groups.iter().min_by_key(|group| group.len())?;
    let blocks: Vec<Vec<f64>> = smallest.iter().filter_map(block).collect();
    (blocks.len() >= 2 && 2 * blocks.len() >= smallest.len()).then_some(blocks)
}

fn values(group: &[(usize, f64)]) -> Vec<f64> {
    group.iter().map(|&(_, value)| value).collect()
}
