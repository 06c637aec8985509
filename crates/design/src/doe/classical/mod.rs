//! The designs that have names.

mod factorial;
mod fraction;
mod mixture;
mod orthogonal;
mod screening;
mod spread;
mod surface;

use rand_chacha::ChaCha8Rng;
use yates_stats::Result;

use super::{
    DesignType::{self, *},
    Factor, Recipe, Run, Space, invalid,
    recipe::{Plan, require_runs, unsuited},
};

pub(super) fn plan(
    kind: DesignType,
    recipe: &Recipe,
    space: &Space,
    random: &mut ChaCha8Rng,
) -> Result<Plan> {
    if !space.constraints.is_empty() || space.is_mixture() != kind.is_mixture() {
        return Err(invalid(
            format!("A {} design cannot keep to constraints.", kind.words()),
            "Use d_optimal or i_optimal.",
        ));
    }
    match kind {
        FullFactorial => factorial::full(recipe, space),
        RandomizedBlocks => factorial::blocks(recipe, space),
        SplitPlot => factorial::split_plot(recipe, space),
        FractionalFactorial => screening::fractional(recipe, space),
        PlackettBurman => screening::plackett_burman(recipe, space),
        DefinitiveScreening => screening::definitive(recipe, space),
        BoxBehnken => surface::box_behnken(recipe, space),
        CentralComposite => surface::composite(recipe, space),
        SimplexLattice | SimplexCentroid => mixture::plan(kind, recipe, space),
        LatinHypercube => spread::hypercube(recipe, space, random),
        LatinSquare => spread::square(space, random),
        DOptimal | IOptimal => unreachable!("optimal designs are searched for"),
    }
}

fn natural(settings: Vec<f64>) -> Run {
    Run { settings, ..Run::default() }
}

/// From -1, 0 and 1 and anything between. A factor of two labels takes the first at -1.
fn signed(space: &Space, signs: &[f64]) -> Run {
    let coded: Vec<f64> = space
        .factors
        .iter()
        .zip(signs)
        .map(|(factor, &sign)| if factor.bounds().is_some() { sign } else { f64::from(sign > 0.0) })
        .collect();
    natural(space.decode(&coded))
}

/// Labels, and numbers with no middle level, take turns at their levels.
fn centres(kind: DesignType, space: &Space, count: usize) -> Result<Vec<Run>> {
    if count > 0 && !space.factors.iter().any(Factor::is_continuous) {
        return Err(unsuited(kind, "a factor with a range, if it is to have centre runs", "replicates"));
    }
    let centre = |mut turn: usize| {
        let middle = space.decode(&vec![0.0; space.factors.len()]);
        let setting = |(factor, middle): (&Factor, f64)| {
            let levels = factor.settings();
            if factor.is_continuous() || factor.bounds().is_some() && levels.contains(&middle) {
                return middle;
            }
            let level = levels[turn % levels.len()];
            turn /= levels.len();
            level
        };
        natural(space.factors.iter().zip(middle).map(setting).collect())
    };
    Ok((0..count).map(centre).collect())
}

/// Whole copies, one after another.
fn replicated(runs: Vec<Run>, recipe: &Recipe) -> Result<Vec<Run>> {
    let copies = recipe.replicates.unwrap_or(1);
    require_runs(runs.len().saturating_mul(copies))?;
    Ok(std::iter::repeat_n(runs, copies).flatten().collect())
}

fn require_ranges(kind: DesignType, space: &Space, counts: std::ops::RangeInclusive<usize>) -> Result<()> {
    if counts.contains(&space.factors.len()) && space.factors.iter().all(Factor::is_continuous) {
        return Ok(());
    }
    Err(unsuited(
        kind,
        &format!("{} to {} factors, each with a range", counts.start(), counts.end()),
        "d_optimal, or ask recommend",
    ))
}
