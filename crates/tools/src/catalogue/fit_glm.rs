use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Block, Cell, MethodNote, TableView, format};
use yates_stats::{
    Interval,
    checks::Residuals,
    glm::{self, Family, GlmMethod},
    mixed::{Correlation, VarianceComponent},
    model::{Frame, ModelSpec},
};

use crate::{
    arguments::{AnovaNumber, Confidence, FamilyName, FormulaText, NumberColumn, References},
    diagnosis,
    error::Result,
    fitted::Fitted,
    fitting::{ModelFields, require_factor_references},
    present::{methods, model_r, model_view, model_words, tables, words},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// Logistic, Poisson or other generalised regression, for yes-or-no outcomes, proportions, counts and skewed positive values.
/// Effects are given as ratios. The formula may have random effects.
#[derive(Deserialize, JsonSchema)]
pub struct FitGlm {
    /// An R formula, such as cbind(dead, alive) ~ dose + (1 | cage) or colonies ~ medium + offset(log(area)).
    formula: FormulaText,
    /// The response's distribution. The quasi families estimate the spread, and are safest with few replicates.
    family: FamilyName,
    /// A column of weights. For a binomial proportion, the number of trials.
    #[schemars(extend("x-advanced" = true))]
    weights: Option<NumberColumn>,
    #[serde(default)]
    anova_type: AnovaNumber,
    #[serde(default)]
    reference: References,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Serialize)]
pub struct Output {
    #[serde(flatten)]
    model: ModelFields,
    family: FamilyName,
    /// The coefficients, exponentiated.
    ratios: Vec<Ratio>,
    log_likelihood: f64,
    deviance: f64,
    residual_df: f64,
    dispersion: f64,
    theta: Option<f64>,
    variance_components: Vec<VarianceComponent>,
    correlations: Vec<Correlation>,
    converged: bool,
    singular: bool,
}

#[derive(Serialize)]
struct Ratio {
    term: String,
    #[serde(flatten)]
    value: Interval,
}

impl Tool for FitGlm {
    const NAME: &str = "fit_glm";
    const TITLE: &str = "Counts and proportions";
    const GROUP: Group = Group::Model;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let (weights, references) = (self.weights.map(|name| name.0), self.reference.pairs());
        let spec = ModelSpec { weights, references, ..ModelSpec::new(call.formula(&self.formula)?) };
        let frame = Frame::new(&call.data.table, &spec)?;
        require_factor_references(&frame)?;
        let (family, anova_type) = (self.family.into(), self.anova_type.into());
        let (model, tests) =
            glm::fit(&frame, GlmMethod { family, score_tests: false }, anova_type, call.progress)?;
        let fields = ModelFields::new(call, &frame, model, (anova_type, tests), self.confidence.0)?;
        fields.warn_of_dependence(call, &frame)?;
        let (fitted, model) = (&fields.fitted, &fields.fitted.model);
        call.warnings.extend(
            diagnosis::overdispersion(fitted, &Residuals::of(model, &frame)?)
                .and_then(|check| check.warning()),
        );
        if family == Family::NegativeBinomial {
            warn_of_negative_binomial(call, fitted);
        }
        let random = model.random.as_ref();
        Ok(Output {
            family: self.family,
            ratios: fields
                .coefficients
                .iter()
                .map(|row| Ratio { term: row.term.clone(), value: row.value.mapped(f64::exp) })
                .collect(),
            log_likelihood: model.log_likelihood,
            deviance: model.deviance,
            residual_df: model.residual_df,
            dispersion: model.dispersion,
            theta: (family == Family::NegativeBinomial).then_some(model.theta),
            variance_components: random.map(|random| random.components(None)).unwrap_or_default(),
            correlations: random.map(|random| random.correlations()).unwrap_or_default(),
            converged: random.is_none_or(|random| random.converged),
            singular: random.is_some_and(|random| random.is_singular()),
            model: fields,
        })
    }
}

fn warn_of_negative_binomial(call: &mut Call, fitted: &Fitted) {
    // Its tests take theta as known, which is far from true with few rows.
    const FEW_DF: f64 = 20.0;
    if fitted.model.theta.is_infinite() {
        call.warn("theta_infinite", "The counts vary no more than a Poisson's, so theta has no finite estimate and this is the Poisson fit.");
    }
    if fitted.model.residual_df < FEW_DF {
        let message = "With so few rows, negative binomial tests reject too often. The quasi-Poisson family holds its level.";
        call.advise("small_sample", message, fitted.refit_with("family", "quasi_poisson"));
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let mut reading = model_words::reading(&self.model)?;
        if Family::from(self.family).is_quasi() {
            reading.facts.push(format!("The data vary {} times as much as the plain family would allow, and the tests allow for that.", format::number(self.dispersion)));
        }
        reading.facts.extend(self.theta.filter(|theta| theta.is_finite()).map(|theta| {
            format!("The variance is the mean plus its square over {} (theta).", format::number(theta))
        }));
        Ok(reading)
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let lines = self
            .ratios
            .iter()
            .filter(|row| row.term != "Intercept")
            .map(|row| [vec![Cell::text(&row.term)], tables::interval_cells(row.value).into()].concat());
        let title = if Family::from(self.family).is_binomial() { "Odds ratios" } else { "Ratios" };
        let ratios =
            TableView::new(title, &["Term", "Ratio", &words::interval_name(self.model.confidence)], lines)
                .aggregate();
        model_view::blocks(&self.model, [ratios].into_iter().filter(|table| !table.rows.is_empty()).collect())
    }

    fn methods(&self) -> Vec<MethodNote> {
        methods::of_model(&self.model)
    }

    fn r_code(&self) -> Option<String> {
        let fitted = &self.model.fitted;
        let mut code = model_r::data(fitted) + &model_r::fit(&fitted.model) + &model_r::report(&self.model);
        code += "exp(b[c(\"estimate\", \"low\", \"high\")])\n";
        if self.log_likelihood.is_finite() {
            code += "logLik(fit)\n";
        }
        code += match (fitted.model.random.is_some(), self.theta) {
            (false, None) => "c(deviance = deviance(fit), dispersion = summary(fit)$dispersion)",
            (false, Some(_)) => "c(deviance = deviance(fit), theta = fit$theta)",
            (true, Some(_)) => "c(theta = sigma(fit))",
            (true, None) => "",
        };
        Some(code)
    }

    fn model(&self) -> Option<&Arc<Fitted>> {
        Some(&self.model.fitted)
    }
}
