//! Spreads the chunks of a long call over more workers. They last only as long as the call, so Cancel ends them all.

use std::cell::{Cell, RefCell};

use futures::future::select_all;
use yates_protocol::ToolError;
use yates_protocol::project::Project;
use yates_protocol::worker::{Reply, Request, Sharing, Stage};

use super::engine::{Engine, Files};
use super::worker::{Answer, out_of_step};

/// Each holds its own copy of whatever the call reads.
const MOST_WORKERS: usize = 8;
/// Each worker comes back for more at least this often in a job, which evens out their loads and moves the bar.
const BATCHES: usize = 12;
const LARGEST_BATCH: usize = 10;

/// Answers a `Request::Run`.
pub async fn run(
    main: &mut Engine,
    project: &Project,
    files: &Files,
    request: &Request,
) -> Result<Answer, ToolError> {
    let shared = |answers: &[Vec<String>], only| {
        let mut request = request.clone();
        if let Request::Run { sharing, .. } = &mut request {
            *sharing = Some(Sharing { answers: answers.to_vec(), only });
        }
        request
    };
    let (mut answers, mut helpers) = (Vec::new(), Vec::new());
    loop {
        let (name, chunks) = match main.ask(project, files, &shared(&answers, None), None).await? {
            (Reply::Unfinished { stage, chunks, answers: so_far }, _) => {
                answers = so_far;
                (stage, chunks)
            }
            answer => return Ok(answer),
        };
        let cores = leptos::prelude::window().navigator().hardware_concurrency() as usize;
        let workers = cores.clamp(1, MOST_WORKERS);
        helpers.resize_with(workers - 1, Engine::helper);
        let mut job = answers.pop().ok_or_else(out_of_step)?;
        let (next, done, batch) = (
            Cell::new(job.len()),
            Cell::new(job.len()),
            chunks.div_ceil(BATCHES * workers).min(LARGEST_BATCH),
        );
        job.resize(chunks, String::new());
        let (job, report) = (RefCell::new(job), main.reporter());
        let report = || report(Stage { name: name.clone(), done: Some(done.get() as f64 / chunks as f64) });
        report();
        let work = async |engine: &mut Engine, is_helper: bool| {
            // A helper takes no chunk until it is ready, so one that is slow to start, or cannot, holds nobody up.
            if is_helper && engine.ask(project, files, &shared(&answers, Some(0..0)), None).await.is_err() {
                return Ok(());
            }
            while next.get() < chunks {
                let range = next.get()..chunks.min(next.get() + batch);
                next.set(range.end);
                let request = shared(&answers, Some(range.clone()));
                let (Reply::Chunks(found), _) = engine.ask(project, files, &request, None).await? else {
                    return Err(out_of_step());
                };
                done.set(done.get() + range.len());
                job.borrow_mut()[range].iter_mut().zip(found).for_each(|(place, answer)| *place = answer);
                report();
            }
            Ok(())
        };
        let engines = [&mut *main].into_iter().chain(&mut helpers).enumerate();
        let mut running: Vec<_> = engines.map(|(index, engine)| Box::pin(work(engine, index > 0))).collect();
        while done.get() < chunks {
            let (outcome, _, others) = select_all(running).await;
            outcome?;
            running = others;
        }
        drop(running);
        answers.push(job.take());
    }
}
