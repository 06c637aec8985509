//! The model that a design calls for.

use serde::{Deserialize, Serialize};
use yates_stats::study::{Kind, Planned, Question};
use yates_table::r;

use crate::{
    Experiment, Structure,
    experiment::{Arrangement, Response, ResponseKind, UnitKind},
};

/// By the names of a sheet's columns. A sheet stores them, so its analysis stays the one that was planned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// Crossed in full.
    pub factors: Vec<String>,
    pub fixed_blocks: Vec<String>,
    /// Each random effect, by the columns that together tell its levels apart.
    pub strata: Vec<Vec<String>>,
}

impl Structure<'_> {
    pub fn terms(&self) -> Terms {
        let treatments = &self.experiment.treatments;
        let mut terms =
            Terms { factors: treatments.iter().map(|it| it.name.clone()).collect(), ..Terms::default() };
        for (index, node) in self.nodes.iter().enumerate() {
            terms.strata.extend(self.repeat_by_treatment(index));
            // A node is the rows themselves if nothing else has more than one in it.
            let splits = |other: usize| !self.holds(other, index) && self.nodes[other].count != Some(1);
            let is_as_parent = node.count == Some(1) && node.parents.len() < 2;
            if is_as_parent || !(0..self.nodes.len()).any(splits) {
                continue;
            }
            if node.kind == UnitKind::Period && node.parents.is_empty() && node.treatments.is_empty() {
                terms.fixed_blocks.push(node.name.clone());
            } else {
                terms.strata.push(node.columns.clone());
            }
        }
        for block in self.experiment.blocks.iter().filter(|block| block.count != Some(1)) {
            match block.arrangement {
                Some(Arrangement::Balanced) => terms.fixed_blocks.push(block.name.clone()),
                Some(Arrangement::ByTreatment) => terms.strata.push(vec![block.name.clone()]),
                Some(Arrangement::Unplanned) | None => {}
            }
        }
        terms
    }

    /// Wells that share a donor and a treatment repeat only the handling. An effect has to hold from donor
    /// to donor, so it is judged against how much it varies among them.
    fn repeat_by_treatment(&self, node: usize) -> Option<Vec<String>> {
        let repeat = self.repeat_of(node).filter(|_| !self.nodes[node].treatments.is_empty())?;
        let mut within = self.treatments_of(node);
        within.retain(|treatment| !repeat.treatments.contains(treatment));
        let is_replicated = self.total(node)? > repeat.count.saturating_mul(self.combinations(&within)?);
        let names = within.iter().map(|&index| self.experiment.treatments[index].name.clone());
        is_replicated.then(|| repeat.columns.into_iter().chain(names).collect())
    }
}

impl Terms {
    /// The right-hand side of the formula.
    pub fn code(&self) -> String {
        let joined = |names: &[String], sign: &str| {
            names.iter().map(|name| r::name(name)).collect::<Vec<_>>().join(sign)
        };
        let blocks = self.fixed_blocks.iter().map(|name| r::name(name));
        let random = self.strata.iter().map(|columns| format!("(1 | {})", joined(columns, ":")));
        [joined(&self.factors, " * ")].into_iter().chain(blocks).chain(random).collect::<Vec<_>>().join(" + ")
    }

    /// What `study::analyse` is asked, of real and of simulated data alike.
    pub fn question(&self, experiment: &Experiment, response: &Response) -> Question {
        let references = experiment.treatments.iter().filter_map(|it| {
            Some((
                it.name.clone(),
                experiment.control_level(it).or(it.lowest_level()).or(it.levels.first())?.clone(),
            ))
        });
        Question {
            response: response.name.clone(),
            factors: self.factors.clone(),
            kind: response.model_kind(),
            references: references.collect(),
            planned: Some(Planned { fixed_blocks: self.fixed_blocks.clone(), strata: self.strata.clone() }),
            ..Question::default()
        }
    }
}

impl Response {
    /// `None` if it is left to the data, or is a time to an event.
    pub fn model_kind(&self) -> Option<Kind> {
        match self.kind {
            _ if self.log_scale == Some(true) => Some(Kind::Multiplicative),
            Some(ResponseKind::Continuous) => Some(Kind::Measurement),
            Some(ResponseKind::Count) => Some(Kind::Count),
            Some(ResponseKind::Proportion) => Some(self.companion().map_or(Kind::Binary, Kind::Proportion)),
            Some(ResponseKind::TimeToEvent) | None => None,
        }
    }
}
