//! Maximum likelihood for the fixed effects of a generalised linear model.

use nalgebra::{DMatrix, DVector};

use super::Likelihood;
use crate::{Error, Fault, Progress, Result, descriptive::largest_size, model::design::Design};

const MOST_ITERATIONS: usize = 200;
/// A step that moves no linear predictor by more than this cannot overshoot.
const SAFE_STEP: f64 = 0.5;

pub struct Maximum {
    pub coordinates: DVector<f64>,
    pub predictor: Vec<f64>,
    pub deviance: f64,
    /// The rows whose means were still running to 0 or 1 when the likelihood stopped rising.
    pub separated: Vec<bool>,
}

/// Where Newton's method leads from `from`, within the span of `space`.
pub fn newton_target(
    space: &DMatrix<f64>,
    information: &DMatrix<f64>,
    from: &DVector<f64>,
    score: &DVector<f64>,
) -> Option<DVector<f64>> {
    // Solved for as a change, so that rounding is relative to the step and not to the coordinates.
    let inside = space * space.tr_mul(from);
    let factor = (space.transpose() * information * space).cholesky()?;
    Some(space * factor.solve(&space.tr_mul(&(score + information * (from - &inside)))) + inside)
}

/// The maximum with the coordinates confined to the span of `space`, whose columns are orthonormal.
pub fn maximise(
    design: &Design,
    likelihood: &Likelihood,
    space: &DMatrix<f64>,
    progress: &dyn Progress,
) -> Result<Maximum> {
    let predict = |coordinates: &DVector<f64>| {
        let mut predictor = likelihood.offset.clone();
        design.add_fitted(&mut predictor, coordinates);
        predictor
    };
    let start = likelihood.start();
    let weights = likelihood.information(&likelihood.means(&start));
    let shifted: Vec<f64> =
        start.iter().zip(&likelihood.offset).map(|(start, offset)| start - offset).collect();
    let origin = DVector::zeros(design.rank());
    let mut coordinates =
        newton_target(space, &design.gram(&weights), &origin, &design.project(&shifted, Some(&weights)))
            .ok_or_else(not_converged)?;
    let mut predictor = predict(&coordinates);
    for _ in 0..MOST_ITERATIONS {
        progress.check("Fitting the model", None)?;
        let derivatives = likelihood.derivatives(&predictor);
        let (information, score) =
            (design.gram(&derivatives.weights), design.project(&derivatives.scores, None));
        let mut step = newton_target(space, &information, &coordinates, &score).ok_or_else(not_converged)?
            - &coordinates;
        let gain = score.dot(&step);
        let change = design.fitted(&step);
        if largest_size(&change) > SAFE_STEP {
            let before = likelihood.deviance(&predictor);
            let improves = |cuts: &i32| {
                likelihood.deviance(&predict(&(&coordinates + &step * 0.5f64.powi(*cuts))))
                    <= before + 1e-9 * (1.0 + before)
            };
            step *= 0.5f64.powi((0..60).find(improves).ok_or_else(not_converged)?);
        }
        coordinates += step;
        predictor = predict(&coordinates);
        if gain < 1e-11 * information.diagonal().mean().max(1.0) {
            let separated = change.iter().map(|change| change.abs() > 0.01).collect();
            return Ok(Maximum {
                coordinates,
                deviance: likelihood.deviance(&predictor).max(0.0),
                predictor,
                separated,
            });
        }
    }
    Err(not_converged())
}

pub fn not_converged() -> Error {
    Fault::NotConverged.error(
        "The fit did not settle on a maximum of the likelihood.",
        "Use fewer terms, and look for extreme values in the response or the predictors.",
    )
}
