//! Draws the responses of one trial. A trial's number and the seed decide it, whatever was drawn before.

use std::f64::consts::LN_2;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Beta, Binomial, Exp1, Gamma, Poisson, StandardNormal};
use yates_table::{Column, structure::Partition};

use super::{Outcome, Truth};
use crate::Allocation;

pub struct Simulator<'t> {
    truth: &'t Truth,
    /// What the treatments add to each row, on the link scale.
    pub(super) effects: Vec<f64>,
    /// Each kind of unit, with its SD.
    sources: Vec<(Partition, f64)>,
    loss: Option<(Partition, f64)>,
    seed: u32,
}

impl<'t> Simulator<'t> {
    pub fn new(truth: &'t Truth, allocation: &Allocation, seed: u32) -> Self {
        let treatments: Vec<_> =
            allocation.terms.factors.iter().filter_map(|name| allocation.variable(name)).collect();
        let cell = |row: usize| {
            treatments.iter().fold(0, |cell, it| cell * it.levels.len() + it.codes[row] as usize)
        };
        let sources = truth.spread.sources.iter();
        Self {
            truth,
            effects: (0..allocation.n_rows()).map(|row| truth.means[cell(row)] - truth.baseline).collect(),
            sources: sources.map(|it| (allocation.partition(&it.columns), it.variance.sqrt())).collect(),
            loss: truth.loss.as_ref().map(|(columns, chance)| (allocation.partition(columns), *chance)),
            seed,
        }
    }

    /// The response's column, and its column of totals or events if it has one. Lost rows are blank.
    pub fn columns(&self, trial: u32, with_effects: bool) -> Vec<Column> {
        let (response, values) = (&self.truth.response, self.draw(trial, with_effects));
        let each = |name: &str, of: &dyn Fn(f64) -> f64| {
            Column::from_numbers(
                name,
                values.iter().map(|&value| if value.is_nan() { value } else { of(value) }),
            )
        };
        let (name, companion) = (&response.name, response.companion());
        match (self.truth.outcome, companion) {
            (Outcome::Multiplicative, _) => vec![each(name, &libm::exp)],
            (Outcome::Proportion(total), Some(totals)) => {
                vec![each(name, &|it| it), each(&totals, &|_| total.into())]
            }
            (Outcome::Time(end), Some(events)) => {
                vec![each(name, &|time| time.min(end)), each(&events, &|time| f64::from(time <= end))]
            }
            _ => vec![each(name, &|it| it)],
        }
    }

    /// Values on a log scale come as their logarithms, and times as if nobody stopped looking.
    pub(super) fn draw(&self, trial: u32, with_effects: bool) -> Vec<f64> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed.into());
        // The first streams randomise and blind the sheet.
        random.set_stream(u64::from(trial) + (1 << 32));
        let (baseline, share) = (self.truth.baseline, f64::from(with_effects));
        let mut values: Vec<f64> = self.effects.iter().map(|effect| baseline + share * effect).collect();
        for (units, sd) in &self.sources {
            let shifts: Vec<f64> =
                (0..units.groups()).map(|_| sd * random.sample::<f64, _>(StandardNormal)).collect();
            values.iter_mut().zip(units.codes()).for_each(|(value, &unit)| *value += shifts[unit as usize]);
        }
        values.iter_mut().for_each(|value| *value = self.reading(*value, &mut random));
        if let Some((units, chance)) = &self.loss {
            let lost: Vec<bool> = (0..units.groups()).map(|_| random.random_bool(*chance)).collect();
            let rows = values.iter_mut().zip(units.codes());
            rows.filter(|(_, unit)| lost[**unit as usize]).for_each(|(value, _)| *value = f64::NAN);
        }
        values
    }

    /// Counts are gamma-Poisson and proportions beta-binomial, with the same dispersion at every mean.
    fn reading(&self, link: f64, random: &mut ChaCha8Rng) -> f64 {
        let (outcome, residual) = (self.truth.outcome, self.truth.spread.residual);
        if outcome.is_normal() {
            return link + residual.sqrt() * random.sample::<f64, _>(StandardNormal);
        }
        let (mut mean, excess) = (outcome.mean(link), residual - 1.0);
        match outcome {
            Outcome::Proportion(total) => {
                if excess > 0.0 {
                    let size = f64::from(total - 1) / excess - 1.0;
                    mean =
                        Beta::new(mean * size, (1.0 - mean) * size).map_or(mean, |beta| random.sample(beta));
                }
                Binomial::new(total.into(), mean).map_or(f64::NAN, |binomial| random.sample(binomial) as f64)
            }
            Outcome::Count => {
                if excess > 0.0 {
                    mean = Gamma::new(mean / excess, excess).map_or(mean, |gamma| random.sample(gamma));
                }
                // A rate too small or too large for a Poisson is its own count.
                Poisson::new(mean).map_or(mean.round(), |poisson| random.sample(poisson))
            }
            _ => mean / LN_2 * random.sample::<f64, _>(Exp1),
        }
    }
}
