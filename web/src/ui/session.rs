//! The page's state, and the tasks that change it. Tasks run one at a time, in the order asked.

use std::rc::Rc;
use std::sync::Arc;

use futures::channel::mpsc::{self, UnboundedSender};
use futures::future::{AbortHandle, LocalBoxFuture, abortable};
use futures::lock::Mutex;
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::Blob;
use yates_agent::{Endpoint, Failure, Role};
use yates_protocol::answer::CellPlace;
use yates_protocol::project::{Item, Project, Record, Source, differences};
use yates_protocol::worker::{Reply, Request, Stage};
use yates_protocol::{Control, Policy, ToolCall, ToolError, ToolSpec, View};

use super::engine::{Engine, Event, Files};
use super::files::Upload;
use super::saving::{SaveState, Slot};
use super::tool_form::Unsent;
use super::worker::{Answer, did_not_start, out_of_step};
use super::{http, stored_endpoint};
use crate::form;
use crate::sent::SentLog;

#[derive(Clone, Copy)]
pub struct Session {
    pub specs: RwSignal<Arc<Vec<ToolSpec>>>,
    /// Change it through [`Self::change`], which saves it.
    pub project: RwSignal<Project>,
    /// Entries are only ever added, until another project is opened.
    pub feed: RwSignal<Vec<Entry>>,
    /// Counts the projects opened. It is 0 until the page knows whether there is one to resume.
    pub generation: RwSignal<u32>,
    pub save_state: RwSignal<SaveState>,
    pub endpoint: RwSignal<Endpoint>,
    /// What that endpoint may be sent.
    pub policy: RwSignal<Policy>,
    /// Once the user has chosen one.
    pub role: RwSignal<Option<Role>>,
    /// The result and the cell that a clicked number came from.
    pub pointed: RwSignal<Option<(String, CellPlace)>>,
    pub sent: StoredValue<SentLog>,
    /// What the running task is doing.
    pub activity: RwSignal<Option<Stage>>,
    pub dialog: RwSignal<Option<Dialog>>,
    /// On a narrow screen, whether the sidebar covers the page.
    pub menu_open: RwSignal<bool>,
    pub(super) unsent: StoredValue<Option<Unsent>>,
    pub(super) files: StoredValue<Files, LocalStorage>,
    pub(super) slot: StoredValue<Slot>,
    /// How many changes there have been, and behind the lock how many of them are saved.
    pub(super) changes: StoredValue<u64>,
    pub(super) saving: StoredValue<Rc<Mutex<u64>>, LocalStorage>,
    wake_saver: StoredValue<UnboundedSender<()>>,
    engine: StoredValue<Option<Rc<Mutex<Engine>>>, LocalStorage>,
    turn: StoredValue<Arc<Mutex<()>>>,
    tasks: StoredValue<Vec<AbortHandle>>,
}

/// What the feed shows: the project's log, and the errors and notes that are not kept with it.
#[derive(Clone)]
pub enum Entry {
    Table(Arc<Source>),
    Question(String),
    /// It grows as the model writes, and is emptied once it has been checked.
    Draft(ArcRwSignal<String>),
    Answer(Arc<yates_protocol::Answer>),
    Result {
        record: Arc<Record>,
        open: ArcRwSignal<bool>,
    },
    Error {
        title: String,
        error: ToolError,
        call: Option<ToolCall>,
        upload: Option<Upload>,
    },
    ModelFailure(Failure),
    Note {
        text: String,
        details: Vec<String>,
    },
}

impl Entry {
    pub fn of(item: &Item) -> Self {
        match item.clone() {
            Item::Source(source) => Self::Table(source),
            Item::Result(record) => Self::Result { record, open: ArcRwSignal::new(true) },
            Item::Question(text) => Self::Question(text),
            Item::Untraced(text) => Self::Draft(ArcRwSignal::new(text)),
            Item::Answer(answer) => Self::Answer(answer),
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Dialog {
    Tool(ToolCall),
    Import(Upload),
    Project,
    Settings,
    Sent,
    Paste,
}

impl Session {
    pub fn new() -> Self {
        let (wake_saver, changes) = mpsc::unbounded();
        let session = Self {
            specs: RwSignal::default(),
            project: RwSignal::default(),
            feed: RwSignal::default(),
            generation: RwSignal::default(),
            save_state: RwSignal::new(SaveState::Saved),
            endpoint: RwSignal::new(stored_endpoint::load()),
            policy: RwSignal::default(),
            role: RwSignal::default(),
            pointed: RwSignal::default(),
            sent: StoredValue::default(),
            activity: RwSignal::default(),
            dialog: RwSignal::default(),
            menu_open: RwSignal::default(),
            unsent: StoredValue::new(None),
            files: StoredValue::new_local(Files::new()),
            slot: StoredValue::new(Slot::fresh()),
            changes: StoredValue::default(),
            saving: StoredValue::new_local(Rc::default()),
            wake_saver: StoredValue::new(wake_saver),
            engine: StoredValue::new_local(None),
            turn: StoredValue::default(),
            tasks: StoredValue::default(),
        };
        // Taken before any task can start, and never cancelled.
        let first_turn = session.turn.get_value().try_lock_owned();
        spawn_local(async move {
            session.resume().await;
            *session.generation.write() += 1;
            drop(first_turn);
            session.keep_saving(changes).await;
        });
        // Every task begins by making sure of the list of tools. This one also has the worker ready.
        session.start(async move { drop(session.request(Request::Admit(0), None).await) });
        session
    }

    pub fn current() -> Self {
        expect_context()
    }

    pub(super) fn engine(self) -> Rc<Mutex<Engine>> {
        let on_event = move |event| match event {
            // A grid that fetches its rows is no task, and shows no progress.
            Event::Progress(stage) => {
                self.activity.update(|activity| *activity = activity.take().and(Some(stage)))
            }
            Event::Changed { result_id, differences } => {
                let text = format!(
                    "{result_id} had to be calculated again, and differs from what was saved. Later results use the new numbers."
                );
                self.add(Entry::Note { text, details: differences });
            }
        };
        self.engine.write_value().get_or_insert_with(|| Rc::new(Mutex::new(Engine::new(on_event)))).clone()
    }

    /// Asks the worker. Outside a task, the future must be run to its end.
    pub(super) async fn request(self, request: Request, file: Option<&Blob>) -> Result<Answer, ToolError> {
        let engine = self.engine();
        let mut engine = engine.lock().await;
        engine.request(&self.project.get_untracked(), &self.files.get_value(), &request, file).await
    }

    pub fn start(self, task: impl Future<Output = ()> + 'static) {
        self.start_boxed(Box::pin(task));
    }

    /// Not generic, so that the page holds one copy of it.
    fn start_boxed(self, task: LocalBoxFuture<'static, ()>) {
        let turn = self.turn.get_value();
        let (work, handle) = abortable(async move {
            let _turn = turn.lock().await;
            if self.specs.with_untracked(|specs| specs.is_empty()) {
                match http::site_file("tools.json").await.and_then(|json| serde_json::from_slice(&json).ok())
                {
                    Some(specs) => self.specs.set(Arc::new(specs)),
                    None => self.fail("Yates could not start".into(), did_not_start()),
                }
            }
            task.await;
            self.activity.set(None);
        });
        self.tasks.write_value().push(handle);
        spawn_local(async move { work.await.unwrap_or_default() });
    }

    /// Ends the running task and any that are waiting.
    pub fn cancel(self) {
        self.tasks.write_value().drain(..).for_each(|task| task.abort());
        self.activity.set(None);
        self.note("Cancelled. Your tables and results are kept.");
    }

    pub fn begin(self, name: impl Into<String>) {
        self.activity.set(Some(Stage { name: name.into(), done: None }));
    }

    pub fn add(self, entry: Entry) {
        self.menu_open.set(false);
        self.feed.write().push(entry);
    }

    pub fn note(self, text: &str) {
        self.add(Entry::Note { text: text.into(), details: Vec::new() });
    }

    pub fn fail(self, title: String, error: ToolError) {
        self.add(Entry::Error { title, error, call: None, upload: None });
    }

    /// Changes the project, and has it saved.
    pub fn change(self, change: impl FnOnce(&mut Project)) {
        self.project.update(change);
        *self.changes.write_value() += 1;
        self.save_state
            .update(|state| *state = if *state == SaveState::Refused { *state } else { SaveState::Saving });
        _ = self.wake_saver.read_value().unbounded_send(());
    }

    /// Adds an item to the project, and shows it.
    pub fn record(self, item: Item) {
        let entry = Entry::of(&item);
        self.change(|project| project.add(item));
        self.add(entry);
    }

    /// Whether this project is safe to leave, or the user says to leave it anyway.
    pub fn may_leave(self) -> bool {
        let is_at_risk = self.save_state.get_untracked() == SaveState::Refused
            && self.project.with_untracked(|project| !project.log.is_empty());
        !is_at_risk
            || window()
                .confirm_with_message("This project is not saved. Leave it, and lose it?")
                .unwrap_or(false)
    }

    pub fn delete(self, id: &str) {
        self.set_deleted(id, true);
    }

    pub fn set_deleted(self, id: &str, deleted: bool) {
        self.change(|project| project.entry_mut(id).into_iter().for_each(|entry| entry.deleted = deleted));
    }

    /// For a figure's labels, and what is typed in a run sheet. The numbers of a saved result are never changed.
    pub fn edit_view(self, result_id: &str, edit: impl FnOnce(&mut View)) {
        self.change(|project| {
            if let Some(Item::Result(record)) = project.entry_mut(result_id).map(|entry| &mut entry.item) {
                edit(&mut Arc::make_mut(record).view);
            }
        });
    }

    /// Opens or folds the card of a result, or of the one that made a table.
    pub fn unfold(self, id: &str, is_open: bool) {
        for entry in self.feed.read_untracked().iter() {
            if let Entry::Result { record, open } = entry
                && Item::Result(record.clone()).handles().any(|handle| handle == id)
            {
                open.set(is_open);
            }
        }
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

    /// The only table, for a call that names none. The worker cannot say, as it holds only what it has needed.
    fn implied_table<'p>(self, project: &'p Project, call: &ToolCall) -> Result<Option<&'p str>, ToolError> {
        let ids: Vec<&str> = project.tables().map(|table| table.data_id.as_str()).collect();
        let reads_table = self.spec(&call.tool).is_some_and(|spec| form::takes(&spec, Control::Table));
        let given = call.arguments["data_id"].as_str().filter(|id| !id.is_empty());
        match (given, ids.as_slice()) {
            _ if !reads_table
                || given.is_some_and(|id| project.table(&id.trim().to_lowercase()).is_some()) =>
            {
                Ok(None)
            }
            (None, [only]) => Ok(Some(only)),
            _ => Err(ToolError::no_table(given, ids.into_iter().map(String::from).collect())),
        }
    }

    pub fn run(self, call: ToolCall) {
        self.start(async move {
            match self.with_typed_results(call.clone()) {
                Ok(call) => drop(self.call(call, true, ArcRwSignal::new(true)).await),
                Err(error) => self.fail(self.title(&call.tool), error),
            }
        });
    }

    /// Makes a new result of the same call, and says how it differs from the saved one.
    pub fn run_again(self, saved: Arc<Record>) {
        self.start(async move {
            let Ok(new) = self.call(saved.call.clone(), saved.by_user, ArcRwSignal::new(true)).await else {
                return;
            };
            let details = differences(&saved.view, &new.view);
            let verdict = if details.is_empty() { "has the same numbers as" } else { "differs from" };
            self.add(Entry::Note {
                text: format!("{} {verdict} {}.", new.view.result_id, saved.view.result_id),
                details,
            });
        });
    }

    /// Runs a tool and shows its card, whether the user or the model asked for it.
    pub async fn call(
        self,
        call: ToolCall,
        by_user: bool,
        open: ArcRwSignal<bool>,
    ) -> Result<Arc<Record>, ToolError> {
        let title = self.title(&call.tool);
        self.begin(&title);
        let project = self.project.get_untracked();
        let outcome = async {
            let call = self.naming_table(call.clone(), self.implied_table(&project, &call)?);
            let request = Request::Run {
                sharing: None,
                result_id: project.next_result_id(),
                data_id: project.next_data_id(),
                call: call.clone(),
                by_user,
            };
            let (Reply::Ran(view), _) = self.request(request, None).await? else { return Err(out_of_step()) };
            Ok(Arc::new(Record { call, by_user, view: *view }))
        };
        let record = outcome.await.inspect_err(|error| {
            self.add(Entry::Error { title, error: error.clone(), call: Some(call.clone()), upload: None })
        })?;
        // What a model only looks up takes no id and leaves no card.
        if self.spec(&call.tool).is_some_and(|spec| !spec.is_listed()) && record.view.blocks.is_empty() {
            let mut record = Arc::unwrap_or_clone(record);
            record.view.result_id.clear();
            return Ok(record.into());
        }
        self.change(|project| project.add(Item::Result(record.clone())));
        self.add(Entry::Result { record: record.clone(), open });
        Ok(record)
    }
}
