//! The dialog that shows what was sent to a model.

use std::sync::Arc;

use leptos::prelude::*;
use serde_json::{Value, json};
use yates_protocol::format::{count, counted};

use super::dialog::dialog_form;
use super::download;
use super::session::Session;
use super::widgets::{button, disclosure};
use crate::sent::{self, Part, Sent, SentLog};

const TITLE: &str = "What was sent";

pub fn sent_form(session: Session) -> AnyView {
    // A copy, so that the list stays still while a model goes on working.
    let SentLog { requests, dropped } = session.sent.get_value();
    let Some(latest) = requests.len().checked_sub(1) else {
        let body = view! { <p>"Nothing has been sent since this tab was opened."</p> };
        return dialog_form(TITLE.into(), body.into_any(), "", || {});
    };
    let option = |(at, sent): (usize, &Arc<Sent>)| {
        let size = sent.body.as_ref().map_or("no content".into(), |body| counted(body.len(), "byte"));
        let words = format!("{} to {}, {size}", sent.time, sent.host);
        view! { <option value=at.to_string()>{words}</option> }
    };
    let options = requests.iter().enumerate().rev().map(option).collect_view();
    let forgotten = (dropped > 0).then(|| format!(" The first {} are no longer held.", count(dropped)));
    let (chosen, is_raw) = (RwSignal::new(latest), RwSignal::new(false));
    let requests = StoredValue::new(requests);
    let shown = move || {
        let sent = requests.read_value()[chosen.get()].clone();
        let content = match &sent.body {
            None => view! { <p>"This request had no content."</p> }.into_any(),
            Some(body) if is_raw.get() => view! { <pre>{body.clone()}</pre> }.into_any(),
            Some(body) => sent::parts(body).into_iter().map(part).collect_view().into_any(),
        };
        view! { <div class="sent"><code>{sent.url.clone()}</code> {content}</div> }.into_any()
    };
    let save = move || {
        let requests = requests.read_value();
        let all = requests.iter().map(|sent| json!({"time": sent.time, "url": sent.url, "body": sent.body}));
        download::text("sent.json", "application/json", &format!("{:#}", all.collect::<Value>()));
    };
    let body = view! {
        <p class="muted">
            "Every request to a model since this tab was opened. Each question's request repeats the conversation \
             so far. Your key travels apart from these, and is not shown." {forgotten}
        </p>
        <div class="field">
            <label class="label" for="request">"Request"</label>
            <select id="request" on:change=move |event| chosen.set(event_target_value(&event).parse().unwrap_or(latest))>
                {options}
            </select>
        </div>
        <div class="row">{disclosure("Exact text", is_raw)} {button("quiet", "Download all", save)}</div>
        {shown}
    };
    dialog_form(TITLE.into(), body.into_any(), "", || {})
}

fn part(Part { title, text, is_said }: Part) -> AnyView {
    view! { <details open=is_said><summary>{title}</summary><pre>{text}</pre></details> }.into_any()
}
