//! The JavaScript package, and the entry of the page's worker. Both are thin shells over the tools.

#![cfg(target_arch = "wasm32")]

mod relay;
mod workbook;
mod worker;

use js_sys::{JSON, Uint8Array};
use serde::Serialize;
use serde_json::Value;
use wasm_bindgen::prelude::*;
use yates_protocol::{Category, ImportOptions, ToolError};

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}

/// Tables and results under their handles: `d1`, `d2`, ... and `r1`, `r2`, ...
#[wasm_bindgen]
#[derive(Default)]
pub struct Workspace(yates_tools::Workspace);

#[wasm_bindgen]
impl Workspace {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a CSV or TSV file, or a workbook, as the import `options` say. Returns the table's summary, or `{error, remediation}`.
    pub fn load(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Uint8Array | ArrayBuffer")] bytes: JsValue,
        #[wasm_bindgen(js_name = fileName)] file_name: Option<String>,
        #[wasm_bindgen(unchecked_optional_param_type = "object")] options: JsValue,
    ) -> JsValue {
        let loaded = file_bytes(&bytes).and_then(|bytes| {
            // By way of JSON, since only that notices an unknown option.
            let options = serde_wasm_bindgen::from_value(options)
                .ok()
                .and_then(|json: Value| serde_json::from_value::<Option<ImportOptions>>(json).ok());
            let options = options.ok_or_else(|| {
                ToolError::new(
                    Category::InvalidArgument,
                    "The import options cannot be read.",
                    "Give an object such as {header_line: 3}.",
                )
            })?;
            let (text, options) = workbook::as_text(&bytes, &options.unwrap_or_default())?;
            self.0.load_with(&text, file_name.as_deref().unwrap_or("data.csv"), None, &options)
        });
        loaded.map_or_else(|error| plain(&error), |summary| plain(&summary))
    }

    /// Calls a tool. Returns its result, or `{error, remediation}`.
    pub fn execute_tool(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "string")] name: JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "object")] args: JsValue,
    ) -> JsValue {
        match serde_wasm_bindgen::from_value(args) {
            Ok(arguments) => plain(&self.0.execute_tool(&name.as_string().unwrap_or_default(), arguments)),
            Err(error) => plain(&ToolError::new(
                Category::InvalidArgument,
                format!("The arguments cannot be read. {error}"),
                "Give an object of strings, numbers, booleans and arrays.",
            )),
        }
    }
}

/// Every tool's `name`, `title`, `group`, `description` and JSON Schema (`parameters`).
#[wasm_bindgen]
pub fn tool_manifest() -> JsValue {
    plain(&yates_tools::specs())
}

/// Checked here because a string, passed on as bytes, would silently become zeros.
fn file_bytes(bytes: &JsValue) -> Result<Vec<u8>, ToolError> {
    if let Some(array) = bytes.dyn_ref::<Uint8Array>() {
        return Ok(array.to_vec());
    }
    if bytes.is_instance_of::<js_sys::ArrayBuffer>() {
        return Ok(Uint8Array::new(bytes).to_vec());
    }
    Err(ToolError::new(
        Category::BadFile,
        "The file was not given as a Uint8Array or an ArrayBuffer.",
        "Pass its bytes, or `new TextEncoder().encode(text)`.",
    ))
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key in a reply is a string")
}

/// Goes by way of JSON text, which crosses into JavaScript once and not once for every field.
fn plain(value: &impl Serialize) -> JsValue {
    JSON::parse(&to_json(value)).expect("serde_json writes JSON")
}

#[cfg(test)]
mod tests {
    use js_sys::Reflect;
    use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

    use super::*;

    wasm_bindgen_test_configure!(run_in_browser);

    fn file() -> JsValue {
        Uint8Array::from(&b"arm,signal\ncontrol,1\ncontrol,2\ndrug,5\ndrug,7\ndrug,\n"[..]).into()
    }

    fn at(object: JsValue, path: &[&str]) -> JsValue {
        path.iter().fold(object, |object, &key| Reflect::get(&object, &key.into()).unwrap())
    }

    #[wasm_bindgen_test]
    fn a_result_is_a_plain_object() {
        let mut workspace = Workspace::new();
        assert_eq!(at(workspace.load(file(), None, JsValue::UNDEFINED), &["data_id"]), "d1");
        let arguments = JSON::parse(r#"{"response": "signal", "factor": "arm"}"#).unwrap();
        assert_eq!(
            at(workspace.execute_tool("anova_effect".into(), arguments), &["levels", "1", "mean"]),
            6.0
        );
    }

    #[wasm_bindgen_test]
    fn bad_input_is_returned_as_an_error() {
        let mut workspace = Workspace::new();
        let category = |reply| at(reply, &["remediation", "category"]);
        assert_eq!(category(workspace.load("a,b\n1,2".into(), None, JsValue::UNDEFINED)), "bad_file");
        assert_eq!(category(workspace.execute_tool(JsValue::NULL, JsValue::UNDEFINED)), "unknown_tool");
        let symbol = JsValue::symbol(None);
        assert_eq!(category(workspace.execute_tool("anova_effect".into(), symbol)), "invalid_argument");
    }
}
