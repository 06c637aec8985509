//! Sorts the columns that a question does not name: which of them group the rows, and which do not.
//! It reads no response, so an outcome cannot sway it.

use yates_table::{
    Column, Role, Subset, Table, Values,
    structure::{MOST_SETTINGS, Partition, could_group, is_regular},
    words,
};

use super::{Doubt, hint::Hint};
use crate::{Result, descriptive::Moments, distributions::chi_square};

/// A column that is blank in more rows than this share is not part of the design.
const MOST_BLANKS: f64 = 0.1;
const MOST_GROUPS: usize = 6;
/// A column of more numbers than this, whose name says nothing, is taken as tags and not as doses.
const MOST_UNNAMED_SETTINGS: usize = 12;

/// A column whose effect is asked about.
pub struct Treatment {
    pub name: String,
    pub partition: Partition,
    /// Whether it enters the model with a slope.
    pub is_amount: bool,
    pub hint: Hint,
}

impl Treatment {
    pub fn new(column: &Column, subset: &Subset, is_amount: bool) -> Self {
        Self {
            name: column.name().into(),
            partition: subset.partition(column),
            is_amount,
            hint: Hint::of_column(column),
        }
    }

    /// Whether it has a slope though its numbers, 1, 2, 3 and so on, may only name its levels.
    pub fn may_be_coded(&self, column: &Column) -> bool {
        self.is_amount
            && !matches!(self.hint, Hint::Time | Hint::Occasion)
            && (3..=MOST_UNNAMED_SETTINGS).contains(&self.partition.groups())
            && counts_from_one(column)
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
    /// Whether the user named it, and so says that the same label is the same thing.
    pub is_given: bool,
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
            hint: Hint::of_column(column),
            is_numbered: column.numbers().is_ok(),
            is_given: false,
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
    pub doubts: Vec<Doubt>,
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
        let mut uneven_times = Vec::new();
        for &column in candidates {
            let group = Group::new(column, subset, treatments);
            let sizes = group.partition.sizes();
            let filled: usize = sizes.iter().sum();
            let is_named = group.hint.is_unit() || column.role() == Role::Identifier;
            if (filled as f64) < (1.0 - MOST_BLANKS) * subset.len() as f64 {
                survey.doubts.extend((is_named && filled > 0).then_some(Doubt::Patchy(group.name)));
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
                if let (Hint::Trait, [treatment]) = (group.hint, &treated[..])
                    && group.between.contains(&confounded[0])
                    && !echoes(column, &treated)
                {
                    survey.doubts.push(Doubt::Entangled {
                        column: group.name.clone(),
                        factor: treatment.name().into(),
                    });
                }
                !is_another_name(column, &group, &treated)
            } else if !group.between.is_empty() {
                // An outcome that parts the treatments completely would still have some values only once.
                let all_repeat = sizes.len() >= 5 && sizes.iter().all(|&size| size > 1);
                let looks_like_units =
                    is_named || group.hint != Hint::None || is_serial || is_regular(&sizes);
                group.hint.may_group() && (all_repeat || holds_labels && looks_like_units)
            } else {
                let is_planned = is_planned(&group.partition, &cells)
                    && (group.hint != Hint::None || is_too_even_for_chance(&group.partition, &cells))
                    || never_meets_twice(&group.partition, &cells);
                let is_setting = !group.hint.may_group()
                    || !holds_labels && sizes.len() <= MOST_UNNAMED_SETTINGS
                    || group.hint == Hint::Occasion && !counts_from_one(column);
                if is_setting
                    && is_planned
                    && sizes.len() <= MOST_SETTINGS
                    && (group.hint != Hint::None || sizes.len() > 2)
                {
                    survey.settings.push(group.name.clone());
                } else if group.hint == Hint::Time && sizes.len() <= MOST_SETTINGS {
                    uneven_times.push(group);
                    continue;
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
        // The periods of a crossover are planned within each subject, even if its sequences differ in size.
        uneven_times.retain(|time| {
            survey.groups.iter().any(|unit| never_meets_twice(&time.partition, &unit.partition))
        });
        survey.settings.extend(uneven_times.into_iter().map(|time| time.name));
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

/// Whether the levels that occur in each cell do so more equally than an outcome's would. With many rows,
/// a score whose values are all about as common passes for regular.
fn is_too_even_for_chance(partition: &Partition, cells: &Partition) -> bool {
    let mut counts = vec![Vec::new(); cells.groups()];
    for rows in partition.cross(cells).members() {
        counts[cells.codes()[rows[0] as usize] as usize].push(rows.len() as f64);
    }
    let spreads: Vec<Moments> =
        counts.iter().filter(|counts| !counts.is_empty()).map(|counts| Moments::of(counts)).collect();
    let pearson: f64 = spreads.iter().map(|spread| spread.squares / spread.mean).sum();
    let df: usize = spreads.iter().map(|spread| spread.n - 1).sum();
    pearson == 0.0 || chi_square::cdf(pearson, df as f64) < 0.01
}

/// Whether no two rows share both groups, where chance would have made several do so.
fn never_meets_twice(first: &Partition, second: &Partition) -> bool {
    let pairs = |size: usize| size as f64 * (size as f64 - 1.0) / 2.0;
    let [in_first, in_second] =
        [first, second].map(|partition| partition.sizes().into_iter().map(pairs).sum::<f64>());
    let by_chance = in_first * in_second / pairs(first.codes().len());
    by_chance >= 4.0 && !first.cross(second).repeats()
}

/// Whether a column shares a word with the treatments, in its name or its levels.
fn echoes(column: &Column, treatments: &[&Column]) -> bool {
    let spoken = |column: &Column| -> Vec<String> {
        column.factor().levels().iter().map(String::as_str).chain([column.name()]).flat_map(words).collect()
    };
    let own = spoken(column);
    treatments
        .iter()
        .flat_map(|treatment| spoken(treatment))
        .any(|word| word.len() > 1 && word.parse::<f64>().is_err() && own.contains(&word))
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
    let is_yes_or_no = labels
        .levels()
        .iter()
        .all(|label| ["yes", "no", "true", "false"].contains(&label.to_lowercase().as_str()));
    echoes(column, treatments) || is_yes_or_no || group.between.is_empty()
}
