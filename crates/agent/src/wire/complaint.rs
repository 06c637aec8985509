//! What a server means by an error. Few give a code for it, so this goes by their words.

use std::time::Duration;

use futures::TryStreamExt;
use serde_json::Value;

use super::HttpResponse;
use crate::Failure;

const CONTEXT_FULL: &[&str] = &[
    "context length",
    "context_length",
    "context size",
    "context window",
    "prompt is too long",
    "maximum number of tokens",
];

/// The last names a quota of Gemini's that lasts until midnight.
const NO_CREDIT: &[&str] =
    &["insufficient_quota", "enforced_spend_limit_reached", "billing_error", "credit balance", "perday"];

const NO_TOOLS: &[&str] =
    &["support tool", "function calling is not enabled", "--enable-auto-tool-choice", "--jinja"];

const NO_SUCH_MODEL: &[&str] = &["not found", "not_found", "not exist", "not a valid model", "invalid model"];

pub(super) struct Complaint {
    pub failure: Failure,
    /// How long the server asks to be left alone.
    pub asked_wait: Option<Duration>,
}

impl Complaint {
    pub async fn read(response: HttpResponse) -> Self {
        let number = |name| response.header(name)?.parse::<f64>().ok();
        let in_header = number("retry-after-ms").map(|wait| wait / 1000.0).or(number("retry-after"));
        let status = response.status;
        let bytes = response.body.try_concat().await.unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let reply: Value = serde_json::from_str(&text).unwrap_or_default();
        // Gemini wraps its errors in a list.
        let reply = reply.get(0).unwrap_or(&reply);
        let mut details = reply["error"]["details"].as_array().into_iter().flatten();
        let in_body =
            details.find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s')?.parse().ok());
        let asked_wait = in_header.or(in_body).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());

        let message = match (message_in(reply), text.trim()) {
            (Some(message), _) => message,
            (None, text) if text.is_empty() || text.starts_with('<') => "it gave no reason.",
            (None, text) => text,
        };
        let says = |signs| says(&text, signs);
        let failure = match (status, message.to_owned()) {
            (401, message) => Failure::KeyRefused(message),
            (400 | 403, message) if says(&["api key", "authorization header"]) => {
                Failure::KeyRefused(message)
            }
            (_, message) if says(NO_CREDIT) || (status == 402 && asked_wait.is_none()) => {
                Failure::NoCredit(message)
            }
            (_, message) if status != 429 && says(CONTEXT_FULL) => Failure::ContextFull(message),
            (_, message) if says(NO_TOOLS) => Failure::NoTools(message),
            (400 | 404, message) if self::says(&message, &["model"]) && says(NO_SUCH_MODEL) => {
                Failure::UnknownModel(message)
            }
            (402 | 408 | 409 | 429 | 500 | 502.., message) => Failure::Busy { status, message },
            (_, message) => Failure::Refused { status, message },
        };
        Self { failure, asked_wait }
    }
}

/// The meaning of an error that came inside a stream, after a status of 200.
pub(super) fn in_stream(piece: &Value) -> Failure {
    let (text, message) = (piece.to_string(), message_in(piece).unwrap_or("it gave no reason.").to_owned());
    if says(&text, CONTEXT_FULL) {
        Failure::ContextFull(message)
    } else if says(&text, NO_CREDIT) {
        Failure::NoCredit(message)
    } else {
        Failure::Interrupted(message)
    }
}

fn message_in(reply: &Value) -> Option<&str> {
    ["/error", "/error/message", "/message", "/detail"]
        .iter()
        .find_map(|place| reply.pointer(place)?.as_str())
}

fn says(text: &str, signs: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    signs.iter().any(|sign| text.contains(sign))
}
