//! How much each kind of unit varies, and the readings within them. No SD is taken as zero unasked.

use yates_protocol::format::{self, number};
use yates_stats::Result;
use yates_table::structure::Partition;

use super::{Assumptions, Outcome, Pilot, invalid};
use crate::{
    Allocation, Structure,
    experiment::{Response, same_name},
};

/// The least variance guessed for a block on a log or logit scale.
const BLOCK_VARIANCE: f64 = 0.25;

/// A kind of unit, each of which shifts its rows by a normal amount on the link scale.
#[derive(Clone, Debug)]
pub(super) struct Source {
    pub columns: Vec<String>,
    pub variance: f64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Spread {
    pub sources: Vec<Source>,
    /// The readings' variance on the link scale. For counts and proportions, their dispersion.
    pub residual: f64,
    /// Whether one SD was split between units and readings for want of one for each.
    pub is_split: bool,
    pub is_guessed: bool,
    pub constant_units: Vec<String>,
}

/// The experiment and the response whose variation is being settled.
struct Setting<'a> {
    structure: &'a Structure<'a>,
    allocation: &'a Allocation,
    outcome: Outcome,
    baseline: f64,
}

enum Place {
    Units(Vec<String>),
    Readings,
    /// A fixed block, which the model takes out whatever its size.
    Removed,
}

impl Spread {
    pub fn settle(
        (structure, allocation): (&Structure, &Allocation),
        (response, outcome, baseline): (&Response, Outcome, f64),
        treatment: usize,
        (given, pilot): (&Assumptions, Option<&Pilot>),
        statements: &mut Vec<String>,
    ) -> Result<Self> {
        let setting = Setting { structure, allocation, outcome, baseline };
        let is_given = !given.unit_sds.is_empty() || given.sd.is_some() || given.dispersion.is_some();
        if let Outcome::Time(follow_up) = outcome {
            statements.push(format!("The hazard is constant, and each unit is followed until {follow_up}."));
            return (!is_given).then(Self::default).ok_or_else(|| {
                invalid(
                    "The spread of times to an event follows from their median.",
                    "Leave out the SDs and 'dispersion'.",
                )
            });
        }
        let mut spread = match response.sd {
            Some(sd) if !is_given && pilot.is_none() => setting.split(sd, treatment, statements)?,
            _ => setting.stated(given, pilot, statements)?,
        };
        let least = if outcome.is_normal() { spread.residual } else { BLOCK_VARIANCE };
        let largest = spread.sources.iter().map(|source| source.variance).fold(least, f64::max);
        for columns in &allocation.terms.strata {
            let (name, is_error) = (columns.join(":"), is_error_stratum(allocation, columns));
            match spread.variance_of(allocation, columns) {
                Some(variance) => spread.constant_units.extend((is_error && variance == 0.0).then_some(name)),
                None if is_error && !spread.is_split => {
                    let what = match &columns[..] {
                        [unit, treatments @ ..] if !treatments.is_empty() => {
                            format!(
                                "the effect of {} differs from {unit} to {unit}",
                                format::list(treatments)
                            )
                        }
                        _ => format!("one {name} differs from another that is treated alike"),
                    };
                    return Err(invalid(
                        format!("The power depends on how much {what}, and that is not given."),
                        format!("Add '{name}' with its SD to 'unit_sds'."),
                    ));
                }
                None => {
                    statements.push(format!(
                        "No SD is given for {name}, so it is taken to be as large as any other: {}.",
                        setting.in_words(largest)
                    ));
                    spread.is_guessed |= is_error;
                    spread.sources.push(Source { columns: columns.clone(), variance: largest });
                }
            }
        }
        if spread.sources.iter().map(|source| source.variance).chain([spread.residual]).any(|it| it > 1e200)
            || outcome != Outcome::Measurement && largest > 100.0
        {
            return Err(invalid("An SD is too large to simulate.", "Give it in the response's own units."));
        }
        Ok(spread)
    }

    /// Of the sources that group the rows as these columns do.
    pub fn variance_of(&self, allocation: &Allocation, columns: &[String]) -> Option<f64> {
        let partition = allocation.partition(columns);
        let alike = self.sources.iter().filter(|it| allocation.partition(&it.columns).same_as(&partition));
        alike.map(|source| source.variance).reduce(|sum, next| sum + next)
    }
}

/// Whether some treatment does not vary within these units, and so is judged against them.
pub(super) fn is_error_stratum(allocation: &Allocation, columns: &[String]) -> bool {
    let units = allocation.partition(columns);
    allocation.terms.factors.iter().any(|name| units.nests_in(&allocation.partition([name])))
}

impl Setting<'_> {
    /// The variance on the link scale that gives this SD at the baseline.
    fn variance(&self, sd: f64) -> f64 {
        let relative = sd / self.baseline;
        match self.outcome {
            Outcome::Measurement => sd * sd,
            Outcome::Proportion(_) => (relative / (1.0 - self.baseline)).powi(2),
            _ => libm::log1p(relative * relative),
        }
    }

    fn in_words(&self, variance: f64) -> String {
        let (on_link, baseline) = (number(variance.sqrt()), self.baseline);
        let (sd, scale) = match self.outcome {
            Outcome::Measurement => return on_link,
            Outcome::Proportion(_) => (variance.sqrt() * baseline * (1.0 - baseline), "logit"),
            _ => (libm::expm1(variance).sqrt() * baseline, "natural log"),
        };
        format!("{} at the baseline ({on_link} on the {scale} scale)", number(sd))
    }

    /// The variance that chance alone gives one count or proportion.
    fn by_chance(&self) -> f64 {
        match self.outcome {
            Outcome::Proportion(total) => self.baseline * (1.0 - self.baseline) / f64::from(total),
            _ => self.baseline,
        }
    }

    fn place(&self, name: &str) -> Option<Place> {
        let spelt = |part: &str| {
            self.allocation.variables.iter().find(|it| same_name(&it.name, part)).map(|it| it.name.clone())
        };
        let columns: Vec<String> =
            spelt(name).map(|name| vec![name]).or_else(|| name.split(':').map(spelt).collect())?;
        let (terms, nodes) = (&self.allocation.terms, &self.structure.nodes);
        let partition = self.allocation.partition(&columns);
        let is_innermost =
            nodes.last().is_some_and(|node| node.columns.iter().all(|it| columns.contains(it)));
        Some(match &columns[..] {
            _ if columns.iter().all(|name| terms.factors.contains(name)) => return None,
            [name] if terms.fixed_blocks.contains(name) => Place::Removed,
            _ if is_innermost && !partition.repeats() => Place::Readings,
            _ => Place::Units(columns),
        })
    }

    fn unknown(&self, name: &str, whose: &str, fix: &str) -> yates_stats::Error {
        let strata = self.allocation.terms.strata.iter().map(|columns| columns.join(":"));
        let names = format::list(strata.chain(["the readings".into()]));
        invalid(
            format!("{whose} '{name}', which is no unit of the experiment. What varies in it: {names}."),
            fix,
        )
    }

    /// From the arguments, and from a pilot where they are silent.
    fn stated(
        &self,
        given: &Assumptions,
        pilot: Option<&Pilot>,
        statements: &mut Vec<String>,
    ) -> Result<Spread> {
        let (mut spread, mut reading_sd) = (Spread::default(), given.sd);
        for entry in &given.unit_sds {
            let name = &entry.unit;
            match self.place(name) {
                None => {
                    return Err(self.unknown(
                        name,
                        "'unit_sds' names",
                        "Use those names, and 'sd' for the readings.",
                    ));
                }
                Some(Place::Readings) if reading_sd.is_none() => reading_sd = Some(entry.sd),
                Some(Place::Units(columns)) if spread.sources.iter().all(|it| it.columns != columns) => {
                    let variance = self.variance(entry.sd);
                    statements.push(format!(
                        "The SD of {} is {}.",
                        columns.join(":"),
                        self.in_words(variance)
                    ));
                    spread.sources.push(Source { columns, variance });
                }
                Some(_) => {
                    return Err(invalid(
                        format!(
                            "The SD of '{name}' cannot be used: it is given twice, is that of the readings, or is of a block that the model takes out."
                        ),
                        "Leave it out of 'unit_sds'.",
                    ));
                }
            }
        }
        let mut in_readings = 0.0;
        let from_arguments = spread.clone();
        for (name, variance) in pilot.iter().flat_map(|pilot| &pilot.variances) {
            match self.place(name) {
                None => {
                    let fix = "Give the unit the name that it has in the pilot, or give 'unit_sds' and 'sd' in place of the pilot.";
                    return Err(self.unknown(name, "The pilot has a variance for", fix));
                }
                Some(Place::Removed) => {}
                Some(Place::Readings) if self.outcome.is_normal() => in_readings += variance,
                Some(Place::Units(columns))
                    if from_arguments.variance_of(self.allocation, &columns).is_some() => {}
                Some(place) => {
                    let rows = || self.structure.nodes.iter().flat_map(|node| node.columns.clone()).collect();
                    let columns = if let Place::Units(columns) = place { columns } else { rows() };
                    statements
                        .push(format!("The SD of {name} is {}, as in the pilot.", self.in_words(*variance)));
                    spread.sources.push(Source { columns, variance: *variance });
                }
            }
        }
        let from_pilot = pilot.map(|pilot| match self.outcome {
            Outcome::Count => (pilot.residual + self.baseline / pilot.theta).max(1.0),
            Outcome::Proportion(_) => pilot.residual.max(1.0),
            _ => pilot.residual + in_readings,
        });
        spread.residual = self.readings(reading_sd, given.dispersion, from_pilot, statements)?;
        Ok(spread)
    }

    fn readings(
        &self,
        sd: Option<f64>,
        dispersion: Option<f64>,
        from_pilot: Option<f64>,
        statements: &mut Vec<String>,
    ) -> Result<f64> {
        let (is_normal, by_chance) = (self.outcome.is_normal(), self.by_chance());
        let residual = match (sd, dispersion) {
            (None, None) if self.outcome == Outcome::Proportion(1) => return Ok(1.0),
            _ if self.outcome == Outcome::Proportion(1) => {
                return Err(invalid(
                    "The spread of a yes or no follows from its chance.",
                    "Leave out 'sd' and 'dispersion'.",
                ));
            }
            (_, Some(_)) if is_normal || sd.is_some() => {
                return Err(invalid(
                    "'dispersion' stands in for 'sd', and only for counts and proportions.",
                    "Leave it out.",
                ));
            }
            (_, Some(dispersion)) => dispersion,
            (Some(sd), _) if is_normal => self.variance(sd),
            (Some(sd), _) => sd * sd / by_chance,
            (None, None) => from_pilot.ok_or_else(|| {
                let or = if is_normal { "" } else { ", or 'dispersion' (1 if only by chance)" };
                invalid(
                    "It is not known how much the readings vary.",
                    format!("Give 'sd'{or}, or a pilot's 'result_id'."),
                )
            })?,
        };
        let origin = if sd.or(dispersion).is_none() { ", as in the pilot" } else { "" };
        if is_normal {
            statements.push(format!("The SD between readings is {}{origin}.", self.in_words(residual)));
            return (residual > 0.0)
                .then_some(residual)
                .ok_or_else(|| invalid("'sd' is zero.", "Give an SD above zero."));
        }
        self.require_possible(residual)?;
        statements.push(format!(
            "The variance of a reading is {} times what chance alone gives{origin}: an SD of {} at the baseline.",
            number(residual),
            number((residual * by_chance).sqrt())
        ));
        Ok(residual)
    }

    fn require_possible(&self, dispersion: f64) -> Result<()> {
        let most = if let Outcome::Proportion(total) = self.outcome { f64::from(total) } else { 1e12 };
        // An SD that was rounded may fall just short of chance.
        (0.98..most).contains(&dispersion).then_some(()).ok_or_else(|| {
            invalid(
                format!(
                    "The readings cannot vary as is assumed. Chance alone gives them an SD of {}.",
                    number(self.by_chance().sqrt())
                ),
                format!("Give an 'sd' of at least that, or a 'dispersion' from 1 to below {}.", number(most)),
            )
        })
    }

    /// From the response's own SD, which is that of the means of the main treatment's units.
    fn split(&self, sd: f64, treatment: usize, statements: &mut Vec<String>) -> Result<Spread> {
        let (allocation, rows) = (self.allocation, self.allocation.n_rows());
        let levels = allocation.partition([&allocation.terms.factors[treatment]]);
        let mut strata: Vec<(&Vec<String>, Partition)> =
            allocation.terms.strata.iter().map(|columns| (columns, allocation.partition(columns))).collect();
        strata.retain(|(_, partition)| partition.nests_in(&levels));
        strata.sort_by_key(|(_, partition)| partition.groups());
        let Some((unit, units)) = strata.first().cloned() else {
            let sd = (self.outcome != Outcome::Proportion(1)).then_some(sd);
            let residual = self.readings(sd, None, None, statements)?;
            return Ok(Spread { residual, is_split: true, ..Spread::default() });
        };
        strata.retain(|(_, partition)| partition.nests_in(&units));
        let in_each = |count: usize| count as f64 / units.groups() as f64;
        let (share, residual) = if self.outcome.is_normal() {
            let share = self.variance(sd) / (strata.len() + 1) as f64;
            (share, share * in_each(rows))
        } else {
            let beyond_chance = (sd * sd - self.by_chance() / in_each(rows)).max(0.0);
            (self.variance(beyond_chance.sqrt()) / strata.len() as f64, 1.0)
        };
        let source = |(columns, partition): &(&Vec<String>, Partition)| Source {
            columns: (*columns).clone(),
            variance: share * in_each(partition.groups()),
        };
        let sources: Vec<Source> = strata.iter().map(source).collect();
        let parts =
            sources.iter().map(|it| format!("{} for {}", self.in_words(it.variance), it.columns.join(":")));
        let readings = if self.outcome.is_normal() { self.in_words(residual) } else { "chance alone".into() };
        statements.push(format!(
            "The means of {} have an SD of {}. How that arises is not given, so it is split into {}.",
            unit.join(":"),
            number(sd),
            format::list(parts.chain([format!("{readings} for the readings")]))
        ));
        Ok(Spread { sources, residual, is_split: true, is_guessed: true, ..Spread::default() })
    }
}
