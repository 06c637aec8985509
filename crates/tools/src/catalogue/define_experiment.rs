use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_design::{Experiment, Structure};
use yates_protocol::{Block, Offer};

use crate::{
    error::Result,
    experiment::ExperimentId,
    present::design,
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// Record an experiment that is being planned, or amend one. Give what is known: it may be incomplete.
/// Critique, power, the sample table and the plate map then take its result_id.
#[derive(Deserialize, JsonSchema)]
pub struct DefineExperiment {
    #[serde(flatten)]
    description: Experiment,
    /// An experiment to amend. Its lists are matched by name, and what is not given again is kept.
    #[schemars(extend("x-advanced" = true, "x-label" = "Start from"))]
    experiment: Option<ExperimentId>,
    /// The names of its responses, units, treatments, blocks or controls to take out.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    remove: Vec<String>,
}

#[derive(Serialize)]
pub struct Output {
    experiment: Arc<Experiment>,
    /// Whether it can be laid out.
    complete: bool,
    n_observations: Option<usize>,
    questions: Vec<String>,
}

impl Tool for DefineExperiment {
    const NAME: &str = "define_experiment";
    const TITLE: &str = "Describe an experiment";
    const GROUP: Group = Group::Plan;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let earlier = self.experiment.map(|id| call.experiment(&id)).transpose()?.unwrap_or_default();
        let experiment = Arc::new(Arc::unwrap_or_clone(earlier).amended(self.description, &self.remove)?);
        let structure = Structure::of(&experiment)?;
        let questions = structure.gaps();
        let complete = questions.is_empty();
        Ok(Output {
            complete,
            n_observations: structure.n_rows().filter(|_| complete),
            questions,
            experiment,
        })
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let structure = Structure::of(&self.experiment)?;
        Ok(Reading {
            summary: design::summary(&structure),
            facts: design::facts(&structure),
            next_steps: self.questions.clone(),
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let diagram = design::diagram(&Structure::of(&self.experiment)?).map(Block::Diagram);
        Ok(diagram.into_iter().chain([Block::Table(design::table(&self.experiment))]).collect())
    }

    fn r_code(&self) -> Option<String> {
        None
    }

    fn experiment(&self) -> Option<&Arc<Experiment>> {
        Some(&self.experiment)
    }

    fn offers(&self, result_id: &str) -> Vec<Offer> {
        design::offers(&self.experiment, result_id, DefineExperiment::NAME)
    }
}
