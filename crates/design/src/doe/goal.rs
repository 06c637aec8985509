//! What is wanted of a response.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_stats::Result;

use super::{Design, invalid};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(extend("x-words" = {"maximize": "As high as possible", "minimize": "As low as possible", "target": "Close to a target"}))]
pub enum Direction {
    #[default]
    Maximize,
    Minimize,
    Target,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-keyed" = true))]
pub struct Goal {
    /// The response's name. Not needed if there is only one.
    #[schemars(extend("x-control" = "response", "x-help" = ""))]
    pub response: Option<String>,
    #[schemars(extend("x-label" = "Wanted"))]
    pub direction: Option<Direction>,
    /// The value to hit.
    #[schemars(extend("x-for" = {"direction": ["target"]}))]
    pub target: Option<f64>,
    /// Below this a response is useless or, when minimising, no better. If left out, the lowest seen.
    #[schemars(extend("x-advanced" = true))]
    pub low: Option<f64>,
    /// Above this a response is useless or, when maximising, no better. If left out, the highest seen.
    #[schemars(extend("x-advanced" = true))]
    pub high: Option<f64>,
    /// How much it counts beside the others. 1 if left out.
    #[schemars(range(min = 0.01, max = 100), extend("x-advanced" = true))]
    pub weight: Option<f64>,
}

impl Goal {
    pub fn aim(&self) -> Direction {
        self.direction.unwrap_or(if self.target.is_some() { Direction::Target } else { Direction::Maximize })
    }

    /// The place of its response in the design.
    ///
    /// # Errors
    /// If it names none of the design's responses, or contradicts itself.
    pub fn response_in(&self, design: &Design) -> Result<usize> {
        if (self.aim() == Direction::Target) != self.target.is_some() {
            return Err(invalid(
                "A goal has a target value without that direction, or the other way round.",
                "Give both, or neither.",
            ));
        }
        if ![self.low, self.target, self.high].into_iter().flatten().is_sorted_by(|a, b| a < b) {
            return Err(invalid(
                "A goal's low, target and high are not in that order.",
                "Give low < target < high.",
            ));
        }
        let names = design.responses.iter().map(|response| response.name.as_str());
        let found = match &self.response {
            Some(name) => yates_table::find_name(name, names.clone()),
            None => (design.responses.len() == 1).then_some(0),
        };
        found.ok_or_else(|| {
            invalid(
                "A goal does not name one of the responses.",
                format!("Give 'response' as one of: {}.", names.collect::<Vec<_>>().join(", ")),
            )
        })
    }
}
