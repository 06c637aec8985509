//! Hosts the agent loop: its requests go to the endpoint, its calls to the worker, and both to the feed.

use std::collections::BTreeSet;
use std::sync::Arc;

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use yates_agent::{Agent, Conversation, Failure, Host, Prompt, Role, Turn, is_call_in_text};
use yates_protocol::answer::Part;
use yates_protocol::project::{Item, Project};
use yates_protocol::{Answer, Outgoing, Policy, ToolCall, ToolError, View};

use super::session::{Entry, Session};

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
    fn catch_up(&mut self, project: &Project, policy: Policy) {
        let tables = project.tables().map(|table| (&table.data_id, Outgoing::Table(table)));
        let mut latest: Vec<_> = project.records().rev().take(MOST_MENTIONED_RESULTS).collect();
        latest.reverse();
        let results =
            latest.into_iter().map(|record| (&record.view.result_id, Outgoing::Result(&record.view)));
        for (id, outgoing) in tables.chain(results) {
            if self.known.insert(id.clone()) {
                self.conversation.mention(outgoing, policy);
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
            self.project.with_untracked(|project| chat.1.catch_up(project, self.policy.get_untracked()));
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

    pub fn current_role(self) -> Role {
        let has_data = || self.project.read().items().any(|item| matches!(item, Item::Source(_)));
        self.role.get().unwrap_or_else(|| Role::suited(has_data()))
    }

    async fn converse(self, Chat { conversation, known }: &mut Chat) {
        let specs = self.specs.get_untracked();
        let agent = Agent {
            role: untrack(|| self.current_role()),
            specs: &specs,
            policy: self.policy.get_untracked(),
        };
        let mut page = Page { session: self, known, to_fold: None, draft: ArcRwSignal::default() };
        if let Err(failure) = agent.run(conversation, &mut page).await {
            self.add(Entry::ModelFailure(failure));
        }
    }
}

struct Page<'a> {
    session: Session,
    known: &'a mut BTreeSet<String>,
    /// A step on the way to the answer folds away once the next arrives, unless it warns.
    to_fold: Option<ArcRwSignal<bool>>,
    draft: ArcRwSignal<String>,
}

impl Host for Page<'_> {
    async fn chat(&mut self, prompt: Prompt<'_>) -> Result<Turn, Failure> {
        let session = self.session;
        // A draft that is still here has been sent back.
        std::mem::take(&mut self.draft).set(String::new());
        let mut is_shown = false;
        let show = |text: &str| {
            if !std::mem::replace(&mut is_shown, true) {
                session.add(Entry::Draft(self.draft.clone()));
            }
            self.draft.set(if is_call_in_text(text) { String::new() } else { text.into() });
        };
        session.model_turn(prompt, show).await
    }

    async fn call(&mut self, call: ToolCall) -> Result<View, ToolError> {
        let open = ArcRwSignal::new(true);
        let record = self.session.call(self.session.with_typed_results(call)?, false, open.clone()).await?;
        if !record.view.result_id.is_empty() {
            let next = record.view.warnings.is_empty().then_some(open);
            std::mem::replace(&mut self.to_fold, next).into_iter().for_each(|earlier| earlier.set(false));
            self.known.extend(Item::Result(record.clone()).handles().map(String::from));
        }
        Ok(record.view.clone())
    }

    fn view(&self, result_id: &str) -> Option<View> {
        self.session.project.with_untracked(|project| project.view(result_id).cloned())
    }

    fn show(&mut self, answer: Answer) {
        self.draft.set(String::new());
        // A figure need not be on the page twice. A card with a sheet to fill in or download stays as it is.
        for part in &answer.parts {
            if let Part::Block { result_id, .. } = part
                && self.view(result_id).is_some_and(|view| view.new_table.is_none())
            {
                self.session.unfold(result_id, false);
            }
        }
        self.session.record(Item::Answer(answer.into()));
    }
}
