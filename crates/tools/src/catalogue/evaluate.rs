use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_design::doe::{Design, DesignType, ModelOrder};
use yates_protocol::{Block, Rows, format};

use crate::{
    doe::{Assumed, Quality, Source, warn_if_outside},
    error::Result,
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// Judge a design before it is run: whether it can fit the model, its power for each term, what it mixes up,
/// and how precisely it predicts. It takes an earlier result, a table of runs, or a named design.
#[derive(Deserialize, JsonSchema)]
pub struct Evaluate {
    #[serde(flatten)]
    source: Source,
    #[serde(flatten)]
    assumed: Assumed,
}

#[derive(Serialize)]
pub struct Output {
    design_type: Option<DesignType>,
    model_order: ModelOrder,
    n_runs: usize,
    factor_names: Vec<String>,
    #[serde(flatten)]
    quality: Quality,
    #[serde(skip)]
    is_order_assumed: bool,
    #[serde(skip)]
    design: Arc<Design>,
}

impl Tool for Evaluate {
    const NAME: &str = "evaluate";
    const TITLE: &str = "Evaluate a design";
    const GROUP: Group = Group::Optimise;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let found = self.source.find(call)?;
        let (n_runs, design) = (found.design.runs.len(), Arc::new(found.design));
        if call.reads_rows {
            call.rows = Some(Rows { total: n_runs, used: n_runs, dropped: Vec::new() });
        }
        warn_if_outside(call, &design);
        Ok(Output {
            design_type: design.outline.kind,
            model_order: design.outline.order,
            n_runs,
            factor_names: design.space().names().map(String::from).collect(),
            quality: Quality::new(call, &design, self.assumed)?,
            is_order_assumed: !found.has_order,
            design,
        })
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let name = self.design_type.map_or("Your design", DesignType::words);
        let other_model = "No model was named, so this is for main effects alone. Set model_order to judge it for interactions or curves.";
        let next_steps = [
            self.is_order_assumed.then_some(other_model),
            self.quality
                .efficiencies
                .rank_deficient
                .then_some("recommend finds a design that fits the model."),
        ];
        Ok(Reading {
            summary: format!("{name}, {}. {}", format::counted(self.n_runs, "run"), self.quality.verdict()),
            facts: self.quality.facts(),
            next_steps: next_steps.into_iter().flatten().map(String::from).collect(),
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok([self.quality.figures(), self.quality.tables()].concat())
    }

    fn r_code(&self) -> Option<String> {
        self.quality.r_code()
    }

    fn design(&self) -> Option<&Arc<Design>> {
        Some(&self.design)
    }
}
