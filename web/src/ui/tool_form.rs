//! The form of any tool, made from its schema.

use leptos::prelude::*;
use serde_json::{Value, json};
use yates_protocol::{Control, ToolCall, format, run_sheet::RESULTS_FROM};

use super::dialog::dialog_form;
use super::fields::Draft;
use super::guide::guided_form;
use super::offers::is_sheet;
use super::session::Session;
use super::widgets::prose;
use crate::form::{self, Field, Kind};

/// What was typed in a guided form that was closed and not saved, so that a stray Escape loses nothing.
pub struct Unsent {
    generation: u32,
    opened_with: ToolCall,
    draft: Value,
}

pub fn tool_form(session: Session, mut call: ToolCall) -> Option<AnyView> {
    let spec = session.spec(&call.tool)?;
    let project = session.project.get_untracked();
    let fields = form::fields(&spec);
    // Runs that are given in another way need no design picked.
    let has_runs = ["data_id", "design_type", "runs"].iter().any(|name| !call.arguments[name].is_null());
    let sheet = project.designs().rfind(|(id, _)| !has_runs && is_sheet(&project, id));
    let latest = [
        (Control::Design, sheet.map(|(id, _)| id)),
        (Control::Table, project.tables().next_back().map(|table| &table.data_id)),
        (Control::Model, project.models().next_back().map(|model| &model.result_id)),
        (Control::Experiment, project.experiments().next_back().map(|(id, _)| id)),
    ];
    for (control, id) in latest {
        id.iter().for_each(|id| form::preselect(&spec, &mut call.arguments, control, id));
    }
    let whole = Kind::Group(fields.clone());
    let draft = Draft::new(session, &fields, whole.draft(&call.arguments));
    if draft.is_guided {
        keep_while_unsent(session, call.clone(), draft);
    }
    let tool = call.tool.clone();
    let run = move || {
        let arguments = draft.value.with(|draft| whole.arguments(draft)).unwrap_or_else(|| json!({}));
        session.unsent.write_value().take_if(|_| draft.is_guided);
        session.run(ToolCall::new(&tool, arguments));
    };
    if draft.is_guided {
        return Some(guided_form(spec.title, fields, draft, run));
    }

    // The table is asked for first if there is a choice, and otherwise not at all.
    let (table, rest): (Vec<_>, Vec<_>) = fields.iter().partition(|field| field.needs(Control::Table));
    let table = table.into_iter().filter(|_| project.tables().count() != 1);
    let (folded, main): (Vec<&Field>, Vec<&Field>) = rest.into_iter().partition(|field| field.advanced);
    let kept = fields.iter().filter(|it| it.kind == Kind::Kept && !call.arguments[&it.name].is_null());
    let kept = format::list(
        kept.filter(|_| call.arguments[RESULTS_FROM].is_null()).map(|it| it.label.to_lowercase()),
    );
    let body = view! {
        <p class="muted">{prose(&form::plain(&form::naming_titles(&spec.description, &session.specs.get_untracked()), &Kind::Text))}</p>
        {draft.fields(table.chain(main), "")}
        {draft.folded(&folded, "")}
        {(!kept.is_empty()).then(|| view! { <p class="muted">{format!("Kept as before: {kept}.")}</p> })}
    };
    Some(dialog_form(spec.title, body.into_any(), "Run", run))
}

fn keep_while_unsent(session: Session, opened_with: ToolCall, draft: Draft) {
    let generation = session.generation.get_untracked();
    let earlier = session.unsent.write_value().take();
    if let Some(earlier) = earlier.filter(|it| it.generation == generation && it.opened_with == opened_with) {
        draft.value.set(earlier.draft);
    }
    Effect::new(move || {
        session.unsent.set_value(Some(Unsent {
            generation,
            opened_with: opened_with.clone(),
            draft: draft.value.get(),
        }));
    });
}
