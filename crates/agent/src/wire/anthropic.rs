//! Anthropic's Messages API, whose replies are lists of numbered blocks.

use serde_json::{Map, Value, json};

use super::history::Entry;
use super::reply::{
    absorb_text, arguments_text, each_event, ended_early, items, keep_fields, stopped_for, string,
};
use super::{Body, History};
use crate::{Failure, RequestedCall, Turn, Usage};

/// The provider field that holds a turn's blocks, thinking among them.
const CONTENT: &str = "content";

/// The API insists on a limit, and thinking counts towards it.
const MOST_REPLY_TOKENS: u32 = 32_000;

pub(super) fn body(history: &History<'_>) -> Value {
    let mut messages = Vec::new();
    for entry in &history.entries {
        match entry {
            Entry::User(text) => messages.push(json!({"role": "user", "content": text})),
            Entry::Model { turn, results, is_own } => {
                let own = turn.provider_fields.get(CONTENT).filter(|_| *is_own);
                let blocks = own.map_or_else(|| plain_blocks(turn), |blocks| items(blocks).to_vec());
                let content: Value = blocks.into_iter().filter(is_accepted).collect();
                messages.push(json!({"role": "assistant", "content": content}));
                if !results.is_empty() {
                    let content: Value = turn.calls.iter().zip(*results).map(result_block).collect();
                    messages.push(json!({"role": "user", "content": content}));
                }
            }
        }
    }
    let tools = history.tools.iter().map(
        |tool| json!({"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}),
    );
    json!({
        "system": history.system,
        "messages": messages,
        "tools": tools.collect::<Value>(),
        "max_tokens": MOST_REPLY_TOKENS,
        "cache_control": {"type": "ephemeral"},
    })
}

fn plain_blocks(turn: &Turn) -> Vec<Value> {
    let calls = turn.calls.iter().map(
        |call| json!({"type": "tool_use", "id": id(call), "name": call.name, "input": call.replayed_arguments()}),
    );
    [json!({"type": "text", "text": turn.text})].into_iter().chain(calls).collect()
}

/// The API refuses blank text, and thinking that was cut off before it was signed.
fn is_accepted(block: &Value) -> bool {
    match string(&block["type"]) {
        "text" => !string(&block["text"]).trim().is_empty(),
        "thinking" => !string(&block["signature"]).is_empty(),
        _ => true,
    }
}

fn result_block((call, result): (&RequestedCall, &Value)) -> Value {
    let is_error = result.get("error").is_some();
    json!({"type": "tool_result", "tool_use_id": id(call), "content": result.to_string(), "is_error": is_error})
}

/// Another provider's ids may hold characters that this one refuses.
fn id(call: &RequestedCall) -> String {
    call.id.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_")
}

pub(super) async fn read(body: Body, on_text: &mut dyn FnMut(&str)) -> Result<Turn, Failure> {
    let mut turn = Turn::default();
    let mut blocks: Vec<Map<String, Value>> = Vec::new();
    let mut counts = Map::new();
    let mut stop_reason = String::new();
    each_event(body, &mut |event| {
        let delta = &event["delta"];
        let names =
            ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
        match string(&event["type"]) {
            "message_start" => keep_fields(&mut counts, &event["message"]["usage"], &names),
            "content_block_start" => {
                absorb_text(&mut turn, &event["content_block"]["text"], on_text);
                blocks.push(event["content_block"].as_object().cloned().unwrap_or_default());
            }
            "content_block_delta" => {
                absorb_text(&mut turn, &delta["text"], on_text);
                if let Some(block) = event["index"].as_u64().and_then(|index| blocks.get_mut(index as usize))
                {
                    keep_fields(block, delta, &["text", "thinking", "signature", "partial_json"]);
                }
            }
            "message_delta" => {
                keep_fields(&mut counts, &event["usage"], &names);
                stop_reason = string(&delta["stop_reason"]).into();
            }
            _ => {}
        }
        event["type"] == "message_stop"
    })
    .await?;
    turn.cut_off = match stop_reason.as_str() {
        "" => return Err(ended_early()),
        "end_turn" | "tool_use" | "stop_sequence" => false,
        "max_tokens" | "model_context_window_exceeded" | "pause_turn" => true,
        reason => return Err(stopped_for(reason)),
    };
    turn.usage = counts.shift_remove("output_tokens").and_then(|output| {
        // Cached tokens are counted apart from the rest of the prompt.
        Some(Usage { input: counts.values().filter_map(Value::as_u64).sum(), output: output.as_u64()? })
    });
    let content = blocks.into_iter().map(|mut block| {
        let streamed = block.shift_remove("partial_json").filter(|json| json != "");
        let mut block = Value::Object(block);
        if block["type"] == "tool_use" {
            let [id, name] = ["id", "name"].map(|field| string(&block[field]).into());
            let arguments = arguments_text(streamed.as_ref().unwrap_or(&block["input"]));
            let call = RequestedCall { id, name, arguments, ..RequestedCall::default() };
            block["input"] = call.replayed_arguments();
            turn.calls.push(call);
        }
        block
    });
    let content = content.collect();
    turn.provider_fields.insert(CONTENT.into(), content);
    Ok(turn)
}
