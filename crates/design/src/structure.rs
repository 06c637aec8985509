//! What holds what in an experiment, and where each treatment is applied.

use yates_protocol::format::plural;
use yates_stats::{Error, Fault, Result};

use crate::{
    Experiment,
    experiment::{Arrangement, Nuisance, TreatmentKind, Unit, UnitKind},
};

/// A kind of unit: one that was declared, or one that they imply, such as a mouse at one time.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub kind: UnitKind,
    /// The columns of a sheet that together tell one from another.
    pub columns: Vec<String>,
    pub parents: Vec<usize>,
    /// In each combination of its parents, if known.
    pub count: Option<usize>,
    /// Those applied to it, by their places in the experiment.
    pub treatments: Vec<usize>,
    pub is_implied: bool,
}

/// The experiment's rows are every combination of one from each node's count.
#[derive(Clone, Debug)]
pub struct Structure<'e> {
    pub experiment: &'e Experiment,
    /// Each after those that hold it.
    pub nodes: Vec<Node>,
}

impl<'e> Structure<'e> {
    /// # Errors
    /// If units hold each other in a circle, or their numbers contradict each other.
    pub fn of(experiment: &'e Experiment) -> Result<Self> {
        let mut structure = Self { experiment, nodes: Vec::new() };
        // For each unit placed so far, the node that its own parts lie in.
        let mut innermost: Vec<(&str, usize)> = Vec::new();
        let mut waiting: Vec<&Unit> = experiment.units.iter().collect();
        while !waiting.is_empty() {
            let node_of =
                |name: &String| innermost.iter().find(|(unit, _)| unit == name).map(|&(_, node)| node);
            let holders = |unit: &Unit| unit.within.iter().map(node_of).collect::<Option<Vec<_>>>();
            let Some((place, parents)) =
                waiting.iter().enumerate().find_map(|(place, unit)| Some((place, holders(unit)?)))
            else {
                return Err(invalid(
                    &waiting[0].name,
                    "lies within itself, or within units that do",
                    "Under 'within', name only the larger unit that holds it.",
                ));
            };
            let unit = waiting.remove(place);
            structure.add(unit, parents)?;
            innermost.push((&unit.name, structure.nodes.len() - 1));
        }
        Ok(structure)
    }

    fn add(&mut self, unit: &Unit, mut parents: Vec<usize>) -> Result<()> {
        let experiment = self.experiment;
        // A mouse within its cage and its room is simply within its cage.
        parents.sort_unstable();
        parents.dedup();
        let all = parents.clone();
        parents.retain(|&outer| !all.iter().any(|&inner| inner != outer && self.holds(outer, inner)));
        let is_applied = |index: &usize| match &experiment.treatments[*index].applied_to {
            Some(name) => *name == unit.name,
            None => experiment.units.len() == 1,
        };
        let (repeated, treatments): (Vec<usize>, Vec<usize>) = (0..experiment.treatments.len())
            .filter(is_applied)
            .partition(|&index| experiment.treatments[index].is(TreatmentKind::Repeated));
        let count = self.count(unit, &parents, &treatments)?;
        let is_in_organism = parents.iter().any(|&parent| self.nodes[parent].kind == UnitKind::Organism);
        let is_from_source = parents.iter().any(|&parent| self.nodes[parent].kind.is_biological());
        let kind = unit.kind.unwrap_or_else(|| match UnitKind::of(&unit.name) {
            _ if is_in_organism && ["day", "week", "month"].contains(&unit.name.to_lowercase().as_str()) => {
                UnitKind::Period
            }
            // A replicate or a leaf that is treated apart still has the biology of what it was taken from.
            UnitKind::Repeat if is_from_source && !treatments.is_empty() => UnitKind::Vessel,
            UnitKind::Other if is_in_organism => UnitKind::Sample,
            kind => kind,
        });
        let name = unit.name.clone();
        let node =
            Node { columns: vec![name.clone()], name, kind, parents, count, treatments, is_implied: false };
        if let (UnitKind::Period, &[subject], false) = (kind, &node.parents[..], node.treatments.is_empty()) {
            // In a crossover the first period is the same for every subject, so the two cross.
            self.nodes.push(Node { parents: Vec::new(), treatments: Vec::new(), ..node.clone() });
            self.imply(vec![subject, self.nodes.len() - 1], &[node.name], Some(1), node.treatments);
        } else {
            self.nodes.push(node);
        }
        if !repeated.is_empty() {
            let names: Vec<String> =
                repeated.iter().map(|&index| experiment.treatments[index].name.clone()).collect();
            self.imply(vec![self.nodes.len() - 1], &names, self.combinations(&repeated), repeated);
        }
        Ok(())
    }

    /// Adds the parts into which these columns split the first parent.
    fn imply(&mut self, parents: Vec<usize>, by: &[String], count: Option<usize>, treatments: Vec<usize>) {
        let columns = [&self.nodes[parents[0]].columns, by].concat();
        let name = columns.join(":");
        self.nodes.push(Node {
            name,
            kind: UnitKind::Period,
            columns,
            parents,
            count,
            treatments,
            is_implied: true,
        });
    }

    fn count(&self, unit: &Unit, parents: &[usize], treatments: &[usize]) -> Result<Option<usize>> {
        let combinations = self.combinations(treatments);
        let is_open = self.experiment.treatments.is_empty()
            || self.experiment.treatments.iter().any(|it| it.applied_to.is_none());
        Ok(match (unit.count.map(|count| count as usize), unit.per_treatment.map(|each| each as usize)) {
            (_, Some(_)) if treatments.is_empty() && !is_open => {
                return Err(invalid(
                    &unit.name,
                    "has a number per treatment, but no treatment is applied to it",
                    "Give its count: how many there are in each unit that holds it.",
                ));
            }
            (count, Some(_)) if treatments.is_empty() => count,
            (Some(count), Some(each)) if combinations.is_some_and(|all| all * each != count) => {
                return Err(invalid(
                    &unit.name,
                    "has a count and a number per treatment that disagree",
                    "Give only one of the two.",
                ));
            }
            (Some(count), _) => Some(count),
            (None, Some(each)) => combinations.map(|all| all * each),
            (None, None) if parents.len() > 1 => Some(1),
            // A block holds one of each treatment unless it is said to hold more.
            (None, None) => combinations.filter(|_| !parents.is_empty() && !treatments.is_empty()),
        })
    }

    /// Of these treatments' levels, if each has some.
    pub fn combinations(&self, treatments: &[usize]) -> Option<usize> {
        treatments
            .iter()
            .map(|&index| Some(self.experiment.treatments[index].levels.len()).filter(|&levels| levels > 0))
            .product()
    }

    /// Whether each `inner` lies in one `outer`. A node holds itself.
    pub fn holds(&self, outer: usize, inner: usize) -> bool {
        outer == inner || self.nodes[inner].parents.iter().any(|&parent| self.holds(outer, parent))
    }

    /// The node and all that hold it, outermost first.
    pub fn lineage(&self, node: usize) -> impl DoubleEndedIterator<Item = usize> + '_ {
        (0..=node).filter(move |&outer| self.holds(outer, node))
    }

    /// How many there are in the whole experiment.
    pub fn total(&self, node: usize) -> Option<usize> {
        self.product(self.lineage(node))
    }

    pub fn n_rows(&self) -> Option<usize> {
        self.product(0..self.nodes.len())
    }

    fn product(&self, mut nodes: impl Iterator<Item = usize>) -> Option<usize> {
        nodes.try_fold(1usize, |so_far, node| Some(so_far.saturating_mul(self.nodes[node].count?)))
    }

    pub fn named(&self, name: &str) -> Option<usize> {
        self.nodes.iter().position(|node| node.name == name)
    }

    /// The node that a treatment is applied to.
    pub fn treated(&self, treatment: usize) -> Option<usize> {
        self.nodes.iter().position(|node| node.treatments.contains(&treatment))
    }

    /// The treatments that do not vary within the node.
    pub fn treatments_of(&self, node: usize) -> Vec<usize> {
        self.lineage(node).flat_map(|outer| self.nodes[outer].treatments.clone()).collect()
    }

    /// The node that is shared out among a block's levels. Unless it is named, it is the largest that can be,
    /// so that no whole plot or cage is cut in two.
    pub fn held_by(&self, block: &Nuisance) -> Option<usize> {
        if let Some(name) = &block.holds {
            return self.named(name);
        }
        let is_treated = |node: &usize| {
            let treatments = &self.nodes[*node].treatments;
            treatments.iter().any(|&index| !self.experiment.treatments[index].is(TreatmentKind::Repeated))
        };
        let treated = || (0..self.nodes.len()).filter(is_treated);
        let Some(innermost) = treated().next_back() else { return (!self.nodes.is_empty()).then_some(0) };
        let count = block.count.unwrap_or(1) as usize;
        let suits = |node: &usize| match is_treated(node) {
            true => self.total(*node).is_none_or(|total| total >= count),
            false => {
                block.arrangement == Some(Arrangement::Balanced)
                    && self.total(*node).is_some_and(|total| total.is_multiple_of(count))
            }
        };
        self.lineage(innermost).find(suits).or(Some(innermost))
    }

    /// The animal or independent repeat that a treated well, or the like, draws its material from.
    pub fn source_of(&self, node: usize) -> Option<usize> {
        let source = self.lineage(node).rfind(|&outer| self.nodes[outer].kind.is_biological());
        source.filter(|_| self.nodes[node].kind.is_technical())
    }

    /// What must be answered before the experiment can be laid out.
    pub fn gaps(&self) -> Vec<String> {
        let Experiment { treatments, units, blocks, .. } = self.experiment;
        let mut gaps = Vec::new();
        gaps.extend(treatments.is_empty().then(|| "Which treatments or groups are compared?".into()));
        gaps.extend(
            units
                .is_empty()
                .then(|| "What gets the treatments, and what is measured: animals, plots, wells?".into()),
        );
        for (index, treatment) in treatments.iter().enumerate() {
            let name = &treatment.name;
            gaps.extend(
                (treatment.levels.len() < 2)
                    .then(|| format!("Which levels of {name} are compared? It needs at least two.")),
            );
            gaps.extend(
                (!units.is_empty() && self.treated(index).is_none())
                    .then(|| format!("To which unit is {name} applied?")),
            );
        }
        for node in self.nodes.iter().filter(|node| node.count.is_none() && !node.is_implied) {
            let is_stated = units.iter().any(|unit| unit.name == node.name && unit.per_treatment.is_some());
            gaps.extend(match node.parents[..] {
                _ if is_stated => None,
                [parent] => {
                    Some(format!("How many {} are in each {}?", plural(&node.name), self.nodes[parent].name))
                }
                _ => Some(format!("How many {} are there?", plural(&node.name))),
            });
        }
        let is_uncounted = |block: &&Nuisance| block.count.is_none() && block.is_planned();
        gaps.extend(
            blocks
                .iter()
                .filter(is_uncounted)
                .map(|block| format!("How many {} are there?", plural(&block.name))),
        );
        gaps
    }
}

impl Nuisance {
    /// Whether it is known beforehand which unit falls where.
    pub fn is_planned(&self) -> bool {
        self.arrangement.is_some_and(|it| it != Arrangement::Unplanned)
    }
}

fn invalid(unit: &str, cause: &str, fix: &str) -> Error {
    Fault::InvalidArgument.error(format!("The unit '{unit}' {cause}."), fix)
}
