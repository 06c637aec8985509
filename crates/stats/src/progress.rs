use crate::{Error, Fault, Result};

/// How long work reports to its host, and learns that it should stop.
pub trait Progress {
    /// Says what is under way and, if known, the share of it that is done. Returns whether to go on.
    fn report(&self, stage: &str, done: Option<f64>) -> bool;

    /// # Errors
    /// If the host has cancelled the work.
    fn check(&self, stage: &str, done: Option<f64>) -> Result<()> {
        if self.report(stage, done) { Ok(()) } else { Err(cancelled()) }
    }
}

pub fn cancelled() -> Error {
    Fault::Cancelled.error("The call was cancelled.", "Run it again to get a result.")
}

impl<F: Fn(&str, Option<f64>) -> bool> Progress for F {
    fn report(&self, stage: &str, done: Option<f64>) -> bool {
        self(stage, done)
    }
}

/// For work that nobody watches or cancels.
pub struct Unwatched;

impl Progress for Unwatched {
    fn report(&self, _: &str, _: Option<f64>) -> bool {
        true
    }
}
