//! A guarded choice of interactions and squares, where the runs cannot estimate them all.
//!
//! Only the factors with the largest main effects may interact. Any may have a square, since a factor whose peak is
//! in the middle of its range has no main effect. The best set of each size is found, and a larger
//! set wins only if it is significant once every set that was tried has been allowed for. Single terms get
//! half of the significance level, pairs a quarter, and so on.

use nalgebra::DVector;
use yates_stats::{Test, linalg::Span};

use super::{
    runs::{NEW, Runs},
    terms::{Admitted, Product, is_square, products},
};
use crate::doe::ModelOrder;

/// A definitive screening design can fit the whole quadratic in any three factors.
const FEWEST_FACTORS: usize = 3;
const MOST_FACTORS: usize = 6;
const MOST_TERMS: usize = 4;
/// With more candidates than this, the sets have one term fewer.
const MANY_CANDIDATES: usize = 36;
/// What must be left for error beside every main effect.
const LEAST_DF: usize = 2;
/// A further factor takes part if its main effect is at least this share of the largest.
const SIZEABLE: f64 = 1.0 / 3.0;

/// `None` if there is nothing to choose from, or too few df to choose with.
pub(super) fn second_order(runs: &Runs, results: &[f64], sizes: &[f64], alpha: f64) -> Option<Vec<Product>> {
    let mut leading: Vec<usize> = (0..sizes.len()).collect();
    leading.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let sizeable = sizes.iter().filter(|&&size| size >= SIZEABLE * sizes[leading[0]]).count();
    leading.truncate(sizeable.clamp(FEWEST_FACTORS, MOST_FACTORS));
    let is_eligible = |product: &Product| {
        is_square(product) || product.len() == 2 && product.iter().all(|it| leading.contains(it))
    };
    let is_two_level = runs.corners().is_some();
    let order = if is_two_level { ModelOrder::Interactions } else { ModelOrder::Quadratic };
    let second = products(runs.space(), order).into_iter().filter(is_eligible);

    // Pooling the small main effects into the error would make it too small, and noise would pass.
    let base = Admitted::of(runs, &products(runs.space(), ModelOrder::Linear), is_two_level, NEW).span;
    let beyond = |column: DVector<f64>| base.clone().add(column, 1e-12);
    let residuals = beyond(DVector::from_column_slice(results))?;
    let candidate = |product: Product| {
        let [column] = runs.columns_of(&product).try_into().ok()?;
        Some((product, beyond(column)?))
    };
    let (candidates, columns): (Vec<Product>, Vec<DVector<f64>>) = second.filter_map(candidate).unzip();
    let most = (MOST_TERMS - usize::from(columns.len() > MANY_CANDIDATES))
        .min(runs.len().saturating_sub(base.dimension() + LEAST_DF));
    if most == 0 || columns.is_empty() {
        return None;
    }
    let mut best = vec![Best { squares: f64::INFINITY, set: Vec::new(), tried: 0 }; most + 1];
    search(&columns, &residuals, &mut Span::default(), &mut Vec::new(), &mut best);

    let mut chosen = &best[0];
    for rival in best[1..].iter().filter(|it| it.tried > 0) {
        let (more, df) =
            (rival.set.len() - chosen.set.len(), (runs.len() - base.dimension() - rival.set.len()) as f64);
        let floor = 1e-20 * best[0].squares;
        let gain = (chosen.squares - rival.squares) / more as f64 / (rival.squares.max(floor) / df);
        if chosen.squares > floor
            && Test::f(gain, more, df).p_value * ((rival.tried << rival.set.len()) as f64) < alpha
        {
            chosen = rival;
        }
    }
    Some(chosen.set.iter().map(|&place| candidates[place].clone()).collect())
}

/// Of the sets of one size.
#[derive(Clone)]
struct Best {
    squares: f64,
    set: Vec<usize>,
    tried: usize,
}

fn search(
    columns: &[DVector<f64>],
    residuals: &DVector<f64>,
    span: &mut Span,
    set: &mut Vec<usize>,
    best: &mut [Best],
) {
    let (size, squares) = (set.len(), residuals.norm_squared());
    best[size].tried += 1;
    if squares < best[size].squares {
        (best[size].squares, best[size].set) = (squares, set.clone());
    }
    if size + 1 == best.len() {
        return;
    }
    for place in set.last().map_or(0, |last| last + 1)..columns.len() {
        let Some(new) = span.add(columns[place].clone(), NEW) else { continue };
        set.push(place);
        search(columns, &(residuals - &new * (new.dot(residuals) / new.norm_squared())), span, set, best);
        set.pop();
        span.truncate(size);
    }
}
