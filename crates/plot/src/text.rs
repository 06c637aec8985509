//! How much room text takes, without a font to ask.

pub const FONT_SIZE: f64 = 13.0;
pub const LINE: f64 = 16.0;

/// A little over the width in Arial or Helvetica.
pub fn width(text: &str) -> f64 {
    let ems = |character| match character {
        ' ' | '!' | '\'' | ',' | '.' | '/' | ':' | ';' | 'I' | '[' | ']' | 'f' | 'i' | 'j' | 'l' | 't' => {
            0.29
        }
        '(' | ')' | '-' | 'r' => 0.35,
        '%' | '@' | 'M' | 'W' | 'm' | 'w' => 1.02,
        '&' | 'A'..='Z' => 0.78,
        '\0'..='\u{7f}' | '−' | '×' | 'µ' | '⁰'..='⁻' | '¹' | '²' | '³' => 0.59,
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
