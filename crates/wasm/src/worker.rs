//! Answers the page's requests. `web/worker.js` passes each one in.

use std::{cell::Cell as Shared, sync::Arc};

use js_sys::{Date, Function, Uint8Array};
use wasm_bindgen::prelude::*;
use yates_protocol::ToolError;
use yates_protocol::project::checksum;
use yates_protocol::spreadsheet::is_workbook;
use yates_protocol::worker::{Format, Reply, Request, Stage};
use yates_tools::{Progress, RunOptions, Workspace};

use crate::{file_bytes, relay::Relay, to_json, workbook};

const PROGRESS_INTERVAL_MS: f64 = 100.0;
/// From this size on, the full build's speed repays its download.
const LARGE_FILE: usize = 4_000_000;

/// @internal The page's worker.
#[wasm_bindgen(skip_typescript)]
#[derive(Default)]
pub struct PageWorker(Workspace);

#[wasm_bindgen]
impl PageWorker {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `post` with each reply to `request`, both JSON, and with any file that was asked for.
    pub fn handle(&mut self, request: &str, bytes: &JsValue, post: &Function) -> Result<(), JsError> {
        let post = |reply: Reply, file: Option<Vec<u8>>| {
            let file = file.map_or(JsValue::UNDEFINED, |file| Uint8Array::from(file.as_slice()).into());
            post.call2(&JsValue::NULL, &to_json(&reply).into(), &file).is_ok()
        };
        let last_report = Shared::new(Date::now());
        let progress = |stage: &str, done: Option<f64>| {
            if Date::now() - last_report.get() < PROGRESS_INTERVAL_MS {
                return true;
            }
            last_report.set(Date::now());
            post(Reply::Progress(Stage { name: stage.into(), done }), None)
        };
        let answer =
            self.answer(serde_json::from_str(request)?, &file_bytes(bytes).unwrap_or_default(), &progress);
        let (reply, file) = answer.unwrap_or_else(|error| (Reply::Failed(error), None));
        post(reply, file);
        Ok(())
    }
}

impl PageWorker {
    fn answer(
        &mut self,
        request: Request,
        bytes: &[u8],
        progress: &dyn Progress,
    ) -> Result<(Reply, Option<Vec<u8>>), ToolError> {
        let reply = match request {
            _ if !cfg!(feature = "full") && needs_full_build(&request, bytes) => Reply::NeedsFullBuild,
            Request::Admit(size) => yates_tools::check_file_size(size).map(|()| Reply::Done)?,
            Request::Checksum => Reply::Checksum(checksum(bytes)),
            Request::SheetNames if !is_workbook(bytes) => Reply::SheetNames(Vec::new()),
            Request::SheetNames => Reply::SheetNames(workbook::sheet_names(bytes)?),
            Request::Load { data_id, file_name, options } => {
                let (text, options) = workbook::as_text(bytes, &options)?;
                match self.0.load_with(&text, &file_name, Some(&data_id), &options)? {
                    table if table.has_plan && !cfg!(feature = "full") => Reply::NeedsFullBuild,
                    table => Reply::Loaded(table.into()),
                }
            }
            Request::Cells { data_id, rows } => Reply::Cells(self.0.cells(&data_id, rows)?),
            Request::Run { result_id, data_id, call, by_user, sharing } => {
                let options =
                    RunOptions { result_id: Some(&result_id), new_data_id: Some(&data_id), by_user };
                // No tool of the first build splits its work.
                let relay = sharing.filter(|_| cfg!(feature = "full")).map(|it| Arc::new(Relay::new(it)));
                self.0.crew = relay.clone().map(|relay| relay as _);
                let outcome = self.0.run_with(&call, options, progress);
                match relay.and_then(|relay| relay.reply()) {
                    Some(reply) => reply,
                    None => Reply::Ran(outcome?.view().into()),
                }
            }
            Request::Export { table, format, typed: Some(sheet) } if cfg!(feature = "full") => {
                let mut filled = self.0.worksheet(&table.data_id)?;
                sheet.fill(&mut filled);
                let file = if format == Format::Csv {
                    filled.csv().into_bytes()
                } else {
                    workbook::write(&[filled])?
                };
                return Ok((Reply::Done, Some(file)));
            }
            Request::Export { table, format: Format::Csv, .. } => {
                return Ok((Reply::Done, Some(self.0.csv(&table.data_id)?.into_bytes())));
            }
            Request::Export { table, format: Format::Xlsx, .. } => {
                return Ok((Reply::Done, Some(workbook::write(&[self.0.worksheet(&table.data_id)?])?)));
            }
            Request::Workbook(tables) => return Ok((Reply::Done, Some(workbook::write(&tables)?))),
        };
        Ok((reply, None))
    }
}

fn needs_full_build(request: &Request, bytes: &[u8]) -> bool {
    match request {
        Request::Run { call, .. } => !yates_tools::can_run(&call.tool),
        Request::Load { options, .. } => {
            is_workbook(bytes) || bytes.len() >= LARGE_FILE || !yates_tools::is_plain_text(bytes, options)
        }
        Request::SheetNames => is_workbook(bytes),
        Request::Export { format: Format::Xlsx, .. }
        | Request::Export { typed: Some(_), .. }
        | Request::Workbook(_) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use wasm_bindgen_test::wasm_bindgen_test;
    use yates_protocol::{Cell, TableSummary, ToolCall};

    use super::*;

    const FILE: &[u8] = b"arm,signal\ncontrol,1\ncontrol,2\n=drug,-5.25\n=drug,7\n=drug,\n";

    fn loaded() -> (PageWorker, TableSummary) {
        let mut worker = PageWorker::new();
        let load = Request::Load {
            data_id: "d4".into(),
            file_name: "assay.csv".into(),
            options: Default::default(),
        };
        let Ok((Reply::Loaded(table), _)) = worker.answer(load, FILE, &yates_tools::Unwatched) else {
            panic!("the file did not load")
        };
        (worker, *table)
    }

    #[wasm_bindgen_test]
    fn tables_and_results_take_the_ids_that_the_page_gives() {
        let call =
            ToolCall::new("transform_data", json!({"steps": [{"op": "filter", "condition": "signal > 1"}]}));
        let run =
            Request::Run { result_id: "r7".into(), data_id: "d9".into(), call, by_user: true, sharing: None };
        let Ok((Reply::Ran(view), _)) = loaded().0.answer(run, &[], &yates_tools::Unwatched) else {
            panic!("no view")
        };
        assert_eq!((view.result_id.as_str(), view.source_data_id.as_deref()), ("r7", Some("d4")));
        assert_eq!(view.new_table.unwrap().data_id, "d9");
    }

    #[wasm_bindgen_test]
    fn a_table_is_exported_with_its_numbers_as_numbers_and_its_text_as_text() {
        let (worker, table) = loaded();
        let csv = worker.0.csv(&table.data_id).unwrap();
        assert!(csv.ends_with("control,2\r\n'=drug,-5.25\r\n'=drug,7\r\n'=drug,\r\n"), "{csv}");
        assert_eq!(
            worker.0.worksheet(&table.data_id).unwrap().rows[2],
            [Cell::text("=drug"), Cell::Number(-5.25)]
        );
    }
}
