//! The random effects' variances and correlations, in the data's own units.

use nalgebra::DMatrix;
use serde::Serialize;

use super::{effects::RandomEffects, optimise::Point};
use crate::model::Layout;

#[derive(Clone, Debug)]
pub struct RandomFit {
    /// In the formula's order.
    pub terms: Vec<FittedTerm>,
    pub converged: bool,
    /// False if some variances can be traded for others with no change in the likelihood.
    pub identified: bool,
}

#[derive(Clone, Debug)]
pub struct FittedTerm {
    pub group: String,
    pub levels: usize,
    pub layout: Layout,
    pub covariance: DMatrix<f64>,
    /// Whether a variance is zero or a correlation is perfect.
    pub singular: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct VarianceComponent {
    pub group: String,
    pub term: Option<String>,
    pub variance: f64,
    pub sd: f64,
    pub levels: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Correlation {
    pub group: String,
    pub term_1: String,
    pub term_2: String,
    pub correlation: f64,
}

impl RandomFit {
    /// `scale` is the residual variance, to which the point's covariances are relative.
    pub(super) fn new<S>(
        effects: &RandomEffects,
        point: &Point<S>,
        scale: f64,
        converged: bool,
        identified: bool,
    ) -> Self {
        let terms = effects.terms.iter().enumerate().map(|(index, term)| {
            let gamma = point.gammas[term.grouping].view((term.offset, term.offset), term.whitening.shape());
            FittedTerm {
                group: term.group.clone(),
                levels: effects.pattern.stages[term.grouping].levels,
                layout: term.layout.clone(),
                covariance: &term.whitening * gamma * term.whitening.transpose() * scale,
                singular: point.axes.is_singular(index),
            }
        });
        Self { terms: terms.collect(), converged, identified }
    }

    pub fn is_singular(&self) -> bool {
        self.terms.iter().any(|term| term.singular)
    }

    pub fn n_parameters(&self) -> usize {
        self.terms.iter().map(|term| term.covariance.nrows() * (term.covariance.nrows() + 1) / 2).sum()
    }

    /// The last is the `residual` variance, if the model has one.
    pub fn components(&self, residual: Option<f64>) -> Vec<VarianceComponent> {
        let component = |group: &str, term, variance: f64, levels| VarianceComponent {
            group: group.into(),
            term,
            variance,
            sd: variance.sqrt(),
            levels,
        };
        let random = self.terms.iter().flat_map(|term| {
            let names = term.layout.column_names().into_iter().enumerate();
            names.map(|(index, name)| {
                component(&term.group, Some(name), term.covariance[(index, index)], Some(term.levels))
            })
        });
        random.chain(residual.map(|variance| component("Residual", None, variance, None))).collect()
    }

    pub fn correlations(&self) -> Vec<Correlation> {
        let mut correlations = Vec::new();
        for FittedTerm { group, layout, covariance, .. } in &self.terms {
            let names = layout.column_names();
            for (a, b) in (0..names.len()).flat_map(|a| (a + 1..names.len()).map(move |b| (a, b))) {
                let correlation =
                    (covariance[(a, b)] / (covariance[(a, a)] * covariance[(b, b)]).sqrt()).clamp(-1.0, 1.0);
                correlations.push(Correlation {
                    group: group.clone(),
                    term_1: names[a].clone(),
                    term_2: names[b].clone(),
                    correlation,
                });
            }
        }
        correlations
    }

    /// What the components are shares of, if they are all variances of one row and none is negative.
    pub fn total_variance(&self, residual: Option<f64>) -> Option<f64> {
        let is_split = self.terms.iter().all(|term| term.covariance[(0, 0)] >= 0.0);
        Some(self.intercept_variance()? + residual?).filter(|_| is_split)
    }

    /// The variance that groups add to a row, if that is the same for every row.
    pub fn intercept_variance(&self) -> Option<f64> {
        self.terms.iter().map(|term| term.layout.effects().is_empty().then(|| term.covariance[(0, 0)])).sum()
    }
}
