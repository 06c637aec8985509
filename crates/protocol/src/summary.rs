//! A loaded table as its host lists it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableSummary {
    pub data_id: String,
    /// The file's name.
    pub name: String,
    pub n_rows: usize,
    pub columns: Vec<ColumnSummary>,
    /// What the reader set aside or decided, in words. These may quote cells.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnSummary {
    pub name: String,
    /// `number`, `text`, or `mixed` for numbers with a few cells of text.
    #[serde(rename = "type")]
    pub kind: String,
    /// `number`, `factor`, `identifier` or `free_text`.
    pub role: String,
    pub missing: usize,
    /// The levels of a factor that has few enough to pick from.
    pub levels: Vec<String>,
}
