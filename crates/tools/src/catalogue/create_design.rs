use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use yates_design::doe::{
    Built, Design, DesignType, Fraction, ModelOrder, Polynomial, Recipe, Response,
    evaluate::MOST_COEFFICIENTS,
    optimal::{Attempt, Effort, Search},
};
use yates_protocol::{Block, MethodNote, Offer, ToolCall, format};

use crate::{
    dataset::Dataset,
    doe::{
        Assumed, Quality, Region, entry_sheet, model_words, require_response_name, run_sheet, runs_json,
        warn_if_outside,
    },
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
    #[schemars(extend("x-help" = ""))]
    design_type: DesignType,
    #[serde(flatten)]
    region: Region,
    /// The names of what will be measured.
    #[serde(default)]
    #[schemars(extend("x-example" = "yield, purity"))]
    responses: Vec<String>,
    #[serde(flatten)]
    recipe: Recipe,
    #[serde(flatten)]
    assumed: Assumed,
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
    model_order: ModelOrder,
    n_runs: usize,
    factor_names: Vec<String>,
    runs: Vec<Map<String, Value>>,
    #[serde(flatten)]
    fraction: Option<Fraction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    axial_distance: Option<f64>,
    #[serde(flatten)]
    quality: Option<Quality>,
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
        let shuffle = self.randomize != Some(false);
        let built = self
            .recipe
            .build_with(kind, space, self.seed, shuffle, Effort::FULL, &|search| spread(call, search))?;
        Output::new(call, kind, built, &self.responses, self.assumed)
    }
}

/// Runs a search's chains side by side, if the host can.
pub fn spread(call: &Call, search: &Search) -> yates_stats::Result<Vec<Attempt>> {
    let chains: Vec<usize> = (0..search.chains()).collect();
    call.spread(search.stage(), &chains, |&index| search.chain(index)).map_err(|_| yates_stats::cancelled())
}

impl Output {
    pub fn new(
        call: &mut Call,
        design_type: DesignType,
        built: Built,
        responses: &[String],
        assumed: Assumed,
    ) -> Result<Self> {
        let Built { mut design, fraction, axial_distance, notes } = built;
        for name in responses.iter().map(|name| name.trim()).chain(responses.is_empty().then_some("response"))
        {
            require_response_name(&design, name)?;
            design.responses.push(Response { name: name.into(), values: vec![f64::NAN; design.runs.len()] });
        }
        let design = Arc::new(design);
        warn_if_outside(call, &design);
        let size = Polynomial::size(design.space(), design.outline.order);
        let quality =
            (size <= MOST_COEFFICIENTS).then(|| Quality::new(call, &design, assumed)).transpose()?;
        if size > design.runs.len() && quality.is_none() {
            let message =
                format!("These runs cannot fit the model, which has {} coefficients.", format::count(size));
            call.warn("rank_deficient", message);
        } else if quality.is_none() {
            call.warn(
                "not_evaluated",
                format!("The model has over {MOST_COEFFICIENTS} coefficients, too many to evaluate."),
            );
        }
        Ok(Self {
            design_type,
            model_order: design.outline.order,
            n_runs: design.runs.len(),
            factor_names: design.space().names().map(String::from).collect(),
            runs: runs_json(&design, false),
            fraction,
            axial_distance,
            quality,
            sheet: run_sheet(call, &design),
            notes,
            design,
        })
    }

    /// How it was put together.
    pub fn construction(&self) -> Vec<String> {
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
                "{} generators are {}.",
                if self.design.runs[0].block.is_some() { "The first block's" } else { "Its" },
                format::list(generators.iter().map(|it| format!("{} = {}", it.factor, it.equals)))
            ));
        }
        facts.extend(self.axial_distance.map(|distance| {
            format!("The axial runs lie {} times as far out as the cube's faces.", format::number(distance))
        }));
        facts.extend(self.notes.iter().cloned());
        facts
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let order = if self.design_type == DesignType::LatinSquare {
            "The square was drawn at random"
        } else if self.design.is_shuffled() {
            "Do the runs in the order listed, which is random"
        } else {
            "The runs are in standard order"
        };
        let verdict = self.quality.as_ref().map(|quality| quality.verdict() + " ").unwrap_or_default();
        let facts =
            self.construction().into_iter().chain(self.quality.iter().flat_map(Quality::facts)).collect();
        Ok(Reading {
            summary: format!("{}: {} for {}. {verdict}{order}.", self.design_type.words(), format::counted(self.n_runs, "run"), format::counted(self.factor_names.len(), "factor")),
            facts,
            next_steps: vec!["Enter each run's result, or save the sheet, fill it in and load it again. Leave a failed run blank.".into()],
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok([entry_sheet(&self.design, None)]
            .into_iter()
            .chain(self.quality.iter().flat_map(Quality::tables))
            .collect())
    }

    fn r_code(&self) -> Option<String> {
        self.quality.as_ref()?.r_code()
    }

    fn methods(&self) -> Vec<MethodNote> {
        let search = match self.design_type.is_optimal() {
            true => format!(", chosen by coordinate exchange for a model of {}", model_words(&self.design)),
            false => String::new(),
        };
        vec![methods::method(
            format!("The design ({}) had {} runs{search}", self.design_type.words(), self.n_runs),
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
