use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_design::{
    Experiment, Source, Structure,
    critique::{Critique, Finding, Severity, critique},
};
use yates_protocol::{Block, Cell, Offer, TableView, format};

use crate::{
    error::Result,
    experiment::ExperimentId,
    present::design,
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// Check a planned experiment as a statistician would: replication, confounding, controls, bias, power and
/// the analysis in mind. Gives each fault with its fix, the skeleton ANOVA, the model and the open questions.
#[derive(Deserialize, JsonSchema)]
pub struct CritiqueExperimentDesign {
    experiment: ExperimentId,
}

#[derive(Serialize)]
pub struct Output {
    n_serious: usize,
    findings: Vec<Finding>,
    questions: Vec<String>,
    skeleton_anova: Vec<Source>,
    /// For the primary response.
    formula: Option<String>,
    model: Option<String>,
    #[serde(skip)]
    experiment: Arc<Experiment>,
}

impl Tool for CritiqueExperimentDesign {
    const NAME: &str = "critique_experiment_design";
    const TITLE: &str = "Critique a design";
    const GROUP: Group = Group::Plan;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let experiment = call.experiment(&self.experiment)?;
        let Critique { findings, questions, skeleton } = critique(&experiment)?;
        let structure = Structure::of(&experiment)?;
        let terms = structure.terms();
        let fit = experiment
            .main_response()
            .filter(|_| skeleton.is_some())
            .map(|response| (structure.planned_fit(&terms, response), response));
        Ok(Output {
            n_serious: findings.iter().filter(|finding| finding.severity == Severity::Serious).count(),
            findings,
            questions,
            skeleton_anova: skeleton.map(|skeleton| skeleton.sources()).unwrap_or_default(),
            formula: fit.as_ref().map(|(fit, response)| fit.formula(&terms, response)),
            model: fit.as_ref().map(|(fit, response)| fit.words(&terms, response)),
            experiment,
        })
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let (lesser, open) = (self.findings.len() - self.n_serious, self.questions.len());
        let mut summary = match self.findings.first().filter(|_| self.n_serious > 0) {
            Some(worst) => format!(
                "The design has {}. {}",
                format::counted(self.n_serious, "serious fault"),
                worst.message
            ),
            None if self.skeleton_anova.is_empty() => {
                "Too little is described to judge the design as a whole.".into()
            }
            None => "No serious fault was found in what is described.".into(),
        };
        let also =
            [(lesser, "lesser finding"), (open, "open question")].into_iter().filter(|&(count, _)| count > 0);
        let also = format::list(also.map(|(count, noun)| format::counted(count, noun)));
        if !also.is_empty() {
            summary += &format!(" Below: {also}.");
        }
        let mut facts = design::replication(&Structure::of(&self.experiment)?);
        facts.extend(
            self.model.iter().zip(&self.formula).map(|(model, formula)| format!("Fit {model}: {formula}")),
        );
        Ok(Reading { summary, facts, next_steps: self.questions.clone() })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let finding = |finding: &Finding| {
            let severity = match finding.severity {
                Severity::Serious => "Serious",
                Severity::Moderate => "Moderate",
                Severity::Minor => "Minor",
            };
            [severity, &finding.message, &finding.fix].map(Cell::text).into()
        };
        let source = |it: &Source| vec![Cell::text(&it.stratum), Cell::text(&it.source), Cell::Count(it.df)];
        let tables = [
            TableView::new("Findings", &["Severity", "Finding", "Fix"], self.findings.iter().map(finding)),
            TableView::new(
                "Skeleton ANOVA",
                &["Stratum", "Source", "df"],
                self.skeleton_anova.iter().map(source),
            )
            .note("Each source is tested against the residual of its own stratum."),
        ];
        Ok(tables
            .into_iter()
            .filter(|table| !table.rows.is_empty())
            .map(|table| Block::Table(table.aggregate()))
            .collect())
    }

    fn r_code(&self) -> Option<String> {
        design::skeleton_in_r(&self.experiment)
    }

    fn experiment(&self) -> Option<&Arc<Experiment>> {
        Some(&self.experiment)
    }

    fn offers(&self, result_id: &str) -> Vec<Offer> {
        design::offers(&self.experiment, result_id, CritiqueExperimentDesign::NAME)
    }
}
