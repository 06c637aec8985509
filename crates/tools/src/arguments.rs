//! Argument types that several tools share. The type picks the form's control.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_stats::glm::Family;

macro_rules! text_argument {
    ($(#[$about:meta])* $name:ident, $control:literal) => {
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
        #[schemars(extend("x-control" = $control))]
        pub struct $name(pub String);

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }
    };
}

// By the time a tool runs, a column's name is spelt as in the table.
text_argument!(ColumnName, "column");
text_argument!(NumberColumn, "number_column");
text_argument!(LevelName, "level");
text_argument!(TableId, "table");
text_argument!(FormulaText, "formula");
text_argument!(
    /// The result_id of a fitted model.
    ModelId,
    "model"
);

pub fn names(columns: &[ColumnName]) -> Vec<String> {
    columns.iter().map(|column| column.0.clone()).collect()
}

/// The confidence level of intervals.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[schemars(extend("minimum" = 0.5, "maximum" = 0.9999, "default" = 0.95, "x-advanced" = true))]
pub struct Confidence(pub f64);

impl Default for Confidence {
    fn default() -> Self {
        Self(0.95)
    }
}

/// The level of a column that the others are compared with. Otherwise a control, or else the first.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(extend("x-advanced" = true))]
pub struct References(Vec<Reference>);

#[derive(Clone, Debug, Deserialize, JsonSchema)]
struct Reference {
    column: ColumnName,
    level: LevelName,
}

impl References {
    pub fn pairs(&self) -> Vec<(String, String)> {
        self.0.iter().map(|reference| (reference.column.0.clone(), reference.level.0.clone())).collect()
    }
}

/// Tests of terms: 1 (in order), 2 (after terms that do not contain it) or 3 (after all others).
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[schemars(extend("minimum" = 1, "maximum" = 3, "default" = 3, "x-advanced" = true))]
pub struct AnovaNumber(pub u8);

impl Default for AnovaNumber {
    fn default() -> Self {
        Self(3)
    }
}

impl From<AnovaNumber> for yates_stats::model::AnovaType {
    fn from(number: AnovaNumber) -> Self {
        match number.0 {
            1 => Self::Sequential,
            2 => Self::Hierarchical,
            _ => Self::Marginal,
        }
    }
}

macro_rules! family_names {
    ($($family:ident),*) => {
        #[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum FamilyName { $($family),* }

        impl From<FamilyName> for Family {
            fn from(name: FamilyName) -> Self {
                match name { $(FamilyName::$family => Self::$family),* }
            }
        }

        impl From<Family> for FamilyName {
            fn from(family: Family) -> Self {
                match family { $(Family::$family => Self::$family),* }
            }
        }
    };
}

family_names!(Binomial, Poisson, QuasiPoisson, QuasiBinomial, NegativeBinomial, Gamma);

/// Refuses a column that is given for two of these arguments.
pub fn require_distinct<'a>(
    columns: impl IntoIterator<Item = &'a yates_table::Column>,
) -> crate::error::Result<()> {
    let mut seen = Vec::new();
    for name in columns.into_iter().map(yates_table::Column::name) {
        if seen.contains(&name) {
            return Err(crate::error::Error::invalid(
                format!("'{name}' is given twice, and one column cannot play two parts."),
                "Give a different column for each argument.",
            ));
        }
        seen.push(name);
    }
    Ok(())
}
