//! Work that a tool splits into chunks, and a host spreads over its threads or workers.

use serde::{Serialize, de::DeserializeOwned};
use yates_stats::Progress;

use crate::{
    error::{Error, Result},
    tool::Call,
};

pub struct Job<'a> {
    pub stage: &'a str,
    pub chunks: usize,
    /// Gives a chunk's answer as JSON, so that it can travel between workers.
    pub run: &'a (dyn Fn(usize) -> String + Sync),
}

pub trait Crew: Send + Sync {
    /// Every chunk's answer, in order. `None` ends the call, as cancelling does.
    fn run(&self, job: &Job, progress: &dyn Progress) -> Option<Vec<String>>;
}

/// Runs one chunk after another.
struct Alone;

impl Crew for Alone {
    fn run(&self, job: &Job, progress: &dyn Progress) -> Option<Vec<String>> {
        let goes_on = |chunk: usize| progress.report(job.stage, Some(chunk as f64 / job.chunks as f64));
        (0..job.chunks).map(|chunk| goes_on(chunk).then(|| (job.run)(chunk))).collect()
    }
}

impl Call<'_> {
    /// Maps `run` over the chunks, in parallel if the host can. Each should take some milliseconds.
    ///
    /// Another worker reaches a chunk by making the same call with the answers of its earlier jobs. So
    /// the chunks and their answers must follow from the call alone, and what comes before must be quick.
    pub fn spread<C: Sync, T: Serialize + DeserializeOwned>(
        &self,
        stage: &str,
        chunks: &[C],
        run: impl Fn(&C) -> T + Sync,
    ) -> Result<Vec<T>> {
        let run = |chunk: usize| serde_json::to_string(&run(&chunks[chunk])).unwrap_or_default();
        let crew = self.workspace.crew.as_deref().unwrap_or(&Alone);
        let answers = crew.run(&Job { stage, chunks: chunks.len(), run: &run }, self.progress);
        let answers = answers.ok_or_else(yates_stats::cancelled)?;
        answers.iter().map(|answer| serde_json::from_str(answer).map_err(Error::unreadable)).collect()
    }
}
