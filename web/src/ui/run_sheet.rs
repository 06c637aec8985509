//! A run sheet, with a box for each result. Every keystroke goes into the project.

use leptos::prelude::*;
use leptos::{ev, html};
use yates_protocol::run_sheet::{RESULTS, RESULTS_FROM, withdraw_results};
use yates_protocol::{Block, Cell, Offer, RunSheet, TableSummary, ToolCall, ToolError, View, format};

use super::result_table::result_table;
use super::session::Session;
use super::widgets::{bullets, button, focus, simulated_badge, warning};
use super::{offers, table_card};
use crate::{form, paste};

/// A larger sheet is filled in elsewhere.
const MOST_BOXES: usize = 5000;
const MOST_PROBLEMS: usize = 4;

impl Session {
    /// The call, with whatever is now typed in the sheet of the design that it reads.
    pub fn with_typed_results(self, mut call: ToolCall) -> Result<ToolCall, ToolError> {
        let takes_them = self.spec(&call.tool).is_some_and(|spec| form::takes_typed_results(&spec));
        let given = &call.arguments;
        let has_its_own =
            given[RESULTS_FROM].is_null() && (given[RESULTS].is_array() || given["response"].is_array());
        if takes_them && !has_its_own {
            let id = given["result_id"]
                .as_str()
                .or(given["data_id"].as_str())
                .unwrap_or_default()
                .trim()
                .to_lowercase();
            withdraw_results(&mut call.arguments);
            self.project.read_untracked().run_sheet(&id).map_or(Ok(()), |sheet| sheet.give_to(&mut call))?;
        }
        Ok(call)
    }

    pub fn edit_sheet(self, result_id: &str, edit: &mut dyn FnMut(&mut RunSheet)) {
        self.edit_view(result_id, |view| {
            for block in &mut view.blocks {
                if let Block::RunSheet(sheet) = block {
                    edit(sheet);
                }
            }
        });
    }
}

/// What came of the last paste, and the sheet as it was before.
type Pasted = Option<(Result<String, String>, RunSheet)>;

#[derive(Clone, Copy)]
struct Boxes {
    session: Session,
    result_id: StoredValue<String>,
    sheet: RwSignal<RunSheet>,
    /// For each response and run, whether its text cannot be read.
    faults: Memo<Vec<Vec<bool>>>,
    pasted: RwSignal<Pasted>,
}

impl Boxes {
    fn change(self, change: &mut dyn FnMut(&mut RunSheet)) {
        self.sheet.update(&mut *change);
        let now = self.sheet.read_untracked();
        self.session.edit_sheet(&self.result_id.read_value(), &mut |saved| {
            saved.responses.clone_from(&now.responses)
        });
    }

    fn id(self, row: usize, response: usize) -> String {
        format!("{}-{row}-{response}", self.result_id.read_value().as_str())
    }

    fn cell(self, row: usize, response: usize, label: String) -> AnyView {
        let typed = move |event| {
            self.pasted.set(None);
            self.change(&mut |sheet| {
                sheet.responses[response].cells[row].typed = Some(event_target_value(&event))
            });
        };
        let step = move |event: ev::KeyboardEvent| {
            let to = match event.key().as_str() {
                "ArrowUp" => row.saturating_sub(1),
                "Enter" if event.shift_key() => row.saturating_sub(1),
                "Enter" | "ArrowDown" => row + 1,
                _ => return,
            };
            event.prevent_default();
            focus(&format!("[id='{}']", self.id(to, response)));
        };
        let paste = move |event: ev::ClipboardEvent| {
            // The page would load it as a table.
            event.stop_propagation();
            let text =
                event.clipboard_data().and_then(|data| data.get_data("text/plain").ok()).unwrap_or_default();
            if text.trim_end_matches(['\r', '\n']).contains(['\n', '\t']) {
                event.prevent_default();
                self.change(&mut |sheet| {
                    let before = sheet.clone();
                    self.pasted.set(Some((paste::into_sheet(sheet, row, response, &text), before)));
                });
            }
        };
        view! {
            <td class="entered">
                <input type="text" id=self.id(row, response) aria-label=label autocomplete="off" spellcheck="false" enterkeyhint="next"
                    aria-invalid=move || self.faults.read()[response][row].then_some("true")
                    prop:value=move || self.sheet.read().responses[response].cells[row].text()
                    on:focus:target=|event| event.target().select() on:input=typed on:keydown=step on:paste=paste />
            </td>
        }
        .into_any()
    }

    fn table(self, sheet: &RunSheet) -> AnyView {
        let is_text = |cell: Option<&Cell>| matches!(cell, Some(Cell::Text(_)));
        let first = sheet.settings.rows.first().cloned().unwrap_or_default();
        let settings = sheet
            .settings
            .columns
            .iter()
            .enumerate()
            .map(|(at, name)| (name, if is_text(first.get(at)) { "" } else { "numeric" }));
        let headings = settings.chain(sheet.responses.iter().map(|it| (&it.name, "entered numeric")));
        let headings = headings
            .map(|(name, class)| view! { <th scope="col" class=class>{name.clone()}</th> })
            .collect_view();
        let line = |(row, (cells, run)): (usize, (&Vec<Cell>, &u32))| {
            let settings = cells
                .iter()
                .map(|cell| view! { <td class:numeric=!is_text(Some(cell))>{cell.to_string()}</td> });
            let boxes = sheet
                .responses
                .iter()
                .enumerate()
                .map(|(at, it)| self.cell(row, at, format!("{}, run {run}", it.name)));
            view! { <tr class:earlier={row < sheet.first_new}>{settings.collect_view()} {boxes.collect_view()}</tr> }
        };
        let lines = sheet.settings.rows.iter().zip(&sheet.runs).enumerate().map(line).collect_view();
        let (frame, has_waves) = (NodeRef::<html::Div>::new(), sheet.first_new > 0);
        frame.on_load(move |frame| {
            request_animation_frame(move || {
                frame.set_scroll_top(if has_waves { frame.scroll_height() } else { 0 })
            })
        });
        view! { <div class="wide" node_ref=frame><table><thead><tr>{headings}</tr></thead> <tbody>{lines}</tbody></table></div> }
            .into_any()
    }

    fn remarks(self) -> AnyView {
        let pasted = move || {
            self.pasted.get().map(|(outcome, before)| match outcome {
                Ok(done) => {
                    let undo = move || {
                        self.change(&mut |sheet| sheet.clone_from(&before));
                        self.pasted.set(None);
                    };
                    view! { <p class="footnote">{done} " " {button("link", "Undo", undo)}</p> }.into_any()
                }
                Err(why) => warning(&format!("Nothing was pasted. {why}"), ().into_any()),
            })
        };
        let problems = Memo::new(move |_| self.sheet.read().problems());
        let problems = move || {
            let all = problems.read();
            let list = bullets("", &all[..all.len().min(MOST_PROBLEMS)])?;
            Some(warning(&format!("{} cannot be read.", format::counted(all.len(), "result")), list))
        };
        view! { <div role="status">{pasted} {problems}</div> }.into_any()
    }
}

pub fn run_sheet(session: Session, view: &View, shown: &RunSheet) -> AnyView {
    let id = &view.result_id;
    let saved = session.project.read_untracked().run_sheet(id).unwrap_or(shown).clone();
    let named = |Offer { mut call, label, ready }: Offer| {
        call.arguments["result_id"] = id.as_str().into();
        Offer { label, call, ready }
    };
    let offers = offers::buttons(session, saved.offers.iter().cloned().map(named).collect(), true);
    let downloads =
        view.new_table.as_ref().map(|table| Vec::from(table_card::downloads(session, table, ["quiet"; 2])));
    let sheet = RwSignal::new(saved.clone());
    let faults = Memo::new(move |_| {
        sheet.read().responses.iter().map(|it| it.readings().iter().map(Result::is_err).collect()).collect()
    });
    let boxes = Boxes {
        session,
        result_id: StoredValue::new(id.clone()),
        sheet,
        faults,
        pasted: RwSignal::new(None),
    };
    let (first_new, new_runs) = (saved.first_new, saved.runs.len().saturating_sub(saved.first_new));
    let done = Memo::new(move |_| {
        let readings: Vec<_> = sheet.read().responses.iter().map(|it| it.readings()).collect();
        let is_done =
            |row: &usize| readings.iter().any(|column| matches!(column.get(*row), Some(Ok(Some(_)))));
        (first_new..first_new + new_runs).filter(is_done).count()
    });
    let all = format::counted(new_runs, if first_new > 0 { "new run" } else { "run" });
    let progress = move || format!("{} of {all} filled in", done.get());
    let is_idle = move || first_new + done.get() == 0 || faults.read().iter().flatten().any(|fault| *fault);
    let (cells, advice) = if saved.runs.len() * saved.responses.len() > MOST_BOXES || !saved.is_whole() {
        (
            result_table(session, id, saved.table()),
            "There are too many runs to type here. Download the sheet, fill it in and load it.",
        )
    } else {
        (
            boxes.table(&saved),
            "Type each result, or paste a column from a spreadsheet. Leave a failed run blank.",
        )
    };
    view! {
        <div class="table run-sheet" id=view.new_table.as_ref().map(|table| table.data_id.clone()) aria-live="off">
            <header><h3>"Run sheet " {simulated_badge(saved.simulated)}</h3> <span class="muted">{progress}</span></header>
            <p class="footnote">{advice}</p>
            {(saved.simulated && !view.is_simulated()).then(|| warning(TableSummary::SIMULATED, ().into_any()))}
            {cells}
            {boxes.remarks()}
            <div class="actions"><fieldset class="grows" disabled=is_idle>{offers}</fieldset> {downloads}</div>
        </div>
    }
    .into_any()
}
