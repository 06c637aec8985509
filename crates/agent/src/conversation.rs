//! What has been said, in a form that is valid for every provider at every moment.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use yates_protocol::{Outgoing, Policy, ToolCall, ToolSpec, for_model};

use crate::Failure;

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
    /// Whether any of it was written while rows were allowed.
    #[serde(default)]
    may_hold_rows: bool,
}

/// The conversation's messages by who is behind them. Yates's own reminders are left out.
pub enum Said<'a> {
    Question(&'a str),
    /// What the model was sent about something that the user did.
    Event(Value),
    Reply(&'a Turn),
    /// One of the last reply's calls, and what the model was sent for it.
    Call(&'a RequestedCall, &'a Value),
}

const LOADED: &str = "I loaded a table: ";
const RAN: &str = "I ran a tool myself: ";
const REMINDER: &str = "From Yates, not the user: ";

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
        let event = if matches!(outgoing, Outgoing::Table(_)) { LOADED } else { RAN };
        self.may_hold_rows |= policy == Policy::RowsAllowed;
        self.ask(format!("{event}{}", for_model(outgoing, policy)));
    }

    pub(crate) fn remind(&mut self, text: &str) {
        self.ask(format!("{REMINDER}{text}"));
    }

    /// Fails if sending it would break `policy`.
    pub(crate) fn admit(&mut self, policy: Policy) -> Result<(), Failure> {
        self.may_hold_rows |= policy == Policy::RowsAllowed;
        if self.may_hold_rows && policy != Policy::RowsAllowed { Err(Failure::HoldsRows) } else { Ok(()) }
    }

    pub fn said(&self) -> Vec<Said<'_>> {
        let mut said = Vec::new();
        for message in &self.messages {
            match message {
                Message::User(text) if text.starts_with(REMINDER) => {}
                Message::User(text) => {
                    let event = text.strip_prefix(LOADED).or(text.strip_prefix(RAN));
                    let sent = event.and_then(|json| serde_json::from_str(json).ok());
                    said.push(sent.map_or(Said::Question(text), Said::Event));
                }
                Message::Model { turn, results } => {
                    said.push(Said::Reply(turn));
                    said.extend(turn.calls.iter().zip(results).map(|(call, sent)| Said::Call(call, sent)));
                }
            }
        }
        said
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

    /// The same, as a call of the tool that will run.
    pub fn meant(&self) -> Option<ToolCall> {
        self.parsed().and_then(crate::role::unwrapped)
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
