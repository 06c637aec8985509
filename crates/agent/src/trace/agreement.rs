//! Whether a sentence gives a number to the group that it belongs to.

use std::rc::Rc;

use yates_protocol::answer::Origin;

use super::claims::Claims;
use super::evidence::{Known, Line};
use super::names::{Mention, Name};
use super::reading::{Kind, Reading, direction_of};
use super::scene::{Comparison, Scene};
use super::signs::{Claim, orientation};
use super::tokens::Piece;

impl Claims<'_> {
    /// `None` if the sentence gives the number to another group, or the wrong sign. Otherwise, whether it
    /// names the right group.
    pub fn agreement(&self, claim: Claim<'_>, line: &Line, known: &Known, value: f64) -> Option<bool> {
        if line.table.is_none() {
            return self.agrees_with_words(claim, line, known, value).then_some(false);
        }
        let at = claim.reading.at;
        let (mut is_named, mut side, mut compared) = (false, None, Comparison::default());
        for label in &line.labels {
            // The claim may be such a label, as the 10 of "10 mice" is.
            if known.is_key
                || self.mentions.iter().any(|it| it.place.contains(&at) && label.family.contains(&it.name))
            {
                continue;
            }
            let scene = self.scene(&label.family);
            if let Some(baseline) = &label.baseline {
                compared = scene.comparison(at);
                side = Some(orientation(label, baseline, &compared)?);
                is_named |= side != Some(0);
                continue;
            }
            let owners = scene.owners(at);
            let shared = label.own.iter().filter(|name| owners.contains(name)).count();
            // An interaction needs all its factors named, or else to be called one.
            let is_whole = shared == label.own.len()
                || shared == owners.len()
                    && self.sentence.pieces.iter().any(|it| it.is("interact* depend* chang* slope*"));
            let is_too_few = owners.len() > label.own.len()
                && self.sentence.pieces.windows(2).any(|it| it[0].is("×") && it[1].number().is_none());
            if !owners.is_empty() && !is_whole || is_too_few {
                return None;
            }
            is_named |= shared > 0;
        }
        claim.has_right_sign(known, value, side, &compared).then_some(is_named)
    }

    /// A result's sentence says who its numbers belong to less plainly than its tables do. So where a table
    /// has the number too, the sentence bears out only a claim with the same names around it.
    fn agrees_with_words(&self, claim: Claim<'_>, line: &Line, known: &Known, value: f64) -> bool {
        let around = |mentions: &[Mention], at: usize| {
            let next = mentions.iter().position(|it| it.place.start > at).unwrap_or(mentions.len());
            [mentions[..next].iter().rfind(|it| it.place.end <= at), mentions.get(next)]
                .map(|it| it.map(|it| it.name))
        };
        let theirs = self.evidence.vocabulary.mentions(&line.pieces);
        let [said, given] = [around(&self.mentions, claim.reading.at), around(&theirs, known.reading.at)];
        let directions =
            |pieces: &[Piece]| pieces.iter().map(direction_of).filter(|&it| it != 0).collect::<Vec<_>>();
        let has_same_sign = value * claim.reading.numeral.value >= 0.0;
        let is_same =
            said == given && has_same_sign && directions(&line.pieces) == directions(&self.sentence.pieces);
        if is_same || known.is_echo {
            return is_same;
        }
        let readings: Vec<Reading> = line.numbers.iter().map(|it| it.reading).collect();
        let is_anothers = |family: &Rc<[Name]>| {
            let mentions = theirs.iter().filter(|it| family.contains(&it.name)).collect();
            let given = Scene { pieces: &line.pieces, numbers: &readings, mentions }.owners(known.reading.at);
            let said = self.scene(family).owners(claim.reading.at);
            !given.is_empty() && !said.is_empty() && !said.iter().any(|name| given.contains(name))
        };
        let is_label = |mentions: &[Mention], at: usize| mentions.iter().any(|it| it.place.contains(&at));
        let is_label = is_label(&theirs, known.reading.at) || is_label(&self.mentions, claim.reading.at);
        if !known.is_effect
            && !is_label
            && known.reading.kind != Kind::Each
            && known.origin != Origin::User
            && known.reading.numeral.value >= 1.0
            && self.evidence.families.iter().any(is_anothers)
        {
            return false;
        }
        let is_reversed =
            said[0].is_some() && said[0] == given[1] || said[1].is_some() && said[1] == given[0];
        let value = if known.is_effect && !known.is_ratio {
            value * f64::from(known.reading.direction)
        } else {
            value
        };
        claim.has_right_sign(
            known,
            value,
            (known.is_effect && is_reversed).then_some(-1),
            &Comparison::default(),
        )
    }

    fn scene(&self, family: &[Name]) -> Scene<'_> {
        let mentions = self.mentions.iter().filter(|it| family.contains(&it.name));
        Scene { pieces: &self.sentence.pieces, numbers: &self.numbers, mentions: mentions.collect() }
    }
}
