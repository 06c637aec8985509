//! The agent: a loop in which a language model picks tools, and the wire formats of its providers.
//! The host makes the requests and runs the tools, so nothing here touches a network or a table.

mod answer;
mod conversation;
mod failure;
mod role;
mod run;
mod trace;
mod wire;

pub use conversation::{Conversation, Message, Prompt, RequestedCall, Said, Turn, Usage, is_call_in_text};
pub use failure::Failure;
pub use role::Role;
pub use run::{Agent, Host, MOST_TURNS};
pub use trace::Tracer;
pub use wire::{Body, Endpoint, HttpRequest, HttpResponse, Model, Network, Preset, Provider, is_loopback};
