//! Summaries of a list of numbers.

use crate::{Estimate, model::columns::dot};

/// Summed as differences from the first value, so that a large common part costs no digits.
pub fn mean(values: &[f64]) -> f64 {
    let Some(&first) = values.first() else { return f64::NAN };
    let (lanes, rest) = values.as_chunks::<4>();
    let sums = lanes.iter().fold([0.0; 4], |sums, lane| std::array::from_fn(|i| sums[i] + (lane[i] - first)));
    first
        + (sums.iter().sum::<f64>() + rest.iter().map(|value| value - first).sum::<f64>())
            / values.len() as f64
}

/// Whether the values are all the same, but for the rounding of the arithmetic that made them.
pub fn has_no_spread(values: &[f64]) -> bool {
    let (low, high) = range(values);
    high - low <= 8.0 * f64::EPSILON * high.abs()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    pub n: usize,
    pub mean: f64,
    /// The sum of squares about the mean.
    pub squares: f64,
}

impl Moments {
    pub fn of(values: &[f64]) -> Self {
        let mean = mean(values);
        let centred: Vec<f64> = values.iter().map(|value| value - mean).collect();
        Self { n: values.len(), mean, squares: dot(&centred, &centred) }
    }

    /// Divided by n - 1, so NaN for a single value.
    pub fn variance(&self) -> f64 {
        if self.n > 1 { self.squares / (self.n - 1) as f64 } else { f64::NAN }
    }

    /// The mean with its t interval, which a single value lacks.
    pub fn estimate(&self, confidence: f64) -> Estimate {
        if self.n < 2 {
            return Estimate::bare(self.mean);
        }
        Estimate::new(self.mean, self.sd() / (self.n as f64).sqrt(), (self.n - 1) as f64, confidence)
    }

    pub fn sd(&self) -> f64 {
        self.variance().sqrt()
    }
}

/// Reorders `values`.
pub fn median(values: &mut [f64]) -> f64 {
    let count = values.len();
    if count == 0 {
        return f64::NAN;
    }
    let (below, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 { middle } else { middle.midpoint(range(below).1) }
}

/// Interpolates between values in ascending order, as R and spreadsheets do by default.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let place = share * last as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + place.fract() * (above - below)
}

/// The least and the greatest.
pub fn range(values: &[f64]) -> (f64, f64) {
    values
        .iter()
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &value| (low.min(value), high.max(value)))
}

/// The greatest absolute value. NaN if any is.
pub fn largest_size(values: &[f64]) -> f64 {
    // The bits of numbers with no sign are in the numbers' own order, with NaN last.
    f64::from_bits(values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0))
}
