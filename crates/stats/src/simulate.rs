//! Seeded experiments like the example table, whose true effects are known.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use yates_table::{Column, Table};

/// Every batch gets every formulation at every dose from every operator, several times over.
#[derive(Clone, Debug)]
pub struct Assay {
    pub batches: usize,
    /// Each formulation's name, and what it adds to the signal.
    pub formulations: Vec<(String, f64)>,
    pub doses: Vec<f64>,
    pub operators: usize,
    pub replicates: usize,
    pub baseline: f64,
    pub dose_slope: f64,
    pub batch_sd: f64,
    pub noise_sd: f64,
}

impl Default for Assay {
    /// The settings behind the example table.
    fn default() -> Self {
        Self {
            batches: 12,
            formulations: [("A", 0.0), ("B", 3.5), ("C", -1.5)]
                .map(|(name, effect)| (name.into(), effect))
                .into(),
            doses: vec![0.0, 5.0, 10.0, 15.0],
            operators: 3,
            replicates: 4,
            baseline: 20.0,
            dose_slope: 0.22,
            batch_sd: 2.0,
            noise_sd: 1.5,
        }
    }
}

impl Assay {
    /// The same seed always gives the same table.
    pub fn table(&self, seed: u64) -> Table {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut normal = |sd: f64| sd * Distribution::<f64>::sample(&StandardNormal, &mut random);
        let batch_effects: Vec<f64> = (0..self.batches).map(|_| normal(self.batch_sd)).collect();
        let sizes =
            [self.batches, self.formulations.len(), self.doses.len(), self.operators, self.replicates];
        let levels = |column: usize| {
            let run: usize = sizes[column + 1..].iter().product();
            (0..sizes.iter().product()).map(move |row| row / run % sizes[column])
        };
        let signal = levels(0).zip(levels(1)).zip(levels(2)).map(|((batch, formulation), dose)| {
            let expected =
                self.baseline + self.formulations[formulation].1 + self.dose_slope * self.doses[dose];
            expected + batch_effects[batch] + normal(self.noise_sd)
        });
        Table::new(vec![
            Column::from_labels("batch", levels(0).map(|batch| format!("B{:02}", batch + 1))),
            Column::from_labels(
                "formulation",
                levels(1).map(|formulation| &self.formulations[formulation].0),
            ),
            Column::from_numbers("dose", levels(2).map(|dose| self.doses[dose])),
            Column::from_labels("operator", levels(3).map(|operator| format!("Op{}", operator + 1))),
            Column::from_numbers("replicate", levels(4).map(|replicate| (replicate + 1) as f64)),
            Column::from_numbers("assay_signal", signal),
        ])
    }
}
