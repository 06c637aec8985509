//! Questions about the server itself: which models it has, and whether the chosen one will do.

use futures::TryStreamExt;
use serde_json::{Value, json};
use yates_protocol::ToolSpec;

use super::reply::items;
use super::{Endpoint, Network, Provider};
use crate::{Conversation, Failure, Prompt, is_call_in_text};

/// The prompt and tools take about half of this.
const LEAST_USEFUL_CONTEXT: u64 = 8192;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    pub name: String,
    /// If the list says.
    pub context_tokens: Option<u64>,
}

impl Endpoint {
    /// The server's models, but for any that it says take no tools.
    ///
    /// # Errors
    /// If the server refuses, or sends something other than a list of models.
    pub async fn models(&self, network: &impl Network) -> Result<Vec<Model>, Failure> {
        let (path, list, name) = match self.served_by() {
            Provider::Ollama => ("/api/tags", "models", "name"),
            Provider::Anthropic => ("/models?limit=1000", "data", "id"),
            _ => ("/models", "data", "id"),
        };
        let body = self.accepted(network, &self.request(path, None)?, &[]).await?;
        let bytes = body.try_concat().await.map_err(|_| Failure::Unreadable)?;
        let reply: Value = serde_json::from_slice(&bytes).map_err(|_| Failure::Unreadable)?;
        let prefix = if self.served_by() == Provider::Gemini { "models/" } else { "" };
        let model = |entry: &Value| {
            let parameters = items(&entry["supported_parameters"]);
            let takes_tools = parameters.is_empty() || parameters.iter().any(|name| name == "tools");
            let name = entry[name].as_str().filter(|_| takes_tools)?;
            let places = ["/meta/n_ctx", "/max_model_len", "/context_length", "/max_input_tokens"];
            let context_tokens = places.iter().find_map(|place| entry.pointer(place)?.as_u64());
            Some(Model { name: name.strip_prefix(prefix).unwrap_or(name).into(), context_tokens })
        };
        // An Ollama with no models gives `null` on one of its routes.
        Ok(items(reply.get(list).ok_or(Failure::Unreadable)?).iter().filter_map(model).collect())
    }

    /// Has the model call a made-up tool, sending nothing of the user's. Returns any cautions.
    ///
    /// # Errors
    /// The first thing that stands in the way.
    pub async fn test(&self, network: &impl Network) -> Result<Vec<String>, Failure> {
        // The list comes first, as some services' refusals of a chat cannot be read from a page.
        let models = match self.models(network).await {
            // Not every server has one.
            Err(Failure::Refused { .. } | Failure::UnknownModel(_) | Failure::Unreadable) => Vec::new(),
            listed => listed?,
        };
        let name = self.model.trim();
        if name.is_empty() {
            return Err(Failure::UnknownModel("none is chosen.".into()));
        }
        let mut conversation = Conversation::default();
        conversation.ask("What is the mean of the column `height`? Call the tool.");
        let prompt =
            Prompt { system: "Answer by calling a tool.", tools: &[mean()], conversation: &conversation };
        let turn = self.exchange(network, prompt, &mut |_| {}, &[]).await?;
        if is_call_in_text(&turn.text) && turn.calls.is_empty() {
            return Err(Failure::CallInText);
        } else if turn.calls.is_empty() {
            return Err(Failure::NoTools("asked to call one, it did not.".into()));
        }

        let mut cautions = Vec::new();
        let listed =
            models.iter().find(|model| model.name.trim_end_matches(":latest") == name || model.name == name);
        if listed.is_none() && !models.is_empty() {
            cautions.push(format!("The server does not list “{name}”, so another model may have answered."));
        }
        let context = match self.served_by() {
            Provider::Ollama => Some(self.context_tokens.into()),
            _ => listed.and_then(|model| model.context_tokens),
        };
        if let Some(tokens) = context.filter(|tokens| (1..LEAST_USEFUL_CONTEXT).contains(tokens)) {
            cautions.push(format!(
                "Its context is only {tokens} tokens. Raise it to {LEAST_USEFUL_CONTEXT} or more."
            ));
        }
        Ok(cautions)
    }
}

fn mean() -> ToolSpec {
    let column = json!({"type": "string", "enum": ["height", "weight"]});
    ToolSpec {
        name: "mean".into(),
        title: String::new(),
        group: String::new(),
        description: "The mean of a column.".into(),
        parameters: json!({"type": "object", "properties": {"column": column}, "required": ["column"]}),
    }
}
