//! Small pieces that several components share.

use leptos::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// Outlines on a 24-unit grid.
pub mod icons {
    pub const CHEVRON: &str = "M9 6l6 6-6 6";
    pub const CLOSE: &str = "M6 6l12 12M18 6L6 18";
    pub const MENU: &str = "M4 7h16M4 12h16M4 17h16";
    pub const TABLE: &str = "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14";
    pub const WARNING: &str = "M12 4l9 16H3zM12 10v4M12 17v.1";
}

pub fn icon(outline: &'static str) -> impl IntoView {
    view! {
        <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
            <path d=outline />
        </svg>
    }
}

pub fn button(class: &'static str, label: impl Into<String>, action: impl Fn() + 'static) -> AnyView {
    let action: Box<dyn Fn()> = Box::new(action);
    view! { <button type="button" class=class on:click=move |_| action()>{label.into()}</button> }.into_any()
}

pub fn copy_button(label: &'static str, text: impl Fn() -> String + 'static) -> AnyView {
    let shown = RwSignal::new(label);
    let copy = move |_| {
        let clipboard = window().navigator().clipboard();
        // A page served over plain http, other than from this computer, has no clipboard.
        let written = (!clipboard.is_undefined()).then(|| JsFuture::from(clipboard.write_text(&text())));
        leptos::task::spawn_local(async move {
            let copied =
                futures::future::OptionFuture::from(written).await.is_some_and(|result| result.is_ok());
            shown.try_set(if copied { "Copied" } else { "The browser refused to copy" });
            set_timeout(move || _ = shown.try_set(label), std::time::Duration::from_secs(2));
        });
    };
    view! { <button type="button" class="quiet" aria-live="polite" on:click=copy>{shown}</button> }.into_any()
}

/// Text in which backquotes mark code, as they do in tools' descriptions and messages.
pub fn prose(text: &str) -> AnyView {
    let is_balanced = text.matches('`').count().is_multiple_of(2);
    let pieces = text.split(|character| is_balanced && character == '`').map(String::from).enumerate();
    let piece = |(at, piece): (usize, String)| {
        if at % 2 == 1 { view! { <code>{piece}</code> }.into_any() } else { piece.into_any() }
    };
    pieces.map(piece).collect_view().into_any()
}

pub fn bullets(class: &'static str, items: &[String]) -> Option<AnyView> {
    let bullets = items.iter().map(|item| view! { <li>{prose(item)}</li> }).collect_view();
    (!items.is_empty()).then(|| view! { <ul class=class>{bullets}</ul> }.into_any())
}
