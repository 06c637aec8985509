use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use yates_protocol::{Block, Category, Cell, Exposure, MOST_TABLE_ROWS, TableView, View, format};

use crate::{
    error::{Error, Result},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// Read an earlier result again, or the rest of a table that was cut.
#[derive(Deserialize, JsonSchema)]
pub struct GetResult {
    /// Such as r2.
    result_id: String,
    /// A table's title. Leave it out for the whole result.
    table: Option<String>,
    /// Each page has 30 lines. The first is 1.
    #[schemars(range(min = 1))]
    page: Option<u32>,
}

#[derive(Serialize)]
pub struct Output {
    page: usize,
    tables: Vec<Page>,
    #[serde(skip)]
    words: (String, Vec<String>),
}

#[derive(Serialize)]
struct Page {
    title: String,
    columns: Vec<String>,
    lines: Vec<Vec<Value>>,
    n_lines: usize,
    n_pages: usize,
    #[serde(skip)]
    shown: TableView,
}

impl Tool for GetResult {
    const NAME: &str = "get_result";
    const TITLE: &str = "Part of an earlier result";
    const GROUP: Group = Group::Lookup;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let (id, page) = (self.result_id.trim(), self.page.unwrap_or(1) as usize);
        let lines = (page - 1).saturating_mul(MOST_TABLE_ROWS)..page.saturating_mul(MOST_TABLE_ROWS);
        let summary = format!("Page {page} of {id}.");
        if call.workspace.result(id).is_none() && call.workspace.table(Some(id)).is_ok() {
            return Ok(Output {
                page,
                tables: vec![rows_of_table(call, id, lines)?],
                words: (summary, Vec::new()),
            });
        }
        let view = call.workspace.known_result(id)?.view();
        call.inherit(id);
        let tables = chosen(&view, self.table.as_deref())?;
        let paged = |mut table: TableView| {
            let n_lines = table.rows.len();
            table.rows = table.rows.into_iter().take(lines.end).skip(lines.start).collect();
            Page::new(table, lines.start, n_lines)
        };
        let tables =
            tables.into_iter().filter(|table| self.table.is_some() || table.rows.len() > lines.start);
        let tables = tables.map(paged).collect();
        // The call marks simulated data itself.
        call.warnings = view.warnings.into_iter().filter(|it| it.code != "simulated_data").collect();
        let is_whole = self.table.is_none() && page == 1;
        let words = if is_whole {
            (view.interpretation.summary, view.interpretation.facts)
        } else {
            (summary, Vec::new())
        };
        Ok(Output { page, tables, words })
    }
}

fn chosen(view: &View, title: Option<&str>) -> Result<Vec<TableView>> {
    let Some(title) = title else { return Ok(view.blocks.iter().filter_map(Block::readable).collect()) };
    if let Some(table) = view.table_titled(title).and_then(|place| view.blocks[place].readable()) {
        return Ok(vec![table]);
    }
    let titles: Vec<String> = view.blocks.iter().filter_map(Block::readable).map(|it| it.title).collect();
    let cause = format!("{} has no table '{title}'.", view.result_id);
    let error = Error::new(
        Category::InvalidArgument,
        cause,
        "Give a title as the result has it, or leave 'table' out.",
    );
    Err(if titles.is_empty() { error } else { error.quoting(&format!("It has: {}.", titles.join("; "))) })
}

/// A table's own rows, which reach a model only if the user allows rows.
fn rows_of_table(call: &mut Call, id: &str, lines: Range<usize>) -> Result<Page> {
    let data = call.workspace.table(Some(id))?;
    (call.exposure, call.reads_simulated) = (Exposure::RowLevel, data.is_simulated);
    let columns: Vec<&str> = data.table.columns().iter().map(|column| column.name()).collect();
    let line =
        |cells: Vec<Option<String>>| cells.into_iter().map(|it| it.map_or(Cell::Empty, Cell::Text)).collect();
    let rows = call.workspace.cells(id, lines.clone())?.into_iter().map(line);
    Ok(Page::new(TableView::new(format!("Rows of {id}"), &columns, rows), lines.start, data.table.n_rows()))
}

impl Page {
    fn new(mut shown: TableView, skipped: usize, n_lines: usize) -> Self {
        let n_pages = n_lines.div_ceil(MOST_TABLE_ROWS);
        if shown.rows.len() < n_lines {
            let extent = match shown.rows.len() {
                0 => format!("It has only {}.", format::counted(n_pages, "page")),
                count => format!("Lines {} to {} of {n_lines}.", skipped + 1, skipped + count),
            };
            shown.note = Some(format!("{extent} {}", shown.note.unwrap_or_default()).trim_end().into());
        }
        let value = |cell: &Cell| match cell {
            Cell::Empty => Value::Null,
            Cell::Text(text) => json!(text),
            number => number.exact().parse().unwrap_or_default(),
        };
        let lines = shown.rows.iter().map(|row| row.iter().map(value).collect()).collect();
        Self { title: shown.title.clone(), columns: shown.columns.clone(), lines, n_lines, n_pages, shown }
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let (summary, facts) = self.words.clone();
        Ok(Reading { summary, facts, next_steps: Vec::new() })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(self.tables.iter().map(|page| Block::Table(page.shown.clone())).collect())
    }

    fn r_code(&self) -> Option<String> {
        None
    }
}
