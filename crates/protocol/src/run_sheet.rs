//! Planned runs, with a cell for each result. What is typed is kept as text, so that a slip is never lost.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Category, Cell, Offer, TableView, ToolCall, ToolError,
    spreadsheet::{ORIGIN, SIMULATED},
};

/// The argument that takes a sheet's results, and the one which says that a sheet gave them.
pub const RESULTS: &str = "results";
pub const RESULTS_FROM: &str = "results_from";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunSheet {
    /// A row for each run: its number first, then where it stands and its settings.
    pub settings: TableView,
    /// Each row's run, by which its results are keyed.
    pub runs: Vec<u32>,
    /// The rows before this one were done in earlier waves.
    pub first_new: usize,
    pub responses: Vec<ResponseColumn>,
    /// What can be done with the results. The host adds `result_id`, which is this sheet's result.
    pub offers: Vec<Offer>,
    /// Whether what was entered is made up.
    pub simulated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResponseColumn {
    pub name: String,
    pub cells: Vec<ResultCell>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ResultCell {
    /// What the design holds.
    pub held: Option<f64>,
    /// What was typed in its place. Blank text clears it.
    pub typed: Option<String>,
}

/// A result, a blank, or what is wrong with the text and how to put it right.
pub type Reading = Result<Option<f64>, &'static str>;

impl ResultCell {
    pub fn text(&self) -> String {
        self.typed.clone().or(self.held.map(|value| value.to_string())).unwrap_or_default()
    }
}

impl ResponseColumn {
    /// A comma is a decimal mark. Where it could also part thousands, another cell must show that it does not.
    pub fn readings(&self) -> Vec<Reading> {
        let mut typed = self.cells.iter().filter_map(|cell| cell.typed.as_deref());
        let has_commas = typed
            .any(|text| text.contains(',') && !could_part_thousands(text, ',') && number(text).is_some());
        let read = |cell: &ResultCell| match cell.typed.as_deref().map(str::trim) {
            None => Ok(cell.held),
            Some("") => Ok(None),
            Some(text) if has_commas && could_part_thousands(text, '.') => {
                Err("has a point, among decimal commas. Use one decimal mark, and none between thousands.")
            }
            Some(text) if !has_commas && could_part_thousands(text, ',') => {
                Err("could be read two ways. Use a decimal point, and no comma between thousands.")
            }
            Some(text) => number(text)
                .map(Some)
                .ok_or("is not a number. Type the number alone, or leave a failed run blank."),
        };
        self.cells.iter().map(read).collect()
    }
}

pub fn number(text: &str) -> Option<f64> {
    text.trim().replace(',', ".").replace('−', "-").parse().ok().filter(|value: &f64| value.is_finite())
}

fn could_part_thousands(text: &str, mark: char) -> bool {
    text.trim().trim_start_matches(['-', '−', '+']).split_once(mark).is_some_and(|(before, after)| {
        (1..=3).contains(&before.len())
            && !before.starts_with('0')
            && after.len() == 3
            && before.bytes().chain(after.bytes()).all(|digit| digit.is_ascii_digit())
    })
}

impl RunSheet {
    /// Whether its parts agree on the runs. One from a file that was tampered with may not.
    pub fn is_whole(&self) -> bool {
        let lengths = self.responses.iter().map(|it| it.cells.len());
        lengths.chain([self.settings.rows.len()]).all(|length| length == self.runs.len())
    }

    /// The runs that were planned last, with no results.
    pub fn planned(&self) -> TableView {
        // A setting is an instruction, and must not be rounded as a statistic would be.
        let whole = |cell: &Cell| {
            if let Cell::Number(value) = cell { Cell::text(value.to_string()) } else { cell.clone() }
        };
        let rows = self
            .settings
            .rows
            .iter()
            .skip(self.first_new)
            .map(|row| row.iter().map(whole).collect())
            .collect();
        TableView { rows, ..self.settings.clone() }.aggregate()
    }

    /// Every run, with its results.
    pub fn table(&self) -> TableView {
        let mut table = self.settings.clone();
        self.fill(&mut table);
        table
    }

    /// Writes the results into a table of the same rows. Text that is no number stays as it was typed.
    pub fn fill(&self, table: &mut TableView) {
        let mut put = |name: &str, cells: Vec<Cell>| {
            let place = table.columns.iter().position(|known| known == name).unwrap_or(table.columns.len());
            table.columns.resize(table.columns.len().max(place + 1), name.into());
            for (row, cell) in table.rows.iter_mut().zip(cells) {
                row.resize(table.columns.len(), Cell::Empty);
                row[place] = cell;
            }
        };
        for column in &self.responses {
            let cell = |(reading, cell): (Reading, &ResultCell)| {
                reading.map_or_else(|_| Cell::Text(cell.text()), Cell::written)
            };
            put(&column.name, column.readings().into_iter().zip(&column.cells).map(cell).collect());
        }
        if self.simulated {
            put(ORIGIN, vec![Cell::text(SIMULATED); self.runs.len()]);
        }
    }

    /// A sentence for each cell that cannot be read.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        for column in &self.responses {
            for ((reading, cell), run) in column.readings().into_iter().zip(&column.cells).zip(&self.runs) {
                let words =
                    |problem| format!("Run {run}, {}: “{}” {problem}", column.name, cell.text().trim());
                problems.extend(reading.err().map(words));
            }
        }
        problems
    }

    /// Gives a call what was typed, keyed by run, in place of what it had from the sheet before.
    ///
    /// # Errors
    /// If a cell cannot be read.
    pub fn give_to(&self, call: &mut ToolCall) -> Result<(), ToolError> {
        if let Some(problem) = self.problems().first() {
            let (cause, fix) =
                ("A result in the run sheet cannot be read.", "Correct the cells that are marked.");
            let error = ToolError::new(Category::InvalidArgument, cause, fix);
            return Err(ToolError { error: format!("{cause} {problem}"), ..error });
        }
        let mut results = Vec::new();
        for column in &self.responses {
            for ((value, cell), run) in
                column.readings().into_iter().flatten().zip(&column.cells).zip(&self.runs)
            {
                if value != cell.held {
                    results.push(json!({"run": run, "response": column.name, "value": value}));
                }
            }
        }
        withdraw_results(&mut call.arguments);
        if let Some(arguments) = call.arguments.as_object_mut().filter(|_| !results.is_empty()) {
            arguments.insert(RESULTS.into(), results.into());
            arguments.insert(RESULTS_FROM.into(), if self.simulated { "simulation" } else { "sheet" }.into());
        }
        Ok(())
    }
}

/// Takes out the results that a sheet gave. The host puts them back when the call is made.
pub fn withdraw_results(arguments: &mut Value) {
    if let Some(arguments) = arguments.as_object_mut().filter(|it| it.contains_key(RESULTS_FROM)) {
        arguments.retain(|name, _| name != RESULTS && name != RESULTS_FROM);
    }
}
