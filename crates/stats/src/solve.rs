//! Roots of a function of one variable.

/// Enough halvings to cross the whole range of `f64`.
const MOST_STEPS: usize = 2200;

/// A root of `f` between `low` and `high`, to the last few bits, by Chandrupatla's method.
///
/// NaN if `f` has the same sign at both ends, or gives NaN on the way.
///
/// ```
/// let root = yates_stats::solve::root(|x| x * x - 2.0, 0.0, 2.0);
/// assert!((root - std::f64::consts::SQRT_2).abs() < 1e-15);
/// assert!(yates_stats::solve::root(|x| x * x + 2.0, 0.0, 2.0).is_nan());
/// ```
pub fn root(mut f: impl FnMut(f64) -> f64, low: f64, high: f64) -> f64 {
    let ends = [(low, f(low)), (high, f(high))];
    narrow(f, ends, f64::MIN_POSITIVE)
}

/// The root of an increasing `f`, looked for in growing steps from `guess`, to within `tolerance`.
/// Infinite if it lies further than `limit` from zero.
pub(crate) fn root_near(
    mut f: impl FnMut(f64) -> f64,
    guess: f64,
    step: f64,
    limit: f64,
    tolerance: f64,
) -> f64 {
    let guess = guess.clamp(-limit, limit);
    let mut near = (guess, f(guess));
    let mut step = step.max(1e-12).copysign(-near.1);
    while !near.1.is_nan() {
        let x = (near.0 + step).clamp(-limit, limit);
        let far = (x, f(x));
        if near.1 == 0.0 || far.1.signum() != near.1.signum() {
            return narrow(f, [near, far], tolerance);
        }
        if x.abs() == limit && x * step > 0.0 {
            return f64::INFINITY.copysign(step);
        }
        (near, step) = (far, 4.0 * step);
    }
    f64::NAN
}

/// Each end is a point with its value.
fn narrow(mut f: impl FnMut(f64) -> f64, ends: [(f64, f64); 2], tolerance: f64) -> f64 {
    // `a` is the newest point, `b` lies across the root from it, and `c` was dropped last.
    let [(mut a, mut fa), (mut b, mut fb)] = ends;
    let secant = fa / (fa - fb);
    let mut share = if secant.is_finite() { secant.clamp(0.01, 0.99) } else { 0.5 };
    for _ in 0..MOST_STEPS {
        let (best, residual) = if fa.abs() < fb.abs() { (a, fa) } else { (b, fb) };
        if fa.is_nan() || fb.is_nan() || (residual != 0.0 && fa.signum() == fb.signum()) {
            break;
        }
        let least_share = (2.0 * f64::EPSILON * best.abs() + tolerance) / (b - a).abs();
        if residual == 0.0 || least_share >= 0.5 {
            return best;
        }
        let x = a + share.max(least_share).min(1.0 - least_share) * (b - a);
        let fx = f(x);
        let (c, fc) = if fx.signum() == fa.signum() { (a, fa) } else { (b, fb) };
        if fx.signum() != fa.signum() {
            (b, fb) = (a, fa);
        }
        (a, fa) = (x, fx);
        let (xi, phi) = ((a - b) / (c - b), (fa - fb) / (fc - fb));
        let inverse_parabola_is_monotone = phi * phi < xi && (1.0 - phi) * (1.0 - phi) < 1.0 - xi;
        share = if inverse_parabola_is_monotone {
            fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        } else {
            0.5
        };
    }
    f64::NAN
}
