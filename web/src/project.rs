//! The tables and results so far. The page owns them; the worker is a cache that can be rebuilt.

use std::sync::Arc;

use serde_json::Value;
use yates_protocol::worker::Preview;
use yates_protocol::{TableSummary, ToolCall, View};

#[derive(Clone, Default)]
pub struct Project {
    pub tables: Vec<Arc<Preview>>,
    pub results: Vec<Arc<Record>>,
}

pub struct Record {
    /// With its table named, so that it means the same after more tables are loaded.
    pub call: ToolCall,
    pub view: View,
}

impl Project {
    pub fn next_data_id(&self) -> String {
        format!("d{}", self.tables.len() + 1)
    }

    pub fn next_result_id(&self) -> String {
        format!("r{}", self.results.len() + 1)
    }

    pub fn table(&self, data_id: &str) -> Option<&TableSummary> {
        self.tables.iter().map(|table| &table.summary).find(|summary| summary.data_id == data_id)
    }

    pub fn models(&self) -> impl DoubleEndedIterator<Item = &View> {
        self.results.iter().map(|record| &record.view).filter(|view| view.holds_model)
    }

    /// The results that `call` reads, directly or through others, oldest first.
    pub fn ancestors(&self, call: &ToolCall) -> Vec<Arc<Record>> {
        let mut found: Vec<Arc<Record>> = Vec::new();
        for record in self.results.iter().rev() {
            let reads = |reader: &ToolCall| mentions(&reader.arguments, &record.view.result_id);
            if reads(call) || found.iter().any(|later| reads(&later.call)) {
                found.push(record.clone());
            }
        }
        found.reverse();
        found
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_results_that_a_call_reads_are_replayed() {
        let mut project = Project::default();
        for arguments in [json!({}), json!({}), json!({"result_id": "r1"}), json!({})] {
            let view = json!({
                "tool": "", "result_id": project.next_result_id(), "title": "", "warnings": [], "blocks": [],
                "interpretation": {"summary": "", "facts": [], "warnings": [], "next_steps": []},
                "holds_model": true, "exposure": "aggregate",
            });
            let view = serde_json::from_value(view).unwrap();
            project.results.push(Arc::new(Record { call: ToolCall::new("", arguments), view }));
        }
        let ancestors = project.ancestors(&ToolCall::new("", json!({"result_ids": ["r4", "r3"]})));
        assert_eq!(ancestors.iter().map(|it| &it.view.result_id).collect::<Vec<_>>(), ["r1", "r3", "r4"]);
    }
}
