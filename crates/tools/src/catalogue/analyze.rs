use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use yates_protocol::{Block, Category, MethodNote, ToolCall, Warning, format};
use yates_stats::{
    Coefficient,
    mixed::VarianceComponent,
    model::{AnovaType, CodedTerm, Model},
    study::{self, Analysis, Doubt, Finding, Kind, Replication},
};

use crate::{
    arguments::{ColumnName, Confidence, NumberColumn, References, names},
    comparisons::{self, Answer, Contrasts},
    diagnosis::{self, Check},
    error::{Error, Result},
    fitted::Fitted,
    fitting::{ModelFields, require_factor_references},
    present::{methods, model_r, model_view, model_words, r_code, words},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

const MOST_FACTORS: usize = 5;
/// With more levels, or a control among them, each is compared with the reference only.
const MOST_LEVELS_FOR_PAIRS: usize = 6;
const MOST_LEVELS_FOR_DUNNETT: usize = 100;
/// Several checks are run unasked, so only a clear failure is raised as a warning.
const CLEAR_FAILURE: f64 = 0.01;

/// Answer "does the response depend on these factors?" with the right model. It finds batches, blocks
/// and technical replicates in the table itself, tests each factor, compares its levels and says what n is.
#[derive(Deserialize, JsonSchema)]
pub struct Analyze {
    /// The outcome: a measurement, a count, or a yes or no.
    response: ColumnName,
    /// The treatments or conditions to compare. Leave out batches, plates and animals.
    factors: Vec<ColumnName>,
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
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let (question, confidence) = (self.question()?, self.confidence.0);
        let Analysis { model, tests, mut reasons, replication, doubts } =
            match study::analyse(&call.data.table, &question, call.progress)? {
                Finding::Analysis(analysis) => *analysis,
                Finding::Confounded { group, factors } => {
                    return Err(confounded(call, &question, &group, &factors));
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
        reasons.extend((!flat.is_empty()).then(|| {
            format!("The variance for {flat} is estimated as zero, so it takes no part in the tests.")
        }));
        reasons.splice(0..0, replication.iter().map(Replication::sentence));
        for doubt in doubts {
            let warning = warning_of(call, &question, &doubt);
            call.warnings.push(warning);
        }
        let checks = diagnosis::checks(fitted, &frame)?;
        call.warnings.extend(
            checks
                .iter()
                .filter(|check| check.p_value < CLEAR_FAILURE || check.p_value.is_nan())
                .filter_map(Check::warning),
        );

        let answers = comparisons_to_make(&fields, &question.factors)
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
            factors: question.factors,
            answers,
            model: fields,
        })
    }
}

impl Analyze {
    fn question(&self) -> Result<study::Question> {
        let lists = [&self.factors, &self.groups, &self.ignore, &self.covariates]
            .into_iter()
            .flatten()
            .map(|name| &**name);
        let all: Vec<&str> = lists.chain([&*self.response]).chain(self.out_of.as_deref()).collect();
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
            response: self.response.0.clone(),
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
fn comparisons_to_make(fields: &ModelFields, factors: &[String]) -> Vec<comparisons::Question> {
    let layout = &fields.fitted.model.fit.layout;
    let levels = |name: &String| layout.factor(name).map_or(&[][..], |factor| &factor.levels);
    let ask = |name: &String, by: Option<&String>| {
        let is_referenced = yates_table::is_control(&levels(name)[0])
            || fields.fitted.model.spec.references.iter().any(|(column, _)| column == name);
        let contrasts = if is_referenced || levels(name).len() > MOST_LEVELS_FOR_PAIRS {
            Contrasts::VsReference
        } else {
            Contrasts::Pairwise
        };
        let adjust = if levels(name).len() > MOST_LEVELS_FOR_DUNNETT {
            comparisons::Adjust::Holm
        } else {
            contrasts.usual_adjustment()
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

impl Output {
    fn is_asked(&self, model: &Model, term: &CodedTerm) -> bool {
        term.parts
            .iter()
            .all(|part| self.factors.contains(&model.fit.layout.predictors[part.predictor].expr.label()))
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let (model, confidence) = (&self.model.fitted.model, self.model.confidence);
        let mut paragraphs = Vec::new();
        for (term, row) in model
            .fit
            .layout
            .effects()
            .iter()
            .zip(&self.model.anova)
            .filter(|(term, _)| self.is_asked(model, term))
        {
            let compared = |answer: &&Answer| {
                [&answer.question.factors[..], &answer.question.by].concat().join(":") == term.label
            };
            let comparisons = self.answers.iter().find(compared).map(|answer| answer.sentences(3));
            paragraphs.push(model_words::about_term(&self.model.fitted, term, row, comparisons, confidence)?);
        }
        let mut facts = paragraphs.split_off(1);
        facts.extend(self.reasons.iter().cloned());
        facts.extend(model_words::variation(model));
        if self.answers.iter().any(|answer| answer.adjustment_note().is_some()) {
            facts.push(format!(
                "Each {} allows for the number of comparisons.",
                words::interval_name(confidence)
            ));
        }
        Ok(Reading { summary: paragraphs.concat(), facts, next_steps: Vec::new() })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let mut blocks =
            model_view::blocks(&self.model, self.answers.iter().flat_map(Answer::tables).collect())?;
        blocks.extend((!self.checks.is_empty()).then(|| Block::Table(diagnosis::table(&self.checks))));
        Ok(blocks)
    }

    fn methods(&self) -> Vec<MethodNote> {
        let units = self.replication.iter().filter(|replication| !replication.unit.is_empty());
        let units = units.map(|it| {
            methods::method(
                format!("The experimental unit for {} was each {}", it.factor, it.unit.join(" by ")),
                &[],
            )
        });
        units.chain(methods::of_model(&self.model)).chain(self.answers.iter().map(Answer::method)).collect()
    }

    fn r_code(&self) -> Option<String> {
        let (fitted, model) = (&self.model.fitted, &self.model.fitted.model);
        let mut code = model_r::data(fitted);
        for (name, _) in model
            .fit
            .column_means
            .iter()
            .filter(|(name, _)| self.factors.len() > 1 && self.factors.contains(name))
        {
            code += &format!(
                "{0} <- {0} - mean({0}) # so that the other factors are tested at its mean\n",
                r_code::column(name)
            );
        }
        code += &(model_r::fit(model) + &model_r::report(&self.model));
        if !self.answers.is_empty() {
            code += &model_r::reference_grid(model, "");
        }
        Some(code + &self.answers.iter().map(Answer::r_code).collect::<String>())
    }

    fn model(&self) -> Option<&Arc<Fitted>> {
        Some(&self.model.fitted)
    }
}
