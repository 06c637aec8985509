//! Planning an experiment. Nothing here knows of tools or browsers.
//!
//! An [`Experiment`] is what the scientist says. Its [`Structure`] is what holds what, an
//! [`Allocation`] is one randomisation of it, and its [`Terms`] are the model that it calls for.

mod allocation;
pub mod experiment;
pub mod power;
mod replication;
mod structure;
mod terms;

pub use allocation::{Allocation, MOST_ROWS, Part, Variable};
pub use experiment::Experiment;
pub use replication::Replication;
pub use structure::{Node, Structure};
pub use terms::Terms;
