//! Pieces that figures are built from.

use yates_protocol::{
    Figure,
    figure::{self, Axis, Mark, PointStyle},
    format,
};
use yates_stats::Interval;
use yates_table::Factor;

/// More points than this overprint, and slow the page.
pub const MOST_POINTS: usize = 3000;
/// More categories than this cannot be labelled.
pub const MOST_CATEGORIES: usize = 60;
/// More colours than this cannot be told apart.
pub const MOST_SERIES: usize = 8;

/// Adds the points, or if the figure has too many in all (`of_total`), every few of them by rank so
/// that their spread and extremes are kept.
pub fn add_points(
    figure: &mut Figure,
    series: Option<usize>,
    mut points: Vec<[f64; 2]>,
    of_total: usize,
    style: PointStyle,
) {
    points.retain(|point| point[0].is_finite() && point[1].is_finite());
    let stride = of_total.div_ceil(MOST_POINTS);
    if stride > 1 && points.len() > 2 {
        points.sort_unstable_by(|a, b| a[1].total_cmp(&b[1]));
        let last = points.len() - 1;
        points = (0..last).step_by(stride).chain([last]).map(|rank| points[rank]).collect();
        let note =
            format!(" One in {} of the {} points is drawn.", format::count(stride), format::count(of_total));
        if !figure.caption.contains(&note) {
            figure.caption += &note;
        }
    }
    figure.add(series, Mark::Points { points, style });
}

/// The intervals that exist, the first at `0`, the next at `1`, and so on.
pub fn intervals(values: impl IntoIterator<Item = Interval>) -> Mark {
    let placed =
        values.into_iter().enumerate().filter(|(_, value)| value.estimate.is_finite()).map(|(at, value)| {
            let limit = |limit: f64| if limit.is_finite() { limit } else { value.estimate };
            figure::Interval {
                at: at as f64,
                estimate: value.estimate,
                low: limit(value.ci_low),
                high: limit(value.ci_high),
            }
        });
    Mark::Intervals(placed.collect())
}

/// Every value by its level. `None` if there are too many levels to label.
pub fn by_level(
    response: &str,
    values: &[f64],
    name: &str,
    factor: &Factor,
    caption: String,
) -> Option<Figure> {
    of_groups(response, &factor.split(values), name, factor.levels(), caption)
}

/// The same, for values that are already split by level.
pub fn of_groups(
    response: &str,
    groups: &[Vec<f64>],
    name: &str,
    levels: &[String],
    caption: String,
) -> Option<Figure> {
    let total = groups.iter().map(Vec::len).sum();
    (levels.len() <= MOST_CATEGORIES).then(|| {
        let mut figure = Figure::new(
            format!("{response} by {name}"),
            caption,
            Axis::categories(name, levels.to_vec()),
            Axis::linear(response),
        );
        for (level, group) in groups.iter().enumerate() {
            let points = group.iter().map(|&value| [level as f64, value]).collect();
            add_points(&mut figure, None, points, total, PointStyle::Plain);
        }
        figure
    })
}

/// 1, 2 or 5 times a power of ten, near `rough`.
pub fn round_step(rough: f64) -> f64 {
    let power = rough.log10().floor() as i32;
    let round = |digit: u8| format!("{digit}e{power}").parse().unwrap_or(rough);

    [1, 2, 5].map(round).into_iter().find(|&width| width >= 0.75 * rough).unwrap_or(round(10))
}
