//! Messages between the page and its worker, sent as JSON, one request at a time. A file travels
//! beside its message. The page picks every id, so a worker that was ended can be rebuilt with the
//! same handles.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{ImportOptions, RunSheet, TableSummary, TableView, ToolCall, ToolError, View};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Fails if a file of so many bytes is too large to be read.
    Admit(u64),
    /// The SHA-256 of the file.
    Checksum,
    SheetNames,
    Load {
        data_id: String,
        file_name: String,
        options: ImportOptions,
    },
    Cells {
        data_id: String,
        rows: Range<usize>,
    },
    /// `data_id` is for the table that the call derives, if it does.
    Run {
        result_id: String,
        data_id: String,
        call: ToolCall,
        by_user: bool,
        /// Without it, the worker does the whole call by itself.
        sharing: Option<Sharing>,
    },
    Export {
        table: TableSummary,
        format: Format,
        /// The sheet in which results have been typed for it.
        typed: Option<Box<RunSheet>>,
    },
    Workbook(Vec<TableView>),
}

/// Lets a call that splits its work into jobs of many chunks be spread over workers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sharing {
    /// For each job that is finished, every chunk's answer.
    pub answers: Vec<Vec<String>>,
    /// Asks for these chunks of the next job, and no result.
    pub only: Option<Range<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Csv,
    Xlsx,
}

/// A request gets any number of `Progress` replies, then one of another kind. A worker that panics
/// or runs out of memory raises its `error` event instead, and must not be used again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Progress(Stage),
    /// The first worker is a small build. The full one, which is fetched on demand, must take over.
    NeedsFullBuild,
    /// With a file beside it, if one was asked for.
    Done,
    Checksum(String),
    SheetNames(Vec<String>),
    Loaded(Box<TableSummary>),
    /// `None` is a missing value.
    Cells(Vec<Vec<Option<String>>>),
    Ran(Box<View>),
    /// A job is long enough to share. The last of the `answers` holds those of its first chunks.
    Unfinished {
        stage: String,
        chunks: usize,
        answers: Vec<Vec<String>>,
    },
    Chunks(Vec<String>),
    Failed(ToolError),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub name: String,
    /// The share of it that is done, if known.
    pub done: Option<f64>,
}
