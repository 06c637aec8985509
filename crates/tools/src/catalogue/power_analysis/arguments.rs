//! The arguments of every test, as one flat object.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_design::power::Alternative;

use crate::arguments::ModelId;

/// Sample size and power, before the experiment. Give two of the effect, n_per_group and power, and it
/// finds the third. The effect is the smallest that would matter, never one seen in the same data.
#[derive(Deserialize, JsonSchema)]
pub struct PowerAnalysis {
    /// The planned test. Use nested when each animal or culture is measured several times.
    #[schemars(extend("x-words" = {
        "t_two_sample": "Two groups (t test)",
        "t_paired": "Pairs (paired t test)",
        "t_one_sample": "One group against a fixed value",
        "nested": "Two groups, with technical replicates",
        "anova": "Several groups (ANOVA)",
        "two_proportions": "Two proportions",
        "correlation": "Correlation",
        "chi_square": "Table of counts (chi-square)",
        "log_rank": "Survival (log-rank)",
        "equivalence": "Equivalence of two groups",
    }))]
    pub test: TestName,
    /// The smallest difference that matters, in the response's units. In anova, between the highest and
    /// lowest means. In equivalence, the true difference that you expect.
    #[schemars(extend("x-for" = {"test": ["t_two_sample", "t_paired", "t_one_sample", "nested", "anova", "equivalence"]}))]
    pub difference: Option<f64>,
    /// The SD between units that are treated alike. With pairs, the SD of their differences.
    #[schemars(extend("x-for" = {"test": ["t_two_sample", "t_paired", "t_one_sample", "anova", "equivalence"]}))]
    pub sd: Option<f64>,
    /// The SD between the true values of units, such as animals.
    #[schemars(range(min = 0), extend("x-for" = {"test": ["nested"]}, "x-label" = "SD between units"))]
    pub sd_unit: Option<f64>,
    /// The SD between measurements of one unit.
    #[schemars(range(min = 0), extend("x-for" = {"test": ["nested"]}, "x-label" = "SD between replicates"))]
    pub sd_replicate: Option<f64>,
    /// Measurements of each unit.
    #[schemars(range(min = 1, max = 1_000_000), extend("x-for" = {"test": ["nested"]}, "x-label" = "Replicates per unit"))]
    pub n_replicates: Option<u32>,
    /// In place of a difference, a ratio such as 1.5, to be analysed on the log scale.
    #[schemars(extend("x-for" = {"test": ["t_two_sample", "t_paired", "t_one_sample", "nested", "anova", "equivalence"]}))]
    pub fold_change: Option<f64>,
    /// With a fold change: the SD over the mean, such as 0.3 for 30%. With pairs, that of their ratios.
    #[schemars(extend("x-for" = {"test": ["t_two_sample", "t_paired", "t_one_sample", "anova", "equivalence"]}))]
    pub cv: Option<f64>,
    /// With a fold change: the CV between units, such as 0.3 for 30%.
    #[schemars(range(min = 0), extend("x-for" = {"test": ["nested"]}, "x-label" = "CV between units"))]
    pub cv_unit: Option<f64>,
    /// With a fold change: the CV between measurements of one unit.
    #[schemars(range(min = 0), extend("x-for" = {"test": ["nested"]}, "x-label" = "CV between replicates"))]
    pub cv_replicate: Option<f64>,
    /// In place of an SD or CV, a model fitted to a pilot. Only its variation is used.
    #[schemars(extend("x-for" = {"test": ["t_two_sample", "t_paired", "t_one_sample", "nested", "anova", "equivalence"]}, "x-label" = "Pilot"))]
    pub result_id: Option<ModelId>,
    /// How many groups are compared.
    #[schemars(range(min = 2, max = 10_000), extend("x-for" = {"test": ["anova"]}, "x-label" = "Groups"))]
    pub n_groups: Option<u32>,
    /// In place of a difference, the mean of each group.
    #[serde(default)]
    #[schemars(extend("x-for" = {"test": ["anova"]}))]
    pub means: Vec<f64>,
    /// The standardised effect: d for t tests, f for anova, r for correlation, w for chi_square.
    #[schemars(extend("x-for" = {"test": ["t_two_sample", "t_paired", "t_one_sample", "nested", "anova", "correlation", "chi_square"]}))]
    pub effect_size: Option<f64>,
    /// The proportion in the first group, such as 0.2.
    #[schemars(range(min = 0, max = 1), extend("x-for" = {"test": ["two_proportions"]}, "x-label" = "First proportion"))]
    pub p1: Option<f64>,
    /// The proportion in the second group.
    #[schemars(range(min = 0, max = 1), extend("x-for" = {"test": ["two_proportions"]}, "x-label" = "Second proportion"))]
    pub p2: Option<f64>,
    /// Degrees of freedom: (rows - 1) times (columns - 1).
    #[schemars(range(min = 1, max = 1_000_000), extend("x-for" = {"test": ["chi_square"]}))]
    pub df: Option<u32>,
    /// The second group's hazard over the first's.
    #[schemars(extend("x-for" = {"test": ["log_rank"]}))]
    pub hazard_ratio: Option<f64>,
    /// The share of all units whose event will be seen. Otherwise 1.
    #[schemars(range(min = 0, max = 1), extend("x-for" = {"test": ["log_rank"]}))]
    pub event_probability: Option<f64>,
    /// The largest difference that does not matter. With a CV, a ratio such as 1.25.
    #[schemars(extend("x-for" = {"test": ["equivalence"]}))]
    pub equivalence_margin: Option<f64>,
    /// Independent units, or pairs, to be analysed in each group. Leave it out to find it.
    pub n_per_group: Option<u64>,
    /// The wanted chance of detecting the effect, such as 0.8. Leave it out to find it.
    pub power: Option<f64>,
    /// The significance level.
    #[serde(default = "usual_alpha")]
    #[schemars(range(min = 1e-12, max = 0.4), extend("x-advanced" = true))]
    pub alpha: f64,
    /// Two-sided, unless only a rise (greater) or a fall (less) in the second group would count.
    #[serde(default)]
    #[schemars(extend("x-for" = {"test": ["t_two_sample", "t_paired", "t_one_sample", "nested", "two_proportions", "correlation", "log_rank"]}, "x-advanced" = true))]
    pub alternative: Alternative,
    /// The second group's size over the first's.
    #[serde(default = "equal_groups")]
    #[schemars(range(min = 0.001, max = 1000), extend("x-for" = {"test": ["t_two_sample", "nested", "two_proportions", "log_rank", "equivalence"]}, "x-advanced" = true))]
    pub ratio: f64,
    /// The share of units that you expect to lose, such as 0.1.
    #[schemars(range(min = 0, max = 0.75), extend("x-advanced" = true))]
    pub loss_rate: Option<f64>,
    /// What the units are called, in the plural, such as mice.
    #[schemars(extend("x-advanced" = true))]
    pub unit_name: Option<String>,
}

fn usual_alpha() -> f64 {
    0.05
}

fn equal_groups() -> f64 {
    1.0
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TestName {
    TTwoSample,
    TPaired,
    TOneSample,
    Nested,
    Anova,
    TwoProportions,
    Correlation,
    ChiSquare,
    LogRank,
    Equivalence,
}
