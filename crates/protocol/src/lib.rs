//! What crosses a boundary: between the tools and the page, a terminal or a language model.
//! There are no statistics here, so the page can link it and paint while the worker loads.

pub mod answer;
mod diagram;
mod error;
pub mod figure;
pub mod format;
mod gravity;
pub mod import;
pub mod plate;
mod privacy;
pub mod profiler;
pub mod project;
pub mod run_sheet;
mod spec;
pub mod spreadsheet;
mod summary;
mod view;
pub mod worker;

pub use answer::Answer;
pub use diagram::{Diagram, DiagramNode};
pub use error::{Category, Remediation, ToolError};
pub use figure::Figure;
pub use import::ImportOptions;
pub use plate::Plate;
pub use privacy::{MOST_TABLE_ROWS, Outgoing, Policy, for_model};
pub use profiler::Profiler;
pub use run_sheet::RunSheet;
pub use spec::{Control, ToolCall, ToolSpec};
pub use summary::{ColumnSummary, LineageStep, TableSummary};
pub use view::{
    Block, Cell, Dropped, Exposure, Interpretation, MethodNote, Offer, Rows, TableView, View, Warning,
    Withheld,
};
