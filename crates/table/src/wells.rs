//! The names of a plate's wells.

/// Rows and columns of the plates from 6 to 1536 wells.
pub const PLATE_FORMATS: [(usize, usize); 7] = [(2, 3), (3, 4), (4, 6), (6, 8), (8, 12), (16, 24), (32, 48)];

/// `A` to `Z`, then `AA` to `AF` on a plate of 1536 wells. Rows are counted from zero.
pub fn row_name(row: usize) -> String {
    let letter = char::from(b'A' + (row % 26) as u8);
    if row < 26 { letter.into() } else { format!("A{letter}") }
}

/// The one spelling of a well, if the label is one.
///
/// ```
/// use yates_table::well_name;
/// assert_eq!([well_name("a01"), well_name("AF48"), well_name("S100")], [Some("A1".into()), Some("AF48".into()), None]);
/// ```
pub fn well_name(label: &str) -> Option<String> {
    let row = label.trim_end_matches(|letter: char| letter.is_ascii_digit()).to_ascii_uppercase();
    let column: u8 = label[row.len()..].parse().ok()?;
    let is_row = matches!(row.as_bytes(), [b'A'..=b'Z'] | [b'A', b'A'..=b'F']);
    (is_row && (1..=48).contains(&column)).then(|| format!("{row}{column}"))
}
