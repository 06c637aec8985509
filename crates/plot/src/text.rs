//! How much room text takes, without a font to ask.

pub const FONT_SIZE: f64 = 13.0;
pub const LINE: f64 = 16.0;

/// Enough for Arial, Helvetica, or the wider DejaVu Sans that stands in for them on Linux.
pub fn width(text: &str) -> f64 {
    let ems = |character| match character {
        ' ' | '\'' | ',' | '.' | '/' | ':' | ';' | 'I' | 'i' | 'j' | 'l' => 0.33,
        '!' | '(' | ')' | '-' | '[' | ']' | 'f' | 'r' | 't' => 0.41,
        '¹' | '²' | '³' | '⁰'..='⁹' => 0.45,
        '%' | '@' | 'M' | 'W' | 'm' => 1.02,
        '#' | '&' | '+' | '<'..='>' | 'w' | '−' | '×' => 0.84,
        'A'..='Z' => 0.78,
        '\0'..='\u{7f}' | 'µ' | '⁻' => 0.64,
        _ => 1.05,
    };
    FONT_SIZE * text.chars().map(ems).sum::<f64>()
}

pub fn widest<'a>(lines: impl IntoIterator<Item = &'a String>) -> f64 {
    lines.into_iter().map(|line| width(line)).fold(0.0, f64::max)
}

/// The pieces of `text` that a line may break after.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive([' ', '_', '/', ':'])
}

/// Lines no wider than `room`. A word is split only if it would not fit on a line of its own.
pub fn wrap(text: &str, room: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut append = |piece: &str| match lines.last_mut() {
        Some(line) if width(line) + width(piece.trim_end()) <= room => line.push_str(piece),
        _ => lines.push(piece.into()),
    };
    for word in words(text) {
        if width(word.trim_end()) <= room {
            append(word);
        } else {
            word.split_inclusive(|_| true).for_each(&mut append);
        }
    }
    lines.iter().map(|line| line.trim().to_owned()).collect()
}

pub fn height(lines: usize) -> f64 {
    lines as f64 * LINE
}
