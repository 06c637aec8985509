//! Requests to the site itself and to the model's endpoint, the only other host that the page speaks to.

use std::io;
use std::time::Duration;

use futures::channel::oneshot;
use futures::stream::{self, StreamExt};
use js_sys::{Date, JSON, Uint8Array};
use leptos::prelude::*;
use serde_json::{Map, Value, json};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, PermissionState, PermissionStatus, RequestInit, Response, Url};
use yates_agent::{Endpoint, Failure, HttpRequest, HttpResponse, Network, Provider, is_loopback};

use super::session::Session;
use crate::sent::Sent;

/// The way to a model. Every request to it passes through [`Self::fetch`], and is logged there.
pub struct Browser {
    session: Session,
    provider: Provider,
}

/// Closes the connection when dropped, so that a stopped model stops generating.
struct Connection(AbortController);

impl Drop for Connection {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Network for Browser {
    async fn send(&self, request: &HttpRequest) -> Result<HttpResponse, Failure> {
        let url = Url::new(&request.url).map_err(|_| Failure::BadAddress)?;
        let headers: Map<_, _> =
            request.headers.iter().map(|(name, value)| ((*name).into(), value.as_str().into())).collect();
        let method = if request.body.is_some() { "POST" } else { "GET" };
        let options =
            json!({"method": method, "headers": headers, "body": request.body, "redirect": "manual"});
        let Some((response, connection)) = self.fetch(&url, options).await else {
            return Err(self.diagnose(&url).await);
        };
        let headers = gloo_net::http::Headers::from_raw(response.headers()).entries().collect();
        let chunks = response.body().map(|body| wasm_streams::ReadableStream::from_raw(body).into_stream());
        let body = stream::iter(chunks).flatten().map(move |chunk| {
            let _held_open = &connection;
            chunk
                .map(|bytes| Uint8Array::new(&bytes).to_vec())
                .map_err(|_| io::ErrorKind::ConnectionAborted.into())
        });
        Ok(HttpResponse { status: response.status(), headers, body: body.boxed_local() })
    }

    async fn wait(&self, delay: Duration, cause: &Failure) {
        let before = self.session.activity.get_untracked();
        let cause = match cause {
            Failure::Busy { status, .. } => format!("The server is busy ({status})."),
            other => other.to_string(),
        };
        self.session.begin(format!("{cause} Trying again in {} s", delay.as_millis().div_ceil(1000)));
        let (ring, alarm) = oneshot::channel();
        set_timeout(move || _ = ring.send(()), delay);
        _ = alarm.await;
        self.session.activity.set(before);
    }
}

impl Browser {
    pub fn to(session: Session, endpoint: &Endpoint) -> Self {
        Self { session, provider: endpoint.served_by() }
    }

    async fn fetch(&self, url: &Url, mut options: Value) -> Option<(Response, Connection)> {
        options["credentials"] = "omit".into();
        options["referrerPolicy"] = "no-referrer".into();
        // An https page may call a name over plain http only by declaring that it is on the local network.
        if location().protocol().is_ok_and(|page| page == "https:")
            && url.protocol() == "http:"
            && !is_loopback(&url.hostname())
        {
            options["targetAddressSpace"] = "local".into();
        }
        let connection = Connection(AbortController::new().ok()?);
        let init: RequestInit = JSON::parse(&options.to_string()).ok()?.unchecked_into();
        init.set_signal(Some(&connection.0.signal()));
        self.session.sent.write_value().add(Sent {
            time: Date::new_0().to_locale_time_string("default").into(),
            host: url.host(),
            url: url.href(),
            body: options["body"].as_str().map(String::from),
        });
        let response = JsFuture::from(window().fetch_with_str_and_init(&url.href(), &init)).await.ok()?;
        Some((response.unchecked_into(), connection))
    }

    /// A stopped server, CORS and a denied permission all fail with the same error.
    async fn diagnose(&self, url: &Url) -> Failure {
        // A page may not read the reply to this, which carries nothing, but learns whether there was one.
        if self.fetch(url, json!({"mode": "no-cors"})).await.is_some() {
            return Failure::Cors { page: location().origin().unwrap_or_default(), provider: self.provider };
        }
        let permission = match (is_loopback(&url.hostname()), url.protocol().as_str()) {
            (true, _) => "loopback-network",
            (false, "http:") => "local-network",
            _ => return Failure::Unreachable(url.origin()),
        };
        // Chrome had one permission for both at first.
        if is_denied(permission).await.or(is_denied("local-network-access").await) == Some(true) {
            Failure::PermissionDenied(url.origin())
        } else {
            Failure::Unreachable(url.origin())
        }
    }
}

/// `None` if the browser has no such permission.
async fn is_denied(name: &str) -> Option<bool> {
    let descriptor = JSON::parse(&json!({"name": name}).to_string()).ok()?;
    let query = window().navigator().permissions().ok()?.query(descriptor.unchecked_ref()).ok()?;
    let status: PermissionStatus = JsFuture::from(query).await.ok()?.unchecked_into();
    Some(status.state() == PermissionState::Denied)
}

pub fn origin(address: &str) -> Option<String> {
    Url::new(address).ok().map(|url| url.origin())
}

/// One of the site's own files.
pub async fn site_file(path: &str) -> Option<Vec<u8>> {
    gloo_net::http::Request::get(path).send().await.ok().filter(|reply| reply.ok())?.binary().await.ok()
}
