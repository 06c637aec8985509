//! A model of one response over the whole region: a Gaussian process or a polynomial.

mod calibration;
mod descent;
mod kernel;
mod observations;
mod process;
mod regression;
mod signal;
#[cfg(test)]
mod tests;
mod tuning;
mod warp;

pub use calibration::{Calibration, LEVELS};
use calibration::{LeftOut, reach};
pub(crate) use kernel::Axes;
use kernel::Pair;
pub use observations::{Grouping, MOST_RESULTS, Observations};
use process::Process;
use regression::Regression;
pub(crate) use signal::noise_p_value;
use warp::Warp;
use yates_stats::{Fault, Interval, Progress, Result, descriptive::median};

use crate::doe::{ModelOrder, PLACES, Space};

/// A normal distribution, on the scale on which the response is modelled.
#[derive(Clone, Copy, Debug)]
pub struct Belief {
    pub mean: f64,
    pub sd: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Process,
    Polynomial(ModelOrder),
}

#[derive(Clone, Copy)]
pub struct Options {
    /// Of the polynomial. If `None`, the highest that the runs allow.
    pub order: Option<ModelOrder>,
    /// Whether the process may model a skewed response on another scale.
    pub may_warp: bool,
    /// Whether the polynomial is wanted wherever it can be checked, and not only if it predicts better.
    pub prefers_polynomial: bool,
}

#[derive(Clone)]
enum Model {
    Process(Process),
    Polynomial(Regression),
}

#[derive(Clone)]
pub struct Surrogate {
    model: Model,
    pub seen: Observations,
    pub calibration: Calibration,
    /// The model that lost, if both could be fitted.
    pub rival: Option<(Kind, Calibration)>,
}

/// The places of a lower triangle, by rows.
fn triangle(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|row| (0..=row).map(move |column| (row, column)))
}

fn pairs(axes: &Axes, seen: &Observations) -> Vec<Pair> {
    triangle(seen.points.len())
        .map(|(row, column)| axes.pair(&seen.points[row], &seen.points[column]))
        .collect()
}

impl Surrogate {
    /// Whichever model gives each result the higher density when it is left out.
    ///
    /// # Errors
    /// If the work is cancelled, or no model can be fitted.
    pub fn fit(space: &Space, seen: Observations, options: Options, progress: &dyn Progress) -> Result<Self> {
        // Offsets for whole plots would swallow the factors that are set once for each.
        let is_split = seen.groupings.iter().any(|it| it.name == PLACES[1]);
        let orders = [ModelOrder::Quadratic, ModelOrder::Interactions, ModelOrder::Linear].into_iter();
        let mut orders =
            orders.filter(|&order| !is_split && options.order.is_none_or(|wanted| wanted == order));
        let polynomial = orders.find_map(|order| Regression::fit(space, order, &seen)).map(|fit| {
            let calibration = Calibration::of(&fit.left_out, &seen.values, &fit.warp);
            (Model::Polynomial(fit), calibration)
        });
        let mut candidates = Vec::from_iter(polynomial);
        if candidates.is_empty() || !options.prefers_polynomial {
            let axes = Axes::of(space);
            let pairs = pairs(&axes, &seen);
            let parameters = tuning::tune(&axes, &seen, &pairs, options.may_warp, progress)?;
            candidates.extend(parameters.and_then(|it| Process::new(&axes, &seen, &pairs, it)).map(|fit| {
                let calibration =
                    Calibration::of(&fit.left_out(&seen.values), &seen.values, &fit.parameters.warp);
                (Model::Process(fit), calibration)
            }));
        }
        candidates.sort_by(|a, b| a.1.log_score.total_cmp(&b.1.log_score));
        let failure = || {
            Fault::NotConverged
                .error("No surface could be fitted to these results.", "Check them for typing errors.")
        };
        let (model, calibration) = candidates.pop().ok_or_else(failure)?;
        Ok(Self {
            model,
            seen,
            calibration,
            rival: candidates.pop().map(|(model, calibration)| (model.kind(), calibration)),
        })
    }

    pub fn kind(&self) -> Kind {
        self.model.kind()
    }

    /// The true response at a coded point, without the noise of one run.
    pub fn predict(&self, point: &[f64]) -> Belief {
        match &self.model {
            Model::Process(process) => process.predict(point),
            Model::Polynomial(regression) => regression.predict(point),
        }
    }

    /// Allows for a run whose result is still to come.
    pub fn expect(&mut self, point: &[f64]) {
        match &mut self.model {
            Model::Process(process) => process.expect(point),
            Model::Polynomial(regression) => regression.expect(point),
        }
    }

    fn warp(&self) -> &Warp {
        match &self.model {
            Model::Process(process) => &process.parameters.warp,
            Model::Polynomial(regression) => &regression.warp,
        }
    }

    pub fn modelled(&self, natural: f64) -> f64 {
        self.warp().apply(natural)
    }

    pub fn natural(&self, modelled: f64) -> f64 {
        self.warp().undo(modelled)
    }

    /// Of the Yeo-Johnson transformation. 1 if there is none.
    pub fn power(&self) -> f64 {
        self.warp().power
    }

    /// The variance of one run on the model's scale, and its degrees of freedom.
    fn noise(&self) -> (f64, f64) {
        match &self.model {
            Model::Process(process) => (process.parameters.noise, f64::INFINITY),
            Model::Polynomial(regression) => (regression.noise, regression.df),
        }
    }

    /// The SD of repeated runs at the median result, in the response's units.
    pub fn noise_sd(&self) -> f64 {
        let (mean, sd) = (self.modelled(median(&mut self.seen.values.clone())), self.noise().0.sqrt());
        (self.natural(mean + sd) - self.natural(mean - sd)) / 2.0
    }

    /// Where the result of one new run should fall, in the response's units.
    pub fn interval(&self, point: &[f64], level: f64) -> Interval {
        let (Belief { mean, sd }, (noise, df)) = (self.predict(point), self.noise());
        let offsets: f64 = self.parameters().map_or(0.0, |it| it.offsets.iter().sum());
        let half = reach(level, df) * (sd * sd + noise + offsets).sqrt();
        Interval {
            estimate: self.natural(mean),
            ci_low: self.natural(mean - half),
            ci_high: self.natural(mean + half),
        }
    }

    fn parameters(&self) -> Option<&process::Parameters> {
        if let Model::Process(process) = &self.model { Some(&process.parameters) } else { None }
    }

    /// A process's length for each factor, as a share of its range.
    pub fn lengths(&self) -> Option<Vec<f64>> {
        self.parameters().map(|it| it.kernel.rates.iter().map(|rate| 0.5 / rate.sqrt()).collect())
    }
}

impl Model {
    fn kind(&self) -> Kind {
        match self {
            Self::Process(_) => Kind::Process,
            Self::Polynomial(regression) => Kind::Polynomial(regression.order),
        }
    }
}
