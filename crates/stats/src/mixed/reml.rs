//! The profiled deviance of a linear mixed model, from cross-products alone, and its small-sample df.

use std::rc::Rc;

use nalgebra::{DMatrix, DVector};

use super::{
    axes::Direction,
    effects::RandomEffects,
    optimise::{Criterion, Evaluation, Point},
    projection::{Projection, inner_products},
    system::Factored,
};
use crate::{linalg::inverse_root, model::df::Sensitivity};

/// The response here is a least-squares residual, so it is orthogonal to `Q`.
pub struct Profiled<'e> {
    pub effects: &'e RandomEffects,
    /// `ZᵀWZ`.
    pub products: Rc<Vec<f64>>,
    /// `ZᵀW[Q y]`.
    pub crossed: DMatrix<f64>,
    /// `yᵀWy`.
    pub squares: f64,
    pub rows: usize,
    pub restricted: bool,
}

pub struct State<'e> {
    pub projection: Projection<'e>,
    pub coordinates: DVector<f64>,
    pub effects: DVector<f64>,
    /// The penalised residual sum of squares.
    pub squares: f64,
}

impl Profiled<'_> {
    fn rank(&self) -> usize {
        self.crossed.ncols() - 1
    }

    /// What the sum of squares is divided by to estimate the residual variance.
    pub fn df(&self) -> f64 {
        (self.rows - if self.restricted { self.rank() } else { 0 }) as f64
    }

    /// How fast the log of the sum of squares falls along each direction.
    fn relative_scores(&self, state: &State, directions: &[Direction]) -> DVector<f64> {
        let sums = state.projection.diagonal_sums(&state.projection.scores, &state.projection.scores);
        DVector::from_iterator(
            directions.len(),
            directions.iter().map(|direction| direction.slope(&sums) / state.squares),
        )
    }

    /// The covariance of the coordinates, and its derivative along each direction.
    fn covariance_derivatives(&self, point: &Point<State>) -> (DMatrix<f64>, Vec<DMatrix<f64>>) {
        let (projection, variance) = (&point.state.projection, point.state.squares / self.df());
        let spread = &projection.fixed * &projection.covariance;
        let derivative =
            |direction| inner_products(&spread, &projection.apply(direction, &spread)) * variance;
        (&projection.covariance * variance, point.axes.directions.iter().map(derivative).collect())
    }

    /// From the observed Hessian, as lmerTest. A variance of zero takes no part. Also says whether the
    /// data determine every other parameter.
    pub fn satterthwaite(&self, point: &Point<State>) -> Option<(Sensitivity, bool)> {
        let [mut hessian, _] = point.derivatives(self)?;
        let (axes, held) = (&point.axes, point.axes.at_zero());
        axes.add_boundary_curvature(&mut hessian, &axes.slopes(&point.evaluation.gradient), &held);
        let free = axes.free(&held);
        let (covariance, along) = self.covariance_derivatives(point);
        let scores = self.relative_scores(&point.state, &axes.directions);
        // The residual variance follows the other parameters, and has an independent error of its own.
        let mut derivatives: Vec<DMatrix<f64>> =
            free.iter().map(|&index| &along[index] - &covariance * scores[index]).collect();
        derivatives.push(covariance.clone());
        let mut information = (hessian.select_rows(&free).select_columns(&free) / 2.0).resize(
            free.len() + 1,
            free.len() + 1,
            0.0,
        );
        information[(free.len(), free.len())] = self.df() / 2.0;
        let spread = inverse_root(information);
        Some((Sensitivity::new(covariance, &derivatives, &spread), spread.is_square()))
    }

    /// From the expected information, as pbkrtest. Also returns the adjusted covariance.
    pub fn kenward_roger(&self, point: &Point<State>) -> Option<(Sensitivity, bool, DMatrix<f64>)> {
        let [_, trace_derivative] = point.derivatives(self)?;
        let (count, projection) = (trace_derivative.nrows(), &point.state.projection);
        // The last parameter scales all of V. It spans the same space as the residual variance would.
        let traces = point.axes.slopes(&point.evaluation.trace).push(self.df());
        let mut information = (-trace_derivative).resize(count + 1, count + 1, 0.0);
        information.set_column(count, &traces);
        information.set_row(count, &traces.transpose());
        let spread = inverse_root(information / 2.0);
        let (covariance, mut derivatives) = self.covariance_derivatives(point);
        derivatives.push(covariance.clone());
        let fixed = &projection.fixed * &projection.covariance;
        let mut adjusted = covariance.clone();
        for weights in spread.column_iter() {
            let moves = point
                .axes
                .directions
                .iter()
                .zip(&weights)
                .map(|(direction, &weight)| projection.apply(direction, &fixed) * weight);
            adjusted += projection.projected_form(&moves.reduce(|sum, next| sum + next)?)
                * (2.0 * point.state.squares / self.df());
        }
        Some((Sensitivity::new(covariance, &derivatives, &spread), spread.is_square(), adjusted))
    }
}

impl<'e> Criterion for Profiled<'e> {
    type State = State<'e>;

    fn evaluate(
        &self,
        gammas: &[DMatrix<f64>],
        _: Option<&State>,
        _: f64,
    ) -> Option<(Evaluation, State<'e>)> {
        let rank = self.rank();
        let factored = Factored::new(&self.effects.pattern, self.products.clone(), gammas)?;
        let solution = factored.solve(self.crossed.clone());
        let explained = inner_products(&self.crossed, &solution.effects);
        let factor = (DMatrix::identity(rank, rank) - explained.view((0, 0), (rank, rank))).cholesky()?;
        let right = -explained.view((0, rank), (rank, 1)).column(0);
        let coordinates = factor.solve(&right);
        let squares = self.squares - explained[(rank, rank)] - coordinates.dot(&right);
        if squares <= 1e-13 * self.squares {
            return None;
        }
        let of_residuals = (-&coordinates).push(1.0);
        let scores =
            DMatrix::from_vec(self.crossed.nrows(), 1, (&solution.scores * &of_residuals).data.into());
        let precision = factored.invert().precision;
        let mut deviance = factored.log_determinant + self.df() * (squares / self.squares).ln();
        let projection = Projection {
            factored,
            fixed: solution.scores.remove_column(rank),
            covariance: factor.inverse(),
            scores,
        };
        let mut trace = precision.clone();
        if self.restricted {
            deviance += factor.ln_determinant();
            let absorbed =
                projection.diagonal_sums(&(&projection.fixed * &projection.covariance), &projection.fixed);
            trace.iter_mut().zip(absorbed).for_each(|(trace, absorbed)| *trace -= absorbed);
        }
        let sums = projection.diagonal_sums(&projection.scores, &projection.scores);
        let gradient =
            trace.iter().zip(sums).map(|(trace, sum)| trace - sum * (self.df() / squares)).collect();
        let cancellation = (self.squares / squares).max(projection.covariance.diagonal().max());
        let noise = 4e-15 * cancellation;
        let slack = noise * (deviance.abs() + self.rows as f64);
        let evaluation = Evaluation { deviance, gradient, precision, trace, noise, shortfall: 0.0, slack };
        deviance.is_finite().then(|| {
            (evaluation, State { projection, coordinates, effects: solution.effects * of_residuals, squares })
        })
    }

    fn average_information(&self, state: &State, directions: &[Direction]) -> DMatrix<f64> {
        let scores = self.relative_scores(state, directions);
        (state.projection.average_information(directions) / state.squares - &scores * scores.transpose())
            * self.df()
    }
}
