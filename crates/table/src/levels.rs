//! The order and spelling of a factor's levels.

/// Names of an untreated group, in lower case and without punctuation. The earliest wins.
const CONTROLS: [&str; 12] = [
    "control",
    "ctrl",
    "vehicle",
    "placebo",
    "untreated",
    "mock",
    "sham",
    "saline",
    "pbs",
    "dmso",
    "wt",
    "wildtype",
];

/// More levels than this are identifiers that nobody lists, and their keys would double their memory.
const MOST_IN_NATURAL_ORDER: usize = 100_000;

/// The levels' indices in natural order, except that a control comes first.
pub(crate) fn standard_order(levels: &[String]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..levels.len()).collect();
    if levels.len() > MOST_IN_NATURAL_ORDER {
        order.sort_unstable_by_key(|&index| &levels[index]);
    } else {
        order.sort_by_cached_key(|&index| (natural_key(&levels[index]), &levels[index]));
    }
    let controls =
        order.iter().enumerate().filter_map(|(place, &index)| Some((control_rank(&levels[index])?, place)));
    if let Some((_, place)) = controls.min() {
        order[..=place].rotate_right(1);
    }
    order
}

/// Whether a level is named as an untreated group is.
pub fn is_control(level: &str) -> bool {
    control_rank(level).is_some()
}

fn control_rank(level: &str) -> Option<usize> {
    // A trailing sign is part of the name: `WT+` is not plain wild type.
    let bare = level.trim_end_matches('.');
    if bare.ends_with(['-', '_']) {
        return None;
    }
    let letters =
        || bare.bytes().filter(|byte| !b" _-.".contains(byte)).map(|byte| byte.to_ascii_lowercase());
    CONTROLS.iter().position(|control| letters().eq(control.bytes()))
}

/// Bytes that sort with case ignored and runs of digits by value: each run is led by its length.
pub(crate) fn natural_key(level: &str) -> Vec<u8> {
    let lower = level.to_lowercase();
    let mut key = Vec::with_capacity(lower.len() + 4);
    for run in lower.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            key.extend([b'0', digits.len().min(255) as u8]);
            key.extend(digits);
        } else {
            key.extend(run);
        }
    }
    key
}

/// A number in its shortest form that reads back exactly.
pub fn number_label(number: f64) -> String {
    if number == 0.0 || (1e-5..1e16).contains(&number.abs()) {
        format!("{}", number + 0.0)
    } else {
        format!("{number:e}")
    }
}
