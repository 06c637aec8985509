//! The loop: ask the model, run the tools that it picks, and check what it says.

use std::ops::Range;

use yates_protocol::answer::Origin;
use yates_protocol::{
    Answer, Category, Outgoing, Policy, ToolCall, ToolError, ToolSpec, View, for_model, format,
};

use crate::answer::{Composed, cautions, compose};
use crate::{Conversation, Failure, Message, Prompt, Role, Turn, is_call_in_text};

/// How many times the model may reply to one question.
pub const MOST_TURNS: usize = 16;

const CALL_PROPERLY: &str = "Your last reply wrote a tool call as text, so nothing ran. Make the call \
                             through the tool-calling interface.";

/// Where the loop runs: the page, a terminal or a test.
#[expect(async_fn_in_trait, reason = "the page's futures cannot be Send")]
pub trait Host {
    async fn chat(&mut self, prompt: Prompt<'_>) -> Result<Turn, Failure>;

    /// Runs a model's call.
    async fn call(&mut self, call: ToolCall) -> Result<View, ToolError>;

    fn view(&self, result_id: &str) -> Option<View>;

    /// Takes the checked form of the model's latest text. Text that goes back to the model never comes here.
    fn show(&mut self, answer: Answer);
}

#[derive(Clone, Copy)]
pub struct Agent<'a> {
    pub role: Role,
    /// Every tool.
    pub specs: &'a [ToolSpec],
    pub policy: Policy,
}

impl Agent<'_> {
    /// Carries `conversation` on until the model answers without calling a tool.
    ///
    /// To cancel, drop the future. Whenever it waits, every call in the conversation has a result, so
    /// the conversation can be taken up again.
    ///
    /// # Errors
    /// If the host's `chat` fails, or the model gives no complete answer. A tool's error goes to the model.
    pub async fn run(self, conversation: &mut Conversation, host: &mut impl Host) -> Result<(), Failure> {
        conversation.admit(self.policy)?;
        let (system, tools) = (self.role.prompt(self.policy), self.role.tools(self.specs));
        let mut reminded = false;
        // An answer that went back. It is shown after all if no better one comes.
        let mut doubted = None;
        let outcome = async {
            for _ in 0..MOST_TURNS {
                let turn = host.chat(Prompt { system: &system, tools: &tools, conversation }).await?;
                if turn.calls.is_empty() && turn.text.trim().is_empty() {
                    return Err(if turn.cut_off { Failure::CutOff } else { Failure::Empty });
                }
                let is_last = turn.calls.is_empty() && !turn.cut_off;
                let is_prose = !turn.text.trim().is_empty() && !is_call_in_text(&turn.text);
                let composed = is_prose.then(|| checked(&turn, conversation, host));
                self.record(conversation, turn);
                match composed {
                    Some(composed) if is_last => match complaint(&composed).filter(|_| doubted.is_none()) {
                        Some(complaint) => {
                            conversation.remind(&complaint);
                            doubted = Some(composed.answer);
                        }
                        None => return Ok(composed.answer),
                    },
                    None if is_last && std::mem::replace(&mut reminded, true) => {
                        return Err(Failure::CallInText);
                    }
                    None if is_last => conversation.remind(CALL_PROPERLY),
                    composed => {
                        composed.into_iter().for_each(|it| host.show(it.answer));
                        self.run_calls(conversation, host).await?;
                    }
                }
            }
            Err(Failure::TurnLimit)
        }
        .await;
        outcome.clone().ok().or(doubted).into_iter().for_each(|answer| host.show(answer));
        outcome.map(drop)
    }

    /// Appends `turn` with each of its calls marked as not run.
    fn record(self, conversation: &mut Conversation, mut turn: Turn) {
        for (number, call) in (conversation.call_count()..).zip(&mut turn.calls) {
            if call.id.is_empty() {
                call.id = format!("call{number:05}");
            }
        }
        let why = if turn.cut_off { "your reply was cut off" } else { "the user stopped it" };
        let not_run = ToolError::new(
            Category::Cancelled,
            format!("This call has no result because {why}."),
            "Make it again if it is still needed.",
        );
        let results = vec![for_model(Outgoing::Error(&not_run), self.policy); turn.calls.len()];
        conversation.messages.push(Message::Model { turn, results });
    }

    /// Those of the latest turn.
    async fn run_calls(self, conversation: &mut Conversation, host: &mut impl Host) -> Result<(), Failure> {
        let Some(Message::Model { turn, results }) = conversation.messages.last_mut() else { return Ok(()) };
        if turn.cut_off {
            return Err(Failure::CutOff);
        }
        for (requested, result) in turn.calls.iter().zip(results) {
            let outcome = match requested.meant() {
                Some(call) => host.call(call).await,
                None => Err(broken_arguments()),
            };
            *result = for_model(outcome.as_ref().map_or_else(Outgoing::Error, Outgoing::Result), self.policy);
        }
        Ok(())
    }
}

fn checked(turn: &Turn, conversation: &Conversation, host: &impl Host) -> Composed {
    let view = |id: &str| host.view(id);
    let mut composed = compose(&turn.text, conversation, &view);
    if turn.calls.is_empty() {
        composed.answer.cautions = cautions(&composed.answer, conversation, &view);
    }
    composed
}

fn complaint(Composed { answer, broken }: &Composed) -> Option<String> {
    let mut faults = Vec::new();
    let numbers = answer.prose().flat_map(|prose| prose.numbers.iter().map(move |number| (prose, number)));
    let unmatched = numbers.filter(|(_, number)| number.origin == Origin::NotComputed);
    let unmatched: Vec<String> =
        unmatched.map(|(prose, it)| in_context(&prose.markdown, it.span.clone())).collect();
    if !unmatched.is_empty() {
        faults.push(format!(
            "The numbers in brackets match no result and nothing that the user said, or have the wrong sign or group: {}. \
             Copy each from a result, compute it with a tool, or leave it out.",
            unmatched.join("; ")
        ));
    }
    if !broken.is_empty() {
        faults
            .push(format!("There is no such figure or table as {}: give a result_id.", format::list(broken)));
    }
    let again = "Write your whole answer again. The user has not seen it, so do not mention this.";
    (!faults.is_empty()).then(|| format!("{} {again}", faults.join(" ")))
}

/// The number with a few words either side, since the same one may be right elsewhere.
fn in_context(text: &str, span: Range<usize>) -> String {
    let before = text[..span.start].rmatch_indices([' ', '\n']).nth(3).map_or(0, |(at, _)| at + 1);
    let after =
        text[span.end..].match_indices([' ', '\n']).nth(3).map_or(text.len(), |(at, _)| span.end + at);
    format!("“{}[{}]{}”", &text[before..span.start], &text[span.clone()], &text[span.end..after])
}

fn broken_arguments() -> ToolError {
    ToolError::new(
        Category::InvalidArgument,
        "The arguments were not a JSON object, so the tool was not run.",
        "Call it again with one JSON object that follows its schema.",
    )
}
