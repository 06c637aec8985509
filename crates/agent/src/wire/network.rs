//! What a host lends so that a model can be reached.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use futures::stream::LocalBoxStream;

use crate::Failure;

pub trait Network {
    /// Must not follow a redirect, which would take the key and the conversation somewhere else.
    fn send(&self, request: &HttpRequest) -> impl Future<Output = Result<HttpResponse, Failure>>;

    /// Sleeps before a request is tried again. `cause` is there to be shown meanwhile.
    fn wait(&self, delay: Duration, cause: &Failure) -> impl Future<Output = ()>;
}

/// A POST if it has a body, else a GET. The key is only ever in the headers, and there is no `Debug`.
#[derive(Clone, PartialEq, Eq)]
pub struct HttpRequest {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<String>,
}

/// Dropping it should close the connection, so that a stopped model stops generating.
pub type Body = LocalBoxStream<'static, io::Result<Vec<u8>>>;

pub struct HttpResponse {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Body,
}

impl HttpResponse {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }
}

/// Whether a URL's host is the user's own computer.
pub fn is_loopback(host: &str) -> bool {
    let number = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || host.ends_with(".localhost") || number.is_ok_and(|number| number.is_loopback())
}
