//! What a fit determines, and how well. A term with no best value is missing, never left where the search stopped.

use libm::log;
use nalgebra::Vector5;

use super::{
    Fit, Flaw, Spec, TERMS, Term,
    search::Search,
    shape::{ASYMMETRY, BOTTOM, MIDPOINT, Mask, SLOPE, Share, TOP},
    shared::{Pool, following},
};

/// A share of the curve's span that is as good as none.
const TRACE: f64 = 1e-4;
/// A dose within this share of a plateau stands on it.
const ON_PLATEAU: f64 = 0.02;
/// A plateau is reached if some dose comes within this share of it.
const NEAR_PLATEAU: f64 = 0.2;
/// Beyond this log asymmetry the curve has its limiting shape: a Gompertz curve, or one with a corner.
const MOST_SKEW: f64 = 5.0;

/// A term, or its logarithm if it [is logged](Term::is_logged).
#[derive(Clone, Copy)]
pub struct Value {
    pub value: f64,
    /// The part of its variance that is its curve's alone.
    pub own_variance: f64,
    /// How far it moves with one standard error of a shared slope.
    pub loading: f64,
    /// The doses on either side of a step.
    pub bracket: Option<[f64; 2]>,
}

impl Value {
    const MISSING: Self = Self { value: f64::NAN, own_variance: f64::NAN, loading: 0.0, bracket: None };
}

#[derive(Clone)]
pub struct Reading {
    /// By [`Term`].
    pub values: [Value; 7],
    pub df: f64,
    pub is_pooled: bool,
    pub flaws: Vec<Flaw>,
    /// The free parameters that have a best value, the others being held where they stopped.
    pub settled: Mask,
}

/// How a curve lies over its doses.
struct Coverage {
    /// The nearest that any dose comes to the bottom and to the top, as shares of the span.
    gaps: [f64; 2],
    is_step: bool,
    /// The nearest doses on either side that stand on a plateau.
    bracket: Option<[f64; 2]>,
    is_unbounded: bool,
}

impl Coverage {
    fn of(fit: &Fit, free: Mask) -> Self {
        let (curve, shape) = (&fit.best.curve, fit.best.curve.shape());
        let shares: Vec<Share> = fit.points.all.iter().map(|point| shape.share(point.log_x)).collect();
        let most = |weight: fn(&Share) -> f64| shares.iter().map(weight).fold(0.0, f64::max);
        let reach = [most(|share| share.bottom), most(|share| share.top)];
        let on_slope =
            shares.iter().filter(|share| share.bottom > TRACE * reach[0] && share.top > TRACE * reach[1]);
        let is_step = on_slope.count() < usize::from(free[MIDPOINT]) + usize::from(free[SLOPE]);

        let level_doses =
            fit.points.all.iter().zip(&shares).filter(|(_, share)| share.top.min(share.bottom) < ON_PLATEAU);
        let mut level_doses = level_doses.map(|(point, _)| point.log_x).filter(|log_x| log_x.is_finite());
        let midpoint = curve.parameters[MIDPOINT];
        let below = level_doses.clone().rfind(|&log_x| log_x < midpoint);
        let bracket =
            below.zip(level_doses.find(|&log_x| log_x > midpoint)).map(<[f64; 2]>::from).filter(|_| is_step);

        let runs_off = reach[0].min(reach[1]) < TRACE
            || is_at_bound(fit, MIDPOINT)
            || free[SLOPE] && is_at_bound(fit, SLOPE);
        let is_unbounded = free[MIDPOINT] && bracket.is_none() && (is_step || runs_off);
        Self { gaps: reach.map(|reach| 1.0 - reach), is_step, bracket, is_unbounded }
    }
}

fn is_at_bound(fit: &Fit, parameter: usize) -> bool {
    let ((least, most), value) =
        (Search::bounds(&fit.points, parameter), fit.best.curve.parameters[parameter]);
    value <= least || value >= most
}

impl Reading {
    /// `pool` is given if the curve's slope is shared.
    pub fn of(spec: &Spec, fit: &Fit, responds: bool, pool: Option<Pool>) -> Self {
        let mut free = spec.free();
        free[SLOPE] &= pool.is_none();
        let coverage = Coverage::of(fit, free);
        let mut settled = free;
        settled[MIDPOINT] &= !coverage.is_step && !coverage.is_unbounded;
        settled[SLOPE] &= !coverage.is_step && !is_at_bound(fit, SLOPE);
        settled[ASYMMETRY] &=
            settled[MIDPOINT] == free[MIDPOINT] && fit.best.curve.parameters[ASYMMETRY].abs() < MOST_SKEW;

        let df = pool.map_or(fit.flat_test.df_den, |pool| pool.df);
        let variance = pool.map_or(fit.squares() / df, |pool| pool.variance);
        let equations = fit.best.equations(settled, 0.0);
        let shared =
            pool.and_then(|pool| Some(following(&fit.best, settled)? * (variance / pool.information).sqrt()));
        let value = |term: Term| {
            let (value, gradient) = linearised(spec, fit, term);
            let unit_variance =
                equations.as_ref().map_or(f64::NAN, |equations| equations.solve(&gradient).dot(&gradient));
            let loading = shared.map_or(0.0, |direction| direction.dot(&gradient));
            let found = Value { value, own_variance: variance * unit_variance, loading, bracket: None };
            if value.is_finite() { found } else { Value::MISSING }
        };
        let mut reading =
            Self { values: TERMS.map(value), df, is_pooled: pool.is_some(), flaws: Vec::new(), settled };
        let is_crossed = reading.has(Term::Crossing);
        reading.withhold(fit, free, &coverage, responds);
        if !responds {
            reading.flaws.push(Flaw::Flat);
            return reading;
        }
        let (low, high) = fit.points.range();
        let is_outside = !(low..=high).contains(&fit.best.curve.parameters[MIDPOINT]);
        let is_short =
            [BOTTOM, TOP].iter().any(|&plateau| free[plateau] && coverage.gaps[plateau] > NEAR_PLATEAU);
        let flaws = [
            (Flaw::PlateauNotReached, is_short),
            (Flaw::MidpointUnbounded, coverage.is_unbounded),
            (Flaw::MidpointExtrapolated, settled[MIDPOINT] && is_outside),
            (Flaw::Step, coverage.is_step && !coverage.is_unbounded),
            (Flaw::AsymmetryUnbounded, free[ASYMMETRY] && !settled[ASYMMETRY]),
            (Flaw::Reversed, spec.is_logistic() && fit.best.curve.span() < 0.0),
            (Flaw::NoStandardErrors, equations.is_none()),
            (Flaw::LevelNotCrossed, spec.is_logistic() && !is_crossed),
        ];
        reading.flaws.extend(flaws.into_iter().filter_map(|(flaw, holds)| holds.then_some(flaw)));
        reading
    }

    pub fn has(&self, term: Term) -> bool {
        self.values[term as usize].value.is_finite()
    }

    /// Removes the values that the data do not determine.
    fn withhold(&mut self, fit: &Fit, free: Mask, coverage: &Coverage, responds: bool) {
        let (low, high) = fit.points.range();
        for (term, found) in TERMS.into_iter().zip(&mut self.values) {
            let index = term as usize;
            let is_known = match term {
                Term::Bottom | Term::Top => !coverage.is_unbounded || coverage.gaps[index] < ON_PLATEAU,
                Term::Hill if free[ASYMMETRY] && fit.best.curve.parameters[ASYMMETRY] < -MOST_SKEW => false,
                Term::Hill | Term::Asymmetry => responds && self.settled[index] == free[index],
                Term::Midpoint | Term::Rate => responds && !coverage.is_unbounded,
                Term::Crossing => {
                    responds
                        && (!coverage.is_unbounded
                            || !coverage.is_step && (low..=high).contains(&found.value))
                }
            };
            if !is_known {
                *found = Value::MISSING;
            } else if coverage.is_step && matches!(term, Term::Midpoint | Term::Crossing | Term::Rate) {
                let holds = |[below, above]: &[f64; 2]| {
                    term != Term::Rate && (*below..=*above).contains(&found.value)
                };
                *found =
                    Value { value: found.value, bracket: coverage.bracket.filter(holds), ..Value::MISSING };
            }
        }
    }
}

/// A term on its working scale, with its gradient by the parameters.
fn linearised(spec: &Spec, fit: &Fit, term: Term) -> (f64, Vector5<f64>) {
    let (curve, raw) = (&fit.best.curve, fit.raw(term));
    let along = |parameter: usize, slope: f64| {
        Vector5::from_fn(|index, _| if index == parameter { slope } else { 0.0 })
    };
    match term {
        Term::Top if fit.points.origin > 0.0 => {
            let decays = fit.raw(Term::Rate) * fit.points.origin;
            let growth = libm::exp(decays);
            (raw, Vector5::new(1.0 - growth, growth, -curve.span() * growth * decays, 0.0, 0.0))
        }
        Term::Bottom | Term::Top => (raw, along(term as usize, 1.0)),
        Term::Midpoint | Term::Asymmetry => (curve.parameters[term as usize], along(term as usize, 1.0)),
        Term::Hill => (raw, along(SLOPE, raw)),
        Term::Rate => (log(raw), along(MIDPOINT, -1.0)),
        Term::Crossing => {
            let (log_x, shape) = (curve.crossing(spec.level - fit.points.centre), curve.shape());
            // Moving x changes the height as moving the midpoint the other way does.
            let gradient = Vector5::from(curve.gradient(&shape, &shape.share(log_x)));
            (log_x, gradient / gradient[MIDPOINT])
        }
    }
}
