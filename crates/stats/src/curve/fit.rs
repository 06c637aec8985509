//! One fitted curve, and whether it is better than none.

use libm::{exp, log};

use super::{
    Family, Spec, Term,
    points::Points,
    search::Position,
    shape::{ASYMMETRY, BOTTOM, MIDPOINT, TOP},
    start::best_curve,
};
use crate::Test;

#[derive(Clone)]
pub struct Fit {
    pub(super) points: Points,
    pub(super) best: Position,
    /// Against the mean, or for a hyperbola against zero.
    pub flat_test: Test,
}

impl Fit {
    /// From `[x, y]` pairs with no negative x. `None` unless there is a different x for each free
    /// parameter, and a row to spare.
    pub(super) fn new(spec: &Spec, rows: Vec<[f64; 2]>) -> Option<Self> {
        // A decay looks the same from any origin, and from a distant one its start would overflow.
        let points = Points::new(rows, spec.family == Family::Decay && spec.held(Term::Top).is_none());
        let (free, is_hyperbola) = (spec.n_free(), spec.family == Family::Hyperbola);
        let places = if is_hyperbola { points.dosed().len() } else { points.all.len() };
        if places < free || points.rows <= free || points.dosed().is_empty() {
            return None;
        }
        let best = best_curve(spec, &points)?;
        let (flat, df) = match is_hyperbola {
            true => (points.total + points.rows as f64 * points.centre * points.centre, free),
            false => (points.total, (free - 1).max(1)),
        };
        let residual_df = (points.rows - free) as f64;
        let statistic = (flat - best.squares) / df as f64 / (best.squares / residual_df);
        let flat_test = Test::f(statistic.max(0.0), df, residual_df);
        Some(Self { points, best, flat_test })
    }

    pub fn rows(&self) -> usize {
        self.points.rows
    }

    pub fn squares(&self) -> f64 {
        self.best.squares
    }

    pub fn total_squares(&self) -> f64 {
        self.points.total
    }

    pub fn rises(&self) -> bool {
        self.best.curve.rises()
    }

    pub fn height(&self, x: f64) -> f64 {
        let curve = &self.best.curve;
        self.points.centre + curve.height(&curve.shape().share(log(x - self.points.origin)))
    }

    /// A term where the search stopped, whether or not the data determine it. NaN for the crossing.
    pub fn raw(&self, term: Term) -> f64 {
        let (curve, centre) = (&self.best.curve, self.points.centre);
        match term {
            Term::Bottom => centre + curve.parameters[BOTTOM],
            Term::Top if self.points.origin > 0.0 => {
                self.raw(Term::Bottom) + curve.span() * exp(self.raw(Term::Rate) * self.points.origin)
            }
            Term::Top => centre + curve.parameters[TOP],
            Term::Midpoint => exp(curve.parameters[MIDPOINT]),
            Term::Hill => curve.shape().hill,
            Term::Asymmetry => exp(curve.parameters[ASYMMETRY]),
            Term::Rate => std::f64::consts::LN_2 / self.raw(Term::Midpoint),
            Term::Crossing => f64::NAN,
        }
    }
}
