//! Reading delimited text into a table.
//!
//! The first lines decide the delimiter and the header. One pass then sorts the rows into columns, and
//! each column is typed once all its cells are known.

mod body;
mod cells;
mod choices;
mod column;
mod delimiter;
mod groups;
mod header;
mod labels;
mod layout;
mod metadata;
mod names;
mod numbers;
mod numeral;
mod plates;
mod r_code;
mod r_input;
mod source;
mod split;
mod strays;
mod totals;
mod unicode;

pub use cells::is_missing as is_missing_text;
pub use layout::{Layout, SkipReason, Skipped};
pub use source::{MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_size};
pub use unicode::is_plain_text;
use yates_protocol::{
    ImportOptions,
    import::{Shape, Totals},
};

use self::{body::Body, header::Header, source::Source, totals::Found};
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
    read_with(bytes, &ImportOptions::default())
}

/// As [`read`], with the user's own choices.
///
/// # Errors
/// As [`read`], and if an option names something that the file lacks.
pub fn read_with(bytes: &[u8], given: &ImportOptions) -> Result<Loaded> {
    let options = choices::checked(given)?;
    let (text, encoding) = source::decode(bytes, options.encoding.as_deref())?;
    let mut loaded = read_text(&text, &options)?;
    let Loaded { table, layout, .. } = &mut loaded;
    choices::check_names(&options, table)?;
    layout.settle(given, encoding, unicode::has_byte_order_mark(bytes));
    loaded.notes.splice(..0, options.sheet.map(|sheet| format!("Read the sheet '{sheet}'.")));
    Ok(loaded)
}

fn read_text(whole: &str, options: &ImportOptions) -> Result<Loaded> {
    let text = choices::chosen_lines(whole, options);
    let delimiter = match options.delimiter {
        Some(chosen) => choices::delimiter_byte(chosen),
        None => delimiter::choose(&text)?,
    };
    let source = Source { text: &text, delimiter };
    let grids = plates::find(source, options)?;
    if !grids.is_empty() {
        return plates::load(source, grids, options);
    }
    if options.shape == Some(Shape::Groups) {
        return groups::load(source, options, whole);
    }
    let header = Header::find(source, options)?;
    let loaded = load(source, &header, whole, None)?;
    // Some totals show only in their arithmetic. They may have changed a column's type, so start again.
    match totals::find(&loaded).filter(|_| options.totals != Some(Totals::Keep)) {
        None => Ok(loaded),
        Some(Found::Closing(row)) => {
            drop(loaded);
            load(source, &header, whole, Some(row))
        }
        Some(Found::Subtotals(lines)) if options.totals == Some(Totals::Drop) => {
            let mut options = ImportOptions { totals: None, ..options.clone() };
            options.skip_lines.extend(lines);
            options.skip_lines.sort_unstable();
            drop(loaded);
            read_text(whole, &options)
        }
        Some(Found::Subtotals(lines)) => {
            let cause =
                format!("Line {} is a total or a mean of the rows above it, not an observation.", lines[0]);
            let fix = "Set the import option 'totals' to drop such rows or to keep them.";
            Err(source.fault(lines[0], cause, fix))
        }
    }
}

/// `whole` is the text before the options cut it.
fn load(source: Source, header: &Header, whole: &str, totals: Option<usize>) -> Result<Loaded> {
    let Body { columns, mut layout, .. } = Body::read(source, header, totals)?;
    if let Some(last) = header.options.last_line {
        let lines = source::lines(whole).count();
        if last < lines {
            layout.skip(last + 1..=lines, SkipReason::Chosen);
        }
    }
    let mut notes = layout.notes_on_lines();
    notes.extend(header.notes.iter().cloned());
    let table = column::finish_all(columns, header, source, &mut layout, &mut notes)?;
    Ok(Loaded { table, layout, notes })
}
