//! A local minimum of a smooth function of a few variables, by BFGS.

use nalgebra::{DMatrix, DVector};
use yates_stats::Result;

const MOST_STEPS: usize = 60;
const LONGEST_STEP: f64 = 1.5;
/// In units of log likelihood.
const SMALL_GAIN: f64 = 2e-3;

/// `f` gives the value and the gradient, or `None` where it is undefined. So does this, if that is at `start`.
pub fn minimise(
    mut f: impl FnMut(&DVector<f64>) -> Result<Option<(f64, DVector<f64>)>>,
    start: DVector<f64>,
) -> Result<Option<DVector<f64>>> {
    let Some((mut value, mut gradient)) = f(&start)? else { return Ok(None) };
    let (mut inverse, mut point) = (DMatrix::identity(start.len(), start.len()) * 0.5, start);
    let mut small_gains = 0;
    for _ in 0..MOST_STEPS {
        let mut step = -(&inverse * &gradient);
        step *= (LONGEST_STEP / step.amax()).min(1.0);
        let (next, slope) = loop {
            match f(&(&point + &step))? {
                Some(found) if found.0 <= value + 1e-4 * gradient.dot(&step) => break found,
                _ if step.amax() > 1e-4 => step *= 0.3,
                _ => return Ok(Some(point)),
            }
        };
        let change = &slope - &gradient;
        let curvature = change.dot(&step);
        if curvature > 1e-10 {
            let image = &inverse * &change;
            inverse.ger((1.0 + change.dot(&image) / curvature) / curvature, &step, &step, 1.0);
            inverse.ger(-1.0 / curvature, &image, &step, 1.0);
            inverse.ger(-1.0 / curvature, &step, &image, 1.0);
        }
        small_gains = if value - next < SMALL_GAIN { small_gains + 1 } else { 0 };
        (value, gradient, point) = (next, slope, point + step);
        if small_gains == 2 {
            break;
        }
    }
    Ok(Some(point))
}
