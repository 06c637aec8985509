//! The question box, and the progress of whatever is running.

use leptos::{ev, prelude::*};

use super::http;
use super::session::{Dialog, Entry, Session};
use super::widgets::button;

#[component]
pub fn Composer() -> impl IntoView {
    let session = Session::current();
    let question = RwSignal::new(String::new());
    let is_busy = Memo::new(move |_| session.activity.with(Option::is_some));
    let send = move || {
        if !session.has_model() {
            session.show(Dialog::Settings);
        } else if !is_busy.get() && !question.read().trim().is_empty() {
            session.ask(question.read().trim().into());
            question.set(String::new());
        }
    };
    let on_key = move |event: ev::KeyboardEvent| {
        if event.key() == "Enter" && !event.shift_key() && !event.is_composing() {
            event.prevent_default();
            send();
        }
    };
    let hint = move || {
        if !session.has_model() {
            let connect = button("link", "Connect a model", move || session.show(Dialog::Settings));
            let pick = button("link narrow-only", "Pick a tool", move || session.menu_open.set(true));
            return view! { <span>{connect} " to ask in words. Every tool works without one. " {pick}</span> }.into_any();
        }
        let host = http::origin(&session.endpoint.read().address).unwrap_or_default();
        let has_asked = move || session.feed.read().iter().any(|entry| matches!(entry, Entry::Question(_)));
        view! {
            <span class="grows">{format!("Questions and summaries go to {host}. Rows do not.")}</span>
            {super::model::traffic(session)}
            <Show when=has_asked>{button("link", "New conversation", move || session.restart_conversation())}</Show>
        }
        .into_any()
    };
    let stage = move || session.activity.get().map(|stage| format!("{}…", stage.name));
    let done = move || session.activity.get().and_then(|stage| stage.done);
    view! {
        <div class="composer">
            <div class="activity" role="status">
                <Show when=move || is_busy.get()>
                    <progress value=done aria-label="Progress"></progress>
                    <span class="grows">{stage}</span>
                    {button("", "Cancel", move || session.cancel())}
                </Show>
            </div>
            <div class="ask">
                <textarea rows="1" aria-label="Question" placeholder="Ask a question about your data…"
                    bind:value=question on:keydown=on_key></textarea>
                <button class="primary" disabled=is_busy on:click=move |_| send()>"Send"</button>
            </div>
            <div class="hint">{hint}</div>
        </div>
    }
}
