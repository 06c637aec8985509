//! One number, as it is written in any convention.

/// The most digits that a double holds exactly.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
/// Marks that can only group thousands.
const GROUPING: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub fn of(symbol: char) -> Self {
        if symbol == ',' { Self::Comma } else { Self::Point }
    }

    pub fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    pub fn symbol(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// The same in every convention: `12`, `1 200`, `5e-3`.
    Whole,
    /// Makes sense only with this decimal mark: `0.125`, `1,200.5`, `1,200,000`.
    Sure(Mark),
    /// Has an exponent and this decimal mark, which says little about the file's other numbers.
    Scientific(Mark),
    /// A decimal, unless its mark groups thousands: `1.250`, `12,500`.
    Unsure(Mark),
    /// Digits that would not survive as a number: `007`, or a long barcode.
    Code,
}

impl Form {
    pub fn proves(self, mark: Mark) -> bool {
        self == Self::Sure(mark) || self == Self::Scientific(mark)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Numeral {
    /// An unsure mark is taken as the decimal one.
    pub value: f64,
    pub form: Form,
    /// Has grouped thousands or a typographic minus.
    pub is_typeset: bool,
}

impl Numeral {
    #[inline]
    pub fn parse(cell: &str) -> Option<Self> {
        let bytes = cell.as_bytes();
        let negative = bytes.first() == Some(&b'-');
        let body = &bytes[usize::from(negative)..];
        // Most cells are a few digits and at most one mark, whose value one division gives exactly.
        let (mut digits, mut mark_at) = (0_i64, None);
        if body.len() > EXACT_DIGITS {
            return Self::parse_in_full(cell);
        }
        for (at, &byte) in body.iter().enumerate() {
            match byte {
                b'0'..=b'9' => digits = 10 * digits + i64::from(byte - b'0'),
                b'.' | b',' if mark_at.is_none() => mark_at = Some(at),
                _ => return Self::parse_in_full(cell),
            }
        }
        if body.len() == usize::from(mark_at.is_some()) {
            return None;
        }
        let size = mark_at.map_or(digits as f64, |at| digits as f64 / POWERS_OF_TEN[body.len() - at - 1]);
        Some(Self {
            value: if negative { -size } else { size },
            form: form(body, mark_at),
            is_typeset: false,
        })
    }

    #[inline(never)]
    fn parse_in_full(cell: &str) -> Option<Self> {
        if !cell.starts_with(|first| matches!(first, '0'..='9' | '-' | '+' | '.' | ',' | '−' | '–')) {
            return None;
        }
        if let Some(value) = finite(cell) {
            let body = cell.trim_start_matches(['-', '+']).as_bytes();
            let mark_at = body.iter().position(|&byte| byte == b'.');
            let form = match (body.iter().any(u8::is_ascii_alphabetic), mark_at) {
                (true, Some(_)) => Form::Scientific(Mark::Point),
                (true, None) => Form::Whole,
                (false, _) => form(body, mark_at),
            };
            return Some(Self { value, form, is_typeset: false });
        }
        if cell.contains(['−', '–']) {
            return Some(Self { is_typeset: true, ..Self::parse(&cell.replace(['−', '–'], "-"))? });
        }
        if cell.contains(',') && finite(&cell.replace(',', ".")).is_some() {
            let numeral = Self::parse(&cell.replace(',', "."))?;
            let form = match numeral.form {
                Form::Scientific(_) => Form::Scientific(Mark::Comma),
                Form::Unsure(_) => Form::Unsure(Mark::Comma),
                _ => Form::Sure(Mark::Comma),
            };
            return Some(Self { form, ..numeral });
        }
        [Mark::Point, Mark::Comma].into_iter().find_map(|mark| Self::parse_grouped(cell, mark))
    }

    fn parse_grouped(cell: &str, decimal: Mark) -> Option<Self> {
        let (whole, fraction) = cell.split_once(decimal.symbol()).unwrap_or((cell, ""));
        let separator =
            whole.chars().find(|letter| GROUPING.contains(letter) || *letter == decimal.other().symbol())?;
        let mut groups = whole.strip_prefix(['-', '+']).unwrap_or(whole).split(separator);
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let first = groups.next()?;
        let is_grouped = leads_thousands(first.as_bytes())
            && is_digits(first)
            && groups.all(|group| group.len() == 3 && is_digits(group))
            && is_digits(fraction);
        let value = finite(&format!("{}.{fraction}", whole.replace(separator, ""))).filter(|_| is_grouped)?;
        let form = if cell.contains(['.', ',']) { Form::Sure(decimal) } else { Form::Whole };
        Some(Self { value, form, is_typeset: true })
    }
}

fn finite(text: &str) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite())
}

/// The form of unsigned digits with at most one mark.
#[inline]
fn form(body: &[u8], mark_at: Option<usize>) -> Form {
    let Some(at) = mark_at else {
        let is_code = body.len() > EXACT_DIGITS || matches!(body, [b'0', _, ..]);
        return if is_code { Form::Code } else { Form::Whole };
    };
    let mark = if body[at] == b'.' { Mark::Point } else { Mark::Comma };
    if body.len() - at == 4 && leads_thousands(&body[..at]) { Form::Unsure(mark) } else { Form::Sure(mark) }
}

fn leads_thousands(digits: &[u8]) -> bool {
    (1..=3).contains(&digits.len()) && digits[0] != b'0'
}
