//! Which kind of model a planned response calls for.

use yates_stats::study::Kind;
use yates_table::r;

use crate::{
    Structure, Terms,
    experiment::{AnalysisMethod, Arrangement, Response, ResponseKind, Treatment, TreatmentKind},
};

#[derive(Clone, Debug, PartialEq)]
pub enum PlannedFit {
    /// The plan's terms, in a linear or generalised model.
    Model,
    Curve {
        dose: String,
        by: Option<String>,
        replicate: Option<String>,
    },
    /// `shared` is a unit whose rows all get one treatment, and so are not independent.
    Survival {
        shared: Option<String>,
    },
}

impl Structure<'_> {
    /// Whether a treatment is a series of doses from which an EC50 is wanted.
    pub fn seeks_ec50(&self, treatment: &Treatment) -> bool {
        let experiment = self.experiment;
        let aim = experiment.aim.as_deref().unwrap_or_default().to_lowercase();
        let is_wanted = treatment.expected_ec50.is_some()
            || experiment.analysis.as_ref().is_some_and(|it| it.method == Some(AnalysisMethod::Curve))
            || ["ec50", "ic50", "ed50", "ld50", "gi50"].iter().any(|word| aim.contains(word));
        is_wanted && treatment.is(TreatmentKind::Dose)
    }

    pub fn planned_fit(&self, terms: &Terms, response: &Response) -> PlannedFit {
        let treatments = &self.experiment.treatments;
        let whole_units = || {
            terms
                .strata
                .iter()
                .filter_map(|columns| Some((columns.join(":"), self.named(&columns.join(":"))?)))
        };
        if response.kind == Some(ResponseKind::TimeToEvent) {
            let shared = whole_units().find(|&(_, node)| !self.treatments_of(node).is_empty());
            let mut blocks =
                self.experiment.blocks.iter().filter(|it| it.arrangement == Some(Arrangement::ByTreatment));
            return PlannedFit::Survival {
                shared: shared.map(|(name, _)| name).or(blocks.next().map(|it| it.name.clone())),
            };
        }
        let Some(dose) = treatments.iter().position(|treatment| self.seeks_ec50(treatment)) else {
            return PlannedFit::Model;
        };
        let others: Vec<&String> =
            terms.factors.iter().filter(|name| **name != treatments[dose].name).collect();
        // A curve takes its points as independent, which readings from one dosed unit are not.
        let is_subsampled = whole_units().any(|(_, node)| self.treatments_of(node).contains(&dose));
        let is_measured = matches!(response.model_kind(), None | Some(Kind::Measurement));
        if is_subsampled || others.len() > 1 || !is_measured || treatments[dose].levels.len() < 5 {
            return PlannedFit::Model;
        }
        let mut repeats =
            terms.strata.iter().filter(|columns| columns.len() == 1).flatten().chain(&terms.fixed_blocks);
        PlannedFit::Curve {
            dose: treatments[dose].name.clone(),
            by: others.first().map(|&name| name.clone()),
            replicate: repeats.next().cloned(),
        }
    }
}

impl PlannedFit {
    pub fn formula(&self, terms: &Terms, response: &Response) -> String {
        let name = r::name(&response.name);
        match self {
            Self::Model => format!(
                "{} ~ {}",
                response.model_kind().map_or(name, |kind| kind.code(&response.name)),
                terms.code()
            ),
            Self::Curve { dose, .. } => format!("{name} ~ {}", r::name(dose)),
            Self::Survival { shared } => {
                let predictors: Vec<String> = terms
                    .factors
                    .iter()
                    .chain(&terms.fixed_blocks)
                    .map(|name| r::name(name))
                    .chain(shared.iter().map(|unit| format!("cluster({})", r::name(unit))))
                    .collect();
                format!(
                    "Surv({name}, {}) ~ {}",
                    r::name(&response.companion().unwrap_or_default()),
                    predictors.join(" + ")
                )
            }
        }
    }

    pub fn words(&self, terms: &Terms, response: &Response) -> String {
        match self {
            Self::Curve { by, replicate, .. } => {
                let each = by.iter().chain(replicate).map(String::as_str).collect::<Vec<_>>().join(" and ");
                format!(
                    "a four-parameter logistic curve{}",
                    if each.is_empty() { each } else { format!(" for each {each}") }
                )
            }
            Self::Survival { shared: None } => {
                "Kaplan-Meier curves, the log-rank test and a Cox model".into()
            }
            Self::Survival { shared: Some(unit) } => {
                format!("a Cox model clustered by {unit}, in R, since Yates has none")
            }
            Self::Model => {
                let family = match response.model_kind() {
                    Some(Kind::Count) => "quasi-Poisson",
                    Some(Kind::Proportion(_)) => "quasi-binomial",
                    Some(Kind::Binary) => "logistic",
                    _ => "linear",
                };
                format!("a {family} {}model", if terms.strata.is_empty() { "" } else { "mixed " })
            }
        }
    }
}
