//! Things to be placed, with what tells them apart. Rows merge into wells, wells into strips, and
//! strips into the bundles that share a plate.

use yates_table::structure::Partition;

#[derive(Clone)]
pub(super) struct Grouping {
    pub name: String,
    pub of: Partition,
}

#[derive(Clone)]
pub(super) struct Items {
    pub treatments: Vec<Grouping>,
    /// Outermost first. Each holds several items.
    pub units: Vec<Grouping>,
    /// Items of different sessions never share a plate.
    pub sessions: Partition,
}

/// The groups of these items, in this order.
pub(super) fn at(partition: &Partition, items: &[u32]) -> Partition {
    numbered(items.iter().map(|&item| partition.codes()[item as usize] as usize))
}

pub(super) fn numbered(keys: impl Iterator<Item = usize>) -> Partition {
    Partition::from_keys(keys.map(|key| Some(key as u64)))
}

pub(super) fn crossed<'p>(start: Partition, others: impl IntoIterator<Item = &'p Grouping>) -> Partition {
    others.into_iter().fold(start, |cells, other| cells.cross(&other.of))
}

impl Items {
    pub fn len(&self) -> usize {
        self.sessions.codes().len()
    }

    /// An item for each group. What varies within a group is forgotten.
    pub fn merged(&self, groups: &Partition) -> Self {
        let firsts = groups.first_rows();
        let kept = |groupings: &[Grouping]| -> Vec<Grouping> {
            let constant = groupings.iter().filter(|it| groups.nests_in(&it.of));
            constant.map(|it| Grouping { name: it.name.clone(), of: at(&it.of, &firsts) }).collect()
        };
        let mut units = kept(&self.units);
        units.retain(|unit| unit.of.groups() < firsts.len());
        Self { treatments: kept(&self.treatments), units, sessions: at(&self.sessions, &firsts) }
    }

    pub fn combinations(&self) -> Partition {
        crossed(Partition::whole(self.len()), &self.treatments)
    }

    /// What to balance once the combinations are: each treatment by itself, and the units.
    pub fn margins(&self) -> impl Iterator<Item = &Partition> {
        self.treatments.iter().filter(|_| self.treatments.len() > 1).chain(&self.units).map(|it| &it.of)
    }
}
