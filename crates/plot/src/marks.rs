//! The layers of a figure.

use yates_protocol::Figure;
use yates_protocol::figure::{BoxPlot, Interval, Mark, PointStyle, Scale};

use crate::canvas::{Canvas, INK, Point};
use crate::frame::Frame;
use crate::ruler::{bar_width, lies_flat};
use crate::{map, palette, spread};

/// The share of a category's room that its marks may fill.
const FILLED: f64 = 0.8;

pub fn draw(figure: &Figure, frame: &Frame<'_>, canvas: &mut Canvas) {
    let over_data =
        figure.layers.iter().any(|layer| matches!(layer.mark, Mark::Points { .. } | Mark::Bars(_)));
    for layer in &figure.layers {
        let pen = Pen::new(figure, frame, layer.series);
        match &layer.mark {
            Mark::Points { points, style } => pen.points(canvas, points, *style),
            Mark::Intervals(intervals) => pen.intervals(canvas, intervals, over_data),
            Mark::Line(points) => pen.line(canvas, points),
            Mark::Guide(points) => pen.guide(canvas, points),
            Mark::Steps(points) => {
                let steps = points.windows(2).flat_map(|pair| [[pair[1][0], pair[0][1]], pair[1]]);
                pen.line(canvas, &points.first().copied().into_iter().chain(steps).collect::<Vec<_>>());
            }
            Mark::Band(band) => pen.band(canvas, band),
            Mark::Bars(bars) => {
                canvas.group(&bar_paint(figure, pen.index()), |canvas| pen.bars(canvas, bars))
            }
            Mark::Boxes(boxes) => boxes.iter().for_each(|it| pen.box_plot(canvas, it)),
            Mark::Bins { size, bins } => pen.bins(canvas, *size, bins),
            Mark::Contours { region, levels } => map::contours(canvas, frame, region, levels),
            Mark::Labels { labels, beside } => map::labels(canvas, frame, labels, *beside),
            Mark::VerticalRule(x) => pen.rule(canvas, 0, *x),
            Mark::HorizontalRule(y) => pen.rule(canvas, 1, *y),
        }
    }
}

pub fn curve(canvas: &mut Canvas, series: usize, points: &[Point]) {
    canvas.stroked(palette::colour(series), 2.0, |canvas| {
        canvas.group(&format!(r#"stroke-dasharray="{}""#, palette::dashes(series)), |canvas| {
            canvas.line(points)
        });
    });
}

/// Histograms that lie over each other are pale, so that every outline shows.
pub fn bar_paint(figure: &Figure, series: usize) -> String {
    let overlap = figure.series.len() > 1 && figure.x.scale == Scale::Linear && !lies_flat(figure);
    let opacity = if overlap { 0.22 } else { 0.6 };
    format!(r#"fill="{0}" fill-opacity="{opacity}" stroke="{0}""#, palette::colour(series))
}

/// Draws one layer.
struct Pen<'a> {
    frame: &'a Frame<'a>,
    series: Option<usize>,
    /// The axis along which marks stand in a row, and the one across it that holds their values.
    along: usize,
    across: usize,
    /// If the marks stand on categories, the pixels that the series has in each, and their shift.
    slot: Option<f64>,
    dodge: f64,
    /// Points that guides join must stay at their ends.
    spreads: bool,
    /// Judged for the whole figure, so that all its series are drawn alike.
    is_crowded: bool,
}

impl<'a> Pen<'a> {
    fn new(figure: &Figure, frame: &'a Frame<'a>, series: Option<usize>) -> Self {
        let (along, across) = if lies_flat(figure) { (1, 0) } else { (0, 1) };
        let band =
            frame.rulers[along].categories().map(|names| frame.size[along] / names.len().max(1) as f64);
        let (place, count) = series.map_or((0, 1), |series| (series, figure.series.len().max(series + 1)));
        let marks = || figure.layers.iter().map(|layer| &layer.mark);
        // Lines stand only far enough apart for their intervals to clear each other.
        let widest = if marks().any(|mark| matches!(mark, Mark::Line(_))) { 11.0 } else { f64::INFINITY };
        let slot = band.map(|band| (FILLED * band / count as f64).min(widest));
        let dodge = slot.map_or(0.0, |slot| slot * (place as f64 - (count - 1) as f64 / 2.0));
        let spreads = !marks().any(|mark| matches!(mark, Mark::Guide(_)));
        let points =
            marks().map(|mark| if let Mark::Points { points, .. } = mark { points.len() } else { 0 });
        let is_crowded = points.sum::<usize>() > 400;
        Self { frame, series, along, across, slot, dodge, spreads, is_crowded }
    }

    fn index(&self) -> usize {
        self.series.unwrap_or(0)
    }

    fn colour(&self) -> &'static str {
        palette::colour(self.index())
    }

    /// Orders a pair given as along and across into x and y.
    fn xy(&self, along: f64, across: f64) -> Point {
        if self.along == 0 { [along, across] } else { [across, along] }
    }

    fn pixel(&self, point: Point) -> Point {
        let [along, across] = [self.along, self.across].map(|axis| self.frame.at(axis, point[axis]));
        self.xy(along + self.dodge, across)
    }

    fn shifted(&self, pixel: Point, sideways: f64) -> Point {
        self.xy(pixel[self.along] + sideways, pixel[self.across])
    }

    fn shows(&self, [x, y]: Point) -> bool {
        self.frame.rulers[0].shows(x) && self.frame.rulers[1].shows(y)
    }

    fn points(&self, canvas: &mut Canvas, points: &[Point], style: PointStyle) {
        let mut pixels: Vec<Point> =
            points.iter().filter(|&&it| self.shows(it)).map(|&it| self.pixel(it)).collect();
        let (radius, opacity, outline) = match style {
            PointStyle::Faint => (2.0, 0.38, "none"),
            PointStyle::Plain if self.is_crowded => (2.0, 0.45, "none"),
            PointStyle::Plain => (3.2, 0.75, "none"),
            PointStyle::Bold if points.len() > 40 => (3.0, 0.95, INK),
            PointStyle::Bold => (4.2, 0.95, INK),
            PointStyle::Tick => {
                return canvas.stroked(self.colour(), 1.5, |canvas| {
                    pixels.iter().for_each(|&[x, y]| canvas.line(&[[x, y - 5.0], [x, y + 5.0]]));
                });
            }
        };
        if let Some(slot) = self.slot.filter(|_| self.spreads) {
            let (along, across) = (self.along, self.across);
            pixels.sort_by(|a, b| a[along].total_cmp(&b[along]).then(a[across].total_cmp(&b[across])));
            for category in pixels.chunk_by_mut(|a, b| a[along] == b[along]) {
                let places: Vec<f64> = category.iter().map(|pixel| pixel[across]).collect();
                let offsets = spread::offsets(&places, 2.0 * radius + 1.0, (0.4 * slot).min(45.0));
                category.iter_mut().zip(offsets).for_each(|(pixel, offset)| pixel[along] += offset);
            }
        }
        let colour = self.colour();
        let paint =
            format!(r#"fill="{colour}" fill-opacity="{opacity}" stroke="{outline}" stroke-width="0.7""#);
        canvas.group(&paint, |canvas| {
            pixels.iter().for_each(|&pixel| palette::marker(canvas, self.index(), pixel, radius));
        });
    }

    /// Over the data of a category, an estimate is a bar of ink, which the points cannot hide.
    fn intervals(&self, canvas: &mut Canvas, intervals: &[Interval], over_data: bool) {
        let bar = self.slot.filter(|_| over_data).map(|slot| (0.4 * slot).min(30.0));
        let colour = if bar.is_some() || self.series.is_none() { INK } else { self.colour() };
        let cap = bar.map_or(4.0, |bar| 0.45 * bar);
        let crossbar = |pixel, half: f64| [self.shifted(pixel, -half), self.shifted(pixel, half)];
        for interval in intervals.iter().filter(|it| self.shows(self.xy(it.at, it.estimate))) {
            let pixel = |value| self.pixel(self.xy(interval.at, value));
            canvas.stroked(colour, 1.4, |canvas| {
                canvas.line(&[pixel(interval.low), pixel(interval.high)]);
                // An end that the axis cannot show is left open.
                let ends = [interval.low, interval.high].into_iter();
                for end in ends.filter(|&end| self.frame.rulers[self.across].shows(end)) {
                    canvas.line(&crossbar(pixel(end), cap));
                }
            });
            let estimate = pixel(interval.estimate);
            match bar {
                Some(half) => canvas.stroked(colour, 2.2, |canvas| canvas.line(&crossbar(estimate, half))),
                None => canvas.group(&format!(r#"fill="{colour}""#), |canvas| {
                    palette::marker(canvas, self.index(), estimate, 4.0);
                }),
            }
        }
    }

    /// The runs of pixels on each side of a break in the x axis, which nothing may cross.
    /// A value at the separate zero is widened, so that a line or band shows there.
    fn runs(&self, points: impl Iterator<Item = Point>) -> [Vec<Point>; 2] {
        let (mut zero, mut rest) = (Vec::new(), Vec::new());
        for point in points.filter(|point| self.frame.rulers[0].shows(point[0])) {
            let [x, y] = self.pixel(point);
            if point[0] == 0.0 && self.frame.rulers[0].has_break() {
                let half = 0.03 * self.frame.size[0];
                zero.extend([[x - half, y], [x + half, y]]);
            } else {
                rest.push([x, y]);
            }
        }
        [zero, rest]
    }

    fn line(&self, canvas: &mut Canvas, points: &[Point]) {
        for run in self.runs(points.iter().copied()).iter().filter(|run| !run.is_empty()) {
            curve(canvas, self.index(), run);
        }
    }

    fn guide(&self, canvas: &mut Canvas, points: &[Point]) {
        let pixels: Vec<Point> = points.iter().map(|&point| self.pixel(point)).collect();
        canvas.stroked(INK, 1.0, |canvas| canvas.group(r#"opacity="0.45""#, |canvas| canvas.line(&pixels)));
    }

    fn band(&self, canvas: &mut Canvas, band: &[[f64; 3]]) {
        let [lower, upper] = [1, 2].map(|edge| self.runs(band.iter().map(|row| [row[0], row[edge]])));
        canvas.group(&format!(r#"fill="{}" fill-opacity="0.18""#, self.colour()), |canvas| {
            for (mut outline, upper) in lower.into_iter().zip(upper).filter(|(run, _)| !run.is_empty()) {
                outline.extend(upper.iter().rev());
                canvas.polygon(&outline);
            }
        });
    }

    fn bars(&self, canvas: &mut Canvas, bars: &[Point]) {
        let base = self.frame.at(self.across, 0.0);
        let half = bar_width(bars, self.along) / 2.0;
        for &bar in bars {
            let (centre, top) = (self.pixel(bar)[self.along], self.pixel(bar)[self.across]);
            let [from, to] = [-1.0, 1.0].map(|side| match self.slot {
                Some(slot) => centre + side * (0.45 * slot).min(40.0),
                None => self.frame.at(self.along, bar[self.along] + side * half),
            });
            canvas.polygon(&[self.xy(from, base), self.xy(from, top), self.xy(to, top), self.xy(to, base)]);
        }
    }

    fn box_plot(&self, canvas: &mut Canvas, plot: &BoxPlot) {
        let half = self.slot.map_or(10.0, |slot| (0.42 * slot).min(36.0));
        let [low, first, median, third, high] = plot.levels.map(|level| self.pixel(self.xy(plot.at, level)));
        let sides = |pixel, half: f64| [self.shifted(pixel, -half), self.shifted(pixel, half)];
        let paint = format!(r#"fill="{}" fill-opacity="0.2" stroke="{INK}""#, self.colour());
        canvas.group(&paint, |canvas| canvas.polygon(&[sides(first, half), sides(third, -half)].concat()));
        canvas.stroked(INK, 1.0, |canvas| {
            for line in [[low, first], [third, high], sides(low, half / 2.0), sides(high, half / 2.0)] {
                canvas.line(&line);
            }
        });
        canvas.stroked(INK, 2.2, |canvas| canvas.line(&sides(median, half)));
    }

    /// Shaded on a log scale, so that a lone outlier still shows.
    fn bins(&self, canvas: &mut Canvas, size: Point, bins: &[[f64; 3]]) {
        let fullest = bins.iter().map(|bin| bin[2]).fold(2.0, f64::max);
        for &[x, y, count] in bins {
            let opacity = 0.2 + 0.75 * count.max(1.0).ln() / fullest.ln();
            let corners = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];
            let corners = corners.map(|[right, up]| self.pixel([x + right * size[0], y + up * size[1]]));
            let paint = format!(
                r#"fill="{}" fill-opacity="{opacity:.2}" shape-rendering="crispEdges""#,
                self.colour()
            );
            canvas.group(&paint, |canvas| canvas.polygon(&corners));
        }
    }

    fn rule(&self, canvas: &mut Canvas, axis: usize, value: f64) {
        let ends = [0.0, 1.0].map(|share| {
            let mut end = [self.frame.at_share(1 - axis, share); 2];
            end[axis] = self.frame.at(axis, value);
            end
        });
        canvas.stroked(self.series.map_or(INK, palette::colour), 1.0, |canvas| {
            canvas.group(r#"stroke-dasharray="4 4" opacity="0.6""#, |canvas| canvas.line(&ends));
        });
    }
}
