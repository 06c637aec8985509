//! What should make a reader doubt the effects, or the best settings.

use yates_design::doe::{
    Direction,
    analysis::{Analysis, Basis, Best, Verdict},
};
use yates_protocol::format;

use super::{
    Output,
    words::{it_or_them, plain_chain, some, some_terms},
};
use crate::{
    present::words::{test, with_interval},
    tool::Call,
};

pub fn raise(call: &mut Call, output: &Output) {
    for analysis in output.analyses() {
        of_terms(call, output, analysis);
        of_fit(call, analysis);
    }
    let Some(best) = &output.best else { return };
    of_best(call, output, &best.found);
    let unmet = output
        .responses
        .iter()
        .filter(|it| it.goal.is_some() && !it.analysis.can_predict(output.design.space()));
    let unmet: Vec<&String> = unmet.map(|it| &it.analysis.response).collect();
    if !unmet.is_empty() {
        call.warn(
            "goal_left_out",
            format!(
                "The best settings take no account of {}, since these runs cannot predict {}.",
                some(&unmet),
                it_or_them(&unmet)
            ),
        );
    }
}

fn of_terms(call: &mut Call, output: &Output, analysis: &Analysis) {
    let (name, design) = (&analysis.response, &output.design);
    if analysis.failed > 0 {
        let cost = match analysis.lost_terms.as_slice() {
            [] => "Every term can still be estimated, though less precisely.".into(),
            lost => format!(
                "So {} can no longer be estimated, and the other estimates are right only if {} no effect.",
                some_terms(lost),
                if lost.len() == 1 { "it has" } else { "they have" }
            ),
        };
        let code = if analysis.lost_terms.is_empty() { "missing_results" } else { "terms_lost" };
        call.warn(
            code,
            format!(
                "{name} has no result in {}. {cost} Repeat {} if you can.",
                format::counted(analysis.failed, "run"),
                if analysis.failed == 1 { "that run" } else { "those runs" }
            ),
        );
    }
    for (place, factor) in design.space().factors.iter().enumerate().filter(|(_, it)| it.bounds().is_none()) {
        let unseen = factor.settings().len() - analysis.label_rows(design, place).len();
        if unseen > 0 {
            call.warn(
                "level_without_results",
                format!(
                    "{name} has no result for {} of {}. Only the others are compared.",
                    format::counted(unseen, "level"),
                    factor.name
                ),
            );
        }
    }
    if !analysis.inestimable_terms.is_empty() {
        let others =
            if analysis.shifts.is_empty() { "the other terms" } else { "the blocks and the other terms" };
        call.warn(
            "not_estimable",
            format!(
                "These runs cannot separate {} from {others}, so the model of {name} leaves {} out.",
                some_terms(&analysis.inestimable_terms),
                it_or_them(&analysis.inestimable_terms)
            ),
        );
    }
    if !analysis.has_every_factor(design.space()) {
        call.warn("factor_not_estimable", format!("A factor's effect on {name} is unknown, so no predictions are made. Add runs with propose_and_decide."));
    }
    let chains: Vec<String> =
        analysis.findings().filter(|it| !it.aliased_with.is_empty()).map(plain_chain).collect();
    if !chains.is_empty() {
        call.warn("aliased_effects", format!(
            "These runs cannot tell which of these acts on {name}: {}. In each case the effect is put down to the first, which is the likeliest. More runs would settle it.",
            chains.iter().take(4).cloned().chain((chains.len() > 4).then(|| format!("and {} more", chains.len() - 4))).collect::<Vec<_>>().join("; ")
        ));
    }
    let chosen: Vec<String> =
        analysis.effects.iter().filter(|it| it.factors.len() > 1).map(plain_chain).collect();
    if analysis.model == Basis::Selected && !chosen.is_empty() {
        call.warn("terms_selected", format!("A search chose {} for {name}, so the p-values are too small, and other terms of the second order may fit nearly as well.", some(chosen)));
    }
    let untested: Vec<&String> =
        analysis.effects.iter().filter(|it| !it.test.exists()).map(|it| &it.term).collect();
    if analysis.plots.is_some()
        && !untested.is_empty()
        && matches!(analysis.verdict, Verdict::Signal | Verdict::Unexplained | Verdict::Noise)
        && !design.space().is_mixture()
    {
        call.warn("stratum_untested", format!("In this split plot nothing measures the noise that {} must be judged against. Repeat the whole plots.", some_terms(untested)));
    }
    if analysis.ignores_waves {
        call.warn("waves_not_separated", format!("The runs are too few to allow for a shift in {name} between waves, so any such shift is mixed into the effects."));
    }
}

fn of_fit(call: &mut Call, analysis: &Analysis) {
    let name = &analysis.response;
    match analysis.verdict {
        Verdict::Signal => {}
        Verdict::Unexplained => call.warn("unexplained", format!("No settings are advised for {name}: it is more than noise, but this model cannot follow it. propose_and_decide can add runs, and fits a more flexible surface.")),
        Verdict::Noise => call.warn("pure_noise", format!("No settings are advised for {name}: its effects may all be noise. Effects that are small beside the noise, or nearly all large, can look the same.")),
        Verdict::Untested => call.warn("no_residual_df", format!("The model of {name} has no runs to spare for measuring the noise, so nothing is tested and there are no intervals. Repeat some runs.")),
        Verdict::Exact => call.warn("perfect_fit", format!("{name} shows no noise at all, so nothing is tested. Check whether it was calculated, or rounded too coarsely.")),
    }
    if let Some(curvature) = analysis.curvature.filter(|_| analysis.is_curved()) {
        call.warn("curvature", format!(
            "{name} curves: the centre runs differ from the corners by {}. These runs cannot say which factor bends, so predictions hold only at the corners, and the best settings may lie inside. Add runs between the ends of each range, such as axial runs.",
            with_interval(curvature.interval(), analysis.confidence)
        ));
    }
    if let Some(result) = analysis.lack_of_fit.filter(|_| analysis.lacks_fit()) {
        call.warn("lack_of_fit", format!(
            "The model does not fit {name}: it misses the runs by more than repeated runs differ ({}). Its predictions are rough. Look for a wrong entry, try the response's logarithm, or narrow the bounds.",
            test(&result)
        ));
    }
    if let Some(number) = analysis.outlying_run {
        let run = if call.reads_rows { "One run".into() } else { format!("Run {number}") };
        call.warn("outlier", format!("{run} gave a result for {name} far from what the other runs predict: see the residuals. Check the entry, or repeat the run. It has not been left out."));
    }
    if analysis.full.model.random.as_ref().is_some_and(|it| it.is_singular()) {
        call.warn("singular_fit", format!("The variance of {name} between whole plots is estimated as zero. Their terms are still tested on the whole plots' df."));
    }
}

fn of_best(call: &mut Call, output: &Output, best: &Best) {
    let at_bounds: Vec<&String> = best.at_bounds.iter().filter(|it| !output.is_idle(it)).collect();
    let bounds = (!at_bounds.is_empty()).then(|| format!("the bounds of {}", some(&at_bounds)));
    let limits: Vec<String> = bounds
        .into_iter()
        .chain(best.at_constraints.iter().map(|text| format!("the limit {text}")))
        .collect();
    if !limits.is_empty() {
        let beyond = if output.design.space().is_mixture() {
            ""
        } else {
            " Better ones may lie beyond, where the model cannot be trusted: if it is safe, move the bounds that way for the next runs."
        };
        call.warn("on_boundary", format!("The best settings lie on {}.{beyond}", format::list(limits)));
    }
    if best.predictions.iter().any(|it| it.extrapolated) {
        call.warn("extrapolation", "The best settings are far from the runs that were made, so the prediction leans on the model's shape. Try them before you rely on them.");
    }
    let useless: Vec<&String> =
        best.predictions.iter().filter(|it| it.desirability == Some(0.0)).map(|it| &it.response).collect();
    if best.desirability.is_some() && !useless.is_empty() {
        call.warn("goals_conflict", format!("No settings meet every goal at once. At the nearest, these are outside their limits: {}. Relax a goal.", some(useless)));
    }
    for (response, goal) in
        output.responses.iter().filter_map(|it| Some((&it.analysis.response, it.goal.as_ref()?)))
    {
        let reached = best
            .predictions
            .iter()
            .find(|it| it.response == *response)
            .and_then(|it| it.desirability)
            .filter(|_| best.desirability.is_none());
        if reached.is_some_and(|it| it == 0.0 || goal.aim() == Direction::Target && it < 0.999) {
            call.warn(
                "goal_out_of_reach",
                format!("The model finds no settings inside the bounds at which {response} meets its goal."),
            );
        }
    }
}
