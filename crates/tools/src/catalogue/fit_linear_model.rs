use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Block, MethodNote, ToolCall, format};
use yates_stats::{
    Test,
    linear::{self, Errors, LinearFit, LinearMethod},
    model::{Frame, ModelSpec},
};

use crate::{
    arguments::{AnovaNumber, ColumnName, Confidence, FormulaText, NumberColumn, References, names},
    error::{Error, Result},
    fitted::Fitted,
    fitting::{ModelFields, require_factor_references},
    present::{methods, model_r, model_view, model_words, r_code, words},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// With fewer clusters than this, clustered errors are too small.
const FEW_CLUSTERS: usize = 20;

/// Linear model for independent rows: regression, two-way or factorial ANOVA and ANCOVA.
#[derive(Deserialize, JsonSchema)]
pub struct FitLinearModel {
    /// An R formula, such as signal ~ treatment * factor(dose) + weight.
    formula: FormulaText,
    /// A column of precisions: a row's variance is the residual variance over its weight.
    #[schemars(extend("x-advanced" = true))]
    weights: Option<NumberColumn>,
    /// Standard errors: iid assumes one variance, welch gives each group its own, and HC0 to HC3 are robust.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    vcov: Vcov,
    /// A column within whose levels the errors may be correlated.
    #[schemars(extend("x-advanced" = true))]
    cluster: Option<ColumnName>,
    /// Factors to allow for without reporting their levels.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    absorb: Vec<ColumnName>,
    #[serde(default)]
    anova_type: AnovaNumber,
    #[serde(default)]
    reference: References,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum Vcov {
    #[default]
    #[serde(rename = "iid")]
    Iid,
    #[serde(rename = "welch")]
    Welch,
    HC0,
    HC1,
    HC2,
    HC3,
}

#[derive(Serialize)]
pub struct Output {
    #[serde(flatten)]
    model: ModelFields,
    r_squared: f64,
    adjusted_r_squared: f64,
    residual_sd: f64,
    residual_df: f64,
    log_likelihood: f64,
    lack_of_fit: Option<Test>,
}

impl Tool for FitLinearModel {
    const NAME: &str = "fit_linear_model";
    const TITLE: &str = "Linear model";
    const GROUP: Group = Group::Model;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let formula = call.formula(&self.formula)?;
        if !formula.random.is_empty() {
            let error = Error::new(
                yates_protocol::Category::BadFormula,
                "The formula has a random effect, which a linear model cannot fit.",
                "Use fit_mixed_model.",
            );
            let mut mixed = ToolCall::new("fit_mixed_model", call.resolved.arguments.clone());
            mixed.arguments.as_object_mut().into_iter().for_each(|arguments| {
                arguments.retain(|name, _| !["vcov", "cluster", "absorb"].contains(&name.as_str()))
            });
            return Err(error.suggesting(mixed));
        }
        let method = LinearMethod { errors: self.errors(call)?, absorb: names(&self.absorb) };
        let spec = ModelSpec {
            weights: self.weights.map(|name| name.0),
            references: self.reference.pairs(),
            also_needs: self.cluster.iter().chain(&self.absorb).map(|name| name.0.clone()).collect(),
            ..ModelSpec::new(formula)
        };
        let frame = Frame::new(&call.data.table, &spec)?;
        require_factor_references(&frame)?;
        let LinearFit { model, r_squared, adjusted_r_squared, lack_of_fit } = linear::fit(&frame, &method)?;
        let (residual_sd, residual_df, log_likelihood) =
            (model.dispersion.sqrt(), model.residual_df, model.log_likelihood);
        let tests = (self.anova_type.into(), model.fit.anova(self.anova_type.into())?);
        let fields = ModelFields::new(call, &frame, model, tests, self.confidence.0)?;
        fields.warn_of_dependence(call, &frame)?;
        if let Errors::Clustered(cluster) = &method.errors {
            warn_of_few_clusters(call, &fields.fitted, cluster, frame.partition([cluster])?.groups());
        }
        Ok(Output {
            model: fields,
            r_squared,
            adjusted_r_squared,
            residual_sd,
            residual_df,
            log_likelihood,
            lack_of_fit,
        })
    }
}

impl FitLinearModel {
    fn errors(&self, call: &Call) -> Result<Errors> {
        Ok(match (self.vcov, &self.cluster) {
            (Vcov::Iid | Vcov::HC1, Some(cluster)) => Errors::Clustered(cluster.0.clone()),
            (Vcov::Welch, Some(cluster)) => Errors::ClusteredWelch(cluster.0.clone()),
            (_, Some(_)) => {
                let error = Error::invalid(
                    "With 'cluster' the errors are CR1, the clustered form of HC1, or else Welch's.",
                    "Leave out 'vcov'.",
                );
                return Err(error.suggesting(call.amended("vcov", "HC1")));
            }
            (Vcov::Iid, None) => Errors::Iid,
            (Vcov::Welch, None) => Errors::Welch,
            (Vcov::HC0, None) => Errors::Robust(0),
            (Vcov::HC1, None) => Errors::Robust(1),
            (Vcov::HC2, None) => Errors::Robust(2),
            (Vcov::HC3, None) => Errors::Robust(3),
        })
    }
}

fn warn_of_few_clusters(call: &mut Call, fitted: &Fitted, cluster: &str, count: usize) {
    if count < FEW_CLUSTERS {
        let message = format!(
            "With only {count} levels of {cluster}, clustered errors tend to be too small. A mixed model holds its level better."
        );
        call.advise(
            "few_clusters",
            message,
            fitted.refit_call(&format!(
                "{} + (1 | {})",
                fitted.formula_code(),
                yates_table::r::name(cluster)
            )),
        );
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let mut reading = model_words::reading(&self.model)?;
        if self.residual_sd > 0.0 {
            let (share, spread) = (format::percent(self.r_squared), format::number(self.residual_sd));
            reading.facts.push(format!(
                "The model accounts for {share} of the variance, and leaves a residual SD of {spread}."
            ));
        }
        reading.facts.extend(self.lack_of_fit.filter(|test| test.p_value < 1.0 - self.model.confidence).map(|test| {
            format!("The model misses the means of replicated rows by more than their scatter (lack of fit: {}), so it may need a curve or an interaction.", words::test(&test))
        }));
        Ok(reading)
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        model_view::blocks(&self.model, Vec::new())
    }

    fn methods(&self) -> Vec<MethodNote> {
        methods::of_model(&self.model)
    }

    fn r_code(&self) -> Option<String> {
        let fitted = &self.model.fitted;
        let mut code = model_r::data(fitted) + &model_r::fit(&fitted.model) + &model_r::report(&self.model);
        code += "unlist(summary(fit)[c(\"r.squared\", \"adj.r.squared\", \"sigma\")])\nlogLik(fit)\n";
        if self.lack_of_fit.is_some() {
            let columns = r_code::strings(fitted.predictor_columns());
            code += &format!(
                "d$.cell <- do.call(paste, d[{columns}])\nanova(fit, update(fit, . ~ . + .cell)) # lack of fit\n"
            );
        }
        Some(code)
    }

    fn model(&self) -> Option<&Arc<Fitted>> {
        Some(&self.model.fitted)
    }
}
