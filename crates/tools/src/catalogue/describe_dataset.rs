use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Block, Cell, TableView, format};
use yates_stats::descriptive::Moments;
use yates_table::{
    Column, Role, Subset, Values,
    structure::{self, Partition},
};

use crate::{
    dataset::{Dataset, MOST_LISTED_LEVELS},
    error::Result,
    privacy::{FEWEST_SUMMARISED, has_public_levels},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// Pairs of groupings are compared, so the work grows with the square of this.
const MOST_GROUPINGS: usize = 12;
const MOST_SHOWN: usize = 12;

/// Profile a table: each column's type, missing values and levels, which columns nest in or cross
/// which, and whether rows repeat within groups. Do this before choosing an analysis.
#[derive(Deserialize, JsonSchema)]
pub struct DescribeDataset {}

#[derive(Serialize)]
pub struct Output {
    n_rows: usize,
    n_columns: usize,
    columns: Vec<Profile>,
    structure: Structure,
    /// What the reader set aside or decided.
    notes: Vec<String>,
    #[serde(skip)]
    data: Arc<Dataset>,
}

#[derive(Serialize)]
struct Profile {
    name: String,
    #[serde(rename = "type")]
    kind: &'static str,
    role: &'static str,
    missing: usize,
    distinct: usize,
    min: Option<f64>,
    max: Option<f64>,
    mean: Option<f64>,
    sd: Option<f64>,
    median: Option<f64>,
    /// Of a factor, or the settings of a number, if they are few.
    levels: Option<Vec<String>>,
    #[serde(skip)]
    is_private: bool,
}

#[derive(Serialize)]
struct Structure {
    /// The columns within whose levels rows repeat.
    groups: Vec<Grouping>,
    relations: Vec<Relation>,
}

#[derive(Serialize)]
struct Grouping {
    column: String,
    levels: usize,
    min_rows: usize,
    max_rows: usize,
}

#[derive(Serialize)]
struct Relation {
    column: String,
    /// `nested_in`, `same_as`, `crossed_with` or `partly_crossed_with`.
    relation: &'static str,
    other: String,
}

impl Tool for DescribeDataset {
    const NAME: &str = "describe_dataset";
    const TITLE: &str = "Describe the table";
    const GROUP: Group = Group::Start;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let table = &call.data.table;
        call.account(&Subset::complete(table, []));
        let (mut columns, mut groupings) = (Vec::new(), Vec::new());
        for (index, column) in table.columns().iter().enumerate() {
            call.progress
                .check("Profiling the columns", Some(index as f64 / table.columns().len() as f64))?;
            let mut profile = Profile::of(column);
            let filled = table.n_rows() - column.missing();
            if let Values::Mixed { strays, .. } = column.values() {
                let cells = format::counted(strays.len(), "cell");
                call.warn("text_in_numbers", format!("'{}' holds numbers, but also {cells} of text. It cannot be analysed until each is given a number or left empty.", column.name()));
            }
            if profile.distinct > 1
                && profile.distinct < filled
                && (column.role() != Role::Number || 2 * profile.distinct <= filled)
                && structure::could_group(column)
            {
                let factor = column.factor();
                // Whole-number measurements repeat too, but not evenly.
                if column.role() != Role::Number || structure::is_regular(&factor.counts()) {
                    let is_listed = factor.n_levels() <= MOST_LISTED_LEVELS
                        && has_public_levels(column, factor.n_levels(), filled);
                    profile.levels = is_listed.then(|| factor.levels().to_vec());
                    groupings.extend(
                        (groupings.len() < MOST_GROUPINGS)
                            .then(|| (column.name(), Partition::from(&*factor))),
                    );
                }
            } else if column.role() == Role::Factor
                && profile.distinct <= MOST_LISTED_LEVELS
                && has_public_levels(column, profile.distinct, filled)
            {
                profile.levels = Some(column.factor().levels().to_vec());
            }
            columns.push(profile);
        }
        let (notes, data) = (call.data.notes.clone(), call.data.clone());
        Ok(Output {
            n_rows: table.n_rows(),
            n_columns: columns.len(),
            columns,
            structure: Structure::of(&groupings),
            notes,
            data,
        })
    }
}

impl Profile {
    fn of(column: &Column) -> Self {
        let mut sorted: Vec<f64> =
            column.numbers().unwrap_or_default().iter().copied().filter(|number| !number.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let moments = (!sorted.is_empty()).then(|| Moments::of(&sorted));
        Self {
            name: column.name().into(),
            kind: column.type_name(),
            role: column.role().name(),
            missing: column.missing(),
            distinct: if let Values::Numbers(_) = column.values() {
                sorted.chunk_by(|a, b| a == b).count()
            } else {
                column.factor().n_levels()
            },
            min: sorted.first().copied(),
            max: sorted.last().copied(),
            mean: moments.map(|moments| moments.mean),
            sd: moments.map(|moments| moments.sd()),
            median: moments.map(|moments| sorted[(moments.n - 1) / 2].midpoint(sorted[moments.n / 2])),
            levels: None,
            is_private: column.is_private(),
        }
    }

    fn cells(&self) -> Vec<Cell> {
        let values = match (&self.levels, self.min.zip(self.max)) {
            _ if self.is_private => String::new(),
            (Some(levels), _) if levels.len() > MOST_SHOWN => {
                format!("{}, and {} more", levels[..MOST_SHOWN].join(", "), levels.len() - MOST_SHOWN)
            }
            (Some(levels), _) => levels.join(", "),
            (None, Some((min, max))) => format!("{} to {}", format::number(min), format::number(max)),
            (None, None) => String::new(),
        };
        let summary = |value: Option<f64>| Cell::number(value.filter(|_| self.role == Role::Number.name()));
        let role =
            if self.kind == "mixed" { "number, with text".into() } else { self.role.replace('_', " ") };
        vec![
            Cell::text(&self.name),
            Cell::Text(role),
            Cell::Count(self.missing),
            Cell::Count(self.distinct),
            Cell::Text(values),
            summary(self.mean),
            summary(self.sd),
        ]
    }
}

impl Structure {
    fn of(groupings: &[(&str, Partition)]) -> Self {
        let mut structure = Self { groups: Vec::new(), relations: Vec::new() };
        for (index, &(name, ref partition)) in groupings.iter().enumerate() {
            let sizes = partition.sizes();
            let (min_rows, max_rows) =
                (sizes.iter().copied().min().unwrap_or(0), sizes.iter().copied().max().unwrap_or(0));
            structure.groups.push(Grouping {
                column: name.into(),
                levels: partition.groups(),
                min_rows,
                max_rows,
            });
            for &(later, ref other) in &groupings[index + 1..] {
                let (column, relation, other) = match structure::Relation::between(partition, other) {
                    structure::Relation::Same => (name, "same_as", later),
                    structure::Relation::Nested => (name, "nested_in", later),
                    structure::Relation::Contains => (later, "nested_in", name),
                    structure::Relation::Crossed => (name, "crossed_with", later),
                    structure::Relation::PartlyCrossed => (name, "partly_crossed_with", later),
                };
                structure.relations.push(Relation { column: column.into(), relation, other: other.into() });
            }
        }
        structure
    }

    fn related(&self, column: &str, relation: &str) -> Vec<&str> {
        let is_mutual = relation != "nested_in";
        let pairs = self.relations.iter().filter(|pair| pair.relation == relation);
        pairs
            .filter_map(|pair| {
                if pair.column == column {
                    Some(&*pair.other)
                } else {
                    (is_mutual && pair.other == column).then_some(&*pair.column)
                }
            })
            .collect()
    }
}

impl Grouping {
    fn rows_each(&self) -> String {
        let [least, most] = [self.min_rows, self.max_rows].map(format::count);
        if least == most { least } else { format!("{least} to {most}") }
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let Structure { groups, relations } = &self.structure;
        let gappy = self.columns.iter().filter(|column| column.missing > 0);
        let gaps = format::list(
            gappy
                .take(MOST_SHOWN)
                .map(|column| format!("{} in {}", format::count(column.missing), column.name)),
        );
        let gaps =
            if gaps.is_empty() { "No cell is missing.".into() } else { format!("Missing cells: {gaps}.") };
        let mut reading = Reading {
            summary: format!(
                "The table has {} and {}. {gaps}",
                format::counted(self.n_rows, "row"),
                format::counted(self.n_columns, "column")
            ),
            ..Reading::default()
        };
        if !groups.is_empty() {
            let each = groups.iter().map(|group| {
                format!(
                    "{} ({} levels of {} rows)",
                    group.column,
                    format::count(group.levels),
                    group.rows_each()
                )
            });
            reading.summary += &format!(" Rows repeat within {}.", format::list(each));
        }
        for Relation { column, relation, other } in relations {
            reading.facts.extend(match *relation {
                "nested_in" => Some(format!("{column} is nested in {other}: each {column} has one {other}, so a comparison of {other} rests on the number of levels of {column}, not of rows.")),
                "same_as" => Some(format!("{column} and {other} group the rows in the same way, so their effects cannot be told apart.")),
                _ => None,
            });
        }
        if !relations.is_empty() && relations.iter().all(|pair| pair.relation == "crossed_with") {
            reading.facts.push(format!(
                "{} are crossed: every level of each occurs with every level of the others.",
                format::list(groups.iter().map(|group| &group.column))
            ));
        }
        if groups.len() > 1 {
            let advice = "Rows that share a batch, plate, animal or subject are not independent: use analyze, which allows for them, or fit_mixed_model with that column as the group.";
            reading.next_steps.push(advice.into());
        }
        Ok(reading)
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let columns = TableView::new(
            "Columns",
            &["Column", "Role", "Missing", "Distinct", "Values", "Mean", "SD"],
            self.columns.iter().map(Profile::cells),
        );
        let columns = self.columns.iter().filter(|it| it.min.is_some()).fold(columns, |table, it| {
            match self.n_rows - it.missing {
                // Two different values follow from their mean and SD.
                rows if rows < FEWEST_SUMMARISED
                    || self.data.is_few(rows) && it.distinct < FEWEST_SUMMARISED =>
                {
                    table.withholding(&["Values", "Mean", "SD"], Some(&it.name))
                }
                rows if it.levels.is_none() && !self.data.shows_ranks(rows) => {
                    table.withholding(&["Values"], Some(&it.name))
                }
                _ => table,
            }
        });
        let groups = self.structure.groups.iter().map(|group| {
            let related =
                |relation: &str| Cell::Text(self.structure.related(&group.column, relation).join(", "));
            vec![
                Cell::text(&group.column),
                Cell::Count(group.levels),
                Cell::Text(group.rows_each()),
                related("nested_in"),
                related("crossed_with"),
            ]
        });
        let groups = TableView::new(
            "Groups of rows",
            &["Column", "Levels", "Rows each", "Nested in", "Crossed with"],
            groups,
        );
        let strays = self.data.table.columns().iter().flat_map(|column| {
            let cells =
                if let Values::Mixed { strays, .. } = column.values() { strays.as_slice() } else { &[] };
            cells.iter().take(MOST_LISTED_LEVELS).map(|cell| {
                vec![Cell::text(column.name()), Cell::Count(cell.row + 1), Cell::text(&cell.text)]
            })
        });
        let strays = TableView::new("Text in columns of numbers", &["Column", "Row", "Text"], strays);
        Ok([columns.aggregate(), groups.aggregate(), strays]
            .into_iter()
            .filter(|table| !table.rows.is_empty())
            .map(Block::Table)
            .collect())
    }

    fn r_code(&self) -> Option<String> {
        let code = "dim(d)\n\
                    sapply(d, function(x) c(missing = sum(is.na(x)), distinct = length(unique(na.omit(x)))))\n\
                    profile <- function(x) c(min = min(x), max = max(x), mean = mean(x), sd = sd(x), median = median(x))\n\
                    sapply(Filter(is.numeric, d), function(x) profile(na.omit(x)))";
        Some(code.into())
    }
}
