//! What the providers' replies have in common.

use std::io;

use futures::{Stream, TryStreamExt};
use serde_json::{Map, Value};

use crate::{Failure, Turn};

const MOST_QUOTED_CHARS: usize = 300;

/// Hands back the body of a successful response, and turns any other into the server's complaint.
pub(super) async fn accepted<B: Stream<Item = io::Result<Vec<u8>>>>(
    status: u16,
    body: B,
) -> Result<B, Failure> {
    if (200..300).contains(&status) {
        return Ok(body);
    }
    let bytes = body.try_concat().await.unwrap_or_default();
    let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    // Gemini wraps its errors in a list.
    let reply = reply.get(0).unwrap_or(&reply);
    let message = match error_in(reply).or(reply["message"].as_str().map(quoted)) {
        Some(message) => message,
        None if bytes.is_empty() => "it gave no reason".into(),
        None => quoted(&String::from_utf8_lossy(&bytes)),
    };
    let overflowed =
        ["context length", "context size", "context window"].iter().any(|sign| message.contains(sign));
    Err(if overflowed { Failure::ContextFull(message) } else { Failure::Refused { status, message } })
}

fn error_in(reply: &Value) -> Option<String> {
    let error = reply.get("error").filter(|error| !error.is_null())?;
    Some(error.as_str().or(error["message"].as_str()).map_or_else(|| quoted(&error.to_string()), quoted))
}

fn quoted(text: &str) -> String {
    text.trim().chars().take(MOST_QUOTED_CHARS).collect()
}

/// One piece of a stream. An error can come in any piece, even after a status of 200.
pub(super) fn parse_piece(text: &str) -> Result<Value, Failure> {
    let piece = serde_json::from_str(text)
        .map_err(|error| if error.is_eof() { ended_early() } else { Failure::Unreadable })?;
    error_in(&piece).map_or(Ok(piece), |message| Err(Failure::Interrupted(message)))
}

pub(super) fn ended_early() -> Failure {
    Failure::Interrupted("the connection ended early.".into())
}

pub(super) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Arguments come as text, whole or in fragments, or as an object.
pub(super) fn arguments_text(arguments: &Value) -> String {
    match arguments {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Adds the text and reasoning of one piece to `turn`.
pub(super) fn absorb_words(turn: &mut Turn, piece: &Value, on_text: &mut impl FnMut(&str)) {
    if let Some(text) = piece["content"].as_str().filter(|text| !text.is_empty()) {
        turn.text.push_str(text);
        on_text(&turn.text);
    }
    let names = ["thinking", "reasoning", "reasoning_content", "reasoning_details", "extra_content"];
    keep_fields(&mut turn.provider_fields, piece, &names);
}

pub(super) fn keep_fields(kept: &mut Map<String, Value>, piece: &Value, names: &[&str]) {
    for &name in names {
        match (kept.get_mut(name), &piece[name]) {
            (_, Value::Null) => {}
            (Some(Value::String(text)), Value::String(more)) => text.push_str(more),
            (Some(Value::Array(list)), Value::Array(more)) => list.extend_from_slice(more),
            (_, value) => drop(kept.insert(name.into(), value.clone())),
        }
    }
}
