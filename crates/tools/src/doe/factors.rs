//! The arguments that say what may be varied, and how far.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use yates_design::doe::{Factor, Levels, Space};

use crate::error::{Error, Result};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Region {
    /// What is varied: each with `low` and `high` in its own units, or with `levels`.
    #[schemars(extend("x-factors" = true, "x-add" = "Add a factor", "x-for" = {"result_id": [""]}))]
    #[schemars(extend("x-help" = "Give each a low and a high in its own units or, if it takes only certain settings, its levels."))]
    factors: Vec<FactorArgument>,
    /// Linear limits in the factors' own units, such as 2 * a + b <= 90.
    #[schemars(extend("x-advanced" = true, "x-for" = {"result_id": [""]}, "x-example" = "2 * a + b <= 90"))]
    constraints: Vec<String>,
    /// Whether the factors are shares of a blend, which add up to 1 or 100.
    #[schemars(extend("x-advanced" = true, "x-for" = {"result_id": [""]}))]
    mixture: bool,
}

#[derive(Clone, Deserialize, JsonSchema)]
struct FactorArgument {
    name: String,
    low: Option<f64>,
    high: Option<f64>,
    /// In place of a range: the only settings that it can take.
    #[serde(default)]
    #[schemars(extend("x-label" = "Or levels", "x-example" = "A, B"))]
    levels: Vec<String>,
}

/// The list that a map of factors stands for. Each is `[low, high]`, a list of texts, or an object.
pub fn listed(factors: Value) -> Result<Value> {
    let Value::Object(map) = factors else { return Ok(factors) };
    if map.get("name").is_some_and(Value::is_string) {
        return Ok(map.into());
    }
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    let factor = |(name, given): (String, Value)| match given {
        Value::Array(items) => match items.iter().map(number).collect::<Option<Vec<f64>>>().as_deref() {
            Some([low, high]) => Ok(json!({"name": name, "low": low, "high": high})),
            _ if items.iter().all(Value::is_string) => Ok(json!({"name": name, "levels": items})),
            _ => Err(unclear(&name)),
        },
        Value::Object(mut fields) => {
            fields.insert("name".into(), name.into());
            Ok(fields.into())
        }
        _ => Err(unclear(&name)),
    };
    map.into_iter().map(factor).collect()
}

fn unclear(name: &str) -> Error {
    Error::invalid(
        format!("The factor '{name}' is not a pair of bounds or a list of levels."),
        r#"Give both low and high, as [150, 200], or only levels, as ["A", "B"] or {"levels": [1, 2, 4]}."#,
    )
}

impl Region {
    pub fn is_given(&self) -> bool {
        !self.factors.is_empty() || !self.constraints.is_empty() || self.mixture
    }

    pub fn space(&self, is_mixture: bool) -> Result<Space> {
        let factor = |given: &FactorArgument| {
            let labels: Vec<String> = given.levels.iter().map(|level| level.trim().into()).collect();
            let numbers: Option<Vec<f64>> =
                labels.iter().map(|level| level.parse().ok().filter(|it: &f64| it.is_finite())).collect();
            let levels = match (given.low, given.high, numbers) {
                (Some(low), Some(high), _) if labels.is_empty() => Levels::Range(low, high),
                (None, None, Some(mut numbers)) if !labels.is_empty() => {
                    numbers.sort_by(f64::total_cmp);
                    Levels::Numbers(numbers)
                }
                (None, None, None) => Levels::Labels(labels),
                _ => return Err(unclear(&given.name)),
            };
            Ok(Factor { name: given.name.trim().into(), levels })
        };
        Ok(Space::new(
            self.factors.iter().map(factor).collect::<Result<_>>()?,
            &self.constraints,
            is_mixture || self.mixture,
        )?)
    }
}
