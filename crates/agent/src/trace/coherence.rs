//! The numbers of one sentence should come from one place.

use yates_protocol::answer::Origin;

use super::evidence::{Known, Line};
use super::labels::Label;
use super::reading::{Kind, Reading};

/// A known number that a claim can stand for.
pub struct Match<'a> {
    pub line: &'a Line,
    pub known: &'a Known,
    /// Whether the claim has the other sign, as it may when it looks from the other group's side.
    pub is_flipped: bool,
    /// It heads its row, and is no chance match.
    pub is_key: bool,
    /// It is short, and nothing but its value ties it to the claim.
    pub is_faint: bool,
    pub merit: u32,
}

/// Drops faint matches in results that the sentence otherwise says nothing of. A long conversation is full of them.
pub fn drop_strangers(all: &mut [Vec<Match>]) {
    fn result<'a>(found: &Match<'a>) -> Option<&'a String> {
        if let Origin::Result { result_id, .. } = &found.known.origin { Some(result_id) } else { None }
    }
    let cited: Vec<&String> = all.iter().flatten().filter(|it| !it.is_faint).filter_map(result).collect();
    for found in all.iter_mut().filter(|_| !cited.is_empty()) {
        found.retain(|it| result(it).is_none_or(|id| cited.contains(&id)));
    }
}

/// What is in brackets after an estimate is about the same group or term as that estimate.
pub fn is_astray(line: &Line, host: &[Match]) -> bool {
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

pub fn best(matches: &[Match]) -> Option<Origin> {
    matches.iter().max_by_key(|it| it.merit).map(|it| it.known.origin.clone())
}

/// Both ends of an interval come from one line, and are seen from one side.
pub fn range(opener: &Reading, lows: &[Match], highs: &[Match]) -> [Option<Origin>; 2] {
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
