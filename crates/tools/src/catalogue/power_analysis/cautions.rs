//! Where the answer is right for the question, and may still mislead.

use yates_design::power::Comparison;
use yates_protocol::format;

use super::{
    output::Output,
    solve::{Unknown, is_against_alternative},
    words,
};
use crate::tool::Call;

/// With fewer df, the upper limit of an SD needs about twice as many units as its estimate.
const FEW_PILOT_DF: f64 = 20.0;
const FEWEST_EXPECTED: f64 = 5.0;
const FEWEST_EVENTS: f64 = 30.0;

pub fn warn(output: &Output, call: &mut Call) {
    let answer = &output.answer;
    let (plan, n, second) = (&answer.plan, answer.n, answer.plan.second(answer.n));
    if is_against_alternative(plan, answer.effect) {
        let message =
            "The effect goes the opposite way to the one-sided test, which can therefore not detect it.";
        call.advise("wrong_direction", message, call.without("alternative"));
    } else if answer.unknown == Unknown::Power && answer.power < answer.target() {
        let message = format!("The power is {}, below the usual 80%.", words::power(answer.power));
        if plan.size_for(answer.target(), answer.effect).is_some() {
            let mut better = call.without("n_per_group");
            better.arguments["power"] = answer.target().into();
            call.advise("low_power", message, better);
        } else {
            call.warn("low_power", message + " No size of study would reach that.");
        }
    }
    if answer.unknown == Unknown::NPerGroup && answer.n_exact.is_none() {
        let message = "The smallest study that allows this test already has the power. Check that the effect is the \
                       smallest that would matter, and that the variation is between independent units.";
        call.warn("smallest_size", message);
    }
    if plan.has_two_groups() && second > 1.1 * n * plan.ratio {
        let message =
            format!("The second group is rounded up to {second}, from {}.", words::short(n * plan.ratio));
        call.warn("ratio_rounded", message);
    }
    if let Some(pilot) = output.pilot.as_ref().filter(|pilot| pilot.df < FEW_PILOT_DF) {
        let message = format!(
            "The pilot's variation rests on only {} df. If it is too low, the true power may be as little as {}.",
            pilot.df,
            words::power(pilot.power_at_upper_limit)
        );
        call.warn("small_pilot", message);
    }
    if let Some(doubt) = rough_approximation(output, second) {
        call.warn("approximate", format!("{doubt}, so this large-sample power is only a rough guide."));
    }
}

fn rough_approximation(output: &Output, second: f64) -> Option<String> {
    let (n, effect) = (output.answer.n, output.answer.effect);
    match output.answer.plan.comparison {
        Comparison::Proportions { first } => {
            let rarer = |p: f64| p.min(1.0 - p);
            ((n * rarer(first)).min(second * rarer(first + effect)) < FEWEST_EXPECTED).then(|| {
                "A group expects fewer than 5 of one outcome, and Fisher's test would have less power".into()
            })
        }
        Comparison::ChiSquare { df } => {
            (n < FEWEST_EXPECTED * (df + 1.0)).then(|| "Some cells must expect fewer than 5 counts".into())
        }
        Comparison::LogRank { .. } => {
            let events = output.effect.expected_events.filter(|&events| events < FEWEST_EVENTS)?;
            Some(format!("The study expects only {}", format::counted(events.round() as usize, "event")))
        }
        _ => None,
    }
}
