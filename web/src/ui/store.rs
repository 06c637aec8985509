//! Projects in the browser's IndexedDB. Each save is one transaction, so a crash leaves the one before.

use idb::{Database, DatabaseEvent, Factory, ObjectStoreParams, TransactionMode, TransactionResult};
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};

use super::engine::Files;

/// By project id: its [`Listing`] as JSON.
const LISTINGS: &str = "listings";
/// By project id: the head of its project file.
const PROJECTS: &str = "projects";
/// By SHA-256: a source file, which several projects may share.
const FILES: &str = "files";
const STORES: [&str; 3] = [LISTINGS, PROJECTS, FILES];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub id: String,
    pub name: String,
    /// Milliseconds since 1970.
    pub saved_at: f64,
    /// How many times it has been saved. A tab may only save over the revision that it has seen.
    pub revision: u32,
    pub files: Vec<String>,
}

pub enum Saved {
    Yes,
    /// Another tab has changed or deleted it.
    Overtaken,
}

pub struct Store(Database);

impl Store {
    pub async fn open() -> Result<Self, idb::Error> {
        let mut request = Factory::new()?.open("yates", Some(1))?;
        request.on_upgrade_needed(|event| {
            for name in STORES {
                // A store that could not be made fails the first save, which is reported.
                _ = event
                    .database()
                    .map(|database| database.create_object_store(name, ObjectStoreParams::new()));
            }
        });
        request.await.map(Self)
    }

    /// The latest first.
    pub async fn list(&self) -> Result<Vec<Listing>, idb::Error> {
        let mut listings = listings(&self.0.transaction(&[LISTINGS], TransactionMode::ReadOnly)?).await?;
        listings.sort_by(|a, b| b.saved_at.total_cmp(&a.saved_at));
        Ok(listings)
    }

    pub async fn load(&self, id: &str) -> Result<Option<(Listing, String, Files)>, idb::Error> {
        let transaction = self.0.transaction(&STORES, TransactionMode::ReadOnly)?;
        let Some(listing) = listings(&transaction).await?.into_iter().find(|listing| listing.id == id) else {
            return Ok(None);
        };
        let head = transaction
            .object_store(PROJECTS)?
            .get(JsValue::from(id))?
            .await?
            .and_then(|head| head.as_string());
        let mut files = Files::new();
        for sha256 in &listing.files {
            let file = transaction.object_store(FILES)?.get(JsValue::from(sha256))?.await?;
            files.extend(file.map(|file| (sha256.clone(), file.unchecked_into())));
        }
        Ok(Some((listing, head.unwrap_or_default(), files)))
    }

    /// `listing` has the revision that this save makes.
    pub async fn save(&self, listing: &Listing, head: &str, files: &Files) -> Result<Saved, idb::Error> {
        let transaction = self.0.transaction(&STORES, TransactionMode::ReadWrite)?;
        let mut all = listings(&transaction).await?;
        let stored = all.iter().position(|other| other.id == listing.id).map(|place| all.remove(place));
        if stored.as_ref().map_or(0, |stored| stored.revision) + 1 != listing.revision {
            return Ok(Saved::Overtaken);
        }
        let is_stored = |sha256: &String| all.iter().chain(&stored).any(|other| other.files.contains(sha256));
        let new_files = listing
            .files
            .iter()
            .filter(|sha256| !is_stored(sha256))
            .filter_map(|sha256| Some((FILES, sha256, files.get(sha256)?.into())));
        let texts = [(PROJECTS, head), (LISTINGS, &serde_json::to_string(listing).unwrap_or_default())]
            .map(|(store, text)| (store, &listing.id, JsValue::from(text)));
        // The listing comes last, so that whatever fails, it never names what is not there.
        for (store, key, value) in new_files.chain(texts).collect::<Vec<_>>() {
            transaction.object_store(store)?.put(&value, Some(&key.into()))?.await?;
        }
        all.push(listing.clone());
        finish(transaction, stored, &all).await.map(|()| Saved::Yes)
    }

    pub async fn remove(&self, id: &str) -> Result<(), idb::Error> {
        let transaction = self.0.transaction(&STORES, TransactionMode::ReadWrite)?;
        let mut all = listings(&transaction).await?;
        let removed = all.iter().position(|listing| listing.id == id).map(|place| all.remove(place));
        for store in [LISTINGS, PROJECTS] {
            transaction.object_store(store)?.delete(JsValue::from(id))?.await?;
        }
        finish(transaction, removed, &all).await
    }
}

async fn listings(transaction: &idb::Transaction) -> Result<Vec<Listing>, idb::Error> {
    let all = transaction.object_store(LISTINGS)?.get_all(None, None)?.await?;
    Ok(all.iter().filter_map(|json| serde_json::from_slice(json.as_string()?.as_bytes()).ok()).collect())
}

/// Drops the files of the `former` listing that none of those `remaining` has, and commits.
async fn finish(
    transaction: idb::Transaction,
    former: Option<Listing>,
    remaining: &[Listing],
) -> Result<(), idb::Error> {
    for sha256 in former.iter().flat_map(|listing| &listing.files) {
        if remaining.iter().all(|listing| !listing.files.contains(sha256)) {
            transaction.object_store(FILES)?.delete(JsValue::from(sha256))?.await?;
        }
    }
    // A full disk shows itself only now, as an abort.
    match transaction.await? {
        TransactionResult::Committed => Ok(()),
        TransactionResult::Aborted => Err(idb::Error::TransactionCommitError("the store is full".into())),
    }
}
