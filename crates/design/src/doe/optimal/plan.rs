//! An optimal design from a recipe: its size, its blocks or whole plots, and the search.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use yates_protocol::format;
use yates_stats::{Fault, Result};

use super::{Criterion, Effort, MOST_COEFFICIENTS, Runner, Search};
use crate::doe::{
    Design, DesignType, ModelOrder, Outline, Recipe, Run, Space, classical,
    evaluate::{Evaluation, model_within},
    invalid,
    recipe::{Plan, require_runs},
};

/// Unless the number of runs is given, so many are left for error.
pub const SPARE_RUNS: usize = 5;
const SPARE_PLOTS: usize = 2;

/// The coefficients that only whole plots can inform, the intercept among them.
///
/// # Errors
/// If the model is too large to search for.
pub fn whole_plot_coefficients(space: &Space, order: ModelOrder, hard: &[usize]) -> Result<usize> {
    let terms = model_within(space, order, MOST_COEFFICIENTS)?.terms.into_iter();
    Ok(terms
        .filter(|term| term.factors.iter().all(|it| hard.contains(it)))
        .map(|term| term.columns.len())
        .sum())
}

pub(in crate::doe) fn plan(
    outline: &Outline,
    recipe: &Recipe,
    seed: u32,
    effort: Effort,
    runner: Runner,
) -> Result<Plan> {
    let (space, blocks) = (&outline.space, recipe.blocks.unwrap_or(1).max(1));
    let hard = recipe.hard_factors(space)?;
    let model = model_within(space, outline.order, MOST_COEFFICIENTS)?;
    let needed = model.n_columns() + blocks - 1;
    let count = recipe.n_runs.unwrap_or((needed + SPARE_RUNS).max(recipe.whole_plots.unwrap_or(0) * 2));
    require_runs(count)?;
    if count < needed {
        return Err(Fault::NotEstimable.error(
            format!(
                "{} cannot fit this model, which has {}{}.",
                format::counted(count, "run"),
                format::counted(needed, "coefficient"),
                if blocks > 1 { " with its blocks" } else { "" }
            ),
            format!("Ask for {needed} runs or more, or use a simpler 'model_order'."),
        ));
    }
    let plots = whole_plots(outline, recipe, &hard, count)?;
    if outline.order == ModelOrder::Linear && blocks == 1 && plots.is_none() {
        // Where there is a Hadamard matrix nothing is better, and a search seldom finds a large one.
        let sized = Recipe { n_runs: Some(count), ..Recipe::default() };
        let mut random = ChaCha8Rng::seed_from_u64(seed.into());
        if let Ok(orthogonal) = classical::plan(DesignType::PlackettBurman, &sized, space, &mut random) {
            return Ok(orthogonal);
        }
    }
    let group = |index: usize, groups: usize| (index * groups / count) as u32 + 1;
    let run = |index: usize| Run {
        block: (blocks > 1).then(|| group(index, blocks)),
        whole_plot: plots.map(|plots| group(index, plots)),
        ..Run::default()
    };
    let outline = Outline { hard_to_change: hard.clone(), ..outline.clone() };
    let criterion = if outline.kind == Some(DesignType::IOptimal) { Criterion::I } else { Criterion::D };
    let search = Search::new(&outline, model, &[], (0..count).map(run).collect(), criterion, effort, seed)?;
    let mut design = Design { outline, runs: search.finish(runner(&search)?)?, responses: Vec::new() };
    let evaluation = Evaluation::new(&design)?;
    if evaluation.is_rank_deficient() {
        return Err(Fault::NotEstimable.error(
            format!(
                "No design was found that can estimate {}.",
                format::list(evaluation.lost_terms().iter().take(5))
            ),
            "Loosen a constraint, ask for more runs, or use a simpler 'model_order'.",
        ));
    }
    design.runs.sort_by(|a, b| {
        let by_settings = a.settings.iter().rev().partial_cmp(b.settings.iter().rev());
        a.places().cmp(&b.places()).then(by_settings.unwrap_or(std::cmp::Ordering::Equal))
    });
    Ok(Plan { runs: design.runs, hard_to_change: hard, ..Plan::default() })
}

fn whole_plots(outline: &Outline, recipe: &Recipe, hard: &[usize], runs: usize) -> Result<Option<usize>> {
    let space = &outline.space;
    match (hard.is_empty(), recipe.whole_plots) {
        (true, None) => return Ok(None),
        (true, Some(_)) => {
            return Err(invalid(
                "'whole_plots' goes with 'hard_to_change'.",
                "Name those factors, or leave it out.",
            ));
        }
        _ if hard.len() == space.factors.len()
            || space.is_mixture()
            || recipe.blocks.is_some_and(|it| it > 1) =>
        {
            return Err(invalid(
                "Whole plots need a factor that is easy to change, and do not go with blocks or a mixture.",
                "Leave out 'hard_to_change', or name fewer factors in it and leave out 'blocks' and 'mixture'.",
            ));
        }
        _ => {}
    }
    let needed = whole_plot_coefficients(space, outline.order, hard)?;
    let plots = recipe.whole_plots.unwrap_or((needed + SPARE_PLOTS).max(runs / 6).min(runs / 2).max(needed));
    if !(needed..runs).contains(&plots) {
        return Err(invalid(
            format!("This model cannot be fitted in {}.", format::counted(plots, "whole plot")),
            format!("Give 'whole_plots' of at least {needed}, and fewer than the runs."),
        ));
    }
    Ok(Some(plots))
}
