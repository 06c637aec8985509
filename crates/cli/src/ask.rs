//! `yates ask`: the page's conversation, in a terminal.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use yates_agent::Role;
use yates_protocol::{Category, Policy, ToolError, View};

use crate::desk::{Desk, Event};
use crate::endpoint::EndpointArgs;
use crate::files::Files;
use crate::terminal;

#[derive(clap::Args)]
pub struct Ask {
    /// In a terminal, you can then reply. An empty line ends the conversation.
    question: String,
    /// The analyst if there is data, and otherwise the design consultant.
    #[arg(long, value_parser = ["consultant", "analyst"])]
    role: Option<String>,
    /// Let the model read single rows and identifiers.
    #[arg(long)]
    allow_rows: bool,
    /// Print each answer as one line of JSON, with the origin of every number.
    #[arg(long)]
    json: bool,
    /// Save the figures, sheets and conversation in this folder.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    endpoint: EndpointArgs,
}

impl Ask {
    pub fn run(self, files: &Files) -> Result<(), ToolError> {
        let (workspace, tables) = files.load()?;
        let role = serde_json::from_value(json!(self.role)).unwrap_or(Role::suited(!tables.is_empty()));
        let policy = if self.allow_rows { Policy::RowsAllowed } else { Policy::AggregatesOnly };
        self.out.iter().try_for_each(|folder| crate::files::make_folder(folder))?;
        let mut desk = Desk::new(workspace, &tables, role, policy);
        let mut show = |event: Event<'_>| match event {
            Event::Call(call) => {
                eprintln!("{}", terminal::inert(&format!("· {} {}", call.tool, call.arguments)))
            }
            Event::Answer(answer, _) if self.json => _ = writeln!(io::stdout(), "{}", json!(answer)),
            Event::Answer(answer, views) => {
                _ = writeln!(io::stdout(), "{}\n", terminal::answer(&answer, views))
            }
        };
        let mut question = Some(self.question.clone());
        while let Some(words) = question {
            let outcome = desk.ask(&words, &mut self.endpoint.model(), &mut show);
            self.out.iter().try_for_each(|folder| save(&desk, folder))?;
            outcome.map_err(|failure| {
                ToolError::new(Category::ModelFailed, failure.to_string(), failure.fix())
            })?;
            question = reply();
        }
        Ok(())
    }
}

fn reply() -> Option<String> {
    (io::stdin().is_terminal() && io::stdout().is_terminal()).then(|| eprint!("> "))?;
    io::stdin().lines().next()?.ok().filter(|line| !line.trim().is_empty())
}

fn save(desk: &Desk, folder: &Path) -> Result<(), ToolError> {
    let figures = |view: &'_ View| -> Vec<(String, String)> {
        let drawn = view.figures().filter_map(|place| yates_plot::export::block(&view.blocks[place]));
        drawn
            .enumerate()
            .map(|(at, svg)| (format!("{}-figure-{}.svg", view.result_id, at + 1), svg))
            .collect()
    };
    let mut files: Vec<(String, String)> = desk.views.iter().flat_map(figures).collect();
    for table in desk.views.iter().flat_map(|view| &view.new_table) {
        files.push((format!("{}.csv", table.data_id), desk.workspace.csv(&table.data_id)?));
    }
    files.push(("conversation.json".into(), format!("{:#}", json!(desk.conversation))));
    files.into_iter().try_for_each(|(name, text)| {
        let path = folder.join(name);
        fs::write(&path, text).map_err(|problem| crate::files::unwritable(&path, &problem))
    })
}
