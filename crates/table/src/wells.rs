//! The names of a plate's wells.

/// `A` to `Z`, then `AA` to `AF` on a plate of 1536 wells. Rows are counted from zero.
pub(crate) fn row_name(row: usize) -> String {
    let letter = char::from(b'A' + (row % 26) as u8);
    if row < 26 { letter.into() } else { format!("A{letter}") }
}
