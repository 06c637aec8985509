//! `yates eval`: plays scenarios to a model, and scores what it does by code.

mod scenario;
mod score;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use yates_agent::{Conversation, Failure};
use yates_protocol::{Answer, Category, Policy, ToolError};

use self::scenario::{Scenario, Scientist};
use self::score::{SCORERS, Score};
use crate::desk::{Desk, Event, Model};
use crate::endpoint::EndpointArgs;
use crate::files::{make_folder, unreadable, unwritable};

const BUILT_IN: &str = include_str!("../../../../tests/scenarios/scenarios.json");

#[derive(clap::Args)]
pub struct Eval {
    /// The folder for the transcripts and the summary.
    #[arg(long, value_name = "DIR", default_value = "yates-eval")]
    out: PathBuf,
    /// Play only these scenarios, such as benchmark.
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,
    /// A file of your own scenarios, in place of those that are built in.
    #[arg(long, value_name = "FILE")]
    scenarios: Option<PathBuf>,
    #[command(flatten)]
    endpoint: EndpointArgs,
}

#[derive(Serialize)]
struct Transcript {
    conversation: Conversation,
    /// As the user would have seen them.
    answers: Vec<Answer>,
    /// Why the model gave no answer.
    failure: Option<String>,
}

impl Eval {
    pub fn run(self) -> Result<Value, ToolError> {
        let scenarios = self.chosen()?;
        make_folder(&self.out)?;
        let save = |name: &str, contents: &Value| {
            let path = self.out.join(format!("{name}.json"));
            fs::write(&path, format!("{contents:#}\n")).map_err(|problem| unwritable(&path, &problem))
        };
        let mut all: Vec<(&str, Vec<Score>)> = Vec::new();
        for scenario in &scenarios {
            let transcript = play(scenario, &mut self.endpoint.model())?;
            let scores = score::all(scenario, &transcript);
            save(
                &scenario.id,
                &json!({"scenario": scenario.id, "scores": scores, "transcript": transcript}),
            )?;
            let failed: Vec<&str> =
                scores.iter().filter(|it| it.fault.is_some()).map(|it| it.scorer).collect();
            eprintln!(
                "{}: {}",
                scenario.id,
                if failed.is_empty() { "passed".into() } else { failed.join(", ") + " failed" }
            );
            all.push((&scenario.id, scores));
        }
        let tally = |name: &str| {
            let scores = || all.iter().flat_map(|(_, scores)| scores).filter(|it| it.scorer == name);
            json!({"scorer": name, "passed": scores().filter(|it| it.fault.is_none()).count(), "of": scores().count()})
        };
        let failed = all.iter().filter(|(_, scores)| scores.iter().any(|it| it.fault.is_some()));
        let failed: Vec<&str> = failed.map(|(id, _)| *id).collect();
        let summary = json!({
            "model": self.endpoint.endpoint().model,
            "scenarios": all.len(),
            "passed": all.len() - failed.len(),
            "scorers": SCORERS.map(|(name, _)| tally(name)),
            "failed": failed,
        });
        save("summary", &summary).map(|()| summary)
    }

    fn chosen(&self) -> Result<Vec<Scenario>, ToolError> {
        let text = match &self.scenarios {
            Some(path) => fs::read_to_string(path).map_err(|problem| unreadable(path, &problem))?,
            None => BUILT_IN.into(),
        };
        let example = r#"[{"id": "mine", "opening": "...", "expect": {}}]"#;
        let mut all: Vec<Scenario> = serde_json::from_str(&text)
            .map_err(|problem| crate::bad_json("--scenarios", example, problem))?;
        let ids: Vec<&str> = all.iter().map(|it| it.id.as_str()).collect();
        let is_name = |id: &str| {
            !["", "summary"].contains(&id)
                && id.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
        };
        let invalid = |cause: String, fix: String| Err(ToolError::new(Category::InvalidArgument, cause, fix));
        if let Some((_, id)) = ids.iter().enumerate().find(|(at, id)| !is_name(id) || ids[..*at].contains(id))
        {
            return invalid(
                format!("'{id}' cannot name a transcript."),
                "Give each scenario an id of its own, in letters, digits and dashes.".into(),
            );
        }
        if all.is_empty() {
            return invalid("The file has no scenarios.".into(), format!("Give JSON such as {example}."));
        }
        if let Some(id) = self.only.iter().find(|id| !ids.contains(&id.as_str())) {
            return invalid(
                format!("There is no scenario '{id}'."),
                format!("They are: {}.", ids.join(", ")),
            );
        }
        all.retain(|it| self.only.is_empty() || self.only.contains(&it.id));
        Ok(all)
    }
}

/// A fault of the model's is scored. One of the server's or the network's ends the run, and is no score.
fn play(scenario: &Scenario, model: &mut impl Model) -> Result<Transcript, ToolError> {
    let mut workspace = crate::threads::workspace();
    let table =
        scenario.csv.as_ref().map(|csv| workspace.load(csv.as_bytes(), "data.csv", None)).transpose()?;
    let mut desk = Desk::new(workspace, table.as_slice(), scenario.role(), Policy::default());
    let (mut scientist, mut answers, mut failure) = (Scientist::new(scenario), Vec::new(), None);
    let mut next = Some(scenario.opening.clone());
    while let Some(words) = next.take() {
        let mut keep = |event: Event<'_>| {
            if let Event::Answer(answer, _) = event {
                answers.push(answer);
            }
        };
        match desk.ask(&words, model, &mut keep) {
            Ok(()) => next = answers.last().and_then(|answer| scientist.reply(answer)),
            Err(
                own @ (Failure::CutOff
                | Failure::Empty
                | Failure::CallInText
                | Failure::TurnLimit
                | Failure::ContextFull(_)),
            ) => {
                failure = Some(own.to_string());
            }
            Err(other) => return Err(ToolError::new(Category::ModelFailed, other.to_string(), other.fix())),
        }
    }
    Ok(Transcript { conversation: desk.conversation, answers, failure })
}
