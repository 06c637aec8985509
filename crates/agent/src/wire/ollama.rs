//! Ollama's `/api/chat` stream: one JSON object to a line, and each tool call whole.

use std::io;

use futures::{AsyncBufReadExt, Stream, TryStreamExt};

use super::reply::{absorb_words, arguments_text, ended_early, parse_piece, string};
use crate::{Failure, RequestedCall, Turn};

pub(super) async fn read(
    body: impl Stream<Item = io::Result<Vec<u8>>> + Unpin,
    mut on_text: impl FnMut(&str),
) -> Result<Turn, Failure> {
    let mut turn = Turn::default();
    let mut lines = body.into_async_read().lines();
    while let Some(line) = lines.try_next().await.map_err(|_| ended_early())? {
        if line.trim().is_empty() {
            continue;
        }
        let piece = parse_piece(&line)?;
        absorb_words(&mut turn, &piece["message"], &mut on_text);
        let calls = piece["message"]["tool_calls"].as_array().into_iter().flatten();
        turn.calls.extend(calls.map(|call| RequestedCall {
            id: string(&call["id"]).into(),
            name: string(&call["function"]["name"]).into(),
            arguments: arguments_text(&call["function"]["arguments"]),
            ..RequestedCall::default()
        }));
        if piece["done"] == true {
            return Ok(Turn { cut_off: piece["done_reason"] == "length", ..turn });
        }
    }
    Err(ended_early())
}
