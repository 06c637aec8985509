//! Each term's size, and whether it stands out from the noise.

use nalgebra::DVector;
use serde::Serialize;
use yates_stats::{Estimate, Test, descriptive::largest_size, distributions::t};

use super::{fit::Fitted, lenth, runs::Runs, terms::is_square};
use crate::doe::Term;

const FEWEST_FOR_LENTH: usize = 5;
/// Lenth's method also helps out an error that has under one df for this many effects.
const EFFECTS_PER_DF: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct Effect {
    pub term: String,
    /// What the runs cannot tell from it. The estimate is the sum of them all.
    pub aliased_with: Vec<String>,
    /// From the low level to the high: twice the coefficient. None for a square, a blend or three labels or more.
    pub effect: Option<f64>,
    /// In coded units. Missing if the term has several.
    #[serde(flatten)]
    pub coefficient: Estimate,
    #[serde(skip)]
    pub test: Test,
    /// Whether it is a comparison between whole plots.
    pub whole_plot: bool,
    pub active: bool,
    #[serde(skip)]
    pub factors: Vec<usize>,
    /// The factors of each of `aliased_with`.
    #[serde(skip)]
    pub aliases: Vec<Vec<usize>>,
}

impl Effect {
    pub fn is_square(&self) -> bool {
        is_square(&self.factors)
    }
}

/// Lenth's method in one stratum. Sizes are those of effects.
#[derive(Clone, Debug, Serialize)]
pub struct Lenth {
    pub whole_plot: bool,
    pub pseudo_standard_error: f64,
    pub df: f64,
    pub margin_of_error: f64,
    pub simultaneous_margin_of_error: f64,
    /// The residual df that were pooled with it.
    pub pooled_df: usize,
}

pub(super) struct Judged {
    pub effects: Vec<Effect>,
    pub lenth: Vec<Lenth>,
    pub curvature: Option<Estimate>,
    pub overall: Test,
    pub blending: Option<Test>,
    pub is_exact: bool,
    /// That pure noise gives such terms. `None` if nothing measures the noise.
    pub chance: Option<f64>,
}

/// `is_sparse` says that most effects can be expected to be small.
pub(super) fn judge(runs: &Runs, fitted: &Fitted, is_sparse: bool, confidence: f64) -> Judged {
    let (alpha, is_mixture) = (1.0 - confidence, runs.space().is_mixture());
    let terms: Vec<&Term> = fitted.polynomial.terms.iter().filter(|term| !term.factors.is_empty()).collect();
    let mut effects: Vec<Effect> = terms.iter().map(|term| effect(runs, fitted, term, confidence)).collect();
    let curvature_row = fitted.has_curvature.then(|| fitted.unit(fitted.columns.len()));
    let mut curvature = curvature_row.clone().map(|row| fitted.estimate(row, confidence));

    // A mixture's components are compared with each other, since a blend of nothing does not exist.
    let pure = if is_mixture { terms.iter().filter(|term| term.factors.len() == 1).count() } else { 0 };
    let against_mean =
        |place: usize| if place < pure { fitted.unit(place) - fitted.unit(0) } else { fitted.unit(place) };
    let rows: Vec<DVector<f64>> = (1..fitted.columns.len()).map(against_mean).collect();
    let blending = is_mixture.then(|| fitted.test(&rows[..pure.saturating_sub(1)]));
    let is_whole = fitted.plot_df.is_none() || fitted.model.random.is_some();
    let overall = if is_whole { fitted.test(&rows) } else { Test::MISSING };

    let (mut lenth, mut chances, mut is_exact) = (Vec::new(), Vec::new(), fitted.model.dispersion == 0.0);
    for whole_plot in [true, false] {
        let members: Vec<usize> =
            (0..terms.len()).filter(|&at| effects[at].whole_plot == whole_plot).collect();
        let df = fitted.plot_df.map_or(fitted.model.residual_df as usize, |df| df[usize::from(!whole_plot)]);
        let may_pool = fitted.plot_df.is_none() && EFFECTS_PER_DF * df <= members.len();
        let suits = is_sparse
            && members.len() >= FEWEST_FOR_LENTH
            && members.iter().all(|&at| effects[at].effect.is_some());
        if is_exact || !(suits && (df == 0 || may_pool)) {
            for &at in members.iter().filter(|_| df == 0 || is_exact) {
                (effects[at].coefficient, effects[at].test) =
                    (Estimate::bare(effects[at].coefficient.estimate), Test::MISSING);
            }
            let tested = members.iter().map(|&at| effects[at].test).chain(blending.filter(|_| !whole_plot));
            let p_values: Vec<f64> = tested.filter(Test::exists).map(|test| test.p_value).collect();
            chances
                .extend(p_values.iter().copied().reduce(f64::min).map(|least| least * p_values.len() as f64));
            continue;
        }
        let scales: Vec<f64> = members
            .iter()
            .map(|&at| fitted.leverage(fitted.unit(fitted.places(terms[at]).start)).sqrt())
            .collect();
        let contrasts: Vec<f64> = members
            .iter()
            .zip(&scales)
            .map(|(&at, scale)| effects[at].coefficient.estimate / scale)
            .collect();
        let noise = lenth::noise(&contrasts, fitted.model.dispersion, df);
        is_exact = noise.sd <= ROUNDING * largest_size(&contrasts);
        let judged = |value: f64, scale: f64| match is_exact {
            true => Estimate::bare(value),
            false => Estimate::new(value, noise.sd * scale, noise.df, confidence),
        };
        for (&at, &scale) in members.iter().zip(&scales) {
            let coefficient = judged(effects[at].coefficient.estimate, scale);
            let test =
                if is_exact { Test::MISSING } else { Test::f(coefficient.statistic.powi(2), 1, noise.df) };
            (effects[at].coefficient, effects[at].test) = (coefficient, test);
        }
        if let (Some(known), Some(row), None) = (&mut curvature, &curvature_row, fitted.plot_df) {
            *known = judged(known.estimate, fitted.leverage(row.clone()).sqrt());
        }
        if !is_exact {
            chances.push(lenth::chance_of_largest(largest_size(&contrasts) / noise.sd, members.len(), df));
            let error = 2.0 * noise.sd * scales.iter().copied().fold(f64::INFINITY, f64::min);
            let margin = |confidence: f64| error * t::quantile(0.5 + confidence / 2.0, noise.df);
            lenth.push(Lenth {
                whole_plot,
                pseudo_standard_error: error,
                df: noise.df,
                margin_of_error: margin(confidence),
                simultaneous_margin_of_error: margin(libm::pow(confidence, 1.0 / members.len() as f64)),
                pooled_df: df,
            });
        }
    }

    let (values, _) = fitted.coefficients();
    let varying = &values.as_slice()[usize::from(!is_mixture)..];
    let floor = ROUNDING * largest_size(varying) + 1e-13 * values.amax();
    for (effect, term) in effects.iter_mut().zip(&terms) {
        let is_there = fitted.places(term).any(|place| values[place].abs() > floor);
        effect.active = if is_exact {
            is_there && !(is_mixture && term.factors.len() == 1)
        } else {
            effect.test.p_value < alpha
        };
    }
    let overall = if lenth.is_empty() { overall } else { Test::MISSING };
    chances.extend(overall.exists().then_some(overall.p_value));
    // The tests of one stratum overlap so much that the level is shared only between strata.
    let strata = if fitted.plot_df.is_some() { 2.0 } else { 1.0 };
    let chance = chances.into_iter().reduce(f64::min).map(|least| least * strata);
    let curvature =
        curvature.map(|it| if is_exact && it.estimate.abs() <= floor { Estimate::bare(0.0) } else { it });
    Judged { effects, lenth, curvature, overall, blending, is_exact, chance }
}

/// Beside the largest effect, anything smaller is zero.
const ROUNDING: f64 = 1e-9;

fn effect(runs: &Runs, fitted: &Fitted, term: &Term, confidence: f64) -> Effect {
    let (space, factors) = (runs.space(), &term.factors);
    let rows: Vec<_> = fitted.places(term).map(|place| fitted.unit(place)).collect();
    let (mut coefficient, mut test) = (Estimate::MISSING, fitted.test(&rows));
    if term.columns.len() == 1 {
        coefficient = fitted.estimate(rows[0].clone(), confidence);
    }
    if space.is_mixture() && factors.len() == 1 {
        (coefficient.statistic, coefficient.p_value, test) = (f64::NAN, f64::NAN, Test::MISSING);
    }
    let is_held = |plots: Vec<usize>| {
        runs.columns_of(factors).iter().all(|column| {
            let mut firsts = vec![None; runs.len()];
            plots.iter().zip(column).all(|(&plot, value)| *firsts[plot].get_or_insert(value) == value)
        })
    };
    Effect {
        term: term.name.clone(),
        aliased_with: Vec::new(),
        effect: (coefficient.exists() && !is_square(factors) && !space.is_mixture())
            .then_some(2.0 * coefficient.estimate),
        coefficient,
        test,
        whole_plot: runs.plots().is_some_and(is_held),
        active: false,
        factors: factors.clone(),
        aliases: Vec::new(),
    }
}
