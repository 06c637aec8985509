//! The Laplace approximation to a generalised mixed model's deviance, with its exact gradient.
//!
//! For given variances, the random effects sit at their mode and the fixed effects minimise the whole
//! approximation, log determinant included.

use std::rc::Rc;

use nalgebra::{DMatrix, DVector};

use super::{
    axes::Direction,
    effects::RandomEffects,
    optimise::{Criterion, Evaluation},
    projection::{Projection, inner_products},
    system::Factored,
};
use crate::{
    descriptive::largest_size,
    glm::{Likelihood, newton::newton_target},
    model::{columns::dot, design::Design},
};

const MOST_ITERATIONS: usize = 200;
/// What rounding leaves in a row's linear predictor, and so in the gradient.
const NOISE: f64 = 1e-10;
const LONGEST_STEP: f64 = 3.0;

pub struct Laplace<'a> {
    pub effects: &'a RandomEffects,
    pub design: &'a Design<'a>,
    pub likelihood: Likelihood,
    /// Orthonormal columns that span the fixed effects allowed.
    pub space: DMatrix<f64>,
    /// Where the fixed effects start.
    pub first_guess: DVector<f64>,
}

pub struct State<'a> {
    pub projection: Projection<'a>,
    pub coordinates: DVector<f64>,
    pub predictor: Vec<f64>,
    /// The family's deviance, given the random effects.
    pub deviance: f64,
    modes: DVector<f64>,
}

impl<'a> Criterion for Laplace<'a> {
    type State = State<'a>;

    fn evaluate(
        &self,
        gammas: &[DMatrix<f64>],
        near: Option<&State>,
        shortfall: f64,
    ) -> Option<(Evaluation, State<'a>)> {
        let Self { effects, design, likelihood, space, .. } = self;
        let rank = design.rank();
        let (mut coordinates, mut modes) = match near {
            Some(state) => (state.coordinates.clone(), state.modes.clone()),
            None => (self.first_guess.clone(), DVector::zeros(effects.pattern.size)),
        };
        let combine = |mut total: Vec<f64>, fixed: &DVector<f64>, random: &DVector<f64>| {
            design.add_fitted(&mut total, fixed);
            effects.add_fitted(&mut total, random);
            total
        };
        let mut predictor = combine(likelihood.offset.clone(), &coordinates, &modes);
        let (mut damping, mut last_size) = (1.0, f64::INFINITY);
        for _ in 0..MOST_ITERATIONS {
            let rows = likelihood.derivatives(&predictor);
            let factored =
                Factored::new(&effects.pattern, Rc::new(effects.products(Some(&rows.weights))), gammas)?;
            let inverse = factored.invert();
            // How the log determinant moves with each row's linear predictor.
            let mut pull = effects.row_forms(&inverse.entries);
            pull.iter_mut().zip(&rows.weight_slopes).for_each(|(pull, slope)| *pull *= slope);

            let crossed = effects.cross_with(rank, |blocks| design.cross(blocks, Some(&rows.weights)));
            let working = effects.project(&rows.scores, None)
                + factored.times_products(&DMatrix::from_column_slice(modes.len(), 1, modes.as_slice()));
            let mut right = crossed.clone().insert_columns(rank, 2, 0.0);
            right.set_column(rank, &working.column(0));
            right.set_column(rank + 1, &effects.project(&pull, None).column(0));
            let solved = factored.solve(right);

            let fixed_effects = solved.effects.columns(0, rank).into_owned();
            let information = design.gram(&rows.weights) - inner_products(&crossed, &fixed_effects);
            let towards_mode = solved.effects.column(rank) - &modes;
            let pulled_scores: Vec<f64> =
                rows.scores.iter().zip(&pull).map(|(score, pull)| score - pull / 2.0).collect();
            let score = design.project(&pulled_scores, None)
                - crossed.tr_mul(&(&towards_mode - solved.effects.column(rank + 1) / 2.0));
            let fixed_step = newton_target(space, &information, &coordinates, &score)? - &coordinates;
            let random_step = towards_mode - fixed_effects * &fixed_step;
            let change = combine(vec![0.0; predictor.len()], &fixed_step, &random_step);
            let size = largest_size(&change);

            let is_done = size < shortfall.max(NOISE);
            damping = if size < last_size { f64::min(1.0, 1.5 * damping) } else { damping / 2.0 };
            last_size = size;
            let share = if is_done { 1.0 } else { damping * f64::min(1.0, LONGEST_STEP / size) };
            coordinates.axpy(share, &fixed_step, 1.0);
            modes.axpy(share, &random_step, 1.0);
            predictor.iter_mut().zip(&change).for_each(|(predictor, change)| *predictor += share * change);
            if !is_done {
                continue;
            }

            // The last step is allowed for to first order, which leaves an error of its square.
            let (deviance, fixed) =
                (likelihood.deviance(&predictor), solved.scores.columns(0, rank).into_owned());
            let mut scores = solved.scores.columns(rank, 1).into_owned();
            scores.column_mut(0).gemv(-1.0, &fixed, &fixed_step, 1.0);
            let laplace = deviance + scores.dot(&modes) + factored.log_determinant + dot(&pull, &change);
            let covariance =
                space * (space.transpose() * information * space).cholesky()?.inverse() * space.transpose();
            let projection = Projection { factored, fixed, covariance, scores };
            let moved = projection.diagonal_sums(
                &(solved.scores.columns(rank + 1, 1) - &projection.scores),
                &projection.scores,
            );
            let gradient = inverse
                .precision
                .iter()
                .zip(moved)
                .map(|(precision, moved)| precision + (moved.transpose() + moved) / 2.0)
                .collect();
            let slack = size * size * modes.len() as f64
                + 1e-13 * rows.weights.iter().sum::<f64>()
                + 1e-12 * laplace.abs();
            let (trace, precision) = (inverse.precision.clone(), inverse.precision);
            let evaluation = Evaluation {
                deviance: laplace,
                gradient,
                trace,
                precision,
                noise: NOISE,
                shortfall: size,
                slack,
            };
            return laplace
                .is_finite()
                .then_some((evaluation, State { projection, coordinates, predictor, deviance, modes }));
        }
        None
    }

    fn average_information(&self, state: &State, directions: &[Direction]) -> DMatrix<f64> {
        state.projection.average_information(directions)
    }
}
