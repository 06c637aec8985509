//! What the user should know before acting on a proposal.

use serde::Serialize;
use yates_protocol::format;

use super::{
    Fit, Proposal, Question, Signal,
    decision::{barred_terms, some_of, some_terms},
};
use crate::doe::plain_term;

const LEAST_POWER: f64 = 0.8;
const LEAST_G_EFFICIENCY: f64 = 50.0;
const LEAST_COVERAGE: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// There is nothing that can be run.
    Error,
    Warning,
    Info,
}

#[derive(Clone, Debug, Serialize)]
pub struct Issue {
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    pub recommendation: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Diagnostics {
    pub has_blockers: bool,
    /// The gravest first.
    pub issues: Vec<Issue>,
}

fn issue(
    code: &'static str,
    severity: Severity,
    message: String,
    recommendation: impl Into<String>,
) -> Issue {
    Issue { code, severity, message, recommendation: recommendation.into() }
}

impl Diagnostics {
    pub(super) fn of(question: &Question, proposal: &Proposal) -> Self {
        let mut issues = Vec::from_iter(budget(question));
        issues.extend(
            proposal
                .fits
                .iter()
                .flat_map(|fit| [outlier(question, fit), uncertainty(fit), missing(question, fit)])
                .flatten(),
        );
        issues.extend(
            [
                rank(question, proposal),
                power(proposal).filter(|_| !question.design.space().is_mixture()),
                g_efficiency(proposal),
                boundary(proposal),
                target(proposal),
            ]
            .into_iter()
            .flatten(),
        );
        issues.sort_by_key(|issue| issue.severity);
        Self { has_blockers: issues.iter().any(|issue| issue.severity == Severity::Error), issues }
    }
}

fn budget(question: &Question) -> Option<Issue> {
    let (left, budget) =
        (question.runs_left().filter(|&left| left < question.n_add)?, question.campaign.budget?);
    let spent = format!(
        "The budget is {}, and the design has {}",
        format::counted(budget, "run"),
        question.design.runs.len()
    );
    Some(match left {
        0 => issue(
            "BUDGET_EXHAUSTED",
            Severity::Error,
            format!("{spent}, so none is proposed."),
            "To go on, raise the budget.",
        ),
        _ => issue(
            "BUDGET_LIMITED",
            Severity::Warning,
            format!("{spent}, so the batch is cut from {} to {left}.", question.n_add),
            "For the whole batch, raise the budget.",
        ),
    })
}

fn missing(question: &Question, fit: &Fit) -> Option<Issue> {
    let blank =
        question.design.runs.iter().enumerate().filter(|(row, _)| !fit.surrogate.seen.rows.contains(row));
    let numbers: Vec<String> = blank.map(|(_, run)| run.number.to_string()).collect();
    let (noun, numbers) = (
        if numbers.len() == 1 { "run" } else { "runs" },
        some_of(&numbers.iter().map(String::as_str).collect::<Vec<_>>()),
    );
    (!numbers.is_empty()).then(|| {
        let message = format!("'{}' is missing for {noun} {numbers}. A blank run is left out of the model, and counts against the budget.", fit.response);
        issue("MISSING_RESPONSES", Severity::Warning, message, "Enter any result that you have. If the settings themselves made a run fail, exclude them with a constraint.")
    })
}

fn outlier(question: &Question, fit: &Fit) -> Option<Issue> {
    let run = format::capitalised(&question.name_of_run(fit.outlying_run()?));
    let message = format!(
        "{run} gave a result for '{}' far from what the other runs predict. It has not been left out.",
        fit.response
    );
    Some(issue(
        "OUTLIER",
        Severity::Warning,
        message,
        "Correct a slip, or leave it blank if the run failed. If it is real, repeat it.",
    ))
}

fn uncertainty(fit: &Fit) -> Option<Issue> {
    let (name, p, calibration) =
        (&fit.response, format::p_clause(fit.noise_p_value), &fit.surrogate.calibration);
    let (code, message, recommendation) = match fit.signal() {
        Signal::None => (
            "NO_SIGNAL",
            format!(
                "'{name}' cannot be told from pure noise: chance alone often follows the settings as well ({p})."
            ),
            "Trust no setting over another yet. Repeat some runs to measure the noise, widen the ranges, or try other factors.",
        ),
        Signal::Weak => (
            "WEAK_SIGNAL",
            format!("The evidence that '{name}' is more than noise is weak ({p})."),
            "Treat the predictions as tentative until the next wave bears them out.",
        ),
        Signal::Clear if !fit.predicts_well() => (
            "HIGH_UNCERTAINTY",
            format!(
                "The model predicts only {} of the variance in '{name}' when runs are left out.",
                format::percent(calibration.q_squared.max(0.0))
            ),
            "Go by the intervals and not the predictions. More runs, or a model with more terms, may help.",
        ),
        Signal::Clear if calibration.coverage[2] < LEAST_COVERAGE => (
            "POOR_CALIBRATION",
            format!(
                "The 95% intervals for '{name}' hold only {} of the runs left out.",
                format::percent(calibration.coverage[2])
            ),
            "They are too narrow. Look for a wrong entry, and confirm any setting before relying on it.",
        ),
        Signal::Clear => return None,
    };
    Some(issue(code, Severity::Warning, message, recommendation))
}

fn rank(question: &Question, proposal: &Proposal) -> Option<Issue> {
    let barred = barred_terms(question, proposal);
    let recommendation = match proposal.gain.after.shortfall {
        0 => "Make the proposed runs, which mend that.".into(),
        more => format!(
            "Add at least {} beyond those proposed, or choose a simpler model.",
            format::counted(more, "run")
        ),
    };
    (!barred.is_empty() && !proposal.seeks_curve()).then(|| {
        issue(
            "RANK_DEFICIENT",
            Severity::Warning,
            format!("The runs so far cannot estimate {}.", some_terms(&barred)),
            recommendation,
        )
    })
}

/// Runs that seek an optimum are not meant to serve the polynomial, so its faults then matter less.
fn of_polynomial(proposal: &Proposal) -> (Severity, &'static str) {
    match proposal.search {
        Some(_) => (
            Severity::Info,
            "This matters only if you also want the effects. If so, add a wave with the intent learn.",
        ),
        None => (Severity::Warning, "Add more runs, or choose a simpler model."),
    }
}

fn power(proposal: &Proposal) -> Option<Issue> {
    let ((term, power), (severity, recommendation)) =
        (proposal.gain.after.weakest().filter(|(_, power)| *power < LEAST_POWER)?, of_polynomial(proposal));
    let message = format!(
        "With the proposed runs, the power for {} is {}, for a coefficient as large as the noise's SD.",
        plain_term(term),
        format::percent(power)
    );
    Some(issue("LOW_POWER", severity, message, recommendation))
}

fn g_efficiency(proposal: &Proposal) -> Option<Issue> {
    let (efficiency, (severity, recommendation)) = (
        proposal.gain.after.efficiencies.g_efficiency.filter(|&it| it < LEAST_G_EFFICIENCY)?,
        of_polynomial(proposal),
    );
    let message = format!(
        "With the proposed runs, G-efficiency is {efficiency:.0}%: the polynomial predicts much worse in some parts of the region than in others."
    );
    Some(issue("LOW_G_EFFICIENCY", severity, message, recommendation))
}

fn target(proposal: &Proposal) -> Option<Issue> {
    let missed = &proposal.search.as_ref().filter(|search| !search.missed_targets.is_empty())?.missed_targets;
    let message =
        format!("Even the best settings are predicted to miss the target for {}.", format::list(missed));
    Some(issue(
        "TARGET_MISSED",
        Severity::Warning,
        message,
        "Check its units, widen the ranges, or give way on another goal.",
    ))
}

fn boundary(proposal: &Proposal) -> Option<Issue> {
    let has_signal = proposal.fits.iter().any(|fit| fit.signal() > Signal::None);
    let limits = &proposal.search.as_ref().filter(|search| has_signal && !search.limits.is_empty())?.limits;
    let message = format!("The best settings lie on the edge of the region ({}).", format::list(limits));
    Some(issue(
        "OPTIMUM_ON_BOUNDARY",
        Severity::Info,
        message,
        "Better ones may lie beyond it. If that is possible, widen the range.",
    ))
}
