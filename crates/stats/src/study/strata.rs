//! From a table's groups to a model's random effects: one for each level at which rows were set apart.
//!
//! What the layout shows is always included. Where it allows several readings, as when any of two
//! factors could have been applied to whole plots, the data choose among them.

use yates_table::{r, structure::Partition};

use super::{
    hint::Hint,
    survey::{Group, Treatment, cells},
};
use crate::{Result, distributions::chi_square};

/// Leaving out a real stratum is far worse than keeping a needless one, so little evidence is asked
/// for: the usual level for pooling error terms (Bancroft 1964), shared among the candidates.
const POOLING_LEVEL: f64 = 0.25;
/// For terms that the layout gives no reason to expect.
const SURPRISE_LEVEL: f64 = 0.05;
/// Pairing rows because they happen to agree inflates a test, so this needs strong evidence.
const PAIRING_LEVEL: f64 = 0.005;

#[derive(Clone)]
pub struct Stratum {
    /// A group, and then whatever splits it.
    pub columns: Vec<String>,
    pub partition: Partition,
    pub slopes: Vec<String>,
}

impl Stratum {
    fn of(group: &Group) -> Self {
        Self { columns: vec![group.name.clone()], partition: group.partition.clone(), slopes: Vec::new() }
    }

    fn split<'a>(&self, by: impl IntoIterator<Item = (&'a String, &'a Partition)>) -> Self {
        let mut split = self.clone();
        for (name, partition) in by {
            if !split.partition.nests_in(partition) {
                split.columns.push(name.clone());
                split.partition = split.partition.cross(partition);
            }
        }
        split
    }

    pub(super) fn split_by<'a>(&self, treatments: impl IntoIterator<Item = &'a Treatment>) -> Self {
        self.split(
            treatments
                .into_iter()
                .filter(|treatment| treatment.has_levels())
                .map(|treatment| (&treatment.name, &treatment.partition)),
        )
    }

    fn mean_size(&self) -> f64 {
        self.partition.codes().len() as f64 / self.partition.groups() as f64
    }

    pub fn code(&self) -> String {
        let slopes: String = self.slopes.iter().map(|name| format!(" + {}", r::name(name))).collect();
        format!(
            "(1{slopes} | {})",
            self.columns.iter().map(|name| r::name(name)).collect::<Vec<_>>().join(":")
        )
    }
}

/// The restricted log likelihood with these strata, or `None` if they cannot be fitted.
pub type Judge<'a> = &'a dyn Fn(&[Stratum]) -> Result<Option<f64>>;

pub struct Chooser<'a> {
    treatments: &'a [Treatment],
    judge: Judge<'a>,
    strata: Vec<Stratum>,
    /// Those that the data chose, and not the layout.
    inferred: Vec<String>,
}

/// The strata, and the names of those among them that the data chose.
pub fn choose(
    groups: &[Group],
    treatments: &[Treatment],
    judge: Judge,
) -> Result<(Vec<Stratum>, Vec<String>)> {
    let mut chooser = Chooser { treatments, judge, strata: Vec::new(), inferred: Vec::new() };
    let is_unit = |group: &&Group| !group.between.is_empty();
    let holds_a_unit =
        |group: &&Group| groups.iter().filter(is_unit).any(|unit| unit.partition.nests_in(&group.partition));
    let (mut anchors, mut others): (Vec<&Group>, Vec<&Group>) = groups.iter().partition(holds_a_unit);
    if anchors.is_empty()
        && let Some(best) = chooser.best_block(&others)?
    {
        let best = others.remove(best);
        anchors.extend(others.extract_if(.., |block| {
            best.partition.nests_in(&block.partition) || block.partition.nests_in(&best.partition)
        }));
        anchors.push(best);
    }
    anchors.sort_by_key(|group| group.partition.groups());
    for (index, anchor) in anchors.iter().enumerate() {
        match anchors[index + 1..].iter().find(|inner| inner.partition.nests_in(&anchor.partition)) {
            Some(inner) => chooser.add_outer(anchor, inner),
            None => chooser.add_innermost(anchor)?,
        }
    }
    for block in others.into_iter().filter(|_| !anchors.is_empty()) {
        chooser.add_crossing(block, anchors[anchors.len() - 1])?;
    }
    Ok((chooser.strata, chooser.inferred))
}

impl Chooser<'_> {
    /// Of several blocks that cross each other, the one named most like a unit, and then the one that matters most.
    fn best_block(&self, blocks: &[&Group]) -> Result<Option<usize>> {
        let split = |block: &Group| Stratum::of(block).split_by(self.treatments);
        // A well or a cell that has one row for each treatment only numbers the rows.
        let mut eligible: Vec<usize> = (0..blocks.len())
            .filter(|&index| blocks[index].hint != Hint::Position || split(blocks[index]).mean_size() > 1.2)
            .collect();
        let rank = |index: &usize| blocks[*index].hint.max(Hint::Occasion);
        let best_rank = eligible.iter().map(rank).min();
        eligible.retain(|index| Some(rank(index)) == best_rank);
        let mut best: Option<(f64, usize)> = None;
        for &index in &eligible {
            let both: Vec<Stratum> = [Stratum::of(blocks[index]), split(blocks[index])]
                .into_iter()
                .fold(Vec::new(), |strata, next| self.with(&strata, next).unwrap_or(strata));
            let likelihood =
                if eligible.len() > 1 { (self.judge)(&both)?.unwrap_or(f64::NEG_INFINITY) } else { 0.0 };
            if best.is_none_or(|(highest, _)| likelihood > highest) {
                best = Some((likelihood, index));
            }
        }
        Ok(best.map(|(_, index)| index))
    }

    /// `strata` and one more, unless that one is the rows themselves, the treatments themselves, or there already.
    fn with(&self, strata: &[Stratum], next: Stratum) -> Option<Vec<Stratum>> {
        let factors = self.treatments.iter().filter(|treatment| !treatment.is_amount);
        let is_fixed = cells(factors, next.partition.codes().len()).nests_in(&next.partition);
        let is_new = !strata.iter().any(|known| known.partition.same_as(&next.partition));
        (is_new && !is_fixed && next.mean_size() > 1.04).then(|| [strata, &[next]].concat())
    }

    fn add(&mut self, stratum: Stratum) {
        if let Some(strata) = self.with(&self.strata, stratum) {
            self.strata = strata;
        }
    }

    /// A group that holds a smaller one, as a block holds plots.
    fn add_outer(&mut self, group: &Group, inner: &Group) {
        let whole = self.own_stratum(group);
        self.add(whole.clone());
        // If the inner groups are the split itself, they add it under their own name.
        let split = whole.split_by(inner.between.iter().map(|&index| &self.treatments[index]));
        if !split.partition.same_as(&inner.partition) {
            self.add(split);
        }
    }

    /// Mouse 1 of one genotype is not mouse 1 of another.
    fn own_stratum(&self, group: &Group) -> Stratum {
        let inborn = self
            .treatments
            .iter()
            .filter(|treatment| group.hint.is_individual() && treatment.hint == Hint::Trait);
        Stratum::of(group).split_by(inborn)
    }

    fn add_innermost(&mut self, group: &Group) -> Result<()> {
        let (whole, first) = (self.own_stratum(group), self.strata.len());
        let within: Vec<&Treatment> = self
            .treatments
            .iter()
            .filter(|treatment| !whole.partition.nests_in(&treatment.partition))
            .collect();
        // A unit is followed over a time or an amount, so the other factors were applied to it whole.
        let is_followed = |treatment: &Treatment| {
            treatment.is_amount || matches!(treatment.hint, Hint::Time | Hint::Occasion)
        };
        let followed = whole.split_by(within.iter().copied().filter(|treatment| !is_followed(treatment)));
        // Animal 1 of one treatment is seldom animal 1 of another, unless the data say so.
        let may_restart = group.hint == Hint::Organism
            && group.is_numbered
            && !group.is_given
            && group.between.is_empty()
            && whole.columns.len() == 1
            && followed.columns.len() > 1;
        if !may_restart {
            self.add(whole.clone());
        }
        if within.iter().any(|treatment| is_followed(treatment)) {
            self.add(followed);
        }
        for stratum in &mut self.strata[first..] {
            let varies = |amount: &&&Treatment| {
                amount.is_amount
                    && stratum.partition.cross(&amount.partition).groups() as f64
                        > 2.5 * stratum.partition.groups() as f64
            };
            stratum.slopes = within.iter().filter(varies).take(2).map(|amount| amount.name.clone()).collect();
        }
        // Rows that share the group and every treatment are technical replicates.
        let finest = whole.split_by(within.iter().copied());
        if finest.mean_size() > 1.15 {
            self.add(finest);
        }
        let mut splits = Vec::new();
        for chosen in 1..(1usize << within.len().min(4)) - 1 {
            let subset =
                (0..within.len()).filter(|index| chosen >> index & 1 == 1).map(|index| within[index]);
            // Animals that only share a number have nothing in common on any one day.
            if !may_restart || !subset.clone().all(is_followed) {
                splits.push(whole.split_by(subset));
            }
        }
        self.add_if_shown(splits, POOLING_LEVEL)?;
        self.add_if_shown(vec![whole], PAIRING_LEVEL)
    }

    /// A block that crosses the main group, as the columns of a Latin square cross its rows.
    fn add_crossing(&mut self, block: &Group, main: &Group) -> Result<()> {
        let whole = Stratum::of(block);
        let units = self.own_stratum(main).split_by(self.treatments);
        let inner = units.split([(&block.name, &block.partition)]);
        // Slices 1, 2, 3 of every animal are parts of it, and slice 1 is no block unless the data say so.
        let runs_through_units = inner.partition.groups() >= 2 * units.partition.groups();
        let is_subordinate =
            !main.between.is_empty() || main.hint.is_individual() && block.hint == Hint::None;
        if block.is_numbered
            && !block.is_given
            && block.hint != Hint::Occasion
            && runs_through_units
            && is_subordinate
        {
            self.add_if_shown(vec![inner], POOLING_LEVEL)?;
            return self.add_if_shown(vec![whole], SURPRISE_LEVEL);
        }
        let mut candidates = vec![inner, whole.clone()];
        if block.hint < Hint::Replicate {
            self.add(whole.clone());
            // A column that runs through every unit cannot be what the treatments were applied to.
            candidates.extend(main.between.is_empty().then(|| whole.split_by(self.treatments)));
        }
        // The one with fewer levels may well be the true unit, with the other only numbering its rows.
        self.add_if_shown(
            candidates,
            if block.partition.groups() < main.partition.groups() { POOLING_LEVEL } else { SURPRISE_LEVEL },
        )
    }

    /// Forward selection by the likelihood ratio, at `level` for the whole set of candidates.
    fn add_if_shown(&mut self, mut candidates: Vec<Stratum>, mut level: f64) -> Result<()> {
        candidates.retain(|candidate| self.with(&self.strata, candidate.clone()).is_some());
        let count = candidates.len() as f64;
        while !candidates.is_empty() {
            let Some(before) = (self.judge)(&self.strata)? else { break };
            let mut best: Option<(f64, usize)> = None;
            for (index, candidate) in candidates.iter().enumerate() {
                let Some(strata) = self.with(&self.strata, candidate.clone()) else { continue };
                let gain = (self.judge)(&strata)?.map_or(0.0, |after| after - before);
                if best.is_none_or(|(highest, _)| gain > highest) {
                    best = Some((gain, index));
                }
            }
            // Half the time a variance that is truly zero is estimated as zero.
            let Some((_, index)) =
                best.filter(|&(gain, _)| gain > 0.0 && chi_square::sf(2.0 * gain, 1.0) / 2.0 < level / count)
            else {
                break;
            };
            let chosen = candidates.remove(index);
            self.inferred.extend((chosen.columns.len() > 1).then(|| chosen.columns.join(":")));
            self.add(chosen);
            level = level.min(0.05);
        }
        Ok(())
    }
}
