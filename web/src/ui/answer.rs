//! A model's answer: its prose, the figures and tables that it refers to, and the warnings behind it.

use leptos::{ev, prelude::*};
use web_sys::Element;
use yates_protocol::answer::{Origin, Part, Prose};
use yates_protocol::{Answer, Block, format};

use super::figure::{diagram, figure, plate};
use super::profiler::profiler;
use super::result_table::result_table;
use super::session::Session;
use super::widgets::warning;
use crate::markdown;

pub fn answer(session: Session, answer: &Answer) -> AnyView {
    let part = |part: &Part| match part {
        Part::Prose(text) => prose(session, text.clone()),
        Part::Block { result_id, place } => block(session, result_id, *place),
    };
    let unmatched = answer.not_computed();
    let doubt = (!unmatched.is_empty()).then(|| {
        let message = format!(
            "Do not rely on {}: no result gives {} with this meaning, and you did not.",
            format::list(&unmatched),
            if unmatched.len() == 1 { "it" } else { "them" }
        );
        warning(&message, ().into_any())
    });
    let cautions =
        answer.cautions.iter().map(|it| warning(&format!("{}: {}", it.result_id, it.message), ().into_any()));
    let parts: Vec<AnyView> = answer.parts.iter().map(part).chain(doubt).chain(cautions).collect();
    view! { <div class="answer">{parts}</div> }.into_any()
}

/// Text that is still being written, was broken off, or was saved before numbers were checked.
pub fn draft(text: &str) -> AnyView {
    let html = markdown::to_html(&text.into());
    view! { <div class="draft"><div class="prose" inner_html=html></div> <p class="footnote">"Its numbers have not been checked."</p></div> }.into_any()
}

fn prose(session: Session, text: Prose) -> AnyView {
    let html = markdown::to_html(&text);
    let follow = move |event: ev::MouseEvent| {
        let place = event_target::<Element>(&event)
            .get_attribute("data-number")
            .and_then(|it| it.parse::<usize>().ok());
        if let Some(Origin::Result { result_id, cell, .. }) =
            place.and_then(|it| text.numbers.get(it)).map(|it| &it.origin)
        {
            session.unfold(result_id, true);
            session.pointed.set(cell.clone().map(|cell| (result_id.clone(), cell)));
        }
    };
    view! { <div class="prose" inner_html=html on:click=follow></div> }.into_any()
}

fn block(session: Session, id: &str, place: usize) -> AnyView {
    let block = session.project.with_untracked(|project| project.view(id)?.blocks.get(place).cloned());
    let shown = match block {
        Some(Block::Figure(shown)) => figure(session, id, place, shown),
        Some(Block::Diagram(shown)) => diagram(shown),
        Some(Block::Plate(shown)) => plate(session, id, shown),
        Some(Block::Profiler(shown)) => profiler(session, id, &shown),
        Some(Block::RunSheet(sheet)) => result_table(session, id, sheet.table()),
        Some(Block::Table(shown)) => result_table(session, id, shown),
        None => view! { <p class="muted">"This was deleted with its result."</p> }.into_any(),
    };
    let (target, label, id) = (format!("#{id}"), format!("From {id}"), id.to_owned());
    view! { <div class="shown">{shown} <a class="footnote" href=target on:click=move |_| session.unfold(&id, true)>{label}</a></div> }.into_any()
}
