//! The axes, their labels and the legend, with margins sized to fit them.

use yates_protocol::Figure;
use yates_protocol::figure::Scale;

use crate::canvas::{Canvas, INK, Point};
use crate::legend::Legend;
use crate::ruler::{BREAK, Ruler};
use crate::text::{self, LINE};
use crate::ticks::Tick;

const EDGE: f64 = 8.0;
const TICK: f64 = 5.0;
/// From an axis to its tick labels, and from those to its title.
const GAP: f64 = 9.0;
const NARROWEST_PLOT: f64 = 140.0;
/// A longer label stands upright, since slanted it would need too wide a margin.
const LONGEST_SLANTED: f64 = 110.0;

pub struct Frame<'a> {
    pub rulers: [Ruler<'a>; 2],
    /// The top left corner of the plotting area, and its size.
    corner: Point,
    pub size: Point,
    pub width: f64,
    pub height: f64,
    labels: [Labels; 2],
    titles: [Vec<String>; 2],
    legend: Legend,
    has_axes: bool,
}

/// An axis's ticks, with each label broken into lines.
struct Labels {
    ticks: Vec<(f64, Option<Vec<String>>)>,
    degrees: f64,
}

impl Labels {
    fn new(ticks: &[Tick], room: f64, degrees: f64) -> Self {
        let wrapped = |(value, label): &Tick| (*value, label.as_ref().map(|label| text::wrap(label, room)));
        Self { ticks: ticks.iter().map(wrapped).collect(), degrees }
    }

    /// Level if the words fit their category, else slanted, else upright.
    fn for_categories(ticks: &[Tick], band: f64) -> Self {
        let mut words = ticks.iter().flat_map(|(_, label)| label).flat_map(|label| text::words(label));
        let level = Self::new(ticks, band - GAP, 0.0);
        if words.all(|word| text::width(word.trim_end()) <= band - GAP) && level.tallest() <= text::height(3)
        {
            return level;
        }
        let slanted = Self::new(ticks, f64::INFINITY, 45.0);
        let fits = slanted.widest() <= LONGEST_SLANTED && band >= 1.8 * LINE;
        if fits { slanted } else { Self::new(ticks, 1.5 * LONGEST_SLANTED, 90.0) }
    }

    fn all(&self) -> impl Iterator<Item = &Vec<String>> {
        self.ticks.iter().flat_map(|(_, lines)| lines)
    }

    fn widest(&self) -> f64 {
        text::widest(self.all().flatten())
    }

    fn tallest(&self) -> f64 {
        text::height(self.all().map(Vec::len).max().unwrap_or(0))
    }

    /// How far labels reach below a horizontal axis.
    fn depth(&self) -> f64 {
        let (sin, cos) = self.degrees.to_radians().sin_cos();
        self.widest() * sin + self.tallest() * cos
    }

    /// Keeps every so-many-th label, as few apart as leaves each the `room` that it needs.
    fn thin(&mut self, pixels: impl Fn(f64) -> f64, room: f64) {
        let mut labelled: Vec<_> = self.ticks.iter_mut().filter(|(_, lines)| lines.is_some()).collect();
        let is_clear = |stride: &usize| {
            let places: Vec<f64> =
                labelled.iter().step_by(*stride).map(|(value, _)| pixels(*value)).collect();
            places.windows(2).all(|pair| pair[1] - pair[0] >= room - 1e-6)
        };
        let stride = (1..=labelled.len()).find(is_clear).unwrap_or(1);
        labelled
            .iter_mut()
            .enumerate()
            .filter(|(at, _)| at % stride != 0)
            .for_each(|(_, tick)| tick.1 = None);
    }
}

impl<'a> Frame<'a> {
    pub fn new(figure: &'a Figure, room: f64) -> Self {
        let rulers = Ruler::pair(figure);
        let [x, y] = &rulers;
        if let (Scale::Hidden, Ruler::Linear { low, high }, Ruler::Linear { low: bottom, high: top }) =
            (&figure.x.scale, x, y)
        {
            let shape = ((top - bottom) / (high - low)).clamp(0.2, 2.0);
            return Self::without_axes(figure, rulers, room, shape);
        }
        let series = figure.series.len() as f64;

        let y_room = if y.categories().is_some() { (0.36 * room).max(80.0) } else { f64::INFINITY };
        let mut y_labels = Labels::new(&y.ticks(7), y_room, 0.0);
        let plot_height = match y.categories() {
            Some(names) => (names.len() as f64 * (y_labels.tallest().max(12.0 * series) + 12.0)).max(110.0),
            None => (0.55 * room).clamp(210.0, 290.0),
        };
        y_labels.thin(|value| y.share(value) * plot_height, y_labels.tallest());
        let y_title = text::wrap(&figure.y.label, plot_height);
        let beside = EDGE + text::height(y_title.len()) + y_labels.widest() + 2.0 * GAP;

        let fit = |margins: f64| (room - margins).max(NARROWEST_PLOT);
        let (mut x_labels, left, right, plot_width);
        if let Some(names) = x.categories() {
            let count = names.len().max(1) as f64;
            let natural = (count * f64::max(150.0, 55.0 * series)).max(220.0);
            x_labels = Labels::for_categories(&x.ticks(0), fit(beside + EDGE).min(natural) / count);
            let overhang = if x_labels.degrees == 45.0 { x_labels.depth() } else { x_labels.tallest() / 2.0 };
            left = if x_labels.degrees == 0.0 { beside } else { beside.max(EDGE + overhang) };
            right = if x_labels.degrees == 90.0 { EDGE.max(overhang) } else { EDGE };
            plot_width = fit(left + right).min(natural);
        } else {
            let most = ((fit(beside) / 60.0) as usize).clamp(5, 9);
            let labels = |most| Labels::new(&x.ticks(most), f64::INFINITY, 0.0);
            let is_roomy =
                |labels: &Labels| labels.all().count() as f64 * (labels.widest() + 20.0) < fit(beside);
            x_labels = Some(labels(most)).filter(is_roomy).unwrap_or_else(|| labels(5));
            right = EDGE.max(x_labels.widest() / 2.0);
            left = beside.max(right);
            plot_width = fit(left + right);
        }
        let label_room = match x_labels.degrees {
            0.0 => x_labels.widest() + GAP / 2.0,
            degrees => x_labels.tallest() / degrees.to_radians().sin(),
        };
        x_labels.thin(|value| x.share(value) * plot_width, label_room);

        let x_title = text::wrap(&figure.x.label, plot_width);
        let legend = Legend::new(figure, plot_width);
        let top = 2.0 * EDGE + legend.height;
        let below = x_labels.depth() + text::height(x_title.len()) + 2.0 * GAP + EDGE / 2.0;
        Self {
            corner: [left, top],
            size: [plot_width, plot_height],
            width: left + plot_width + right,
            height: top + plot_height + below,
            labels: [x_labels, y_labels],
            titles: [x_title, y_title],
            legend,
            rulers,
            has_axes: true,
        }
    }

    /// `shape` is the height over the width.
    fn without_axes(figure: &Figure, rulers: [Ruler<'a>; 2], room: f64, shape: f64) -> Self {
        let width = room.clamp(NARROWEST_PLOT, 480.0);
        let legend = Legend::new(figure, width);
        let (top, size) = (EDGE + legend.height, [width - 2.0 * EDGE, (width - 2.0 * EDGE) * shape]);
        Self {
            corner: [EDGE, top],
            size,
            width,
            height: top + size[1] + EDGE,
            labels: [0, 1].map(|_| Labels::new(&[], 0.0, 0.0)),
            titles: Default::default(),
            legend,
            rulers,
            has_axes: false,
        }
    }

    /// The pixel at a share of an axis. Numbers rise up the y axis, but categories read downwards.
    pub fn at_share(&self, axis: usize, share: f64) -> f64 {
        let rises = axis == 1 && self.rulers[1].categories().is_none();
        self.corner[axis] + self.size[axis] * if rises { 1.0 - share } else { share }
    }

    pub fn at(&self, axis: usize, value: f64) -> f64 {
        self.at_share(axis, self.rulers[axis].share(value))
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let [left, top] = self.corner;
        let bottom = top + self.size[1];
        self.legend.draw(canvas, [left, EDGE / 2.0]);
        if !self.has_axes {
            return;
        }
        self.draw_axis(canvas, 0, |along, out| [along, bottom + out]);
        self.draw_axis(canvas, 1, |along, out| [left - out, along]);
        let [x_depth, y_depth] = [0, 1].map(|axis| text::height(self.titles[axis].len()) / 2.0 + 2.0 * GAP);
        let x_title = [self.at_share(0, 0.5), bottom + self.labels[0].depth() + x_depth];
        let y_title = [left - self.labels[1].widest() - y_depth, self.at_share(1, 0.5)];
        canvas.text(x_title, "middle", 0.0, &self.titles[0]);
        canvas.text(y_title, "middle", 90.0, &self.titles[1]);
    }

    /// `point` takes a pixel along the axis and a distance out from it.
    fn draw_axis(&self, canvas: &mut Canvas, axis: usize, point: impl Fn(f64, f64) -> Point) {
        let Labels { ticks, degrees } = &self.labels[axis];
        let on_axis = |share| point(self.at_share(axis, share), 0.0);
        canvas.stroked(INK, 1.0, |canvas| {
            if self.rulers[axis].has_break() {
                canvas.line(&[on_axis(0.0), on_axis(BREAK[0])]);
                canvas.line(&[on_axis(BREAK[1]), on_axis(1.0)]);
                for along in BREAK.map(|share| self.at_share(axis, share)) {
                    canvas.line(&[point(along - 2.0, TICK), point(along + 2.0, -TICK)]);
                }
            } else {
                canvas.line(&[on_axis(0.0), on_axis(1.0)]);
            }
            for (value, lines) in ticks {
                let (along, length) =
                    (self.at(axis, *value), if lines.is_some() { TICK } else { TICK / 2.0 });
                canvas.line(&[point(along, 0.0), point(along, length)]);
            }
        });
        for (value, lines) in ticks {
            let Some(lines) = lines else { continue };
            let (anchor, out) = match (axis, degrees) {
                (0, 0.0) => ("middle", GAP + text::height(lines.len()) / 2.0),
                (0, 45.0) => ("end", GAP + LINE / 4.0),
                _ => ("end", GAP),
            };
            canvas.text(point(self.at(axis, *value), out), anchor, *degrees, lines);
        }
    }
}
