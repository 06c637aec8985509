//! Hosts the agent loop outside the page.

use futures::executor::block_on;
use yates_agent::{Agent, Conversation, Failure, Host, Prompt, Role, Turn};
use yates_protocol::{Answer, Outgoing, Policy, TableSummary, ToolCall, ToolError, View};
use yates_tools::{Unwatched, Workspace, specs};

pub trait Model: AsyncFnMut(Prompt<'_>) -> Result<Turn, Failure> {}

impl<T: AsyncFnMut(Prompt<'_>) -> Result<Turn, Failure>> Model for T {}

/// One conversation with its tables and results.
pub struct Desk {
    pub conversation: Conversation,
    pub views: Vec<View>,
    pub workspace: Workspace,
    role: Role,
    policy: Policy,
}

/// What happens while a question is answered.
pub enum Event<'a> {
    Call(&'a ToolCall),
    Answer(Answer, &'a [View]),
}

impl Desk {
    pub fn new(workspace: Workspace, tables: &[TableSummary], role: Role, policy: Policy) -> Self {
        let mut conversation = Conversation::default();
        tables.iter().for_each(|table| conversation.mention(Outgoing::Table(table), policy));
        Self { conversation, views: Vec::new(), workspace, role, policy }
    }

    pub fn ask(
        &mut self,
        question: &str,
        model: &mut impl Model,
        on: &mut dyn FnMut(Event<'_>),
    ) -> Result<(), Failure> {
        self.conversation.ask(question);
        let agent = Agent { role: self.role, specs: specs(), policy: self.policy };
        let mut host = Hosting { workspace: &mut self.workspace, views: &mut self.views, model, on };
        block_on(agent.run(&mut self.conversation, &mut host))
    }
}

struct Hosting<'a, M> {
    workspace: &'a mut Workspace,
    views: &'a mut Vec<View>,
    model: &'a mut M,
    on: &'a mut dyn FnMut(Event<'_>),
}

impl<M: Model> Host for Hosting<'_, M> {
    async fn chat(&mut self, prompt: Prompt<'_>) -> Result<Turn, Failure> {
        (self.model)(prompt).await
    }

    async fn call(&mut self, call: ToolCall) -> Result<View, ToolError> {
        (self.on)(Event::Call(&call));
        let view = self.workspace.run(&call, None, &Unwatched)?.view();
        self.views.push(view.clone());
        Ok(view)
    }

    fn view(&self, result_id: &str) -> Option<View> {
        self.views.iter().find(|view| view.result_id == result_id).cloned()
    }

    fn show(&mut self, answer: Answer) {
        (self.on)(Event::Answer(answer, self.views));
    }
}
