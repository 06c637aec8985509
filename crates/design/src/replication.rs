//! What n is for each treatment.

use yates_protocol::format;

use crate::{
    Structure,
    experiment::{Arrangement, Nuisance, UnitKind},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Replication {
    pub treatment: String,
    /// The unit that counts as n: the one that is treated, or the donor or repeat that its material comes from.
    pub unit: String,
    /// How many of those get each level, at least.
    pub n: usize,
    /// Whether one of those is seen under several levels.
    pub is_within: bool,
}

pub(crate) struct Repeat {
    pub columns: Vec<String>,
    pub count: usize,
    /// Those that do not vary within one.
    pub treatments: Vec<usize>,
}

impl Structure<'_> {
    /// `None` while the description leaves it open.
    pub fn replication(&self, index: usize) -> Option<Replication> {
        let (treatment, node) = (self.experiment.treatments.get(index)?, self.treated(index)?);
        let each = self.total(node)?.checked_div(treatment.levels.len())?;
        let holder = |holder: usize| Some((self.nodes[holder].name.clone(), self.total(holder)?));
        let source = match self.nodes[node].is_implied {
            true => holder(self.nodes[node].parents[0]),
            false => self.repeat_of(node).map(|repeat| (repeat.columns.join(":"), repeat.count)),
        };
        Some(Replication {
            treatment: treatment.name.clone(),
            is_within: source.is_some(),
            n: source.as_ref().map_or(each, |(_, sources)| each.min(*sources)),
            unit: source.map_or_else(|| self.nodes[node].name.clone(), |(name, _)| name),
        })
    }

    /// The several donors or independent repeats that a node of wells, or the like, is spread over. They may
    /// have been described as a unit or as a block.
    pub(crate) fn repeat_of(&self, node: usize) -> Option<Repeat> {
        let as_unit = |source: usize| {
            let (columns, treatments) = (self.nodes[source].columns.clone(), self.treatments_of(source));
            Some(Repeat { columns, count: self.total(source)?, treatments })
        };
        let is_repeat = |block: &&Nuisance| {
            let holds_it = self.held_by(block).is_some_and(|held| self.holds(held, node));
            holds_it
                && block.arrangement == Some(Arrangement::Balanced)
                && UnitKind::of(&block.name).is_biological()
        };
        let as_block = || {
            let block = self
                .experiment
                .blocks
                .iter()
                .find(is_repeat)
                .filter(|_| self.nodes[node].kind.is_technical())?;
            Some(Repeat {
                columns: vec![block.name.clone()],
                count: block.count? as usize,
                treatments: Vec::new(),
            })
        };
        self.source_of(node)
            .and_then(as_unit)
            .filter(|repeat| repeat.count > 1)
            .or_else(as_block)
            .filter(|repeat| repeat.count > 1)
    }
}

impl Replication {
    pub fn sentence(&self) -> String {
        let Self { treatment, unit, n, .. } = self;
        let n = format::count(*n);
        match self.is_within {
            true => format!(
                "For {treatment}, n is {n}: its levels are compared within each {unit}, and each {unit} counts once."
            ),
            false => {
                format!("For {treatment}, n is {n} to a level: each {unit} gets one level, and counts once.")
            }
        }
    }
}
