//! Messages between the page and its worker, sent as JSON, one request at a time.
//! The page picks every id, so a worker that was ended can be rebuilt with the same handles.

use serde::{Deserialize, Serialize};

use crate::{TableSummary, ToolCall, ToolError, ToolSpec, View};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Specs,
    /// The file's bytes travel beside the message.
    Load {
        data_id: String,
        file_name: String,
    },
    Run {
        result_id: String,
        call: ToolCall,
    },
}

/// A request gets any number of `Progress` replies, then one of another kind. A worker that panics
/// or runs out of memory raises its `error` event instead, and must not be used again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Progress(Stage),
    Specs(Vec<ToolSpec>),
    Loaded(Box<Preview>),
    Ran(Box<View>),
    Failed(ToolError),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub name: String,
    /// The share of it that is done, if known.
    pub done: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub summary: TableSummary,
    /// `None` is a missing value.
    pub first_rows: Vec<Vec<Option<String>>>,
}
