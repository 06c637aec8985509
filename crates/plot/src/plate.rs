//! A plate seen from above. Every well is labelled, so colour only helps.

use yates_protocol::plate::{Paint, Plate};

use crate::canvas::{Canvas, INK, Point};
use crate::text::{self, FONT_SIZE, LINE};
use crate::{export, palette};

/// A plate cannot be laid out afresh for a narrow screen, so it is drawn at one size and scaled.
const WIDTH: f64 = 720.0;
const MARGIN: f64 = 28.0;
const RIM: f64 = 6.0;
const SWATCH: f64 = 7.0;

/// Its title and caption are left to the surrounding document.
pub fn svg(plate: &Plate) -> String {
    let (canvas, [width, height]) = draw(plate);
    canvas.finish(width, height, &plate.title)
}

/// As a file of its own, with its title.
pub fn file(plate: &Plate) -> String {
    export::on_paper(draw(plate), &plate.title, true)
}

fn draw(plate: &Plate) -> (Canvas, Point) {
    let (rows, columns) = (plate.rows.len(), plate.columns.clamp(1, 48));
    let pitch = (WIDTH - MARGIN - RIM - 2.0) / columns as f64;
    let along = |index: usize| MARGIN + pitch * (index as f64 + 0.5);
    let centre = |place: usize| [along(place % columns), along(place / columns)];
    // The wells of the densest plates are square, which also leaves more room for labels.
    let is_square = columns > 12;
    let radius = pitch * 0.46;
    let mut canvas = Canvas::default();

    let (near, right, bottom) = (MARGIN - RIM, WIDTH - 2.0, MARGIN + pitch * rows as f64 + RIM);
    canvas.stroked(INK, 1.0, |canvas| {
        let notch = near + 1.5 * RIM;
        canvas.polygon(&[[notch, near], [right, near], [right, bottom], [near, bottom], [near, notch]]);
    });
    canvas.group(r#"text-anchor="middle""#, |canvas| {
        let size = FONT_SIZE.min(pitch * 0.62);
        canvas.group(&format!(r#"font-weight="bold" font-size="{size:.1}""#), |canvas| {
            for column in 0..columns {
                canvas.word([along(column), near - 6.0], &(column + 1).to_string());
            }
            for (row, name) in plate.rows.iter().enumerate() {
                canvas.word([near / 2.0, along(row) + 0.35 * size], name);
            }
        });
        let mut is_empty = vec![true; rows * columns];
        for group in &plate.groups {
            let centres = group.wells.iter().map(|&(place, _)| {
                is_empty.get_mut(place).into_iter().for_each(|empty| *empty = false);
                centre(place)
            });
            canvas.path(&attributes(group.paint, pitch), &outlines(centres, radius, is_square));
        }
        let empty = (0..is_empty.len()).filter(|&place| is_empty[place]).map(centre);
        let faint = format!(r#"fill="none" stroke="{INK}" stroke-opacity="0.2" stroke-width="0.7""#);
        canvas.path(&faint, &outlines(empty, radius, is_square));

        let room = 2.0 * radius * if is_square { 0.96 } else { 0.84 };
        for group in &plate.groups {
            let fitting = |label: &str| {
                let widest = label.lines().map(text::width).fold(1.0, f64::max) / FONT_SIZE;
                (room / widest).min(0.8 * room / label.lines().count() as f64)
            };
            let size = group.wells.iter().map(|(_, label)| fitting(label)).fold(pitch.sqrt() * 1.8, f64::min);
            canvas.group(&format!(r#"font-size="{size:.1}""#), |canvas| {
                for (place, label) in &group.wells {
                    let [x, y] = centre(*place);
                    let top = y + size * (0.35 - 0.55 * (label.lines().count() as f64 - 1.0));
                    for (number, line) in label.lines().enumerate() {
                        canvas.word([x, top + 1.1 * size * number as f64], line);
                    }
                }
            });
        }
    });
    let height = legend(&mut canvas, plate, [near, bottom + 12.0], is_square);
    (canvas, [WIDTH, height])
}

/// In columns of equal width. Returns where it ends.
fn legend(canvas: &mut Canvas, plate: &Plate, [left, mut top]: Point, is_square: bool) -> f64 {
    const INDENT: f64 = 2.0 * SWATCH + 6.0;
    let widest = plate.legend.iter().map(|(_, name)| text::width(name)).fold(0.0, f64::max);
    let width = (widest + INDENT + 12.0).min((WIDTH - left) / 2.0);
    for entries in plate.legend.chunks(((WIDTH - left) / width) as usize) {
        let mut tallest = 1;
        for (column, (paint, name)) in entries.iter().enumerate() {
            let (x, lines) = (left + width * column as f64, text::wrap(name, width - INDENT));
            let swatch = outlines([[x + SWATCH, top + LINE / 2.0]].into_iter(), SWATCH, is_square);
            canvas.path(&attributes(*paint, 30.0), &swatch);
            canvas.text([x + INDENT, top + text::height(lines.len()) / 2.0], "start", 0.0, &lines);
            tallest = tallest.max(lines.len());
        }
        top += text::height(tallest) + 5.0;
    }
    let note = text::wrap(&plate.note, WIDTH - left);
    canvas.text([left, top + text::height(note.len()) / 2.0], "start", 0.0, &note);
    top + text::height(note.len())
}

/// Never so deep that ink on it is hard to read, on a light page or a dark one.
fn attributes(paint: Paint, pitch: f64) -> String {
    let (colour, opacity) = (palette::well(paint.colour), 0.06 + 0.0054 * f64::from(paint.depth));
    let (stroke, width) =
        if paint.is_control { (INK, (pitch / 15.0).min(2.5)) } else { (colour, (pitch / 30.0).min(1.2)) };
    format!(r#"fill="{colour}" fill-opacity="{opacity:.2}" stroke="{stroke}" stroke-width="{width:.1}""#)
}

/// One path for many wells keeps a large plate light.
fn outlines(centres: impl Iterator<Item = Point>, radius: f64, is_square: bool) -> String {
    let across = 2.0 * radius;
    let (rise, shape) = if is_square {
        (radius, format!("h{across:.1}v{across:.1}h-{across:.1}z"))
    } else {
        (0.0, format!("a1 1 0 0 0 {across:.1} 0a1 1 0 0 0 -{across:.1} 0z"))
    };
    centres.map(|[x, y]| format!("M{:.1} {:.1}{shape}", x - radius, y - rise)).collect()
}

#[cfg(test)]
mod tests {
    use yates_protocol::plate::WellGroup;

    use super::*;

    #[test]
    fn a_label_is_text_in_its_own_well() {
        let (paint, name) = (Paint { colour: Some(40), depth: 60, is_control: false }, "<b>&\"x");
        let plate = Plate {
            title: name.into(),
            caption: String::new(),
            rows: vec!["A".into(), "B".into()],
            columns: 3,
            groups: vec![WellGroup { paint, wells: vec![(5, name.into())] }],
            legend: vec![(paint, name.into())],
            note: name.into(),
        };
        for drawing in [svg(&plate), file(&plate)] {
            let document = roxmltree::Document::parse(&drawing).unwrap();
            let place = |text: &str, axis: &str| {
                let node = document.descendants().find(|it| it.text() == Some(text) && it.has_attribute("x"));
                node.unwrap().attribute(axis).unwrap().parse::<f64>().unwrap()
            };
            assert_eq!(place(name, "x"), place("3", "x"));
            assert!((place(name, "y") - place("B", "y")).abs() < 5.0);
            assert!(!drawing.contains("style"));
        }
    }
}
