//! Whether a sentence has a number the right way round.

use super::evidence::Known;
use super::labels::Label;
use super::names::Name;
use super::reading::{BREAKS, Kind, Reading, before, direction_of};
use super::scene::Comparison;
use super::sentences::Sentence;

/// A number in its sentence.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub sentence: &'a Sentence,
    pub reading: &'a Reading,
    /// The interval that follows it.
    pub interval: Option<(&'a Reading, &'a Reading)>,
    pub is_in_range: bool,
}

/// 1 if the sentence compares the row's groups in the row's order, -1 in the other, and 0 if it does not
/// say. `None` if it compares other groups.
pub fn orientation(label: &Label, baseline: &[Name], compared: &Comparison) -> Option<i8> {
    let has = |said: &[Name], names: &[Name]| said.iter().any(|name| names.contains(name));
    // The name of the factor, in `dose[5]`, stands for no level in particular.
    let level = &label.own[label.own.len() - 1..];
    let side = |said: &[Name]| match (has(said, level), has(said, baseline)) {
        (false, false) if !said.is_empty() && !has(said, &label.own) => None,
        (own, other) => Some(i8::from(own) - i8::from(other)),
    };
    Some((side(&compared.subjects)? - side(&compared.baselines)?).signum())
}

impl Claim<'_> {
    /// `value` is the known number on the claim's scale. `side` is as [`orientation`] gives it, or `None` if
    /// the number compares no two groups.
    pub fn has_right_sign(self, known: &Known, value: f64, side: Option<i8>, compared: &Comparison) -> bool {
        let Reading { numeral, direction: own_direction, .. } = *self.reading;
        let is_factor = known.is_ratio
            && value > 0.0
            && (value == known.reading.numeral.value || value == 100.0 * known.reading.numeral.value);
        let is_reversed = side == Some(-1);
        let change = if is_factor { known.reading.numeral.value - 1.0 } else { value }
            * if is_reversed { -1.0 } else { 1.0 };
        // "The hazard is lower, with a ratio of 0.2".
        let mut stated = self.sentence.pieces.iter().map(direction_of).filter(|&it| it != 0);
        let only = stated.next().filter(|_| {
            is_factor && !numeral.is_percent && stated.next().is_none() && compared.baselines.is_empty()
        });
        let direction = [own_direction, compared.direction, only.unwrap_or(0)]
            .into_iter()
            .find(|&it| it != 0)
            .unwrap_or(0);
        // "52 above the treated group" names neither side as the result does.
        let is_unclear = side == Some(0) && self.is_followed_by("than above below", 6);
        // An interval may reach past zero, whichever way its estimate points.
        let is_estimate = known.is_effect && known.reading.kind != Kind::Limit;
        if is_estimate && !is_unclear && f64::from(direction) * change < 0.0 {
            return false;
        }
        if is_factor || numeral.value == 0.0 {
            // Seen from the other side a ratio is its inverse, unless it is "so many times lower".
            return numeral.value >= 0.0
                && !(is_reversed && direction >= 0 && self.is_followed_by("times fold × x", 2));
        }
        let is_consistent = own_direction != 0 || self.fits_its_interval();
        if numeral.value * value > 0.0 {
            return is_consistent && !(is_reversed && known.is_effect && compared.is_subtraction);
        }
        is_consistent
            && known.reading.kind != Kind::Statistic
            && (is_reversed
                || !numeral.has_sign && !compared.is_subtraction && self.is_size(known, direction))
    }

    /// Whether words, and not a minus, carry its sign.
    fn is_size(self, known: &Known, direction: i8) -> bool {
        let pieces = &self.sentence.pieces;
        let mut clause =
            before(pieces, self.reading.at).map(|it| &pieces[it]).take_while(|it| !it.is(BREAKS));
        let is_said =
            if self.is_in_range || self.reading.kind == Kind::Limit || known.reading.kind == Kind::Limit {
                pieces
                    .iter()
                    .any(|it| direction_of(it) != 0 || it.is("gap apart differ differs differed shortfall"))
            } else {
                clause.any(|it| direction_of(it) < 0 || it.is("gap differ differs differed beat*"))
                    || self.is_followed_by("gap apart", 3)
            };
        if known.is_effect {
            direction != 0 || is_said
        } else {
            direction < 0 && matches!(known.reading.kind, Kind::Unstated | Kind::Limit)
        }
    }

    fn is_followed_by(self, words: &str, within: usize) -> bool {
        self.sentence.pieces[self.reading.at + 1..].iter().take(within).any(|it| it.is(words))
    }

    /// An estimate that has lost or gained a minus lies outside the interval that follows it.
    fn fits_its_interval(self) -> bool {
        self.interval.filter(|(low, _)| low.direction == 0).is_none_or(|(low, high)| {
            let holds = |value: f64| (low.numeral.value - value) * (high.numeral.value - value) <= 0.0;
            holds(self.reading.numeral.value) || !holds(-self.reading.numeral.value)
        })
    }
}
