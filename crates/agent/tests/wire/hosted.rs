//! Anthropic's Messages and OpenAI's Responses. These streams are not recordings: they follow the types in
//! `@anthropic-ai/sdk` 1.25.0 and `openai` 6.49.0.

use serde_json::{Value, json};
use yates_agent::Provider::{Anthropic, OpenAi};
use yates_agent::{Failure, RequestedCall, Turn, Usage};

use crate::server::{Chat, Reply, Server, calls};

/// Empty thinking, redacted thinking, text, a call in fragments, and a call with no arguments.
fn message(signature: &str, stop_reason: &str) -> Reply {
    let text = |text| json!({"type": "text_delta", "text": text});
    let part = |part| json!({"type": "input_json_delta", "partial_json": part});
    let call =
        |id| json!({"type": "tool_use", "id": id, "name": "fit", "input": {}, "caller": {"type": "direct"}});
    let blocks = [
        (
            json!({"type": "thinking", "thinking": "", "signature": ""}),
            vec![json!({"type": "signature_delta", "signature": signature})],
        ),
        (json!({"type": "redacted_thinking", "data": "hidden"}), vec![]),
        (json!({"type": "text", "text": "", "citations": null}), vec![text("5 "), text("µM")]),
        (call("toolu_1"), vec![part(""), part(r#"{"y": "do"#), part(r#"se"}"#)]),
        (call("toolu_2"), vec![part("")]),
    ];
    let usage = json!({"input_tokens": 10, "cache_creation_input_tokens": 200, "cache_read_input_tokens": 3000, "output_tokens": 1});
    let start = json!({"id": "msg_1", "type": "message", "role": "assistant", "content": [], "stop_reason": null, "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": start}), json!({"type": "ping"})];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let usage = json!({"input_tokens": null, "output_tokens": 42});
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    Reply::events(events)
}

fn output(arguments: &str) -> Value {
    let content = json!([{"type": "output_text", "text": "5 µM", "annotations": []}]);
    json!([
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "hidden"},
        {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "phase": "commentary", "content": content},
        {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "fit", "arguments": arguments, "status": "completed"},
    ])
}

/// `response` holds the status, and any error or details.
fn response(arguments: &str, mut response: Value) -> Reply {
    let mut events =
        vec![json!({"type": "response.created", "response": {"status": "in_progress", "error": null}})];
    for (index, item) in output(arguments).as_array().unwrap().iter().enumerate() {
        events.push(json!({"type": "response.output_item.added", "output_index": index, "item": {"type": item["type"], "id": item["id"]}}));
        let deltas = match index {
            1 => vec![("response.output_text.delta", "5 "), ("response.output_text.delta", "µM")],
            2 => vec![("response.function_call_arguments.delta", arguments)],
            _ => vec![],
        };
        events.extend(deltas.iter().map(|(kind, delta)| json!({"type": kind, "output_index": index, "item_id": item["id"], "delta": delta})));
        events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    }
    response["usage"] = json!({"input_tokens": 3210, "output_tokens": 42, "total_tokens": 3252});
    events.push(
        json!({"type": format!("response.{}", response["status"].as_str().unwrap()), "response": response}),
    );
    Reply::events(events)
}

const DOSE: &str = r#"{"y":"dose"}"#;
const USAGE: Option<Usage> = Some(Usage { input: 3210, output: 42 });

#[test]
fn anthropic_blocks_are_joined_and_go_back_in_order_with_their_signatures() {
    let mut chat = Chat::new(Anthropic);
    let turn = chat.read(message("signed", "tool_use")).unwrap();
    assert_eq!((turn.text.as_str(), turn.usage, turn.cut_off), ("5 µM", USAGE, false));
    assert_eq!(calls(&turn), [format!("fit {DOSE}"), "fit {}".into()]);
    chat.add(turn);

    let call = |id, input| json!({"type": "tool_use", "id": id, "name": "fit", "input": input, "caller": {"type": "direct"}});
    let result = |id| json!({"type": "tool_result", "tool_use_id": id, "content": r#"{"error":"No."}"#, "is_error": true});
    let expected = json!([
        {"role": "user", "content": "Why?"},
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": "", "signature": "signed"},
            {"type": "redacted_thinking", "data": "hidden"},
            {"type": "text", "text": "5 µM", "citations": null},
            call("toolu_1", json!({"y": "dose"})),
            call("toolu_2", json!({})),
        ]},
        {"role": "user", "content": [result("toolu_1"), result("toolu_2")]},
    ]);
    let sent = chat.body();
    assert_eq!(sent["messages"], expected);
    assert_eq!(sent["tools"][0]["input_schema"]["properties"], json!({"y": {"type": "string"}}));
}

#[test]
fn thinking_goes_back_only_after_the_very_prefix_that_it_was_signed_for() {
    let signatures = |chat: &Chat| {
        let body = chat.body().to_string();
        ["first", "second", "third"]
            .into_iter()
            .filter(|signature| body.contains(signature))
            .collect::<Vec<_>>()
    };
    let mut chat = Chat::new(Anthropic);
    chat.hear(message("first", "tool_use"));
    chat.system = "Plan.";
    assert_eq!(signatures(&chat), [""; 0]);
    chat.hear(message("second", "tool_use"));
    assert_eq!(signatures(&chat), ["second"]);
    chat.system = "Be brief.";
    chat.hear(message("third", "tool_use"));
    assert_eq!(signatures(&chat), ["first", "third"]);

    let tools = std::mem::take(&mut chat.tools);
    assert_eq!(signatures(&chat), [""; 0]);
    chat.tools = tools;
    chat.messages[0] = yates_agent::Message::User("How?".into());
    assert_eq!(signatures(&chat), [""; 0]);
}

#[test]
fn each_of_anthropic_s_stop_reasons_is_heeded() {
    let outcome = |reason| {
        Chat::new(Anthropic).turn_from(&Server::new([message("s", reason)])).map(|turn| turn.cut_off)
    };
    assert_eq!(
        ["end_turn", "max_tokens", "model_context_window_exceeded", "pause_turn"].map(outcome),
        [false, true, true, true].map(Ok)
    );
    assert_eq!(outcome("refusal"), Err(Failure::Declined));
    assert!(matches!(outcome("schema_enforcement_failed"), Err(Failure::Interrupted(_))));
}

#[test]
fn responses_items_go_back_with_the_reasoning_before_the_call() {
    let mut chat = Chat::new(OpenAi);
    let turn = chat.read(response(DOSE, json!({"status": "completed"}))).unwrap();
    assert_eq!((turn.text.as_str(), turn.usage, calls(&turn)), ("5 µM", USAGE, vec![format!("fit {DOSE}")]));
    chat.add(turn);

    let sent = chat.body();
    let input = sent["input"].as_array().unwrap();
    assert_eq!(json!(input[1..4]), output(DOSE));
    assert_eq!(
        input[4],
        json!({"type": "function_call_output", "call_id": "call_1", "output": r#"{"error":"No."}"#})
    );
    assert_eq!(
        json!([sent["store"], sent["tools"][0]["strict"], sent["tools"][0]["name"]]),
        json!([false, false, "fit"])
    );
}

#[test]
fn a_response_that_is_incomplete_or_failed_says_so() {
    let incomplete = |reason| {
        response(r#"{"y"#, json!({"status": "incomplete", "incomplete_details": {"reason": reason}}))
    };
    let mut chat = Chat::new(OpenAi);
    assert_eq!(chat.read(incomplete("content_filter")), Err(Failure::Declined));
    let failed =
        response(DOSE, json!({"status": "failed", "error": {"code": "server_error", "message": "Oops"}}));
    assert_eq!(chat.read(failed), Err(Failure::Interrupted("Oops".into())));

    let turn = chat.read(incomplete("max_output_tokens")).unwrap();
    assert!(turn.cut_off);
    chat.add(turn);
    assert_eq!(
        chat.body()["input"][2],
        json!({"type": "function_call", "call_id": "call_1", "name": "fit", "arguments": "{}"})
    );
}

#[test]
fn an_error_event_or_an_early_end_is_never_a_turn() {
    let overloaded = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    assert_eq!(
        Chat::new(Anthropic).read(Reply::events([overloaded])),
        Err(Failure::Interrupted("Overloaded".into()))
    );
    let full =
        json!({"type": "error", "code": "context_length_exceeded", "message": "Too long", "param": null});
    assert_eq!(Chat::new(OpenAi).read(Reply::events([full])), Err(Failure::ContextFull("Too long".into())));

    for (provider, reply, last_piece) in [
        (Anthropic, message("s", "tool_use"), r#""output_tokens":42"#),
        (OpenAi, response(DOSE, json!({"status": "completed"})), "total_tokens"),
    ] {
        for reply in reply.ended_before(last_piece) {
            assert!(matches!(
                Chat::new(provider).turn_from(&Server::new([reply])),
                Err(Failure::Interrupted(_))
            ));
        }
    }
}

#[test]
fn another_provider_s_turn_is_translated() {
    let call = RequestedCall { id: "functions.fit:0".into(), name: "fit".into(), ..RequestedCall::default() };
    let mut chat = Chat::new(Anthropic);
    chat.add(Turn { calls: vec![call], ..Turn::default() });
    let sent = &chat.body()["messages"];
    assert_eq!(
        sent[1]["content"],
        json!([{"type": "tool_use", "id": "functions_fit_0", "name": "fit", "input": {}}])
    );
    assert_eq!(sent[2]["content"][0]["tool_use_id"], "functions_fit_0");
}
