//! The classical tests: the power of each, and the size or effect that it needs.

use yates_stats::distributions::{correlation, noncentral_t, normal, t};

use super::{Alternative, effect_for_power, f_power, search::first_reaching, t_power};

/// In all groups together.
pub const MOST_UNITS: f64 = 1e9;

/// A test, with what its `effect` means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    /// A mean, or a mean difference within pairs, in SDs.
    OneMean,
    /// A difference in SDs.
    TwoMeans,
    /// Cohen's f: the SD of the groups' means over the SD within a group.
    Anova { groups: f64 },
    /// The second proportion less the first.
    Proportions { first: f64 },
    /// Pearson's correlation.
    Correlation,
    /// Cohen's w.
    ChiSquare { df: f64 },
    /// The logarithm of the hazard ratio.
    LogRank { event_probability: f64 },
    /// The true difference. It and the margin are in SDs.
    Equivalence { margin: f64 },
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub comparison: Comparison,
    pub alpha: f64,
    pub alternative: Alternative,
    /// The second group's size over the first's. 1 unless there are two groups.
    pub ratio: f64,
}

/// The size of the first group that gives a wanted power.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub whole: f64,
    /// `None` if the smallest possible study already has more power than was asked for.
    pub exact: Option<f64>,
}

impl Plan {
    pub fn has_two_groups(&self) -> bool {
        use Comparison::*;
        matches!(self.comparison, TwoMeans | Proportions { .. } | LogRank { .. } | Equivalence { .. })
    }

    /// The fewest units in a group with which the test can be made.
    pub fn fewest(&self) -> f64 {
        if self.comparison == Comparison::Correlation { 3.0 } else { 2.0 }
    }

    /// The largest first group that keeps the study within [`MOST_UNITS`].
    pub fn most(&self) -> f64 {
        (MOST_UNITS / self.total(1.0, self.ratio)).floor()
    }

    /// The whole size of the second group, when the first has `n`.
    pub fn second(&self, n: f64) -> f64 {
        round_up(n * self.ratio).max(2.0)
    }

    pub fn total(&self, n: f64, second: f64) -> f64 {
        match self.comparison {
            Comparison::Anova { groups } => groups * n,
            _ if self.has_two_groups() => n + second,
            _ => n,
        }
    }

    /// With `n` in the first group and a whole number in the second.
    pub fn power(&self, n: f64, effect: f64) -> f64 {
        self.power_of_sizes(n, self.second(n), effect)
    }

    fn power_of_sizes(&self, n: f64, second: f64, effect: f64) -> f64 {
        let Self { alpha, alternative, .. } = *self;
        // The inverse of the standard error of a difference, in SDs.
        let (precision, df) = ((n * second / (n + second)).sqrt(), n + second - 2.0);
        match self.comparison {
            Comparison::OneMean => t_power(effect * n.sqrt(), n - 1.0, alpha, alternative),
            Comparison::TwoMeans => t_power(effect * precision, df, alpha, alternative),
            Comparison::Anova { groups } => {
                f_power(groups * n * effect * effect, groups - 1.0, groups * (n - 1.0), alpha)
            }
            Comparison::Proportions { first } => {
                let variance = |p: f64| (p * (1.0 - p)).max(0.0);
                let null = variance(first + effect * second / (n + second)).sqrt() / precision;
                let actual = (variance(first) / n + variance(first + effect) / second).sqrt();
                alternative.power(alpha, |level, sign| {
                    normal::cdf((sign * effect + normal::quantile(level) * null) / actual)
                })
            }
            Comparison::Correlation => alternative
                .power(alpha, |level, sign| correlation::sf(-t::quantile(level, n - 2.0), n, sign * effect)),
            Comparison::ChiSquare { df } => f_power(n * effect * effect, df, f64::INFINITY, alpha),
            Comparison::LogRank { event_probability } => alternative.power(alpha, |level, sign| {
                normal::cdf(sign * effect * precision * event_probability.sqrt() + normal::quantile(level))
            }),
            Comparison::Equivalence { margin } => noncentral_t::both_beyond(
                -t::quantile(alpha, df),
                df,
                (margin + effect) * precision,
                (margin - effect) * precision,
            ),
        }
    }

    /// `None` if no study within [`MOST_UNITS`] has that power.
    pub fn size_for(&self, wanted: f64, effect: f64) -> Option<Size> {
        let power = |n: f64| self.power_of_sizes(n, n * self.ratio, effect);
        let least = self.fewest().max(1.0 / self.ratio);
        if power(least) >= wanted {
            return Some(Size { whole: round_up(least), exact: None });
        }
        let exact = first_reaching(wanted, power, least, self.most())?;
        Some(Size { whole: round_up(exact), exact: Some(exact) })
    }

    /// The effect of this `sign` that has the wanted power: the smallest, or for equivalence the largest.
    pub fn effect_for(&self, wanted: f64, n: f64, sign: f64) -> Option<f64> {
        let power = |size: f64| self.power(n, sign * size);
        let size = match self.comparison {
            Comparison::Proportions { first } => {
                first_reaching(wanted, power, 0.0, if sign > 0.0 { 1.0 - first } else { first })
            }
            Comparison::Correlation => first_reaching(wanted, power, 0.0, 1f64.next_down()),
            Comparison::Equivalence { margin } => first_reaching(-wanted, |size| -power(size), 0.0, margin),
            _ => effect_for_power(wanted, power),
        };
        size.map(|size| sign * size)
    }

    /// The narrowest margin within which equivalence can be shown with the wanted power.
    pub fn margin_for(&self, wanted: f64, n: f64, effect: f64) -> Option<f64> {
        let with = |margin| Self { comparison: Comparison::Equivalence { margin }, ..*self };
        effect_for_power(wanted, |room| with(effect.abs() + room).power(n, effect))
            .map(|room| effect.abs() + room)
    }
}

/// How many units to start with, so that `n` are expected to remain once this share is lost.
pub fn with_losses(n: f64, lost: f64) -> f64 {
    round_up(n / (1.0 - lost))
}

/// Rounding error must not cost a unit: 50 × 1.1 is a little over 55.
fn round_up(size: f64) -> f64 {
    (size * (1.0 - 1e-12)).ceil()
}
