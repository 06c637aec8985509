//! A module for each tool, and the list that makes it known.

mod anova_effect;
mod describe_dataset;
mod fit_mixed_model;

use std::sync::LazyLock;

use crate::registry::Entry;

/// In menu order. The first is the page's offer for a new table.
pub static TOOLS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        Entry::of::<describe_dataset::DescribeDataset>(),
        Entry::of::<anova_effect::AnovaEffect>(),
        Entry::of::<fit_mixed_model::FitMixedModel>(),
    ]
});
