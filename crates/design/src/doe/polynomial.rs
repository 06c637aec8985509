//! The model that a design is made for, in coded units.

use nalgebra::DMatrix;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Levels, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(extend("x-words" = {"linear": "Main effects", "interactions": "With interactions", "quadratic": "With interactions and curves"}))]
pub enum ModelOrder {
    Linear,
    Interactions,
    Quadratic,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// `Intercept`, `temp`, `temp:time` or `I(temp^2)`.
    pub name: String,
    /// What is multiplied. A square has its factor twice.
    pub factors: Vec<usize>,
    /// Several only if a factor has three or more labels.
    pub columns: std::ops::Range<usize>,
}

/// A mixture's is Scheffé's, which has no intercept and no squares.
#[derive(Clone, Debug)]
pub struct Polynomial {
    pub terms: Vec<Term>,
    /// For each column, the factors that it multiplies, each with the contrast that it takes if it has labels.
    columns: Vec<Vec<(usize, usize)>>,
    /// For each factor, how many labels it has, or 0.
    labels: Vec<usize>,
}

impl Polynomial {
    pub fn new(space: &Space, order: ModelOrder) -> Self {
        let all = 0..space.factors.len();
        let mut terms: Vec<Vec<usize>> = if space.is_mixture() { Vec::new() } else { vec![Vec::new()] };
        terms.extend(all.clone().map(|factor| vec![factor]));
        if order >= ModelOrder::Interactions {
            terms.extend(
                all.clone().flat_map(|first| (first + 1..all.end).map(move |second| vec![first, second])),
            );
        }
        let can_bend = |factor: &usize| match &space.factors[*factor].levels {
            Levels::Range(..) => !space.is_mixture(),
            Levels::Numbers(numbers) => numbers.len() > 2,
            Levels::Labels(_) => false,
        };
        if order == ModelOrder::Quadratic {
            terms.extend(all.filter(can_bend).map(|factor| vec![factor; 2]));
        }
        Self::of_terms(space, terms)
    }

    /// Each term is a list of factors to multiply. An empty one is the intercept.
    pub fn of_terms(space: &Space, products: impl IntoIterator<Item = Vec<usize>>) -> Self {
        let count = |levels: &Levels| if let Levels::Labels(labels) = levels { labels.len() } else { 0 };
        let labels: Vec<usize> = space.factors.iter().map(|factor| count(&factor.levels)).collect();
        let (mut terms, mut columns) = (Vec::new(), Vec::new());
        for factors in products {
            let start = columns.len();
            columns.extend(factors.iter().fold(
                vec![Vec::new()],
                |so_far: Vec<Vec<(usize, usize)>>, &factor| {
                    let contrasts = 0..labels[factor].max(2) - 1;
                    contrasts
                        .flat_map(|contrast| {
                            so_far.iter().map(move |parts| [&parts[..], &[(factor, contrast)]].concat())
                        })
                        .collect()
                },
            ));
            let name = match factors[..] {
                [] => "Intercept".into(),
                [first, second] if first == second => format!("I({}^2)", space.factors[first].name),
                _ => factors
                    .iter()
                    .map(|&factor| space.factors[factor].name.as_str())
                    .collect::<Vec<_>>()
                    .join(":"),
            };
            terms.push(Term { name, factors, columns: start..columns.len() });
        }
        Self { terms, columns, labels }
    }

    /// How many coefficients a model of this order has, without building it.
    pub fn size(space: &Space, order: ModelOrder) -> usize {
        let main: Vec<usize> = Self::new(space, ModelOrder::Linear)
            .terms
            .iter()
            .filter(|term| !term.factors.is_empty())
            .map(|term| term.columns.len())
            .collect();
        let (sum, squares) =
            (main.iter().sum::<usize>(), main.iter().map(|width| width * width).sum::<usize>());
        let bends = space
            .factors
            .iter()
            .filter(|it| {
                it.is_continuous() || matches!(&it.levels, Levels::Numbers(numbers) if numbers.len() > 2)
            })
            .count();
        usize::from(!space.is_mixture())
            + sum
            + if order >= ModelOrder::Interactions { (sum * sum - squares) / 2 } else { 0 }
            + if order == ModelOrder::Quadratic && !space.is_mixture() { bends } else { 0 }
    }

    pub fn n_columns(&self) -> usize {
        self.columns.len()
    }

    /// One column at a coded point.
    pub fn value(&self, column: usize, coded: &[f64]) -> f64 {
        self.columns[column].iter().map(|&part| self.part(part, coded[part.0])).product()
    }

    /// What a column multiplies: factors, each with the contrast that it takes if it has labels.
    pub fn parts(&self, column: usize) -> &[(usize, usize)] {
        &self.columns[column]
    }

    pub(super) fn part(&self, (factor, contrast): (usize, usize), setting: f64) -> f64 {
        match self.labels[factor] {
            0 => setting,
            labels => helmert(setting as usize, contrast, labels),
        }
    }

    pub fn row<'p>(&'p self, coded: &'p [f64]) -> impl Iterator<Item = f64> + 'p {
        (0..self.n_columns()).map(move |column| self.value(column, coded))
    }

    pub fn matrix(&self, points: &[Vec<f64>]) -> DMatrix<f64> {
        DMatrix::from_fn(points.len(), self.n_columns(), |row, column| self.value(column, &points[row]))
    }
}

/// A term's name as it is written in a sentence: `temp × time` or `temp²`.
pub fn plain_term(name: &str) -> String {
    match name.strip_prefix("I(").and_then(|it| it.strip_suffix("^2)")) {
        Some(factor) => format!("{factor}²"),
        None => name.replace(':', " × "),
    }
}

/// Scaled to a mean square of 1, so that two labels are -1 and 1, and a balanced design is 100% efficient.
fn helmert(label: usize, contrast: usize, labels: usize) -> f64 {
    let before = (contrast + 1) as f64;
    let scale = (labels as f64 / (before * (before + 1.0))).sqrt();
    match label.cmp(&(contrast + 1)) {
        std::cmp::Ordering::Less => -scale,
        std::cmp::Ordering::Equal => before * scale,
        std::cmp::Ordering::Greater => 0.0,
    }
}
