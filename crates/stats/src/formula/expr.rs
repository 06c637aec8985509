//! The syntax tree of a formula or a calculation, and the arithmetic that may appear inside one.

use std::borrow::Cow;

use super::language::{CALCULATION, FORMULA};
use crate::{Fault, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Column(String),
    /// NaN is a missing value.
    Number(f64),
    Text(String),
    Not(Box<Expr>),
    Negated(Box<Expr>),
    Bracketed(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Call(Function, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Tilde,
    Bar,
    DoubleBar,
    Plus,
    Minus,
    Times,
    Over,
    Colon,
    Power,
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Operator {
    pub(super) fn arithmetic(self) -> Option<fn(f64, f64) -> f64> {
        Some(match self {
            Self::Plus => |a, b| a + b,
            Self::Minus => |a, b| a - b,
            Self::Times => |a, b| a * b,
            Self::Over => |a, b| a / b,
            Self::Power => |a, b| if b == 2.0 { a * a } else { a.powf(b) },
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Log,
    Log2,
    Log10,
    Log1p,
    Exp,
    Sqrt,
    Abs,
    AsIs,
    Factor,
    Offset,
    Cbind,
    Floor,
    Ceiling,
    IsMissing,
    IfElse,
}

impl Function {
    pub(super) fn arithmetic(self) -> Option<fn(f64) -> f64> {
        Some(match self {
            Self::Log => f64::ln,
            Self::Log2 => f64::log2,
            Self::Log10 => f64::log10,
            Self::Log1p => f64::ln_1p,
            Self::Exp => f64::exp,
            Self::Sqrt => f64::sqrt,
            Self::Abs => f64::abs,
            Self::AsIs => |x| x,
            Self::Floor => f64::floor,
            Self::Ceiling => f64::ceil,
            Self::Factor | Self::Offset | Self::Cbind | Self::IsMissing | Self::IfElse => return None,
        })
    }
}

impl Expr {
    /// As R prints it, with each column's name passed through `spell`.
    pub fn written(&self, spell: &impl Fn(&str) -> String) -> String {
        match self {
            Self::Column(name) => spell(name),
            Self::Number(number) if number.is_nan() => "NA".into(),
            Self::Number(number) => number.to_string(),
            Self::Text(text) => yates_table::r::string(text),
            Self::Not(inner) => format!("!{}", inner.written(spell)),
            Self::Negated(inner) => format!("-{}", inner.written(spell)),
            Self::Bracketed(inner) => format!("({})", inner.written(spell)),
            Self::Binary(operator, left, right) => {
                let mut operators = FORMULA.operators.iter().chain(CALCULATION.operators);
                let symbol = operators.find(|entry| entry.0 == *operator).map_or("", |entry| entry.1);
                format!("{}{symbol}{}", left.written(spell), right.written(spell))
            }
            Self::Call(function, arguments) => {
                let mut functions = FORMULA.functions().chain(CALCULATION.functions());
                let name = functions.find(|entry| entry.0 == *function).map_or("", |entry| entry.1);
                let arguments: Vec<String> =
                    arguments.iter().map(|argument| argument.written(spell)).collect();
                format!("{name}({})", arguments.join(", "))
            }
        }
    }

    /// Its name in results, where columns have no backquotes.
    pub fn label(&self) -> String {
        self.written(&str::to_owned)
    }

    /// Text that this parser and R both read back as the same tree.
    pub fn code(&self) -> String {
        self.written(&yates_table::r::name)
    }

    /// The columns named, in order and with repeats.
    pub fn columns(&self) -> Vec<&str> {
        match self {
            Self::Column(name) => vec![name],
            Self::Number(_) | Self::Text(_) => Vec::new(),
            Self::Negated(inner) | Self::Not(inner) | Self::Bracketed(inner) => inner.columns(),
            Self::Binary(_, left, right) => [left.columns(), right.columns()].concat(),
            Self::Call(_, arguments) => arguments.iter().flat_map(Self::columns).collect(),
        }
    }

    pub(super) fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Column(_) | Self::Number(_) | Self::Text(_) => Vec::new(),
            Self::Not(inner) | Self::Negated(inner) | Self::Bracketed(inner) => vec![inner],
            Self::Binary(_, left, right) => vec![left, right],
            Self::Call(_, arguments) => arguments.iter().collect(),
        }
    }

    /// The expression and all that is inside it.
    pub(super) fn parts(&self) -> Vec<&Self> {
        let (mut all, mut next) = (vec![self], 0);
        while let Some(&part) = all.get(next) {
            all.extend(part.operands());
            next += 1;
        }
        all
    }

    pub(super) fn rename(&mut self, new_name: &mut impl FnMut() -> String) {
        match self {
            Self::Column(name) => *name = new_name(),
            Self::Number(_) | Self::Text(_) => {}
            Self::Negated(inner) | Self::Not(inner) | Self::Bracketed(inner) => inner.rename(new_name),
            Self::Binary(_, left, right) => [left, right].into_iter().for_each(|side| side.rename(new_name)),
            Self::Call(_, arguments) => arguments.iter_mut().for_each(|argument| argument.rename(new_name)),
        }
    }

    /// A copy in which `replace` may change each bare column among the terms. It is told whether the
    /// column is a random slope. Groups are left as they are.
    pub(super) fn with_columns(&self, is_slope: bool, replace: &impl Fn(&str, bool) -> Option<Self>) -> Self {
        let inner = |expr: &Self, is_slope: bool| Box::new(expr.with_columns(is_slope, replace));
        match self {
            Self::Column(name) => replace(name, is_slope).unwrap_or_else(|| self.clone()),
            Self::Bracketed(terms) => Self::Bracketed(inner(terms, is_slope)),
            Self::Binary(bar @ (Operator::Bar | Operator::DoubleBar), slopes, group) => {
                Self::Binary(*bar, inner(slopes, true), group.clone())
            }
            Self::Binary(operator, left, right) => {
                Self::Binary(*operator, inner(left, is_slope), inner(right, is_slope))
            }
            _ => self.clone(),
        }
    }

    /// The column's name, if this is a bare column or `factor(column)`.
    pub fn plain_column(&self) -> Option<&str> {
        match self {
            Self::Column(name) => Some(name),
            Self::Call(Function::Factor, arguments) => arguments[0].plain_column(),
            _ => None,
        }
    }

    /// Its value in each of so many `rows`, given each column's.
    ///
    /// # Errors
    /// If it is not arithmetic, or has no finite value in some row.
    pub fn evaluate<'t>(
        &self,
        rows: usize,
        column: &impl Fn(&str) -> Result<Cow<'t, [f64]>>,
    ) -> Result<Cow<'t, [f64]>> {
        let values = self.arithmetic(rows, column)?;
        let bad = if matches!(self, Self::Column(_)) {
            0
        } else {
            values.iter().filter(|v| !v.is_finite()).count()
        };
        if bad > 0 {
            return Err(Fault::InvalidArgument.error(
                format!("{} has no value in {bad} of {rows} rows.", self.label()),
                "A logarithm needs numbers above zero, a square root needs no negative ones, and nothing can be \
                 divided by zero. Use another scale, such as log(x + 1), or for counts a count model.",
            ));
        }
        Ok(values)
    }

    fn arithmetic<'t>(
        &self,
        rows: usize,
        column: &impl Fn(&str) -> Result<Cow<'t, [f64]>>,
    ) -> Result<Cow<'t, [f64]>> {
        let not_arithmetic = || {
            Fault::BadFormula.error(
                format!("{} cannot be used as a number here.", self.label()),
                "Inside a function, or left of the ~, use columns, numbers, + - * / ^ and functions such as log.",
            )
        };
        let mapped = |inner: &Self, f: fn(f64) -> f64| {
            Ok(inner.arithmetic(rows, column)?.iter().map(|&x| f(x)).collect())
        };
        match self {
            Self::Column(name) => column(name),
            Self::Number(number) => Ok(vec![*number; rows].into()),
            Self::Text(_) | Self::Not(_) => Err(not_arithmetic()),
            Self::Bracketed(inner) => inner.arithmetic(rows, column),
            Self::Negated(inner) => mapped(inner, |x| -x),
            Self::Call(function, arguments) => {
                mapped(&arguments[0], function.arithmetic().ok_or_else(not_arithmetic)?)
            }
            Self::Binary(operator, left, right) => {
                let combine = operator.arithmetic().ok_or_else(not_arithmetic)?;
                let (left, right) = (left.arithmetic(rows, column)?, right.arithmetic(rows, column)?);
                Ok(left.iter().zip(right.iter()).map(|(&a, &b)| combine(a, b)).collect())
            }
        }
    }
}
