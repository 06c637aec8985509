//! Power by simulation. [`Assumptions`] and an experiment settle a [`Truth`], from which trials are drawn
//! and then analysed as real data would be.

mod assumptions;
mod draw;
mod effort;
mod means;
mod search;
mod sizes;
mod spread;
mod trials;
mod truth;

pub use assumptions::{Assumptions, LevelMean, Pilot, UnitSd};
pub use draw::Simulator;
pub use effort::Effort;
pub use search::Search;
pub use sizes::{Lever, Levers, Size};
pub use trials::{Chunk, Run, Share, Tally};
pub use truth::{Outcome, Term, Truth};

fn invalid(cause: impl Into<String>, fix: impl Into<String>) -> yates_stats::Error {
    yates_stats::Fault::InvalidArgument.error(cause, fix)
}
