//! One step, as a flat object that every provider's schema subset can hold.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    arguments::{ColumnName, LevelName, NumberColumn, TableId},
    error::{Error, Result},
};

#[derive(Deserialize, JsonSchema)]
pub struct Step {
    /// What to do.
    #[schemars(extend("x-label" = "Action", "x-words" = {
        "filter": "Keep some rows",
        "exclude": "Exclude rows, with a reason",
        "derive": "Calculate a column",
        "recode": "Rename or merge values",
        "set_role": "Set a column's role",
        "set_reference": "Set the reference level",
        "long": "Stack columns into one",
        "wide": "Spread a column into several",
        "aggregate": "Average or sum rows",
        "normalise": "Normalise to controls",
        "join": "Join another table",
    }))]
    pub op: Op,
    /// For derive, normalise and recode: the new column's name. For long: the name of the column of names.
    #[schemars(extend("x-for" = {"op": ["derive", "recode", "normalise", "long"]}, "x-new-column" = true))]
    pub name: Option<String>,
    /// For derive: such as log2(signal / blank) or if_else(dose > 0, "treated", "control").
    #[schemars(extend("x-for" = {"op": ["derive"]}))]
    pub expression: Option<String>,
    /// For filter: the rows to keep, such as dose > 0 and arm != "blank". For exclude: the rows to leave
    /// out, such as is_missing(signal).
    #[schemars(extend("x-for" = {"op": ["filter", "exclude"]}))]
    pub condition: Option<String>,
    /// For exclude: row numbers, counted from one.
    #[serde(default)]
    #[schemars(extend("x-for" = {"op": ["exclude"]}))]
    pub rows: Vec<usize>,
    /// For exclude: why, as the report will state it.
    #[schemars(extend("x-for" = {"op": ["exclude"]}))]
    pub reason: Option<String>,
    /// For recode, set_role and set_reference: the column to change. For wide: the column whose levels
    /// become columns. For normalise: the column that marks the controls.
    #[schemars(extend("x-for" = {"op": ["recode", "set_role", "set_reference", "wide", "normalise"]}))]
    pub column: Option<ColumnName>,
    /// For recode: each old value and its new one.
    #[serde(default)]
    #[schemars(extend("x-for" = {"op": ["recode"]}))]
    pub changes: Vec<Change>,
    /// For set_role.
    #[schemars(extend("x-for" = {"op": ["set_role"]}))]
    pub role: Option<RoleName>,
    /// For set_reference: the level that the others are compared with.
    #[schemars(extend("x-for" = {"op": ["set_reference"]}))]
    pub level: Option<LevelName>,
    /// For long: the columns to stack (all, if none is given). For aggregate: the columns to summarise.
    #[serde(default)]
    #[schemars(extend("x-for" = {"op": ["long", "aggregate"]}))]
    pub columns: Vec<ColumnName>,
    /// For long: the name of the column of values.
    #[schemars(extend("x-for" = {"op": ["long"]}, "x-new-column" = true))]
    pub values_name: Option<String>,
    /// For wide and normalise: the column of measurements.
    #[schemars(extend("x-for" = {"op": ["wide", "normalise"]}))]
    pub values: Option<NumberColumn>,
    /// For join: the other table's data_id.
    #[schemars(extend("x-for" = {"op": ["join"]}))]
    pub table: Option<TableId>,
    /// For aggregate and wide: the columns that make one new row. For normalise: the columns that make one
    /// plate. For join: the columns to match on.
    #[serde(default)]
    #[schemars(extend("x-for" = {"op": ["aggregate", "wide", "normalise", "join"]}))]
    pub by: Vec<ColumnName>,
    /// For join: the other table's names for those columns, if they differ.
    #[serde(default)]
    #[schemars(extend("x-for" = {"op": ["join"]}))]
    pub other_by: Vec<String>,
    /// For aggregate: the mean, if none is given.
    #[schemars(extend("x-for" = {"op": ["aggregate"]}))]
    pub statistic: Option<Statistic>,
    /// For normalise.
    #[schemars(extend("x-for" = {"op": ["normalise"]}))]
    pub method: Option<Method>,
    /// For normalise: the level of the untreated or vehicle wells.
    #[schemars(extend("x-for" = {"op": ["normalise"]}))]
    pub negative: Option<LevelName>,
    /// For normalise: the level of the wells with full inhibition, or no signal.
    #[schemars(extend("x-for" = {"op": ["normalise"]}))]
    pub positive: Option<LevelName>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Filter,
    Exclude,
    Derive,
    Recode,
    SetRole,
    SetReference,
    Long,
    Wide,
    Aggregate,
    Normalise,
    Join,
}

#[derive(Deserialize, JsonSchema)]
pub struct Change {
    /// The old value.
    pub from: String,
    /// The new value. Without one it becomes missing.
    pub to: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RoleName {
    Number,
    Factor,
    Identifier,
    FreeText,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    Mean,
    Median,
    Sum,
    Sd,
    Min,
    Max,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    PercentOfControl,
    PercentInhibition,
    ZScore,
}

pub fn required<'a, T>(field: &'a Option<T>, name: &str) -> Result<&'a T> {
    field.as_ref().ok_or_else(|| missing(name))
}

pub fn missing(name: &str) -> Error {
    Error::invalid(format!("'{name}' is missing."), format!("Give '{name}' in this step."))
}
