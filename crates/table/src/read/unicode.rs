//! Everything that needs the tables of Unicode or of an encoding. They are large, so a build may leave
//! them out, and then reads only the text on which they have no effect.

use yates_protocol::ImportOptions;

#[cfg(feature = "any-text")]
pub(super) use any_text::*;
#[cfg(not(feature = "any-text"))]
pub(super) use plain_text::*;

/// Whether a build without the feature `any-text` reads this file, as every other build does.
pub fn is_plain_text(bytes: &[u8], options: &ImportOptions) -> bool {
    options.encoding.is_none() && plain(bytes).is_some()
}

fn plain(bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes).ok()?;
    (text.is_ascii() || text.chars().all(is_plain_letter)).then_some(text)
}

fn is_plain_letter(letter: char) -> bool {
    matches!(letter, '\0'..='\u{7f}' | 'À'..='ÿ' | 'µ' | '°' | '±' | '–' | '−' | '\u{feff}')
}

pub(super) fn has_byte_order_mark(bytes: &[u8]) -> bool {
    [&b"\xef\xbb\xbf"[..], b"\xff\xfe", b"\xfe\xff"].iter().any(|mark| bytes.starts_with(mark))
}

#[cfg(feature = "any-text")]
mod any_text {
    use std::borrow::Cow;

    use unicode_normalization::UnicodeNormalization;
    pub use unicode_normalization::is_nfc as is_composed;

    use crate::{Error, Result};

    /// The text, the name of its encoding, and whether any bytes did not fit that.
    pub fn decode<'b>(bytes: &'b [u8], label: Option<&str>) -> Result<(Cow<'b, str>, &'static str, bool)> {
        let label = label.unwrap_or("utf-8");
        let chosen = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            let fix = "Use a name such as utf-8, windows-1252, macintosh, utf-16le or shift_jis.";
            Error::invalid(format!("'{label}' is not an encoding."), fix)
        })?;
        let (text, encoding, malformed) = chosen.decode(bytes);
        Ok((text, encoding.name(), malformed))
    }

    pub fn composed(text: &str) -> impl Iterator<Item = char> {
        text.nfc()
    }

    /// With variants of a letter, such as its wide or raised form, made the same.
    pub fn folded(letters: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
        letters.nfkc()
    }

    #[test]
    fn the_tables_have_no_effect_on_plain_text() {
        let letters: Vec<char> =
            ('\0'..=char::MAX).filter(|&letter| super::is_plain_letter(letter)).collect();
        for &first in &letters {
            let pairs: String = letters.iter().flat_map(|&second| [first, second]).collect();
            assert!(is_composed(&pairs));
            // The micro sign becomes Greek mu, which is not plain, so no two plain labels become alike.
            assert_eq!(folded(pairs.chars()).collect::<String>(), pairs.replace('µ', "μ"));
        }
    }
}

#[cfg(not(feature = "any-text"))]
mod plain_text {
    use std::borrow::Cow;

    use crate::{Error, Result};

    pub fn decode<'b>(bytes: &'b [u8], label: Option<&str>) -> Result<(Cow<'b, str>, &'static str, bool)> {
        let text = super::plain(bytes).filter(|_| label.is_none()).ok_or_else(|| {
            Error::invalid(
                "This build reads only Latin letters in UTF-8.",
                "Use one with the feature any-text.",
            )
        })?;
        Ok((text.strip_prefix('\u{feff}').unwrap_or(text).into(), "UTF-8", false))
    }

    pub fn is_composed(_: &str) -> bool {
        true
    }

    pub fn composed(text: &str) -> impl Iterator<Item = char> {
        text.chars()
    }

    pub fn folded(letters: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
        letters
    }
}
