//! What has been said, in a form that is valid for every provider at every moment.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use yates_protocol::{Outgoing, Policy, ToolCall, ToolSpec, for_model};

/// All that a model is shown on one turn.
#[derive(Clone, Copy)]
pub struct Prompt<'a> {
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub conversation: &'a Conversation,
}

/// Messages are only ever added, and word of the user's data enters only through [`for_model`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub(crate) messages: Vec<Message>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    User(String),
    /// A turn of the model, with one result for each of its calls.
    Model {
        turn: Turn,
        results: Vec<Value>,
    },
}

/// One reply of a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub text: String,
    pub calls: Vec<RequestedCall>,
    /// Whether the model ran out of room before it had finished.
    pub cut_off: bool,
    /// A digest of the model and all that it had been shown. The `provider_fields` go back only while it holds.
    #[serde(default)]
    pub prefix: String,
    /// Reasoning and signatures under the provider's own names, which it expects back untouched.
    pub provider_fields: Map<String, Value>,
    /// `None` if the server did not say.
    #[serde(default)]
    pub usage: Option<Usage>,
}

/// Tokens, as the server counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// The whole prompt, cached or not.
    pub input: u64,
    pub output: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RequestedCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
    pub provider_fields: Map<String, Value>,
}

impl Conversation {
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn ask(&mut self, question: impl Into<String>) {
        self.messages.push(Message::User(question.into()));
    }

    /// Tells the model of something that the user did outside the chat.
    pub fn mention(&mut self, outgoing: Outgoing<'_>, policy: Policy) {
        let event = match outgoing {
            Outgoing::Table(_) => "I loaded a table",
            Outgoing::Result(_) | Outgoing::Error(_) => "I ran a tool myself",
        };
        self.ask(format!("{event}: {}", for_model(outgoing, policy)));
    }

    pub(crate) fn call_count(&self) -> usize {
        let calls = |message: &Message| match message {
            Message::Model { turn, .. } => turn.calls.len(),
            Message::User(_) => 0,
        };
        self.messages.iter().map(calls).sum()
    }
}

impl RequestedCall {
    /// `None` unless the arguments are a JSON object, or absent.
    pub fn parsed(&self) -> Option<ToolCall> {
        let arguments = match self.arguments.trim() {
            "" | "null" => Map::new(),
            text => serde_json::from_str(text).ok()?,
        };
        Some(ToolCall::new(&self.name, arguments.into()))
    }

    /// Servers refuse a history that holds broken arguments, so those go back as `{}`.
    pub(crate) fn replayed_arguments(&self) -> Value {
        self.parsed().map_or_else(|| Map::new().into(), |call| call.arguments)
    }
}

/// Whether `text` is a tool call that the server failed to recognise, and so is no answer to show.
pub fn is_call_in_text(text: &str) -> bool {
    const MARKERS: [&str; 5] =
        ["[TOOL_REQUEST]", "[TOOL_CALLS]", "<tool_call>", "<function=", "<|python_tag|>"];
    let unfenced = text.trim_start().trim_start_matches("```").trim_start_matches("json").trim_start();
    let has_arguments = text.contains("\"arguments\"") || text.contains("\"parameters\"");
    MARKERS.iter().any(|marker| text.contains(marker))
        || (unfenced.starts_with(['{', '[']) && text.contains("\"name\"") && has_arguments)
}
