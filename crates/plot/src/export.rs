//! A figure as a file of its own: black on white, whatever the page's theme.

use yates_protocol::{Block, Figure};

use crate::canvas::{Canvas, INK, Point};
use crate::text;

/// 159 mm, which fits between the margins of a page.
const WIDTH: f64 = 600.0;
const MARGIN: f64 = 8.0;
/// How many of a PNG's pixels, at 300 to the inch, stand for one of the drawing's, at 96.
pub const PNG_SCALE: f64 = 300.0 / 96.0;

/// A journal sets the title in the legend, but a slide needs it in the picture.
pub fn svg(figure: &Figure, with_title: bool) -> String {
    on_paper(crate::draw(figure, WIDTH), &figure.title, with_title)
}

/// The file for a block that is drawn.
pub fn block(block: &Block) -> Option<String> {
    match block {
        Block::Figure(figure) => Some(svg(figure, true)),
        Block::Diagram(diagram) => Some(crate::diagram::svg(diagram, WIDTH)),
        Block::Plate(plate) => Some(crate::plate::file(plate)),
        Block::Profiler(profiler) => Some(crate::profiler::file(profiler, &profiler.start)),
        Block::Table(_) | Block::RunSheet(_) => None,
    }
}

pub(crate) fn on_paper((drawing, [width, height]): (Canvas, Point), name: &str, with_title: bool) -> String {
    // Bold letters are about a tenth wider.
    let title = if with_title { text::wrap(name, 0.9 * (width - MARGIN)) } else { Vec::new() };
    let top = if title.is_empty() { 0.0 } else { text::height(title.len()) + 2.0 * MARGIN };
    let mut canvas = Canvas::default();
    canvas.group(r##"fill="#fff""##, |canvas| {
        let [right, bottom] = [width, top + height].map(f64::ceil);
        canvas.polygon(&[[0.0, 0.0], [right, 0.0], [right, bottom], [0.0, bottom]]);
    });
    canvas.group(r#"font-weight="bold""#, |canvas| {
        canvas.text([width / 2.0, top / 2.0], "middle", 0.0, &title)
    });
    canvas.group(&format!(r#"transform="translate(0 {top})""#), |canvas| canvas.append(&drawing));
    // Drawing programs differ on what the current colour is. A user's quotes are escaped, so none match.
    canvas.finish(width, top + height, name).replace(&format!("\"{INK}\""), "\"#000\"")
}

/// Marks a PNG as 300 dpi, in place of any resolution that it states. `None` if it is cut short.
pub fn at_300_dpi(png: &[u8]) -> Option<Vec<u8>> {
    /// Its length, its name, 11,811 pixels to the metre each way, and its checksum.
    const RESOLUTION: &[u8] = b"\0\0\0\x09pHYs\0\0\x2e\x23\0\0\x2e\x23\x01\x78\xa5\x3f\x76";
    let (signature, mut rest) = png.split_at_checked(8)?;
    let mut marked = signature.to_vec();
    while !rest.is_empty() {
        let length = u32::from_be_bytes(*rest.first_chunk()?) as usize;
        let chunk = rest.split_off(..length.checked_add(12)?)?;
        match &chunk[4..8] {
            b"IHDR" => marked.extend([chunk, RESOLUTION].concat()),
            b"pHYs" => {}
            _ => marked.extend(chunk),
        }
    }
    Some(marked)
}

#[cfg(test)]
mod tests {
    use super::at_300_dpi;

    #[test]
    fn a_png_states_one_resolution_right_after_its_header() {
        let chunk = |name: &str| format!("\0\0\0\x02{name}..sums");
        let png = format!("_PNG____{}{}{}", chunk("IHDR"), chunk("pHYs"), chunk("IDAT"));
        let marked = at_300_dpi(png.as_bytes()).unwrap();
        assert_eq!(&marked[26..34], [*b"pHYs", 11_811_u32.to_be_bytes()].concat());
        assert_eq!(&marked[43..], chunk("IDAT").as_bytes());
        assert_eq!(at_300_dpi(&png.as_bytes()[..30]), None);
    }
}
