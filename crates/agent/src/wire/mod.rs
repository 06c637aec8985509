//! Requests to a model's server, and the reading of its replies.

mod anthropic;
mod check;
mod complaint;
mod completions;
mod endpoint;
mod history;
mod network;
mod ollama;
mod provider;
mod reply;
mod responses;

use std::time::Duration;

pub use self::check::Model;
use self::complaint::Complaint;
pub use self::endpoint::Endpoint;
use self::history::History;
pub use self::network::{Body, HttpRequest, HttpResponse, Network, is_loopback};
use self::provider::Format;
pub use self::provider::{Preset, Provider};
use crate::{Failure, Prompt, Turn};

/// The waits before each further try, unless the server names its own.
const BACKOFF_SECONDS: [u64; 4] = [1, 3, 8, 20];

/// A server that asks for more patience than this is reported, and not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(90);

impl Endpoint {
    /// One turn of the model. `on_text` is shown the reply's text so far. To cancel, drop the future.
    ///
    /// # Errors
    /// If the server refuses or stays busy, stops before the reply is finished, or read only part of the prompt.
    pub async fn chat(
        &self,
        network: &impl Network,
        prompt: Prompt<'_>,
        mut on_text: impl FnMut(&str),
    ) -> Result<Turn, Failure> {
        self.exchange(network, prompt, &mut on_text, &BACKOFF_SECONDS).await
    }

    async fn exchange(
        &self,
        network: &impl Network,
        prompt: Prompt<'_>,
        on_text: &mut dyn FnMut(&str),
        backoff: &[u64],
    ) -> Result<Turn, Failure> {
        let history = History::new(self, prompt);
        let format = self.served_by().preset().format;
        let (path, mut body) = match format {
            Format::Ollama => ("/api/chat", ollama::body(&history, self.context_tokens)),
            Format::Completions => ("/chat/completions", completions::body(&history, self.served_by())),
            Format::Responses => ("/responses", responses::body(&history)),
            Format::Anthropic => ("/messages", anthropic::body(&history)),
        };
        body["model"] = self.model.trim().into();
        body["stream"] = true.into();
        if prompt.tools.is_empty() {
            body.as_object_mut().map(|fields| fields.shift_remove("tools"));
        }
        let body = self.accepted(network, &self.request(path, Some(body))?, backoff).await?;
        let turn = match format {
            Format::Ollama => ollama::read(body, on_text).await,
            Format::Completions => completions::read(body, on_text).await,
            Format::Responses => responses::read(body, on_text).await,
            Format::Anthropic => anthropic::read(body, on_text).await,
        };
        let turn = turn.map_err(|failure| failure.fit_to_show(&self.key))?;
        // Only servers that people run themselves cut a prompt short in silence.
        if !self.served_by().preset().is_hosted {
            history.check_read_whole(turn.usage)?;
        }
        Ok(Turn { prefix: history.digest, ..turn })
    }

    /// The body of the first successful response, trying again after each of `backoff` while that may help.
    async fn accepted(
        &self,
        network: &impl Network,
        request: &HttpRequest,
        backoff: &[u64],
    ) -> Result<Body, Failure> {
        let mut backoff = backoff.iter().copied().map(Duration::from_secs);
        loop {
            let response = network.send(request).await?;
            match response.status {
                200..300 if response.header("content-type").is_some_and(|kind| kind.contains("html")) => {
                    return Err(Failure::Unreadable);
                }
                200..300 => return Ok(response.body),
                // A browser hides a redirect behind status 0.
                0 | 300..400 => return Err(Failure::Redirected),
                _ => {}
            }
            let Complaint { failure, asked_wait } = Complaint::read(response).await;
            let failure = failure.fit_to_show(&self.key);
            match backoff.next().map(|own| asked_wait.unwrap_or(own)) {
                Some(wait) if matches!(failure, Failure::Busy { .. }) && wait <= LONGEST_WAIT => {
                    network.wait(wait, &failure).await;
                }
                _ => return Err(failure),
            }
        }
    }
}
