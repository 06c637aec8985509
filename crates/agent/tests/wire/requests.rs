//! What is sent to each provider.

use futures::executor::block_on;
use serde_json::json;
use yates_agent::Provider::{Anthropic, Gemini, LlamaCpp, Ollama, OpenAi, OpenAiCompatible, OpenRouter};
use yates_agent::{Endpoint, Failure, Provider, Turn};

use crate::server::{Chat, Reply, Server};

#[test]
fn each_provider_gets_its_own_parameters_and_no_others() {
    for (provider, url, fields) in [
        (Ollama, "http://127.0.0.1:11434/api/chat", "messages options shift truncate"),
        (LlamaCpp, "http://127.0.0.1:8080/v1/chat/completions", "messages stream_options"),
        (
            Gemini,
            "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
            "messages stream_options",
        ),
        (OpenRouter, "https://openrouter.ai/api/v1/chat/completions", "messages plugins stream_options"),
        (OpenAi, "https://api.openai.com/v1/responses", "include input instructions store"),
        (Anthropic, "https://api.anthropic.com/v1/messages", "cache_control max_tokens messages system"),
    ] {
        let chat = Chat::new(provider);
        let body = chat.body();
        let mut sent: Vec<_> = body.as_object().unwrap().keys().map(String::as_str).collect();
        sent.retain(|name| !["model", "stream", "tools"].contains(name));
        sent.sort_unstable();
        assert_eq!((chat.request().url.as_str(), sent.join(" ").as_str()), (url, fields));
        assert!(body["tools"][0].is_object() && !body.to_string().contains("x-control"), "{provider:?}");
    }
}

#[test]
fn ollama_is_given_a_context_size_and_told_not_to_truncate_even_at_its_v1_address() {
    for provider in [Ollama, OpenAiCompatible] {
        let mut chat = Chat::new(provider);
        chat.endpoint.address = "http://a.test:11434/v1".into();
        let sent = chat.body();
        assert_eq!(chat.request().url, "http://a.test:11434/api/chat");
        assert_eq!(
            json!([sent["options"]["num_ctx"], sent["truncate"], sent["shift"]]),
            json!([16_384, false, false])
        );
    }
}

#[test]
fn signatures_and_reasoning_go_back_only_to_the_model_that_wrote_them() {
    let (signature, details) = (json!({"google": {"thought_signature": "abc"}}), json!([{"data": "r"}]));
    let mut chat = Chat::new(Gemini);
    chat.hear(Reply::deltas([
        json!({"reasoning_details": details, "tool_calls": [{"id": "a", "function": {"name": "fit"}}]}),
        json!({"tool_calls": [{"extra_content": signature}]}),
    ]));
    let sent = &chat.body()["messages"][2];
    assert_eq!((&sent["reasoning_details"], &sent["tool_calls"][0]["extra_content"]), (&details, &signature));

    chat.endpoint.model = "other".into();
    let sent = &chat.body()["messages"][2];
    assert!(sent["reasoning_details"].is_null());
    let stand_in = &sent["tool_calls"][0]["extra_content"]["google"]["thought_signature"];
    assert_eq!(stand_in, "skip_thought_signature_validator");
}

#[test]
fn speakers_alternate_and_the_user_speaks_last() {
    let mut chat = Chat::new(LlamaCpp);
    chat.ask("How?");
    chat.add(Turn { text: "Because".into(), cut_off: true, ..Turn::default() });
    let expected = json!([
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Why?\n\nHow?"},
        {"role": "assistant", "content": "Because"},
        {"role": "user", "content": "Go on."},
    ]);
    assert_eq!(chat.body()["messages"], expected);
}

#[test]
fn addresses_are_read_as_people_paste_them() {
    let url = |provider, address: &str| {
        let (endpoint, server) =
            (Endpoint { provider, address: address.into(), ..Endpoint::default() }, Server::default());
        match block_on(endpoint.models(&server)).unwrap_err() {
            Failure::Unreachable(url) => Ok(url),
            failure => Err(failure),
        }
    };
    for (provider, address, expected) in [
        (Ollama, " http://a.test/ ", "http://a.test/api/tags"),
        (Ollama, "http://a.test/v1/chat/completions", "http://a.test/api/tags"),
        (OpenAiCompatible, "http://a.test", "http://a.test/v1/models"),
        (OpenAiCompatible, "https://a.test/v1/chat/completions", "https://a.test/v1/models"),
        (Gemini, "https://a.test/v1beta/openai/", "https://a.test/v1beta/openai/models"),
        (Anthropic, "https://a.test/v1/messages", "https://a.test/v1/models?limit=1000"),
    ] {
        assert_eq!(url(provider, address).as_deref(), Ok(expected));
    }
    for address in ["a.test:11434", "http://", "https://me:secret@a.test", "https://a.test/v1?key=secret"] {
        assert_eq!(url(OpenAiCompatible, address), Err(Failure::BadAddress), "{address}");
    }
}

#[test]
fn the_key_goes_in_one_header_and_nowhere_else() {
    for provider in Provider::ALL {
        let mut chat = Chat::new(provider);
        chat.endpoint.key = " secret\n".into();
        let mut request = chat.request();
        assert_eq!(request.headers.remove(1), ("Authorization", "Bearer secret".into()));
        assert_eq!(request.headers.len(), if provider == Anthropic { 3 } else { 1 });
        let rest = json!([request.url, request.headers, request.body, chat.endpoint]);
        assert!(!rest.to_string().contains("secret"));
    }
    let endpoint = Endpoint { key: "a\nb".into(), ..Endpoint::default() };
    assert_eq!(block_on(endpoint.models(&Server::default())), Err(Failure::BadKey));
}

#[test]
fn earlier_settings_and_turns_still_load() {
    let stored = json!({"provider": "open_ai_compatible", "address": "https://api.openai.com/v1", "model": "m", "context_tokens": 16_384});
    assert_eq!(serde_json::from_value::<Endpoint>(stored).unwrap().served_by(), OpenAi);
    let saved =
        json!({"text": "Yes.", "calls": [], "cut_off": false, "author": "m at a", "provider_fields": {}});
    assert_eq!(
        serde_json::from_value::<Turn>(saved).unwrap(),
        Turn { text: "Yes.".into(), ..Turn::default() }
    );
}
