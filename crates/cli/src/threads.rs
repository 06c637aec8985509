//! Spreads a tool's chunks over every core, or over `RAYON_NUM_THREADS` of them.

use std::sync::Arc;

use rayon::prelude::*;
use yates_tools::{Crew, Job, Progress, Workspace};

pub fn workspace() -> Workspace {
    let mut workspace = Workspace::new();
    workspace.crew = Some(Arc::new(Threads));
    workspace
}

struct Threads;

impl Crew for Threads {
    fn run(&self, job: &Job, _: &dyn Progress) -> Option<Vec<String>> {
        Some((0..job.chunks).into_par_iter().map(job.run).collect())
    }
}
