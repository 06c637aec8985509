//! The `yates` command: the page's tools, with JSON in and out.

#[allow(dead_code)]
mod endpoint;
mod files;
mod replay;
mod threads;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{Parser, Subcommand};
use serde_json::{Value, json};
use yates_protocol::{Category, ToolCall, ToolError};

use crate::files::Files;

/// Statistics for lab scientists. Every command prints JSON, and exits with 1 if a tool gave an error.
#[derive(Parser)]
#[command(version)]
struct Options {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    files: Files,
}

#[derive(Subcommand)]
enum Command {
    /// Call one tool.
    #[command(
        after_help = r#"Example: yates call anova_effect --data assay.csv --args '{"response": "signal", "factor": "arm"}'"#
    )]
    Call {
        tool: String,
        /// The tool's arguments.
        #[arg(long, value_name = "JSON", default_value = "{}")]
        args: String,
    },
    /// Run the steps on standard input, a JSON list of {"tool", "arguments"}, in one workspace.
    Run,
    /// Run a saved project again, and report any difference from its saved results. Exits with 1 if there is one.
    Replay { file: std::path::PathBuf },
    /// List the tools, each with the schema of its arguments.
    Tools,
}

fn main() -> ExitCode {
    let output = execute(Options::parse()).unwrap_or_else(|error| json!(error));
    let is_error = |result: &Value| result.get("error").is_some();
    let failed = is_error(&output)
        || output["same"] == false
        || output.as_array().is_some_and(|results| results.iter().any(is_error));
    let written = writeln!(io::BufWriter::new(io::stdout()), "{output:#}");
    if failed || written.is_err() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn execute(Options { command, files }: Options) -> Result<Value, ToolError> {
    match command {
        Command::Replay { file } => replay::replay(&file),
        Command::Tools => Ok(json!(yates_tools::specs())),
        Command::Call { tool, args } => {
            let arguments = serde_json::from_str(&args)
                .map_err(|problem| bad_json("--args", r#"{"response": "signal"}"#, problem))?;
            Ok(files.load()?.execute_tool(&tool, arguments))
        }
        Command::Run => {
            let example = r#"[{"tool": "describe_dataset", "arguments": {}}]"#;
            let steps: Vec<ToolCall> = serde_json::from_reader(io::stdin().lock())
                .map_err(|problem| bad_json("Standard input", example, problem))?;
            let mut workspace = files.load()?;
            Ok(steps.into_iter().map(|step| workspace.execute_tool(&step.tool, step.arguments)).collect())
        }
    }
}

fn bad_json(source: &str, example: &str, problem: serde_json::Error) -> ToolError {
    ToolError::new(
        Category::InvalidArgument,
        format!("{source} cannot be read: {problem}."),
        format!("Give JSON such as {example}."),
    )
}
