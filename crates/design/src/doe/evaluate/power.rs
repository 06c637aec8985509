//! The chance that each term's test finds an effect of a given size.

use nalgebra::{DMatrix, DVector};
use serde::Serialize;

use super::{Evaluation, dependent, solve};
use crate::{
    doe::{Term, domain::Move},
    power::f_power,
};

#[derive(Clone, Copy, Debug)]
pub struct Assumptions {
    /// A coded coefficient in residual SDs: half the change from a factor's low setting to its high one.
    pub effect_size: f64,
    pub alpha: f64,
    /// The SD between whole plots, in residual SDs.
    pub whole_plot_sd: f64,
}

impl Default for Assumptions {
    fn default() -> Self {
        Self { effect_size: 1.0, alpha: 0.05, whole_plot_sd: 1.0 }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct TermPower {
    pub term: String,
    /// `None` if its test has no degrees of freedom for error.
    pub power: Option<f64>,
    pub df: usize,
    /// Whether it is tested against the differences between whole plots.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub whole_plot: bool,
}

impl Evaluation {
    /// For every term but the intercept. Empty if the design is rank deficient.
    pub fn power(&self, assumed: Assumptions) -> Vec<TermPower> {
        let Some(mut solved) = self.solved.as_ref() else { return Vec::new() };
        let (runs, plots) = (self.rows.nrows(), self.layout.plots.len());
        let (mut is_between, mut df_within) = (vec![false; self.rows.ncols()], self.dof() as usize);
        let by_strata;
        if plots > 0 {
            is_between = dependent(&self.layout.adjusted(&self.rows, f64::INFINITY), &self.rows);
            let within = is_between.iter().filter(|&&between| !between).count();
            df_within = df_within.min((runs - plots).saturating_sub(within));
            let whitened = self.layout.adjusted(&self.rows, assumed.whole_plot_sd.powi(2));
            by_strata = solve(&whitened, &whitened);
            let Some(general) = &by_strata else { return Vec::new() };
            solved = general;
        }
        let centre = self.central_blend();
        // Symmetric designs ask the same question many times.
        let mut last = ((f64::NAN, 0, 0), 0.0);
        let power = |term: &Term| {
            let whole_plot = is_between[term.columns.clone()].contains(&true);
            let df = if whole_plot { self.dof() as usize - df_within } else { df_within };
            let signal = assumed.effect_size.powi(2) * self.precision(term, &solved.covariance, &centre);
            let (width, known) = (term.columns.len(), last.0);
            if df > 0 && !((signal / known.0 - 1.0).abs() < 1e-12 && (width, df) == (known.1, known.2)) {
                last = ((signal, width, df), f_power(signal, width as f64, df as f64, assumed.alpha));
            }
            TermPower { term: term.name.clone(), power: (df > 0).then_some(last.1), df, whole_plot }
        };
        self.effects().map(power).collect()
    }

    /// The noncentrality of a term's test, for an effect of 1.
    fn precision(&self, term: &Term, covariance: &DMatrix<f64>, centre: &[f64]) -> f64 {
        let (start, width) = (term.columns.start, term.columns.len());
        match (self.domain.space.is_mixture(), term.factors.len()) {
            (true, 1) => {
                let contrast = self.across_range(start, centre);
                4.0 / (covariance * &contrast).dot(&contrast)
            }
            // Where two shares trade over a stretch, their product bulges by a quarter of its square.
            (true, _) => {
                let stretch = term.factors.iter().map(|&it| self.domain.bounds[it].1).fold(1.0, f64::min);
                (4.0 / (stretch * stretch)).powi(2) / covariance[(start, start)]
            }
            _ if width == 1 => 1.0 / covariance[(start, start)],
            _ => {
                let inverse = covariance.view((start, start), (width, width)).try_inverse();
                inverse.map_or(0.0, |inverse| self.hardest_pair(term, &inverse))
            }
        }
    }

    fn central_blend(&self) -> Vec<f64> {
        let (domain, count) = (&self.domain, self.domain.bounds.len());
        let points =
            (domain.space.is_mixture() && !domain.is_regular()).then(|| domain.sample(512).ok()).flatten();
        let mean = |factor: usize| match &points {
            Some(points) => points.iter().map(|point| point[factor]).sum::<f64>() / points.len() as f64,
            None => 1.0 / count as f64,
        };
        (0..count).map(mean).collect()
    }

    /// The change in the model's row from a component's least to its most, with the others in their central
    /// proportions. Its own coefficient is the response of a pure blend, which may lie far outside the region.
    fn across_range(&self, component: usize, centre: &[f64]) -> DVector<f64> {
        let rate =
            |other: usize| if other == component { 1.0 } else { -centre[other] / (1.0 - centre[component]) };
        let way = Move {
            direction: (0..centre.len()).map(|it| (it, rate(it))).collect(),
            level: None,
            columns: Vec::new(),
        };
        let row = |step: f64| {
            let mut point = centre.to_vec();
            way.shift(&mut point, step);
            DVector::from_iterator(self.rows.ncols(), self.model().row(&point))
        };
        let (least, most) = self.domain.reach(centre, &way).unwrap_or((0.0, 1e-6));
        row(most) - row(least)
    }

    /// Two labels lie at -1 and 1 and the rest at 0, and they are the two that are hardest to tell apart.
    fn hardest_pair(&self, term: &Term, precision: &DMatrix<f64>) -> f64 {
        let mut cells = vec![vec![1.0; self.domain.bounds.len()]];
        let mut patterns = vec![vec![(0, 1.0)]];
        for &factor in term.factors.iter().filter(|&&it| self.domain.space.factors[it].bounds().is_none()) {
            let (labels, stride) = (self.domain.bounds[factor].1 as usize + 1, cells.len());
            cells = (0..labels * stride).map(|cell| cells[cell % stride].clone()).collect();
            cells.iter_mut().enumerate().for_each(|(cell, point)| point[factor] = (cell / stride) as f64);
            let pairs = (0..labels).flat_map(|high| (0..high).map(move |low| [(low, -1.0), (high, 1.0)]));
            let crossed = |pair: [(usize, f64); 2], pattern: &[(usize, f64)]| {
                let signed =
                    |&(cell, sign): &(usize, f64)| pair.map(|(label, by)| (cell + label * stride, sign * by));
                pattern.iter().flat_map(signed).collect()
            };
            patterns = pairs.flat_map(|pair| patterns.iter().map(move |it| crossed(pair, it))).collect();
        }
        let coefficients = DMatrix::from_fn(cells.len(), term.columns.len(), |cell, column| {
            self.model().value(term.columns.start + column, &cells[cell]) / cells.len() as f64
        });
        let by_cell = &coefficients * precision * coefficients.transpose();
        let form = |pattern: &Vec<(usize, f64)>| -> f64 {
            pattern.iter().flat_map(|a| pattern.iter().map(|b| a.1 * b.1 * by_cell[(a.0, b.0)])).sum()
        };
        patterns.iter().map(form).fold(f64::INFINITY, f64::min)
    }
}
