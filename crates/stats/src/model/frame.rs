//! The data behind a model: its complete rows, and each variable's values in them.

use std::borrow::Cow;

use yates_table::{Column, Factor, Subset, Table, Values, find_name, structure::Partition};

use crate::{
    Fault, Result,
    formula::{Expr, Formula, Function},
};

/// Everything that decides which numbers a model is fitted to. Names are spelt as in the table.
#[derive(Clone, Debug)]
pub struct ModelSpec {
    pub formula: Formula,
    pub weights: Option<String>,
    /// Columns of numbers that are to be read as labels.
    pub as_factors: Vec<String>,
    /// Pairs of a column and its reference level.
    pub references: Vec<(String, String)>,
    /// Columns outside the formula that each row must have, such as its cluster.
    pub also_needs: Vec<String>,
}

impl ModelSpec {
    pub fn new(formula: Formula) -> Self {
        Self {
            formula,
            weights: None,
            as_factors: Vec::new(),
            references: Vec::new(),
            also_needs: Vec::new(),
        }
    }

    pub fn columns(&self) -> Vec<&str> {
        let mut columns = self.formula.columns();
        columns.extend(self.weights.iter().chain(&self.also_needs).map(String::as_str));
        columns
    }
}

pub struct Frame<'t> {
    pub table: &'t Table,
    pub spec: &'t ModelSpec,
    pub subset: Subset,
    pub weights: Option<Cow<'t, [f64]>>,
}

pub enum Variable<'t> {
    Factor(Cow<'t, Factor>),
    Covariate(Cow<'t, [f64]>),
}

impl<'t> Frame<'t> {
    /// # Errors
    /// If a weight is negative, or no row is complete.
    pub fn new(table: &'t Table, spec: &'t ModelSpec) -> Result<Self> {
        let subset = Subset::complete(table, table.columns_named(spec.columns())?);
        let mut frame = Self { table, spec, subset, weights: None };
        if let Expr::Call(Function::Cbind, counts) = &spec.formula.response {
            let (successes, failures) = (frame.numbers(&counts[0])?, frame.numbers(&counts[1])?);
            frame.subset.retain("no trials", |row| successes[row] != 0.0 || failures[row] != 0.0);
        }
        if let Some(name) = &spec.weights {
            let column = table.column(name)?;
            let weights = frame.subset.numbers(column)?;
            if weights.iter().any(|&weight| weight < 0.0) {
                return Err(Fault::InvalidArgument.error(
                    format!("Column '{name}' has negative numbers, so it cannot be the weights."),
                    "A weight is a row's relative precision, such as the number of readings averaged in it.",
                ));
            }
            frame.subset.retain(&format!("{name} is zero"), |row| weights[row] > 0.0);
            frame.weights = Some(frame.subset.numbers(column)?);
        }
        require_rows(&frame.subset, 2)?;
        Ok(frame)
    }

    pub fn n_rows(&self) -> usize {
        self.subset.len()
    }

    pub fn numbers(&self, expr: &Expr) -> Result<Cow<'t, [f64]>> {
        expr.evaluate(self.n_rows(), &|name| Ok(self.subset.numbers(self.table.column(name)?)?))
    }

    /// The response less any offset, which must vary.
    pub fn continuous_response(&self) -> Result<Cow<'t, [f64]>> {
        let response = &self.spec.formula.response;
        if let Expr::Call(Function::Cbind, _) = response {
            return Err(Fault::BadFormula.error(
                "cbind(successes, failures) is a response for a binomial model.",
                "Use fit_glm with the binomial family.",
            ));
        }
        let mut values = self.numbers(response)?;
        if let Some(offset) = self.offset()? {
            values.to_mut().iter_mut().zip(offset).for_each(|(value, offset)| *value -= offset);
        }
        require_variation(&values, &response.label())?;
        Ok(values)
    }

    pub fn offset(&self) -> Result<Option<Vec<f64>>> {
        let mut total = None;
        for offset in &self.spec.formula.offsets {
            let total = total.get_or_insert_with(|| vec![0.0; self.n_rows()]);
            total.iter_mut().zip(self.numbers(offset)?.iter()).for_each(|(sum, value)| *sum += value);
        }
        Ok(total)
    }

    /// The column as labels, with its reference level first.
    pub fn factor(&self, name: &str) -> Result<Cow<'t, Factor>> {
        referenced_factor(&self.subset, self.table.column(name)?, &self.spec.references)
    }

    /// The combinations of `columns` that occur.
    pub fn partition<S: AsRef<str>>(&self, columns: impl IntoIterator<Item = S>) -> Result<Partition> {
        let columns = columns.into_iter().map(|name| self.table.column(name.as_ref()));
        Ok(self.subset.cells(columns.collect::<yates_table::Result<Vec<_>>>()?))
    }

    /// Whether the model reads this variable as labels.
    pub fn is_factor(&self, expr: &Expr) -> bool {
        expr.plain_column().is_some_and(|name| {
            let is_text =
                self.table.column(name).is_ok_and(|column| matches!(column.values(), Values::Text(_)));
            is_text
                || matches!(expr, Expr::Call(..))
                || self.spec.as_factors.iter().any(|factor| factor == name)
        })
    }

    pub fn variable(&self, expr: &Expr) -> Result<Variable<'t>> {
        match expr.plain_column().filter(|_| self.is_factor(expr)) {
            Some(name) => self.factor(name).map(Variable::Factor),
            None => self.numbers(expr).map(Variable::Covariate),
        }
    }
}

/// The column's labels in the kept rows, led by the level that `references` names for it, if any.
///
/// # Errors
/// If that level does not occur in those rows.
pub fn referenced_factor<'t>(
    subset: &Subset,
    column: &'t Column,
    references: &[(String, String)],
) -> Result<Cow<'t, Factor>> {
    let factor = subset.factor(column);
    let Some((name, level)) = references.iter().find(|(name, _)| name == column.name()) else {
        return Ok(factor);
    };
    let index = find_level(level, factor.levels()).ok_or_else(|| {
        Fault::InvalidArgument.error(
            format!("The reference level '{level}' does not occur in the usable rows of '{name}'."),
            "Choose one of the levels that describe_dataset lists for that column.",
        )
    })?;
    Ok(Cow::Owned(factor.into_owned().with_reference(index)))
}

/// Matches a level as names are matched, or by value, so that `5.0` finds `5`.
pub fn find_level(wanted: &str, levels: &[String]) -> Option<usize> {
    find_name(wanted, levels.iter().map(String::as_str)).or_else(|| {
        let value = wanted.trim().parse::<f64>().ok()?;
        levels.iter().position(|level| level.parse() == Ok(value))
    })
}

pub fn require_rows(subset: &Subset, least: usize) -> Result<()> {
    if subset.len() >= least {
        return Ok(());
    }
    let reasons: String =
        subset.dropped().iter().map(|(reason, count)| format!(" In {count}, {reason}.")).collect();
    Err(Fault::TooLittleData.error(
        format!(
            "Only {} of {} rows can be used, and at least {least} are needed.{reasons}",
            subset.len(),
            subset.total()
        ),
        "Add rows, or leave out the columns that have many missing values.",
    ))
}

pub fn require_variation(values: &[f64], name: &str) -> Result<()> {
    if values.iter().any(|&value| value != values[0]) {
        return Ok(());
    }
    Err(Fault::ConstantResponse.error(
        format!("'{name}' has the same value in every row used, so there is nothing to explain."),
        "Choose a response that varies, and check that the right column was exported.",
    ))
}

pub fn require_levels(factor: &Factor, name: &str) -> Result<()> {
    if factor.n_levels() > 1 {
        return Ok(());
    }
    Err(Fault::TooLittleData.error(
        format!("'{name}' has only one level in the rows used, so there is nothing to compare."),
        format!("Leave '{name}' out, or add rows at another level."),
    ))
}
