//! What is sent to each provider.

use futures::executor::block_on;
use futures::stream;
use serde_json::{Value, json};
use yates_agent::Provider::{Ollama, OpenAiCompatible};
use yates_agent::{Conversation, Endpoint, Failure, PROMPT, RequestedCall, Turn, run};
use yates_protocol::{Category, Outgoing, Policy, TableSummary, ToolError, ToolSpec};

fn body(endpoint: &Endpoint, conversation: &Conversation, specs: &[ToolSpec]) -> Value {
    serde_json::from_str(&endpoint.chat_request(conversation, specs).unwrap().body.unwrap()).unwrap()
}

/// A question, then `turn`, whose calls all fail.
fn conversation_with(turn: Turn) -> Conversation {
    let mut conversation = Conversation::default();
    conversation.ask("Why?");
    let mut turn = Some(turn);
    let chat = async |_: &Conversation, _: &[_]| turn.take().ok_or(Failure::Empty);
    let call_tool = async |_| Err(ToolError::new(Category::UnknownTool, "No.", "Stop."));
    block_on(run(&mut conversation, &[], Policy::default(), chat, call_tool)).unwrap_err();
    conversation
}

#[test]
fn ollama_is_given_a_context_size_and_told_not_to_truncate() {
    let parameters =
        json!({"type": "object", "properties": {"y": {"type": "string", "x-control": "column"}}});
    let text = String::new;
    let spec = ToolSpec { name: "fit".into(), title: text(), group: text(), description: text(), parameters };
    let sent = body(&Endpoint::default(), &Conversation::default(), &[spec]);
    assert_eq!((&sent["options"]["num_ctx"], &sent["truncate"]), (&json!(16_384), &json!(false)));
    assert_eq!(sent["tools"][0]["function"]["parameters"]["properties"], json!({"y": {"type": "string"}}));
    assert_eq!(sent["messages"], json!([{"role": "system", "content": PROMPT}]));
}

#[test]
fn arguments_go_back_in_the_form_each_provider_takes_and_never_broken() {
    let call = |arguments: &str| RequestedCall { arguments: arguments.into(), ..RequestedCall::default() };
    let calls = vec![call(r#"{"x": 1}"#), call(r#"{"x"#), call("")];
    let conversation = conversation_with(Turn { calls, ..Turn::default() });
    for (provider, expected) in
        [(Ollama, json!([{"x": 1}, {}, {}])), (OpenAiCompatible, json!([r#"{"x":1}"#, "{}", "{}"]))]
    {
        let sent = body(&Endpoint { provider, ..Endpoint::default() }, &conversation, &[]);
        let calls = sent["messages"][2]["tool_calls"].as_array().unwrap();
        assert_eq!(
            calls.iter().map(|call| call["function"]["arguments"].clone()).collect::<Value>(),
            expected
        );
        assert_eq!(sent["messages"][4]["tool_call_id"], calls[1]["id"]);
    }
}

#[test]
fn signatures_and_reasoning_go_back_only_to_the_model_that_wrote_them() {
    let author = Endpoint { provider: OpenAiCompatible, ..Endpoint::default() };
    let call = json!({"id": "a", "function": {"name": "fit"}, "extra_content": {"signature": "s"}});
    let delta = json!({"reasoning_details": [{"data": "r"}], "tool_calls": [call]});
    let event = format!("data: {}\n\n", json!({"choices": [{"delta": delta, "finish_reason": "stop"}]}));
    let turn = block_on(author.read_turn(200, stream::iter([Ok(event.into_bytes())]), |_| {})).unwrap();
    let conversation = conversation_with(turn);

    let sent = &body(&author, &conversation, &[])["messages"][2];
    assert_eq!(sent["reasoning_details"], delta["reasoning_details"]);
    assert_eq!(sent["tool_calls"][0]["extra_content"], call["extra_content"]);
    let sent = &body(&Endpoint { model: "other".into(), ..author }, &conversation, &[])["messages"][2];
    assert!(sent["reasoning_details"].is_null() && sent["tool_calls"][0]["extra_content"].is_null());
}

#[test]
fn word_of_a_table_joins_the_question_without_its_name_or_notes() {
    let (name, notes) = ("PRIVATE.csv".into(), vec!["PRIVATE".into()]);
    let table = TableSummary { data_id: "d1".into(), name, n_rows: 3, notes, ..Default::default() };
    let mut conversation = Conversation::default();
    conversation.mention(Outgoing::Table(&table), Policy::default());
    conversation.ask("Why?");
    let sent = body(&Endpoint::default(), &conversation, &[]);
    let content = sent["messages"][1]["content"].as_str().unwrap();
    assert!(content.contains("d1") && content.ends_with("\n\nWhy?") && !content.contains("PRIVATE"));
}

#[test]
fn addresses_are_read_as_people_paste_them() {
    let url = |provider, address: &str| {
        let endpoint = Endpoint { provider, address: address.into(), ..Endpoint::default() };
        endpoint.models_request().map(|request| request.url)
    };
    for (provider, address, expected) in [
        (Ollama, " http://a.test/ ", "http://a.test/api/tags"),
        (Ollama, "http://a.test/v1", "http://a.test/api/tags"),
        (OpenAiCompatible, "http://a.test", "http://a.test/v1/models"),
        (OpenAiCompatible, "https://a.test/v1/chat/completions", "https://a.test/v1/models"),
        (OpenAiCompatible, "https://a.test/v1beta/openai/", "https://a.test/v1beta/openai/models"),
    ] {
        assert_eq!(url(provider, address).as_deref(), Ok(expected));
    }
    assert_eq!(url(Ollama, "a.test:11434"), Err(Failure::BadAddress("a.test:11434".into())));
}

#[test]
fn the_key_goes_in_one_header_and_is_never_serialised() {
    let endpoint = Endpoint { key: " secret\n".into(), ..Endpoint::default() };
    assert_eq!(endpoint.models_request().unwrap().headers, [("Authorization", "Bearer secret".into())]);
    assert!(!serde_json::to_string(&endpoint).unwrap().contains("secret"));
    assert_eq!(Endpoint { key: "a\nb".into(), ..endpoint }.models_request().err(), Some(Failure::BadKey));
}
