//! The model that is fitted, once failed runs and waves have been allowed for.

use yates_stats::{Fault, Result};

use super::{
    Effect, MOST_COLUMNS,
    runs::{NEW, Runs},
    terms::{self, Admitted, Basis, Product, is_square},
};
use crate::doe::{Design, ModelOrder, Polynomial, WAVE};

pub(super) struct Choice<'d> {
    pub used: Runs<'d>,
    pub admitted: Admitted,
    pub model: Basis,
    pub is_two_level: bool,
    /// Whether terms of the second order were searched for, even in vain.
    pub was_searched: bool,
    pub ignores_waves: bool,
    pub failed: usize,
    /// The terms that the failed runs cost.
    pub lost: Vec<String>,
    wanted: Vec<Product>,
    /// Those of them that could have been fitted with no failed run.
    possible: Vec<Product>,
}

impl<'d> Choice<'d> {
    /// `rows` are the runs that have `results`.
    pub fn new(
        design: &'d Design,
        rows: &[usize],
        results: &[f64],
        order: Option<ModelOrder>,
        alpha: f64,
    ) -> Result<Self> {
        let space = design.space();
        let mut used = Runs::new(design, rows.to_vec(), false);
        let waves = used.levels(WAVE);
        let begun: Vec<usize> =
            (0..design.runs.len()).filter(|&row| waves.contains(&design.runs[row].wave)).collect();
        let planned = Runs::new(design, begun, false);
        require_size(Polynomial::size(space, order.unwrap_or(ModelOrder::Linear)) + planned.shifts.len())?;

        let sizes = main_sizes(&used, results);
        let (model, mut wanted, was_searched) = match order {
            Some(order) => (Basis::Order(order), terms::products(space, order), false),
            None => terms::wanted(&planned, &used, results, &sizes, alpha),
        };
        if let Basis::Order(order) = model {
            require_size(Polynomial::size(space, order) + planned.shifts.len())?;
        }
        terms::likeliest_first(&mut wanted, &sizes);
        let is_two_level = planned.corners().is_some();
        let bends =
            is_two_level && order != Some(ModelOrder::Quadratic) && !wanted.iter().any(|it| is_square(it));
        let possible = Admitted::of(&planned, &wanted, bends, NEW);
        let mut kept = Admitted::of(&used, &possible.products, bends, NEW);
        // A wave is a block, unless that would cost a main effect, an interaction of two or the last df for error.
        let mut ignores_waves = false;
        if waves.len() > 1 {
            let in_waves = Runs::new(design, rows.to_vec(), true);
            let beside = Admitted::of(&in_waves, &kept.products, kept.has_curvature, NEW);
            let low_orders = |it: &Admitted| {
                (it.products.iter().filter(|product| product.len() < 3).count(), it.has_curvature)
            };
            let has_error = |it: &Admitted| it.span.dimension() < rows.len();
            ignores_waves = low_orders(&beside) != low_orders(&kept)
                || has_error(&beside) != has_error(&kept)
                || 2 * waves.len() > rows.len()
                || beside.span.dimension() > MOST_COLUMNS;
            if !ignores_waves {
                (used, kept) = (in_waves, beside);
            }
        }
        let lost = possible
            .products
            .iter()
            .filter(|it| !kept.products.contains(it) && planned.len() > rows.len())
            .map(|it| terms::name(space, it))
            .collect();
        let mut products = kept.products.clone();
        products.sort_by_key(|it| (it.len(), is_square(it), it.clone()));
        let admitted = Admitted::of(&used, &products, kept.has_curvature, NEW);
        require_size(admitted.span.dimension())?;
        let (failed, possible) = (planned.len() - rows.len(), possible.products);
        Ok(Self {
            used,
            admitted,
            model,
            is_two_level,
            was_searched,
            ignores_waves,
            failed,
            lost,
            wanted,
            possible,
        })
    }

    /// Gives each effect its chain. Returns the terms that were wanted, but that the design could never have shown.
    pub fn name_aliases(&self, effects: &mut [Effect]) -> Vec<String> {
        let (Self { used, admitted, model, wanted, possible, .. }, space) = (self, self.used.space());
        let mut others = wanted.clone();
        if !space.is_mixture() {
            let second = terms::products(
                space,
                if *model == Basis::Selected { ModelOrder::Quadratic } else { ModelOrder::Interactions },
            );
            others.extend(second.into_iter().filter(|it| !wanted.contains(it)));
        }
        others.retain(|it| !admitted.products.contains(it));
        others.sort();
        let own: Vec<Product> = effects.iter().map(|effect| effect.factors.clone()).collect();
        for (effect, chain) in effects.iter_mut().zip(terms::chains(used, &own, &others)) {
            others.retain(|other| chain.iter().all(|(it, _)| it != other));
            let spelt = |(it, is_opposite): &(Product, bool)| {
                format!("{}{}", if *is_opposite { "-" } else { "" }, terms::name(space, it))
            };
            effect.aliased_with = chain.iter().map(spelt).collect();
            effect.aliases = chain.into_iter().map(|(alias, _)| alias).collect();
        }
        others.retain(|it| it.len() < 3 && wanted.contains(it) && !possible.contains(it));

        others.iter().map(|it| terms::name(space, it)).collect()
    }
}

/// The size of each factor's effect, taken alone.
fn main_sizes(runs: &Runs, results: &[f64]) -> Vec<f64> {
    let size = |factor: usize| {
        let squares = runs.columns_of(&[factor]).into_iter().map(|column| {
            let centred = column.add_scalar(-column.mean());
            let product: f64 = centred.iter().zip(results).map(|(x, y)| x * (y - results[0])).sum();
            product * product / centred.norm_squared().max(1e-12)
        });
        squares.sum::<f64>().sqrt()
    };
    let sizes: Vec<f64> = (0..runs.space().factors.len()).map(size).collect();
    let largest = sizes.iter().fold(f64::MIN_POSITIVE, |a, &b| a.max(b));
    sizes.iter().map(|size| size / largest).collect()
}

fn require_size(columns: usize) -> Result<()> {
    if columns <= MOST_COLUMNS {
        return Ok(());
    }
    Err(Fault::LimitExceeded.error(
        format!("The model would have more than {MOST_COLUMNS} coefficients, its blocks included."),
        "Give a lower 'model_order', or fit the run sheet with fit_linear_model.",
    ))
}
