//! The fitted models as a profiler, which is also what the best settings are searched on.

use yates_protocol::profiler::{Limit, Profiler, Slider, Surface, Wish};
use yates_stats::{descriptive::range, distributions::t};

use super::{Analysis, Fitted};
use crate::doe::{Design, Direction, Goal, Polynomial};

/// With no start, and no intervals yet.
fn unsettled(design: &Design, analyses: &[(&Analysis, Option<&Goal>)]) -> Profiler {
    let space = design.space();
    let slider = |(place, factor): (usize, &crate::doe::Factor)| {
        let ((origin, step), (least, most)) = (space.origin_and_step(place), space.coded_bounds(place));
        let has_labels = factor.bounds().is_none();
        let is_known = |&it: &f64| {
            !has_labels || analyses.iter().all(|(analysis, _)| analysis.has_tried(design, place, it))
        };
        let stops = factor.settings().into_iter().filter(|_| !factor.is_continuous()).filter(is_known);
        let main = Polynomial::of_terms(space, [vec![place]]);
        let contrast = |column: usize| {
            factor.settings().iter().map(|&label| main.value(column, &vec![label; place + 1])).collect()
        };
        let (low, high) = factor.bounds().unwrap_or((least, most));
        Slider {
            name: factor.name.clone(),
            low,
            high: if space.is_mixture() { high.min(crate::doe::tidy(origin + step, step)) } else { high },
            stops: stops.map(|setting| (setting, factor.label(setting))).collect(),
            origin,
            step,
            contrasts: (0..main.n_columns()).filter(|_| has_labels).map(contrast).collect(),
        }
    };
    let surface = |&(analysis, goal): &(&Analysis, Option<&Goal>)| {
        let fitted = analysis.predictor();
        let seen = range(&analysis.results(design));
        Surface {
            name: analysis.response.clone(),
            columns: fitted.columns.iter().map(|&column| fitted.polynomial.parts(column).to_vec()).collect(),
            coefficients: fitted.coefficients().0.as_slice().into(),
            spread: Vec::new(),
            range: seen.into(),
            wish: goal.map(|goal| wish(goal, seen)),
        }
    };
    Profiler {
        title: "Profiler".into(),
        caption: String::new(),
        sliders: space.factors.iter().enumerate().map(slider).collect(),
        is_mixture: space.is_mixture(),
        limits: space
            .constraints
            .iter()
            .map(|it| Limit { text: it.text.clone(), weights: it.weights.clone(), limit: it.limit })
            .collect(),
        surfaces: analyses.iter().map(surface).collect(),
        start: Vec::new(),
    }
}

/// It starts at the best settings if any response has a goal, and else near the middle. `None` if there is nothing
/// to show, or no setting that meets the constraints can be found.
pub fn profiler(design: &Design, analyses: &[(&Analysis, Option<&Goal>)]) -> Option<Profiler> {
    let mut profiler = Some(unsettled(design, analyses)).filter(|it| !it.surfaces.is_empty())?;
    profiler.start = super::best::search(design, &profiler)?;
    for (place, (analysis, _)) in analyses.iter().enumerate() {
        let coded = design.space().code(&profiler.start);
        profiler.surfaces[place].spread = spread(analysis.predictor(), &coded, analysis.confidence);
        profiler.surfaces[place].range = reach(&profiler, &profiler.surfaces[place]);
    }
    Some(profiler)
}

/// In a split plot the df vary with the settings. Those at the start serve for all.
fn spread(fitted: &Fitted, coded: &[f64], confidence: f64) -> Vec<Vec<f64>> {
    if !fitted.knows_noise() {
        return Vec::new();
    }
    let multiplier = t::quantile(0.5 + confidence / 2.0, fitted.mean(fitted.row(coded), confidence).df);
    let scaled = fitted.coefficients().1 * multiplier.powi(2);
    let is_finite = scaled.iter().all(|it| it.is_finite());
    scaled.column_iter().filter(|_| is_finite).map(|column| column.iter().copied().collect()).collect()
}

/// The results, and the intervals at the start and at each slider's ends.
fn reach(profiler: &Profiler, surface: &Surface) -> [f64; 2] {
    let ends = profiler
        .sliders
        .iter()
        .enumerate()
        .flat_map(|(place, it)| [it.low, it.high].map(|end| profiler.moved(&profiler.start, place, end)));
    let places = ends.filter(|at| profiler.broken(at).is_none()).chain([profiler.start.clone()]);
    let limits = places
        .map(|at| profiler.predict(surface, &at))
        .flat_map(|it| [-1.0, 1.0].map(|side| it.estimate + side * it.half_width.unwrap_or(0.0)));
    range(&limits.chain(surface.range).collect::<Vec<_>>()).into()
}

/// A limit that is left out is the furthest result seen or, if that is on the wrong side, as far off as the results span.
fn wish(goal: &Goal, (least, most): (f64, f64)) -> Wish {
    let (above, below) = (goal.target.or(goal.high), goal.target.or(goal.low));
    let low = goal.low.unwrap_or(above.filter(|&it| it <= least).map_or(least, |it| it - (most - least)));
    let high = goal.high.unwrap_or(below.filter(|&it| it >= most).map_or(most, |it| it + (most - least)));
    let aim = goal.aim();
    Wish {
        rise: (aim != Direction::Minimize).then_some([low, goal.target.unwrap_or(high)]),
        fall: (aim != Direction::Maximize).then_some([high, goal.target.unwrap_or(low)]),
        weight: goal.weight.unwrap_or(1.0),
    }
}
