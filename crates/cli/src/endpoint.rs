//! Which model a command asks, and the connection to it.

use std::io::{self, Read};
use std::time::Duration;
use std::{env, iter, thread};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use futures::{StreamExt, stream};
use ureq::http::Request;
use ureq::{Agent, Proxy};
use yates_agent::{
    Endpoint, Failure, HttpRequest, HttpResponse, Network, Prompt, Provider, Turn, is_loopback,
};

/// A key among the arguments would show in the shell's history and the list of processes.
const KEY_VARIABLE: &str = "YATES_API_KEY";

const CONNECTING: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
#[command(next_help_heading = "Model (a key is read from the environment variable YATES_API_KEY)")]
pub struct EndpointArgs {
    /// The kind of server.
    #[arg(long, default_value = "ollama", value_parser = providers())]
    provider: Provider,
    /// The server's base address, if it is not the provider's usual one.
    #[arg(long, value_name = "URL", required_if_eq("provider", "other"))]
    address: Option<String>,
    /// The model's name on that server. It must support tool calls.
    #[arg(long, value_name = "NAME")]
    model: String,
    /// The size of Ollama's context.
    #[arg(long, value_name = "TOKENS", default_value_t = Endpoint::default().context_tokens,
        value_parser = clap::value_parser!(u32).range(2048..))]
    context: u32,
}

fn providers() -> impl TypedValueParser<Value = Provider> {
    PossibleValuesParser::new(Provider::ALL.map(|provider| provider.preset().name))
        .try_map(|name| Provider::named(&name).ok_or("there is no such provider"))
}

impl EndpointArgs {
    pub fn model(&self) -> impl AsyncFnMut(Prompt<'_>) -> Result<Turn, Failure> {
        let endpoint = self.endpoint();
        async move |prompt| endpoint.chat(&Native, prompt, |_| {}).await
    }

    pub fn endpoint(&self) -> Endpoint {
        Endpoint {
            provider: self.provider,
            address: self.address.clone().unwrap_or_else(|| self.provider.preset().address.into()),
            model: self.model.clone(),
            context_tokens: self.context,
            key: env::var(KEY_VARIABLE).unwrap_or_default(),
        }
    }
}

/// It blocks, so run its futures with `block_on`.
pub struct Native;

impl Network for Native {
    async fn send(&self, HttpRequest { url, headers, body }: &HttpRequest) -> Result<HttpResponse, Failure> {
        let builder = if body.is_some() { Request::post(url) } else { Request::get(url) };
        let builder = headers.iter().fold(builder, |builder, (name, value)| builder.header(*name, value));
        let request = builder.body(()).map_err(|_| Failure::BadAddress)?;
        let is_local = request.uri().host().is_some_and(is_loopback);
        let agent: Agent = Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(CONNECTING))
            // What is meant for this computer must not leave it through a proxy.
            .proxy(Proxy::try_from_env().filter(|_| !is_local))
            .build()
            .into();
        let response = match body {
            Some(body) => agent.run(request.map(|()| body.as_str())),
            None => agent.run(request),
        };
        let (head, body) =
            response.map_err(|error| Failure::Unreachable(format!("{url} ({error})")))?.into_parts();
        let headers = head
            .headers
            .iter()
            .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()));
        let body = stream::iter(chunks(body.into_reader())).boxed_local();
        Ok(HttpResponse { status: head.status.as_u16(), headers: headers.collect(), body })
    }

    async fn wait(&self, delay: Duration, cause: &Failure) {
        eprintln!("{cause}\nTrying again in {} s.", delay.as_secs_f32().ceil());
        thread::sleep(delay);
    }
}

/// The bytes as they arrive.
fn chunks(mut reader: impl Read) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let mut buffer = [0; 8192];
    iter::from_fn(move || match reader.read(&mut buffer) {
        Ok(0) => None,
        read => Some(read.map(|count| buffer[..count].to_vec())),
    })
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use futures::executor::block_on;

    use super::*;

    fn listen() -> (TcpListener, String) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        (listener, address)
    }

    /// Lists the models of a server that gives `response`. Also returns the head of the request.
    fn list(response: String) -> (Result<usize, Failure>, String) {
        let (listener, address) = listen();
        let server = thread::spawn(move || {
            let (mut socket, _) = listener.accept().unwrap();
            let lines = BufReader::new(&socket).lines().map(Result::unwrap);
            let head: String = lines.take_while(|line| !line.is_empty()).collect();
            socket.write_all(response.as_bytes()).unwrap();
            head
        });
        let endpoint = Endpoint { address, key: "secret".into(), ..Endpoint::default() };
        (block_on(endpoint.models(&Native)).map(|models| models.len()), server.join().unwrap())
    }

    #[test]
    fn a_reply_is_read_and_the_key_is_sent() {
        let (listed, head) = list("HTTP/1.0 200 OK\r\n\r\n{\"models\": [{\"name\": \"a\"}]}".into());
        assert_eq!(listed, Ok(1));
        assert!(head.starts_with("GET /api/tags") && head.contains("Bearer secret"), "{head}");
    }

    #[test]
    fn a_redirect_is_not_followed() {
        let (elsewhere, address) = listen();
        let (listed, _) =
            list(format!("HTTP/1.1 307 Moved\r\nLocation: {address}\r\nContent-Length: 0\r\n\r\n"));
        assert_eq!(listed, Err(Failure::Redirected));
        elsewhere.set_nonblocking(true).unwrap();
        assert_eq!(elsewhere.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
    }
}
