//! Where a value falls along an axis, as a share of the axis's length.

use yates_protocol::Figure;
use yates_protocol::figure::{Mark, Scale};

use crate::ticks::{self, Tick};

/// On a logarithmic axis that holds a zero: where it stands, and where the axis breaks and resumes.
const ZERO: f64 = 0.04;
pub const BREAK: [f64; 2] = [0.085, 0.105];

/// Ranges stay within this, so that their widths are finite.
const LARGEST: f64 = 1e300;

pub enum Ruler<'a> {
    Linear {
        low: f64,
        high: f64,
    },
    /// `low` and `high` are powers of ten.
    Log {
        low: f64,
        high: f64,
        has_zero: bool,
    },
    Categories(&'a [String]),
}

impl<'a> Ruler<'a> {
    /// The rulers of x and y, each long enough for every mark.
    pub fn pair(figure: &'a Figure) -> [Self; 2] {
        let (along, across) = if lies_flat(figure) { (1, 0) } else { (0, 1) };
        let mut values = [Vec::new(), Vec::new()];
        let mut has_base = [false; 2];
        for layer in &figure.layers {
            match &layer.mark {
                Mark::Points { points, .. }
                | Mark::Line(points)
                | Mark::Guide(points)
                | Mark::Contours { region: points, .. }
                | Mark::Steps(points) => {
                    (0..2).for_each(|axis| values[axis].extend(points.iter().map(|point| point[axis])));
                    if matches!(layer.mark, Mark::Steps(_)) {
                        has_base = [true; 2];
                    }
                }
                Mark::Intervals(intervals) => {
                    values[along].extend(intervals.iter().map(|interval| interval.at));
                    values[across].extend(intervals.iter().flat_map(|it| [it.estimate, it.low, it.high]));
                }
                Mark::Band(band) => {
                    values[0].extend(band.iter().map(|&[x, ..]| x));
                    values[1].extend(band.iter().flat_map(|&[_, low, high]| [low, high]));
                }
                Mark::Bars(bars) => {
                    let half = bar_width(bars, along) / 2.0;
                    values[along].extend(
                        bars.iter().flat_map(|bar| [bar[along] - half, bar[along], bar[along] + half]),
                    );
                    values[across].extend(bars.iter().map(|bar| bar[across]));
                    has_base[across] = true;
                }
                Mark::Boxes(boxes) => {
                    values[along].extend(boxes.iter().map(|it| it.at));
                    values[across].extend(boxes.iter().flat_map(|it| it.levels));
                }
                Mark::Bins { size, bins } => {
                    for axis in 0..2 {
                        values[axis].extend(
                            bins.iter().flat_map(|bin| [-0.5, 0.5].map(|side| bin[axis] + side * size[axis])),
                        );
                    }
                }
                Mark::Labels { labels, .. } => {
                    (0..2).for_each(|axis| values[axis].extend(labels.iter().map(|(place, _)| place[axis])));
                }
                Mark::VerticalRule(x) => values[0].push(*x),
                Mark::HorizontalRule(y) => values[1].push(*y),
            }
        }
        [
            Self::new(&figure.x.scale, &values[0], has_base[0]),
            Self::new(&figure.y.scale, &values[1], has_base[1]),
        ]
    }

    pub fn spanning(values: &[f64]) -> Self {
        Self::new(&Scale::Linear, values, false)
    }

    fn new(scale: &'a Scale, values: &[f64], has_base: bool) -> Self {
        match scale {
            Scale::Linear | Scale::Hidden => {
                let (low, high) = padded_range(values.iter().copied().chain(has_base.then_some(0.0)));
                let stands_on_zero = has_base && values.iter().all(|&value| value >= 0.0);
                Self::Linear { low: if stands_on_zero { 0.0 } else { low }, high }
            }
            Scale::Log => {
                let powers = values.iter().filter(|&&value| value > 0.0).map(|&value| power_of(value));
                let (low, high) = padded_range(powers);
                Self::Log { low: low.max(-305.0), high: high.min(305.0), has_zero: values.contains(&0.0) }
            }
            Scale::Categories(names) => Self::Categories(names),
        }
    }

    /// What a logarithmic axis cannot show falls at its start.
    pub fn share(&self, value: f64) -> f64 {
        let share = match *self {
            Self::Linear { low, high } => (value - low) / (high - low),
            Self::Log { has_zero: true, .. } if value == 0.0 => ZERO,
            Self::Log { .. } if value <= 0.0 => 0.0,
            Self::Log { low, high, has_zero } => {
                let start = if has_zero { BREAK[1] } else { 0.0 };
                start + (1.0 - start) * (power_of(value) - low) / (high - low)
            }
            Self::Categories(names) => (value + 0.5) / names.len().max(1) as f64,
        };
        share.clamp(0.0, 1.0)
    }

    pub fn shows(&self, value: f64) -> bool {
        value >= 0.0 || !matches!(self, Self::Log { .. })
    }

    pub fn has_break(&self) -> bool {
        matches!(self, Self::Log { has_zero: true, .. })
    }

    pub fn categories(&self) -> Option<&'a [String]> {
        if let Self::Categories(names) = *self { Some(names) } else { None }
    }

    /// In rising order. A numeric axis gets about `most` labels.
    pub fn ticks(&self, most: usize) -> Vec<Tick> {
        match *self {
            Self::Linear { low, high } => ticks::linear(low, high, most),
            Self::Log { low, high, has_zero } => {
                let zero = has_zero.then(|| (0.0, Some("0".into())));
                zero.into_iter().chain(ticks::log(10f64.powf(low), 10f64.powf(high), most)).collect()
            }
            Self::Categories(names) => {
                (0..).zip(names).map(|(at, name)| (f64::from(at), Some(name.clone()))).collect()
            }
        }
    }
}

/// Whether categories run down the side, so that intervals and bars lie flat.
pub fn lies_flat(figure: &Figure) -> bool {
    matches!(figure.y.scale, Scale::Categories(_)) && !matches!(figure.x.scale, Scale::Categories(_))
}

/// The smallest gap between bars, so that those of a histogram touch.
pub fn bar_width(bars: &[[f64; 2]], along: usize) -> f64 {
    let mut places: Vec<f64> = bars.iter().map(|bar| bar[along]).collect();
    places.sort_by(f64::total_cmp);
    places.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).reduce(f64::min).unwrap_or(1.0)
}

fn power_of(value: f64) -> f64 {
    value.log10().clamp(-300.0, 300.0)
}

fn padded_range(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let low = values.clone().reduce(f64::min).unwrap_or(0.0).clamp(-LARGEST, LARGEST);
    let high = values.reduce(f64::max).unwrap_or(1.0).clamp(-LARGEST, LARGEST);
    let size = low.abs().max(high.abs());
    let pad = match high - low {
        _ if size < 1.0 / LARGEST => 1.0,
        // Anything narrower is rounding error in values that are all the same.
        span if span > 1e-11 * size => 0.05 * span,
        _ => 0.1 * size,
    };
    (low - pad, high + pad)
}
