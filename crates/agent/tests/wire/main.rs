//! The wire formats, against a server that plays back replies.

mod captures;
mod connection;
mod hosted;
mod replies;
mod requests;
mod server;
