//! The analysis of variance before there are data: its strata, its sources and their degrees of freedom.

use serde::Serialize;
use yates_stats::Result;
use yates_table::structure::Partition;

use crate::{Allocation, Experiment, MOST_ROWS, Structure};

pub const RESIDUAL: &str = "Residual";

#[derive(Clone, Debug)]
pub struct Skeleton {
    /// Coarsest first. The last is the observations themselves.
    pub strata: Vec<Stratum>,
}

#[derive(Clone, Debug)]
pub struct Stratum {
    pub name: String,
    /// How many there are of it.
    pub size: usize,
    /// The treatment terms that are tested here, with their df.
    pub terms: Vec<(String, usize)>,
    pub residual_df: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Source {
    pub stratum: String,
    pub source: String,
    pub df: usize,
}

impl Skeleton {
    /// # Errors
    /// As [`Allocation::of`], except that any number of the smallest unit will do.
    pub fn of(experiment: &Experiment) -> Result<Self> {
        let structure = Structure::of(experiment)?;
        let rows = structure.n_rows().unwrap_or(0);
        let mut smaller = experiment.clone();
        // Readings inside a unit add only residual df, so two of them show as much as thousands.
        let readings = structure
            .nodes
            .last()
            .filter(|node| rows > MOST_ROWS && node.treatments.is_empty() && node.parents.len() == 1);
        smaller
            .units
            .iter_mut()
            .filter(|unit| readings.is_some_and(|node| node.name == unit.name))
            .for_each(|unit| unit.count = Some(2));
        let allocation = Allocation::of(&smaller)?;
        let mut skeleton = Self::laid_out(&allocation, &structure.observation());
        if let Some(last) = skeleton.strata.last_mut() {
            last.residual_df += rows - last.size;
            last.size = rows;
        }
        Ok(skeleton)
    }

    /// Counts down a Hasse diagram (Bailey 2008): each factor has the df that no coarser one has taken.
    fn laid_out(allocation: &Allocation, observation: &str) -> Self {
        let terms = &allocation.terms;
        let blocks =
            terms.fixed_blocks.iter().map(std::slice::from_ref).chain(terms.strata.iter().map(Vec::as_slice));
        let mut factors: Vec<(String, Partition)> =
            blocks.map(|names| (names.join(":"), allocation.partition(names))).collect();
        factors.push((observation.into(), Partition::from_keys((0..allocation.n_rows() as u64).map(Some))));
        factors.sort_by_key(|(_, partition)| partition.groups());
        let mut subsets: Vec<usize> = (1..1 << terms.factors.len()).collect();
        subsets.sort_by_key(|subset| subset.count_ones());
        let names = |subset: usize| {
            terms
                .factors
                .iter()
                .enumerate()
                .filter(move |(index, _)| subset >> index & 1 == 1)
                .map(|(_, name)| name)
        };
        let cells: Vec<Partition> =
            subsets.iter().map(|&subset| allocation.partition(names(subset))).collect();

        // For each stratum so far: its partition, its df, and the df of each term within it.
        let mut done: Vec<(&Partition, usize, Vec<usize>)> = Vec::new();
        let mut strata = Vec::new();
        for (name, partition) in &factors {
            let coarser: Vec<_> = done.iter().filter(|(outer, ..)| partition.nests_in(outer)).collect();
            let df = (partition.groups() - 1).saturating_sub(coarser.iter().map(|(_, df, _)| df).sum());
            let mut own: Vec<usize> = Vec::new();
            for (&subset, cells) in subsets.iter().zip(&cells) {
                let marginal = |dfs: &[usize]| -> usize {
                    subsets.iter().zip(dfs).filter(|(other, _)| *other & !subset == 0).map(|(_, df)| df).sum()
                };
                let taken = marginal(&own) + coarser.iter().map(|(.., dfs)| marginal(dfs)).sum::<usize>();
                let left = df - own.iter().sum::<usize>();
                own.push((cells.linked_sets(partition) - 1).saturating_sub(taken).min(left));
            }
            let label = |subset: usize| names(subset).map(String::as_str).collect::<Vec<_>>().join(":");
            let tested =
                subsets.iter().zip(&own).filter(|(_, df)| **df > 0).map(|(&subset, &df)| (label(subset), df));
            let residual_df = df - own.iter().sum::<usize>();
            strata.push(Stratum {
                name: name.clone(),
                size: partition.groups(),
                terms: tested.collect(),
                residual_df,
            });
            done.push((partition, df, own));
        }
        let rows = allocation.n_rows();
        strata.retain(|stratum| {
            stratum.residual_df > 0
                || !stratum.terms.is_empty()
                || stratum.size == rows && stratum.name == observation
        });
        Self { strata }
    }

    /// The coarsest stratum that holds any of a term's df.
    pub fn stratum_of(&self, term: &str) -> Option<&Stratum> {
        self.strata.iter().find(|stratum| stratum.terms.iter().any(|(name, _)| name == term))
    }

    pub fn sources(&self) -> Vec<Source> {
        let of_stratum = |stratum: &Stratum| {
            let sources = stratum.terms.iter().cloned().chain([(RESIDUAL.into(), stratum.residual_df)]);
            sources
                .map(|(source, df)| Source { stratum: stratum.name.clone(), source, df })
                .collect::<Vec<_>>()
        };
        self.strata.iter().flat_map(of_stratum).collect()
    }
}

impl Structure<'_> {
    /// What one row is: the unit that holds nothing, or the crossing of several such.
    pub fn observation(&self) -> String {
        let is_innermost = |index: &usize| self.nodes.iter().all(|node| !node.parents.contains(index));
        (0..self.nodes.len())
            .filter(is_innermost)
            .map(|index| self.nodes[index].name.as_str())
            .collect::<Vec<_>>()
            .join(":")
    }
}
