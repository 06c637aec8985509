//! A table as it was read: column types, missing values, the first rows and the reader's notes.

use leptos::prelude::*;
use yates_protocol::{ColumnSummary, Control, TableSummary, format};

use super::cards::offer;
use super::session::Session;
use super::widgets::{bullets, icon, icons};
use crate::form;

pub fn table_card(session: Session, table: &TableSummary) -> AnyView {
    let (first_rows, data_id, columns) =
        (RwSignal::new(Vec::new()), table.data_id.clone(), table.columns.clone());
    leptos::task::spawn_local(async move {
        _ = first_rows.try_set(session.cells(&data_id, 0..5).await.unwrap_or_default())
    });
    let missing = match table.columns.iter().map(|column| column.missing).sum() {
        0 => "no missing values".into(),
        count => format::counted(count, "missing value"),
    };
    let size = format!(
        "{} · {} · {missing}",
        format::counted(table.n_rows, "row"),
        format::counted(table.columns.len(), "column")
    );
    let heading = |column: &ColumnSummary| {
        let missing = (column.missing > 0).then(|| format!("{} missing", format::count(column.missing)));
        view! {
            <th scope="col" class:numeric=column.kind != "text">
                {column.name.clone()}
                <small>{column_kind(column)}</small>
                {missing.map(|text| view! { <small class="flagged">{text}</small> })}
            </th>
        }
    };
    let cell = |(cell, column): (&Option<String>, &ColumnSummary)| {
        let text = cell.clone().unwrap_or_else(|| "missing".into());
        view! { <td class:numeric=column.kind != "text" class:missing=cell.is_none()>{text}</td> }
    };
    let rows = move || {
        first_rows
            .read()
            .iter()
            .map(|row| view! { <tr>{row.iter().zip(&columns).map(cell).collect_view()}</tr> })
            .collect_view()
    };
    let specs = session.specs.get_untracked();
    let starters =
        specs.iter().filter(|spec| spec.group == specs[0].group && form::takes(spec, Control::Table));
    let offers = starters.enumerate().map(|(at, spec)| {
        offer(session, if at == 0 { "primary" } else { "" }, spec, Control::Table, &table.data_id)
    });
    view! {
        <section class="card table-card" id=table.data_id.clone() aria-label=table.name.clone()>
            <header>
                <h2>{icon(icons::TABLE)} {table.name.clone()}</h2>
                <span class="muted">{size}</span>
            </header>
            <div class="wide" tabindex="0" role="group" aria-label="The first rows">
                <table class="preview">
                    <thead><tr>{table.columns.iter().map(heading).collect_view()}</tr></thead>
                    <tbody>{rows}</tbody>
                </table>
            </div>
            {bullets("notes", &table.notes)}
            <div class="actions">{offers.collect_view()}</div>
        </section>
    }
    .into_any()
}

pub fn column_kind(column: &ColumnSummary) -> String {
    match column.role.as_str() {
        _ if column.kind == "mixed" => "numbers and text".into(),
        "factor" if !column.levels.is_empty() => format::counted(column.levels.len(), "level"),
        role => role.replace('_', " "),
    }
}
