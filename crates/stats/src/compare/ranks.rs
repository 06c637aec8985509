//! The rank tests.

use super::{Comparison, shift::Sums};
use crate::{
    Estimate,
    distributions::{chi_square, normal},
};

/// With fewer values than this in each group, and no ties, the arrangements are counted.
const EXACT_BELOW: usize = 50;

pub struct Ranking {
    /// From 1, with tied values sharing their mean rank.
    pub ranks: Vec<f64>,
    pub has_ties: bool,
}

impl Ranking {
    pub fn of(values: &[f64]) -> Self {
        let mut order: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut ranking = Self { ranks: vec![0.0; values.len()], has_ties: false };
        let mut below = 0.0;
        for tied in order.chunk_by(|a, b| a.0 == b.0) {
            let count = tied.len() as f64;
            tied.iter().for_each(|&(_, place)| ranking.ranks[place] = below + (count + 1.0) / 2.0);
            ranking.has_ties |= tied.len() > 1;
            below += count;
        }
        ranking
    }

    fn centred(&self) -> impl Iterator<Item = f64> {
        let middle = (self.ranks.len() as f64 + 1.0) / 2.0;
        self.ranks.iter().map(move |rank| rank - middle)
    }

    /// The sum of squares about the mean rank. Every correction for ties follows from it.
    fn squares(&self) -> f64 {
        self.centred().map(|rank| rank * rank).sum()
    }
}

/// The statistic is U of the second group, and the estimate the median difference between the groups' values.
pub fn mann_whitney(first: &[f64], second: &[f64], confidence: f64) -> Comparison {
    let ranking = Ranking::of(&[second, first].concat());
    let (m, n) = (first.len() as f64, second.len() as f64);
    let statistic = ranking.ranks[..second.len()].iter().sum::<f64>() - n * (n + 1.0) / 2.0;
    let null = if ranking.has_ties || first.len().max(second.len()) >= EXACT_BELOW {
        Null::normal(m * n, m * n * ranking.squares() / ((m + n) * (m + n - 1.0)))
    } else {
        Null::counted(&rank_sum_counts(first.len(), second.len()))
    };
    null.comparison(statistic, &null, &Sums::differences(first, second), confidence)
}

/// The statistic is the sum of the positive ranks, and the estimate the median of the differences'
/// pairwise means. Zeros take no part in the test, but are part of the estimate and its interval.
pub fn signed_rank(differences: &[f64], confidence: f64) -> Comparison {
    let sizes = |values: &[f64]| Ranking::of(&values.iter().map(|value| value.abs()).collect::<Vec<_>>());
    let approximate = |ranks: &[f64]| {
        Null::normal(ranks.iter().sum(), ranks.iter().map(|rank| rank * rank).sum::<f64>() / 4.0)
    };
    let changes: Vec<f64> = differences.iter().copied().filter(|&change| change != 0.0).collect();
    let Ranking { ranks, has_ties } = sizes(&changes);
    let statistic = ranks.iter().zip(&changes).filter(|(_, change)| **change > 0.0).map(|(rank, _)| rank);
    let has_zeros = changes.len() < differences.len();
    let null = if has_ties || has_zeros || changes.len() >= EXACT_BELOW {
        approximate(&ranks)
    } else {
        Null::counted(&signed_rank_counts(changes.len()))
    };
    let with_zeros = has_zeros.then(|| approximate(&sizes(differences).ranks));
    let of_sums = with_zeros.as_ref().unwrap_or(&null);
    null.comparison(statistic.sum::<f64>() + 0.0, of_sums, &Sums::means(differences), confidence)
}

/// The effect size is the share of the ranks' variance that lies between groups.
pub fn kruskal_wallis(groups: &[Vec<f64>]) -> Comparison {
    let ranking = Ranking::of(&groups.concat());
    let mut ranks = ranking.centred();
    let between =
        |group: &Vec<f64>| ranks.by_ref().take(group.len()).sum::<f64>().powi(2) / group.len() as f64;
    let share = groups.iter().map(between).sum::<f64>() / ranking.squares();
    omnibus(share, ranking.ranks.len() - 1, groups.len())
}

/// Each group has a value for each block, in the same order. The effect size is Kendall's W.
pub fn friedman(groups: &[Vec<f64>]) -> Comparison {
    let blocks = groups[0].len();
    let (mut sums, mut squares) = (vec![0.0; groups.len()], 0.0);
    for block in 0..blocks {
        let ranking = Ranking::of(&groups.iter().map(|group| group[block]).collect::<Vec<_>>());
        sums.iter_mut().zip(ranking.centred()).for_each(|(sum, rank)| *sum += rank);
        squares += ranking.squares();
    }
    let share = sums.iter().map(|sum| sum * sum).sum::<f64>() / (blocks as f64 * squares);
    omnibus(share, blocks * (groups.len() - 1), groups.len())
}

/// The chi-square test that groups explain this `share` of the variance of ranks with `total_df`.
fn omnibus(share: f64, total_df: usize, groups: usize) -> Comparison {
    let (statistic, df) = (share * total_df as f64, groups as f64 - 1.0);
    let value = Estimate { statistic, df, p_value: chi_square::sf(statistic, df), ..Estimate::MISSING };
    Comparison { value, effect_size: share, confidence: f64::NAN, exact: false }
}

/// The distribution of a rank statistic when there is no difference: symmetric, from zero to `most`.
struct Null {
    most: f64,
    sd: f64,
    /// The chance of each value or less. Empty for the normal approximation.
    cumulative: Vec<f64>,
}

impl Null {
    fn normal(most: f64, variance: f64) -> Self {
        Self { most, sd: variance.sqrt(), cumulative: Vec::new() }
    }

    fn counted(counts: &[i128]) -> Self {
        let (total, mut so_far) = (counts.iter().sum::<i128>() as f64, 0);
        let cumulative = counts.iter().map(|count| {
            so_far += count;
            so_far as f64 / total
        });
        Self { most: counts.len() as f64 - 1.0, sd: f64::NAN, cumulative: cumulative.collect() }
    }

    fn cdf(&self, statistic: f64) -> f64 {
        let approximate = || normal::cdf((statistic + 0.5 - self.most / 2.0) / self.sd);
        self.cumulative.get(statistic as usize).copied().unwrap_or_else(approximate)
    }

    /// The least value whose `cdf` reaches `p`.
    fn quantile(&self, p: f64) -> f64 {
        if self.cumulative.is_empty() {
            (self.most / 2.0 - 0.5 + self.sd * normal::quantile(p)).ceil()
        } else {
            self.cumulative.partition_point(|&below| below < p - 1e-14) as f64
        }
    }

    /// The interval leaves out as many `sums` at each end as the test would allow, going by `of_sums`.
    fn comparison(&self, statistic: f64, of_sums: &Self, sums: &Sums, confidence: f64) -> Comparison {
        let p_value = (2.0 * self.cdf(statistic.min(self.most - statistic))).min(1.0);
        let depth = of_sums.quantile((1.0 - confidence) / 2.0).max(1.0);
        let (ci_low, ci_high) = sums.at_depth(depth as u64);
        Comparison {
            value: Estimate { statistic, p_value, ci_low, ci_high, ..Estimate::bare(sums.median()) },
            effect_size: 2.0 * statistic / self.most - 1.0,
            confidence: confidence.min(1.0 - 2.0 * of_sums.cdf(depth - 1.0)),
            exact: !self.cumulative.is_empty(),
        }
    }
}

/// The ways to get each U: the coefficients of the product of `(1 - q^(m+i)) / (1 - q^i)`, i up to `n`.
fn rank_sum_counts(m: usize, n: usize) -> Vec<i128> {
    let mut counts = vec![0; m * n + 1];
    counts[0] = 1;
    for i in 1..=n {
        (m + i..counts.len()).rev().for_each(|u| counts[u] -= counts[u - m - i]);
        (i..counts.len()).for_each(|u| counts[u] += counts[u - i]);
    }
    counts
}

/// The ways to get each sum from some of the ranks up to `n`.
fn signed_rank_counts(n: usize) -> Vec<i128> {
    let mut counts = vec![0; n * (n + 1) / 2 + 1];
    counts[0] = 1;
    for rank in 1..=n {
        (rank..counts.len()).rev().for_each(|sum| counts[sum] += counts[sum - rank]);
    }
    counts
}
