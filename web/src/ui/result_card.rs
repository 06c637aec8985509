//! A result: the answer, then the figures, then the tables.

use std::sync::Arc;

use leptos::prelude::*;
use yates_protocol::project::Record;
use yates_protocol::{Block, Cell, Control, Figure, TableView, Warning, format};

use super::cards::{edit_button, offer, suggestion};
use super::session::Session;
use super::widgets::{bullets, button, copy_button, icon, icons, prose};
use crate::{form, plain_text};

/// A longer table waits for a click to show the rest.
const ROWS_AT_FIRST: usize = 20;

pub fn result_card(session: Session, record: Arc<Record>, open: RwSignal<bool>) -> AnyView {
    let view = &record.view;
    let (mut figures, mut tables) = (Vec::new(), Vec::new());
    for block in &view.blocks {
        match block {
            Block::Figure(shown) => figures.push(figure(shown.clone())),
            Block::Table(shown) => tables.push(table(shown.clone())),
        }
    }
    let specs = session.specs.get_untracked();
    let readers = specs.iter().filter(|spec| view.holds_model && form::takes(spec, Control::Model));
    let offers = readers.map(|spec| offer(session, "", spec, Control::Model, &view.result_id)).collect_view();
    let source = session.project.with_untracked(|project| {
        let table = project.table(view.source_data_id.as_ref()?).filter(|_| project.tables().count() > 1)?;
        Some(view! { <span class="muted">{table.name.clone()}</span> })
    });

    let code_shown = RwSignal::new(false);
    let code_button = view.r_code.is_some().then(|| {
        view! {
            <button class="quiet" aria-expanded=move || code_shown.get().to_string()
                on:click=move |_| code_shown.set(!code_shown.get())>"R code"</button>
        }
    });
    let code = view.r_code.clone().map(|code| {
        view! {
            <div class="code" hidden=move || !code_shown.get()>
                <pre tabindex="0">{code.clone()}</pre>
                {copy_button("Copy code", move || code.clone())}
            </div>
        }
    });
    let copied = record.clone();
    let copy = copy_button("Copy", move || plain_text::result(&copied.view));
    view! {
        <section class="card result" id=view.result_id.clone() aria-label=view.title.clone()>
            <h2>
                <button class="fold" aria-expanded=move || open.get().to_string() on:click=move |_| open.set(!open.get())>
                    <span class="handle">{view.result_id.clone()}</span>
                    <span class="grows">{view.title.clone()}</span>
                    {source}
                    {icon(icons::CHEVRON)}
                </button>
            </h2>
            <p class="summary" class:muted=move || !open.get()>{prose(&view.interpretation.summary)}</p>
            {view.warnings.iter().map(|shown| warning(session, shown, view.source_data_id.as_deref())).collect_view()}
            <div class="body" hidden=move || !open.get()>
                {bullets("facts", &view.interpretation.facts)}
                {figures}
                {tables}
                <div class="actions">{offers}</div>
                <footer>
                    <span class="grows muted">{view.rows.as_ref().map(ToString::to_string)}</span>
                    {edit_button(session, "quiet", record.call.clone())}
                    {copy}
                    {code_button}
                </footer>
                {code}
            </div>
        </section>
    }
    .into_any()
}

fn warning(session: Session, warning: &Warning, data_id: Option<&str>) -> AnyView {
    let call = warning.suggested_call.clone().map(|call| session.naming_table(call, data_id));
    view! {
        <div class="warning">
            {icon(icons::WARNING)}
            <div>
                <p>{prose(&warning.message)}</p>
                {call.map(|call| suggestion(session, call))}
            </div>
        </div>
    }
    .into_any()
}

fn figure(figure: Figure) -> AnyView {
    let (title, caption) = (format!("{}. ", figure.title.trim_end_matches('.')), figure.caption.clone());
    let width = expect_context::<FigureWidth>().0;
    view! {
        <figure>
            <div inner_html=move || yates_plot::svg(&figure, width.get())></div>
            <figcaption><strong>{title}</strong> {caption}</figcaption>
        </figure>
    }
    .into_any()
}

/// Figures are laid out for the screen, not scaled to it, so that their text stays readable.
#[derive(Clone, Copy)]
pub struct FigureWidth(Memo<f64>);

impl FigureWidth {
    pub fn of_window() -> Self {
        const WIDEST: f64 = 600.0;
        const MARGINS: f64 = 56.0;
        let measure = || window().inner_width().ok().and_then(|width| width.as_f64()).unwrap_or(WIDEST);
        let window_width = RwSignal::new(measure());
        window_event_listener(leptos::ev::resize, move |_| window_width.set(measure()));
        Self(Memo::new(move |_| (window_width.get() - MARGINS).min(WIDEST)))
    }
}

fn table(table: TableView) -> AnyView {
    let TableView { title, columns, rows, note, .. } = table;
    let is_numeric = |at| at > 0 && rows.iter().filter_map(|row| row.get(at)).all(reads_as_number);
    let numeric: Vec<bool> = (0..columns.len()).map(is_numeric).collect();
    let heading =
        |(name, &numeric): (String, &bool)| view! { <th scope="col" class:numeric=numeric>{name}</th> };
    let headings = columns.into_iter().zip(&numeric).map(heading).collect_view();
    let total = rows.len();
    let shown = RwSignal::new(ROWS_AT_FIRST);
    let body = move || {
        let cell =
            |(cell, &numeric): (&Cell, &bool)| view! { <td class:numeric=numeric>{cell.to_string()}</td> };
        let row = |row: &Vec<Cell>| view! { <tr>{row.iter().zip(&numeric).map(cell).collect_view()}</tr> };
        rows.iter().take(shown.get()).map(row).collect_view()
    };
    let more = move || {
        let label =
            format!("Show more ({} of {})", format::count(shown.get()), format::counted(total, "row"));
        (shown.get() < total).then(|| button("quiet", label, move || *shown.write() *= 10))
    };
    view! {
        <div class="table">
            <h3>{title.clone()}</h3>
            <div class="wide" tabindex="0" role="group" aria-label=title>
                <table>
                    <thead><tr>{headings}</tr></thead>
                    <tbody>{body}</tbody>
                </table>
            </div>
            {more}
            {note.map(|note| view! { <p class="footnote">{prose(&note)}</p> })}
        </div>
    }
    .into_any()
}

/// Intervals and percentages come as text, but line up with the numbers.
fn reads_as_number(cell: &Cell) -> bool {
    let Cell::Text(text) = cell else { return true };
    text.is_empty() || text.split(" to ").all(|part| part.trim_end_matches('%').parse::<f64>().is_ok())
}
