//! Numbers rounded as a journal would print them.

/// Three significant digits, but never fewer than the whole part has.
///
/// ```
/// use yates_protocol::format::number;
/// assert_eq!([number(3.597), number(1764.05), number(2.4e-9)], ["3.60", "1764", "2.40e-9"]);
/// ```
pub fn number(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e7 {
        return format!("{}", value + 0.0);
    }
    to_place(value, leading_place(value, 3) - 2)
}

/// A value to the place of the second digit of its uncertainty, such as an interval's half-width.
///
/// ```
/// use yates_protocol::format::measured;
/// assert_eq!([measured(3.337, 0.174), measured(1527.52, 49.8)], ["3.34", "1528"]);
/// ```
pub fn measured(value: f64, uncertainty: f64) -> String {
    // Below this the uncertainty is rounding error.
    if uncertainty.is_finite() && uncertainty > 1e-13 * value.abs() {
        to_place(value, leading_place(uncertainty, 2) - 1)
    } else {
        number(value)
    }
}

/// The power of ten of the first digit, once rounded to so many `digits`.
fn leading_place(value: f64, digits: usize) -> i32 {
    let text = format!("{:.*e}", digits - 1, value);
    text.rsplit('e').next().and_then(|exponent| exponent.parse().ok()).unwrap_or(0)
}

fn to_place(value: f64, place: i32) -> String {
    if value.abs() < 0.5 * 10f64.powi(place) {
        return if (-6..0).contains(&place) { format!("{:.*}", -place as usize, 0.0) } else { "0".into() };
    }
    let first = leading_place(value, 3);
    if first < -4 || (first >= 7 && place > 0) {
        format!("{:.*e}", (first - place).max(0) as usize, value)
    } else {
        format!("{:.*}", (-place).max(0) as usize, value)
    }
}

/// Two significant digits, with more where rounding would carry the value onto 0.05.
///
/// ```
/// use yates_protocol::format::p_value;
/// assert_eq!([p_value(0.2724), p_value(0.04987), p_value(1e-9)], ["0.27", "0.0499", "<0.0001"]);
/// ```
pub fn p_value(p: f64) -> String {
    match p {
        _ if p < 1e-4 => "<0.0001".into(),
        _ if p > 0.99 => ">0.99".into(),
        _ if (p - 0.05).abs() < 5e-4 => format!("{p:.4}"),
        _ => to_place(p, leading_place(p, 2) - 1),
    }
}

/// `p = 0.27` or `p < 0.0001`, for a sentence.
pub fn p_clause(p: f64) -> String {
    let text = p_value(p);
    match text.split_at(1) {
        (sign @ ("<" | ">"), bound) => format!("p {sign} {bound}"),
        _ => format!("p = {text}"),
    }
}

/// Degrees of freedom, to one decimal unless they are whole or many.
pub fn df(df: f64) -> String {
    if df >= 100.0 || (df - df.round()).abs() < 0.05 { format!("{df:.0}") } else { format!("{df:.1}") }
}

/// A count with thousands separators.
///
/// ```
/// assert_eq!(yates_protocol::format::count(1_728_000), "1,728,000");
/// ```
pub fn count(count: usize) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", self::count(thousands), count % 1000),
    }
}

/// `1 row` or `1,728 rows`.
pub fn counted(how_many: usize, noun: &str) -> String {
    format!("{} {}", count(how_many), if how_many == 1 { noun.into() } else { plural(noun) })
}

/// Of the nouns that name a lab's units.
///
/// ```
/// use yates_protocol::format::plural;
/// assert_eq!(["mouse", "batch", "colony", "day", "cells"].map(plural), ["mice", "batches", "colonies", "days", "cells"]);
/// ```
pub fn plural(noun: &str) -> String {
    const ENDINGS: &str = "ouse:ice mice:mice fish:fish sheep:sheep leaf:leaves calf:calves shelf:shelves larva:larvae person:people \
                           child:children ch:ches sh:shes ss:sses us:uses x:xes s:s ay:ays ey:eys oy:oys y:ies";
    let mut endings = ENDINGS.split(' ').filter_map(|pair| pair.split_once(':'));
    let changed = endings.find_map(|(one, many)| Some(format!("{}{many}", noun.strip_suffix(one)?)));
    changed.filter(|_| !noun.ends_with("house")).unwrap_or_else(|| format!("{noun}s"))
}

pub fn capitalised(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A share of one as a whole percentage.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// `a`, `a and b`, or `a, b and c`.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}
