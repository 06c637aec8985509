//! A project: its source files, and the log of what was asked and found. Its owner assigns every id,
//! and can rebuild any handle from it.

mod difference;
mod file;
mod script;

use std::sync::Arc;

pub use difference::differences;
pub use file::{FORMAT, ProjectFile, checksum};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Answer, ImportOptions, RunSheet, TableSummary, ToolCall, View};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub name: String,
    /// Oldest first. An entry only ever depends on earlier ones.
    pub log: Vec<Entry>,
    /// The conversation with a model, in the agent's own form.
    pub conversation: Arc<Value>,
    /// The last numbers given out. A deleted entry's id is not used again.
    tables_made: u32,
    results_made: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub item: Item,
    /// Hidden, but kept while it can be restored or something else needs it.
    pub deleted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    Source(Arc<Source>),
    Result(Arc<Record>),
    Question(String),
    /// A model's Markdown whose numbers were never traced, as format 1 has it.
    #[serde(rename = "answer")]
    Untraced(String),
    #[serde(rename = "traced_answer")]
    Answer(Arc<Answer>),
}

/// A table that was read from a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub summary: TableSummary,
    /// What the user chose, and so what the file is read with again.
    pub options: ImportOptions,
    /// Of the file's bytes, in lower-case hexadecimal. The bytes are stored apart, under this name.
    pub sha256: String,
}

/// A result as it was saved, with any edits to its figures' labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// With its table named, so that it means the same after more tables are loaded.
    pub call: ToolCall,
    /// No model made the call. That decides how much a model may learn of a table that it derives.
    pub by_user: bool,
    pub view: View,
}

impl Item {
    /// The table that it read from a file or derived.
    pub fn table(&self) -> Option<&TableSummary> {
        match self {
            Self::Source(source) => Some(&source.summary),
            Self::Result(record) => record.view.new_table.as_ref(),
            Self::Question(_) | Self::Answer(_) | Self::Untraced(_) => None,
        }
    }

    pub fn record(&self) -> Option<&Arc<Record>> {
        if let Self::Result(record) = self { Some(record) } else { None }
    }

    /// The ids of its table and its result.
    pub fn handles(&self) -> impl Iterator<Item = &str> {
        let result = self.record().map(|record| record.view.result_id.as_str());
        self.table().map(|table| table.data_id.as_str()).into_iter().chain(result)
    }

    fn is_read_by(&self, call: &ToolCall) -> bool {
        self.handles().any(|id| mentions(&call.arguments, id))
    }
}

impl Project {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn next_data_id(&self) -> String {
        format!("d{}", self.tables_made.saturating_add(1))
    }

    pub fn next_result_id(&self) -> String {
        format!("r{}", self.results_made.saturating_add(1))
    }

    /// Adds an item, whose ids are then taken.
    pub fn add(&mut self, item: Item) {
        for id in item.handles() {
            let number =
                |prefix: char| id.strip_prefix(prefix).and_then(|digits| digits.parse().ok()).unwrap_or(0);
            self.tables_made = self.tables_made.max(number('d'));
            self.results_made = self.results_made.max(number('r'));
        }
        self.log.push(Entry { item, deleted: false });
    }

    /// What has not been deleted.
    pub fn items(&self) -> impl DoubleEndedIterator<Item = &Item> {
        self.log.iter().filter(|entry| !entry.deleted).map(|entry| &entry.item)
    }

    pub fn tables(&self) -> impl DoubleEndedIterator<Item = &TableSummary> {
        self.items().filter_map(Item::table)
    }

    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Arc<Record>> {
        self.items().filter_map(Item::record)
    }

    /// A result in the log, deleted or not.
    pub fn view(&self, result_id: &str) -> Option<&View> {
        let records = self.log.iter().filter_map(|entry| entry.item.record());
        records.map(|record| &record.view).find(|view| view.result_id == result_id)
    }

    /// A table in the log, deleted or not.
    pub fn table(&self, data_id: &str) -> Option<&TableSummary> {
        self.log.iter().filter_map(|entry| entry.item.table()).find(|table| table.data_id == data_id)
    }

    pub fn models(&self) -> impl DoubleEndedIterator<Item = &View> {
        self.records().map(|record| &record.view).filter(|view| view.holds_model)
    }

    /// The tables that carry an experiment's plan.
    pub fn sheets(&self) -> impl DoubleEndedIterator<Item = &TableSummary> {
        self.tables().filter(|table| table.has_plan && !table.has_runs)
    }

    /// The id and the name of each result that holds an experiment, or else table that carries one.
    pub fn experiments(&self) -> impl DoubleEndedIterator<Item = (&String, &String)> {
        self.items().filter_map(|item| {
            let result = item.record().map(|record| &record.view).filter(|view| view.holds_experiment);
            let sheet = item.table().filter(|table| table.has_plan && !table.has_runs);
            result
                .map(|view| (&view.result_id, &view.title))
                .or(sheet.map(|table| (&table.data_id, &table.name)))
        })
    }

    /// The id and the name of each result that holds a design, or else table that carries one.
    pub fn designs(&self) -> impl DoubleEndedIterator<Item = (&String, &String)> {
        self.items().filter_map(|item| {
            let result = item.record().map(|record| &record.view).filter(|view| view.holds_design);
            let sheet = item.table().filter(|table| table.has_runs);
            result
                .map(|view| (&view.result_id, &view.title))
                .or(sheet.map(|table| (&table.data_id, &table.name)))
        })
    }

    /// The sheet of the result that has this handle, or that made this table, deleted or not.
    pub fn run_sheet(&self, id: &str) -> Option<&RunSheet> {
        let entry = self.log.iter().find(|entry| entry.item.handles().any(|handle| handle == id))?;
        entry.item.record()?.view.run_sheet()
    }

    pub fn is_deleted(&self, id: &str) -> bool {
        self.log.iter().any(|entry| entry.deleted && entry.item.handles().any(|handle| handle == id))
    }

    /// Every source in the log, deleted or not.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.log
            .iter()
            .filter_map(|entry| if let Item::Source(source) = &entry.item { Some(source) } else { None })
    }

    /// The entry that has this handle, deleted or not.
    pub fn entry_mut(&mut self, id: &str) -> Option<&mut Entry> {
        self.log.iter_mut().find(|entry| entry.item.handles().any(|handle| handle == id))
    }

    /// The sources and results that `call` reads, directly or through others, oldest first.
    pub fn ancestors(&self, call: &ToolCall) -> Vec<&Item> {
        let needed = self.needed(vec![call], |_| false);
        self.log.iter().zip(needed).filter(|(_, needed)| *needed).map(|(entry, _)| &entry.item).collect()
    }

    /// The project without the deleted entries that nothing else needs.
    pub fn pruned(&self) -> Self {
        let needed = self.needed(Vec::new(), |entry| !entry.deleted);
        let log = self
            .log
            .iter()
            .zip(needed)
            .filter(|(_, needed)| *needed)
            .map(|(entry, _)| entry.clone())
            .collect();
        Self { log, ..self.clone() }
    }

    /// For each entry, whether it is `wanted`, or read by one of `readers` or by another that is needed.
    fn needed<'a>(&'a self, mut readers: Vec<&'a ToolCall>, wanted: impl Fn(&Entry) -> bool) -> Vec<bool> {
        let mut needed = vec![false; self.log.len()];
        for (entry, needed) in self.log.iter().zip(&mut needed).rev() {
            *needed = wanted(entry) || readers.iter().any(|call| entry.item.is_read_by(call));
            readers.extend(entry.item.record().filter(|_| *needed).map(|record| &record.call));
        }
        needed
    }
}

fn mentions(value: &Value, id: &str) -> bool {
    match value {
        Value::String(text) => text.trim().eq_ignore_ascii_case(id),
        Value::Array(items) => items.iter().any(|item| mentions(item, id)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, id)),
        _ => false,
    }
}
