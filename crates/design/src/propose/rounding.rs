//! Settings that a lab can make.

use crate::doe::{Space, tidy};

/// A factor is rounded to the largest power of ten that leaves it this many steps.
const LEAST_STEPS: f64 = 200.0;
const MOST_EXTRA_DIGITS: i32 = 4;

/// A coded point in natural units, rounded. More digits are kept only where the constraints need them.
pub fn rounded(space: &Space, coded: &[f64]) -> Vec<f64> {
    let exact = space.decode(coded);
    let is_allowed = |natural: &Vec<f64>| {
        let adds_up =
            space.mixture_total.is_none_or(|total| (natural.iter().sum::<f64>() / total - 1.0).abs() < 1e-11);
        adds_up && space.admits(&space.code(natural))
    };
    (0..=MOST_EXTRA_DIGITS)
        .find_map(|extra| neighbours(space, &exact, extra).into_iter().find(is_allowed))
        .unwrap_or(exact)
}

/// The nearest round settings, and then those with one factor changed.
fn neighbours(space: &Space, exact: &[f64], extra_digits: i32) -> Vec<Vec<f64>> {
    let ranges = space.factors.iter().enumerate().filter(|(_, it)| it.is_continuous());
    let step = |(low, high): (f64, f64)| {
        libm::exp10(libm::log10((high - low) / LEAST_STEPS * (1.0 + 1e-9)).floor() - f64::from(extra_digits))
    };
    let ranges: Vec<(usize, (f64, f64))> =
        ranges.filter_map(|(factor, it)| Some((factor, it.bounds()?))).collect();
    let mut nearest = exact.to_vec();
    for &(factor, (low, high)) in
        ranges.iter().filter(|(factor, (low, high))| exact[*factor] != *low && exact[*factor] != *high)
    {
        let step = step((low, high));
        nearest[factor] = tidy((exact[factor] / step).round() * step, step).clamp(low, high);
    }
    let mut found = vec![nearest.clone()];
    for &(factor, bounds) in &ranges {
        let changes = match space.mixture_total {
            Some(total) => vec![total - nearest.iter().sum::<f64>()],
            None => vec![step(bounds), -step(bounds)],
        };
        for change in changes {
            let mut other = nearest.clone();
            other[factor] = tidy(other[factor] + change, bounds.1 - bounds.0);
            found.push(other);
        }
    }
    found
}
