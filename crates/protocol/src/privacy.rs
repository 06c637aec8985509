//! The one gate through which anything about the user's data reaches a language model.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Block, Cell, Exposure, Remediation, TableSummary, TableView, ToolError, View, Warning,
    run_sheet::withdraw_results,
};

/// Longer tables are cut, so that a small model's context holds a whole conversation.
pub const MOST_TABLE_ROWS: usize = 30;

const WITHHELD: &str = "The user can see this result, but it is withheld from you because it could give single rows \
    away: it names values of an identifier or free-text column, rests on a group of one or two rows, or comes from \
    rows that you picked by their values. Do not guess at it. The user can read it out, or allow rows.";

/// Set by the host. No argument of a tool can change it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    /// Column names, factor levels and aggregates.
    #[default]
    AggregatesOnly,
    RowsAllowed,
}

impl Policy {
    fn admits(self, exposure: Exposure) -> bool {
        self == Self::RowsAllowed || exposure == Exposure::Aggregate
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Outgoing<'a> {
    Result(&'a View),
    Error(&'a ToolError),
    /// Word that a table has been loaded.
    Table(&'a TableSummary),
}

/// Exactly what a model is sent about `outgoing`.
pub fn for_model(outgoing: Outgoing<'_>, policy: Policy) -> Value {
    match outgoing {
        Outgoing::Result(view) => result(view, policy),
        Outgoing::Error(error) => {
            let text =
                if policy.admits(Exposure::RowLevel) { &error.error } else { &error.remediation.diagnosis };
            let Remediation { category, fix, suggested_call, .. } = &*error.remediation;
            let remediation = json!({"category": category, "fix": fix, "suggested_call": suggested_call});
            json!({"error": text, "remediation": without_blanks(without_typed_results(remediation))})
        }
        Outgoing::Table(table) => {
            let names: Vec<&str> = table.columns.iter().map(|column| column.name.as_str()).collect();
            without_blanks(json!({
                "data_id": table.data_id,
                // After a filter, even the count could answer a question about one row.
                "n_rows": (table.lineage.is_empty() || policy.admits(Exposure::RowLevel)).then_some(table.n_rows),
                "columns": names,
                "carries_plan": table.has_plan.then_some(true),
                "simulated": table.simulated.then_some(true),
            }))
        }
    }
}

fn result(view: &View, policy: Policy) -> Value {
    let mut sent = json!({
        "tool": view.tool,
        "result_id": Some(&view.result_id).filter(|id| !id.is_empty()),
        "source_data_id": view.source_data_id,
        "data_id": view.new_table.as_ref().map(|table| &table.data_id),
    });
    if !policy.admits(view.exposure) {
        sent["summary"] = WITHHELD.into();
        return without_blanks(sent);
    }
    let tables = view.blocks.iter().filter_map(Block::readable).map(|shown| table(&shown, policy));
    // Even a count could answer a question about one row, so a withheld result has none.
    sent["rows"] = json!(view.rows);
    sent["summary"] = json!(view.interpretation.summary);
    sent["facts"] = json!(view.interpretation.facts);
    sent["warnings"] = view.warnings.iter().map(|shown| warning(shown, policy)).collect();
    sent["tables"] = tables.collect();
    sent["figures"] = json!(Some(view.figures().count()).filter(|&count| count > 0));
    sent["next_steps"] = json!(view.interpretation.next_steps);
    without_blanks(sent)
}

fn table(table: &TableView, policy: Policy) -> Value {
    if !policy.admits(table.exposure) {
        return json!({"title": table.title, "withheld": "shown to the user only"});
    }
    let table = &redacted(table, policy);
    let rows = table.rows.iter().take(MOST_TABLE_ROWS);
    let lines = rows.map(|row| line(row.iter().map(ToString::to_string)));
    without_blanks(json!({
        "title": table.title,
        "columns": line(table.columns.iter().cloned()),
        "rows": lines.collect::<Value>(),
        "rows_left_out": table.rows.len().checked_sub(MOST_TABLE_ROWS).filter(|&left| left > 0),
        "note": table.note,
    }))
}

/// The table with a word in place of each withheld cell.
fn redacted(table: &TableView, policy: Policy) -> TableView {
    let mut table = table.clone();
    for part in table.withheld.iter().filter(|_| !policy.admits(Exposure::RowLevel)) {
        for line in
            table.rows.iter_mut().filter(|line| part.line.is_none() || part.line.as_ref() == line.first())
        {
            let cells = line.iter_mut().zip(&table.columns).filter(|(_, name)| part.columns.contains(name));
            cells.for_each(|(cell, _)| *cell = Cell::text("withheld"));
        }
    }
    table
}

fn warning(warning: &Warning, policy: Policy) -> Value {
    let Warning { code, message, suggested_call, message_for_model } = warning;
    let message =
        message_for_model.as_ref().filter(|_| !policy.admits(Exposure::RowLevel)).unwrap_or(message);
    let sent = json!({"code": code, "message": message, "suggested_call": suggested_call});
    without_blanks(without_typed_results(sent))
}

fn line(cells: impl Iterator<Item = String>) -> String {
    cells.map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | ")
}

fn without_typed_results(mut advice: Value) -> Value {
    advice.pointer_mut("/suggested_call/arguments").into_iter().for_each(withdraw_results);
    advice
}

fn without_blanks(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty()));
    }
    object
}
