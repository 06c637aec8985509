//! Every recorded response, split at every byte.

use futures::executor::block_on;
use yates_agent::Provider::{LlamaCpp, Ollama, OpenAiCompatible};
use yates_agent::{Failure, Provider, Turn, Usage};

use crate::server::{CAPTURES, Chat, Reply, Server, endpoint};

const PARIS: &str = "What is the capital of France?";

fn provider(capture: &str) -> Provider {
    match capture {
        _ if capture.starts_with("llama") => LlamaCpp,
        _ if capture.starts_with("ollama-v1") => OpenAiCompatible,
        _ => Ollama,
    }
}

/// The reply to a short question, or to as long a conversation as overflowed when it was recorded.
pub fn replay(capture: &str) -> Result<Turn, Failure> {
    let mut chat = Chat::new(provider(capture));
    if capture.ends_with("overflow-one-message") {
        chat.ask(&"one two three four five ".repeat(60));
    } else if capture.contains("overflow") {
        chat.ask(&"one two three four five ".repeat(1000));
        chat.add(Turn { text: "OK".into(), ..Turn::default() });
    }
    chat.ask(PARIS);
    chat.read(Reply::captured(capture))
}

fn outcome(capture: &str) -> String {
    if capture.ends_with("models") || capture.ends_with("tags") {
        let list = |reply| block_on(endpoint(provider(capture)).models(&Server::new([reply]))).unwrap();
        let reply = Reply::captured(capture);
        let models = list(reply.clone());
        assert!(reply.splits().all(|split| list(split) == models));
        return models.iter().map(|model| format!("{} {:?}", model.name, model.context_tokens)).collect();
    }
    match replay(capture) {
        Ok(Turn { text, calls, cut_off, usage, .. }) => {
            let calls: String =
                calls.iter().map(|call| format!("{}({})", call.name, call.arguments)).collect();
            let Usage { input, output } = usage.unwrap();
            format!("{input}+{output} {text}{calls}{}", if cut_off { " [cut off]" } else { "" })
        }
        Err(failure) => format!("{failure:?}"),
    }
}

/// How the description of each capture's outcome starts.
const OUTCOMES: &[(&str, &str)] = &[
    ("llama-models", "smol Some(1024)"),
    ("llama-overflow", r#"ContextFull("request (5010 tokens) exceeds"#),
    ("llama-text", "16+7 The capital of France is Paris. [cut off]"),
    ("llama-tool-call", r#"180+31 mean({"column": "age"})"#),
    ("llama-tool-call-cut-off", r#"180+21 mean({"column":) [cut off]"#),
    ("llama-unknown-model", "16+1 The [cut off]"),
    ("ollama-native-overflow-error", r#"ContextFull("the input length exceeds"#),
    ("ollama-native-overflow-one-message", r#"ContextFull("the server read 256 tokens"#),
    ("ollama-native-overflow-silent", r#"ContextFull("the server read 31 tokens"#),
    ("ollama-native-runner-dies", r#"Interrupted("an error was encountered while running the model"#),
    ("ollama-native-tags", "smol:latest None"),
    ("ollama-native-text", "16+7 The capital of France is Paris. [cut off]"),
    ("ollama-native-tool-call", r#"77+25 mean({"column":"age"})"#),
    ("ollama-native-unknown-model", r#"UnknownModel("model 'nope' not found")"#),
    ("ollama-preflight-foreign", r#"Refused { status: 403, message: "it gave no reason." }"#),
    ("ollama-v1-boolean-schema", r#"Refused { status: 400, message: "json: cannot unmarshal bool"#),
    ("ollama-v1-models", "smol:latest None"),
    ("ollama-v1-overflow-silent", r#"ContextFull("the server read 31 tokens"#),
    ("ollama-v1-runner-dies", r#"Interrupted("the connection ended early.")"#),
    ("ollama-v1-text", "16+7 The capital of France is Paris. [cut off]"),
    ("ollama-v1-tool-call", r#"77+25 mean({"column":"age"})"#),
    ("ollama-v1-tool-call-bad-arguments", r#"133+15 mean({"age":"20"})"#),
    ("ollama-v1-tool-call-cut-off", "77+12 {\n  \"name\": \"mean\",\n  \"arguments\": [cut off]"),
    ("ollama-v1-unknown-model", r#"UnknownModel("model 'nope' not found")"#),
];

#[test]
fn every_capture_has_its_outcome_wherever_it_is_split() {
    let paths = std::fs::read_dir(CAPTURES).unwrap().map(|entry| entry.unwrap().path());
    let captures = paths.filter(|path| path.extension().is_some_and(|extension| extension == "http"));
    assert_eq!(captures.count(), OUTCOMES.len());
    for (capture, expected) in OUTCOMES {
        let found = outcome(capture);
        let is_failure = found.starts_with(char::is_uppercase);
        assert!(found == *expected || (is_failure && found.starts_with(expected)), "{capture}: {found}");
    }
}

#[test]
fn a_stream_that_stops_before_its_last_piece_is_never_a_turn() {
    for (capture, last_piece) in [
        ("ollama-native-tool-call", "\"done\":true"),
        ("ollama-v1-tool-call", "\"tool_calls\"}"),
        ("llama-tool-call", "\"finish_reason\":\"tool_calls\""),
    ] {
        for reply in Reply::captured(capture).ended_before(last_piece) {
            let outcome = Chat::new(provider(capture)).turn_from(&Server::new([reply]));
            assert!(matches!(outcome, Err(Failure::Interrupted(_))), "{capture}: {outcome:?}");
        }
    }
}

#[test]
fn a_count_that_has_not_grown_with_the_conversation_shows_that_some_was_dropped() {
    let mut chat = Chat::new(OpenAiCompatible);
    chat.hear(Reply::captured("ollama-v1-tool-call-bad-arguments"));
    let outcome = chat.turn_from(&Server::new([Reply::captured("ollama-v1-tool-call")]));
    assert!(
        matches!(outcome, Err(Failure::ContextFull(said)) if said.contains("read 77 tokens of at least 13"))
    );
    // With other tools, the earlier count says nothing.
    chat.tools.clear();
    assert!(chat.turn_from(&Server::new([Reply::captured("ollama-v1-tool-call")])).is_ok());
}
