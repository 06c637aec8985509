//! The runs that a model is fitted to, and how they are grouped.

use std::collections::BTreeSet;

use nalgebra::DVector;
use yates_stats::linalg::Span;

use crate::doe::{Design, PLACES, Polynomial, Run, Space, WAVE};

/// In coded units: how far a setting may have drifted, and still count as the one that was planned.
const DRIFT: f64 = 0.15;
/// The share of a column's length that must be new, for it to be estimable at all.
pub(super) const NEW: f64 = 1e-6;

#[derive(Clone)]
pub(super) struct Runs<'d> {
    pub design: &'d Design,
    /// Places in the design.
    pub rows: Vec<usize>,
    pub points: Vec<Vec<f64>>,
    /// The same without drift. What is aliased is judged on these.
    pub nominal: Vec<Vec<f64>>,
    pub shifts: Vec<Shift>,
}

/// A column that is 1 in one block or wave and -1 in the last, so that predictions are for the average one.
#[derive(Clone, Debug)]
pub struct Shift {
    /// The run sheet's column.
    pub grouping: &'static str,
    /// 0 stands for a blank.
    pub levels: [u32; 2],
    pub(super) column: DVector<f64>,
}

impl Shift {
    pub fn level_of(&self, run: &Run) -> u32 {
        level(run, self.grouping)
    }
}

fn level(run: &Run, grouping: &str) -> u32 {
    PLACES.iter().position(|it| *it == grouping).map_or(run.wave, |place| run.places()[place].unwrap_or(0))
}

impl<'d> Runs<'d> {
    pub fn new(design: &'d Design, rows: Vec<usize>, with_waves: bool) -> Self {
        let space = design.space();
        let code = |&row: &usize| {
            let point = space.code(&design.runs[row].settings);
            // Shares that were typed as 0.33 do not quite add up.
            let total = if space.is_mixture() { point.iter().sum() } else { 1.0 };
            point.iter().map(|setting| setting / total).collect()
        };
        let points: Vec<Vec<f64>> = rows.iter().map(code).collect();
        let is_on_grid =
            !space.is_mixture() && points.iter().flatten().all(|x| (x - x.round()).abs() < DRIFT);
        let settle =
            |point: &Vec<f64>| point.iter().map(|&x| if is_on_grid { x.round() } else { x }).collect();
        let nominal = points.iter().map(settle).collect();
        let mut runs = Self { design, rows, points, nominal, shifts: Vec::new() };
        let mut span = Span::default();
        span.add(runs.column(|_| 1.0), NEW);
        for grouping in [PLACES[0], PLACES[2], PLACES[3]].into_iter().chain(with_waves.then_some(WAVE)) {
            let mut levels = runs.levels(grouping);
            let last = levels.pop_last().unwrap_or(0);
            for own in levels.into_iter().take(super::MOST_COLUMNS) {
                let column = runs.column(|at| {
                    let level = level(runs.run(at), grouping);
                    f64::from(level == own) - f64::from(level == last)
                });
                if span.add(column.clone(), NEW).is_some() {
                    runs.shifts.push(Shift { grouping, levels: [own, last], column });
                }
            }
        }
        runs
    }

    pub fn space(&self) -> &'d Space {
        self.design.space()
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn run(&self, at: usize) -> &'d Run {
        &self.design.runs[self.rows[at]]
    }

    pub fn levels(&self, grouping: &str) -> BTreeSet<u32> {
        (0..self.len()).map(|at| level(self.run(at), grouping)).collect()
    }

    pub fn column(&self, value: impl Fn(usize) -> f64) -> DVector<f64> {
        DVector::from_fn(self.len(), |at, _| value(at))
    }

    /// A term's columns at the nominal settings.
    pub fn columns_of(&self, product: &[usize]) -> Vec<DVector<f64>> {
        let term = Polynomial::of_terms(self.space(), [product.to_vec()]);
        (0..term.n_columns()).map(|column| self.column(|at| term.value(column, &self.nominal[at]))).collect()
    }

    /// Each run's whole plot, from 0. A run that has none is one of its own.
    pub fn plots(&self) -> Option<Vec<usize>> {
        let key = |at: usize| {
            let run = self.run(at);
            (run.wave, run.block, run.whole_plot.ok_or(run.number))
        };
        let keys: Vec<_> = (0..self.len()).map(key).collect::<BTreeSet<_>>().into_iter().collect();
        (2..self.len())
            .contains(&keys.len())
            .then(|| (0..self.len()).map(|at| keys.partition_point(|it| *it < key(at))).collect())
    }

    pub fn is_centre(&self, at: usize) -> bool {
        let ranges =
            || self.space().factors.iter().zip(&self.nominal[at]).filter(|(it, _)| it.is_continuous());
        ranges().count() > 0 && ranges().all(|(_, setting)| *setting == 0.0)
    }

    /// The different corners, a bit for each factor at its high level. `None` unless every run is a corner or a centre.
    pub fn corners(&self) -> Option<BTreeSet<u64>> {
        let factors = &self.space().factors;
        let corner = |at: usize| {
            self.nominal[at].iter().zip(factors).try_fold(0, |bits: u64, (&setting, factor)| {
                let is_end = if factor.bounds().is_some() {
                    setting.abs() == 1.0
                } else {
                    factor.settings().len() == 2
                };
                is_end.then_some(2 * bits + u64::from(setting > 0.0))
            })
        };
        let corners: Option<BTreeSet<u64>> =
            (0..self.len()).filter(|&at| !self.is_centre(at)).map(corner).collect();
        corners.filter(|corners| !corners.is_empty() && !self.space().is_mixture())
    }
}
