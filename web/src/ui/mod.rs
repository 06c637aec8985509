//! The components, and the browser services behind them.

mod answer;
mod cards;
mod chat;
mod composer;
mod connection;
mod dialog;
mod download;
mod engine;
mod feed;
mod fields;
mod figure;
mod files;
mod grid;
mod guide;
mod http;
mod import_panel;
mod inputs;
mod intake;
mod lists;
mod model;
mod offers;
mod pool;
mod profiler;
mod project_panel;
mod result_card;
mod result_table;
mod run_sheet;
mod saving;
mod sent_panel;
mod session;
mod settings;
mod sidebar;
mod start;
mod store;
mod stored_endpoint;
mod table_card;
mod tool_form;
mod widgets;
mod worker;

use leptos::prelude::*;
use yates_protocol::Policy;

use self::composer::Composer;
use self::dialog::Dialogs;
use self::feed::Feed;
use self::intake::DropTarget;
use self::project_panel::Unsaved;
use self::saving::SaveState;
use self::session::Session;
use self::sidebar::Sidebar;
use self::start::Start;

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
    provide_context(figure::FigureWidth::of_window());
    // Leave to send rows was given with one project's data in mind.
    Effect::new(move || {
        session.generation.track();
        session.policy.set(Policy::default());
    });
    let is_blank = move || {
        session.generation.get() > 0
            && session.project.read().items().all(|item| item.handles().next().is_none())
    };
    window_event_listener(leptos::ev::beforeunload, move |event| {
        if session.save_state.get_untracked() != SaveState::Saved
            && session.project.with_untracked(|project| !project.log.is_empty())
        {
            event.prevent_default();
        }
    });
    view! {
        <a class="skip" href="#main">"Skip the sidebar"</a>
        <Sidebar />
        <main id="main" tabindex="-1">
            <Unsaved />
            <div class="scroller">
                <Show when=is_blank>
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
