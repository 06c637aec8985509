//! A profiler's panels: a row for each response, and a column for each factor.

use yates_protocol::format;
use yates_protocol::profiler::{Prediction, Profiler, Slider};

use crate::canvas::{Canvas, INK, Point};
use crate::ruler::Ruler;
use crate::text::{self, LINE};
use crate::{export, marks, palette};

const HEIGHT: f64 = 104.0;
const NARROWEST: f64 = 92.0;
const WIDEST: f64 = 240.0;
const GAP: f64 = 12.0;
const STEPS: usize = 40;

/// At these settings, laid out for a space `width` pixels wide. Its title and caption are left to the
/// surrounding document.
pub fn svg(profiler: &Profiler, settings: &[f64], width: f64) -> String {
    let (canvas, [width, height]) = draw(profiler, settings, width);
    canvas.finish(width, height, &profiler.title)
}

/// As a file of its own, with its title.
pub fn file(profiler: &Profiler, settings: &[f64]) -> String {
    export::on_paper(draw(profiler, settings, 600.0), &profiler.title, true)
}

/// What each row says at these settings.
pub fn predictions(profiler: &Profiler, settings: &[f64]) -> Vec<String> {
    rows(profiler, settings).iter().map(|row| row.heading(settings)).collect()
}

type Reader<'a> = Box<dyn Fn(&[f64]) -> Prediction + 'a>;

/// A response, or the desirability of them all.
struct Row<'a> {
    name: &'a str,
    ruler: Ruler<'a>,
    series: usize,
    read: Reader<'a>,
}

impl Row<'_> {
    fn heading(&self, settings: &[f64]) -> String {
        let Prediction { estimate, half_width } = (self.read)(settings);
        let Some(half) = half_width else { return format!("{}: {}", self.name, format::number(estimate)) };
        let [middle, low, high] = [0.0, -half, half].map(|shift| format::measured(estimate + shift, half));
        format!("{}: {middle} ({low} to {high})", self.name)
    }
}

fn rows<'a>(profiler: &'a Profiler, settings: &[f64]) -> Vec<Row<'a>> {
    let responses = profiler.surfaces.iter().map(|surface| Row {
        name: &surface.name,
        ruler: Ruler::spanning(&surface.range),
        series: 0,
        read: Box::new(|at| profiler.predict(surface, at)),
    });
    let overall = profiler.desirability(settings).map(|_| Row {
        name: "Desirability",
        ruler: Ruler::spanning(&[0.0, 1.0]),
        series: 2,
        read: Box::new(|at| Prediction {
            estimate: profiler.desirability(at).unwrap_or(0.0),
            half_width: None,
        }),
    });
    responses.chain(overall).collect()
}

fn draw(profiler: &Profiler, settings: &[f64], room: f64) -> (Canvas, Point) {
    let rows = rows(profiler, settings);
    let ticks: Vec<_> = rows.iter().map(|row| row.ruler.ticks(5)).collect();
    let left = text::widest(ticks.iter().flatten().flat_map(|(_, label)| label)) + GAP;
    let count = profiler.sliders.len().min(settings.len()).max(1);
    let bands = count.div_ceil((((room - left) / (NARROWEST + GAP)) as usize).max(1));
    let across = count.div_ceil(bands);
    let pitch = ((room - left) / across as f64).clamp(NARROWEST, WIDEST);
    let (width, mut top, mut canvas) = (room.max(left + pitch), 0.0, Canvas::default());
    let sliders: Vec<_> = profiler.sliders.iter().take(settings.len()).enumerate().collect();
    for (number, band) in sliders.chunks(across).enumerate() {
        let panel = |column: usize, top: f64| Panel {
            slider: band[column].1,
            corner: [left + pitch * column as f64, top],
            width: pitch - GAP,
        };
        for (row, ticks) in rows.iter().zip(&ticks) {
            let heading = if number == 0 { row.heading(settings) } else { row.name.into() };
            // Bold letters are about a tenth wider.
            let heading = text::wrap(&heading, 0.9 * (width - left));
            let depth = text::height(heading.len()) + GAP;
            canvas.group(r#"font-weight="bold""#, |canvas| {
                canvas.text([left, top + depth / 2.0], "start", 0.0, &heading)
            });
            top += depth;
            for (value, label) in ticks {
                let y = top + HEIGHT * (1.0 - row.ruler.share(*value));
                canvas.stroked(INK, 1.0, |canvas| canvas.line(&[[left - 4.0, y], [left, y]]));
                canvas.text([left - 7.0, y], "end", 0.0, label.as_slice());
            }
            for (column, (place, _)) in band.iter().enumerate() {
                panel(column, top).draw(&mut canvas, profiler, row, settings, *place);
            }
            top += HEIGHT;
        }
        let depths = band
            .iter()
            .enumerate()
            .map(|(column, (place, _))| panel(column, top).name_axis(&mut canvas, settings[*place]));
        top += depths.fold(0.0, f64::max);
    }
    (canvas, [width, top])
}

struct Panel<'a> {
    slider: &'a Slider,
    corner: Point,
    width: f64,
}

impl Panel<'_> {
    fn x(&self, setting: f64) -> f64 {
        let Slider { low, high, stops, .. } = self.slider;
        let inset = if stops.is_empty() { 0.0 } else { 0.5 / stops.len() as f64 };
        self.corner[0] + self.width * (inset + (1.0 - 2.0 * inset) * (setting - low) / (high - low))
    }

    fn draw(&self, canvas: &mut Canvas, profiler: &Profiler, row: &Row<'_>, settings: &[f64], place: usize) {
        let (Slider { low, high, stops, .. }, [left, top]) = (self.slider, self.corner);
        let (right, bottom, colour) = (left + self.width, top + HEIGHT, palette::colour(row.series));
        let along: Vec<f64> = match stops.len() {
            0 => (0..=STEPS).map(|step| low + (high - low) * step as f64 / STEPS as f64).collect(),
            _ => stops.iter().map(|(stop, _)| *stop).collect(),
        };
        // The estimate, and the two ends of its interval.
        let pixels = |at: &[f64]| {
            let Prediction { estimate, half_width } = (row.read)(at);
            [0.0, -1.0, 1.0].map(|side| {
                let share = row.ruler.share(estimate + side * half_width.unwrap_or(0.0));
                [self.x(at[place]), bottom - HEIGHT * share]
            })
        };
        let moved = along.iter().map(|&to| profiler.moved(settings, place, to));
        let trace: Vec<[Point; 3]> =
            moved.filter(|at| profiler.broken(at).is_none()).map(|at| pixels(&at)).collect();
        let edge = |side: usize| trace.iter().map(move |points| points[side]);
        if stops.is_empty() {
            let outline: Vec<Point> = edge(1).chain(edge(2).rev()).collect();
            canvas
                .group(&format!(r#"fill="{colour}" fill-opacity="0.2""#), |canvas| canvas.polygon(&outline));
            marks::curve(canvas, row.series, &edge(0).collect::<Vec<_>>());
        } else {
            canvas.stroked(colour, 1.6, |canvas| trace.iter().for_each(|points| canvas.line(&points[1..])));
            canvas.group(&format!(r#"fill="{colour}""#), |canvas| {
                edge(0).for_each(|it| canvas.circle(it, 3.0))
            });
        }
        let [[x, y], ..] = pixels(settings);
        canvas.stroked(INK, 1.0, |canvas| {
            canvas.group(r#"opacity="0.45""#, |canvas| {
                canvas.polygon(&[[left, top], [right, top], [right, bottom], [left, bottom]]);
                canvas.group(r#"stroke-dasharray="3 3""#, |canvas| {
                    canvas.line(&[[x, top], [x, bottom]]);
                    canvas.line(&[[left, y], [right, y]]);
                });
            });
        });
        canvas.group(&format!(r#"fill="{}""#, palette::colour(1)), |canvas| canvas.circle([x, y], 4.0));
    }

    /// The ends of the axis, the factor and its setting, below the corner. Returns how far they reach.
    fn name_axis(&self, canvas: &mut Canvas, setting: f64) -> f64 {
        let (slider, [left, top]) = (self.slider, self.corner);
        let ends = [slider.low, slider.high].map(|end| slider.label(end));
        let share = self.width / slider.stops.len() as f64;
        if slider.stops.is_empty() && ends.iter().map(|end| text::width(end)).sum::<f64>() < self.width {
            canvas.text([left, top + 0.7 * LINE], "start", 0.0, &ends[..1]);
            canvas.text([left + self.width, top + 0.7 * LINE], "end", 0.0, &ends[1..]);
        }
        let mut free = f64::NEG_INFINITY;
        for (stop, label) in &slider.stops {
            let (x, half) = (self.x(*stop), text::width(label) / 2.0);
            if 2.0 * half < share + GAP && x - half > free {
                canvas.text([x, top + 0.7 * LINE], "middle", 0.0, std::slice::from_ref(label));
                free = x + half;
            }
        }
        let lines = [
            text::wrap(&slider.name, self.width),
            text::wrap(&format!("= {}", slider.label(setting)), self.width),
        ]
        .concat();
        let depth = text::height(lines.len());
        canvas.text([left + self.width / 2.0, top + 1.3 * LINE + depth / 2.0], "middle", 0.0, &lines);
        1.6 * LINE + depth
    }
}
