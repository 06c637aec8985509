//! How well a design serves its model, before any result is in.
//!
//! [`Evaluation::new`] inverts one matrix, and D, A, power and VIF follow at once. [`Evaluation::efficiencies`]
//! and [`Evaluation::fds`] search or sample the region, which takes milliseconds. Responses are not looked at.

mod aliases;
mod grid;
mod groups;
mod power;
mod variance;

pub use aliases::{Alias, Aliases, correlations};
pub(crate) use groups::groups;
use nalgebra::{Cholesky, DMatrix, Dyn};
pub use power::{Assumptions, TermPower};
use serde::Serialize;
pub use variance::{Certainty, FdsPoint};
use yates_protocol::format;
use yates_stats::{Fault, Result, linalg::Span};

use super::{Design, ModelOrder, Polynomial, Space, Term, domain::Domain};

pub const MOST_COEFFICIENTS: usize = 500;
/// A column that has less than this share of its length to itself cannot be estimated.
const LEAST_NEW: f64 = 1e-5;

pub struct Evaluation {
    domain: Domain,
    points: Vec<Vec<f64>>,
    rows: DMatrix<f64>,
    layout: groups::Layout,
    /// `None` if the design is rank deficient.
    solved: Option<Solved>,
    lost: Vec<bool>,
}

struct Solved {
    /// Of the coefficients, in residual variances.
    covariance: DMatrix<f64>,
    log_determinant: f64,
}

/// With doekit's keys. SPV is the variance of a prediction, in residual variances, times the number of runs.
#[derive(Clone, Debug, Serialize)]
pub struct Efficiencies {
    pub n_runs: usize,
    pub n_params: usize,
    /// What the model and any blocks leave for error.
    pub dof: i64,
    pub rank_deficient: bool,
    #[serde(rename = "D_efficiency")]
    pub d_efficiency: Option<f64>,
    #[serde(rename = "A_efficiency")]
    pub a_efficiency: Option<f64>,
    #[serde(rename = "G_efficiency")]
    pub g_efficiency: Option<f64>,
    pub spv_min: Option<f64>,
    pub spv_mean: Option<f64>,
    pub spv_max: Option<f64>,
    pub spv_max_method: Option<Certainty>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TermVif {
    pub term: String,
    pub vif: f64,
}

/// # Errors
/// If the model has more than `most` coefficients.
pub(crate) fn model_within(space: &Space, order: ModelOrder, most: usize) -> Result<Polynomial> {
    match Polynomial::size(space, order) {
        size if size <= most => Ok(Polynomial::new(space, order)),
        size => Err(Fault::LimitExceeded.error(
            format!("The model has {} coefficients, and the limit is {most}.", format::count(size)),
            "Use a simpler 'model_order', or fewer factors or levels.",
        )),
    }
}

impl Evaluation {
    /// For the model of the design's outline.
    ///
    /// # Errors
    /// If there are no runs, or the model has more than [`MOST_COEFFICIENTS`].
    pub fn new(design: &Design) -> Result<Self> {
        Self::of_model(design, model_within(design.space(), design.outline.order, MOST_COEFFICIENTS)?)
    }

    /// # Errors
    /// If there are no runs.
    pub fn of_model(design: &Design, model: Polynomial) -> Result<Self> {
        if design.runs.is_empty() {
            return Err(Fault::TooLittleData.error("The design has no runs.", "Give its runs."));
        }
        let (points, layout) = (design.coded(), groups::Layout::of(&design.runs));
        let rows = model.matrix(&points);
        let adjusted = layout.adjusted(&rows, 0.0);
        let has_runs_enough = rows.nrows() >= rows.ncols() + layout.block_df();
        let solved = has_runs_enough.then(|| solve(&adjusted, &rows)).flatten();
        let lost = if solved.is_some() { vec![false; rows.ncols()] } else { dependent(&adjusted, &rows) };
        Ok(Self { domain: Domain::new(design.space(), model), points, rows, layout, solved, lost })
    }

    pub fn model(&self) -> &Polynomial {
        &self.domain.model
    }

    pub fn is_rank_deficient(&self) -> bool {
        self.solved.is_none()
    }

    /// How many coefficients cannot be estimated. It takes at least as many more runs to mend that.
    pub fn shortfall(&self) -> usize {
        self.lost.iter().filter(|&&lost| lost).count()
    }

    /// The terms that cannot be told from earlier ones, or from the blocks.
    pub fn lost_terms(&self) -> Vec<&str> {
        let is_lost = |term: &&Term| self.lost[term.columns.clone()].contains(&true);
        self.model().terms.iter().filter(is_lost).map(|term| term.name.as_str()).collect()
    }

    pub fn dof(&self) -> i64 {
        self.rows.nrows() as i64 - (self.rows.ncols() + self.layout.block_df()) as i64
    }

    /// Runs that repeat the settings of an earlier one.
    pub fn repeats(&self) -> usize {
        let bits = |point: &Vec<f64>| point.iter().map(|setting| (setting + 0.0).to_bits()).collect();
        self.points.len()
            - self.points.iter().map(bits).collect::<std::collections::BTreeSet<Vec<u64>>>().len()
    }

    pub fn d_efficiency(&self) -> Option<f64> {
        let (runs, size) = self.rows.shape();
        Some(100.0 * libm::exp(self.solved.as_ref()?.log_determinant / size as f64) / runs as f64)
    }

    pub fn a_efficiency(&self) -> Option<f64> {
        let (runs, size) = self.rows.shape();
        Some(100.0 * size as f64 / (runs as f64 * self.solved.as_ref()?.covariance.trace()))
    }

    /// Empty if the design is rank deficient. A term of several columns has the generalised factor, per column.
    /// A mixture's columns are not centred, as its model has no intercept.
    pub fn vif(&self) -> Vec<TermVif> {
        let Some(Solved { covariance, .. }) = &self.solved else { return Vec::new() };
        let vif = |term: &Term| {
            let (start, width) = (term.columns.start, term.columns.len());
            let mut columns = self.rows.columns(start, width).into_owned();
            if !self.domain.space.is_mixture() {
                columns.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
            }
            let parts = [columns.tr_mul(&columns), covariance.view((start, start), (width, width)).into()];
            let log: f64 = parts.into_iter().filter_map(Cholesky::new).map(|it| log_determinant(&it)).sum();
            TermVif { term: term.name.clone(), vif: libm::exp(log / width as f64) }
        };
        self.effects().map(vif).collect()
    }

    fn effects(&self) -> impl Iterator<Item = &Term> {
        self.model().terms.iter().filter(|term| !term.factors.is_empty())
    }
}

pub(super) fn log_determinant(factor: &Cholesky<f64, Dyn>) -> f64 {
    factor.l_dirty().diagonal().iter().map(|pivot| 2.0 * libm::log(*pivot)).sum()
}

/// `raw` gives the columns' lengths from before any blocks were taken out.
fn solve(rows: &DMatrix<f64>, raw: &DMatrix<f64>) -> Option<Solved> {
    let factor = rows.tr_mul(rows).cholesky()?;
    let is_new = |column: usize| factor.l_dirty()[(column, column)] > LEAST_NEW * length(raw, column);
    (0..rows.ncols())
        .all(is_new)
        .then(|| Solved { covariance: factor.inverse(), log_determinant: log_determinant(&factor) })
}

/// A column of nothing but rounding error must not count as new.
fn length(rows: &DMatrix<f64>, column: usize) -> f64 {
    rows.column(column).norm().max(1e-6)
}

/// For each column, whether the earlier ones account for it.
fn dependent(rows: &DMatrix<f64>, raw: &DMatrix<f64>) -> Vec<bool> {
    let mut span = Span::default();
    let is_dependent = |column: usize| {
        let tolerance = LEAST_NEW * length(raw, column) / rows.column(column).norm();
        span.add(rows.column(column).into(), tolerance).is_none()
    };
    (0..rows.ncols()).map(is_dependent).collect()
}
