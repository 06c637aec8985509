//! Why a question got no complete answer.

use crate::MOST_TURNS;

/// `Display` gives the cause and [`Failure::fix`] the way out. The conversation can always go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("“{0}” is not a web address.")]
    BadAddress(String),
    #[error("The key holds a character that cannot be sent.")]
    BadKey,
    #[error("Nothing answered at {0}.")]
    Unreachable(String),
    #[error("The server refused the request ({status}): {message}")]
    Refused { status: u16, message: String },
    #[error("The conversation no longer fits in the model's context: {0}")]
    ContextFull(String),
    #[error("The model failed part-way through its reply: {0}")]
    Interrupted(String),
    #[error("The server's reply is not in this provider's format.")]
    Unreadable,
    #[error("The model ran out of room before it finished its reply.")]
    CutOff,
    #[error("The model's reply was empty.")]
    Empty,
    #[error("The model writes its tool calls as text, so they cannot be run.")]
    CallInText,
    #[error("The model was still calling tools after {MOST_TURNS} turns.")]
    TurnLimit,
}

impl Failure {
    pub fn fix(&self) -> &'static str {
        match self {
            Self::BadAddress(_) => "Give the whole address, starting with http:// or https://.",
            Self::BadKey => "Copy the key again, without quotes or spaces.",
            Self::Unreachable(_) => {
                "Check that the server is running, that it accepts requests from this page (CORS; for \
                 Ollama, OLLAMA_ORIGINS), and that the browser lets this page reach your local network."
            }
            Self::Refused { status: 401 | 403, .. } => "Check the key in the model settings.",
            Self::Refused { status: 404, .. } => "Check the address and the model's name in the settings.",
            Self::Refused { status: 402 | 429, .. } => "Wait a moment, or check the account's credit.",
            Self::Refused { status: 500.., .. } | Self::Interrupted(_) => {
                "Try again. If it happens again, the server's log should say why."
            }
            Self::Refused { .. } | Self::Empty | Self::CallInText => {
                "Try again, or choose a model that supports tool calls."
            }
            Self::Unreadable => "Check that the provider and the address in the settings go together.",
            Self::ContextFull(_) | Self::CutOff => {
                "Start a new conversation, which keeps your results, or give the model a larger context."
            }
            Self::TurnLimit => "Let it go on, or ask a narrower question.",
        }
    }
}
