//! Whether to make the proposed runs: hard gates first, and then a score.

use serde::Serialize;
use yates_protocol::format;

use super::{Fit, Gain, Proposal, Question, Signal};
use crate::doe::{ModelOrder, plain_term};

/// The gains that earn the whole benefit: of the results' range from one run, and in the terms' mean power.
const FULL_IMPROVEMENT: f64 = 0.005;
const FULL_POWER_GAIN: f64 = 0.05;
/// A mixture's coefficients are not effects, so its gain is the fall in a prediction's standard error, in noise SDs.
const FULL_PRECISION_GAIN: f64 = 0.15;
const COST_WEIGHT: f64 = 0.5;
const RISK_WEIGHT: f64 = 0.25;
const WORTH_RUNNING: f64 = 0.1;
/// A model that predicts less of the variance than this is no ground for stopping.
pub(super) const LEAST_Q_SQUARED: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Make the proposed runs.
    Augment,
    /// Change the ranges, the model or the measurement first.
    Refine,
    Stop,
    /// The runs cannot support the model.
    Redesign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    Budget,
    Outlier,
    Convergence,
    Rank,
    Signal,
}

/// Benefit, cost and risk each run from 0 to 1.
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    pub composite: f64,
    pub benefit: f64,
    /// The new runs' share of all the runs.
    pub cost: f64,
    /// The share of the variance that the worst model fails to predict.
    pub risk: f64,
    pub cost_weight: f64,
    pub risk_weight: f64,
    /// The least composite at which the runs are worth making.
    pub threshold: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Decision {
    pub action: Action,
    /// The gate that decided. `None` if the score did.
    pub gate: Option<Gate>,
    /// Whether every response clearly depends on the settings, and is well predicted.
    pub confident: bool,
    pub reasoning: String,
    pub score: Score,
}

impl Score {
    fn of(question: &Question, proposal: &Proposal) -> Self {
        let Gain { before, after, .. } = &proposal.gain;
        let benefit = match &proposal.search {
            Some(search) => search.expected_gain / FULL_IMPROVEMENT,
            None if question.design.space().is_mixture() => before
                .standard_error()
                .zip(after.standard_error())
                .map_or(1.0, |(before, after)| (before - after) / FULL_PRECISION_GAIN),
            None => (after.mean_power() - before.mean_power()) / FULL_POWER_GAIN,
        };
        let (benefit, added) = (benefit.clamp(0.0, 1.0), proposal.runs.len() as f64);
        let cost = added / (added + question.design.runs.len() as f64);
        let risk = proposal
            .fits
            .iter()
            .map(|fit| 1.0 - fit.surrogate.calibration.q_squared)
            .fold(0.0, f64::max)
            .min(1.0);
        let composite = benefit - COST_WEIGHT * cost - RISK_WEIGHT * risk;
        Self {
            composite,
            benefit,
            cost,
            risk,
            cost_weight: COST_WEIGHT,
            risk_weight: RISK_WEIGHT,
            threshold: WORTH_RUNNING,
        }
    }
}

/// The terms whose loss bars the way. A Gaussian process needs only that each factor was varied on its own.
pub(super) fn barred_terms<'p>(question: &Question, proposal: &'p Proposal) -> Vec<&'p str> {
    let needs_all = proposal.search.is_none()
        || question.order.is_some()
        || proposal.gain.model_order == ModelOrder::Linear;
    let lost = proposal.gain.before.lost_terms.iter().map(String::as_str);
    lost.filter(|term| needs_all || question.design.space().names().any(|name| name == *term)).collect()
}

/// The first few, and a count of the rest.
pub(super) fn some_of(terms: &[&str]) -> String {
    let rest = terms.len().checked_sub(5).filter(|&rest| rest > 0).map(|rest| format!("{rest} more"));
    format::list(terms.iter().take(5).copied().chain(rest.as_deref()))
}

pub(super) fn some_terms(terms: &[&str]) -> String {
    let plain: Vec<String> = terms.iter().map(|term| plain_term(term)).collect();
    some_of(&plain.iter().map(String::as_str).collect::<Vec<_>>())
}

fn gated(question: &Question, proposal: &Proposal) -> Option<(Gate, Action, String)> {
    let (barred, after) = (barred_terms(question, proposal), &proposal.gain.after);
    let spoiler = proposal.fits.iter().filter(|fit| !fit.predicts_well()).find_map(Fit::outlying_run);
    let lack = match proposal.seeks_curve() {
        true => "the centre runs show a curve, but not which factors bend".into(),
        false => format!("the runs so far cannot estimate {}", some_terms(&barred)),
    };
    Some(if question.runs_left() == Some(0) {
        (
            Gate::Budget,
            Action::Stop,
            format!("the budget of {} is spent", format::counted(question.campaign.budget?, "run")),
        )
    } else if let Some(number) = spoiler {
        let run = question.name_of_run(number);
        (
            Gate::Outlier,
            Action::Refine,
            format!("{run} is so far from the others that the model predicts poorly"),
        )
    } else if proposal.convergence.should_stop {
        (Gate::Convergence, Action::Stop, "the last two waves made a negligible difference".into())
    } else if barred.iter().any(|term| after.lost_terms.iter().any(|lost| lost == term)) {
        (
            Gate::Rank,
            Action::Redesign,
            format!(
                "{lack}, and it takes at least {} to mend that",
                format::counted(proposal.runs.len() + after.shortfall, "new run")
            ),
        )
    } else if !barred.is_empty() {
        (Gate::Rank, Action::Augment, format!("{lack}, and the new wave mends that"))
    } else if proposal.fits.iter().all(|fit| fit.signal() == Signal::None) {
        (Gate::Signal, Action::Refine, "the results cannot be told from pure noise".into())
    } else {
        return None;
    })
}

fn scored(proposal: &Proposal, score: &Score, confident: bool) -> (Action, &'static str) {
    match (score.composite >= WORTH_RUNNING, &proposal.search) {
        (true, Some(_)) if score.risk > 1.0 - LEAST_Q_SQUARED => {
            (Action::Augment, "the model is still rough, and needs more runs to find the best settings")
        }
        (true, Some(_)) => (Action::Augment, "better settings than those tried are likely"),
        (true, None) => (Action::Augment, "the gain in precision is worth the cost"),
        _ if !confident => {
            (Action::Refine, "more runs like these promise little, and the model is too uncertain to stop on")
        }
        (_, Some(search)) if !search.limits.is_empty() => (
            Action::Refine,
            "little is left to gain inside the region, but the best settings are on its edge",
        ),
        (_, Some(search)) if !search.missed_targets.is_empty() => {
            (Action::Refine, "little is left to gain, but a target is out of reach")
        }
        (_, Some(_)) => (Action::Stop, "the model expects next to no improvement from more runs"),
        (_, None) => (Action::Stop, "more runs would add little precision"),
    }
}

impl Decision {
    pub(super) fn of(question: &Question, proposal: &Proposal) -> Self {
        let score = Score::of(question, proposal);
        let is_sound = score.risk <= 1.0 - LEAST_Q_SQUARED && barred_terms(question, proposal).is_empty();
        let confident = is_sound && proposal.fits.iter().all(|fit| fit.signal() == Signal::Clear);
        let (gate, action, reasoning) = match gated(question, proposal) {
            Some((gate, action, reasoning)) => (Some(gate), action, reasoning),
            None => {
                let (action, reasoning) = scored(proposal, &score, confident);
                (None, action, reasoning.into())
            }
        };
        Self { action, gate, confident, reasoning, score }
    }
}
