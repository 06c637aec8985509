//! Matches the numbers of one sentence to the evidence.

use yates_protocol::answer::{Number, Origin};

use super::amounts::as_claimed;
use super::coherence::{Match, best, drop_strangers, is_astray, range};
use super::evidence::{Evidence, Line};
use super::exempt::{convention, is_no_claim};
use super::names::Mention;
use super::reading::{Kind, Reading, qualified, readings};
use super::sentences::Sentence;
use super::signs::Claim;
use super::support::Support;

pub struct Claims<'a> {
    pub evidence: &'a Evidence,
    pub sentence: &'a Sentence,
    pub numbers: Vec<Reading>,
    pub mentions: Vec<Mention>,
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
            if found.iter().all(|it| !it.known.is_key) {
                let is_in = |row: &Match| keys.clone().any(|key| std::ptr::eq(key.line, row.line));
                found.retain(|it| is_in(it) || keys.clone().all(|key| key.line.table != it.line.table));
            }
            all.push(found);
        }
        drop_strangers(&mut all);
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
                    || is_exact
                        && (known.context.counts_rows()
                            || is_alike && matches!(known.reading.kind, Kind::Each | Kind::Total));
                let marks = [(4, is_exact), (3, is_named), (3, is_alike), (2, line.table.is_some())];
                let merit = marks.iter().filter(|it| it.1).map(|it| it.0).sum::<u32>()
                    + support.overlap(known).count();
                let numeral = claim.reading.numeral;
                let is_key = known.is_key
                    && (support.overlap(known).count() > 0 || numeral.value >= 10.0 * numeral.step);
                let is_faint = support.is_short()
                    && !is_named
                    && !is_alike
                    && support.overlap(known).count() == 0
                    && !known.context.counts_rows();
                found.push(Match {
                    is_key,
                    is_faint,
                    line,
                    known,
                    is_flipped: value * claim.reading.numeral.value < 0.0,
                    merit,
                });
            }
        }
        // A row of a table of sizes holds only for its own settings, which a number on its own does not give.
        if self.numbers.len() == 1 && !self.sentence.is_cell && !equals.iter().any(|known| known.is_echo) {
            found.retain(|it| it.known.is_key || !it.line.numbers.iter().any(|known| known.is_key));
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
}
