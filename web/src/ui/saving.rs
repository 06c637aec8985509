//! The project saves itself after every change, and opens again after a reload.

use futures::StreamExt;
use futures::channel::mpsc::UnboundedReceiver;
use gloo_storage::{SessionStorage, Storage};
use js_sys::{Date, Math};
use leptos::prelude::*;
use yates_protocol::project::{Project, ProjectFile};

use super::engine::Files;
use super::session::{Entry, Session};
use super::store::{Listing, Saved, Store};

/// Where a tab remembers its own project across a reload.
const TAB_PROJECT: &str = "yates-project";

#[derive(Clone, Copy, PartialEq)]
pub enum SaveState {
    Saved,
    Saving,
    /// The browser's store is full, or closed to the page.
    Refused,
}

/// Under which id this tab saves, and the last revision that it has seen.
#[derive(Clone)]
pub struct Slot {
    pub id: String,
    revision: u32,
}

impl Slot {
    pub fn fresh() -> Self {
        Self { id: format!("{}-{}", Date::now(), Math::random()), revision: 0 }
    }
}

impl Session {
    /// Opens the project that this tab had, or else the one saved last.
    pub async fn resume(self) {
        let Ok(store) = Store::open().await else { return self.save_state.set(SaveState::Refused) };
        let latest = async { Some(store.list().await.ok()?.first()?.id.clone()) };
        let id = match remembered() {
            Some(id) => Some(id),
            None => latest.await,
        };
        if let Some(id) = id {
            self.open_saved(&store, &id).await;
        }
    }

    pub async fn open_saved(self, store: &Store, id: &str) {
        let Ok(Some((listing, head, files))) = store.load(id).await else { return };
        match ProjectFile::read_head(head.as_bytes()) {
            Ok(file) => {
                self.switch_to(file.project, files, Slot { id: listing.id, revision: listing.revision }).await
            }
            // It stays in the store untouched, for a release that can read it.
            Err(error) => self.fail(format!("{} could not be opened", listing.name), error),
        }
    }

    /// Puts another project in the place of this one, which is saved first.
    pub async fn switch_to(self, project: Project, files: Files, slot: Slot) {
        self.save().await;
        self.engine().lock().await.forget();
        remember(&slot.id);
        let is_new = slot.revision == 0;
        self.slot.set_value(slot);
        self.files.set_value(files);
        self.feed.set(project.items().map(Entry::of).collect());
        self.project.set(project);
        *self.generation.write() += 1;
        self.save_state.set(SaveState::Saved);
        if is_new {
            self.change(|_| {});
        }
    }

    /// Saves once for each burst of changes, for as long as the page is open.
    pub async fn keep_saving(self, mut changes: UnboundedReceiver<()>) {
        while changes.next().await.is_some() {
            self.save().await;
        }
    }

    async fn save(self) {
        let lock = self.saving.get_value();
        let mut saved_changes = lock.lock().await;
        let changes = self.changes.get_value();
        if *saved_changes == changes {
            return;
        }
        let is_saved = self.write().await.is_ok();
        *saved_changes = if is_saved { changes } else { *saved_changes };
        if !is_saved || changes == self.changes.get_value() {
            self.save_state.set(if is_saved { SaveState::Saved } else { SaveState::Refused });
        }
    }

    async fn write(self) -> Result<(), idb::Error> {
        let store = Store::open().await?;
        loop {
            let (project, slot) = (self.project.with_untracked(Project::pruned), self.slot.get_value());
            if project.log.is_empty() && slot.revision == 0 {
                return Ok(());
            }
            let files = project.sources().map(|source| source.sha256.clone()).collect();
            let listing = Listing {
                id: slot.id,
                name: project.name.clone(),
                saved_at: Date::now(),
                revision: slot.revision + 1,
                files,
            };
            match store
                .save(&listing, &ProjectFile::head(&project, Vec::new()), &self.files.get_value())
                .await?
            {
                Saved::Yes => {
                    remember(&listing.id);
                    self.slot.set_value(Slot { id: listing.id, revision: listing.revision });
                    ask_to_be_kept(listing.revision);
                    return Ok(());
                }
                Saved::Overtaken => {
                    self.slot.set_value(Slot::fresh());
                    self.project.write().name += " (copy)";
                    self.note("Another tab has changed this project, so your work here is saved as a copy. Both are under Project.");
                }
            }
        }
    }
}

/// Reaching for the storage of a page that is denied it throws, which `gloo` would turn into a panic.
fn has_tab_storage() -> bool {
    window().session_storage().is_ok_and(|storage| storage.is_some())
}

fn remembered() -> Option<String> {
    has_tab_storage().then(|| SessionStorage::get(TAB_PROJECT).ok()).flatten()
}

fn remember(id: &str) {
    // Without it, a reload opens the project that was saved last.
    _ = has_tab_storage().then(|| SessionStorage::set(TAB_PROJECT, id));
}

/// Otherwise a browser that is short of space may clear the store. It is asked once real work is there.
fn ask_to_be_kept(revision: u32) {
    const WORTH_ASKING: u32 = 5;
    let storage = window().navigator().storage();
    if revision == WORTH_ASKING && !storage.is_undefined() {
        _ = storage.persist();
    }
}
