//! The tools of Yates, and the workspace of tables and results in which they run.
//!
//! ```
//! use serde_json::json;
//!
//! let mut workspace = yates_tools::Workspace::new();
//! workspace.load(b"arm,signal\ncontrol,1\ncontrol,2\ndrug,5\ndrug,7\n", "assay.csv", None)?;
//! let result = workspace.execute_tool("anova_effect", json!({"response": "signal", "factor": "arm"}));
//! assert_eq!(result["levels"][1]["mean"], 6.0);
//! # Ok::<(), yates_protocol::ToolError>(())
//! ```

mod arguments;
mod catalogue;
mod comparisons;
mod crew;
mod dataset;
mod delegated;
mod diagnosis;
mod doe;
mod error;
mod expected;
mod experiment;
mod export;
mod fitted;
mod fitting;
mod independence;
mod matching;
mod normalise;
mod outcome;
mod present;
mod privacy;
mod registry;
mod schema;
mod sheet;
mod tool;
mod workspace;

pub use crew::{Crew, Job};
pub use dataset::check_file_size;
pub use outcome::{Detail, Outcome};
pub use registry::{can_run, specs};
pub use workspace::{RunOptions, Workspace};
pub use yates_stats::{Progress, Unwatched};
pub use yates_table::is_plain_text;
