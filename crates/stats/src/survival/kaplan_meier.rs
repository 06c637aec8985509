//! The Kaplan-Meier curve, with Greenwood's intervals on the log scale.

use libm::exp;

use super::{Timeline, count_events};
use crate::{Interval, distributions::normal};

/// How near to one half a curve must rest to count as being there.
const HALF_TOLERANCE: f64 = 1.5e-8;

/// A time at which rows left.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub time: f64,
    pub at_risk: usize,
    pub events: usize,
    pub censored: usize,
    /// Just after this time. Once it is zero it has no interval.
    pub survival: Interval,
}

pub struct Survival {
    pub steps: Vec<Step>,
}

impl Timeline {
    pub fn kaplan_meier(&self, confidence: f64) -> Survival {
        let z = normal::quantile(0.5 + confidence / 2.0);
        let (mut at_risk, mut estimate, mut log_variance) = (self.exits.len(), 1.0, 0.0);
        let mut steps = Vec::new();
        for moment in self.moments() {
            let events = count_events(moment);
            let (before, after) = (at_risk as f64, (at_risk - events) as f64);
            estimate *= after / before;
            log_variance += events as f64 / (before * after);
            let factor = if estimate > 0.0 { exp(z * log_variance.sqrt()) } else { f64::NAN };
            let survival = Interval {
                estimate,
                ci_low: estimate / factor,
                ci_high: (estimate * factor).clamp(0.0, 1.0),
            };
            steps.push(Step {
                time: moment[0].time,
                at_risk,
                events,
                censored: moment.len() - events,
                survival,
            });
            at_risk -= moment.len();
        }
        Survival { steps }
    }
}

impl Survival {
    /// When the curve and its limits fall to one half. NaN for any that never does.
    pub fn median(&self) -> Interval {
        Interval {
            estimate: self.half_time(|survival| survival.estimate),
            ci_low: self.half_time(|survival| survival.ci_low),
            ci_high: self.half_time(|survival| survival.ci_high),
        }
    }

    fn half_time(&self, height: fn(Interval) -> f64) -> f64 {
        let mut curve = self.steps.iter().map(|step| (step.time, height(step.survival)));
        let Some((time, reached)) = curve.find(|&(_, height)| height < 0.5 + HALF_TOLERANCE) else {
            return f64::NAN;
        };
        match curve.find(|&(_, height)| height < reached) {
            Some((end, _)) if reached > 0.5 - HALF_TOLERANCE => time.midpoint(end),
            _ => time,
        }
    }
}
