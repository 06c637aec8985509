//! The rules that decide what of a table a language model may be told. `docs/privacy.md` states them.

use yates_protocol::{Exposure, TableView};
use yates_stats::{
    checks::leverages,
    formula::Calculation,
    linear::Errors,
    model::{Frame, Method, Model},
};
use yates_table::{
    Column, Factor, Role, Secrecy, Values,
    structure::{MOST_SETTINGS, Partition, could_group},
};

use crate::{dataset::Dataset, error::Result, tool::Call};

/// The mean and SD of two rows are those two rows.
pub const FEWEST_SUMMARISED: usize = 3;
/// The minimum, quartiles and maximum of five rows are those five rows.
const FEWEST_RANKED: usize = 10;
/// Larger labels are accession numbers, and not the 1, 2, 3 of the bench.
const LARGEST_RUNNING_NUMBER: f64 = 1000.0;
/// With more leverage than this, a row's fitted value is its own reading.
const OWN_READING: f64 = 0.95;
/// Each row of a pair has a half.
const OWN_PAIR: f64 = 0.49;
/// Beyond this many rows, leverages would slow the user's fit.
const MOST_WEIGHED: usize = 10_000;

impl Dataset {
    /// Whether a summary of so many rows gives them away.
    pub fn is_few(&self, rows: usize) -> bool {
        (1..FEWEST_SUMMARISED.saturating_mul(self.copies)).contains(&rows)
    }

    /// The same of these values, which are no copies if they differ.
    pub fn are_few(&self, values: &[f64]) -> bool {
        let mut seen = Vec::new();
        let has_few_kinds = |value: &f64| {
            seen.extend((!seen.contains(value)).then_some(*value));
            seen.len() < FEWEST_SUMMARISED
        };
        self.is_few(values.len()) && values.iter().all(has_few_kinds)
    }

    /// Whether the extremes, median and quartiles of so many rows may be sent. Each can be one reading, and
    /// by its own steps a model could make any row the largest.
    pub fn shows_ranks(&self, rows: usize) -> bool {
        !self.is_models_work && rows >= FEWEST_RANKED.saturating_mul(self.copies)
    }

    /// Withholds the table's medians unless every group is large enough to show them.
    pub fn guard_medians(&self, table: TableView, mut sizes: impl Iterator<Item = usize>) -> TableView {
        if sizes.all(|rows| self.shows_ranks(rows)) { table } else { table.withholding(&["Median"], None) }
    }
}

impl Call<'_> {
    /// Keeps the whole result from a model.
    pub fn withhold_if(&mut self, is_telling: bool) {
        if is_telling {
            self.exposure = Exposure::RowLevel;
        }
    }

    /// Declares that the result holds statistics of this column's numbers.
    pub fn summarises(&mut self, column: &Column) {
        self.withhold_if(column.is_private());
    }

    /// Declares that the result names this column's levels.
    pub fn names_levels(&mut self, column: &Column, factor: &Factor) {
        self.withhold_if(!has_public_levels(column, factor.n_levels(), factor.codes().len()));
    }

    /// Declares that the result holds the centre and the spread of each of these groups.
    pub fn describes_groups(&mut self, groups: &[Vec<f64>]) {
        self.withhold_if(groups.iter().any(|values| self.data.are_few(values)));
    }

    /// Declares that the result holds a model's estimates, which must not come down to one row.
    pub fn fits(&mut self, frame: &Frame, model: &Model) -> Result<()> {
        let nothing = 1e-9 * model.dispersion.sqrt();
        let is_reproduced = |residual: &f64| nothing.is_nan() || residual.abs() <= nothing;
        let is_cleared =
            self.by_user && frame.n_rows() > MOST_WEIGHED && !model.residuals.iter().any(is_reproduced);
        if is_cleared || self.exposure == Exposure::RowLevel {
            return Ok(());
        }
        // A pair's mean is safe beside a pooled SD, but not beside its own.
        let has_own_spreads = matches!(&model.method, Method::Linear(it) if it.errors != Errors::Iid)
            && model.fit.layout.predictors.iter().all(|it| it.is_factor());
        let (most, copies) = (if has_own_spreads { OWN_PAIR } else { OWN_READING }, self.data.copies as f64);
        let is_given_back = |(&leverage, residual): (&f64, &f64)| {
            leverage > most || is_reproduced(residual) && leverage * copies > OWN_READING
        };
        self.withhold_if(leverages(frame)?.iter().zip(&model.residuals).any(is_given_back));
        Ok(())
    }

    /// Whether a model could aim at one person or a few rows by the values of these columns. Taking one
    /// summary from another would give those rows away, however many rows each covers.
    pub fn can_aim(&self, data: &Dataset, columns: &[&Column]) -> bool {
        let has_few = || {
            let cells = Partition::with_gaps(data.table.n_rows(), columns.iter().copied());
            cells.sizes().into_iter().any(|rows| data.is_few(rows))
        };
        let is_secret = |column: &&Column| !has_public_values(column);
        !self.by_user && !columns.is_empty() && (columns.iter().any(is_secret) || has_few())
    }

    /// Whether a model could do so by this calculation.
    pub fn can_aim_by(&self, data: &Dataset, calculation: &Calculation) -> bool {
        self.can_aim(data, &calculation.compared_columns()) || !self.by_user && calculation.isolates_rows()
    }
}

/// Whether a model may see the values of a column that has so many `levels` in so many `rows`. The
/// few repeated settings of a number column count as levels; its measurements do not.
pub fn has_public_levels(column: &Column, levels: usize, rows: usize) -> bool {
    let repeats = 2 * levels <= rows;
    match (column.role(), column.values()) {
        _ if column.secrecy() != Secrecy::None => false,
        (Role::Factor, Values::Numbers(numbers)) if !repeats => {
            !numbers.iter().any(|&label| label > LARGEST_RUNNING_NUMBER)
        }
        (Role::Factor, _) => true,
        (Role::Number, Values::Numbers(_) | Values::Text(_)) => levels <= MOST_SETTINGS && repeats,
        _ => false,
    }
}

/// The same of a whole column. Among three or more numbers, one that occurs once is a reading.
pub fn has_public_values(column: &Column) -> bool {
    let rows = column.len() - column.missing();
    if !could_group(column) {
        return has_public_levels(column, rows, rows);
    }
    let groups = Partition::with_gaps(column.len(), [column]);
    let filled = groups.sizes().into_iter().zip(groups.first_rows());
    let sizes: Vec<usize> =
        filled.filter(|&(_, row)| !column.is_missing(row as usize)).map(|it| it.0).collect();
    let has_reading = column.role() == Role::Number && sizes.len() > 2 && sizes.contains(&1);
    has_public_levels(column, sizes.len(), rows) && !has_reading
}

/// Fixes what is secret now, since a new role or repeated rows would make it look public.
pub fn sealed(column: Column) -> Column {
    let is_public = column.secrecy() == Secrecy::None && has_public_values(&column);
    column.with_secrecy(if is_public { Secrecy::None } else { Secrecy::Values })
}
