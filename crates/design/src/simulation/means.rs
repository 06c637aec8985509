//! The mean of each combination of treatments.

use yates_protocol::format::{self, number};
use yates_stats::{Result, descriptive::range, model::find_level};

use super::{Assumptions, Outcome, Term, invalid};
use crate::{
    Experiment,
    experiment::{Response, Treatment, TreatmentKind, same_name},
};

const MOST_STATED_MEANS: usize = 24;

pub(super) fn main_treatment(experiment: &Experiment, given: &Assumptions) -> Result<usize> {
    let treatments = &experiment.treatments;
    let Some(name) = &given.treatment else {
        let has_the_levels =
            |it: &Treatment| given.means.iter().all(|mean| find_level(&mean.level, &it.levels).is_some());
        let is_not_time = |it: &Treatment| !it.is(TreatmentKind::Repeated);
        let first = |suits: &dyn Fn(&Treatment) -> bool| treatments.iter().position(suits);
        return Ok(first(&|it| has_the_levels(it) && it.is_assigned())
            .or_else(|| first(&|it| has_the_levels(it) && is_not_time(it)))
            .or_else(|| first(&has_the_levels))
            .or_else(|| first(&is_not_time))
            .unwrap_or(0));
    };
    treatments.iter().position(|treatment| same_name(&treatment.name, name)).ok_or_else(|| {
        let names = format::list(treatments.iter().map(|treatment| &treatment.name));
        invalid(format!("The experiment has no treatment '{name}'."), format!("It has {names}."))
    })
}

/// The combinations of levels, with the first treatment the slowest.
struct Cells<'e>(&'e [Treatment]);

impl Cells<'_> {
    fn count(&self) -> usize {
        self.0.iter().map(|treatment| treatment.levels.len()).product()
    }

    fn stride(&self, treatment: usize) -> usize {
        Cells(&self.0[treatment + 1..]).count()
    }

    fn level(&self, cell: usize, treatment: usize) -> usize {
        cell / self.stride(treatment) % self.0[treatment].levels.len()
    }

    fn label(&self, cell: usize) -> String {
        let levels = self.0.iter().enumerate().map(|(index, it)| it.levels[self.level(cell, index)].as_str());
        levels.collect::<Vec<_>>().join(", ")
    }

    /// The combination that a text such as `drug, female` names.
    fn find(&self, text: &str) -> Option<usize> {
        let parts: Vec<&str> = text.split(',').collect();
        if parts.len() != self.0.len() {
            return (0..self.count()).find(|&cell| same_name(&self.label(cell), text));
        }
        let mut named = self.0.iter().zip(parts);
        named.try_fold(0, |cell, (it, part)| Some(cell * it.levels.len() + find_level(part, &it.levels)?))
    }
}

/// The means, and that of the control, on the link scale.
pub(super) fn settle(
    experiment: &Experiment,
    (response, outcome): (&Response, Outcome),
    main: usize,
    given: &Assumptions,
    statements: &mut Vec<String>,
) -> Result<(Vec<f64>, f64)> {
    let (cells, treatment) = (Cells(&experiment.treatments), &experiment.treatments[main]);
    let control = experiment.control_level(treatment).and_then(|level| find_level(level, &treatment.levels));
    let (control, baseline) = (control.unwrap_or(0), given.baseline.or(response.baseline));
    let means = if given.means.is_empty() {
        let by_level =
            from_difference((response, outcome), (treatment, control), baseline, given, statements)?;
        (0..cells.count()).map(|cell| by_level[cells.level(cell, main)]).collect()
    } else if given.difference.is_some() {
        return Err(invalid("Both 'means' and 'difference' are given.", "Give only one of the two."));
    } else {
        from_list(&cells, main, baseline, given)?
    };
    let links: Vec<f64> = means.iter().map(|&mean| outcome.link(mean)).collect();
    if links
        .iter()
        .chain(&baseline.map(|it| outcome.link(it)))
        .any(|link| link.is_nan() || link.abs() > 1e100)
        || !matches!(outcome, Outcome::Measurement) && links.iter().any(|link| link.abs() > 30.0)
    {
        return Err(invalid(
            format!("'{}' cannot have the means that are expected of it.", response.name),
            "A proportion lies between 0 and 1. Counts, times and values on a log scale lie above 0 and below 1e13.",
        ));
    }
    let (low, high) = range(&means);
    let what = match outcome {
        Outcome::Measurement => "mean",
        Outcome::Multiplicative => "geometric mean",
        Outcome::Count => "mean count of a typical unit",
        Outcome::Proportion(_) => "proportion in a typical unit",
        Outcome::Time(_) => "median",
    };
    let stride = cells.stride(main);
    let by_main = (0..means.len()).all(|cell| means[cell] == means[cells.level(cell, main) * stride]);
    let listed: Vec<String> = match by_main {
        true => treatment
            .levels
            .iter()
            .enumerate()
            .map(|(at, it)| format!("{} at {it}", number(means[at * stride])))
            .collect(),
        false => means
            .iter()
            .enumerate()
            .map(|(at, &it)| format!("{} at ({})", number(it), cells.label(at)))
            .collect(),
    };
    let listed = match listed.len() {
        0..=MOST_STATED_MEANS => format::list(listed),
        _ => format!("from {} to {}", number(low), number(high)),
    };
    let others = if by_main && cells.0.len() > 1 { ", whatever the other treatments" } else { "" };
    statements.insert(0, format!("For {}, the {what} is {listed}{others}.", response.name));
    let baseline = baseline.map_or(links[control * stride], |baseline| outcome.link(baseline));
    Ok((links, baseline))
}

fn from_difference(
    (response, outcome): (&Response, Outcome),
    (treatment, control): (&Treatment, usize),
    baseline: Option<f64>,
    given: &Assumptions,
    statements: &mut Vec<String>,
) -> Result<Vec<f64>> {
    let difference = given.difference.or(response.difference).ok_or_else(|| {
        invalid(
            format!("It is not known what change in '{}' should be detected.", response.name),
            "Give 'difference': the smallest that would matter. Or give 'means'.",
        )
    })?;
    let baseline = baseline.or((outcome == Outcome::Measurement).then_some(0.0)).ok_or_else(|| {
        invalid(
            format!("The power for '{}' depends on its level in the control group.", response.name),
            "Give 'baseline'.",
        )
    })?;
    let count = treatment.levels.len();
    let changed = if control == count - 1 { 0 } else { count - 1 };
    let halfway = outcome.mean((outcome.link(baseline) + outcome.link(baseline + difference)) / 2.0);
    let mut means = vec![halfway; count];
    (means[control], means[changed]) = (baseline, baseline + difference);
    statements.extend((count > 2).then(|| {
        format!("One level of {} differs in full and the others lie halfway, which is the hardest case to detect. Give 'means' for another pattern.", treatment.name)
    }));
    Ok(means)
}

fn from_list(cells: &Cells, main: usize, baseline: Option<f64>, given: &Assumptions) -> Result<Vec<f64>> {
    let treatment = &cells.0[main];
    let (mut by_level, mut by_cell) = (vec![None; treatment.levels.len()], vec![None; cells.count()]);
    for entry in &given.means {
        let place = match find_level(&entry.level, &treatment.levels) {
            Some(level) => Some(&mut by_level[level]),
            None => cells.find(&entry.level).map(|cell| &mut by_cell[cell]),
        };
        if place.is_none_or(|place| place.replace(entry.mean).is_some()) {
            return Err(invalid(
                format!(
                    "'{}' under 'means' is listed twice, or is no level of {}.",
                    entry.level, treatment.name
                ),
                format!(
                    "List each level once, or each combination of all treatments, as in '{}'.",
                    cells.label(0)
                ),
            ));
        }
    }
    let mean = |cell: usize| {
        by_cell[cell].or(by_level[cells.level(cell, main)]).or(baseline).ok_or_else(|| {
            invalid(
                format!("No mean is given for '{}'.", cells.label(cell)),
                "Add it to 'means', or give 'baseline'.",
            )
        })
    };
    (0..cells.count()).map(mean).collect()
}

/// The treatments in their order, and then their interactions.
pub(super) fn terms(experiment: &Experiment, means: &[f64]) -> Vec<Term> {
    let (cells, (low, high)) = (Cells(&experiment.treatments), range(means));
    let mut sets: Vec<u32> = (1..1 << cells.0.len()).collect();
    sets.sort_by_key(|set| set.count_ones());
    let term = |set: u32| {
        let is_in = |index: &usize| set >> index & 1 == 1;
        // Centred along the term's treatments, and averaged over the rest.
        let part = (0..cells.0.len()).fold(
            means.iter().map(|mean| mean - low).collect(),
            |values: Vec<f64>, index| {
                let (stride, levels) = (cells.stride(index), cells.0[index].levels.len());
                let first = |cell: usize| cell - cells.level(cell, index) * stride;
                let mut averages = vec![0.0; values.len()];
                (0..values.len()).for_each(|cell| averages[first(cell)] += values[cell] / levels as f64);
                let kept = |cell: usize| {
                    if is_in(&index) { values[cell] - averages[first(cell)] } else { averages[first(cell)] }
                };
                (0..values.len()).map(kept).collect()
            },
        );
        let names: Vec<&str> =
            (0..cells.0.len()).filter(is_in).map(|index| cells.0[index].name.as_str()).collect();
        Term { name: names.join(":"), has_effect: part.iter().any(|value| value.abs() > 1e-9 * (high - low)) }
    };
    sets.into_iter().map(term).collect()
}
