//! What the words around a number say of it. Results and answers are read in the same way.

use super::tokens::{Numeral, Piece, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    P,
    Df,
    Statistic,
    Sd,
    Se,
    /// After "±".
    Margin,
    Count,
    /// As in "8 mice per group".
    Each,
    /// As in "16 in all".
    Total,
    Mean,
    Median,
    /// One end of an interval.
    Limit,
    Unstated,
}

const CUES: [(Kind, &str); 8] = [
    (Kind::P, "p pvalue"),
    (Kind::Df, "df freedom"),
    (Kind::Statistic, "f t z χ² χ2 chi statistic"),
    (Kind::Sd, "sd sds deviation"),
    (Kind::Se, "se sem"),
    (Kind::Count, "n"),
    (Kind::Mean, "mean means averag*"),
    (Kind::Median, "median medians"),
];
/// What may stand between a cue and its number.
const LINKS: &str =
    "= : < > ≤ ≥ ≈ ~ - ( is was of are were value values about only just adjusted adj . square squared";
const INTERVAL: &str = "ci cis interval intervals confidence limits";
const HEDGES: &str = "about roughly around approx* nearly almost ~ ≈ some near close circa";
const UP: &str = "higher greater larger bigger heavier taller longer more above increas* rais* rise* rose rising gain* \
                  adds added adding boost* up exceed* lift* lengthen* extend* elevat* climb* outyield*";
const DOWN: &str = "lower* less fewer smaller lighter shorter below decreas* reduc* fall* fell drop* loss lose* lost cut cuts \
                    down declin* shorten* shrank shrink* suppress* trail* deficit off cost costs remov*";
pub const BREAKS: &str = ", ; — and but while whereas";

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// Its place among the sentence's pieces.
    pub at: usize,
    pub numeral: Numeral,
    pub kind: Kind,
    /// -1 after "<" or "under", 1 after ">" or "over", and otherwise 0.
    pub side: i8,
    pub is_hedged: bool,
    /// 1 if it is said to be a rise, -1 a fall, and otherwise 0.
    pub direction: i8,
    /// Whether the next number closes a range that this one opens.
    pub opens_range: bool,
}

pub fn direction_of(piece: &Piece) -> i8 {
    i8::from(piece.is(UP)) - i8::from(piece.is(DOWN))
}

pub fn kind_named(words: &[Piece]) -> Kind {
    match words.iter().find_map(cue) {
        Some(Kind::Count) | None if share(words).is_some() => share(words).unwrap_or(Kind::Count),
        _ if words.iter().any(|word| word.is(INTERVAL)) => Kind::Limit,
        kind => kind.unwrap_or(Kind::Unstated),
    }
}

/// Whether the words after a count make it one of each group, or of all.
fn share(words: &[Piece]) -> Option<Kind> {
    let words = &words[..words
        .iter()
        .take(5)
        .take_while(|it| it.token == Token::Word && !it.is("and or of with for"))
        .count()];
    let has = |first: &str, second: &str| words.windows(2).any(|it| it[0].is(first) && it[1].is(second));
    match () {
        () if has("in", "all total") || words.iter().any(|it| it.is("altogether")) => Some(Kind::Total),
        () if has("a", "group level") || words.iter().take(3).any(|it| it.is("per")) => Some(Kind::Each),
        () => None,
    }
}

fn cue(word: &Piece) -> Option<Kind> {
    CUES.iter().find(|(_, cues)| word.is(cues)).map(|(kind, _)| *kind)
}

/// The places before `at`, nearest first, without those inside brackets that have closed.
pub fn before(pieces: &[Piece], at: usize) -> impl Iterator<Item = usize> + Clone {
    outside_brackets(pieces, (0..at).rev(), ") ]", "( [")
}

pub fn after(pieces: &[Piece], at: usize) -> impl Iterator<Item = usize> + Clone {
    outside_brackets(pieces, at + 1..pieces.len(), "( [", ") ]")
}

fn outside_brackets(
    pieces: &[Piece],
    places: impl Iterator<Item = usize> + Clone,
    enters: &'static str,
    leaves: &'static str,
) -> impl Iterator<Item = usize> + Clone {
    let shown = places.scan(0, move |depth, at| {
        *depth += usize::from(pieces[at].is(enters));
        let is_outside = *depth == 0;
        *depth -= usize::from(!is_outside && pieces[at].is(leaves));
        Some(is_outside.then_some(at))
    });
    shown.flatten()
}

/// For a number in brackets or after "±": the place of the number that it qualifies, and of that mark.
pub fn qualified(pieces: &[Piece], at: usize) -> Option<(usize, usize)> {
    let open = before(pieces, at).find(|&it| pieces[it].is("( [") || it + 1 == at && pieces[it].is("±"))?;
    let host = before(pieces, open)
        .take_while(|&it| !pieces[it].is(BREAKS))
        .find(|&it| pieces[it].number().is_some_and(|it| !it.is_spelt))?;
    // In "at 40 °C (95% CI ...)" the number only sets the scene.
    let is_setting =
        host > 0 && pieces[host - 1].is("at on per after day week") && pieces[host].number()?.step == 1.0;
    (!is_setting).then_some((host, open))
}

/// The numbers from the place `from` on.
pub fn readings(pieces: &[Piece], from: usize) -> Vec<Reading> {
    let mut all: Vec<Reading> = (from..pieces.len()).filter_map(|at| read(pieces, at)).collect();
    for second in 1..all.len() {
        let (low, high) = (all[second - 1], all[second]);
        if second > 1 && all[second - 2].opens_range {
            continue;
        }
        let Some(kind) = range_kind(pieces, low, high) else {
            // "An SEM of 0.3 for A and 0.4 for B".
            let is_listed = pieces[high.at - 1].is("and vs versus")
                && high.numeral.step < 1.0
                && high.kind == Kind::Unstated;
            if is_listed
                && matches!(low.kind, Kind::Sd | Kind::Se | Kind::P | Kind::Statistic)
                && qualified(pieces, low.at) == qualified(pieces, high.at)
            {
                all[second].kind = low.kind;
            }
            continue;
        };
        let direction = if low.direction == 0 { high.direction } else { low.direction };
        // In "2.3 to 2.5 million" and "56 to 62%", the first end takes the unit of the second.
        let unit =
            ["thousand", "million", "billion"].iter().position(|word| pieces[high.at].text.ends_with(word));
        let scale = unit
            .filter(|_| !pieces[low.at].text.contains(' ') && low.numeral.value < 1e3)
            .map_or(1.0, |it| 1e3f64.powi(it as i32 + 1));
        let is_percent = low.numeral.is_percent || high.numeral.is_percent;
        let numeral = Numeral {
            value: scale * low.numeral.value,
            step: scale * low.numeral.step,
            is_percent,
            ..low.numeral
        };
        all[second - 1] = Reading { kind, direction, numeral, opens_range: true, ..low };
        all[second] = Reading { kind, direction, is_hedged: low.is_hedged, ..high };
    }
    all
}

fn range_kind(pieces: &[Piece], low: Reading, high: Reading) -> Option<Kind> {
    let between = &pieces[low.at + 1..high.at];
    let lead = &pieces[..low.at];
    let is_bracketed =
        lead.last().is_some_and(|it| it.is("( [")) && pieces.get(high.at + 1).is_some_and(|it| it.is(") ]"));
    let is_interval =
        lead.iter().rev().take_while(|it| it.number().is_none()).take(7).any(|it| it.is(INTERVAL));
    let is_joined = match between {
        [link] if link.is(",") => is_interval || is_bracketed,
        [link] if link.is("and") => lead.iter().rev().take(2).any(|it| it.is("between")),
        [link] => link.is("to -"),
        [word, link] => (word.token == Token::Word || word.is("-")) && link.is("to"),
        _ => false,
    };
    let kind = if is_interval || is_bracketed { Kind::Limit } else { low.kind };
    (is_joined && low.kind != Kind::Df).then_some(kind)
}

fn read(pieces: &[Piece], at: usize) -> Option<Reading> {
    let numeral = pieces[at].number()?;
    let ends_with = |words: &[&str]| {
        words.len() <= at
            && pieces[at - words.len()..at].iter().zip(words).all(|(piece, word)| piece.is(word))
    };
    let is_below =
        ends_with(&["< ≤ under below"]) || ends_with(&["less fewer", "than"]) || ends_with(&["at", "most"]);
    let is_above =
        ends_with(&["> ≥ over above"]) || ends_with(&["more greater", "than"]) || ends_with(&["at", "least"]);
    let is_above = is_above || matches!(&pieces[at + 1..], [or, more, ..] if or.is("or") && more.is("more"));
    let side = i8::from(is_above) - i8::from(is_below);
    let is_hedged = ends_with(&[HEDGES]) || ends_with(&[HEDGES, ". to a"]);
    let is_count = numeral.step == 1.0 && numeral.value > 0.0 && !numeral.is_percent;
    let kind = match kind(pieces, at) {
        kind @ (Kind::Count | Kind::Unstated) if is_count && direction(pieces, at) == 0 => {
            share(&pieces[at + 1..]).unwrap_or(kind)
        }
        kind => kind,
    };
    let can_move = side == 0 && matches!(kind, Kind::Unstated | Kind::Mean | Kind::Median);
    let direction = if can_move { direction(pieces, at) } else { 0 };
    Some(Reading { at, numeral, kind, side, is_hedged, direction, opens_range: false })
}

fn kind(pieces: &[Piece], at: usize) -> Kind {
    let next = |ahead: usize, words: &str| pieces.get(at + ahead).is_some_and(|piece| piece.is(words));
    let in_brackets = (0..at).rev().find(|&it| pieces[it].number().is_none() && !pieces[it].is(","));
    let is_of_test = in_brackets.is_some_and(|open| {
        open > 0 && pieces[open].is("(") && cue(&pieces[open - 1]) == Some(Kind::Statistic)
    });
    let is_df = |ahead: usize| next(ahead, "df") || next(ahead, "degree*") && next(ahead + 1, "of");
    let words = (1..4).take_while(|&ahead| {
        pieces
            .get(at + ahead)
            .is_some_and(|it| it.is("-") || it.token == Token::Word && !it.is("with on and"))
    });
    if is_of_test || is_df(1) || next(1, "and") && is_df(3) || words.into_iter().any(|ahead| is_df(ahead + 1))
    {
        return Kind::Df;
    }
    if at > 0 && pieces[at - 1].is("±") {
        return Kind::Margin;
    }
    let Some(named) = before(pieces, at).find(|&it| !pieces[it].is(LINKS)) else { return Kind::Unstated };
    // A lone letter may be a group's name, unless a sign follows it.
    let is_sure = pieces[named].text.len() > 1
        || pieces[named].is("p")
        || pieces[named].text == "n"
        || pieces[named..at].iter().any(|it| it.is("= ≈"))
        || pieces[named + 1].span.is_empty();
    match cue(&pieces[named]).filter(|_| is_sure) {
        None if pieces[named].is("limit bound") => Kind::Limit,
        None if pieces[named].is("error") && named > 0 && pieces[named - 1].is("standard") => Kind::Se,
        Some(Kind::Mean | Kind::Median) if pieces[named].is("means medians") && pieces[named + 1].is("(") => {
            Kind::Unstated
        }
        kind => kind.unwrap_or(Kind::Unstated),
    }
}

/// As in "3 units higher", "higher by about 3" and "a fall of 3", but not "fell to 3".
fn direction(pieces: &[Piece], at: usize) -> i8 {
    let ends = |it: &usize| {
        let piece = &pieces[*it];
        piece.number().is_some()
            || piece.is(BREAKS)
            || piece.is(") ] : in for at with the a is was were are than to vs that which")
    };
    let following = after(pieces, at)
        .take_while(|it| !ends(it))
        .take(5)
        .filter(|&it| !pieces[it].is("fell rose"))
        .map(|it| direction_of(&pieces[it]));
    let mut lead =
        before(pieces, at).skip_while(|&it| pieces[it].is(HEDGES) || pieces[it].is("only just an estimated"));
    let reach = match lead.clone().next().map(|it| &pieces[it]) {
        Some(link) if link.is("by") => 14,
        Some(link) if link.is("of : was is") => 2,
        _ => 1,
    };
    let preceding = lead
        .by_ref()
        .take(reach)
        .take_while(|&it| !pieces[it].is("; above below"))
        // In "cuts weight gain by 3", the gain is what was measured.
        .filter(|&it| reach < 3 || !pieces[it].is("gain loss"))
        .map(|it| direction_of(&pieces[it]));
    following.chain(preceding).find(|&direction| direction != 0).unwrap_or(0)
}
