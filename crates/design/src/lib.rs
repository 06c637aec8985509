//! Planning an experiment. Nothing here knows of tools or browsers.
//!
//! An [`Experiment`] is what the scientist says. Its [`Structure`] is what holds what, an
//! [`Allocation`] is one randomisation of it, and its [`Terms`] are the model that it calls for.

mod allocation;
mod choices;
pub mod critique;
pub mod decide;
pub mod doe;
pub mod experiment;
mod planned_fit;
pub mod plates;
pub mod power;
pub mod propose;
mod replication;
pub mod simulation;
mod skeleton;
mod structure;
pub mod surrogate;
mod terms;

pub use allocation::{Allocation, MOST_ROWS, Part, Variable};
pub use experiment::Experiment;
pub use planned_fit::PlannedFit;
pub use replication::Replication;
pub use skeleton::{Skeleton, Source};
pub use structure::{Node, Structure};
pub use terms::Terms;
