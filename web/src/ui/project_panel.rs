//! The project's name and exports, and the other projects that this browser keeps.

use js_sys::Date;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;
use yates_protocol::project::Project;
use yates_protocol::{Block, TableView};

use super::dialog::{close, dialog_form};
use super::download;
use super::engine::Files;
use super::intake::pick_button;
use super::saving::{SaveState, Slot};
use super::session::Session;
use super::store::{Listing, Store};
use super::widgets::button;
use crate::markdown;

pub fn project_form(session: Session) -> AnyView {
    let name = move || session.project.read().name.clone();
    let rename = move |event| session.change(|project| project.name = event_target_value(&event));
    let is_empty = session.project.with_untracked(|project| project.log.is_empty());
    let export = |label: &'static str, about: &'static str, write: fn(Session, &Project, String)| {
        let write = move || {
            let project = session.project.get_untracked();
            write(session, &project, title(&project.name).into());
        };
        view! { <li>{button("", label, write)} <span class="muted">{about}</span></li> }
    };
    let exports = (!is_empty).then(|| {
        view! {
            <label class="field"><span class="label">"Name"</span><input type="text" prop:value=name on:input=rename /></label>
            <h3>"Export"</h3>
            <ul class="choices">
                {export("Project file", "Everything, data included, to keep or open elsewhere", |session, _, name| {
                    download::blob(&format!("{name}.yates"), &session.project_file());
                })}
                {export("Report", "One page to print or send, with a methods paragraph", |_, project, name| {
                    let report = yates_plot::report::html(project, &day(Date::now()), markdown::to_html);
                    download::text(&format!("{name}.html"), "text/html", &report);
                })}
                {export("R script", "The same numbers from the same files", |_, project, name| {
                    download::text(&format!("{name}.R"), "text/plain", &project.r_script());
                })}
                {export("Workbook", "Every result's tables, for Excel", |session, project, name| {
                    session.download_workbook(format!("{name}.xlsx"), result_tables(project));
                })}
            </ul>
        }
    });
    let start_new = move || {
        if session.may_leave() {
            session.start(session.switch_to(Project::default(), Files::new(), Slot::fresh()));
            close();
        }
    };
    let body = view! {
        {exports}
        <h3>"Saved in this browser"</h3>
        {saved_projects(session)}
        <p class="muted">"Clearing the browser's site data deletes them, so export what you must keep."</p>
        <div class="actions" on:change=|_| close()>
            {button("", "New project", start_new)}
            {pick_button(session, "", "Open a project file")}
        </div>
    };
    dialog_form("Project".into(), body.into_any(), "", || {})
}

pub fn title(name: &str) -> &str {
    if name.trim().is_empty() { "Untitled" } else { name }
}

fn day(milliseconds: f64) -> String {
    Date::new(&milliseconds.into()).to_locale_date_string("en-CA", &JsValue::UNDEFINED).into()
}

fn result_tables(project: &Project) -> Vec<TableView> {
    let tables =
        project.records().flat_map(|record| {
            record.view.blocks.iter().filter_map(Block::table).map(|table| TableView {
                title: format!("{} {}", record.view.result_id, table.title),
                ..table
            })
        });
    tables.collect()
}

fn saved_projects(session: Session) -> AnyView {
    let listings = RwSignal::new(Vec::new());
    let refresh = move |removed: Option<String>| {
        spawn_local(async move {
            let Ok(store) = Store::open().await else { return };
            if let Some(id) = removed {
                // If it fails, the project is still listed.
                _ = store.remove(&id).await;
            }
            listings.try_set(store.list().await.unwrap_or_default());
        });
    };
    Effect::new(move || {
        if session.save_state.get() == SaveState::Saved {
            refresh(None);
        }
    });
    let row = move |Listing { id, name, saved_at, .. }| {
        let (name, is_open) = (title(&name).to_owned(), session.slot.read_value().id == id);
        let (question, doomed) =
            (format!("Delete {name} from this browser? That cannot be undone."), id.clone());
        let remove = move || {
            if window().confirm_with_message(&question).unwrap_or(false) {
                refresh(Some(doomed.clone()));
            }
        };
        let open = move || {
            let id = id.clone();
            if session.may_leave() {
                session.start(async move {
                    if let Ok(store) = Store::open().await {
                        session.open_saved(&store, &id).await;
                    }
                });
                close();
            }
        };
        let actions = if is_open {
            view! { <span class="muted">"Open now"</span> }.into_any()
        } else {
            (button("quiet", "Open", open), button("quiet", "Delete", remove)).into_any()
        };
        view! { <li><span class="grows">{name}</span> <span class="muted">{day(saved_at)}</span> {actions}</li> }
    };
    view! { <ul class="choices" aria-label="Saved projects">{move || listings.get().into_iter().map(row).collect_view()}</ul> }.into_any()
}

/// Says so for as long as the browser will not keep the project.
#[component]
pub fn Unsaved() -> impl IntoView {
    let session = Session::current();
    let export = move || {
        download::blob(
            &format!("{}.yates", title(&session.project.read_untracked().name)),
            &session.project_file(),
        )
    };
    move || {
        (session.save_state.get() == SaveState::Refused).then(|| {
            view! {
                <div class="warning unsaved" role="alert">
                    <p class="grows">"This project is not being saved: the browser's storage is full, or closed to this page. Export it before you leave, or make room."</p>
                    {button("", "Export the project", export)}
                </div>
            }
        })
    }
}
