//! A model's checks in words, each failure with the call that would fix it.

use serde::Serialize;
use serde_json::json;
use yates_protocol::{Cell, TableView, ToolCall, Warning, format};
use yates_stats::{
    Test,
    checks::{self, Residuals},
    descriptive::range,
    glm::Family,
    linear::Errors,
    model::{Frame, Method, Scale},
};

use crate::{error::Result, fitted::Fitted};

const LEVEL: f64 = 0.05;
const NO_STRAYS: &str = "No stray rows";

#[derive(Serialize)]
pub struct Check {
    pub method: &'static str,
    pub assumption: &'static str,
    pub statistic: f64,
    pub p_value: f64,
    pub passed: bool,
    /// What a failure means, and what to do.
    pub message: Option<String>,
    pub suggested_call: Option<ToolCall>,
    #[serde(skip)]
    message_for_model: Option<String>,
}

/// What went wrong, and the call that puts it right.
type Advice = (String, Option<ToolCall>);

impl Check {
    pub fn new(
        method: &'static str,
        assumption: &'static str,
        (statistic, p_value): (f64, f64),
        failure: Option<Advice>,
    ) -> Self {
        let (message, suggested_call) = failure.unzip();
        Self {
            method,
            assumption,
            statistic,
            p_value,
            passed: message.is_none(),
            message,
            suggested_call: suggested_call.flatten(),
            message_for_model: None,
        }
    }

    fn of_test(
        method: &'static str,
        assumption: &'static str,
        test: Test,
        advise: impl FnOnce() -> Advice,
    ) -> Self {
        Self::new(method, assumption, (test.statistic, test.p_value), (test.p_value < LEVEL).then(advise))
    }

    pub fn warning(&self) -> Option<Warning> {
        Some(Warning {
            suggested_call: self.suggested_call.clone(),
            message_for_model: self.message_for_model.clone(),
            ..Warning::new(self.method, self.message.clone()?)
        })
    }
}

pub fn table(checks: &[Check]) -> TableView {
    let line = |check: &Check| {
        let verdict = if check.passed { "no sign of a problem" } else { "failed" };
        vec![
            Cell::text(check.assumption),
            Cell::text(check.method.replace('_', " ")),
            Cell::number(check.statistic),
            Cell::p_value(check.p_value),
            Cell::text(verdict),
        ]
    };
    TableView::new("Checks", &["Assumption", "Method", "Statistic", "p", "Result"], checks.iter().map(line))
        .aggregate()
        // With its group's mean, a row's residual is that row.
        .withholding(&["Statistic", "p"], Some(NO_STRAYS))
}

/// Every check that applies to the model, but for independence. None if it left no residuals to speak of.
pub fn checks(fitted: &Fitted, frame: &Frame) -> Result<Vec<Check>> {
    let model = &fitted.model;
    if model.residual_df < 2.0 || model.dispersion == 0.0 {
        return Ok(Vec::new());
    }
    let doctor = Doctor { fitted, frame, residuals: Residuals::of(model, frame)? };
    let mut checks = match model.family() {
        None => {
            [doctor.normality()?, doctor.equal_variance()?, doctor.outlier()?].into_iter().flatten().collect()
        }
        Some(_) => [overdispersion(fitted, &doctor.residuals), doctor.zeros()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>(),
    };
    checks.extend(doctor.linearity()?);
    Ok(checks)
}

pub fn overdispersion(fitted: &Fitted, residuals: &Residuals) -> Option<Check> {
    let test = residuals.overdispersion()?;
    let ratio = test.statistic / test.df_num as f64;
    let advise = || {
        let family =
            if fitted.model.family() == Some(Family::Poisson) { "quasi_poisson" } else { "quasi_binomial" };
        let message = format!(
            "The data vary {} times as much as this family allows, so its p-values are too small and its intervals too narrow. Use {family}.",
            format::number(ratio)
        );
        (message, Some(fitted.refit_with("family", family)))
    };
    Some(Check::of_test(
        "overdispersion",
        "Variance as the family says",
        Test { statistic: ratio, ..test },
        advise,
    ))
}

struct Doctor<'a> {
    fitted: &'a Fitted,
    frame: &'a Frame<'a>,
    residuals: Residuals<'a>,
}

impl Doctor<'_> {
    /// The same model of the response's logarithm, or with zeros its square root, if it is not negative.
    fn rescaled(&self) -> Result<Option<(&'static str, ToolCall)>> {
        let (model, formula) = (&self.fitted.model, self.fitted.formula_code());
        let (response, least) = (model.spec.formula.response.code(), range(&model.observed(self.frame)?).0);
        let (function, name) = if least > 0.0 { ("log", "logarithm") } else { ("sqrt", "square root") };
        let applies = least >= 0.0
            && model.scale().0 == Scale::Identity
            && model.spec.formula.offsets.is_empty()
            && !response.starts_with("sqrt(");
        Ok(applies.then(|| {
            (
                name,
                self.fitted.refit_call(&formula.replacen(&response, &format!("{function}({response})"), 1)),
            )
        }))
    }

    /// A rank test of the same question, if there is a single factor.
    fn by_ranks(&self) -> Option<ToolCall> {
        let model = &self.fitted.model;
        let [predictor] = model.fit.layout.predictors.as_slice() else { return None };
        let method = if predictor.levels.len() == 2 { "mann_whitney" } else { "kruskal_wallis" };
        let (response, factor) = (model.scale().1.plain_column()?, predictor.expr.plain_column()?);
        let arguments =
            json!({"response": response, "factor": factor, "method": method, "data_id": self.fitted.data.id});
        (predictor.is_factor() && model.random.is_none()).then(|| ToolCall::new("compare_groups", arguments))
    }

    fn robust(&self) -> Option<ToolCall> {
        let model = &self.fitted.model;
        let is_plain = matches!(&model.method, Method::Linear(method) if method.errors == Errors::Iid && method.absorb.len() < 2);
        let is_one_way =
            self.by_ranks().is_some() && model.spec.weights.is_none() && model.spec.also_needs.is_empty();
        is_plain.then(|| self.fitted.refit_with("vcov", if is_one_way { "welch" } else { "HC3" }))
    }

    /// For residuals with long tails or a stray value.
    fn resistant(&self) -> Advice {
        match (self.by_ranks(), self.robust()) {
            (Some(call), _) => ("A rank test is not swayed by this.".into(), Some(call)),
            (_, Some(call)) => ("Robust errors guard against some of this.".into(), Some(call)),
            _ => (
                "Look at the residual plots, and see whether the conclusions rest on a few rows.".into(),
                None,
            ),
        }
    }

    fn normality(&self) -> Result<Option<Check>> {
        let skewness = self.residuals.skewness();
        let (fix, call) = match self.rescaled()?.filter(|_| skewness > 0.3) {
            Some((name, call)) => (format!("They lean to the right, so analyse the {name}."), Some(call)),
            None => self.resistant(),
        };
        let advice = (format!("The residuals are not normal. {fix}"), call);
        let assumption = "Normal residuals";
        let (model, mut residuals) = (&self.fitted.model, self.residuals.pearson.clone());
        if model.fit.has_flat_cell() {
            // A constant control's residuals are all zero, and say nothing of the others.
            residuals.retain(|residual| residual.abs() > 1e-9 * model.dispersion.sqrt());
        }
        Ok(match checks::shapiro_wilk(&residuals) {
            Some(test) => {
                Some(Check::new("shapiro_wilk", assumption, test, (test.1 < LEVEL).then_some(advice)))
            }
            // With this many rows any test would fail, and only strong skew matters.
            None => skewness.is_finite().then(|| {
                Check::new(
                    "skewness",
                    assumption,
                    (skewness, f64::NAN),
                    (skewness.abs() > 1.0).then_some(advice),
                )
            }),
        })
    }

    fn equal_variance(&self) -> Result<Option<Check>> {
        if matches!(&self.fitted.model.method, Method::Linear(method) if method.errors != Errors::Iid) {
            return Ok(None);
        }
        let found = match self.residuals.brown_forsythe()? {
            Some(test) => Some(("brown_forsythe", test)),
            None => self.residuals.breusch_pagan()?.map(|test| ("breusch_pagan", test)),
        };
        let (fix, call) = match (self.rescaled()?.filter(|_| self.residuals.spread_grows()), self.robust()) {
            (Some((name, call)), _) => {
                (format!("It grows with the mean, so analyse the {name}."), Some(call))
            }
            (_, Some(call)) => ("Use errors that allow for that.".into(), Some(call)),
            _ => ("Comparisons among the noisier rows are less sure than they seem.".into(), None),
        };
        let advise = || (format!("The residuals' spread is not even. {fix}"), call);
        Ok(found.map(|(method, test)| Check::of_test(method, "Equal variances", test, advise)))
    }

    fn outlier(&self) -> Result<Option<Check>> {
        // Against a variance that is pooled with a constant's, ordinary rows would seem stray.
        if self.fitted.model.fit.has_flat_cell() {
            return Ok(None);
        }
        Ok(self.residuals.outlier()?.map(|(index, statistic, p_value)| {
            let (fix, call) = self.resistant();
            let about = |row: &str| {
                format!("{row} lies far from the rest. Check it against your records, and keep it unless you find a mistake. {fix}")
            };
            let advise = || {
                let row = self.frame.subset.rows().nth(index).map_or(0, |row| row + 1);
                (about(&format!("Row {row}")), call)
            };
            let check = Check::new("outlier", NO_STRAYS, (statistic, p_value), (p_value < LEVEL).then(advise));
            Check { message_for_model: Some(about("One row, whose number the user is shown,")), ..check }
        }))
    }

    fn linearity(&self) -> Result<Option<Check>> {
        Ok(self.residuals.curvature()?.map(|(covariate, test)| {
            let advise = || {
                let curved = format!("{} + I({}^2)", self.fitted.formula_code(), covariate.code());
                (
                    format!(
                        "The response curves along {}, where the model has a straight line. Add its square.",
                        covariate.label()
                    ),
                    Some(self.fitted.refit_call(&curved)),
                )
            };
            Check::of_test("curvature", "Straight lines", test, advise)
        }))
    }

    fn zeros(&self) -> Option<Check> {
        let (seen, expected, p_value) = self.residuals.zeros()?;
        let advise = || {
            let family = if self.fitted.model.family() == Some(Family::Poisson) {
                "negative_binomial"
            } else {
                "quasi_poisson"
            };
            let message = format!(
                "There are {seen} zeros where the model expects {}. Use {family}.",
                format::number(expected)
            );
            (message, Some(self.fitted.refit_with("family", family)))
        };
        Some(Check::new(
            "excess_zeros",
            "Zeros as expected",
            (seen as f64, p_value),
            (p_value < LEVEL).then(advise),
        ))
    }
}
