//! The rows, with their curves drawn over the tested range.

use yates_protocol::{
    Figure,
    figure::{Axis, Mark, PointStyle},
    format,
};
use yates_stats::{curve::Term, descriptive::range};

use super::output::Output;
use crate::present::figures::{self, MOST_SERIES};

const SEGMENTS: usize = 100;
const MOST_REPLICATES: usize = 12;

pub fn of(output: &Output) -> Figure {
    let (source, is_log) = (&output.source, output.source.spec.is_logistic());
    let groups = &source.findings.members[..output.curves.len().min(MOST_SERIES)];
    let mut caption = match &output.replicate {
        Some(replicate) => format!("Points are observations, and each line is the curve of one {replicate}."),
        None => "Points are observations, and lines are the fitted curves.".into(),
    };
    if groups.len() < output.curves.len() {
        caption += &format!(
            " The first {} of {} groups are drawn.",
            groups.len(),
            format::count(output.curves.len())
        );
    }
    if groups.iter().any(|members| members.len() > MOST_REPLICATES) {
        caption += &format!(" Only a group's first {MOST_REPLICATES} replicates have a line.");
    }
    let label = if source.x_is_log10 { format!("10^{}", output.x) } else { output.x.clone() };
    let axis = if is_log { Axis::log(label) } else { Axis::linear(label) };
    let mut figure = Figure::new(
        format!("{} against {}", output.response, output.x),
        caption,
        axis,
        Axis::linear(&output.response),
    );
    if output.by.is_some() {
        figure.series = (0..groups.len()).map(|group| output.group_name(group)).collect();
    }
    let total = groups.iter().flatten().map(|member| member.rows.len()).sum();
    let style = if output.replicate.is_some() { PointStyle::Faint } else { PointStyle::Plain };
    for (group, members) in groups.iter().enumerate() {
        let series = output.by.as_ref().map(|_| group);
        let rows = members.iter().flat_map(|member| &member.rows);
        let points = rows.map(|&row| [source.x[row as usize], source.y[row as usize]]).collect();
        figures::add_points(&mut figure, series, points, total, style);
        for member in members.iter().take(MOST_REPLICATES).filter(|member| member.responds) {
            let Some(fit) = &member.fit else { continue };
            let doses = member.rows.iter().map(|&row| source.x[row as usize]);
            let (zeros, mut doses): (Vec<f64>, Vec<f64>) = doses.partition(|&x| is_log && x <= 0.0);
            // A saturation curve is drawn from the origin, through which it passes.
            doses.extend((!is_log && fit.height(0.0) == 0.0).then_some(0.0));
            let places = zeros.first().copied().into_iter().chain(grid(range(&doses), is_log));
            let line = places.map(|x| [x, fit.height(x)]).filter(|point| point[1].is_finite());
            figure.add(series, Mark::Line(line.collect()));
        }
    }
    let (midpoint, (least, most)) = (output.estimate(0, Term::Midpoint).estimate, range(&source.x));
    if groups.len() == 1 && source.spec.is_logistic() && (least..=most).contains(&midpoint) {
        figure.caption += " The dashed line marks the relative EC50.";
        figure.add(None, Mark::VerticalRule(midpoint));
    }
    figure
}

fn grid((low, high): (f64, f64), is_log: bool) -> impl Iterator<Item = f64> {
    (0..=SEGMENTS).map(move |step| {
        let share = step as f64 / SEGMENTS as f64;
        if is_log { low.powf(1.0 - share) * high.powf(share) } else { low + share * (high - low) }
    })
}
