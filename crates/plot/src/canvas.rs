//! SVG elements. All text passes through [`escape`].

use crate::text::{FONT_SIZE, LINE};

pub const INK: &str = "currentColor";

pub type Point = [f64; 2];

#[derive(Default)]
pub struct Canvas(String);

impl Canvas {
    /// Elements that share `attributes`.
    pub fn group(&mut self, attributes: &str, draw: impl FnOnce(&mut Self)) {
        self.0 += &format!("<g {attributes}>");
        draw(self);
        self.0 += "</g>";
    }

    pub fn append(&mut self, other: &Self) {
        self.0 += &other.0;
    }

    pub fn stroked(&mut self, colour: &str, width: f64, draw: impl FnOnce(&mut Self)) {
        self.group(&format!(r#"fill="none" stroke="{colour}" stroke-width="{width}""#), draw);
    }

    pub fn line(&mut self, points: &[Point]) {
        self.through("polyline", points);
    }

    pub fn polygon(&mut self, points: &[Point]) {
        self.through("polygon", points);
    }

    fn through(&mut self, element: &str, points: &[Point]) {
        let points: Vec<String> = points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
        self.0 += &format!(r#"<{element} points="{}"/>"#, points.join(" "));
    }

    pub fn circle(&mut self, [x, y]: Point, radius: f64) {
        self.0 += &format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}"/>"#);
    }

    pub fn path(&mut self, attributes: &str, outline: &str) {
        self.0 += &format!(r#"<path {attributes} d="{outline}"/>"#);
    }

    /// One line on its baseline, in its group's size and alignment.
    pub fn word(&mut self, [x, y]: Point, text: &str) {
        self.0 += &format!(r#"<text x="{x:.1}" y="{y:.1}">{}</text>"#, escape(text));
    }

    /// Lines centred vertically on a point, then turned anticlockwise about it by `degrees`.
    pub fn text(&mut self, [x, y]: Point, anchor: &str, degrees: f64, lines: &[String]) {
        for (number, line) in lines.iter().enumerate() {
            let baseline = (number as f64 - (lines.len() - 1) as f64 / 2.0) * LINE + 0.35 * FONT_SIZE;
            let transform = format!("translate({x:.1} {y:.1}) rotate({})", 0.0 - degrees);
            self.0 += &format!(
                r#"<text transform="{transform}" y="{baseline:.1}" text-anchor="{anchor}">{}</text>"#,
                escape(line)
            );
        }
    }

    pub fn finish(self, width: f64, height: f64, title: &str) -> String {
        let (width, height) = (width.ceil(), height.ceil());
        format!(
            concat!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" "#,
                r#"role="img" aria-label="{2}" font-family="Arial, Helvetica, sans-serif" font-size="{3}" "#,
                r#"fill="{4}" stroke-linejoin="round">{5}</svg>"#
            ),
            width,
            height,
            escape(title),
            FONT_SIZE,
            INK,
            self.0
        )
    }
}

/// XML has no way to write most control characters, so they become spaces.
pub fn escape(text: &str) -> String {
    let legal = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    html_escape::encode_quoted_attribute(&legal).into_owned()
}
