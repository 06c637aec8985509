//! Why a model was chosen, in words that name columns and never a level.

use super::{
    Kind,
    strata::Stratum,
    survey::{Group, Treatment},
};
use crate::{glm::Family, linear::Errors, model::Method};

/// What was replicated for one factor, and how often.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Replication {
    pub factor: String,
    /// The columns that tell one experimental unit from another. None if each row is one.
    pub unit: Vec<String>,
    /// The fewest and most units at any level.
    pub n_min: usize,
    pub n_max: usize,
}

impl Replication {
    /// The unit is the coarsest stratum within which the factor does not vary.
    pub(super) fn of(treatment: &Treatment, strata: &[Stratum]) -> Self {
        let unit = strata
            .iter()
            .filter(|stratum| stratum.partition.nests_in(&treatment.partition))
            .min_by_key(|stratum| stratum.partition.groups());
        let mut counts = treatment.partition.sizes();
        if let Some(unit) = unit {
            counts.fill(0);
            unit.partition
                .members()
                .iter()
                .for_each(|rows| counts[treatment.partition.codes()[rows[0] as usize] as usize] += 1);
        }
        let (n_min, n_max) =
            (counts.iter().copied().min().unwrap_or(0), counts.iter().copied().max().unwrap_or(0));
        Self {
            factor: treatment.name.clone(),
            unit: unit.map_or_else(Vec::new, |unit| unit.columns.clone()),
            n_min,
            n_max,
        }
    }

    pub fn sentence(&self) -> String {
        let Self { factor, unit, n_min, n_max } = self;
        let n = if n_min == n_max { n_min.to_string() } else { format!("{n_min} to {n_max}") };
        match unit.as_slice() {
            [] if *n_max == 1 => format!("For {factor}, n is 1 row to a level."),
            [] => format!("For {factor}, n is {n} rows to a level."),
            [group] => format!(
                "For {factor}, n is {n} to a level: each {group} got one {factor} and counts once, however many rows it has."
            ),
            _ => format!(
                "For {factor}, n is {n} to a level: each combination of {} counts once, however many rows it has.",
                unit.join(" and ")
            ),
        }
    }
}

pub(super) fn about_groups(groups: &[Group], strata: &[Stratum], inferred: &[String]) -> Vec<String> {
    let mut reasons = Vec::new();
    for group in groups.iter().filter(|group| group.between.is_empty()) {
        let name = &group.name;
        let used = |whole: bool| {
            strata
                .iter()
                .any(|stratum| stratum.columns.contains(name) && (stratum.columns.len() == 1) == whole)
        };
        reasons.push(match (used(true), used(false)) {
            (true, _) => format!("Each {name} has rows under more than one treatment, so it is a block: treatments are compared within it, and it has a random effect."),
            (false, true) => format!("The labels of {name} are taken to start again in each group, so the same label in two groups is not the same {name}."),
            (false, false) if group.hint.is_individual() => format!("The labels of {name} are taken to start again in each group, so the rows are not paired. If the same {name} was measured in each, name it in 'groups'."),
            (false, false) => format!("{name} only numbers the rows, so it is not in the model."),
        });
    }
    for stratum in strata {
        reasons.extend(stratum.slopes.iter().map(|amount| format!("Each {} has its own slope for {amount}, and the average slope is judged against their spread.", stratum.columns.join(":"))));
    }
    reasons.extend(inferred.iter().map(|term| {
        format!("Rows within each {term} are alike, as if treated together, so that has a random effect too.")
    }));
    reasons
}

/// `left_out` are the other factors of the design.
pub(super) fn about_constants(response: &str, unit: Option<&String>, left_out: &[String]) -> Vec<String> {
    let unit = unit.map_or("row", String::as_str);
    let constant = format!(
        "Under some treatment, {response} is the same in every {unit}, as when a control is normalised to 1. That is taken as a fixed number, so a comparison with it is a one-sample t test in which each {unit} counts once."
    );
    let averaged = left_out.iter().map(|name| {
        format!("The comparisons are averaged over {name}. To see its effect, make it a factor.")
    });
    [constant].into_iter().chain(averaged).collect()
}

pub(super) fn about_method(response: &str, kind: &Kind, method: &Method, has_groups: bool) -> String {
    let what = match kind {
        Kind::Measurement => format!("{response} is a measurement"),
        Kind::Multiplicative => format!("{response} is analysed by its logarithm"),
        Kind::Count => format!("{response} is a count"),
        Kind::Binary => format!("{response} has two outcomes"),
        Kind::Proportion(total) => format!("{response} is a count out of {total}"),
    };
    let model = match method {
        Method::Generalised(method) => match method.family {
            Family::QuasiPoisson => {
                "a quasi-Poisson model, which estimates the spread of the counts and tests by F and t"
            }
            Family::QuasiBinomial => {
                "a quasi-binomial model, which estimates the spread of the proportions and tests by F and t"
            }
            _ => "a logistic model",
        },
        Method::Linear(method) if method.errors == Errors::Welch => {
            "a linear model with Welch's tests, which do not assume that the groups vary equally"
        }
        Method::Linear(method) if method.errors.cluster().is_some() => {
            "a linear model in which each comparison has a standard error of its own"
        }
        Method::Linear(_) => "a linear model",
        Method::Mixed(_) => "a linear mixed model",
    };
    let independence = if has_groups {
        ""
    } else {
        " No column groups the rows, so each is taken as an independent unit: if some share a plate or an animal, add that column."
    };
    format!("{what}, so this is {model}.{independence}")
}
