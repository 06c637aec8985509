//! Everything that has happened, in order.

use leptos::html::Div;
use leptos::prelude::*;

use super::cards::{error_card, failure_card};
use super::result_card::result_card;
use super::session::{Entry, Session};
use super::table_card::table_card;
use crate::markdown;

/// How near the end, in pixels, the reader must be for the page to follow a growing answer.
const FOLLOWING: i32 = 80;

#[component]
pub fn Feed() -> impl IntoView {
    let session = Session::current();
    view! {
        <div role="log" aria-label="Questions and results">
            <For each=move || 0..session.feed.with(Vec::len) key=|place| *place let(place)>
                {entry(session, place)}
            </For>
        </div>
    }
}

fn entry(session: Session, place: usize) -> AnyView {
    let node = NodeRef::<Div>::new();
    node.on_load(|node| request_animation_frame(move || node.scroll_into_view()));
    let content = match session.feed.with_untracked(|feed| feed[place].clone()) {
        Entry::Table(preview) => table_card(session, &preview),
        Entry::Question(text) => view! { <p class="question">{text}</p> }.into_any(),
        Entry::Answer(text) => {
            let html = move || {
                follow(node);
                text.with(|text| markdown::to_html(text))
            };
            view! { <div class="answer" inner_html=html></div> }.into_any()
        }
        Entry::Result { record, open } => result_card(session, record, open.into()),
        Entry::Error { title, error, call } => error_card(session, title, &error, call),
        Entry::ModelFailure(failure) => failure_card(session, &failure, place),
        Entry::Note(text) => view! { <p class="note" role="status">{text}</p> }.into_any(),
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
