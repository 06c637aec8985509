use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Block, Offer, Rows, format};

use crate::{
    arguments::{ColumnName, TableId},
    dataset::Dataset,
    error::{Error, Result},
    registry::Group,
    sheet::{Readings, Returned},
    tool::{Call, Reading, Report, Tool},
};

/// Lay a plate reader's grid, or a table of readings, into the sheet that was planned, and decode a blinded
/// sheet. analyze does this itself: use it for a file to each plate, several responses, or other tools.
#[derive(Deserialize, JsonSchema)]
pub struct JoinPlan {
    /// The sample table or plate map that the readings belong to. Not needed for the filled sheet itself.
    #[schemars(extend("x-label" = "Plan"))]
    plan: Option<TableId>,
    /// The plan's name for what was read. If left out, its primary response.
    response: Option<String>,
    /// The plate of the plan that the file starts at, if it holds only some.
    #[schemars(range(min = 1, max = 100000))]
    first_plate: Option<u32>,
    /// The column of readings, if it is not a grid's and is not named as in the plan.
    #[schemars(extend("x-advanced" = true))]
    readings: Option<ColumnName>,
}

#[derive(Serialize)]
pub struct Output {
    data_id: String,
    n_rows: usize,
    columns: Vec<String>,
    #[serde(skip)]
    returned: Returned,
}

impl Tool for JoinPlan {
    const NAME: &str = "join_plan";
    const TITLE: &str = "Join results to their plan";
    const GROUP: Group = Group::Plan;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let readings = Readings {
            column: self.readings.as_deref(),
            response: self.response.as_deref(),
            first_plate: self.first_plate,
        };
        let returned = Returned::of(call, self.plan.as_deref(), &readings)?;
        let data = &returned.data;
        if data.id == call.data.id {
            let error = Error::invalid(
                format!("Table {} already has its treatments, so there is nothing to join.", data.id),
                "Analyse it as it is.",
            );
            return Err(error.suggesting(call.on_same_table("analyze", serde_json::json!({}))));
        }
        let (total, used) = (call.data.table.n_rows(), returned.rows_used);
        let dropped = (used < total)
            .then(|| yates_protocol::Dropped { reason: "not in the plan".into(), count: total - used });
        call.rows = Some(Rows { total, used, dropped: dropped.into_iter().collect() });
        let columns = data.table.columns().iter().map(|column| column.name().into()).collect();
        Ok(Output { data_id: data.id.clone(), n_rows: data.table.n_rows(), columns, returned })
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        Ok(Reading {
            summary: format!(
                "Table {} is the plan with its results, in {}.",
                self.data_id,
                format::counted(self.n_rows, "row")
            ),
            facts: self.returned.done.iter().map(|step| format!("{step}.")).collect(),
            next_steps: Vec::new(),
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(Vec::new())
    }

    fn r_code(&self) -> Option<String> {
        Some(self.returned.code.clone())
    }

    fn offers(&self, _: &str) -> Vec<Offer> {
        self.returned.data.offers()
    }

    fn new_table(&self) -> Option<&Arc<Dataset>> {
        Some(&self.returned.data)
    }
}
