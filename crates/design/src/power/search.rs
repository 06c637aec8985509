//! Where a rising power first reaches a wanted one.

use yates_stats::solve::root;

const LARGEST_EFFECT: f64 = 1e15;

/// The smallest positive effect at which `power` reaches `wanted`. `None` if no effect does, or if zero does.
///
/// ```
/// use yates_design::power::{effect_for_power, f_power};
/// // Two groups of 12. R: power.t.test(n = 12, power = 0.9, strict = TRUE, tol = 1e-10)
/// let d = effect_for_power(0.9, |d| f_power(6.0 * d * d, 1.0, 22.0, 0.05)).unwrap();
/// assert!((d - 1.3851598).abs() < 1e-7);
/// ```
pub fn effect_for_power(wanted: f64, power: impl Fn(f64) -> f64) -> Option<f64> {
    first_reaching(wanted, power, 0.0, LARGEST_EFFECT)
}

/// As [`effect_for_power`], for any quantity between `least` and `most`.
pub(super) fn first_reaching(wanted: f64, power: impl Fn(f64) -> f64, least: f64, most: f64) -> Option<f64> {
    let shortfall = |x: f64| power(x) - wanted;
    if shortfall(least) >= 0.0 {
        return None;
    }
    let mut low = least;
    while low < most {
        let high = (2.0 * low).max(0.125).min(most);
        if shortfall(high) >= 0.0 {
            return Some(root(shortfall, low, high)).filter(|found| found.is_finite());
        }
        low = high;
    }
    None
}
