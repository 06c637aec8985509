//! What the browser remembers of the model. The key is stored apart, and only on request.

use gloo_storage::{LocalStorage, Storage};
use leptos::prelude::window;
use serde::Deserialize;
use serde_json::{Value, json};
use yates_agent::Endpoint;

use super::http;

const ENDPOINT: &str = "yates.endpoint";
const KEY: &str = "yates.key";

/// `LocalStorage` would panic in a browser that is set to refuse storage.
fn can_store() -> bool {
    matches!(window().local_storage(), Ok(Some(_)))
}

fn read(name: &str) -> Value {
    can_store().then(|| LocalStorage::get(name).ok()).flatten().unwrap_or_default()
}

/// If the browser refuses, the settings still hold until the tab is closed.
fn write(name: &str, value: Value) {
    _ = can_store() && LocalStorage::set(name, value).is_ok();
}

pub fn load() -> Endpoint {
    let endpoint = Endpoint::deserialize(&read(ENDPOINT)).unwrap_or_default();
    Endpoint { key: kept_key(&endpoint.address).unwrap_or_default(), ..endpoint }
}

/// The stored key, if it was entered for this address's origin.
pub fn kept_key(address: &str) -> Option<String> {
    let kept = read(KEY);
    kept[http::origin(address)?].as_str().map(String::from)
}

pub fn save(endpoint: &Endpoint, keeps_key: bool) {
    write(ENDPOINT, json!(endpoint));
    match http::origin(&endpoint.address) {
        Some(origin) if keeps_key && !endpoint.key.is_empty() => write(KEY, json!({origin: endpoint.key})),
        _ => forget_key(),
    }
}

pub fn forget_key() {
    if can_store() {
        LocalStorage::delete(KEY);
    }
}
