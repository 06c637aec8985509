//! The effects at a glance: on a half-normal plot, or with their intervals.

use yates_design::doe::{
    Design,
    analysis::{Analysis, Effect, Lenth},
};
use yates_protocol::{
    Figure,
    figure::{Axis, Interval, Mark, PointStyle},
};
use yates_stats::{descriptive::median, distributions::normal};

use super::words::chain;
use crate::present::words::interval_name;

const MOST_INTERVALS: usize = 20;

pub fn effects(design: &Design, analysis: &Analysis) -> Vec<Figure> {
    match analysis.lenth.as_slice() {
        [] => intervals(design, analysis).into_iter().collect(),
        strata => strata.iter().map(|lenth| half_normal(analysis, lenth)).collect(),
    }
}

fn half_normal(analysis: &Analysis, lenth: &Lenth) -> Figure {
    // After a failed run some effects are less precise than others, so each is put on the scale of the best.
    let size = |effect: &Effect| effect.coefficient.statistic.abs() * lenth.pseudo_standard_error;
    let mut effects: Vec<&Effect> =
        analysis.effects.iter().filter(|it| it.whole_plot == lenth.whole_plot).collect();
    effects.sort_by(|a, b| size(b).total_cmp(&size(a)));
    let score = |rank: usize| normal::quantile(1.0 - 0.5 * (rank as f64 + 0.5) / effects.len() as f64);
    let places = || effects.iter().enumerate().map(|(rank, it)| ([score(rank), size(it)], *it));
    let mut figure = Figure::new(
        format!(
            "Half-normal plot of {}effects on {}",
            if lenth.whole_plot { "whole-plot " } else { "" },
            analysis.response
        ),
        "Effects that are only noise lie along the grey line. Those above the dashed line, Lenth's margin of error, are named.",
        Axis::linear("Half-normal score"),
        Axis::linear("Size of the effect"),
    );
    let mut slopes: Vec<f64> = places().filter(|(_, it)| !it.active).map(|([x, y], _)| y / x).collect();
    figure.add(None, Mark::Guide(vec![[0.0, 0.0], [score(0), score(0) * median(&mut slopes)]]));
    figure.add(None, Mark::HorizontalRule(lenth.margin_of_error));
    for (is_active, style) in [(false, PointStyle::Plain), (true, PointStyle::Bold)] {
        let points = places().filter(|(_, it)| it.active == is_active).map(|(place, _)| place).collect();
        figure.add(None, Mark::Points { points, style });
    }
    let labels = places().filter(|(_, it)| it.active).map(|(place, it)| (place, chain(it))).collect();
    figure.add(None, Mark::Labels { labels, beside: true });
    figure
}

fn intervals(design: &Design, analysis: &Analysis) -> Option<Figure> {
    let is_shown = |it: &&Effect| it.coefficient.exists() && !design.space().is_mixture();
    let mut effects: Vec<&Effect> = analysis.effects.iter().filter(is_shown).collect();
    effects.sort_by(|a, b| b.coefficient.estimate.abs().total_cmp(&a.coefficient.estimate.abs()));
    let which = if effects.len() > MOST_INTERVALS {
        format!("The {MOST_INTERVALS} largest coefficients")
    } else {
        "Coefficients".into()
    };
    effects.truncate(MOST_INTERVALS);
    let bars = match effects.iter().any(|it| it.coefficient.ci_low.is_finite()) {
        true => format!(", each with its {}", interval_name(analysis.confidence)),
        false => String::new(),
    };
    let mut figure = Figure::new(
        format!("What moves {}", analysis.response),
        format!("{which} in coded units{bars}. A factor's is the change from its middle to its high bound."),
        Axis::linear("Coefficient"),
        Axis::categories("", effects.iter().copied().map(chain).collect()),
    );
    let interval = |(at, effect): (usize, &&Effect)| {
        let it = effect.coefficient;
        // A missing limit gives way to the estimate.
        Interval {
            at: at as f64,
            estimate: it.estimate,
            low: it.ci_low.min(it.estimate),
            high: it.ci_high.max(it.estimate),
        }
    };
    figure.add(None, Mark::VerticalRule(0.0));
    figure.add(None, Mark::Intervals(effects.iter().enumerate().map(interval).collect()));
    (!effects.is_empty()).then_some(figure)
}
