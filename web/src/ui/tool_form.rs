//! The form of any tool, made from its schema.

use leptos::prelude::*;
use serde_json::json;
use yates_protocol::{Control, ToolCall};

use super::dialog::dialog_form;
use super::fields::Draft;
use super::session::Session;
use super::widgets::prose;
use crate::form::{self, Field, Kind};

pub fn tool_form(session: Session, mut call: ToolCall) -> Option<AnyView> {
    let spec = session.spec(&call.tool)?;
    let project = session.project.get_untracked();
    if let Some(table) = project.tables().next_back() {
        form::preselect(&spec, &mut call.arguments, Control::Table, &table.data_id);
    }
    if let Some(model) = project.models().next_back() {
        form::preselect(&spec, &mut call.arguments, Control::Model, &model.result_id);
    }
    let fields = form::fields(&spec);
    let whole = Kind::Group(fields.clone());
    let draft = Draft::new(session, &fields, whole.draft(&call.arguments));

    // The table is asked for first if there is a choice, and otherwise not at all.
    let (table, rest): (Vec<_>, Vec<_>) =
        fields.iter().partition(|field| field.kind == Kind::Picked(Control::Table));
    let table = table.into_iter().filter(|_| project.tables().count() != 1);
    let (folded, main): (Vec<&Field>, Vec<&Field>) = rest.into_iter().partition(|field| field.advanced);
    let body = view! {
        <p class="muted">{prose(&form::plain(&spec.description, &Kind::Text))}</p>
        {draft.fields(table.chain(main), "")}
        {draft.folded(&folded, "")}
    };
    Some(dialog_form(spec.title, body.into_any(), "Run", move || {
        let arguments = draft.value.with(|draft| whole.arguments(draft)).unwrap_or_else(|| json!({}));
        session.run(ToolCall::new(&call.tool, arguments));
    }))
}
