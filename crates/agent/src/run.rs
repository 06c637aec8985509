//! The loop: ask the model, run the tools that it picks, and hand back their results.

use serde_json::Value;
use yates_protocol::{Category, Outgoing, Policy, ToolCall, ToolError, ToolSpec, View, for_model};

use crate::{Conversation, Failure, Message, Turn, is_call_in_text, toolbox};

/// How many times the model may reply to one question.
pub const MOST_TURNS: usize = 12;

const CALL_PROPERLY: &str = "Your last reply wrote a tool call as text, so nothing ran. Make the call \
                             through the tool-calling interface.";

/// Carries `conversation` on until the model answers without calling a tool.
///
/// To cancel, drop the future. Whenever it waits, every call in the conversation has a result, so
/// the conversation can be taken up again.
///
/// # Errors
/// If `chat` fails, or the model gives no complete answer. A tool's error goes to the model.
pub async fn run(
    conversation: &mut Conversation,
    specs: &[ToolSpec],
    policy: Policy,
    mut chat: impl AsyncFnMut(&Conversation, &[ToolSpec]) -> Result<Turn, Failure>,
    mut call_tool: impl AsyncFnMut(ToolCall) -> Result<View, ToolError>,
) -> Result<(), Failure> {
    let mut reminded = false;
    for _ in 0..MOST_TURNS {
        let turn = chat(conversation, &toolbox::offered(conversation, specs)).await?;
        if turn.calls.is_empty() && turn.text.trim().is_empty() {
            return Err(if turn.cut_off { Failure::CutOff } else { Failure::Empty });
        }
        let (turn, results) = record(conversation, turn, policy);
        if turn.cut_off {
            return Err(Failure::CutOff);
        }
        for (requested, result) in turn.calls.iter().zip(results) {
            let outcome = match requested.parsed() {
                Some(call) if call.tool == toolbox::DESCRIBE => toolbox::describe(&call, specs),
                Some(call) => call_tool(call).await.map(|view| for_model(Outgoing::Result(&view), policy)),
                None => Err(broken_arguments()),
            };
            *result = outcome.unwrap_or_else(|error| for_model(Outgoing::Error(&error), policy));
        }
        if turn.calls.is_empty() {
            if !is_call_in_text(&turn.text) {
                return Ok(());
            }
            if std::mem::replace(&mut reminded, true) {
                return Err(Failure::CallInText);
            }
            conversation.ask(CALL_PROPERLY);
        }
    }
    Err(Failure::TurnLimit)
}

/// Appends `turn` with each of its calls marked as not run, and lends out those marks to overwrite.
fn record(conversation: &mut Conversation, mut turn: Turn, policy: Policy) -> (&Turn, &mut [Value]) {
    for (number, call) in (conversation.call_count()..).zip(&mut turn.calls) {
        if call.id.is_empty() {
            call.id = format!("call{number:05}");
        }
    }
    let why = if turn.cut_off { "your reply was cut off" } else { "the user stopped it" };
    let not_run = ToolError::new(
        Category::Cancelled,
        format!("This call has no result because {why}."),
        "Make it again if it is still needed.",
    );
    let results = vec![for_model(Outgoing::Error(&not_run), policy); turn.calls.len()];
    match conversation.messages.push_mut(Message::Model { turn, results }) {
        Message::Model { turn, results } => (turn, results),
        Message::User(_) => unreachable!("a model's turn was pushed"),
    }
}

fn broken_arguments() -> ToolError {
    ToolError::new(
        Category::InvalidArgument,
        "The arguments were not a JSON object, so the tool was not run.",
        "Call it again with one JSON object that follows its schema.",
    )
}
