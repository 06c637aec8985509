//! Generalised mixed models: by Laplace's approximation, or for the quasi families by penalised
//! quasi-likelihood.

use nalgebra::DMatrix;

use super::{
    MixedMethod, RandomFit,
    effects::RandomEffects,
    laplace::{Laplace, State},
    linear::{fit_response, require_unexplained},
    optimise::{COARSE, Criterion, FINE, Point, minimise, not_converged},
};
use crate::{
    Progress, Result, TermTest, Test,
    glm::{Family, GlmMethod, LARGEST_LOG_SHAPE, Likelihood, newton::Maximum},
    model::{AnovaType, Fit, Frame, Layout, Method, Model, design::Design, df::DfRule},
    solve::root_near,
};

/// The fit without random effects.
pub struct Start<'t> {
    pub likelihood: Likelihood,
    pub layout: Layout,
    pub design: Design<'t>,
    pub maximum: Maximum,
}

pub fn fit_generalised(
    frame: &Frame,
    method: GlmMethod,
    start: Start,
    anova: AnovaType,
    progress: &dyn Progress,
) -> Result<(Model, Vec<TermTest>)> {
    let effects = RandomEffects::new(frame)?;
    if method.family.is_quasi() {
        let model = quasi_likelihood(frame, &effects, method, start, progress)?;
        return model.fit.anova(anova).map(|tests| (model, tests));
    }
    let Start { mut likelihood, layout, design, maximum } = start;
    let rank = design.rank();
    require_unexplained(
        &effects,
        &effects.products(None),
        &effects.cross_with(rank, |blocks| design.cross(blocks, None)),
    )?;
    if method.family == Family::Gamma {
        likelihood.shape = frame.n_rows() as f64 / maximum.deviance.max(1e-12);
    }
    let mut criterion = Laplace {
        effects: &effects,
        design: &design,
        likelihood,
        space: DMatrix::identity(rank, rank),
        first_guess: maximum.coordinates,
    };
    let (point, converged) = maximise_likelihood(&mut criterion, None, FINE, progress)?;
    let (likelihood, state) = (criterion.likelihood.clone(), &point.state);
    let log_likelihood = likelihood.log_likelihood(point.evaluation.deviance);
    let covariance = state.projection.covariance.clone();
    let fit = Fit::new(
        frame,
        layout,
        design.basis.clone(),
        state.coordinates.clone(),
        covariance,
        DfRule::Constant(f64::INFINITY),
    )?;
    let tests = fit.test_terms(anova, |hypothesis| {
        let mut highest_within = |space: DMatrix<f64>| -> Result<f64> {
            criterion.space = space;
            let (found, _) = maximise_likelihood(&mut criterion, Some(&point), COARSE, progress)?;
            Ok(criterion.likelihood.log_likelihood(found.evaluation.deviance))
        };
        let with_term = hypothesis.with_term().map_or(Ok(log_likelihood), &mut highest_within)?;
        let statistic = 2.0 * (with_term - highest_within(hypothesis.without_term())?);
        Ok(Test::chi_square(statistic.max(0.0), hypothesis.functions.ncols()))
    })?;
    let dispersion = if method.family == Family::Gamma { 1.0 / likelihood.shape } else { 1.0 };
    let model = Model {
        spec: frame.spec.clone(),
        method: Method::Generalised(method),
        fit,
        residuals: likelihood
            .values
            .iter()
            .zip(likelihood.means(&state.predictor))
            .map(|(value, mean)| value - mean)
            .collect(),
        residual_df: (frame.n_rows() - rank) as f64,
        dispersion,
        theta: likelihood.shape,
        deviance: state.deviance * dispersion,
        log_likelihood,
        random: Some(RandomFit::new(&effects, &point, 1.0, converged, true)),
    };
    Ok((model, tests))
}

type Optimum<'a> = (Point<'a, State<'a>>, bool);

/// Over the variances, and over the family's shape if it has one, which is left in the criterion.
fn maximise_likelihood<'a>(
    criterion: &mut Laplace<'a>,
    near: Option<&Point<'a, State<'a>>>,
    tolerance: f64,
    progress: &dyn Progress,
) -> Result<Optimum<'a>> {
    let from = |criterion: &Laplace<'a>, near: Option<&Point<'a, State<'a>>>| {
        minimise(
            criterion,
            criterion.effects,
            near.map(|point| (point.gammas.as_slice(), &point.state)),
            tolerance,
            progress,
        )
    };
    let mut best = from(criterion, near)?;
    if !criterion.likelihood.family.has_shape() {
        return Ok(best);
    }
    let guess = if criterion.likelihood.shape.is_finite() { criterion.likelihood.shape.ln() } else { 2.0 };
    // Past this a negative binomial's slope is lost in rounding.
    let limit = if criterion.likelihood.family == Family::Gamma {
        2.0 * LARGEST_LOG_SHAPE
    } else {
        LARGEST_LOG_SHAPE - 4.0
    };
    let mut failure = None;
    // At the best variances for a shape, the profile's slope is the slope with those variances held.
    let slope = |log_shape: f64| {
        const STEP: f64 = 1e-3;
        criterion.likelihood.shape = log_shape.exp();
        match from(criterion, Some(&best.0)) {
            Ok(found) => best = found,
            Err(error) => failure = Some(error),
        }
        let [below, above] = [-STEP, STEP].map(|step| {
            criterion.likelihood.shape = (log_shape + step).exp();
            let found =
                criterion.evaluate(&best.0.gammas, Some(&best.0.state), FINE).filter(|_| failure.is_none());
            found.map_or(f64::NAN, |(evaluation, _)| criterion.likelihood.log_likelihood(evaluation.deviance))
        });
        below - above
    };
    let shape = root_near(slope, guess, 0.3, limit, 1e-5).exp();
    if shape.is_nan() || shape == 0.0 {
        return Err(failure.unwrap_or_else(not_converged));
    }
    criterion.likelihood.shape = shape;
    from(criterion, Some(&best.0))
}

/// Fits a linear mixed model to the working response by REML, over and over until it settles
/// (Breslow and Clayton 1993). Its residual variance is the dispersion, and its tests have small-sample df.
fn quasi_likelihood(
    frame: &Frame,
    effects: &RandomEffects,
    method: GlmMethod,
    start: Start,
    progress: &dyn Progress,
) -> Result<Model> {
    let (likelihood, mut predictor) = (start.likelihood, start.maximum.predictor);
    for _ in 0..200 {
        let rows = likelihood.derivatives(&predictor);
        let steps: Vec<f64> =
            rows.scores.iter().zip(&rows.weights).map(|(score, weight)| score / weight).collect();
        let working: Vec<f64> = predictor
            .iter()
            .zip(&likelihood.offset)
            .zip(&steps)
            .map(|((predictor, offset), step)| predictor - offset + step)
            .collect();
        let model = fit_response(frame, effects, &working, Some(&rows.weights), MixedMethod::Reml, progress)?;
        let change: Vec<f64> =
            steps.iter().zip(&model.residuals).map(|(step, residual)| step - residual).collect();
        let size = crate::descriptive::largest_size(&change);
        predictor
            .iter_mut()
            .zip(change)
            .for_each(|(predictor, change)| *predictor += change * f64::min(1.0, 2.0 / size));
        if size < 1e-5 {
            let residuals = likelihood
                .values
                .iter()
                .zip(likelihood.means(&predictor))
                .map(|(value, mean)| value - mean)
                .collect();
            let deviance = likelihood.deviance(&predictor);
            return Ok(Model {
                method: Method::Generalised(method),
                residuals,
                deviance,
                log_likelihood: f64::NAN,
                ..model
            });
        }
    }
    Err(not_converged())
}
