//! Model formulas as R and lme4 write them. They are parsed and never run as code.

mod aim;
mod calculation;
mod expr;
mod language;
mod parse;
mod terms;

pub use aim::dwarfs;
pub use calculation::Calculation;
pub use expr::{Expr, Function, Operator};
pub use terms::{RandomTerm, Term, Terms};
use yates_table::Table;

use crate::{Fault, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    whole: Expr,
    pub response: Expr,
    pub fixed: Terms,
    pub offsets: Vec<Expr>,
    pub random: Vec<RandomTerm>,
}

impl Formula {
    /// Reads `text`, spelling each column as `table` does.
    ///
    /// ```
    /// # use yates_table::{Column, Table};
    /// # use yates_stats::formula::Formula;
    /// let table = Table::new(["y", "dose", "batch"].map(|name| Column::from_numbers(name, [1.0])).into());
    /// assert_eq!(Formula::parse("Y~log(dose)+(1|batch)", &table)?.code(), "y ~ log(dose) + (1 | batch)");
    /// assert!(Formula::parse("y ~ system(dose)", &table).is_err());
    /// # Ok::<(), yates_stats::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the text is not a formula, is too large, or names a column that the table lacks.
    pub fn parse(text: &str, table: &Table) -> Result<Self> {
        let whole = parse::parse(text, &language::FORMULA, table)?;
        let Expr::Binary(Operator::Tilde, response, right) = &whole else {
            return Err(Fault::BadFormula.error(
                "The formula has no ~ between the response and what it depends on.",
                "Write it like signal ~ treatment + (1 | batch).",
            ));
        };
        if let Expr::Binary(Operator::Bar | Operator::DoubleBar, ..) = **right {
            return Err(Fault::BadFormula.error(
                "A random effect needs brackets of its own.",
                "Write it like signal ~ treatment + (1 | batch).",
            ));
        }
        let mut expansion = terms::Expansion::default();
        let fixed = expansion.terms(right)?;
        if fixed.variables.contains(response) {
            return Err(Fault::BadFormula.error(
                format!("{} is on both sides of the formula.", response.label()),
                "A response cannot explain itself: take it off the right-hand side.",
            ));
        }
        let response = (**response).clone();
        Ok(Self { whole, response, fixed, offsets: expansion.offsets, random: expansion.random })
    }

    /// The formula in standard spelling, safe to place in R code.
    pub fn code(&self) -> String {
        self.whole.code()
    }

    /// The same, with `factor()` around these columns.
    pub fn code_with_factors(&self, factors: &[&String]) -> String {
        let as_factor = |name: &str| Expr::Call(Function::Factor, vec![Expr::Column(name.into())]);
        self.whole
            .with_columns(false, &|name, _| {
                factors.iter().any(|factor| *factor == name).then(|| as_factor(name))
            })
            .code()
    }

    /// The same, with the random slopes of these columns taken per so many of their units.
    pub fn code_with_slope_units(&self, units: &[(String, f64)]) -> String {
        let divided = |name: &str, is_slope: bool| {
            let (_, unit) = units.iter().find(|(column, _)| is_slope && column == name)?;
            let quotient =
                Expr::Binary(Operator::Over, Expr::Column(name.into()).into(), Expr::Number(*unit).into());
            Some(Expr::Call(Function::AsIs, vec![quotient]))
        };
        self.whole.with_columns(false, &divided).code()
    }

    /// Every column named, once each, the response's first.
    pub fn columns(&self) -> Vec<&str> {
        let all = self.whole.columns();
        all.iter()
            .enumerate()
            .filter(|(at, name)| !all[..*at].contains(name))
            .map(|(_, name)| *name)
            .collect()
    }
}
