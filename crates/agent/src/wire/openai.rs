//! The chat-completions event stream, as the many servers that imitate it really send it.

use std::io;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt};
use serde_json::Value;
use sse_stream::SseByteStream;

use super::reply::{absorb_words, arguments_text, ended_early, keep_fields, parse_piece, string};
use crate::{Failure, RequestedCall, Turn};

pub(super) async fn read(
    body: impl Stream<Item = io::Result<Vec<u8>>> + Unpin,
    mut on_text: impl FnMut(&str),
) -> Result<Turn, Failure> {
    let mut turn = Turn::default();
    let mut calls = Calls::default();
    let mut finish_reason = None;
    let mut events = SseByteStream::new(body.map_ok(Bytes::from));
    // A stream that breaks is judged like one that ends: by whether it gave a finish reason.
    while let Some(Ok(event)) = events.next().await {
        let piece = match event.data.as_deref().map(str::trim) {
            None | Some("") => continue,
            Some("[DONE]") => break,
            Some(data) => parse_piece(data)?,
        };
        if event.event.as_deref() == Some("error") {
            return Err(Failure::Interrupted(piece["message"].as_str().unwrap_or("no reason given.").into()));
        }
        let choice = &piece["choices"][0];
        absorb_words(&mut turn, &choice["delta"], &mut on_text);
        for fragment in choice["delta"]["tool_calls"].as_array().into_iter().flatten() {
            calls.absorb(fragment);
        }
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            finish_reason = Some(reason.to_owned());
        }
    }
    match finish_reason.as_deref() {
        None => Err(ended_early()),
        Some(reason @ ("error" | "content_filter")) => {
            Err(Failure::Interrupted(format!("the server's reason was “{reason}”.")))
        }
        Some(reason) => {
            let calls = calls.0.into_iter().map(|(_, call)| call).collect();
            Ok(Turn { calls, cut_off: reason == "length", ..turn })
        }
    }
}

/// The calls so far, each with the `index` that it came under.
#[derive(Default)]
struct Calls(Vec<(Option<u64>, RequestedCall)>);

impl Calls {
    fn absorb(&mut self, fragment: &Value) {
        let (id, index) = (string(&fragment["id"]), fragment["index"].as_u64());
        let name = string(&fragment["function"]["name"]);
        let place = self.continued(id, index, name).unwrap_or_else(|| {
            self.0.push((index, RequestedCall { id: id.into(), ..RequestedCall::default() }));
            self.0.len() - 1
        });
        let call = &mut self.0[place].1;
        // A name may be split across fragments, or repeated in each.
        if call.name != name {
            call.name.push_str(name);
        }
        call.arguments.push_str(&arguments_text(&fragment["function"]["arguments"]));
        keep_fields(&mut call.provider_fields, fragment, &["extra_content"]);
    }

    /// The call that a fragment adds to. Some servers leave `index` out, or give every call 0.
    fn continued(&self, id: &str, index: Option<u64>, name: &str) -> Option<usize> {
        if !id.is_empty() {
            return self.0.iter().rposition(|(_, call)| call.id == id);
        }
        let place = self.0.iter().rposition(|(earlier, _)| index.is_none() || *earlier == index)?;
        let call = &self.0[place].1;
        let is_whole = !call.arguments.is_empty() && call.parsed().is_some();
        (name.is_empty() || !is_whole).then_some(place)
    }
}
