//! Cox's proportional-hazards model, fitted by Newton's method in an orthonormal basis.

use nalgebra::{DMatrix, DVector};

use super::{
    Timeline,
    partial::{Derivatives, Partial},
    score_test,
};
use crate::{
    Coefficient, Estimate, Fault, Progress, Result, TermTest, Test,
    model::{Frame, Layout, design::Design},
};

const MOST_COEFFICIENTS: usize = 100;
const MOST_ENTRIES: usize = 30_000_000;
const MOST_STEPS: usize = 100;
/// A coefficient is infinite if, with nothing left to gain, a step would still move the log hazards by this much.
const STILL_MOVING: f64 = 1e-5;

pub struct Cox {
    /// Log hazard ratios. Those that are aliased or infinite are missing.
    pub coefficients: Vec<Coefficient>,
    pub aliased: Vec<String>,
    /// The terms along which the likelihood rises for ever.
    pub infinite: Vec<String>,
    /// If not, every coefficient is missing.
    pub converged: bool,
    pub log_likelihood: f64,
    /// Against the model with no terms.
    pub likelihood_ratio: Test,
    /// Score tests that each term's effect is constant in time. Empty if a coefficient is infinite.
    pub proportional_hazards: Vec<TermTest>,
}

impl Cox {
    /// Fits the right-hand side of the frame's formula. The timeline must have an event.
    ///
    /// # Errors
    /// If the model is too large, or the host cancels.
    pub fn fit(frame: &Frame, timeline: &Timeline, confidence: f64, progress: &dyn Progress) -> Result<Self> {
        let (layout, columns) = Layout::build(&frame.spec.formula.fixed, frame)?;
        require_size(layout.n_columns() - 1, frame.n_rows())?;
        // Rows that leave before the first event say nothing, so they must not hide an aliased column.
        let first_event = timeline.exits.iter().find(|exit| exit.is_event).map_or(0.0, |exit| exit.time);
        let mut informs = vec![0.0; frame.n_rows()];
        timeline
            .exits
            .iter()
            .for_each(|exit| informs[exit.row as usize] = f64::from(exit.time >= first_event));
        let design = Design::new(columns, Some(&informs))?;

        let names = layout.column_names();
        let missing = |term: &String| Coefficient { term: term.clone(), value: Estimate::MISSING };
        let mut cox = Self {
            coefficients: names[1..].iter().map(missing).collect(),
            aliased: design.basis.aliased().into_iter().map(|column| names[column].clone()).collect(),
            infinite: Vec::new(),
            converged: true,
            log_likelihood: f64::NAN,
            likelihood_ratio: Test::MISSING,
            proportional_hazards: Vec::new(),
        };
        // The first direction is the intercept, which the baseline hazard absorbs.
        let size = design.rank() - 1;
        if size == 0 {
            return Ok(cox);
        }
        let mut partial = Partial { timeline, covariates: DMatrix::zeros(size, frame.n_rows()) };
        for (direction, mut entries) in partial.covariates.row_iter_mut().enumerate() {
            let values = design.fitted(&DVector::from_fn(size + 1, |i, _| f64::from(i == direction + 1)));
            entries
                .iter_mut()
                .zip(&timeline.exits)
                .for_each(|(entry, exit)| *entry = values[exit.row as usize]);
        }
        let Some((null, best)) = maximise(&partial, progress)? else {
            return Ok(Self { converged: false, ..cox });
        };
        cox.log_likelihood = best.derivatives.log_likelihood;
        cox.likelihood_ratio = Test::chi_square((2.0 * (cox.log_likelihood - null)).max(0.0), size);

        let functions = design.basis.functions(&DMatrix::identity(names.len(), names.len())).remove_row(0);
        let centred_columns = design.basis.r.clone().remove_row(0);
        for &column in &design.basis.kept[1..] {
            let function = functions.column(column);
            let spread = centred_columns.column(column).norm() / (frame.n_rows() as f64).sqrt();
            if function.dot(&best.step).abs() * spread > STILL_MOVING {
                cox.infinite.push(names[column].clone());
                continue;
            }
            let std_error = function.dot(&(&best.covariance * function)).sqrt();
            cox.coefficients[column - 1].value =
                Estimate::new(function.dot(&best.coordinates), std_error, f64::INFINITY, confidence);
        }
        if cox.infinite.is_empty() {
            let (score, variance) = drift(&partial, &best);
            for term in layout.effects() {
                let kept = term.columns.clone().filter(|column| design.basis.kept.contains(column));
                let along = centred_columns.select_columns(&kept.collect::<Vec<_>>());
                let test = score_test(&along.tr_mul(&score), along.tr_mul(&variance) * &along);
                cox.proportional_hazards.push(TermTest {
                    term: term.label.clone(),
                    test,
                    at_zero: Vec::new(),
                });
            }
        }
        Ok(cox)
    }
}

fn require_size(coefficients: usize, rows: usize) -> Result<()> {
    let most = MOST_COEFFICIENTS.min(MOST_ENTRIES / rows);
    if coefficients <= most {
        return Ok(());
    }
    Err(Fault::LimitExceeded.error(
        format!(
            "The Cox model would have {coefficients} coefficients, and with these rows the limit is {most}."
        ),
        "Merge levels, or leave out a column that has very many.",
    ))
}

/// A place on the way to the maximum.
struct Point {
    coordinates: DVector<f64>,
    derivatives: Derivatives,
    covariance: DMatrix<f64>,
    /// Newton's next.
    step: DVector<f64>,
}

impl Point {
    fn new(partial: &Partial, coordinates: DVector<f64>) -> Option<Self> {
        let derivatives = partial.at(&coordinates, |_| 1.0);
        let covariance = derivatives.information.clone().cholesky()?.inverse();
        let step = &covariance * &derivatives.score;
        Some(Self { coordinates, derivatives, covariance, step })
    }
}

/// The log-likelihood with no effects, and the maximum if it is found.
fn maximise(partial: &Partial, progress: &dyn Progress) -> Result<Option<(f64, Point)>> {
    let Some(mut point) = Point::new(partial, DVector::zeros(partial.covariates.nrows())) else {
        return Ok(None);
    };
    let null = point.derivatives.log_likelihood;
    let negligible = 1e-11 * null.abs().max(1.0);
    let mut idle_steps = 0;
    for _ in 0..MOST_STEPS {
        progress.check("Fitting the Cox model", None)?;
        // Two more steps leave a finite coefficient at rest, while an infinite one keeps its pace.
        idle_steps += usize::from(point.step.dot(&point.derivatives.score) < negligible);
        if idle_steps > 2 {
            return Ok(Some((null, point)));
        }
        let floor = point.derivatives.log_likelihood - negligible;
        let shortened =
            |halvings| Point::new(partial, &point.coordinates + &point.step * 0.5f64.powi(halvings));
        match (0..30).filter_map(shortened).find(|next| next.derivatives.log_likelihood >= floor) {
            Some(next) => point = next,
            None => break,
        }
    }
    let is_level = point.step.dot(&point.derivatives.score) < 1e4 * negligible;
    Ok(is_level.then_some((null, point)))
}

/// Grambsch and Therneau's score, with its variance, for effects that change with the share of rows that have failed.
fn drift(partial: &Partial, best: &Point) -> (DVector<f64>, DMatrix<f64>) {
    let steps = partial.timeline.kaplan_meier(0.95).steps;
    let failed: Vec<f64> =
        std::iter::once(0.0).chain(steps.iter().map(|step| 1.0 - step.survival.estimate)).collect();
    let once = partial.at(&best.coordinates, |moment| failed[moment]);
    let twice = partial.at(&best.coordinates, |moment| failed[moment] * failed[moment]);
    let variance = &twice.information - &once.information * &best.covariance * &once.information;
    // With all the information at one time, only rounding is left.
    let is_informative = variance.trace() > 1e-9 * twice.information.trace();
    (once.score, variance * f64::from(is_informative))
}
