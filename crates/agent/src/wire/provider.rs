//! The servers that people use, and how they differ.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    #[default]
    Ollama,
    LlamaCpp,
    LmStudio,
    Vllm,
    OpenRouter,
    Gemini,
    OpenAi,
    Anthropic,
    /// Any other server that imitates OpenAI's chat completions.
    OpenAiCompatible,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    /// Ollama's own API: unlike its `/v1`, it can set the context and refuse to truncate.
    Ollama,
    Completions,
    /// OpenAI's current models take tools only here.
    Responses,
    Anthropic,
}

pub struct Preset {
    /// As it is typed on the command line.
    pub name: &'static str,
    pub title: &'static str,
    /// Empty if there is no usual one.
    pub address: &'static str,
    /// Whether it is a company's service, which needs a key.
    pub is_hosted: bool,
    pub(super) format: Format,
}

impl Provider {
    pub const ALL: [Self; 9] = [
        Self::Ollama,
        Self::LlamaCpp,
        Self::LmStudio,
        Self::Vllm,
        Self::OpenRouter,
        Self::Gemini,
        Self::OpenAi,
        Self::Anthropic,
        Self::OpenAiCompatible,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|provider| provider.preset().name == name)
    }

    pub fn preset(self) -> Preset {
        use Format::Completions;
        let (name, title, address, format) = match self {
            Self::Ollama => ("ollama", "Ollama", "http://127.0.0.1:11434", Format::Ollama),
            Self::LlamaCpp => ("llama.cpp", "llama.cpp", "http://127.0.0.1:8080/v1", Completions),
            Self::LmStudio => ("lm-studio", "LM Studio", "http://127.0.0.1:1234/v1", Completions),
            Self::Vllm => ("vllm", "vLLM", "http://127.0.0.1:8000/v1", Completions),
            Self::OpenRouter => ("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", Completions),
            Self::Gemini => {
                ("gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", Completions)
            }
            Self::OpenAi => ("openai", "OpenAI", "https://api.openai.com/v1", Format::Responses),
            Self::Anthropic => ("anthropic", "Anthropic", "https://api.anthropic.com/v1", Format::Anthropic),
            Self::OpenAiCompatible => ("other", "Other (OpenAI-compatible)", "", Completions),
        };
        Preset { name, title, address, is_hosted: address.starts_with("https"), format }
    }

    /// How to make the server accept a page's requests.
    pub(crate) fn cors_fix(self) -> &'static str {
        match self {
            Self::Ollama => {
                "Set `OLLAMA_ORIGINS` to this page's origin, with no slash at the end, and restart Ollama."
            }
            Self::LmStudio => {
                "Turn on CORS in LM Studio's server settings, or run `lms server start --cors`."
            }
            Self::Vllm => "Add this page's origin to vLLM's `--allowed-origins`.",
            Self::LlamaCpp | Self::OpenAiCompatible => {
                "Allow this page's origin in the CORS settings of the server, or of any proxy in front of it."
            }
            Self::OpenRouter | Self::Gemini | Self::OpenAi | Self::Anthropic => {
                "A service's refusal of a key can look like this, so check the key. If it is right, the \
                 service may take no requests from browsers for your account: use `yates ask` instead."
            }
        }
    }
}
