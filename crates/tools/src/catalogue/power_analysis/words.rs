//! The answer in words, and the sentence for a grant or an ethics form.

use yates_design::power::{Alternative, Comparison};
use yates_protocol::format;

use super::{
    arguments::TestName,
    output::{Output, Sizes},
    solve::Unknown,
    spread::Spread,
};

/// To four significant digits and with no trailing zeros, so that most numbers read as they were typed.
pub fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    match rounded.abs() {
        size if size != 0.0 && !(1e-4..1e9).contains(&size) => format!("{rounded:e}"),
        _ => (rounded + 0.0).to_string(),
    }
}

fn share(value: f64) -> String {
    format!("{}%", short(100.0 * value))
}

/// Rounded down, so that 79.99% is never claimed as 80%.
pub fn power(value: f64) -> String {
    match (1000.0 * value + 1e-6).floor() {
        0.0 => "under 0.1%".into(),
        _ if value > 0.999 => "over 99.9%".into(),
        tenths => format!("{}%", tenths / 10.0),
    }
}

pub fn units(output: &Output) -> &str {
    let usual = if output.test == TestName::TPaired { "pairs" } else { "independent units" };
    output.given.unit_name.as_deref().map_or(usual, str::trim)
}

/// `12 mice per group (24 in all)`.
pub fn sizes(output: &Output, sizes: Sizes) -> String {
    let (units, [first, total]) = (units(output), [sizes.n_per_group, sizes.n_total].map(format::count));
    match sizes.n_second_group {
        Some(second) if second != sizes.n_per_group => {
            format!(
                "{first} {units} in the first group and {} in the second ({total} in all)",
                format::count(second)
            )
        }
        _ if sizes.n_total == sizes.n_per_group => format!("{first} {units}"),
        _ => format!("{first} {units} per group ({total} in all)"),
    }
}

/// `a two-sided two-sample t test`.
pub fn test(output: &Output) -> String {
    let plan = &output.answer.plan;
    let sided = if plan.alternative == Alternative::TwoSided { "a two-sided" } else { "a one-sided" };
    let name = match (output.test, plan.comparison) {
        (_, Comparison::Anova { groups }) => format!("a one-way ANOVA of {groups} groups"),
        (_, Comparison::ChiSquare { df }) => format!("a chi-square test on {df} df"),
        (_, Comparison::Equivalence { .. }) => "two one-sided t tests".into(),
        (_, Comparison::Proportions { .. }) => {
            format!("{sided} test of two proportions with no continuity correction")
        }
        (_, Comparison::Correlation) => format!("{sided} test of Pearson's correlation"),
        (_, Comparison::LogRank { .. }) => format!("{sided} log-rank test"),
        (TestName::TPaired, _) => format!("{sided} paired t test"),
        (_, Comparison::OneMean) => format!("{sided} one-sample t test"),
        (TestName::Nested, _) => format!("{sided} two-sample t test of the units' means"),
        (_, Comparison::TwoMeans) => format!("{sided} two-sample t test"),
    };
    if output.spread.as_ref().is_some_and(|spread| spread.is_log) { name + " on the log scale" } else { name }
}

/// `a difference of 15`.
fn effect(output: &Output) -> String {
    let (fields, size) = (&output.effect, short(output.answer.effect));
    let natural = (fields.difference.map(|it| format!("a difference of {}", short(it))))
        .or(fields.fold_change.map(|it| format!("a fold change of {}", short(it))));
    match (output.answer.plan.comparison, natural) {
        (Comparison::Anova { groups }, Some(natural)) if groups > 2.0 => {
            format!("{natural} between the highest and lowest means")
        }
        (_, Some(natural)) => natural,
        (Comparison::Anova { .. }, _) if (2..=8).contains(&output.given.means.len()) => {
            format!(
                "differences among means of {}",
                format::list(output.given.means.iter().map(|&it| short(it)))
            )
        }
        (Comparison::Anova { .. }, _) => format!("an effect of f = {size}"),
        (Comparison::Proportions { first }, _) => {
            format!("a difference between {} and {}", share(first), share(first + output.answer.effect))
        }
        (Comparison::Correlation, _) => format!("a correlation of {size}"),
        (Comparison::ChiSquare { .. }, _) => format!("an effect of w = {size}"),
        (Comparison::LogRank { .. }, _) => {
            format!("a hazard ratio of {}", short(libm::exp(output.answer.effect)))
        }
        _ => format!("a difference of {size} SD"),
    }
}

/// `detect a difference of 15`.
fn aim(output: &Output) -> String {
    let Some(margin) = output.effect.equivalence_margin else { return format!("detect {}", effect(output)) };
    let limits = match output.effect.cv {
        Some(_) => format!("ratios of {} to {}", short(1.0 / margin), short(margin)),
        None => format!("±{}", short(margin)),
    };
    format!("show equivalence within {limits}, if there is truly {}", effect(output))
}

/// `12`, or `30%` on the log scale.
pub fn variation(spread: &Spread, sd: f64) -> String {
    if spread.is_log { share(spread.as_given(sd)) } else { short(sd) }
}

pub fn variation_name(spread: &Spread) -> &'static str {
    if spread.is_log { "CV" } else { "SD" }
}

fn assumptions(output: &Output) -> Option<String> {
    if let Comparison::LogRank { event_probability } = output.answer.plan.comparison {
        return Some(format!(
            "proportional hazards, and that the event is seen in {} of them",
            share(event_probability)
        ));
    }
    let replicates = output.given.n_replicates.map(|count| format::counted(count as usize, "measurement"));
    let Some(spread) = &output.spread else { return replicates.map(|it| format!("{it} of each")) };
    let named = |sd| format!("{} of {}", if spread.is_log { "a CV" } else { "an SD" }, variation(spread, sd));
    let stated = match (spread.components, replicates) {
        (Some([unit, replicate]), Some(replicates)) => format!(
            "{replicates} of each, with {} between them and {} between measurements",
            named(unit),
            variation(spread, replicate)
        ),
        _ if output.test == TestName::TPaired => {
            format!(
                "{} for the {} within pairs",
                named(spread.sd),
                if spread.is_log { "ratios" } else { "differences" }
            )
        }
        _ => named(spread.sd),
    };
    Some(match &output.pilot {
        Some(pilot) => format!("{stated} (from a pilot study, on {} df)", pilot.df),
        None => stated,
    })
}

fn losses(output: &Output) -> Option<String> {
    let (lost, start) = (share(output.given.loss_rate?), sizes(output, output.to_start?));
    Some(format!(" To allow for losses of {lost}, the study starts with {start}."))
}

pub fn summary(output: &Output) -> String {
    let (study, aim, reached) = (sizes(output, output.sizes()), aim(output), power(output.power));
    let answer = match output.answer.unknown {
        Unknown::NPerGroup => {
            format!("You need {study} for {} power to {aim}.", share(output.answer.target()))
        }
        Unknown::Power => format!("With {study}, you have {reached} power to {aim}."),
        Unknown::Effect | Unknown::EquivalenceMargin => {
            format!("With {study} and {reached} power, you can {aim}.")
        }
    };
    answer + &losses(output).unwrap_or_default()
}

pub fn statement(output: &Output) -> String {
    format!(
        "A sample of {} gives {} power to {}, using {} at a significance level of {}{}.{}",
        sizes(output, output.sizes()),
        power(output.power),
        aim(output),
        test(output),
        short(output.answer.plan.alpha),
        assumptions(output).map(|assumed| format!(" and assuming {assumed}")).unwrap_or_default(),
        losses(output).unwrap_or_default(),
    )
}

/// What was taken from the pilot, and what its uncertainty could cost.
pub fn pilot(output: &Output) -> Option<String> {
    let (spread, fields) = (output.spread.as_ref()?, output.pilot.as_ref()?);
    let source = spread.source.as_ref()?;
    let [sd, low, high] = [spread.sd, source.sd.ci_low, source.sd.ci_high].map(|sd| variation(spread, sd));
    let of = match (output.test, &source.pilot.groups) {
        (TestName::Nested, Some(groups)) => format!("for the mean of one {}", groups.name),
        (TestName::TPaired, Some(groups)) if groups.is_block => {
            format!("between two rows of one {}", groups.name)
        }
        (TestName::TPaired, _) => "between two rows, with no gain from pairing".into(),
        (_, Some(groups)) => format!("for one row from each {}", groups.name),
        (_, None) => "after allowing for its model's terms".into(),
    };
    let remedy = fields.n_at_upper_limit.map(|n| {
        let needed = sizes(output, Sizes::new(&output.answer.plan, n as f64, 0.0));
        format!(", and {} power would need {needed}", share(output.answer.target()))
    });
    Some(format!(
        "In the pilot ({}), the {} of {} {of} is {sd}. On {} df, anything from {low} to {high} fits (95% CI). At {high} the power would be {}{}.",
        source.result_id,
        variation_name(spread),
        source.response,
        fields.df,
        power(fields.power_at_upper_limit),
        remedy.unwrap_or_default(),
    ))
}

/// A two-sided test also detects an effect the other way, which is not simply the negative of this one.
pub fn other_direction(output: &Output) -> Option<String> {
    let answer = &output.answer;
    if answer.unknown != Unknown::Effect
        || answer.plan.alternative != Alternative::TwoSided
        || answer.effect < 0.0
    {
        return None;
    }
    let mirrored = match answer.plan.comparison {
        Comparison::Proportions { first } => {
            format!(
                "a second proportion of {}",
                share(first + answer.plan.effect_for(answer.power, answer.n, -1.0)?)
            )
        }
        Comparison::LogRank { .. } => {
            format!("a hazard ratio of {}", short(1.0 / output.effect.hazard_ratio?))
        }
        Comparison::Anova { .. } => return None,
        _ => format!("a fold change of {}", short(1.0 / output.effect.fold_change?)),
    };
    Some(format!("In the other direction, the power is the same for {mirrored}."))
}
