//! Cells from a spreadsheet, pasted into a run sheet. A paste that does not fit is refused whole.

use yates_protocol::{Cell, RunSheet, format::counted, run_sheet::number};

const RUN: &str = "run";
/// Fewer whole numbers than this could be run numbers by chance.
const FEWEST_KEYS: usize = 3;

/// What the columns of a paste are.
#[derive(Default)]
struct Columns {
    run: Option<usize>,
    /// Each with its place among the sheet's responses, or its settings.
    responses: Vec<(usize, usize)>,
    settings: Vec<(usize, usize)>,
}

/// Fills the sheet from the cell at `row` of `response` onwards, or by run if the text has the runs' numbers.
/// Says what was done.
///
/// # Errors
/// With the cause and the fix, and the sheet as it was.
pub fn into_sheet(sheet: &mut RunSheet, row: usize, response: usize, text: &str) -> Result<String, String> {
    let mut lines: Vec<Vec<&str>> =
        text.lines().map(|line| line.split('\t').map(str::trim).collect()).collect();
    let is_blank = |line: &Vec<&str>| line.iter().all(|cell| cell.is_empty());
    let columns = match named_columns(sheet, lines.first().map_or(&[], Vec::as_slice), response)? {
        Some(columns) => {
            lines.remove(0);
            columns
        }
        None => bare_columns(sheet, &lines, response)?,
    };
    let mut rows = Vec::new();
    if let Some(key) = columns.run {
        lines.retain(|line| !is_blank(line));
        for line in &lines {
            let run = at(line, key);
            let row = row_of(sheet, run).ok_or_else(|| format!("This sheet has no run “{run}”."))?;
            if rows.contains(&row) {
                return Err(format!("Run {run} is there twice. Keep one result for each run."));
            }
            let differs =
                |(from, to): &&(usize, usize)| !agrees(sheet.settings.rows[row].get(*to), at(line, *from));
            if let Some((_, setting)) = columns.settings.iter().find(differs) {
                return Err(format!(
                    "Run {run} has another {} than in this sheet. If that is what was run, load the sheet as a file.",
                    sheet.settings.columns[*setting]
                ));
            }
            rows.push(row);
        }
    } else {
        let room = sheet.runs.len() - row;
        if !lines.iter().skip(room).all(is_blank) {
            return Err(format!(
                "There are {}, and {} from here down. Start higher, or copy the column “run” too.",
                counted(lines.len(), "row"),
                counted(room, "run")
            ));
        }
        rows.extend((row..sheet.runs.len()).take(lines.len()));
    }
    for (line, &row) in lines.iter().zip(&rows) {
        for &(from, to) in &columns.responses {
            sheet.responses[to].cells[row].typed = Some(at(line, from).into());
        }
    }
    let how = match columns.run {
        Some(_) => "matched by their numbers".into(),
        None => format!("in order from run {}", sheet.runs[row]),
    };
    Ok(format!("Pasted {}, {how}.", counted(rows.len(), "run")))
}

fn at<'t>(line: &[&'t str], column: usize) -> &'t str {
    line.get(column).unwrap_or(&"")
}

fn row_of(sheet: &RunSheet, run: &str) -> Option<usize> {
    let run: u32 = run.parse().ok()?;
    sheet.runs.iter().position(|known| *known == run)
}

/// A spreadsheet copies numbers as it shows them, which may be rounded.
fn agrees(planned: Option<&Cell>, pasted: &str) -> bool {
    match planned.zip(number(pasted)) {
        Some((Cell::Number(planned) | Cell::Measured(planned, _), pasted)) => {
            (planned - pasted).abs() <= 0.01 * planned.abs()
        }
        _ => planned.is_some_and(|planned| pasted.ends_with(&planned.to_string())),
    }
}

/// `None` if the first line is no heading.
fn named_columns(sheet: &RunSheet, heading: &[&str], response: usize) -> Result<Option<Columns>, String> {
    let (mut columns, mut others) = (Columns::default(), Vec::new());
    for (from, name) in heading.iter().enumerate() {
        let is_named = |known: &String| known.eq_ignore_ascii_case(name);
        if name.eq_ignore_ascii_case(RUN) {
            columns.run = Some(from);
        } else if let Some(to) = sheet.responses.iter().position(|it| is_named(&it.name)) {
            columns.responses.push((from, to));
        } else if let Some(to) = sheet.settings.columns.iter().position(is_named) {
            columns.settings.push((from, to));
        } else if !["", "std_order", "yates_plan"].contains(name) {
            others.push(from);
        }
    }
    match (columns.run, columns.responses.is_empty(), others.as_slice()) {
        (None, true, _) => return Ok(None),
        (None, ..) if !columns.settings.is_empty() => {
            return Err("Rows with settings could be in any order. Copy the column “run” too.".into());
        }
        (_, false, _) => {}
        (_, true, [only]) => columns.responses.push((*only, response)),
        _ => return Err(format!("No column is headed “{}”.", sheet.responses[response].name)),
    }
    Ok(Some(columns))
}

fn bare_columns(sheet: &RunSheet, lines: &[Vec<&str>], response: usize) -> Result<Columns, String> {
    let (width, room) = (lines.iter().map(Vec::len).max().unwrap_or(0), sheet.responses.len() - response);
    let mut keys = Vec::new();
    let has_keys = width > 1
        && lines.iter().all(|line| {
            let row = row_of(sheet, at(line, 0)).filter(|row| !keys.contains(row));
            keys.extend(row);
            row.is_some()
        });
    let run = match has_keys {
        true if width == room + 1 => Some(0),
        _ if width <= room && !(has_keys && lines.len() >= FEWEST_KEYS) => None,
        _ => return Err(
            "It is not clear what each column is. Copy the headings too, with “run” over the runs' numbers."
                .into(),
        ),
    };
    let responses = (usize::from(run.is_some())..width).zip(response..).collect();
    Ok(Columns { run, responses, settings: Vec::new() })
}

#[cfg(test)]
mod tests {
    use yates_protocol::{
        TableView,
        run_sheet::{ResponseColumn, ResultCell},
    };

    use super::*;

    fn pasted(responses: &[&str], row: usize, text: &str) -> Result<Vec<String>, String> {
        let rows = [(1.0, 20.0), (2.0, 37.5), (3.0, 20.0)]
            .map(|(run, heat)| vec![Cell::Number(run), Cell::Number(heat)]);
        let column =
            |name: &&str| ResponseColumn { name: (*name).into(), cells: vec![ResultCell::default(); 3] };
        let mut sheet = RunSheet {
            settings: TableView::new("", &["run", "heat"], rows),
            runs: vec![1, 2, 3],
            first_new: 0,
            responses: responses.iter().map(column).collect(),
            offers: Vec::new(),
            simulated: false,
        };
        let before = sheet.clone();
        into_sheet(&mut sheet, row, 0, text).inspect_err(|_| assert_eq!(sheet, before))?;
        let texts =
            |column: &ResponseColumn| column.cells.iter().map(ResultCell::text).collect::<Vec<_>>().join("|");
        Ok(sheet.responses.iter().map(texts).collect())
    }

    #[test]
    fn a_column_fills_downwards_and_keeps_its_blanks() {
        assert_eq!(pasted(&["y"], 0, "5\r\n\r\nn/a\r\n").unwrap(), ["5||n/a"]);
        assert_eq!(pasted(&["y"], 1, "Y\n5\n6\n\n").unwrap(), ["|5|6"]);
        assert_eq!(pasted(&["y", "z"], 0, "5\t6\n7\t8").unwrap(), ["5|7|", "6|8|"]);
    }

    #[test]
    fn rows_with_run_numbers_go_to_their_runs() {
        assert_eq!(pasted(&["y"], 2, "3\t9\n1\t7").unwrap(), ["7||9"]);
        assert_eq!(pasted(&["y"], 0, "titre\tRun\theat\n8\t2\t37,5").unwrap(), ["|8|"]);
        assert_eq!(pasted(&["y", "z"], 0, "run\tz\n3\t9").unwrap(), ["||", "||9"]);
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        for (responses, text, cause) in [
            (&["y"][..], "1\n2\n3\n4", "4 rows"),
            (&["y"], "run\ty\n4\t1", "no run “4”"),
            (&["y"], "run\ty\n1\t1\n1\t2", "twice"),
            (&["y"], "run\theat\ty\n1\t37.5\t2", "another heat"),
            (&["y"], "heat\ty\n20\t2", "any order"),
            (&["y"], "20\t5\n37.5\t6", "not clear"),
            (&["y", "z"], "3\t5\n1\t6\n2\t7", "not clear"),
        ] {
            assert!(pasted(responses, 0, text).unwrap_err().contains(cause), "{text}");
        }
    }
}
