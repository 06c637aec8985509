//! Linear mixed models, by REML or maximum likelihood.

use std::rc::Rc;

use nalgebra::DMatrix;
use yates_table::structure::Partition;

use super::{
    RandomFit,
    effects::RandomEffects,
    optimise::{FINE, minimise, not_converged},
    reml::Profiled,
};
use crate::{
    Error, Fault, Progress, Result,
    linear::normal_deviance,
    model::{Fit, Frame, Layout, Method, Model, design::Design, df::DfRule},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MixedMethod {
    /// REML, with Satterthwaite's degrees of freedom.
    #[default]
    Reml,
    /// REML, with Kenward and Roger's degrees of freedom and standard errors.
    KenwardRoger,
    /// Maximum likelihood, with Satterthwaite's degrees of freedom.
    MaximumLikelihood,
    /// The classical analysis of variance by strata, for balanced designs: REML with no bound on the variances.
    /// Its tests are exact.
    Strata,
}

/// Fits the frame's formula, which must have a random effect.
///
/// ```
/// # use yates_stats::{Unwatched, formula::Formula, mixed, model::{Frame, ModelSpec}};
/// # use yates_table::{Column, Table};
/// let table = Table::new(vec![
///     Column::from_labels("batch", ["a", "a", "b", "b", "c", "c"]),
///     Column::from_numbers("y", [1.0, 3.0, 5.0, 7.0, 9.0, 11.0]),
/// ]);
/// let spec = ModelSpec::new(Formula::parse("y ~ 1 + (1 | batch)", &table)?);
/// let model = mixed::fit(&Frame::new(&table, &spec)?, mixed::MixedMethod::Reml, &Unwatched)?;
/// assert!((model.dispersion - 2.0).abs() < 1e-4);
/// # Ok::<(), yates_stats::Error>(())
/// ```
///
/// # Errors
/// If the data cannot tell the variances apart, or the work is cancelled.
pub fn fit(frame: &Frame, method: MixedMethod, progress: &dyn Progress) -> Result<Model> {
    let response = frame.continuous_response()?;
    let effects = RandomEffects { signed: method == MixedMethod::Strata, ..RandomEffects::new(frame)? };
    if effects.signed && !is_balanced(frame, &effects)? {
        return Err(Fault::InvalidArgument.error(
            "The method anova needs a balanced design: factors and random intercepts only, no weights, and the same number of rows in every combination.",
            "Set 'method' to reml.",
        ));
    }
    fit_response(frame, &effects, &response, frame.weights.as_deref(), method, progress)
}

/// Whether any two of the model's factors and groupings nest, or cross in full within what they share, in equal numbers.
fn is_balanced(frame: &Frame, effects: &RandomEffects) -> Result<bool> {
    let variables = &frame.spec.formula.fixed.variables;
    let is_plain = effects.terms.iter().all(|term| term.layout.effects().is_empty())
        && variables.iter().all(|variable| frame.is_factor(variable));
    if !is_plain || frame.weights.is_some() || effects.pattern.tail < effects.pattern.size {
        return Ok(false);
    }
    let cells = frame.partition(variables.iter().flat_map(|variable| variable.columns()))?;
    let factors =
        variables.iter().map(|variable| frame.partition(variable.columns())).collect::<Result<Vec<_>>>()?;
    let all: Vec<_> =
        factors.iter().chain(effects.groupings.iter().map(|grouping| &grouping.partition)).collect();
    let is_even = |partition: &Partition| partition.sizes().windows(2).all(|pair| pair[0] == pair[1]);
    let agree = |a: &Partition, b: &Partition| {
        let both = a.cross(b);
        is_even(&both)
            && both.groups() as u64 * a.linked_sets(b) as u64 == a.groups() as u64 * b.groups() as u64
    };
    Ok(is_even(&cells) && all.iter().all(|a| all.iter().all(|b| agree(a, b))))
}

/// The REML log likelihood of another `response` under the frame's formula, which may have no random effect.
pub fn restricted_log_likelihood(frame: &Frame, response: &[f64], progress: &dyn Progress) -> Result<f64> {
    if !frame.spec.formula.random.is_empty() {
        return Ok(fit_response(
            frame,
            &RandomEffects::new(frame)?,
            response,
            None,
            MixedMethod::Reml,
            progress,
        )?
        .log_likelihood);
    }
    let design = Design::of(frame, None)?;
    let df = (frame.n_rows() - design.rank()) as f64;
    Ok(-(normal_deviance(design.regress(response, None)?.squares, df) + design.basis.log_determinant()) / 2.0)
}

pub(super) fn fit_response(
    frame: &Frame,
    effects: &RandomEffects,
    response: &[f64],
    weights: Option<&[f64]>,
    method: MixedMethod,
    progress: &dyn Progress,
) -> Result<Model> {
    Prepared::new(frame, effects, weights)?.fit(response, method, progress)
}

/// The part of a fit that does not depend on the response.
pub(crate) struct Prepared<'a> {
    frame: &'a Frame<'a>,
    effects: &'a RandomEffects,
    weights: Option<&'a [f64]>,
    layout: Layout,
    pub design: Design<'a>,
    /// `ZᵀWQ`.
    fixed: DMatrix<f64>,
    /// `ZᵀWZ`, over the mean weight.
    products: Rc<Vec<f64>>,
    mean_weight: f64,
}

impl<'a> Prepared<'a> {
    pub fn new(frame: &'a Frame<'a>, effects: &'a RandomEffects, weights: Option<&'a [f64]>) -> Result<Self> {
        require_repeats(effects, frame.n_rows())?;
        let (layout, columns) = Layout::build(&frame.spec.formula.fixed, frame)?;
        let design = Design::new(columns, weights)?;
        if design.rank() >= frame.n_rows() {
            return Err(nothing_left());
        }
        // Scaled so that the criterion's numbers are near 1 whatever the units of the response and weights.
        let mean_weight = weights.map_or(1.0, crate::descriptive::mean);
        let fixed = effects.cross_with(design.rank(), |blocks| design.cross(blocks, weights));
        let mut products = effects.products(weights);
        require_unexplained(effects, &products, &fixed)?;
        products.iter_mut().for_each(|product| *product /= mean_weight);
        Ok(Self { frame, effects, weights, layout, design, fixed, products: products.into(), mean_weight })
    }

    pub fn fit(&self, response: &[f64], method: MixedMethod, progress: &dyn Progress) -> Result<Model> {
        let &Self { frame, effects, weights, ref design, mean_weight, .. } = self;
        let least_squares = design.regress(response, weights)?;
        if least_squares.is_exact {
            return Err(nothing_left());
        }
        let mut crossed = self.fixed.clone().insert_column(design.rank(), 0.0);
        crossed.set_column(design.rank(), &effects.project(&least_squares.residuals, weights).column(0));
        let criterion = Profiled {
            effects,
            products: self.products.clone(),
            crossed: crossed / mean_weight.sqrt(),
            squares: least_squares.squares,
            rows: frame.n_rows(),
            restricted: method != MixedMethod::MaximumLikelihood,
        };
        let (point, converged) = minimise(&criterion, effects, None, FINE, progress)?;
        if point.state.squares < 1e-11 * criterion.squares {
            return Err(nothing_left());
        }
        let (df, identified, covariance) = if method == MixedMethod::KenwardRoger {
            let (sensitivity, identified, adjusted) =
                criterion.kenward_roger(&point).ok_or_else(not_converged)?;
            (DfRule::KenwardRoger(sensitivity), identified, adjusted)
        } else {
            let (sensitivity, identified) = criterion.satterthwaite(&point).ok_or_else(not_converged)?;
            let covariance = sensitivity.covariance.clone();
            (DfRule::Satterthwaite(sensitivity), identified, covariance)
        };

        let mut deviance = point.evaluation.deviance + normal_deviance(criterion.squares, criterion.df());
        deviance -= weights.map_or(0.0, |weights| weights.iter().map(|weight| weight.ln()).sum());
        if criterion.restricted {
            deviance += design.basis.log_determinant();
        }
        let mut residuals = least_squares.residuals;
        design.add_fitted(&mut residuals, &-&point.state.coordinates);
        effects.add_fitted(&mut residuals, &(&point.state.effects / -mean_weight.sqrt()));
        let dispersion = point.state.squares / criterion.df();
        let unweighted = weights.and_then(|weights| design.gram(&vec![1.0; weights.len()]).cholesky());
        let coordinates = least_squares.coordinates + &point.state.coordinates;
        let fit = Fit {
            unweighted_root: unweighted.map(|factor| factor.l().transpose()),
            ..Fit::new(frame, self.layout.clone(), design.basis.clone(), coordinates, covariance, df)?
        };
        Ok(Model {
            spec: frame.spec.clone(),
            method: Method::Mixed(method),
            residual_df: (frame.n_rows() - fit.basis.rank()) as f64,
            fit,
            residuals,
            dispersion,
            theta: f64::INFINITY,
            deviance,
            log_likelihood: -deviance / 2.0,
            random: Some(RandomFit::new(effects, &point, dispersion / mean_weight, converged, identified)),
        })
    }
}

fn nothing_left() -> Error {
    Fault::NotEstimable.error(
        "The model reproduces every row, so no variation is left to estimate an error from.",
        "If the rows of a group are copies of one measurement, keep one row for each group. Otherwise use fewer terms.",
    )
}

fn require_repeats(effects: &RandomEffects, rows: usize) -> Result<()> {
    match effects.terms.iter().find(|term| effects.pattern.stages[term.grouping].levels * term.size() >= rows)
    {
        None => Ok(()),
        Some(term) if term.size() == 1 => Err(Fault::NotEstimable.error(
            format!(
                "'{}' has one row for each level, so its variance cannot be told from the residual variance.",
                term.group
            ),
            format!(
                "Leave out the random effect for '{}'. With no other grouping, use fit_linear_model.",
                term.group
            ),
        )),
        Some(term) => Err(Fault::NotEstimable.error(
            format!(
                "The levels of '{}' have too few rows for {} random effects each.",
                term.group,
                term.size()
            ),
            format!("Use a random intercept alone: (1 | {}).", term.group),
        )),
    }
}

/// Refuses a term that the fixed effects absorb whole, as when each treatment has a single cage.
/// `products` is `ZᵀWZ` and `fixed` is `ZᵀWQ`.
pub(super) fn require_unexplained(
    effects: &RandomEffects,
    products: &[f64],
    fixed: &DMatrix<f64>,
) -> Result<()> {
    let RandomEffects { terms, pattern, .. } = effects;
    for term in terms {
        let stage = &pattern.stages[term.grouping];
        let columns = stage.columns().filter(|column| {
            (term.offset..term.offset + term.size()).contains(&((column - stage.start) % stage.effects))
        });
        let columns: Vec<usize> = columns.collect();
        let total: f64 = columns.iter().map(|&column| products[pattern.diagonal(column)]).sum();
        if fixed.select_rows(&columns).norm_squared() > (1.0 - 1e-9) * total {
            return Err(confounded(&term.group));
        }
    }
    Ok(())
}

fn confounded(group: &str) -> Error {
    Fault::NotEstimable.error(
        format!("The fixed effects already give each level of '{group}' its own value, so their effects cannot be told from the variation between those levels."),
        format!("If '{group}' is also a fixed effect, keep it in one place only. If each treatment went to a single '{group}', no test is possible: repeat the experiment with several for each treatment."),
    )
}
