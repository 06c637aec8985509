//! The page's state, and the tasks that change it. Tasks run one at a time, in the order asked.

use std::rc::Rc;
use std::sync::Arc;

use futures::future::{AbortHandle, abortable};
use futures::lock::Mutex;
use js_sys::ArrayBuffer;
use leptos::prelude::*;
use leptos::task::spawn_local;
use yates_agent::{Endpoint, Failure};
use yates_protocol::worker::{Preview, Stage};
use yates_protocol::{Control, ToolCall, ToolError, ToolSpec};

use super::chat::Chat;
use super::engine::Engine;
use super::settings;
use crate::form;
use crate::project::{Project, Record};

#[derive(Clone, Copy)]
pub struct Session {
    pub specs: RwSignal<Arc<Vec<ToolSpec>>>,
    pub project: RwSignal<Project>,
    /// Entries are only ever added.
    pub feed: RwSignal<Vec<Entry>>,
    pub endpoint: RwSignal<Endpoint>,
    /// What the running task is doing.
    pub activity: RwSignal<Option<Stage>>,
    pub dialog: RwSignal<Option<Dialog>>,
    /// On a narrow screen, whether the sidebar covers the page.
    pub menu_open: RwSignal<bool>,
    backend: StoredValue<Rc<Mutex<Backend>>, LocalStorage>,
    tasks: StoredValue<Vec<AbortHandle>>,
}

/// What a task has to itself while it runs.
pub struct Backend {
    pub engine: Engine,
    pub chat: Chat,
}

#[derive(Clone)]
pub enum Entry {
    Table(Arc<Preview>),
    Question(String),
    /// It grows as the model writes.
    Answer(ArcRwSignal<String>),
    Result {
        record: Arc<Record>,
        open: ArcRwSignal<bool>,
    },
    Error {
        title: String,
        error: ToolError,
        call: Option<ToolCall>,
    },
    ModelFailure(Failure),
    Note(&'static str),
}

#[derive(Clone, PartialEq)]
pub enum Dialog {
    Tool(ToolCall),
    Settings,
    Paste,
}

impl Session {
    pub fn new() -> Self {
        let activity = RwSignal::new(None);
        let engine = Engine::new(move |stage| activity.set(Some(stage)));
        let session = Self {
            specs: RwSignal::default(),
            project: RwSignal::default(),
            feed: RwSignal::default(),
            endpoint: RwSignal::new(settings::remembered()),
            activity,
            dialog: RwSignal::default(),
            menu_open: RwSignal::default(),
            backend: StoredValue::new_local(Rc::new(Mutex::new(Backend { engine, chat: Chat::default() }))),
            tasks: StoredValue::default(),
        };
        // Every task begins by making sure of the tools, so an empty one fetches them.
        session.start(async |_| {});
        session
    }

    pub fn current() -> Self {
        expect_context()
    }

    pub fn start(self, task: impl AsyncFnOnce(&mut Backend) + 'static) {
        let backend = self.backend.get_value();
        let (work, handle) = abortable(async move {
            let mut backend = backend.lock().await;
            if self.specs.with_untracked(|specs| specs.is_empty()) {
                match backend.engine.specs().await {
                    Ok(specs) => self.specs.set(Arc::new(specs)),
                    Err(error) => {
                        self.add(Entry::Error { title: "Yates could not start".into(), error, call: None })
                    }
                }
            }
            task(&mut backend).await;
            self.activity.set(None);
        });
        self.tasks.write_value().push(handle);
        spawn_local(async move { work.await.unwrap_or_default() });
    }

    /// Ends the running task and any that are waiting.
    pub fn cancel(self) {
        self.tasks.write_value().drain(..).for_each(|task| task.abort());
        self.activity.set(None);
        self.add(Entry::Note("Cancelled. Your tables and results are kept."));
    }

    pub fn begin(self, name: impl Into<String>) {
        self.activity.set(Some(Stage { name: name.into(), done: None }));
    }

    pub fn add(self, entry: Entry) {
        self.menu_open.set(false);
        self.feed.write().push(entry);
    }

    pub fn show(self, dialog: Dialog) {
        self.dialog.set(Some(dialog));
    }

    pub fn has_model(self) -> bool {
        self.endpoint.with(|endpoint| !endpoint.model.is_empty())
    }

    pub fn spec(self, tool: &str) -> Option<ToolSpec> {
        self.specs.with_untracked(|specs| specs.iter().find(|spec| spec.name == tool).cloned())
    }

    pub fn title(self, tool: &str) -> String {
        self.spec(tool).map_or_else(|| tool.into(), |spec| spec.title)
    }

    /// The call with its table spelt out, so that it means the same once more tables are loaded.
    pub fn naming_table(self, mut call: ToolCall, data_id: Option<&str>) -> ToolCall {
        if let Some((spec, data_id)) = self.spec(&call.tool).zip(data_id) {
            form::preselect(&spec, &mut call.arguments, Control::Table, data_id);
        }
        call
    }

    pub fn load(self, name: String, bytes: impl Future<Output = Result<ArrayBuffer, ToolError>> + 'static) {
        self.start(async move |backend| {
            self.begin(format!("Reading {name}"));
            let title = format!("{name} could not be read");
            let data_id = self.project.with_untracked(Project::next_data_id);
            match async { backend.engine.load(data_id, name, bytes.await?).await }.await.map(Arc::new) {
                Ok(preview) => {
                    self.project.write().tables.push(preview.clone());
                    self.add(Entry::Table(preview));
                }
                Err(error) => self.add(Entry::Error { title, error, call: None }),
            }
        });
    }

    pub fn run(self, call: ToolCall) {
        self.start(async move |backend| {
            drop(self.call(&mut backend.engine, call, ArcRwSignal::new(true)).await)
        });
    }

    /// Runs a tool and shows its card, whether the user or the model asked for it.
    pub async fn call(
        self,
        engine: &mut Engine,
        call: ToolCall,
        open: ArcRwSignal<bool>,
    ) -> Result<Arc<Record>, ToolError> {
        let title = self.title(&call.tool);
        self.begin(&title);
        let view = engine.run(&self.project.get_untracked(), call.clone()).await.inspect_err(|error| {
            self.add(Entry::Error { title, error: error.clone(), call: Some(call.clone()) });
        })?;
        let call = self.naming_table(call, view.source_data_id.as_deref());
        let record = Arc::new(Record { call, view });
        self.project.write().results.push(record.clone());
        self.add(Entry::Result { record: record.clone(), open });
        Ok(record)
    }
}
