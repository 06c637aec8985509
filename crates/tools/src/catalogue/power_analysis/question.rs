//! From the arguments, in a lab's units, to a plan and a standardised effect.

use libm::log;
use yates_design::power::{Comparison, Plan};
use yates_protocol::format;
use yates_stats::descriptive::Moments;

use super::{
    arguments::{PowerAnalysis, TestName},
    spread::Spread,
};
use crate::error::{Error, Result};

/// In SDs.
const LARGEST_EFFECT: f64 = 1e9;

pub struct Question {
    pub plan: Plan,
    pub effect: Option<f64>,
    /// The margin of an equivalence test is to be found, and the plan's is not yet set.
    pub lacks_margin: bool,
}

impl Question {
    pub fn read(given: &PowerAnalysis, spread: Option<&Spread>) -> Result<Self> {
        at_most_one(&[
            ("effect_size", given.effect_size.is_some()),
            ("difference", given.difference.is_some()),
            ("fold_change", given.fold_change.is_some()),
            ("means", !given.means.is_empty()),
        ])?;
        let in_sds = difference_in_sds(given, spread)?;
        let (comparison, effect) = match given.test {
            TestName::TOneSample | TestName::TPaired => (Comparison::OneMean, in_sds.or(given.effect_size)),
            TestName::TTwoSample | TestName::Nested => (Comparison::TwoMeans, in_sds.or(given.effect_size)),
            TestName::Anova => anova(given, spread, in_sds)?,
            TestName::TwoProportions => {
                let first = needed(given.p1, "p1")?;
                if given.p2.is_none_or(|second| second.fract() == 0.0) && first.fract() == 0.0 {
                    return Err(Error::invalid(
                        "With proportions of exactly 0 or 1 nothing is left to chance, and this method does not apply.",
                        "Give at least one proportion between 0 and 1, such as 0.05.",
                    ));
                }
                (Comparison::Proportions { first }, given.p2.map(|second| second - first))
            }
            TestName::Correlation if given.effect_size.is_some_and(|r| r.abs() >= 1.0) => {
                return Err(Error::invalid(
                    "A correlation must lie between -1 and 1.",
                    "Give 'effect_size' as r, such as 0.5.",
                ));
            }
            TestName::Correlation => (Comparison::Correlation, given.effect_size),
            TestName::ChiSquare => {
                (Comparison::ChiSquare { df: needed(given.df, "df")?.into() }, unsigned_effect(given)?)
            }
            TestName::LogRank => {
                let event_probability =
                    positive(given.event_probability.unwrap_or(1.0), "'event_probability'")?;
                let ratio = given.hazard_ratio.map(|ratio| positive(ratio, "'hazard_ratio'")).transpose()?;
                (Comparison::LogRank { event_probability }, ratio.map(log))
            }
            TestName::Equivalence => (Comparison::Equivalence { margin: margin(given, spread)? }, in_sds),
        };
        effect.map(within_reason).transpose()?;
        Ok(Self {
            plan: Plan { comparison, alpha: given.alpha, alternative: given.alternative, ratio: given.ratio },
            effect,
            lacks_margin: given.test == TestName::Equivalence && given.equivalence_margin.is_none(),
        })
    }
}

fn difference_in_sds(given: &PowerAnalysis, spread: Option<&Spread>) -> Result<Option<f64>> {
    let suffix = |name: &str| match given.test {
        TestName::Nested => format!("'{name}_unit' and '{name}_replicate'"),
        _ => format!("'{name}'"),
    };
    match (given.difference, given.fold_change, spread) {
        (None, None, _) => Ok(None),
        (Some(difference), _, Some(spread)) if !spread.is_log => Ok(Some(difference / spread.sd)),
        (_, Some(fold), Some(spread)) if spread.is_log => {
            Ok(Some(log(positive(fold, "'fold_change'")?) / spread.sd))
        }
        (Some(_), ..) => Err(Error::invalid(
            "A 'difference' needs an SD in the same units.",
            format!(
                "Give {}, or a pilot's 'result_id'. With a CV, or a pilot fitted to logarithms, give 'fold_change'.",
                suffix("sd")
            ),
        )),
        _ => Err(Error::invalid(
            "A 'fold_change' needs the variation on the log scale.",
            format!(
                "Give {}, or the 'result_id' of a pilot fitted to logarithms. With an SD, give 'difference'.",
                suffix("cv")
            ),
        )),
    }
}

fn anova(
    given: &PowerAnalysis,
    spread: Option<&Spread>,
    range: Option<f64>,
) -> Result<(Comparison, Option<f64>)> {
    if given.means.is_empty() {
        let groups = f64::from(needed(given.n_groups, "n_groups")?);
        let effect = range.map(|range| range.abs() / range_per_f(groups)).or(unsigned_effect(given)?);
        return Ok((Comparison::Anova { groups }, effect));
    }
    let count = given.means.len();
    if !(2..=10_000).contains(&count) || given.n_groups.is_some_and(|groups| groups as usize != count) {
        return Err(Error::invalid(
            format!("'means' holds {}.", format::counted(count, "number")),
            "Give one mean for each group, from 2 to 10,000 of them. 'n_groups' can then be left out.",
        ));
    }
    let spread = needed(spread, "sd")?;
    let scaled =
        |&mean: &f64| Ok(if spread.is_log { log(positive(mean, "each mean")?) } else { mean } / spread.sd);
    let means = given.means.iter().map(scaled).collect::<Result<Vec<f64>>>()?;
    let groups = count as f64;
    Ok((Comparison::Anova { groups }, Some((Moments::of(&means).squares / groups).sqrt())))
}

/// The gap between the extreme means for an f of 1, when the others lie midway and so help least.
pub fn range_per_f(groups: f64) -> f64 {
    (2.0 * groups).sqrt()
}

fn margin(given: &PowerAnalysis, spread: Option<&Spread>) -> Result<f64> {
    let spread = needed(spread, "sd")?;
    let Some(margin) = given.equivalence_margin else { return Ok(0.0) };
    let margin = positive(margin, "'equivalence_margin'")?;
    if spread.is_log && margin <= 1.0 {
        return Err(Error::invalid(
            "On the log scale, 'equivalence_margin' is the upper limit of a ratio.",
            "Give a number above 1, such as 1.25 for ratios from 0.8 to 1.25.",
        ));
    }
    within_reason(if spread.is_log { log(margin) } else { margin } / spread.sd)
}

fn within_reason(effect: f64) -> Result<f64> {
    (effect.abs() <= LARGEST_EFFECT).then_some(effect).ok_or_else(|| {
        Error::invalid(
            "The effect is more than a billion SDs.",
            "Check that it is in the same units as the SD.",
        )
    })
}

fn unsigned_effect(given: &PowerAnalysis) -> Result<Option<f64>> {
    if given.effect_size.is_some_and(|effect| effect < 0.0) {
        return Err(Error::invalid(
            "This test's 'effect_size' has no sign.",
            "Give it as a positive number.",
        ));
    }
    Ok(given.effect_size)
}

pub fn needed<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| {
        Error::invalid(format!("The argument '{name}' is missing."), format!("Give '{name}'."))
    })
}

pub fn positive(value: f64, what: &str) -> Result<f64> {
    (value > 0.0).then_some(value).ok_or_else(|| {
        Error::invalid(format!("There is no answer when {what} is {value}."), "Give a number above zero.")
    })
}

/// Refuses two ways of saying one thing.
pub fn at_most_one(arguments: &[(&str, bool)]) -> Result<()> {
    let given: Vec<String> =
        arguments.iter().filter(|(_, is_given)| *is_given).map(|(name, _)| format!("'{name}'")).collect();
    if given.len() < 2 {
        return Ok(());
    }
    Err(Error::invalid(format!("{} cannot be used together.", format::list(given)), "Give only one of them."))
}
