//! The dialog that changes how a file is read.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use yates_protocol::{Category, ToolError, format};

use super::dialog::dialog_form;
use super::fields::Draft;
use super::files::Upload;
use super::session::Session;
use crate::form::Field;
use crate::import_form::ImportForm;

/// Any further columns are reached by name.
const MOST_COLUMNS: usize = 30;

pub fn import_form(session: Session, upload: Upload) -> AnyView {
    let table = session.project.with_untracked(|project| project.table(upload.replaces.as_ref()?).cloned());
    // The fields wait for the worker to say whether the file has sheets.
    let form = RwSignal::new(None::<Arc<ImportForm>>);
    let draft = Draft::new(session, &[], serde_json::Value::Null);
    let Upload { sha256, options, .. } = upload.clone();
    spawn_local(async move {
        let made = ImportForm::new(&options, &table.unwrap_or_default(), &session.sheet_names(&sha256).await);
        draft.value.try_set(made.draft());
        form.try_set(Some(made.into()));
    });
    let body = move || match form.get() {
        Some(form) => untrack(|| fields(draft, form)),
        None => view! { <p class="muted">"Looking at the file…"</p> }.into_any(),
    };
    dialog_form(format!("How {} is read", upload.name), body.into_any(), "Read again", move || {
        match form.get().map(|form| form.options(&draft.value.read())) {
            Some(Ok(options)) => session.import(Upload { options, ..upload.clone() }),
            Some(Err(problem)) => session.fail(
                format!("{} was not read again", upload.name),
                ToolError::new(
                    Category::InvalidArgument,
                    problem.to_string(),
                    "Check the numbers that you typed.",
                ),
            ),
            None => {}
        }
    })
}

fn fields(draft: Draft, form: Arc<ImportForm>) -> AnyView {
    let (rare, usual): (Vec<&Field>, Vec<&Field>) = form.file.iter().partition(|field| field.advanced);
    let strays = (!form.strays.is_empty()).then(|| {
        view! {
            <h3>"Text among numbers"</h3>
            <p class="muted">"A column's numbers cannot be analysed until each such text is decided."</p>
            {draft.fields(&form.strays, "/strays")}
        }
    });
    view! {
        {strays}
        <h3>"File"</h3>
        <div class="paired">{draft.fields(usual, "/file")}</div>
        {draft.folded(&rare, "/file")}
        {(!form.columns.is_empty()).then(|| columns(draft, form.clone()))}
    }
    .into_any()
}

fn columns(draft: Draft, form: Arc<ImportForm>) -> AnyView {
    let sought = RwSignal::new(String::new());
    let search = (form.columns.len() > MOST_COLUMNS).then(|| {
        let label = format!("Find among {}", format::counted(form.columns.len(), "column"));
        view! { <label class="field"><span>{label}</span><input type="search" bind:value=sought /></label> }
    });
    let shown = move || {
        let sought = sought.read().to_lowercase();
        let matching = form.columns.iter().filter(|column| column.label.to_lowercase().contains(&sought));
        untrack(|| draft.fields(matching.take(MOST_COLUMNS), "/columns"))
    };
    view! {
        <h3>"Columns"</h3>
        <p class="muted">"A factor names groups. The values of an identifier or of free text are kept from a language model."</p>
        {search}
        {shown}
    }
    .into_any()
}
