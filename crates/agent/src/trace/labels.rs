//! What each row of a result's table is about.

use std::rc::Rc;

use super::names::{Name, Vocabulary};
use super::tokens::{Token, words};

/// One thing that a row is about, among the alternatives that the other rows are about.
#[derive(Clone)]
pub struct Label {
    /// Several for an interaction. For `dose[5]`, the factor and then the level.
    pub own: Vec<Name>,
    /// In a comparison, what `own` is compared with. It is empty if the result does not name it.
    pub baseline: Option<Vec<Name>>,
    pub family: Rc<[Name]>,
}

pub struct Labelled {
    /// For each row.
    pub labels: Vec<Vec<Label>>,
    /// How many of the first columns hold names.
    pub named: usize,
    /// In a table of sizes or settings, how many of the first columns of numbers tell the rows apart.
    pub keys: usize,
}

type Part = (Vec<Name>, Option<Vec<Name>>);

/// `told` holds the result's sentences.
pub fn labelled(
    heads: &[String],
    rows: &[Vec<String>],
    told: &[String],
    vocabulary: &mut Vocabulary,
) -> Labelled {
    let named = (0..heads.len() - 1).take_while(|&column| is_naming(&heads[column], rows, column)).count();
    let is_repeated = |width: &usize| {
        (1..rows.len()).any(|at| rows[..at].iter().any(|row| row[..*width] == rows[at][..*width]))
    };
    let keys = if named == 0 && rows.len() > 1 {
        1 + (1..heads.len().min(3)).take_while(is_repeated).count()
    } else {
        0
    };
    let mut labels = vec![Vec::new(); rows.len()];
    for column in 0..named.max(keys) {
        let read = |row: &Vec<String>| match &row[column] {
            name if column < named => parts(name, told, vocabulary),
            key => vec![(vocabulary.add_key(key, &heads[column]).into_iter().collect(), None)],
        };
        let rows: Vec<Vec<Part>> = rows.iter().map(read).collect();
        for place in 0..rows.iter().map(Vec::len).max().unwrap_or(0) {
            let all = rows.iter().filter_map(|row| row.get(place));
            // A reference level is no alternative to the intercept, or to another factor's terms.
            let family: Rc<[Name]> = all
                .flat_map(|(own, baseline)| {
                    baseline.iter().filter(|_| own.len() == 1).chain([own]).flatten().copied()
                })
                .collect();
            for (row, labels) in rows.iter().zip(&mut labels) {
                let part = row.get(place).filter(|(own, _)| !own.is_empty()).cloned();
                let with = |reference: &Vec<Name>| family.iter().chain(reference).copied().collect();
                labels.extend(part.map(|(own, baseline)| {
                    let family =
                        baseline.as_ref().filter(|_| own.len() > 1).map_or_else(|| family.clone(), with);
                    Label { own, baseline, family }
                }));
            }
        }
    }
    Labelled { labels, named, keys }
}

fn is_naming(head: &str, rows: &[Vec<String>], column: usize) -> bool {
    let is_text =
        |row: &Vec<String>| words(&row[column]).iter().any(|it| it.token == Token::Word && !it.is("to"));
    let is = |names: &str| words(head).iter().any(|it| it.is(names));
    !is("role method severity") && (is("level comparison group") || rows.iter().any(is_text))
}

/// Reads labels such as `B - A`, `A, low`, `dose[5]`, `diet:sex` and `B - A at sex female`.
fn parts(label: &str, told: &[String], vocabulary: &mut Vocabulary) -> Vec<Part> {
    // In "ec50 (relative)" the brackets only explain.
    let label =
        label.split_once(" (").filter(|(name, _)| name.ends_with("ec50")).map_or(label, |(name, _)| name);
    let (label, setting) = label.split_once(" at ").unwrap_or((label, ""));
    let compared = [" - ", " / ", " vs "].iter().find_map(|sign| label.split_once(sign));
    let level = label.strip_suffix(']').and_then(|it| it.rsplit_once('[')).map(|(_, level)| level);
    let reference =
        level.map(|level| reference_level(level, told).filter(|_| !label.contains(':')).unwrap_or_default());
    let (own, baseline) = compared.map_or((label, reference), |(own, baseline)| (own, Some(baseline)));
    let mut names = |text: &str| -> Vec<Name> {
        text.split([':', '[', ']', '×']).filter_map(|name| vocabulary.add(name)).collect()
    };
    let mut parts: Vec<Part> = Vec::new();
    for (place, own) in own.split(", ").enumerate() {
        let other = baseline.map(|baseline| baseline.split(", ").nth(place).unwrap_or_default());
        parts.push((names(own), other.filter(|other| *other != own).map(&mut names)));
    }
    let levels = setting.split(", ").filter_map(|part| part.split_once(' '));
    parts.extend(levels.map(|(_, level)| (names(level), None)));
    parts
}

/// From a sentence such as "B is 3 higher than A (95% CI ...)".
fn reference_level<'t>(level: &str, told: &'t [String]) -> Option<&'t str> {
    let mut sentences = told.iter().flat_map(|text| text.split(". "));
    sentences.find_map(|sentence| {
        let (subject, rest) = [" than ", " those for ", " against ", " times "]
            .iter()
            .find_map(|link| sentence.split_once(link))?;
        let end = [" (", ", ", " is "].iter().filter_map(|end| rest.find(end)).min()?;
        format!(" {subject} ").contains(&format!(" {level} ")).then(|| &rest[..end])
    })
}
