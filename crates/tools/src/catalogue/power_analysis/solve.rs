//! Finds whichever of size, power and effect was left out, or says why there is no answer.

use serde::Serialize;
use yates_design::power::{Alternative, Comparison, Plan};
use yates_protocol::Category;

use super::{arguments::PowerAnalysis, question::Question};
use crate::{
    error::{Error, Result},
    tool::Call,
};

/// Nearer to 1, the power's own rounding error would decide the answer.
const MOST_POWER: f64 = 0.999_999;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unknown {
    NPerGroup,
    Power,
    Effect,
    EquivalenceMargin,
}

#[derive(Clone, Copy)]
pub struct Answer {
    pub unknown: Unknown,
    pub plan: Plan,
    pub n: f64,
    pub n_exact: Option<f64>,
    pub effect: f64,
    pub power: f64,
    pub wanted: Option<f64>,
}

pub fn solve(question: Question, given: &PowerAnalysis, call: &Call) -> Result<Answer> {
    let Question { mut plan, effect, lacks_margin } = question;
    let n = given.n_per_group.map(|n| checked_size(n as f64, &plan)).transpose()?;
    let wanted = given.power.map(|power| checked_power(power, &plan, call)).transpose()?;
    let mut n_exact = None;
    let (unknown, n, effect) = match (n, wanted, effect) {
        (Some(n), Some(wanted), Some(effect)) if lacks_margin => {
            let margin = plan.margin_for(wanted, n, effect).ok_or_else(out_of_reach)?;
            plan.comparison = Comparison::Equivalence { margin };
            (Unknown::EquivalenceMargin, n, effect)
        }
        _ if lacks_margin => {
            return Err(Error::invalid(
                "The argument 'equivalence_margin' is missing.",
                "Give it, or find it from 'n_per_group', 'power' and the expected 'difference'.",
            ));
        }
        (Some(n), None, Some(effect)) => (Unknown::Power, n, effect),
        (None, Some(wanted), Some(effect)) => {
            require_detectable(&plan, effect)?;
            let size = plan.size_for(wanted, effect).ok_or_else(too_large)?;
            n_exact = size.exact;
            (Unknown::NPerGroup, size.whole, effect)
        }
        (Some(n), Some(wanted), None) => {
            let signs: &[f64] = match plan.alternative {
                Alternative::TwoSided => &[1.0, -1.0],
                Alternative::Greater => &[1.0],
                Alternative::Less => &[-1.0],
            };
            let effect = signs.iter().find_map(|&sign| plan.effect_for(wanted, n, sign));
            (Unknown::Effect, n, effect.ok_or_else(out_of_reach)?)
        }
        (Some(_), Some(_), Some(_)) => {
            let error = Error::invalid(
                "The effect, 'n_per_group' and 'power' are all given, so nothing is left to find.",
                "Leave out the one that you want to know.",
            );
            return Err(error.suggesting(call.without("power")));
        }
        (_, None, None) if given.result_id.is_some() => {
            let error = Error::invalid(
                "Yates does not compute observed power. Power at the effect that a study happened to see only restates its p-value.",
                "Give the smallest 'difference' or 'fold_change' that would matter, or give 'n_per_group' and 'power' to find \
                 the effect that could be detected. To see which effects a finished study rules out, read its confidence interval.",
            );
            return Err(if n.is_some() { error.suggesting(call.amended("power", 0.8)) } else { error });
        }
        _ => {
            let error = Error::invalid(
                "Two of the effect, 'n_per_group' and 'power' are needed to find the third.",
                format!("The effect is given as {}. A usual 'power' is 0.8.", effect_arguments(&plan)),
            );
            let lacks_only_power = wanted.is_none() && (n.is_some() || effect.is_some());
            return Err(if lacks_only_power { error.suggesting(call.amended("power", 0.8)) } else { error });
        }
    };
    let power = match (unknown, wanted) {
        (Unknown::Effect | Unknown::EquivalenceMargin, Some(wanted)) => wanted,
        _ => plan.power(n, effect),
    };
    if power.is_nan() {
        return Err(too_large());
    }
    Ok(Answer { unknown, plan, n, n_exact, effect, power, wanted })
}

fn effect_arguments(plan: &Plan) -> &'static str {
    match plan.comparison {
        Comparison::Proportions { .. } => "'p2'",
        Comparison::LogRank { .. } => "'hazard_ratio'",
        Comparison::Correlation | Comparison::ChiSquare { .. } => "'effect_size'",
        Comparison::Equivalence { .. } => "the expected 'difference', which may be 0, or 'fold_change'",
        _ => "'difference', 'fold_change' or 'effect_size'",
    }
}

fn checked_size(n: f64, plan: &Plan) -> Result<f64> {
    if n < plan.fewest() {
        return Err(Error::invalid(
            format!("No test is possible with an 'n_per_group' of {n}."),
            format!("Give at least {}.", plan.fewest()),
        ));
    }
    if n > plan.most() { Err(too_large()) } else { Ok(n) }
}

fn checked_power(power: f64, plan: &Plan, call: &Call) -> Result<f64> {
    let fix = format!("Give a 'power' above {} and at most {MOST_POWER}, such as 0.8 for 80%.", plan.alpha);
    if power <= plan.alpha {
        return Err(Error::invalid(format!("A power of {power} is no more than chance alone gives."), fix));
    }
    if power > MOST_POWER {
        let error = Error::invalid(format!("No study has a power of {power}."), fix);
        let is_percentage = (10.0..100.0).contains(&power);
        return Err(if is_percentage {
            error.suggesting(call.amended("power", power / 100.0))
        } else {
            error
        });
    }
    Ok(power)
}

pub fn is_against_alternative(plan: &Plan, effect: f64) -> bool {
    match plan.alternative {
        Alternative::TwoSided => false,
        Alternative::Greater => effect < 0.0,
        Alternative::Less => effect > 0.0,
    }
}

fn require_detectable(plan: &Plan, effect: f64) -> Result<()> {
    let (cause, fix) = match plan.comparison {
        Comparison::Equivalence { margin } if effect.abs() < margin => return Ok(()),
        Comparison::Equivalence { .. } => (
            "The expected difference is not inside the margin, so no study can show equivalence.",
            "Check both. The margin must be the larger.",
        ),
        _ if effect == 0.0 => (
            "No study is large enough to detect no effect.",
            "Give the smallest effect that would matter. To show that groups are alike, use the test equivalence.",
        ),
        _ if is_against_alternative(plan, effect) => (
            "The effect goes the opposite way to 'alternative', so no study would detect it.",
            "Reverse one of them, or use a two-sided test.",
        ),
        _ => return Ok(()),
    };
    Err(Error::invalid(cause, fix))
}

pub fn out_of_reach() -> Error {
    Error::invalid(
        "No possible effect has that power in a study of this size.",
        "Raise 'n_per_group', or lower 'power'.",
    )
}

fn too_large() -> Error {
    Error::new(
        Category::LimitExceeded,
        "The study would have more than a billion units.",
        "Check the size of the effect, and that it is in the same units as the SD.",
    )
}
