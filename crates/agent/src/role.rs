//! The two roles, each a prompt and a few tools. Both stay the same from turn to turn, so that a provider's
//! cache lasts and a small context is enough. The other tools are reached through [`RUN_TOOL`].

use serde::{Deserialize, Serialize};
use serde_json::json;
use yates_protocol::{Policy, ToolCall, ToolSpec};

pub const RUN_TOOL: &str = "run_tool";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Plans an experiment.
    Consultant,
    /// Analyses data.
    Analyst,
}

/// Each tool with the arguments that are shown. `*` stands for those that its form does not fold away.
const CONSULTANT: [&str; 6] = [
    "define_experiment * experiment",
    "critique_experiment_design *",
    "power_analysis test difference sd fold_change cv sd_unit sd_replicate n_replicates n_groups p1 p2 n_per_group power alpha loss_rate",
    "simulate_power experiment",
    "sample_data_table experiment blind",
    "plate_map experiment format",
];
const ANALYST: [&str; 10] = [
    "describe_dataset *",
    "analyze * groups",
    "summarize_data *",
    "plot_data *",
    "fit_mixed_model * formula",
    "fit_curve *",
    "fit_survival *",
    "marginal_means *",
    "check_assumptions *",
    "analyze_design result_id direction",
];
const SHARED: [&str; 3] = ["search_tools *", "describe_tool *", "get_result *"];

impl Role {
    /// Unless the user chooses.
    pub fn suited(has_data: bool) -> Self {
        if has_data { Self::Analyst } else { Self::Consultant }
    }

    pub fn prompt(self, policy: Policy) -> String {
        let own = match self {
            Self::Consultant => include_str!("../prompts/consultant.md"),
            Self::Analyst => include_str!("../prompts/analyst.md"),
        };
        let rows = match policy {
            Policy::AggregatesOnly => "You cannot see rows.",
            Policy::RowsAllowed => "You may read rows: give get_result a table's id, such as d1.",
        };
        format!("{own}\n{}- {rows}\n", include_str!("../prompts/rules.md"))
    }

    /// Each of its tools' names, with those of the arguments that it asks for by name.
    pub fn wanted(self) -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
        let own: &[&str] = if self == Self::Consultant { &CONSULTANT } else { &ANALYST };
        own.iter()
            .chain(&SHARED)
            .filter_map(|line| line.split_once(' '))
            .map(|(name, rest)| (name, rest.split(' ').collect()))
    }

    pub fn tools(self, specs: &[ToolSpec]) -> Vec<ToolSpec> {
        let abridged = |(name, shown): (&str, Vec<&str>)| {
            let mut spec = specs.iter().find(|spec| spec.name == name)?.clone();
            spec.parameters["properties"].as_object_mut()?.retain(|name, schema| {
                shown.contains(&name.as_str()) || shown.contains(&"*") && schema["x-advanced"] != true
            });
            Some(spec)
        };
        self.wanted().filter_map(abridged).chain([runner()]).collect()
    }
}

fn runner() -> ToolSpec {
    let text = |description: &str| json!({"type": "string", "description": description});
    let properties =
        json!({"name": text("The tool."), "arguments": text("Its arguments, as a JSON object.")});
    ToolSpec {
        name: RUN_TOOL.into(),
        title: String::new(),
        group: String::new(),
        description: "Call any tool, with any of the arguments that describe_tool gave.".into(),
        parameters: json!({"type": "object", "properties": properties, "required": ["name", "arguments"]}),
    }
}

/// The call that a call of [`RUN_TOOL`] stands for. `None` if its arguments are not a JSON object.
pub fn unwrapped(call: ToolCall) -> Option<ToolCall> {
    if call.tool != RUN_TOOL {
        return Some(call);
    }
    let arguments = match &call.arguments["arguments"] {
        serde_json::Value::String(text) if !text.trim().is_empty() => serde_json::from_str(text).ok()?,
        given => given.as_object().cloned().unwrap_or_default(),
    };
    Some(ToolCall::new(call.arguments["name"].as_str().unwrap_or_default().trim(), arguments.into()))
}
