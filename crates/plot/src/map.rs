//! Contours, and words at places in the plot.

use yates_protocol::figure::Contour;

use crate::canvas::{Canvas, INK, Point};
use crate::frame::Frame;
use crate::palette;
use crate::text::{self, LINE};

/// Each level adds a wash of one colour, so that higher is stronger on a light page and on a dark one.
pub fn contours(canvas: &mut Canvas, frame: &Frame<'_>, region: &[Point], levels: &[Contour]) {
    let outline = |ring: &[Point]| {
        let pixels = ring.iter().map(|&[x, y]| format!("{:.1} {:.1}", frame.at(0, x), frame.at(1, y)));
        format!("M{}z", pixels.collect::<Vec<_>>().join(" "))
    };
    let (colour, opacity) = (palette::colour(5), 0.75 / (levels.len() + 1).max(6) as f64);
    let wash =
        format!(r#"fill="{colour}" fill-opacity="{opacity:.3}" fill-rule="evenodd" stroke="{colour}""#);
    canvas.path(&wash, &outline(region));
    for level in levels {
        canvas.path(&wash, &level.rings.iter().map(|ring| outline(ring)).collect::<String>());
    }
    canvas.path(&format!(r#"fill="none" stroke="{INK}" stroke-opacity="0.6""#), &outline(region));
}

/// Earlier labels come first: one that would lie on another is left out.
pub fn labels(canvas: &mut Canvas, frame: &Frame<'_>, labels: &[(Point, String)], beside: bool) {
    const CLEAR: f64 = 8.0;
    let mut taken: Vec<(Point, f64)> = Vec::new();
    for ([x, y], label) in labels {
        let lines = text::wrap(label, frame.size[0] / 2.0);
        let ([x, y], half) = ([frame.at(0, *x), frame.at(1, *y)], text::widest(&lines) / 2.0);
        let (anchor, at, middle) = match beside {
            false => ("middle", x.min(frame.width - half).max(half), x),
            true if x - CLEAR - 2.0 * half > frame.at_share(0, 0.0) => ("end", x - CLEAR, x - CLEAR - half),
            true => ("start", x + CLEAR, x + CLEAR + half),
        };
        let overlaps = |([left, up], other): &(Point, f64)| {
            (left - middle).abs() < half + other && (up - y).abs() < 0.75 * LINE
        };
        if !taken.iter().any(overlaps) {
            taken.push(([middle, y], half));
            canvas.text([at, y], anchor, 0.0, &lines);
        }
    }
}
