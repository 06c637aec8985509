//! The record of requests to a model, and their bodies laid out for reading.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::{Map, Value};

/// Each request repeats the conversation, so the oldest are the least loss.
const MOST_BYTES: usize = 8 << 20;
const MOST_REQUESTS: usize = 200;

/// It has no headers, which is where the key travels.
#[derive(Debug, PartialEq, Eq)]
pub struct Sent {
    pub time: String,
    pub host: String,
    pub url: String,
    pub body: Option<String>,
}

#[derive(Clone, Default)]
pub struct SentLog {
    pub requests: VecDeque<Arc<Sent>>,
    /// How many earlier requests are no longer held.
    pub dropped: usize,
}

impl SentLog {
    pub fn add(&mut self, sent: Sent) {
        self.requests.push_back(Arc::new(sent));
        while self.requests.len() > MOST_REQUESTS || (self.requests.len() > 1 && self.bytes() > MOST_BYTES) {
            self.requests.pop_front();
            self.dropped += 1;
        }
    }

    fn bytes(&self) -> usize {
        self.requests.iter().flat_map(|sent| &sent.body).map(String::len).sum()
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Part {
    pub title: &'static str,
    pub text: String,
    /// Whether it belongs to the conversation, and is not the same in every request.
    pub is_said: bool,
}

/// Every field of a request's body, in any provider's format, a part to each message.
pub fn parts(body: &str) -> Vec<Part> {
    let part = |title, value: &Value, is_said| {
        let mut text = String::new();
        outline(value, 0, &mut text);
        Part { title, text: text.trim_start().into(), is_said }
    };
    let mut parts = Vec::new();
    let mut settings = Map::new();
    for (name, value) in serde_json::from_str::<Map<_, _>>(body).unwrap_or_default() {
        match (name.as_str(), value) {
            ("messages" | "input", Value::Array(messages)) => {
                for mut message in messages {
                    let title = speaker(&message);
                    message.as_object_mut().map(|fields| fields.shift_remove("role"));
                    let is_plain = message.as_object().is_some_and(|fields| fields.keys().eq(["content"]));
                    parts.push(part(
                        title,
                        if is_plain { &message["content"] } else { &message },
                        title != PROMPT,
                    ));
                }
            }
            ("system" | "instructions", prompt) => parts.push(part(PROMPT, &prompt, false)),
            ("tools", tools) => parts.push(part("Descriptions of the tools", &tools, false)),
            (_, setting) => drop(settings.insert(name, setting)),
        }
    }
    parts.push(part("Settings", &settings.into(), false));
    parts
}

const PROMPT: &str = "Instructions to the model";

fn speaker(message: &Value) -> &'static str {
    let kind = message["role"].as_str().or(message["type"].as_str()).unwrap_or_default();
    match message["content"][0]["type"].as_str().filter(|block| *block == "tool_result").unwrap_or(kind) {
        "system" => PROMPT,
        "user" => "From you, and from Yates for you",
        "tool" | "tool_result" | "function_call_output" => "A tool's result",
        _ => "The model's earlier reply",
    }
}

/// Indented lines with no quotes or escapes. Results and arguments are JSON within a string, and are opened too.
fn outline(value: &Value, depth: usize, text: &mut String) {
    let mut line = |lead: &str, value| {
        *text += &format!("\n{}{lead} ", "  ".repeat(depth));
        outline(value, depth + 1, text);
    };
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            fields.iter().for_each(|(name, value)| line(&format!("{name}:"), value));
        }
        Value::Array(items) if !items.is_empty() => items.iter().for_each(|item| line("-", item)),
        Value::String(words) => match serde_json::from_str(words) {
            Ok(inner @ Value::Object(_)) => outline(&inner, depth, text),
            _ => *text += words,
        },
        other => *text += &other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_log_forgets_the_oldest_but_never_the_latest() {
        let sent =
            |bytes| Sent { time: "".into(), host: "".into(), url: "".into(), body: Some("x".repeat(bytes)) };
        let mut log = SentLog::default();
        (0..MOST_REQUESTS + 3).for_each(|_| log.add(sent(1)));
        assert_eq!((log.requests.len(), log.dropped), (MOST_REQUESTS, 3));
        log.add(sent(MOST_BYTES + 1));
        assert_eq!((log.requests.len(), log.bytes()), (1, MOST_BYTES + 1));
    }

    #[test]
    fn every_field_is_laid_out() {
        let result = json!({"type": "tool_result", "content": r#"{"mean": 3.5, "rows": []}"#});
        let messages =
            json!([{"role": "user", "content": "a\n\"b\""}, {"role": "user", "content": [result]}]);
        let body = json!({"system": "Be brief.", "messages": messages, "novel": {"on": true}});
        let found: Vec<_> =
            parts(&body.to_string()).into_iter().map(|part| (part.title, part.text)).collect();
        let expected = [
            (PROMPT, "Be brief."),
            ("From you, and from Yates for you", "a\n\"b\""),
            ("A tool's result", "- \n  type: tool_result\n  content: \n    mean: 3.5\n    rows: []"),
            ("Settings", "novel: \n  on: true"),
        ];
        assert_eq!(found, expected.map(|(title, text)| (title, text.to_owned())));
    }
}
