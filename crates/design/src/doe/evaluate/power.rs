//! The chance that each term's test finds an effect of a given size.

use nalgebra::{DMatrix, DVector};
use serde::Serialize;

use super::{Evaluation, dependent, solve};
use crate::{doe::Term, power::f_power};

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
        // Symmetric designs ask the same question many times.
        let mut last = ((f64::NAN, 0, 0), 0.0);
        let power = |term: &Term| {
            let whole_plot = is_between[term.columns.clone()].contains(&true);
            let df = if whole_plot { self.dof() as usize - df_within } else { df_within };
            let signal = assumed.effect_size.powi(2) * self.precision(term, &solved.covariance);
            let (width, known) = (term.columns.len(), last.0);
            if df > 0 && !((signal / known.0 - 1.0).abs() < 1e-12 && (width, df) == (known.1, known.2)) {
                last = ((signal, width, df), f_power(signal, width as f64, df as f64, assumed.alpha));
            }
            TermPower { term: term.name.clone(), power: (df > 0).then_some(last.1), df, whole_plot }
        };
        self.effects().map(power).collect()
    }

    /// The noncentrality of a term's test, for an effect of 1.
    fn precision(&self, term: &Term, covariance: &DMatrix<f64>) -> f64 {
        let (start, width, count) = (term.columns.start, term.columns.len(), self.domain.bounds.len());
        match (self.domain.space.is_mixture(), term.factors.len()) {
            // A component against the mean of the others, as from the low end of a range to the high one.
            (true, 1) => {
                let weight = |column: usize| if column == start { 1.0 } else { -1.0 / (count - 1) as f64 };
                let contrast = DVector::from_fn(count, |column, _| weight(column));
                4.0 / (covariance.view((0, 0), (count, count)) * &contrast).dot(&contrast)
            }
            // The product of two shares is a quarter at most.
            (true, _) => 16.0 / covariance[(start, start)],
            _ if width == 1 => 1.0 / covariance[(start, start)],
            _ => {
                let inverse = covariance.view((start, start), (width, width)).try_inverse();
                inverse.map_or(0.0, |inverse| self.hardest_pair(term, &inverse))
            }
        }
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
