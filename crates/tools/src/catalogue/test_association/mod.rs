mod report;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use yates_protocol::Category;
use yates_stats::{
    Estimate, Fault,
    association::{Counts, pearson, spearman},
    model::{referenced_factor, require_levels, require_rows, require_variation},
};
use yates_table::{Column, Role, Subset, Values};

use crate::{
    arguments::{ColumnName, Confidence, References, require_distinct},
    dataset::Dataset,
    error::{Error, Result},
    independence::{self, Usage},
    privacy::has_public_values,
    registry::Group,
    tool::{Call, Tool},
};

/// The chi-square approximation is trusted if every cell expects at least this many rows.
const LEAST_EXPECTED: f64 = 5.0;
/// With fewer rows than this, the t approximation to Spearman's test is rough.
const FEW_RANKS: usize = 10;

/// Test whether two columns go together: the correlation of two measurements (Pearson, Spearman), or
/// a chi-square or Fisher's exact test of two columns of categories, with one row for each individual.
#[derive(Deserialize, JsonSchema)]
pub struct TestAssociation {
    /// One column: the cause or the grouping, if there is one.
    x: ColumnName,
    /// The other column.
    y: ColumnName,
    /// If left out: pearson for measurements, and fisher or chi_square for categories.
    method: Option<Method>,
    #[serde(default)]
    reference: References,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(extend("x-words" = {"chi_square": "Chi-square", "fisher": "Fisher's exact test"}))]
enum Method {
    Pearson,
    Spearman,
    ChiSquare,
    Fisher,
}

#[derive(Serialize)]
pub struct Output {
    x: String,
    y: String,
    method: Method,
    n: usize,
    #[serde(flatten)]
    value: Estimate,
    /// The estimate again, under the name that compare_groups uses.
    effect_size: f64,
    effect_size_name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<CrossTable>,
    confidence: f64,
    #[serde(skip)]
    data: Arc<Dataset>,
}

#[derive(Serialize)]
struct CrossTable {
    x_levels: Vec<String>,
    y_levels: Vec<String>,
    /// A list for each level of x.
    counts: Vec<Vec<usize>>,
    /// The places in x and y of the cell that most exceeds its expected count, and that count.
    #[serde(skip)]
    largest_excess: (usize, usize, f64),
}

impl Tool for TestAssociation {
    const NAME: &str = "test_association";
    const TITLE: &str = "Correlation and contingency tables";
    const GROUP: Group = Group::Compare;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let columns = [call.column(&self.x)?, call.column(&self.y)?];
        require_distinct(columns)?;
        let subset = Subset::complete(&call.data.table, columns);
        require_rows(&subset, 3)?;
        call.account(&subset);
        let is_correlation = match self.method {
            Some(method) => matches!(method, Method::Pearson | Method::Spearman),
            None => are_measurements(columns, call)?,
        };
        let (method, value, table) = match is_correlation {
            true => self.correlate(columns, &subset, call)?,
            false => self.tabulate(columns, &subset, call)?,
        };
        let usage = Usage {
            subset: &subset,
            outcomes: &[columns[1].name()],
            predictors: &[(columns[0], is_correlation)],
            allowed: &[],
        };
        match is_correlation || subset.partition(columns[1]).groups() == 2 {
            true => independence::warn(call, &usage)?,
            false => independence::warn_with(call, &usage, |_| None)?,
        }
        let effect_size_name = match method {
            Method::Pearson => "Pearson's r",
            Method::Spearman => "Spearman's rho",
            _ if value.ci_low.is_nan() => "Cramér's V",
            _ => "odds ratio",
        };
        Ok(Output {
            x: self.x.0,
            y: self.y.0,
            method,
            n: subset.len(),
            value,
            effect_size: value.estimate,
            effect_size_name,
            table,
            confidence: self.confidence.0,
            data: call.data.clone(),
        })
    }
}

type Found = (Method, Estimate, Option<CrossTable>);

impl TestAssociation {
    fn correlate(&self, columns: [&Column; 2], subset: &Subset, call: &mut Call) -> Result<Found> {
        let (x, y) = (subset.numbers(columns[0])?, subset.numbers(columns[1])?);
        for (values, column) in [&x, &y].into_iter().zip(columns) {
            require_variation(values, column.name())?;
            call.summarises(column);
        }
        let method = self.method.unwrap_or(Method::Pearson);
        let value = if method == Method::Pearson { pearson } else { spearman }(&x, &y, self.confidence.0);
        if value.ci_low.is_nan() {
            call.warn("no_interval", "A correlation has no interval with fewer than four rows.");
        }
        if value.statistic.is_infinite() {
            call.warn("perfect_correlation", "The correlation is perfect, so t is infinite. Check that one column is not computed from the other.");
        }
        if method == Method::Spearman && x.len() < FEW_RANKS {
            call.warn("too_few_ranks", "With fewer than ten rows, Spearman's p-value and interval are rough and tend to overstate the evidence.");
        }
        Ok((method, value, None))
    }

    fn tabulate(&self, columns: [&Column; 2], subset: &Subset, call: &mut Call) -> Result<Found> {
        let references = self.reference.pairs();
        let x = referenced_factor(subset, columns[0], &references)?;
        let y = referenced_factor(subset, columns[1], &references)?;
        for (factor, column) in [&x, &y].into_iter().zip(columns) {
            require_levels(factor, column.name())?;
            call.names_levels(column, factor);
            call.withhold_if(!has_public_values(column));
        }
        // The line of a level with one row is that row.
        call.withhold_if(x.counts().contains(&1));
        let counts = Counts::new(&x, &y)?;
        let (method, value) = self.test_counts(&counts, call)?;
        let expected = counts.expected();
        let excess =
            counts.cells.zip_map(&expected, |count, expected| (count as f64 - expected) / expected.sqrt());
        let cell = excess.add_scalar(-excess.min()).iamax_full();
        let table = CrossTable {
            x_levels: x.levels().to_vec(),
            y_levels: y.levels().to_vec(),
            counts: counts.cells.row_iter().map(|row| row.iter().copied().collect()).collect(),
            largest_excess: (cell.0, cell.1, expected[cell]),
        };
        Ok((method, value, Some(table)))
    }

    fn test_counts(&self, counts: &Counts, call: &mut Call) -> Result<(Method, Estimate)> {
        let is_sparse = counts.expected().min() < LEAST_EXPECTED;
        let strength = Estimate::bare(counts.cramers_v());
        if self.method.map_or(is_sparse || counts.is_two_by_two(), |method| method == Method::Fisher) {
            match counts.fisher(call.progress) {
                Ok(p_value) if counts.is_two_by_two() => {
                    return Ok((Method::Fisher, self.odds_ratio(counts, p_value, call)));
                }
                Ok(p_value) => return Ok((Method::Fisher, Estimate { p_value, ..strength })),
                Err(error @ yates_stats::Error::Refused { fault: Fault::LimitExceeded, .. })
                    if self.method.is_some() =>
                {
                    return Err(Error::from(error).suggesting(call.amended("method", "chi_square")));
                }
                Err(yates_stats::Error::Refused { fault: Fault::LimitExceeded, .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        let doubt = "Some cells expect fewer than five rows, so the chi-square p-value is approximate.";
        match self.method {
            _ if !is_sparse => {}
            Some(_) => call.advise(
                "small_counts",
                format!("{doubt} Prefer Fisher's exact test."),
                call.amended("method", "fisher"),
            ),
            None => call.warn(
                "small_counts",
                format!("{doubt} The table is too large for an exact test: merge rare levels."),
            ),
        }
        let test = counts.chi_square();
        Ok((
            Method::ChiSquare,
            Estimate { statistic: test.statistic, df: test.df_num as f64, p_value: test.p_value, ..strength },
        ))
    }

    fn odds_ratio(&self, counts: &Counts, p_value: f64, call: &mut Call) -> Estimate {
        let ratio = counts.odds_ratio(self.confidence.0);
        if ratio.estimate.is_infinite() {
            call.warn("empty_cell", "A cell is empty, so the odds ratio and its upper limit are infinite. The lower limit and the p-value stand.");
        }
        Estimate { p_value, ci_low: ratio.ci_low, ci_high: ratio.ci_high, ..Estimate::bare(ratio.estimate) }
    }
}

/// Whether the columns call for a correlation, and not a table of counts.
fn are_measurements(columns: [&Column; 2], call: &Call) -> Result<bool> {
    let n_levels = |column: &Column| column.factor().n_levels();
    let is_measured = |column: &Column| column.role() == Role::Number && n_levels(column) > 2;
    let (response, factor) = match columns.map(is_measured) {
        [true, false] => (columns[0], columns[1]),
        [false, true] => (columns[1], columns[0]),
        [both, _] => return Ok(both),
    };
    response.numbers()?;
    if matches!(factor.values(), Values::Numbers(_)) && factor.role() == Role::Number {
        return Ok(true);
    }
    let tool = if n_levels(factor) == 2 { "compare_groups" } else { "anova_effect" };
    let error = Error::new(
        Category::WrongColumnType,
        format!("'{}' holds measurements and '{}' holds categories.", response.name(), factor.name()),
        format!(
            "Use {tool} to compare the categories. If the numbers are categories too, set 'method' to fisher or chi_square."
        ),
    );
    Err(error
        .suggesting(call.on_same_table(tool, json!({"response": response.name(), "factor": factor.name()}))))
}
