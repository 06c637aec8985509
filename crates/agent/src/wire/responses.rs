//! OpenAI's Responses API, used without keeping anything on its servers.

use serde_json::{Value, json};

use super::history::Entry;
use super::reply::{absorb_text, each_event, ended_early, items, stopped_for, string, usage};
use super::{Body, History, complaint};
use crate::{Failure, RequestedCall, Turn};

/// The provider field that holds a turn's items, reasoning among them.
const OUTPUT: &str = "output";

pub(super) fn body(history: &History<'_>) -> Value {
    let mut input = Vec::new();
    for entry in &history.entries {
        match entry {
            Entry::User(text) => input.push(json!({"role": "user", "content": text})),
            Entry::Model { turn, results, is_own } => {
                match turn.provider_fields.get(OUTPUT).filter(|_| *is_own) {
                    Some(output) => input.extend_from_slice(items(output)),
                    None => input.extend(plain_items(turn)),
                }
                input.extend(turn.calls.iter().zip(*results).map(|(call, result)| {
                    json!({"type": "function_call_output", "call_id": call.id, "output": result.to_string()})
                }));
            }
        }
    }
    let tools = history.tools.iter().cloned().map(|mut tool| {
        tool["type"] = "function".into();
        // Strict mode, the default, makes models fill optional arguments with zeros.
        tool["strict"] = false.into();
        tool
    });
    json!({
        "instructions": history.system,
        "input": input,
        "tools": tools.collect::<Value>(),
        "store": false,
        "include": ["reasoning.encrypted_content"],
    })
}

fn plain_items(turn: &Turn) -> impl Iterator<Item = Value> {
    let text = (!turn.text.is_empty()).then(|| json!({"role": "assistant", "content": turn.text}));
    text.into_iter().chain(turn.calls.iter().map(|call| {
        let arguments = call.replayed_arguments().to_string();
        json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments})
    }))
}

pub(super) async fn read(body: Body, on_text: &mut dyn FnMut(&str)) -> Result<Turn, Failure> {
    let mut turn = Turn::default();
    let mut output = Vec::new();
    let mut last = Value::Null;
    each_event(body, &mut |event| {
        match string(&event["type"]) {
            "response.output_item.added" if event["item"]["type"] == "message" && !turn.text.is_empty() => {
                absorb_text(&mut turn, &"\n\n".into(), on_text);
            }
            "response.output_text.delta" | "response.refusal.delta" => {
                absorb_text(&mut turn, &event["delta"], on_text);
            }
            "response.output_item.done" => output.push(event["item"].clone()),
            "response.completed" | "response.incomplete" | "response.failed" => last = event,
            _ => {}
        }
        !last.is_null()
    })
    .await?;
    let response = &last["response"];
    turn.cut_off = match (string(&last["type"]), string(&response["incomplete_details"]["reason"])) {
        ("", _) => return Err(ended_early()),
        ("response.failed", _) => return Err(complaint::in_stream(&response["error"])),
        (_, reason @ "content_filter") => return Err(stopped_for(reason)),
        (kind, _) => kind == "response.incomplete",
    };
    turn.usage = usage(&response["usage"], "input_tokens", "output_tokens");
    for item in output.iter_mut().filter(|item| item["type"] == "function_call") {
        let [id, name, arguments] = ["call_id", "name", "arguments"].map(|field| string(&item[field]).into());
        let call = RequestedCall { id, name, arguments, ..RequestedCall::default() };
        if call.parsed().is_none() {
            item["arguments"] = call.replayed_arguments().to_string().into();
        }
        turn.calls.push(call);
    }
    // Reasoning is refused without the item that follows it, which a reply that was cut off may lack.
    if !turn.cut_off && !output.is_empty() {
        turn.provider_fields.insert(OUTPUT.into(), output.into());
    }
    Ok(turn)
}
