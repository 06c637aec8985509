mod fields;
mod view;
mod words;

use std::sync::Arc;

use fields::Output;
use schemars::JsonSchema;
use serde::Deserialize;
use yates_design::{
    decide::{Campaign, Intent, Question, Severity},
    doe::{Design, Direction, Goal},
    propose::Acquisition,
};
use yates_protocol::{Block, MethodNote};

use crate::{
    dataset::Dataset,
    doe::{Results, Source},
    error::{Error, Result},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// From a design's results, propose the next runs and decide whether to make them. The result holds the
/// design and the new runs, so the next call needs only its result_id and their `results`.
#[derive(Deserialize, JsonSchema)]
pub struct ProposeAndDecide {
    #[serde(flatten)]
    source: Source,
    #[serde(flatten)]
    results: Results,
    /// learn sharpens the model, and optimize looks for the best settings. If left out, as in the last wave, or learn.
    #[schemars(extend("x-label" = "Aim", "x-help" = "If left out, as in the last wave."))]
    intent: Option<Intent>,
    /// For one response. If left out, as in the last wave or analysis, or maximize.
    #[schemars(extend("x-advanced" = true, "x-for" = {"intent": ["optimize"]}))]
    direction: Option<Direction>,
    /// The value to hit.
    #[schemars(extend("x-advanced" = true, "x-for" = {"direction": ["target"]}))]
    target: Option<f64>,
    /// In place of `direction`, where there are several responses: what is wanted of each, for up to four.
    #[serde(default)]
    #[schemars(extend("x-for" = {"intent": ["optimize"]}, "x-add" = "Add a goal"))]
    #[schemars(extend("x-help" = "Up to four. With none, as in the last wave, or else as high as possible."))]
    goals: Vec<Goal>,
    /// How many runs to propose.
    #[schemars(range(min = 1, max = 100), extend("default" = 4, "x-label" = "New runs"))]
    n_add: Option<usize>,
    /// The most runs that you can make, those already made included.
    #[schemars(range(min = 1, max = 1000000))]
    budget: Option<usize>,
    /// How runs are chosen. If left out, ei, or ehvi for several goals.
    #[schemars(extend("x-advanced" = true, "x-for" = {"intent": ["optimize"]}))]
    acquisition: Option<Acquisition>,
    /// The best result after each wave. If left out, it is read from the design's waves.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    history: Vec<f64>,
    /// Another number gives another search.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    seed: u32,
}

impl Tool for ProposeAndDecide {
    const NAME: &str = "propose_and_decide";
    const TITLE: &str = "Propose the next runs";
    const GROUP: Group = Group::Optimise;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let mut design = self.results.added_to(&self.source, call)?.design;
        let campaign = self.campaign(design.outline.campaign.take().unwrap_or_default(), call)?;
        let order = call.resolved.arguments.get("model_order").map(|_| design.outline.order);
        let (n_add, seed) = (self.n_add.unwrap_or(4), self.seed);
        let question = Question {
            design: &design,
            campaign: &campaign,
            order,
            n_add,
            history: &self.history,
            seed,
            may_name_runs: !call.reads_rows,
        };
        let round = question.answer(call.progress)?;
        for issue in round.diagnostics.issues.iter().filter(|issue| issue.severity != Severity::Info) {
            call.warn(&issue.code.to_lowercase(), format!("{} {}", issue.message, issue.recommendation));
        }
        Ok(Output::new(call, design, campaign, round))
    }
}

impl ProposeAndDecide {
    /// What the call leaves out stays as it was in the `last` wave.
    fn campaign(&self, last: Campaign, call: &Call) -> Result<Campaign> {
        let (intent, has_direction) =
            (self.intent.unwrap_or(last.intent), self.direction.is_some() || self.target.is_some());
        if intent == Intent::Learn && (has_direction || !self.goals.is_empty() || self.acquisition.is_some())
        {
            let cause = "'direction', 'target', 'goals' and 'acquisition' are for optimising, and the intent is learn.";
            return Err(Error::invalid(cause, "Give the intent optimize, or leave them out.")
                .suggesting(call.amended("intent", "optimize")));
        }
        let goals = match (has_direction, &self.goals[..], &last.goals[..]) {
            (true, [_, ..], _) => {
                return Err(Error::invalid(
                    "'direction' and 'goals' are both given.",
                    "Give each goal its own direction.",
                ));
            }
            (false, [_, ..], _) => self.goals.clone(),
            // Limits and a weight, which an analysis takes, mean nothing to a search with one goal.
            (false, [], [only]) => vec![Goal { low: None, high: None, weight: None, ..only.clone() }],
            (false, [], last) if !last.is_empty() || intent == Intent::Learn => last.to_vec(),
            (_, [], last) => {
                let response = if let [only] = last { only.response.clone() } else { None };
                vec![Goal { response, direction: self.direction, target: self.target, ..Goal::default() }]
            }
        };
        let acquisition = self.acquisition.or(last.acquisition.filter(|_| goals.len() == last.goals.len()));
        Ok(Campaign { intent, goals, acquisition, budget: self.budget.or(last.budget) })
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        Ok(self.reading())
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(self.view())
    }

    fn r_code(&self) -> Option<String> {
        None
    }

    fn methods(&self) -> Vec<MethodNote> {
        vec![self.method()]
    }

    fn design(&self) -> Option<&Arc<Design>> {
        Some(&self.design)
    }

    fn new_table(&self) -> Option<&Arc<Dataset>> {
        self.sheet.as_ref().map(|sheet| &sheet.data)
    }
}
