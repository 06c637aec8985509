//! Settings that a lab can dial in, which still keep to the bounds, the constraints and a mixture's total.

use crate::doe::{Space, tidy};

/// At most this many settings of a run are tried both rounded up and rounded down.
const MOST_UNDECIDED: usize = 8;

/// The point with each range cut into at least so many `parts`. It is cut finer if that is the only way to
/// stay inside. The factors that are `held` stay as they are.
pub fn rounded(space: &Space, coded: &[f64], parts: f64, held: &[usize]) -> Vec<f64> {
    let finer = [1.0, 10.0, 100.0, 1e4].into_iter();
    finer.filter_map(|by| on_grid(space, coded, parts * by, held)).next().unwrap_or_else(|| coded.to_vec())
}

/// The largest 1, 2 or 5 times a power of ten that is not above `most`.
fn round_step(most: f64) -> f64 {
    let power = libm::exp10(libm::floor(libm::log10(most) + 1e-9));
    power * [5.0, 2.0].into_iter().find(|digit| digit * power <= most * (1.0 + 1e-9)).unwrap_or(1.0)
}

fn on_grid(space: &Space, coded: &[f64], parts: f64, held: &[usize]) -> Option<Vec<f64>> {
    let natural = space.decode(coded);
    // For each factor its step, the nearer setting and the one on the other side.
    let choose = |(factor, &setting): (usize, &f64)| {
        let is_free = space.factors[factor].is_continuous() && !held.contains(&factor);
        let Some((low, high)) = space.factors[factor].bounds().filter(|_| is_free) else {
            return (f64::INFINITY, setting, setting);
        };
        let (least, most) = space.coded_bounds(factor);
        let step = round_step((most - least) * space.origin_and_step(factor).1 / parts);
        let [down, up] = [libm::floor(setting / step + 1e-7), libm::ceil(setting / step - 1e-7)]
            .map(|count| tidy(count * step, step).clamp(low, high));
        let middle = low.midpoint(high);
        match () {
            () if setting <= low || setting >= high => {
                (f64::INFINITY, setting.clamp(low, high), setting.clamp(low, high))
            }
            () if !space.is_mixture()
                && (setting - middle).abs() < step / 2.0
                && space.constraints.is_empty() =>
            {
                (step, middle, middle)
            }
            () if setting - down <= up - setting => (step, down, up),
            () => (step, up, down),
        }
    };
    let choices: Vec<(f64, f64, f64)> = natural.iter().enumerate().map(choose).collect();
    let finest = (0..choices.len()).min_by(|&a, &b| choices[a].0.total_cmp(&choices[b].0))?;
    let undecided: Vec<usize> = (0..choices.len())
        .filter(|&factor| choices[factor].1 != choices[factor].2)
        .take(MOST_UNDECIDED)
        .collect();
    let candidate = |flips: usize| {
        let mut settings: Vec<f64> = choices.iter().map(|choice| choice.1).collect();
        let flipped = undecided.iter().enumerate().filter(|(bit, _)| flips >> bit & 1 == 1);
        flipped.for_each(|(_, &factor)| settings[factor] = choices[factor].2);
        if let Some(total) = space.mixture_total {
            settings[finest] += total - settings.iter().sum::<f64>();
        }
        Some(space.code(&settings)).filter(|point| space.admits(point))
    };
    let distance = |point: &Vec<f64>| point.iter().zip(coded).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
    candidate(0).or_else(|| {
        (1..1 << undecided.len()).filter_map(candidate).min_by(|a, b| distance(a).total_cmp(&distance(b)))
    })
}
