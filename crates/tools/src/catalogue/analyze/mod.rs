mod planned;
mod report;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use yates_design::experiment::PLAN;
use yates_protocol::{Category, ToolCall, Warning, format};
use yates_stats::{
    Coefficient,
    mixed::VarianceComponent,
    model::AnovaType,
    study::{self, Analysis, Doubt, Finding, Kind, Replication},
};

use crate::{
    arguments::{ColumnName, Confidence, NumberColumn, References, TableId, names},
    comparisons::{self, Answer, Contrasts},
    delegated::Delegated,
    diagnosis::{self, Check},
    error::{Error, Result},
    fitting::{ModelFields, require_factor_references},
    registry::Group,
    tool::{Call, Tool},
};

const MOST_FACTORS: usize = 5;
/// With more levels, or a control among them, each is compared with the reference only.
const MOST_LEVELS_FOR_PAIRS: usize = 6;
const MOST_LEVELS_FOR_DUNNETT: usize = 100;
/// Several checks are run unasked, so only a clear failure is raised as a warning.
const CLEAR_FAILURE: f64 = 0.01;

/// Answer "does the response depend on these factors?" with the right model. It finds batches, blocks
/// and technical replicates in the table itself, tests each factor, compares its levels and says what n is.
/// A sheet that Yates planned needs no arguments: it gets the planned model.
#[derive(Deserialize, JsonSchema)]
pub struct Analyze {
    /// The outcome: a measurement, a count, or a yes or no.
    response: Option<ColumnName>,
    /// The treatments or conditions to compare. Leave out batches, plates and animals.
    #[serde(default)]
    factors: Vec<ColumnName>,
    /// For a plate reader's grid: the table of the plate map that it belongs to.
    #[schemars(extend("x-advanced" = true, "x-label" = "Plan"))]
    plan: Option<TableId>,
    /// The columns that rows repeat within. If left out, they are found from the table.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    groups: Vec<ColumnName>,
    /// Columns that must play no part.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    ignore: Vec<ColumnName>,
    /// Columns to adjust for, such as a baseline. Never an outcome.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    covariates: Vec<ColumnName>,
    /// What the response is. If left out, it is judged from its values.
    #[schemars(extend("x-advanced" = true))]
    kind: Option<ResponseKind>,
    /// The column of totals, if the response counts successes.
    #[schemars(extend("x-advanced" = true))]
    out_of: Option<NumberColumn>,
    /// For independent rows, whether the groups vary equally. If left out, it is judged from the data.
    #[schemars(extend("x-advanced" = true))]
    variances: Option<Variances>,
    #[serde(default)]
    reference: References,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ResponseKind {
    Measurement,
    LogMeasurement,
    Count,
    Binary,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Variances {
    Equal,
    Unequal,
}

#[derive(Serialize)]
pub struct Output {
    model_tool: String,
    /// The call that fits the same model, as a start for changing it.
    model_call: ToolCall,
    #[serde(flatten)]
    model: ModelFields,
    reasons: Vec<String>,
    replication: Vec<Replication>,
    #[serde(flatten)]
    comparisons: comparisons::Fields,
    /// Of the factors that are amounts, averaged over the others.
    slopes: Vec<Coefficient>,
    variance_components: Vec<VarianceComponent>,
    checks: Vec<Check>,
    #[serde(skip)]
    factors: Vec<String>,
    #[serde(skip)]
    answers: Vec<Answer>,
}

impl Tool for Analyze {
    const NAME: &str = "analyze";
    const TITLE: &str = "Analyse my data";
    const GROUP: Group = Group::Start;
    type Output = Delegated;

    fn run(self, call: &mut Call) -> Result<Delegated> {
        // The page's first worker hands over as soon as it meets a plan.
        if cfg!(feature = "all-tools")
            && (self.plan.is_some() || call.data.plan.is_some())
            && let Some(report) = planned::run(&self, call)?
        {
            return Ok(report);
        }
        let Some(response) = self.response.as_deref().filter(|_| !self.factors.is_empty()) else {
            if call.column(PLAN).is_ok() && self.response.is_none() {
                let fix = "Copy the column from the sheet as it was exported, or load that sheet too and give it as 'plan'.";
                return Err(Error::new(
                    Category::BadFile,
                    "The column yates_plan is blank: the rows that carried the plan are gone.",
                    fix,
                ));
            }
            let (name, about) = if self.response.is_none() {
                ("response", "the column of the outcome")
            } else {
                ("factors", "the columns of the treatments")
            };
            let error = Error::invalid(
                format!("The argument '{name}' is missing."),
                format!("Give '{name}': {about}. Only a table with a plan needs none."),
            );
            let sheet = call
                .workspace
                .sheets()
                .last()
                .filter(|sheet| sheet.id != call.data.id && self.factors.is_empty());
            return Err(sheet
                .into_iter()
                .fold(error, |error, sheet| error.suggesting(call.amended("plan", sheet.id.as_str()))));
        };
        let question = self.question(response)?;
        let anchored = question.references.iter().map(|(column, _)| column.clone()).collect();
        answer(call, Request { question, contrasts: None, anchored, confidence: self.confidence.0 })
            .map(Delegated::plain)
    }
}

struct Request {
    question: study::Question,
    /// If left open, they follow from each factor's levels.
    contrasts: Option<Contrasts>,
    /// The factors whose first level is what the others are to be compared with.
    anchored: Vec<String>,
    confidence: f64,
}

fn answer(call: &mut Call, request: Request) -> Result<Output> {
    let (question, confidence) = (&request.question, request.confidence);
    let Analysis { model, tests, mut reasons, replication, doubts } =
        match study::analyse(&call.data.table, question, call.progress)? {
            Finding::Analysis(analysis) => *analysis,
            Finding::Confounded { group, factors } => {
                return Err(confounded(call, question, &group, &factors));
            }
        };
    let spec = model.spec.clone();
    let frame = yates_stats::model::Frame::new(&call.data.table, &spec)?;
    require_factor_references(&frame)?;
    let fields = ModelFields::new(call, &frame, model, (AnovaType::MarginalAtMeans, tests), confidence)?;
    let (fitted, model) = (&fields.fitted, &fields.fitted.model);
    // The model holds every stratum that the layout allows, so some are expected to come out as zero.
    call.warnings.retain(|warning| warning.code != "singular_fit");
    let flat = format::list(
        model
            .random
            .iter()
            .flat_map(|random| &random.terms)
            .filter(|term| term.singular && term.covariance.len() == 1)
            .map(|term| &term.group),
    );
    reasons.extend(
        (!flat.is_empty()).then(|| {
            format!("The variance for {flat} is estimated as zero, so it takes no part in the tests.")
        }),
    );
    reasons.splice(0..0, replication.iter().map(Replication::sentence));
    for doubt in doubts {
        let warning = warning_of(call, question, &doubt);
        call.warnings.push(warning);
    }
    let checks = diagnosis::checks(fitted, &frame)?;
    call.warnings.extend(
        checks
            .iter()
            .filter(|check| check.p_value < CLEAR_FAILURE || check.p_value.is_nan())
            .filter_map(Check::warning),
    );

    let answers = comparisons_to_make(&fields, &request)
        .into_iter()
        .map(|asked| asked.answer(model, call.progress))
        .collect::<Result<Vec<_>>>()?;
    let mut slopes = Vec::new();
    for (index, predictor) in model
        .fit
        .layout
        .predictors
        .iter()
        .enumerate()
        .take(question.factors.len())
        .filter(|(_, predictor)| !predictor.is_factor())
    {
        slopes.push(Coefficient { term: predictor.expr.label(), value: model.slope(index, confidence)? });
    }
    let model_call = fitted.refit_call(&fitted.formula_code());
    Ok(Output {
        model_tool: model_call.tool.clone(),
        model_call,
        reasons,
        replication,
        comparisons: comparisons::Fields::of(&answers),
        slopes,
        variance_components: model
            .random
            .as_ref()
            .map(|random| random.components(model.residual_variance()))
            .unwrap_or_default(),
        checks,
        factors: request.question.factors,
        answers,
        model: fields,
    })
}

impl Analyze {
    fn has_own_design(&self) -> bool {
        !self.groups.is_empty() || !self.ignore.is_empty()
    }

    fn question(&self, response: &str) -> Result<study::Question> {
        let lists = [&self.factors, &self.groups, &self.ignore, &self.covariates]
            .into_iter()
            .flatten()
            .map(|name| &**name);
        let all: Vec<&str> = lists.chain([response]).chain(self.out_of.as_deref()).collect();
        if let Some(index) = (0..all.len()).find(|&index| all[..index].contains(&all[index])) {
            return Err(Error::invalid(
                format!("'{}' is named twice.", all[index]),
                "Give each column one part: response, factor, group or covariate.",
            ));
        }
        if self.factors.len() > MOST_FACTORS || self.groups.len() > 2 * MOST_FACTORS {
            let diagnosis = format!(
                "analyze crosses its factors in full, so it takes at most {MOST_FACTORS}, and {} groups.",
                2 * MOST_FACTORS
            );
            return Err(Error::new(
                Category::LimitExceeded,
                diagnosis,
                "Move some to 'covariates', or write a formula for fit_linear_model or fit_mixed_model.",
            ));
        }
        let kind = match (self.kind, &self.out_of) {
            (None | Some(ResponseKind::Count | ResponseKind::Binary), Some(total)) => {
                Some(Kind::Proportion(total.0.clone()))
            }
            (Some(_), Some(_)) => {
                return Err(Error::invalid(
                    "'out_of' is for a count, and 'kind' says that the response is a measurement.",
                    "Leave out one of the two.",
                ));
            }
            (kind, None) => kind.map(|kind| match kind {
                ResponseKind::Measurement => Kind::Measurement,
                ResponseKind::LogMeasurement => Kind::Multiplicative,
                ResponseKind::Count => Kind::Count,
                ResponseKind::Binary => Kind::Binary,
            }),
        };
        Ok(study::Question {
            response: response.into(),
            factors: names(&self.factors),
            covariates: names(&self.covariates),
            groups: names(&self.groups),
            ignore: names(&self.ignore),
            kind,
            equal_variances: self.variances.map(|variances| variances == Variances::Equal),
            references: self.reference.pairs(),
            planned: None,
        })
    }
}

fn warning_of(call: &Call, question: &study::Question, doubt: &Doubt) -> Warning {
    let response = &question.response;
    let (code, message) = match doubt {
        Doubt::Patchy(name) => (
            "patchy_group",
            format!(
                "'{name}' looks like a grouping, but is blank in too many rows to be used. If rows do share it, fill it in and run this again."
            ),
        ),
        Doubt::Entangled { column, factor } => (
            "confounded",
            format!(
                "Each level of {factor} has a single {column}. Unless that is what {factor} means, the effect of {factor} cannot be told from that of {column}."
            ),
        ),
        Doubt::Coded(name) => (
            "codes_as_amounts",
            format!(
                "'{name}' holds 1, 2, 3 and so on, and is fitted as an amount, with a straight line. If these numbers only name its levels, set its role to factor and run this again."
            ),
        ),
        Doubt::NoSpread => (
            "level_without_spread",
            format!(
                "{response} is the same in every row of one treatment, as when a control is normalised to 1. The model takes all treatments to vary alike, so its p-values are too small. If the values were normalised, analyse the raw ones, with a column for the experiment."
            ),
        ),
        Doubt::FewEvents => (
            "few_events",
            format!(
                "{response} has few of one outcome, so these large-sample p-values may be too small. Fisher's test is exact."
            ),
        ),
    };
    let suggested_call = match (doubt, question.factors.as_slice()) {
        (Doubt::FewEvents, [factor]) => Some(
            call.on_same_table("test_association", json!({"x": factor, "y": response, "method": "fisher"})),
        ),
        _ => None,
    };
    Warning { suggested_call, ..Warning::new(code, message) }
}

fn confounded(call: &Call, question: &study::Question, group: &str, factors: &[String]) -> Error {
    let what = if factors.len() == 1 {
        format!("level of {}", factors[0])
    } else {
        format!("combination of {}", format::list(factors))
    };
    let error = Error::new(
        Category::NotEstimable,
        format!(
            "No test is possible: each {what} has a single {group}, so its effect is confounded with the difference between one {group} and the next."
        ),
        format!(
            "Repeat the experiment with several of {group} for each level. If '{group}' is only a label, and its rows have nothing else in common, add it to 'ignore'."
        ),
    );
    if question.groups.is_empty() {
        error
            .suggesting(call.amended("ignore", json!([question.ignore.as_slice(), &[group.into()]].concat())))
    } else {
        error
    }
}

/// Each factor's levels on average, and within another factor's levels where the two clearly interact.
fn comparisons_to_make(fields: &ModelFields, request: &Request) -> Vec<comparisons::Question> {
    let factors = &request.question.factors;
    let layout = &fields.fitted.model.fit.layout;
    let levels = |name: &String| layout.factor(name).map_or(&[][..], |factor| &factor.levels);
    let ask = |name: &String, by: Option<&String>| {
        let is_referenced = yates_table::is_control(&levels(name)[0]) || request.anchored.contains(name);
        let is_many = levels(name).len() > MOST_LEVELS_FOR_PAIRS;
        let usual = if is_referenced || is_many { Contrasts::VsReference } else { Contrasts::Pairwise };
        let contrasts =
            request.contrasts.filter(|_| levels(name).len() <= MOST_LEVELS_FOR_DUNNETT).unwrap_or(usual);
        let adjust = if levels(name).len() > MOST_LEVELS_FOR_DUNNETT {
            comparisons::Adjust::Holm
        } else {
            contrasts.usual_adjustment(&fields.fitted.model)
        };
        comparisons::Question {
            factors: vec![name.clone()],
            by: by.into_iter().cloned().collect(),
            contrasts,
            adjust,
            confidence: fields.confidence,
        }
    };
    let categorical: Vec<&String> = factors.iter().filter(|name| !levels(name).is_empty()).collect();
    let mut questions: Vec<_> = categorical.iter().map(|name| ask(name, None)).collect();
    for (index, first) in categorical.iter().enumerate() {
        for second in &categorical[index + 1..] {
            let interact = fields.anova.iter().any(|row| {
                row.term == format!("{first}:{second}") && row.test.p_value < 1.0 - fields.confidence
            });
            // Without estimable averages, as with an empty cell, these are the only comparisons there are.
            let is_lopsided = |name: &String| {
                fields.anova.iter().any(|row| row.term == *name && row.test.df_num + 1 < levels(name).len())
            };
            if levels(first).len() * levels(second).len() <= 2 * MOST_LEVELS_FOR_DUNNETT {
                questions.extend((interact || is_lopsided(first)).then(|| ask(first, Some(second))));
                questions.extend(is_lopsided(second).then(|| ask(second, Some(first))));
            }
        }
    }
    questions
}
