//! The one description of a result from which the page, a terminal and a model are all served.

use serde::{Deserialize, Serialize};

use crate::{Diagram, Figure, Plate, Profiler, RunSheet, TableSummary, ToolCall, format};

/// Whether something can be sent to a model under the default policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exposure {
    /// It shows single rows, or values of an identifier or free-text column.
    #[default]
    RowLevel,
    Aggregate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub tool: String,
    pub result_id: String,
    pub source_data_id: Option<String>,
    pub title: String,
    pub interpretation: Interpretation,
    pub warnings: Vec<Warning>,
    pub rows: Option<Rows>,
    pub blocks: Vec<Block>,
    pub r_code: Option<String>,
    /// For a paper's methods section.
    #[serde(default)]
    pub methods: Vec<MethodNote>,
    /// The table that the call derived, if it did.
    #[serde(default)]
    pub new_table: Option<TableSummary>,
    /// Whether tools such as `marginal_means` can read this result.
    pub holds_model: bool,
    /// Whether tools such as `plate_map` can read this result.
    #[serde(default)]
    pub holds_experiment: bool,
    /// Whether tools such as `evaluate` can read this result.
    #[serde(default)]
    pub holds_design: bool,
    #[serde(default)]
    pub offers: Vec<Offer>,
    /// Of the result as a whole, its words included.
    pub exposure: Exposure,
}

/// A call that the user is likely to want next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub label: String,
    pub call: ToolCall,
    /// Whether it can run as it is. If not, it is the start of a form.
    pub ready: bool,
}

impl View {
    /// Whether it rests on responses that were made up by a simulation.
    pub fn is_simulated(&self) -> bool {
        self.warnings.iter().any(|warning| warning.code == "simulated_data")
    }

    /// The places of the blocks that are drawn.
    pub fn figures(&self) -> impl Iterator<Item = usize> {
        (0..self.blocks.len()).filter(|&place| self.blocks[place].title_of_table().is_none())
    }

    /// The place of the table with this title, or else of the first whose title holds it.
    pub fn table_titled(&self, wanted: &str) -> Option<usize> {
        let wanted = wanted.trim().to_ascii_lowercase();
        let titles = || self.blocks.iter().map(|block| block.title_of_table().map(str::to_ascii_lowercase));
        let exact = titles().position(|title| title.as_ref() == Some(&wanted));
        exact.or_else(|| titles().position(|title| title.is_some_and(|title| title.contains(&wanted))))
    }

    pub fn run_sheet(&self) -> Option<&RunSheet> {
        self.blocks
            .iter()
            .find_map(|block| if let Block::RunSheet(sheet) = block { Some(sheet) } else { None })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interpretation {
    pub summary: String,
    pub facts: Vec<String>,
    pub warnings: Vec<String>,
    pub next_steps: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MethodNote {
    /// A sentence with no full stop.
    pub text: String,
    pub references: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub code: String,
    pub message: String,
    /// The call that would put it right.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggested_call: Option<ToolCall>,
    /// What a model is told in place of a message that points to a row or quotes one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message_for_model: Option<String>,
}

impl Warning {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), suggested_call: None, message_for_model: None }
    }

    pub fn suggesting(self, call: ToolCall) -> Self {
        Self { suggested_call: Some(call), ..self }
    }
}

/// The account of a table's rows: `used` and the `dropped` counts add up to `total`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub total: usize,
    pub used: usize,
    pub dropped: Vec<Dropped>,
}

impl std::fmt::Display for Rows {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} used", format::count(self.used), format::counted(self.total, "row"))?;
        self.dropped
            .iter()
            .try_for_each(|it| write!(f, "; {} left out: {}", format::count(it.count), it.reason))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    pub reason: String,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    Table(TableView),
    Figure(Figure),
    Diagram(Diagram),
    Plate(Plate),
    Profiler(Profiler),
    RunSheet(RunSheet),
}

impl Block {
    /// The table that stands for it in a file or on the clipboard.
    pub fn table(&self) -> Option<TableView> {
        match self {
            Self::Table(table) => Some(table.clone()),
            Self::RunSheet(sheet) => Some(sheet.table()),
            _ => None,
        }
    }

    /// The table that stands for it before a model. Results typed into a run sheet are not in it.
    pub fn readable(&self) -> Option<TableView> {
        if let Self::RunSheet(sheet) = self { Some(sheet.planned()) } else { self.table() }
    }

    fn title_of_table(&self) -> Option<&str> {
        match self {
            Self::Table(table) => Some(&table.title),
            Self::RunSheet(sheet) => Some(&sheet.settings.title),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableView {
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// A footnote, such as the method behind the numbers.
    pub note: Option<String>,
    pub exposure: Exposure,
    /// The cells that are row-level although the table is not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<Withheld>,
}

/// Cells by name and not by place, so that a table can be cut or sorted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Withheld {
    pub columns: Vec<String>,
    /// The first cell of their lines. `None` for every line.
    pub line: Option<Cell>,
}

impl TableView {
    /// A table that is row-level until [`Self::aggregate`] says otherwise.
    pub fn new(
        title: impl Into<String>,
        columns: &[&str],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        Self {
            title: title.into(),
            columns: columns.iter().map(|&name| name.into()).collect(),
            rows: rows.into_iter().collect(),
            note: None,
            exposure: Exposure::RowLevel,
            withheld: Vec::new(),
        }
    }

    /// Keeps these columns from a model, in the lines that start with `line` or else in all.
    pub fn withholding(mut self, columns: &[&str], line: Option<&str>) -> Self {
        let columns = columns.iter().map(|&name| name.into()).collect();
        self.withheld.push(Withheld { columns, line: line.map(Cell::text) });
        self
    }

    pub fn aggregate(self) -> Self {
        Self { exposure: Exposure::Aggregate, ..self }
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }
}

/// A value at full precision, with how to round it. `Display` prints it as a journal would.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cell {
    Empty,
    Text(String),
    Count(usize),
    Number(f64),
    /// A number, and the uncertainty that decides how many of its digits are worth printing.
    Measured(f64, f64),
    Df(f64),
    PValue(f64),
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn number(value: impl Into<Option<f64>>) -> Self {
        Self::finite(value.into(), Self::Number)
    }

    /// A setting or a reading, shown with the digits that it was given.
    pub fn written(value: impl Into<Option<f64>>) -> Self {
        Self::finite(value.into(), |value| {
            let text = format!("{value:.7e}").parse().unwrap_or(value).to_string();
            let decimals = text.split_once('.').map_or(0, |(_, decimals)| decimals.len());
            Self::Measured(value, 10f64.powi(1 - decimals as i32))
        })
    }

    pub fn measured(value: impl Into<Option<f64>>, uncertainty: impl Into<Option<f64>>) -> Self {
        match uncertainty.into().filter(|u| u.is_finite()) {
            Some(uncertainty) => Self::finite(value.into(), |value| Self::Measured(value, uncertainty)),
            None => Self::number(value),
        }
    }

    pub fn df(value: impl Into<Option<f64>>) -> Self {
        Self::finite(value.into(), Self::Df)
    }

    pub fn p_value(value: impl Into<Option<f64>>) -> Self {
        Self::finite(value.into(), Self::PValue)
    }

    /// The value with nothing rounded away.
    pub fn exact(&self) -> String {
        match *self {
            Self::Number(value) | Self::Measured(value, _) | Self::Df(value) | Self::PValue(value) => {
                serde_json::json!(value).to_string().trim_end_matches(".0").into()
            }
            Self::Count(count) => count.to_string(),
            Self::Empty | Self::Text(_) => self.to_string(),
        }
    }

    /// JSON has no NaN or infinity, so neither may enter a view.
    fn finite(value: Option<f64>, cell: impl FnOnce(f64) -> Self) -> Self {
        value.filter(|v| v.is_finite()).map_or(Self::Empty, cell)
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&match *self {
            Self::Empty => String::new(),
            Self::Text(ref text) => text.clone(),
            Self::Count(count) => format::count(count),
            Self::Number(value) => format::number(value),
            Self::Measured(value, uncertainty) => format::measured(value, uncertainty),
            Self::Df(df) => format::df(df),
            Self::PValue(p) => format::p_value(p),
        })
    }
}
