//! A table in a workspace.

use serde_json::json;
use yates_protocol::{ColumnSummary, Exposure, LineageStep, Offer, TableSummary, ToolCall, ToolError};
use yates_table::{Column, Layout, Loaded, Role, Table, Values, r};

use crate::{
    doe::next_steps_with,
    sheet::{Plan, StoredRuns, carrier},
};

/// More levels than this are neither listed nor offered in a picker.
pub const MOST_LISTED_LEVELS: usize = 50;

pub struct Dataset {
    pub id: String,
    pub name: String,
    pub table: Table,
    /// R code that reads the same file into `d`.
    pub r_code: String,
    /// What the reader set aside or decided.
    pub notes: Vec<String>,
    /// How the file was read. `None` for a derived table.
    pub layout: Option<Layout>,
    pub lineage: Vec<LineageStep>,
    /// Row-level if any summary of this table could be about a single row of the file.
    pub exposure: Exposure,
    /// The most rows that reshaping or joining has made of one.
    pub copies: usize,
    /// Whether a model chose any of the steps that made it.
    pub is_models_work: bool,
    /// The plan that it carries, still packed.
    pub plan: Option<String>,
    pub is_simulated: bool,
    /// Whether a table that Yates made holds values from a file of the user's.
    pub holds_rows: bool,
}

impl Dataset {
    pub fn from_file(id: String, file_name: &str, Loaded { table, layout, notes }: Loaded) -> Self {
        let r_code = layout.r_code(file_name, &table);
        let (table, plan) = carrier::take(table);
        Self { r_code, notes, layout: Some(layout), plan, ..Self::new(id, file_name, table) }
    }

    /// A table that Yates made. R reads it from the file that it is saved as.
    pub fn planned(id: String, name: &str, table: Table, plan: String) -> Self {
        let file = r::string(&format!("{name}.csv"));
        let r_code = format!("d <- read.csv({file}, check.names = FALSE, fileEncoding = \"UTF-8-BOM\")");
        Self { r_code, plan: Some(plan), ..Self::new(id, name, table) }
    }

    pub fn new(id: String, name: &str, table: Table) -> Self {
        Self {
            id,
            name: name.into(),
            is_simulated: carrier::is_marked_simulated(&table),
            table,
            r_code: String::new(),
            notes: Vec::new(),
            layout: None,
            lineage: Vec::new(),
            exposure: Exposure::Aggregate,
            copies: 1,
            is_models_work: false,
            plan: None,
            holds_rows: false,
        }
    }

    pub fn summary(&self) -> TableSummary {
        let strays = || self.layout.iter().flat_map(|layout| &layout.strays);
        let column = |column: &Column| ColumnSummary {
            name: column.name().into(),
            kind: column.type_name().into(),
            role: column.role().name().into(),
            missing: column.missing(),
            levels: match column.values() {
                Values::Text(factor) if factor.n_levels() <= MOST_LISTED_LEVELS => factor.levels().to_vec(),
                Values::Numbers(_) if column.role() == Role::Factor => {
                    Some(column.factor().levels().to_vec())
                        .filter(|levels| levels.len() <= MOST_LISTED_LEVELS)
                        .unwrap_or_default()
                }
                _ => Vec::new(),
            },
            strays: strays()
                .find(|(name, _)| name == column.name())
                .map_or_else(Vec::new, |(_, texts)| texts.clone()),
        };
        TableSummary {
            data_id: self.id.clone(),
            name: self.name.clone(),
            n_rows: self.table.n_rows(),
            columns: self.table.columns().iter().map(column).collect(),
            notes: self.notes.clone(),
            read_as: self.layout.as_ref().map(|layout| layout.options.clone()),
            grids: self.layout.as_ref().map_or_else(Vec::new, |layout| layout.grids.clone()),
            lineage: self.lineage.clone(),
            has_plan: self.plan.is_some(),
            has_runs: self.stored_runs().is_some(),
            simulated: self.is_simulated,
            offers: self.offers(),
        }
    }

    /// The first build hands over on meeting any plan, and so need not unpack one.
    fn stored_runs(&self) -> Option<StoredRuns> {
        if cfg!(feature = "all-tools") { Plan::unpack(self.plan.as_deref()?).ok()?.runs } else { None }
    }

    pub fn offers(&self) -> Vec<Offer> {
        let is_back = self.layout.is_some() || self.is_simulated || !self.lineage.is_empty();
        if let Some(runs) = self.stored_runs().filter(|_| is_back) {
            let columns = runs.responses.iter().filter_map(|name| self.table.column(name).ok());
            let filled: Vec<&str> = columns.filter(|it| it.missing() < it.len()).map(Column::name).collect();
            return next_steps_with(json!({"result_id": self.id}), &runs.outline, &filled, None);
        }
        let call = ToolCall::new("analyze", json!({"data_id": self.id}));
        let offer = Offer { label: "Analyse as planned".into(), call, ready: true };
        (is_back && self.plan.is_some()).then_some(offer).into_iter().collect()
    }

    /// `formula` with backquotes around each column name that needs them.
    pub fn backquote_names(&self, formula: &str) -> String {
        let mut awkward: Vec<&str> =
            self.table.columns().iter().map(Column::name).filter(|name| r::name(name) != *name).collect();
        awkward.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let (mut quoted, mut rest, mut inside) = (String::new(), formula, false);
        while let Some(letter) = rest.chars().next() {
            let name = awkward.iter().find(|name| !inside && !name.is_empty() && rest.starts_with(**name));
            inside ^= name.is_none() && letter == '`';
            quoted += &name.map_or_else(|| letter.into(), |name| r::name(name));
            rest = &rest[name.map_or(letter.len_utf8(), |name| name.len())..];
        }
        quoted
    }
}

/// # Errors
/// If a file of so many bytes is too large, which a host can ask before it reads the file.
pub fn check_file_size(bytes: u64) -> Result<(), ToolError> {
    Ok(yates_table::check_size(bytes).map_err(crate::error::Error::from)?)
}
