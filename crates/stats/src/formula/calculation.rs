//! A calculation on each row of a table, with R's rules for missing values.

use std::ops::Range;

use yates_table::{Column, Factor, MISSING, Table, Values};

use super::{
    expr::{Expr, Function, Operator},
    language::CALCULATION,
    parse::parse,
};
use crate::{Error, Fault, Result};

/// Rows are taken a block at a time, so that a deep calculation needs little memory.
const BLOCK: usize = 4096;

pub struct Calculation<'t> {
    pub(super) expr: Expr,
    pub(super) table: &'t Table,
}

enum Cells<'a> {
    Numbers(Vec<f64>),
    /// 1, 0, or NaN where it is not known.
    Truths(Vec<f64>),
    /// Empty where missing.
    Text(Vec<&'a str>),
}

impl<'t> Calculation<'t> {
    /// ```
    /// # use yates_table::{Column, Table};
    /// # use yates_stats::formula::Calculation;
    /// let table = Table::new(vec![Column::from_numbers("dose", [0.0, 5.0, f64::NAN])]);
    /// let condition = Calculation::parse("Dose > 1 or is_missing(dose)", &table)?;
    /// assert_eq!(condition.code(), "dose > 1 | is.na(dose)");
    /// assert_eq!(condition.truths()?, [Some(false), Some(true), Some(true)]);
    /// # Ok::<(), yates_stats::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the text is no calculation, is too large, or names a column that the table lacks.
    pub fn parse(text: &str, table: &'t Table) -> Result<Self> {
        Ok(Self { expr: parse(text, &CALCULATION, table)?, table })
    }

    /// The same calculation in R.
    pub fn code(&self) -> String {
        self.expr.code()
    }

    pub fn columns(&self) -> Vec<&'t Column> {
        self.named(&self.expr.columns())
    }

    pub(super) fn named(&self, names: &[&str]) -> Vec<&'t Column> {
        self.table.columns().iter().filter(|column| names.contains(&column.name())).collect()
    }

    fn blocks(&self) -> impl Iterator<Item = Result<Cells<'_>>> {
        let rows = self.table.n_rows();
        (0..rows).step_by(BLOCK).map(move |start| self.cells(&self.expr, &(start..rows.min(start + BLOCK))))
    }

    /// # Errors
    /// If this is not a condition.
    pub fn truths(&self) -> Result<Vec<Option<bool>>> {
        let mut all = Vec::with_capacity(self.table.n_rows());
        for block in self.blocks() {
            let Cells::Truths(truths) = block? else { return Err(no_condition(&self.expr)) };
            all.extend(truths.into_iter().map(|truth| (!truth.is_nan()).then_some(truth == 1.0)));
        }
        Ok(all)
    }

    /// Its numbers, finite or not. `None` if it is a condition or text, or cannot be computed.
    pub(super) fn amounts(&self) -> Option<Vec<f64>> {
        let amounts = |block| if let Ok(Cells::Numbers(numbers)) = block { Some(numbers) } else { None };
        Some(self.blocks().map(amounts).collect::<Option<Vec<_>>>()?.concat())
    }

    /// A condition gives 1 where it holds and 0 where it does not.
    ///
    /// # Errors
    /// If text and numbers are mixed up, or a row that lacks nothing gets no value, as from `log(0)`.
    pub fn values(&self) -> Result<Values> {
        let (mut numbers, mut labels) = (Vec::new(), Vec::new());
        for block in self.blocks() {
            match block? {
                Cells::Numbers(block) | Cells::Truths(block) => numbers.extend(block),
                Cells::Text(block) => labels.extend(block),
            }
        }
        if !labels.is_empty() {
            return Ok(Values::Text(Factor::from_labels(labels)));
        }
        let (columns, asks_for_gaps) = (self.columns(), self.expr.parts().into_iter().any(is_gap));
        let is_expected = |row| asks_for_gaps || columns.iter().any(|column| column.is_missing(row));
        let is_lost =
            |&(row, value): &(usize, &f64)| value.is_infinite() || (value.is_nan() && !is_expected(row));
        if numbers.iter().enumerate().any(|cell| is_lost(&cell)) {
            return Err(Fault::InvalidArgument.error(
                format!("{} has no value in some rows.", self.expr.label()),
                "A logarithm needs numbers above zero, and nothing can be divided by zero. To leave such rows \
                 missing, say so: if_else(x > 0, log(x), NA).",
            ));
        }
        Ok(Values::Numbers(numbers))
    }

    fn cells<'a>(&'a self, expr: &'a Expr, rows: &Range<usize>) -> Result<Cells<'a>> {
        Ok(match expr {
            Expr::Column(name) => match self.table.column(name)?.values() {
                Values::Text(cells) => Cells::Text(labels(cells, rows)),
                _ => Cells::Numbers(self.table.column(name)?.numbers()?[rows.clone()].to_vec()),
            },
            Expr::Number(number) => Cells::Numbers(vec![*number; rows.len()]),
            Expr::Text(text) => Cells::Text(vec![text; rows.len()]),
            Expr::Bracketed(inner) => self.cells(inner, rows)?,
            Expr::Negated(inner) => Cells::Numbers(self.numbers(inner, rows)?.iter().map(|x| -x).collect()),
            Expr::Not(inner) => Cells::Truths(self.condition(inner, rows)?.iter().map(|x| 1.0 - x).collect()),
            Expr::Binary(operator, left, right) => self.binary(*operator, left, right, rows)?,
            Expr::Call(function, arguments) => self.call(*function, arguments, rows)?,
        })
    }

    fn binary(
        &self,
        operator: Operator,
        left: &Expr,
        right: &Expr,
        rows: &Range<usize>,
    ) -> Result<Cells<'_>> {
        if let Some(combine) = operator.arithmetic() {
            return Ok(Cells::Numbers(paired(
                self.numbers(left, rows)?,
                self.numbers(right, rows)?,
                combine,
            )));
        }
        let Some(holds) = comparison(operator) else {
            // One side that is known can settle it, whatever the other is.
            let settling = f64::from(operator == Operator::Or);
            let join = |a: f64, b: f64| if a == settling || b == settling { settling } else { a * b };
            return Ok(Cells::Truths(paired(
                self.condition(left, rows)?,
                self.condition(right, rows)?,
                join,
            )));
        };
        if is_gap(left) || is_gap(right) {
            return Err(
                Fault::BadFormula.error("Nothing is equal or unequal to NA.", "Use is_missing(column).")
            );
        }
        let known = |is_known: bool, truth: bool| if is_known { f64::from(truth) } else { f64::NAN };
        match (self.cells(left, rows)?, self.cells(right, rows)?) {
            (Cells::Numbers(a), Cells::Numbers(b)) => {
                Ok(Cells::Truths(paired(a, b, |a, b| known(!a.is_nan() && !b.is_nan(), holds(&a, &b)))))
            }
            (Cells::Text(a), Cells::Text(b)) if matches!(operator, Operator::Equal | Operator::Unequal) => {
                let test = |a: &str, b: &str| known(!a.is_empty() && !b.is_empty(), (a == b) == (operator == Operator::Equal));
                Ok(Cells::Truths(paired(a, b, test)))
            }
            _ => Err(Fault::WrongColumnType.error(
                format!("{} cannot be compared with {} in this way.", left.label(), right.label()),
                "Compare numbers with numbers, and text with quoted text by == or !=. For a range write x > 1 and x < 5.",
            )),
        }
    }

    fn call<'a>(
        &'a self,
        function: Function,
        arguments: &'a [Expr],
        rows: &Range<usize>,
    ) -> Result<Cells<'a>> {
        if let Some(f) = function.arithmetic() {
            return Ok(Cells::Numbers(self.numbers(&arguments[0], rows)?.into_iter().map(f).collect()));
        }
        let [condition, yes, no] = arguments else {
            return Ok(Cells::Truths(match self.cells(&arguments[0], rows)? {
                Cells::Numbers(cells) | Cells::Truths(cells) => {
                    cells.iter().map(|x| f64::from(x.is_nan())).collect()
                }
                Cells::Text(cells) => cells.iter().map(|text| f64::from(text.is_empty())).collect(),
            }));
        };
        let (truths, gaps) = (self.condition(condition, rows)?, vec![""; rows.len()]);
        Ok(match (self.cells(yes, rows)?, self.cells(no, rows)?) {
            (Cells::Text(a), Cells::Text(b)) => Cells::Text(chosen(&truths, &a, &b, "")),
            (Cells::Text(a), _) if is_gap(no) => Cells::Text(chosen(&truths, &a, &gaps, "")),
            (_, Cells::Text(b)) if is_gap(yes) => Cells::Text(chosen(&truths, &gaps, &b, "")),
            (Cells::Truths(a), Cells::Truths(b)) => Cells::Truths(chosen(&truths, &a, &b, f64::NAN)),
            (Cells::Numbers(a) | Cells::Truths(a), Cells::Numbers(b) | Cells::Truths(b)) => {
                Cells::Numbers(chosen(&truths, &a, &b, f64::NAN))
            }
            _ => {
                let cause = "One outcome of if_else is text, and the other is a number.";
                return Err(
                    Fault::WrongColumnType.error(cause, "Make both text or both numbers. Either may be NA.")
                );
            }
        })
    }

    fn numbers(&self, expr: &Expr, rows: &Range<usize>) -> Result<Vec<f64>> {
        match self.cells(expr, rows)? {
            Cells::Numbers(numbers) | Cells::Truths(numbers) => Ok(numbers),
            Cells::Text(_) => Err(Fault::WrongColumnType.error(
                format!("{} is text, but a number is needed here.", expr.label()),
                "Use a column of numbers.",
            )),
        }
    }

    fn condition(&self, expr: &Expr, rows: &Range<usize>) -> Result<Vec<f64>> {
        if let Cells::Truths(truths) = self.cells(expr, rows)? { Ok(truths) } else { Err(no_condition(expr)) }
    }
}

fn no_condition(expr: &Expr) -> Error {
    let fix = "Write a whole comparison on each side of and or or, such as arm == \"a\" or arm == \"b\".";
    Fault::BadFormula.error(format!("{} is not a condition.", expr.label()), fix)
}

pub(super) fn comparison(operator: Operator) -> Option<fn(&f64, &f64) -> bool> {
    Some(match operator {
        Operator::Equal => f64::eq,
        Operator::Unequal => f64::ne,
        Operator::Less => f64::lt,
        Operator::AtMost => f64::le,
        Operator::Greater => f64::gt,
        Operator::AtLeast => f64::ge,
        _ => return None,
    })
}

pub(super) fn is_gap(expr: &Expr) -> bool {
    matches!(expr, Expr::Number(number) if number.is_nan())
}

fn labels<'a>(cells: &'a Factor, rows: &Range<usize>) -> Vec<&'a str> {
    rows.clone().map(|row| if cells.codes()[row] == MISSING { "" } else { cells.label(row) }).collect()
}

fn paired<T>(left: Vec<T>, right: Vec<T>, combine: impl Fn(T, T) -> f64) -> Vec<f64> {
    left.into_iter().zip(right).map(|(a, b)| combine(a, b)).collect()
}

fn chosen<T: Copy>(truths: &[f64], yes: &[T], no: &[T], missing: T) -> Vec<T> {
    let choose = |(row, &truth): (usize, &f64)| match truth {
        1.0 => yes[row],
        0.0 => no[row],
        _ => missing,
    };
    truths.iter().enumerate().map(choose).collect()
}
