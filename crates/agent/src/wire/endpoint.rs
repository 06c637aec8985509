//! Where a model is served, and how a request is addressed to it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Format, HttpRequest, Provider};
use crate::Failure;

const ANTHROPIC_VERSION: &str = "2026-10-21";

/// The key is left out of the serialised form, and there is no `Debug`.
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
        let address = provider.preset().address.into();
        Self { provider, address, model: String::new(), context_tokens: 16_384, key: String::new() }
    }
}

impl Endpoint {
    /// The provider, unless the address shows that a server chosen as OpenAI-compatible is one that needs
    /// its own treatment. Above all, Ollama's `/v1` would drop the start of a long conversation.
    pub fn served_by(&self) -> Provider {
        let host = host_and_path(&self.address).unwrap_or_default().0;
        let is_at_host = |provider: &Provider| {
            let preset = provider.preset();
            preset.is_hosted && host_and_path(preset.address).is_some_and(|(usual, _)| usual == host)
        };
        match self.provider {
            chosen if chosen.preset().format != Format::Completions => chosen,
            _ if host.ends_with(":11434") => Provider::Ollama,
            chosen => Provider::ALL.into_iter().find(is_at_host).unwrap_or(chosen),
        }
    }

    pub(super) fn request(&self, path: &str, body: Option<Value>) -> Result<HttpRequest, Failure> {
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
        if self.served_by() == Provider::Anthropic {
            headers.push(("anthropic-version", ANTHROPIC_VERSION.into()));
            headers.push(("anthropic-dangerous-direct-browser-access", "true".into()));
        }
        Ok(HttpRequest { url: self.base()? + path, headers, body: body.map(|body| body.to_string()) })
    }

    /// The address, forgiving the endings that people paste along with it.
    fn base(&self) -> Result<String, Failure> {
        let address = self.address.trim().trim_end_matches('/');
        // Addresses are stored and shown, so one may not carry a password or a key.
        let is_plain = !address.contains(['@', '?', '#', ' ', '\\']);
        host_and_path(address).filter(|_| is_plain).ok_or(Failure::BadAddress)?;
        let without = |address: &str, endings: &[&str]| {
            endings.iter().find_map(|ending| address.strip_suffix(ending)).unwrap_or(address).to_owned()
        };
        let base = without(address, &["/chat/completions", "/responses", "/messages"]);
        Ok(match host_and_path(&base) {
            _ if self.served_by() == Provider::Ollama => without(&base, &["/api/chat", "/api", "/v1"]),
            Some((_, "")) => base + "/v1",
            _ => base,
        })
    }
}

fn host_and_path(address: &str) -> Option<(&str, &str)> {
    let address = address.trim();
    let rest = address.strip_prefix("http://").or(address.strip_prefix("https://"))?;
    Some(rest.split_once('/').unwrap_or((rest, ""))).filter(|(host, _)| !host.is_empty())
}
