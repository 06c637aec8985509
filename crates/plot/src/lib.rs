//! Draws a [`Figure`] as SVG, and a project as an HTML report.
//!
//! Ink is `currentColor` and there is no background, so one drawing serves light and dark themes.
//! Only presentation attributes are used, which a strict Content-Security-Policy allows.

mod canvas;
pub mod diagram;
pub mod export;
mod frame;
mod legend;
mod map;
mod marks;
mod palette;
pub mod plate;
pub mod profiler;
pub mod report;
mod ruler;
mod spread;
#[cfg(test)]
mod tests;
mod text;
mod ticks;

use yates_protocol::Figure;

use crate::canvas::Canvas;
use crate::frame::Frame;

/// The figure laid out for a space `width` pixels wide. Its title and caption are left to the
/// surrounding document, as in a journal.
pub fn svg(figure: &Figure, width: f64) -> String {
    let (canvas, [width, height]) = draw(figure, width);
    canvas.finish(width, height, &figure.title)
}

fn draw(figure: &Figure, width: f64) -> (Canvas, [f64; 2]) {
    let mut canvas = Canvas::default();
    let frame = Frame::new(figure, width);
    frame.draw(&mut canvas);
    marks::draw(figure, &frame, &mut canvas);
    (canvas, [frame.width, frame.height])
}
