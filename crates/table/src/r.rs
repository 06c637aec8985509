//! Quoting for R code, so that a user's text is never run.

/// The words that R's parser keeps for itself.
const RESERVED: &str = "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA \
    NA_integer_ NA_real_ NA_character_ NA_complex_";

/// A string literal.
///
/// ```
/// assert_eq!(yates_table::r::string("5\" \\ µm\n"), r#""5\" \\ µm\n""#);
/// ```
pub fn string(text: &str) -> String {
    quoted(text, '"')
}

/// A name as it is written in a formula or after `$`.
///
/// ```
/// use yates_table::r::name;
/// assert_eq!([name("Solar.R"), name("Girth (in)"), name("if")], ["Solar.R", "`Girth (in)`", "`if`"]);
/// ```
pub fn name(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._".contains(letter))
        && !RESERVED.split(' ').any(|word| word == text);
    if is_plain { text.into() } else { quoted(text, '`') }
}

/// `c("a", "b")`.
pub fn strings<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    format!("c({})", texts.into_iter().map(|text| string(text.as_ref())).collect::<Vec<_>>().join(", "))
}

/// A number that reads back as it is, or `NA`.
pub fn number(value: f64) -> String {
    if value.is_nan() { "NA".into() } else { crate::number_label(value) }
}

/// `c(1, 4:9)`, from numbers in ascending order.
pub fn indices(numbers: &[usize]) -> String {
    let span = |run: &[usize]| match run {
        [first, .., last] => format!("{first}:{last}"),
        _ => run[0].to_string(),
    };
    format!("c({})", numbers.chunk_by(|a, b| a + 1 == *b).map(span).collect::<Vec<_>>().join(", "))
}

fn quoted(text: &str, quote: char) -> String {
    let mut code = String::from(quote);
    for letter in text.chars() {
        // These could hide code from its reader, by breaking or reversing the line.
        let is_hidden =
            letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match letter {
            // R's strings cannot hold it.
            '\0' => {}
            '\n' | '\r' | '\t' | '\\' => code.extend(letter.escape_default()),
            _ if letter == quote => code.extend(['\\', quote]),
            _ if is_hidden && quote == '"' => code.extend(letter.escape_unicode()),
            // Between backquotes R takes escaped bytes, but no `\u`.
            _ if is_hidden => code.extend(letter.to_string().bytes().map(|byte| format!("\\x{byte:02x}"))),
            _ => code.push(letter),
        }
    }
    code.push(quote);
    code
}
