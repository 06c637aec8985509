//! Small pieces that several components share.

use js_sys::{Array, Object, Promise, Reflect};
use leptos::prelude::*;
use leptos::{ev, html};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ClipboardItem, Element};

use super::download::blob_of;

/// Outlines on a 24-unit grid.
pub mod icons {
    pub const CHEVRON: &str = "M9 6l6 6-6 6";
    pub const CLOSE: &str = "M6 6l12 12M18 6L6 18";
    pub const MENU: &str = "M4 7h16M4 12h16M4 17h16";
    pub const MORE: &str = "M4.5 12a.5.5 0 1 0 0-.1M11.5 12a.5.5 0 1 0 0-.1M18.5 12a.5.5 0 1 0 0-.1";
    pub const PEAK: &str = "M3 19c5 0 5-10 9-10s4 10 9 10M12 9V3l4 1.5L12 6";
    pub const PLAN: &str = "M9 4h6v5H9zM3 15h6v5H3zM15 15h6v5h-6zM12 9v3M6 15v-3h12v3";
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

pub fn focus(selector: &str) {
    if let Ok(Some(element)) = document().query_selector(selector) {
        _ = element.unchecked_into::<web_sys::HtmlElement>().focus();
    }
}

pub fn simulated_badge(is_simulated: bool) -> Option<AnyView> {
    is_simulated.then(|| view! { <span class="badge caution">"Simulated"</span> }.into_any())
}

/// A button that shows and hides something.
pub fn disclosure(label: &'static str, is_shown: RwSignal<bool>) -> AnyView {
    view! {
        <button type="button" class="quiet" aria-expanded=move || is_shown.get().to_string()
            on:click=move |_| is_shown.set(!is_shown.get())>{label}</button>
    }
    .into_any()
}

/// Buttons that are seldom needed, behind three dots.
pub fn menu(label: String, buttons: Vec<AnyView>) -> AnyView {
    let (menu, opener) = (NodeRef::<html::Details>::new(), NodeRef::<html::Summary>::new());
    let shut = move || _ = menu.get().map(|menu| menu.remove_attribute("open"));
    let leave = move || {
        shut();
        _ = opener.get().map(|opener| opener.focus());
    };
    // A button that reports how it went stays in sight.
    let chosen = move |event: ev::MouseEvent| {
        if !event_target::<Element>(&event).has_attribute("aria-live") {
            leave();
        }
    };
    let tabbed_away = move |event: ev::FocusEvent| {
        if let Some((menu, next)) = menu.get().zip(event.related_target())
            && !menu.contains(next.dyn_ref())
        {
            shut();
        }
    };
    view! {
        <details class="menu" node_ref=menu on:focusout=tabbed_away on:keydown=move |event| if event.key() == "Escape" { leave() }>
            <summary node_ref=opener aria-label=label>{icon(icons::MORE)}</summary>
            <div on:click=chosen>{buttons}</div>
        </details>
    }
    .into_any()
}

pub fn warning(message: &str, remedy: AnyView) -> AnyView {
    view! { <div class="warning">{icon(icons::WARNING)} <div><p>{prose(message)}</p> {remedy}</div></div> }
        .into_any()
}

pub fn copy_button(label: &'static str, text: impl Fn() -> String + 'static) -> AnyView {
    copy_formats(label, Box::new(move || vec![("text/plain", text())]))
}

/// One thing in several forms, each after its media type.
type Formats = Vec<(&'static str, String)>;

fn write_clipboard(formats: Formats) -> Option<Promise> {
    // A page served over plain http, other than from this computer, has no clipboard.
    let clipboard = Some(window().navigator().clipboard()).filter(|it| !it.is_undefined())?;
    let record = Object::new();
    for (mime, text) in formats {
        Reflect::set(&record, &mime.into(), &blob_of(&Array::of1(&text.into()), mime)).ok()?;
    }
    let item = ClipboardItem::new_with_record_from_str_to_blob_promise(record.unchecked_ref()).ok()?;
    Some(clipboard.write(&Array::of1(&item)))
}

pub fn copy_formats(label: &'static str, formats: Box<dyn Fn() -> Formats>) -> AnyView {
    let shown = RwSignal::new(label);
    let copy = move |_| {
        let written = write_clipboard(formats()).map(JsFuture::from);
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
