//! The ways a table comes in: dropped, picked or pasted.

use js_sys::Array;
use leptos::html::Input;
use leptos::{ev, prelude::*};
use web_sys::{DragEvent, FileList};

use super::dialog::dialog_form;
use super::download::blob_of;
use super::session::Session;
use super::widgets::button;
use crate::plain_text;

fn load_files(session: Session, files: Option<FileList>) {
    for file in files.iter().flat_map(|files| (0..files.length()).filter_map(|at| files.get(at))) {
        session.load(file.name(), file.into());
    }
}

fn load_text(session: Session, text: String) {
    session.load("pasted.txt".into(), blob_of(&Array::of1(&text.into()), ""));
}

pub fn pick_button(session: Session, class: &'static str, label: &'static str) -> AnyView {
    let input = NodeRef::<Input>::new();
    let picked = move |event: ev::Targeted<web_sys::Event, web_sys::HtmlInputElement>| {
        load_files(session, event.target().files());
        // Otherwise picking the same file again, once corrected, would raise no event.
        event.target().set_value("");
    };
    view! {
        {button(class, label, move || input.get().into_iter().for_each(|input| input.click()))}
        <input type="file" multiple hidden node_ref=input on:change:target=picked />
    }
    .into_any()
}

pub fn paste_form(session: Session) -> AnyView {
    let text = RwSignal::new(String::new());
    let body = view! {
        <label class="field">
            <span class="label">"Cells from a spreadsheet, with the column names on top"</span>
            <textarea class="cells" rows="10" wrap="off" required autofocus bind:value=text></textarea>
        </label>
    };
    dialog_form("Paste cells".into(), body.into_any(), "Load", move || load_text(session, text.get()))
}

/// Lets a file be dropped, or cells be pasted, anywhere on the page.
#[component]
pub fn DropTarget() -> impl IntoView {
    let session = Session::current();
    let hovering = RwSignal::new(false);
    let has_files =
        |event: &DragEvent| event.data_transfer().is_some_and(|it| it.types().includes(&"Files".into(), 0));
    window_event_listener(ev::dragover, move |event| {
        if has_files(&event) {
            event.prevent_default();
            hovering.set(true);
        }
    });
    window_event_listener(ev::dragleave, move |event| {
        hovering.update(|it| *it &= event.related_target().is_some())
    });
    window_event_listener(ev::drop, move |event| {
        hovering.set(false);
        if has_files(&event) {
            event.prevent_default();
            load_files(session, event.data_transfer().and_then(|transfer| transfer.files()));
        }
    });
    window_event_listener(ev::paste, move |event| {
        let text =
            event.clipboard_data().and_then(|data| data.get_data("text/plain").ok()).unwrap_or_default();
        let is_typing = event_target::<web_sys::Element>(&event).tag_name() == "TEXTAREA";
        // Cells pasted into the question box are loaded too, so that they are not sent to the model.
        let is_table = plain_text::is_cells(&text) || (!is_typing && text.trim().contains('\n'));
        if is_table && session.dialog.with_untracked(Option::is_none) {
            event.prevent_default();
            load_text(session, text);
        }
    });
    view! { <div class="drop-cover" hidden=move || !hovering.get()>"Drop to load the table"</div> }
}
