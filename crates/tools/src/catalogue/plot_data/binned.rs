//! Figures with numbers along the bottom.

use std::collections::BTreeMap;

use yates_protocol::{
    Figure,
    figure::{Axis, Mark, PointStyle},
};
use yates_stats::descriptive::range;
use yates_table::number_label;

use super::{Plan, Series, name};
use crate::present::figures::MOST_POINTS;

/// Bins of a round width, each of which holds its lower edge.
#[derive(Clone, Copy)]
pub struct Bins {
    pub start: f64,
    pub width: f64,
    pub count: usize,
}

/// 0.3 / 0.1 falls just short of 3, yet 0.3 belongs to the bin that starts there.
pub const FUZZ: f64 = 1e-7;

impl Bins {
    pub fn for_histogram(values: &[f64]) -> Self {
        let is_whole = values.iter().all(|value| value.fract() == 0.0);
        // Rice's rule.
        Self::covering(
            values,
            (2.0 * (values.len() as f64).cbrt()).clamp(5.0, 60.0),
            if is_whole { 1.0 } else { 0.0 },
        )
    }

    fn covering(values: &[f64], about: f64, narrowest: f64) -> Self {
        let (low, high) = range(values);
        let span = if high > low { high - low } else { low.abs().max(1.0) };
        let rough = (span / about).max(narrowest).max(1e-12 * low.abs());
        let width = crate::present::figures::round_step(rough);
        let mut bins = Self { start: (low / width + FUZZ).floor() * width, width, count: 0 };
        bins.count = bins.of(high) + 1;
        bins
    }

    fn of(self, value: f64) -> usize {
        ((value - self.start) / self.width + FUZZ) as usize
    }

    fn centre(self, bin: usize) -> f64 {
        self.start + (bin as f64 + 0.5) * self.width
    }
}

fn blanks(plan: &Plan, series: &[Series], caption: String, y: &str) -> Vec<Figure> {
    let blank = Figure::new(plan.title(), caption, Axis::linear(name(plan.x)), Axis::linear(y));
    vec![blank; series.last().map_or(0, |last| last.facet + 1)]
}

pub fn histograms(plan: &Plan, values: &[f64], series: &[Series]) -> Vec<Figure> {
    let bins = Bins::for_histogram(values);
    let caption = format!("Bins are {} wide, and each includes its lower edge.", number_label(bins.width));
    let mut figures = blanks(plan, series, caption, "Count");
    for series in series {
        let mut bars: Vec<[f64; 2]> = (0..bins.count).map(|bin| [bins.centre(bin), 0.0]).collect();
        series.rows.iter().for_each(|&row| bars[bins.of(values[row as usize])][1] += 1.0);
        figures[series.facet].add(series.colour, Mark::Bars(bars));
    }
    figures
}

pub fn scatters(plan: &Plan, [x, y]: [&[f64]; 2], series: &[Series]) -> Vec<Figure> {
    let is_crowded = x.len() > MOST_POINTS;
    let caption = if is_crowded {
        "Rows are counted in small rectangles, more strongly shaded where there are more."
    } else {
        "Points are observations."
    };
    let mut figures = blanks(plan, series, caption.into(), name(plan.y));
    let [across, up] = [x, y].map(|values| Bins::covering(values, 60.0, 0.0));
    for series in series {
        let points = series.rows.iter().map(|&row| [x[row as usize], y[row as usize]]);
        let mark = if is_crowded {
            let mut counts = BTreeMap::new();
            points.for_each(|[x, y]| *counts.entry((across.of(x), up.of(y))).or_insert(0.0) += 1.0);
            let bins = counts.into_iter().map(|((x, y), count)| [across.centre(x), up.centre(y), count]);
            Mark::Bins { size: [across.width, up.width], bins: bins.collect() }
        } else {
            Mark::Points { points: points.collect(), style: PointStyle::Plain }
        };
        figures[series.facet].add(series.colour, mark);
    }
    figures
}
