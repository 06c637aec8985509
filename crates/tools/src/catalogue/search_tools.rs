use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Block, ToolSpec};

use crate::{
    error::Result,
    registry::{Group, specs},
    tool::{Call, Reading, Report, Tool},
};

const MOST_FOUND: usize = 5;
/// Words are compared by their first letters, so that "normalize" finds "normalise".
const STEM: usize = 6;

/// Find the tools for a task.
#[derive(Deserialize, JsonSchema)]
pub struct SearchTools {
    /// A few words, such as "dose response". Leave it out to list every tool.
    #[serde(default)]
    query: String,
}

#[derive(Serialize)]
pub struct Output {
    /// The best match first.
    tools: Vec<Found>,
    /// Otherwise `tools` is the whole catalogue.
    matched: bool,
}

#[derive(Serialize)]
struct Found {
    name: &'static str,
    title: &'static str,
    description: &'static str,
}

impl Tool for SearchTools {
    const NAME: &str = "search_tools";
    const TITLE: &str = "Find a tool";
    const GROUP: Group = Group::Lookup;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, _: &mut Call) -> Result<Output> {
        let mut tools = ranked(&self.query);
        let matched = !tools.is_empty();
        if !matched {
            tools = specs().iter().collect();
        }
        let found = |spec: &'static ToolSpec| Found {
            name: &spec.name,
            title: &spec.title,
            description: &spec.description,
        };
        Ok(Output { tools: tools.into_iter().map(found).collect(), matched })
    }
}

fn stems(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut stems: Vec<String> =
        words.map(|word| word.to_lowercase().trim_end_matches('s').chars().take(STEM).collect()).collect();
    stems.sort_unstable();
    stems.dedup();
    stems
}

/// A word counts for more in a tool's name than among its arguments, and the fewer tools have it.
fn ranked(query: &str) -> Vec<&'static ToolSpec> {
    let listed = || specs().iter().filter(|spec| spec.is_listed());
    let fields = |spec: &ToolSpec| {
        let arguments = super::describe_tool::arguments(spec).join(" ");
        [
            (4.0, stems(&format!("{} {}", spec.name, spec.title))),
            (3.0, stems(&spec.description)),
            (1.0, stems(&arguments)),
        ]
    };
    let texts: Vec<_> = listed().map(fields).collect();
    let mut scored: Vec<(f64, &ToolSpec)> = listed().map(|spec| (0.0, spec)).collect();
    for word in stems(query) {
        let weights =
            texts.iter().map(|text| text.iter().find(|it| it.1.binary_search(&word).is_ok()).map(|it| it.0));
        let rarity = (texts.len() as f64 / weights.clone().flatten().count() as f64).ln();
        for ((score, _), weight) in scored.iter_mut().zip(weights) {
            *score += weight.map_or(0.0, |weight| weight * rarity);
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().filter(|it| it.0 > 0.0).take(MOST_FOUND).map(|it| it.1).collect()
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let line = |tool: &Found| {
            format!("{}: {}", tool.name, if self.matched { tool.description } else { tool.title })
        };
        Ok(Reading {
            summary: if self.matched { "The best match is first." } else { "These are all the tools." }
                .into(),
            facts: self.tools.iter().map(line).collect(),
            next_steps: vec!["describe_tool gives a tool's arguments.".into()],
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(Vec::new())
    }

    fn r_code(&self) -> Option<String> {
        None
    }
}
