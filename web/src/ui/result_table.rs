//! One table of a result, and the ways to take it elsewhere.

use leptos::prelude::*;
use yates_protocol::{Cell, TableView, format};

use super::download;
use super::session::Session;
use super::widgets::{button, copy_formats, menu, prose};
use crate::plain_text;

/// A longer table waits for a click to show the rest.
const ROWS_AT_FIRST: usize = 20;

/// A table with a longer cell is one of sentences. On a narrow screen its rows are stacked.
const LONGEST_LABEL: usize = 60;

fn exports(session: Session, name: String, table: TableView) -> AnyView {
    let (table, stem) = (StoredValue::new(table), StoredValue::new(name.clone()));
    let file = move |ending: &str| format!("{}.{ending}", stem.get_value());
    let formats = move || {
        let table = table.read_value();
        vec![("text/html", yates_plot::report::table(&table)), ("text/plain", plain_text::table(&table))]
    };
    let buttons = vec![
        copy_formats("Copy for Word", Box::new(formats)),
        button("", "Download CSV", move || {
            download::text(&file("csv"), "text/csv", &table.read_value().csv())
        }),
        button("", "Download for Excel", move || {
            session.download_workbook(file("xlsx"), vec![table.get_value()])
        }),
    ];
    menu(format!("Export {name}"), buttons)
}

pub fn result_table(session: Session, result_id: &str, table: TableView) -> AnyView {
    let exports = exports(session, format!("{result_id} {}", table.title), table.clone());
    let TableView { title, columns, rows, note, .. } = table;
    let is_numeric = |at| at > 0 && rows.iter().filter_map(|row| row.get(at)).all(reads_as_number);
    let numeric: Vec<bool> = (0..columns.len()).map(is_numeric).collect();
    let heading =
        |(name, &numeric): (String, &bool)| view! { <th scope="col" class:numeric=numeric>{name}</th> };
    let has_sentences =
        rows.iter().flatten().any(|cell| matches!(cell, Cell::Text(text) if text.len() > LONGEST_LABEL))
            && numeric.iter().all(|numeric| !numeric);
    let headings = columns.iter().cloned().zip(&numeric).map(heading).collect_view();
    let total = rows.len();
    let shown = RwSignal::new(ROWS_AT_FIRST);
    let (id, name) = (result_id.to_owned(), title.clone());
    let pointed = Memo::new(move |_| {
        let (_, cell) =
            session.pointed.get().filter(|(result_id, cell)| *result_id == id && cell.table == name)?;
        Some((cell.row, cell.column))
    });
    let body = move || {
        let pointed = pointed.get();
        if pointed.is_some() {
            request_animation_frame(reveal_pointed);
        }
        let cell = |is_pointed: bool, ((cell, &numeric), column): ((&Cell, &bool), &String)| {
            let text = cell.to_string();
            let content = match column.as_str() {
                "Severity" => {
                    view! { <span class="badge" data-severity=text.to_lowercase()>{text.clone()}</span> }
                        .into_any()
                }
                _ if has_sentences => prose(&text),
                _ => text.into_any(),
            };
            view! { <td class:numeric=numeric class:pointed=is_pointed data-column=has_sentences.then(|| column.clone())>{content}</td> }
        };
        let row = |(at, row): (usize, &Vec<Cell>)| {
            let cells = row.iter().zip(&numeric).zip(&columns).enumerate();
            view! { <tr>{cells.map(|(column, it)| cell(pointed == Some((at, column)), it)).collect_view()}</tr> }
        };
        rows.iter()
            .take(shown.get().max(pointed.map_or(0, |(row, _)| row + 1)))
            .enumerate()
            .map(row)
            .collect_view()
    };
    let more = move || {
        let label =
            format!("Show more ({} of {})", format::count(shown.get()), format::counted(total, "row"));
        (shown.get() < total).then(|| button("quiet", label, move || *shown.write() *= 10))
    };
    view! {
        <div class="table">
            <header><h3>{title.clone()}</h3> {exports}</header>
            <div class="wide" tabindex="0" role="group" aria-label=title>
                <table class:sentences=has_sentences>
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

fn reveal_pointed() {
    if let Ok(Some(cell)) = document().query_selector(".card td.pointed") {
        let options = web_sys::ScrollIntoViewOptions::new();
        options.set_block(web_sys::ScrollLogicalPosition::Center);
        cell.scroll_into_view_with_scroll_into_view_options(&options);
    }
}

/// Intervals and percentages come as text, but line up with the numbers.
fn reads_as_number(cell: &Cell) -> bool {
    let Cell::Text(text) = cell else { return true };
    text.is_empty() || text.split(" to ").all(|part| part.trim_end_matches('%').parse::<f64>().is_ok())
}
