//! The table on its way through the steps, and what the steps share.

use serde::Serialize;
use yates_protocol::{Category, Cell, Dropped, Exposure, TableView, format};
use yates_stats::model::find_level;
use yates_table::{Column, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Secrecy, Table, r};

use super::controls::Plate;
use crate::{
    arguments::{ColumnName, require_distinct},
    dataset::Dataset,
    error::{Error, Result},
    privacy::sealed,
    tool::Call,
};

const MOST_LISTED_ROWS: usize = 200;
const MOST_LISTED_COLUMNS: usize = 30;

pub struct Work<'w, 'c> {
    pub call: &'w mut Call<'c>,
    pub data: Dataset,
    pub code: Vec<String>,
    /// Rows of the source that were left out. Once it is reshaped, only the lineage counts rows.
    pub dropped: Vec<Dropped>,
    pub is_reshaped: bool,
    pub findings: Findings,
}

#[derive(Default, Serialize)]
pub struct Findings {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plates: Vec<Plate>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmatched: Vec<Unmatched>,
    #[serde(skip)]
    pub tables: Vec<TableView>,
}

#[derive(Serialize)]
pub struct Unmatched {
    pub data_id: String,
    pub count: usize,
    /// The first of them, counted from one.
    pub rows: Vec<u32>,
}

impl Unmatched {
    pub fn new(data_id: &str, rows: &[u32]) -> Self {
        Self {
            data_id: data_id.into(),
            count: rows.len(),
            rows: rows.iter().take(MOST_LISTED_ROWS).map(|row| row + 1).collect(),
        }
    }
}

impl<'w, 'c> Work<'w, 'c> {
    pub fn new(call: &'w mut Call<'c>) -> Self {
        let source = call.data;
        let data = Dataset {
            id: call.new_data_id.clone(),
            name: if source.lineage.is_empty() {
                format!("{}, transformed", source.name)
            } else {
                source.name.clone()
            },
            table: Table::new(source.table.columns().iter().map(|column| sealed(column.clone())).collect()),
            r_code: String::new(),
            notes: Vec::new(),
            layout: None,
            lineage: source.lineage.clone(),
            exposure: source.exposure,
            copies: source.copies,
            is_models_work: source.is_models_work || !call.by_user,
            plan: source.plan.clone(),
            is_simulated: source.is_simulated,
            holds_rows: source.holds_rows,
        };
        Self {
            call,
            data,
            code: Vec::new(),
            dropped: Vec::new(),
            is_reshaped: false,
            findings: Findings::default(),
        }
    }

    /// Keeps every result on the new table from a model.
    pub fn hide_if(&mut self, is_telling: bool) {
        if is_telling {
            self.data.exposure = Exposure::RowLevel;
        }
        self.call.withhold_if(is_telling);
    }

    /// Adds the column, or replaces the one of its name.
    pub fn put(&mut self, column: Column) -> Result<()> {
        require_name(column.name())?;
        require_size(self.data.table.n_rows(), self.data.table.columns().len() + 1)?;
        let mut columns = std::mem::replace(&mut self.data.table, Table::new(Vec::new())).into_columns();
        match columns.iter_mut().find(|old| old.name() == column.name()) {
            Some(old) => *old = column,
            None => columns.push(column),
        }
        self.data.table = Table::new(columns);
        Ok(())
    }

    pub fn reshape(&mut self, columns: Vec<Column>) -> Result<()> {
        let mut names: Vec<&str> = columns.iter().map(Column::name).collect();
        names.iter().try_for_each(|name| require_name(name))?;
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            let error = Error::invalid(
                "two columns would have the same name.",
                "Choose another name, or recode the level.",
            );
            return Err(error.quoting(&format!("It is '{}'.", pair[0])));
        }
        (self.data.table, self.is_reshaped) = (Table::new(columns), true);
        Ok(())
    }
}

pub fn secrecy_of(columns: &[&Column]) -> Secrecy {
    columns.iter().map(|column| column.secrecy()).max().unwrap_or(Secrecy::None)
}

pub fn columns<'t>(table: &'t Table, names: &[ColumnName]) -> Result<Vec<&'t Column>> {
    let columns = table.columns_named(names.iter().map(|name| &**name))?;
    require_distinct(columns.iter().copied())?;
    Ok(columns)
}

pub fn others<'t>(table: &'t Table, named: &[&Column]) -> Vec<&'t Column> {
    table.columns().iter().filter(|column| !named.iter().any(|own| std::ptr::eq(*own, *column))).collect()
}

pub fn names<'t>(columns: &[&'t Column]) -> Vec<&'t str> {
    columns.iter().map(|column| column.name()).collect()
}

/// The place of a level. Whether a secret column has it is itself a secret, so a model may not ask.
pub fn level(work: &Work, column: &Column, levels: &[String], wanted: &str) -> Result<usize> {
    if !work.call.by_user && column.secrecy() != Secrecy::None {
        return Err(kept_for_the_user(column));
    }
    find_level(wanted, levels).ok_or_else(|| {
        Error::invalid(
            format!("'{}' has no value '{wanted}'.", column.name()),
            "Use one of the levels that describe_dataset lists.",
        )
    })
}

fn kept_for_the_user(column: &Column) -> Error {
    Error::invalid(
        format!("the values of '{}' are private, so only the user can do this with them.", column.name()),
        "Run this step from its form, or give the column the role factor in the import options.",
    )
}

fn require_name(name: &str) -> Result<()> {
    if name.is_empty() || name.trim() != name || name.len() > 1000 || name.contains(char::is_control) {
        return Err(Error::invalid(
            "that is no name for a column.",
            "Give a name on one line, with no spaces around it.",
        ));
    }
    Ok(())
}

pub fn require_size(rows: usize, columns: usize) -> Result<()> {
    if rows <= MAX_ROWS && columns <= MAX_COLUMNS && rows.saturating_mul(columns) <= MAX_CELLS {
        return Ok(());
    }
    let [rows, columns, cells] = [MAX_ROWS, MAX_COLUMNS, MAX_CELLS].map(format::count);
    let cause =
        format!("the table would be over the limit of {rows} rows, {columns} columns or {cells} cells.");
    Err(Error::new(Category::LimitExceeded, cause, "Filter or aggregate it first."))
}

/// R code that numbers the combinations of these columns in `g`, as `Partition::with_gaps` does.
pub fn r_groups(columns: &[&Column]) -> String {
    if columns.is_empty() {
        return "g <- rep(1, nrow(d))".into();
    }
    format!(
        "g <- do.call(paste, unname(lapply(d[{}], function(x) match(x, x))))\ng <- match(g, unique(g))",
        r::strings(names(columns))
    )
}

/// The first of these rows with their numbers, for the user's eyes.
pub fn rows_view(title: &str, table: &Table, rows: &[u32]) -> TableView {
    let shown = &table.columns()[..table.columns().len().min(MOST_LISTED_COLUMNS)];
    let heads: Vec<&str> = ["Row"].into_iter().chain(shown.iter().map(Column::name)).collect();
    let line = |&row: &u32| {
        let cell = |column: &Column| match column.values() {
            yates_table::Values::Numbers(numbers) => Cell::number(numbers[row as usize]),
            _ => column.cell(row as usize).map_or(Cell::Empty, Cell::Text),
        };
        [Cell::Count(row as usize + 1)].into_iter().chain(shown.iter().map(cell)).collect()
    };
    let view = TableView::new(title, &heads, rows.iter().take(MOST_LISTED_ROWS).map(line));
    if rows.len() > MOST_LISTED_ROWS {
        view.note(format!("The first {MOST_LISTED_ROWS} of {}.", format::count(rows.len())))
    } else {
        view
    }
}
