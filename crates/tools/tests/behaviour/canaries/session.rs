//! A workspace as a model meets it, with a record of all that it was sent.

use serde_json::Value;
use yates_protocol::{Block, Outgoing, Policy, TableSummary, TableView, ToolCall, View, for_model};
use yates_tools::{RunOptions, Unwatched, Workspace};

use super::files::Files;

pub struct Exchange {
    /// Call number 7 makes `r7` and `d7`, whichever others are made.
    pub number: usize,
    pub call: ToolCall,
    pub sent: String,
    pub succeeded: bool,
    /// The least `n` in the tables that the user is shown.
    pub smallest_group: Option<usize>,
}

pub struct Session {
    workspace: Workspace,
    policy: Policy,
    /// Of the files.
    pub tables: Vec<TableSummary>,
    pub log: Vec<Exchange>,
}

fn least_n(table: &TableView) -> Option<usize> {
    let place = table.columns.iter().position(|name| name == "n")?;
    table.rows.iter().filter_map(|row| row[place].exact().parse().ok()).min()
}

impl Session {
    pub fn new(files: &Files, policy: Policy) -> Self {
        let mut workspace = Workspace::new();
        let load = |text: &String| workspace.load(text.as_bytes(), "canary.csv", None).unwrap();
        let tables = files.texts.iter().map(load).collect();
        Self { workspace, policy, tables, log: Vec::new() }
    }

    pub fn call(&mut self, call: ToolCall) -> (Value, Option<View>) {
        self.numbered(self.tables.len() + self.log.len() + 1, call)
    }

    fn numbered(&mut self, number: usize, call: ToolCall) -> (Value, Option<View>) {
        let (result_id, data_id) = (format!("r{number}"), format!("d{number}"));
        let options = RunOptions { result_id: Some(&result_id), new_data_id: Some(&data_id), by_user: false };
        let outcome = self.workspace.run_with(&call, options, &Unwatched).map(|outcome| outcome.view());
        let answer = for_model(outcome.as_ref().map_or_else(Outgoing::Error, Outgoing::Result), self.policy);
        let view = outcome.ok();
        let made = view.iter().flat_map(|view| &view.new_table);
        let news = made.chain(self.tables.iter().filter(|_| self.log.is_empty()));
        let news: Value = news.map(|table| for_model(Outgoing::Table(table), self.policy)).collect();
        let tables = view.iter().flat_map(|view| &view.blocks).filter_map(Block::table);
        let smallest_group = tables.filter_map(|table| least_n(&table)).min();
        let (sent, succeeded) = (format!("{answer} {news}"), view.is_some());
        self.log.push(Exchange { number, call, sent, succeeded, smallest_group });
        (answer, view)
    }

    /// What these exchanges would have sent of other files. Only they and their ancestors are run.
    pub fn replay(&self, files: &Files, wanted: &[&Exchange]) -> Vec<String> {
        let mut needed: std::collections::BTreeSet<usize> = wanted.iter().map(|it| it.number).collect();
        for exchange in self.log.iter().rev() {
            if needed.contains(&exchange.number) {
                let arguments = exchange.call.arguments.to_string();
                let handles = arguments.split('"').filter_map(|word| word.strip_prefix(['r', 'd']));
                needed.extend(handles.filter_map(|number| number.parse::<usize>().ok()));
            }
        }
        let mut other = Self::new(files, self.policy);
        for exchange in self.log.iter().filter(|it| needed.contains(&it.number)) {
            other.numbered(exchange.number, exchange.call.clone());
        }
        let sent = |it: &&Exchange| other.log.binary_search_by_key(&it.number, |own| own.number).unwrap();
        wanted.iter().map(sent).map(|place| other.log[place].sent.clone()).collect()
    }
}
