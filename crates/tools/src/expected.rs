//! The arguments from which responses are simulated.

use schemars::JsonSchema;
use serde::Deserialize;
use yates_design::{
    Allocation, Experiment,
    experiment::ORIGIN,
    simulation::{Assumptions, Pilot, Simulator, Truth},
};
use yates_protocol::format;
use yates_table::Column;

use crate::{arguments::ModelId, error::Result, sheet::carrier::SIMULATED, tool::Call};

#[derive(Deserialize, JsonSchema)]
pub struct Expected {
    #[serde(flatten)]
    assumptions: Assumptions,
    /// A pilot's fitted model. It gives the SDs that are not given here, matched to the units by name.
    #[schemars(extend("x-label" = "Pilot"))]
    result_id: Option<ModelId>,
}

impl Expected {
    pub fn truth(&self, experiment: &Experiment, call: &mut Call) -> Result<Truth> {
        let fitted = self.result_id.as_ref().map(|id| call.model(id)).transpose()?;
        let pilot = fitted.map(|fitted| Pilot::of(&fitted.model)).transpose()?;
        Ok(Truth::new(experiment, &self.assumptions, pilot.as_ref())?)
    }

    /// One trial's responses with the column that marks them, and what was assumed. Other responses
    /// than the chosen one are filled in if their own description is enough.
    pub fn fill_in(
        &self,
        experiment: &Experiment,
        allocation: &Allocation,
        seed: u32,
        call: &mut Call,
    ) -> Result<(Vec<Column>, Vec<String>)> {
        let chosen = self.truth(experiment, call)?;
        let (mut columns, mut statements) = (Vec::new(), Vec::new());
        for (trial, response) in (0..).zip(&experiment.responses) {
            let own = Assumptions { response: Some(response.name.clone()), ..Assumptions::default() };
            let is_chosen = response.name == chosen.response.name;
            match if is_chosen { Ok(chosen.clone()) } else { Truth::new(experiment, &own, None) } {
                Ok(truth) => {
                    let drawn = Simulator::new(&truth, allocation, seed).columns(trial, true);
                    columns.extend(drawn.iter().map(rounded));
                    statements.extend(truth.statements);
                }
                Err(_) => statements
                    .push(format!("{} is left blank, since too little is known of it.", response.name)),
            }
        }
        let unplanned = experiment.blocks.iter().filter(|block| !block.is_planned());
        statements.extend(unplanned.map(|block| format!("{} is left blank.", block.name)));
        columns.push(Column::from_labels(ORIGIN, vec![SIMULATED; allocation.n_rows()]));
        Ok((columns, statements))
    }

    pub fn has_pilot(&self) -> bool {
        self.result_id.is_some()
    }
}

/// To about as many digits as an instrument would give.
fn rounded(column: &Column) -> Column {
    let values = column.numbers().unwrap_or_default();
    let (low, high) =
        values.iter().fold((f64::MAX, f64::MIN), |(low, high), &it| (low.min(it), high.max(it)));
    let round = |&value: &f64| match value.is_finite() && value.fract() != 0.0 {
        true => format::measured(value, value.abs().min(high - low) / 100.0).parse().unwrap_or(value),
        false => value,
    };
    Column::from_numbers(column.name(), values.iter().map(round))
}
