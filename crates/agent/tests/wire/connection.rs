//! Refusals, backoff and the connection test. The hosted services' errors here are not recordings.

use futures::executor::block_on;
use serde_json::json;
use yates_agent::Failure;
use yates_agent::Provider::{Gemini, LlamaCpp, Ollama, OpenAiCompatible, OpenRouter};

use crate::server::{Chat, Reply, Server, endpoint};

fn error(status: u16, message: &str) -> Reply {
    Reply::new(status, json!({"error": {"message": message}}))
}

fn gemini_limit(quota: &str) -> Reply {
    let details = json!([{"violations": [{"quotaId": quota}]}, {"retryDelay": "7.5s"}]);
    Reply::new(429, json!([{"error": {"message": "You exceeded your current quota", "details": details}}]))
}

/// The waits, and the outcome, when a server gives `refusal` once and then answers.
fn after(refusal: Reply) -> (Vec<f64>, Result<String, Failure>) {
    let server = Server::new([refusal, Reply::deltas([json!({"content": "Yes."})])]);
    let outcome = Chat::new(OpenAiCompatible).turn_from(&server).map(|turn| turn.text);
    (server.waits.take(), outcome)
}

#[test]
fn a_busy_server_is_tried_again_when_it_says() {
    let mut cases: Vec<_> = [408, 409, 429, 500, 503, 529].map(|status| (error(status, "busy"), 1.0)).into();
    cases.extend([
        (error(429, "busy").with_header("Retry-After", "12"), 12.0),
        (error(429, "busy").with_header("retry-after", "1").with_header("retry-after-ms", "250"), 0.25),
        (error(503, "busy").with_header("Retry-After", "Sat, 02 Jan 2027 14:14:47 GMT"), 1.0),
        (error(503, "busy").with_header("Retry-After", "-1"), 1.0),
        (error(402, "busy").with_header("Retry-After", "2"), 2.0),
        (gemini_limit("GenerateRequestsPerMinutePerProjectPerModel"), 7.5),
    ]);
    for (refusal, wait) in cases {
        assert_eq!(after(refusal), (vec![wait], Ok("Yes.".into())));
    }
}

#[test]
fn backoff_grows_and_then_gives_up() {
    let server = Server::new([error(503, "Loading")]);
    assert_eq!(
        Chat::new(LlamaCpp).turn_from(&server),
        Err(Failure::Busy { status: 503, message: "Loading".into() })
    );
    assert_eq!((server.waits.take(), server.requests.take().len()), (vec![1.0, 3.0, 8.0, 20.0], 5));
}

#[test]
fn what_waiting_cannot_mend_is_named_at_once() {
    let coded = |code| Reply::new(429, json!({"error": {"message": "no", "code": code}}));
    for (refusal, expected) in [
        (coded("insufficient_quota"), "NoCredit"),
        (coded("enforced_spend_limit_reached"), "NoCredit"),
        (error(402, "no"), "NoCredit"),
        (gemini_limit("GenerateRequestsPerDayPerProjectPerModel"), "NoCredit"),
        (error(429, "busy").with_header("Retry-After", "3600"), "Busy"),
        (error(401, "no"), "KeyRefused"),
        (Reply::new(400, json!([{"error": {"message": "Please pass a valid API key"}}])), "KeyRefused"),
        (error(400, "prompt is too long: 210000 tokens > 200000 maximum"), "ContextFull"),
        (error(404, "No endpoints found that support tool use"), "NoTools"),
        (Reply::new(400, json!({"error": "smol does not support tools"})), "NoTools"),
        (
            Reply::new(404, json!({"object": "error", "message": "The model `x` does not exist."})),
            "UnknownModel",
        ),
        (
            Reply::new(404, json!({"error": {"type": "not_found_error", "message": "model: x"}})),
            "UnknownModel",
        ),
        (
            Reply::new(404, "404 page not found\n"),
            r#"Refused { status: 404, message: "404 page not found" }"#,
        ),
        (Reply::new(307, "").with_header("Location", "https://b.test"), "Redirected"),
    ] {
        let (waits, outcome) = after(refusal);
        let found = format!("{:?}", outcome.unwrap_err());
        assert!(waits.is_empty() && found.starts_with(expected), "{found} is not {expected}");
    }
}

#[test]
fn a_key_that_the_server_quotes_is_taken_out_even_where_the_message_is_shortened() {
    let mut chat = Chat::new(OpenAiCompatible);
    chat.endpoint.key = "sk-secret-secret".into();
    let message = format!("{} sk-secret-secret is wrong", "x".repeat(290));
    for reply in [error(401, &message), error(500, &message), Reply::events([json!({"error": message})])] {
        let said = chat.turn_from(&Server::new([reply])).unwrap_err().to_string();
        assert!(said.contains("[key]") && !said.contains("sk-"), "{said}");
    }
}

#[test]
fn model_lists_leave_out_what_takes_no_tools() {
    let list = |provider, data| {
        let models =
            block_on(endpoint(provider).models(&Server::new([Reply::new(200, json!({"data": data}))])));
        models.map(|models| models.into_iter().map(|model| model.name).collect::<Vec<_>>())
    };
    let data = json!([{"id": "a", "supported_parameters": ["seed"]}, {"id": "b", "supported_parameters": ["tools"]}]);
    assert_eq!(list(OpenRouter, data).unwrap(), ["b"]);
    assert_eq!(list(Gemini, json!([{"id": "models/c"}])).unwrap(), ["c"]);
    assert_eq!(list(Ollama, json!([])), Err(Failure::Unreadable));
}

#[test]
fn the_connection_test_asks_for_a_call() {
    let test = |provider, model: &str, captures: [&str; 2]| {
        let endpoint = yates_agent::Endpoint { model: model.into(), ..endpoint(provider) };
        let replies = captures.map(Reply::captured);
        block_on(endpoint.test(&Server::new(replies)))
    };
    assert_eq!(test(Ollama, "smol", ["ollama-native-tags", "ollama-native-tool-call"]), Ok(vec![]));
    let unknown = test(Ollama, "nope", ["ollama-native-tags", "ollama-native-unknown-model"]);
    assert!(matches!(unknown, Err(Failure::UnknownModel(_))));
    assert!(
        test(LlamaCpp, "smol", ["llama-models", "llama-tool-call"]).unwrap()[0].contains("only 1024 tokens")
    );
    assert!(
        test(LlamaCpp, "nope", ["llama-models", "llama-tool-call"]).unwrap()[0].contains("does not list")
    );

    let server = Server::new([Reply::new(404, ""), Reply::deltas([json!({"content": "170 cm."})])]);
    assert!(matches!(block_on(endpoint(OpenAiCompatible).test(&server)), Err(Failure::NoTools(_))));
}
