//! Any fitted model's figure and tables.

use yates_protocol::{Block, TableView};
use yates_stats::{
    glm::Family,
    linear::Errors,
    mixed::MixedMethod,
    model::{Method, Model, Scale},
};

use super::{model_figure, tables};
use crate::{error::Result, fitting::ModelFields};

/// The figure, then `leading`, then the model's own tables.
pub fn blocks(fields: &ModelFields, leading: Vec<TableView>) -> Result<Vec<Block>> {
    let ModelFields { coefficients, anova, anova_type, confidence, fitted, formula } = fields;
    let model = &fitted.model;
    let scale = match (model.family(), model.scale().0) {
        (Some(_), Scale::Logit) => " Estimates are log odds.",
        (Some(_), _) => " Estimates are natural logarithms.",
        (None, _) => "",
    };
    let rows = coefficients.iter().map(|row| (row.term.clone(), &row.value));
    let title = if model.random.is_some() { "Fixed effects" } else { "Coefficients" };
    let mut shown = leading;
    shown.push(
        tables::estimates(title, "Term", rows, *confidence, true)
            .note(format!("{formula}, {}.{scale}", estimation(model))),
    );
    if !anova.is_empty() {
        shown.push(tables::anova(anova, *anova_type, &tests(model)));
    }
    if let Some(random) = &model.random {
        shown.extend(tables::variances(random, model.residual_variance()));
    }
    let figure = model_figure::of(fitted, *confidence)?;
    Ok(figure.map(Block::Figure).into_iter().chain(shown.into_iter().map(Block::Table)).collect())
}

pub fn estimation(model: &Model) -> String {
    match &model.method {
        Method::Linear(method) => match &method.errors {
            Errors::Iid => "by least squares".into(),
            Errors::Robust(form) => format!("by least squares with robust (HC{form}) errors"),
            Errors::Welch => "by least squares with a variance for each group".into(),
            Errors::ClusteredWelch(column) => {
                format!("by least squares with a variance for each group, clustered by {column} (CR2)")
            }
            Errors::Clustered(column) => format!("by least squares with errors clustered by {column} (CR1)"),
        },
        Method::Mixed(MixedMethod::MaximumLikelihood) => "by maximum likelihood".into(),
        Method::Mixed(MixedMethod::Strata) => "by the classical analysis of variance".into(),
        Method::Mixed(_) => "by REML".into(),
        Method::Generalised(method) => {
            let how = match (method.family.is_quasi(), model.random.is_some()) {
                (true, true) => "penalised quasi-likelihood",
                (true, false) => "quasi-likelihood",
                (false, true) => "Laplace's approximation",
                (false, false) => "maximum likelihood",
            };
            format!("with the {} family, by {how}", family_title(method.family))
        }
    }
}

fn family_title(family: Family) -> &'static str {
    match family {
        Family::Binomial => "binomial",
        Family::QuasiBinomial => "quasi-binomial",
        Family::Poisson => "Poisson",
        Family::QuasiPoisson => "quasi-Poisson",
        Family::NegativeBinomial => "negative binomial",
        Family::Gamma => "gamma",
    }
}

pub fn tests(model: &Model) -> String {
    match &model.method {
        Method::Linear(method) if method.errors == Errors::Welch => "F tests with Welch's degrees of freedom",
        Method::Linear(method) if matches!(method.errors, Errors::ClusteredWelch(_)) => {
            "F tests with Greenhouse-Geisser corrected p-values"
        }
        Method::Mixed(MixedMethod::KenwardRoger) => "F tests with Kenward-Roger degrees of freedom",
        Method::Mixed(MixedMethod::Strata) => "F tests, each in its own stratum",
        _ if model.is_tested_by_f() => "F tests",
        Method::Generalised(method) if method.score_tests => "score tests",
        Method::Generalised(method) if !method.family.is_quasi() => "likelihood-ratio tests",
        _ => "F tests with Satterthwaite degrees of freedom",
    }
    .into()
}
