mod report;
mod sizes;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_design::{
    Allocation, Experiment, PlannedFit, Structure,
    simulation::{Chunk, Effort, Levers, Run, Share, Tally},
};
use yates_protocol::{Category, format};

use self::sizes::Sizes;
use crate::{
    error::{Error, Result},
    expected::Expected,
    experiment::ExperimentId,
    registry::Group,
    tool::{Call, Tool},
};

/// With a larger share of failed fits than this, the user is warned.
const MANY_FAILURES: f64 = 0.02;

/// Find the power of any experiment (nested, blocked, split-plot, repeated, counts, proportions) by
/// simulating it many times and analysing each trial as real data. Shows what more units or more
/// replicates would buy, and the cheapest design that is enough.
#[derive(Deserialize, JsonSchema)]
pub struct SimulatePower {
    experiment: ExperimentId,
    #[serde(flatten)]
    expected: Expected,
    /// The power that is wanted. 0.8 if left out.
    #[schemars(range(min = 0.5, max = 0.99))]
    target_power: Option<f64>,
    /// The treatment or interaction, such as drug:time, whose power matters most.
    #[schemars(extend("x-advanced" = true))]
    term: Option<String>,
    /// The level at which a test counts as significant.
    #[serde(default = "usual_alpha")]
    #[schemars(range(min = 0.0001, max = 0.25), extend("x-advanced" = true))]
    alpha: f64,
    /// Trials of each design. If left out, 1,000, or fewer of a design that is slow to fit.
    #[schemars(range(min = 20, max = 1000000), extend("x-advanced" = true, "x-label" = "Trials"))]
    n_simulations: Option<u32>,
    /// Also simulate larger and smaller versions of the experiment.
    #[serde(default = "yes")]
    #[schemars(extend("x-advanced" = true))]
    compare_sizes: bool,
    /// Another number gives other trials.
    #[serde(default)]
    #[schemars(range(max = 4294967295u32), extend("x-advanced" = true))]
    seed: u32,
}

fn usual_alpha() -> f64 {
    0.05
}

fn yes() -> bool {
    true
}

#[derive(Serialize)]
pub struct Output {
    response: String,
    #[serde(flatten)]
    main: TermPower,
    n_simulations: u32,
    /// Trials in which a variance came out as zero.
    singular_fits: u32,
    alpha: f64,
    target_power: f64,
    seed: u32,
    terms: Vec<TermPower>,
    #[serde(flatten)]
    sizes: Sizes,
    assumptions: Vec<String>,
    /// The right-hand side of the formula, or the name of the test.
    model: String,
    #[serde(skip)]
    experiment: Arc<Experiment>,
}

#[derive(Clone, Serialize)]
struct TermPower {
    term: String,
    has_effect: bool,
    #[serde(flatten)]
    power: Power,
    false_positive_rate: f64,
    false_positive_ci_low: f64,
    false_positive_ci_high: f64,
    failed_fits: u32,
}

#[derive(Clone, Copy, Serialize)]
struct Power {
    power: f64,
    ci_low: f64,
    ci_high: f64,
}

impl From<Share> for Power {
    fn from(share: Share) -> Self {
        Self { power: share.estimate, ci_low: share.low, ci_high: share.high }
    }
}

/// So many trials of one design.
struct Batch {
    experiment: Experiment,
    effort: Effort,
    trials: u32,
}

/// A tally for each batch.
fn simulate(call: &Call, stage: &str, run: &Run, batches: &[Batch], with_null: bool) -> Result<Vec<Tally>> {
    let mut chunks = Vec::new();
    for (index, Batch { experiment, effort, trials }) in batches.iter().enumerate() {
        chunks.extend(effort.split(*trials).map(|trials| (index, Chunk { experiment, trials, with_null })));
    }
    let mut tallies = vec![Tally::default(); batches.len()];
    for ((index, _), tally) in chunks.iter().zip(call.spread(stage, &chunks, |(_, chunk)| run.tally(chunk))?)
    {
        tallies[*index] = std::mem::take(&mut tallies[*index]).merged(tally);
    }
    Ok(tallies)
}

impl Tool for SimulatePower {
    const NAME: &str = "simulate_power";
    const TITLE: &str = "Power by simulation";
    const GROUP: Group = Group::Plan;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let experiment = call.experiment(&self.experiment)?;
        let truth = self.expected.truth(&experiment, call)?;
        let (term, allocation) = (truth.term(self.term.as_deref())?, Allocation::of(&experiment)?);
        let (run, target) =
            (Run { truth: &truth, alpha: self.alpha, seed: self.seed }, self.target_power.unwrap_or(0.8));
        let effort = Effort::of(&truth, &allocation, true);
        let plan = Batch {
            experiment: (*experiment).clone(),
            effort,
            trials: effort.for_the_plan(self.n_simulations)?,
        };
        let tally = simulate(call, "Simulating the experiment", &run, &[plan], true)?.remove(0);
        if tally.failed[term] == tally.trials {
            return Err(Error::new(
                Category::NotEstimable,
                format!(
                    "No trial gave a test of {}. {}",
                    truth.terms[term].name,
                    tally.first_failure.unwrap_or_default()
                ),
                "Add units with define_experiment. critique_experiment_design shows where they are lacking.",
            ));
        }
        let term_power = |(index, term): (usize, &yates_design::simulation::Term)| {
            let false_positives = tally.false_positive_rate(index);
            TermPower {
                term: term.name.clone(),
                has_effect: term.has_effect,
                power: tally.power(index).into(),
                false_positive_rate: false_positives.estimate,
                false_positive_ci_low: false_positives.low,
                false_positive_ci_high: false_positives.high,
                failed_fits: tally.failed[index],
            }
        };
        let terms: Vec<TermPower> = truth.terms.iter().enumerate().map(term_power).collect();
        let sizes =
            match Levers::of(&experiment, &truth).filter(|_| self.compare_sizes && terms[term].has_effect) {
                Some(levers) => {
                    Sizes::compare(call, &run, &levers, (term, target), (&tally, self.n_simulations))?
                }
                None => Sizes::default(),
            };
        let is_timed = matches!(truth.outcome, yates_design::simulation::Outcome::Time(_));
        let output = Output {
            response: truth.response.name.clone(),
            main: terms[term].clone(),
            n_simulations: tally.trials,
            singular_fits: tally.singular,
            alpha: self.alpha,
            target_power: target,
            seed: self.seed,
            terms,
            sizes,
            assumptions: truth.statements.clone(),
            model: if is_timed { "the log-rank test".into() } else { allocation.terms.code() },
            experiment: experiment.clone(),
        };
        output.warn(call, &tally);
        if truth.has_guessed_sd() {
            let advice = "Give 'unit_sds' and 'sd', or a pilot, for the power of other terms and the worth of more replicates.";
            call.warn(
                "guessed_variance",
                format!("How the variation is shared among the units is a guess. {advice}"),
            );
        }
        for unit in truth.constant_units() {
            call.warn("zero_variance", format!("The SD of {unit} is taken as zero. If it is not, the power is lower, and more replicates help less."));
        }
        let fit = Structure::of(&experiment)?.planned_fit(&allocation.terms, &truth.response);
        if matches!(fit, PlannedFit::Curve { .. }) {
            call.warn("not_the_curve", "This is the power to show that the doses differ. It does not say how well the planned curve will fix the EC50.");
        }
        if self.expected.has_pilot() {
            call.warn(
                "pilot_variance",
                "A small pilot's SDs are often too low. Try larger ones too, before settling on a size.",
            );
        }
        Ok(output)
    }
}

impl Output {
    fn warn(&self, call: &mut Call, tally: &Tally) {
        let TermPower { term, has_effect, failed_fits, false_positive_rate, .. } = &self.main;
        if !has_effect {
            call.warn(
                "no_effect",
                format!("These means give {term} no effect, so its power is only a rate of false positives."),
            );
        }
        if f64::from(*failed_fits) > MANY_FAILURES * f64::from(tally.trials) {
            let cause =
                tally.first_failure.as_ref().map_or_else(String::new, |cause| format!(" The first: {cause}"));
            call.warn(
                "failed_fits",
                format!("{failed_fits} of {} trials gave no test, and count as misses.{cause}", tally.trials),
            );
        }
        // Chance alone puts the interval above alpha in one call of forty.
        if self.main.false_positive_ci_low > 1.1 * self.alpha {
            let rate = format::percent(*false_positive_rate);
            call.warn("too_many_false_positives", format!("With no effect, {term} was still significant in {rate} of trials, so the power is flattered. More units would steady the test."));
        }
    }
}
