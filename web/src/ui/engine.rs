//! The worker that runs the tools. Dropping a request part-way ends the worker, which is the only
//! way to stop WebAssembly at once; the next request starts another and refills what it needs.

use std::collections::HashSet;

use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver};
use gloo_events::EventListener;
use js_sys::{Array, ArrayBuffer};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{ErrorEvent, MessageEvent, WorkerOptions, WorkerType};
use yates_protocol::worker::{Preview, Reply, Request, Stage};
use yates_protocol::{Category, ToolCall, ToolError, ToolSpec, View};

use crate::project::Project;

pub struct Engine {
    /// `None` while a request has it, and after it has ended.
    idle: Option<Worker>,
    /// The id, name and bytes of each table's file.
    sources: Vec<(String, String, ArrayBuffer)>,
    on_progress: Box<dyn Fn(Stage)>,
}

impl Engine {
    pub fn new(on_progress: impl Fn(Stage) + 'static) -> Self {
        Self { idle: None, sources: Vec::new(), on_progress: Box::new(on_progress) }
    }

    pub async fn specs(&mut self) -> Result<Vec<ToolSpec>, ToolError> {
        match self.request(Request::Specs, None).await? {
            Reply::Specs(specs) => Ok(specs),
            _ => Err(out_of_step()),
        }
    }

    pub async fn load(
        &mut self,
        data_id: String,
        name: String,
        bytes: ArrayBuffer,
    ) -> Result<Preview, ToolError> {
        let request = Request::Load { data_id: data_id.clone(), file_name: name.clone() };
        let Reply::Loaded(preview) = self.request(request, Some(&bytes)).await? else {
            return Err(out_of_step());
        };
        self.sources.push((data_id, name, bytes));
        Ok(*preview)
    }

    pub async fn run(&mut self, project: &Project, call: ToolCall) -> Result<View, ToolError> {
        for (data_id, file_name, bytes) in self.sources.clone() {
            if !self.holds(&data_id) {
                self.request(Request::Load { data_id, file_name }, Some(&bytes)).await?;
            }
        }
        for record in project.ancestors(&call) {
            let result_id = record.view.result_id.clone();
            if !self.holds(&result_id) {
                self.request(Request::Run { result_id, call: record.call.clone() }, None).await?;
            }
        }
        match self.request(Request::Run { result_id: project.next_result_id(), call }, None).await? {
            Reply::Ran(view) => Ok(*view),
            _ => Err(out_of_step()),
        }
    }

    fn holds(&self, id: &str) -> bool {
        self.idle.as_ref().is_some_and(|worker| worker.handles.contains(id))
    }

    async fn request(&mut self, request: Request, bytes: Option<&ArrayBuffer>) -> Result<Reply, ToolError> {
        let mut worker = self.idle.take().map_or_else(Worker::start, Ok)?;
        let json = serde_json::to_string(&request).map_err(|_| out_of_step())?;
        let message = Array::of2(&json.into(), bytes.map_or(&JsValue::UNDEFINED, AsRef::as_ref));
        worker.thread.post_message(&message).map_err(|error| crashed(&format!("{error:?}")))?;
        let reply = loop {
            match worker.replies.next().await.ok_or_else(out_of_step)?? {
                Reply::Progress(stage) => (self.on_progress)(stage),
                reply => break reply,
            }
        };
        let worker = self.idle.insert(worker);
        if let Reply::Failed(error) = reply {
            return Err(error);
        }
        if let Request::Load { data_id: id, .. } | Request::Run { result_id: id, .. } = request {
            worker.handles.insert(id);
        }
        Ok(reply)
    }
}

struct Worker {
    thread: web_sys::Worker,
    replies: UnboundedReceiver<Result<Reply, ToolError>>,
    /// The ids of the tables and results that it holds.
    handles: HashSet<String>,
    _listeners: [EventListener; 2],
}

impl Worker {
    fn start() -> Result<Self, ToolError> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let thread =
            web_sys::Worker::new_with_options("./worker.js", &options).map_err(|_| did_not_start())?;
        let (sender, replies) = mpsc::unbounded();
        let listen = |name, read: fn(&web_sys::Event) -> Result<Reply, ToolError>| {
            let sender = sender.clone();
            EventListener::new(&thread, name, move |event| drop(sender.unbounded_send(read(event))))
        };
        let on_message = listen("message", |event| {
            let json = event.unchecked_ref::<MessageEvent>().data().as_string().unwrap_or_default();
            serde_json::from_str(&json).map_err(|_| out_of_step())
        });
        let on_error = listen("error", |event| {
            Err(event.dyn_ref::<ErrorEvent>().map_or_else(did_not_start, |error| crashed(&error.message())))
        });
        Ok(Self { thread, replies, handles: HashSet::new(), _listeners: [on_message, on_error] })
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

fn did_not_start() -> ToolError {
    ToolError::new(
        Category::Internal,
        "The tools could not be loaded.",
        "Check your connection and try again.",
    )
}

fn out_of_step() -> ToolError {
    ToolError::new(
        Category::Internal,
        "The page could not read the reply of its tools.",
        "Yates may have been updated since you opened it: reload the page.",
    )
}
