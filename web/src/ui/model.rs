//! One exchange with the user's model, and the line that accounts for them all.

use leptos::prelude::*;
use serde::Deserialize;
use yates_agent::{Conversation, Failure, Message, Prompt, Provider, Turn, Usage};
use yates_protocol::format::count;

use super::http::Browser;
use super::session::{Dialog, Session};
use super::widgets::button;

impl Session {
    /// `on_text` is shown the reply's text so far.
    pub async fn model_turn(self, prompt: Prompt<'_>, on_text: impl FnMut(&str)) -> Result<Turn, Failure> {
        let endpoint = self.endpoint.get_untracked();
        self.begin(format!("Waiting for {}", endpoint.model));
        endpoint.chat(&Browser::to(self, &endpoint), prompt, on_text).await
    }
}

/// The conversation's tokens, and the way to what was sent.
pub fn traffic(session: Session) -> AnyView {
    let tokens = move || {
        let conversation =
            Conversation::deserialize(&session.project.read().conversation["conversation"]).ok()?;
        let counts: Vec<Usage> = (conversation.messages().iter())
            .filter_map(|message| if let Message::Model { turn, .. } = message { turn.usage } else { None })
            .collect();
        let last = counts.last()?;
        let total =
            |of: fn(&Usage) -> u64| count(counts.iter().map(of).fold(0, u64::saturating_add) as usize);
        let mut text =
            format!("Tokens: {} in, {} out", total(|usage| usage.input), total(|usage| usage.output));
        let endpoint = session.endpoint.read();
        if endpoint.served_by() == Provider::Ollama {
            let share = (last.input as f64 + last.output as f64) / f64::from(endpoint.context_tokens);
            text += &format!("; context {:.0}% full", 100.0 * share);
        }
        Some(view! { <span class="tokens">{text}</span> })
    };
    view! { {tokens} {button("link", "What was sent", move || session.show(Dialog::Sent))} }.into_any()
}
