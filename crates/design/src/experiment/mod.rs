//! An experiment as its scientist describes it. Any part may be left open. The doc comments of the
//! fields are what people and models read in forms and schemas, and exported sheets store these types.

mod amend;
mod check;
mod intent;
mod kinds;

pub use check::{CODE, ORIGIN, PLAN, SAMPLE_ID};
pub use kinds::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::format::plural;
use yates_table::is_control;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Experiment {
    /// The question that the experiment should answer.
    #[schemars(extend("x-step" = "Aim and responses"))]
    #[schemars(extend("x-long" = true, "x-example" = "Does the drug lower tumour volume in mice?"))]
    pub aim: Option<String>,
    /// What is measured.
    #[schemars(extend(
        "x-add" = "Add a response",
        "x-help" = "What you will measure. The three numbers are guesses, needed only to work out power."
    ))]
    pub responses: Vec<Response>,
    /// The things worked with, largest first: cages, mice, tissue sections.
    #[schemars(extend("x-step" = "Units"))]
    #[schemars(extend(
        "x-add" = "Add a unit",
        "x-help" = "The things that you work with, largest first: cage, mouse, tissue section. Or: donor, well."
    ))]
    pub units: Vec<Unit>,
    /// What is compared. Several treatments are crossed in full.
    #[schemars(extend("x-step" = "Treatments"))]
    #[schemars(extend(
        "x-add" = "Add a treatment",
        "x-help" = "What you compare. With several, every combination of their levels is tested."
    ))]
    pub treatments: Vec<Treatment>,
    /// Other things that could shift the result: days, operators, plates, shelves.
    #[schemars(extend("x-step" = "Blocks and controls"))]
    #[schemars(extend("x-add" = "Add a block"))]
    pub blocks: Vec<Nuisance>,
    /// The controls. One that is not a level of a treatment only checks the assay.
    #[schemars(extend(
        "x-add" = "Add a control",
        "x-help" = "Name a level of a treatment as you did there. Any other control only checks the assay."
    ))]
    pub controls: Vec<Control>,
    /// How units get their treatments.
    #[schemars(extend("x-step" = "Conduct"))]
    pub randomisation: Option<Randomisation>,
    /// Who does not know the treatments.
    pub blinding: Option<Blinding>,
    /// The order in which units are handled and measured.
    pub run_order: Option<RunOrder>,
    /// Whether a plate's outer wells hold samples.
    pub edge_wells: Option<EdgeWells>,
    /// If a unit gets treatments in turn: whether each has worn off before the next.
    #[schemars(extend("x-question" = true))]
    pub washout: Option<bool>,
    /// The percentage of experimental units that may be lost.
    #[schemars(range(min = 0, max = 90))]
    #[schemars(extend("x-label" = "Expected losses (%)"))]
    pub loss_percent: Option<f64>,
    /// Whether the numbers already allow for those losses.
    #[schemars(extend("x-question" = true, "x-label" = "Spares included"))]
    pub includes_spares: Option<bool>,
    /// The analysis in mind, if any.
    #[schemars(extend("x-step" = "Analysis and limits"))]
    pub analysis: Option<PlannedAnalysis>,
    /// Limits of time, money or material, in words.
    #[schemars(extend("x-long" = true))]
    pub constraints: Option<String>,
    /// Fixes the randomisation.
    #[schemars(extend("x-advanced" = true))]
    pub seed: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Response {
    #[schemars(extend("x-example" = "tumour_volume"))]
    pub name: String,
    pub kind: Option<ResponseKind>,
    /// Whether the conclusion rests on this one.
    pub primary: Option<bool>,
    /// How many are scored in each row. 1 for a yes or no.
    #[schemars(range(min = 1, max = 1000000), extend("x-for" = {"kind": ["proportion"]}))]
    pub out_of: Option<u32>,
    /// Whether it varies by a percentage, so that its logarithm is analysed.
    #[schemars(extend("x-for" = {"kind": ["continuous"]}))]
    pub log_scale: Option<bool>,
    /// Whether it takes judgement, as a score by eye does.
    #[schemars(extend("x-label" = "Scored by judgement"))]
    pub subjective: Option<bool>,
    /// The mean, proportion or median time expected in the control group.
    #[schemars(extend(
        "x-label" = "Expected in controls",
        "x-help" = "Their mean, proportion or median time."
    ))]
    pub baseline: Option<f64>,
    /// The smallest change from that which would matter.
    #[schemars(extend(
        "x-label" = "Difference that matters",
        "x-help" = "The smallest change worth finding. A fall is negative."
    ))]
    pub difference: Option<f64>,
    /// The SD between the means of experimental units that are treated alike, within a block.
    pub sd: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unit {
    /// In the singular, such as mouse.
    #[schemars(extend("x-example" = "mouse"))]
    pub name: String,
    /// The unit that holds it. Two, such as row and column, if it lies where they cross.
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "x-control": "unit"}))]
    pub within: Vec<String>,
    /// How many in each unit that holds it, or in all if none does.
    #[schemars(range(min = 1, max = 100000))]
    #[schemars(extend(
        "x-label" = "How many",
        "x-help" = "In each unit that holds it, or in all if none does."
    ))]
    pub count: Option<u32>,
    /// In place of the count: how many of those get each treatment that is applied to it.
    #[schemars(range(min = 1, max = 100000))]
    #[schemars(extend(
        "x-label" = "Or how many per treatment",
        "x-help" = "If a treatment is applied to it: how many of those get each level."
    ))]
    pub per_treatment: Option<u32>,
    /// If left out, it is judged from the name.
    #[schemars(extend("x-advanced" = true))]
    pub kind: Option<UnitKind>,
    /// The cost of one more.
    #[schemars(range(min = 0), extend("x-advanced" = true))]
    pub cost: Option<f64>,
    /// The most that can be had in all.
    #[schemars(range(min = 1, max = 1000000000), extend("x-advanced" = true))]
    pub available: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Treatment {
    #[schemars(extend("x-example" = "drug"))]
    pub name: String,
    /// Every group, the control too. Doses are bare numbers.
    #[serde(default)]
    #[schemars(extend(
        "x-example" = "vehicle, low, high",
        "x-help" = "Every group, the control too, with commas between. Doses are bare numbers."
    ))]
    pub levels: Vec<String>,
    /// The smallest unit that can get a level of its own. For a drug in a cage's water, the cage.
    #[schemars(extend("x-control" = "unit"))]
    pub applied_to: Option<String>,
    /// assigned if left out. A trait is inborn, as sex is. repeated is for times or places at which each unit is measured. For a crossover, apply the treatment to a unit named period.
    #[schemars(extend("x-help" = "If not set, you assign it."))]
    pub kind: Option<TreatmentKind>,
    /// A guess at the dose that gives half the effect.
    #[schemars(extend("x-for" = {"kind": ["dose"]}, "x-label" = "Expected EC50"))]
    pub expected_ec50: Option<f64>,
    /// What the doses are measured in.
    #[schemars(extend("x-for" = {"kind": ["dose"]}, "x-example" = "µM"))]
    pub dose_unit: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Nuisance {
    #[schemars(extend("x-example" = "day"))]
    pub name: String,
    /// How many there are.
    #[schemars(range(min = 1, max = 1000))]
    #[schemars(extend("x-label" = "How many", "x-help" = ""))]
    pub count: Option<u32>,
    /// How the treatments are spread over them.
    pub arrangement: Option<Arrangement>,
    /// The unit that is shared out among them. If left out, the largest of which each can get every treatment.
    #[schemars(extend("x-control" = "unit", "x-advanced" = true))]
    pub holds: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Control {
    #[schemars(extend("x-example" = "vehicle"))]
    pub name: String,
    pub kind: ControlKind,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlannedAnalysis {
    /// For an ANOVA with blocks or repeated measures, give mixed_model.
    #[schemars(extend("x-help" = ""))]
    pub method: Option<AnalysisMethod>,
    /// The unit that would be counted as n.
    #[schemars(extend("x-control" = "unit", "x-label" = "Counted as n"))]
    pub unit: Option<String>,
    pub comparisons: Option<Comparisons>,
    /// Whether p-values would be adjusted for the number of comparisons.
    #[schemars(extend("x-question" = true, "x-label" = "Adjusted p-values"))]
    pub adjusted: Option<bool>,
}

/// Names match with case and outer spaces ignored.
pub fn same_name(first: &str, second: &str) -> bool {
    first.trim().to_lowercase() == second.trim().to_lowercase()
}

/// As [`same_name`], with one of the two allowed to be the plural.
fn same_thing(first: &str, second: &str) -> bool {
    let is_plural = |one: &str, many: &str| same_name(&plural(&one.trim().to_lowercase()), many);
    same_name(first, second) || is_plural(first, second) || is_plural(second, first)
}

impl Experiment {
    /// The response marked as primary, or else the first.
    pub fn main_response(&self) -> Option<&Response> {
        self.responses.iter().find(|response| response.primary == Some(true)).or(self.responses.first())
    }

    /// The level that the others are compared with, if one is declared or named as a control, or is a dose of zero.
    pub fn control_level<'t>(&self, treatment: &'t Treatment) -> Option<&'t String> {
        let declared = |kind: ControlKind| {
            let is_it = |level: &&String| {
                self.controls.iter().any(|control| control.kind == kind && same_name(&control.name, level))
            };
            treatment.levels.iter().find(is_it)
        };
        let is_untreated = |level: &&String| is_control(level) || level.parse() == Ok(0.0);
        declared(ControlKind::Vehicle)
            .or_else(|| declared(ControlKind::Negative))
            .or_else(|| treatment.levels.iter().find(is_untreated))
    }

    /// The controls that are no level of any treatment, and so only check the assay.
    pub fn assay_controls(&self) -> impl Iterator<Item = &Control> {
        self.controls.iter().filter(|control| {
            let mut levels = self.treatments.iter().flat_map(|treatment| &treatment.levels);
            !levels.any(|level| same_name(level, &control.name))
        })
    }
}

impl Response {
    /// The column of totals that goes with a proportion of several, or of events that goes with a time.
    pub fn companion(&self) -> Option<String> {
        match self.kind {
            Some(ResponseKind::Proportion) if self.out_of != Some(1) => Some(format!("{}_out_of", self.name)),
            Some(ResponseKind::TimeToEvent) => Some(format!("{}_event", self.name)),
            _ => None,
        }
    }
}

impl Treatment {
    pub fn is(&self, kind: TreatmentKind) -> bool {
        self.kind.unwrap_or(TreatmentKind::Assigned) == kind
    }

    /// Whether the experimenter decides which unit gets which level.
    pub fn is_assigned(&self) -> bool {
        self.is(TreatmentKind::Assigned) || self.is(TreatmentKind::Dose)
    }

    pub fn lowest_level(&self) -> Option<&String> {
        self.amounts()?
            .into_iter()
            .zip(&self.levels)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, level)| level)
    }

    /// The levels as numbers, if all are.
    pub fn amounts(&self) -> Option<Vec<f64>> {
        self.levels.iter().map(|level| level.parse().ok().filter(|it: &f64| it.is_finite())).collect()
    }
}
