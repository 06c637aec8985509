//! Matches the numbers of one sentence to the evidence.

use std::rc::Rc;

use yates_protocol::answer::{Number, Origin};

use super::amounts::as_claimed;
use super::evidence::{Evidence, Known, Line};
use super::exempt::{convention, is_no_claim};
use super::labels::Label;
use super::names::{Mention, Name};
use super::reading::{Kind, Reading, direction_of, qualified, readings};
use super::scene::{Comparison, Scene};
use super::sentences::Sentence;
use super::signs::{Claim, orientation};
use super::support::Support;
use super::tokens::Piece;

pub struct Claims<'a> {
    evidence: &'a Evidence,
    sentence: &'a Sentence,
    numbers: Vec<Reading>,
    mentions: Vec<Mention>,
}

/// A known number that a claim can stand for.
struct Match<'a> {
    line: &'a Line,
    known: &'a Known,
    /// Whether the claim has the other sign, as it may when it looks from the other group's side.
    is_flipped: bool,
    /// It heads its row, and is no chance match.
    is_key: bool,
    merit: u32,
}

impl<'a> Claims<'a> {
    pub fn new(evidence: &'a Evidence, sentence: &'a Sentence) -> Self {
        let mentions = evidence.vocabulary.mentions(&sentence.pieces);
        let mut numbers = readings(&sentence.pieces, sentence.own_from);
        let is_name =
            |it: &Reading| mentions.iter().any(|name| name.place.len() > 1 && name.place.contains(&it.at));
        let has_end = |it: &Reading| !is_name(it) && !is_no_claim(&sentence.pieces, it);
        for at in 1..numbers.len() {
            numbers[at - 1].opens_range &= has_end(&numbers[at]);
        }
        numbers.retain(has_end);
        Self { evidence, sentence, numbers, mentions }
    }

    pub fn traced(&self) -> Vec<Number> {
        let mut all: Vec<Vec<Match>> = Vec::new();
        for place in 0..self.numbers.len() {
            let host = qualified(&self.sentence.pieces, self.numbers[place].at).map(|(host, _)| host);
            let is_telling = |it: &Reading| {
                Some(it.at) == host && (it.numeral.step < 1.0 || it.numeral.value.abs() >= 100.0)
            };
            let host = self.numbers.iter().position(is_telling).map_or(&[][..], |host| &all[host]);
            let mut found = self.matches(self.claim(place), host);
            // After "an SD of 3.15", what is read from the table of SDs comes from that row.
            let keys = all.iter().flatten().filter(|it| it.is_key);
            if found.iter().all(|it| !it.is_key) {
                let is_in = |row: &Match| keys.clone().any(|key| std::ptr::eq(key.line, row.line));
                found.retain(|it| is_in(it) || keys.clone().all(|key| key.line.table != it.line.table));
            }
            all.push(found);
        }
        let mut origins = Vec::new();
        while let Some(claim) = self.numbers.get(origins.len()) {
            match &all[origins.len()..] {
                [lows, highs, ..] if claim.opens_range => origins.extend(range(claim, lows, highs)),
                matches => origins.push(best(&matches[0])),
            }
        }
        let pieces = &self.sentence.pieces;
        let number = |(claim, origin): (&Reading, Option<Origin>)| {
            let origin = convention(pieces, claim).or(origin).unwrap_or(Origin::NotComputed);
            Number { span: pieces[claim.at].span.clone(), origin }
        };
        self.numbers.iter().zip(origins).map(number).collect()
    }

    fn claim(&self, place: usize) -> Claim<'_> {
        let reading = &self.numbers[place];
        let is_in_range = reading.opens_range || place > 0 && self.numbers[place - 1].opens_range;
        let mut later =
            self.numbers[place + 1..].iter().skip_while(|it| convention(&self.sentence.pieces, it).is_some());
        let is_own = |(low, _): &(&Reading, &Reading)| {
            low.opens_range
                && low.kind == Kind::Limit
                && (qualified(&self.sentence.pieces, low.at).is_none_or(|(host, _)| {
                    self.numbers.iter().all(|it| it.at != host || it.at == reading.at)
                }))
        };
        let interval = later.next().zip(later.next()).filter(is_own).filter(|_| !is_in_range);
        Claim { sentence: self.sentence, reading, interval, is_in_range }
    }

    /// `host` holds the matches of the estimate after which the claim stands in brackets.
    fn matches(&self, claim: Claim<'_>, host: &[Match]) -> Vec<Match<'a>> {
        let support = Support::of(claim);
        let (mut found, mut equals, mut is_sure) = (Vec::new(), Vec::new(), false);
        for line in &self.evidence.lines {
            for known in &line.numbers {
                let Some(value) = as_claimed(claim.reading, known) else { continue };
                equals.push(known);
                let Some(is_named) = self.agreement(claim, line, known, value) else { continue };
                if !support.allows(line, known, value, is_named) || is_astray(line, host) {
                    continue;
                }
                let (is_exact, is_alike) =
                    (value.abs() == claim.reading.numeral.value.abs(), support.is_alike(known));
                is_sure |= is_named && (is_exact || is_alike || known.is_effect)
                    || is_exact && known.context.counts_rows();
                let marks = [(4, is_exact), (3, is_named), (3, is_alike), (2, line.table.is_some())];
                let merit = marks.iter().filter(|it| it.1).map(|it| it.0).sum::<u32>()
                    + support.overlap(known).count();
                let numeral = claim.reading.numeral;
                let is_key = known.is_key
                    && (support.overlap(known).count() > 0 || numeral.value >= 10.0 * numeral.step);
                found.push(Match {
                    is_key,
                    line,
                    known,
                    is_flipped: value * claim.reading.numeral.value < 0.0,
                    merit,
                });
            }
        }
        // The degrees of freedom of "F(2, 24) = 18" are those of the test that gave 18.
        let test = self.numbers.iter().find(|it| it.at > claim.reading.at && it.kind != Kind::Df);
        let is_of_test = |test: &&Reading| {
            claim.reading.kind == Kind::Df
                && test.at <= claim.reading.at + 5
                && self.sentence.pieces[test.at - 1].is("=")
                && test.kind == Kind::Statistic
        };
        if let Some(test) = test.filter(is_of_test) {
            let has_test = |line: &Line| line.numbers.iter().any(|known| as_claimed(test, known).is_some());
            is_sure = self.evidence.lines.iter().any(has_test);
            found.retain(|it| !is_sure || has_test(it.line));
        }
        if !found.is_empty()
            && (!is_sure && support.is_outdone(self.evidence, &equals) || self.has_others_interval(claim))
        {
            found.clear();
        }
        found
    }

    /// Whether the interval in brackets after it is known only as that of another estimate.
    fn has_others_interval(&self, claim: Claim<'_>) -> bool {
        let is_bracketed = |low: &Reading| {
            qualified(&self.sentence.pieces, low.at).is_some_and(|(host, _)| host == claim.reading.at)
        };
        let Some((low, high)) = claim.interval.filter(|(low, _)| is_bracketed(low)) else { return false };
        let mut is_known = false;
        for line in &self.evidence.lines {
            let place =
                |said: &Reading| line.numbers.iter().rposition(|known| as_claimed(said, known).is_some());
            let Some((low, _)) = place(low).zip(place(high)) else { continue };
            if line.numbers[..low].iter().any(|known| as_claimed(claim.reading, known).is_some()) {
                return false;
            }
            is_known |= line.numbers[low].reading.kind == Kind::Limit;
        }
        is_known
    }

    /// `None` if the sentence gives the number to another group, or the wrong sign. Otherwise, whether it
    /// names the right group.
    fn agreement(&self, claim: Claim<'_>, line: &Line, known: &Known, value: f64) -> Option<bool> {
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

/// What is in brackets after an estimate is about the same group or term as that estimate.
fn is_astray(line: &Line, host: &[Match]) -> bool {
    let is_other = |row: &Line| {
        let is_rival = |ours: &Label| {
            let theirs = || row.labels.iter().flat_map(|label| &label.own);
            theirs().any(|name| ours.family.contains(name)) && !theirs().any(|name| ours.own.contains(name))
        };
        if row.table == line.table {
            !std::ptr::eq(row, line)
        } else {
            line.labels.iter().all(|it| it.baseline.is_none()) && line.labels.iter().any(is_rival)
        }
    };
    let mut rows = host.iter().map(|it| it.line).filter(|it| it.table.is_some()).peekable();
    line.table.is_some()
        && rows.clone().any(is_other)
        && rows.all(|row| is_other(row) || row.table != line.table && !shares_name(row, line))
}

fn shares_name(a: &Line, b: &Line) -> bool {
    a.labels
        .iter()
        .flat_map(|label| &label.own)
        .any(|name| b.labels.iter().any(|label| label.own.contains(name)))
}

fn best(matches: &[Match]) -> Option<Origin> {
    matches.iter().max_by_key(|it| it.merit).map(|it| it.known.origin.clone())
}

/// Both ends of an interval come from one line, and are seen from one side.
fn range(opener: &Reading, lows: &[Match], highs: &[Match]) -> [Option<Origin>; 2] {
    let pairs = lows.iter().flat_map(|low| highs.iter().map(move |high| (low, high)));
    let is_pair = |(low, high): &(&Match, &Match)| {
        let has_zero = [low, high].iter().any(|it| it.known.reading.numeral.value == 0.0);
        std::ptr::eq(low.line, high.line)
            && (low.is_flipped == high.is_flipped || has_zero)
            && !std::ptr::eq(low.known, high.known)
            && (low.known.reading.kind == Kind::Limit) == (high.known.reading.kind == Kind::Limit)
    };
    if let Some((low, high)) = pairs.filter(is_pair).max_by_key(|(low, high)| low.merit + high.merit) {
        return [low, high].map(|it| Some(it.known.origin.clone()));
    }
    let is_interval = |all: &[Match]| all.iter().all(|it| it.known.reading.kind == Kind::Limit);
    match [best(lows), best(highs)] {
        [Some(_), Some(_)] if opener.kind == Kind::Limit || is_interval(lows) || is_interval(highs) => {
            [None, None]
        }
        ends => ends,
    }
}
