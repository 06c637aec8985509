//! A table in a workspace.

use yates_protocol::{ColumnSummary, TableSummary};
use yates_table::{Column, Role, Table, Values, r, structure::MOST_SETTINGS};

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
}

impl Dataset {
    pub fn summary(&self) -> TableSummary {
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
        };
        TableSummary {
            data_id: self.id.clone(),
            name: self.name.clone(),
            n_rows: self.table.n_rows(),
            columns: self.table.columns().iter().map(column).collect(),
            notes: self.notes.clone(),
        }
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

/// Whether a model may see the values of a column that has so many `levels` in so many `rows`. The
/// few repeated settings of a number column count as levels; its measurements do not.
pub fn has_public_levels(column: &Column, levels: usize, rows: usize) -> bool {
    match column.role() {
        Role::Factor => true,
        Role::Number => levels <= MOST_SETTINGS && 2 * levels <= rows,
        Role::Identifier | Role::FreeText => false,
    }
}
