//! A map of each response over two factors, or over a triangle of three components.

use contour::ContourBuilder;
use yates_design::doe::{Space, tidy};
use yates_protocol::{
    Figure, Profiler,
    figure::{Axis, Contour, Mark, PointStyle, Scale},
    profiler::Surface,
};
use yates_stats::descriptive::range;

use super::{Output, words::some};
use crate::present::figures::round_step;

type Point = [f64; 2];

const GRID: usize = 41;
const LEVELS: f64 = 8.0;
/// The height of a triangle whose sides are 1.
const APEX: f64 = 0.866_025_403_784_438_6;

/// A plane through the profiler's start. Its coordinates are the coded settings of two factors, or a place in the triangle.
struct Slice<'a> {
    space: &'a Space,
    start: Vec<f64>,
    factors: Vec<usize>,
}

pub fn figures(output: &Output, profiler: &Profiler) -> Vec<Figure> {
    let space = output.design.space();
    let figure = |surface: &Surface| {
        let slice = Slice::new(space, profiler, surface)?;
        let region = slice.region();
        let height = |place: Point| profiler.estimate(surface, &slice.settings(place));
        let (levels, labels) = trace(&region, height, |place| slice.drawn(place))?;
        let mut figure = slice.frame(profiler, &surface.name);
        figure
            .add(None, Mark::Contours { region: region.iter().map(|&it| slice.drawn(it)).collect(), levels });
        figure.add(None, Mark::Labels { labels, beside: false });
        let analysis = output.analyses().find(|it| it.response == surface.name)?;
        let runs = analysis.rows.iter().map(|&row| space.code(&output.design.runs[row].settings));
        let mut points: Vec<Point> = runs.filter_map(|run| slice.place_of(&run)).collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
        points.dedup();
        figure.series.push("Runs".into());
        figure.add(Some(0), Mark::Points { points, style: PointStyle::Bold });
        if output.best.is_some() {
            figure.series.push("Best settings".into());
            figure.add(
                Some(1),
                Mark::Points {
                    points: Vec::from_iter(slice.place_of(&slice.start)),
                    style: PointStyle::Bold,
                },
            );
        }
        Some(figure)
    };
    profiler.surfaces.iter().filter_map(figure).collect()
}

impl<'a> Slice<'a> {
    /// Over the factors with the largest coefficients, or the components with the largest shares.
    fn new(space: &'a Space, profiler: &Profiler, surface: &Surface) -> Option<Self> {
        let start = space.code(&profiler.start);
        let weight = |factor: usize| {
            let own = surface
                .columns
                .iter()
                .zip(&surface.coefficients)
                .filter(|(parts, _)| parts.iter().any(|it| it.0 == factor));
            if space.is_mixture() { 1.0 + start[factor] } else { own.map(|(_, it)| it.abs()).sum() }
        };
        let mut factors: Vec<usize> =
            (0..start.len()).filter(|&it| space.factors[it].bounds().is_some() && weight(it) > 0.0).collect();
        factors.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
        let mut factors = factors.get(..if space.is_mixture() { 3 } else { 2 })?.to_vec();
        factors.sort_unstable();
        Some(Self { space, start, factors })
    }

    /// What the three components of a triangle have to share.
    fn total(&self) -> f64 {
        self.factors.iter().map(|&it| self.start[it]).sum()
    }

    fn coded(&self, [x, y]: Point) -> Vec<f64> {
        let shares =
            [y / APEX, 1.0 - x - y / APEX / 2.0, x - y / APEX / 2.0].map(|share| share * self.total());
        let (mut coded, own) =
            (self.start.clone(), if self.space.is_mixture() { shares } else { [x, y, 0.0] });
        self.factors.iter().zip(own).for_each(|(&factor, setting)| coded[factor] = setting);
        coded
    }

    fn natural(&self, factor: usize, coded: f64) -> f64 {
        let (origin, step) = self.space.origin_and_step(factor);
        origin + step * coded
    }

    fn settings(&self, place: Point) -> Vec<f64> {
        self.coded(place).into_iter().enumerate().map(|(factor, coded)| self.natural(factor, coded)).collect()
    }

    /// On the figure's axes, and with no more digits than it can show.
    fn drawn(&self, place: Point) -> Point {
        let place = place.map(|it| (it * 1e4).round() / 1e4);
        if self.space.is_mixture() {
            place
        } else {
            [0, 1].map(|axis| tidy(self.natural(self.factors[axis], place[axis]), 0.0))
        }
    }

    /// Where a run is drawn. A blend that has other shares of the other components is not.
    fn place_of(&self, coded: &[f64]) -> Option<Point> {
        let own = |axis: usize| coded[self.factors[axis]];
        if !self.space.is_mixture() {
            return Some(self.drawn([own(0), own(1)]));
        }
        let is_in_plane = (0..coded.len())
            .all(|it| self.factors.contains(&it) || (coded[it] - self.start[it]).abs() < 0.01);
        is_in_plane.then(|| self.drawn([own(2) + own(0) / 2.0, own(0) * APEX].map(|it| it / self.total())))
    }

    fn outline(&self) -> Vec<Point> {
        match self.space.is_mixture() {
            true => vec![[0.5, APEX], [0.0, 0.0], [1.0, 0.0]],
            false => vec![[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]],
        }
    }

    /// The part of the outline that the bounds and constraints allow.
    fn region(&self) -> Vec<Point> {
        let bounded = self.factors.iter().fold(self.outline(), |region, &it| {
            clipped(&region, |place| self.coded(place)[it] - self.space.coded_bounds(it).1)
        });
        self.space
            .constraints
            .iter()
            .fold(bounded, |region, it| clipped(&region, |place| it.excess(&self.coded(place))))
    }

    /// The axes, or the triangle with its corners named.
    fn frame(&self, profiler: &Profiler, response: &str) -> Figure {
        let held = profiler
            .sliders
            .iter()
            .zip(&profiler.start)
            .enumerate()
            .filter(|(place, _)| !self.factors.contains(place));
        let held =
            some(held.map(|(_, (slider, &setting))| format!("{} = {}", slider.name, slider.label(setting))));
        let mut caption = format!(
            "The model's prediction{}{held}. A stronger colour is higher.",
            if held.is_empty() { "" } else { " at " }
        );
        if !held.is_empty() && !self.space.is_mixture() {
            caption += " Runs are shown whatever their other settings.";
        }
        if self.region() != self.outline() {
            caption += " Settings that are not allowed are left blank.";
        }
        let axis = |axis: usize| match self.space.is_mixture() {
            true => Axis { label: String::new(), scale: Scale::Hidden },
            false => Axis::linear(&self.space.factors[self.factors[axis]].name),
        };
        let mut figure = Figure::new(format!("Contours of {response}"), caption, axis(0), axis(1));
        let outline = self.outline();
        figure
            .add(None, Mark::Guide(outline.iter().chain(&outline[..1]).map(|&it| self.drawn(it)).collect()));
        if self.space.is_mixture() {
            let corner = |(&factor, [x, y]): (&usize, Point)| {
                let slider = &profiler.sliders[factor];
                (
                    [x, if y > 0.0 { y + 0.06 } else { -0.06 }],
                    format!("{} = {}", slider.name, slider.label(self.natural(factor, self.total()))),
                )
            };
            figure.add(
                None,
                Mark::Labels {
                    labels: self.factors.iter().zip(outline).map(corner).collect(),
                    beside: false,
                },
            );
        }
        figure
    }
}

fn edges(polygon: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
}

/// The part of a convex polygon where a linear function is not above zero.
fn clipped(polygon: &[Point], excess: impl Fn(Point) -> f64) -> Vec<Point> {
    let kept = |(from, to): (Point, Point)| {
        let [here, there] = [from, to].map(|it| excess(it) - 1e-9);
        [
            (here <= 0.0).then_some(from),
            (here * there < 0.0).then(|| between(from, to, here / (here - there))),
        ]
    };
    edges(polygon).flat_map(kept).flatten().collect()
}

type Traced = (Vec<Contour>, Vec<(Point, String)>);

/// The contours at round levels, and a place for each one's label. `None` if the region or the surface is flat.
///
/// Each row of the grid is stretched across the convex region, so that the contours end exactly on its edge.
fn trace(region: &[Point], height: impl Fn(Point) -> f64, drawn: impl Fn(Point) -> Point) -> Option<Traced> {
    let mut rows: Vec<f64> = region.iter().map(|it| it[1]).collect();
    let (bottom, top) = Some(range(&rows)).filter(|(bottom, top)| top - bottom > 1e-3)?;
    rows.extend((1..GRID - 1).map(|row| bottom + (top - bottom) * row as f64 / (GRID - 1) as f64));
    rows.sort_by(f64::total_cmp);
    rows.dedup();
    let across = |&y: &f64| {
        let crossed =
            edges(region).filter(|(from, to)| from[1] != to[1] && (from[1] - y) * (to[1] - y) <= 0.0);
        let (left, right) = range(
            &crossed
                .map(|(from, to)| between(from, to, (y - from[1]) / (to[1] - from[1]))[0])
                .collect::<Vec<_>>(),
        );
        [[left, y], [right, y]]
    };
    let ends: Vec<[Point; 2]> = rows.iter().map(across).collect();
    let last = [(GRID - 1) as f64, (rows.len() - 1) as f64];
    let place = |[column, row]: Point| {
        let [below, above] = [row.floor(), row.ceil()]
            .map(|row| between(ends[row as usize][0], ends[row as usize][1], column / last[0]));
        between(below, above, row.fract())
    };
    let values: Vec<f64> =
        (0..GRID * rows.len()).map(|at| height(place([(at % GRID) as f64, (at / GRID) as f64]))).collect();
    let (low, high) = Some(range(&values)).filter(|(low, high)| high - low > 1e-10 * high.abs())?;
    let step = round_step((high - low) / LEVELS);
    let multiples = (low / step + 0.01).ceil() as i64..=(high / step - 0.01).floor() as i64;
    let levels: Vec<f64> = multiples.map(|it| tidy(it as f64 * step, step)).collect();

    let (mut contours, mut labels) = (Vec::new(), Vec::new());
    for line in ContourBuilder::new(GRID, rows.len(), true).lines(&values, &levels).ok()? {
        // The library counts from the corner of the first cell, and not from its middle.
        let on_grid = |x: f64, y: f64| [(x - 0.5).clamp(0.0, last[0]), (y - 0.5).clamp(0.0, last[1])];
        let rings: Vec<Vec<Point>> = line
            .geometry()
            .iter()
            .map(|ring| ring.coords().map(|it| on_grid(it.x, it.y)).collect())
            .collect();
        let is_inside = |it: &Point| (0..2).all(|axis| it[axis] > 2.0 && it[axis] < last[axis] - 2.0);
        for stretch in
            rings.iter().flat_map(|ring| ring.split(|it| !is_inside(it))).filter(|it| it.len() >= 8)
        {
            labels.push((
                drawn(place(stretch[2 * stretch.len() / 5])),
                yates_table::number_label(line.threshold()),
            ));
        }
        let rings =
            rings.into_iter().map(|ring| ring.into_iter().map(|it| drawn(place(it))).collect()).collect();
        contours.push(Contour { level: line.threshold(), rings });
    }
    Some((contours, labels))
}
