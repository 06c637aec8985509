//! Whether a series of doses can give an EC50.

use yates_protocol::format::{counted, number};

use super::{Finding, Review, Severity::*};
use crate::experiment::Treatment;

/// The parameters of the usual curve, and one more to check it by.
const FEWEST_DOSES: usize = 5;
/// With a Hill slope of 1, the response goes from 10% to 90% between a ninth of the EC50 and nine times it.
const RISE: f64 = 9.0;

pub(super) fn findings(review: &Review) -> Vec<Finding> {
    let series =
        review.experiment.treatments.iter().filter(|treatment| review.structure.seeks_ec50(treatment));
    series.filter_map(about).flatten().collect()
}

fn about(treatment: &Treatment) -> Option<Vec<Finding>> {
    let (name, all) = (&treatment.name, treatment.amounts()?);
    let mut doses: Vec<f64> = all.iter().copied().filter(|&dose| dose > 0.0).collect();
    doses.sort_by(f64::total_cmp);
    let (&low, &high) = doses.first().zip(doses.last())?;
    let middle = treatment.expected_ec50.unwrap_or((low * high).sqrt());
    let decade = libm::log10(middle).round();
    let [first, last] = [decade - 2.0, decade + 2.0].map(libm::exp10).map(plain);
    let fix =
        format!("Use a zero and nine doses from {first} to {last}, each about three times the one before.");
    let span = format!("{low} to {high}");
    let mut found = Vec::new();
    if all.len() < FEWEST_DOSES {
        found.push(Serious.finding("too_few_doses", format!("{name} has {}. A curve with a top, a bottom, a slope and an EC50 needs at least {FEWEST_DOSES}.", counted(all.len(), "level")), &fix));
    }
    let range = match treatment.expected_ec50 {
        Some(ec50) if ec50 >= high || ec50 <= low => Some((
            Serious,
            format!(
                "The expected EC50, {}, is not inside the doses of {name} ({span}), so it could only be guessed at.",
                ec50
            ),
        )),
        Some(ec50) if high < RISE * ec50 => Some((
            if high < 3.0 * ec50 { Serious } else { Moderate },
            format!(
                "The highest dose of {name} is only {} times the expected EC50, so the curve will not reach its plateau, on which the EC50 depends.",
                number(high / ec50)
            ),
        )),
        Some(ec50) if low > ec50 / RISE && doses.len() == all.len() => Some((
            Moderate,
            format!(
                "The lowest dose of {name} already has an effect, and there is no zero, so the curve has no baseline."
            ),
        )),
        None if high < RISE * RISE * low => Some((
            if high < RISE * low { Serious } else { Moderate },
            format!(
                "The doses of {name} ({span}) span a factor of {}. A typical curve needs 81 just to go from 10% to 90%.",
                number(high / low)
            ),
        )),
        _ => None,
    };
    found.extend(range.map(|(severity, message)| severity.finding("dose_range", message, &fix)));
    found.extend(
        spacing(treatment, &doses).map(|(severity, message)| severity.finding("dose_spacing", message, &fix)),
    );
    Some(found)
}

fn spacing(treatment: &Treatment, doses: &[f64]) -> Option<(super::Severity, String)> {
    let name = &treatment.name;
    let (low, high) = (doses[0], doses[doses.len() - 1]);
    if let Some(ec50) = treatment.expected_ec50.filter(|&ec50| low < ec50 && ec50 < high) {
        let rising = doses.iter().filter(|&&dose| ec50 / RISE < dose && dose < ec50 * RISE).count();
        if rising < 2 {
            let message = format!(
                "{name} has {} where the curve should rise, within ninefold of the EC50, so its slope and midpoint cannot both be found.",
                counted(rising, "dose")
            );
            return Some((if rising == 0 { Serious } else { Moderate }, message));
        }
    }
    let steps: Vec<f64> = doses.windows(2).map(|pair| pair[1] - pair[0]).collect();
    if steps.len() > 2 && steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 0.1) {
        return Some((
            Moderate,
            format!(
                "The doses of {name} go up in equal steps. A curve is even on a logarithmic scale, so they crowd one end of it."
            ),
        ));
    }
    let widest = doses.windows(2).map(|pair| pair[1] / pair[0]).fold(1.0, f64::max);
    (widest > 10.5 && treatment.expected_ec50.is_none()).then(|| (Moderate, format!("Two neighbouring doses of {name} are {}-fold apart, and the whole rise could fall between them.", number(widest))))
}

/// A power of ten, with no trailing zeros after its point.
fn plain(power: f64) -> String {
    format!("{power:.0e}").parse::<f64>().unwrap_or(power).to_string()
}
