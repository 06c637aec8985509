//! OpenAI's chat completions, as the many servers that imitate them really behave.

use serde_json::{Map, Value, json};

use super::history::Entry;
use super::reply::{
    absorb_words, arguments_text, each_event, ended_early, items, keep_fields, stopped_for, string, usage,
};
use super::{Body, History, Provider};
use crate::{Failure, RequestedCall, Turn};

/// No temperature, length or `tool_choice` is sent: each is refused or ignored somewhere.
pub(super) fn body(history: &History<'_>, provider: Provider) -> Value {
    let mut body = messages_and_tools(history, provider);
    body["stream_options"] = json!({"include_usage": true});
    if provider == Provider::OpenRouter {
        // It would otherwise cut the middle out of a conversation that is too long for a small model.
        body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
    }
    body
}

pub(super) fn messages_and_tools(history: &History<'_>, provider: Provider) -> Value {
    let mut messages = vec![json!({"role": "system", "content": history.system})];
    for entry in &history.entries {
        match entry {
            Entry::User(text) => messages.push(json!({"role": "user", "content": text})),
            Entry::Model { turn, results, is_own } => {
                messages.push(model_message(turn, *is_own, provider));
                for (call, result) in turn.calls.iter().zip(*results) {
                    let mut message =
                        json!({"role": "tool", "tool_call_id": call.id, "content": result.to_string()});
                    if provider == Provider::Ollama {
                        message["tool_name"] = call.name.as_str().into();
                    }
                    messages.push(message);
                }
            }
        }
    }
    let tools = history.tools.iter().map(|tool| json!({"type": "function", "function": tool}));
    json!({"messages": messages, "tools": tools.collect::<Value>()})
}

fn model_message(turn: &Turn, is_own: bool, provider: Provider) -> Value {
    let with_fields = |mut object: Value, fields: &Map<String, Value>| {
        for (name, value) in fields.iter().filter(|_| is_own) {
            object[name] = value.clone();
        }
        object
    };
    let calls = turn.calls.iter().map(|call| {
        let arguments = call.replayed_arguments();
        let arguments = if provider == Provider::Ollama { arguments } else { arguments.to_string().into() };
        let function = json!({"name": call.name, "arguments": arguments});
        with_fields(json!({"id": call.id, "type": "function", "function": function}), &call.provider_fields)
    });
    let mut message = json!({"role": "assistant", "content": turn.text});
    if !turn.calls.is_empty() {
        message["tool_calls"] = calls.collect();
        if provider == Provider::Gemini && !is_own {
            // Gemini refuses an unsigned call. This is Google's stand-in for calls that came from elsewhere.
            message["tool_calls"][0]["extra_content"] =
                json!({"google": {"thought_signature": "skip_thought_signature_validator"}});
        }
    }
    with_fields(message, &turn.provider_fields)
}

pub(super) async fn read(body: Body, on_text: &mut dyn FnMut(&str)) -> Result<Turn, Failure> {
    let mut turn = Turn::default();
    let mut calls = Calls::default();
    let mut finish_reason = String::new();
    each_event(body, &mut |piece| {
        let choice = &piece["choices"][0];
        absorb_words(&mut turn, &choice["delta"], on_text);
        items(&choice["delta"]["tool_calls"]).iter().for_each(|fragment| calls.absorb(fragment));
        if finish_reason.is_empty() {
            finish_reason = string(&choice["finish_reason"]).into();
        }
        turn.usage = usage(&piece["usage"], "prompt_tokens", "completion_tokens").or(turn.usage);
        // The counts follow the finish reason.
        false
    })
    .await?;
    match finish_reason.as_str() {
        "" => Err(ended_early()),
        reason @ ("error" | "abort" | "content_filter") => Err(stopped_for(reason)),
        reason => {
            let calls = calls.0.into_iter().map(|(_, call)| call).collect();
            Ok(Turn { calls, cut_off: reason == "length", ..turn })
        }
    }
}

/// The calls so far, each with the `index` that it came under.
#[derive(Default)]
struct Calls(Vec<(Option<u64>, RequestedCall)>);

impl Calls {
    fn absorb(&mut self, fragment: &Value) {
        let (id, index) = (string(&fragment["id"]), fragment["index"].as_u64());
        let name = string(&fragment["function"]["name"]);
        let place = self.continued(id, index, name).unwrap_or_else(|| {
            self.0.push((index, RequestedCall { id: id.into(), ..RequestedCall::default() }));
            self.0.len() - 1
        });
        let call = &mut self.0[place].1;
        // A name may be split across fragments, or repeated in each.
        if call.name != name {
            call.name.push_str(name);
        }
        call.arguments.push_str(&arguments_text(&fragment["function"]["arguments"]));
        keep_fields(&mut call.provider_fields, fragment, &["extra_content"]);
    }

    /// The call that a fragment adds to. Some servers leave `index` out, or give every call 0.
    fn continued(&self, id: &str, index: Option<u64>, name: &str) -> Option<usize> {
        if !id.is_empty() {
            return self.0.iter().rposition(|(_, call)| call.id == id);
        }
        let place = self.0.iter().rposition(|(earlier, _)| index.is_none() || *earlier == index)?;
        let call = &self.0[place].1;
        let is_whole = !call.arguments.is_empty() && call.parsed().is_some();
        (name.is_empty() || !is_whole).then_some(place)
    }
}
