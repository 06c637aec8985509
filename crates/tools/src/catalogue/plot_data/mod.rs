mod binned;
mod grouped;
mod r;

use std::{borrow::Cow, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Block, Category, Cell, Figure, TableView, format};
use yates_stats::{
    model::require_rows,
    study::{self, Dependence},
};
use yates_table::{Column, Factor, Role, Subset, structure::Partition};

use crate::{
    arguments::{ColumnName, Confidence, NumberColumn, require_distinct},
    dataset::Dataset,
    error::{Error, Result},
    present::{
        figures::{MOST_CATEGORIES, MOST_SERIES},
        tables, words,
    },
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

const MOST_FACETS: usize = 24;

/// Draw the data: points with means and intervals, box plots, a histogram, a scatter plot,
/// an interaction plot or bars of counts. It tests nothing.
#[derive(Deserialize, JsonSchema)]
pub struct PlotData {
    /// If none is given, the columns decide.
    kind: Option<Kind>,
    /// The groups, or the numbers along the bottom.
    x: Option<ColumnName>,
    /// The measurement.
    y: Option<NumberColumn>,
    /// A column whose levels get a colour each.
    #[schemars(extend("x-label" = "Colour"))]
    color: Option<ColumnName>,
    /// A column whose levels get a figure each.
    facet: Option<ColumnName>,
    /// The experimental unit, such as the animal, if several rows measure each one. Means, intervals and
    /// boxes then rest on the units.
    unit: Option<ColumnName>,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Points,
    Box,
    Histogram,
    Scatter,
    Interaction,
    Bar,
}

#[derive(Serialize)]
pub struct Output {
    kind: Kind,
    /// What is drawn for each group, unless the figure is a histogram or a scatter plot.
    groups: Vec<grouped::Summary>,
    #[serde(skip)]
    figures: Vec<Figure>,
    #[serde(skip)]
    summary: String,
    #[serde(skip)]
    confidence: f64,
    #[serde(skip)]
    code: String,
    #[serde(skip)]
    data: Arc<Dataset>,
}

/// The columns in their parts, and the rows that have them all.
struct Plan<'t> {
    kind: Kind,
    x: Option<&'t Column>,
    y: Option<&'t Column>,
    color: Option<&'t Column>,
    facet: Option<&'t Column>,
    unit: Option<&'t Column>,
    subset: Subset,
    confidence: f64,
}

impl<'t> Plan<'t> {
    fn new(arguments: &PlotData, call: &Call<'t>) -> Result<Self> {
        let find = |name: Option<&str>| name.map(|name| call.column(name)).transpose();
        let (mut x, mut y) = (find(arguments.x.as_deref())?, find(arguments.y.as_deref())?);
        let (color, facet, unit) = (
            find(arguments.color.as_deref())?,
            find(arguments.facet.as_deref())?,
            find(arguments.unit.as_deref())?,
        );
        let is_amount = |column: &Column| column.role() == Role::Number;
        let kind = arguments.kind.unwrap_or(match (x, y) {
            (Some(x), Some(_)) if is_amount(x) && unit.is_none() => Kind::Scatter,
            (Some(_), Some(_)) => Kind::Points,
            (Some(x), None) if !is_amount(x) => Kind::Bar,
            _ => Kind::Histogram,
        });
        if kind == Kind::Histogram && x.is_none() {
            x = y.take();
        }
        let (fits, needs) = match kind {
            Kind::Points | Kind::Box => (y.is_some(), "'y', and usually 'x'"),
            Kind::Interaction => (x.and(y).and(color).is_some(), "'x', 'y' and 'color'"),
            Kind::Scatter => (x.and(y).is_some() && unit.is_none(), "'x' and 'y', and no 'unit'"),
            Kind::Histogram | Kind::Bar => (x.is_some() && y.or(unit).is_none(), "'x', and no 'y' or 'unit'"),
        };
        if !fits {
            return Err(Error::invalid(
                "The columns do not fit this kind of figure.",
                format!("Give {needs}."),
            ));
        }
        // Colouring by the groups themselves is common.
        let color =
            color.filter(|color| kind == Kind::Interaction || x.is_none_or(|x| x.name() != color.name()));
        let columns = [x, y, color, facet, unit].into_iter().flatten();
        require_distinct([x, y, color, facet].into_iter().flatten())?;
        let subset = Subset::complete(&call.data.table, columns);
        require_rows(&subset, 1)?;
        Ok(Self { kind, x, y, color, facet, unit, subset, confidence: arguments.confidence.0 })
    }

    /// The column's levels, or a single blank one if there is no column.
    fn levels(&self, column: Option<&'t Column>, most: usize, call: &mut Call) -> Result<Cow<'t, Factor>> {
        let Some(column) = column else {
            return Ok(Cow::Owned(Factor::new(vec![0; self.subset.len()], vec![String::new()])));
        };
        if self.subset.partition(column).groups() > most {
            let cause = format!(
                "'{}' has over {most} different values, which is too many to tell apart here.",
                column.name()
            );
            return Err(Error::new(
                Category::LimitExceeded,
                cause,
                "Choose a column with fewer levels, or filter the table first.",
            ));
        }
        let factor = self.subset.factor(column);
        call.names_levels(column, &factor);
        Ok(factor)
    }

    fn numbers(&self, column: Option<&'t Column>, call: &mut Call) -> Result<Cow<'t, [f64]>> {
        let Some(column) = column else { return Ok(Cow::Borrowed(&[])) };
        let numbers = self.subset.numbers(column)?;
        call.summarises(column);
        Ok(numbers)
    }

    fn title(&self) -> String {
        let (x, y) = (name(self.x), name(self.y));
        match self.kind {
            Kind::Histogram => format!("Distribution of {x}"),
            Kind::Bar => format!("Counts by {x}"),
            Kind::Scatter => format!("{y} against {x}"),
            _ if self.x.is_none() => y.into(),
            _ => format!("{y} by {x}"),
        }
    }
}

fn name(column: Option<&Column>) -> &str {
    column.map_or("", Column::name)
}

/// The rows of one colour in one figure.
struct Series<'a> {
    facet: usize,
    /// `None` if there are no colours.
    colour: Option<usize>,
    labels: [&'a str; 2],
    rows: Vec<u32>,
}

impl Tool for PlotData {
    const NAME: &str = "plot_data";
    const TITLE: &str = "Plot";
    const GROUP: Group = Group::Prepare;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let plan = Plan::new(&self, call)?;
        call.account(&plan.subset);
        let (facets, colours) =
            (plan.levels(plan.facet, MOST_FACETS, call)?, plan.levels(plan.color, MOST_SERIES, call)?);
        let series = Partition::from(&facets.cross(&colours)).members().into_iter().map(|rows| {
            let first = rows[0] as usize;
            let colour = plan.color.map(|_| colours.codes()[first] as usize);
            Series {
                facet: facets.codes()[first] as usize,
                colour,
                labels: [facets.label(first), colours.label(first)],
                rows,
            }
        });
        let series: Vec<Series> = series.collect();
        let (mut figures, groups) = match plan.kind {
            Kind::Histogram => (binned::histograms(&plan, &plan.numbers(plan.x, call)?, &series), Vec::new()),
            Kind::Scatter => (
                binned::scatters(
                    &plan,
                    [&plan.numbers(plan.x, call)?, &plan.numbers(plan.y, call)?],
                    &series,
                ),
                Vec::new(),
            ),
            _ => {
                let (categories, values) =
                    (plan.levels(plan.x, MOST_CATEGORIES, call)?, plan.numbers(plan.y, call)?);
                grouped::figures(&plan, &categories, &values, &series, call.data)
            }
        };
        for (figure, level) in figures.iter_mut().zip(facets.levels()) {
            if let Some(facet) = plan.facet {
                figure.title += &format!(" ({} {level})", facet.name());
            }
            if let Some(color) = plan.color {
                figure.series =
                    colours.levels().iter().map(|level| words::level_name(color.name(), level)).collect();
            }
        }
        warn_of_replicates(&plan, call)?;
        let summary = format!(
            "{}, from {}, in {}. {}",
            plan.title(),
            format::counted(plan.subset.len(), "row"),
            format::counted(figures.len(), "figure"),
            figures[0].caption
        );
        Ok(Output {
            kind: plan.kind,
            groups,
            figures,
            summary,
            confidence: plan.confidence,
            code: r::code(&plan),
            data: call.data.clone(),
        })
    }
}

fn warn_of_replicates(plan: &Plan, call: &mut Call) -> Result<()> {
    let (Kind::Points | Kind::Interaction, None, Some(x)) = (plan.kind, plan.unit, plan.x) else {
        return Ok(());
    };
    let predictors: Vec<_> =
        [Some(x), plan.color, plan.facet].into_iter().flatten().map(|column| (column, false)).collect();
    let found = study::dependence(
        &call.data.table,
        &plan.subset,
        &[Some(x), plan.y, plan.color, plan.facet].map(name),
        &predictors,
        &[],
    )?;
    let unit = match found {
        Some(Dependence::Unit { group, .. } | Dependence::Confounded { group, .. }) => group,
        _ => return Ok(()),
    };
    let message = format!(
        "Several rows measure each {unit}, so intervals from rows are too narrow. Give {unit} as the unit."
    );
    call.advise(crate::independence::CODE, message, call.amended("unit", unit));
    Ok(())
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let next_steps = vec!["To test what the figure suggests, use analyze.".into()];
        Ok(Reading { summary: self.summary.clone(), facts: Vec::new(), next_steps })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let lines = self.groups.iter().map(|group| {
            let counts = [Cell::text(&group.group), Cell::Count(group.n), Cell::Count(group.n_rows)];
            [&counts[..], &tables::interval_cells(group.interval()), &[Cell::number(group.median)]].concat()
        });
        let table = TableView::new(
            "Groups",
            &["Group", "n", "Rows", "Mean", &words::interval_name(self.confidence), "Median"],
            lines,
        );
        let table = if self.groups.iter().any(|group| group.is_few) { table } else { table.aggregate() };
        let table = self.data.guard_medians(table, self.groups.iter().map(|group| group.n));
        let table = (!self.groups.is_empty()).then(|| Block::Table(tables::without_empty_columns(table)));
        Ok(self.figures.iter().cloned().map(Block::Figure).chain(table).collect())
    }

    fn r_code(&self) -> Option<String> {
        Some(self.code.clone())
    }
}
