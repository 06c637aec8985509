//! Sorts the columns that a question does not name: which of them group the rows, and which do not.
//! It reads no response, so an outcome cannot sway it.

use yates_table::{
    Column, Role, Subset, Table, Values,
    structure::{MOST_SETTINGS, Partition, could_group, is_regular},
    words,
};

use super::hint::Hint;
use crate::Result;

/// A column that is blank in more rows than this share is not part of the design.
const MOST_BLANKS: f64 = 0.1;
const MOST_GROUPS: usize = 6;

/// A column whose effect is asked about.
pub struct Treatment {
    pub name: String,
    pub partition: Partition,
    /// Whether it enters the model with a slope.
    pub is_amount: bool,
}

impl Treatment {
    pub fn new(column: &Column, subset: &Subset, is_amount: bool) -> Self {
        Self { name: column.name().into(), partition: subset.partition(column), is_amount }
    }

    /// False for a measured covariate, which has too many values to form groups.
    pub fn has_levels(&self) -> bool {
        !self.is_amount || self.partition.groups() <= MOST_SETTINGS
    }
}

/// A column whose rows are not independent of each other.
pub struct Group {
    pub name: String,
    pub partition: Partition,
    pub hint: Hint,
    /// Whether its labels are bare numbers, which people often start again in each treatment.
    pub is_numbered: bool,
    /// The treatments that do not vary within it. With none, it is a block.
    pub between: Vec<usize>,
}

impl Group {
    pub fn new(column: &Column, subset: &Subset, treatments: &[Treatment]) -> Self {
        let partition = subset.partition(column);
        let between =
            (0..treatments.len()).filter(|&index| partition.nests_in(&treatments[index].partition)).collect();
        Self {
            name: column.name().into(),
            partition,
            hint: Hint::of(column.name()),
            is_numbered: column.numbers().is_ok(),
            between,
        }
    }

    /// The treatments whose effect cannot be told from this group's, because each level of them has one group.
    pub fn confounded(&self, treatments: &[Treatment]) -> Vec<usize> {
        let is_saturated =
            |index: &usize| !treatments[*index].is_amount || treatments[*index].partition.groups() == 2;
        if let Some(index) = (0..treatments.len())
            .filter(is_saturated)
            .find(|&index| treatments[index].partition.nests_in(&self.partition))
        {
            return vec![index];
        }
        let between: Vec<usize> = self.between.iter().copied().filter(is_saturated).collect();
        let together = cells(between.iter().map(|&index| &treatments[index]), self.partition.codes().len());
        if together.nests_in(&self.partition) { between } else { Vec::new() }
    }
}

/// The combinations of levels that occur among so many `rows`.
pub fn cells<'a>(treatments: impl IntoIterator<Item = &'a Treatment>, rows: usize) -> Partition {
    treatments
        .into_iter()
        .filter(|treatment| treatment.has_levels())
        .fold(Partition::whole(rows), |cells, treatment| cells.cross(&treatment.partition))
}

#[derive(Default)]
pub struct Survey {
    pub groups: Vec<Group>,
    /// Other factors of the design, which are spread evenly over the treatments.
    pub settings: Vec<String>,
    /// Columns that are named like a grouping, but are too often blank to be used as one.
    pub patchy: Vec<String>,
}

/// The columns worth surveying: those not `named` that could group the rows.
pub fn candidates<'t>(table: &'t Table, named: &[&str]) -> Vec<&'t Column> {
    let is_candidate = |column: &&Column| {
        !named.contains(&column.name()) && Hint::of(column.name()) < Hint::Outcome && could_group(column)
    };
    table.columns().iter().filter(is_candidate).collect()
}

impl Survey {
    pub fn new(
        table: &Table,
        candidates: &[&Column],
        subset: &Subset,
        treatments: &[Treatment],
    ) -> Result<Self> {
        let (mut survey, cells) = (Self::default(), cells(treatments, subset.len()));
        for &column in candidates {
            let group = Group::new(column, subset, treatments);
            let sizes = group.partition.sizes();
            let filled: usize = sizes.iter().sum();
            let is_named = group.hint.is_unit() || column.role() == Role::Identifier;
            if (filled as f64) < (1.0 - MOST_BLANKS) * subset.len() as f64 {
                survey.patchy.extend((is_named && filled > 0).then_some(group.name));
                continue;
            }
            if sizes.len() < 2 || sizes.len() as f64 > filled as f64 * if is_named { 0.95 } else { 0.67 } {
                continue;
            }
            let confounded = group.confounded(treatments);
            let holds_labels = is_named || holds_labels(column);
            let is_serial = holds_labels && is_serial(column) && sizes.len() >= 5;
            let is_group = if !confounded.is_empty() {
                let treated =
                    table.columns_named(confounded.iter().map(|&index| treatments[index].name.as_str()))?;
                !is_another_name(column, &group, &treated)
            } else if !group.between.is_empty() {
                group.hint.may_group()
                    && holds_labels
                    && (is_named || group.hint != Hint::None || is_serial || is_regular(&sizes))
            } else {
                let is_planned = is_planned(&group.partition, &cells);
                let is_setting = !group.hint.may_group()
                    || !holds_labels
                    || group.hint == Hint::Occasion && !counts_from_one(column);
                if is_setting
                    && is_planned
                    && sizes.len() <= MOST_SETTINGS
                    && (group.hint != Hint::None || sizes.len() > 2)
                {
                    survey.settings.push(group.name.clone());
                }
                let is_text = matches!(column.values(), Values::Text(_));
                !is_setting
                    && (is_named
                        || group.hint != Hint::None
                        || sizes.len() > 2 && is_planned
                        || is_serial && is_text)
            };
            if is_group && !survey.groups.iter().any(|known| known.partition.same_as(&group.partition)) {
                survey.groups.push(group);
            }
        }
        survey.tell_times_from_blocks();
        survey.groups.sort_by_key(|group| (group.between.is_empty(), group.hint));
        survey.groups.truncate(MOST_GROUPS);
        Ok(survey)
    }

    /// A day on which the same individuals are measured again is a time, and not a block.
    fn tell_times_from_blocks(&mut self) {
        let is_time = |day: &Group| {
            let is_followed = |unit: &Group| {
                (unit.hint.is_individual() || !unit.between.is_empty())
                    && !unit.partition.nests_in(&day.partition)
            };
            day.hint == Hint::Occasion
                && day.between.is_empty()
                && day.partition.groups() <= MOST_SETTINGS
                && self.groups.iter().any(is_followed)
        };
        let times: Vec<String> =
            self.groups.iter().filter(|group| is_time(group)).map(|group| group.name.clone()).collect();
        self.groups.retain(|group| !times.contains(&group.name));
        self.settings.extend(times);
    }
}

/// Text, or whole numbers with few gaps, as when things are numbered in turn.
fn holds_labels(column: &Column) -> bool {
    let Ok(numbers) = column.numbers() else { return true };
    let (low, high) = crate::descriptive::range(numbers);
    low >= 1.0
        && numbers.iter().all(|number| number.is_nan() || number.fract() == 0.0)
        && high - low + 1.0 <= 1.25 * column.factor().n_levels() as f64
}

fn counts_from_one(column: &Column) -> bool {
    column
        .numbers()
        .map_or(true, |numbers| crate::descriptive::range(numbers).0 == 1.0 && holds_labels(column))
}

/// Whether the labels are serial numbers, such as `M01`, `M02`, and not words or a short scale of scores.
fn is_serial(column: &Column) -> bool {
    match column.values() {
        Values::Text(labels) => {
            labels.levels().iter().all(|label| label.contains(|letter: char| letter.is_ascii_digit()))
        }
        _ => column.factor().n_levels() > 10,
    }
}

/// Whether a column is laid out over the treatments too evenly to be an outcome or an accident.
fn is_planned(partition: &Partition, cells: &Partition) -> bool {
    let (sizes, both) = (partition.sizes(), partition.cross(cells));
    if !is_regular(&sizes) {
        return false;
    }
    // Pearson's chi-square, which chance alone would make about equal to its df.
    let (cell_sizes, rows) = (cells.sizes(), sizes.iter().sum::<usize>() as f64);
    let share = |members: &Vec<u32>| {
        let (level, cell) = (partition.codes()[members[0] as usize], cells.codes()[members[0] as usize]);
        (members.len() as f64).powi(2) / (sizes[level as usize] as f64 * cell_sizes[cell as usize] as f64)
    };
    let imbalance = rows * (both.members().iter().map(share).sum::<f64>() - 1.0);
    is_regular(&both.sizes()) || imbalance <= 0.25 * ((sizes.len() - 1) * (cell_sizes.len() - 1)) as f64
}

/// Whether a column that the treatments determine only describes them, as a drug's name or its dose does.
fn is_another_name(column: &Column, group: &Group, treatments: &[&Column]) -> bool {
    // Whatever lies above a block that the model has, the block already allows for.
    if treatments.iter().any(|treatment| Hint::of(treatment.name()).is_unit()) || !group.hint.may_group() {
        return true;
    }
    if group.hint != Hint::None {
        return false;
    }
    let Values::Text(labels) = column.values() else { return true };
    let spoken = |column: &Column| -> Vec<String> {
        column.factor().levels().iter().map(String::as_str).chain([column.name()]).flat_map(words).collect()
    };
    let own = spoken(column);
    let echoes = treatments
        .iter()
        .flat_map(|treatment| spoken(treatment))
        .any(|word| word.len() > 1 && word.parse::<f64>().is_err() && own.contains(&word));
    let is_yes_or_no = labels
        .levels()
        .iter()
        .all(|label| ["yes", "no", "true", "false"].contains(&label.to_lowercase().as_str()));
    echoes || is_yes_or_no || group.between.is_empty()
}
