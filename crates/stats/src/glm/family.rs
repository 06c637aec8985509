//! The response distributions. Links are logit for the binomial ones and log for the rest.

use libm::lgamma;

use crate::{
    Fault, Result,
    formula::{Expr, Function},
    model::{Frame, require_variation},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Binomial,
    QuasiBinomial,
    Poisson,
    QuasiPoisson,
    NegativeBinomial,
    Gamma,
}

impl Family {
    pub fn is_binomial(self) -> bool {
        matches!(self, Self::Binomial | Self::QuasiBinomial)
    }

    /// Whether it has a variance function and no likelihood.
    pub fn is_quasi(self) -> bool {
        matches!(self, Self::QuasiBinomial | Self::QuasiPoisson)
    }

    /// Whether it has a parameter of its own: the negative binomial's theta or the gamma's shape.
    pub fn has_shape(self) -> bool {
        matches!(self, Self::NegativeBinomial | Self::Gamma)
    }

    pub fn link(self, mean: f64) -> f64 {
        if self.is_binomial() { (mean / (1.0 - mean)).ln() } else { mean.ln() }
    }

    pub fn mean(self, predictor: f64) -> f64 {
        if self.is_binomial() { 1.0 / (1.0 + (-predictor).exp()) } else { predictor.exp() }
    }

    /// The derivative of the mean by the linear predictor.
    pub fn mean_slope(self, mean: f64) -> f64 {
        if self.is_binomial() { mean * (1.0 - mean) } else { mean }
    }

    /// For a row of weight 1, before any dispersion.
    pub fn variance(self, mean: f64, theta: f64) -> f64 {
        match self {
            Self::NegativeBinomial => mean + mean * mean / theta,
            Self::Gamma => mean * mean,
            _ => self.mean_slope(mean),
        }
    }
}

/// A response under a family.
#[derive(Clone)]
pub struct Likelihood {
    pub family: Family,
    /// Theta for the negative binomial, where infinity is the Poisson. The shape for the gamma.
    pub shape: f64,
    /// For the binomial, the share of successes.
    pub values: Vec<f64>,
    /// The user's weights times the binomial's trials.
    pub weights: Vec<f64>,
    pub trials: Option<Vec<f64>>,
    pub offset: Vec<f64>,
}

/// Derivatives of each row's log likelihood by its linear predictor.
pub struct Derivatives {
    pub scores: Vec<f64>,
    /// The observed information, which is never negative for these links.
    pub weights: Vec<f64>,
    pub weight_slopes: Vec<f64>,
}

impl Likelihood {
    /// # Errors
    /// If the response has values that the family cannot give, or does not vary.
    pub fn new(frame: &Frame, family: Family) -> Result<Self> {
        let (response, rows) = (&frame.spec.formula.response, frame.n_rows());
        let mut weights = frame.weights.as_ref().map_or_else(|| vec![1.0; rows], |weights| weights.to_vec());
        let refuse = |what: &str, fix: &str| {
            Err(Fault::WrongColumnType.error(format!("'{}' {what}.", response.label()), fix))
        };
        let is_whole = |value: f64| (value - value.round()).abs() < 1e-3;
        let (mut values, mut trials) = (Vec::new(), None);
        match response {
            Expr::Call(Function::Cbind, counts) if family.is_binomial() => {
                let (successes, failures) = (frame.numbers(&counts[0])?, frame.numbers(&counts[1])?);
                if successes
                    .iter()
                    .chain(failures.iter())
                    .any(|&count| count < 0.0 || !(family.is_quasi() || is_whole(count)))
                {
                    return refuse(
                        "has counts that are negative or not whole",
                        "Give the successes and the failures, as in cbind(dead, total - dead).",
                    );
                }
                let totals: Vec<f64> = successes.iter().zip(failures.iter()).map(|(a, b)| a + b).collect();
                values.extend(successes.iter().zip(&totals).map(|(successes, total)| successes / total));
                weights.iter_mut().zip(&totals).for_each(|(weight, total)| *weight *= total);
                trials = Some(totals);
            }
            Expr::Call(Function::Cbind, _) => {
                return refuse(
                    "is a response for the binomial families only",
                    "Set 'family' to binomial or quasi_binomial.",
                );
            }
            _ if family.is_binomial() && frame.is_factor(response) => {
                let outcome = frame.factor(response.columns()[0])?;
                if outcome.n_levels() > 2 {
                    return refuse(
                        "has more than two levels",
                        "A binomial response has two outcomes. For a table of counts, use test_association.",
                    );
                }
                values.extend(outcome.codes().iter().map(|&code| f64::from(code)));
            }
            _ => values = frame.numbers(response)?.into(),
        }
        let any = |bad: &dyn Fn(f64, f64) -> bool| {
            values.iter().zip(&weights).any(|(&value, &weight)| bad(value, weight))
        };
        match family {
            _ if family.is_binomial() && any(&|value, _| !(0.0..=1.0).contains(&value)) => {
                return refuse(
                    "has values outside 0 to 1",
                    "Code each outcome as 0 or 1, or give counts as cbind(successes, failures).",
                );
            }
            Family::Binomial
                if trials.is_none()
                    && any(&|value, weight| value > 0.0 && value < 1.0 && !is_whole(value * weight)) =>
            {
                return refuse(
                    "holds proportions without their numbers of trials",
                    "Give counts as cbind(successes, failures), or the trials as 'weights', or use quasi_binomial.",
                );
            }
            Family::Gamma if any(&|value, _| value <= 0.0) => {
                return refuse(
                    "has values of zero or less",
                    "The gamma family needs positive values. With zeros, use quasi_poisson.",
                );
            }
            _ if any(&|value, _| value < 0.0) => {
                return refuse(
                    "has negative values, so it cannot be counts",
                    "For a measurement, use fit_linear_model.",
                );
            }
            Family::Poisson | Family::NegativeBinomial if any(&|value, _| !is_whole(value)) => {
                return refuse(
                    "has fractions, so it cannot be counts",
                    "Give the raw counts, with the amount counted in as offset(log(amount)), or use quasi_poisson.",
                );
            }
            _ => {}
        }
        if trials.is_none() || values[0] == 0.0 || values[0] == 1.0 {
            require_variation(&values, &response.label())?;
        }
        let shape = if family == Family::Gamma { 1.0 } else { f64::INFINITY };
        Ok(Self {
            family,
            shape,
            values,
            weights,
            trials,
            offset: frame.offset()?.unwrap_or_else(|| vec![0.0; rows]),
        })
    }

    /// The linear predictor of each row's own value, drawn in from the edges.
    pub fn start(&self) -> Vec<f64> {
        let mean = |(value, weight): (&f64, &f64)| match self.family {
            Family::Gamma => *value,
            family if family.is_binomial() => (weight * value + 0.5) / (weight + 1.0),
            _ => value + 0.1,
        };
        self.values.iter().zip(&self.weights).map(|row| self.family.link(mean(row))).collect()
    }

    pub fn derivatives(&self, predictor: &[f64]) -> Derivatives {
        let [mut scores, mut weights, mut weight_slopes] =
            std::array::from_fn(|_| Vec::with_capacity(predictor.len()));
        for ((&predictor, &value), &prior) in predictor.iter().zip(&self.values).zip(&self.weights) {
            // Beyond this a mean is at its limit to within rounding.
            let mean = self
                .family
                .mean(predictor.clamp(-700.0, if self.family.is_binomial() { 35.0 } else { 700.0 }));
            let (score, weight, relative_slope) = match self.family {
                Family::Binomial | Family::QuasiBinomial => {
                    (value - mean, mean * (1.0 - mean), 1.0 - 2.0 * mean)
                }
                Family::Poisson | Family::QuasiPoisson => (value - mean, mean, 1.0),
                Family::NegativeBinomial => {
                    let poisson_share = 1.0 / (1.0 + mean / self.shape);
                    (
                        (value - mean) * poisson_share,
                        (1.0 + value / self.shape) * mean * poisson_share.powi(2),
                        2.0 * poisson_share - 1.0,
                    )
                }
                Family::Gamma => (self.shape * (value / mean - 1.0), self.shape * value / mean, -1.0),
            };
            scores.push(prior * score);
            weights.push(prior * weight);
            weight_slopes.push(prior * weight * relative_slope);
        }
        Derivatives { scores, weights, weight_slopes }
    }

    pub fn means(&self, predictor: &[f64]) -> Vec<f64> {
        predictor.iter().map(|&predictor| self.family.mean(predictor)).collect()
    }

    /// The expected information in each row, before any dispersion.
    pub fn information(&self, means: &[f64]) -> Vec<f64> {
        let row = |(&mean, prior): (&f64, &f64)| {
            prior * self.family.mean_slope(mean).powi(2) / self.family.variance(mean, self.shape).max(1e-300)
        };
        means.iter().zip(&self.weights).map(row).collect()
    }

    pub fn pearson_residuals(&self, means: &[f64]) -> Vec<f64> {
        let rows = means.iter().zip(&self.values).zip(&self.weights);
        rows.map(|((&mean, value), prior)| {
            (value - mean) * (prior / self.family.variance(mean, self.shape).max(1e-300)).sqrt()
        })
        .collect()
    }

    /// Twice the log likelihood by which `predictor` falls short of fitting each row exactly.
    pub fn deviance(&self, predictor: &[f64]) -> f64 {
        let entropy = |x: f64| if x > 0.0 && x != 1.0 { x * x.ln() } else { 0.0 };
        let row = |predictor: f64, value: f64| match self.family {
            Family::Binomial | Family::QuasiBinomial => {
                entropy(value) + entropy(1.0 - value) - value * predictor
                    + predictor.max(0.0)
                    + (-predictor.abs()).exp().ln_1p()
            }
            Family::Gamma => self.shape * (predictor - value.ln() + value / predictor.exp() - 1.0),
            _ if self.shape.is_infinite() => entropy(value) - value * predictor - value + predictor.exp(),
            _ => {
                entropy(value)
                    - value * predictor
                    - (value + self.shape)
                        * ((value - predictor.exp()) / (predictor.exp() + self.shape)).ln_1p()
            }
        };
        2.0 * predictor
            .iter()
            .zip(&self.values)
            .zip(&self.weights)
            .map(|((&predictor, &value), prior)| prior * row(predictor, value))
            .sum::<f64>()
    }

    /// The log likelihood at this deviance, with all its constants. NaN for the quasi families.
    pub fn log_likelihood(&self, deviance: f64) -> f64 {
        let shape = self.shape;
        // log(xˣ e⁻ˣ / x!), from which each family's probability of its own mean is built.
        let stirling = |x: f64| match x {
            0.0 => 0.0,
            1.0 => -1.0,
            _ if x > 1e4 => -(std::f64::consts::TAU * x).ln() / 2.0 - 1.0 / (12.0 * x),
            _ => x * x.ln() - x - lgamma(x + 1.0),
        };
        let row = |index: usize| {
            let (value, prior) = (self.values[index], self.weights[index]);
            match self.family {
                Family::QuasiBinomial | Family::QuasiPoisson => f64::NAN,
                Family::Binomial if value == 0.0 || value == 1.0 => 0.0,
                Family::Binomial => {
                    let trials = self.trials.as_ref().map_or(prior, |trials| trials[index]);
                    prior / trials
                        * (stirling(trials * value) + stirling(trials * (1.0 - value)) - stirling(trials))
                }
                Family::Gamma => prior * (stirling(shape) + (shape / value).ln()),
                _ if shape.is_infinite() => prior * stirling(value),
                _ => {
                    prior
                        * (stirling(value) + stirling(shape)
                            - stirling(value + shape)
                            - (value / shape).ln_1p())
                }
            }
        };
        (0..self.values.len()).map(row).sum::<f64>() - deviance / 2.0
    }
}
