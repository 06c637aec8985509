//! The run sheet as the page shows it, for results to be typed into.

use serde_json::{Value, json};
use yates_design::doe::{Design, Goal, Outline, Response};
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
    let names: Vec<&str> = design.responses.iter().map(|it| it.name.as_str()).collect();
    let last_wave = design.last_wave();
    Block::RunSheet(RunSheet {
        settings: TableView { title: "Run sheet".into(), ..runs_view(design) },
        runs: design.runs.iter().map(|run| run.number).collect(),
        first_new: design.runs.iter().rposition(|run| run.wave != last_wave).map_or(0, |row| row + 1),
        responses: design.responses.iter().map(column).collect(),
        offers: next_steps_with(json!({}), &design.outline, &names, proposal),
        simulated: false,
    })
}

/// What follows once there are results. `source` holds the arguments that name them. Until a search is
/// under way, a form asks what is wanted of each of the `responses`, starting from any goals that the design holds.
pub fn next_steps_with(
    source: Value,
    outline: &Outline,
    responses: &[&str],
    proposal: Option<Value>,
) -> Vec<Offer> {
    let ready = proposal.is_some();
    let offer = |label: &str, tool, arguments| Offer {
        label: label.into(),
        call: ToolCall::new(tool, arguments),
        ready,
    };
    let analyse = |arguments| offer("Analyse the results", "analyze_design", arguments);
    let propose = |arguments| offer("Propose the next runs", "propose_and_decide", arguments);
    if let Some(proposal) = proposal {
        return vec![propose(proposal), analyse(source)];
    }
    let mut wanted = source;
    let goal = |name: &&str| json!({"response": name, "direction": "maximize"});
    let held = |goal: &Goal| {
        let mut fields = json!(Goal { direction: Some(goal.aim()), ..goal.clone() });
        fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        fields
    };
    wanted["goals"] = match outline.campaign.as_ref().filter(|campaign| !campaign.goals.is_empty()) {
        Some(campaign) => campaign.goals.iter().map(held).collect(),
        None => responses.iter().map(goal).collect(),
    };
    let analysis = analyse(wanted.clone());
    wanted["intent"] = "optimize".into();
    vec![analysis, propose(wanted)]
}
