//! The names of groups and terms, and where a sentence has them.

use std::ops::Range;

use super::reading::{BREAKS, direction_of};
use super::tokens::{Piece, Token, words};

/// A place in the [`Vocabulary`].
pub type Name = usize;

#[derive(Default)]
pub struct Vocabulary(Vec<Entry>);

#[derive(PartialEq)]
struct Entry {
    words: Vec<String>,
    /// For a number that heads a row, such as 10 in a column "Mice": a word that must stand near it.
    unit: Option<String>,
}

const SHORT_FORMS: [(&str, &str); 8] = [
    ("ec50", "ic50"),
    ("wt", "wild"),
    ("wt", "wildtype"),
    ("ko", "knockout"),
    ("kd", "knockdown"),
    ("ctrl", "control"),
    ("veh", "vehicle"),
    ("mouse", "mice"),
];

#[derive(Clone, Debug)]
pub struct Mention {
    pub name: Name,
    pub place: Range<usize>,
    /// As in "than A" and "B - A".
    pub is_baseline: bool,
}

const COMPARERS: &str =
    "than vs versus against over above below minus times beat* exceed* outperform* outyield* trail* behind";
const FILLERS: &str = "the a . in on for with at under that those of did does does is was";

impl Vocabulary {
    pub fn add(&mut self, label: &str) -> Option<Name> {
        self.insert(label, None)
    }

    pub fn add_key(&mut self, number: &str, head: &str) -> Option<Name> {
        self.insert(number, words(head).into_iter().next().map(|word| word.text))
    }

    fn insert(&mut self, label: &str, unit: Option<String>) -> Option<Name> {
        let words = words(label).into_iter().filter(counts).map(|it| it.text).collect();
        let entry = Some(Entry { words, unit }).filter(|it| (1..=8).contains(&it.words.len()))?;
        Some(self.0.iter().position(|known| *known == entry).unwrap_or_else(|| {
            self.0.push(entry);
            self.0.len() - 1
        }))
    }

    /// The longest names at each place, or else the only one that has the word there.
    pub fn mentions(&self, sentence: &[Piece]) -> Vec<Mention> {
        let (mut found, mut at) = (Vec::<Mention>::new(), 0);
        while at < sentence.len() {
            let mut ends: Vec<(usize, Name)> = self
                .0
                .iter()
                .enumerate()
                .filter_map(|(name, entry)| Some((entry.end(sentence, at)?, name)))
                .collect();
            if ends.is_empty() {
                ends.extend(
                    self.0
                        .iter()
                        .enumerate()
                        .filter(|(_, it)| it.has_word(&sentence[at]))
                        .map(|(name, _)| (at + 1, name)),
                );
                ends.truncate(if ends.len() == 1 { 1 } else { 0 });
            }
            let end = ends.iter().map(|it| it.0).max().unwrap_or(at + 1);
            if !ends.is_empty() && can_name(sentence, at) && !is_background(sentence, at) {
                let is_baseline = is_baseline(sentence, at, found.last());
                found.extend(ends.iter().filter(|it| it.0 == end).map(|&(_, name)| Mention {
                    name,
                    place: at..end,
                    is_baseline,
                }));
            }
            at = end;
        }
        found
    }
}

impl Entry {
    /// Where it ends, if it starts at `start`.
    fn end(&self, sentence: &[Piece], start: usize) -> Option<usize> {
        let mut places = (start..sentence.len()).filter(|&at| at == start || !sentence[at].is("- / . ( )"));
        let end = self.words.iter().try_fold(start, |_, word| {
            places.next().filter(|&at| is_form_of(word, &sentence[at].text)).map(|at| at + 1)
        })?;
        let Some(unit) = &self.unit else { return Some(end) };
        // Reactors are bioreactors.
        let is_unit =
            |it: &Piece| is_form_of(unit, &it.text) || it.text.len() >= 7 && unit.ends_with(&it.text);
        // A word right after another number is that number's.
        let is_free =
            |at: &usize| sentence[at.saturating_sub(1)..=*at].iter().all(|it| it.number().is_none());
        let earlier = (0..start).rev().take_while(is_free).take(5).map(|at| &sentence[at]);
        let mut near = earlier
            .chain(sentence[end..].iter().take_while(|it| it.token == Token::Word || it.is("=")).take(2));
        // "80% and 95% power", and "10 mice bring 82%, and 12 bring 88%".
        let is_listed =
            sentence.get(end).is_some_and(|it| it.is("and or")) && sentence.get(end + 2).is_some_and(is_unit);
        (is_listed || near.any(is_unit)).then_some(end)
    }

    fn has_word(&self, piece: &Piece) -> bool {
        let is_it = |word: &String| (word.len() >= 4 || *word != piece.text) && is_form_of(word, &piece.text);
        piece.token == Token::Word && self.words.len() <= 2 && self.words.iter().any(is_it)
    }
}

/// The word itself, its plural, or what it is short for.
fn is_form_of(word: &str, text: &str) -> bool {
    let is_short = matches!(word.len(), 3 | 4) && text.len() >= 8 && text.starts_with(word);
    word == text
        || word.len() > 2 && text.strip_suffix('s') == Some(word)
        || is_short
        || SHORT_FORMS.contains(&(word, text.trim_end_matches('s')))
}

fn counts(piece: &Piece) -> bool {
    piece.token != Token::Mark || piece.is("+")
}

/// Not the article of "A difference of 3", nor a number that is given as a statistic.
fn can_name(sentence: &[Piece], at: usize) -> bool {
    let next = sentence.get(at + 1);
    let previous = at.checked_sub(1).map(|at| &sentence[at]);
    if sentence[at].number().is_some() {
        return !previous.is_some_and(|it| it.is("= < > ±"))
            && !sentence[at].number().is_some_and(|it| it.is_spelt);
    }
    let is_noun = |it: &Piece| {
        it.token != Token::Mark
            && !it.text.ends_with("ed")
            && !it.is("is was has had and or vs versus gave gives averages at sits came comes does did")
    };
    let is_article = sentence[at].text == "a" || sentence[at].text == "A" && previous.is_none();
    let is_symbol = sentence[at].is("f t n p z") && next.is_some_and(|it| it.is("="));
    !(is_symbol || is_article && next.is_some_and(is_noun))
}

fn is_baseline(sentence: &[Piece], at: usize, earlier: Option<&Mention>) -> bool {
    if let Some(earlier) = earlier.filter(|it| it.place.end + 1 == at) {
        let link = &sentence[at - 1];
        let is_spaced = link.span.end < sentence[at].span.start;
        if link.is("- /") && (is_spaced || sentence[at].text.len() == 1)
            || link.is("and or") && earlier.is_baseline
        {
            return true;
        }
    }
    // One word, such as "formulation", may stand before the name.
    let mut lead =
        (0..at).rev().take(5).take_while(|&it| sentence[it].token == Token::Word || sentence[it].is("."));
    let compares = |it: usize| sentence[it].is(COMPARERS) || sentence[it].is("compared relative");
    lead.by_ref()
        .filter(|&it| !sentence[it].is(FILLERS) && !sentence[it].is("to"))
        .take(2)
        .take_while(|&it| compares(it) || !sentence[it].is(BREAKS) && direction_of(&sentence[it]) == 0)
        .any(compares)
}

/// As in "allowing for dose".
fn is_background(sentence: &[Piece], at: usize) -> bool {
    let mut lead = sentence[..at].iter().rev().take(4).take_while(|it| it.token == Token::Word || it.is("-"));
    lead.any(|word| {
        word.is("allowing adjusting adjusted accounting controlling regardless across within whatever")
    })
}
