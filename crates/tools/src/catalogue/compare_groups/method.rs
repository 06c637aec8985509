//! The methods, and what each asks of the data.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::Category;
use yates_stats::compare::{self, Comparison};

use super::CompareGroups;
use crate::{
    error::{Error, Result},
    tool::Call,
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(extend("x-words" = {
    "welch": "Welch's t test",
    "student": "Student's t test",
    "paired": "Paired t test",
    "mann_whitney": "Mann-Whitney",
    "wilcoxon": "Wilcoxon signed-rank",
    "kruskal_wallis": "Kruskal-Wallis",
}))]
pub enum Method {
    Welch,
    Student,
    Paired,
    MannWhitney,
    Wilcoxon,
    KruskalWallis,
    Friedman,
    Equivalence,
}

impl Method {
    /// As it is given in a call.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Welch => "Welch's t test",
            Self::Student => "Student's t test",
            Self::Paired => "paired t test",
            Self::MannWhitney => "Mann-Whitney test",
            Self::Wilcoxon => "Wilcoxon signed-rank test",
            Self::KruskalWallis => "Kruskal-Wallis test",
            Self::Friedman => "Friedman test",
            Self::Equivalence => "two one-sided t tests",
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::MannWhitney => "U",
            Self::Wilcoxon => "V",
            Self::KruskalWallis | Self::Friedman => "χ²",
            _ => "t",
        }
    }

    pub fn effect_size_name(self, is_paired: bool) -> &'static str {
        match self {
            Self::MannWhitney | Self::Wilcoxon => "rank-biserial correlation",
            Self::KruskalWallis => "epsilon-squared",
            Self::Friedman => "Kendall's W",
            _ if is_paired => "Cohen's dz",
            _ => "Cohen's d",
        }
    }

    pub fn uses_ranks(self) -> bool {
        self.symbol() != "t"
    }

    /// Whether it compares just two groups, and so has a difference to estimate.
    pub fn has_estimate(self) -> bool {
        !matches!(self, Self::KruskalWallis | Self::Friedman)
    }

    /// Its counterpart for rows that are, or are not, paired.
    pub fn with_pairing(self, is_paired: bool) -> Self {
        match (self, is_paired) {
            (Self::Welch | Self::Student, true) => Self::Paired,
            (Self::MannWhitney, true) => Self::Wilcoxon,
            (Self::KruskalWallis, true) => Self::Friedman,
            (Self::Paired, false) => Self::Welch,
            (Self::Wilcoxon, false) => Self::MannWhitney,
            (Self::Friedman, false) => Self::KruskalWallis,
            _ => self,
        }
    }

    /// For equivalence, the t test that it starts from.
    pub fn compare(self, tool: &CompareGroups, groups: &[Vec<f64>], call: &Call) -> Result<Comparison> {
        let (first, second, confidence) = (&groups[0], &groups[1], tool.confidence.0);
        let (response, factor, is_paired) = (&*tool.response, &*tool.factor, tool.paired_by.is_some());
        if !is_paired && matches!(self, Self::Welch | Self::Equivalence) && first.len().min(second.len()) < 2
        {
            return Err(Error::new(
                Category::TooLittleData,
                format!("A level of '{factor}' has a single row, so its variance cannot be estimated."),
                "Add replicates. The method student would borrow the other level's variance.",
            ));
        }
        call.progress.check("Comparing the groups", None)?;
        let comparison = match self {
            Self::Student => compare::student(first, second, confidence),
            Self::MannWhitney => compare::mann_whitney(first, second, confidence),
            Self::Wilcoxon => compare::signed_rank(&compare::differences(first, second), confidence),
            Self::KruskalWallis => compare::kruskal_wallis(groups),
            Self::Friedman => compare::friedman(groups),
            _ if is_paired => compare::one_sample(&compare::differences(first, second), confidence),
            _ => compare::welch(first, second, confidence),
        };
        if comparison.effect_size.is_finite() && comparison.value.p_value.is_finite() {
            return Ok(comparison);
        }
        let diagnosis = match is_paired {
            true => format!(
                "'{response}' changes by the same amount within every pair, so there is no error to test against."
            ),
            false => format!(
                "'{response}' does not vary within either level of '{factor}', so there is no error to test against."
            ),
        };
        Err(Error::new(
            Category::NotEstimable,
            diagnosis,
            "Check that the rows are real replicates, and not copies or rounded values.",
        ))
    }
}
