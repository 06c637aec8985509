//! The one modal dialog, and the frame that its forms share.

use leptos::prelude::*;
use leptos::{ev, html};
use wasm_bindgen::JsCast;

use super::import_panel::import_form;
use super::intake::paste_form;
use super::project_panel::project_form;
use super::sent_panel::sent_form;
use super::session::{Dialog, Session};
use super::settings::settings_form;
use super::tool_form::tool_form;
use super::widgets::button;

#[component]
pub fn Dialogs() -> impl IntoView {
    let session = Session::current();
    move || {
        let content = match session.dialog.get()? {
            Dialog::Tool(call) => untrack(|| tool_form(session, call))?,
            Dialog::Import(upload) => untrack(|| import_form(session, upload)),
            Dialog::Project => untrack(|| project_form(session)),
            Dialog::Settings => untrack(|| settings_form(session)),
            Dialog::Sent => sent_form(session),
            Dialog::Paste => paste_form(session),
        };
        let node = NodeRef::<html::Dialog>::new();
        node.on_load(|dialog| _ = dialog.show_modal());
        let closed = move |_: ev::Event| session.dialog.set(None);
        Some(
            view! { <dialog node_ref=node aria-labelledby="dialog-title" on:close=closed>{content}</dialog> },
        )
    }
}

/// Closing through the element, and not by removing it, hands the focus back to where it was.
pub fn close() {
    if let Ok(Some(dialog)) = document().query_selector("dialog") {
        dialog.unchecked_into::<web_sys::HtmlDialogElement>().close();
    }
}

/// With no `verb`, there is nothing to submit.
pub fn dialog_form(title: String, body: AnyView, verb: &'static str, submit: impl Fn() + 'static) -> AnyView {
    let submit: Box<dyn Fn()> = Box::new(submit);
    let submitted = move |event: ev::SubmitEvent| {
        event.prevent_default();
        submit();
        close();
    };
    view! {
        <form on:submit=submitted>
            <h2 id="dialog-title">{title}</h2>
            <div class="fields">{body}</div>
            <div class="actions">
                {button("", "Close", close)}
                {(!verb.is_empty()).then(|| view! { <button type="submit" class="primary">{verb}</button> })}
            </div>
        </form>
    }
    .into_any()
}
