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

static SCHEMA: LazyLock<Value> = LazyLock::new(schema::of::<Experiment>);

/// Reads a description whose parts stand among a tool's own arguments as its argument `experiment`.
pub fn gather_description(arguments: &mut Value, parameters: &Value) {
    let own = &parameters["properties"];
    let Some(given) = arguments
        .as_object_mut()
        .filter(|given| own.get("experiment").is_some() && !given.contains_key("experiment"))
    else {
        return;
    };
    let parts: Vec<String> = given
        .keys()
        .filter(|key| *key != "seed" && SCHEMA["properties"].get(key).is_some())
        .cloned()
        .collect();
    if parts.iter().any(|key| own.get(key).is_none()) {
        let description: Value = parts.iter().filter_map(|key| given.shift_remove_entry(key)).collect();
        given.insert("experiment".into(), description);
    }
}

impl Call<'_> {
    /// A program may pass the description itself in place of a handle.
    pub fn experiment(&self, ExperimentId(id): &ExperimentId) -> Result<Arc<Experiment>> {
        if let description @ Value::Object(_) = unwrapped(id.as_str().into()) {
            let given = ToolCall::new("An experiment", description);
            // A corrected call would be of no tool.
            let checked = normalise(&given, &SCHEMA, &self.data.table).map_err(Error::without_suggestion)?;
            let experiment: Experiment = serde_json::from_value(checked).map_err(Error::unreadable)?;
            return Ok(experiment.checked()?.into());
        }
        let packed = self.workspace.table(Some(id)).ok().and_then(|data| data.plan.as_deref());
        match packed.map(Plan::unpack).transpose()?.filter(|plan| plan.runs.is_none()) {
            Some(plan) => Ok(plan.experiment.into()),
            None => Ok(self.workspace.experiment(id)?.clone()),
        }
    }
}
