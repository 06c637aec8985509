//! A polynomial, fitted by the linear or the mixed model with the design's blocks and whole plots.

use nalgebra::{DMatrix, DVector};
use yates_stats::{
    Estimate, Progress, Result, Test,
    formula::Formula,
    linear::{self, LinearMethod},
    mixed::{self, MixedMethod},
    model::{Frame, Functions, Model, ModelSpec},
};
use yates_table::{Column, Table};

use super::{
    runs::{NEW, Runs},
    terms::Admitted,
};
use crate::doe::{PLACES, Polynomial, Term};

/// Its coefficients are those of the polynomial's `columns`, then the curvature's, then the shifts'.
#[derive(Clone, Debug)]
pub struct Fitted {
    pub polynomial: Polynomial,
    pub columns: Vec<usize>,
    pub has_curvature: bool,
    pub model: Model,
    pub(super) lack_of_fit: Option<Test>,
    /// For a split plot, the df for error between whole plots and within them.
    pub plot_df: Option<[usize; 2]>,
}

impl Fitted {
    pub(super) fn new(
        runs: &Runs,
        admitted: &Admitted,
        results: &[f64],
        progress: &dyn Progress,
    ) -> Result<Self> {
        let polynomial = Polynomial::of_terms(runs.space(), admitted.products.iter().cloned());
        let has_intercept = !runs.space().is_mixture();
        let own = admitted.columns[has_intercept.into()..].iter();
        let values = own
            .map(|&column| runs.column(|at| polynomial.value(column, &runs.points[at])))
            .chain(admitted.has_curvature.then(|| runs.column(|at| runs.is_centre(at).into())))
            .chain(runs.shifts.iter().map(|shift| shift.column.clone()));
        let mut columns: Vec<Column> = values
            .enumerate()
            .map(|(place, values)| Column::from_numbers(format!("x{place}"), values.iter().copied()))
            .collect();
        let terms: String = columns.iter().map(|column| format!("+{}", column.name())).collect();
        let mut formula = format!("y~{}{terms}", u8::from(has_intercept));
        columns.push(Column::from_numbers("y", results.iter().copied()));

        let plots = runs.plots();
        let plot_df = plots.as_ref().map(|plots| {
            let mut span = admitted.span.clone();
            for plot in 0..=plots.iter().copied().max().unwrap_or(0) {
                span.add(runs.column(|at| (plots[at] == plot).into()), NEW);
            }
            [span.dimension() - admitted.span.dimension(), runs.len() - span.dimension()]
        });
        columns.extend(plots.map(|plots| Column::from_labels(PLACES[1], plots.iter().map(usize::to_string))));
        let table = Table::new(columns);
        let spec = ModelSpec::new(Formula::parse(&formula, &table)?);
        let linear::LinearFit { mut model, mut lack_of_fit, .. } =
            linear::fit(&Frame::new(&table, &spec)?, &LinearMethod::default())?;
        if plot_df.is_some_and(|df| !df.contains(&0)) && model.dispersion > 0.0 {
            formula += &format!("+(1|{})", PLACES[1]);
            let spec = ModelSpec::new(Formula::parse(&formula, &table)?);
            model = mixed::fit(&Frame::new(&table, &spec)?, MixedMethod::KenwardRoger, progress)?;
        }
        lack_of_fit = lack_of_fit.filter(|_| plot_df.is_none());
        let (columns, has_curvature) = (admitted.columns.clone(), admitted.has_curvature);
        Ok(Self { polynomial, columns, has_curvature, model, lack_of_fit, plot_df })
    }

    pub fn width(&self) -> usize {
        self.model.fit.layout.n_columns()
    }

    /// The places of a term's coefficients.
    pub fn places(&self, term: &Term) -> std::ops::Range<usize> {
        let place = |column: usize| self.columns.partition_point(|&it| it < column);
        place(term.columns.start)..place(term.columns.end)
    }

    /// The weights that pick one coefficient.
    pub fn unit(&self, place: usize) -> DVector<f64> {
        DVector::from_fn(self.width(), |at, _| (at == place).into())
    }

    /// The weights that give the mean at a coded point, in the average block.
    pub fn row(&self, coded: &[f64]) -> DVector<f64> {
        DVector::from_fn(self.width(), |at, _| {
            self.columns.get(at).map_or(0.0, |&it| self.polynomial.value(it, coded))
        })
    }

    fn functions(&self, rows: &[DVector<f64>]) -> Functions {
        self.model.fit.functions(rows)
    }

    /// Whether the residuals measure every source of noise that a new run would have.
    pub fn knows_noise(&self) -> bool {
        self.model.dispersion > 0.0 && (self.plot_df.is_none() || self.model.random.is_some())
    }

    pub(super) fn estimate(&self, row: DVector<f64>, confidence: f64) -> Estimate {
        self.model.fit.estimates(&self.functions(&[row]), confidence)[0]
    }

    /// With an interval only if the noise is known.
    pub fn mean(&self, row: DVector<f64>, confidence: f64) -> Estimate {
        let mean = self.estimate(row, confidence);
        if self.knows_noise() { mean } else { Estimate::bare(mean.estimate) }
    }

    /// That all of these are zero.
    pub(super) fn test(&self, rows: &[DVector<f64>]) -> Test {
        if rows.is_empty() || self.model.dispersion.is_nan() {
            return Test::MISSING;
        }
        self.model.fit.wald_test(&self.functions(rows).weights)
    }

    /// An estimate's variance under least squares, as a multiple of one run's.
    pub(super) fn leverage(&self, row: DVector<f64>) -> f64 {
        self.functions(&[row]).weights.norm_squared()
    }

    pub(super) fn leverage_of_run(&self, runs: &Runs, at: usize) -> f64 {
        let mut row = self.row(&runs.points[at]);
        let curvature = self.has_curvature.then(|| runs.is_centre(at).into());
        let others = curvature.into_iter().chain(runs.shifts.iter().map(|shift| shift.column[at]));
        row.iter_mut().skip(self.columns.len()).zip(others).for_each(|(weight, value)| *weight = value);
        self.leverage(row)
    }

    /// The variance of a new run, made in a whole plot of its own.
    pub(super) fn noise(&self) -> f64 {
        self.model.dispersion
            + self.model.random.as_ref().and_then(|it| it.intercept_variance()).unwrap_or(0.0)
    }

    /// The polynomial's coefficients, and their covariance.
    pub(super) fn coefficients(&self) -> (DVector<f64>, DMatrix<f64>) {
        let units: Vec<_> = (0..self.columns.len()).map(|place| self.unit(place)).collect();
        let (weights, fit) = (self.functions(&units).weights, &self.model.fit);
        (weights.tr_mul(&fit.coordinates), weights.tr_mul(&fit.covariance) * &weights)
    }
}
