//! The project at a glance: tables, results, tools and the model.

use leptos::prelude::*;
use serde_json::json;
use yates_protocol::{ColumnSummary, Control, TableSummary, ToolCall, ToolSpec, View};

use super::intake::pick_button;
use super::project_panel::title;
use super::saving::SaveState;
use super::session::{Dialog, Session};
use super::table_card::column_kind;
use super::widgets::{button, icon, icons, simulated_badge};
use crate::form;

/// A wider table is listed in full on its card.
const MOST_COLUMNS: usize = 12;

#[component]
pub fn Sidebar() -> impl IntoView {
    let session = Session::current();
    let Session { project, menu_open, .. } = session;
    let tables = move || {
        let project = project.read();
        let latest = project.tables().next_back().map(|table| &table.data_id);
        project.tables().map(|it| table(session, it, Some(&it.data_id) == latest)).collect_view()
    };
    let results = move || {
        let link = |it: &View| {
            let label = view! { <span class="handle">{it.result_id.clone()}</span> <span>{it.title.clone()}</span> {simulated_badge(it.is_simulated())} };
            link(session, &it.result_id, label.into_any())
        };
        let links = project.read().records().map(|it| link(&it.view)).collect_view();
        (!links.is_empty()).then(|| view! { <section><h2>"Results"</h2> {links}</section> })
    };
    let saved = move || match session.save_state.get() {
        _ if project.read().log.is_empty() => "",
        SaveState::Saved => "Saved",
        SaveState::Saving => "Saving",
        SaveState::Refused => "Not saved",
    };
    let model =
        move || if session.has_model() { session.endpoint.read().model.clone() } else { "off".into() };
    view! {
        <aside class:open=menu_open>
            <header>
                <img src="icon.svg" alt="" width="26" height="26" />
                <h1 class="grows">"Yates"</h1>
                <button class="quiet narrow-only" aria-label="Menu" aria-expanded=move || menu_open.get().to_string()
                    on:click=move |_| menu_open.set(!menu_open.get())>
                    {move || icon(if menu_open.get() { icons::CLOSE } else { icons::MENU })}
                </button>
            </header>
            <nav aria-label="Project">
                <button class="item" on:click=move |_| session.show(Dialog::Project)>
                    <span>"Project: " {move || title(&project.read().name).to_owned()}</span>
                    <span class="status">{saved}</span>
                </button>
                <section>
                    <h2>"Tables"</h2>
                    {tables}
                    <div class="actions">
                        {pick_button(session, "quiet", "Add a file")}
                        {button("quiet", "Paste", move || session.show(Dialog::Paste))}
                    </div>
                </section>
                {results}
                {move || tools(session)}
            </nav>
            <footer>
                <button class="item" on:click=move |_| session.show(Dialog::Settings)>
                    <span class="light" class:on=move || session.has_model()></span>
                    <span>"Model: " {model}</span>
                </button>
            </footer>
        </aside>
    }
}

/// Goes to the card with this id, and unfolds it.
fn link(session: Session, id: &str, label: AnyView) -> AnyView {
    let id = id.to_owned();
    let target = format!("#{id}");
    let follow = move |_| {
        session.menu_open.set(false);
        session.unfold(&id, true);
    };
    view! { <a class="item" href=target on:click=follow>{label}</a> }.into_any()
}

fn table(session: Session, table: &TableSummary, with_columns: bool) -> AnyView {
    let column = |column: &ColumnSummary| {
        view! { <li><span>{column.name.clone()}</span> <small>{column_kind(column)}</small></li> }
    };
    let columns = with_columns.then(|| {
        let more = table.columns.len().saturating_sub(MOST_COLUMNS);
        view! {
            <ul class="columns">
                {table.columns.iter().take(MOST_COLUMNS).map(column).collect_view()}
                {(more > 0).then(|| view! { <li><small>{format!("and {more} more")}</small></li> })}
            </ul>
        }
    });
    let label =
        view! { {icon(icons::TABLE)} <span>{table.name.clone()}</span> {simulated_badge(table.simulated)} };
    (link(session, &table.data_id, label.into_any()), columns).into_any()
}

fn tools(session: Session) -> AnyView {
    let specs = session.specs.get();
    let tool = |spec: &ToolSpec| {
        let [takes_table, takes_model, takes_experiment] =
            [Control::Table, Control::Model, Control::Experiment].map(|control| form::takes(spec, control));
        let takes_results = form::takes_typed_results(spec);
        let lacks = move || match session.project.read() {
            project if takes_table && project.tables().next().is_none() => Some("Load a table first"),
            project if takes_model && project.models().next().is_none() => Some("Fit a model first"),
            project if takes_experiment && project.experiments().next().is_none() => {
                Some("Describe an experiment first")
            }
            project if takes_results && project.tables().next().is_none() => {
                Some("Make a design, or load its results, first")
            }
            _ => None,
        };
        let call = ToolCall::new(&spec.name, json!({}));
        view! {
            <button class="item" disabled=move || lacks().is_some() title=lacks
                on:click=move |_| session.show(Dialog::Tool(call.clone()))>
                <span>{spec.title.clone()}</span>
            </button>
        }
    };
    let firsts = specs
        .iter()
        .enumerate()
        .filter(|(at, spec)| spec.is_listed() && specs[..*at].iter().all(|it| it.group != spec.group));
    let group = |(_, first): (usize, &ToolSpec)| {
        let tools = specs.iter().filter(|spec| spec.group == first.group).map(tool).collect_view();
        view! { <section class="tools"><h2>{first.group.clone()}</h2> {tools}</section> }
    };
    firsts.map(group).collect_view().into_any()
}
