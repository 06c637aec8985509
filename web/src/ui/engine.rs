//! The tools, behind a worker that is only a cache. Dropping a request part-way ends the worker; the
//! next request starts another, and rebuilds from the project whatever it needs.

use std::collections::HashMap;
use std::rc::Rc;

use web_sys::Blob;
use yates_protocol::project::{Item, Project, differences};
use yates_protocol::worker::{Reply, Request, Stage};
use yates_protocol::{ToolCall, ToolError};

use super::worker::{Answer, Worker, out_of_step};

/// Each source file, by its SHA-256.
pub type Files = HashMap<String, Blob>;

pub enum Event {
    Progress(Stage),
    /// A result was rebuilt, and came out other than it was saved.
    Changed {
        result_id: String,
        differences: Vec<String>,
    },
}

pub struct Engine {
    /// `None` while a request has it, and after it has ended.
    idle: Option<Worker>,
    is_full: bool,
    on_event: Rc<dyn Fn(Event)>,
}

impl Engine {
    pub fn new(on_event: impl Fn(Event) + 'static) -> Self {
        Self { idle: None, is_full: false, on_event: Rc::new(on_event) }
    }

    /// One that shares the work of a long call.
    pub(super) fn helper() -> Self {
        Self { is_full: true, ..Self::new(drop) }
    }

    pub(super) fn reporter(&self) -> impl Fn(Stage) + use<> {
        let on_event = self.on_event.clone();
        move |stage| on_event(Event::Progress(stage))
    }

    /// Another project has the same ids for other things.
    pub fn forget(&mut self) {
        self.idle = self.idle.take().filter(|worker| worker.handles.is_empty());
    }

    pub async fn request(
        &mut self,
        project: &Project,
        files: &Files,
        request: &Request,
        file: Option<&Blob>,
    ) -> Result<Answer, ToolError> {
        match request {
            Request::Run { .. } => super::pool::run(self, project, files, request).await,
            _ => self.ask(project, files, request, file).await,
        }
    }

    /// Answers `request` once the worker holds everything that it reads.
    pub(super) async fn ask(
        &mut self,
        project: &Project,
        files: &Files,
        request: &Request,
        file: Option<&Blob>,
    ) -> Result<Answer, ToolError> {
        'builds: loop {
            for item in project.ancestors(&reader(request)) {
                if !self.rebuild(item, files).await? {
                    continue 'builds;
                }
            }
            if let Some(answer) = self.send(request, file).await? {
                return Ok(answer);
            }
        }
    }

    /// False if the worker had to be exchanged, so that everything must be rebuilt.
    async fn rebuild(&mut self, item: &Item, files: &Files) -> Result<bool, ToolError> {
        if self.idle.as_ref().is_some_and(|worker| item.handles().all(|id| worker.handles.contains(id))) {
            return Ok(true);
        }
        let data_id = item.table().map(|table| table.data_id.clone()).unwrap_or_default();
        let (request, file) = match item {
            Item::Source(source) => (
                Request::Load {
                    data_id,
                    file_name: source.summary.name.clone(),
                    options: source.options.clone(),
                },
                files.get(&source.sha256),
            ),
            Item::Result(record) => (
                Request::Run {
                    result_id: record.view.result_id.clone(),
                    data_id,
                    call: record.call.clone(),
                    by_user: record.by_user,
                    sharing: None,
                },
                None,
            ),
            Item::Question(_) | Item::Answer(_) | Item::Untraced(_) => return Ok(true),
        };
        let Some((reply, _)) = self.send(&request, file).await? else { return Ok(false) };
        if let (Reply::Ran(view), Some(record)) = (reply, item.record()) {
            let differences = differences(&record.view, &view);
            if !differences.is_empty() {
                (self.on_event)(Event::Changed { result_id: view.result_id, differences });
            }
        }
        Ok(true)
    }

    /// `None` if the request needs the full build, which the next worker will be.
    async fn send(&mut self, request: &Request, file: Option<&Blob>) -> Result<Option<Answer>, ToolError> {
        let mut worker = self.idle.take().map_or_else(|| Worker::start(self.is_full), Ok)?;
        let answer = worker.ask(request, file, &|stage| (self.on_event)(Event::Progress(stage))).await;
        // If the full build cannot be fetched, the first one still serves what it can.
        self.is_full &= answer.is_ok() || !worker.handles.is_empty();
        let answer = answer?;
        match &answer.0 {
            Reply::NeedsFullBuild if self.is_full => return Err(out_of_step()),
            Reply::NeedsFullBuild => {
                self.is_full = true;
                return Ok(None);
            }
            Reply::Loaded(table) => worker.handles.extend([table.data_id.clone()]),
            Reply::Ran(view) => worker
                .handles
                .extend(view.new_table.iter().map(|table| &table.data_id).chain([&view.result_id]).cloned()),
            _ => {}
        }
        self.idle = Some(worker);
        if let Reply::Failed(error) = answer.0 { Err(error) } else { Ok(Some(answer)) }
    }
}

/// A call that reads what `request` reads.
fn reader(request: &Request) -> ToolCall {
    match request {
        Request::Run { call, .. } => call.clone(),
        Request::Cells { data_id, .. } => ToolCall::new("", data_id.as_str().into()),
        Request::Export { table, .. } => ToolCall::new("", table.data_id.as_str().into()),
        _ => ToolCall::new("", serde_json::Value::Null),
    }
}
