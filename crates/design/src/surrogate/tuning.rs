//! The most probable parameters of a Gaussian process. Their priors keep them sensible on ten runs.

use nalgebra::{DMatrix, DVector};
use yates_stats::{Progress, Result};

use super::{
    Observations, descent,
    kernel::{Axes, Kernel, Pair, TRENDS, curve, matern},
    process::{Parameters, covariances},
    warp::Warp,
};

/// The places in the vector that is searched, which holds logarithms. The groupings' variances follow, and
/// then the lengths.
const VARIANCE: usize = 0;
const ADDITIVE: usize = 1;
const NOISE: usize = 2;
const SKEW: usize = 3;
const TREND: usize = 4;
const OFFSETS: usize = TREND + TRENDS;

const LEAST_NOISE: f64 = 1e-6;

pub struct Posterior<'a> {
    seen: &'a Observations,
    /// The lower triangle, by rows.
    pairs: &'a [Pair],
    may_warp: bool,
    /// The mean and SD of each entry. Those of the lengths are for their mean.
    pub priors: Vec<(f64, f64)>,
    first_length: usize,
}

pub fn tune(
    axes: &Axes,
    seen: &Observations,
    pairs: &[Pair],
    may_warp: bool,
    progress: &dyn Progress,
) -> Result<Option<Parameters>> {
    let posterior = Posterior::new(axes, seen, pairs, may_warp);
    let start = DVector::from_iterator(posterior.priors.len(), posterior.priors.iter().map(|prior| prior.0));
    let evaluate = |at: &DVector<f64>| {
        progress.check("Fitting the Gaussian process", None).map(|()| posterior.evaluate(at))
    };
    Ok(descent::minimise(evaluate, start)?.map(|mode| posterior.parameters(&mode)))
}

impl<'a> Posterior<'a> {
    pub fn new(axes: &Axes, seen: &'a Observations, pairs: &'a [Pair], may_warp: bool) -> Self {
        let around = |median: f64, sd: f64| (libm::log(median), sd);
        let mut priors = vec![around(0.05, 1.5); OFFSETS];
        priors[VARIANCE] = around(0.5, 1.2);
        priors[ADDITIVE] = around(0.1, 1.5);
        priors[NOISE] = around(0.005, 2.0);
        priors[SKEW] = (0.0, 0.35);
        priors.extend(
            seen.groupings.iter().map(|it| if it.is_planned { around(0.2, 2.0) } else { around(0.001, 2.5) }),
        );
        let first_length = priors.len();
        // Distances grow with the root of the number of factors.
        priors.extend(vec![around(0.42 * (axes.count() as f64).sqrt(), 0.5); axes.count()]);
        Self { seen, pairs, may_warp, priors, first_length }
    }

    fn warp(&self, skew: f64) -> Warp {
        Warp::new(&self.seen.values, if self.may_warp { 1.0 + 0.999 * libm::tanh(skew) } else { 1.0 })
    }

    fn parameters(&self, at: &DVector<f64>) -> Parameters {
        let exp = |place: usize| libm::exp(at[place]);
        let kernel = Kernel {
            rates: (self.first_length..at.len()).map(|place| exp(place).powi(-2)).collect(),
            variance: exp(VARIANCE),
            additive: exp(ADDITIVE),
            trends: std::array::from_fn(|trend| exp(TREND + trend)),
        };
        let offsets = (OFFSETS..self.first_length).map(exp).collect();
        Parameters { kernel, noise: LEAST_NOISE + exp(NOISE), offsets, warp: self.warp(at[SKEW]) }
    }

    /// Minus the log of the posterior density, and its gradient.
    pub fn evaluate(&self, at: &DVector<f64>) -> Option<(f64, DVector<f64>)> {
        let (parameters, values) = (self.parameters(at), &self.seen.values);
        let cholesky = covariances(self.seen, self.pairs, &parameters).cholesky()?;
        let warped = DVector::from_vec(parameters.warp.all(values));
        let (weights, mut residual) = (cholesky.solve(&warped), super::process::inverse(&cholesky));
        let log_slopes = |warp: &Warp| values.iter().map(|&value| warp.log_slope(value)).sum::<f64>();
        let log_root: f64 = cholesky.l_dirty().diagonal().iter().map(|&it| libm::log(it)).sum();
        let value = warped.dot(&weights) / 2.0 + log_root - log_slopes(&parameters.warp);

        residual.ger(-1.0, &weights, &weights, 1.0);
        let mut gradient = self.covariance_gradient(&parameters, &residual);
        let by_skew = |step: f64| {
            let warp = self.warp(at[SKEW] + step);
            DVector::from_vec(warp.all(values)).dot(&weights) - log_slopes(&warp)
        };
        gradient[SKEW] = (by_skew(1e-5) - by_skew(-1e-5)) / 2e-5;
        let value = value + self.add_priors(at, &mut gradient);
        (value.is_finite() && gradient.iter().all(|it| it.is_finite())).then_some((value, gradient))
    }

    /// Half the trace of `residual` times each derivative of the covariances.
    fn covariance_gradient(&self, parameters: &Parameters, residual: &DMatrix<f64>) -> DVector<f64> {
        let (kernel, mut gradient) = (&parameters.kernel, DVector::zeros(self.priors.len()));
        let (sums, lengths) = gradient.as_mut_slice().split_at_mut(self.first_length);
        let each_curve = kernel.additive / lengths.len() as f64;
        for ((row, column), pair) in super::triangle(residual.nrows()).zip(self.pairs) {
            let weight = residual[(column, row)] * if row == column { 0.5 } else { 1.0 };
            let scaled =
                || kernel.rates.iter().zip(&pair.squared_distances).map(|(rate, distance)| rate * distance);
            let (correlation, slope) = matern(scaled().sum());
            sums[VARIANCE] += weight * kernel.variance * correlation;
            for (length, scaled) in lengths.iter_mut().zip(scaled()) {
                let (alone, own_slope) = curve(scaled);
                sums[ADDITIVE] += weight * each_curve * alone;
                *length -= 2.0 * weight * scaled * (kernel.variance * slope + each_curve * own_slope);
            }
            (0..TRENDS)
                .for_each(|trend| sums[TREND + trend] += weight * kernel.trends[trend] * pair.trends[trend]);
            for ((sum, grouping), variance) in
                sums[OFFSETS..].iter_mut().zip(&self.seen.groupings).zip(&parameters.offsets)
            {
                *sum += weight * variance * f64::from(grouping.codes[row] == grouping.codes[column]);
            }
        }
        sums[NOISE] = residual.trace() / 2.0 * (parameters.noise - LEAST_NOISE);
        gradient
    }

    /// The lengths are drawn towards each other, with heavy tails so that an idle factor can break away.
    fn add_priors(&self, at: &DVector<f64>, gradient: &mut DVector<f64>) -> f64 {
        let lengths = self.first_length..at.len();
        let (common, count) = (at.rows_range(lengths.clone()).mean(), lengths.len() as f64);
        let mut penalty = 0.0;
        for (place, (mean, sd)) in self.priors.iter().enumerate() {
            let (value, share) =
                if lengths.contains(&place) { (common, 1.0 / count) } else { (at[place], 1.0) };
            penalty += share * ((value - mean) / sd).powi(2) / 2.0;
            gradient[place] += share * (value - mean) / (sd * sd);
        }
        let (df, spread) = (4.0, 0.45);
        for place in lengths.clone() {
            let apart = at[place] - common;
            let slope = (df + 1.0) * apart / (df * spread * spread + apart * apart);
            penalty += (df + 1.0) / 2.0 * libm::log1p((apart / spread).powi(2) / df);
            gradient[place] += slope;
            gradient.rows_range_mut(lengths.clone()).add_scalar_mut(-slope / count);
        }
        penalty
    }
}
