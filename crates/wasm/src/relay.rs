//! A worker's part in a call that the page spreads over several. WebAssembly cannot wait for a message,
//! so the call is left where it needs the others, and made again with their answers.

use std::{ops::Range, sync::Mutex};

use js_sys::Date;
use yates_protocol::worker::{Reply, Sharing};
use yates_tools::{Crew, Job, Progress};

/// How long a job runs before its pace is trusted.
const TRIAL_MS: f64 = 60.0;
/// With less than this left to do, more workers would not repay their start.
const WORTH_SHARING_MS: f64 = 400.0;

pub struct Relay {
    only: Option<Range<usize>>,
    state: Mutex<State>,
}

struct State {
    answers: Vec<Vec<String>>,
    jobs_met: usize,
    reply: Option<Reply>,
}

impl Relay {
    pub fn new(Sharing { answers, only }: Sharing) -> Self {
        Self { only, state: Mutex::new(State { answers, jobs_met: 0, reply: None }) }
    }

    /// What the page must hear, if the call was left.
    pub fn reply(&self) -> Option<Reply> {
        self.state.lock().ok()?.reply.take()
    }
}

impl Crew for Relay {
    fn run(&self, job: &Job, progress: &dyn Progress) -> Option<Vec<String>> {
        let mut state = self.state.lock().ok()?;
        state.jobs_met += 1;
        if let Some(known) = state.answers.get(state.jobs_met - 1) {
            return Some(known.clone());
        }
        if let Some(chunks) = self.only.clone() {
            state.reply =
                Some(Reply::Chunks(chunks.take_while(|&chunk| chunk < job.chunks).map(job.run).collect()));
            return None;
        }
        let (start, mut answers) = (Date::now(), Vec::new());
        for chunk in 0..job.chunks {
            let (spent, left) = (Date::now() - start, (job.chunks - chunk) as f64);
            if spent > TRIAL_MS && left > 1.0 && spent * left > WORTH_SHARING_MS * chunk as f64 {
                let mut all = std::mem::take(&mut state.answers);
                all.push(answers);
                state.reply =
                    Some(Reply::Unfinished { stage: job.stage.into(), chunks: job.chunks, answers: all });
                return None;
            }
            progress.report(job.stage, Some(chunk as f64 / job.chunks as f64)).then_some(())?;
            answers.push((job.run)(chunk));
        }
        state.answers.push(answers.clone());
        Some(answers)
    }
}
