//! How well a model predicts each run from the others.

use yates_stats::{
    descriptive::Moments,
    distributions::{normal, t},
};

use super::{Belief, warp::Warp};

pub const LEVELS: [f64; 3] = [0.5, 0.8, 0.95];

/// The prediction of one result, noise included, on the model's scale.
#[derive(Clone, Copy, Debug)]
pub struct LeftOut {
    pub belief: Belief,
    pub df: f64,
}

#[derive(Clone, Debug)]
pub struct Calibration {
    /// The share of the results inside their intervals, at each of [`LEVELS`].
    pub coverage: [f64; 3],
    pub rmse: f64,
    /// Of the errors over their standard deviations. Near 1 if those are honest.
    pub rmse_standardized: f64,
    /// The share of the variance that is predicted. Below zero if the mean does better.
    pub q_squared: f64,
    /// The mean log density of the results, in their own units. Higher is better.
    pub log_score: f64,
    /// In the response's units.
    pub predictions: Vec<f64>,
}

/// How many standard deviations hold this share.
pub fn reach(level: f64, df: f64) -> f64 {
    if df.is_finite() { t::quantile(0.5 + level / 2.0, df) } else { normal::quantile(0.5 + level / 2.0) }
}

fn log_density(z: f64, df: f64) -> f64 {
    if df.is_infinite() {
        return -(z * z + libm::log(std::f64::consts::TAU)) / 2.0;
    }
    let constant =
        libm::lgamma((df + 1.0) / 2.0) - libm::lgamma(df / 2.0) - libm::log(df * std::f64::consts::PI) / 2.0;
    constant - (df + 1.0) / 2.0 * libm::log1p(z * z / df)
}

impl Calibration {
    pub(super) fn of(left_out: &[LeftOut], values: &[f64], warp: &Warp) -> Self {
        let mean =
            |term: &dyn Fn(usize) -> f64| (0..values.len()).map(term).sum::<f64>() / values.len() as f64;
        let z = |row: usize| (warp.apply(values[row]) - left_out[row].belief.mean) / left_out[row].belief.sd;
        let predictions: Vec<f64> = left_out.iter().map(|it| warp.undo(it.belief.mean)).collect();
        let (error, df) = (mean(&|row| (values[row] - predictions[row]).powi(2)), left_out[0].df);
        Self {
            coverage: LEVELS
                .map(|level| reach(level, df))
                .map(|reach| mean(&|row| f64::from(z(row).abs() <= reach))),
            rmse: error.sqrt(),
            rmse_standardized: mean(&|row| z(row).powi(2)).sqrt(),
            q_squared: 1.0 - error * values.len() as f64 / Moments::of(values).squares,
            log_score: mean(&|row| {
                log_density(z(row), df) - libm::log(left_out[row].belief.sd) + warp.log_slope(values[row])
            }),
            predictions,
        }
    }
}
