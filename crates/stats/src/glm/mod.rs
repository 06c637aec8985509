//! Generalised linear models: counts, proportions and skewed positive measurements.

mod family;
pub(crate) mod newton;

pub use family::{Family, Likelihood};
use nalgebra::DMatrix;
use statrs::function::gamma::digamma;

use self::newton::{Maximum, maximise, not_converged};
use crate::{
    Fault, Progress, Result, TermTest, Test, mixed,
    model::{
        AnovaType, Fit, Frame, Layout, Method, Model,
        design::{Design, sum_of_squares},
        df::DfRule,
    },
    solve::root_near,
};

/// The logarithm of the largest theta that is told from a Poisson.
pub(crate) const LARGEST_LOG_SHAPE: f64 = 16.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GlmMethod {
    pub family: Family,
    /// Makes type III tests by Rao's score, which holds its level better than the likelihood ratio on a few binary rows.
    pub score_tests: bool,
}

/// Fits the frame's formula and tests its terms.
///
/// # Errors
/// If the response does not suit the family, or no maximum is found.
pub fn fit(
    frame: &Frame,
    method: GlmMethod,
    anova: AnovaType,
    progress: &dyn Progress,
) -> Result<(Model, Vec<TermTest>)> {
    let family = method.family;
    let mut likelihood = Likelihood::new(frame, family)?;
    let (layout, columns) = Layout::build(&frame.spec.formula.fixed, frame)?;
    let design = Design::new(columns, None)?;
    let everything = DMatrix::identity(design.rank(), design.rank());
    let mut maximum = maximise(&design, &likelihood, &everything, progress)?;
    if !frame.spec.formula.random.is_empty() {
        if maximum.separated.contains(&true) {
            return Err(Fault::NotEstimable.error(
                "Some rows are predicted perfectly (separation), as when a level has no events, so an effect has no finite estimate.",
                "Leave out or merge the level that has no events, or no failures. Without random effects, fit_glm can still test the terms.",
            ));
        }
        return mixed::fit_generalised(
            frame,
            method,
            mixed::Start { likelihood, layout, design, maximum },
            anova,
            progress,
        );
    }
    if family == Family::NegativeBinomial {
        maximum = with_theta(&design, &mut likelihood, maximum, progress)?;
    }

    let means = likelihood.means(&maximum.predictor);
    let residual_df = (frame.n_rows() - design.rank()) as f64;
    let estimates_dispersion = family.is_quasi() || family == Family::Gamma;
    if estimates_dispersion && residual_df == 0.0 {
        return Err(Fault::TooLittleData.error(
            "The model has a coefficient for every row, so the dispersion cannot be estimated.",
            "Use fewer terms, or add replicates.",
        ));
    }
    let dispersion = if estimates_dispersion {
        sum_of_squares(&likelihood.pearson_residuals(&means), None) / residual_df
    } else {
        1.0
    };
    let (covariance, unbounded) = covariance(&design, &likelihood.information(&means), &maximum.separated)?;
    let df = DfRule::Constant(if estimates_dispersion { residual_df } else { f64::INFINITY });
    let fit = Fit {
        unbounded,
        ..Fit::new(frame, layout, design.basis.clone(), maximum.coordinates, covariance * dispersion, df)?
    };
    let tests = fit.test_terms(anova, |hypothesis| {
        let count = hypothesis.functions.ncols();
        let null = maximise(&design, &likelihood, &hypothesis.without_term(), progress)?;
        let statistic = match hypothesis.with_term() {
            None if method.score_tests => score_statistic(&design, &likelihood, &null)?,
            None => (null.deviance - maximum.deviance).max(0.0),
            Some(space) => {
                (null.deviance - maximise(&design, &likelihood, &space, progress)?.deviance).max(0.0)
            }
        };
        Ok(if estimates_dispersion {
            Test::f(statistic / count as f64 / dispersion, count, residual_df)
        } else {
            Test::chi_square(statistic, count)
        })
    })?;

    let mut scaled_deviance = maximum.deviance;
    if family == Family::Gamma {
        // As R does, the likelihood takes its shape from the deviance.
        scaled_deviance = likelihood.weights.iter().sum();
        likelihood.shape = scaled_deviance / maximum.deviance;
    }
    let model = Model {
        spec: frame.spec.clone(),
        method: Method::Generalised(method),
        fit,
        residuals: likelihood.values.iter().zip(means).map(|(value, mean)| value - mean).collect(),
        residual_df,
        dispersion,
        theta: likelihood.shape,
        deviance: maximum.deviance,
        log_likelihood: likelihood.log_likelihood(scaled_deviance),
        random: None,
    };
    Ok((model, tests))
}

/// The inverse information, and the directions in which separation leaves the coordinates unbounded.
fn covariance(
    design: &Design,
    information: &[f64],
    separated: &[bool],
) -> Result<(DMatrix<f64>, DMatrix<f64>)> {
    let mut unbounded = DMatrix::zeros(design.rank(), 0);
    let mut matrix = design.gram(information);
    if separated.contains(&true) {
        let others = design
            .gram(&separated.iter().map(|&separated| f64::from(!separated)).collect::<Vec<_>>())
            .symmetric_eigen();
        unbounded = others.eigenvectors.select_columns(
            &(0..design.rank()).filter(|&index| others.eigenvalues[index] < 1e-9).collect::<Vec<_>>(),
        );
        matrix += &unbounded * unbounded.transpose() * matrix.diagonal().max().max(1.0);
    }
    Ok((matrix.cholesky().ok_or_else(not_converged)?.inverse(), unbounded))
}

fn score_statistic(design: &Design, likelihood: &Likelihood, null: &Maximum) -> Result<f64> {
    let score = design.project(&likelihood.derivatives(&null.predictor).scores, None);
    let (inverse, _) =
        covariance(design, &likelihood.information(&likelihood.means(&null.predictor)), &null.separated)?;
    Ok(score.dot(&(inverse * &score)))
}

/// Alternates between theta and the coefficients, starting from the Poisson fit. Theta stays infinite
/// if the counts vary no more than a Poisson's.
fn with_theta(
    design: &Design,
    likelihood: &mut Likelihood,
    mut maximum: Maximum,
    progress: &dyn Progress,
) -> Result<Maximum> {
    for _ in 0..100 {
        let means = likelihood.means(&maximum.predictor);
        let sum = |row: &dyn Fn(f64, f64) -> f64| -> f64 {
            likelihood
                .values
                .iter()
                .zip(&means)
                .zip(&likelihood.weights)
                .map(|((&count, &mean), weight)| weight * row(count, mean))
                .sum()
        };
        let excess = sum(&|count, mean| (count - mean).powi(2) - count);
        if excess <= 0.0 && likelihood.shape.is_infinite() {
            return Ok(maximum);
        }
        let falling_score = |log_theta: f64| {
            let (theta, at_zero) = (log_theta.exp(), digamma(log_theta.exp()));
            -theta
                * sum(&|count, mean| {
                    digamma(count + theta) - at_zero - (mean / theta).ln_1p()
                        + (mean - count) / (mean + theta)
                })
        };
        let guess = if likelihood.shape.is_finite() {
            likelihood.shape
        } else {
            sum(&|_, mean| mean * mean) / excess
        };
        let theta = root_near(falling_score, guess.ln(), 0.1, LARGEST_LOG_SHAPE, 1e-10).exp();
        let settled =
            theta == likelihood.shape || (theta / likelihood.shape).ln().abs() < 1e-8 * (1.0 + theta);
        likelihood.shape = theta;
        maximum = maximise(design, likelihood, &DMatrix::identity(design.rank(), design.rank()), progress)?;
        if settled {
            return Ok(maximum);
        }
    }
    Err(not_converged())
}
