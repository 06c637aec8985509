//! A result: the answer, then the figures, then the tables.

use std::sync::Arc;

use leptos::prelude::*;
use yates_protocol::Block;
use yates_protocol::project::Record;

use super::cards::{delete_button, edit_button, suggestion};
use super::figure::{diagram, figure, plate};
use super::offers;
use super::profiler::profiler;
use super::result_table::result_table;
use super::run_sheet::run_sheet;
use super::session::Session;
use super::table_card::{sheet_to_take, table_card};
use super::widgets::{
    bullets, button, copy_button, disclosure, icon, icons, menu, prose, simulated_badge, warning,
};
use crate::{form, plain_text};

pub fn result_card(session: Session, record: Arc<Record>, open: RwSignal<bool>) -> AnyView {
    let view = &record.view;
    let (mut figures, mut tables) = (Vec::new(), Vec::new());
    for (place, block) in view.blocks.iter().enumerate() {
        match block {
            Block::Figure(shown) => figures.push(figure(session, &view.result_id, place, shown.clone())),
            Block::Diagram(shown) => figures.push(diagram(shown.clone())),
            Block::Plate(shown) => figures.push(plate(session, &view.result_id, shown.clone())),
            Block::Profiler(shown) => figures.push(profiler(session, &view.result_id, shown)),
            Block::RunSheet(sheet) => figures.push(run_sheet(session, view, sheet)),
            Block::Table(shown) => tables.push(result_table(session, &view.result_id, shown.clone())),
        }
    }
    let specs = session.specs.get_untracked();
    // Where a table is read, a quoted name may be a column's.
    let fields = session
        .spec(&view.tool)
        .filter(|_| view.source_data_id.is_none())
        .map(|spec| form::fields(&spec))
        .unwrap_or_default();
    let worded = |text: &String| form::naming_labels(text, &fields);
    let facts: Vec<String> = view.interpretation.facts.iter().map(worded).collect();
    let cautions = view.warnings.iter().map(|shown| {
        let call = shown
            .suggested_call
            .clone()
            .map(|call| session.naming_table(call, view.source_data_id.as_deref()));
        warning(&worded(&shown.message), call.map(|call| suggestion(session, call)).into_any())
    });
    let steps: Vec<String> = view
        .interpretation
        .next_steps
        .iter()
        .map(|step| form::naming_titles(&worded(step), &specs))
        .collect();
    let next_steps =
        bullets("facts", &steps).map(|steps| view! { <div class="next"><h3>"Next"</h3> {steps}</div> });
    let source = session.project.with_untracked(|project| {
        let table = project.table(view.source_data_id.as_ref()?).filter(|_| project.tables().count() > 1)?;
        Some(view! { <span class="muted">{table.name.clone()}</span> })
    });

    let code_shown = RwSignal::new(false);
    let code_button = view.r_code.is_some().then(|| disclosure("R code", code_shown));
    let code = view.r_code.clone().map(|code| {
        view! {
            <div class="code" hidden=move || !code_shown.get()>
                <pre tabindex="0">{code.clone()}</pre>
                {copy_button("Copy code", move || code.clone())}
            </div>
        }
    });
    // As it is now, with whatever has been typed into it.
    let id = view.result_id.clone();
    let copy = copy_button("Copy", move || {
        let project = session.project.read_untracked();
        project
            .records()
            .find(|it| it.view.result_id == id)
            .map(|it| plain_text::result(&it.view))
            .unwrap_or_default()
    });
    // A run sheet stands in for the table that it is saved as.
    let new_table = view.new_table.as_ref().filter(|_| view.run_sheet().is_none());
    let saved = record.clone();
    let again = button("", "Run again", move || session.run_again(saved.clone()));
    let name = format!("{}: {}", view.result_id, view.title);
    let rare = menu(format!("More for {name}"), vec![again, delete_button(session, &view.result_id)]);
    view! {
        <section class="card result" id=view.result_id.clone() aria-label=name>
            <h2>
                <button class="fold" aria-expanded=move || open.get().to_string() on:click=move |_| open.set(!open.get())>
                    <span class="handle">{view.result_id.clone()}</span>
                    <span class="grows">{view.title.clone()}</span>
                    {simulated_badge(view.is_simulated())}
                    {source}
                    {icon(icons::CHEVRON)}
                </button>
            </h2>
            <p class="summary" class:muted=move || !open.get()>{prose(&view.interpretation.summary)}</p>
            {cautions.collect_view()}
            <div class="body" hidden=move || !open.get()>
                {bullets("facts", &facts)}
                {new_table.and_then(|table| sheet_to_take(session, table))}
                {figures}
                {tables}
                {next_steps}
                {offers::of_result(session, &record)}
                <footer>
                    <span class="grows muted">{view.rows.as_ref().map(ToString::to_string)}</span>
                    {edit_button(session, "quiet", record.call.clone())}
                    {copy}
                    {code_button}
                    {rare}
                </footer>
                {code}
            </div>
        </section>
        {new_table.map(|table| table_card(session, table))}
    }
    .into_any()
}
