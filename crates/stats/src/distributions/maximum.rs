//! The largest in size of several normal statistics, and of the t statistics made from them.
//!
//! The chance that any exceeds `x` is costly, so it is computed at a few points and interpolated. Over
//! the chance that one does, it is a smooth ratio between one and their number, even far in the tail.

use std::f64::consts::PI;

use libm::{cos, exp, log};

use super::{normal, scale, t, tails::Tails};

pub(super) struct Precision {
    /// The ends of the first pieces. Beyond 37 the normal tail underflows.
    pub breaks: &'static [f64],
    pub nodes: usize,
    /// A piece is halved until its last coefficients are smaller than this.
    pub tolerance: f64,
    pub most_halvings: u32,
}

impl Precision {
    pub const QUADRATURE: Self =
        Self { breaks: &[0.0, 2.0, 4.0, 7.0, 14.0, 37.0], nodes: 20, tolerance: 2e-10, most_halvings: 12 };
}

/// A Chebyshev series for the logarithm of the ratio.
#[derive(Clone, Debug)]
struct Piece {
    low: f64,
    high: f64,
    coefficients: Vec<f64>,
}

impl Piece {
    fn fit(f: &impl Fn(f64) -> f64, low: f64, high: f64, nodes: usize) -> Self {
        let angle = |node: usize| PI * (node as f64 + 0.5) / nodes as f64;
        let at = |node| f(low + 0.5 * (high - low) * (1.0 + cos(angle(node))));
        let values: Vec<f64> = (0..nodes).map(at).collect();
        let coefficient = |degree: usize| {
            let terms =
                values.iter().enumerate().map(|(node, value)| value * cos(degree as f64 * angle(node)));
            2.0 * terms.sum::<f64>() / nodes as f64
        };
        Self { low, high, coefficients: (0..nodes).map(coefficient).collect() }
    }

    /// Clenshaw's recurrence.
    fn value(&self, x: f64) -> f64 {
        let y = (2.0 * x - self.low - self.high) / (self.high - self.low);
        let (next, after) = self.coefficients[1..]
            .iter()
            .rfold((0.0, 0.0), |(next, after), coefficient| (coefficient + 2.0 * y * next - after, next));
        0.5 * self.coefficients[0] + y * next - after
    }
}

#[derive(Clone, Debug)]
pub(super) struct Maximum {
    pieces: Vec<Piece>,
    count: f64,
}

impl Maximum {
    /// `exceeds(x)` is the chance that any of the `count` normal statistics is beyond `±x`.
    pub fn new(count: f64, precision: Precision, exceeds: impl Fn(f64) -> f64) -> Self {
        let log_ratio = |x: f64| log(exceeds(x) / (2.0 * normal::sf(x)));
        let mut pending: Vec<_> =
            precision.breaks.windows(2).rev().map(|ends| (ends[0], ends[1], 0)).collect();
        let mut pieces = Vec::new();
        while let Some((low, high, halvings)) = pending.pop() {
            let piece = Piece::fit(&log_ratio, low, high, precision.nodes);
            let is_rough =
                piece.coefficients.iter().rev().take(2).any(|last| last.abs() > precision.tolerance);
            if is_rough && halvings < precision.most_halvings {
                let middle = 0.5 * (low + high);
                pending.extend([(middle, high, halvings + 1), (low, middle, halvings + 1)]);
            } else {
                pieces.push(piece);
            }
        }
        Self { pieces, count }
    }

    pub fn sf(&self, q: f64, df: f64) -> f64 {
        if q > 0.0 && q.is_finite() {
            scale::average(|s| self.normal_sf(q * s), df, &[scale::tail_peak(q, df)])
        } else {
            t::two_sided(if q < 0.0 { 0.0 } else { q }, df)
        }
    }

    pub fn quantile(&self, p: f64, df: f64) -> f64 {
        let bonferroni = -t::quantile(0.5 * (1.0 - p) / self.count, df);
        Tails::below(p).locate(|q| Tails::above(self.sf(q, df)), bonferroni, 0.1)
    }

    fn normal_sf(&self, x: f64) -> f64 {
        let piece =
            &self.pieces[self.pieces.partition_point(|piece| piece.high < x).min(self.pieces.len() - 1)];
        let ratio = exp(piece.value(x.min(piece.high))).clamp(1.0, self.count);
        (2.0 * normal::sf(x) * ratio).clamp(0.0, 1.0)
    }
}
