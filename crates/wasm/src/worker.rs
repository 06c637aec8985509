//! Answers the page's requests. `web/worker.js` passes each one in.

use std::cell::Cell;

use js_sys::{Date, Function};
use wasm_bindgen::prelude::*;
use yates_protocol::ToolError;
use yates_protocol::worker::{Preview, Reply, Request, Stage};
use yates_tools::Workspace;

use crate::{file_bytes, to_json};

const PREVIEW_ROWS: usize = 5;
const PROGRESS_INTERVAL_MS: f64 = 100.0;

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

    /// Calls `post` with each reply to `request`. Both are JSON.
    pub fn handle(&mut self, request: &str, bytes: &JsValue, post: &Function) -> Result<(), JsError> {
        let post = |reply: Reply| post.call1(&JsValue::NULL, &to_json(&reply).into()).is_ok();
        let last_report = Cell::new(Date::now());
        let progress = |stage: &str, done: Option<f64>| {
            if Date::now() - last_report.get() < PROGRESS_INTERVAL_MS {
                return true;
            }
            last_report.set(Date::now());
            post(Reply::Progress(Stage { name: stage.into(), done }))
        };
        post(self.answer(serde_json::from_str(request)?, bytes, &progress).unwrap_or_else(Reply::Failed));
        Ok(())
    }
}

impl PageWorker {
    fn answer(
        &mut self,
        request: Request,
        bytes: &JsValue,
        progress: &dyn yates_tools::Progress,
    ) -> Result<Reply, ToolError> {
        Ok(match request {
            Request::Specs => Reply::Specs(yates_tools::specs().to_vec()),
            Request::Load { data_id, file_name } => {
                let summary = self.0.load(&file_bytes(bytes)?, &file_name, Some(&data_id))?;
                Reply::Loaded(Box::new(Preview {
                    summary,
                    first_rows: self.0.cells(&data_id, 0..PREVIEW_ROWS)?,
                }))
            }
            Request::Run { result_id, call } => {
                Reply::Ran(Box::new(self.0.run(&call, Some(&result_id), progress)?.view()))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use wasm_bindgen_test::wasm_bindgen_test;
    use yates_protocol::ToolCall;

    use super::*;

    #[wasm_bindgen_test]
    fn tables_and_results_take_the_ids_that_the_page_gives() {
        let mut worker = PageWorker::new();
        let mut answer = |request| worker.answer(request, &crate::tests::file(), &yates_tools::Unwatched);
        let load = Request::Load { data_id: "d4".into(), file_name: "assay.csv".into() };
        let Ok(Reply::Loaded(preview)) = answer(load) else { panic!("the file did not load") };
        assert_eq!(preview.first_rows[4], [Some("drug".into()), None]);

        let call = ToolCall::new("describe_dataset", json!({}));
        let Ok(Reply::Ran(view)) = answer(Request::Run { result_id: "r7".into(), call }) else {
            panic!("no view")
        };
        assert_eq!((view.result_id.as_str(), view.source_data_id.as_deref()), ("r7", Some("d4")));
    }
}
