use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use yates_design::doe::{Built, Design, DesignType, Fraction, Recipe, Response};
use yates_protocol::{Block, MethodNote, Offer, ToolCall, format};

use crate::{
    dataset::Dataset,
    doe::{Region, entry_sheet, require_response_name, run_sheet, runs_json},
    error::Result,
    present::methods,
    registry::Group,
    schema,
    sheet::Sheet,
    tool::{Call, Reading, Report, Tool},
};

/// Make a design for screening or optimising a process, as a randomised run sheet in real units. If you
/// do not know which type to use, ask recommend.
#[derive(Deserialize, JsonSchema)]
pub struct CreateDesign {
    /// The kind of design.
    design_type: DesignType,
    #[serde(flatten)]
    region: Region,
    /// The names of what will be measured.
    #[serde(default)]
    responses: Vec<String>,
    #[serde(flatten)]
    recipe: Recipe,
    /// If false, the runs stay in standard order, which is for reading and not for the bench.
    #[schemars(extend("x-advanced" = true, "default" = true))]
    randomize: Option<bool>,
    /// Another number gives another randomisation.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    seed: u32,
}

#[derive(Serialize)]
pub struct Output {
    design_type: DesignType,
    n_runs: usize,
    factor_names: Vec<String>,
    runs: Vec<Map<String, Value>>,
    #[serde(flatten)]
    fraction: Option<Fraction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    axial_distance: Option<f64>,
    #[serde(flatten)]
    sheet: Sheet,
    #[serde(skip)]
    notes: Vec<String>,
    #[serde(skip)]
    design: Arc<Design>,
}

impl Tool for CreateDesign {
    const NAME: &str = "create_design";
    const TITLE: &str = "Make a design";
    const GROUP: Group = Group::Optimise;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        schema::require_applicable::<Self>(&call.resolved.arguments, "design_type")?;
        let (kind, space) = (self.design_type, self.region.space(self.design_type.is_mixture())?);
        let built =
            self.recipe.build(kind, space, self.seed, self.randomize != Some(false), call.progress)?;
        Output::new(call, kind, built, &self.responses)
    }
}

impl Output {
    pub fn new(call: &mut Call, design_type: DesignType, built: Built, responses: &[String]) -> Result<Self> {
        let Built { mut design, fraction, axial_distance, notes } = built;
        for name in responses.iter().map(|name| name.trim()).chain(responses.is_empty().then_some("response"))
        {
            require_response_name(&design, name)?;
            design.responses.push(Response { name: name.into(), values: vec![f64::NAN; design.runs.len()] });
        }
        let outside = design.coded().iter().filter(|point| !design.space().admits(point)).count();
        if outside > 0 {
            let message = format!(
                "The bounds are exceeded in {}. Check that those settings are possible.",
                format::counted(outside, "run")
            );
            call.advise("outside_bounds", message, call.without("inscribed"));
        }
        Ok(Self {
            design_type,
            n_runs: design.runs.len(),
            factor_names: design.space().names().map(String::from).collect(),
            runs: runs_json(&design, false),
            fraction,
            axial_distance,
            sheet: run_sheet(call, &design),
            notes,
            design: design.into(),
        })
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let order = if self.design.is_shuffled() {
            "Do them in the order listed, which is random"
        } else {
            "They are in standard order"
        };
        let mut facts = Vec::new();
        if let Some(Fraction { resolution: Some(resolution), generators, .. }) = &self.fraction {
            let meaning = match resolution {
                3 => "main effects are mixed up with interactions of two factors",
                4 => {
                    "main effects are clear of interactions of two factors, but those are mixed up with each other"
                }
                _ => "main effects and interactions of two factors are all clear of each other",
            };
            facts.push(format!("Its resolution is {resolution}: {meaning}."));
            facts.push(format!(
                "Its generators are {}.",
                format::list(generators.iter().map(|it| format!("{} = {}", it.factor, it.equals)))
            ));
        }
        facts.extend(self.axial_distance.map(|distance| {
            format!("The axial runs lie {} times as far out as the cube's faces.", format::number(distance))
        }));
        facts.extend(self.notes.iter().cloned());
        Ok(Reading {
            summary: format!("{}: {} for {}. {order}.", self.design_type.words(), format::counted(self.n_runs, "run"), format::counted(self.factor_names.len(), "factor")),
            facts,
            next_steps: vec!["Enter each run's result, or save the sheet, fill it in and load it again. Leave a failed run blank.".into()],
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(vec![entry_sheet(&self.design, None)])
    }

    fn r_code(&self) -> Option<String> {
        None
    }

    fn methods(&self) -> Vec<MethodNote> {
        vec![methods::method(
            format!("The design ({}) had {} runs", self.design_type.words(), self.n_runs),
            &[],
        )]
    }

    fn design(&self) -> Option<&Arc<Design>> {
        Some(&self.design)
    }

    fn offers(&self, result_id: &str) -> Vec<Offer> {
        vec![Offer {
            label: "Evaluate it".into(),
            call: ToolCall::new("evaluate", json!({"result_id": result_id})),
            ready: true,
        }]
    }

    fn new_table(&self) -> Option<&Arc<Dataset>> {
        Some(&self.sheet.data)
    }
}
