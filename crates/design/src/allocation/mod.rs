//! One randomisation of an experiment: a row for each observation, with its units, blocks and treatments.

mod blocks;
mod incomplete;
mod treatments;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use yates_protocol::format;
use yates_stats::{Fault, Result};
use yates_table::{Column, Role, structure::Partition};

use crate::{Experiment, Structure, Terms, experiment::SAMPLE_ID};

pub const MOST_ROWS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Block,
    Unit,
    Treatment,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub part: Part,
    /// A treatment's are in the order that was declared. A unit's are unique in the whole experiment.
    pub levels: Vec<String>,
    pub codes: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct Allocation {
    /// The planned blocks, the declared units from the outside in, then the treatments. Going down the
    /// rows meets the treatments in random order, one block after another.
    pub variables: Vec<Variable>,
    pub terms: Terms,
}

/// For each node, which one of it each row lies in.
struct Grid<'s> {
    structure: &'s Structure<'s>,
    members: Vec<Vec<u32>>,
    /// For each treatment, each row's level. Empty until it is assigned.
    levels: Vec<Vec<u32>>,
}

impl Allocation {
    /// The experiment's own seed decides it.
    ///
    /// # Errors
    /// If the description has gaps, or the experiment is too large.
    pub fn of(experiment: &Experiment) -> Result<Self> {
        let structure = Structure::of(experiment)?;
        let mut grid = Grid::new(&structure)?;
        let mut random = ChaCha8Rng::seed_from_u64(experiment.seed.unwrap_or(0).into());
        for node in 0..structure.nodes.len() {
            treatments::assign(&mut grid, node, &mut random);
        }
        let mut variables = blocks::share_out(&grid, &mut random)?;
        let mut order: Vec<usize> = (0..grid.members[0].len()).collect();
        order.sort_by_key(|&row| variables.first().map(|block| block.codes[row]));
        for (node, codes) in structure.nodes.iter().zip(grid.members).filter(|(node, _)| !node.is_implied) {
            variables.push(Variable::numbered(&node.name, Part::Unit, codes));
        }
        for (treatment, codes) in experiment.treatments.iter().zip(grid.levels) {
            variables.push(Variable {
                name: treatment.name.clone(),
                part: Part::Treatment,
                levels: treatment.levels.clone(),
                codes,
            });
        }
        for variable in &mut variables {
            variable.codes = order.iter().map(|&row| variable.codes[row]).collect();
        }
        Ok(Self { variables, terms: structure.terms() })
    }

    pub fn n_rows(&self) -> usize {
        self.variables[0].codes.len()
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }

    /// The rows grouped by every combination of these variables.
    pub fn partition<'n>(&self, names: impl IntoIterator<Item = &'n String>) -> Partition {
        let variables = names.into_iter().filter_map(|name| self.variable(name));
        variables.fold(Partition::whole(self.n_rows()), |cells, variable| cells.cross(&variable.partition()))
    }

    /// An id for each row, and then every variable.
    pub fn columns(&self) -> Vec<Column> {
        let ids = Column::from_labels(SAMPLE_ID, numbered("S", self.n_rows()));
        [ids].into_iter().chain(self.variables.iter().map(Variable::column)).collect()
    }
}

impl Variable {
    /// With levels such as `mouse_01`, which no spreadsheet takes for a number or a date.
    pub fn numbered(name: &str, part: Part, codes: Vec<u32>) -> Self {
        let count = codes.iter().max().map_or(0, |&last| last as usize + 1);
        Self { name: name.into(), part, levels: numbered(&format!("{name}_"), count), codes }
    }

    pub fn partition(&self) -> Partition {
        Partition::from_keys(self.codes.iter().map(|&code| Some(code.into())))
    }

    pub fn label(&self, row: usize) -> &str {
        &self.levels[self.codes[row] as usize]
    }

    pub fn column(&self) -> Column {
        let column = Column::from_level_texts(&self.name, &self.levels, &self.codes);
        if self.part == Part::Unit { column } else { column.with_role(Role::Factor) }
    }
}

fn numbered(prefix: &str, count: usize) -> Vec<String> {
    let width = count.to_string().len();
    (1..=count).map(|number| format!("{prefix}{number:0width$}")).collect()
}

impl<'s> Grid<'s> {
    fn new(structure: &'s Structure<'s>) -> Result<Self> {
        let gaps = structure.gaps();
        let counts: Option<Vec<usize>> = structure.nodes.iter().map(|node| node.count).collect();
        let (Some(counts), Some(rows), true) = (counts, structure.n_rows(), gaps.is_empty()) else {
            return Err(Fault::InvalidArgument.error(
                format!("The experiment is not yet described in full. {}", gaps.join(" ")),
                "Answer that with define_experiment.",
            ));
        };
        if rows > MOST_ROWS {
            return Err(Fault::LimitExceeded.error(
                format!("The experiment has more than {} observations.", format::count(MOST_ROWS)),
                "Leave out the smallest unit, and record its mean.",
            ));
        }
        let members = (0..counts.len()).map(|node| {
            let digits: Vec<(usize, usize)> = structure
                .lineage(node)
                .map(|outer| (counts[outer + 1..].iter().product(), counts[outer]))
                .collect();
            let member = |row: usize| {
                digits.iter().fold(0, |number, &(stride, count)| number * count + row / stride % count)
            };
            (0..rows).map(|row| member(row) as u32).collect()
        });
        Ok(Self {
            structure,
            members: members.collect(),
            levels: vec![Vec::new(); structure.experiment.treatments.len()],
        })
    }

    /// The first row of each one of a node.
    fn first_rows(&self, node: usize) -> Vec<usize> {
        let mut first = vec![0; self.structure.total(node).unwrap_or(0)];
        self.members[node].iter().enumerate().rev().for_each(|(row, &member)| first[member as usize] = row);
        first
    }

    /// A number for the levels that a row has of these treatments, with the first the slowest.
    fn combination(&self, treatments: &[usize], row: usize) -> usize {
        let count = |index: usize| self.structure.experiment.treatments[index].levels.len();
        treatments.iter().fold(0, |number, &index| number * count(index) + self.levels[index][row] as usize)
    }

    fn for_rows(&self, node: usize, of_member: impl Fn(usize) -> usize) -> Vec<u32> {
        self.members[node].iter().map(|&member| of_member(member as usize) as u32).collect()
    }
}
