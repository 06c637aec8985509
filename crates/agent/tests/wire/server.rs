//! A network that plays back replies, and what else the tests share.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Duration;

use futures::executor::block_on;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use yates_agent::{
    Conversation, Endpoint, Failure, HttpRequest, HttpResponse, Message, Network, Prompt, Provider, Turn,
};
use yates_protocol::ToolSpec;

#[derive(Clone)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub chunks: Vec<Vec<u8>>,
}

impl Reply {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, headers: Vec::new(), chunks: vec![body.to_string().into()] }
    }

    pub fn captured(name: &str) -> Self {
        let text = std::fs::read_to_string(format!("{CAPTURES}/{name}.http")).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").or(text.split_once("\n\n")).unwrap();
        let reply = Self::new(head.split(' ').nth(1).unwrap().parse().unwrap(), body);
        let headers = head.lines().filter_map(|line| line.split_once(':'));
        headers.fold(reply, |reply, (name, value)| reply.with_header(name, value))
    }

    /// Server-sent events, each named after its `type` if it has one.
    pub fn events(events: impl IntoIterator<Item = Value>) -> Self {
        let event = |event: Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        Self::new(200, events.into_iter().map(event).collect::<String>())
    }

    /// A whole chat completion.
    pub fn deltas(deltas: impl IntoIterator<Item = Value>) -> Self {
        let choices =
            deltas.into_iter().map(|delta| json!({"delta": delta})).chain([json!({"finish_reason": "stop"})]);
        Self::events(choices.map(|choice| json!({"choices": [choice]})))
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// The same reply, a byte at a time, and then in longer chunks whose edges between them fall at every byte.
    pub fn splits(&self) -> impl Iterator<Item = Self> {
        let body = self.chunks.concat();
        let bytewise = body.chunks(1).map(Vec::from).collect();
        let longer = (1..=CHUNK.min(body.len())).map(move |first| {
            [&body[..first]].into_iter().chain(body[first..].chunks(CHUNK)).map(Vec::from).collect()
        });
        [bytewise].into_iter().chain(longer).map(|chunks| Self { chunks, ..self.clone() })
    }

    /// The same reply, ended at places all along the way to `marker`.
    pub fn ended_before(&self, marker: &str) -> impl Iterator<Item = Self> {
        let body = String::from_utf8(self.chunks.concat()).unwrap();
        (0..body.find(marker).unwrap())
            .step_by(7)
            .map(move |end| Self { chunks: vec![body.as_bytes()[..end].into()], ..self.clone() })
    }
}

const CHUNK: usize = 100;

pub const CAPTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/captures");

#[derive(Default)]
pub struct Server {
    replies: RefCell<VecDeque<Reply>>,
    pub requests: RefCell<Vec<HttpRequest>>,
    /// In seconds.
    pub waits: RefCell<Vec<f64>>,
}

impl Server {
    /// Once the replies run out, it repeats the last.
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self { replies: RefCell::new(replies.into_iter().collect()), ..Self::default() }
    }
}

impl Network for Server {
    async fn send(&self, request: &HttpRequest) -> Result<HttpResponse, Failure> {
        self.requests.borrow_mut().push(request.clone());
        let mut replies = self.replies.borrow_mut();
        let reply = if replies.len() > 1 { replies.pop_front() } else { replies.front().cloned() };
        let Reply { status, headers, chunks } = reply.ok_or(Failure::Unreachable(request.url.clone()))?;
        Ok(HttpResponse { status, headers, body: stream::iter(chunks).map(Ok).boxed_local() })
    }

    async fn wait(&self, delay: Duration, _: &Failure) {
        self.waits.borrow_mut().push(delay.as_secs_f64());
    }
}

pub fn endpoint(provider: Provider) -> Endpoint {
    let address =
        Some(provider.preset().address).filter(|usual| !usual.is_empty()).unwrap_or("http://a.test");
    Endpoint { provider, address: address.into(), model: "smol".into(), ..Endpoint::default() }
}

/// A conversation with one endpoint.
pub struct Chat {
    pub endpoint: Endpoint,
    pub system: &'static str,
    pub tools: Vec<ToolSpec>,
    pub messages: Vec<Message>,
}

impl Chat {
    pub fn new(provider: Provider) -> Self {
        let parameters =
            json!({"type": "object", "properties": {"y": {"type": "string", "x-control": "column"}}});
        let text = String::new;
        let fit =
            ToolSpec { name: "fit".into(), title: text(), group: text(), description: text(), parameters };
        let messages = vec![Message::User("Why?".into())];
        Self { endpoint: endpoint(provider), system: "Be brief.", tools: vec![fit], messages }
    }

    pub fn ask(&mut self, question: &str) {
        self.messages.push(Message::User(question.into()));
    }

    pub fn turn_from(&self, server: &Server) -> Result<Turn, Failure> {
        // By way of JSON, as a saved project holds it.
        let conversation: Conversation = serde_json::from_value(json!({"messages": self.messages})).unwrap();
        let prompt = Prompt { system: self.system, tools: &self.tools, conversation: &conversation };
        let mut shown = String::new();
        let turn = block_on(self.endpoint.chat(server, prompt, |text| shown = text.into()));
        turn.inspect(|turn| assert_eq!(turn.text, shown))
    }

    /// What comes of `reply`, which must be the same wherever it is split.
    pub fn read(&self, reply: Reply) -> Result<Turn, Failure> {
        let whole = self.turn_from(&Server::new([reply.clone()]));
        for split in reply.splits() {
            assert_eq!(self.turn_from(&Server::new([split])), whole);
        }
        whole
    }

    /// Adds `reply` to the conversation, with an error as the result of each of its calls.
    pub fn hear(&mut self, reply: Reply) {
        self.add(self.turn_from(&Server::new([reply])).unwrap());
    }

    pub fn add(&mut self, turn: Turn) {
        let results = vec![json!({"error": "No."}); turn.calls.len()];
        self.messages.push(Message::Model { turn, results });
    }

    pub fn request(&self) -> HttpRequest {
        let server = Server::default();
        self.turn_from(&server).unwrap_err();
        server.requests.take().remove(0)
    }

    pub fn body(&self) -> Value {
        serde_json::from_str(&self.request().body.unwrap()).unwrap()
    }
}

pub fn calls(turn: &Turn) -> Vec<String> {
    turn.calls.iter().map(|call| format!("{} {}", call.name, call.parsed().unwrap().arguments)).collect()
}
