//! The agent: a loop in which a language model picks tools, and the wire formats of its providers.
//! The host makes the requests and runs the tools, so nothing here touches a network or a table.

mod conversation;
mod failure;
mod run;
mod toolbox;
mod wire;

pub use conversation::{Conversation, Message, Prompt, RequestedCall, Turn, Usage, is_call_in_text};
pub use failure::Failure;
pub use run::{MOST_TURNS, run};
pub use wire::{Body, Endpoint, HttpRequest, HttpResponse, Model, Network, Preset, Provider, is_loopback};

/// The system prompt. It holds no changing state, so providers can cache it.
pub const PROMPT: &str = include_str!("../prompts/analyst.md");
