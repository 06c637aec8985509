mod event;
mod report;
mod warnings;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::Category;
use yates_stats::{
    Coefficient, Interval, TermTest, Test,
    model::{Frame, ModelSpec, require_levels},
    survival::{Cox, Survival, Timeline},
};
use yates_table::{Column, Factor, Role, r};

use crate::{
    arguments::{ColumnName, Confidence, LevelName, NumberColumn, References, require_distinct},
    dataset::Dataset,
    error::{Error, Result},
    fitting::require_factor_references,
    independence::{self, Usage},
    privacy::FEWEST_SUMMARISED,
    registry::Group,
    tool::{Call, Tool},
};

/// Survival analysis of the time to an event, when some rows are censored: Kaplan-Meier curves and
/// medians, the log-rank test, and Cox hazard ratios.
#[derive(Deserialize, JsonSchema)]
pub struct FitSurvival {
    /// The time of the event, or of the last follow-up.
    time: NumberColumn,
    /// 1 if the event happened, 0 if the row is censored.
    event: ColumnName,
    /// The column whose groups are compared.
    factor: Option<ColumnName>,
    /// Other columns to adjust the hazard ratios for.
    #[serde(default)]
    covariates: Vec<ColumnName>,
    /// The value of event that means it happened, if that is not 1. All others are censored.
    #[schemars(extend("x-advanced" = true))]
    event_level: Option<LevelName>,
    #[serde(default)]
    reference: References,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Serialize)]
pub struct Output {
    time: String,
    event: String,
    event_level: String,
    factor: Option<String>,
    covariates: Vec<String>,
    medians: Vec<Median>,
    log_rank: Option<ChiSquare>,
    /// Log hazard ratios.
    coefficients: Vec<Coefficient>,
    ratios: Vec<Ratio>,
    log_likelihood: Option<f64>,
    likelihood_ratio: Option<ChiSquare>,
    proportional_hazards: Vec<TermTest>,
    confidence: f64,
    #[serde(skip)]
    curves: Vec<Survival>,
    /// Each column that the model reads as labels, with its levels.
    #[serde(skip)]
    factors: Vec<(String, Vec<String>)>,
    #[serde(skip)]
    data: Arc<Dataset>,
}

#[derive(Serialize)]
struct Median {
    level: String,
    n: usize,
    events: usize,
    /// The events that the level would have if all levels had one hazard.
    expected: f64,
    median: f64,
    ci_low: f64,
    ci_high: f64,
}

#[derive(Serialize)]
struct Ratio {
    term: String,
    #[serde(flatten)]
    value: Interval,
}

#[derive(Clone, Copy, Serialize)]
struct ChiSquare {
    statistic: f64,
    df: usize,
    p_value: f64,
}

impl ChiSquare {
    fn of(test: Test) -> Option<Self> {
        test.exists().then_some(Self { statistic: test.statistic, df: test.df_num, p_value: test.p_value })
    }

    fn test(self) -> Test {
        Test::chi_square(self.statistic, self.df)
    }
}

impl Tool for FitSurvival {
    const NAME: &str = "fit_survival";
    const TITLE: &str = "Survival analysis";
    const GROUP: Group = Group::Model;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let (time, event) = (call.column(&self.time)?, call.column(&self.event)?);
        let predictors =
            call.data.table.columns_named(self.factor.iter().chain(&self.covariates).map(|name| &**name))?;
        require_distinct([time, event].into_iter().chain(predictors.clone()))?;
        let spec = self.spec(&predictors, call)?;
        let frame = Frame::new(&call.data.table, &spec)?;
        let times = frame.subset.numbers(time)?;
        require_times(&times, time.name())?;
        let (event_level, events) = event::read(event, &frame.subset, self.event_level.as_deref(), call)?;
        let factors = declare(&frame, &predictors, call)?;
        call.summarises(time);
        let predicting: Vec<_> = predictors
            .iter()
            .map(|&column| (column, !spec.as_factors.iter().any(|name| name == column.name())))
            .collect();
        let usage = Usage {
            subset: &frame.subset,
            outcomes: &[time.name(), event.name()],
            predictors: &predicting,
            allowed: &[],
        };
        independence::warn_with(call, &usage, |_| None)?;

        let (timeline, confidence) = (Timeline::new(&times, &events), self.confidence.0);
        let groups = match &self.factor {
            Some(name) => frame.factor(name)?.into_owned(),
            None => Factor::new(vec![0; times.len()], vec!["all".into()]),
        };
        call.describes_groups(&groups.split(&times));
        // The limits of a median are rows' times. A rare event would choose the row, and other levels of
        // confidence would step through them all.
        call.withhold_if(events.iter().filter(|&&has_event| has_event).count() < FEWEST_SUMMARISED);
        call.withhold_if(!call.by_user && ![0.9, 0.95].contains(&confidence));
        let cox = (!predictors.is_empty())
            .then(|| Cox::fit(&frame, &timeline, confidence, call.progress))
            .transpose()?;
        let log_rank = timeline.log_rank(groups.codes(), groups.n_levels());
        let parts = timeline.split(groups.codes(), groups.n_levels());
        let curves: Vec<Survival> = parts.iter().map(|part| part.kaplan_meier(confidence)).collect();
        let median = |((level, curve), expected): ((&String, &Survival), f64)| {
            let Interval { estimate, ci_low, ci_high } = curve.median();
            let events = curve.steps.iter().map(|step| step.events).sum();
            Median {
                level: level.clone(),
                n: curve.steps[0].at_risk,
                events,
                expected,
                median: estimate,
                ci_low,
                ci_high,
            }
        };
        let coefficients = cox.as_ref().map_or_else(Vec::new, |cox| cox.coefficients.clone());
        let output = Output {
            time: self.time.0,
            event: self.event.0,
            event_level,
            factor: self.factor.map(|name| name.0),
            covariates: self.covariates.into_iter().map(|name| name.0).collect(),
            medians: groups.levels().iter().zip(&curves).zip(log_rank.expected).map(median).collect(),
            log_rank: ChiSquare::of(log_rank.test),
            ratios: coefficients
                .iter()
                .map(|row| Ratio { term: row.term.clone(), value: row.value.mapped(f64::exp) })
                .collect(),
            coefficients,
            log_likelihood: cox.as_ref().map(|cox| cox.log_likelihood),
            likelihood_ratio: cox.as_ref().and_then(|cox| ChiSquare::of(cox.likelihood_ratio)),
            proportional_hazards: cox.as_ref().map_or_else(Vec::new, |cox| cox.proportional_hazards.clone()),
            confidence,
            curves,
            factors,
            data: call.data.clone(),
        };
        output.warn_of_curves(call);
        cox.iter().for_each(|cox| output.warn_of_model(cox, call));
        Ok(output)
    }
}

impl FitSurvival {
    fn spec(&self, predictors: &[&Column], call: &mut Call) -> Result<ModelSpec> {
        let terms: String =
            predictors.iter().map(|column| format!(" + {}", r::name(column.name()))).collect();
        let is_labels = |column: &&&Column| {
            column.role() != Role::Number || self.factor.as_deref() == Some(column.name())
        };
        Ok(ModelSpec {
            as_factors: predictors.iter().filter(is_labels).map(|column| column.name().into()).collect(),
            references: self.reference.pairs(),
            also_needs: vec![self.event.0.clone()],
            ..ModelSpec::new(call.formula(&format!("{} ~ 1{terms}", r::name(&self.time)))?)
        })
    }
}

fn require_times(times: &[f64], name: &str) -> Result<()> {
    if times.iter().any(|&time| time < 0.0) {
        return Err(Error::new(
            Category::InvalidArgument,
            format!("'{name}' has negative numbers, so it cannot be the time of follow-up."),
            "Give the time from each row's start to its event or last follow-up.",
        ));
    }
    Ok(())
}

/// Accounts for the rows and the predictors, and returns those that are factors with their levels.
fn declare(frame: &Frame, predictors: &[&Column], call: &mut Call) -> Result<Vec<(String, Vec<String>)>> {
    require_factor_references(frame)?;
    call.account(&frame.subset);
    let mut factors = Vec::new();
    for (column, expr) in predictors.iter().zip(&frame.spec.formula.fixed.variables) {
        if frame.is_factor(expr) {
            let factor = frame.factor(column.name())?;
            require_levels(&factor, column.name())?;
            call.names_levels(column, &factor);
            factors.push((column.name().into(), factor.levels().to_vec()));
        } else {
            call.summarises(column);
        }
    }
    Ok(factors)
}
