//! The key to the series, in rows above the plot.

use yates_protocol::Figure;
use yates_protocol::figure::Mark;

use crate::canvas::{Canvas, Point};
use crate::{marks, palette, text};

const KEY_WIDTH: f64 = 26.0;
const GAP: f64 = 14.0;

pub struct Legend {
    entries: Vec<Entry>,
    pub height: f64,
}

struct Entry {
    corner: Point,
    lines: Vec<String>,
    has_line: bool,
    has_marker: bool,
    /// The paint of its bars, if it has any.
    bars: Option<String>,
}

impl Legend {
    pub fn new(figure: &Figure, room: f64) -> Self {
        let (mut corner, mut height) = ([0.0, 0.0], 0.0);
        let mut entries = Vec::new();
        for (series, name) in figure.series.iter().enumerate() {
            let lines = text::wrap(name, room - KEY_WIDTH);
            let width = KEY_WIDTH + text::widest(&lines);
            if corner[0] + width > room {
                corner = [0.0, height];
            }
            height = f64::max(height, corner[1] + text::height(lines.len().max(1)) + 4.0);
            let has = |is_kind: fn(&Mark) -> bool| {
                figure.layers.iter().any(|layer| layer.series == Some(series) && is_kind(&layer.mark))
            };
            entries.push(Entry {
                corner,
                lines,
                has_line: has(|mark| matches!(mark, Mark::Line(_) | Mark::Steps(_))),
                has_marker: !has(|mark| matches!(mark, Mark::Steps(_) | Mark::Bars(_))),
                bars: has(|mark| matches!(mark, Mark::Bars(_))).then(|| marks::bar_paint(figure, series)),
            });
            corner[0] += width + GAP;
        }
        Self { entries, height }
    }

    pub fn draw(&self, canvas: &mut Canvas, [left, top]: Point) {
        for (series, entry) in self.entries.iter().enumerate() {
            let x = left + entry.corner[0];
            let y = top + entry.corner[1] + text::height(entry.lines.len().max(1)) / 2.0;
            if entry.has_line {
                marks::curve(canvas, series, &[[x, y], [x + 20.0, y]]);
            }
            if let Some(paint) = &entry.bars {
                let corners = [[9.0, -5.0], [20.0, -5.0], [20.0, 5.0], [9.0, 5.0]];
                let swatch = corners.map(|[right, down]| [x + right, y + down]);
                canvas.group(paint, |canvas| canvas.polygon(&swatch));
            }
            if entry.has_marker {
                canvas.group(&format!(r#"fill="{}""#, palette::colour(series)), |canvas| {
                    palette::marker(canvas, series, [x + if entry.has_line { 10.0 } else { 15.0 }, y], 4.0);
                });
            }
            canvas.text([x + KEY_WIDTH, y], "start", 0.0, &entry.lines);
        }
    }
}
