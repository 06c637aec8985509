//! What was fitted, and how.

use yates_design::doe::{
    ModelOrder,
    analysis::{Analysis, Basis},
};
use yates_protocol::{MethodNote, format};

use super::Output;
use crate::present::methods::{DERRINGER_SUICH, KENWARD_ROGER, LENTH, method};

pub fn model(analysis: &Analysis, is_mixture: bool) -> &'static str {
    let has_chains = analysis.effects.iter().any(|it| !it.aliased_with.is_empty());
    match analysis.model {
        _ if analysis.effects.len() == 1 => "one factor",
        Basis::Order(ModelOrder::Linear) if is_mixture => "Scheffé's linear blending terms",
        Basis::Order(_) if is_mixture => "Scheffé's quadratic blending terms",
        Basis::Order(ModelOrder::Linear) => {
            "main effects only, so that any interaction may bias them or add to the noise"
        }
        Basis::Order(ModelOrder::Interactions) => "main effects and interactions of two factors",
        Basis::Order(ModelOrder::Quadratic) => {
            "main effects, interactions of two factors, and squares where a factor can curve"
        }
        Basis::Factorial if has_chains => "one term for each chain of aliased effects",
        Basis::Factorial => "the main effects and the interactions that the runs can separate",
        Basis::Selected => {
            "every main effect, and any squares, and interactions of the leading factors, that passed a test allowing for the search"
        }
    }
}

pub fn allowances(analysis: &Analysis) -> String {
    let mut groupings: Vec<String> = analysis.shifts.iter().map(|it| format::plural(it.grouping)).collect();
    groupings.dedup();
    groupings.extend(analysis.plots.is_some().then(|| "whole plots".into()));
    if groupings.is_empty() { String::new() } else { format!(", and allows for {}", format::list(groupings)) }
}

pub fn notes(output: &Output) -> Vec<MethodNote> {
    let mut notes = Vec::new();
    for analysis in output.analyses() {
        let is_mixed = analysis.full.model.random.is_some();
        let (how, cited): (_, &[&str]) = if is_mixed {
            ("REML, with Kenward-Roger tests", &[KENWARD_ROGER])
        } else {
            ("least squares", &[])
        };
        let terms = model(analysis, output.design.space().is_mixture());
        notes.push(method(
            format!(
                "{} was fitted in coded units by {how}; the model has {terms}{}",
                analysis.response,
                allowances(analysis)
            ),
            cited,
        ));
        if let Some(lenth) = analysis.lenth.first() {
            let pooled = if lenth.pooled_df > 0 { ", pooled with the residual mean square" } else { "" };
            notes.push(method(
                format!("Effects were judged against Lenth's pseudo standard error{pooled}"),
                &[LENTH],
            ));
        }
        if analysis.reduced.is_some() {
            notes.push(method(
                "Predictions came from a refit with only the active terms and the simpler terms within them",
                &[],
            ));
        }
    }
    if output.best.as_ref().is_some_and(|best| best.found.desirability.is_some()) {
        notes.push(method("The responses were optimised together by the weighted geometric mean of linear desirability functions", &[DERRINGER_SUICH]));
    }
    notes
}
