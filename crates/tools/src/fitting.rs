//! The steps and the fields that every fitting tool shares.

use std::sync::Arc;

use serde::Serialize;
use yates_protocol::format;
use yates_stats::{
    Coefficient, TermTest,
    formula::Expr,
    mixed::RandomFit,
    model::{AnovaType, Frame, Model, ModelSpec},
};
use yates_table::{Role, Values};

use crate::{
    error::{Error, Result},
    fitted::Fitted,
    independence,
    present::model_words,
    tool::Call,
};

/// The fields that every fitting tool's result has.
#[derive(Serialize)]
pub struct ModelFields {
    pub formula: String,
    pub confidence: f64,
    pub coefficients: Vec<Coefficient>,
    pub anova: Vec<TermTest>,
    #[serde(skip)]
    pub anova_type: AnovaType,
    #[serde(skip)]
    pub fitted: Arc<Fitted>,
}

impl ModelFields {
    /// Accounts for the frame's rows, and warns of whatever the model could not estimate.
    pub fn new(
        call: &mut Call,
        frame: &Frame,
        model: Model,
        tests: (AnovaType, Vec<TermTest>),
        confidence: f64,
    ) -> Result<Self> {
        let (anova_type, anova) = tests;
        call.account(&frame.subset);
        declare_columns(call, frame, &model)?;
        call.fits(frame, &model)?;
        let mut coefficients = model.fit.coefficients(confidence);
        warn_of_aliases(call, &model, &coefficients, &anova);
        warn_of_exact_fit(call, &model, &coefficients);
        // Absorbed factors take the intercept with them.
        if model.absorbs_intercept() {
            coefficients.remove(0);
        }
        model.random.iter().for_each(|random| warn_of_variances(call, random));
        let fitted = Arc::new(Fitted { data: call.data.clone(), model, exposure: call.exposure });
        Ok(Self { formula: frame.spec.formula.code(), confidence, coefficients, anova, anova_type, fitted })
    }

    pub fn warn_of_dependence(&self, call: &mut Call, frame: &Frame) -> Result<()> {
        let warning = independence::of_model(call, &self.fitted, frame)?;
        call.warnings.extend(warning);
        Ok(())
    }
}

/// Refuses a reference level for a column that the model does not read as a factor.
pub fn require_factor_references(frame: &Frame) -> Result<()> {
    let ModelSpec { formula, references, .. } = frame.spec;
    for (name, _) in references {
        let is_factor = |expr: &Expr| expr.plain_column() == Some(name) && frame.is_factor(expr);
        if !formula.fixed.variables.iter().any(is_factor) && formula.response.plain_column() != Some(name) {
            return Err(Error::invalid(
                format!("'reference' names '{name}', which is not a factor in this model."),
                format!(
                    "Leave it out of 'reference', or if its numbers are labels write factor({name}) in the formula."
                ),
            ));
        }
    }
    Ok(())
}

/// Groups are left out: a result counts their levels and never names them.
fn declare_columns(call: &mut Call, frame: &Frame, model: &Model) -> Result<()> {
    for name in frame.spec.formula.response.columns() {
        let column = call.column(name)?;
        call.summarises(column);
        if matches!(column.values(), Values::Text(_)) {
            call.names_levels(column, &*frame.factor(name)?);
        }
    }
    let random = model.random.iter().flat_map(|random| &random.terms).map(|term| &term.layout);
    for predictor in random.chain([&model.fit.layout]).flat_map(|layout| &layout.predictors) {
        for name in predictor.expr.columns() {
            let column = call.column(name)?;
            if predictor.is_factor() {
                call.names_levels(column, &*frame.factor(name)?);
                continue;
            }
            call.summarises(column);
            if column.role() != Role::Number
                && matches!((column.values(), &predictor.expr), (Values::Numbers(_), Expr::Column(_)))
                && column.factor().n_levels() > 2
            {
                let message = format!(
                    "'{name}' is treated as an amount, with one slope. If its numbers are labels, write factor({name})."
                );
                call.warn("labels_as_numbers", message);
            }
        }
    }
    Ok(())
}

fn warn_of_exact_fit(call: &mut Call, model: &Model, coefficients: &[Coefficient]) {
    if !model.fit.unbounded.is_empty() {
        let lost = model
            .fit
            .basis
            .kept
            .iter()
            .map(|&column| &coefficients[column])
            .filter(|row| !row.value.exists());
        let message = format!(
            "Some rows are predicted perfectly (separation), as when a level has no events, so there is no finite estimate of {}. \
             That does not mean that there is no effect: the tests of terms still hold.",
            format::list(lost.take(10).map(|row| &row.term))
        );
        call.warn("separation", message);
    } else if model.dispersion.is_nan() {
        call.warn("no_residual_df", "The model has a coefficient for every row, so there are no standard errors or tests. Use fewer terms, or add replicates.");
    } else if model.dispersion == 0.0 {
        call.warn("perfect_fit", "The model reproduces every row, so there is no error to test against. Check whether the response was computed from the predictors.");
    }
}

fn warn_of_aliases(call: &mut Call, model: &Model, coefficients: &[Coefficient], anova: &[TermTest]) {
    let aliased = model.fit.basis.aliased().split_off(usize::from(model.absorbs_intercept()));
    if aliased.is_empty() {
        return;
    }
    let named = aliased.iter().take(10).map(|&column| coefficients[column].term.clone());
    let names =
        format::list(named.chain((aliased.len() > 10).then(|| format!("{} more", aliased.len() - 10))));
    let mut message = format!(
        "{names} cannot be estimated: earlier terms carry the same information, or a combination of levels has no rows. \
         The other coefficients include whatever effect {} would have.",
        if aliased.len() == 1 { "it" } else { "they" }
    );
    let untested: Vec<&str> =
        anova.iter().filter(|row| !row.test.exists()).map(|row| row.term.as_str()).collect();
    if !untested.is_empty() {
        message += &format!(
            " So {} cannot be tested. Leave out a term that repeats another, or the interaction that has an empty cell.",
            format::list(untested)
        );
    }
    call.warn("aliased_terms", message);
}

fn warn_of_variances(call: &mut Call, random: &RandomFit) {
    for term in random.terms.iter().filter(|term| term.singular) {
        call.warn("singular_fit", model_words::singularity(term));
    }
    if !random.converged {
        call.warn("not_converged", "The search for the variances stopped short, so the numbers may be off. Simplify the random effects.");
    } else if !random.identified {
        let message = "The data cannot tell some of the variances apart: other values would fit exactly as well. The fixed effects \
                       stand, but do not interpret the variance components. Simplify the random effects.";
        call.warn("variances_not_identified", message);
    }
}
