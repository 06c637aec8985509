//! Simulated studies in which the treatment does nothing, written as a lab would write them.

use std::fmt::Write;

use rand::Rng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Binomial, Gamma, Poisson, StandardNormal};
use serde_json::{Value, json};

const ARMS: [&str; 3] = ["control", "drug", "other"];

pub struct Draw {
    pub random: ChaCha8Rng,
    /// Units in each arm.
    pub units: usize,
    csv: String,
}

impl Draw {
    pub fn new(random: ChaCha8Rng, units: usize) -> Self {
        Self { random, units, csv: String::new() }
    }

    fn normal(&mut self, sd: f64) -> f64 {
        sd * self.random.sample::<f64, _>(StandardNormal)
    }

    fn count(&mut self, mean: f64, theta: f64) -> f64 {
        let rate = self.random.sample(Gamma::new(theta, mean / theta).unwrap());
        self.random.sample(Poisson::new(rate).unwrap())
    }

    fn row(&mut self, labels: std::fmt::Arguments, value: f64) {
        writeln!(self.csv, "{labels},{value}").unwrap();
    }

    /// Each arm with each of its units' numbers, which start again in every arm.
    fn each_unit(&self, arms: usize) -> Vec<(&'static str, usize)> {
        ARMS[..arms].iter().flat_map(|&arm| (1..=self.units).map(move |unit| (arm, unit))).collect()
    }
}

pub struct Design {
    pub name: &'static str,
    pub header: &'static str,
    /// The first is the one that is judged.
    pub factors: &'static [&'static str],
    pub simulate: fn(&mut Draw),
    /// With no true variance between groups, or the Greenhouse-Geisser correction, a test may rightly
    /// be conservative.
    pub is_exact: bool,
}

impl Design {
    pub fn table(&self, mut draw: Draw) -> String {
        (self.simulate)(&mut draw);
        format!("{}\n{}", self.header, draw.csv)
    }

    fn response(&self) -> &str {
        self.header.rsplit(',').next().unwrap()
    }

    pub fn question(&self) -> Value {
        json!({"response": self.response(), "factors": self.factors})
    }

    /// What is commonly done: every row is a replicate, with one variance, or the family's own.
    pub fn naive_call(&self) -> (&'static str, Value) {
        let effects = self.factors.join(" * ");
        match self.response() {
            "colony_count" => {
                ("fit_glm", json!({"formula": format!("colony_count ~ {effects}"), "family": "poisson"}))
            }
            "germinated" => (
                "fit_glm",
                json!({"formula": format!("cbind(germinated, total - germinated) ~ {effects}"), "family": "binomial"}),
            ),
            response => ("fit_linear_model", json!({"formula": format!("{response} ~ {effects}")})),
        }
    }
}

const fn design(
    name: &'static str,
    header: &'static str,
    factors: &'static [&'static str],
    simulate: fn(&mut Draw),
) -> Design {
    Design { name, header, factors, simulate, is_exact: true }
}

pub const DESIGNS: [Design; 14] = [
    design("Wells in plates", "plate,well,treatment,signal", &["treatment"], |draw| plates(draw, 1.0)),
    Design {
        is_exact: false,
        ..design(
            "Wells in plates that do not differ",
            "plate,well,treatment,signal",
            &["treatment"],
            |draw| plates(draw, 0.0),
        )
    },
    design("Cells in animals", "genotype,mouse,cell,area", &["genotype"], animals),
    design("Split plot", "block,plot,variety,nitrogen,yield", &["variety", "nitrogen"], split_plot),
    design("Repeated measures", "subject,group,time,score", &["group", "time"], repeated_measures),
    design("Replicates within blocks", "day,treatment,signal", &["treatment"], blocks),
    design("Unequal variances, two arms", "treatment,signal", &["treatment"], |draw| unequal(draw, 2)),
    design("Unequal variances, three arms", "treatment,signal", &["treatment"], |draw| unequal(draw, 3)),
    Design {
        is_exact: false,
        ..design("Normalised control, in experiments", "experiment,treatment,fold", &["treatment"], |draw| {
            normalised(draw, 3, &[""], 1)
        })
    },
    design("Normalised control, several wells", "experiment,treatment,fold", &["treatment"], |draw| {
        normalised(draw, 2, &[""], 3)
    }),
    design(
        "Normalised control in each genotype",
        "experiment,genotype,treatment,fold",
        &["treatment", "genotype"],
        |draw| normalised(draw, 2, &["WT,", "KO,"], 1),
    ),
    design("Overdispersed counts", "treatment,colony_count", &["treatment"], |draw| {
        for (arm, _) in draw.each_unit(2) {
            let count = draw.count(20.0, 3.0);
            draw.row(format_args!("{arm}"), count);
        }
    }),
    design("Counts in animals", "animal,treatment,colony_count", &["treatment"], |draw| {
        for (arm, animal) in draw.each_unit(2) {
            let mean = 10.0 * draw.normal(0.5).exp();
            for _ in 0..5 {
                let count = draw.count(mean, 10.0);
                draw.row(format_args!("{arm}{animal},{arm}"), count);
            }
        }
    }),
    design("Overdispersed proportions", "treatment,total,germinated", &["treatment"], |draw| {
        for (arm, _) in draw.each_unit(2) {
            let chance = 1.0 / (1.0 + draw.normal(0.7).exp());
            let germinated = draw.random.sample(Binomial::new(40, chance).unwrap());
            draw.row(format_args!("{arm},40"), germinated as f64);
        }
    }),
];

/// Animals numbered again in each arm, under a name that says nothing, cannot be told from blocks.
/// No analysis is exact for both, so this one is measured and not judged.
pub const AMBIGUOUS: Design = design("Animals that could be blocks", "arm,g,k,area", &["arm"], animals);

fn plates(draw: &mut Draw, plate_sd: f64) {
    for (index, (arm, _)) in draw.each_unit(2).into_iter().enumerate() {
        let plate = 50.0 + draw.normal(plate_sd);
        for well in 1..=6 {
            let signal = plate + draw.normal(1.0);
            draw.row(format_args!("P{index},A{well},{arm}"), signal);
        }
    }
}

fn animals(draw: &mut Draw) {
    for (arm, animal) in draw.each_unit(2) {
        let mean = 200.0 + draw.normal(10.0);
        for cell in 1..=12 {
            let area = mean + draw.normal(20.0);
            draw.row(format_args!("{arm},{animal},{cell}"), area);
        }
    }
}

/// The variances are those of Yates's oats.
fn split_plot(draw: &mut Draw) {
    for block in 1..=draw.units {
        let block_mean = 100.0 + draw.normal(14.6);
        for (plot, variety) in ARMS.iter().enumerate() {
            let plot_mean = block_mean + draw.normal(10.3);
            for nitrogen in 0..4 {
                let grain = plot_mean + 15.0 * f64::from(nitrogen) + draw.normal(13.3);
                draw.row(format_args!("B{block},P{block}-{plot},{variety},N{nitrogen}"), grain);
            }
        }
    }
}

/// Each subject has its own level and its own trend.
fn repeated_measures(draw: &mut Draw) {
    for (arm, subject) in draw.each_unit(2) {
        let (level, trend) = (20.0 + draw.normal(2.0), 1.0 + draw.normal(0.5));
        for time in 0..4 {
            let score = level + trend * f64::from(time) + draw.normal(1.5);
            draw.row(format_args!("{arm}{subject},{arm},week {time}"), score);
        }
    }
}

fn blocks(draw: &mut Draw) {
    for day in 1..=draw.units {
        let day_mean = 50.0 + draw.normal(2.0);
        for arm in &ARMS[..2] {
            let culture = day_mean + draw.normal(1.0);
            for _ in 0..3 {
                let signal = culture + draw.normal(1.0);
                draw.row(format_args!("D{day},{arm}"), signal);
            }
        }
    }
}

fn unequal(draw: &mut Draw, arms: usize) {
    for (arm, _) in draw.each_unit(arms) {
        let signal = 50.0 + draw.normal(if arm == "drug" { 3.0 } else { 1.0 });
        draw.row(format_args!("{arm}"), signal);
    }
}

pub const TRUE_IC50: f64 = 1.0;

/// Two identical compounds on each day. Potency varies from day to day by about 1.6-fold.
pub fn dose_response(mut draw: Draw) -> String {
    for (compound, day) in draw.each_unit(2) {
        let (ic50, top) = (TRUE_IC50 * 10f64.powf(draw.normal(0.2)), 100.0 + draw.normal(5.0));
        for well in 0..27 {
            let dose = 10f64.powf(f64::from(well / 3 - 4) / 2.0);
            let viability = 5.0 + (top - 5.0) / (1.0 + dose / ic50) + draw.normal(4.0);
            draw.row(format_args!("{compound},D{day},{dose}"), viability);
        }
    }
    format!("compound,day,dose,viability\n{}", draw.csv)
}

/// Each experiment's wells relative to the mean of its control wells, in each genotype.
fn normalised(draw: &mut Draw, arms: usize, genotypes: &[&str], wells: usize) {
    for experiment in 1..=draw.units {
        let shared: Vec<f64> = (0..arms).map(|_| draw.normal(0.07)).collect();
        for genotype in genotypes {
            let raw: Vec<Vec<f64>> =
                shared.iter().map(|shift| (0..wells).map(|_| shift + draw.normal(0.07)).collect()).collect();
            let control = raw[0].iter().sum::<f64>() / wells as f64;
            for (arm, values) in ARMS.iter().zip(&raw) {
                // To first order, so that the true mean is exactly 1.
                values.iter().for_each(|value| {
                    draw.row(format_args!("E{experiment},{genotype}{arm}"), 1.0 + (value - control))
                });
            }
        }
    }
}
