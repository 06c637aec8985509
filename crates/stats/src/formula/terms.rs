//! The algebra of model terms: what `a * b`, `a/b`, `(a + b)^2` and `- 1` expand to.

use super::expr::{Expr, Function, Operator};
use crate::{Error, Fault, Result};

const MOST_TERMS: usize = 500;

/// Indices of the variables that a term multiplies, ascending.
pub type Term = Vec<usize>;

#[derive(Clone, Debug, PartialEq)]
pub struct Terms {
    /// In order of first appearance.
    pub variables: Vec<Expr>,
    /// Main effects first, then two-way interactions, and so on.
    pub terms: Vec<Term>,
    pub intercept: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RandomTerm {
    pub effects: Terms,
    /// The columns whose combinations are the groups, outermost first.
    pub group: Vec<String>,
}

impl RandomTerm {
    pub fn group_label(&self) -> String {
        self.group.join(":")
    }
}

/// The right-hand side of a formula, expanded.
#[derive(Default)]
pub(super) struct Expansion {
    variables: Vec<Expr>,
    no_intercept: bool,
    pub offsets: Vec<Expr>,
    pub random: Vec<RandomTerm>,
}

impl Expansion {
    pub fn terms(&mut self, expr: &Expr) -> Result<Terms> {
        let mut terms = self.sum(expr, true)?;
        terms.sort_by_key(Vec::len);
        Ok(Terms { variables: std::mem::take(&mut self.variables), terms, intercept: !self.no_intercept })
    }

    /// The outermost sum, the only place for the intercept, offsets and random effects.
    fn sum(&mut self, expr: &Expr, added: bool) -> Result<Vec<Term>> {
        match expr {
            Expr::Number(number) if *number == 0.0 || *number == 1.0 => {
                self.no_intercept = (*number == 0.0) == added
            }
            Expr::Negated(inner) if matches!(**inner, Expr::Number(_)) => return self.sum(inner, !added),
            Expr::Bracketed(inner) => return self.sum(inner, added),
            Expr::Binary(Operator::Plus, left, right) => {
                return union(self.sum(left, added)?, self.sum(right, added)?);
            }
            Expr::Binary(Operator::Minus, left, right) => {
                return Ok(without(self.sum(left, added)?, &self.sum(right, !added)?));
            }
            Expr::Call(Function::Offset, arguments) if added => self.offsets.push(arguments[0].clone()),
            Expr::Binary(bar @ (Operator::Bar | Operator::DoubleBar), effects, group) if added => {
                self.add_random(effects, group, *bar == Operator::Bar)?;
            }
            _ => return self.product(expr),
        }
        Ok(Vec::new())
    }

    fn product(&mut self, expr: &Expr) -> Result<Vec<Term>> {
        match expr {
            Expr::Text(_) | Expr::Not(_) => Err(misplaced(expr)),
            Expr::Bracketed(inner) => self.product(inner),
            Expr::Binary(Operator::Power, base, order) => {
                let base = self.product(base)?;
                match **order {
                    Expr::Number(order) if base.len() > 1 && order >= 1.0 && order.fract() == 0.0 => (1
                        ..base.len().min(order as usize))
                        .try_fold(base.clone(), |terms, _| interact(&base, &terms)),
                    // R reads x^2 as plain x, which nobody means.
                    _ => Err(Fault::BadFormula.error(
                        format!(
                            "In a formula, {} is not a power: ^ asks for interactions, as in (a + b)^2.",
                            expr.label()
                        ),
                        format!("Write I({}).", expr.code()),
                    )),
                }
            }
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.product(left)?, self.product(right)?);
                match operator {
                    Operator::Plus => union(left, right),
                    Operator::Minus => Ok(without(left, &right)),
                    Operator::Colon => interact(&left, &right),
                    Operator::Times => union(union(left.clone(), right.clone())?, interact(&left, &right)?),
                    Operator::Over => union(left.clone(), interact(&[merged(&left.concat(), &[])], &right)?),
                    _ => Err(misplaced(expr)),
                }
            }
            Expr::Number(_) | Expr::Negated(_) | Expr::Call(Function::Offset | Function::Cbind, _) => {
                Err(misplaced(expr))
            }
            Expr::Column(_) | Expr::Call(..) => {
                if !self.variables.contains(expr) {
                    self.variables.push(expr.clone());
                }
                Ok(vec![self.variables.iter().position(|variable| variable == expr).into_iter().collect()])
            }
        }
    }

    fn add_random(&mut self, effects: &Expr, group: &Expr, correlated: bool) -> Result<()> {
        let mut inner = Self::default();
        let effects_terms = inner.terms(effects)?;
        let empty = effects_terms.terms.is_empty() && !effects_terms.intercept;
        if empty || !inner.random.is_empty() || !inner.offsets.is_empty() {
            return Err(misplaced(effects));
        }
        let mut grouping = Self::default();
        for columns in grouping.product(group)? {
            let name = |&index: &usize| {
                grouping.variables[index].plain_column().map(String::from).ok_or_else(|| misplaced(group))
            };
            let group = columns.iter().map(name).collect::<Result<Vec<_>>>()?;
            let parts = if correlated { vec![effects_terms.clone()] } else { effects_terms.apart() };
            for term in parts.into_iter().map(|effects| RandomTerm { effects, group: group.clone() }) {
                if !self.random.contains(&term) {
                    self.random.push(term);
                }
            }
        }
        Ok(())
    }
}

impl Terms {
    /// The intercept and each term on its own.
    fn apart(&self) -> Vec<Self> {
        let alone = |terms, intercept| Self { variables: self.variables.clone(), terms, intercept };
        let intercept = self.intercept.then(|| alone(Vec::new(), true));
        intercept.into_iter().chain(self.terms.iter().map(|term| alone(vec![term.clone()], false))).collect()
    }
}

fn misplaced(expr: &Expr) -> Error {
    Fault::BadFormula.error(
        format!("{} cannot stand there in a formula.", expr.label()),
        "Join terms with + * : or /, put arithmetic inside I(), and add each random effect on its own, as in \
         y ~ treatment + I(2 * dose) + (1 | batch).",
    )
}

fn union(mut terms: Vec<Term>, more: impl IntoIterator<Item = Term>) -> Result<Vec<Term>> {
    for term in more {
        if !terms.contains(&term) {
            terms.push(term);
        }
        if terms.len() > MOST_TERMS {
            return Err(Fault::LimitExceeded.error(
                format!("The formula expands to more than {MOST_TERMS} terms."),
                "Leave out the higher interactions.",
            ));
        }
    }
    Ok(terms)
}

fn without(mut terms: Vec<Term>, removed: &[Term]) -> Vec<Term> {
    terms.retain(|term| !removed.contains(term));
    terms
}

fn interact(left: &[Term], right: &[Term]) -> Result<Vec<Term>> {
    union(Vec::new(), left.iter().flat_map(|a| right.iter().map(|b| merged(a, b))))
}

fn merged(a: &[usize], b: &[usize]) -> Term {
    let mut term = [a, b].concat();
    term.sort_unstable();
    term.dedup();
    term
}
