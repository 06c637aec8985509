//! Which group or term a sentence gives a number to.

use super::names::{Mention, Name};
use super::reading::{BREAKS, Kind, Reading, after, before, direction_of, qualified};
use super::tokens::{Piece, Token};

/// A sentence with the mentions of one family of names, such as the levels of a factor.
pub struct Scene<'a> {
    pub pieces: &'a [Piece],
    pub numbers: &'a [Reading],
    pub mentions: Vec<&'a Mention>,
}

/// Which group is said to differ from which.
#[derive(Default)]
pub struct Comparison {
    pub subjects: Vec<Name>,
    pub baselines: Vec<Name>,
    /// Of a word between the two, such as "lower".
    pub direction: i8,
    /// Written as "B - A".
    pub is_subtraction: bool,
}

impl Scene<'_> {
    /// The names that the number at `at` may belong to. With none, the sentence does not say.
    pub fn owners(&self, at: usize) -> Vec<Name> {
        let list = self.list(at);
        let (place, count, first) = (list.iter().position(|&it| it == at).unwrap_or(0), list.len(), list[0]);
        if let Some(names) = self
            .named_after(list[count - 1])
            .map(|it| self.listed_with(it))
            .filter(|it| count > 1 && it.len() > 1)
        {
            // "1 for A, against 2 and 3 for B and C": the names go with the last of the numbers.
            if let Some(place) = (place + names.len()).checked_sub(count) {
                return vec![names[place]];
            }
        }
        if let Some(mention) = self.named_after(at) {
            return self.listed_with(mention);
        }
        // The ends of "from 19.7 to 24.8" may belong to different groups.
        let is_span = |low: &Reading| {
            low.kind != Kind::Limit
                && self.pieces[..low.at].iter().rev().take(4).any(|it| it.is("from between"))
        };
        let is_in_span = self
            .numbers
            .windows(2)
            .any(|it| it[0].opens_range && is_span(&it[0]) && (it[0].at == at || it[1].at == at));
        if is_in_span && self.host(at).is_none() {
            return Vec::new();
        }
        if count > 1 {
            let mut names: Vec<Name> =
                self.mentions.iter().filter(|it| it.place.end <= first).map(|it| it.name).collect();
            let last = self.mentions.iter().rfind(|it| it.place.end <= first).map(|it| self.listed_with(it));
            names = last.filter(|last| last.len() == count).unwrap_or(names);
            names.dedup();
            if names.is_empty() {
                names = self.mentions.iter().map(|it| it.name).collect();
            }
            if names.len() >= count {
                let is_fronted = self.mentions[0].is_baseline;
                return if names.len() == count && !is_fronted { vec![names[place]] } else { names };
            }
            if place > 0 {
                return Vec::new();
            }
        }
        if let Some(host) = self.host(at) {
            return self.owners(host);
        }
        // "16 for A, against 13 for the others".
        if self.pieces[..at].iter().rev().take(2).any(|it| it.is("vs versus against compared")) {
            return Vec::new();
        }
        // "than A (20.1)" gives the number to A, and "higher than A, at 24.8" does not.
        let open = before(self.pieces, at).find(|&it| self.pieces[it].is("("));
        let is_close = |it: &Mention| {
            let between = &self.pieces[it.place.end..open.filter(|&open| open >= it.place.end).unwrap_or(at)];
            between.len() <= 4 && between.iter().all(|it| !it.is(BREAKS))
        };
        let mut earlier =
            self.mentions.iter().rev().filter(|it| it.place.end <= at && self.is_in_reach(it, at));
        match earlier.clone().next() {
            Some(last)
                if last.is_baseline
                    && is_close(last)
                    && self.pieces[last.place.end..at].iter().any(|it| it.is("(")) =>
            {
                let subject = earlier
                    .find(|it| !it.is_baseline)
                    .filter(|it| !self.has_number(it.place.end..last.place.start));
                subject.into_iter().chain([last]).map(|it| it.name).collect()
            }
            Some(last) if !last.is_baseline || is_close(last) => self.listed_with(last),
            Some(_) => earlier.find(|it| !it.is_baseline).map_or_else(Vec::new, |it| self.listed_with(it)),
            None => Vec::new(),
        }
    }

    pub fn comparison(&self, at: usize) -> Comparison {
        if before(self.pieces, at).any(|it| self.pieces[it].is("("))
            && self.pieces[at..].iter().take_while(|it| !it.is(")")).any(|it| it.is("respectively"))
        {
            return Comparison::default();
        }
        let at = self.host(at).unwrap_or(at);
        let earlier = || {
            self.mentions.iter().copied().rev().filter(|it| it.place.end <= at && self.is_in_reach(it, at))
        };
        let later = self.named_after(at).filter(|it| !it.is_baseline);
        let subject = later.or_else(|| earlier().find(|it| !it.is_baseline));
        let from = subject.map_or(0, |it| it.place.end);
        let ends = |it: &usize| self.pieces[*it].is(BREAKS) || self.pieces[*it].is(")");
        let end = after(self.pieces, at).find(ends).unwrap_or(self.pieces.len());
        let following =
            self.mentions.iter().copied().find(|it| it.is_baseline && (at..end).contains(&it.place.start));
        // An earlier clause's baseline carries over only if it opened the sentence: "Against A, B is ...".
        let preceding = earlier()
            .find(|it| it.is_baseline && (it.place.start >= from || it.place == self.mentions[0].place));
        let baseline = following.or(preceding);
        let between = subject
            .zip(baseline)
            .and_then(|(first, second)| self.pieces.get(first.place.end..second.place.start));
        let directions =
            between.into_iter().flatten().rev().take_while(|it| !it.is(BREAKS)).map(direction_of);
        Comparison {
            subjects: subject.map_or_else(Vec::new, |it| self.listed_with(it)),
            baselines: baseline.map_or_else(Vec::new, |it| self.listed_with(it)),
            direction: directions.into_iter().find(|&it| it != 0).unwrap_or(0),
            is_subtraction: matches!(between, Some([link]) if link.is("- minus")),
        }
    }

    fn has_number(&self, within: std::ops::Range<usize>) -> bool {
        self.numbers.iter().any(|it| within.contains(&it.at))
    }

    /// Not inside brackets that have closed, nor in an earlier clause that had such a number of its own.
    fn is_in_reach(&self, mention: &Mention, at: usize) -> bool {
        let kind = self.numbers.iter().find(|it| it.at == at).map(|it| it.kind);
        let clause = (mention.place.end..at)
            .rfind(|&it| {
                self.pieces[it].is("and or but while whereas ; ,")
                    && before(self.pieces, at).any(|seen| seen == it)
                    || self.pieces[it].is(")") && self.pieces[it..at].iter().any(|it| it.is("within"))
            })
            .unwrap_or(0);
        let is_spent = self
            .numbers
            .iter()
            .any(|it| (mention.place.end..clause).contains(&it.at) && Some(it.kind) == kind);
        // A number that heads a row speaks only for the next number.
        let is_key = mention.place.len() == 1 && self.has_number(mention.place.clone());
        let is_passed = is_key && self.numbers.iter().any(|it| (mention.place.end..clause).contains(&it.at));
        !(is_spent || is_passed)
            && (before(self.pieces, at).any(|it| it == mention.place.start)
                || !self.has_number(mention.place.end..at))
    }

    /// As in "20.1 g in the A group" and "20.1 (A)".
    fn named_after(&self, at: usize) -> Option<&Mention> {
        let starting = |at: usize| self.mentions.iter().copied().find(|it| it.place.start == at);
        let is = |at: usize, marks: &str| self.pieces.get(at).is_some_and(|it| it.is(marks));
        if let Some(bracketed) = (1..3)
            .filter_map(|gap| starting(at + gap + 1))
            .find(|it| is(it.place.start - 1, "(") && is(it.place.end, ")"))
        {
            return Some(bracketed);
        }
        let mut has_link = false;
        for (count, place) in after(self.pieces, at).take(9).enumerate() {
            let piece = &self.pieces[place];
            let is_part = piece.number().is_some() && is(place - 1, "± to -") && !has_link;
            match starting(place) {
                Some(mention) => {
                    return Some(mention).filter(|it| {
                        !it.is_baseline
                            && (has_link
                                || count == 0
                                || count == 1 && self.pieces[at + 1].token == Token::Word)
                    });
                }
                None if piece.is(BREAKS) || piece.is(") ] : vs versus than against compared") => return None,
                None if piece.number().is_some() && !is_part && !has_link => return None,
                None => {
                    has_link |= piece.is("in for with on under at among between from of after before given")
                }
            }
        }
        None
    }

    /// The number that this one only qualifies, as an interval in brackets does.
    fn host(&self, at: usize) -> Option<usize> {
        let (host, open) = qualified(self.pieces, at)?;
        let is_named_inside = self.mentions.iter().any(|it| (open..at).contains(&it.place.start));
        let is_named_between =
            self.mentions.iter().any(|it| (host..open).contains(&it.place.start) && !it.is_baseline);
        (!is_named_inside && (!is_named_between || self.named_after(host).is_some())).then_some(host)
    }

    /// In "20.1, 24.8 and 19.7" or "20.1 vs 24.8": the places of them all.
    fn list(&self, at: usize) -> Vec<usize> {
        let kind = |at: usize| self.numbers.iter().find(|it| it.at == at).map(|it| it.kind);
        if kind(at) == Some(Kind::Limit) {
            return vec![at];
        }
        let neighbour = |places: &mut dyn Iterator<Item = usize>| {
            let mut has_link = false;
            for place in places.take(5) {
                let piece = &self.pieces[place];
                if self.mentions.iter().any(|it| it.place.contains(&place)) || piece.is("; : ( ) = < >") {
                    return None;
                } else if let Some(other) = kind(place) {
                    let is_like = other == kind(at)?
                        || place > at && other == Kind::Unstated
                        || place < at && kind(at)? == Kind::Unstated;
                    return (has_link && is_like).then_some(place);
                }
                has_link |= piece.is("vs versus against compared and ,");
                if piece.is("but while whereas which so") {
                    return None;
                }
            }
            None
        };
        let first = std::iter::successors(Some(at), |&at| neighbour(&mut before(self.pieces, at))).last();
        let mut list: Vec<usize> =
            std::iter::successors(first, |&at| neighbour(&mut after(self.pieces, at))).collect();
        if !list.contains(&at) {
            list = vec![at];
        }
        list
    }

    /// With those that it is joined to, as in "A, B and C" or "A × dose".
    fn listed_with(&self, mention: &Mention) -> Vec<Name> {
        let is_joined = |a: &&Mention, b: &&Mention| {
            let between = self.pieces.get(a.place.end..b.place.start).unwrap_or_default();
            a.is_baseline == b.is_baseline
                && between.len() <= 3
                && between.iter().all(|it| it.is(", and or nor the × x : - by / to"))
        };
        let mut lists = self.mentions.chunk_by(is_joined);
        let list = lists.find(|list| list.iter().any(|it| it.place == mention.place));
        list.into_iter().flatten().map(|it| it.name).collect()
    }
}
