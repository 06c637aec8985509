//! The findings in words. None quotes a single run.

use yates_design::doe::{
    Direction, Space, WAVE,
    analysis::{Analysis, Best, Effect, Predicted, Verdict},
    plain_term,
};
use yates_protocol::{Profiler, format};
use yates_stats::Interval;

use super::{
    Output,
    methods::{allowances, model},
};
use crate::{
    present::words::{self, interval_name, rounded, with_interval},
    tool::Reading,
};

const MOST_NAMED: usize = 8;
const MOST_IN_A_CHAIN: usize = 4;

/// A list that is cut short, with a count of the rest.
pub fn some<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| name.as_ref().into()).collect();
    let more = (names.len() > MOST_NAMED).then(|| format!("{} more", names.len() - MOST_NAMED));
    format::list(names.into_iter().take(MOST_NAMED).chain(more))
}

pub fn some_terms<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    some(names.into_iter().map(|name| plain_term(name.as_ref())))
}

/// `A:B = C:D`.
pub fn chain(effect: &Effect) -> String {
    let names = std::iter::once(&effect.term).chain(&effect.aliased_with).map(String::as_str);
    let cut = (effect.aliased_with.len() >= MOST_IN_A_CHAIN).then_some("…");
    names.take(MOST_IN_A_CHAIN).chain(cut).collect::<Vec<_>>().join(" = ")
}

/// `A × B or C × D`.
pub fn plain_chain(effect: &Effect) -> String {
    let plain = |name: &str| plain_term(name.trim_start_matches('-'));
    chain(effect).split(" = ").map(plain).collect::<Vec<_>>().join(" or ")
}

pub fn prediction_interval_name(confidence: f64) -> String {
    interval_name(confidence).replace("CI", "prediction interval")
}

fn strongest_first<'a>(effects: impl Iterator<Item = &'a Effect>) -> Vec<&'a Effect> {
    let mut effects: Vec<&Effect> = effects.collect();
    let size = |it: &Effect| it.coefficient.estimate.abs();
    effects.sort_by(|a, b| a.test.p_value.total_cmp(&b.test.p_value).then(size(b).total_cmp(&size(a))));
    effects
}

pub fn reading(output: &Output) -> Reading {
    let mut summary: Vec<String> = output.analyses().map(|it| headline(it, output.design.space())).collect();
    let mut facts = Vec::new();
    if let (Some(best), Some(profiler)) = (&output.best, &output.profiler) {
        summary.push(best_sentence(output, profiler, &best.found));
        facts.extend(best.found.desirability.map(|it| {
            format!("The desirability there is {it:.2}, where 0 is useless and 1 meets every goal in full.")
        }));
        if !best.found.indifferent.is_empty() && output.runs_for_curve().is_none() {
            facts.push(format!(
                "The prediction does not depend on {}, so set {} as is convenient.",
                some(&best.found.indifferent),
                it_or_them(&best.found.indifferent)
            ));
        }
        let set = best.settings.keys().filter(|it| !best.found.indifferent.contains(it));
        let idle: Vec<&String> = set.filter(|it| output.is_idle(it)).collect();
        if !idle.is_empty() {
            facts.push(format!(
                "No effect of {} was established, so the best settings for {} may be down to chance.",
                some(&idle),
                it_or_them(&idle)
            ));
        }
        if output.responses.iter().flat_map(|it| &it.goal).any(|goal| goal.aim() == Direction::Target) {
            facts.push("Other settings may come as close to the target. The profiler shows them.".into());
        }
    }
    for analysis in output.analyses() {
        let own = details(output, analysis).into_iter();
        facts.extend(own.map(|fact| {
            if output.responses.len() > 1 { format!("{}: {fact}", analysis.response) } else { fact }
        }));
    }
    Reading { summary: summary.join(" "), facts, next_steps: next_steps(output) }
}

pub fn it_or_them<T>(items: &[T]) -> &'static str {
    if items.len() == 1 { "it" } else { "them" }
}

/// `A, C and B, with an interaction (A × C) and a curve in B`.
fn shape(findings: &[&Effect], space: &Space) -> String {
    let name = |factor: usize| space.factors[factor].name.as_str();
    let mut factors = Vec::new();
    for factor in findings.iter().flat_map(|it| &it.factors).map(|&it| name(it)) {
        factors.extend((!factors.contains(&factor)).then_some(factor));
    }
    let (curves, joint): (Vec<&Effect>, Vec<&Effect>) =
        findings.iter().filter(|it| it.factors.len() > 1).partition(|it| it.is_square());
    let several = |effects: &[&Effect], one: &'static str, many: &'static str| {
        (!effects.is_empty()).then_some(if effects.len() == 1 { one } else { many })
    };
    let joint = several(&joint, "an interaction", "interactions")
        .map(|noun| format!("{noun} ({})", some_terms(joint.iter().map(|it| &it.term))));
    let curves = several(&curves, "a curve", "curves")
        .map(|noun| format!("{noun} in {}", some(curves.iter().map(|it| name(it.factors[0])))));
    match format::list(joint.into_iter().chain(curves)) {
        more if more.is_empty() => some(factors),
        more => format!("{}, with {more}", some(factors)),
    }
}

fn headline(analysis: &Analysis, space: &Space) -> String {
    let is_mixture = space.is_mixture();
    let (name, findings) = (&analysis.response, strongest_first(analysis.findings()));
    let found =
        if is_mixture { some_terms(findings.iter().map(|it| &it.term)) } else { shape(&findings, space) };
    let doubt = match analysis.findings().any(|it| !it.aliased_with.is_empty()) {
        true => " Other effects could pass for some of that: see the warnings.",
        false => "",
    };
    match analysis.verdict {
        verdict if verdict.doubts_terms() && analysis.outlying_run.is_some() => {
            format!("No effect on {name} stands out, but one result is far from the rest and may hide them.")
        }
        verdict if verdict.doubts_terms() && analysis.is_curved() => {
            format!("No factor's effect on {name} stands out, but the centre runs differ from the corners.")
        }
        Verdict::Unexplained => format!(
            "{name} follows the settings more than chance would, but no term of this model shows how."
        ),
        Verdict::Noise => format!(
            "{name} cannot be told from pure noise: no factor shows more of an effect than chance would give."
        ),
        Verdict::Untested => format!(
            "The effects on {name} can be estimated, but no runs are left over to tell them from noise."
        ),
        _ if is_mixture && found.is_empty() => {
            format!("{name} depends on the blend, with no clear sign that its components interact.")
        }
        _ if is_mixture => format!("{name} depends on the blend, and these do not simply add up: {found}."),
        _ if found.is_empty() => {
            format!("{name} depends on the factors together, but no single term stands out.")
        }
        _ => format!("{name} depends on {found}.{doubt}"),
    }
}

fn best_sentence(output: &Output, profiler: &Profiler, best: &Best) -> String {
    let chosen =
        profiler.sliders.iter().zip(&best.settings).filter(|(it, _)| !best.indifferent.contains(&it.name));
    let settings =
        format::list(chosen.map(|(slider, &setting)| format!("{} = {}", slider.name, slider.label(setting))));
    let goals: Vec<_> = output
        .responses
        .iter()
        .filter(|it| it.analysis.can_predict(output.design.space()))
        .filter_map(|it| Some((&it.analysis, it.goal.as_ref()?)))
        .collect();
    let aim = match goals[..] {
        [(analysis, goal)] => match (goal.aim(), goal.target) {
            (_, Some(target)) => {
                format!("{} closest to {}", analysis.response, yates_table::number_label(target))
            }
            (Direction::Minimize, _) => format!("the lowest {}", analysis.response),
            _ => format!("the highest {}", analysis.response),
        },
        _ => "the best balance".into(),
    };
    let expected = |it: &Predicted| {
        let [estimate, low, high] =
            rounded(Interval { estimate: it.estimate, ci_low: it.pi_low, ci_high: it.pi_high });
        let limits = if it.pi_low.is_nan() {
            "no interval".into()
        } else {
            format!("{} {low} to {high}", prediction_interval_name(output.confidence))
        };
        let name = if best.predictions.len() > 1 { format!("{} = ", it.response) } else { String::new() };
        format!("{name}{estimate} ({limits})")
    };
    let is_doubtful =
        goals.iter().any(|(it, _)| it.is_curved() || it.lacks_fit() || it.verdict == Verdict::Untested);
    let doubt = if is_doubtful { " Take that as a direction only: see the warnings." } else { "" };
    format!(
        "The model puts {aim} at {settings}, where a new run should give {}.{doubt}",
        format::list(best.predictions.iter().map(expected))
    )
}

fn details(output: &Output, analysis: &Analysis) -> Vec<String> {
    let (space, confidence, mut facts) = (output.design.space(), output.confidence, Vec::new());
    let mains = strongest_first(analysis.findings().filter(|it| it.factors.len() == 1));
    for effect in mains.into_iter().take(MOST_NAMED).filter(|it| it.effect.is_some()) {
        let factor = &space.factors[effect.factors[0]];
        let ends = factor.bounds().map_or([0.0, 1.0], <[f64; 2]>::from).map(|end| factor.label(end));
        let within = || {
            analysis.findings().filter(|it| it.factors.len() > 1 && it.factors.contains(&effect.factors[0]))
        };
        let rider = match (within().any(|it| !it.is_square()), within().any(Effect::is_square)) {
            (true, _) => " on average, but that depends on other factors",
            (_, true) => ", along a curve",
            _ => "",
        };
        facts.push(format!(
            "Taking {} from {} to {} changes {} by {}{}.",
            factor.name,
            ends[0],
            ends[1],
            analysis.response,
            with_interval(effect.coefficient.mapped(|it| 2.0 * it), confidence),
            rider
        ));
    }
    let leads = strongest_first(analysis.effects.iter().filter(|it| it.active));
    if analysis.verdict.doubts_terms() && !leads.is_empty() {
        facts.push(format!(
            "Tested alone, {} would pass, but among {} chance does that too often. Take {} as a lead to test again.",
            some(leads.iter().copied().map(plain_chain)),
            format::counted(analysis.effects.len(), "term"),
            it_or_them(&leads)
        ));
    }
    facts.push(format!("The model has {}{}.", model(analysis, space.is_mixture()), allowances(analysis)));
    if analysis.shifts.iter().any(|it| it.grouping != WAVE) && analysis.can_predict(space) {
        facts.push("Predictions are for the average block so far. A new block may shift all of its results together, which their intervals leave out.".into());
    }
    for lenth in &analysis.lenth {
        let stratum = match (analysis.plots.is_some(), lenth.whole_plot) {
            (false, _) => "",
            (true, true) => " between whole plots",
            (true, false) => " within whole plots",
        };
        facts.push(format!(
            "With {} runs left over to measure the noise{stratum}, it was judged from the smaller effects (Lenth's method): an effect must exceed {}. That assumes that most effects are small.",
            if lenth.pooled_df == 0 { "no" } else { "few" },
            format::number(lenth.margin_of_error)
        ));
    }
    if analysis.reduced.is_some() && analysis.can_predict(space) {
        facts.push(format!("Predictions use only {}. The same results chose those terms, so the intervals are somewhat too narrow.", some_terms(&analysis.prediction_terms[1..])));
    }
    if let (Some(share), Some(sd), false) =
        (analysis.r_squared, analysis.residual_sd, analysis.verdict.doubts_terms())
    {
        facts.push(format!(
            "It accounts for {:.1}% of the variation, and leaves a residual SD of {}.",
            100.0 * share,
            format::number(sd)
        ));
    }
    if let Some(curvature) = analysis.curvature.filter(|it| it.p_value.is_finite() && !analysis.is_curved()) {
        facts.push(format!(
            "The centre runs do not establish any curvature: they differ from the corners by {}.",
            with_interval(curvature.interval(), confidence)
        ));
    }
    if let Some(test) = analysis.lack_of_fit.filter(|_| !analysis.lacks_fit()) {
        facts.push(format!("The repeated runs show no clear lack of fit ({}).", words::test(&test)));
    }
    facts
}

fn next_steps(output: &Output) -> Vec<String> {
    let (space, mapped, mut steps) = (output.design.space(), output.worth_mapping(), Vec::new());
    if output.analyses().all(|it| it.verdict.doubts_terms() && it.outlying_run.is_some()) {
        return vec!["Correct that result, or leave it blank if the run failed, and analyse again.".into()];
    }
    if output.analyses().all(|it| it.verdict == Verdict::Noise && !it.is_curved()) {
        return vec!["Do not change the process on these results. Widen the bounds, make the measurement more precise, or repeat the runs.".into()];
    }
    if output.responses.iter().all(|it| it.goal.is_none()) {
        steps.push("To find the best settings, say in 'goals' what is wanted of each response.".into());
    }
    let curve = output.runs_for_curve();
    steps.extend(curve.map(|runs| format!(
        "Drop no factor yet: one with no effect between its ends may still peak in the middle. Ask propose_and_decide for {runs} runs with the intent learn, which will say which factors bend."
    )));
    if !mapped.is_empty() && curve.is_none() {
        let name = |&place: &usize| space.factors[place].name.as_str();
        let held = (0..space.factors.len()).filter(|it| !mapped.contains(it)).map(|place| {
            let factor = &space.factors[place];
            let (middle, _) = space.origin_and_step(place);
            let setting = if factor.is_continuous() {
                yates_design::doe::tidy(middle, middle.abs())
            } else {
                factor.settings()[0]
            };
            format!("{} = {}", factor.name, factor.label(setting))
        });
        let held = Some(some(held)).filter(|it| !it.is_empty()).map(|held| {
            format!(" Hold the others fixed wherever is convenient inside their bounds, such as {held}.")
        });
        steps.push(format!(
            "Map the response surface in {} with recommend.{}",
            format::list(mapped.iter().map(name)),
            held.unwrap_or_default()
        ));
    }
    let last = match output.best {
        Some(_) => {
            "Confirm the best settings with a few new runs, or let propose_and_decide choose the next runs."
        }
        None => "Let propose_and_decide choose the runs that would teach the most.",
    };
    steps.extend(curve.is_none().then(|| last.into()));
    steps
}

pub fn profiler_caption(output: &Output, profiler: &Profiler) -> String {
    let others = if profiler.is_mixture {
        "the rest of the blend in the same proportions"
    } else {
        "the others held where they are marked"
    };
    let band = match profiler.surfaces.iter().any(|it| !it.spread.is_empty()) {
        true => format!(" Bands and brackets give the {} for the mean.", interval_name(output.confidence)),
        false => String::new(),
    };
    let start = if output.best.is_some() { " It starts at the best settings." } else { "" };
    format!("The prediction as each factor moves, with {others}.{start}{band}")
}
