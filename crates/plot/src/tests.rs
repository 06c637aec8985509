//! Reads drawings back as XML, and checks where things landed.

use proptest::prelude::*;
use roxmltree::{Document, Node};
use yates_protocol::Figure;
use yates_protocol::figure::{Axis, Interval, Mark, PointStyle, Scale};

use crate::canvas::Point;
use crate::ruler::lies_flat;
use crate::{svg, text};

fn numbers(node: Node<'_, '_>, attribute: &str) -> Vec<f64> {
    let text = node.attribute(attribute).unwrap().replace("translate", "").replace("rotate", "");
    text.split([' ', ',', '(', ')'])
        .filter(|part| !part.is_empty())
        .map(|part| part.parse().unwrap())
        .collect()
}

fn all<'a>(drawing: &'a Document<'_>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    drawing.descendants().filter(move |node| node.has_tag_name(tag))
}

fn label_at(drawing: &Document<'_>, label: &str) -> Vec<f64> {
    numbers(all(drawing, "text").find(|node| node.text() == Some(label)).unwrap(), "transform")
}

fn circles(drawing: &Document<'_>) -> Vec<Point> {
    all(drawing, "circle").map(|circle| ["cx", "cy"].map(|name| numbers(circle, name)[0])).collect()
}

fn corners(label: Node<'_, '_>) -> [Point; 4] {
    let width = text::width(label.text().unwrap_or_default());
    let start = match label.attribute("text-anchor") {
        Some("middle") => -width / 2.0,
        Some("end") => -width,
        _ => 0.0,
    };
    let baseline = numbers(label, "y")[0];
    let (top, bottom) = (baseline - 0.8 * text::FONT_SIZE, baseline + 0.2 * text::FONT_SIZE);
    let [x, y, degrees] = numbers(label, "transform")[..] else { panic!("an unknown transform") };
    let (sin, cos) = degrees.to_radians().sin_cos();
    [[start, top], [start + width, top], [start + width, bottom], [start, bottom]]
        .map(|[u, v]| [x + u * cos - v * sin, y + u * sin + v * cos])
}

/// Whether `b` lies wholly beyond some edge of `a`.
fn is_beyond(a: &[Point; 4], b: &[Point; 4]) -> bool {
    (0..4).any(|edge| {
        let ([x0, y0], [x1, y1]) = (a[edge], a[(edge + 1) % 4]);
        b.iter().all(|[x, y]| (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) <= 0.0)
    })
}

fn figure(x: Axis, y: Axis, marks: impl IntoIterator<Item = Mark>) -> Figure {
    let mut figure = Figure::new("Title", "Caption", x, y);
    marks.into_iter().for_each(|mark| figure.add(None, mark));
    figure
}

fn plain(points: &[Point]) -> Mark {
    Mark::Points { points: points.into(), style: PointStyle::Plain }
}

fn two_groups() -> Axis {
    Axis::categories("group", vec!["A".into(), "B".into()])
}

#[test]
fn a_point_stands_level_with_the_label_of_its_value() {
    let text = svg(&figure(two_groups(), Axis::linear("y"), [plain(&[[0.0, 10.0], [1.0, 30.0]])]), 600.0);
    let drawing = Document::parse(&text).unwrap();
    let expected =
        [("A", "10"), ("B", "30")].map(|(x, y)| [label_at(&drawing, x)[0], label_at(&drawing, y)[1]]);
    assert_eq!(circles(&drawing), expected);
    assert!(expected[1][1] < expected[0][1]);
}

#[test]
fn zero_stands_apart_on_a_log_axis_and_no_line_crosses_the_break() {
    let points = [[0.0, 5.0], [0.1, 6.0], [10.0, 7.0], [1000.0, 8.0]];
    let text = svg(
        &figure(Axis::log("dose"), Axis::linear("y"), [plain(&points), Mark::Line(points.into())]),
        600.0,
    );
    let drawing = Document::parse(&text).unwrap();
    let x: Vec<f64> = circles(&drawing).iter().map(|point| point[0]).collect();
    assert_eq!(x, ["0", "0.1", "10", "1000"].map(|label| label_at(&drawing, label)[0]));
    assert!((x[3] - 2.0 * x[2] + x[1]).abs() < 0.2);
    for line in all(&drawing, "polyline").map(|line| numbers(line, "points")) {
        assert!(line[0] > x[0] || line[line.len() - 2] < x[1]);
    }
}

#[test]
fn series_stand_side_by_side_and_intervals_lie_flat_on_a_categorical_y() {
    let mut forest = figure(Axis::linear("effect"), two_groups(), []);
    forest.series = vec!["first".into(), "second".into()];
    for series in 0..2 {
        forest.add(
            Some(series),
            Mark::Intervals(vec![Interval { at: 1.0, estimate: 2.0, low: 1.0, high: 5.0 }]),
        );
    }
    let text = svg(&forest, 600.0);
    let drawing = Document::parse(&text).unwrap();
    let (low, high) = (label_at(&drawing, "1.0")[0], label_at(&drawing, "5.0")[0]);
    let lines = all(&drawing, "polyline").map(|line| numbers(line, "points"));
    let rows: Vec<f64> = lines.filter(|line| line[0] == low && line[2] == high).map(|line| line[1]).collect();
    let row = label_at(&drawing, "B")[1];
    assert!(label_at(&drawing, "A")[1] < rows[0] && rows[0] < row && row < rows[1]);
}

#[test]
fn steps_hold_each_value_and_bars_rise_from_zero() {
    let points = vec![[1.0, 30.0], [2.0, 20.0]];
    let text = svg(
        &figure(Axis::linear("x"), Axis::linear("y"), [Mark::Bars(points.clone()), Mark::Steps(points)]),
        600.0,
    );
    let drawing = Document::parse(&text).unwrap();
    let ([x1, x2], [y0, y20, y30]) = (
        ["1.0", "2.0"].map(|x| label_at(&drawing, x)[0]),
        ["0", "20", "30"].map(|y| label_at(&drawing, y)[1]),
    );
    assert_eq!(numbers(all(&drawing, "polyline").last().unwrap(), "points"), [x1, y30, x2, y30, x2, y20]);
    let bar = numbers(all(&drawing, "polygon").next().unwrap(), "points");
    assert_eq!([bar[1], bar[3]], [y0, y30]);
}

#[test]
fn markup_in_a_name_stays_text() {
    let name = "<a b=\"&\">";
    let mut hostile = figure(Axis::categories(name, vec![name.into()]), Axis::linear(name), []);
    (hostile.title, hostile.series) = (format!("{name}\0"), vec![name.into()]);
    let text = svg(&hostile, 600.0);
    let drawing = Document::parse(&text).unwrap();
    assert_eq!(all(&drawing, "text").filter(|node| node.text() == Some(name)).count(), 4);
    assert!(!text.contains("style"));
}

fn any_name() -> impl Strategy<Value = String> {
    prop_oneof!["[A-Z][0-9]{0,3}", "[a-zW_]{4,14}", "[a-zW µ濃]{1,70}"]
}

fn any_axis() -> impl Strategy<Value = (Axis, Vec<f64>)> {
    let categories = (any_name(), prop::collection::vec("[0-9]{1,2}", 1..40))
        .prop_map(|(stem, ends)| Scale::Categories(ends.iter().map(|end| format!("{stem}{end}")).collect()));
    let scale = prop_oneof![Just(Scale::Linear), Just(Scale::Log), categories];
    let offset = prop_oneof![Just(0.0), Just(1e9), Just(-3.0)];
    let size =
        prop_oneof![(-12..12).prop_map(|power| 10f64.powi(power)), Just(0.0), Just(1e307), Just(1e-320)];
    let values = prop::collection::vec(prop_oneof![Just(0.0), -1.0..9.0], 6);
    (any_name(), scale, offset, size, values).prop_map(|(label, scale, offset, size, values)| {
        let place = |value: f64| match &scale {
            Scale::Categories(names) => (value.abs() / 10.0 * names.len() as f64).floor(),
            _ => offset + size * value,
        };
        (Axis { label, scale: scale.clone() }, values.into_iter().map(place).collect())
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 400,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_label_overlaps_and_nothing_leaves_the_drawing(
        (x, xs) in any_axis(),
        (y, ys) in any_axis(),
        series in prop::collection::vec(any_name(), 0..9),
        width in 280.0..900.0,
    ) {
        let points: Vec<Point> = xs.iter().zip(&ys).map(|(&x, &y)| [x, y]).collect();
        let mut drawn = figure(x, y, [
            plain(&points),
            Mark::Line(points.clone()),
            Mark::Bars(points.clone()),
            Mark::Band(points.iter().map(|&[x, y]| [x, y, ys[0]]).collect()),
            Mark::VerticalRule(xs[0]),
            Mark::HorizontalRule(ys[0]),
        ]);
        let (at, values) = if lies_flat(&drawn) { (ys[0], &xs) } else { (xs[0], &ys) };
        drawn.add(None, Mark::Intervals(vec![Interval { at, estimate: values[0], low: values[1], high: values[2] }]));
        drawn.series = series;
        let text = svg(&drawn, width);
        let drawing = Document::parse(&text).unwrap();
        let size = numbers(drawing.root_element(), "viewBox");
        let is_inside = |point: &[f64]| (0..2).all(|axis| (-0.1..=size[axis + 2] + 0.1).contains(&point[axis]));

        let labels: Vec<_> = all(&drawing, "text").map(|label| (label.text(), corners(label))).collect();
        for (at, (name, a)) in labels.iter().enumerate() {
            prop_assert!(a.iter().all(|corner| is_inside(corner)), "{name:?} is cut");
            for (other, b) in &labels[..at] {
                prop_assert!(is_beyond(a, b) || is_beyond(b, a), "{name:?} overlaps {other:?}");
            }
        }
        for shape in all(&drawing, "polyline").chain(all(&drawing, "polygon")) {
            prop_assert!(numbers(shape, "points").chunks(2).all(is_inside), "{shape:?}");
        }
        prop_assert!(circles(&drawing).iter().all(|centre| is_inside(centre)));
    }
}

#[test]
fn a_profiler_names_its_prediction_and_stops_its_curve_at_a_limit() {
    use yates_protocol::profiler::{Limit, Profiler, Slider, Surface};

    let name = "<b>&\"x";
    let slider = Slider {
        name: name.into(),
        low: 0.0,
        high: 10.0,
        stops: Vec::new(),
        origin: 5.0,
        step: 5.0,
        contrasts: Vec::new(),
    };
    let surface = Surface {
        name: "y".into(),
        columns: vec![vec![], vec![(0, 0), (0, 0)]],
        coefficients: vec![20.0, -8.0],
        spread: vec![vec![3.0, 0.0], vec![0.0, 16.0]],
        range: [0.0, 30.0],
        wish: None,
    };
    let profiler = Profiler {
        title: name.into(),
        caption: String::new(),
        sliders: vec![slider],
        is_mixture: false,
        limits: vec![Limit { text: String::new(), weights: vec![1.0], limit: 0.5 }],
        surfaces: vec![surface],
        start: vec![7.5],
    };
    let drawing = crate::profiler::svg(&profiler, &profiler.start, 400.0);
    let drawing = Document::parse(&drawing).unwrap();
    // 20 - 8 / 4, give or take the root of 3 + 16 / 16.
    assert!(label_at(&drawing, "y: 18.0 (16.0 to 20.0)")[1] < label_at(&drawing, name)[1]);
    let curve = all(&drawing, "polyline").map(|line| numbers(line, "points")).max_by_key(Vec::len).unwrap();
    assert_eq!(curve[curve.len() - 2..], circles(&drawing)[0]);
}
