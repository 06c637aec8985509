//! The question box, and the progress of whatever is running.

use leptos::{ev, prelude::*};
use yates_agent::Role;
use yates_protocol::Policy;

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
            {role_picker(session)}
            <span class="grows">{match session.policy.get() {
                Policy::AggregatesOnly => format!("Questions and summaries go to {host}. Rows do not."),
                Policy::RowsAllowed => format!("Questions, summaries and rows go to {host}."),
            }}</span>
            {super::model::traffic(session)}
            <Show when=has_asked>{button("link", "New conversation", move || session.restart_conversation())}</Show>
        }
        .into_any()
    };
    let invitation = move || match session.current_role() {
        Role::Consultant => "Describe the experiment that you are planning…",
        Role::Analyst => "Ask a question about your data…",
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
                <textarea rows="1" aria-label="Question" placeholder=invitation
                    bind:value=question on:keydown=on_key></textarea>
                <button class="primary" disabled=is_busy on:click=move |_| send()>"Send"</button>
            </div>
            <div class="hint">{hint}</div>
        </div>
    }
}

fn role_picker(session: Session) -> AnyView {
    const ROLES: [(Role, &str); 2] = [(Role::Consultant, "Design consultant"), (Role::Analyst, "Analyst")];
    let choose = move |event| {
        session.role.set(ROLES.iter().find(|it| it.1 == event_target_value(&event)).map(|it| it.0))
    };
    let option = |(role, name): (Role, &'static str)| view! { <option prop:selected=move || session.current_role() == role>{name}</option> };
    view! { <select class="role" aria-label="Role" on:change=choose>{ROLES.map(option)}</select> }.into_any()
}
