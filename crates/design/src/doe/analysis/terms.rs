//! Which terms a design can estimate, which of them to fit, and what each stands for.

use std::collections::BTreeSet;

use nalgebra::DVector;
use serde::Serialize;
use yates_stats::linalg::Span;

use super::{
    MOST_COLUMNS,
    runs::{NEW, Runs},
    selection,
};
use crate::doe::{DesignType, ModelOrder, Polynomial, Space, WAVE};

/// The factors that a term multiplies.
pub(super) type Product = Vec<usize>;

/// A larger factorial leaves its interactions of three or more factors in the error.
const MOST_CORNERS_TO_SATURATE: usize = 64;
const MOST_CORNERS: usize = 128;
/// A model is made richer than was planned only if this many df stay for error, and each term is this new.
const SPARE_DF: usize = 3;
const WELL_APART: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// Every effect of a two-level factorial, or one for each alias chain of a fraction.
    Factorial,
    /// Every main effect, and those terms of the second order that the results call for.
    Selected,
    #[serde(untagged)]
    Order(ModelOrder),
}

/// Independent columns, in the order in which they were let in.
#[derive(Clone, Default)]
pub(super) struct Admitted {
    pub products: Vec<Product>,
    /// Of the polynomial of `products`. Only a main effect with a label that has no result lacks any.
    pub columns: Vec<usize>,
    /// Whether the centre runs have a column of their own.
    pub has_curvature: bool,
    pub span: Span,
    width: usize,
}

impl Admitted {
    /// Main effects come before curvature, and that before the rest.
    pub fn of(runs: &Runs, products: &[Product], with_curvature: bool, tolerance: f64) -> Self {
        let mut admitted = Self::default();
        runs.shifts.iter().for_each(|shift| _ = admitted.span.add(shift.column.clone(), NEW));
        products.iter().filter(|it| it.len() < 2).for_each(|it| _ = admitted.add(runs, it, tolerance));
        if with_curvature {
            admitted.has_curvature =
                admitted.span.add(runs.column(|at| runs.is_centre(at).into()), NEW).is_some();
        }
        products.iter().filter(|it| it.len() > 1).for_each(|it| _ = admitted.add(runs, it, tolerance));
        admitted
    }

    fn add(&mut self, runs: &Runs, product: &Product, tolerance: f64) -> bool {
        let before = self.span.dimension();
        if before == runs.len() {
            return false;
        }
        let columns = runs.columns_of(product);
        let width = columns.len();
        let is_new = |(place, column)| self.span.add(column, tolerance).map(|_| self.width + place);
        let new: Vec<usize> = columns.into_iter().enumerate().filter_map(is_new).collect();
        if new.is_empty() || new.len() < width && product.len() > 1 {
            self.span.truncate(before);
            return false;
        }
        self.columns.extend(new);
        self.width += width;
        self.products.push(product.clone());
        true
    }
}

pub(super) fn products(space: &Space, order: ModelOrder) -> Vec<Product> {
    Polynomial::new(space, order).terms.into_iter().map(|term| term.factors).collect()
}

pub(super) fn is_square(product: &[usize]) -> bool {
    matches!(product, [first, second] if first == second)
}

pub(super) fn name(space: &Space, product: &Product) -> String {
    Polynomial::of_terms(space, [product.clone()]).terms.remove(0).name
}

/// The terms that are worth fitting, with the likeliest of each order first, and whether a search was made.
/// `sizes` are the main effects'.
pub(super) fn wanted(
    planned: &Runs,
    used: &Runs,
    results: &[f64],
    sizes: &[f64],
    alpha: f64,
) -> (Basis, Vec<Product>, bool) {
    let (space, design) = (planned.space(), planned.design);
    let corners = planned.corners();
    if let Some(corners) = corners.as_ref().filter(|it| it.len() <= MOST_CORNERS && is_regular(it)) {
        return (
            Basis::Factorial,
            factorial(planned, sizes, corners.len() <= MOST_CORNERS_TO_SATURATE),
            false,
        );
    }
    let (made_for, kind) = (design.outline.order, design.outline.kind);
    let spare = if kind.is_some_and(DesignType::is_mixture) { 0 } else { SPARE_DF };
    let can_afford = |order: &ModelOrder| {
        let size = Polynomial::size(space, *order) + planned.shifts.len();
        let rank =
            |runs: &Runs| Admitted::of(runs, &products(space, *order), false, WELL_APART).span.dimension();
        size <= MOST_COLUMNS && rank(planned) == size && rank(used) + spare <= used.len()
    };
    let is_definitive = kind == Some(DesignType::DefinitiveScreening);
    // In an irregular screen, one interaction would otherwise pass for noise and hide every main effect.
    let may_hide_terms = (corners.is_some() || planned.levels(WAVE).len() > 1)
        && !space.is_mixture()
        && used.plots().is_none();
    // Interactions alone would soak up the curves that runs at three levels or more can show.
    let richer =
        [ModelOrder::Quadratic].into_iter().chain(corners.is_some().then_some(ModelOrder::Interactions));
    let order = match richer.filter(|order| *order >= made_for).find(can_afford) {
        Some(order) => order,
        None if is_definitive || made_for == ModelOrder::Linear && may_hide_terms => {
            let chosen = selection::second_order(used, results, sizes, alpha);
            let (was_searched, chosen) = (chosen.is_some(), chosen.unwrap_or_default());
            let basis =
                if is_definitive || !chosen.is_empty() { Basis::Selected } else { Basis::Order(made_for) };
            return (basis, [products(space, ModelOrder::Linear), chosen].concat(), was_searched);
        }
        None => made_for,
    };
    (Basis::Order(order), products(space, order), false)
}

/// Whether any two effects are either clear of each other or wholly aliased.
fn is_regular(corners: &BTreeSet<u64>) -> bool {
    let first = corners.first().copied().unwrap_or(0);
    corners.iter().all(|a| corners.iter().all(|b| corners.contains(&(a ^ b ^ first))))
}

/// A chain is named after the interaction whose factors have the largest main effects.
pub(super) fn likeliest_first(products: &mut [Product], sizes: &[f64]) {
    let promise =
        |it: &Product| if it.len() < 2 { 0.0 } else { it.iter().map(|&factor| sizes[factor]).product() };
    products.sort_by(|a, b| a.len().cmp(&b.len()).then(promise(b).total_cmp(&promise(a))));
}

fn factorial(planned: &Runs, sizes: &[f64], saturate: bool) -> Vec<Product> {
    let mut wanted = products(planned.space(), ModelOrder::Interactions);
    likeliest_first(&mut wanted, sizes);
    let mut admitted = Admitted::of(planned, &wanted, true, NEW);
    for order in (3..=sizes.len()).take_while(|_| saturate) {
        let parents = admitted.products.iter().filter(|it| it.len() == order - 1);
        let children = parents.flat_map(|parent| {
            let others = (0..sizes.len()).filter(|factor| !parent.contains(factor));
            others.map(|factor| parent.iter().copied().chain([factor]).collect::<BTreeSet<_>>())
        });
        let mut children: Vec<Product> =
            children.collect::<BTreeSet<_>>().into_iter().map(Vec::from_iter).collect();
        likeliest_first(&mut children, sizes);
        let new = children.iter().filter(|child| admitted.add(planned, child, NEW)).count();
        if new > 0 {
            wanted.extend(children);
        }
    }
    wanted
}

/// For each term that was fitted, those left out that the runs cannot tell from it, with `-` before any that are its
/// opposite. Interactions of three or more factors are named only beside each other.
pub(super) fn chains(runs: &Runs, fitted: &[Product], left_out: &[Product]) -> Vec<Vec<(Product, bool)>> {
    let single = |product: &Product| <[DVector<f64>; 1]>::try_from(runs.columns_of(product)).ok();
    let own: Vec<_> = fitted.iter().map(single).collect();
    let mut chains = vec![Vec::new(); fitted.len()];
    for (other, [column]) in left_out.iter().filter_map(|it| Some((it, single(it)?))) {
        for (place, [known]) in own.iter().enumerate().filter_map(|(place, it)| Some((place, it.as_ref()?))) {
            let matches = |sign: f64| known.iter().zip(&column).all(|(a, b)| (a - sign * b).abs() < 1e-9);
            let order = fitted[place].len();
            if order > 0 && other.len() <= order.max(2) && (matches(1.0) || matches(-1.0)) {
                chains[place].push((other.clone(), matches(-1.0)));
            }
        }
    }
    chains
}
