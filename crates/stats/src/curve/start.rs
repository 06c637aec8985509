//! The best curve, from starts on a grid that is laid over the doses themselves and so suits any scale.

use libm::{exp, log};
use nalgebra::Vector5;

use super::{
    Family, Spec, TERMS, Term,
    points::Points,
    search::{Position, Search},
    shape::{ASYMMETRY, BOTTOM, Curve, MIDPOINT, Mask, SLOPE, TOP},
};

/// The starts are compared on about this many points at most.
const MOST_POINTS: usize = 100;
const MOST_PLACES: usize = 40;

/// `None` if no curve of the family has a finite sum of squares.
pub fn best_curve(spec: &Spec, points: &Points) -> Option<Position> {
    let held = |index: usize| spec.held(TERMS[index]).unwrap_or(1.0);
    let parameters =
        Vector5::from_fn(
            |index, _| if index < MIDPOINT { held(index) - points.centre } else { log(held(index).abs()) },
        );
    let template = Curve { family: spec.family, parameters, sign: held(SLOPE).signum() };
    let free = spec.free();
    let may_turn = free[SLOPE] || spec.family == Family::UnitSlope;
    let turned = Curve { sign: -1.0, ..template };
    if !may_turn {
        return best_like(template, points, free);
    }
    if !(free[BOTTOM] && free[TOP]) {
        let both = [template, turned].into_iter().filter_map(|curve| best_like(curve, points, free));
        return both.min_by(|a, b| a.squares.total_cmp(&b.squares));
    }
    // A symmetric curve is the same with its plateaus swapped and its slope negated, so one search
    // serves both directions. It also settles the direction of an asymmetric one.
    if spec.family == Family::Asymmetric {
        let fixed = spec.fixed.iter().copied().filter(|(term, _)| *term != Term::Asymmetry).collect();
        let symmetric = best_curve(&Spec { family: Family::Logistic, fixed, ..*spec }, points)?;
        return best_like(Curve { sign: symmetric.curve.sign, ..template }, points, free);
    }
    let best = best_like(template, points, free)?;
    Some(if best.curve.rises() {
        best
    } else {
        Search::new(points, free).position(Curve { sign: -1.0, ..best.curve })
    })
}

/// The best curve that has the template's sign and its values of the parameters that are not `free`.
pub fn best_like(template: Curve, points: &Points, free: Mask) -> Option<Position> {
    let thinned = points.thinned(MOST_POINTS);
    let mut search = Search::new(thinned.as_ref().unwrap_or(points), free);
    let mut best: Option<Position> = None;
    for (_, start) in starts(&mut search, template) {
        let found = search.descend(start, best.as_ref());
        if best.as_ref().is_none_or(|best| found.squares < best.squares) {
            best = Some(found);
        }
    }
    match thinned {
        Some(_) => Some(Search::new(points, free).descend(best?.curve, None)),
        None => best,
    }
}

/// For each of a few slopes and asymmetries, the curve at the best place. The best of them is first.
fn starts(search: &mut Search, template: Curve) -> Vec<(f64, Curve)> {
    let (points, free) = (search.points, search.free);
    let (low, high) = points.range();
    let width = if high > low { high - low } else { 1.0 };
    let options = |parameter: usize, values: Vec<f64>| {
        if free[parameter] { values } else { vec![template.parameters[parameter]] }
    };
    // From a gentle bend over the whole range to a jump between neighbouring doses.
    let doses = points.dosed().len() as f64;
    let slopes = options(SLOPE, [4.0, 12.0, 5.0 * doses.max(6.0)].map(|logits| log(logits / width)).into());
    let asymmetries = options(ASYMMETRY, vec![0.0, -1.5, 1.5]);
    let places = options(MIDPOINT, places(points, width));
    let mut starts = Vec::new();
    for &asymmetry in &asymmetries {
        for &slope in &slopes {
            // Midpoints less than about a logit apart lead to the same minimum.
            let mut places = places.clone();
            let reach = if free[SLOPE] { 0.8 * exp(-slope) } else { 0.0 };
            places.dedup_by(|place, kept| (*place - *kept).abs() < reach);
            let tried = places.iter().map(|&place| {
                let mut curve = template;
                curve.parameters.as_mut_slice()[MIDPOINT..].copy_from_slice(&[place, slope, asymmetry]);
                (search.level(&mut curve), curve)
            });
            starts.extend(tried.filter(|start| start.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0)));
        }
    }
    starts.sort_by(|a, b| a.0.total_cmp(&b.0));
    starts
}

/// Midpoints to try: at the doses, between them, and beyond each end.
fn places(points: &Points, width: f64) -> Vec<f64> {
    let (dosed, (low, high)) = (points.dosed(), points.range());
    let halves = 2 * dosed.len() - 1;
    let within = (0..halves).step_by(halves.div_ceil(MOST_PLACES));
    let within = within.map(|half| dosed[half / 2].log_x.midpoint(dosed[half.div_ceil(2)].log_x));
    within.chain([low - width / 4.0, high + width / 4.0]).collect()
}
