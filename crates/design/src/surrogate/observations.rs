//! The runs that have a result for one response.

use std::collections::BTreeSet;

use yates_protocol::format;
use yates_stats::{Fault, Result, descriptive::has_no_spread};

use crate::doe::{Design, PLACES, Run, WAVE};

/// The work grows with the cube of this.
pub const MOST_RESULTS: usize = 500;
const LEAST_RESULTS: usize = 3;

#[derive(Clone, Debug)]
pub struct Observations {
    /// The places of these runs in the design.
    pub rows: Vec<usize>,
    /// Coded.
    pub points: Vec<Vec<f64>>,
    pub values: Vec<f64>,
    pub groupings: Vec<Grouping>,
}

/// Runs that may share an offset.
#[derive(Clone, Debug)]
pub struct Grouping {
    pub name: &'static str,
    pub codes: Vec<u32>,
    /// Blocks are made because they are expected to differ. Waves are not, and differ in their settings.
    pub is_planned: bool,
}

impl Observations {
    /// # Errors
    /// If the results are too few, too many or all the same.
    pub fn of(design: &Design, response: usize) -> Result<Self> {
        let (name, all) = (&design.responses[response].name, &design.responses[response].values);
        let rows: Vec<usize> = (0..all.len()).filter(|&row| !all[row].is_nan()).collect();
        let values: Vec<f64> = rows.iter().map(|&row| all[row]).collect();
        if rows.len() < LEAST_RESULTS {
            let cause = format!("'{name}' is missing for all but {}.", format::counted(rows.len(), "run"));
            return Err(Fault::TooLittleData
                .error(cause, format!("Give the results of at least {LEAST_RESULTS} runs.")));
        }
        if rows.len() > MOST_RESULTS {
            let cause = format!(
                "Runs can be proposed from up to {MOST_RESULTS} results, and '{name}' has {}.",
                rows.len()
            );
            return Err(Fault::LimitExceeded
                .error(cause, "Keep the runs nearest the best settings, or give the means of repeats."));
        }
        if has_no_spread(&values) {
            return Err(Fault::ConstantResponse.error(
                format!("'{name}' is constant: every run gave the same result, so no setting can be called better than another."),
                "Check that the measurement works and is not at its limit, then try wider ranges or other factors.",
            ));
        }
        let grouping = |name: &'static str, code: &dyn Fn(&Run) -> Option<u32>| Grouping {
            name,
            codes: rows.iter().map(|&row| code(&design.runs[row]).unwrap_or(0)).collect(),
            is_planned: name != WAVE,
        };
        let places = (0..PLACES.len()).map(|place| grouping(PLACES[place], &|run| run.places()[place]));
        let groupings = places.chain([grouping(WAVE, &|run| Some(run.wave))]);
        let groupings = groupings.filter(|it| (2..rows.len()).contains(&it.groups().len())).collect();
        let points = rows.iter().map(|&row| design.space().code(&design.runs[row].settings)).collect();
        Ok(Self { rows, points, values, groupings })
    }
}

impl Grouping {
    fn groups(&self) -> BTreeSet<u32> {
        self.codes.iter().copied().collect()
    }

    /// Columns whose coefficients add up to zero over the groups.
    pub(super) fn contrasts(&self) -> Vec<Vec<f64>> {
        let mut groups = self.groups();
        let first = groups.pop_first();
        let column = |group: u32| {
            self.codes.iter().map(|&code| f64::from(code == group) - f64::from(Some(code) == first)).collect()
        };
        groups.into_iter().map(column).collect()
    }
}
