//! What the providers' replies have in common.

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use serde_json::{Map, Value};
use sse_stream::SseByteStream;

use super::{Body, complaint};
use crate::{Failure, Turn, Usage};

/// Hands each server-sent event to `absorb`, until that says it has had the last.
///
/// A stream that breaks is treated as one that ends. Each format judges whether its reply was complete.
pub(super) async fn each_event(body: Body, absorb: &mut dyn FnMut(Value) -> bool) -> Result<(), Failure> {
    let mut events = SseByteStream::new(body.map_ok(Bytes::from));
    while let Some(Ok(event)) = events.next().await {
        let piece = match event.data.as_deref().map(str::trim) {
            None | Some("") => continue,
            Some("[DONE]") => break,
            Some(data) => parse_piece(data)?,
        };
        if event.event.as_deref() == Some("error") || piece["type"] == "error" {
            return Err(complaint::in_stream(&piece));
        }
        if absorb(piece) {
            break;
        }
    }
    Ok(())
}

/// One piece of a stream. An error can come in any piece, even after a status of 200.
pub(super) fn parse_piece(text: &str) -> Result<Value, Failure> {
    let piece: Value = serde_json::from_str(text)
        .map_err(|error| if error.is_eof() { ended_early() } else { Failure::Unreadable })?;
    if piece["error"].is_null() { Ok(piece) } else { Err(complaint::in_stream(&piece)) }
}

pub(super) fn ended_early() -> Failure {
    Failure::Interrupted("the connection ended early.".into())
}

pub(super) fn stopped_for(reason: &str) -> Failure {
    match reason {
        "content_filter" | "refusal" => Failure::Declined,
        _ => Failure::Interrupted(format!("the server's reason was “{reason}”.")),
    }
}

pub(super) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn usage(counts: &Value, input: &str, output: &str) -> Option<Usage> {
    Some(Usage { input: counts[input].as_u64()?, output: counts[output].as_u64().unwrap_or(0) })
}

/// Arguments come as text, whole or in fragments, or as an object.
pub(super) fn arguments_text(arguments: &Value) -> String {
    match arguments {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(super) fn absorb_text(turn: &mut Turn, text: &Value, on_text: &mut dyn FnMut(&str)) {
    if !string(text).is_empty() {
        turn.text.push_str(string(text));
        on_text(&turn.text);
    }
}

/// Adds the text and reasoning of part of a chat message to `turn`.
pub(super) fn absorb_words(turn: &mut Turn, piece: &Value, on_text: &mut dyn FnMut(&str)) {
    absorb_text(turn, &piece["content"], on_text);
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
