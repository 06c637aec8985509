//! Other sizes of the same experiment: more animals, or more wells from each.

use super::{Truth, spread::is_error_stratum};
use crate::{Allocation, Experiment, Structure, experiment::UnitKind};

/// A number in the description that can be changed.
#[derive(Clone, Debug)]
pub struct Lever {
    pub name: String,
    /// The unit that holds it.
    pub within: Option<String>,
    pub is_per_treatment: bool,
    pub planned: u32,
    pub has_cost: bool,
    /// A count must grow by whole sets of treatments.
    pub(super) step: u32,
    unit: usize,
}

pub struct Levers<'e> {
    experiment: &'e Experiment,
    /// The unit whose number is n.
    pub units: Lever,
    /// The smallest unit, if it is another and its own variation is known.
    pub replicates: Option<Lever>,
    /// If n counts a block, such as the day: its place, and the unit that grows with it, as a number in each.
    block: Option<(usize, Lever)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    /// 1 where there is no such lever.
    pub replicates: u32,
    pub units: u32,
}

impl Lever {
    fn of(structure: &Structure, node: usize) -> Option<Self> {
        let (node, units) = (&structure.nodes[node], &structure.experiment.units);
        let unit = units.iter().position(|unit| unit.name == node.name)?;
        let sets = structure.combinations(&node.treatments)? as u32;
        let count = node.count? as u32;
        let is_per_treatment = !node.treatments.is_empty() && count.is_multiple_of(sets);
        Some(Self {
            name: node.name.clone(),
            within: node.parents.first().map(|&parent| structure.nodes[parent].columns.join(" and ")),
            is_per_treatment,
            planned: if is_per_treatment { count / sets } else { count },
            has_cost: units[unit].cost.is_some(),
            step: 1,
            unit,
        })
    }

    fn set(&self, experiment: &mut Experiment, number: u32) {
        let unit = &mut experiment.units[self.unit];
        (unit.count, unit.per_treatment) =
            if self.is_per_treatment { (None, Some(number)) } else { (Some(number), None) };
    }
}

impl<'e> Levers<'e> {
    pub fn of(experiment: &'e Experiment, truth: &Truth) -> Option<Self> {
        let structure = Structure::of(experiment).ok()?;
        let (nodes, treated) = (&structure.nodes, structure.treated(truth.treatment)?);
        let declared = |node: usize| experiment.units.iter().find(|unit| unit.name == nodes[node].name);
        let is_several = |node: &usize| structure.total(*node) != Some(1);
        // More units come as more of the blocks that hold them, unless each block is said to hold several sets.
        let mut outer = structure.source_of(treated).filter(is_several).unwrap_or(treated);
        while let Some(parent) = nodes[outer].parents.first().copied().filter(is_several)
            && declared(outer).is_none_or(|unit| unit.per_treatment.is_none_or(|each| each == 1))
            && (nodes[outer].treatments.is_empty()
                || nodes[parent].treatments.is_empty()
                || nodes[outer].count <= structure.combinations(&nodes[outer].treatments))
        {
            outer = parent;
        }
        let mut units = Lever::of(&structure, outer)?;
        // Whole Latin squares, or whole sets of sequences.
        if let Some(crossed) =
            nodes.iter().find(|node| node.parents.len() > 1 && node.parents.contains(&outer))
        {
            let sets = structure.combinations(&crossed.treatments)? as u32;
            units.step = if units.planned.is_multiple_of(sets) { sets } else { 1 };
        }
        let inner = nodes.len() - 1;
        let is_replicate = inner != outer
            && !truth.spread.is_split
            && nodes[inner].kind != UnitKind::Period
            && nodes[inner].parents.len() == 1
            && (nodes[inner].treatments.is_empty() || nodes[inner].kind.is_technical());
        let replicates = Lever::of(&structure, inner).filter(|_| is_replicate);
        let repeat = structure.replication(truth.treatment)?.unit;
        let Some(block) = experiment.blocks.iter().position(|block| block.name == repeat) else {
            return Some(Self { experiment, units, replicates, block: None });
        };
        let count = experiment.blocks[block].count?;
        let each =
            Lever { planned: units.planned.div_ceil(count), within: Some(repeat.clone()), ..units.clone() };
        let blocks = Lever {
            name: repeat,
            within: None,
            is_per_treatment: false,
            has_cost: false,
            planned: count,
            ..units.clone()
        };
        let replicates = replicates.or((inner == outer && !truth.spread.is_split).then(|| each.clone()));
        let levers = Self { experiment, units: blocks, replicates, block: Some((block, each)) };
        units.planned.is_multiple_of(count).then_some(levers)
    }

    pub fn planned(&self) -> Size {
        Size { units: self.units.planned, replicates: self.replicates.as_ref().map_or(1, |it| it.planned) }
    }

    pub fn experiment(&self, size: Size) -> Experiment {
        let mut experiment = self.experiment.clone();
        self.replicates.iter().for_each(|lever| lever.set(&mut experiment, size.replicates));
        match &self.block {
            None => self.units.set(&mut experiment, size.units),
            Some((block, held)) => {
                let is_varied = self.replicates.as_ref().is_some_and(|lever| lever.unit == held.unit);
                held.set(
                    &mut experiment,
                    size.units.saturating_mul(if is_varied { size.replicates } else { held.planned }),
                );
                experiment.blocks[*block].count = Some(size.units);
            }
        }
        experiment
    }

    /// Each unit with its number in all.
    fn totals(&self, size: Size) -> impl Iterator<Item = (&crate::experiment::Unit, usize)> {
        let experiment = self.experiment(size);
        let totals: Vec<usize> = Structure::of(&experiment).map_or(Vec::new(), |structure| {
            // A period that was made to cross its subjects is counted where the two meet.
            let total = |name: &String| {
                structure.total(structure.nodes.iter().rposition(|node| {
                    node.name == *name
                        || node.is_implied && node.parents.len() > 1 && node.columns.last() == Some(name)
                })?)
            };
            experiment.units.iter().map(|unit| total(&unit.name).unwrap_or(0)).collect()
        });
        self.experiment.units.iter().zip(totals)
    }

    pub fn n_rows(&self, size: Size) -> usize {
        Structure::of(&self.experiment(size)).ok().and_then(|structure| structure.n_rows()).unwrap_or(0)
    }

    /// `None` if no unit has a cost.
    pub fn cost(&self, size: Size) -> Option<f64> {
        self.totals(size)
            .filter_map(|(unit, total)| Some(unit.cost? * total as f64))
            .reduce(|sum, next| sum + next)
    }

    pub fn is_available(&self, size: Size) -> bool {
        self.totals(size).all(|(unit, total)| unit.available.is_none_or(|most| total <= most as usize))
    }

    /// `None` if it cannot be laid out, or has units whose variation is not known.
    pub fn allocation(&self, size: Size, truth: &Truth) -> Option<Allocation> {
        let allocation = Allocation::of(&self.experiment(size)).ok()?;
        let is_known = |columns: &Vec<String>| {
            truth.spread.variance_of(&allocation, columns).is_some()
                || !is_error_stratum(&allocation, columns)
        };
        allocation.terms.strata.iter().all(is_known).then_some(allocation)
    }
}
