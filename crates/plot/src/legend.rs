//! The key to the series, in rows above the plot.

use yates_protocol::Figure;
use yates_protocol::figure::Mark;

use crate::canvas::{Canvas, Point};
use crate::{palette, text};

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
            let mut layers = figure.layers.iter().filter(|layer| layer.series == Some(series));
            let has_line = layers.any(|layer| matches!(layer.mark, Mark::Line(_) | Mark::Steps(_)));
            entries.push(Entry { corner, lines, has_line });
            corner[0] += width + GAP;
        }
        Self { entries, height }
    }

    pub fn draw(&self, canvas: &mut Canvas, [left, top]: Point) {
        for (series, entry) in self.entries.iter().enumerate() {
            let x = left + entry.corner[0];
            let y = top + entry.corner[1] + text::height(entry.lines.len().max(1)) / 2.0;
            let colour = palette::colour(series);
            if entry.has_line {
                crate::marks::curve(canvas, series, &[[x, y], [x + 20.0, y]]);
            }
            canvas.group(&format!(r#"fill="{colour}""#), |canvas| {
                palette::marker(canvas, series, [x + if entry.has_line { 10.0 } else { 15.0 }, y], 4.0);
            });
            canvas.text([x + KEY_WIDTH, y], "start", 0.0, &entry.lines);
        }
    }
}
