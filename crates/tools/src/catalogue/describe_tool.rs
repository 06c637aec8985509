use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use yates_protocol::{Block, ToolCall, ToolSpec};

use crate::{
    error::{Error, Result},
    registry::{self, Group},
    tool::{Call, Reading, Report, Tool},
};

/// List all of a tool's arguments.
#[derive(Deserialize, JsonSchema)]
pub struct DescribeTool {
    /// The tool.
    name: String,
}

#[derive(Serialize)]
pub struct Output {
    name: &'static str,
    title: &'static str,
    description: &'static str,
    parameters: Value,
    #[serde(skip)]
    spec: &'static ToolSpec,
}

impl Tool for DescribeTool {
    const NAME: &str = "describe_tool";
    const TITLE: &str = "Describe a tool";
    const GROUP: Group = Group::Lookup;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let entry = registry::find(&ToolCall::new(self.name.trim(), Value::Null)).map_err(|error| {
            let meant = error.remediation.suggested_call.as_ref().map(|it| call.amended("name", &*it.tool));
            Error::from(error.suggesting(meant))
        })?;
        let (spec, _) = entry.linked()?;
        let parameters = spec.portable_parameters();
        Ok(Output { name: &spec.name, title: &spec.title, description: &spec.description, parameters, spec })
    }
}

/// A line for each argument, which costs a model fewer tokens than the schema.
pub fn arguments(spec: &ToolSpec) -> Vec<String> {
    let mut lines = Vec::new();
    describe(&spec.portable_parameters(), "", &mut lines);
    lines
}

fn describe(object: &Value, path: &str, lines: &mut Vec<String>) {
    for (name, schema) in object["properties"].as_object().into_iter().flatten() {
        let (item, list) = schema.get("items").map_or((schema, ""), |item| (item, "[]"));
        let choices = item["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut kind: Vec<&str> = choices.collect();
        if kind.is_empty() {
            kind.extend(item["type"].as_str());
        }
        let is_required =
            object["required"].as_array().is_some_and(|names| names.contains(&name.as_str().into()));
        let required = if is_required { "; required" } else { "" };
        let about = schema["description"].as_str().unwrap_or_default();
        lines.push(format!("{path}{name}{list} ({}{required}) {about}", kind.join(", ")).trim_end().into());
        describe(item, &format!("{path}{name}{list}."), lines);
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let summary =
            format!("{}: {} Its arguments follow, with [] for a list.", self.name, self.description);
        Ok(Reading { summary, facts: arguments(self.spec), next_steps: Vec::new() })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(Vec::new())
    }

    fn r_code(&self) -> Option<String> {
        None
    }
}
