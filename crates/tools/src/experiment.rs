//! How a tool is given an experiment: by the handle of a result or a sheet, or in full.

use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use yates_design::Experiment;
use yates_protocol::ToolCall;

use crate::{
    error::{Error, Result},
    normalise::{normalise, unwrapped},
    schema,
    sheet::Plan,
    tool::Call,
};

/// The result_id of define_experiment, or the data_id of a sheet that carries a plan.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[schemars(extend("x-control" = "experiment"))]
pub struct ExperimentId(pub String);

impl Call<'_> {
    /// A program may pass the description itself in place of a handle.
    pub fn experiment(&self, ExperimentId(id): &ExperimentId) -> Result<Arc<Experiment>> {
        static SCHEMA: LazyLock<Value> = LazyLock::new(schema::of::<Experiment>);
        if let description @ Value::Object(_) = unwrapped(id.as_str().into()) {
            let given = ToolCall::new("An experiment", description);
            // A corrected call would be of no tool.
            let checked = normalise(&given, &SCHEMA, &self.data.table).map_err(Error::without_suggestion)?;
            let experiment: Experiment = serde_json::from_value(checked).map_err(Error::unreadable)?;
            return Ok(experiment.checked()?.into());
        }
        match self.workspace.table(Some(id)).ok().and_then(|data| data.plan.as_deref()) {
            Some(packed) => Ok(Plan::unpack(packed)?.experiment.into()),
            None => Ok(self.workspace.experiment(id)?.clone()),
        }
    }
}
