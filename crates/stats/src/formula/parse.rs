//! Text to a syntax tree, by precedence climbing with R's precedences.

use super::expr::{Expr, Function, Operator};
use crate::{Error, Fault, Result};

const MOST_BYTES: usize = 20_000;
const MOST_NESTING: usize = 32;
/// A long sum is a deep tree too, and every walk over the tree recurses.
const MOST_OPERATORS: usize = 500;
/// A minus sign binds more tightly than `:` and less than `^`.
const NEGATION: u8 = 6;
const EXAMPLE: &str = "Write it like signal ~ treatment + dose + (1 | batch), with `backquotes` around a column name \
                       that has spaces or symbols.";

pub(super) fn parse(text: &str) -> Result<Expr> {
    if text.len() > MOST_BYTES {
        return Err(too_large());
    }
    let mut parser = Parser { text, rest: text, nesting: 0, operators: 0 };
    let expr = parser.expression(0)?;
    if parser.rest.trim().is_empty() { Ok(expr) } else { Err(parser.expected("an operator such as +")) }
}

fn too_large() -> Error {
    Fault::LimitExceeded.error(
        format!("A formula may have {MOST_BYTES} characters, {MOST_OPERATORS} operators and {MOST_NESTING} levels of brackets."),
        "Use a shorter formula.",
    )
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    nesting: usize,
    operators: usize,
}

impl<'a> Parser<'a> {
    fn expression(&mut self, weakest: u8) -> Result<Expr> {
        self.nesting += 1;
        if self.nesting > MOST_NESTING {
            return Err(too_large());
        }
        let mut left = self.operand()?;
        while let Some((operator, strength)) = self.operator(weakest) {
            self.operators += 1;
            if self.operators > MOST_OPERATORS {
                return Err(too_large());
            }
            let right = self.expression(if operator == Operator::Power { strength } else { strength + 1 })?;
            left = Expr::Binary(operator, left.into(), right.into());
        }
        self.nesting -= 1;
        Ok(left)
    }

    fn operator(&mut self, weakest: u8) -> Option<(Operator, u8)> {
        let &(operator, symbol, strength) =
            Operator::ALL.iter().find(|entry| self.rest.trim_start().starts_with(entry.1.trim()))?;
        (strength >= weakest && self.take(symbol.trim())).then_some((operator, strength))
    }

    fn operand(&mut self) -> Result<Expr> {
        if self.take("-") {
            return Ok(Expr::Negated(self.expression(NEGATION)?.into()));
        }
        if self.take("(") {
            let inner = self.expression(0)?;
            return self.close(Expr::Bracketed(inner.into()));
        }
        if self.take("`") {
            return self.backquoted();
        }
        let word = self.word();
        if word.is_empty() || word == "." {
            return Err(self.expected("a column name"));
        }
        self.rest = &self.rest[word.len()..];
        match word.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(Expr::Number(number)),
            _ if self.take("(") => self.call(word),
            _ => Ok(Expr::Column(word.into())),
        }
    }

    /// The name or number that the rest starts with.
    fn word(&self) -> &'a str {
        let mut letters = self.rest.char_indices();
        let end = letters.find(|&(at, letter)| {
            let signs_an_exponent = || {
                let mantissa = self.rest[..at].strip_suffix(['e', 'E']);
                mantissa.is_some_and(|digits| digits.parse::<f64>().is_ok_and(f64::is_finite))
            };
            !(letter.is_alphanumeric()
                || "._".contains(letter)
                || ("+-".contains(letter) && signs_an_exponent()))
        });
        &self.rest[..end.map_or(self.rest.len(), |(at, _)| at)]
    }

    fn backquoted(&mut self) -> Result<Expr> {
        let mut name = String::new();
        let mut letters = self.rest.chars();
        while let Some(letter) = letters.next() {
            match letter {
                '`' => {
                    self.rest = letters.as_str();
                    return Ok(Expr::Column(name));
                }
                '\\' => name.extend(letters.next()),
                _ => name.push(letter),
            }
        }
        self.rest = "";
        Err(self.expected("a closing backquote"))
    }

    fn call(&mut self, name: &str) -> Result<Expr> {
        let Some(&(function, _)) = Function::ALL.iter().find(|entry| entry.1 == name) else {
            let known: Vec<&str> = Function::ALL.iter().map(|entry| entry.1).collect();
            return Err(Fault::BadFormula.error(
                format!("'{name}' is not a function that a formula can use."),
                format!(
                    "The functions are {}. Write a square as I(x^2), and put `backquotes` around a column name that \
                     has brackets in it.",
                    known.join(", ")
                ),
            ));
        };
        let mut arguments = vec![self.expression(0)?];
        if function == Function::Cbind {
            if !self.take(",") {
                return Err(self.expected("a comma and the column of failures"));
            }
            arguments.push(self.expression(0)?);
        }
        if function == Function::Factor && !matches!(arguments[0], Expr::Column(_)) {
            return Err(Fault::BadFormula
                .error("factor() takes one column and nothing else.", "Write it like factor(dose)."));
        }
        self.close(Expr::Call(function, arguments))
    }

    fn close(&mut self, expr: Expr) -> Result<Expr> {
        if self.take(")") { Ok(expr) } else { Err(self.expected("a closing bracket")) }
    }

    fn take(&mut self, symbol: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        let read = self.text[..self.text.len() - self.rest.len()].trim();
        let place = if read.is_empty() { "at its start".into() } else { format!("after '{read}'") };
        Fault::BadFormula.error(format!("The formula needs {what} {place}."), EXAMPLE)
    }
}
