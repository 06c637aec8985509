//! Which main effects and two-factor interactions a design mixes up, whatever its model.

use nalgebra::{DMatrix, DVector};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use yates_stats::linalg::Span;

use super::MOST_COEFFICIENTS;
use crate::doe::{Design, ModelOrder, Polynomial, Term};

const MOST_LISTED: usize = 20_000;
/// In multiplications.
const MOST_WORK: f64 = 1e9;
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Debug, Serialize)]
pub struct Alias {
    pub term: String,
    pub aliased_with: String,
    /// With three or more labels, the root mean square of the canonical correlations.
    pub correlation: f64,
    /// How many of the two terms are main effects.
    #[serde(skip)]
    pub main_effects: usize,
}

#[derive(Clone, Debug)]
pub struct Aliases {
    /// In the order of the terms. Two interactions are listed only if they cannot be told apart at all.
    pub pairs: Vec<Alias>,
    /// If not, the design is too large for all to be found, or only the strongest are listed.
    pub is_complete: bool,
}

/// An orthonormal basis of a term's centred columns.
type Basis = Vec<DVector<f64>>;

impl Alias {
    pub fn is_full(&self) -> bool {
        self.correlation.abs() == 1.0
    }
}

impl Aliases {
    /// A mixture has none: its components are bound to be correlated.
    pub fn of(design: &Design) -> Self {
        let (space, count) = (design.space(), design.space().factors.len());
        let mains = Polynomial::size(space, ModelOrder::Linear);
        if space.is_mixture() || mains > MOST_COEFFICIENTS {
            return Self { pairs: Vec::new(), is_complete: space.is_mixture() };
        }
        let widths = space
            .factors
            .iter()
            .map(|factor| factor.settings().len() * usize::from(factor.bounds().is_none()));
        let work_a_column = design.runs.len() * (mains + 2 * widths.max().unwrap_or(0).pow(2));
        let is_affordable =
            work_a_column as f64 * Polynomial::size(space, ModelOrder::Interactions) as f64 <= MOST_WORK;
        let model =
            Polynomial::new(space, if is_affordable { ModelOrder::Interactions } else { ModelOrder::Linear });
        let (terms, points) = (&model.terms[1..], design.coded());

        // Interactions that span the same space cast the same shadows of two random vectors.
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let lights =
            [(); 2].map(|()| vec![DVector::from_fn(points.len(), |_, _| random.random::<f64>() - 0.5)]);
        let (mut bases, mut shadows, mut found) = (Vec::new(), Vec::new(), Vec::new());
        for (index, term) in terms.iter().enumerate() {
            let basis = basis(&model, term, &points);
            found.extend(
                bases.iter().enumerate().map(|(main, other)| (main, index, correlation(other, &basis))),
            );
            if index < count {
                bases.push(basis);
            } else if !basis.is_empty() {
                shadows.push((lights.each_ref().map(|light| overlap(&basis, light)), index));
            }
        }
        found.retain(|(.., correlation)| correlation.abs() > ROUNDING);
        shadows.sort_by(|a, b| a.0[0].abs().total_cmp(&b.0[0].abs()));
        let is_same = |a: f64, b: f64| (a.abs() - b.abs()).abs() < ROUNDING;
        for (place, (own, first)) in shadows.iter().enumerate() {
            let near = shadows[place + 1..].iter().take_while(|(other, _)| is_same(own[0], other[0]));
            found.extend(near.filter(|(other, _)| is_same(own[1], other[1])).map(|(other, second)| {
                (*first.min(second), *first.max(second), (own[0] * other[0]).signum())
            }));
        }
        let is_complete = is_affordable && found.len() <= MOST_LISTED;
        found.sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()).then(a.0.cmp(&b.0)));
        found.truncate(MOST_LISTED);
        found.sort_by_key(|&(first, second, _)| (first, second));
        let alias = |(first, second, correlation): (usize, usize, f64)| Alias {
            term: terms[first].name.clone(),
            aliased_with: terms[second].name.clone(),
            correlation,
            main_effects: usize::from(first < count) + usize::from(second < count),
        };
        Self { pairs: found.into_iter().map(alias).collect(), is_complete }
    }
}

/// Every main effect and two-factor interaction, with all their correlations. `None` if they are more than `most`.
pub fn correlations(design: &Design, most: usize) -> Option<(Vec<String>, DMatrix<f64>)> {
    let (space, count) = (design.space(), design.space().factors.len());
    if space.is_mixture()
        || count * (count + 1) / 2 > most
        || Polynomial::size(space, ModelOrder::Interactions) > 200
    {
        return None;
    }
    let (model, points) = (Polynomial::new(space, ModelOrder::Interactions), design.coded());
    let (names, bases): (Vec<String>, Vec<Basis>) =
        model.terms[1..].iter().map(|term| (term.name.clone(), basis(&model, term, &points))).unzip();
    Some((names, DMatrix::from_fn(bases.len(), bases.len(), |a, b| correlation(&bases[a], &bases[b]))))
}

fn basis(model: &Polynomial, term: &Term, points: &[Vec<f64>]) -> Basis {
    let mut span = Span::of(&DMatrix::from_element(points.len(), 1, 1.0));
    let values =
        |column| DVector::from_iterator(points.len(), points.iter().map(|it| model.value(column, it)));
    term.columns.clone().filter_map(|column| Some(span.add(values(column), 1e-7)?.normalize())).collect()
}

/// Signed only between single columns.
fn overlap(first: &Basis, second: &Basis) -> f64 {
    match (&first[..], &second[..]) {
        ([first], [second]) => first.dot(second),
        _ => first.iter().flat_map(|a| second.iter().map(|b| a.dot(b).powi(2))).sum::<f64>().sqrt(),
    }
}

fn correlation(first: &Basis, second: &Basis) -> f64 {
    let correlation = overlap(first, second) / (first.len().min(second.len()).max(1) as f64).sqrt();
    if (correlation - correlation.round()).abs() < ROUNDING { correlation.round() } else { correlation }
}
