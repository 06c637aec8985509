//! What the tools for screening and optimising share: how they are given a design and its results.

mod entry;
mod factors;
mod quality;
mod responses;
mod results;
mod sheet;
mod source;

pub use entry::{entry_sheet, next_steps_with};
pub use factors::{Region, listed};
pub use quality::{Assumed, Quality, model_words, warn_if_outside};
pub use results::Results;
pub use sheet::{require_response_name, run_sheet, runs_json, runs_view};
pub use source::{Found, Source};
