//! Boxes in levels, with an arrow from each to those that it holds.

use yates_protocol::{Diagram, DiagramNode};

use crate::canvas::{Canvas, INK, Point};
use crate::{palette, text};

const PADDING: f64 = 10.0;
const NARROWEST_BOX: f64 = 120.0;
const WIDEST_BOX: f64 = 320.0;
const BETWEEN_BOXES: f64 = 14.0;
const BETWEEN_LEVELS: f64 = 32.0;
/// Between the lanes on the left, in which links pass the levels that they skip.
const LANE: f64 = 9.0;
/// Bold letters are about a tenth wider.
const BOLD: f64 = 1.1;

/// As [`crate::svg`].
pub fn svg(diagram: &Diagram, width: f64) -> String {
    let links: Vec<[usize; 2]> = (diagram.nodes.iter().enumerate())
        .flat_map(|(child, node)| node.parents.iter().map(move |&parent| [parent, child]))
        .filter(|[parent, child]| parent < child)
        .collect();
    let levels = levels(diagram.nodes.len(), &links);
    let skips = |&[parent, child]: &[usize; 2]| levels[child] > levels[parent] + 1;
    let margin = 1.0 + LANE * links.iter().filter(|link| skips(link)).count() as f64;
    let rows: Vec<Vec<usize>> = (0..levels.iter().max().map_or(0, |last| last + 1))
        .map(|level| (0..levels.len()).filter(|&node| levels[node] == level).collect())
        .collect();

    let room = |count: usize| (width - 2.0 * margin + BETWEEN_BOXES) / count as f64 - BETWEEN_BOXES;
    let mut boxes: Vec<NodeBox> = (diagram.nodes.iter().zip(&levels))
        .map(|(node, &level)| NodeBox::new(node, room(rows[level].len()).clamp(NARROWEST_BOX, WIDEST_BOX)))
        .collect();
    let row_width = |row: &[usize], boxes: &[NodeBox]| {
        row.iter().map(|&node| boxes[node].width + BETWEEN_BOXES).sum::<f64>() - BETWEEN_BOXES
    };
    let widest = rows.iter().map(|row| row_width(row, &boxes)).fold(0.0, f64::max);
    let mut top = 1.0;
    for row in &rows {
        let mut left = margin + (widest - row_width(row, &boxes)) / 2.0;
        let height = row.iter().map(|&node| boxes[node].height).fold(0.0, f64::max);
        for &node in row {
            (boxes[node].corner, boxes[node].height) = ([left, top], height);
            left += boxes[node].width + BETWEEN_BOXES;
        }
        top += height + BETWEEN_LEVELS;
    }

    let (mut canvas, mut lane) = (Canvas::default(), 1.0);
    for link in &links {
        let [parent, child] = link.map(|node| &boxes[node]);
        let ([x, y], end) = (parent.top(), child.top());
        let (start, turn) = ([x, y + parent.height], end[1] - 0.5 * BETWEEN_LEVELS);
        let mut path = vec![start, [x, turn], [end[0], turn], end];
        if skips(link) {
            let out = start[1] + 0.25 * BETWEEN_LEVELS;
            path.splice(1..2, [[x, out], [lane, out], [lane, turn]]);
            lane += LANE;
        }
        canvas.stroked(INK, 1.2, |canvas| canvas.line(&path));
        canvas.polygon(&[end, [end[0] - 4.0, end[1] - 8.0], [end[0] + 4.0, end[1] - 8.0]]);
    }
    boxes.iter().for_each(|shown| shown.draw(&mut canvas));
    canvas.finish(widest + 2.0 * margin, (top - BETWEEN_LEVELS).max(0.0) + 1.0, &spoken(diagram, &links))
}

/// Each box lies below all its parents, and as close above its children as it can.
fn levels(count: usize, links: &[[usize; 2]]) -> Vec<usize> {
    let mut levels = vec![0; count];
    links.iter().for_each(|&[parent, child]| levels[child] = levels[child].max(levels[parent] + 1));
    for node in (0..count).rev() {
        let highest_child = links.iter().filter(|link| link[0] == node).map(|link| levels[link[1]]).min();
        levels[node] = highest_child.map_or(levels[node], |level| level - 1);
    }
    levels
}

fn notes(node: &DiagramNode) -> impl Iterator<Item = String> {
    let measured = (!node.measured.is_empty()).then(|| format!("Measured: {}", node.measured.join(", ")));
    node.applied.iter().map(|treatment| format!("Gets {treatment}")).chain(measured)
}

/// What a screen reader says in place of the picture.
fn spoken(diagram: &Diagram, links: &[[usize; 2]]) -> String {
    let sentences = diagram.nodes.iter().enumerate().flat_map(|(child, node)| {
        let holders = links.iter().filter(|link| link[1] == child).map(|link| &diagram.nodes[link[0]].label);
        let within: String = holders.map(|label| format!(", within {label}")).collect();
        [format!("{}{within}: {}", node.label, node.detail)].into_iter().chain(notes(node))
    });
    [diagram.title.clone()].into_iter().chain(sentences).collect::<Vec<_>>().join(". ")
}

struct NodeBox {
    corner: Point,
    width: f64,
    height: f64,
    label: Vec<String>,
    detail: Vec<String>,
    notes: Vec<String>,
    stands_out: bool,
}

impl NodeBox {
    fn new(node: &DiagramNode, width: f64) -> Self {
        let room = width - 2.0 * PADDING;
        let (label, detail) = (text::wrap(&node.label, room / BOLD), text::wrap(&node.detail, room));
        let notes: Vec<String> = notes(node).flat_map(|note| text::wrap(&note, room)).collect();
        let gap = if notes.is_empty() { 0.0 } else { PADDING };
        let height = text::height(label.len() + detail.len() + notes.len()) + gap + 2.0 * PADDING;
        Self { corner: [0.0; 2], width, height, label, detail, notes, stands_out: !node.applied.is_empty() }
    }

    fn top(&self) -> Point {
        [self.corner[0] + self.width / 2.0, self.corner[1]]
    }

    fn draw(&self, canvas: &mut Canvas) {
        let ([left, top], middle) = (self.corner, self.top()[0]);
        let (right, bottom) = (left + self.width, top + self.height);
        let (colour, wash, edge) =
            if self.stands_out { (palette::colour(0), 0.14, 2) } else { (INK, 0.04, 1) };
        let paint =
            format!(r#"fill="{colour}" fill-opacity="{wash}" stroke="{colour}" stroke-width="{edge}""#);
        canvas.group(&paint, |canvas| {
            canvas.polygon(&[[left, top], [right, top], [right, bottom], [left, bottom]])
        });
        let mut y = top + PADDING;
        for (lines, weight, gap) in
            [(&self.label, "bold", 0.0), (&self.detail, "normal", PADDING), (&self.notes, "normal", 0.0)]
        {
            let height = text::height(lines.len());
            canvas.group(&format!(r#"font-weight="{weight}""#), |canvas| {
                canvas.text([middle, y + height / 2.0], "middle", 0.0, lines)
            });
            y += height + gap;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_lies_just_above_its_highest_child() {
        assert_eq!(levels(5, &[[0, 1], [1, 3], [2, 3], [0, 4], [3, 4]]), [0, 1, 1, 2, 3]);
    }

    #[test]
    fn boxes_fit_a_phone_and_a_users_text_stays_text() {
        let node = |parents: &[usize]| DiagramNode {
            label: "<b>cage & rack</b>".into(),
            detail: "4 in each room, 32 in all".into(),
            applied: vec!["diet (standard chow, high fat, high fat with fibre)".into()],
            measured: vec!["weight".into()],
            parents: parents.into(),
        };
        let nodes = vec![node(&[]), node(&[]), node(&[0, 1]), node(&[0, 2, 99])];
        let drawn = svg(&Diagram { title: "Units".into(), caption: String::new(), nodes }, 334.0);
        let document = roxmltree::Document::parse(&drawn).unwrap();
        let count = |name| document.descendants().filter(|node| node.has_tag_name(name)).count();
        assert_eq!((count("b"), count("polyline")), (0, 4));
        assert!(document.root_element().attribute("width").unwrap().parse::<f64>().unwrap() <= 334.0);
    }
}
