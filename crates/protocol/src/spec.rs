//! How a tool is described and called.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    /// The name in a bench scientist's words, for menus and forms.
    pub title: String,
    /// The heading under which menus list it. It is empty for a tool that only looks things up for a model.
    pub group: String,
    pub description: String,
    /// A JSON Schema with everything inlined and one `type` to a node. Properties are in form order.
    ///
    /// Three keys speak to forms: `x-control` holds a [`Control`] (on a string, or on the items of a
    /// list), `x-advanced: true` folds a property away, and `default` fills it in. A fourth,
    /// `x-for: {"op": ["filter"]}`, shows a property only while its sibling `op` has one of those values,
    /// with the part of its description that starts `For filter:`. `x-label` and `x-words` rename a property
    /// and its choices, and `x-new-column: true` lets other properties pick the column that this one names.
    ///
    /// `x-help` is shown in place of the description, `x-example` in an empty box, and `x-add` on the button
    /// that lengthens a list. `x-long: true` makes room for sentences, and `x-question: true` asks a boolean
    /// as yes, no or unanswered. `x-switch: true` turns an object on with a tick, so that it can be sent empty.
    /// If the first property has an `x-step`, the form is guided: each such key starts a step, and gives its title.
    ///
    /// `x-for-programs: true` keeps a property from forms and models. `x-keyed: true`, on a list's items, lets a
    /// map from their first property to their second stand for the list. `x-from-sheet: true` keeps one from forms
    /// alone: the page fills it from a [`crate::RunSheet`].
    pub parameters: Value,
}

/// Which picker a form shows for a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    Table,
    Column,
    NumberColumn,
    /// A level of the column that the sibling property `column` names.
    Level,
    /// An earlier result that holds a fitted model.
    Model,
    Formula,
    /// An earlier result that holds an experiment, or a table that carries a plan.
    Experiment,
    /// An earlier result that holds a design, or a table of runs.
    Design,
    /// One of the responses of the design that the call reads.
    Response,
    /// One of the names in the top-level list `units`.
    Unit,
}

impl ToolSpec {
    pub fn is_listed(&self) -> bool {
        !self.group.is_empty()
    }

    /// The schema in the subset that every provider accepts, with defaults moved into descriptions.
    pub fn portable_parameters(&self) -> Value {
        portable(&self.parameters)
    }
}

fn portable(node: &Value) -> Value {
    let mut kept = serde_json::Map::new();
    for (key, value) in node.as_object().into_iter().flatten() {
        let value = match (key.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                let shown = properties.iter().filter(|(_, schema)| schema["x-for-programs"] != true);
                shown.map(|(name, schema)| (name.clone(), portable(schema))).collect()
            }
            ("items", _) => portable(value),
            ("description", Value::String(text)) => match node.get("default") {
                Some(default) => format!("{text} Default: {default}.").into(),
                None => value.clone(),
            },
            ("type" | "enum" | "required", _) => value.clone(),
            _ => continue,
        };
        kept.insert(key.clone(), value);
    }
    kept.into()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    pub tool: String,
    #[serde(default)]
    pub arguments: Value,
}

impl ToolCall {
    pub fn new(tool: impl Into<String>, arguments: Value) -> Self {
        Self { tool: tool.into(), arguments }
    }
}
