//! The recipes that are worth trying. Those that do not suit the factors refuse for themselves.

use super::{Brief, Purpose};
use crate::doe::{
    DesignType::{self, *},
    MOST_RUNS, ModelOrder, Polynomial, Recipe,
    optimal::SPARE_RUNS,
};

const CENTRE_RUNS: usize = 3;

/// Beyond this, runs are better kept for a second wave.
pub fn most_runs(brief: &Brief, needed: usize) -> usize {
    (4 * needed + 32).min(brief.budget.unwrap_or(MOST_RUNS))
}

pub fn recipes(brief: &Brief, needed: usize) -> Vec<(DesignType, Recipe)> {
    let plain = Recipe {
        model_order: Some(brief.order),
        hard_to_change: brief.hard_to_change.clone(),
        blocks: brief.blocks.filter(|&blocks| blocks > 1),
        ..Recipe::default()
    };
    let most = most_runs(brief, needed);
    let mut recipes = named(brief, &plain, needed, most);
    recipes.retain(|(kind, _)| plain.blocks.is_none() || matches!(kind, FullFactorial | CentralComposite));

    let kind = if brief.purpose == Purpose::Screening { DOptimal } else { IOptimal };
    // Two-level columns balance in fours.
    let multiple = plain.blocks.unwrap_or(if brief.order == ModelOrder::Quadratic { 1 } else { 4 });
    let mut sizes: Vec<usize> = [needed + SPARE_RUNS - 1, needed * 3 / 2 + SPARE_RUNS, 2 * needed + 8]
        .map(|size| size.next_multiple_of(multiple).min(most))
        .into();
    if !plain.hard_to_change.is_empty() {
        // It is the number of whole plots that gives the hard factors their power.
        let largest = (3 * needed + 14).min(most);
        for (size, each) in [(sizes[1], 2), (sizes[2], 2), (sizes[2], 3), (largest, 2), (largest, 4)] {
            // Whole plots, like runs, balance in fours.
            let plots = (size / each).next_multiple_of(4).min(most / each);
            let recipe = Recipe { n_runs: Some(plots * each), whole_plots: Some(plots), ..plain.clone() };
            // A search for main effects alone leaves them mixed up with interactions, even when there is room not to.
            let has_room =
                Polynomial::size(&brief.space, ModelOrder::Interactions) + SPARE_RUNS <= plots * each;
            if brief.order == ModelOrder::Linear && has_room {
                recipes
                    .push((kind, Recipe { model_order: Some(ModelOrder::Interactions), ..recipe.clone() }));
            }
            recipes.push((kind, recipe));
        }
    }
    sizes.dedup();
    recipes.extend(sizes.into_iter().map(|size| (kind, Recipe { n_runs: Some(size), ..plain.clone() })));
    recipes
}

fn named(brief: &Brief, plain: &Recipe, needed: usize, most: usize) -> Vec<(DesignType, Recipe)> {
    let (space, mut recipes) = (&brief.space, Vec::new());
    let repeated = |copies: usize| Recipe { replicates: (copies > 1).then_some(copies), ..plain.clone() };
    if !plain.hard_to_change.is_empty() {
        return (2..=6).map(|copies| (SplitPlot, repeated(copies))).collect();
    }
    if space.is_mixture() {
        for copies in 1..=3 {
            recipes.extend(
                [1, 2, 3].map(|degree| (SimplexLattice, Recipe { degree: Some(degree), ..repeated(copies) })),
            );
            recipes.extend(
                [1, 2].map(|degree| (SimplexCentroid, Recipe { degree: Some(degree), ..repeated(copies) })),
            );
        }
        return recipes;
    }
    let has_range = space.factors.iter().any(|factor| factor.is_continuous());
    if brief.order == ModelOrder::Quadratic && has_range {
        let composite = |axial: &str, centres: usize| {
            (
                CentralComposite,
                Recipe { axial: Some(axial.into()), center_points: Some(centres), ..plain.clone() },
            )
        };
        let fewer_centres = Recipe { center_points: Some(CENTRE_RUNS), ..plain.clone() };
        recipes.extend([(BoxBehnken, plain.clone()), (BoxBehnken, fewer_centres)]);
        recipes.extend([composite("faced", CENTRE_RUNS), composite("faced", 6), composite("rotatable", 6)]);
        return recipes;
    }

    // Each is tried bare, and with the centre runs that there is room for.
    let mut add = |kind: DesignType, size: usize, recipe: Recipe| {
        let centres = CENTRE_RUNS.min(most.saturating_sub(size)) * usize::from(has_range);
        recipes
            .extend((centres > 0).then(|| (kind, Recipe { center_points: Some(centres), ..recipe.clone() })));
        recipes.extend((size <= most).then_some((kind, recipe)));
    };
    let full =
        space.factors.iter().fold(1usize, |count, factor| count.saturating_mul(factor.settings().len()));
    (1..=8).for_each(|copies| add(FullFactorial, full.saturating_mul(copies), repeated(copies)));
    let sized = |size: usize| Recipe { n_runs: Some(size), ..plain.clone() };
    for size in (0..3).map(|doublings| needed.next_power_of_two() << doublings).filter(|&size| size < full) {
        add(FractionalFactorial, size, sized(size));
    }
    if brief.order == ModelOrder::Linear {
        let sizes = (needed.next_multiple_of(4)..full).step_by(4).take(4);
        sizes.filter(|size| !size.is_power_of_two()).for_each(|size| add(PlackettBurman, size, sized(size)));
        recipes.extend((space.factors.len() > 3).then(|| (DefinitiveScreening, plain.clone())));
    }
    recipes
}
