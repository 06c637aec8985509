//! Choosing a design: candidates are built, evaluated and ranked.

mod candidates;
mod score;

use schemars::JsonSchema;
pub use score::{Losses, Merits, POOR_POWER, WANTED_POWER};
use serde::{Deserialize, Serialize};
use yates_protocol::format;
use yates_stats::{Error, Fault, Progress, Result};

use super::{
    Built, DesignType, ModelOrder, Recipe, Space,
    evaluate::{Assumptions, MOST_COEFFICIENTS, model_within},
    optimal::{Effort, Runner},
};

crate::choices::choices! {
    Purpose {
        Screening "screening" => "Find the factors that matter",
        Optimization "optimization" => "Find the best settings",
    }
}

pub struct Brief {
    pub purpose: Purpose,
    pub space: Space,
    pub order: ModelOrder,
    pub budget: Option<usize>,
    pub hard_to_change: Vec<String>,
    pub blocks: Option<usize>,
    pub assumed: Assumptions,
    pub seed: u32,
}

pub struct Candidate {
    pub kind: DesignType,
    pub recipe: Recipe,
    pub built: Built,
    pub merits: Merits,
    pub losses: Losses,
    /// Whether it is just what its recipe gives. An optimal design is searched for briefly until it leads.
    is_final: bool,
}

impl Purpose {
    pub fn usual_order(self) -> ModelOrder {
        if self == Self::Screening { ModelOrder::Linear } else { ModelOrder::Quadratic }
    }
}

impl Brief {
    /// The fewest runs that can fit the model.
    ///
    /// # Errors
    /// If the model is too large.
    pub fn needed(&self) -> Result<usize> {
        Ok(model_within(&self.space, self.order, MOST_COEFFICIENTS)?.n_columns()
            + self.blocks.unwrap_or(1).max(1)
            - 1)
    }

    /// Every candidate that fits the model within the budget, the best first. There is at least one.
    ///
    /// # Errors
    /// If there is none, or the host cancels.
    pub fn rank(&self, progress: &dyn Progress, runner: Runner) -> Result<Vec<Candidate>> {
        let needed = self.needed()?;
        if let Some(budget) = self.budget.filter(|&budget| budget < needed) {
            let simpler = if self.order > ModelOrder::Linear { ", or screen the factors first" } else { "" };
            return Err(Fault::NotEstimable.error(
                format!(
                    "No design of {} can fit this model: it needs at least {needed}.",
                    format::counted(budget, "run")
                ),
                format!("Raise the budget or hold some factors fixed{simpler}."),
            ));
        }
        let (recipes, mut ranked, mut refusal) = (candidates::recipes(self, needed), Vec::new(), None);
        let briefly: Runner = &|search| search.in_turn(&|stage: &str, _| progress.report(stage, None));
        for (index, (kind, recipe)) in recipes.iter().enumerate() {
            progress.check("Comparing designs", Some(index as f64 / recipes.len() as f64))?;
            match self.candidate(*kind, recipe, Effort::QUICK, briefly) {
                Ok(candidate) => {
                    ranked.extend(candidate.map(|it| Candidate { is_final: !kind.is_optimal(), ..it }))
                }
                Err(error @ Error::Refused { fault: Fault::Cancelled, .. }) => return Err(error),
                // An optimal design suits any factors, so it is its refusal that says what is wrong.
                Err(error) => refusal = kind.is_optimal().then_some(error).or(refusal),
            }
        }
        loop {
            score::rank(self, needed, &mut ranked);
            let Some(best) = ranked.first() else {
                return Err(refusal.unwrap_or_else(|| {
                    Fault::NotEstimable
                        .error("No design was found for this model.", "Use a simpler 'model_order'.")
                }));
            };
            if best.is_final {
                return Ok(ranked);
            }
            let best = ranked.remove(0);
            ranked.extend(self.candidate(best.kind, &best.recipe, Effort::FULL, runner)?);
        }
    }

    fn candidate(
        &self,
        kind: DesignType,
        recipe: &Recipe,
        effort: Effort,
        runner: Runner,
    ) -> Result<Option<Candidate>> {
        let built = recipe.build_with(kind, self.space.clone(), self.seed, true, effort, runner)?;
        if built.design.runs.len() > candidates::most_runs(self, self.needed()?) {
            return Ok(None);
        }
        Ok(Merits::of(&built.design, self)?.map(|merits| Candidate {
            kind,
            recipe: recipe.clone(),
            built,
            merits,
            losses: Losses::default(),
            is_final: true,
        }))
    }
}
