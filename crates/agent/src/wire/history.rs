//! A conversation made ready for any wire format.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::Endpoint;
use crate::{Failure, Message, Prompt, Turn, Usage};

/// Some models refuse a request that ends with their own words, as one does after a reply was cut off.
const GO_ON: &str = "Go on.";

pub(super) struct History<'a> {
    pub system: &'a str,
    /// Each tool's name, description and parameters.
    pub tools: Vec<Value>,
    pub entries: Vec<Entry<'a>>,
    /// Stands for the model and all of the above. The reply keeps it as its [`Turn::prefix`].
    pub digest: String,
}

pub(super) enum Entry<'a> {
    User(String),
    Model {
        turn: &'a Turn,
        results: &'a [Value],
        /// Whether this model wrote the turn after exactly what now precedes it. A signature holds only
        /// then, so otherwise the turn goes back as plain text and calls.
        is_own: bool,
    },
}

impl<'a> History<'a> {
    pub fn new(endpoint: &Endpoint, Prompt { system, tools, conversation }: Prompt<'a>) -> Self {
        let tools: Vec<_> = tools
            .iter()
            .map(|spec| {
                json!({"name": spec.name, "description": spec.description, "parameters": spec.portable_parameters()})
            })
            .collect();
        // Should Rust change this hash, old turns merely go back without their reasoning.
        let mut hasher = DefaultHasher::new();
        let (provider, model) = (endpoint.served_by().preset().name, endpoint.model.trim());
        (provider, &endpoint.address, model, system, json!(tools).to_string()).hash(&mut hasher);
        let digest = |hasher: &DefaultHasher| format!("{:016x}", hasher.finish());
        let mut entries = Vec::new();
        for message in conversation.messages() {
            match message {
                Message::User(text) => {
                    text.hash(&mut hasher);
                    match entries.last_mut() {
                        // Some chat templates refuse two user messages in a row.
                        Some(Entry::User(earlier)) => *earlier = format!("{earlier}\n\n{text}"),
                        _ => entries.push(Entry::User(text.clone())),
                    }
                }
                Message::Model { turn, results } => {
                    hand_over(&mut entries);
                    let is_own = turn.prefix == digest(&hasher);
                    (is_own, &turn.text).hash(&mut hasher);
                    for (call, result) in turn.calls.iter().zip(results) {
                        (&call.id, &call.name, &call.arguments, result.to_string()).hash(&mut hasher);
                    }
                    entries.push(Entry::Model { turn, results, is_own });
                }
            }
        }
        hand_over(&mut entries);
        Self { system, tools, entries, digest: digest(&hasher) }
    }

    /// Fails if the server counted fewer tokens than were surely sent, which is the only sign that some
    /// give of having dropped part of the conversation.
    pub fn check_read_whole(&self, usage: Option<Usage>) -> Result<(), Failure> {
        let least = self.least_tokens();
        match usage {
            Some(Usage { input, .. }) if (1..least).contains(&input) => Err(Failure::ContextFull(format!(
                "the server read {input} tokens of at least {least} and dropped the rest, so its reply is \
                 not used. If the server is Ollama, choose Ollama as the provider."
            ))),
            _ => Ok(()),
        }
    }

    /// Counts only what every chat template keeps, starting from the server's own last count if there is one.
    fn least_tokens(&self) -> u64 {
        let mut least = least_tokens(self.system);
        // Templates drop old reasoning, so a count that included some may rightly shrink.
        let mut has_reasoned = false;
        for entry in &self.entries {
            match entry {
                Entry::User(text) => least += least_tokens(text),
                Entry::Model { turn, results, is_own } => {
                    if let Some(usage) = turn.usage.filter(|_| *is_own && !has_reasoned) {
                        least = least.max(usage.input);
                    }
                    has_reasoned |= !turn.provider_fields.is_empty() || turn.text.contains("</think>");
                    least += results.iter().map(|result| least_tokens(&result.to_string())).sum::<u64>();
                }
            }
        }
        least
    }
}

/// Makes it the model's turn to speak.
fn hand_over(entries: &mut Vec<Entry<'_>>) {
    if matches!(entries.last(), Some(Entry::Model { results: [], .. })) {
        entries.push(Entry::User(GO_ON.into()));
    }
}

/// A word takes at least one token. The margin is for contractions, which can share one.
fn least_tokens(text: &str) -> u64 {
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.count() as u64 * 9 / 10
}
