//! Cards for what went wrong, and the buttons that lead from one card to the next.

use leptos::prelude::*;
use yates_agent::Failure;
use yates_protocol::{ToolCall, ToolError};

use super::files::Upload;
use super::session::{Dialog, Session};
use super::widgets::{button, icon, icons, prose};

pub fn error_card(
    session: Session,
    title: String,
    error: &ToolError,
    call: Option<ToolCall>,
    upload: Option<Upload>,
) -> AnyView {
    let options = upload.map(|upload| import_button(session, "", "Change how it is read", upload));
    let suggested = error.remediation.suggested_call.clone().map(|call| suggestion(session, call));
    let edit =
        call.filter(|call| session.spec(&call.tool).is_some()).map(|call| edit_button(session, "", call));
    problem(title, &error.error, &error.remediation.fix, (suggested, edit, options).into_any())
}

pub fn failure_card(session: Session, failure: &Failure, place: usize) -> AnyView {
    // Once anything else has happened, there is no longer a question to take up.
    let is_latest =
        move || session.feed.with(Vec::len) == place + 1 && session.activity.with(Option::is_none);
    let needs_room = matches!(failure, Failure::ContextFull(_) | Failure::CutOff | Failure::HoldsRows);
    let actions = view! {
        <Show when=is_latest>
            {button("", "Try again", move || session.retry())}
            {needs_room.then(|| button("", "New conversation", move || session.restart_conversation()))}
            {button("", "Model settings", move || session.show(Dialog::Settings))}
        </Show>
    };
    problem("The model did not answer".into(), &failure.to_string(), failure.fix(), actions.into_any())
}

fn problem(title: String, cause: &str, fix: &str, actions: AnyView) -> AnyView {
    view! {
        <section class="card problem" role="alert">
            <h2>{icon(icons::WARNING)} {title}</h2>
            <p>{prose(cause)}</p>
            <p class="muted">{prose(fix)}</p>
            <div class="actions">{actions}</div>
        </section>
    }
    .into_any()
}

pub fn suggestion(session: Session, call: ToolCall) -> AnyView {
    button("", format!("Run suggested: {}", session.title(&call.tool)), move || session.run(call.clone()))
}

pub fn edit_button(session: Session, class: &'static str, call: ToolCall) -> AnyView {
    button(class, "Edit", move || session.show(Dialog::Tool(call.clone())))
}

pub fn import_button(session: Session, class: &'static str, label: &str, upload: Upload) -> AnyView {
    button(class, label, move || session.show(Dialog::Import(upload.clone())))
}

pub fn delete_button(session: Session, id: &str) -> AnyView {
    let id = id.to_owned();
    button("", "Delete", move || session.delete(&id))
}
