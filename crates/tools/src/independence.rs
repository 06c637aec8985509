//! The warning that a tool gives when the table shows that its rows are not independent.

use serde_json::json;
use yates_protocol::{ToolCall, Warning, format};
use yates_stats::{
    linear::LinearMethod,
    model::{Frame, Method},
    study::{self, Dependence},
};
use yates_table::{Column, Subset, r};

use crate::{error::Result, fitted::Fitted, tool::Call};

pub const CODE: &str = "rows_not_independent";

/// What a simple tool did with the table.
pub struct Usage<'a> {
    pub subset: &'a Subset,
    /// The response first, then any other column that is no predictor.
    pub outcomes: &'a [&'a str],
    /// Each with whether it has a slope.
    pub predictors: &'a [(&'a Column, bool)],
    /// The groupings that the tool does allow for, each as its columns.
    pub allowed: &'a [Vec<String>],
}

/// Warns, and offers `analyze` on the same question.
pub fn warn(call: &mut Call, usage: &Usage) -> Result<()> {
    let factors: Vec<&str> = usage.predictors.iter().map(|(column, _)| column.name()).collect();
    let better = call.on_same_table("analyze", json!({"response": usage.outcomes[0], "factors": factors}));
    warn_with(call, usage, |_| Some(better))
}

/// Warns, and offers whatever `better` makes of the columns that group the rows.
pub fn warn_with(
    call: &mut Call,
    usage: &Usage,
    better: impl FnOnce(&[String]) -> Option<ToolCall>,
) -> Result<()> {
    let warning = find(call, usage, better)?;
    call.warnings.extend(warning);
    Ok(())
}

fn find(
    call: &Call,
    usage: &Usage,
    better: impl FnOnce(&[String]) -> Option<ToolCall>,
) -> Result<Option<Warning>> {
    let predictors = usage.predictors.iter().map(|(column, _)| column.name());
    let named: Vec<&str> = usage
        .outcomes
        .iter()
        .copied()
        .chain(predictors)
        .chain(usage.allowed.iter().flatten().map(String::as_str))
        .collect();
    let (message, groups) = match study::dependence(
        &call.data.table,
        usage.subset,
        &named,
        usage.predictors,
        usage.allowed,
    )? {
        None => return Ok(None),
        Some(Dependence::Confounded { group, factor }) => {
            let message = format!(
                "Each level of {factor} has a single {group}, so a difference in {factor} cannot be told from a difference \
                 between one {group} and the next. No valid test is possible, and these p-values should not be reported."
            );
            return Ok(Some(Warning::new(CODE, message)));
        }
        Some(Dependence::Unit { group, factor, count }) => {
            let rows = format::count(usage.subset.len());
            let message = format!(
                "The rows are not independent: {factor} is the same throughout each {group}, so the real n is {count} levels of \
                 {group} and not {rows} rows. The p-values here are likely to be too small, and the intervals too narrow."
            );
            (message, vec![group])
        }
        Some(Dependence::Blocks(groups)) => {
            let message = format!(
                "The rows are not independent: they repeat within {}, which this analysis ignores. That can hide a real \
                 effect, or count repeated readings as replicates.",
                format::list(&groups)
            );
            (message, groups)
        }
    };
    Ok(Some(Warning { suggested_call: better(&groups), ..Warning::new(CODE, message) }))
}

/// The warning for a fitted model, if it leaves out a grouping.
pub fn of_model(call: &Call, fitted: &Fitted, frame: &Frame) -> Result<Option<Warning>> {
    let (model, formula) = (&fitted.model, &fitted.model.spec.formula);
    let mut allowed: Vec<Vec<String>> = formula.random.iter().map(|term| term.group.clone()).collect();
    let factors = fitted.predictor_columns();
    let mut predictors: Vec<(&Column, bool)> = Vec::new();
    for name in &factors {
        predictors.push((call.column(name)?, model.fit.layout.factor(name).is_none()));
    }
    if let Method::Linear(LinearMethod { errors, absorb }) = &model.method {
        if let Some(column) = errors.cluster() {
            allowed.push(vec![column.clone()]);
        }
        for name in absorb {
            predictors.push((call.column(name)?, false));
        }
    }
    let with_random = |groups: &[String]| {
        let added: String = groups.iter().map(|group| format!(" + (1 | {group})")).collect();
        fitted.refit_call(&(fitted.formula_code() + &added))
    };
    let is_simple =
        model.fit.layout.predictors.iter().all(|predictor| predictor.expr.plain_column().is_some())
            && (1..=3).contains(&factors.len());
    let better = |groups: &[String]| match formula.response.plain_column() {
        Some(response)
            if is_simple
                && allowed.is_empty()
                && formula.offsets.is_empty()
                && model.spec.weights.is_none() =>
        {
            Some(call.on_same_table("analyze", json!({"response": response, "factors": factors})))
        }
        _ => Some(with_random(&groups.iter().map(|group| r::name(group)).collect::<Vec<_>>())),
    };
    let usage = Usage {
        subset: &frame.subset,
        outcomes: &model.spec.columns(),
        predictors: &predictors,
        allowed: &allowed,
    };
    if let Some(warning) = find(call, &usage, better)? {
        return Ok(Some(warning));
    }
    if let Some((group, covariate)) = study::shared_slopes(model, frame)? {
        let message = format!(
            "The slope of {covariate} differs from one {} to the next, and the model gives them all the same. So {covariate} is \
             tested against too small an error, and its p-value is too small.",
            group.join(":")
        );
        let group = group.iter().map(|name| r::name(name)).collect::<Vec<_>>().join(":");
        let (code, intercept) = (fitted.formula_code(), format!("(1 | {group})"));
        let sloped = if code.contains(&intercept) {
            code.replacen(&intercept, &format!("(1 + {covariate} | {group})"), 1)
        } else {
            format!("{code} + (0 + {covariate} | {group})")
        };
        return Ok(Some(Warning::new(CODE, message).suggesting(fitted.refit_call(&sloped))));
    }
    Ok(study::shared_residuals(model, frame)?.map(|(mut group, factor)| {
        let message = format!(
            "Rows with the same {} and {factor} are more alike than the model allows, as when {factor} is applied to whole plots or \
             readings are repeated. So {factor} is tested against too small an error, and its p-value is too small.",
            group.join(", ")
        );
        group.push(factor);
        Warning::new(CODE, message).suggesting(with_random(&[group.iter().map(|name| r::name(name)).collect::<Vec<_>>().join(":")]))
    }))
}
