//! Requests to a model's server, and the reading of its replies.

mod ollama;
mod openai;
mod reply;

use std::io;

use futures::{Stream, TryStreamExt};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use yates_protocol::ToolSpec;

use self::reply::{accepted, string};
use crate::{Failure, Message, Prompt, RequestedCall, Turn};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    /// Ollama's own API: unlike its `/v1`, it can set the context and refuse to truncate.
    #[default]
    Ollama,
    OpenAiCompatible,
}

impl Provider {
    pub fn usual_address(self) -> &'static str {
        match self {
            Self::Ollama => "http://127.0.0.1:11434",
            Self::OpenAiCompatible => "http://127.0.0.1:8080/v1",
        }
    }
}

/// Where a model is served. The key is left out of the serialised form, and there is no `Debug`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    pub provider: Provider,
    pub address: String,
    pub model: String,
    /// For Ollama, whose default of 4,096 is too small for the tools and their results.
    pub context_tokens: u32,
    #[serde(skip)]
    pub key: String,
}

impl Default for Endpoint {
    fn default() -> Self {
        let provider = Provider::default();
        let address = provider.usual_address().into();
        Self { provider, address, model: String::new(), context_tokens: 16_384, key: String::new() }
    }
}

/// A POST if it has a body, else a GET.
#[derive(Clone, PartialEq, Eq)]
pub struct HttpRequest {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<String>,
}

impl Endpoint {
    /// # Errors
    /// If the address or the key cannot be sent.
    pub fn chat_request(&self, prompt: Prompt<'_>) -> Result<HttpRequest, Failure> {
        let mut body = json!({"model": self.model.trim(), "stream": true, "messages": self.messages(prompt)});
        if !prompt.tools.is_empty() {
            body["tools"] = prompt.tools.iter().map(tool).collect();
        }
        match self.provider {
            Provider::Ollama => {
                body["options"] = json!({"num_ctx": self.context_tokens});
                body["truncate"] = false.into();
                self.request("/api/chat", Some(body))
            }
            Provider::OpenAiCompatible => self.request("/chat/completions", Some(body)),
        }
    }

    /// Reads the streamed reply to [`Self::chat_request`], showing `on_text` the text so far.
    ///
    /// # Errors
    /// If the server refuses, reports an error, or stops before the reply is finished.
    pub async fn read_turn(
        &self,
        status: u16,
        body: impl Stream<Item = io::Result<Vec<u8>>> + Unpin,
        on_text: impl FnMut(&str),
    ) -> Result<Turn, Failure> {
        let body = accepted(status, body).await?;
        let turn = match self.provider {
            Provider::Ollama => ollama::read(body, on_text).await?,
            Provider::OpenAiCompatible => openai::read(body, on_text).await?,
        };
        Ok(Turn { author: self.author(), ..turn })
    }

    /// # Errors
    /// If the address or the key cannot be sent.
    pub fn models_request(&self) -> Result<HttpRequest, Failure> {
        self.request(if self.provider == Provider::Ollama { "/api/tags" } else { "/models" }, None)
    }

    /// Reads the reply to [`Self::models_request`].
    ///
    /// # Errors
    /// If the server refuses, or sends something other than a list of models.
    pub async fn read_models(
        &self,
        status: u16,
        body: impl Stream<Item = io::Result<Vec<u8>>> + Unpin,
    ) -> Result<Vec<String>, Failure> {
        let bytes = accepted(status, body).await?.try_concat().await.map_err(|_| Failure::Unreadable)?;
        let reply: Value = serde_json::from_slice(&bytes).map_err(|_| Failure::Unreadable)?;
        let (list, name) =
            if self.provider == Provider::Ollama { ("models", "name") } else { ("data", "id") };
        let models = reply[list].as_array().ok_or(Failure::Unreadable)?;
        Ok(models.iter().filter_map(|model| model[name].as_str().map(String::from)).collect())
    }

    fn request(&self, path: &str, body: Option<Value>) -> Result<HttpRequest, Failure> {
        // Any further header fails the CORS preflight of some provider.
        let mut headers = Vec::new();
        if body.is_some() {
            headers.push(("Content-Type", "application/json".into()));
        }
        match self.key.trim() {
            "" => {}
            key if key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                headers.push(("Authorization", format!("Bearer {key}")));
            }
            _ => return Err(Failure::BadKey),
        }
        Ok(HttpRequest { url: self.base()? + path, headers, body: body.map(|body| body.to_string()) })
    }

    /// The address, forgiving the endings that people paste along with it.
    fn base(&self) -> Result<String, Failure> {
        let address = self.address.trim().trim_end_matches('/');
        let after_scheme = address.strip_prefix("http://").or(address.strip_prefix("https://"));
        let after_scheme = after_scheme.ok_or_else(|| Failure::BadAddress(self.address.clone()))?;
        let without = |endings: &[&str]| {
            endings.iter().find_map(|ending| address.strip_suffix(ending)).unwrap_or(address).to_owned()
        };
        Ok(match self.provider {
            Provider::Ollama => without(&["/api/chat", "/api", "/v1"]),
            Provider::OpenAiCompatible if after_scheme.contains('/') => without(&["/chat/completions"]),
            Provider::OpenAiCompatible => format!("{address}/v1"),
        })
    }

    fn author(&self) -> String {
        format!("{} at {}", self.model, self.address)
    }

    fn messages(&self, Prompt { system, conversation, .. }: Prompt<'_>) -> Vec<Value> {
        let mut sent = vec![json!({"role": "system", "content": system})];
        for message in conversation.messages() {
            match message {
                // Some chat templates refuse two user messages in a row.
                Message::User(text) => match sent.last_mut().filter(|last| last["role"] == "user") {
                    Some(last) => last["content"] = format!("{}\n\n{text}", string(&last["content"])).into(),
                    None => sent.push(json!({"role": "user", "content": text})),
                },
                Message::Model { turn, results } => {
                    sent.push(self.model_message(turn));
                    sent.extend(
                        turn.calls.iter().zip(results).map(|(call, result)| self.result(call, result)),
                    );
                }
            }
        }
        sent
    }

    fn model_message(&self, turn: &Turn) -> Value {
        let is_own = turn.author == self.author();
        let with_fields = |mut object: Value, fields: &Map<String, Value>| {
            for (name, value) in fields.iter().filter(|_| is_own) {
                object[name] = value.clone();
            }
            object
        };
        let calls = turn.calls.iter().map(|call| {
            let arguments = match self.provider {
                Provider::Ollama => call.replayed_arguments(),
                Provider::OpenAiCompatible => call.replayed_arguments().to_string().into(),
            };
            let function = json!({"name": call.name, "arguments": arguments});
            with_fields(
                json!({"id": call.id, "type": "function", "function": function}),
                &call.provider_fields,
            )
        });
        let mut message = json!({"role": "assistant", "content": turn.text});
        if !turn.calls.is_empty() {
            message["tool_calls"] = calls.collect();
        }
        with_fields(message, &turn.provider_fields)
    }

    fn result(&self, call: &RequestedCall, result: &Value) -> Value {
        let mut message = json!({"role": "tool", "tool_call_id": call.id, "content": result.to_string()});
        if self.provider == Provider::Ollama {
            message["tool_name"] = call.name.as_str().into();
        }
        message
    }
}

fn tool(spec: &ToolSpec) -> Value {
    let parameters = spec.portable_parameters();
    let function = json!({"name": spec.name, "description": spec.description, "parameters": parameters});
    json!({"type": "function", "function": function})
}
