//! The components, and the browser services behind them.

mod cards;
mod chat;
mod composer;
mod dialog;
mod engine;
mod feed;
mod fields;
mod http;
mod intake;
mod result_card;
mod session;
mod settings;
mod sidebar;
mod table_card;
mod tool_form;
mod widgets;

use leptos::prelude::*;

use self::composer::Composer;
use self::dialog::Dialogs;
use self::feed::Feed;
use self::intake::{DropTarget, Start};
use self::session::Session;
use self::sidebar::Sidebar;

pub fn mount() {
    console_error_panic_hook::set_once();
    if let Some(placeholder) = document().get_element_by_id("loading") {
        placeholder.remove();
    }
    mount_to_body(App);
}

#[component]
fn App() -> impl IntoView {
    let session = Session::new();
    provide_context(session);
    provide_context(result_card::FigureWidth::of_window());
    let has_table = move || session.project.with(|project| !project.tables.is_empty());
    // Nothing is saved, so leaving would lose the results.
    window_event_listener(leptos::ev::beforeunload, move |event| {
        if session.project.with_untracked(|project| !project.results.is_empty()) {
            event.prevent_default();
        }
    });
    view! {
        <a class="skip" href="#main">"Skip the sidebar"</a>
        <Sidebar />
        <main id="main" tabindex="-1">
            <div class="scroller">
                <Show when=move || !has_table()>
                    <Start />
                </Show>
                <Feed />
            </div>
            <Composer />
        </main>
        <Dialogs />
        <DropTarget />
    }
}
