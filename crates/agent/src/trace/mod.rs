//! The number check: finds where each number of an answer came from. `docs/agent.md` has its rules.

mod agreement;
mod amounts;
mod claims;
mod coherence;
mod context;
mod evidence;
mod exempt;
mod labels;
mod names;
mod reading;
mod scene;
mod sentences;
mod signs;
mod support;
mod tokens;

use yates_protocol::answer::{Origin, Prose};

use self::{claims::Claims, evidence::Evidence};
use crate::{Conversation, Said};

/// What a conversation has established so far.
pub struct Tracer(Evidence);

impl Tracer {
    pub fn new(conversation: &Conversation) -> Self {
        let mut evidence = Evidence::default();
        for said in conversation.said() {
            match said {
                Said::Question(words) => evidence.add_words(words, |_| Origin::User),
                Said::Event(sent) => evidence.add_sent(&sent),
                Said::Call(_, sent) => evidence.add_sent(sent),
                Said::Reply(_) => {}
            }
        }
        Self(evidence)
    }

    pub fn trace(&self, markdown: &str) -> Prose {
        let sentences = sentences::sentences(markdown);
        let numbers = sentences.iter().flat_map(|sentence| Claims::new(&self.0, sentence).traced());
        Prose { markdown: markdown.into(), numbers: numbers.collect() }
    }
}
