//! Which column of the model matrix stands for what, under R's treatment coding.

use std::{borrow::Cow, ops::Range};

use nalgebra::DVector;

use super::{
    columns::Block,
    frame::{Frame, Variable, require_levels},
};
use crate::{
    Fault, Result,
    formula::{Expr, Term, Terms},
};

pub const MOST_COLUMNS: usize = 2000;

#[derive(Clone, Debug)]
pub struct Layout {
    pub predictors: Vec<Predictor>,
    /// The intercept, if there is one, is the first: a term with no parts.
    pub terms: Vec<CodedTerm>,
}

#[derive(Clone, Debug)]
pub struct Predictor {
    pub expr: Expr,
    /// Empty for a covariate.
    pub levels: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct CodedTerm {
    pub label: String,
    pub parts: Vec<Part>,
    pub columns: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub predictor: usize,
    /// Whether the reference level has no column, because a simpler term covers it.
    pub contrasted: bool,
}

/// Where one predictor is held while the model is read.
#[derive(Clone, Debug)]
pub struct Setting {
    /// A weight for each level of a factor, or the one value of a covariate.
    pub weights: Vec<f64>,
    /// A difference or a slope cancels every term that lacks the predictor.
    pub is_difference: bool,
}

impl Predictor {
    pub fn is_factor(&self) -> bool {
        !self.levels.is_empty()
    }

    fn slots(&self) -> usize {
        self.levels.len().max(1)
    }

    pub fn at_level(&self, level: usize) -> Setting {
        Setting {
            weights: (0..self.slots()).map(|slot| f64::from(slot == level)).collect(),
            is_difference: false,
        }
    }

    /// Equal weights on a factor's levels.
    pub fn averaged(&self) -> Setting {
        Setting { weights: vec![1.0 / self.slots() as f64; self.slots()], is_difference: false }
    }
}

impl Setting {
    pub fn at_value(value: f64) -> Self {
        Self { weights: vec![value], is_difference: false }
    }
}

impl CodedTerm {
    pub fn has(&self, predictor: usize) -> bool {
        self.parts.iter().any(|part| part.predictor == predictor)
    }

    /// Whether this is an interaction of `other` with something more.
    pub fn contains(&self, other: &Self) -> bool {
        self.parts.len() > other.parts.len() && other.parts.iter().all(|part| self.has(part.predictor))
    }
}

/// A model matrix: column `j` is slot `picks[j]` of the blocks laid side by side.
pub struct Columns<'t> {
    pub blocks: Vec<Block<'t>>,
    pub picks: Vec<usize>,
    pub rows: usize,
}

impl Layout {
    /// # Errors
    /// If a factor has one level, a variable cannot be computed, or there are too many columns.
    pub fn build<'t>(terms: &Terms, frame: &Frame<'t>) -> Result<(Self, Columns<'t>)> {
        let variables =
            terms.variables.iter().map(|expr| frame.variable(expr)).collect::<Result<Vec<_>>>()?;
        let mut layout = Self { predictors: Vec::new(), terms: Vec::new() };
        for (expr, variable) in terms.variables.iter().zip(&variables) {
            let levels = match variable {
                Variable::Factor(factor) => {
                    require_levels(factor, &expr.label()).map(|()| factor.levels().to_vec())?
                }
                Variable::Covariate(_) => Vec::new(),
            };
            layout.predictors.push(Predictor { expr: expr.clone(), levels });
        }
        for term in terms.intercept.then(Term::new).iter().chain(&terms.terms) {
            layout.add_term(term, terms.intercept)?;
        }
        let mut columns = Columns { blocks: Vec::new(), picks: Vec::new(), rows: frame.n_rows() };
        let mut start = 0;
        for term in &layout.terms {
            for levels in layout.cells(term) {
                let slots = term.parts.iter().zip(levels).rev();
                columns.picks.push(
                    start
                        + slots.fold(0, |slot, (part, level)| {
                            slot * layout.predictors[part.predictor].slots() + level
                        }),
                );
            }
            let block = block(term.parts.iter().map(|part| &variables[part.predictor]));
            start += block.width;
            columns.blocks.push(block);
        }
        Ok((layout, columns))
    }

    fn add_term(&mut self, term: &Term, intercept: bool) -> Result<()> {
        let is_factor = |predictor: usize| self.predictors[predictor].is_factor();
        // With no intercept, the first factor in the model takes its place.
        let has_constant =
            intercept || self.terms.iter().flat_map(|term| &term.parts).any(|part| is_factor(part.predictor));
        let first_factor = term.iter().copied().find(|&predictor| is_factor(predictor));
        let margin_is_covered = |predictor: usize| {
            let margin = term.iter().filter(|&&other| other != predictor);
            term.len() == 1
                || self.terms.iter().any(|earlier| margin.clone().all(|&other| earlier.has(other)))
        };
        let part = |&predictor: &usize| Part {
            predictor,
            contrasted: is_factor(predictor)
                && (has_constant || first_factor != Some(predictor))
                && margin_is_covered(predictor),
        };
        let parts: Vec<Part> = term.iter().map(part).collect();
        let size = |less: fn(&Part) -> bool| -> f64 {
            parts
                .iter()
                .map(|part| (self.predictors[part.predictor].slots() - usize::from(less(part))) as f64)
                .product()
        };
        let labels: Vec<String> =
            term.iter().map(|&predictor| self.predictors[predictor].expr.label()).collect();
        let label = if term.is_empty() { "Intercept".into() } else { labels.join(":") };
        let start = self.n_columns();
        let slots_so_far: usize = self.terms.iter().map(|term| self.slots(term)).sum();
        if start as f64 + size(|part| part.contrasted) > MOST_COLUMNS as f64
            || slots_so_far as f64 + size(|_| false) > 3.0 * MOST_COLUMNS as f64
        {
            return Err(Fault::LimitExceeded.error(
                format!("With '{label}' the model would have more than {MOST_COLUMNS} coefficients, or too many combinations of levels."),
                "Make a column with very many levels a random effect, as in (1 | batch), or absorb it, or leave out interactions.",
            ));
        }
        let columns = start..start + size(|part| part.contrasted) as usize;
        self.terms.push(CodedTerm { label, parts, columns });
        Ok(())
    }

    fn slots(&self, term: &CodedTerm) -> usize {
        term.parts.iter().map(|part| self.predictors[part.predictor].slots()).product()
    }

    pub fn n_columns(&self) -> usize {
        self.terms.last().map_or(0, |term| term.columns.end)
    }

    pub fn has_intercept(&self) -> bool {
        self.terms.first().is_some_and(|term| term.parts.is_empty())
    }

    /// The terms other than the intercept.
    pub fn effects(&self) -> &[CodedTerm] {
        &self.terms[usize::from(self.has_intercept())..]
    }

    /// For each of a term's columns, the level of each part. The first part varies fastest.
    pub fn cells(&self, term: &CodedTerm) -> Vec<Vec<usize>> {
        term.parts.iter().fold(vec![Vec::new()], |cells, part| {
            let levels = usize::from(part.contrasted)..self.predictors[part.predictor].slots();
            levels
                .flat_map(|level| cells.iter().map(move |cell| [cell.as_slice(), &[level]].concat()))
                .collect()
        })
    }

    /// `Intercept`, `dose`, `formulation[B]:dose`, and so on.
    pub fn column_names(&self) -> Vec<String> {
        let part_name = |(part, level): (&Part, usize)| {
            let Predictor { expr, levels } = &self.predictors[part.predictor];
            levels.get(level).map_or_else(|| expr.label(), |level| format!("{}[{level}]", expr.label()))
        };
        let name = |term: &CodedTerm, cell: Vec<usize>| match term.parts.as_slice() {
            [] => term.label.clone(),
            parts => parts.iter().zip(cell).map(part_name).collect::<Vec<_>>().join(":"),
        };
        self.terms
            .iter()
            .flat_map(|term| self.cells(term).into_iter().map(move |cell| name(term, cell)))
            .collect()
    }

    /// The row of the model matrix with each predictor at its setting.
    pub fn row(&self, settings: &[Setting]) -> DVector<f64> {
        let mut row = Vec::with_capacity(self.n_columns());
        for term in &self.terms {
            let cancelled = settings
                .iter()
                .enumerate()
                .any(|(predictor, setting)| setting.is_difference && !term.has(predictor));
            row.extend(term.parts.iter().fold(vec![f64::from(!cancelled)], |entries, part| {
                let weights = &settings[part.predictor].weights[usize::from(part.contrasted)..];
                weights.iter().flat_map(|weight| entries.iter().map(move |entry| entry * weight)).collect()
            }));
        }
        row.into()
    }
}

/// The product of some variables. A lone variable that borrows from the table is not copied.
fn block<'a, 't: 'a>(variables: impl Iterator<Item = &'a Variable<'t>>) -> Block<'t> {
    let mut block = Block { width: 1, slots: None, values: None };
    for variable in variables {
        match variable {
            Variable::Covariate(values) => {
                block.values = Some(match block.values {
                    None => values.clone(),
                    Some(so_far) => so_far.iter().zip(values.iter()).map(|(a, b)| a * b).collect(),
                });
            }
            Variable::Factor(factor) => {
                let stride = block.width as u32;
                block.slots = Some(match (block.slots, factor) {
                    (None, Cow::Borrowed(factor)) => factor.codes().into(),
                    (None, Cow::Owned(factor)) => factor.codes().to_vec().into(),
                    (Some(so_far), _) => {
                        so_far.iter().zip(factor.codes()).map(|(slot, code)| slot + stride * code).collect()
                    }
                });
                block.width *= factor.n_levels();
            }
        }
    }
    block
}
