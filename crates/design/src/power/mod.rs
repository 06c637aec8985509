//! Power from closed forms, and the size or the effect that gives a wanted power.

mod noncentral;
mod pilot;
mod plan;
mod search;

pub use noncentral::{Alternative, f_power, t_power};
pub use pilot::{Pilot, PilotGroups};
pub use plan::{Comparison, MOST_UNITS, Plan, Size, with_losses};
pub use search::effect_for_power;
