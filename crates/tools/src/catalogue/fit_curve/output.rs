//! The result's fields.

use std::sync::Arc;

use serde::Serialize;
use yates_stats::{
    Estimate, Interval, Test,
    curve::{Findings, Fit, Spec, Term},
};

use super::{FitCurve, Model, flaws};
use crate::{dataset::Dataset, present::words};

#[derive(Serialize)]
pub struct Output {
    pub(super) response: String,
    pub(super) x: String,
    pub(super) by: Option<String>,
    pub(super) replicate: Option<String>,
    pub(super) model: Model,
    pub(super) absolute_level: Option<f64>,
    pub(super) shared_slope: bool,
    pub(super) parameters: Vec<Parameter>,
    pub(super) curves: Vec<Curve>,
    pub(super) comparisons: Vec<Comparison>,
    pub(super) slope_test: Option<Test>,
    residual_sum_of_squares: f64,
    pub(super) confidence: f64,
    #[serde(skip)]
    pub(super) source: Source,
}

/// What the figure and the R code are made from.
pub struct Source {
    pub spec: Spec,
    /// Of the complete rows.
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub x_is_log10: bool,
    /// Empty with no `by`.
    pub groups: Vec<String>,
    pub replicates: Vec<String>,
    pub findings: Findings,
    pub data: Arc<Dataset>,
}

#[derive(Serialize)]
pub struct Parameter {
    pub group: Option<String>,
    pub term: &'static str,
    #[serde(flatten)]
    pub value: Estimate,
}

#[derive(Serialize)]
pub struct Curve {
    pub group: Option<String>,
    /// The rows that were fitted.
    pub n: usize,
    /// The replicates that have a midpoint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicates: Option<usize>,
    pub residual_sd: f64,
    pub r_squared: f64,
    /// Against a flat line.
    pub p_value: f64,
    warnings: Vec<&'static str>,
}

/// A group's midpoint as a multiple of the reference's, with the t test of its logarithm.
#[derive(Serialize)]
pub struct Comparison {
    pub contrast: String,
    term: &'static str,
    #[serde(flatten)]
    pub ratio: Interval,
    df: f64,
    statistic: f64,
    pub p_value: f64,
    pub paired: bool,
}

impl Output {
    pub(super) fn new(tool: FitCurve, source: Source) -> Self {
        let Source { spec, groups, findings, .. } = &source;
        let (mut parameters, mut curves, mut residual_sum_of_squares) = (Vec::new(), Vec::new(), 0.0);
        for (place, (summary, members)) in findings.summaries.iter().zip(&findings.members).enumerate() {
            let group = groups.get(place);
            let parameter = |&(name, term): &(&'static str, Term)| Parameter {
                group: group.cloned(),
                term: name,
                value: summary.estimate(term),
            };
            parameters.extend(tool.model.terms().iter().map(parameter));
            let sum = |of: &dyn Fn(&Fit) -> f64| {
                members.iter().filter_map(|member| member.fit.as_ref()).map(of).sum::<f64>()
            };
            let squares = sum(&Fit::squares);
            residual_sum_of_squares += squares;
            let with_midpoint =
                || members.iter().filter(|member| member.value(Term::Midpoint).is_finite()).count();
            curves.push(Curve {
                group: group.cloned(),
                n: sum(&|fit| fit.rows() as f64) as usize,
                replicates: tool.replicate.is_some().then(with_midpoint),
                residual_sd: (squares / sum(&|fit| fit.flat_test.df_den)).sqrt(),
                r_squared: 1.0 - squares / sum(&Fit::total_squares),
                p_value: summary.flat_test.p_value,
                warnings: summary.flaws.iter().map(|&flaw| flaws::code(flaw)).collect(),
            });
        }
        let shifts =
            findings.shifts.iter().zip(groups.iter().skip(1)).filter(|_| spec.held(Term::Midpoint).is_none());
        let comparisons = shifts.map(|(shift, group)| Comparison {
            contrast: format!("{group} / {}", groups[0]),
            term: tool.model.name_of(Term::Midpoint).unwrap_or_default(),
            ratio: shift.log_ratio.mapped(f64::exp),
            df: shift.log_ratio.df,
            statistic: shift.log_ratio.statistic,
            p_value: shift.log_ratio.p_value,
            paired: shift.is_paired,
        });
        Self {
            comparisons: comparisons.collect(),
            response: tool.response.0,
            x: tool.x.0,
            by: tool.by.map(|name| name.0),
            replicate: tool.replicate.map(|name| name.0),
            model: tool.model,
            absolute_level: spec.is_logistic().then_some(spec.level),
            shared_slope: tool.shared_slope,
            parameters,
            curves,
            slope_test: findings.slope_test,
            residual_sum_of_squares,
            confidence: tool.confidence.0,
            source,
        }
    }

    /// As a sentence names it. With no groups, the response.
    pub(super) fn group_name(&self, group: usize) -> String {
        self.by
            .as_ref()
            .map_or_else(|| self.response.clone(), |by| words::level_name(by, &self.source.groups[group]))
    }

    pub(super) fn estimate(&self, group: usize, term: Term) -> Estimate {
        self.source.findings.summaries[group].estimate(term)
    }
}
