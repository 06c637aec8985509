//! Whether one number can be another, rounded or as a percentage. Signs are judged elsewhere.

use super::evidence::Known;
use super::reading::{Kind, Reading};

/// "About 1,700" and "over 60%" may be so far from the truth.
const LEEWAY: f64 = 0.1;

/// Whether the model could have meant `known`, had it copied it rightly.
pub fn is_rival(claim: &Reading, known: &Known) -> bool {
    let (said, given) = (claim.numeral, known.reading.numeral);
    let value = given.value.abs()
        * if said.is_percent && !given.is_percent && given.value.abs() <= 1.0 { 100.0 } else { 1.0 };
    let is_alike = (said.is_percent == given.is_percent || said.is_percent && given.value.abs() <= 1.0)
        && (claim.kind == Kind::Limit) == (known.reading.kind == Kind::Limit);
    is_alike && (0.1..10.0).contains(&(value / said.value.abs())) && kinds_agree(claim, &known.reading)
}

/// The known value on the scale of the claim, if the claim is a fair way to write its size.
pub fn as_claimed(claim: &Reading, known: &Known) -> Option<f64> {
    let (said, given) = (claim.numeral, known.reading.numeral);
    let is_share =
        matches!(known.reading.kind, Kind::Unstated | Kind::Mean | Kind::Limit) && given.step < 1.0;
    let scales = [
        // A column may be in percent without saying so.
        (said.is_percent || !given.is_percent || said.value.abs() >= 10.0).then_some((given.value, 1.0)),
        (said.is_percent && !given.is_percent && is_share).then_some((100.0 * given.value, 100.0)),
        (said.is_percent && !given.is_percent && known.is_ratio && is_share)
            .then_some((100.0 * (given.value - 1.0), 100.0)),
        (!said.is_percent && given.is_percent && said.step < 1.0).then_some((given.value / 100.0, 0.01)),
    ];
    let fits =
        |&(value, scale): &(f64, f64)| has_size(claim, value.abs(), given.step * scale, &known.reading);
    scales
        .into_iter()
        .flatten()
        .find(fits)
        .map(|(value, _)| value)
        .filter(|_| kinds_agree(claim, &known.reading))
}

fn kinds_agree(claim: &Reading, known: &Reading) -> bool {
    let has_digits = claim.numeral.value.abs() >= 100.0 * claim.numeral.step;
    match (claim.kind, known.kind) {
        (said, given) if said == given => true,
        (Kind::Margin, Kind::Sd | Kind::Se) | (Kind::Sd | Kind::Se, Kind::Margin) => true,
        (Kind::Each | Kind::Total, Kind::Count | Kind::Mean | Kind::Median)
        | (Kind::Count, Kind::Each | Kind::Total) => true,
        (Kind::P, Kind::Unstated) => claim.numeral.value == known.numeral.value,
        (Kind::Unstated, Kind::Df | Kind::Statistic | Kind::Se) => has_digits,
        (Kind::Unstated, Kind::Sd) => {
            claim.numeral.step < 1.0 || claim.is_hedged || claim.numeral.value == known.numeral.value
        }
        (Kind::Unstated, Kind::P | Kind::Limit) => {
            claim.numeral.value.abs() >= 10.0 * claim.numeral.step
                || claim.side != 0
                || claim.numeral.value.abs() == known.numeral.value.abs()
        }
        (Kind::Unstated, _) | (_, Kind::Unstated) => true,
        _ => false,
    }
}

fn has_size(claim: &Reading, size: f64, step: f64, known: &Reading) -> bool {
    let (said, own_step) = (claim.numeral.value.abs(), claim.numeral.step);
    let (gap, slack) = ((said - size).abs(), 1e-6 * own_step.min(step));
    let is_on_side = f64::from(claim.side) * (size - said) >= 0.0;
    if known.kind == Kind::P && (claim.side != 0 || known.side != 0) {
        let is_threshold = [1.0, 5.0].iter().any(|digit| {
            (said / digit).log10().rem_euclid(1.0).min((-(said / digit).log10()).rem_euclid(1.0)) < 1e-9
        });
        let is_near = known.side == 0 && gap < own_step || gap <= slack;
        return claim.side != 0
            && claim.side != -known.side
            && is_on_side
            && (is_near || is_threshold && claim.kind == Kind::P);
    }
    let is_loose = claim.is_hedged || claim.side != 0;
    // An unhedged "3" is a count, and "0.00" says nothing.
    let may_round = own_step > step + slack
        && said > 0.0
        && (is_loose
            || claim.kind != Kind::Unstated && known.kind == claim.kind
            || claim.kind == Kind::Margin
            || own_step < 1.0
            || said >= 10.0
            || claim.numeral.is_percent);
    let zeros = (0..12).take_while(|&zeros| said >= 10.0 && said % 10f64.powi(zeros + 1) == 0.0).count();
    let round_step = if own_step == 1.0 { 10f64.powi(zeros as i32) } else { own_step };
    gap <= slack
        || may_round && gap <= 0.5 * own_step + slack
        || (claim.is_hedged || said >= 100.0 * round_step) && gap <= (0.5 * round_step).min(LEEWAY * size)
        || claim.side != 0 && is_on_side && gap < round_step.min(2.0 * LEEWAY * size)
}
