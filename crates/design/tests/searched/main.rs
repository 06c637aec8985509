//! Evaluating designs, and searching for them.

mod evaluate;
mod optimal;

use yates_design::doe::{Design, DesignType, Factor, Levels, ModelOrder, Recipe, Space, optimal::Effort};
use yates_stats::Unwatched;

fn space(levels: &[Levels], constraints: &[&str], is_mixture: bool) -> Space {
    let factor =
        |(index, levels): (usize, &Levels)| Factor { name: format!("x{index}"), levels: levels.clone() };
    let constraints: Vec<String> = constraints.iter().map(|&text| text.into()).collect();
    Space::new(levels.iter().enumerate().map(factor).collect(), &constraints, is_mixture).unwrap()
}

fn cube(factors: usize) -> Space {
    space(&vec![Levels::Range(-1.0, 1.0); factors], &[], false)
}

fn labels(count: usize) -> Levels {
    Levels::Labels((0..count).map(|label| format!("L{label}")).collect())
}

fn recipe(runs: impl Into<Option<usize>>, order: ModelOrder) -> Recipe {
    Recipe { n_runs: runs.into(), model_order: Some(order), ..Recipe::default() }
}

fn build(kind: DesignType, space: Space, recipe: Recipe) -> Design {
    let effort = Effort { chains: 4, work: 1e7 };
    recipe.build_with(kind, space, 0, true, effort, &|search| search.in_turn(&Unwatched)).unwrap().design
}

#[track_caller]
fn assert_near(value: impl Into<Option<f64>>, expected: f64, tolerance: f64) {
    let value = value.into().unwrap();
    assert!((value - expected).abs() <= tolerance * expected.abs(), "{value} is not {expected}");
}
