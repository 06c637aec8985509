//! The irregularities of streams and tool calls, a test to each. Where no capture shows one, the reply is made up.

use serde_json::{Value, json};
use yates_agent::Provider::{Ollama, OpenAiCompatible};
use yates_agent::{Failure, Turn, is_call_in_text};

use crate::captures::replay;
use crate::server::{Chat, Reply, calls};

const MEAN: [&str; 1] = [r#"mean {"column":"age"}"#];

fn read(reply: Reply) -> Result<Turn, Failure> {
    Chat::new(OpenAiCompatible).read(reply)
}

fn from_fragments(fragments: &[Value]) -> Turn {
    read(Reply::deltas(fragments.iter().map(|fragment| json!({"tool_calls": [fragment]})))).unwrap()
}

fn piece(id: Option<&str>, index: Option<u8>, name: &str, arguments: &str) -> Value {
    json!({"id": id, "index": index, "function": {"name": name, "arguments": arguments}})
}

#[test]
fn arguments_and_names_come_in_fragments_or_whole() {
    for capture in ["llama-tool-call", "ollama-v1-tool-call"] {
        assert_eq!(calls(&replay(capture).unwrap()), MEAN, "{capture}");
    }
    let (id, index) = (Some("a"), Some(0));
    for fragments in [
        [piece(id, index, "me", ""), piece(None, index, "an", r#"{"column":"age"}"#)],
        [piece(id, index, "mean", r#"{"column""#), piece(id, index, "mean", r#":"age"}"#)],
    ] {
        assert_eq!(calls(&from_fragments(&fragments)), MEAN, "{fragments:?}");
    }
}

#[test]
fn an_index_may_be_absent_or_the_same_for_parallel_calls() {
    let (a, b, start, rest, whole) = (Some("a"), Some("b"), r#"{"x":"#, "1}", r#"{"x":1}"#);
    let (first, second) = (Some(0), Some(1));
    for fragments in [
        vec![piece(a, first, "one", start), piece(b, second, "two", "{}"), piece(None, first, "", rest)],
        vec![piece(a, first, "one", whole), piece(b, first, "two", "{"), piece(None, first, "", "}")],
        vec![piece(a, None, "one", start), piece(None, None, "", rest), piece(b, None, "two", "")],
        vec![piece(None, first, "one", whole), piece(None, first, "two", "{}")],
    ] {
        assert_eq!(calls(&from_fragments(&fragments)), [r#"one {"x":1}"#, "two {}"], "{fragments:?}");
    }
}

#[test]
fn arguments_may_be_an_object() {
    assert_eq!(calls(&replay("ollama-native-tool-call").unwrap()), MEAN);
    let call = json!({"id": "a", "function": {"name": "mean", "arguments": {"column": "age"}}});
    assert_eq!(calls(&from_fragments(&[call])), MEAN);
}

#[test]
fn a_finish_reason_of_stop_may_follow_a_call() {
    let turn = from_fragments(&[piece(Some("a"), None, "one", "{}")]);
    assert_eq!((calls(&turn), turn.cut_off), (vec!["one {}".into()], false));
}

#[test]
fn a_call_cut_off_by_length_is_marked() {
    let in_half = replay("llama-tool-call-cut-off").unwrap();
    assert!(in_half.cut_off && in_half.calls[0].parsed().is_none());
    let as_text = replay("ollama-v1-tool-call-cut-off").unwrap();
    assert!(as_text.cut_off && as_text.calls.is_empty() && is_call_in_text(&as_text.text));
}

#[test]
fn broken_arguments_go_back_as_an_empty_object() {
    let turn = from_fragments(&[
        piece(Some("a"), None, "fit", r#"{"x": 1}"#),
        piece(Some("b"), None, "fit", r#"{"x"#),
        piece(Some("c"), None, "fit", ""),
    ]);
    for (provider, expected) in
        [(Ollama, json!([{"x": 1}, {}, {}])), (OpenAiCompatible, json!([r#"{"x":1}"#, "{}", "{}"]))]
    {
        let mut chat = Chat::new(provider);
        chat.add(turn.clone());
        let sent = chat.body();
        let calls = sent["messages"][2]["tool_calls"].as_array().unwrap();
        assert_eq!(
            calls.iter().map(|call| call["function"]["arguments"].clone()).collect::<Value>(),
            expected
        );
        assert_eq!(sent["messages"][4]["tool_call_id"], "b");
    }
}

#[test]
fn arguments_that_ignore_the_schema_are_left_for_the_tool_to_refuse() {
    assert_eq!(calls(&replay("ollama-v1-tool-call-bad-arguments").unwrap()), [r#"mean {"age":"20"}"#]);
}

#[test]
fn a_call_left_in_the_text_is_recognised() {
    let text = r#"[TOOL_REQUEST]{"name": "fit", "arguments": {}}[END_TOOL_REQUEST]"#;
    assert!(is_call_in_text(&read(Reply::deltas([json!({"content": text})])).unwrap().text));
    assert!(!is_call_in_text(&replay("llama-text").unwrap().text));
}

#[test]
fn null_content_empty_choices_and_comments_are_passed_over() {
    let mut reply = Reply::deltas([json!({"content": null}), json!({"content": "5 µM"})]);
    reply.chunks.insert(0, ": OPENROUTER PROCESSING\r\n\r\n".into());
    reply
        .chunks
        .push(r#"data: {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}"#.into());
    reply.chunks.push("\n\n".into());
    let turn = read(reply).unwrap();
    assert_eq!((turn.text.as_str(), turn.usage.unwrap().output), ("5 µM", 2));
}

#[test]
fn an_error_may_come_after_a_status_of_200() {
    assert!(
        matches!(replay("ollama-native-runner-dies"), Err(Failure::Interrupted(said)) if said.contains("EOF"))
    );
    for body in
        ["data: {\"error\": {\"message\": \"busy\"}}\n\n", "event: error\ndata: {\"message\": \"busy\"}\n\n"]
    {
        assert_eq!(read(Reply::new(200, body)), Err(Failure::Interrupted("busy".into())));
    }
}

#[test]
fn a_swallowed_error_shows_as_a_stream_with_no_finish_reason() {
    assert!(matches!(replay("ollama-v1-runner-dies"), Err(Failure::Interrupted(_))));
}

#[test]
fn reasoning_is_kept_apart_from_the_answer_under_each_of_its_names() {
    for name in ["thinking", "reasoning", "reasoning_content"] {
        let reply = Reply::deltas([json!({name: "Hm"}), json!({name: "m."}), json!({"content": "Yes."})]);
        let turn = read(reply).unwrap();
        assert_eq!((turn.text.as_str(), &turn.provider_fields[name]), ("Yes.", &json!("Hmm.")));
    }
}

#[test]
fn a_web_page_is_not_a_reply() {
    let page = Reply::new(200, "<!doctype html>");
    assert_eq!(Chat::new(Ollama).read(page.clone()), Err(Failure::Unreadable));
    assert_eq!(read(page.with_header("Content-Type", "text/html")), Err(Failure::Unreadable));
}
