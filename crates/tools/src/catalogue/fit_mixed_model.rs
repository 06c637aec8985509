use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Block, Category, MethodNote};
use yates_stats::{
    mixed::{self, Correlation, MixedMethod, VarianceComponent},
    model::{Frame, ModelSpec},
};
use yates_table::{Role, r};

use crate::{
    arguments::{AnovaNumber, ColumnName, Confidence, FormulaText, NumberColumn, References, names},
    error::{Error, Result},
    fitted::Fitted,
    fitting::{ModelFields, require_factor_references},
    present::{methods, model_r, model_view, model_words},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// Linear mixed model: estimates effects while allowing for rows that share a batch, plate, animal or
/// subject, as repeated measures do, and splits the variance between and within those groups. Give response, fixed_effects and
/// group, or else a formula.
#[derive(Deserialize, JsonSchema)]
pub struct FitMixedModel {
    /// The measured column.
    response: Option<NumberColumn>,
    /// The columns whose effects you want, the main one first.
    #[serde(default)]
    fixed_effects: Vec<ColumnName>,
    /// The column that rows repeat within. If left out, the column named batch.
    group: Option<ColumnName>,
    /// An lme4 formula, in place of the three above: y ~ a * b + (1 | block/plot) or y ~ day + (day | subject).
    #[schemars(extend("x-advanced" = true))]
    formula: Option<FormulaText>,
    /// How the variances are estimated. anova is the classical analysis by strata, for balanced designs.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    method: Estimation,
    /// How degrees of freedom are found.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    df_method: DfMethod,
    /// A column of precisions: a row's variance is the residual variance over its weight.
    #[schemars(extend("x-advanced" = true))]
    weights: Option<NumberColumn>,
    #[serde(default)]
    anova_type: AnovaNumber,
    #[serde(default)]
    reference: References,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Estimation {
    #[default]
    Reml,
    Ml,
    Anova,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum DfMethod {
    #[default]
    Satterthwaite,
    KenwardRoger,
}

#[derive(Serialize)]
pub struct Output {
    #[serde(flatten)]
    model: ModelFields,
    method: Estimation,
    df_method: DfMethod,
    variance_components: Vec<VarianceComponent>,
    correlations: Vec<Correlation>,
    /// The share of the unexplained variance that lies between groups. It has no one value with random slopes.
    icc: Option<f64>,
    log_likelihood: f64,
    converged: bool,
    singular: bool,
}

impl Tool for FitMixedModel {
    const NAME: &str = "fit_mixed_model";
    const TITLE: &str = "Mixed model";
    const GROUP: Group = Group::Model;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let method = match (self.method, self.df_method) {
            (Estimation::Reml, DfMethod::Satterthwaite) => MixedMethod::Reml,
            (Estimation::Reml, DfMethod::KenwardRoger) => MixedMethod::KenwardRoger,
            (Estimation::Ml, DfMethod::Satterthwaite) => MixedMethod::MaximumLikelihood,
            (Estimation::Anova, DfMethod::Satterthwaite) => MixedMethod::Strata,
            (_, DfMethod::KenwardRoger) => {
                let error = Error::invalid(
                    "The df_method kenward_roger is defined for REML fits only.",
                    "Set 'method' to reml.",
                );
                return Err(error.suggesting(call.amended("method", "reml")));
            }
        };
        let spec = self.spec(call)?;
        let frame = Frame::new(&call.data.table, &spec)?;
        require_factor_references(&frame)?;
        let model = mixed::fit(&frame, method, call.progress)?;
        let random = model.random.clone().ok_or_else(no_random_effect)?;
        let (dispersion, log_likelihood) = (model.dispersion, model.log_likelihood);
        let tests = (self.anova_type.into(), model.fit.anova(self.anova_type.into())?);
        let fields = ModelFields::new(call, &frame, model, tests, self.confidence.0)?;
        fields.warn_of_dependence(call, &frame)?;
        Ok(Output {
            model: fields,
            method: self.method,
            df_method: self.df_method,
            variance_components: random.components(Some(dispersion)),
            correlations: random.correlations(),
            icc: random.intercept_variance().map(|between| between / (between + dispersion)),
            log_likelihood,
            converged: random.converged,
            singular: random.is_singular(),
        })
    }
}

impl FitMixedModel {
    fn spec(&self, call: &mut Call) -> Result<ModelSpec> {
        let mut as_factors = Vec::new();
        let text = match (&self.formula, &self.response) {
            (Some(formula), _) => formula.0.clone(),
            (None, Some(response)) => {
                let group =
                    self.group.as_deref().map_or_else(|| default_group(call), |group| Ok(group.into()))?;
                as_factors = names(&self.fixed_effects);
                as_factors.retain(|name| call.column(name).is_ok_and(|column| column.role() != Role::Number));
                let fixed: String = self.fixed_effects.iter().map(|name| r::name(name) + " + ").collect();
                format!(
                    "{} ~ {}(1 | {})",
                    r::name(response),
                    if fixed.is_empty() { "1 + " } else { &fixed },
                    r::name(&group)
                )
            }
            (None, None) => {
                return Err(Error::invalid(
                    "The argument 'response' is missing.",
                    "Give 'response', 'fixed_effects' and 'group', or else 'formula'.",
                ));
            }
        };
        let formula = call.formula(&text)?;
        // Arguments that only repeat part of the formula do no harm. Others would be ignored in silence.
        let named = self
            .response
            .as_deref()
            .into_iter()
            .chain(self.fixed_effects.iter().chain(&self.group).map(|name| &**name));
        if let Some(name) = named.into_iter().find(|name| !formula.columns().contains(name)) {
            return Err(Error::invalid(
                format!("'{name}' is given as an argument, but 'formula' does not use it."),
                "Give either 'formula', or 'response', 'fixed_effects' and 'group'.",
            ));
        }
        if formula.random.is_empty() {
            return Err(no_random_effect());
        }
        let weights = self.weights.as_deref().map(String::from);
        Ok(ModelSpec { weights, as_factors, references: self.reference.pairs(), ..ModelSpec::new(formula) })
    }
}

fn default_group(call: &Call) -> Result<String> {
    call.column("batch").map(|column| column.name().into()).map_err(|_| {
        Error::invalid(
            "The argument 'group' is missing, and the table has no column 'batch'.",
            "Give 'group': the column that rows repeat within, such as a plate or an animal.",
        )
    })
}

fn no_random_effect() -> Error {
    Error::new(
        Category::BadFormula,
        "The formula has no random effect.",
        "Add one such as + (1 | batch), or for independent rows use fit_linear_model.",
    )
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        model_words::reading(&self.model)
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        model_view::blocks(&self.model, Vec::new())
    }

    fn methods(&self) -> Vec<MethodNote> {
        methods::of_model(&self.model)
    }

    fn r_code(&self) -> Option<String> {
        let fitted = &self.model.fitted;
        let icc = if self.icc.is_some() { "c(icc = 1 - sigma(fit)^2 / sum(v$vcov))\n" } else { "" };
        let rest = format!("{icc}logLik(fit)");
        Some(
            model_r::data(fitted)
                + &model_r::fit(&fitted.model)
                + &model_r::report(&self.model)
                + if self.method == Estimation::Anova { "" } else { &rest },
        )
    }

    fn model(&self) -> Option<&Arc<Fitted>> {
        Some(&self.model.fitted)
    }
}
