//! The empty page: the ways to start, each with an example.

use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use serde_json::{Value, json};
use yates_protocol::{Category, ToolCall, ToolError};

use super::download::blob_of;
use super::http::site_file;
use super::intake::pick_button;
use super::session::{Dialog, Session};
use super::widgets::{button, icon, icons};
use crate::{form, paste};

const EXAMPLE_TABLE: &str = "doe_experiment.csv";
/// The arguments of [`PLANNING_TOOL`].
const EXAMPLE_PLAN: &str = "example_plan.json";
const PLANNING_TOOL: &str = "define_experiment";
/// A `call` that makes a design, and lines of simulated `results` as they would be pasted into its sheet.
const EXAMPLE_PROCESS: &str = "example_process.json";
const OPTIMISING_TOOL: &str = "recommend";

#[component]
pub fn Start() -> impl IntoView {
    let session = Session::current();
    let open_table = move || {
        open_example(session, EXAMPLE_TABLE, |session, bytes| {
            session.load(EXAMPLE_TABLE.into(), blob_of(&Array::of1(&Uint8Array::from(bytes)), ""))
        })
    };
    let open_plan = move || {
        open_example(session, EXAMPLE_PLAN, |session, bytes| {
            session.run(ToolCall::new(PLANNING_TOOL, serde_json::from_slice(bytes).unwrap_or_default()))
        })
    };
    // As a task, so that it waits for the list of tools.
    let form_of = move |tool: &'static str| {
        move || session.start(async move { session.show(Dialog::Tool(ToolCall::new(tool, json!({})))) })
    };
    view! {
        <section class="start">
            <h2>"A statistician for your experiment"</h2>
            <p class="lead">"Ask before you collect the data, or after."</p>
            <div class="ways">
                <div class="way drop-zone">
                    {icon(icons::TABLE)}
                    <h3>"Analyse my data"</h3>
                    <p class="muted">
                        "Drop a CSV file, a workbook or plate grids here. Yates finds the batches and \
                         replicates, and gives you the effect with its interval."
                    </p>
                    <div class="actions">
                        {pick_button(session, "primary", "Choose a file")}
                        {button("", "Paste cells", move || session.show(Dialog::Paste))}
                    </div>
                    {example("Does formulation B matter, allowing for batches?", "A simulated assay in twelve batches",
                        button("", "Open the example", open_table))}
                </div>
                <div class="way">
                    {icon(icons::PLAN)}
                    <h3>"Plan an experiment"</h3>
                    <p class="muted">
                        "Say what you mean to do. Yates checks the design, works out how many you need, \
                         and lays out the plates and the sheet to fill in."
                    </p>
                    <div class="actions">{button("primary", "Start a plan", form_of(PLANNING_TOOL))}</div>
                    {example("Do two compounds lower IL-6 release?", "Cells from three donors, in a 96-well plate",
                        button("", "Open the example plan", open_plan))}
                </div>
                <div class="way">
                    {icon(icons::PEAK)}
                    <h3>"Optimise a process"</h3>
                    <p class="muted">
                        "Say what you can vary. Yates chooses the runs, reads your results, and proposes \
                         the next runs until the best settings are found."
                    </p>
                    <div class="actions">{button("primary", "Choose my runs", form_of(OPTIMISING_TOOL))}</div>
                    {example("Which conditions give the most protein?", "Three factors, with simulated results",
                        button("", "Open the example process", move || open_example(session, EXAMPLE_PROCESS, open_process)))}
                </div>
            </div>
            <p class="muted">"Your rows stay on this computer. Every number is calculated here, in this tab."</p>
        </section>
    }
}

fn example(question: &'static str, about: &'static str, opener: AnyView) -> AnyView {
    view! { <div class="example"><p><strong>{question}</strong> <span class="muted">{about}</span></p> {opener}</div> }.into_any()
}

fn open_process(session: Session, bytes: &[u8]) {
    let example: Value = serde_json::from_slice(bytes).unwrap_or_default();
    session.start(async move {
        let call = ToolCall::new(form::text(&example["call"]["tool"]), example["call"]["arguments"].clone());
        let Ok(record) = session.call(call, true, ArcRwSignal::new(true)).await else { return };
        let results: Vec<String> =
            example["results"].as_array().into_iter().flatten().map(form::text).collect();
        session.edit_sheet(&record.view.result_id, &mut |sheet| {
            sheet.simulated = paste::into_sheet(sheet, 0, 0, &results.join("\n")).is_ok();
        });
    });
}

fn open_example(session: Session, file: &'static str, open: fn(Session, &[u8])) {
    session.start(async move {
        match site_file(file).await {
            Some(bytes) => open(session, &bytes),
            None => {
                let error = ToolError::new(
                    Category::BadFile,
                    "The download failed.",
                    "Check your connection and try again.",
                );
                session.fail("The example could not be opened".into(), error);
            }
        }
    });
}
