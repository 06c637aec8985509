//! What the table leaves open, or makes the chosen model a poor guide to. The user must hear of each.

use yates_table::structure::Partition;

use crate::descriptive::mean;

/// Below this many expected outcomes of either kind in a cell, a chi-square test is not to be trusted.
const FEWEST_EXPECTED: f64 = 5.0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// A column that looks like a grouping, but is too often blank to be used.
    Patchy(String),
    /// A trait, such as sex, of which each level of the factor has only one kind.
    Entangled { column: String, factor: String },
    /// A factor that got a slope though its numbers, 1, 2, 3, may only name its levels.
    Coded(String),
    /// Some treatment has the same value in every row, as a control that was normalised to 1 does.
    NoSpread,
    /// Too few of either outcome for a large-sample test.
    FewEvents,
}

/// `values` are 0 or 1.
pub(super) fn about_events(values: &[f64], cells: &Partition) -> Option<Doubt> {
    let rarer = mean(values).min(1.0 - mean(values));
    cells.sizes().iter().any(|&size| size as f64 * rarer < FEWEST_EXPECTED).then_some(Doubt::FewEvents)
}
