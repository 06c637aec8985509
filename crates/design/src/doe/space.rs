//! The factors of a design, and the region in which they may be set.

use rand::{Rng, seq::IndexedRandom};
use rand_distr::{Distribution, Exp1};
use serde::{Deserialize, Serialize};
use yates_stats::{Fault, Result};
use yates_table::{is_missing_text, number_label};

use super::{Constraint, PLACES, RUN, STD_ORDER, WAVE, invalid};
use crate::experiment::{PLAN, same_name};

pub const MOST_FACTORS: usize = 63;
const MOST_LEVELS: usize = 100;
/// In coded units.
const SLACK: f64 = 1e-9;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Factor {
    pub name: String,
    pub levels: Levels,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Levels {
    /// Any number from the first to the second.
    Range(f64, f64),
    /// Only these, in ascending order.
    Numbers(Vec<f64>),
    Labels(Vec<String>),
}

/// Coded units put a factor's bounds at -1 and 1, and leave a label as its index. In a mixture they are
/// pseudo-components: the shares, from 0 to 1, of what is left above the lower bounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Space {
    pub factors: Vec<Factor>,
    pub constraints: Vec<Constraint>,
    /// What a mixture's components add up to.
    pub mixture_total: Option<f64>,
}

impl Factor {
    /// `None` for labels.
    pub fn bounds(&self) -> Option<(f64, f64)> {
        match &self.levels {
            Levels::Range(low, high) => Some((*low, *high)),
            Levels::Numbers(numbers) => numbers.first().copied().zip(numbers.last().copied()),
            Levels::Labels(_) => None,
        }
    }

    pub fn is_continuous(&self) -> bool {
        matches!(self.levels, Levels::Range(..))
    }

    /// The settings that a factorial takes, in natural units: every level, or the two ends of a range.
    pub fn settings(&self) -> Vec<f64> {
        match &self.levels {
            Levels::Range(low, high) => vec![*low, *high],
            Levels::Numbers(numbers) => numbers.clone(),
            Levels::Labels(labels) => (0..labels.len()).map(|index| index as f64).collect(),
        }
    }

    pub fn label(&self, setting: f64) -> String {
        match &self.levels {
            Levels::Labels(labels) => labels[setting as usize].clone(),
            _ => number_label(setting),
        }
    }

    fn check(&self) -> Result<()> {
        let name = &self.name;
        let is_repeated = |labels: &[String]| {
            (0..labels.len()).any(|index| labels[..index].iter().any(|it| same_name(it, &labels[index])))
        };
        let (cause, fix) = match &self.levels {
            _ if name.is_empty() || name.chars().count() > 60 || name.contains(char::is_control) => {
                ("has no usable name", "Give each factor a name of 1 to 60 characters.")
            }
            _ if [RUN, STD_ORDER, WAVE, PLAN].iter().chain(&PLACES[..2]).any(|own| same_name(own, name)) => {
                ("is named as a column that a run sheet has for itself", "Choose another name.")
            }
            Levels::Range(low, high) if low >= high => (
                "has a low bound that is not below its high one",
                "Give [low, high] with low < high. Leave out a factor that is held fixed.",
            ),
            _ if !(2..=MOST_LEVELS).contains(&self.settings().len()) => (
                "needs 2 to 100 levels",
                "Give its bounds or its levels. Leave out a factor that is held fixed.",
            ),
            _ if self.bounds().is_some_and(|(low, high)| {
                low.abs().max(high.abs()) > 1e100 || high - low < 1e-8 * high.abs().max(1e-92)
            }) =>
            {
                (
                    "has bounds that are too large, or too close to tell apart",
                    "Change its units, or give it as a difference from a base value.",
                )
            }
            Levels::Numbers(numbers) if !numbers.is_sorted_by(|a, b| a < b) => {
                ("has a level twice", "List each level once.")
            }
            Levels::Labels(labels) if is_repeated(labels) => ("has a level twice", "List each level once."),
            Levels::Labels(labels) if labels.iter().any(|label| is_missing_text(label)) => {
                ("has a level that a sheet would read as missing", "Spell it out.")
            }
            _ => return Ok(()),
        };
        Err(invalid(format!("The factor '{name}' {cause}."), fix))
    }
}

impl Space {
    /// `constraints` are linear inequalities in natural units. A mixture adds up to 1, or to 100 if its bounds are percentages.
    ///
    /// # Errors
    /// If a factor or a constraint makes no sense, or they leave no room.
    pub fn new(factors: Vec<Factor>, constraints: &[String], is_mixture: bool) -> Result<Self> {
        if factors.is_empty() {
            return Err(invalid(
                "The argument 'factors' is missing.",
                "Give each factor with its bounds, such as {\"temp\": [150, 200]}, or its levels.",
            ));
        }
        if factors.len() > MOST_FACTORS || constraints.len() > MOST_FACTORS {
            return Err(Fault::LimitExceeded.error(
                format!("A design can have {MOST_FACTORS} factors, and as many constraints."),
                "Screen the factors in groups.",
            ));
        }
        for (index, factor) in factors.iter().enumerate() {
            factor.check()?;
            if factors[..index].iter().any(|other| other.name == factor.name) {
                return Err(invalid(
                    format!("Two factors are named '{}'.", factor.name),
                    "Give each its own name.",
                ));
            }
        }
        let mixture_total = is_mixture.then(|| mixture_total(&factors)).transpose()?;
        let mut space = Self { factors, constraints: Vec::new(), mixture_total };
        space.constraints =
            constraints.iter().map(|text| Constraint::parse(text, &space)).collect::<Result<_>>()?;
        Ok(space)
    }

    pub fn is_mixture(&self) -> bool {
        self.mixture_total.is_some()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.factors.iter().map(|factor| factor.name.as_str())
    }

    /// The place of the factor with this name.
    ///
    /// # Errors
    /// If there is none.
    pub fn find(&self, name: &str) -> Result<usize> {
        yates_table::find_name(name, self.names()).ok_or_else(|| {
            invalid(
                format!("'{name}' is not among the factors."),
                format!("Use one of: {}.", self.names().collect::<Vec<_>>().join(", ")),
            )
        })
    }

    /// A factor's natural setting is the first of these plus the second times its coded one.
    pub fn origin_and_step(&self, factor: usize) -> (f64, f64) {
        match (self.factors[factor].bounds(), self.mixture_total) {
            (None, _) => (0.0, 1.0),
            (Some((low, _)), Some(total)) => {
                (low, total - self.factors.iter().filter_map(Factor::bounds).map(|(low, _)| low).sum::<f64>())
            }
            (Some((low, high)), None) => (low.midpoint(high), (high - low) / 2.0),
        }
    }

    pub fn code(&self, natural: &[f64]) -> Vec<f64> {
        let code = |(factor, setting): (usize, &f64)| {
            let (origin, step) = self.origin_and_step(factor);
            let coded = (setting - origin) / step;
            // Bounds and centres must code exactly, for replicates and aliases to be seen.
            if (coded - coded.round()).abs() < SLACK { coded.round() } else { coded }
        };
        natural.iter().enumerate().map(code).collect()
    }

    pub fn decode(&self, coded: &[f64]) -> Vec<f64> {
        let decode = |(factor, &coded): (usize, &f64)| {
            let (origin, step) = self.origin_and_step(factor);
            let natural = tidy(origin + step * coded, step);
            let exact = self.factors[factor]
                .settings()
                .into_iter()
                .find(|setting| (setting - natural).abs() < SLACK * step);
            exact.unwrap_or(natural)
        };
        coded.iter().enumerate().map(decode).collect()
    }

    /// The least and most of a factor in coded units.
    pub fn coded_bounds(&self, factor: usize) -> (f64, f64) {
        let ((origin, step), settings) = (self.origin_and_step(factor), self.factors[factor].settings());
        match self.factors[factor].bounds() {
            None => (0.0, (settings.len() - 1) as f64),
            Some((_, high)) if self.is_mixture() => (0.0, ((high - origin) / step).min(1.0)),
            Some(_) => (-1.0, 1.0),
        }
    }

    /// The only coded settings that a factor can take. `None` if it is continuous.
    pub fn coded_levels(&self, factor: usize) -> Option<Vec<f64>> {
        let (origin, step) = self.origin_and_step(factor);
        (!self.factors[factor].is_continuous()).then(|| {
            self.factors[factor].settings().iter().map(|setting| (setting - origin) / step).collect()
        })
    }

    /// Whether a coded point is inside the bounds and meets the constraints.
    pub fn admits(&self, coded: &[f64]) -> bool {
        let is_inside = |(factor, setting): (usize, &f64)| {
            let (low, high) = self.coded_bounds(factor);
            (low - SLACK..=high + SLACK).contains(setting)
        };
        coded.iter().enumerate().all(is_inside)
            && self.constraints.iter().all(|constraint| constraint.excess(coded) <= SLACK)
    }

    /// A coded point, uniform over the box or the simplex. It may not be one that the space [admits](Self::admits).
    pub fn draw(&self, random: &mut impl Rng) -> Vec<f64> {
        if self.is_mixture() {
            let shares: Vec<f64> = self.factors.iter().map(|_| Exp1.sample(random)).collect();
            let total: f64 = shares.iter().sum();
            return shares.iter().map(|share| share / total).collect();
        }
        let setting = |factor: usize| match self.coded_levels(factor) {
            Some(levels) => levels.choose(random).copied().unwrap_or_default(),
            None => random.random_range(-1.0..=1.0),
        };
        (0..self.factors.len()).map(setting).collect()
    }
}

fn mixture_total(factors: &[Factor]) -> Result<f64> {
    let bounds: Option<Vec<(f64, f64)>> = factors
        .iter()
        .map(|factor| factor.bounds().filter(|(low, _)| factor.is_continuous() && *low >= 0.0))
        .collect();
    let fix = "Give each component as [low, high], in shares of 1 or in percentages.";
    let bounds = bounds.filter(|bounds| bounds.len() > 1).ok_or_else(|| {
        invalid("A mixture needs two or more components, each with bounds of zero or more.", fix)
    })?;
    let total = if bounds.iter().any(|&(_, high)| high > 1.0) { 100.0 } else { 1.0 };
    let (lows, highs) =
        bounds.iter().fold((0.0, 0.0), |(lows, highs), (low, high)| (lows + low, highs + high));
    if lows >= total * (1.0 - SLACK)
        || highs <= total * (1.0 + SLACK)
        || bounds.iter().any(|&(_, high)| high > total)
    {
        return Err(invalid(
            format!("The components' bounds leave no choice of mixtures that add up to {total}."),
            fix,
        ));
    }
    Ok(total)
}

/// Without the last digits of rounding error, which a run sheet would print. `scale` is the size of a step.
pub fn tidy(value: f64, scale: f64) -> f64 {
    if value.abs() < 1e-13 * scale { 0.0 } else { format!("{value:.12e}").parse().unwrap_or(value) }
}
