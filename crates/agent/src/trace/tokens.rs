//! Text as words, numbers and marks.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Word,
    Number(Numeral),
    Mark,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Numeral {
    pub value: f64,
    /// The worth of its last digit.
    pub step: f64,
    pub has_sign: bool,
    pub is_percent: bool,
    /// Such as "twelve".
    pub is_spelt: bool,
}

#[derive(Clone, Debug)]
pub struct Piece {
    pub token: Token,
    /// In lower case, except for a single letter. Every dash is `-`.
    pub text: String,
    pub span: Range<usize>,
}

impl Piece {
    pub fn number(&self) -> Option<Numeral> {
        if let Token::Number(numeral) = self.token { Some(numeral) } else { None }
    }

    /// Whether it is one of these, which spaces separate. One that ends in `*` may have any ending.
    pub fn is(&self, words: &str) -> bool {
        words.split(' ').any(|word| match word.strip_suffix('*') {
            Some(start) => self.text.starts_with(start),
            None => self.text.eq_ignore_ascii_case(word),
        })
    }
}

const SPELT: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
                     sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety";
const DASHES: [char; 5] = ['-', '−', '–', '‑', '‐'];
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";

pub fn words(text: &str) -> Vec<Piece> {
    pieces(text, 0..text.len())
}

/// The pieces of `text[within]`. Markdown's marks of emphasis are left out.
pub fn pieces(text: &str, within: Range<usize>) -> Vec<Piece> {
    let (mut pieces, mut at) = (Vec::<Piece>::new(), within.start);
    while let Some(letter) = text[at..within.end].chars().next() {
        let rest = &text[at..within.end];
        let is_attached = pieces.last().is_some_and(|last| {
            text[last.span.end..at].chars().all(|it| it == '*')
                && (last.token != Token::Mark || last.is(") ]"))
        });
        // In F(1,220) the comma separates two numbers.
        let in_test = matches!(&pieces[..], [.., name, open] if name.is("F") && open.is("("));
        let (token, length) = match numeral(rest, !in_test).filter(|it| !is_attached || !it.0.has_sign) {
            Some((_, length)) if is_name_ending(&rest[length..]) => {
                (Token::Word, length + word_length(&rest[length..]))
            }
            Some((numeral, length)) => (Token::Number(numeral), length),
            None if rest.starts_with("http://") || rest.starts_with("https://") => {
                (Token::Word, rest.find(|it: char| it.is_whitespace() || it == ')').unwrap_or(rest.len()))
            }
            None if letter.is_alphabetic() => spelt(rest).unwrap_or((Token::Word, word_length(rest))),
            None => (Token::Mark, letter.len_utf8()),
        };
        let written = &rest[..length];
        if token != Token::Mark || !(letter.is_whitespace() || "*_`\\\"“”$".contains(letter)) {
            let text = match () {
                () if token == Token::Mark && DASHES.contains(&letter) => "-".into(),
                () if written.chars().count() == 1 => written.into(),
                () => written.to_lowercase(),
            };
            pieces.push(Piece { token, text, span: at..at + length });
        }
        at += length;
    }
    pieces
}

/// Digits belong to a word that they are joined to, as in IL-6, EC50 and r1.2.
fn word_length(text: &str) -> usize {
    let mut letters = text.char_indices().peekable();
    let mut after_digit = false;
    while let Some((at, letter)) = letters.next() {
        let before_digit = letters.peek().is_some_and(|(_, next)| next.is_ascii_digit());
        let joins = before_digit && (matches!(letter, '-' | '‑' | '_' | '^') || letter == '.' && after_digit);
        if !letter.is_alphanumeric() && !joins {
            return at;
        }
        after_digit = letter.is_ascii_digit();
    }
    text.len()
}

/// As in 2nd, 4PL and 3T3, but not 10mg.
fn is_name_ending(after: &str) -> bool {
    let ending = &after[..if after.starts_with(char::is_alphabetic) { word_length(after) } else { 0 }];
    let is_code = ending.starts_with(|it: char| it.is_ascii_uppercase())
        && ending.contains(|it: char| it.is_ascii_digit());
    is_code || ["st", "nd", "rd", "th", "PL", "D"].contains(&ending)
}

fn spelt(text: &str) -> Option<(Token, usize)> {
    let value = |text: &str| {
        let length = word_length(text);
        let place = SPELT.split(' ').position(|word| word.eq_ignore_ascii_case(&text[..length]))?;
        Some((if place > 20 { 10 * (place - 18) } else { place }, length))
    };
    let (tens, length) = value(text)?;
    let units = text[length..].strip_prefix('-').and_then(value).filter(|units| tens >= 20 && units.0 < 10);
    let (value, length) = units.map_or((tens, length), |(units, more)| (tens + units, length + 1 + more));
    let numeral =
        Numeral { value: value as f64, step: 1.0, has_sign: false, is_percent: false, is_spelt: true };
    Some((Token::Number(numeral), length))
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// The number at the start of `text`, and its length.
fn numeral(text: &str, may_group: bool) -> Option<(Numeral, usize)> {
    let unsigned = text.strip_prefix(DASHES).or(text.strip_prefix('+')).unwrap_or(text);
    let (whole, mut rest) = unsigned.split_at(digits(unsigned));
    let mut plain = whole.to_owned();
    let is_grouped = may_group && (1..=3).contains(&whole.len()) && whole != "0";
    while let Some(group) =
        rest.strip_prefix([',', '\u{2009}', '\u{202f}']).filter(|it| is_grouped && digits(it) == 3)
    {
        plain += &group[..3];
        rest = &group[3..];
    }
    let decimals = rest.strip_prefix('.').map_or(0, digits);
    if decimals > 0 {
        plain += &rest[..=decimals];
        rest = &rest[decimals + 1..];
    }
    let in_words = [(3, " thousand"), (6, " million"), (9, " billion")]
        .map(|(power, word)| Some((power, rest.strip_prefix(word)?)));
    let (power, rest) = power_of_ten(rest).or(in_words.into_iter().flatten().next()).unwrap_or((0, rest));
    let size = format!("{plain}e{power}").parse::<f64>().ok().filter(|size| size.is_finite())?;
    let after_percent = rest.trim_start_matches([' ', '\u{a0}', '\u{202f}']).strip_prefix('%');
    let numeral = Numeral {
        value: if text.starts_with(DASHES) { -size } else { size },
        step: 10f64.powi(power.saturating_sub(decimals as i32)),
        has_sign: unsigned.len() < text.len(),
        is_percent: after_percent.is_some() || rest.starts_with(" percent") || rest.starts_with(" per cent"),
        is_spelt: false,
    };
    Some((numeral, text.len() - after_percent.unwrap_or(rest).len()))
}

/// Reads `e-9`, `× 10^-9` or `× 10⁻⁹`, and returns what follows.
fn power_of_ten(text: &str) -> Option<(i32, &str)> {
    let times_ten = || text.trim_start().strip_prefix(['×', 'x', '·'])?.trim_start().strip_prefix("10");
    let is_raised = |letter: char| letter == '⁻' || RAISED.contains(letter);
    let written = text.strip_prefix(['e', 'E']).or_else(|| times_ten()?.strip_prefix('^'));
    let written = written.or_else(|| times_ten().filter(|it| it.starts_with(is_raised)))?;
    let negative = written.strip_prefix(DASHES).or(written.strip_prefix('⁻'));
    let unsigned = negative.or(written.strip_prefix('+')).unwrap_or(written);
    let digit =
        |letter: char| letter.to_digit(10).or(RAISED.chars().position(|it| it == letter).map(|it| it as u32));
    let rest = unsigned.trim_start_matches(|letter| digit(letter).is_some());
    let figures = unsigned[..unsigned.len() - rest.len()].chars().filter_map(digit);
    let size = figures.reduce(|size, next| (10 * size + next).min(9999))? as i32;
    Some((if negative.is_some() { -size } else { size }, rest))
}
