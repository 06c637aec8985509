//! Designs for a quadratic response surface.

use yates_stats::Result;

use super::{centres, require_ranges, signed};
use crate::doe::{
    DesignType::*,
    Recipe, Run, Space, invalid,
    recipe::{Plan, unsuited},
};

/// The sets of factors that vary together, from Box and Behnken (1960).
const SIX: [[usize; 3]; 6] = [[0, 1, 3], [1, 2, 4], [2, 3, 5], [0, 3, 4], [1, 4, 5], [0, 2, 5]];
const SEVEN: [[usize; 3]; 7] = [[3, 4, 5], [0, 5, 6], [1, 4, 6], [0, 1, 3], [2, 3, 6], [0, 2, 4], [1, 2, 5]];

/// Every corner in these factors, the first fastest, with the others at zero.
fn corners<'s>(space: &'s Space, factors: Vec<usize>, size: f64) -> impl Iterator<Item = Run> + 's {
    (0..1usize << factors.len()).map(move |corner| {
        let mut point = vec![0.0; space.factors.len()];
        factors
            .iter()
            .enumerate()
            .for_each(|(bit, &factor)| point[factor] = if corner >> bit & 1 == 1 { size } else { -size });
        signed(space, &point)
    })
}

pub(super) fn box_behnken(recipe: &Recipe, space: &Space) -> Result<Plan> {
    require_ranges(BoxBehnken, space, 3..=7)?;
    let count = space.factors.len();
    let sets: Vec<Vec<usize>> = match count {
        6 => SIX.map(Vec::from).into(),
        7 => SEVEN.map(Vec::from).into(),
        _ => (0..count).flat_map(|first| (first + 1..count).map(move |second| vec![first, second])).collect(),
    };
    let centres = centres(BoxBehnken, space, recipe.center_points.unwrap_or(if count < 5 { 3 } else { 6 }))?;
    Ok(Plan {
        runs: sets.into_iter().flat_map(|set| corners(space, set, 1.0)).chain(centres).collect(),
        ..Plan::default()
    })
}

pub(super) fn composite(recipe: &Recipe, space: &Space) -> Result<Plan> {
    require_ranges(CentralComposite, space, 2..=10)?;
    let (count, centre_runs) = (space.factors.len(), recipe.center_points.unwrap_or(8));
    let (in_cube, on_axes) = (centre_runs.div_ceil(2), centre_runs / 2);
    let (factors, cube) = (count as f64, f64::from(1 << count));
    let distance = match recipe.axial.as_deref().map(|word| word.trim().to_lowercase()).as_deref() {
        None | Some("orthogonal") => {
            (factors * (1.0 + on_axes as f64 / (2.0 * factors)) / (1.0 + in_cube as f64 / cube)).sqrt()
        }
        Some("rotatable") => cube.sqrt().sqrt(),
        Some("faced") => 1.0,
        Some(number) => {
            number.parse().ok().filter(|distance| (0.01..=100.0).contains(distance)).ok_or_else(|| {
                invalid(
                    format!("'{number}' is not a choice for 'axial'."),
                    "Use orthogonal, rotatable, faced, or a number from 0.01 to 100.",
                )
            })?
        }
    };
    let scale = if recipe.inscribed == Some(false) { 1.0 } else { 1.0 / distance.max(1.0) };
    let mut halves: [Vec<Run>; 2] = [
        corners(space, (0..count).rev().collect(), scale)
            .chain(centres(CentralComposite, space, in_cube)?)
            .collect(),
        (0..count)
            .flat_map(|factor| corners(space, vec![factor], distance * scale))
            .chain(centres(CentralComposite, space, on_axes)?)
            .collect(),
    ];
    match recipe.blocks {
        None | Some(1) => {}
        Some(2) => halves
            .iter_mut()
            .zip(1..)
            .for_each(|(runs, block)| runs.iter_mut().for_each(|run| run.block = Some(block))),
        Some(_) => {
            return Err(unsuited(
                CentralComposite,
                "1 block, or 2: the cube and the axial runs",
                "d_optimal or i_optimal",
            ));
        }
    }
    Ok(Plan { runs: halves.concat(), axial_distance: Some(distance), ..Plan::default() })
}
