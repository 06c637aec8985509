//! The world from which trials are drawn, and every assumption behind it in words.

use yates_protocol::format;
use yates_stats::Result;

use super::{Assumptions, Pilot, invalid, means, spread::Spread};
use crate::{
    Allocation, Experiment, Structure,
    experiment::{Response, ResponseKind, same_name},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Measurement,
    /// Analysed by its logarithm.
    Multiplicative,
    Count,
    /// Out of so many in each row.
    Proportion(u32),
    /// Followed for so long.
    Time(f64),
}

/// A treatment, or an interaction of several.
#[derive(Clone, Debug)]
pub struct Term {
    pub name: String,
    /// Whether the assumed means give it one.
    pub has_effect: bool,
}

#[derive(Clone, Debug)]
pub struct Truth {
    pub response: Response,
    pub outcome: Outcome,
    /// The main treatment, by its place in the experiment.
    pub treatment: usize,
    pub terms: Vec<Term>,
    /// One sentence for each assumption.
    pub statements: Vec<String>,
    /// On the link scale, for each combination of treatments, with the first treatment the slowest.
    pub(super) means: Vec<f64>,
    /// Where every combination stands when nothing has an effect.
    pub(super) baseline: f64,
    pub(super) spread: Spread,
    /// The columns that tell apart the units that may be lost, and the chance of that.
    pub(super) loss: Option<(Vec<String>, f64)>,
}

impl Outcome {
    fn of(response: &Response, follow_up: Option<f64>) -> Result<Self> {
        let name = &response.name;
        Ok(match (response.kind, follow_up) {
            (Some(ResponseKind::TimeToEvent), Some(time)) if time > 0.0 => Self::Time(time),
            (Some(ResponseKind::TimeToEvent), _) => {
                return Err(invalid(
                    format!("The power for '{name}' depends on how many events are seen."),
                    "Give 'follow_up': how long each unit is followed, in the units of the median time.",
                ));
            }
            (_, Some(_)) => {
                return Err(invalid(
                    format!("'{name}' is not a time to an event."),
                    "Leave out 'follow_up'.",
                ));
            }
            _ if response.log_scale == Some(true) => Self::Multiplicative,
            (Some(ResponseKind::Count), _) => Self::Count,
            (Some(ResponseKind::Proportion), _) => Self::Proportion(response.out_of.ok_or_else(|| {
                invalid(
                    format!("It is not known how many are scored for each value of '{name}'."),
                    "Give the response's 'out_of' with define_experiment: 1 for a yes or no.",
                )
            })?),
            (Some(ResponseKind::Continuous) | None, _) => Self::Measurement,
        })
    }

    /// The scale on which effects add up. Not finite for a mean that cannot occur.
    pub(super) fn link(self, mean: f64) -> f64 {
        match self {
            Self::Measurement => mean,
            Self::Proportion(_) => libm::log(mean / (1.0 - mean)),
            _ => libm::log(mean),
        }
    }

    pub(super) fn mean(self, link: f64) -> f64 {
        match self {
            Self::Measurement => link,
            Self::Proportion(_) => 1.0 / (1.0 + libm::exp(-link)),
            _ => libm::exp(link),
        }
    }

    pub(super) fn is_normal(self) -> bool {
        matches!(self, Self::Measurement | Self::Multiplicative)
    }
}

impl Truth {
    /// # Errors
    /// If the experiment has gaps, or an assumption is missing, impossible or would be ignored.
    pub fn new(experiment: &Experiment, given: &Assumptions, pilot: Option<&Pilot>) -> Result<Self> {
        let (allocation, structure) = (Allocation::of(experiment)?, Structure::of(experiment)?);
        let mut response = response(experiment, given.response.as_deref())?.clone();
        let outcome = Outcome::of(&response, given.follow_up)?;
        response.kind.get_or_insert(ResponseKind::Continuous);
        pilot.map_or(Ok(()), |pilot| pilot.require_suits(outcome))?;
        let terms = &allocation.terms;
        if matches!(outcome, Outcome::Time(_))
            && terms.factors.len() + terms.strata.len() + terms.fixed_blocks.len() > 1
        {
            return Err(invalid(
                "A time to an event can be simulated only for one treatment on independent units, since Yates has no survival model with shared units or blocks.",
                "Describe one treatment and one kind of unit, or simulate the share with an event by a set time, as a proportion.",
            ));
        }
        let mut statements = Vec::new();
        let treatment = means::main_treatment(experiment, given)?;
        let (means, baseline) =
            means::settle(experiment, (&response, outcome), treatment, given, &mut statements)?;
        let spread = Spread::settle(
            (&structure, &allocation),
            (&response, outcome, outcome.mean(baseline)),
            treatment,
            (given, pilot),
            &mut statements,
        )?;
        for block in experiment.blocks.iter().filter(|block| !block.is_planned()) {
            statements
                .push(format!("{} is not planned, so what it adds must be part of these SDs.", block.name));
        }
        let lost = structure.treated(treatment).map(|node| &structure.nodes[node]);
        // A subject that drops out takes its periods with it.
        let lost = lost.map(|node| if node.is_implied { &structure.nodes[node.parents[0]] } else { node });
        let loss = lost.zip(experiment.loss_percent.filter(|&percent| percent > 0.0));
        statements.push(match loss {
            Some((node, percent)) => format!("Each {} is lost with a chance of {percent}%.", node.name),
            None => "No unit is lost.".into(),
        });
        let loss = loss.map(|(node, percent)| (node.columns.clone(), percent / 100.0));
        let terms = means::terms(experiment, &means);
        Ok(Self { response, outcome, treatment, terms, statements, means, baseline, spread, loss })
    }

    /// The place of the named term, or else of the main treatment, or of the first term that has an effect.
    pub fn term(&self, name: Option<&str>) -> Result<usize> {
        let Some(name) = name else {
            let with_effect = |&index: &usize| self.terms[index].has_effect;
            return Ok([self.treatment]
                .into_iter()
                .chain(0..self.terms.len())
                .find(with_effect)
                .unwrap_or(self.treatment));
        };
        let parts = |text: &str| {
            let mut parts: Vec<String> =
                text.split([':', '*']).map(|part| part.trim().to_lowercase()).collect();
            parts.sort();
            parts
        };
        self.terms.iter().position(|term| parts(&term.name) == parts(name)).ok_or_else(|| {
            let names = format::list(self.terms.iter().map(|term| &term.name));
            invalid(format!("The model has no term '{name}'."), format!("Its terms are {names}."))
        })
    }

    /// Whether some SD was made up for want of one.
    pub fn has_guessed_sd(&self) -> bool {
        self.spread.is_guessed
    }

    /// The units that a treatment is judged against, and whose SD is zero.
    pub fn constant_units(&self) -> &[String] {
        &self.spread.constant_units
    }
}

fn response<'e>(experiment: &'e Experiment, name: Option<&str>) -> Result<&'e Response> {
    let main = experiment.main_response().ok_or_else(|| {
        invalid("The experiment has no response to simulate.", "Add what is measured with define_experiment.")
    })?;
    let Some(name) = name else { return Ok(main) };
    experiment.responses.iter().find(|response| same_name(&response.name, name)).ok_or_else(|| {
        let names = format::list(experiment.responses.iter().map(|response| &response.name));
        invalid(format!("The experiment has no response '{name}'."), format!("It has {names}."))
    })
}
