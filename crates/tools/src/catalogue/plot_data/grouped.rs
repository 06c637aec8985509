//! Figures with groups along the bottom.

use std::collections::BTreeMap;

use serde::Serialize;
use yates_protocol::{
    Figure,
    figure::{self, Axis, BoxPlot, Mark, PointStyle},
};
use yates_stats::{
    Interval,
    descriptive::{Moments, mean, quantile},
};
use yates_table::Factor;

use super::{Kind, Plan, Series, name};
use crate::{
    dataset::Dataset,
    present::{figures::add_points, words},
};

#[derive(Serialize)]
pub struct Summary {
    /// The levels of the facet, `x` and the colour.
    pub group: String,
    /// Units if they were named, and otherwise rows.
    pub n: usize,
    pub n_rows: usize,
    mean: f64,
    ci_low: f64,
    ci_high: f64,
    pub median: f64,
    #[serde(skip)]
    pub is_few: bool,
}

impl Summary {
    pub fn interval(&self) -> Interval {
        Interval { estimate: self.mean, ci_low: self.ci_low, ci_high: self.ci_high }
    }
}

/// One category of one series.
struct Cell {
    at: f64,
    rows: Vec<f64>,
    /// The units' means, or else the rows, in ascending order.
    units: Vec<f64>,
    summary: Summary,
}

pub fn figures(
    plan: &Plan,
    categories: &Factor,
    values: &[f64],
    series: &[Series],
    data: &Dataset,
) -> (Vec<Figure>, Vec<Summary>) {
    let x = Axis::categories(name(plan.x), categories.levels().to_vec());
    let y = Axis::linear(plan.y.map_or("Count", |y| y.name()));
    let blank = Figure::new(plan.title(), caption(plan), x, y);
    let mut figures = vec![blank; series.last().map_or(0, |last| last.facet + 1)];
    let units = plan.unit.map(|unit| plan.subset.partition(unit));
    let cells_of = |series: &Series| {
        let mut members = vec![Vec::new(); categories.n_levels()];
        series
            .rows
            .iter()
            .for_each(|&row| members[categories.codes()[row as usize] as usize].push(row as usize));
        let cells =
            members.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty()).map(|(at, members)| {
                let rows: Vec<f64> = members.iter().filter_map(|&row| values.get(row).copied()).collect();
                let mut units = units
                    .as_ref()
                    .map_or_else(|| rows.clone(), |units| unit_means(&members, units.codes(), values));
                units.sort_unstable_by(f64::total_cmp);
                let estimate = Moments::of(&units).estimate(plan.confidence);
                let labels = [series.labels[0], &categories.levels()[at], series.labels[1]];
                let n = if plan.y.is_some() { units.len() } else { members.len() };
                let summary = Summary {
                    group: labels
                        .into_iter()
                        .filter(|label| !label.is_empty())
                        .collect::<Vec<_>>()
                        .join(", "),
                    n,
                    n_rows: members.len(),
                    mean: estimate.estimate,
                    ci_low: estimate.ci_low,
                    ci_high: estimate.ci_high,
                    median: quantile(&units, 0.5),
                    is_few: data.is_few(n),
                };
                Cell { at: at as f64, rows, units, summary }
            });
        cells.collect::<Vec<Cell>>()
    };
    let cells: Vec<Vec<Cell>> = series.iter().map(cells_of).collect();
    let total_units = cells.iter().flatten().map(|cell| cell.units.len()).sum();
    for (series, cells) in series.iter().zip(&cells) {
        draw(&mut figures[series.facet], plan, series.colour, cells, total_units);
    }
    (figures, cells.into_iter().flatten().map(|cell| cell.summary).collect())
}

fn unit_means(rows: &[usize], units: &[u32], values: &[f64]) -> Vec<f64> {
    let mut by_unit = BTreeMap::<u32, Vec<f64>>::new();
    rows.iter().for_each(|&row| by_unit.entry(units[row]).or_default().push(values[row]));
    by_unit.values().map(|values| mean(values)).collect()
}

fn caption(plan: &Plan) -> String {
    let interval = words::interval_name(plan.confidence);
    let (points, basis) = match plan.unit {
        Some(unit) => (
            format!("Faint points are observations, and bold points are the means of each {}.", unit.name()),
            format!(" across {}", unit.name()),
        ),
        None => ("Points are observations.".into(), String::new()),
    };
    match plan.kind {
        Kind::Bar => "Bars count rows.".into(),
        Kind::Box => format!(
            "{points} Boxes show the median and quartiles{basis}, and whiskers reach the furthest values within 1.5 box lengths."
        ),
        Kind::Interaction => format!("Lines join the means{basis}, shown with their {interval}."),
        _ => format!("{points} Bars are means{basis} with their {interval}."),
    }
}

fn draw(figure: &mut Figure, plan: &Plan, colour: Option<usize>, cells: &[Cell], total_units: usize) {
    if matches!(plan.kind, Kind::Points | Kind::Box) {
        for cell in cells {
            let placed = |values: &[f64]| values.iter().map(|&value| [cell.at, value]).collect();
            if plan.unit.is_some() {
                add_points(figure, colour, placed(&cell.rows), plan.subset.len(), PointStyle::Faint);
            }
            let style = if plan.unit.is_some() { PointStyle::Bold } else { PointStyle::Plain };
            add_points(figure, colour, placed(&cell.units), total_units, style);
        }
    }
    if plan.kind == Kind::Interaction {
        figure.add(colour, Mark::Line(cells.iter().map(|cell| [cell.at, cell.summary.mean]).collect()));
    }
    let interval = |Cell { at, summary, .. }: &Cell| figure::Interval {
        at: *at,
        estimate: summary.mean,
        // A single value has no interval, and `min` and `max` pass over its NaN.
        low: summary.ci_low.min(summary.mean),
        high: summary.ci_high.max(summary.mean),
    };
    let mark = match plan.kind {
        Kind::Bar => Mark::Bars(cells.iter().map(|cell| [cell.at, cell.summary.n as f64]).collect()),
        Kind::Box => Mark::Boxes(cells.iter().map(box_plot).collect()),
        _ => Mark::Intervals(cells.iter().map(interval).collect()),
    };
    figure.add(colour, mark);
}

fn box_plot(Cell { at, units, .. }: &Cell) -> BoxPlot {
    let [first, median, third] = [0.25, 0.5, 0.75].map(|share| quantile(units, share));
    let reach = 1.5 * (third - first);
    let within = || units.iter().copied().filter(|value| (first - reach..=third + reach).contains(value));
    BoxPlot {
        at: *at,
        levels: [within().fold(first, f64::min), first, median, third, within().fold(third, f64::max)],
    }
}
