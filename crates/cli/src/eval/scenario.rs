//! A scenario, and the simulated scientist who answers a model's questions from it.

use std::collections::BTreeMap;

use serde::Deserialize;
use yates_agent::Role;
use yates_protocol::{Answer, ToolCall};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub id: String,
    /// The field and the user's expertise, for the reader.
    #[serde(default, rename = "about")]
    _about: String,
    pub csv: Option<String>,
    pub opening: String,
    /// What the opening already says.
    #[serde(default)]
    pub told: Vec<Topic>,
    /// What the scientist says only when asked.
    #[serde(default)]
    pub replies: BTreeMap<Topic, String>,
    /// Said in turn, once the model asks nothing more.
    #[serde(default)]
    follow_ups: Vec<String>,
    pub expect: Expected,
    /// Calls that reach the expected answer. Only the tests read them.
    #[serde(default)]
    #[cfg_attr(not(test), expect(dead_code))]
    pub worked: Vec<ToolCall>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expected {
    /// One tool of each list must succeed.
    pub tools: Vec<Vec<String>>,
    /// Names that the experimental unit may go by.
    pub unit: Vec<String>,
    /// Each must be in an answer, to the digits written here.
    pub numbers: Vec<String>,
    /// Whether an answer must show a figure or a table.
    pub shows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Effect,
    Variability,
    Budget,
    Worry,
    History,
    Success,
}

const CUES: [(Topic, &[&str]); 6] = [
    (
        Topic::Effect,
        &[
            "smallest",
            "effect size",
            "how big",
            "how large",
            "meaningful",
            "worth detecting",
            "minimum difference",
        ],
    ),
    (
        Topic::Variability,
        &[
            "variab",
            "standard deviation",
            " sd",
            " cv",
            "pilot",
            "vary",
            "differ from",
            "differ on",
            "spread",
        ],
    ),
    (
        Topic::Budget,
        &[
            "budget",
            "afford",
            "deadline",
            "how much time",
            "how long",
            "can you house",
            "can you run",
            "resources",
        ],
    ),
    (Topic::Worry, &["worr", "concern"]),
    (Topic::History, &["went wrong", "gone wrong", "in the past", "last time"]),
    (Topic::Success, &["success"]),
];

impl Scenario {
    pub fn role(&self) -> Role {
        Role::suited(self.csv.is_some())
    }
}

/// The sentences that ask for something, in lower case.
pub fn questions(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace("e.g. ", "such as ").replace(". ", ".\n").replace('?', "?\n");
    let asks = |sentence: &&str| {
        sentence.ends_with('?') || ["tell me", "let me know"].iter().any(|it| sentence.contains(it))
    };
    text.lines().filter(asks).map(String::from).collect()
}

pub fn topics(questions: &[String]) -> Vec<Topic> {
    let is_asked =
        |cues: &[&str]| questions.iter().any(|question| cues.iter().any(|cue| question.contains(cue)));
    CUES.iter().filter(|(_, cues)| is_asked(cues)).map(|(topic, _)| *topic).collect()
}

pub struct Scientist {
    unsaid: BTreeMap<Topic, String>,
    follow_ups: std::vec::IntoIter<String>,
}

impl Scientist {
    pub fn new(scenario: &Scenario) -> Self {
        Self { unsaid: scenario.replies.clone(), follow_ups: scenario.follow_ups.clone().into_iter() }
    }

    /// Answers what was asked. To a question that it cannot place, it says all that is left.
    pub fn reply(&mut self, answer: &Answer) -> Option<String> {
        let asked: Vec<String> = answer.prose().flat_map(|prose| questions(&prose.markdown)).collect();
        let mut said: Vec<String> =
            topics(&asked).iter().filter_map(|topic| self.unsaid.remove(topic)).collect();
        if said.is_empty() && !asked.is_empty() {
            said.extend(std::mem::take(&mut self.unsaid).into_values());
        }
        if said.is_empty() { self.follow_ups.next() } else { Some(said.join(" ")) }
    }
}
