//! The Shapiro-Wilk test of normality, by Royston's (1992, 1995) approximations.

use std::f64::consts::PI;

use crate::{descriptive::Moments, distributions::normal};

/// The approximations were fitted for samples up to this size.
pub const LARGEST_SAMPLE: usize = 5000;

/// The normal quantiles against which a sorted sample of this size is plotted (Blom's scores).
pub fn normal_scores(count: usize) -> Vec<f64> {
    (1..=count).map(|rank| normal::quantile((rank as f64 - 0.375) / (count as f64 + 0.25))).collect()
}

/// W and its p-value, for 3 to 5,000 values that are not all equal.
pub fn shapiro_wilk(values: &[f64]) -> Option<(f64, f64)> {
    let moments = Moments::of(values);
    if !(3..=LARGEST_SAMPLE).contains(&values.len()) || moments.squares == 0.0 {
        return None;
    }
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let projection: f64 =
        coefficients(sorted.len()).iter().zip(&sorted).map(|(a, value)| a * (value - moments.mean)).sum();
    let w = (projection * projection / moments.squares).min(1.0);
    Some((w, p_value(w, sorted.len() as f64)))
}

/// Lowest power first.
fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

/// Normal scores of unit length, with the outermost one or two on each side corrected.
fn coefficients(count: usize) -> Vec<f64> {
    const CORRECTIONS: [[f64; 6]; 2] = [
        [0.0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056],
        [0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
    ];
    let scores = normal_scores(count);
    let length = scores.iter().map(|score| score * score).sum::<f64>().sqrt();
    let corrected = usize::from(count > 3) + usize::from(count > 5);
    let ends: Vec<f64> = (0..corrected)
        .map(|end| {
            scores[count - 1 - end] / length + polynomial(&CORRECTIONS[end], (count as f64).powf(-0.5))
        })
        .collect();
    let middle_squares: f64 = scores[corrected..count - corrected].iter().map(|score| score * score).sum();
    let scale = ((1.0 - 2.0 * ends.iter().map(|end| end * end).sum::<f64>()) / middle_squares).sqrt();
    let mut coefficients: Vec<f64> = scores.iter().map(|score| score * scale).collect();
    for (end, &value) in ends.iter().enumerate() {
        (coefficients[end], coefficients[count - 1 - end]) = (-value, value);
    }
    coefficients
}

fn p_value(w: f64, n: f64) -> f64 {
    let shortfall = (1.0 - w).ln();
    if n == 3.0 {
        (6.0 / PI * (w.sqrt().asin() - PI / 3.0)).clamp(0.0, 1.0)
    } else if n <= 11.0 {
        let transformed = -(0.459 * n - 2.273 - shortfall).max(0.0).ln();
        normal::sf(
            (transformed - polynomial(&[0.544, -0.39978, 0.025054, -6.714e-4], n))
                / polynomial(&[1.3822, -0.77857, 0.062767, -0.0020322], n).exp(),
        )
    } else {
        normal::sf(
            (shortfall - polynomial(&[-1.5861, -0.31082, -0.083751, 0.0038915], n.ln()))
                / polynomial(&[-0.4803, -0.082676, 0.0030302], n.ln()).exp(),
        )
    }
}
