//! What kind of thing a response is.

use yates_table::{Column, Subset, Table, Values, r, structure::Partition};

use super::hint::{names_a_count, names_a_measurement, names_a_total};
use crate::{
    Fault, Result,
    descriptive::{Moments, range},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Measurement,
    /// A measurement that is analysed by its logarithm.
    Multiplicative,
    Count,
    Binary,
    /// Successes out of the totals in this column.
    Proportion(String),
}

fn are_counts(values: &[f64]) -> bool {
    values.iter().all(|value| *value >= 0.0 && value.fract() == 0.0)
}

impl Kind {
    /// `cells` are the combinations of treatments, and `named` the columns that have another use.
    pub fn of(
        table: &Table,
        response: &Column,
        subset: &Subset,
        cells: &Partition,
        named: &[&str],
    ) -> Result<Self> {
        if matches!(response.values(), Values::Text(_)) {
            if subset.factor(response).n_levels() <= 2 {
                return Ok(Self::Binary);
            }
            return Err(Fault::WrongColumnType.error(
                format!("Column '{}' holds more than two kinds of text, so it is neither a number nor a yes or no.", response.name()),
                "To see whether such categories differ between groups, use test_association.",
            ));
        }
        let values = subset.numbers(response)?;
        if !are_counts(&values) {
            return Ok(Self::Measurement);
        }
        let is_total = |column: &&Column| {
            let totals = subset.numbers(column).unwrap_or_default();
            !totals.is_empty()
                && are_counts(&totals)
                && totals.iter().zip(values.iter()).all(|(total, value)| total >= value)
                && range(&totals).1 > 1.0
        };
        let mut totals = table
            .columns()
            .iter()
            .filter(|column| !named.contains(&column.name()) && names_a_total(column.name()));
        let is_measured = names_a_measurement(response.name());
        if let Some(total) = totals.find(is_total).filter(|_| !is_measured) {
            return Ok(Self::Proportion(total.name().into()));
        }
        Ok(match range(&values) {
            (_, 1.0) => Self::Binary,
            _ if is_measured => Self::Measurement,
            _ if names_a_count(response.name()) || behaves_like_counts(&values, cells) => Self::Count,
            _ => Self::Measurement,
        })
    }

    /// The left-hand side of a formula.
    pub fn code(&self, response: &str) -> String {
        let response = r::name(response);
        match self {
            Self::Multiplicative => format!("log({response})"),
            Self::Proportion(total) => format!("cbind({response}, {} - {response})", r::name(total)),
            _ => response,
        }
    }
}

/// Counts run down to near zero, and spread at least as a Poisson's do. Rounded measurements and scores do not.
fn behaves_like_counts(values: &[f64], cells: &Partition) -> bool {
    let groups: Vec<Moments> = cells
        .members()
        .iter()
        .map(|rows| Moments::of(&rows.iter().map(|&row| values[row as usize]).collect::<Vec<_>>()))
        .collect();
    let pearson: f64 =
        groups.iter().filter(|group| group.mean > 0.0).map(|group| group.squares / group.mean).sum();
    let df: usize = groups.iter().filter(|group| group.mean > 0.0).map(|group| group.n - 1).sum();
    range(values).0 <= 1.0 && df > 0 && pearson >= 0.7 * df as f64
}
