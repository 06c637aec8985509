//! The scale on which a response is modelled.

use yates_stats::descriptive::{Moments, quantile};

/// Yeo and Johnson's power transformation, between two standardisations. It keeps a few very bad runs from
/// hiding the differences between good ones.
#[derive(Clone, Copy, Debug)]
pub struct Warp {
    /// From 0 to 2. At 1 the scale is only shifted and stretched.
    pub power: f64,
    before: (f64, f64),
    after: (f64, f64),
}

impl Warp {
    /// Gives `values` a mean of 0 and a variance of 1.
    pub fn new(values: &[f64], power: f64) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let middle_half = quantile(&sorted, 0.75) - quantile(&sorted, 0.25);
        // For normal results this is their SD, and wild ones do not inflate it.
        let before = (quantile(&sorted, 0.5), (0.75 * middle_half).max(0.05 * Moments::of(values).sd()));
        let unscaled = Self { power, before, after: (0.0, 1.0) };
        let moments = Moments::of(&unscaled.all(values));
        Self { after: (moments.mean, moments.sd()), ..unscaled }
    }

    /// The sign of one side of the median, and the power that applies there.
    fn side(&self, centred: f64) -> (f64, f64) {
        if centred >= 0.0 { (1.0, self.power) } else { (-1.0, 2.0 - self.power) }
    }

    pub fn apply(&self, natural: f64) -> f64 {
        let centred = (natural - self.before.0) / self.before.1;
        let (sign, power) = self.side(centred);
        (sign * libm::expm1(power * libm::log1p(centred.abs())) / power - self.after.0) / self.after.1
    }

    pub fn all(&self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|&value| self.apply(value)).collect()
    }

    pub fn undo(&self, warped: f64) -> f64 {
        let centred = self.after.0 + self.after.1 * warped;
        let (sign, power) = self.side(centred);
        self.before.0 + self.before.1 * sign * libm::expm1(libm::log1p(power * centred.abs()) / power)
    }

    pub fn log_slope(&self, natural: f64) -> f64 {
        let centred = (natural - self.before.0) / self.before.1;
        (self.side(centred).1 - 1.0) * libm::log1p(centred.abs()) - libm::log(self.before.1 * self.after.1)
    }
}
