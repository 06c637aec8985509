//! A model's answer, once each number in it has been traced.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub parts: Vec<Part>,
    /// The serious warnings of the results behind it, whether or not the model repeated them.
    pub cautions: Vec<Caution>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Prose(Prose),
    /// A figure or a table, by its place among its result's blocks.
    Block {
        result_id: String,
        place: usize,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prose {
    pub markdown: String,
    /// In the order of the text.
    pub numbers: Vec<Number>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Number {
    /// In bytes of the Markdown.
    pub span: Range<usize>,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// `about` is the sentence that holds it, or the names of its table, row and column.
    Result {
        result_id: String,
        cell: Option<CellPlace>,
        about: String,
    },
    /// A tool's error or description, or the size of a loaded table.
    Message,
    User,
    /// A significance level of 0.05, a confidence level of 95% or a power of 80%.
    Convention,
    NotComputed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellPlace {
    /// The table's title.
    pub table: String,
    pub row: usize,
    pub column: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caution {
    pub result_id: String,
    pub message: String,
}

impl Answer {
    pub fn prose(&self) -> impl Iterator<Item = &Prose> {
        self.parts.iter().filter_map(|part| if let Part::Prose(prose) = part { Some(prose) } else { None })
    }

    /// Each number that matches nothing, as it is written.
    pub fn not_computed(&self) -> Vec<&str> {
        self.prose().flat_map(Prose::not_computed).collect()
    }

    /// The results that it shows a block of, or takes a number from.
    pub fn cites(&self, id: &str) -> bool {
        let is_from =
            |number: &Number| matches!(&number.origin, Origin::Result { result_id, .. } if result_id == id);
        self.shows(id) || self.prose().flat_map(|prose| &prose.numbers).any(is_from)
    }

    pub fn shows(&self, id: &str) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Block { result_id, .. } if result_id == id))
    }
}

impl Prose {
    /// What follows a number that matches nothing, wherever it is shown.
    pub const NOT_COMPUTED: &str = "not computed";

    pub fn not_computed(&self) -> impl Iterator<Item = &str> {
        let unmatched = self.numbers.iter().filter(|number| number.origin == Origin::NotComputed);
        unmatched.filter_map(|number| self.markdown.get(number.span.clone()))
    }
}

impl From<&str> for Prose {
    /// Text whose numbers have not been traced.
    fn from(markdown: &str) -> Self {
        Self { markdown: markdown.into(), numbers: Vec::new() }
    }
}
