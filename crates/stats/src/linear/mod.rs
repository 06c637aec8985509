//! Linear models by least squares.

mod absorb;
mod cells;
mod errors;

use std::f64::consts::TAU;

pub use cells::MOST_WELCH_CELLS;
pub use errors::Errors;

use self::{absorb::Absorber, errors::LeastSquares};
use crate::{
    Result, Test,
    descriptive::mean,
    model::{
        Fit, Frame, Layout, Method, Model,
        columns::{Block, cross},
        design::{Design, sum_of_squares},
    },
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinearMethod {
    pub errors: Errors,
    /// Factors whose levels each get a mean that is not reported.
    pub absorb: Vec<String>,
}

pub struct LinearFit {
    pub model: Model,
    pub r_squared: f64,
    pub adjusted_r_squared: f64,
    /// Against the pure error of replicated rows. `None` without replicates, or if the model already fits their means.
    pub lack_of_fit: Option<Test>,
}

/// Fits the frame's formula. If it reproduces every row, the dispersion is 0, or NaN if no df are left.
///
/// # Errors
/// If the response is constant, or the errors asked for cannot be estimated.
pub fn fit(frame: &Frame, method: &LinearMethod) -> Result<LinearFit> {
    let (response, weights, rows) = (frame.continuous_response()?, frame.weights.as_deref(), frame.n_rows());
    let (layout, mut columns) = Layout::build(&frame.spec.formula.fixed, frame)?;
    let absorber = (!method.absorb.is_empty()).then(|| Absorber::new(frame, &method.absorb)).transpose()?;
    let mut swept = None;
    if let Some(absorber) = &absorber {
        columns = absorber.sweep_columns(&columns)?;
        swept = Some(absorber.sweep(&response)?);
    }
    let design = Design::new(columns, weights)?;
    let regression = design.regress(swept.as_deref().unwrap_or(&response), weights)?;
    let residual_df = rows.saturating_sub(design.rank() + absorber.as_ref().map_or(0, Absorber::rank)) as f64;
    let least_squares = LeastSquares {
        frame,
        design: &design,
        regression: &regression,
        absorber: absorber.as_ref(),
        residual_df,
    };
    let (covariance, df) = least_squares.covariance(&method.errors)?;

    let squares = if regression.is_exact { 0.0 } else { regression.squares };
    let is_centred = layout.has_intercept() || absorber.is_some();
    let total =
        if is_centred { total_squares(&response, weights) } else { sum_of_squares(&response, weights) };
    let lack_of_fit = (absorber.is_none() && squares > 0.0)
        .then(|| lack_of_fit(&design, &regression.residuals, weights))
        .flatten();
    let log_weights: f64 = weights.map_or(0.0, |weights| weights.iter().map(|weight| weight.ln()).sum());
    let model = Model {
        spec: frame.spec.clone(),
        method: Method::Linear(method.clone()),
        fit: Fit::new(frame, layout, design.basis, regression.coordinates, covariance, df)?,
        residuals: regression.residuals,
        residual_df,
        dispersion: if residual_df > 0.0 { squares / residual_df } else { f64::NAN },
        theta: f64::INFINITY,
        deviance: squares,
        log_likelihood: (log_weights - normal_deviance(squares, rows as f64)) / 2.0,
        random: None,
    };
    let adjusted_r_squared = 1.0 - model.dispersion / total * (rows - usize::from(is_centred)) as f64;
    Ok(LinearFit { model, r_squared: 1.0 - squares / total, adjusted_r_squared, lack_of_fit })
}

/// Minus twice the log likelihood of normal residuals, at their own variance.
pub(crate) fn normal_deviance(squares: f64, df: f64) -> f64 {
    df * (1.0 + (TAU * squares / df).ln())
}

fn total_squares(response: &[f64], weights: Option<&[f64]>) -> f64 {
    let centre = mean(response);
    let centred: Vec<f64> = response.iter().map(|value| value - centre).collect();
    let shift = weights.map_or(0.0, |weights| {
        crate::model::columns::dot(&centred, weights).powi(2) / weights.iter().sum::<f64>()
    });
    sum_of_squares(&centred, weights) - shift
}

fn lack_of_fit(design: &Design, residuals: &[f64], weights: Option<&[f64]>) -> Option<Test> {
    let cells = design.distinct_rows();
    if cells.groups() <= design.rank() || !cells.repeats() {
        return None;
    }
    let both = [Block::dense(residuals), Block { width: 1, slots: None, values: None }];
    let sums = cross(&[Block::grouped(cells.codes(), cells.groups(), None)], &both, weights, residuals.len());
    let pure: Vec<f64> = residuals
        .iter()
        .zip(cells.codes())
        .map(|(residual, &cell)| residual - sums[(cell as usize, 0)] / sums[(cell as usize, 1)])
        .collect();
    let between: f64 = sums.row_iter().map(|cell| cell[0] * cell[0] / cell[1]).sum();
    let (within, df_num, df_den) = (
        sum_of_squares(&pure, weights),
        cells.groups() - design.rank(),
        (residuals.len() - cells.groups()) as f64,
    );
    (within > 1e-24 * between).then(|| Test::f(between / df_num as f64 / (within / df_den), df_num, df_den))
}
