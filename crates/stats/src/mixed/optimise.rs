//! Minimises a deviance over covariance matrices, by Newton steps projected onto the positive
//! semidefinite cone. A variance can land on exactly zero, and leave again if the gradient says so.

use nalgebra::{DMatrix, DVector};

use super::{
    axes::{Axes, Direction},
    effects::RandomEffects,
};
use crate::{Fault, Progress, Result};

const MOST_ITERATIONS: usize = 300;
/// For a fit that is reported. In local coordinates, so about the relative error left in a variance.
pub const FINE: f64 = 1e-6;
/// For a fit of which only the deviance is wanted, whose error is the square of this.
pub const COARSE: f64 = 1e-4;
/// The furthest that an inner search may stop from its own solution.
const LOOSEST: f64 = 0.03;
const LONGEST_STEP: f64 = 50.0;

/// A deviance and its derivatives, with a matrix for each grouping.
pub struct Evaluation {
    pub deviance: f64,
    pub gradient: Vec<DMatrix<f64>>,
    /// The gradient of the log determinant of `V`.
    pub precision: Vec<DMatrix<f64>>,
    /// The part of the gradient that does not depend on the response.
    pub trace: Vec<DMatrix<f64>>,
    /// The relative error that rounding leaves in the gradient.
    pub noise: f64,
    /// How far an inner search, if there is one, stopped from its solution.
    pub shortfall: f64,
    /// The error of the deviance, from both causes.
    pub slack: f64,
}

pub trait Criterion {
    /// What else an evaluation finds, such as the fixed effects.
    type State;

    /// `near` is the state at a close point, if there is one. An inner search may stop within `shortfall`.
    fn evaluate(
        &self,
        gammas: &[DMatrix<f64>],
        near: Option<&Self::State>,
        shortfall: f64,
    ) -> Option<(Evaluation, Self::State)>;

    /// A cheap, positive semidefinite approximation of the Hessian.
    fn average_information(&self, state: &Self::State, directions: &[Direction]) -> DMatrix<f64>;
}

pub struct Point<'e, S> {
    pub gammas: Vec<DMatrix<f64>>,
    pub evaluation: Evaluation,
    pub state: S,
    pub axes: Axes<'e>,
}

/// Ever dearer and better stand-ins for the Hessian.
#[derive(Clone, Copy, PartialEq)]
enum Curvature {
    /// Scoring as if the design were balanced: right in scale even from far away.
    Balanced,
    Average,
    Observed,
}

impl<'e, S> Point<'e, S> {
    fn new(
        effects: &'e RandomEffects,
        gammas: Vec<DMatrix<f64>>,
        (evaluation, state): (Evaluation, S),
    ) -> Self {
        Self { axes: Axes::new(effects, &gammas, &evaluation), gammas, evaluation, state }
    }

    /// The derivatives of the gradient and of its trace part, by forward differences.
    pub fn derivatives(&self, criterion: &impl Criterion<State = S>) -> Option<[DMatrix<f64>; 2]> {
        let Evaluation { noise, shortfall, .. } = self.evaluation;
        let (axes, length) = (&self.axes, noise.max(shortfall).sqrt());
        let count = axes.parameters.len();
        let mut derivatives = [DMatrix::zeros(count, count), DMatrix::zeros(count, count)];
        for (index, parameter) in axes.parameters.iter().enumerate() {
            // A covariance moves together with its two variances, which keeps the point inside the cone.
            let (a, b) = parameter.variances;
            let step =
                DVector::from_fn(count, |at, _| if [index, a, b].contains(&at) { length } else { 0.0 });
            let (moved, _) = criterion.evaluate(&axes.moved(&step), Some(&self.state), length * length)?;
            let pairs =
                [(&moved.gradient, &self.evaluation.gradient), (&moved.trace, &self.evaluation.trace)];
            for (derivative, (after, before)) in derivatives.iter_mut().zip(pairs) {
                let mut change = (axes.slopes(after) - axes.slopes(before)) / length;
                if !parameter.is_variance() {
                    change -= derivative.column(a) + derivative.column(b);
                }
                derivative.set_column(index, &change);
            }
        }
        Some(derivatives.map(|matrix| (matrix.transpose() + matrix) / 2.0))
    }

    fn newton_step(
        &self,
        criterion: &impl Criterion<State = S>,
        curvature: Curvature,
    ) -> Option<DVector<f64>> {
        let axes = &self.axes;
        let (slopes, traces) = (axes.slopes(&self.evaluation.gradient), axes.slopes(&self.evaluation.trace));
        let balanced = axes.parameters.iter().map(|p| {
            if p.is_variance() {
                traces[p.variances.0]
            } else {
                traces[p.variances.0] + traces[p.variances.1]
            }
        });
        let mut hessian = match curvature {
            Curvature::Balanced => DMatrix::from_diagonal(&DVector::from_iterator(slopes.len(), balanced)),
            Curvature::Average => criterion.average_information(&self.state, &axes.directions),
            Curvature::Observed => self.derivatives(criterion)?.into_iter().next()?,
        };
        // A small variance that is headed for zero goes there, apart from the rest (Bertsekas 1982).
        let mut held = axes.near_zero(0.01);
        for (index, held) in held.iter_mut().enumerate() {
            *held &= slopes[index] > axes.parameters[index].value * traces[index];
        }
        axes.add_boundary_curvature(&mut hessian, &slopes, &held);
        let mut step =
            DVector::from_fn(
                held.len(),
                |index, _| if held[index] { -axes.parameters[index].value } else { 0.0 },
            );
        let free = axes.free(&held);
        if !free.is_empty() {
            let solved =
                descend(hessian.select_rows(&free).select_columns(&free), &slopes.select_rows(&free));
            let shortening = (LONGEST_STEP / solved.amax()).min(1.0);
            free.iter().zip(&solved).for_each(|(&index, change)| step[index] = shortening * change);
        }
        step.iter().all(|change| change.is_finite()).then_some(step)
    }
}

/// Newton's step, with the Hessian's eigenvalues made positive so that it always leads downhill.
fn descend(hessian: DMatrix<f64>, slopes: &DVector<f64>) -> DVector<f64> {
    let eigen = hessian.symmetric_eigen();
    let along = eigen
        .eigenvectors
        .tr_mul(slopes)
        .zip_map(&eigen.eigenvalues, |slope, value| -slope / value.abs().max(1e-7));
    eigen.eigenvectors * along
}

/// The minimum, and whether it was reached to full accuracy.
pub fn minimise<'e, C: Criterion>(
    criterion: &C,
    effects: &'e RandomEffects,
    start: Option<(&[DMatrix<f64>], &C::State)>,
    tolerance: f64,
    progress: &dyn Progress,
) -> Result<(Point<'e, C::State>, bool)> {
    let identities = || {
        effects.pattern.stages.iter().map(|stage| DMatrix::identity(stage.effects, stage.effects)).collect()
    };
    let gammas: Vec<DMatrix<f64>> = start.map_or_else(identities, |(gammas, _)| gammas.to_vec());
    let first =
        criterion.evaluate(&gammas, start.map(|(_, state)| state), LOOSEST).ok_or_else(not_converged)?;
    let mut point = Point::new(effects, gammas, first);
    let mut curvature = if start.is_some() { Curvature::Average } else { Curvature::Balanced };
    // Once the cheap steps have cost as much as two exact ones would, exact ones take over.
    let mut cheap_steps_left = 2 * point.axes.parameters.len() + 4;
    for _ in 0..MOST_ITERATIONS {
        progress.check("Estimating the variances", None)?;
        let step = point.newton_step(criterion, curvature).ok_or_else(not_converged)?;
        let gain = -point.axes.slopes(&point.evaluation.gradient).dot(&step);
        let is_settled = point.evaluation.shortfall <= tolerance;
        if is_settled && curvature != Curvature::Balanced && (step.amax() < tolerance || gain.abs() < 1e-14) {
            return Ok((point, true));
        }
        let slack = point.evaluation.slack;
        let accepted = (0..20).find_map(|cuts| {
            let step = &step * 0.4f64.powi(cuts);
            // An inner search need be no more exact than the step that it follows.
            let shortfall = (0.3 * step.amax()).min(gain.abs().sqrt()).clamp(0.3 * tolerance, LOOSEST);
            let gammas = point.axes.moved(&step);
            let found = criterion.evaluate(&gammas, Some(&point.state), shortfall)?;
            let is_better = found.0.deviance <= point.evaluation.deviance + slack;
            is_better.then(|| (Point::new(effects, gammas, found), cuts))
        });
        let lost_in_noise = is_settled && gain < slack && curvature == Curvature::Observed;
        let (next, cuts) = match accepted {
            Some(accepted) => accepted,
            None if !is_settled => {
                let exact = criterion
                    .evaluate(&point.gammas, Some(&point.state), 0.3 * tolerance)
                    .ok_or_else(not_converged)?;
                (Point::new(effects, point.gammas, exact), 0)
            }
            None if curvature == Curvature::Observed => return Ok((point, gain < 1e-6 + slack)),
            None => (point, i32::MAX),
        };
        point = next;
        if lost_in_noise {
            return Ok((point, true));
        }
        cheap_steps_left = cheap_steps_left.saturating_sub(usize::from(curvature == Curvature::Average));
        curvature = match curvature {
            Curvature::Balanced if cuts == 0 && step.amax() > 0.5 && gain > 1.0 => Curvature::Balanced,
            Curvature::Balanced => Curvature::Average,
            Curvature::Average if cuts < 3 && cheap_steps_left > 0 => Curvature::Average,
            _ => Curvature::Observed,
        };
    }
    Ok((point, false))
}

pub fn not_converged() -> crate::Error {
    Fault::NotConverged.error(
        "The variances of the random effects could not be estimated.",
        "Simplify the random effects: leave out slopes, or groupings that have very few levels.",
    )
}
