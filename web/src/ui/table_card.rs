//! A table of data: where it came from, its cells, and what can be done with it.

use leptos::prelude::*;
use yates_protocol::worker::Format;
use yates_protocol::{ColumnSummary, TableSummary, format};

use super::cards::{delete_button, import_button};
use super::grid::grid;
use super::offers;
use super::session::Session;
use super::widgets::{bullets, button, icon, icons, menu, simulated_badge, warning};
use crate::import_form;

/// The import panel lists the rest.
const MOST_STRAYS: usize = 6;

pub fn table_card(session: Session, table: &TableSummary) -> AnyView {
    let is_unfilled = offers::awaits_readings(table);
    let missing = match table.columns.iter().map(|column| column.missing).sum() {
        _ if is_unfilled => "to be filled in".into(),
        0 => "no missing values".into(),
        count => format::counted(count, "missing value"),
    };
    let size = format!(
        "{} · {} · {missing}",
        format::counted(table.n_rows, "row"),
        format::counted(table.columns.len(), "column")
    );
    let mut rare = Vec::from(downloads(session, table, ["", ""]));
    rare.push(delete_button(session, &table.data_id));
    let made_up = table.simulated.then(|| warning(TableSummary::SIMULATED, ().into_any()));
    let name = format!("{}: {}", table.data_id, table.name);
    view! {
        <section class="card table-card" class:unfilled=is_unfilled id=table.data_id.clone() aria-label=name.clone()>
            <header>
                <h2>{icon(icons::TABLE)} {table.name.clone()} {simulated_badge(table.simulated)}</h2>
                <span class="muted">{size}</span>
                {menu(format!("More for {name}"), rare)}
            </header>
            {made_up}
            {lineage(table)}
            {grid(session, table)}
            {reading(session, table)}
            {offers::of_table(session, table.clone())}
        </section>
    }
    .into_any()
}

pub fn downloads(session: Session, table: &TableSummary, classes: [&'static str; 2]) -> [AnyView; 2] {
    [(classes[0], "Download CSV", Format::Csv), (classes[1], "Download for Excel", Format::Xlsx)].map(
        |(class, label, format)| {
            let id = table.data_id.clone();
            button(class, label, move || session.download_table(&id, format))
        },
    )
}

/// For the card of the result that made a sheet.
pub fn sheet_to_take(session: Session, table: &TableSummary) -> Option<AnyView> {
    let words = if offers::awaits_readings(table) {
        "The sheet to fill in. It carries the plan, so it can come back to this project or any other."
    } else if table.simulated && table.lineage.is_empty() {
        "The sheet holds simulated responses, for trying out the analysis."
    } else {
        return None;
    };
    let buttons = Vec::from(downloads(session, table, ["", "primary"]));
    Some(view! { <div class="example sheet"><p class="grows">{words}</p> <div class="actions">{buttons}</div></div> }.into_any())
}

/// How the file was read, and what is left for the user to decide.
fn reading(session: Session, table: &TableSummary) -> Option<AnyView> {
    let (read_as, upload) = (table.read_as.as_ref()?, session.upload_of(&table.data_id)?);
    let open = table.columns.iter().flat_map(|column| {
        let strays = column.strays.iter().filter(|stray| !stray.is_decided);
        strays.map(|stray| import_form::whereabouts(&column.name, stray))
    });
    let mut open: Vec<String> = open.collect();
    if open.len() > MOST_STRAYS {
        let rest = open.drain(MOST_STRAYS - 1..).count();
        open.push(format!("{} more", format::count(rest)));
    }
    let strays = (!open.is_empty()).then(|| {
        let list = (bullets("", &open), import_button(session, "", "Decide", upload.clone()));
        warning("Some text stands among numbers. Say what it means before you analyse them.", list.into_any())
    });
    let grids = table.grids.iter().map(|grid| {
        let is_read = read_as.grids.is_empty() || read_as.grids.contains(&grid.number);
        import_form::grid_name(grid) + if is_read { "" } else { ", left out" }
    });
    let grids: Vec<String> = grids.collect();
    let reading = view! {
        {strays}
        {bullets("notes", &table.notes)}
        {bullets("muted", &grids)}
        <footer>
            <span class="grows muted">{import_form::reading(table)}</span>
            {import_button(session, "quiet", "Change how it is read", upload)}
        </footer>
    };
    Some(reading.into_any())
}

fn lineage(table: &TableSummary) -> Option<AnyView> {
    let origin = &table.lineage.first()?.from;
    let steps = table.lineage.iter().map(|step| view! { <li>{step.to_string()}</li> }).collect_view();
    Some(view! { <div class="lineage">"From " <a href=format!("#{origin}")>{origin.clone()}</a> ":" <ol>{steps}</ol></div> }.into_any())
}

pub fn column_kind(column: &ColumnSummary) -> String {
    match column.role.as_str() {
        _ if column.kind == "mixed" => "numbers and text".into(),
        "factor" if !column.levels.is_empty() => format::counted(column.levels.len(), "level"),
        role => role.replace('_', " "),
    }
}
