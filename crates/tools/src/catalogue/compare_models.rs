use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{
    Block, Cell, Figure, MethodNote, TableView,
    figure::{Axis, Mark, PointStyle},
    format,
};
use yates_stats::{
    Test,
    mixed::{self, MixedMethod},
    model::{Method, nested_test},
};

use crate::{
    arguments::ModelId,
    error::{Error, Result},
    fitted::Fitted,
    present::{methods, model_r, tables, words},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// Test whether a larger model fits better than a simpler one fitted to the same rows.
#[derive(Deserialize, JsonSchema)]
pub struct CompareModels {
    /// Two or more fitted models, in any order.
    result_ids: Vec<ModelId>,
}

/// The fields at the top are those of the largest model against the one before it.
#[derive(Serialize)]
pub struct Output {
    /// `f` or `likelihood_ratio`.
    method: &'static str,
    statistic: f64,
    df: Option<usize>,
    df_den: f64,
    p_value: f64,
    /// From the fewest parameters to the most.
    models: Vec<Candidate>,
}

#[derive(Serialize)]
struct Candidate {
    result_id: String,
    formula: String,
    parameters: usize,
    log_likelihood: f64,
    aic: f64,
    /// Against the model before it, if that is a special case of this one.
    test: Option<Test>,
    #[serde(skip)]
    fitted: Arc<Fitted>,
}

impl Tool for CompareModels {
    const NAME: &str = "compare_models";
    const TITLE: &str = "Compare models";
    const GROUP: Group = Group::ReadModel;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        if !(2..=20).contains(&self.result_ids.len()) {
            return Err(Error::invalid(
                "'result_ids' must name from 2 to 20 models.",
                "Fit a simpler and a larger model, and give both.",
            ));
        }
        let mut models =
            self.result_ids.iter().map(|id| Candidate::new(call, id)).collect::<Result<Vec<_>>>()?;
        models.sort_by_key(|candidate| candidate.parameters);
        let largest = models[models.len() - 1].fitted.clone();
        for index in 1..models.len() {
            let (small, large) = (&models[index - 1], &models[index]);
            require_comparable(small, large)?;
            let test = nested_test(
                (&small.fitted.model, &small.fitted.frame()?),
                (&large.fitted.model, &large.fitted.frame()?),
                &largest.model,
            )?;
            let pair = format!("{} and {}", small.result_id, large.result_id);
            let variances = |candidate: &Candidate| {
                candidate.fitted.model.random.as_ref().map_or(0, |random| random.n_parameters())
            };
            match test {
                None => call.warn("not_nested", format!("Neither of {pair} is a special case of the other, so there is no test between them. A lower AIC is better.")),
                Some(test) if !test.exists() => call.warn("not_estimable", format!("The errors of the larger model do not allow a test between {pair}.")),
                Some(_) if variances(small) < variances(large) => {
                    call.warn("boundary_test", format!("{pair} differ in a variance, which cannot be negative, so the p-value is up to twice as large as it should be."));
                }
                Some(_) => {}
            }
            models[index].test = test.filter(Test::exists);
        }
        let last = models[models.len() - 1].test;
        let Test { statistic, df_den, p_value, .. } = last.unwrap_or(Test::MISSING);
        let method = if models.iter().all(|candidate| candidate.fitted.model.is_tested_by_f()) {
            "f"
        } else {
            "likelihood_ratio"
        };
        Ok(Output { method, statistic, df: last.map(|test| test.df_num), df_den, p_value, models })
    }
}

impl Candidate {
    fn new(call: &mut Call, id: &str) -> Result<Self> {
        let mut fitted = call.model(id)?;
        // REML likelihoods of different fixed effects are of different data.
        if matches!(fitted.model.method, Method::Mixed(method) if method != MixedMethod::MaximumLikelihood) {
            let model = mixed::fit(&fitted.frame()?, MixedMethod::MaximumLikelihood, call.progress)?;
            fitted = Arc::new(Fitted { model, data: fitted.data.clone(), exposure: fitted.exposure });
        }
        let model = &fitted.model;
        if model.random.is_some() && model.log_likelihood.is_nan() {
            return Err(Error::invalid(
                format!(
                    "{id} is a quasi-likelihood model with random effects, which has no likelihood to compare."
                ),
                "Read its own tests of terms, or fit both models with the binomial, poisson or negative_binomial family.",
            ));
        }
        let (formula, parameters) = (model.spec.formula.code(), model.n_parameters());
        Ok(Self {
            result_id: id.into(),
            formula,
            parameters,
            log_likelihood: model.log_likelihood,
            aic: model.aic(),
            test: None,
            fitted,
        })
    }
}

fn require_comparable(first: &Candidate, second: &Candidate) -> Result<()> {
    let (a, b) = (&first.fitted, &second.fitted);
    let (rows_a, rows_b) = (a.frame()?.subset, b.frame()?.subset);
    let (difference, fix) = if a.data.id != b.data.id {
        ("tables".to_owned(), "Fit both to the same table.")
    } else if a.model.spec.formula.response != b.model.spec.formula.response
        || a.model.spec.weights != b.model.spec.weights
    {
        (
            "responses or weights".into(),
            "Fit both to the same response, on the same scale. To choose a scale, use check_assumptions.",
        )
    } else if a.model.family() != b.model.family() {
        ("families".into(), "Fit both with the same family. To choose a family, use check_assumptions.")
    } else if !rows_a.rows().eq(rows_b.rows()) {
        (
            format!("rows ({} and {})", rows_a.len(), rows_b.len()),
            "A column of one model has missing values. Remove those rows, and fit both again.",
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid(
        format!(
            "{} and {} were fitted to different {difference}, so they cannot be compared.",
            first.result_id, second.result_id
        ),
        fix,
    ))
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let sentence = |pair: &[Candidate]| {
            let [small, large] = [&pair[0], &pair[1]]
                .map(|candidate| format!("{} ({})", candidate.result_id, candidate.formula));
            match pair[1].test {
                Some(test) if test.p_value < 0.05 => {
                    format!("{large} fits better than {small}: {}.", words::test(&test))
                }
                Some(test) => format!(
                    "These data do not establish that {large} fits better than {small}: {}.",
                    words::test(&test)
                ),
                None => format!("{large} cannot be tested against {small}."),
            }
        };
        let best = self
            .models
            .iter()
            .filter(|candidate| candidate.aic.is_finite())
            .min_by(|a, b| a.aic.total_cmp(&b.aic));
        let mut facts: Vec<String> = best
            .map(|best| {
                format!("{} has the lowest AIC, {}.", best.result_id, format::measured(best.aic, 1.0))
            })
            .into_iter()
            .collect();
        if self.models.iter().any(|candidate| matches!(candidate.fitted.model.method, Method::Mixed(_))) {
            facts.push("Mixed models are compared by maximum likelihood, not REML.".into());
        }
        Ok(Reading {
            summary: self.models.windows(2).map(sentence).collect::<Vec<_>>().join(" "),
            facts,
            next_steps: Vec::new(),
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let lines = self.models.iter().map(
            |Candidate { result_id, formula, parameters, log_likelihood, aic, test, .. }| {
                let fit = [
                    Cell::text(result_id),
                    Cell::text(formula),
                    Cell::Count(*parameters),
                    Cell::measured(*log_likelihood, 1.0),
                    Cell::measured(*aic, 1.0),
                ];
                let test = [
                    Cell::number(test.map(|test| test.statistic)),
                    Cell::df(test.map(|test| test.df_num as f64)),
                    Cell::p_value(test.map(|test| test.p_value)),
                ];
                fit.into_iter().chain(test).collect()
            },
        );
        let heads = [
            "Model",
            "Formula",
            "Parameters",
            "Log likelihood",
            "AIC",
            if self.method == "f" { "F" } else { "χ²" },
            "df",
            "p",
        ];
        let table = tables::without_empty_columns(TableView::new("Models", &heads, lines)).aggregate();
        let lowest = self.models.iter().map(|candidate| candidate.aic).fold(f64::INFINITY, f64::min);
        let name = |candidate: &Candidate| format!("{}: {}", candidate.result_id, candidate.formula);
        let mut figure = Figure::new(
            "AIC of each model",
            "Lower is better. Models left of the dashed line, within 2 of the best, have similar support.",
            Axis::linear("AIC above the best"),
            Axis::categories("", self.models.iter().map(name).collect()),
        );
        figure.add(None, Mark::VerticalRule(2.0));
        let points = self.models.iter().enumerate().map(|(at, it)| [it.aic - lowest, at as f64]).collect();
        figure.add(None, Mark::Points { points, style: PointStyle::Bold });
        let has_aic = self.models.iter().all(|candidate| candidate.aic.is_finite());
        Ok(has_aic.then_some(Block::Figure(figure)).into_iter().chain([Block::Table(table)]).collect())
    }

    fn methods(&self) -> Vec<MethodNote> {
        let test = if self.method == "f" { "F tests" } else { "likelihood-ratio tests" };
        vec![methods::method(format!("Nested models were compared by {test}"), &[])]
    }

    fn r_code(&self) -> Option<String> {
        let fit = |candidate: &Candidate| {
            format!(
                "local({{\n{}{}fit\n}})",
                model_r::data(&candidate.fitted),
                model_r::fit(&candidate.fitted.model)
            )
        };
        let test = match self.method {
            "f" => "do.call(anova, c(fits, test = \"F\"))",
            _ => {
                "statistic <- 2 * diff(sapply(fits, logLik))\n\
                  df <- diff(sapply(fits, function(fit) attr(logLik(fit), \"df\")))\n\
                  cbind(statistic, df, p = pchisq(statistic, df, lower.tail = FALSE))"
            }
        };
        Some(format!(
            "fits <- list({})\nsapply(fits, AIC)\n{test}",
            self.models.iter().map(fit).collect::<Vec<_>>().join(", ")
        ))
    }
}
