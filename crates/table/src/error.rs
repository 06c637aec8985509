use crate::StrayCell;

pub type Result<T> = std::result::Result<T, Error>;

/// No message quotes a cell. Those that concern cells carry them apart, for the user's eyes only.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("Unknown column(s): {}. Available columns: {}", bracketed(.unknown), bracketed(.available))]
    UnknownColumns { unknown: Vec<String>, available: Vec<String> },
    #[error("Column '{column}' holds text, but numbers are needed here.")]
    NotNumbers { column: String },
    #[error("Column '{column}' holds numbers, but {} cannot be read as a number.", some_cells(.cells))]
    StrayText { column: String, cells: Vec<StrayCell> },
    #[error("{cause}")]
    BadFile { cause: String, quotation: Option<String>, fix: String },
    #[error("{cause}")]
    Invalid { cause: String, fix: String },
    #[error("{cause}")]
    TooLarge { cause: String, fix: String },
}

impl Error {
    pub(crate) fn invalid(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Invalid { cause: cause.into(), fix: fix.into() }
    }
}

/// A derived table may have lost the rows that hold them.
fn some_cells(cells: &[StrayCell]) -> String {
    if cells.is_empty() {
        "some of its cells in the file".into()
    } else {
        format!("{} of its cells", cells.len())
    }
}

fn bracketed(names: &[String]) -> String {
    format!("[{}]", names.iter().map(|name| format!("'{name}'")).collect::<Vec<_>>().join(", "))
}
