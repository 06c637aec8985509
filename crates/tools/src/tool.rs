//! What a tool is: its arguments, how it runs, and how its result is read and shown.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use yates_design::{Experiment, doe::Design};
use yates_protocol::{Block, Dropped, Exposure, MethodNote, Offer, Rows, ToolCall, Warning};
use yates_stats::{Progress, formula::Formula};
use yates_table::{Column, Subset};

use crate::{
    Workspace,
    dataset::Dataset,
    error::{Error, Result},
    fitted::Fitted,
    privacy::FEWEST_SUMMARISED,
    registry::Group,
};

/// Implemented by a tool's arguments. Their doc comments are what people and models read about it.
pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const TITLE: &str;
    const GROUP: Group;
    /// A tool that plans reads no table. It gets an empty one, and has no `data_id`.
    const NEEDS_TABLE: bool = true;
    type Output: Report;

    fn run(self, call: &mut Call) -> Result<Self::Output>;
}

/// A result. Its serialised fields are the contract's; those marked `skip` serve the methods below.
pub trait Report: Serialize + Send + Sync + 'static {
    fn interpret(&self) -> Result<Reading>;

    /// Figures first, then tables. Built only when someone looks.
    fn blocks(&self) -> Result<Vec<Block>>;

    /// R code that gives the same numbers, once the file has been read into `d`.
    fn r_code(&self) -> Option<String>;

    /// What a paper should say of how the result was reached.
    fn methods(&self) -> Vec<MethodNote> {
        Vec::new()
    }

    /// The model that later tools can read through this result's handle.
    fn model(&self) -> Option<&Arc<Fitted>> {
        None
    }

    /// The experiment that later tools can read through this result's handle.
    fn experiment(&self) -> Option<&Arc<Experiment>> {
        None
    }

    /// The runs, with any results, that later tools can read through this result's handle.
    fn design(&self) -> Option<&Arc<Design>> {
        None
    }

    /// The calls that are likely to follow, given this result's handle.
    fn offers(&self, _result_id: &str) -> Vec<Offer> {
        Vec::new()
    }

    /// The table that the workspace gains.
    fn new_table(&self) -> Option<&Arc<Dataset>> {
        None
    }
}

/// A result in plain words. They may name levels, and never quote a single row.
#[derive(Default)]
pub struct Reading {
    pub summary: String,
    pub facts: Vec<String>,
    pub next_steps: Vec<String>,
}

/// What a running tool can reach, and where it leaves the parts that every result shares.
pub struct Call<'a> {
    pub workspace: &'a Workspace,
    pub progress: &'a dyn Progress,
    /// The table named by `data_id`, or the one behind the model that the call reads.
    pub data: &'a Arc<Dataset>,
    /// With slips corrected and columns spelt as in the table.
    pub resolved: &'a ToolCall,
    /// The id for a table that the call makes.
    pub new_data_id: String,
    /// The user made this call, and no model did.
    pub by_user: bool,
    pub rows: Option<Rows>,
    pub warnings: Vec<Warning>,
    pub exposure: Exposure,
    /// Whether it read a model that was fitted to simulated data.
    pub reads_simulated: bool,
    /// Whether its design's runs or results came from a file. Words and aggregate tables must not then quote one.
    pub reads_rows: bool,
}

impl<'a> Call<'a> {
    pub fn column(&self, name: &str) -> Result<&'a Column> {
        Ok(self.data.table.column(name)?)
    }

    /// The model behind a handle. What is read from it has its rows, and is as private as it is.
    pub fn model(&mut self, id: &str) -> Result<Arc<Fitted>> {
        let fitted = self.workspace.model(id)?.clone();
        self.reads_simulated |= fitted.data.is_simulated;
        self.account(&fitted.frame()?.subset);
        self.withhold_if(fitted.exposure == Exposure::RowLevel);
        Ok(fitted)
    }

    /// What is read from an earlier result is as private, and as simulated, as that was.
    pub fn inherit(&mut self, id: &str) {
        let Some(earlier) = self.workspace.result(id) else { return };
        self.reads_simulated |= earlier.is_simulated;
        self.reads_rows |= earlier.reads_rows;
        self.withhold_if(earlier.exposure == Exposure::RowLevel);
    }

    /// Does part of the work on another table, as part of this call.
    pub fn on_table<T>(
        &mut self,
        data: &Arc<Dataset>,
        work: impl FnOnce(&mut Call) -> Result<T>,
    ) -> Result<T> {
        let warnings = std::mem::take(&mut self.warnings);
        let mut inner = Call { data, new_data_id: self.new_data_id.clone(), rows: None, warnings, ..*self };
        let outcome = work(&mut inner);
        (self.rows, self.warnings, self.exposure) = (inner.rows, inner.warnings, inner.exposure);
        outcome
    }

    pub fn formula(&mut self, text: &str) -> Result<Formula> {
        let formula = Formula::parse(text, &self.data.table).map_err(|error| {
            let backquoted = self.data.backquote_names(text);
            match Formula::parse(&backquoted, &self.data.table) {
                Ok(_) => Error::from(error).suggesting(self.amended("formula", backquoted)),
                Err(_) => error.into(),
            }
        })?;
        let calculations = formula.calculations(&self.data.table);
        self.withhold_if(calculations.iter().any(|it| self.can_aim_by(self.data, it)));
        Ok(formula)
    }

    pub fn warn(&mut self, code: &str, message: impl Into<String>) {
        self.warnings.push(Warning::new(code, message));
    }

    /// A warning with the call that would put it right.
    pub fn advise(&mut self, code: &str, message: impl Into<String>, better: ToolCall) {
        self.warnings.push(Warning::new(code, message).suggesting(better));
    }

    /// Records which rows were used. Every tool that reads rows does this.
    pub fn account(&mut self, subset: &Subset) {
        let dropped =
            subset.dropped().iter().map(|(reason, count)| Dropped { reason: reason.clone(), count: *count });
        self.rows = Some(Rows { total: subset.total(), used: subset.len(), dropped: dropped.collect() });
        self.withhold_if(subset.len() < FEWEST_SUMMARISED);
    }

    /// This call with one argument changed.
    pub fn amended(&self, argument: &str, value: impl Into<Value>) -> ToolCall {
        let mut call = self.resolved.clone();
        call.arguments[argument] = value.into();
        call
    }

    /// This call with one argument left out.
    pub fn without(&self, argument: &str) -> ToolCall {
        let mut call = self.resolved.clone();
        call.arguments.as_object_mut().map(|arguments| arguments.shift_remove(argument));
        call
    }

    /// A call of another tool on the same table.
    pub fn on_same_table(&self, tool: &str, mut arguments: Value) -> ToolCall {
        arguments["data_id"] = self.data.id.as_str().into();
        ToolCall::new(tool, arguments)
    }
}
