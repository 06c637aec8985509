mod words;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use yates_design::doe::{
    Design, DesignType, ModelOrder,
    recommend::{Brief, Candidate, Losses, Merits, Purpose},
};
use yates_protocol::{Block, Cell, MethodNote, Offer, TableView, ToolCall};

use super::create_design::{self, CreateDesign, spread};
use crate::{
    dataset::Dataset,
    doe::{Assumed, Region},
    error::Result,
    present::tables::without_empty_columns,
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

const MOST_ALTERNATIVES: usize = 4;

/// Choose a design for screening factors or optimising a process, within a budget of runs. It gives the run
/// sheet, the reasons and the runners-up. Other tools take its result_id.
#[derive(Deserialize, JsonSchema)]
pub struct Recommend {
    /// What the runs are for.
    goal: Purpose,
    #[serde(flatten)]
    region: Region,
    /// The most runs that you can do in this round.
    #[schemars(range(min = 1, max = 1000000))]
    budget: Option<usize>,
    /// The names of what will be measured.
    #[serde(default)]
    #[schemars(extend("x-example" = "yield, purity"))]
    responses: Vec<String>,
    /// The model that it must fit. If left out, linear for screening and quadratic for optimization.
    #[schemars(extend("x-advanced" = true))]
    model_order: Option<ModelOrder>,
    /// The factors that are set once for several runs.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    hard_to_change: Vec<String>,
    /// How many days or batches the runs are split over.
    #[schemars(range(min = 1, max = 100), extend("x-advanced" = true))]
    blocks: Option<usize>,
    #[serde(flatten)]
    assumed: Assumed,
    /// Another number gives another randomisation.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    seed: u32,
}

#[derive(Serialize)]
pub struct Output {
    method: &'static str,
    rationale: String,
    caveats: Vec<String>,
    /// The chosen design, as the alternatives are given.
    choice: Ranked,
    alternatives: Vec<Ranked>,
    #[serde(flatten)]
    made: create_design::Output,
}

#[derive(Serialize)]
struct Ranked {
    method: &'static str,
    design_type: DesignType,
    description: String,
    score: f64,
    points_lost: Losses,
    #[serde(flatten)]
    merits: Merits,
    call: ToolCall,
}

impl Tool for Recommend {
    const NAME: &str = "recommend";
    const TITLE: &str = "Recommend a design";
    const GROUP: Group = Group::Optimise;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let brief = Brief {
            purpose: self.goal,
            space: self.region.space(false)?,
            order: self.model_order.unwrap_or(self.goal.usual_order()),
            budget: self.budget,
            assumed: self.assumed.assumptions(!self.hard_to_change.is_empty())?,
            hard_to_change: self.hard_to_change,
            blocks: self.blocks,
            seed: self.seed,
        };
        let mut candidates = brief.rank(call.progress, &|search| spread(call, search))?;
        let best = candidates.remove(0);
        let (choice, mut alternatives) = (Ranked::of(&best, call), Vec::<Ranked>::new());
        for candidate in &candidates {
            let kin = alternatives.iter().chain([&choice]).filter(|it| it.design_type == candidate.kind);
            let sizes: Vec<usize> = kin.map(|it| it.merits.n_runs).collect();
            if alternatives.len() < MOST_ALTERNATIVES
                && sizes.len() < 2
                && !sizes.contains(&candidate.merits.n_runs)
            {
                alternatives.push(Ranked::of(candidate, call));
            }
        }
        Ok(Output {
            method: choice.method,
            rationale: words::rationale(&brief, &best, alternatives.first()),
            caveats: words::caveats(&brief, &best),
            choice,
            alternatives,
            made: create_design::Output::new(call, best.kind, best.built, &self.responses, self.assumed)?,
        })
    }
}

impl Ranked {
    fn of(candidate: &Candidate, call: &Call) -> Self {
        let mut arguments = call.resolved.arguments.as_object().cloned().unwrap_or_default();
        arguments.retain(|name, _| !["goal", "budget", "blocks"].contains(&name.as_str()));
        arguments.insert("design_type".into(), json!(candidate.kind));
        if let Value::Object(options) = json!(candidate.recipe) {
            arguments
                .extend(options.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([])));
        }
        Self {
            method: candidate.kind.words(),
            design_type: candidate.kind,
            description: words::description(candidate),
            score: candidate.losses.score(),
            points_lost: candidate.losses,
            merits: candidate.merits.clone(),
            call: ToolCall::new(CreateDesign::NAME, arguments.into()),
        }
    }

    fn row(&self) -> Vec<Cell> {
        let merits = &self.merits;
        vec![
            Cell::text(&self.description),
            Cell::Count(merits.n_runs),
            Cell::Count(merits.dof),
            Cell::measured(merits.least_power, 0.1),
            Cell::measured(Some(merits.aliasing).filter(|&aliasing| aliasing > 0.0), 0.1),
            Cell::measured((merits.spv_mean / merits.n_runs as f64).sqrt(), 0.1),
            Cell::measured(self.score, 1.0),
        ]
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let made = self.made.interpret()?;
        let facts =
            [&self.rationale].into_iter().chain(&self.caveats).cloned().chain(self.made.construction());
        Ok(Reading { facts: facts.collect(), ..made })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let columns =
            ["Design", "Runs", "Error df", "Least power", "Aliasing", "Prediction error, SD", "Score"];
        let rows = [&self.choice].into_iter().chain(&self.alternatives).map(Ranked::row);
        let table = without_empty_columns(TableView::new("The choice and the runners-up", &columns, rows))
            .note("The score is 100, less points for each extra run, for low power, for aliasing and for what cannot be checked. Aliasing is the largest correlation of a main effect with an interaction that the model leaves out.");
        Ok([vec![Block::Table(table.aggregate())], self.made.blocks()?].concat())
    }

    fn r_code(&self) -> Option<String> {
        self.made.r_code()
    }

    fn methods(&self) -> Vec<MethodNote> {
        self.made.methods()
    }

    fn design(&self) -> Option<&Arc<Design>> {
        self.made.design()
    }

    fn offers(&self, result_id: &str) -> Vec<Offer> {
        let instead = |other: &Ranked| Offer {
            label: format!("{} with {} runs instead", other.method, other.merits.n_runs),
            call: other.call.clone(),
            ready: true,
        };
        self.made.offers(result_id).into_iter().chain(self.alternatives.iter().take(2).map(instead)).collect()
    }

    fn new_table(&self) -> Option<&Arc<Dataset>> {
        self.made.new_table()
    }
}
