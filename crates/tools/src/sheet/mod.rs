//! The sheet that a scientist fills in. It carries its plan out of Yates and back.

pub mod blinding;
pub mod carrier;
mod integrity;
mod labels;
mod plan;
mod readings;
mod returned;

use std::sync::Arc;

pub use plan::{Key, Plan, StoredRuns};
pub use returned::{Readings, Returned};
use serde::Serialize;
use yates_design::{Experiment, Structure, Terms};
use yates_protocol::{Cell, TableView};
use yates_table::{Column, Table};

use crate::{dataset::Dataset, error::Result, tool::Call};

/// The fields that every result with a sheet has.
#[derive(Serialize)]
pub struct Sheet {
    pub data_id: String,
    /// The file to save, fill in and load again.
    sheet: File,
    #[serde(skip)]
    pub data: Arc<Dataset>,
    /// Of a blinded sheet. A model is never sent it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
}

#[derive(Serialize)]
pub struct File {
    pub name: String,
    pub csv: String,
}

impl Sheet {
    /// `columns` say what each row is. A blank column is added for each unplanned block and each
    /// response that they lack. With `blind`, codes take the place of the assigned treatments.
    pub fn new(
        call: &Call,
        name: &str,
        experiment: &Experiment,
        terms: Terms,
        mut columns: Vec<Column>,
        blind: bool,
    ) -> Result<Self> {
        let key = if blind { Some(blinding::hide(&Structure::of(experiment)?, &mut columns)?) } else { None };
        Ok(Self::with_plan(call, name, Plan::new(experiment.clone(), terms, key), columns))
    }

    /// For columns whose treatments are hidden already, if there is a key.
    pub fn with_plan(call: &Call, name: &str, plan: Plan, mut columns: Vec<Column>) -> Self {
        let (experiment, rows) = (&plan.experiment, columns[0].len());
        let mut add = |name: &str, value: f64| {
            if columns.iter().all(|column| column.name() != name) {
                columns.push(Column::from_numbers(name, vec![value; rows]));
            }
        };
        experiment.blocks.iter().for_each(|block| add(&block.name, f64::NAN));
        for response in &experiment.responses {
            add(&response.name, f64::NAN);
            response
                .companion()
                .iter()
                .for_each(|name| add(name, response.out_of.map_or(f64::NAN, f64::from)));
        }
        Self::of(Dataset::planned(call.new_data_id.clone(), name, Table::new(columns), plan.pack()), plan.key)
    }

    pub fn of(data: Dataset, key: Option<Key>) -> Self {
        let sheet = File { name: format!("{}.csv", data.name), csv: data.csv() };
        Self { data_id: data.id.clone(), sheet, data: data.into(), key }
    }

    /// For whoever prepares the treatments, and nobody who measures.
    pub fn key_table(&self) -> Option<TableView> {
        let key = self.key.as_ref()?;
        let columns: Vec<&str> =
            ["Code"].into_iter().chain(key.treatments.iter().map(String::as_str)).collect();
        let rows =
            key.codes.iter().map(|(code, levels)| [code].into_iter().chain(levels).map(Cell::text).collect());
        Some(
            TableView::new("Key to the codes", &columns, rows)
                .note("Give this to whoever prepares the treatments, and keep it from whoever measures."),
        )
    }
}
