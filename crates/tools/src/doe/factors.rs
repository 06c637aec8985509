//! The arguments that say what may be varied, and how far.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use yates_design::doe::{Factor, Levels, Space};

use crate::error::{Error, Result};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Region {
    /// What is varied: each with `low` and `high` in its own units, or with `levels`. With an earlier design, new bounds.
    #[schemars(extend("x-factors" = true, "x-add" = "Add a factor"))]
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
    /// An earlier design's space, with any new bounds for its ranges and any further constraints.
    pub fn amended(&self, earlier: &Space) -> Result<Space> {
        let mut factors = earlier.factors.clone();
        for given in &self.factors {
            let (old, new) = (&mut factors[earlier.find(&given.name)?], given.factor()?);
            if old.levels != new.levels && !(old.is_continuous() && new.is_continuous()) {
                return Err(Error::invalid(
                    format!("The levels of '{}' cannot change within a design.", old.name),
                    "Only a range can be given new bounds. Start a new design.",
                ));
            }
            old.levels = new.levels;
        }
        if self.mixture && !earlier.is_mixture() {
            return Err(Error::invalid("That design is not a mixture.", "Leave out 'mixture'."));
        }
        let mut constraints: Vec<String> = earlier.constraints.iter().map(|it| it.text.clone()).collect();
        constraints.extend(
            self.constraints
                .iter()
                .filter(|text| earlier.constraints.iter().all(|it| it.text != text.trim()))
                .cloned(),
        );
        Ok(Space::new(factors, &constraints, earlier.is_mixture())?)
    }

    pub fn space(&self, is_mixture: bool) -> Result<Space> {
        Ok(Space::new(
            self.factors.iter().map(FactorArgument::factor).collect::<Result<_>>()?,
            &self.constraints,
            is_mixture || self.mixture,
        )?)
    }
}

impl FactorArgument {
    fn factor(&self) -> Result<Factor> {
        let labels: Vec<String> = self.levels.iter().map(|level| level.trim().into()).collect();
        let numbers: Option<Vec<f64>> =
            labels.iter().map(|level| level.parse().ok().filter(|it: &f64| it.is_finite())).collect();
        let levels = match (self.low, self.high, numbers) {
            (Some(low), Some(high), _) if labels.is_empty() => Levels::Range(low, high),
            (None, None, Some(mut numbers)) if !labels.is_empty() => {
                numbers.sort_by(f64::total_cmp);
                Levels::Numbers(numbers)
            }
            (None, None, None) => Levels::Labels(labels),
            _ => return Err(unclear(&self.name)),
        };
        Ok(Factor { name: self.name.trim().into(), levels })
    }
}
