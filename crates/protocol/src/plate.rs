//! A picture of one plate: its wells, each with a colour and a label, and their legend.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plate {
    pub title: String,
    pub caption: String,
    /// Their letters, from the top.
    pub rows: Vec<String>,
    pub columns: usize,
    /// A well that is in none is empty.
    pub groups: Vec<WellGroup>,
    pub legend: Vec<(Paint, String)>,
    /// A line under the legend. It may be blank.
    pub note: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WellGroup {
    pub paint: Paint,
    /// Each one's place in reading order, from zero, and its label, in which a line break is kept.
    pub wells: Vec<(usize, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Paint {
    /// A place in the palette. With none, it is grey.
    pub colour: Option<usize>,
    /// From 0, the palest, to 100.
    pub depth: u8,
    /// A control has a heavy outline.
    pub is_control: bool,
}

impl Paint {
    /// After so many, the colours repeat.
    pub const COLOURS: usize = 12;
}
