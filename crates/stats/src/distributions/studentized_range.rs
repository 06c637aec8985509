//! The range of `groups` normal means over their estimated standard error, for Tukey's comparisons.
//! `df` may be infinite.

use std::{cell::RefCell, f64::consts::SQRT_2};

use libm::{expm1, log, log1p, pow};

use super::{
    maximum::{Maximum, Precision},
    normal,
    quadrature::{Feature, integrate},
    scale,
    tails::Tails,
};

/// Below this the lower tail is integrated by itself, as `1 - sf` would lose its digits.
const SMALL_TAIL: f64 = 0.02;
const MOST_GROUPS: f64 = 1e6;
/// A normal density this far from its peak adds nothing.
const REACH: f64 = 8.5;

thread_local! {
    /// Every comparison of a family has the same number of groups, so the last interpolant is kept.
    static LAST: RefCell<Option<(f64, Maximum)>> = const { RefCell::new(None) };
}

pub fn cdf(q: f64, groups: f64, df: f64) -> f64 {
    let complement = 1.0 - sf(q, groups, df);
    if complement < SMALL_TAIL && q > 0.0 { small_cdf(q, groups, df) } else { complement }
}

pub fn sf(q: f64, groups: f64, df: f64) -> f64 {
    with_pairs(groups, |pairs| pairs.sf(q / SQRT_2, df))
}

pub fn quantile(p: f64, groups: f64, df: f64) -> f64 {
    if p < SMALL_TAIL {
        Tails::below(p).locate(|q| Tails::below(cdf(q, groups, df)), 1.0, 0.5)
    } else {
        SQRT_2 * with_pairs(groups, |pairs| pairs.quantile(p, df))
    }
}

/// The range is `√2` times the largest of the statistics that compare two groups.
fn with_pairs(groups: f64, read: impl FnOnce(&Maximum) -> f64) -> f64 {
    if !(2.0..=MOST_GROUPS).contains(&groups) {
        return f64::NAN;
    }
    LAST.with_borrow_mut(|last| {
        last.take_if(|(kept, _)| *kept != groups);
        let count = 0.5 * groups * (groups - 1.0);
        let fit = || Maximum::new(count, Precision::QUADRATURE, |x| normal_sf(SQRT_2 * x, groups));
        read(&last.get_or_insert_with(|| (groups, fit())).1)
    })
}

/// One mean is the largest, at `z`, and at least one of the others lies more than `range` below it.
fn normal_sf(range: f64, groups: f64) -> f64 {
    let others = groups - 1.0;
    let density = |z: f64| {
        let below = normal::cdf(z);
        let any_far_below = -expm1(others * log1p(-(normal::cdf(z - range) / below).min(1.0)));
        normal::density(z) * pow(below, others) * any_far_below
    };
    let peak = Feature { at: (0.5 * range).max(log(groups).sqrt()), width: 0.6 };
    groups * integrate(density, peak.at - REACH, peak.at + REACH, &[peak])
}

fn small_cdf(q: f64, groups: f64, df: f64) -> f64 {
    let others = groups - 1.0;
    let normal_cdf = |range: f64| {
        let density =
            |centre: f64| normal::density(centre + 0.5 * range) * pow(window(centre, 0.5 * range), others);
        let peak = Feature { at: 0.0, width: groups.sqrt().recip() };
        groups * integrate(density, -REACH - (0.5 * range).min(REACH), REACH, &[peak])
    };
    // Near zero the probability grows as `s` to the power `others`, which moves the peak up.
    let peak = Feature { at: 0.5 * log1p(others / df), width: scale::width(df + others) };
    scale::average(|s| normal_cdf((q * s).min(4.0 * REACH)), df, &[peak])
}

/// `P(|Z - centre| < half)`.
fn window(centre: f64, half: f64) -> f64 {
    if half < 1e-4 {
        2.0 * half * normal::density(centre) * (1.0 + (centre * centre - 1.0) * half * half / 6.0)
    } else {
        normal::sf(centre.abs() - half) - normal::sf(centre.abs() + half)
    }
}
