//! Planning an experiment. Nothing here knows of tools or browsers.

pub mod power;
