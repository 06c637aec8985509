//! A fitted model under a handle.

use std::sync::Arc;

use serde_json::json;
use yates_protocol::{Exposure, ToolCall};
use yates_stats::{
    formula::{Expr, Formula, Function},
    linear::{Errors, LinearMethod},
    mixed::MixedMethod,
    model::{Frame, Method, Model, Scale},
};
use yates_table::{Values, r};

use crate::{arguments::FamilyName, dataset::Dataset, error::Result};

pub struct Fitted {
    pub data: Arc<Dataset>,
    pub model: Model,
    /// Of anything that is read from the model.
    pub exposure: Exposure,
}

impl Fitted {
    /// The model's rows, built again from the table.
    pub fn frame(&self) -> Result<Frame<'_>> {
        Ok(Frame::new(&self.data.table, &self.model.spec)?)
    }

    /// The columns that the fixed effects are computed from, once each.
    pub fn predictor_columns(&self) -> Vec<&str> {
        let predictors = &self.model.fit.layout.predictors;
        let is_used =
            |name: &&str| predictors.iter().any(|predictor| predictor.expr.columns().contains(name));
        self.model.spec.formula.columns().into_iter().filter(is_used).collect()
    }

    /// For a response of two labels: the failure, and then the event.
    pub fn outcomes(&self) -> Option<Vec<String>> {
        let response = &self.model.spec.formula.response;
        let frame =
            self.model.family().and_then(|_| self.frame().ok()).filter(|frame| frame.is_factor(response))?;
        Some(frame.factor(response.plain_column()?).ok()?.levels().to_vec())
    }

    /// What the model's means are means of.
    pub fn response_label(&self) -> String {
        match (self.model.scale(), self.outcomes()) {
            ((_, response), Some(outcomes)) => {
                format!("the chance that {} is {}", response.label(), outcomes[outcomes.len() - 1])
            }
            ((_, Expr::Call(Function::Cbind, counts)), _) => format!("the proportion {}", counts[0].label()),
            ((Scale::Logit, response), _) => format!("the chance of {}", response.label()),
            ((_, response), _) => response.label(),
        }
    }

    /// A formula that gives this model by itself, with `factor()` around numbers that were read as labels.
    pub fn formula_code(&self) -> String {
        let holds_numbers = |name: &&String| {
            self.data.table.column(name).is_ok_and(|column| !matches!(column.values(), Values::Text(_)))
        };
        self.model
            .spec
            .formula
            .code_with_factors(&self.model.spec.as_factors.iter().filter(holds_numbers).collect::<Vec<_>>())
    }

    /// The call that fits `formula` in the way that this model was fitted.
    pub fn refit_call(&self, formula: &str) -> ToolCall {
        let spec = &self.model.spec;
        let is_mixed =
            Formula::parse(formula, &self.data.table).is_ok_and(|formula| !formula.random.is_empty());
        let (tool, mut arguments) = match &self.model.method {
            Method::Generalised(method) => ("fit_glm", json!({"family": FamilyName::from(method.family)})),
            Method::Mixed(MixedMethod::MaximumLikelihood) => ("fit_mixed_model", json!({"method": "ml"})),
            Method::Mixed(MixedMethod::Strata) => ("fit_mixed_model", json!({"method": "anova"})),
            Method::Mixed(MixedMethod::KenwardRoger) => {
                ("fit_mixed_model", json!({"df_method": "kenward_roger"}))
            }
            Method::Linear(LinearMethod { errors, absorb }) if !is_mixed => {
                let mut arguments = match errors {
                    Errors::Iid => json!({}),
                    Errors::Robust(form) => json!({"vcov": format!("HC{form}")}),
                    Errors::Welch => json!({"vcov": "welch"}),
                    Errors::ClusteredWelch(column) => json!({"vcov": "welch", "cluster": column}),
                    Errors::Clustered(column) => json!({"cluster": column}),
                };
                if !absorb.is_empty() {
                    arguments["absorb"] = json!(absorb);
                }
                ("fit_linear_model", arguments)
            }
            Method::Linear(_) | Method::Mixed(MixedMethod::Reml) => ("fit_mixed_model", json!({})),
        };
        let absorbed = if let (Method::Linear(method), true) = (&self.model.method, is_mixed) {
            method.absorb.as_slice()
        } else {
            &[]
        };
        arguments["formula"] = absorbed
            .iter()
            .fold(formula.to_owned(), |formula, name| format!("{formula} + factor({})", r::name(name)))
            .into();
        arguments["data_id"] = self.data.id.as_str().into();
        if let Some(weights) = &spec.weights {
            arguments["weights"] = weights.as_str().into();
        }
        if !spec.references.is_empty() {
            arguments["reference"] = spec
                .references
                .iter()
                .map(|(column, level)| json!({"column": column, "level": level}))
                .collect();
        }
        ToolCall::new(tool, arguments)
    }

    /// The call that fits this model with one argument changed.
    pub fn refit_with(&self, argument: &str, value: &str) -> ToolCall {
        let mut call = self.refit_call(&self.formula_code());
        call.arguments[argument] = value.into();
        call
    }
}
