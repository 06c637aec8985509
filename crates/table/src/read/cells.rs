//! What a cell's text means.

use std::borrow::Cow;

use super::{
    numeral::Numeral,
    unicode::{composed, folded, is_composed},
};

/// Missing in any column. `None` and `Na` are levels.
pub(super) const MISSING_WORDS: [&str; 5] = ["", "NA", "N/A", "n/a", "#N/A"];
/// Missing among numbers, in any case. A dash is not: people write it for zero as often as for unknown.
const MISSING_NUMBER_WORDS: [&str; 7] = ["na", "n/a", "n.a.", "nan", "<na>", "null", "."];
/// What instruments and people write in place of a reading, in lower case and without full stops.
const PLACEHOLDERS: &str = "- -- --- – — ? inf +inf -inf infinity -infinity nd n/d bdl blq bql lod loq lloq uloq \
    tntc over overflow ovrflw undetermined undet";
const SUMMARY_WORDS: [(Summary, &[&str]); 3] = [
    (Summary::Sum, &["total", "totals", "subtotal", "sum"]),
    (Summary::Mean, &["mean", "average", "avg"]),
    (Summary::Other, &["median", "sd", "stdev", "sem", "se", "cv", "min", "max", "count"]),
];

#[derive(Clone, Copy)]
pub(super) enum Summary {
    Sum,
    Mean,
    Other,
}

/// Whether a cell that holds this text is read as missing.
pub fn is_missing(cell: &str) -> bool {
    MISSING_WORDS.contains(&cell)
}

pub(super) fn is_missing_number(cell: &str) -> bool {
    is_missing(cell) || MISSING_NUMBER_WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

pub(super) fn is_number(cell: &str) -> bool {
    let cell = tidy(cell);
    Numeral::parse(cell.strip_suffix('%').unwrap_or(&cell).trim_end()).is_some()
}

/// Stands where a reading would: `<0.05`, `ND`, `#DIV/0!`.
pub(super) fn is_placeholder(cell: &str) -> bool {
    let word = cell.to_lowercase().replace('.', "");
    cell.starts_with(['<', '>', '≤', '≥'])
        || (cell.starts_with('#') && cell.ends_with(['!', '?']))
        || PLACEHOLDERS.split(' ').any(|placeholder| placeholder == word)
}

/// A number, or something that a column of numbers may hold in place of one.
pub(super) fn is_reading(cell: &str) -> bool {
    is_number(cell) || (!cell.is_empty() && is_missing_number(cell)) || is_placeholder(cell)
}

/// What a label like `Total`, `Grand total:` or `Control mean` says that its row is.
pub(super) fn summary(label: &str) -> Option<Summary> {
    let label = label.strip_suffix(':').unwrap_or(label).as_bytes();
    let last = label.rsplit(|&byte| byte == b' ').next()?;
    let is_last = |word: &&str| word.as_bytes().eq_ignore_ascii_case(last);
    SUMMARY_WORDS.iter().find(|(_, words)| words.iter().any(is_last)).map(|&(kind, _)| kind)
}

/// The wide letters, digits and signs of East Asian keyboards.
pub(super) fn is_full_width(letter: char) -> bool {
    matches!(letter, '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' | '．' | '－')
}

/// Without invisible padding, with accents composed and wide letters narrowed, so that labels that read
/// the same are the same.
pub(super) fn tidy(cell: &str) -> Cow<'_, str> {
    let is_padding =
        |letter: char| letter.is_whitespace() || matches!(letter, '\0' | '\u{200b}' | '\u{feff}');
    let cell = cell.trim_matches(is_padding);
    if !cell.contains('\0') && (cell.is_ascii() || (is_composed(cell) && !cell.contains(is_full_width))) {
        Cow::Borrowed(cell)
    } else {
        let narrowed = |letter: char| {
            folded([letter].into_iter()).next().filter(|_| is_full_width(letter)).unwrap_or(letter)
        };
        Cow::Owned(composed(cell).filter(|&letter| letter != '\0').map(narrowed).collect())
    }
}

/// The same for labels that differ only in case, spacing or a closing full stop.
pub(super) fn likeness(label: &str) -> String {
    let letters = folded(label.trim_end_matches('.').chars()).filter(|letter| !letter.is_whitespace());
    letters.flat_map(char::to_lowercase).collect()
}
