//! The t tests.

use super::Comparison;
use crate::{Estimate, descriptive::Moments, distributions::t};

/// Each group has its own variance. The effect size is Cohen's d.
pub fn welch(first: &[f64], second: &[f64], confidence: f64) -> Comparison {
    let groups = [first, second].map(Moments::of);
    let parts = groups.map(|group| (group.variance() / group.n as f64, group.n as f64 - 1.0));
    let std_error = (parts[0].0 + parts[1].0).sqrt();
    let value = Estimate::new(groups[1].mean - groups[0].mean, std_error, welch_df(parts), confidence);
    standardised(value, pooled_sd(groups), confidence)
}

/// The groups share one variance. The effect size is Cohen's d.
pub fn student(first: &[f64], second: &[f64], confidence: f64) -> Comparison {
    let groups = [first, second].map(Moments::of);
    let ([m, n], sd) = (groups.map(|group| group.n as f64), pooled_sd(groups));
    let std_error = sd * (1.0 / m + 1.0 / n).sqrt();
    let value = Estimate::new(groups[1].mean - groups[0].mean, std_error, m + n - 2.0, confidence);
    standardised(value, sd, confidence)
}

/// Of a mean against zero, such as that of paired differences. The effect size is the mean over the SD.
pub fn one_sample(values: &[f64], confidence: f64) -> Comparison {
    let (moments, n) = (Moments::of(values), values.len() as f64);
    let value = Estimate::new(moments.mean, moments.sd() / n.sqrt(), n - 1.0, confidence);
    standardised(value, moments.sd(), confidence)
}

/// Two one-sided tests that a difference lies within `margin` of zero. It reports the weaker one.
pub fn equivalence(difference: Comparison, margin: f64) -> Comparison {
    let Estimate { estimate, std_error, df, .. } = difference.value;
    let statistic = (estimate - margin.copysign(estimate)) / std_error;
    let p_value = t::sf((margin - estimate.abs()) / std_error, df);
    let confidence = 2.0 * difference.confidence - 1.0;
    let interval = Estimate::new(estimate, std_error, df, confidence);
    let value = Estimate { statistic, p_value, ..interval };
    Comparison { value, confidence, ..difference }
}

/// Satterthwaite's degrees of freedom for a sum of two variances, each given with its own.
pub fn welch_df(parts: [(f64, f64); 2]) -> f64 {
    let total = parts[0].0 + parts[1].0;
    1.0 / parts.iter().map(|(variance, df)| (variance / total).powi(2) / df).sum::<f64>()
}

fn pooled_sd([first, second]: [Moments; 2]) -> f64 {
    ((first.squares + second.squares) / ((first.n + second.n) as f64 - 2.0)).sqrt()
}

fn standardised(value: Estimate, sd: f64, confidence: f64) -> Comparison {
    Comparison { value, effect_size: value.estimate / sd, confidence, exact: false }
}
