//! Excel workbooks, which only the full build links.

#[cfg(feature = "full")]
pub use yates_excel::{as_text, sheet_names, write};

#[cfg(not(feature = "full"))]
mod absent {
    use std::borrow::Cow;

    use yates_protocol::{Category, ImportOptions, TableView, ToolError};

    fn absent() -> ToolError {
        ToolError::new(
            Category::Internal,
            "This build of Yates has no code for workbooks.",
            "Use the full build.",
        )
    }

    pub fn as_text<'a>(
        bytes: &'a [u8],
        options: &ImportOptions,
    ) -> Result<(Cow<'a, [u8]>, ImportOptions), ToolError> {
        Ok((bytes.into(), options.clone()))
    }

    pub fn sheet_names(_: &[u8]) -> Result<Vec<String>, ToolError> {
        Err(absent())
    }

    pub fn write(_: &[TableView]) -> Result<Vec<u8>, ToolError> {
        Err(absent())
    }
}

#[cfg(not(feature = "full"))]
pub use absent::{as_text, sheet_names, write};
