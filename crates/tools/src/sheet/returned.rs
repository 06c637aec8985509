//! Results coming back: a filled sheet is decoded, and a reader's file is laid into its sheet.

use std::sync::Arc;

use yates_protocol::{Exposure, LineageStep};
use yates_table::{Column, Table, structure::Partition};

use super::Plan;
use crate::{
    dataset::Dataset,
    error::{Error, Result},
    privacy::sealed,
    tool::Call,
};

/// How the readings of a table that is not the sheet itself are to be taken.
#[derive(Default)]
pub struct Readings<'a> {
    pub column: Option<&'a str>,
    /// The plan's name for what they are.
    pub response: Option<&'a str>,
    pub first_plate: Option<u32>,
}

/// The call's table with its plan.
pub struct Returned {
    pub plan: Plan,
    /// The same table, if nothing had to be added to it.
    pub data: Arc<Dataset>,
    /// R code that makes `data` from the call's table.
    pub code: String,
    pub done: Vec<String>,
    /// How many of the call's rows have a place in the plan.
    pub rows_used: usize,
    /// The name that a column of readings has been given.
    pub response: Option<String>,
}

impl Returned {
    /// `sheet` is the handle of the table that carries the plan, if the call's own does not.
    pub fn of(call: &mut Call, sheet: Option<&str>, readings: &Readings) -> Result<Self> {
        let own = call.data;
        let sheet = sheet.map_or(Ok(own), |id| call.workspace.sheet(id))?;
        let plan = Plan::unpack(sheet.plan.as_deref().ok_or_else(|| no_plan(call, sheet))?)?;
        if plan.runs.is_some() {
            return Err(Error::invalid(
                format!("Table {} is a run sheet.", sheet.id),
                "Give it to analyze_design or propose_and_decide.",
            ));
        }
        let mut work = Work {
            columns: sheet.table.columns().iter().map(|it| sealed(it.clone())).collect(),
            code: Vec::new(),
            done: Vec::new(),
        };
        let (rows_used, response) = if sheet.id == own.id {
            (own.table.n_rows(), None)
        } else {
            work.lay_in(call, sheet, &plan, readings)?
        };
        work.decode(&plan)?;
        work.respell(&plan);
        let Work { columns, code, done } = work;
        if done.is_empty() {
            return Ok(Self { plan, data: own.clone(), code: String::new(), done, rows_used, response });
        }
        let (table, code) = (Table::new(columns), code.join("\n"));
        let step = |description: &String| LineageStep {
            from: own.id.clone(),
            op: "join_plan".into(),
            description: description.clone(),
            rows_in: own.table.n_rows(),
            rows_out: table.n_rows(),
            reason: None,
        };
        let mut data = Dataset {
            r_code: format!("{}\n{code}", own.r_code.trim_end()),
            lineage: own.lineage.iter().cloned().chain(done.iter().map(step)).collect(),
            copies: own.copies.max(sheet.copies),
            is_models_work: own.is_models_work || sheet.is_models_work || !call.by_user,
            plan: sheet.plan.clone(),
            is_simulated: own.is_simulated || sheet.is_simulated,
            ..Dataset::new(call.new_data_id.clone(), &format!("{}, with its plan", own.name), table)
        };
        // A model could plan a group of one well, to read that well's value as the group's mean.
        let cells = Partition::with_gaps(
            data.table.n_rows(),
            plan.terms.factors.iter().filter_map(|name| data.table.column(name).ok()),
        );
        let is_aimed = !call.by_user
            && sheet.layout.is_none()
            && cells.sizes().into_iter().any(|rows| data.is_few(rows));
        if is_aimed || [own, sheet].iter().any(|it| it.exposure == Exposure::RowLevel) {
            (data.exposure, call.exposure) = (Exposure::RowLevel, Exposure::RowLevel);
        }
        call.reads_simulated |= data.is_simulated;
        Ok(Self { plan, data: data.into(), code, done, rows_used, response })
    }
}

fn no_plan(call: &Call, table: &Dataset) -> Error {
    let error = Error::invalid(
        format!("Table {} carries no plan.", table.id),
        "Give as 'plan' the sample table or plate map that it belongs to. In a new project, load the saved sheet first.",
    );
    match call.workspace.sheets().last() {
        Some(sheet) => error.suggesting(call.amended("plan", sheet.id.as_str())),
        None => error,
    }
}

/// The sheet on its way, with what has been done to it in R and in words.
pub(super) struct Work {
    pub columns: Vec<Column>,
    pub code: Vec<String>,
    pub done: Vec<String>,
}
