//! Real replies, and made-up ones for the irregularities of servers that were not at hand.

use futures::executor::block_on;
use futures::stream;
use serde_json::{Value, json};
use yates_agent::Provider::{Ollama, OpenAiCompatible};
use yates_agent::{Endpoint, Failure, Provider, Turn};

fn endpoint(provider: Provider) -> Endpoint {
    Endpoint { provider, ..Endpoint::default() }
}

fn capture(name: &str) -> (u16, String) {
    let path = format!("{}/tests/captures/{name}.http", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (head, body) = text.split_once("\n\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.into())
}

/// Reads a reply whole and a byte at a time, which must come to the same.
fn read(provider: Provider, status: u16, body: &str) -> Result<Turn, Failure> {
    let [whole, bytewise] = [body.len().max(1), 1].map(|size| {
        let chunks = stream::iter(body.as_bytes().chunks(size).map(|chunk| Ok(chunk.to_vec())));
        let mut shown = String::new();
        let turn = block_on(endpoint(provider).read_turn(status, chunks, |text| shown = text.into()));
        turn.inspect(|turn| assert_eq!(turn.text, shown))
    });
    assert_eq!(whole, bytewise);
    whole
}

fn replay(name: &str) -> Result<Turn, Failure> {
    let (status, body) = capture(name);
    read(if name.starts_with("ollama-native") { Ollama } else { OpenAiCompatible }, status, &body)
}

fn events(deltas: impl IntoIterator<Item = Value>) -> String {
    let choices =
        deltas.into_iter().map(|delta| json!({"delta": delta})).chain([json!({"finish_reason": "stop"})]);
    choices.map(|choice| format!(": keep-alive\n\ndata: {}\n\n", json!({"choices": [choice]}))).collect()
}

fn from_fragments(fragments: &[Value]) -> Turn {
    let deltas = fragments.iter().map(|fragment| json!({"content": null, "tool_calls": [fragment]}));
    read(OpenAiCompatible, 200, &events(deltas)).unwrap()
}

fn calls(turn: &Turn) -> Vec<String> {
    turn.calls.iter().map(|call| format!("{} {}", call.name, call.parsed().unwrap().arguments)).collect()
}

#[test]
fn real_text_is_joined_and_marked_when_cut_off() {
    for name in ["llama-text", "ollama-native-text", "ollama-v1-text"] {
        let turn = replay(name).unwrap();
        assert_eq!((turn.text.as_str(), turn.cut_off), ("The capital of France is Paris.", true), "{name}");
    }
}

#[test]
fn real_calls_arrive_whole_or_in_fragments() {
    for name in ["llama-tool-call", "ollama-native-tool-call", "ollama-v1-tool-call"] {
        let turn = replay(name).unwrap();
        assert_eq!(calls(&turn), [r#"mean {"column":"age"}"#], "{name}");
        assert!(!turn.cut_off && !turn.calls[0].id.is_empty(), "{name}");
    }
}

#[test]
fn real_calls_that_were_cut_off_are_marked() {
    assert!(replay("llama-tool-call-cut-off").unwrap().cut_off);
    let as_text = replay("ollama-v1-tool-call-cut-off").unwrap();
    assert!(as_text.cut_off && yates_agent::is_call_in_text(&as_text.text));
}

#[test]
fn real_failures_name_their_cause() {
    for name in ["llama-overflow", "ollama-native-overflow-error"] {
        assert!(matches!(replay(name), Err(Failure::ContextFull(_))), "{name}");
    }
    for name in ["ollama-native-unknown-model", "ollama-v1-unknown-model"] {
        assert_eq!(
            replay(name),
            Err(Failure::Refused { status: 404, message: "model 'nope' not found".into() })
        );
    }
    for (name, cause) in
        [("ollama-native-runner-dies", "unexpected EOF"), ("ollama-v1-runner-dies", "ended early")]
    {
        assert!(matches!(replay(name), Err(Failure::Interrupted(said)) if said.contains(cause)), "{name}");
    }
}

#[test]
fn a_stream_that_stops_before_its_last_piece_is_never_a_turn() {
    for (provider, name, last_piece) in [
        (Ollama, "ollama-native-tool-call", "\"done\":true"),
        (OpenAiCompatible, "ollama-v1-tool-call", "\"tool_calls\"}"),
    ] {
        let (status, body) = capture(name);
        for end in (0..body.find(last_piece).unwrap()).step_by(7) {
            assert!(
                matches!(read(provider, status, &body[..end]), Err(Failure::Interrupted(_))),
                "{name} {end}"
            );
        }
    }
}

#[test]
fn real_model_lists_are_read() {
    let list = |provider, name| {
        let (status, body) = capture(name);
        block_on(endpoint(provider).read_models(status, stream::iter([Ok(body.into_bytes())])))
    };
    assert_eq!(list(Ollama, "ollama-native-tags").unwrap(), ["smol:latest"]);
    assert_eq!(list(OpenAiCompatible, "ollama-v1-models").unwrap(), ["smol:latest"]);
    assert_eq!(list(OpenAiCompatible, "llama-models").unwrap(), ["smol"]);
    assert_eq!(list(Ollama, "ollama-v1-models"), Err(Failure::Unreadable));
}

#[test]
fn parallel_calls_are_told_apart_however_they_are_numbered() {
    let piece = |id: Option<&str>, index: Option<u8>, name: &str, arguments: &str| json!({"id": id, "index": index, "function": {"name": name, "arguments": arguments}});
    let (a, b, start, rest, whole) = (Some("a"), Some("b"), r#"{"x":"#, "1}", r#"{"x":1}"#);
    let (first, second) = (Some(0), Some(1));
    for fragments in [
        vec![piece(a, first, "one", start), piece(b, second, "two", "{}"), piece(None, first, "", rest)],
        vec![piece(a, first, "one", whole), piece(b, first, "two", "{"), piece(None, first, "", "}")],
        vec![piece(a, None, "one", start), piece(None, None, "", rest), piece(b, None, "two", "")],
        vec![piece(None, first, "one", whole), piece(None, first, "two", "{}")],
        vec![piece(a, first, "o", ""), piece(None, first, "ne", whole), piece(b, second, "two", "{}")],
        vec![piece(a, first, "one", start), piece(a, first, "one", rest), piece(b, second, "two", "{}")],
    ] {
        assert_eq!(calls(&from_fragments(&fragments)), [r#"one {"x":1}"#, "two {}"], "{fragments:?}");
    }
}

#[test]
fn arguments_may_be_an_object_and_a_signature_may_come_alone() {
    let signature = json!({"google": {"thought_signature": "abc"}});
    let turn = from_fragments(&[
        json!({"id": "a", "function": {"name": "one", "arguments": {"x": 1}}}),
        json!({"extra_content": signature}),
    ]);
    assert_eq!(calls(&turn), [r#"one {"x":1}"#]);
    assert_eq!(turn.calls[0].provider_fields["extra_content"], signature);
}

#[test]
fn reasoning_is_kept_apart_from_the_answer_under_each_of_its_names() {
    for name in ["thinking", "reasoning", "reasoning_content"] {
        let body = events([json!({name: "Hm"}), json!({name: "m."}), json!({"content": "5 µM"})]);
        let turn = read(OpenAiCompatible, 200, &body).unwrap();
        assert_eq!((turn.text.as_str(), &turn.provider_fields[name]), ("5 µM", &json!("Hmm.")));
    }
}

#[test]
fn an_error_is_found_wherever_a_server_puts_it() {
    for body in
        ["data: {\"error\": {\"message\": \"busy\"}}\n\n", "event: error\ndata: {\"message\": \"busy\"}\n\n"]
    {
        assert_eq!(read(OpenAiCompatible, 200, body), Err(Failure::Interrupted("busy".into())));
    }
    for body in [r#"[{"error": {"message": "no"}}]"#, r#"{"object": "error", "message": "no"}"#, "no\n"] {
        assert_eq!(
            read(OpenAiCompatible, 400, body),
            Err(Failure::Refused { status: 400, message: "no".into() })
        );
    }
    assert_eq!(read(Ollama, 200, "<!doctype html>"), Err(Failure::Unreadable));
}
