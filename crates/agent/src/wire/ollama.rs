//! Ollama's `/api/chat`. Its stream has one JSON object to a line, and each tool call whole.

use futures::{AsyncBufReadExt, TryStreamExt};
use serde_json::{Value, json};

use super::reply::{absorb_words, arguments_text, ended_early, items, parse_piece, string, usage};
use super::{Body, History, Provider, completions};
use crate::{Failure, RequestedCall, Turn};

pub(super) fn body(history: &History<'_>, context_tokens: u32) -> Value {
    let mut body = completions::messages_and_tools(history, Provider::Ollama);
    body["options"] = json!({"num_ctx": context_tokens});
    // Left on, these drop the start of the conversation: one before the reply, the other during it.
    body["truncate"] = false.into();
    body["shift"] = false.into();
    body
}

pub(super) async fn read(body: Body, on_text: &mut dyn FnMut(&str)) -> Result<Turn, Failure> {
    let mut turn = Turn::default();
    let mut lines = body.into_async_read().lines();
    while let Some(line) = lines.try_next().await.map_err(|_| ended_early())? {
        if line.trim().is_empty() {
            continue;
        }
        let piece = parse_piece(&line)?;
        absorb_words(&mut turn, &piece["message"], on_text);
        turn.calls.extend(items(&piece["message"]["tool_calls"]).iter().map(|call| RequestedCall {
            id: string(&call["id"]).into(),
            name: string(&call["function"]["name"]).into(),
            arguments: arguments_text(&call["function"]["arguments"]),
            ..RequestedCall::default()
        }));
        if piece["done"] == true {
            let usage = usage(&piece, "prompt_eval_count", "eval_count");
            return Ok(Turn { cut_off: piece["done_reason"] == "length", usage, ..turn });
        }
    }
    Err(ended_early())
}
