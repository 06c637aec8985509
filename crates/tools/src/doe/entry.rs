//! The run sheet as the page shows it, for results to be typed into.

use serde_json::{Value, json};
use yates_design::doe::{Design, Response};
use yates_protocol::{
    Block, Offer, RunSheet, TableView, ToolCall,
    run_sheet::{ResponseColumn, ResultCell},
};

use super::runs_view;

/// For a design whose last wave was planned here. `proposal` holds the arguments with which the wave after it
/// is asked for, if they are known.
pub fn entry_sheet(design: &Design, proposal: Option<Value>) -> Block {
    let column = |response: &Response| {
        let cell = |value: &f64| ResultCell { held: value.is_finite().then_some(*value), typed: None };
        ResponseColumn { name: response.name.clone(), cells: response.values.iter().map(cell).collect() }
    };
    let last_wave = design.last_wave();
    Block::RunSheet(RunSheet {
        settings: TableView { title: "Run sheet".into(), ..runs_view(design) },
        runs: design.runs.iter().map(|run| run.number).collect(),
        first_new: design.runs.iter().rposition(|run| run.wave != last_wave).map_or(0, |row| row + 1),
        responses: design.responses.iter().map(column).collect(),
        offers: next_steps_with(json!({}), proposal),
        simulated: false,
    })
}

/// What follows once there are results. `source` holds the arguments that name them.
pub fn next_steps_with(source: Value, proposal: Option<Value>) -> Vec<Offer> {
    let offer = |label: &str, tool, arguments, ready| Offer {
        label: label.into(),
        call: ToolCall::new(tool, arguments),
        ready,
    };
    let is_under_way = proposal.is_some();
    let mut first = source.clone();
    first["intent"] = "optimize".into();
    let mut offers = vec![
        offer("Analyse the results", "analyze_design", source.clone(), true),
        offer("Propose the next runs", "propose_and_decide", proposal.unwrap_or(first), is_under_way),
    ];
    offers.rotate_left(is_under_way.into());
    offers
}
