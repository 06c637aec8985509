//! The `yates` command: the page's tools, with JSON in and out.

mod ask;
mod desk;
mod endpoint;
mod eval;
mod files;
mod replay;
mod terminal;
mod threads;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{Parser, Subcommand};
use serde_json::{Value, json};
use yates_protocol::{Category, ToolCall, ToolError};

use crate::files::Files;

/// Statistics for lab scientists. Every command but ask prints JSON, and each exits with 1 after an error.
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
    /// Ask a language model, which answers with the tools. It is sent no rows.
    #[command(
        after_help = r#"Example: yates ask --model qwen3:8b --data assay.csv "Does formulation B matter?""#
    )]
    Ask(ask::Ask),
    /// Score a language model on scenarios, and save the transcripts.
    #[command(after_help = "Example: yates eval --model qwen3:8b --only benchmark")]
    Eval(eval::Eval),
    /// List the tools, each with the schema of its arguments.
    Tools,
}

fn main() -> ExitCode {
    let Options { command, files } = Options::parse();
    let output = match command {
        Command::Ask(ask) => {
            let outcome =
                ask.run(&files).inspect_err(|error| eprintln!("{}", terminal::inert(&error.to_string())));
            return ExitCode::from(u8::from(outcome.is_err()));
        }
        Command::Eval(eval) => eval.run(),
        Command::Replay { file } => replay::replay(&file),
        Command::Tools => Ok(json!(yates_tools::specs())),
        Command::Call { tool, args } => call(&tool, &args, &files),
        Command::Run => run(&files),
    };
    let output = output.unwrap_or_else(|error| json!(error));
    let is_error = |result: &Value| result.get("error").is_some();
    let failed = is_error(&output)
        || output["same"] == false
        || output.as_array().is_some_and(|results| results.iter().any(is_error));
    let written = writeln!(io::BufWriter::new(io::stdout()), "{output:#}");
    if failed || written.is_err() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn call(tool: &str, args: &str, files: &Files) -> Result<Value, ToolError> {
    let arguments = serde_json::from_str(args)
        .map_err(|problem| bad_json("--args", r#"{"response": "signal"}"#, problem))?;
    Ok(files.load()?.0.execute_tool(tool, arguments))
}

fn run(files: &Files) -> Result<Value, ToolError> {
    let example = r#"[{"tool": "describe_dataset", "arguments": {}}]"#;
    let steps: Vec<ToolCall> = serde_json::from_reader(io::stdin().lock())
        .map_err(|problem| bad_json("Standard input", example, problem))?;
    let (mut workspace, _) = files.load()?;
    Ok(steps.into_iter().map(|step| workspace.execute_tool(&step.tool, step.arguments)).collect())
}

fn bad_json(source: &str, example: &str, problem: serde_json::Error) -> ToolError {
    ToolError::new(
        Category::InvalidArgument,
        format!("{source} cannot be read: {problem}."),
        format!("Give JSON such as {example}."),
    )
}
