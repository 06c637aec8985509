//! How series are told apart: by colour and also by shape, so that grey print works too.

use yates_protocol::plate::Paint;

use crate::canvas::{Canvas, Point};

/// Okabe and Ito's colour-blind-safe set, without the yellow and black that vanish on a background.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8a8a8a"];

pub fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

/// A well's label tells it apart, so it can have more hues. Grey is for what has none.
pub fn well(colour: Option<usize>) -> &'static str {
    const MORE: [&str; Paint::COLOURS - 6] =
        ["#7b4fd6", "#8db600", "#e0204a", "#00b5ad", "#9c6b30", "#d9cf00"];
    colour
        .and_then(|colour| COLOURS[..6].iter().chain(&MORE).nth(colour % Paint::COLOURS))
        .unwrap_or(&COLOURS[6])
}

/// Lines take a dash once the colours have run out.
pub fn dashes(series: usize) -> &'static str {
    ["none", "7 3", "2 3", "7 3 2 3"][series / COLOURS.len() % 4]
}

/// Four shapes of about equal area. With seven colours, 28 series all differ.
pub fn marker(canvas: &mut Canvas, series: usize, [x, y]: Point, radius: f64) {
    let corners: &[Point] = match series % 4 {
        0 => return canvas.circle([x, y], radius),
        1 => &[[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
        2 => &[[0.0, -1.4], [1.25, 0.8], [-1.25, 0.8]],
        _ => &[[0.0, -1.25], [1.25, 0.0], [0.0, 1.25], [-1.25, 0.0]],
    };
    canvas.polygon(&corners.iter().map(|[dx, dy]| [x + dx * radius, y + dy * radius]).collect::<Vec<_>>());
}
