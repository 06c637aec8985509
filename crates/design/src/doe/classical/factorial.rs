//! Every combination of levels: plain, in blocks, or in whole plots.

use yates_stats::Result;

use super::{centres, fraction, natural, replicated};
use crate::doe::{
    DesignType, Recipe, Run, Space, invalid,
    recipe::{Plan, require_runs, unsuited},
};

/// The first factor changes fastest.
fn combinations(space: &Space) -> Result<Vec<Run>> {
    let levels: Vec<Vec<f64>> = space.factors.iter().map(|factor| factor.settings()).collect();
    let count = levels.iter().fold(1usize, |count, levels| count.saturating_mul(levels.len()));
    require_runs(count)?;
    let run = |mut number: usize| {
        let setting = |levels: &Vec<f64>| {
            let level = levels[number % levels.len()];
            number /= levels.len();
            level
        };
        natural(levels.iter().map(setting).collect())
    };
    Ok((0..count).map(run).collect())
}

pub(super) fn full(recipe: &Recipe, space: &Space) -> Result<Plan> {
    let once = combinations(space)?;
    let (size, copies, blocks) = (once.len(), recipe.replicates.unwrap_or(1), recipe.blocks.unwrap_or(1));
    let mut plan = Plan { runs: replicated(once, recipe)?, ..Plan::default() };
    let mut centres = centres(DesignType::FullFactorial, space, recipe.center_points.unwrap_or(0))?;
    if blocks > 1 {
        let (parts, factors) = (blocks / copies, space.factors.len());
        let is_two_level = space.factors.iter().all(|factor| factor.settings().len() == 2);
        let words = match () {
            () if copies % blocks == 0 => Vec::new(),
            () if blocks % copies == 0 && is_two_level && parts.is_power_of_two() && 2 * parts <= size => {
                fraction::blocking_words(factors, parts.ilog2() as usize)
            }
            () => {
                return Err(invalid(
                    format!("This factorial does not split evenly into {blocks} blocks."),
                    "Give as many replicates as blocks, or with two-level factors 2, 4 or 8 blocks to a replicate. d_optimal takes any number.",
                ));
            }
        };
        for (index, run) in plan.runs.iter_mut().enumerate() {
            let part = words
                .iter()
                .fold(0, |part, word| 2 * part + (word & (index % size) as u64).count_ones() as usize % 2);
            run.block = Some((index / size * blocks / copies + part + 1) as u32);
        }
        centres.iter_mut().zip((1..=blocks as u32).cycle()).for_each(|(run, block)| run.block = Some(block));
        let lost: Vec<String> =
            fraction::products(&words).into_iter().skip(1).map(|word| fraction::spelt(space, word)).collect();
        plan.notes.extend(
            (!lost.is_empty())
                .then(|| format!("The blocks are confounded with {}.", yates_protocol::format::list(lost))),
        );
    }
    plan.runs.extend(centres);
    Ok(plan)
}

pub(super) fn blocks(recipe: &Recipe, space: &Space) -> Result<Plan> {
    let blocks = recipe.blocks.filter(|&blocks| blocks > 1).ok_or_else(|| {
        unsuited(DesignType::RandomizedBlocks, "'blocks', a count of 2 or more", "full_factorial")
    })?;
    full(&Recipe { replicates: Some(blocks), ..recipe.clone() }, space)
}

pub(super) fn split_plot(recipe: &Recipe, space: &Space) -> Result<Plan> {
    let hard = recipe.hard_factors(space)?;
    if hard.is_empty() || hard.len() == space.factors.len() {
        return Err(unsuited(
            DesignType::SplitPlot,
            "some factors, but not all, named in 'hard_to_change'",
            "full_factorial",
        ));
    }
    let (once, copies) = (combinations(space)?, recipe.replicates.unwrap_or(2));
    let size = once.len();
    let mut runs = replicated(once, &Recipe { replicates: Some(copies), ..Recipe::default() })?;
    let mut plots: Vec<(usize, Vec<f64>)> = Vec::new();
    for (index, run) in runs.iter_mut().enumerate() {
        let plot = (index / size, hard.iter().map(|&factor| run.settings[factor]).collect());
        let known = plots.iter().position(|it| *it == plot);
        plots.extend(known.is_none().then_some(plot));
        run.whole_plot = Some(known.map_or(plots.len(), |place| place + 1) as u32);
    }
    runs.sort_by_key(|run| run.whole_plot);
    let lone = "Each hard setting has one whole plot, so the hard-to-change factors cannot be tested. Use 2 replicates or more.";
    Ok(Plan {
        runs,
        hard_to_change: hard,
        notes: (copies == 1).then(|| lone.into()).into_iter().collect(),
        ..Plan::default()
    })
}
