//! One worker thread, and the exchange of a request for its reply.

use std::collections::HashSet;

use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver};
use gloo_events::EventListener;
use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, ErrorEvent, MessageEvent, WorkerOptions, WorkerType};
use yates_protocol::worker::{Reply, Request, Stage};
use yates_protocol::{Category, ToolError};

/// A reply, and the file beside it.
pub type Answer = (Reply, Option<Blob>);

/// Dropping it ends the thread, which is the only way to stop WebAssembly at once.
pub struct Worker {
    thread: web_sys::Worker,
    replies: UnboundedReceiver<Result<Answer, ToolError>>,
    /// The ids of the tables and results that it holds.
    pub handles: HashSet<String>,
    _listeners: [EventListener; 2],
}

impl Worker {
    pub fn start(is_full: bool) -> Result<Self, ToolError> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        options.set_name(if is_full { "full" } else { "first" });
        let thread =
            web_sys::Worker::new_with_options("./worker.js", &options).map_err(|_| did_not_start())?;
        let (sender, replies) = mpsc::unbounded();
        let listen = |name, read: fn(&web_sys::Event) -> Result<Answer, ToolError>| {
            let sender = sender.clone();
            EventListener::new(&thread, name, move |event| drop(sender.unbounded_send(read(event))))
        };
        let on_message = listen("message", |event| {
            let parts: Array = event.unchecked_ref::<MessageEvent>().data().unchecked_into();
            // As a project file is read, since `from_str` would link a second copy of every type's reader.
            let reply = serde_json::from_slice(parts.get(0).as_string().unwrap_or_default().as_bytes())
                .map_err(|_| out_of_step())?;
            Ok((reply, parts.get(1).dyn_into().ok()))
        });
        let on_error = listen("error", |event| {
            let message = event
                .dyn_ref::<ErrorEvent>()
                .map(ErrorEvent::message)
                .filter(|message| !message.contains("fetch"));
            Err(message.map_or_else(did_not_start, |message| crashed(&message)))
        });
        Ok(Self { thread, replies, handles: HashSet::new(), _listeners: [on_message, on_error] })
    }

    /// An error means that the worker is broken, and not that the request was refused.
    pub async fn ask(
        &mut self,
        request: &Request,
        file: Option<&Blob>,
        on_progress: &dyn Fn(Stage),
    ) -> Result<Answer, ToolError> {
        let json = serde_json::to_string(request).map_err(|_| out_of_step())?;
        let message = Array::of2(&json.into(), file.map_or(&JsValue::UNDEFINED, AsRef::as_ref));
        self.thread.post_message(&message).map_err(|error| crashed(&format!("{error:?}")))?;
        loop {
            match self.replies.next().await.ok_or_else(out_of_step)?? {
                (Reply::Progress(stage), _) => on_progress(stage),
                answer => return Ok(answer),
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.thread.terminate();
    }
}

fn crashed(message: &str) -> ToolError {
    ToolError::new(
        Category::Internal,
        "The calculation stopped unexpectedly, from a lack of memory or a fault in Yates.",
        "Your tables and results are kept. Try again, or try a smaller model.",
    )
    .quoting(&format!("The browser said: {message}"))
}

pub fn did_not_start() -> ToolError {
    ToolError::new(
        Category::Internal,
        "The tools could not be loaded.",
        "Check your connection and try again.",
    )
}

pub fn out_of_step() -> ToolError {
    ToolError::new(
        Category::Internal,
        "The page could not read the reply of its tools.",
        "Yates may have been updated since you opened it: reload the page.",
    )
}
