//! The next runs of an optimisation.

mod aim;
mod batch;
mod climb;
mod front;
mod objective;
mod rounding;
#[cfg(test)]
mod tests;

pub(crate) use aim::Aim;
pub use batch::{Acquisition, Request};
pub(crate) use front::{Undominated, is_on_front};
pub use objective::Objective;
pub use rounding::rounded;
