//! One exchange with the user's model.

use leptos::prelude::*;
use yates_agent::{Failure, Prompt, Turn};

use super::http::Browser;
use super::session::Session;

impl Session {
    /// `on_text` is shown the reply's text so far.
    pub async fn model_turn(self, prompt: Prompt<'_>, on_text: impl FnMut(&str)) -> Result<Turn, Failure> {
        let endpoint = self.endpoint.get_untracked();
        self.begin(format!("Waiting for {}", endpoint.model));
        endpoint.chat(&Browser { session: self, provider: endpoint.served_by() }, prompt, on_text).await
    }
}
