mod groups;
mod method;
mod r_code;
mod report;

use std::sync::Arc;

use groups::Groups;
use method::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::format;
use yates_stats::{
    Estimate,
    descriptive::{Moments, median},
};

use crate::{
    arguments::{ColumnName, Confidence, NumberColumn, References},
    dataset::Dataset,
    error::{Error, Result},
    registry::Group,
    tool::{Call, Tool},
};

/// Compare two groups with a t test (Welch's, or paired if paired_by is given), a rank test or an
/// equivalence test, with the difference and its interval. Kruskal-Wallis and Friedman take more groups.
#[derive(Deserialize, JsonSchema)]
pub struct CompareGroups {
    /// The measured column.
    response: NumberColumn,
    /// The column that says which group a row is in.
    factor: ColumnName,
    /// The subject, animal or day that is measured once in each group.
    paired_by: Option<ColumnName>,
    /// If left out: welch, or paired with paired_by.
    method: Option<Method>,
    /// For equivalence: the largest difference that would not matter, in the response's units.
    #[schemars(extend("x-advanced" = true))]
    equivalence_margin: Option<f64>,
    #[serde(default)]
    reference: References,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Serialize)]
pub struct Output {
    response: String,
    factor: String,
    paired_by: Option<String>,
    method: Method,
    /// With two groups, what the estimate is of.
    contrast: Option<String>,
    #[serde(flatten)]
    value: Estimate,
    effect_size: f64,
    effect_size_name: &'static str,
    exact: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    equivalence_margin: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    equivalent: Option<bool>,
    levels: Vec<Level>,
    /// Of the interval.
    confidence: f64,
    /// What was asked for, and so what the test is judged by.
    #[serde(skip)]
    asked_confidence: f64,
    #[serde(skip)]
    groups: Groups,
    #[serde(skip)]
    data: Arc<Dataset>,
}

#[derive(Serialize)]
struct Level {
    level: String,
    n: usize,
    mean: f64,
    sd: f64,
    median: f64,
}

impl Tool for CompareGroups {
    const NAME: &str = "compare_groups";
    const TITLE: &str = "t test and rank tests";
    const GROUP: Group = Group::Compare;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let method = self.chosen_method(call)?;
        let groups = Groups::gather(&self, method, call)?;
        let (confidence, names) = (self.confidence.0, &groups.levels);
        let mut comparison = method.compare(&self, &groups.values, call)?;
        if let Some(margin) = self.equivalence_margin {
            comparison = yates_stats::compare::equivalence(comparison, margin);
        } else if comparison.confidence < confidence {
            let message = format!(
                "With so few values a rank test cannot give a {} interval, nor show a difference at that level. \
                 The widest interval there is has {} confidence.",
                format::percent(confidence),
                format::percent(comparison.confidence)
            );
            call.warn("too_few_ranks", message);
        }
        let level = |(level, values): (&String, &Vec<f64>)| {
            let moments = Moments::of(values);
            Level {
                level: level.clone(),
                n: moments.n,
                mean: moments.mean,
                sd: moments.sd(),
                median: median(&mut values.clone()),
            }
        };
        Ok(Output {
            contrast: method.has_estimate().then(|| format!("{} - {}", names[1], names[0])),
            value: comparison.value,
            effect_size: comparison.effect_size,
            effect_size_name: method.effect_size_name(self.paired_by.is_some()),
            exact: comparison.exact,
            equivalence_margin: self.equivalence_margin,
            equivalent: self.equivalence_margin.map(|_| comparison.value.p_value < 1.0 - confidence),
            levels: names.iter().zip(&groups.values).map(level).collect(),
            confidence: comparison.confidence,
            asked_confidence: confidence,
            response: self.response.0,
            factor: self.factor.0,
            paired_by: self.paired_by.map(|name| name.0),
            method,
            groups,
            data: call.data.clone(),
        })
    }
}

impl CompareGroups {
    fn chosen_method(&self, call: &Call) -> Result<Method> {
        let is_paired = self.paired_by.is_some();
        let method = self.method.unwrap_or(match self.equivalence_margin {
            Some(_) => Method::Equivalence,
            None => Method::Welch.with_pairing(is_paired),
        });
        let fitting = method.with_pairing(is_paired);
        if fitting != method {
            let (fault, fix) = match is_paired {
                true => ("ignores pairing, but 'paired_by' is given", "For paired rows use"),
                false => (
                    "needs 'paired_by'",
                    "Give the column that names each pair, or for independent groups use",
                ),
            };
            let error = Error::invalid(
                format!("The method {} {fault}.", method.name()),
                format!("{fix} {}.", fitting.name()),
            );
            // Which of the two was meant is evident only if a pairing was named.
            return Err(if is_paired {
                error.suggesting(call.amended("method", fitting.name()))
            } else {
                error
            });
        }
        match (method == Method::Equivalence, self.equivalence_margin) {
            (true, margin) if margin.is_none_or(|margin| margin <= 0.0) => Err(Error::invalid(
                "The method equivalence needs an 'equivalence_margin' above zero.",
                "Give the largest difference that would not matter, in the response's units. Choose it before seeing the data.",
            )),
            (false, Some(_)) => Err(Error::invalid(
                format!("'equivalence_margin' has no meaning for the method {}.", method.name()),
                "Set 'method' to equivalence, or leave the margin out.",
            )
            .suggesting(call.amended("method", "equivalence"))),
            _ => Ok(method),
        }
    }
}
