//! Scheffé's designs for blends, in pseudo-components.

use yates_stats::Result;

use super::{natural, replicated};
use crate::doe::{
    DesignType, Recipe, Space,
    recipe::{Plan, require_runs, unsuited},
};

pub(super) fn plan(kind: DesignType, recipe: &Recipe, space: &Space) -> Result<Plan> {
    let count = space.factors.len();
    if (0..count).any(|factor| space.coded_bounds(factor).1 < 1.0 - 1e-9) {
        return Err(unsuited(
            kind,
            "upper bounds that let each component take all that the others' lower bounds leave",
            "d_optimal or i_optimal with 'mixture'",
        ));
    }
    let mut blends = Vec::new();
    if kind == DesignType::SimplexLattice {
        let degree = recipe.degree.unwrap_or(2);
        share_out(&mut Vec::new(), count, degree, degree, &mut blends)?;
    } else {
        let most = recipe.degree.unwrap_or(count).min(count);
        for size in (1..=most).chain((most < count).then_some(count)) {
            share_out(&mut Vec::new(), count, size, 1, &mut blends)?;
        }
    }
    let run = |parts: Vec<usize>| {
        let total = parts.iter().sum::<usize>() as f64;
        natural(space.decode(&parts.iter().map(|&part| part as f64 / total).collect::<Vec<_>>()))
    };
    Ok(Plan { runs: replicated(blends.into_iter().map(run).collect(), recipe)?, ..Plan::default() })
}

/// Every way to give the parts that are `left` to the remaining components, at `most` so many to each.
fn share_out(
    so_far: &mut Vec<usize>,
    components: usize,
    left: usize,
    most: usize,
    blends: &mut Vec<Vec<usize>>,
) -> Result<()> {
    let Some(later) = (components - so_far.len()).checked_sub(1) else {
        blends.push(so_far.clone());
        return require_runs(blends.len());
    };
    for part in (left.saturating_sub(later * most)..=left.min(most)).rev() {
        so_far.push(part);
        share_out(so_far, components, left - part, most, blends)?;
        so_far.pop();
    }
    Ok(())
}
