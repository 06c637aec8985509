use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};
use yates_protocol::{Category, Cell, TableView, ToolError};

use crate::read::{SHEET_COLUMNS, SHEET_ROWS};

const LONGEST_SHEET_NAME: usize = 31;

/// A workbook with a sheet for each table. Numbers keep every digit, and text is never a formula.
///
/// # Errors
/// If a table, or a text in it, is larger than a sheet allows.
pub fn write(tables: &[TableView]) -> Result<Vec<u8>, ToolError> {
    let too_large =
        |cause: String| ToolError::new(Category::LimitExceeded, cause, "Export the table as CSV.");
    if tables.iter().any(|table| table.rows.len() >= SHEET_ROWS || table.columns.len() > SHEET_COLUMNS) {
        return Err(too_large(format!("A sheet holds {SHEET_ROWS} rows and {SHEET_COLUMNS} columns.")));
    }
    workbook(tables).map_err(|problem| too_large(format!("The workbook cannot be written: {problem}")))
}

fn workbook(tables: &[TableView]) -> Result<Vec<u8>, XlsxError> {
    let (mut workbook, mut taken) = (Workbook::new(), Vec::new());
    for table in tables {
        let name = sheet_name(&table.title, &taken);
        fill(workbook.add_worksheet().set_name(&name)?, table)?;
        taken.push(name.to_lowercase());
    }
    workbook.save_to_buffer()
}

fn fill(sheet: &mut Worksheet, table: &TableView) -> Result<(), XlsxError> {
    // As text, `007` and `SEPT2` also survive being edited.
    let text = Format::new().set_num_format("@");
    let heading = text.clone().set_bold();
    for (name, column) in table.columns.iter().zip(0..) {
        sheet.write_string_with_format(0, column, name, &heading)?;
    }
    for (cells, row) in table.rows.iter().zip(1..) {
        for (cell, column) in cells.iter().zip(0..) {
            match *cell {
                Cell::Empty => continue,
                Cell::Text(ref words) => sheet.write_string_with_format(row, column, words, &text)?,
                Cell::Count(count) => sheet.write_number(row, column, count as f64)?,
                Cell::Number(value) | Cell::Measured(value, _) | Cell::Df(value) | Cell::PValue(value) => {
                    sheet.write_number(row, column, value)?
                }
            };
        }
    }
    sheet.set_freeze_panes(1, 0)?.autofit();
    if let Some(note) = &table.note {
        sheet.write_string_with_format(table.rows.len() as u32 + 2, 0, note, &text)?;
    }
    Ok(())
}

/// The title, as far as Excel's rules for a name allow.
fn sheet_name(title: &str, taken: &[String]) -> String {
    let plain = title.replace(|letter: char| letter.is_control() || "[]:*?/\\'".contains(letter), " ");
    let stem = if plain.trim().is_empty() { "Table" } else { plain.trim() };
    let numbered = |number: usize| {
        let suffix = if number == 1 { String::new() } else { format!(" {number}") };
        stem.chars().take(LONGEST_SHEET_NAME - suffix.len()).collect::<String>() + &suffix
    };
    let is_free =
        |name: &String| !taken.contains(&name.to_lowercase()) && !name.eq_ignore_ascii_case("history");
    (1..).map(numbered).find(is_free).unwrap_or_default()
}
