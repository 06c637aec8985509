//! Hosts the agent loop: its requests go to the endpoint, its calls to the worker, and both to the feed.

use std::collections::HashSet;

use leptos::prelude::*;
use yates_agent::{Conversation, Failure, Turn, is_call_in_text};
use yates_protocol::{Outgoing, Policy, ToolSpec};

use super::http;
use super::session::{Backend, Entry, Session};
use crate::project::Project;

const POLICY: Policy = Policy::AggregatesOnly;

/// Of the results that the user made by form, the model hears of the latest few, to spare its context.
const MOST_MENTIONED_RESULTS: usize = 3;

#[derive(Default)]
pub struct Chat {
    conversation: Conversation,
    /// The ids of the tables and results that the model has been told of.
    known: HashSet<String>,
}

impl Chat {
    fn catch_up(&mut self, project: &Project) {
        let tables =
            project.tables.iter().map(|table| (&table.summary.data_id, Outgoing::Table(&table.summary)));
        let latest = &project.results[project.results.len().saturating_sub(MOST_MENTIONED_RESULTS)..];
        let results = latest.iter().map(|record| (&record.view.result_id, Outgoing::Result(&record.view)));
        for (id, outgoing) in tables.chain(results) {
            if self.known.insert(id.clone()) {
                self.conversation.mention(outgoing, POLICY);
            }
        }
    }
}

impl Session {
    pub fn ask(self, question: String) {
        self.start(async move |backend| {
            self.add(Entry::Question(question.clone()));
            self.project.with_untracked(|project| backend.chat.catch_up(project));
            backend.chat.conversation.ask(question);
            self.converse(backend).await;
        });
    }

    /// Takes up the conversation where it failed.
    pub fn retry(self) {
        self.start(async move |backend| self.converse(backend).await);
    }

    pub fn restart_conversation(self) {
        self.start(async move |backend| {
            backend.chat = Chat::default();
            self.add(Entry::Note("New conversation. Your tables and results are kept."));
        });
    }

    async fn converse(self, backend: &mut Backend) {
        let Backend { engine, chat: Chat { conversation, known } } = backend;
        // A step on the way to the answer folds away once the next arrives, unless it warns.
        let mut to_fold: Option<ArcRwSignal<bool>> = None;
        let call_tool = async |call| {
            let open = ArcRwSignal::new(true);
            let record = self.call(engine, call, open.clone()).await?;
            if let Some(earlier) =
                std::mem::replace(&mut to_fold, record.view.warnings.is_empty().then_some(open))
            {
                earlier.set(false);
            }
            known.insert(record.view.result_id.clone());
            Ok(record.view.clone())
        };
        let chat =
            async |conversation: &Conversation, specs: &[ToolSpec]| self.next_turn(conversation, specs).await;
        let specs = self.specs.get_untracked();
        if let Err(failure) = yates_agent::run(conversation, &specs, POLICY, chat, call_tool).await {
            self.add(Entry::ModelFailure(failure));
        }
    }

    async fn next_turn(self, conversation: &Conversation, specs: &[ToolSpec]) -> Result<Turn, Failure> {
        let endpoint = self.endpoint.get_untracked();
        self.begin(format!("Waiting for {}", endpoint.model));
        let (status, body) = http::send(endpoint.chat_request(conversation, specs)?).await?;
        let mut answer = None;
        let show = |text: &str| {
            let answer = answer.get_or_insert_with(|| {
                let answer = ArcRwSignal::default();
                self.add(Entry::Answer(answer.clone()));
                answer
            });
            answer.set(if is_call_in_text(text) { String::new() } else { text.into() });
        };
        endpoint.read_turn(status, body, show).await
    }
}
