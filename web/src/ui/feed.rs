//! Everything that has happened, in order.

use leptos::html::Div;
use leptos::prelude::*;

use super::answer::{answer, draft};
use super::cards::{error_card, failure_card};
use super::result_card::result_card;
use super::session::{Entry, Session};
use super::table_card::table_card;
use super::widgets::{bullets, button};

const MOST_DETAILS: usize = 20;

/// How near the end, in pixels, the reader must be for the page to follow a growing answer.
const FOLLOWING: i32 = 80;

#[component]
pub fn Feed() -> impl IntoView {
    let session = Session::current();
    // Cards offer tools, so a resumed project waits for their list. An error is shown at once.
    let is_ready = Memo::new(move |_| {
        !session.specs.read().is_empty()
            || session.feed.read().iter().any(|entry| matches!(entry, Entry::Error { .. }))
    });
    let keys = move || {
        let (generation, count) =
            (session.generation.get(), if is_ready.get() { session.feed.with(Vec::len) } else { 0 });
        (0..count).map(move |place| (generation, place))
    };
    view! {
        <div role="log" aria-label="Questions and results">
            <For each=keys key=|key| *key let((_, place))>{entry(session, place)}</For>
        </div>
    }
}

/// A card, or once it is deleted, the offer to bring it back.
fn deletable(session: Session, id: &str, name: &str, card: AnyView) -> AnyView {
    let (watched, id) = (id.to_owned(), id.to_owned());
    let is_deleted = Memo::new(move |_| session.project.read().is_deleted(&watched));
    let text = format!("{name} ({id}) is deleted.");
    let offer = move || {
        let id = id.clone();
        is_deleted.get().then(|| view! { <p class="note" role="status">{text.clone()} " " {button("link", "Undo", move || session.set_deleted(&id, false))}</p> })
    };
    view! { <div hidden=is_deleted>{card}</div> {offer} }.into_any()
}

fn entry(session: Session, place: usize) -> AnyView {
    let node = NodeRef::<Div>::new();
    node.on_load(|node| request_animation_frame(move || node.scroll_into_view()));
    let content = match session.feed.with_untracked(|feed| feed[place].clone()) {
        Entry::Table(source) => deletable(session, &source.summary.data_id, &source.summary.name, table_card(session, &source.summary)),
        Entry::Question(text) => view! { <p class="question">{text}</p> }.into_any(),
        Entry::Draft(text) => (move || {
            follow(node);
            text.with(|text| (!text.is_empty()).then(|| draft(text)))
        })
        .into_any(),
        Entry::Answer(checked) => answer(session, &checked),
        Entry::Result { record, open } => deletable(session, &record.view.result_id, &record.view.title, result_card(session, record.clone(), open.into())),
        Entry::Error { title, error, call, upload } => error_card(session, title, &error, call, upload),
        Entry::ModelFailure(failure) => failure_card(session, &failure, place),
        Entry::Note { text, details } => view! { <div class="note" role="status">{text} {bullets("facts", &details[..details.len().min(MOST_DETAILS)])}</div> }.into_any(),
    };
    view! { <div class="entry" node_ref=node>{content}</div> }.into_any()
}

fn follow(node: NodeRef<Div>) {
    if let Some(scroller) = node.get_untracked().and_then(|node| node.closest(".scroller").ok()?)
        && scroller.scroll_height() - scroller.scroll_top() - scroller.client_height() < FOLLOWING
    {
        request_animation_frame(move || scroller.set_scroll_top(scroller.scroll_height()));
    }
}
