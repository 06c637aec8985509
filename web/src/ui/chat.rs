//! Hosts the agent loop: its requests go to the endpoint, its calls to the worker, and both to the feed.

use std::collections::BTreeSet;
use std::sync::Arc;

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use yates_agent::{Conversation, Failure, Prompt, Turn, is_call_in_text};
use yates_protocol::project::{Item, Project};
use yates_protocol::{Outgoing, Policy, ToolSpec};

use super::session::{Entry, Session};

const POLICY: Policy = Policy::AggregatesOnly;

/// Of the results that the user made by form, the model hears of the latest few, to spare its context.
const MOST_MENTIONED_RESULTS: usize = 3;

/// What a project keeps as its conversation.
#[derive(Default, Serialize, Deserialize)]
struct Chat {
    conversation: Conversation,
    /// The ids of the tables and results that the model has been told of.
    known: BTreeSet<String>,
}

impl Chat {
    fn catch_up(&mut self, project: &Project) {
        let tables = project.tables().map(|table| (&table.data_id, Outgoing::Table(table)));
        let mut latest: Vec<_> = project.records().rev().take(MOST_MENTIONED_RESULTS).collect();
        latest.reverse();
        let results =
            latest.into_iter().map(|record| (&record.view.result_id, Outgoing::Result(&record.view)));
        for (id, outgoing) in tables.chain(results) {
            if self.known.insert(id.clone()) {
                self.conversation.mention(outgoing, POLICY);
            }
        }
    }
}

/// The chat, on loan to a task. However the task ends, the project gets back what was said.
struct Borrowed(Session, Chat);

impl Borrowed {
    fn from(session: Session) -> Self {
        Self(
            session,
            session
                .project
                .with_untracked(|project| Chat::deserialize(&*project.conversation))
                .unwrap_or_default(),
        )
    }

    fn keep(&self) {
        self.0.change(|project| project.conversation = Arc::new(serde_json::json!(self.1)));
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        self.keep();
    }
}

impl Session {
    pub fn ask(self, question: String) {
        self.start(async move {
            let mut chat = Borrowed::from(self);
            self.project.with_untracked(|project| chat.1.catch_up(project));
            chat.1.conversation.ask(&question);
            self.record(Item::Question(question));
            chat.keep();
            self.converse(&mut chat.1).await;
        });
    }

    /// Takes up the conversation where it failed.
    pub fn retry(self) {
        self.start(async move { self.converse(&mut Borrowed::from(self).1).await });
    }

    pub fn restart_conversation(self) {
        self.start(async move {
            self.change(|project| project.conversation = Arc::default());
            self.note("New conversation. Your tables and results are kept.");
        });
    }

    async fn converse(self, Chat { conversation, known }: &mut Chat) {
        // A step on the way to the answer folds away once the next arrives, unless it warns.
        let mut to_fold: Option<ArcRwSignal<bool>> = None;
        let call_tool = async |call| {
            let open = ArcRwSignal::new(true);
            let record = self.call(self.with_typed_results(call)?, false, open.clone()).await?;
            if let Some(earlier) =
                std::mem::replace(&mut to_fold, record.view.warnings.is_empty().then_some(open))
            {
                earlier.set(false);
            }
            known.extend(Item::Result(record.clone()).handles().map(String::from));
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
        let mut answer = None;
        let show = |text: &str| {
            let answer = answer.get_or_insert_with(|| {
                let answer = ArcRwSignal::default();
                self.add(Entry::Answer(answer.clone()));
                answer
            });
            answer.set(if is_call_in_text(text) { String::new() } else { text.into() });
        };
        let turn =
            self.model_turn(Prompt { system: yates_agent::PROMPT, tools: specs, conversation }, show).await?;
        if let Some(text) = answer.map(|answer| answer.get_untracked()).filter(|text| !text.trim().is_empty())
        {
            self.change(|project| project.add(Item::Answer(text)));
        }
        Ok(turn)
    }
}
