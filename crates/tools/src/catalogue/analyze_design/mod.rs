mod cautions;
mod contours;
mod figures;
mod methods;
mod offers;
mod r_code;
mod tables;
mod words;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use yates_design::doe::{
    Design, Direction, Goal, Levels,
    analysis::{self, Analysis, Best},
};
use yates_protocol::{Block, Exposure, MethodNote, Offer, Profiler};
use yates_stats::{Fault, TermTest, mixed::VarianceComponent};

use crate::{
    arguments::Confidence,
    doe::{Results, Source, runs_json},
    error::{Error, Result},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// Analyse the results of a screening, response-surface or mixture design: which factors matter, how well the
/// model fits, and the best settings with a prediction interval. It knows the design's blocks, aliases and whole plots.
#[derive(Deserialize, JsonSchema)]
pub struct AnalyzeDesign {
    #[serde(flatten)]
    source: Source,
    #[serde(flatten)]
    results: Results,
    /// What is wanted of a lone response. If left out, as high as possible.
    #[schemars(extend("x-advanced" = true))]
    direction: Option<Direction>,
    /// The value that a lone response should hit.
    #[schemars(extend("x-advanced" = true, "x-for" = {"direction": ["target"]}))]
    target: Option<f64>,
    /// For several responses: what is wanted of each. The best settings balance them.
    #[serde(default)]
    #[schemars(extend("x-add" = "Add a goal"))]
    #[schemars(extend("x-help" = "The best settings balance them. With none, a lone response is made as high as possible."))]
    goals: Vec<Goal>,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Serialize)]
pub struct Output {
    responses: Vec<Analysed>,
    best: Option<Optimum>,
    runs: Vec<Map<String, Value>>,
    /// Of the responses that can be predicted.
    #[serde(skip)]
    profiler: Option<Profiler>,
    #[serde(skip)]
    design: Arc<Design>,
    #[serde(skip)]
    reads_rows: bool,
    #[serde(skip)]
    confidence: f64,
}

#[derive(Serialize)]
struct Analysed {
    #[serde(flatten)]
    analysis: Analysis,
    active_factors: Vec<String>,
    anova: Vec<TermTest>,
    variance_components: Vec<VarianceComponent>,
    #[serde(skip)]
    goal: Option<Goal>,
}

#[derive(Serialize)]
struct Optimum {
    settings: Map<String, Value>,
    #[serde(flatten)]
    found: Best,
}

impl Tool for AnalyzeDesign {
    const NAME: &str = "analyze_design";
    const TITLE: &str = "Analyse a design's results";
    const GROUP: Group = Group::Optimise;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let mut design = self.results.added_to(&self.source, call)?.design;
        let goals = self.goals(&design)?;
        self.leave_goals_with(&mut design);
        let (space, confidence) = (design.space(), self.confidence.0);
        let order = call.resolved.arguments.get("model_order").map(|_| design.outline.order);
        let (mut responses, mut refusals) = (Vec::new(), Vec::new());
        for (place, goal) in goals.into_iter().enumerate() {
            call.progress.check("Fitting", Some(place as f64 / design.responses.len() as f64))?;
            match Analysis::of(&design, place, order, confidence, call.progress) {
                Ok(analysis) => responses.push(Analysed::new(&design, analysis, goal)),
                Err(
                    error @ yates_stats::Error::Refused {
                        fault: Fault::ConstantResponse | Fault::TooLittleData,
                        ..
                    },
                ) => refusals.push(error),
                Err(error) => return Err(error.into()),
            }
        }
        if responses.is_empty() {
            return Err(refusals.remove(0).into());
        }
        refusals.iter().for_each(|refusal| call.warn("response_left_out", refusal.to_string()));
        // A model with a coefficient for every run gives the runs back.
        if call.reads_rows
            && responses
                .iter()
                .any(|it| it.analysis.predictor().model.residual_df == 0.0 && it.analysis.can_predict(space))
        {
            call.exposure = Exposure::RowLevel;
        }

        let usable = responses.iter().filter(|it| it.analysis.can_predict(space));
        let usable: Vec<(&Analysis, Option<&Goal>)> =
            usable.map(|it| (&it.analysis, it.goal.as_ref())).collect();
        let profiler = analysis::profiler(&design, &usable);
        if profiler.is_none() && !usable.is_empty() {
            call.warn(
                "no_feasible_settings",
                "No settings were found that meet the bounds and every constraint. Check the constraints.",
            );
        }
        let analyses: Vec<&Analysis> = usable.iter().map(|(analysis, _)| *analysis).collect();
        let best = profiler.as_ref().and_then(|profiler| Best::of(space, profiler, &analyses)).map(|found| {
            let setting = |(factor, &setting): (&yates_design::doe::Factor, &f64)| match factor.levels {
                Levels::Labels(_) => (factor.name.clone(), json!(factor.label(setting))),
                _ => (factor.name.clone(), json!(setting)),
            };
            Optimum { settings: space.factors.iter().zip(&found.settings).map(setting).collect(), found }
        });
        let (runs, reads_rows) = (runs_json(&design, true), call.reads_rows);
        let output =
            Output { responses, best, runs, profiler, design: design.into(), reads_rows, confidence };
        cautions::raise(call, &output);
        Ok(output)
    }
}

impl AnalyzeDesign {
    fn lone_goal(&self) -> Goal {
        Goal { direction: self.direction, target: self.target, ..Goal::default() }
    }

    fn has_goals(&self) -> bool {
        !self.goals.is_empty() || self.lone_goal() != Goal::default()
    }

    /// So that a proposal from this result seeks the same.
    fn leave_goals_with(&self, design: &mut Design) {
        if self.has_goals() {
            let campaign = design.outline.campaign.get_or_insert_default();
            let goals = if self.goals.is_empty() { vec![self.lone_goal()] } else { self.goals.clone() };
            campaign.acquisition = campaign.acquisition.filter(|_| goals.len() == campaign.goals.len());
            campaign.goals = goals;
        }
    }

    /// One for each response, if it has one. If none is given, those of the last wave or analysis hold.
    fn goals(&self, design: &Design) -> Result<Vec<Option<Goal>>> {
        let sought = design.outline.campaign.as_ref().filter(|_| !self.has_goals());
        let given = sought.map_or(&self.goals, |campaign| &campaign.goals);
        let is_lone = design.responses.len() == 1 && given.is_empty();
        if !is_lone && (self.direction.is_some() || self.target.is_some()) {
            return Err(Error::invalid(
                "'direction' and 'target' are for a lone response with no 'goals'.",
                "Leave them out, and give each response's direction in 'goals'.",
            ));
        }
        let lone = is_lone.then(|| self.lone_goal());
        let mut goals = vec![None; design.responses.len()];
        for goal in given.iter().chain(&lone) {
            let place = goal.response_in(design)?;
            let name = &design.responses[place].name;
            if [goal.low, goal.target, goal.high].into_iter().flatten().any(|limit| limit.abs() > 1e100) {
                return Err(Error::invalid(
                    format!("The goal for {name} is too large to work with."),
                    "Give it in the response's units.",
                ));
            }
            if goals[place].replace(Goal { response: Some(name.clone()), ..goal.clone() }).is_some() {
                return Err(Error::invalid(format!("{name} has two goals."), "Give each response one."));
            }
        }
        Ok(goals)
    }
}

impl Analysed {
    fn new(design: &Design, analysis: Analysis, goal: Option<Goal>) -> Self {
        let is_active = |place: &usize| analysis.findings().any(|effect| effect.factors.contains(place));
        let active = design.space().names().enumerate().filter(|(place, _)| is_active(place));
        let tested = analysis.effects.iter().filter(|effect| effect.test.exists());
        let model = &analysis.full.model;
        Self {
            active_factors: active.map(|(_, name)| name.into()).collect(),
            anova: tested
                .map(|it| TermTest { term: it.term.clone(), test: it.test, at_zero: Vec::new() })
                .collect(),
            variance_components: model
                .random
                .iter()
                .flat_map(|it| it.components(Some(model.dispersion)))
                .collect(),
            analysis,
            goal,
        }
    }
}

impl Output {
    /// Whether a factor was tested for every response, and took part in no finding where others did.
    fn is_idle(&self, factor: &String) -> bool {
        let rules_out = |it: &Analysed| {
            let is_tested = it.analysis.effects.iter().all(|effect| effect.test.exists());
            is_tested
                && !it.analysis.is_curved()
                && !it.active_factors.is_empty()
                && !it.active_factors.contains(factor)
        };
        self.responses.iter().all(rules_out)
    }

    fn analyses(&self) -> impl Iterator<Item = &Analysis> {
        self.responses.iter().map(|it| &it.analysis)
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        Ok(words::reading(self))
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let effects = self.analyses().flat_map(|analysis| figures::effects(&self.design, analysis));
        let maps = self.profiler.iter().flat_map(|profiler| contours::figures(self, profiler));
        let profiler =
            self.profiler.clone().map(|it| Profiler { caption: words::profiler_caption(self, &it), ..it });
        let figures = effects.chain(maps).map(Block::Figure).chain(profiler.map(Block::Profiler));
        Ok(figures.chain(tables::all(self).into_iter().map(Block::Table)).collect())
    }

    fn r_code(&self) -> Option<String> {
        Some(r_code::script(self))
    }

    fn methods(&self) -> Vec<MethodNote> {
        methods::notes(self)
    }

    fn design(&self) -> Option<&Arc<Design>> {
        Some(&self.design)
    }

    fn offers(&self, result_id: &str) -> Vec<Offer> {
        [self.curve_offer(result_id), self.surface_offer(), Some(self.proposal_offer(result_id))]
            .into_iter()
            .flatten()
            .collect()
    }
}
