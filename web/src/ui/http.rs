//! Requests to the site itself and to the model's endpoint, the only other host that the page speaks to.

use std::io;

use futures::stream::{self, LocalBoxStream, StreamExt};
use gloo_net::http::{Method, RequestBuilder};
use js_sys::Uint8Array;
use web_sys::{AbortController, ReferrerPolicy, Url};
use yates_agent::{Endpoint, Failure, HttpRequest};

pub type Body = LocalBoxStream<'static, io::Result<Vec<u8>>>;

/// Closes the connection when dropped, so that a stopped model stops generating.
struct Connection(AbortController);

impl Drop for Connection {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// The status and the streamed body.
pub async fn send(request: HttpRequest) -> Result<(u16, Body), Failure> {
    let origin = origin(&request.url).ok_or_else(|| Failure::BadAddress(request.url.clone()))?;
    let unreachable = || Failure::Unreachable(origin.clone());
    let connection = Connection(AbortController::new().map_err(|_| unreachable())?);
    let builder = RequestBuilder::new(&request.url)
        .referrer_policy(ReferrerPolicy::NoReferrer)
        .abort_signal(Some(&connection.0.signal()));
    let builder = request.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
    let built = match request.body {
        Some(body) => builder.method(Method::POST).body(body),
        None => builder.build(),
    };
    let response =
        built.map_err(|_| Failure::BadAddress(request.url))?.send().await.map_err(|_| unreachable())?;
    let chunks = response.body().map(|body| wasm_streams::ReadableStream::from_raw(body).into_stream());
    let body = stream::iter(chunks).flatten().map(move |chunk| {
        let _held_open = &connection;
        chunk
            .map(|bytes| Uint8Array::new(&bytes).to_vec())
            .map_err(|_| io::ErrorKind::ConnectionAborted.into())
    });
    Ok((response.status(), body.boxed_local()))
}

pub async fn models(endpoint: &Endpoint) -> Result<Vec<String>, Failure> {
    let (status, body) = send(endpoint.models_request()?).await?;
    endpoint.read_models(status, body).await
}

pub fn origin(address: &str) -> Option<String> {
    Url::new(address).ok().map(|url| url.origin())
}

/// One of the site's own files.
pub async fn site_file(path: &str) -> Option<Vec<u8>> {
    gloo_net::http::Request::get(path).send().await.ok().filter(|reply| reply.ok())?.binary().await.ok()
}
