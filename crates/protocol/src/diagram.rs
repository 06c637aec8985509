//! Boxes in levels, each linked to those above it that hold it: the units of an experiment.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagram {
    pub title: String,
    pub caption: String,
    /// Each after its parents.
    pub nodes: Vec<DiagramNode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiagramNode {
    pub label: String,
    /// A line under the label, such as `4 in each cage, 32 in all`.
    pub detail: String,
    /// What is applied here, a line each. A node with any stands out.
    pub applied: Vec<String>,
    /// What is measured here.
    pub measured: Vec<String>,
    /// Indices into [`Diagram::nodes`].
    pub parents: Vec<usize>,
}
