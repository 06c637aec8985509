//! A failed call: what went wrong, and what to do about it.

use serde::{Deserialize, Serialize};

use crate::ToolCall;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    UnknownTool,
    InvalidArgument,
    UnknownColumn,
    WrongColumnType,
    UnknownTable,
    UnknownResult,
    TooLittleData,
    ConstantResponse,
    NotEstimable,
    NotConverged,
    BadFormula,
    BadFile,
    LimitExceeded,
    Cancelled,
    /// A language model or its server gave no answer.
    ModelFailed,
    /// A fault in Yates, such as a worker that stopped.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolError {
    /// For the user. It may quote cells, so a model is sent the diagnosis in its place.
    pub error: String,
    pub remediation: Box<Remediation>,
}

/// Nothing here quotes a cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remediation {
    pub category: Category,
    pub diagnosis: String,
    pub fix: String,
    /// The part of the call that is at fault, such as a misspelt name.
    pub matched: Option<String>,
    /// What would be accepted in its place.
    pub alternatives: Vec<String>,
    /// The whole corrected call, where one is evident. It is offered, never run unasked.
    pub suggested_call: Option<ToolCall>,
}

impl ToolError {
    pub fn new(category: Category, diagnosis: impl Into<String>, fix: impl Into<String>) -> Self {
        let diagnosis = diagnosis.into();
        Self {
            error: diagnosis.clone(),
            remediation: Box::new(Remediation {
                category,
                diagnosis,
                fix: fix.into(),
                matched: None,
                alternatives: Vec::new(),
                suggested_call: None,
            }),
        }
    }

    /// For a call that gives the `data_id` of none of the `tables`, or gives none when there is a choice.
    pub fn no_table(data_id: Option<&str>, tables: Vec<String>) -> Self {
        let (listed, fix) = (tables.join(", "), format!("Give 'data_id' as one of: {}.", tables.join(", ")));
        let error = match data_id {
            _ if tables.is_empty() => {
                Self::new(Category::UnknownTable, "No table is loaded.", "Load a file first.")
            }
            None => Self::new(
                Category::InvalidArgument,
                format!("Several tables are loaded ({listed}), so 'data_id' is needed."),
                fix,
            ),
            Some(id) => Self::new(
                Category::UnknownTable,
                format!("There is no table '{id}'. The tables are: {listed}."),
                fix,
            ),
        };
        error.matching(data_id.unwrap_or("data_id"), tables)
    }

    /// Adds a sentence that quotes cells, which only the user sees.
    pub fn quoting(mut self, sentence: &str) -> Self {
        self.error = format!("{} {sentence}", self.error);
        self
    }

    pub fn matching(mut self, matched: impl Into<String>, alternatives: Vec<String>) -> Self {
        self.remediation.matched = Some(matched.into());
        self.remediation.alternatives = alternatives;
        self
    }

    pub fn suggesting(mut self, call: Option<ToolCall>) -> Self {
        self.remediation.suggested_call = call;
        self
    }
}

impl std::fmt::Display for ToolError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.error, self.remediation.fix)
    }
}

impl std::error::Error for ToolError {}
