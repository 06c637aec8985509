//! A linear limit on several factors at once, such as `2 * a + b <= 90`.

use serde::{Deserialize, Serialize};
use yates_stats::{Result, formula::Calculation};
use yates_table::{Column, Table, Values};

use super::{Space, invalid};

/// Met where the weighted sum of the coded settings is at most `limit`. The largest weight is 1 in size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constraint {
    pub text: String,
    pub weights: Vec<f64>,
    pub limit: f64,
}

/// Coded settings at which a calculation that only looks linear gives itself away.
const PROBES: [fn(usize) -> f64; 3] =
    [|factor| 0.9 - 0.37 * (factor % 5) as f64, |factor| 0.23 * (factor % 7) as f64 - 0.95, |_| -1.0];

impl Constraint {
    pub(super) fn parse(text: &str, space: &Space) -> Result<Self> {
        let refusal = |cause: &str| {
            invalid(
                format!("The constraint '{text}' {cause}."),
                "Write a sum of factors in their own units, with <= or >=, such as 2 * a + b <= 90.",
            )
        };
        let plain = text.replace(['≤', '≥'], "").len() == text.len();
        let signs: Vec<(usize, &str)> = text.match_indices(['<', '>', '≤', '≥']).collect();
        let [(place, sign)] = signs[..] else { return Err(refusal("is not one inequality")) };
        let right = &text[place + sign.len()..];
        let (left, right) =
            (&text[..place], if plain { right.strip_prefix('=').unwrap_or(right) } else { right });
        let difference = if matches!(sign, "<" | "≤") {
            format!("({left}) - ({right})")
        } else {
            format!("({right}) - ({left})")
        };

        // The rows are the origin, a step along each factor, and the probes.
        let count = space.factors.len();
        let coded = |row: usize, factor: usize| {
            row.checked_sub(count + 1).map_or(f64::from(row == factor + 1), |probe| PROBES[probe](factor))
        };
        let column = |(factor, name): (usize, &str)| {
            let (origin, step) = space.origin_and_step(factor);
            Column::from_numbers(
                name,
                (0..=count + PROBES.len()).map(|row| origin + step * coded(row, factor)),
            )
        };
        let table = Table::new(space.names().enumerate().map(column).collect());
        let Values::Numbers(values) = Calculation::parse(&difference, &table)?.values()? else {
            return Err(refusal("is not about numbers"));
        };
        let weights: Vec<f64> = values[1..=count].iter().map(|value| value - values[0]).collect();
        let scale = weights.iter().fold(0.0, |largest: f64, weight| largest.max(weight.abs()));
        let constraint = Self {
            text: text.trim().into(),
            weights: weights.iter().map(|weight| weight / scale).collect(),
            limit: -values[0] / scale,
        };
        let is_as_expected = |row: usize| {
            let point: Vec<f64> = (0..count).map(|factor| coded(row, factor)).collect();
            (constraint.excess(&point) - values[row] / scale).abs() < 1e-7 * (1.0 + constraint.limit.abs())
        };
        if !(0..values.len()).all(is_as_expected) {
            return Err(refusal("is not linear in the factors"));
        }
        if space
            .factors
            .iter()
            .zip(&weights)
            .any(|(factor, &weight)| weight != 0.0 && factor.bounds().is_none())
        {
            return Err(refusal("names a factor of labels"));
        }
        Ok(constraint)
    }

    /// Above zero where it is broken.
    pub fn excess(&self, coded: &[f64]) -> f64 {
        self.weights.iter().zip(coded).map(|(weight, setting)| weight * setting).sum::<f64>() - self.limit
    }
}
