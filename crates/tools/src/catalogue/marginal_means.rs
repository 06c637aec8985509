use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{
    Block, Category, Figure, MethodNote, ToolCall,
    figure::{Axis, Mark},
    format,
};
use yates_stats::{
    means::Comparisons,
    model::{Layout, Scale},
};

use crate::{
    arguments::{ColumnName, Confidence, ModelId, names},
    comparisons::{Adjust, Answer, Contrasts, Fields, Question},
    error::{Error, Result},
    fitted::Fitted,
    present::{figures, model_r, words},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

const MOST_COMPARISONS: f64 = 5000.0;
/// Dunnett's probability is an integral over this many dimensions.
const MOST_FOR_DUNNETT: f64 = 500.0;

/// From a fitted model: the mean at each level of a factor, and comparisons between the levels, adjusted
/// for their number (post hoc tests).
#[derive(Deserialize, JsonSchema)]
pub struct MarginalMeans {
    result_id: ModelId,
    /// The factors whose levels are compared.
    factors: Vec<ColumnName>,
    /// Compare separately within each level of these factors.
    #[serde(default)]
    by: Vec<ColumnName>,
    /// Which levels to compare.
    #[serde(default)]
    contrasts: Contrasts,
    /// The adjustment for many comparisons. If left out, tukey for pairwise and dunnett for vs_reference.
    #[schemars(extend("x-advanced" = true))]
    adjust: Option<Adjust>,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Serialize)]
pub struct Output {
    #[serde(flatten)]
    fields: Fields,
    adjust: Adjust,
    confidence: f64,
    /// The factors that were averaged with equal weights.
    averaged_over: Vec<String>,
    #[serde(skip)]
    answer: Answer,
    #[serde(skip)]
    fitted: Arc<Fitted>,
}

impl Tool for MarginalMeans {
    const NAME: &str = "marginal_means";
    const TITLE: &str = "Means and comparisons";
    const GROUP: Group = Group::ReadModel;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let fitted = call.model(&self.result_id)?;
        let adjust = self.adjust.unwrap_or(self.contrasts.usual_adjustment(&fitted.model));
        if (self.contrasts, adjust) == (Contrasts::Pairwise, Adjust::Dunnett) {
            let error = Error::invalid(
                "Dunnett's adjustment is for comparisons with a reference level.",
                "Set 'contrasts' to vs_reference, or 'adjust' to tukey.",
            );
            return Err(error.suggesting(call.amended("contrasts", "vs_reference")));
        }
        let question = Question {
            factors: names(&self.factors),
            by: names(&self.by),
            contrasts: self.contrasts,
            adjust,
            confidence: self.confidence.0,
        };
        let layout = &fitted.model.fit.layout;
        require_factors(layout, &question)?;
        require_few(call, layout, &question)?;
        let factors = layout
            .predictors
            .iter()
            .filter(|predictor| predictor.is_factor())
            .filter_map(|predictor| predictor.expr.plain_column());
        let averaged_over: Vec<String> = factors
            .map(String::from)
            .filter(|name| !question.factors.contains(name) && !question.by.contains(name))
            .collect();
        warn_of_interactions(call, layout, &question, &averaged_over);
        let answer = question.answer(&fitted.model, call.progress)?;
        let fields = Fields::of([&answer]);
        if !fields
            .means
            .iter()
            .map(|row| &row.value)
            .chain(fields.contrasts.iter().map(|row| &row.value))
            .all(|value| value.exists())
        {
            let message = "Some values cannot be estimated, because they depend on a combination of levels that has no rows, on an absorbed \
                           or aliased term, or on a level with no events.";
            call.warn("not_estimable", message);
        }
        Ok(Output { fields, adjust, confidence: self.confidence.0, averaged_over, answer, fitted })
    }
}

fn require_factors(layout: &Layout, question: &Question) -> Result<()> {
    let all: Vec<&String> = question.factors.iter().chain(&question.by).collect();
    for (index, name) in all.iter().enumerate() {
        if all[..index].contains(name) {
            return Err(Error::invalid(
                format!("'{name}' is named twice in 'factors' and 'by'."),
                "Name each factor once.",
            ));
        }
        if layout.factor(name).is_none() {
            let is_covariate =
                layout.predictors.iter().any(|predictor| predictor.expr.columns().contains(&name.as_str()));
            let factors = format::list(
                layout
                    .predictors
                    .iter()
                    .filter(|predictor| predictor.is_factor())
                    .flat_map(|predictor| predictor.expr.columns()),
            );
            let fix = match (is_covariate, factors.is_empty()) {
                (true, _) => format!(
                    "It has a slope there. Use predict for chosen values, or fit again with factor({name}) in the formula."
                ),
                (false, false) => format!("The model's factors are {factors}."),
                (false, true) => "The model has no factors. Fit it again with one.".into(),
            };
            return Err(Error::invalid(format!("'{name}' is not a factor of this model."), fix));
        }
    }
    Ok(())
}

/// Refuses a family too large to read, with its count and a smaller offer.
fn require_few(call: &Call, layout: &Layout, question: &Question) -> Result<()> {
    let cells = |names: &[String]| -> f64 {
        names.iter().filter_map(|name| layout.factor(name)).map(|factor| factor.levels.len() as f64).product()
    };
    let size = |question: &Question| {
        let (means, families) = (cells(&question.factors), cells(&question.by));
        let each = Comparisons::from(question.contrasts).count(means);
        let fits = each.max(means) * families <= MOST_COMPARISONS
            && (question.adjust != Adjust::Dunnett || each <= MOST_FOR_DUNNETT);
        (each * families, means * families, fits)
    };
    let (comparisons, means, fits) = size(question);
    if fits {
        return Ok(());
    }
    let versus = Question { contrasts: Contrasts::VsReference, adjust: Adjust::Dunnett, ..question.clone() };
    let offers = [
        Question { factors: question.factors[..1].into(), ..question.clone() },
        versus.clone(),
        Question { adjust: Adjust::Holm, ..versus.clone() },
        Question { factors: question.factors[..1].into(), by: Vec::new(), adjust: Adjust::Holm, ..versus },
    ];
    let error = Error::new(
        Category::LimitExceeded,
        format!(
            "That would be {} comparisons of {} means. The limit is {} of either, and {MOST_FOR_DUNNETT} in one family for Dunnett's method.",
            format::count(comparisons as usize),
            format::count(means as usize),
            format::count(MOST_COMPARISONS as usize)
        ),
        "Compare one factor at a time, or each level with the reference only.",
    );
    Err(match offers.into_iter().find(|offer| size(offer).2) {
        Some(Question { factors, by, contrasts, adjust, confidence }) => {
            let arguments = serde_json::json!({"result_id": call.resolved.arguments["result_id"], "factors": factors, "by": by, "contrasts": contrasts, "adjust": adjust, "confidence": confidence});
            error.suggesting(ToolCall::new(MarginalMeans::NAME, arguments))
        }
        None => error,
    })
}

fn warn_of_interactions(call: &mut Call, layout: &Layout, question: &Question, averaged_over: &[String]) {
    let has = |term: &yates_stats::model::CodedTerm, name: &str| {
        term.parts.iter().any(|part| layout.predictors[part.predictor].expr.plain_column() == Some(name))
    };
    let interacts = |other: &&String| {
        layout
            .terms
            .iter()
            .any(|term| has(term, other) && question.factors.iter().any(|name| has(term, name)))
    };
    let others: Vec<&String> = averaged_over.iter().filter(interacts).collect();
    if !others.is_empty() {
        let message = format!(
            "The model lets the effect of {} change with {}, which these means average over.",
            format::list(&question.factors),
            format::list(&others)
        );
        call.advise(
            "averaged_over_interaction",
            message,
            call.amended("by", serde_json::json!(question.by.iter().chain(others).collect::<Vec<_>>())),
        );
    }
}

impl Output {
    /// The comparisons, or else the means, each with its interval.
    fn forest(&self) -> Option<Figure> {
        let (answer, scale) = (&self.answer, self.answer.scale);
        let (factor, response) = (answer.question.factors.join(", "), self.fitted.response_label());
        let mut rows: Vec<_> = answer
            .differences()
            .map(|(family, pair, value)| {
                (answer.name(family, pair).replace(" - ", " − "), value.mapped(|value| scale.ratio(value)))
            })
            .collect();
        let (mut title, mut none) = (format!("Comparisons of {factor}"), Some(scale.ratio(0.0)));
        let mut axis = match scale {
            Scale::Identity => Axis::linear(format!("Difference in {response}")),
            Scale::Log(_) => Axis::log(format!("Ratio of {response}")),
            Scale::Logit => Axis::log("Odds ratio"),
        };
        if rows.is_empty() || rows.len() > figures::MOST_CATEGORIES {
            let means = answer.families.iter().flat_map(|family| {
                family.levels.iter().zip(&family.means).map(move |(level, mean)| (family, level, mean))
            });
            let name = |by: &Option<String>, level: &String| {
                by.iter().fold(level.clone(), |name, by| format!("{name} at {by}"))
            };
            rows = means
                .map(|(family, level, mean)| {
                    (name(&family.by, level), mean.mapped(|mean| scale.response(mean)))
                })
                .collect();
            (title, none, axis) = (format!("Means by {factor}"), None, Axis::linear(response));
        }
        let (labels, values): (Vec<String>, Vec<_>) = rows.into_iter().unzip();
        let mut caption = format!("Estimates with their {}.", words::interval_name(self.confidence));
        if none.is_some() {
            caption += " The dashed line marks no effect.";
            caption.extend(answer.adjustment_note().map(|note| format!(" {note}")));
        }
        let mut figure = Figure::new(title, caption, axis, Axis::categories("", labels));
        none.into_iter().for_each(|none| figure.add(None, Mark::VerticalRule(none)));
        let fits = values.len() <= figures::MOST_CATEGORIES;
        figure.add(None, figures::intervals(values));
        fits.then_some(figure)
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let mut summary = self.answer.sentences(4);
        if summary.is_empty() {
            summary.push(format!(
                "These are the model's means at each level of {}.",
                format::list(&self.answer.question.factors)
            ));
        }
        let mut facts: Vec<String> = self.answer.adjustment_note().map(String::from).into_iter().collect();
        if !self.averaged_over.is_empty() {
            facts.push(format!(
                "The means give equal weight to each level of {}.",
                format::list(&self.averaged_over)
            ));
        }
        let covariates = format::list(
            self.fitted
                .model
                .fit
                .column_means
                .iter()
                .map(|(name, mean)| format!("{name} = {}", format::number(*mean))),
        );
        facts.extend(
            (!covariates.is_empty()).then(|| format!("Covariates are held at their means: {covariates}.")),
        );
        Ok(Reading { summary: summary.join(" "), facts, next_steps: Vec::new() })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(self
            .forest()
            .map(Block::Figure)
            .into_iter()
            .chain(self.answer.tables().into_iter().map(Block::Table))
            .collect())
    }

    fn methods(&self) -> Vec<MethodNote> {
        vec![self.answer.method()]
    }

    fn r_code(&self) -> Option<String> {
        let model = &self.fitted.model;
        Some(
            model_r::data(&self.fitted)
                + &model_r::fit(model)
                + &model_r::reference_grid(model, "")
                + &self.answer.r_code(),
        )
    }
}
