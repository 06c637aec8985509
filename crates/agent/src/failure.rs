//! Why a question got no complete answer.

use crate::{MOST_TURNS, Provider};

const MOST_QUOTED_CHARS: usize = 300;

/// A key that is shorter is a stand-in, and would match ordinary words.
const LEAST_SECRET_CHARS: usize = 6;

/// `Display` gives the cause and [`Failure::fix`] the way out. The conversation can always go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("The address is not a plain web address.")]
    BadAddress,
    #[error("The key holds a character that cannot be sent.")]
    BadKey,
    #[error("Nothing answered at {0}.")]
    Unreachable(String),
    #[error("The server is running, but does not accept requests from this page's origin, `{page}` (CORS).")]
    Cors { page: String, provider: Provider },
    #[error("The browser does not let this page reach {0}, which is on your computer or local network.")]
    PermissionDenied(String),
    #[error("The server points to another address, and nothing was sent there.")]
    Redirected,
    #[error("The server did not accept the key: {0}")]
    KeyRefused(String),
    #[error("The account is out of credit or quota: {0}")]
    NoCredit(String),
    #[error("The server has no such model: {0}")]
    UnknownModel(String),
    #[error("The model does not call tools: {0}")]
    NoTools(String),
    /// The only failure that is worth trying again unchanged.
    #[error("The server is busy or failing ({status}): {message}")]
    Busy { status: u16, message: String },
    #[error("The server refused the request ({status}): {message}")]
    Refused { status: u16, message: String },
    #[error("The conversation no longer fits in the model's context: {0}")]
    ContextFull(String),
    #[error("The model failed part-way through its reply: {0}")]
    Interrupted(String),
    #[error("The provider's content filter stopped the reply.")]
    Declined,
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
    #[error("This conversation may hold rows, which are no longer allowed, so it was not sent.")]
    HoldsRows,
}

impl Failure {
    pub fn fix(&self) -> &'static str {
        match self {
            Self::BadAddress => {
                "Give the whole address, starting with http:// or https://, with no key, password or `?` in it."
            }
            Self::BadKey => "Copy the key again, without quotes or spaces.",
            Self::Unreachable(_) => "Start the server, or check its address and your connection.",
            Self::Cors { provider, .. } => provider.cors_fix(),
            Self::PermissionDenied(_) => {
                "Click the icon at the left of the address bar, and allow this site to reach your local \
                 network and apps on this device."
            }
            Self::Redirected => "Give the address that it points to, which often starts with https://.",
            Self::KeyRefused(_) => "Check the key, and that it is for this provider.",
            Self::NoCredit(_) => "Add credit, wait for the quota to renew, or choose another provider.",
            Self::UnknownModel(_) => {
                "Choose one from the server's list. For Ollama, `ollama pull` fetches a model."
            }
            Self::NoTools(_) | Self::CallInText => {
                "Choose a model that supports tool calls. llama.cpp also needs a chat template with tools, and \
                 vLLM needs `--enable-auto-tool-choice` and a `--tool-call-parser`."
            }
            Self::Busy { status: ..500, .. } => "Wait a minute, then try again.",
            Self::Busy { .. } | Self::Interrupted(_) => {
                "Try again. If it happens again, the server's log should say why."
            }
            Self::Refused { status: 403, .. } => "Check the key, and that it may use this model.",
            Self::Refused { status: 404 | 405, .. } | Self::Unreadable => {
                "Check that the provider and the address go together."
            }
            Self::Refused { .. } | Self::Empty => "Try again, or choose another model.",
            Self::Declined => "Ask in other words, or choose another model.",
            Self::ContextFull(_) | Self::CutOff => {
                "Start a new conversation, which keeps your results, or give the model a larger context."
            }
            Self::HoldsRows => "Start a new conversation, which keeps your results, or allow rows again.",
            Self::TurnLimit => "Let it go on, or ask a narrower question.",
        }
    }

    /// Shortens the server's own words, and takes out the key, which some servers quote.
    pub(crate) fn fit_to_show(mut self, key: &str) -> Self {
        if let Self::KeyRefused(message)
        | Self::NoCredit(message)
        | Self::UnknownModel(message)
        | Self::NoTools(message)
        | Self::Busy { message, .. }
        | Self::Refused { message, .. }
        | Self::ContextFull(message)
        | Self::Interrupted(message) = &mut self
        {
            if key.trim().len() >= LEAST_SECRET_CHARS {
                *message = message.replace(key.trim(), "[key]");
            }
            *message = message.trim().chars().take(MOST_QUOTED_CHARS).collect();
        }
        self
    }
}
