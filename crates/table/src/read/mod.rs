//! Reading delimited text into a table.
//!
//! The first lines decide the delimiter and the header. One pass then sorts the rows into columns, and
//! each column is typed once all its cells are known.

mod body;
mod cells;
mod column;
mod delimiter;
mod header;
mod labels;
mod layout;
mod names;
mod numbers;
mod numeral;
mod r_code;
mod source;
mod split;
mod totals;

pub use layout::{Layout, SkipReason, Skipped};
pub use source::{MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS};

use self::{body::Body, header::Header, source::Source};
use crate::{Result, Table};

#[derive(Clone, Debug)]
pub struct Loaded {
    pub table: Table,
    pub layout: Layout,
    /// What was set aside or decided. Notes name lines and columns, and never quote the user's cells.
    pub notes: Vec<String>,
}

/// Reads a CSV file, a TSV file or cells pasted from a spreadsheet.
///
/// ```
/// let loaded = yates_table::read(b"Assay 12\nwell;signal\nA1;0,435\nA2;1,286\n")?;
/// assert_eq!(loaded.table.column("signal")?.numbers()?, [0.435, 1.286]);
/// assert_eq!(loaded.layout.header_line, 2);
/// # Ok::<(), yates_table::Error>(())
/// ```
///
/// # Errors
/// [`crate::Error::BadFile`] if the file is no table or could be read in two ways, and
/// [`crate::Error::TooLarge`] if it is over a limit.
pub fn read(bytes: &[u8]) -> Result<Loaded> {
    let (text, encoding) = source::decode(bytes)?;
    let source = Source { text: &text, delimiter: delimiter::choose(&text)? };
    let header = Header::find(source)?;
    let loaded = load(source, &header, encoding, None)?;
    // Some totals show only in their arithmetic. They may have changed a column's type, so start again.
    match totals::closing_row(&loaded, source)? {
        Some(row) => load(source, &header, encoding, Some(row)),
        None => Ok(loaded),
    }
}

fn load(
    source: Source,
    header: &Header,
    encoding: Option<&'static str>,
    totals: Option<usize>,
) -> Result<Loaded> {
    let Body { columns, mut layout, .. } = Body::read(source, header, totals)?;
    layout.encoding = encoding;
    let mut notes = layout.notes_on_lines();
    notes.extend(header.notes.iter().cloned());
    let table = column::finish_all(columns, header, source, &mut layout, &mut notes)?;
    Ok(Loaded { table, layout, notes })
}
