use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Block, Category, Cell, TableView, format};
use yates_stats::{
    Interval,
    descriptive::{Moments, quantile},
    model::require_rows,
};
use yates_table::{Column, Factor, MISSING, Role, Subset, r, structure::Partition};

use crate::{
    arguments::{ColumnName, Confidence, require_distinct},
    error::{Error, Result},
    present::{r_code, tables, words},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

const MOST_LINES: usize = 20_000;

/// Describe columns, overall or for each group: n, mean, SD, SEM, confidence interval, median, quartiles
/// and range of numbers, and counts of labels. It tests nothing.
#[derive(Deserialize, JsonSchema)]
pub struct SummarizeData {
    /// The columns to describe. All measurements, if none is given.
    #[serde(default)]
    columns: Vec<ColumnName>,
    /// The columns whose levels make the groups.
    #[serde(default)]
    by: Vec<ColumnName>,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Serialize)]
pub struct Output {
    by: Vec<String>,
    groups: Vec<Summary>,
    counts: Vec<Count>,
    confidence: f64,
    #[serde(skip)]
    code: String,
}

#[derive(Serialize)]
struct Summary {
    column: String,
    group: String,
    n: usize,
    missing: usize,
    mean: f64,
    sd: f64,
    sem: f64,
    ci_low: f64,
    ci_high: f64,
    median: f64,
    q1: f64,
    q3: f64,
    min: f64,
    max: f64,
    /// Of any group of its column, since the whole less the other groups is that group.
    #[serde(skip)]
    is_few: bool,
    #[serde(skip)]
    shows_ranks: bool,
}

#[derive(Serialize)]
struct Count {
    column: String,
    group: String,
    /// `None` counts the missing cells.
    level: Option<String>,
    n: usize,
    /// Of the group's rows.
    share: f64,
    #[serde(skip)]
    is_few: bool,
}

impl Tool for SummarizeData {
    const NAME: &str = "summarize_data";
    const TITLE: &str = "Summary statistics";
    const GROUP: Group = Group::Prepare;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let table = &call.data.table;
        let by = table.columns_named(self.by.iter().map(|name| &**name))?;
        let mut columns = table.columns_named(self.columns.iter().map(|name| &**name))?;
        if columns.is_empty() {
            let is_free = |column: &&Column| !by.iter().any(|own| own.name() == column.name());
            let with_role = |role| {
                table
                    .columns()
                    .iter()
                    .filter(is_free)
                    .filter(|column| column.role() == role)
                    .collect::<Vec<_>>()
            };
            columns = Some(with_role(Role::Number))
                .filter(|found| !found.is_empty())
                .unwrap_or_else(|| with_role(Role::Factor));
        }
        if columns.is_empty() {
            return Err(Error::invalid("There is no column left to describe.", "Name one in 'columns'."));
        }
        require_distinct(by.iter().chain(&columns).copied())?;
        let subset = Subset::complete(table, by.iter().copied());
        require_rows(&subset, 1)?;
        require_lines(subset.cells(by.iter().copied()).groups().saturating_mul(columns.len()))?;
        call.account(&subset);
        let factors: Vec<_> = by.iter().map(|column| subset.factor(column)).collect();
        by.iter().zip(&factors).for_each(|(column, factor)| call.names_levels(column, factor));
        let groups = Factor::cross_all(factors.iter().map(|factor| &**factor)).map_or_else(
            || Factor::new(vec![0; subset.len()], vec!["All".into()]),
            |groups| groups.into_owned(),
        );

        let names = by.iter().map(|column| column.name().to_owned()).collect();
        let mut output = Output {
            by: names,
            groups: Vec::new(),
            counts: Vec::new(),
            confidence: self.confidence.0,
            code: String::new(),
        };
        let (labels, numbers): (Vec<&Column>, Vec<&Column>) = columns.iter().partition(|column| {
            column.role() == Role::Factor || matches!(column.values(), yates_table::Values::Text(_))
        });
        for column in &numbers {
            call.summarises(column);
            output.add_summaries(call, column, &subset.numbers(column)?, &groups)?;
        }
        for column in &labels {
            let factor = subset.factor(column);
            call.names_levels(column, &factor);
            output.add_counts(call, column, &factor, &groups)?;
        }
        if output.groups.iter().any(|summary| summary.n < 2) {
            call.warn("too_few_values", "A group with fewer than two values has no SD, SEM or interval.");
        }
        output.code = code(&by, &numbers, &labels, self.confidence.0);
        Ok(output)
    }
}

fn require_lines(lines: usize) -> Result<()> {
    if lines <= MOST_LINES {
        return Ok(());
    }
    let cause = format!("The summary would have over {} lines.", format::count(MOST_LINES));
    Err(Error::new(
        Category::LimitExceeded,
        cause,
        "Use fewer groups or columns, or aggregate with transform_data.",
    ))
}

impl Output {
    fn add_summaries(&mut self, call: &Call, column: &Column, values: &[f64], groups: &Factor) -> Result<()> {
        let mut parts = groups.split(values);
        parts.iter_mut().for_each(|values| values.retain(|value| !value.is_nan()));
        let is_few = parts.iter().any(|values| call.data.are_few(values));
        let shows_ranks = parts.iter().all(|values| call.data.shows_ranks(values.len()));
        for ((group, rows), mut values) in groups.levels().iter().zip(groups.counts()).zip(parts) {
            values.sort_unstable_by(f64::total_cmp);
            let moments = Moments::of(&values);
            let estimate = moments.estimate(self.confidence);
            let [min, q1, median, q3, max] =
                [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| quantile(&values, share));
            self.groups.push(Summary {
                column: column.name().into(),
                group: group.clone(),
                n: moments.n,
                missing: rows - moments.n,
                mean: moments.mean,
                sd: moments.sd(),
                sem: estimate.std_error,
                ci_low: estimate.ci_low,
                ci_high: estimate.ci_high,
                median,
                q1,
                q3,
                min,
                max,
                is_few,
                shows_ranks,
            });
        }
        Ok(())
    }

    fn add_counts(&mut self, call: &Call, column: &Column, factor: &Factor, groups: &Factor) -> Result<()> {
        let pair = |row: usize| (groups.codes()[row], factor.codes()[row]);
        let keys = (0..factor.codes().len())
            .map(pair)
            .map(|(group, level)| Some(u64::from(group) << 32 | u64::from(level)));
        let cells = Partition::from_keys(keys);
        require_lines(self.counts.len() + cells.groups())?;
        let mut cells: Vec<_> =
            cells.first_rows().into_iter().map(|row| pair(row as usize)).zip(cells.sizes()).collect();
        cells.sort_unstable();
        let sizes = groups.counts();
        self.counts.extend(cells.into_iter().map(|((group, level), n)| Count {
            column: column.name().into(),
            group: groups.levels()[group as usize].clone(),
            level: (level != MISSING).then(|| factor.levels()[level as usize].clone()),
            n,
            share: n as f64 / sizes[group as usize] as f64,
            is_few: call.data.is_few(sizes[group as usize]),
        }));
        Ok(())
    }
}

fn code(by: &[&Column], numbers: &[&Column], labels: &[&Column], confidence: f64) -> String {
    let names = |columns: &[&Column]| r::strings(columns.iter().map(|column| column.name()));
    let group = if by.is_empty() {
        r#"rep("All", nrow(d))"#.into()
    } else {
        format!(r#"interaction(d[{}], sep = ", ", drop = TRUE, lex.order = TRUE)"#, names(by))
    };
    let mut code = format!("{}group <- {group}\n", r_code::complete_rows(by.iter().copied()));
    if !numbers.is_empty() {
        code += &format!(
            "describe <- function(all) {{\n  x <- all[!is.na(all)]\n  sem <- sd(x) / sqrt(length(x))\n  \
             half <- if (length(x) > 1) qt((1 + {confidence}) / 2, length(x) - 1) * sem else NA\n  \
             c(n = length(x), missing = sum(is.na(all)), mean = mean(x), sd = sd(x), sem = sem, ci_low = mean(x) - half, ci_high = mean(x) + half,\n    \
             setNames(quantile(x, c(0.5, 0.25, 0.75, 0, 1)), c(\"median\", \"q1\", \"q3\", \"min\", \"max\")))\n}}\n\
             (groups <- lapply(d[{}], function(x) t(sapply(split(x, group), describe))))\n",
            names(numbers)
        );
    }
    if !labels.is_empty() {
        code += &format!(
            "(counts <- lapply(d[{}], function(x) table(group, x, useNA = \"ifany\")))\n",
            names(labels)
        );
    }
    code
}

impl Summary {
    fn interval(&self) -> Interval {
        Interval { estimate: self.mean, ci_low: self.ci_low, ci_high: self.ci_high }
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        const MOST_TOLD: usize = 4;
        let place = |group: &str| {
            if self.by.is_empty() { String::new() } else { format!(" for {} {group}", self.by.join(", ")) }
        };
        let means = self.groups.iter().filter(|summary| summary.n > 0 && !summary.is_few).map(|summary| {
            let mean = words::with_interval(summary.interval(), self.confidence);
            format!(
                "The mean of {}{} is {mean}, from {}.",
                summary.column,
                place(&summary.group),
                format::counted(summary.n, "row")
            )
        });
        let shares = self.counts.iter().filter(|count| !count.is_few).map(|count| {
            let (level, rows) =
                (count.level.as_deref().unwrap_or("missing"), format::counted(count.n, "row"));
            format!(
                "In {rows} ({}){}, {} is {level}.",
                format::percent(count.share),
                place(&count.group),
                count.column
            )
        });
        let mut sentences: Vec<String> = means.chain(shares).take(MOST_TOLD).collect();
        let lines = self.groups.len() + self.counts.len();
        if sentences.len() < lines {
            sentences.push(format!("The full summary has {}.", format::counted(lines, "line")));
        }
        let caveat = "SEM and intervals take every row as independent. If rows share an animal, plate or batch, \
                      aggregate them first, or use analyze.";
        Ok(Reading {
            summary: sentences.join(" "),
            facts: self.groups.iter().take(1).map(|_| caveat.into()).collect(),
            next_steps: vec!["To see the data use plot_data, and to compare groups use analyze.".into()],
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let (by, interval) = (self.by.join(", "), words::interval_name(self.confidence));
        let group = |label: &str| if self.by.is_empty() { Cell::Empty } else { Cell::text(label) };
        let summaries = self.groups.iter().map(|it| {
            let named =
                [Cell::text(&it.column), group(&it.group), Cell::Count(it.n), Cell::Count(it.missing)];
            let spread = [it.sd, it.sem].map(Cell::number);
            let ranks =
                [it.median, it.q1, it.q3, it.min, it.max].map(|value| Cell::measured(value, it.sd / 10.0));
            [&named[..], &tables::interval_cells(it.interval()), &spread, &ranks].concat()
        });
        let heads = [
            "Column", &by, "n", "Missing", "Mean", &interval, "SD", "SEM", "Median", "Q1", "Q3", "Min", "Max",
        ];
        let counts = self.counts.iter().map(|it| {
            let level = Cell::text(it.level.as_deref().unwrap_or("(missing)"));
            vec![
                Cell::text(&it.column),
                group(&it.group),
                level,
                Cell::Count(it.n),
                Cell::Text(format::percent(it.share)),
            ]
        });
        let each_column = self.groups.chunk_by(|a, b| a.column == b.column).map(|groups| &groups[0]);
        let numbers = each_column
            .filter(|it| !it.shows_ranks)
            .fold(TableView::new("Numbers", &heads, summaries), |table, it| {
                table.withholding(&heads[8..], Some(&it.column))
            });
        let views = [
            (numbers, self.groups.iter().any(|it| it.is_few)),
            (
                TableView::new("Labels", &["Column", &by, "Level", "n", "Share"], counts),
                self.counts.iter().any(|it| it.is_few),
            ),
        ];
        let views = views.into_iter().filter(|(view, _)| !view.rows.is_empty());
        let views = views.map(|(view, has_few)| if has_few { view } else { view.aggregate() });
        Ok(views.map(tables::without_empty_columns).map(Block::Table).collect())
    }

    fn r_code(&self) -> Option<String> {
        Some(self.code.clone())
    }
}
