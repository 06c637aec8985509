//! A goal as a merit, for which more is better.

use yates_stats::distributions::normal;

use crate::{
    doe::{Direction, Goal},
    surrogate::Belief,
};

#[derive(Clone, Copy, Debug)]
pub enum Aim {
    /// The response times this sign.
    Far(f64),
    /// Minus the distance from this target.
    Near(f64),
}

/// The mean of the positive part of a normal variable.
fn positive_part(mean: f64, sd: f64) -> f64 {
    let z = mean / sd;
    if z.is_finite() { (sd * (z * normal::cdf(z) + normal::density(z))).max(0.0) } else { mean.max(0.0) }
}

impl Aim {
    /// `scale` takes a natural value to the scale on which merits are wanted.
    pub fn of(goal: &Goal, scale: impl Fn(f64) -> f64) -> Self {
        match goal.target {
            Some(target) => Self::Near(scale(target)),
            None => Self::Far(if goal.aim() == Direction::Minimize { -1.0 } else { 1.0 }),
        }
    }

    pub fn merit(self, value: f64) -> f64 {
        match self {
            Self::Far(sign) => sign * value,
            Self::Near(target) => -(value - target).abs(),
        }
    }

    pub fn expected(self, Belief { mean, sd }: Belief) -> f64 {
        match self {
            Self::Far(sign) => sign * mean,
            Self::Near(target) => -positive_part(mean - target, sd) - positive_part(target - mean, sd),
        }
    }

    /// The mean amount by which the merit exceeds `bar`.
    pub fn excess(self, Belief { mean, sd }: Belief, bar: f64) -> f64 {
        match self {
            Self::Far(sign) => positive_part(sign * mean - bar, sd),
            Self::Near(_) if bar >= 0.0 => 0.0,
            Self::Near(target) => {
                let above = |shift: f64| positive_part(shift - (mean - target).abs(), sd);
                (above(-bar) - 2.0 * above(0.0) + above(bar)).max(0.0)
            }
        }
    }

    /// The probability that it does.
    pub fn chance(self, Belief { mean, sd }: Belief, bar: f64) -> f64 {
        let above = |margin: f64| normal::cdf(margin / sd.max(f64::MIN_POSITIVE));
        match self {
            Self::Far(sign) => above(sign * mean - bar),
            Self::Near(target) => {
                (above(-bar - (mean - target).abs()) - above(bar - (mean - target).abs())).max(0.0)
            }
        }
    }

    /// The best merit within so many standard deviations. Past a target it counts the room to spare.
    pub fn hope(self, Belief { mean, sd }: Belief, reach: f64) -> f64 {
        self.merit(mean) + reach * sd
    }
}
