//! A loaded table as its host lists it.

use serde::{Deserialize, Serialize};

use crate::{
    ImportOptions, Offer, format,
    import::{GridSummary, StraySummary},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TableSummary {
    pub data_id: String,
    /// The file's name.
    pub name: String,
    pub n_rows: usize,
    pub columns: Vec<ColumnSummary>,
    /// What the reader set aside or decided, in words. These may quote cells.
    pub notes: Vec<String>,
    /// How the file was read, with the reader's own choices filled in. `None` for a derived table.
    /// To change it, load the same bytes with the options that the user set, not with all of these.
    #[serde(default)]
    pub read_as: Option<ImportOptions>,
    #[serde(default)]
    pub grids: Vec<GridSummary>,
    /// Every step that led from the file to this table.
    #[serde(default)]
    pub lineage: Vec<LineageStep>,
    /// Whether it carries the experiment that it was planned from.
    #[serde(default)]
    pub has_plan: bool,
    /// Whether that plan is a design's, so that its rows are runs.
    #[serde(default)]
    pub has_runs: bool,
    /// Whether its responses were made up by a simulation.
    #[serde(default)]
    pub simulated: bool,
    #[serde(default)]
    pub offers: Vec<Offer>,
}

impl TableSummary {
    /// What is said wherever a simulated table is shown.
    pub const SIMULATED: &str =
        "Its responses are simulated. They are not measurements, and show nothing about your treatments.";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineageStep {
    /// The table on which the call that held this step was made.
    pub from: String,
    pub op: String,
    /// In words, which may quote the step's arguments.
    pub description: String,
    pub rows_in: usize,
    pub rows_out: usize,
    /// Why rows were excluded.
    pub reason: Option<String>,
}

impl std::fmt::Display for LineageStep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.", self.description.trim_end_matches('.'))?;
        if let Some(reason) = self.reason.as_ref().filter(|reason| !self.description.contains(*reason)) {
            write!(f, " Reason: {}.", reason.trim_end_matches('.'))?;
        }
        write!(f, " ({} in, {} out)", format::counted(self.rows_in, "row"), format::count(self.rows_out))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnSummary {
    pub name: String,
    /// `number`, `text`, or `mixed` for numbers with a few cells of text.
    #[serde(rename = "type")]
    pub kind: String,
    /// `number`, `factor`, `identifier` or `free_text`.
    pub role: String,
    pub missing: usize,
    /// The levels of a factor that has few enough to pick from.
    pub levels: Vec<String>,
    /// The first different texts that stand among its numbers.
    #[serde(default)]
    pub strays: Vec<StraySummary>,
}
