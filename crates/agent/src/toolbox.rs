//! Which tools a model is shown. All the schemas together would fill a local model's context, so it
//! gets the everyday ones, and asks for any other by name.

use serde_json::{Value, json};
use yates_protocol::{Category, ToolCall, ToolError, ToolSpec};

use crate::{Conversation, Message, RequestedCall};

pub const DESCRIBE: &str = "describe_tool";
const EVERYDAY: [&str; 5] = ["describe_dataset", "analyze", "fit_mixed_model", "marginal_means", "plot_data"];
/// The others stay on offer until so many more have been used.
const MOST_OTHERS: usize = 4;

/// In the catalogue's order, so that a provider's cache lasts while the set does.
pub fn offered(conversation: &Conversation, specs: &[ToolSpec]) -> Vec<ToolSpec> {
    let is_other = |name: &str| !EVERYDAY.contains(&name) && specs.iter().any(|spec| spec.name == name);
    let calls = conversation.messages().iter().flat_map(|message| match message {
        Message::Model { turn, .. } => &turn.calls[..],
        Message::User(_) => &[],
    });
    let mut recent: Vec<String> = Vec::new();
    for name in calls.rev().filter_map(tool_meant) {
        if recent.len() < MOST_OTHERS && is_other(&name) && !recent.contains(&name) {
            recent.push(name);
        }
    }
    let shown = specs.iter().filter(|spec| !is_other(&spec.name) || recent.contains(&spec.name));
    shown.cloned().chain([describer(specs.iter().filter(|spec| is_other(&spec.name)))]).collect()
}

fn tool_meant(call: &RequestedCall) -> Option<String> {
    match call.name.as_str() {
        DESCRIBE => Some(call.parsed()?.arguments["name"].as_str()?.trim().into()),
        name => Some(name.into()),
    }
}

fn describer<'s>(others: impl Iterator<Item = &'s ToolSpec>) -> ToolSpec {
    let listed: Vec<String> = others.map(|spec| format!("{} ({})", spec.name, spec.title)).collect();
    ToolSpec {
        name: DESCRIBE.into(),
        title: String::new(),
        group: String::new(),
        description: format!("Adds one of these to your tools: {}.", listed.join(", ")),
        parameters: json!({"type": "object", "properties": {"name": {"type": "string", "description": "The tool."}}, "required": ["name"]}),
    }
}

/// The answer to a call of [`DESCRIBE`].
pub fn describe(call: &ToolCall, specs: &[ToolSpec]) -> Result<Value, ToolError> {
    let name = call.arguments["name"].as_str().unwrap_or_default().trim();
    match specs.iter().find(|spec| spec.name == name) {
        Some(spec) => Ok(json!({"summary": format!("{name} is now among your tools. {}", spec.description)})),
        None => Err(ToolError::new(
            Category::UnknownTool,
            format!("There is no tool '{name}'."),
            "Give as 'name' one that describe_tool lists.",
        )),
    }
}
