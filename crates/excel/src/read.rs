use std::{
    fmt::Display,
    io::{self, Cursor, Read},
    iter::repeat_n,
};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use yates_protocol::{Category, ToolError};

/// The limit on a workbook's parts once unpacked, and on the text made from a sheet.
pub const MAX_UNPACKED_BYTES: usize = 500_000_000;
pub(crate) const SHEET_ROWS: usize = 1_048_576;
pub(crate) const SHEET_COLUMNS: usize = 16_384;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// Load `text` with the import option `sheet` set to `name`.
#[derive(Clone, Debug, PartialEq)]
pub struct Sheet {
    pub name: String,
    /// A line for each row from the first, with tabs between its cells.
    pub text: String,
}

/// The visible sheets that hold any cell.
///
/// # Errors
/// If this is no workbook, or too large a one.
pub fn sheet_names(bytes: &[u8]) -> Result<Vec<String>, ToolError> {
    Ok(filled_sheets(&mut open(bytes)?)?.into_iter().map(|(name, _)| name).collect())
}

/// The sheet of that name, or else the only one that holds more than a single column of notes.
///
/// # Errors
/// As [`sheet_names`], and if it is not clear which sheet is meant.
pub fn read_sheet(bytes: &[u8], name: Option<&str>) -> Result<Sheet, ToolError> {
    let mut workbook = open(bytes)?;
    let choices = if name.is_some() { workbook.sheet_names() } else { likely_sheets(&mut workbook)? };
    let chosen = match (name, choices.as_slice()) {
        (Some(name), _) => choices.iter().find(|own| own.to_lowercase() == name.to_lowercase()),
        (None, [only]) => Some(only),
        (None, []) => {
            return Err(ToolError::new(Category::BadFile, "The workbook is empty.", "Choose another file."));
        }
        (None, _) => None,
    };
    let Some(chosen) = chosen.cloned() else {
        let cause = name
            .map_or("The workbook has several sheets.".into(), |name| format!("There is no sheet '{name}'."));
        let fix = format!("Set the import option 'sheet' to one of: {}.", choices.join(", "));
        return Err(
            ToolError::new(Category::InvalidArgument, cause, fix).matching(name.unwrap_or("sheet"), choices)
        );
    };
    Ok(Sheet { text: text_of(&mut workbook, &chosen)?, name: chosen })
}

fn open(bytes: &[u8]) -> Result<Workbook<'_>, ToolError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut declared = 0_u64;
    for index in 0..archive.len() {
        declared = declared.saturating_add(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    if declared > MAX_UNPACKED_BYTES as u64 {
        return Err(too_large());
    }
    // The declared sizes could be false, so each part is measured, without being kept.
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let size = part.size();
        if io::copy(&mut part.take(size + 1), &mut io::sink()).map_err(damaged)? > size {
            return Err(damaged("a part is larger than it says"));
        }
    }
    Xlsx::new(Cursor::new(bytes)).map_err(damaged)
}

fn likely_sheets(workbook: &mut Workbook) -> Result<Vec<String>, ToolError> {
    let sheets = filled_sheets(workbook)?;
    let has_table = sheets.iter().any(|&(_, is_table)| is_table);
    Ok(sheets.into_iter().filter(|&(_, is_table)| is_table == has_table).map(|(name, _)| name).collect())
}

/// Each with whether it could be a table: it has a number, or a second column.
fn filled_sheets(workbook: &mut Workbook) -> Result<Vec<(String, bool)>, ToolError> {
    let mut sheets = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet || sheet.visible != SheetVisible::Visible {
            continue;
        }
        let mut cells = workbook.worksheet_cells_reader(&sheet.name).map_err(damaged)?;
        let (mut first_column, mut is_table) = (None, false);
        while !is_table && let Some(cell) = cells.next_cell().map_err(damaged)? {
            let (text, column) = (cell_text(cell.get_value()), cell.get_position().1);
            is_table = !text.is_empty()
                && (*first_column.get_or_insert(column) != column || text.parse::<f64>().is_ok());
        }
        sheets.extend(first_column.map(|_| (sheet.name, is_table)));
    }
    Ok(sheets)
}

/// Cells are streamed, since one cell in a far corner would make a dense range enormous.
fn text_of(workbook: &mut Workbook, name: &str) -> Result<String, ToolError> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    // Each line, and the column of its last cell.
    let mut lines: Vec<(String, usize)> = Vec::new();
    let (mut last, mut bytes) = (None, 0);
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let (row, column) = (cell.get_position().0 as usize, cell.get_position().1 as usize);
        let text = cell_text(cell.get_value());
        if text.is_empty() {
            continue;
        }
        if row >= SHEET_ROWS || column >= SHEET_COLUMNS || last >= Some((row, column)) {
            return Err(damaged("its cells are out of place"));
        }
        last = Some((row, column));
        lines.resize(row + 1, Default::default());
        let (line, reached) = &mut lines[row];
        bytes += text.len() + column - *reached;
        if bytes > MAX_UNPACKED_BYTES {
            return Err(too_large());
        }
        line.extend(repeat_n('\t', column - *reached));
        line.push_str(&text);
        *reached = column;
    }
    let widest = lines.iter().map(|&(_, reached)| reached).max().unwrap_or(0);
    if lines.len() as u64 * widest as u64 > MAX_UNPACKED_BYTES as u64 {
        return Err(too_large());
    }
    let mut text = String::with_capacity(bytes + lines.len());
    for (line, reached) in lines {
        // A row with nothing in it is a blank line, and no row of missing values.
        text.push_str(&line);
        text.extend(repeat_n('\t', if line.is_empty() { 0 } else { widest - reached }));
        text.push('\n');
    }
    Ok(text)
}

fn cell_text(cell: &DataRef) -> String {
    match cell {
        DataRef::Empty => String::new(),
        DataRef::Int(whole) => whole.to_string(),
        // Sixteen digits in a row would be taken for a barcode.
        DataRef::Float(number) if *number != 0.0 && !(1e-5..1e15).contains(&number.abs()) => {
            format!("{number:e}")
        }
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => if *truth { "TRUE" } else { "FALSE" }.into(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(moment) => moment_text(moment),
        DataRef::SharedString(text) => one_cell(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => one_cell(text),
    }
}

/// A date, a time or both as ISO 8601 writes them, to the second. A duration may have over 24 hours.
fn moment_text(moment: &ExcelDateTime) -> String {
    const LAST_DAY: f64 = 2_958_465.0;
    let days = moment.as_f64();
    if !(0.0..LAST_DAY).contains(&days) {
        return days.to_string();
    }
    let clock = |seconds: u64| format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if moment.is_duration() || days < 1.0 {
        return clock((days * 86_400.0).round() as u64);
    }
    let (year, month, day, hour, minute, second, millisecond) = moment.to_ymd_hms_milli();
    let seconds =
        3600 * u64::from(hour) + 60 * u64::from(minute) + u64::from(second) + u64::from(millisecond >= 500);
    let date = format!("{year:04}-{month:02}-{day:02}");
    if seconds == 0 { date } else { format!("{date} {}", clock(seconds)) }
}

/// Line breaks become spaces, so that a message's line number is the sheet's row number.
fn one_cell(text: &str) -> String {
    let parts: Vec<&str> = text.split(['\t', '\r', '\n']).filter(|part| !part.is_empty()).collect();
    let text = parts.join(" ");
    if text.contains('"') { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

fn damaged(problem: impl Display) -> ToolError {
    let fix = "Open it in a spreadsheet and save it again as .xlsx, with no password, or as \"CSV UTF-8\".";
    ToolError::new(Category::BadFile, "This is not an Excel workbook (.xlsx), or it is damaged.", fix)
        .quoting(&format!("Reading it stopped because {problem}."))
}

fn too_large() -> ToolError {
    ToolError::new(
        Category::LimitExceeded,
        format!("Unpacked, the workbook is over the limit of {} MB.", MAX_UNPACKED_BYTES / 1_000_000),
        "Save the one sheet that is needed as \"CSV UTF-8\".",
    )
}
