//! Runs trials in chunks that can be counted in any order, on any worker.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use yates_stats::{
    Fault, Result, TermTest, Unwatched,
    distributions::beta,
    study::{self, Finding, Question},
    survival::Timeline,
};
use yates_table::{Column, Table};

use super::{Outcome, Simulator, Truth};
use crate::{Allocation, Experiment, Variable};

/// What all the trials of one call share.
pub struct Run<'t> {
    pub truth: &'t Truth,
    pub alpha: f64,
    pub seed: u32,
}

pub struct Chunk<'e> {
    pub experiment: &'e Experiment,
    pub trials: Range<u32>,
    /// Whether each trial is also run with no effects.
    pub with_null: bool,
}

/// Counts of trials. The lists follow the truth's terms.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub trials: u32,
    pub significant: Vec<u32>,
    /// With no effects.
    pub false_positives: Vec<u32>,
    /// Those that gave no p-value for the term.
    pub failed: Vec<u32>,
    pub failed_null: Vec<u32>,
    /// Those in which a variance came out as zero or less.
    pub singular: u32,
    pub first_failure: Option<String>,
}

/// A share of the trials, with its exact 95% interval (Clopper and Pearson).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

/// A p-value for each term, NaN if there is none.
struct Verdict {
    p_values: Vec<f64>,
    is_singular: bool,
}

impl Share {
    pub fn of(count: u32, trials: u32) -> Self {
        let (yes, no) = (f64::from(count), f64::from(trials - count));
        Self {
            estimate: yes / (yes + no),
            low: if count == 0 { 0.0 } else { beta::quantile(0.025, yes, no + 1.0) },
            high: if count == trials { 1.0 } else { beta::quantile(0.975, yes + 1.0, no) },
        }
    }
}

impl Tally {
    fn empty(terms: usize) -> Self {
        let [significant, false_positives, failed, failed_null] = std::array::from_fn(|_| vec![0; terms]);
        Self { significant, false_positives, failed, failed_null, ..Self::default() }
    }

    pub fn merged(mut self, other: Self) -> Self {
        let lists = [
            (&mut self.significant, other.significant),
            (&mut self.false_positives, other.false_positives),
            (&mut self.failed, other.failed),
            (&mut self.failed_null, other.failed_null),
        ];
        for (sums, counts) in lists {
            sums.resize(counts.len(), 0);
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
        self.trials += other.trials;
        self.singular += other.singular;
        self.first_failure = self.first_failure.or(other.first_failure);
        self
    }

    /// A trial that fails detects nothing.
    pub fn power(&self, term: usize) -> Share {
        Share::of(self.significant[term], self.trials)
    }

    /// Among the trials that gave a p-value.
    pub fn false_positive_rate(&self, term: usize) -> Share {
        Share::of(self.false_positives[term], self.trials - self.failed_null[term])
    }

    fn count(&mut self, verdict: Result<Verdict>, with_effects: bool, alpha: f64) {
        let verdict = verdict.unwrap_or_else(|error| {
            self.first_failure.get_or_insert_with(|| error.to_string());
            Verdict { p_values: vec![f64::NAN; self.failed.len()], is_singular: false }
        });
        let (significant, failed) = match with_effects {
            true => (&mut self.significant, &mut self.failed),
            false => (&mut self.false_positives, &mut self.failed_null),
        };
        for (term, p_value) in verdict.p_values.into_iter().enumerate() {
            significant[term] += u32::from(p_value < alpha);
            failed[term] += u32::from(p_value.is_nan());
        }
        self.trials += u32::from(with_effects);
        self.singular += u32::from(with_effects && verdict.is_singular);
    }
}

impl Run<'_> {
    pub fn tally(&self, chunk: &Chunk) -> Tally {
        let mut tally = Tally::empty(self.truth.terms.len());
        self.each_verdict(chunk, |with_effects, verdict| tally.count(verdict, with_effects, self.alpha));
        tally
    }

    /// Each trial's p-values, followed by those with no effects if the chunk asks for them.
    pub fn p_values(&self, chunk: &Chunk) -> Vec<Option<Vec<f64>>> {
        let mut all = Vec::new();
        self.each_verdict(chunk, |_, verdict| all.push(verdict.ok().map(|verdict| verdict.p_values)));
        all
    }

    fn each_verdict(&self, chunk: &Chunk, mut visit: impl FnMut(bool, Result<Verdict>)) {
        let worlds: &[bool] = if chunk.with_null { &[true, false] } else { &[true] };
        let allocation = match Allocation::of(chunk.experiment) {
            Ok(allocation) => allocation,
            Err(error) => {
                return chunk
                    .trials
                    .clone()
                    .flat_map(|_| worlds)
                    .for_each(|&it| visit(it, Err(error.clone())));
            }
        };
        let simulator = Simulator::new(self.truth, &allocation, self.seed);
        let question = allocation.terms.question(chunk.experiment, &self.truth.response);
        let design: Vec<Column> = allocation.variables.iter().map(Variable::column).collect();
        let table = |trial: u32, with_effects: bool| {
            Table::new(design.iter().cloned().chain(simulator.columns(trial, with_effects)).collect())
        };
        let mut run = |refit: Option<&study::Refit>| {
            for trial in chunk.trials.clone() {
                let effects = chunk.with_null.then_some(simulator.effects.as_slice());
                let quick = refit.and_then(|refit| refit.tests(&simulator.draw(trial, true), effects));
                for (world, &with_effects) in worlds.iter().enumerate() {
                    let verdict = match (&quick, self.truth.outcome) {
                        (Some(tests), _) => Ok(self.verdict(&tests[world], false)),
                        (_, Outcome::Time(end)) => {
                            Ok(log_rank(&allocation, simulator.draw(trial, with_effects), end))
                        }
                        _ => self.analyse(&table(trial, with_effects), &question),
                    };
                    visit(with_effects, verdict);
                }
            }
        };
        if self.truth.outcome.is_normal() && self.truth.loss.is_none() {
            study::with_refit(&table(0, true), &question, run);
        } else {
            run(None);
        }
    }

    fn analyse(&self, table: &Table, question: &Question) -> Result<Verdict> {
        let analysis = match study::analyse(table, question, &Unwatched)? {
            Finding::Analysis(analysis) => analysis,
            Finding::Confounded { group, factors } => {
                return Err(Fault::NotEstimable.error(
                    format!("The effect of {} cannot be told from that of {group}.", factors.join(" and ")),
                    format!("Each level needs more than one {group} of its own, or a share of each."),
                ));
            }
        };
        let random = analysis.model.random.as_ref();
        if random.is_some_and(|random| !random.converged) {
            return Err(Fault::NotConverged.error("The fit did not converge.", "More units would steady it."));
        }
        let is_at_zero =
            |term: &yates_stats::mixed::FittedTerm| term.singular || term.covariance[(0, 0)] <= 0.0;
        Ok(self.verdict(&analysis.tests, random.is_some_and(|random| random.terms.iter().any(is_at_zero))))
    }

    fn verdict(&self, tests: &[TermTest], is_singular: bool) -> Verdict {
        let p_value = |name: &String| tests.iter().find(|row| row.term == *name).map(|row| row.test.p_value);
        let p_values = self.truth.terms.iter().map(|term| p_value(&term.name).unwrap_or(f64::NAN));
        Verdict { p_values: p_values.collect(), is_singular }
    }
}

fn log_rank(allocation: &Allocation, times: Vec<f64>, end: f64) -> Verdict {
    let treatment = &allocation.variables[allocation.variables.len() - 1];
    let kept = times.into_iter().zip(&treatment.codes).filter(|(time, _)| !time.is_nan());
    let (times, (events, codes)): (Vec<f64>, (Vec<bool>, Vec<u32>)) =
        kept.map(|(time, &code)| (time.min(end), (time <= end, code))).unzip();
    let test = Timeline::new(&times, &events).log_rank(&codes, treatment.levels.len()).test;
    Verdict { p_values: vec![test.p_value], is_singular: false }
}
