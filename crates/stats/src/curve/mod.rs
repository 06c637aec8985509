//! Dose-response, saturation and decay curves by least squares.
//!
//! Each is `bottom + (top - bottom) × share`, where the share is an S-shaped function of `log x`. So one
//! fitter serves them all: it solves for the plateaus exactly and searches over the shape alone.

mod comparison;
mod fit;
mod points;
mod reading;
mod search;
mod shape;
mod shared;
mod start;
mod study;
mod summary;

pub use comparison::FoldShift;
pub use fit::Fit;
pub use study::{Findings, Member, Rows, Study};
pub use summary::Summary;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// A logistic whose slope is 1 or -1.
    UnitSlope,
    Logistic,
    /// `1 / (1 + (2^(1/asymmetry) - 1) (midpoint / x)^hill)^asymmetry`.
    Asymmetric,
    /// `top x / (midpoint + x)`.
    Hyperbola,
    /// From `top` at zero towards `bottom`, with the midpoint as its half-life.
    Decay,
}

/// What can be read from a curve. The first five are its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Bottom,
    Top,
    /// The x at which the curve is halfway between its plateaus.
    Midpoint,
    Hill,
    Asymmetry,
    /// The x at which the curve crosses a given level.
    Crossing,
    /// Of a decay.
    Rate,
}

const TERMS: [Term; 7] =
    [Term::Bottom, Term::Top, Term::Midpoint, Term::Hill, Term::Asymmetry, Term::Crossing, Term::Rate];

impl Term {
    /// Whether it is positive by nature, so that its intervals and means are taken on the log scale.
    pub fn is_logged(self) -> bool {
        !matches!(self, Self::Bottom | Self::Top | Self::Hill)
    }
}

/// Why a number is missing or in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    TooFewPoints,
    /// No better than a flat line.
    Flat,
    PlateauNotReached,
    /// The fit keeps improving as the midpoint moves away from the tested range.
    MidpointUnbounded,
    MidpointExtrapolated,
    /// The whole change falls between neighbouring values of x.
    Step,
    AsymmetryUnbounded,
    /// Fixed terms have put the top below the bottom.
    Reversed,
    NoStandardErrors,
    LevelNotCrossed,
    ReplicatesLeftOut,
    OneReplicate,
}

#[derive(Clone, Debug)]
pub struct Spec {
    pub family: Family,
    /// On the terms' own scales. The crossing cannot be fixed.
    pub fixed: Vec<(Term, f64)>,
    /// The response whose crossing is wanted.
    pub level: f64,
}

impl Spec {
    /// The value at which the user or the family holds a term. A unit slope's sign is left to the data.
    pub fn held(&self, term: Term) -> Option<f64> {
        let given =
            |wanted: Term| self.fixed.iter().find(|(term, _)| *term == wanted).map(|&(_, value)| value);
        let converted = |from: Term| given(from).map(|value| std::f64::consts::LN_2 / value);
        given(term).or_else(|| match (term, self.family) {
            (Term::Midpoint, _) => converted(Term::Rate),
            (Term::Rate, _) => converted(Term::Midpoint),
            (Term::Bottom, Family::Hyperbola) => Some(0.0),
            (Term::Hill, Family::Hyperbola | Family::UnitSlope) => Some(1.0),
            (Term::Hill, Family::Decay) => Some(-1.0),
            (Term::Asymmetry, family) if family != Family::Asymmetric => Some(1.0),
            _ => None,
        })
    }

    fn free(&self) -> shape::Mask {
        std::array::from_fn(|index| self.held(TERMS[index]).is_none())
    }

    pub fn n_free(&self) -> usize {
        self.free().iter().filter(|&&free| free).count()
    }

    pub fn is_logistic(&self) -> bool {
        !matches!(self.family, Family::Hyperbola | Family::Decay)
    }
}
