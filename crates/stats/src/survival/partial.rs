//! Cox's partial likelihood and its derivatives, with Efron's handling of ties.

use libm::{exp, log};
use nalgebra::{DMatrix, DVector};

use super::{Timeline, count_events};

pub struct Partial<'a> {
    pub timeline: &'a Timeline,
    /// A column for each row of the data, in the timeline's order.
    pub covariates: DMatrix<f64>,
}

pub struct Derivatives {
    pub log_likelihood: f64,
    pub score: DVector<f64>,
    pub information: DMatrix<f64>,
}

impl Partial<'_> {
    /// The events of each moment count `weight` times towards the derivatives. It is given their time's place.
    pub fn at(&self, coefficients: &DVector<f64>, weight: impl Fn(usize) -> f64) -> Derivatives {
        let (size, log_risks) = (coefficients.len(), self.covariates.tr_mul(coefficients));
        let row = |place: usize| &self.covariates.as_slice()[place * size..][..size];
        let (mut at_risk, mut failing) = (Sums::new(size), Sums::new(size));
        let (mut log_likelihood, mut score, mut information) = (0.0, vec![0.0; size], vec![0.0; size * size]);
        let mut mean = vec![0.0; size];
        // Risks are kept relative to the greatest so far, so that none overflows.
        let mut peak = f64::NEG_INFINITY;
        let (mut end, mut later_moments) = (log_risks.len(), self.timeline.moments().count());
        for moment in self.timeline.moments().rev() {
            let places = end - moment.len()..end;
            (end, later_moments) = (places.start, later_moments - 1);
            let highest = places.clone().fold(peak, |highest, place| highest.max(log_risks[place]));
            if highest > peak {
                at_risk.scale(exp(peak - highest));
                peak = highest;
            }
            let (events, weight) = (count_events(moment), weight(later_moments));
            for (place, exit) in places.zip(moment) {
                let risk = exp(log_risks[place] - peak);
                if exit.is_event {
                    log_likelihood += log_risks[place] - peak;
                    add(&mut score, weight, row(place));
                }
                if exit.is_event { &mut failing } else { &mut at_risk }.add_row(risk, row(place));
            }
            // Each tied event in turn sees one more equal share of all of them.
            for _ in 0..events {
                add(&mut at_risk.0, 1.0 / events as f64, &failing.0);
                let (total, first, second) = at_risk.parts(size);
                mean.iter_mut().zip(first).for_each(|(mean, sum)| *mean = sum / total);
                log_likelihood -= log(total);
                add(&mut score, -weight, &mean);
                add(&mut information, weight / total, second);
                add_square(&mut information, -weight, &mean);
            }
            failing.0.fill(0.0);
        }
        Derivatives {
            log_likelihood,
            score: score.into(),
            information: DMatrix::from_vec(size, size, information),
        }
    }
}

/// The sums of risk, of risk times `x`, and of risk times `x xᵀ`, end to end.
struct Sums(Vec<f64>);

impl Sums {
    fn new(size: usize) -> Self {
        Self(vec![0.0; 1 + size + size * size])
    }

    fn parts(&self, size: usize) -> (f64, &[f64], &[f64]) {
        (self.0[0], &self.0[1..=size], &self.0[size + 1..])
    }

    fn scale(&mut self, factor: f64) {
        self.0.iter_mut().for_each(|sum| *sum *= factor);
    }

    fn add_row(&mut self, risk: f64, row: &[f64]) {
        self.0[0] += risk;
        add(&mut self.0[1..], risk, row);
        add_square(&mut self.0[row.len() + 1..], risk, row);
    }
}

fn add(sums: &mut [f64], factor: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

fn add_square(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (column, value) in sums.chunks_exact_mut(values.len()).zip(values) {
        add(column, factor * value, values);
    }
}
