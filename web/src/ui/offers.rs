//! The buttons that lead from a table or a result to what is likely to come next.

use leptos::prelude::*;
use serde_json::json;
use yates_protocol::project::{Item, Project, Record};
use yates_protocol::{Control, Offer, TableSummary, ToolCall, ToolSpec};

use super::session::{Dialog, Session};
use super::widgets::button;
use crate::form::{self, Field, Kind};

pub fn of_result(session: Session, record: &Record) -> AnyView {
    let (view, specs) = (&record.view, session.specs.get_untracked());
    let readers = specs.iter().filter(|spec| view.holds_model && form::takes(spec, Control::Model));
    let mut offers = view.offers.clone();
    offers.extend(session.project.with_untracked(|project| redescribing(session, project, record)));
    offers.extend(readers.map(|spec| applying(spec, Control::Model, &view.result_id)));
    buttons(session, offers, !view.offers.is_empty() && view.new_table.is_none())
}

pub fn of_table(session: Session, table: TableSummary) -> AnyView {
    let specs = session.specs.get_untracked();
    // A plan may be loaded after the readings that it explains.
    let offers = Memo::new(move |_| {
        let starters =
            specs.iter().filter(|spec| spec.group == specs[0].group && form::takes(spec, Control::Table));
        let mut offers = table.offers.clone();
        offers.extend(starters.clone().find_map(|spec| by_plan(&session.project.read(), spec, &table)));
        offers.extend(specs.iter().find_map(|spec| by_design(&session.project.read(), spec, &table)));
        let starters = starters.filter(|_| !awaits_readings(&table) && !table.has_runs);
        offers.extend(starters.map(|spec| applying(spec, Control::Table, &table.data_id)));
        offers
    });
    (move || buttons(session, offers.get(), true)).into_any()
}

/// Whether it is a sheet that was made here, to be filled in elsewhere.
pub fn awaits_readings(table: &TableSummary) -> bool {
    table.has_plan && table.offers.is_empty()
}

pub fn buttons(session: Session, offers: Vec<Offer>, first_stands_out: bool) -> AnyView {
    let button = |(at, Offer { label, call, ready }): (usize, Offer)| {
        button(if first_stands_out && at == 0 { "primary" } else { "" }, label, move || {
            if ready { session.run(call.clone()) } else { session.show(Dialog::Tool(call.clone())) }
        })
    };
    let known = offers.into_iter().filter(|offer| session.spec(&offer.call.tool).is_some());
    view! { <div class="actions">{known.enumerate().map(button).collect_view()}</div> }.into_any()
}

/// A tool applied to the table or model `id`, by way of its form if it has more to ask.
fn applying(spec: &ToolSpec, control: Control, id: &str) -> Offer {
    let mut call = ToolCall::new(&spec.name, json!({}));
    form::preselect(spec, &mut call.arguments, control, id);
    let is_settled = |field: &Field| field.advanced || field.kind == Kind::Picked(control);
    Offer { label: spec.title.clone(), call, ready: form::fields(spec).iter().all(is_settled) }
}

/// For readings that come without their plan. With several plans, the form asks which.
fn by_plan(project: &Project, spec: &ToolSpec, table: &TableSummary) -> Option<Offer> {
    let is_key = |name: &str| ["well", "sample_id"].iter().any(|key| name.eq_ignore_ascii_case(key));
    let has_keys = !table.grids.is_empty() || table.columns.iter().any(|column| is_key(&column.name));
    let sheet = project.sheets().next_back().filter(|_| has_keys && !table.has_plan)?;
    spec.parameters["properties"].get("plan")?;
    let mut call = applying(spec, Control::Table, &table.data_id).call;
    call.arguments["plan"] = sheet.data_id.as_str().into();
    let ready = project.sheets().count() == 1;
    let label =
        if ready { format!("Analyse by the plan in {}", sheet.name) } else { "Analyse by a plan".into() };
    Some(Offer { label, call, ready })
}

/// For results that come keyed by run, without their design. If no sheet awaits them, the form asks for the factors.
fn by_design(project: &Project, spec: &ToolSpec, table: &TableSummary) -> Option<Offer> {
    let has_runs = table.columns.iter().any(|column| column.name.eq_ignore_ascii_case("run"));
    if !has_runs || table.has_plan || !form::takes_typed_results(spec) {
        return None;
    }
    let mut call = ToolCall::new(&spec.name, json!({"data_id": table.data_id}));
    let sheets: Vec<_> = project.designs().filter(|(id, _)| is_sheet(project, id)).collect();
    let label = match sheets.last() {
        Some((id, _)) => {
            call.arguments["result_id"] = id.as_str().into();
            format!("Analyse as the results of {id}")
        }
        None => "Analyse as the runs of a design".into(),
    };
    Some(Offer { label, call, ready: sheets.len() == 1 })
}

/// Whether results are entered in this design, which is not merely read from another.
pub fn is_sheet(project: &Project, id: &str) -> bool {
    project.run_sheet(id).is_some() || project.table(id).is_some()
}

/// The guided form in which the experiment behind a result was last described.
fn redescribing(session: Session, project: &Project, record: &Record) -> Option<Offer> {
    let is_guided = |call: &ToolCall| {
        session.spec(&call.tool).is_some_and(|spec| !form::steps(&form::fields(&spec)).is_empty())
    };
    let earlier = project.ancestors(&record.call).into_iter().rev().filter_map(Item::record).map(|it| &**it);
    let described =
        [record].into_iter().chain(earlier).find(|it| it.view.holds_experiment && is_guided(&it.call))?;
    let label = "Change the experiment".into();
    record.view.source_data_id.is_none().then(|| Offer { label, call: described.call.clone(), ready: false })
}
