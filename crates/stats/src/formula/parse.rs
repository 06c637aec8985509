//! Text to a syntax tree, by precedence climbing with R's precedences.

use yates_table::Table;

use super::{
    expr::{Expr, Function, Operator},
    language::Language,
};
use crate::{Error, Fault, Result};

const MOST_BYTES: usize = 20_000;
const MOST_NESTING: usize = 32;
/// A long sum is a deep tree too, and every walk over the tree recurses.
const MOST_OPERATORS: usize = 500;
/// A minus sign binds more tightly than `:` and less than `^`.
const NEGATION: u8 = 9;
/// `not` binds more tightly than `and` and less than a comparison.
const DENIAL: u8 = 4;

pub(super) fn parse(text: &str, language: &'static Language, table: &Table) -> Result<Expr> {
    if text.len() > MOST_BYTES {
        return Err(too_large());
    }
    let mut parser = Parser { language, text, rest: text, nesting: 0, operators: 0 };
    let mut expr = parser.expression(0)?;
    if !parser.rest.trim().is_empty() {
        return Err(parser.expected("an operator such as +"));
    }
    let mut spellings = table.columns_named(expr.columns())?.into_iter();
    expr.rename(&mut || spellings.next().map_or_else(String::new, |column| column.name().into()));
    Ok(expr)
}

fn too_large() -> Error {
    Fault::LimitExceeded.error(
        format!("A formula may have {MOST_BYTES} characters, {MOST_OPERATORS} operators and {MOST_NESTING} levels of brackets."),
        "Use a shorter formula.",
    )
}

struct Parser<'a> {
    language: &'static Language,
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
        let matches = self.language.operators.iter().filter(|entry| self.is_next(entry.1.trim()));
        let &(operator, symbol, strength) = matches.max_by_key(|entry| entry.1.trim().len())?;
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
            return self.quoted('`').map(Expr::Column);
        }
        if self.language.has_logic {
            if self.take("!") || self.take("not") {
                return Ok(Expr::Not(self.expression(DENIAL)?.into()));
            }
            if self.take("NA") {
                return Ok(Expr::Number(f64::NAN));
            }
            for (quote, symbol) in [('"', "\""), ('\'', "'")] {
                if self.take(symbol) {
                    // No cell holds empty text, since an empty cell is missing.
                    let text = self.quoted(quote)?;
                    return Ok(if text.is_empty() { Expr::Number(f64::NAN) } else { Expr::Text(text) });
                }
            }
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

    fn quoted(&mut self, quote: char) -> Result<String> {
        let mut name = String::new();
        let mut letters = self.rest.chars();
        while let Some(letter) = letters.next() {
            match letter {
                _ if letter == quote => {
                    self.rest = letters.as_str();
                    return Ok(name);
                }
                '\\' => name.extend(letters.next()),
                _ => name.push(letter),
            }
        }
        self.rest = "";
        Err(self.expected(if quote == '`' { "a closing backquote" } else { "a closing quotation mark" }))
    }

    fn call(&mut self, name: &str) -> Result<Expr> {
        let Some(&(function, _)) = self.language.functions().find(|entry| entry.1 == name) else {
            let known: Vec<&str> = self.language.functions().map(|entry| entry.1).collect();
            return Err(Fault::BadFormula.error(
                format!("'{name}' is not a function that a formula can use."),
                format!(
                    "The functions are {}. Write a square as {}, and put `backquotes` around a column name that \
                     has brackets in it.",
                    known.join(", "),
                    if self.language.has_logic { "x^2" } else { "I(x^2)" }
                ),
            ));
        };
        let mut arguments = vec![self.expression(0)?];
        let further: &[&str] = match function {
            Function::Cbind => &["the column of failures"],
            Function::IfElse => &["the value where the condition holds", "the value where it does not"],
            _ => &[],
        };
        for argument in further {
            if !self.take(",") {
                return Err(self.expected(&format!("a comma and {argument}")));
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

    /// A word such as `or` must end there, or it is the start of a name such as `order`.
    fn is_next(&self, symbol: &str) -> bool {
        let continues =
            |rest: &str| rest.starts_with(|letter: char| letter.is_alphanumeric() || "._".contains(letter));
        let rest = self.rest.trim_start().strip_prefix(symbol);
        rest.is_some_and(|rest| !(continues(symbol) && continues(rest)))
    }

    fn take(&mut self, symbol: &str) -> bool {
        self.rest = self.rest.trim_start();
        let is_next = self.is_next(symbol);
        if is_next {
            self.rest = &self.rest[symbol.len()..];
        }
        is_next
    }

    fn expected(&self, what: &str) -> Error {
        let read = self.text[..self.text.len() - self.rest.len()].trim();
        let place = if read.is_empty() { "at its start".into() } else { format!("after '{read}'") };
        Fault::BadFormula.error(format!("The formula needs {what} {place}."), self.language.example)
    }
}
