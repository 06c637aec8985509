//! The user's say in how a file is read. Whatever is left out, the reader settles or asks about.

use serde::{Deserialize, Serialize};

/// Lines are counted from one, and in a workbook they are the sheet's rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImportOptions {
    /// Says that the bytes are this sheet of a workbook, as `yates-excel` writes it out.
    pub sheet: Option<String>,
    /// A WHATWG label such as `windows-1252`. A byte-order mark overrides it.
    pub encoding: Option<String>,
    pub delimiter: Option<Delimiter>,
    /// `.` or `,`. The other mark can then only group thousands.
    pub decimal_mark: Option<char>,
    /// The line of column names, or 0 if there is none.
    pub header_line: Option<usize>,
    /// Whatever follows this line is set aside.
    pub last_line: Option<usize>,
    pub skip_lines: Vec<usize>,
    /// A row with too few cells lacks its last ones.
    pub fill_short_rows: bool,
    pub totals: Option<Totals>,
    pub shape: Option<Shape>,
    /// The plate grids to read, counted from one. Empty for all.
    pub grids: Vec<usize>,
    pub columns: Vec<ColumnOptions>,
}

impl ImportOptions {
    pub fn column(&self, name: &str) -> Option<&ColumnOptions> {
        self.columns.iter().find(|column| column.name == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delimiter {
    #[serde(alias = ",")]
    Comma,
    #[serde(alias = ";")]
    Semicolon,
    #[serde(alias = "\t")]
    Tab,
    #[serde(alias = "|")]
    Bar,
    /// Any run of spaces or tabs.
    #[serde(alias = " ")]
    Spaces,
    /// The file has a single column.
    None,
}

/// What becomes of rows that look like totals or means of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Totals {
    Keep,
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// A row for each observation.
    Table,
    /// A column for each group, read into the columns `group` and `value`.
    Groups,
    /// Plate-reader grids, read into the columns `plate`, `well`, `row`, `column` and `value`.
    Plates,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ColumnOptions {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Option<ColumnType>,
    pub role: Option<Role>,
    /// Overrides the file's.
    pub decimal_mark: Option<char>,
    pub strays: Vec<Decision>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    Number,
    Text,
}

/// What a text among numbers, such as `<LOD`, stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub text: String,
    /// `None` for a missing value.
    pub value: Option<f64>,
}

/// What a column is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A measurement or a numeric setting, such as a dose.
    Number,
    Factor,
    /// Names a row, a sample or a person.
    Identifier,
    FreeText,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::Factor => "factor",
            Self::Identifier => "identifier",
            Self::FreeText => "free_text",
        }
    }

    /// Whether the column's values are kept from a language model.
    pub fn is_private(self) -> bool {
        matches!(self, Self::Identifier | Self::FreeText)
    }
}

/// A plate-reader grid that was found in a file, whether or not it was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GridSummary {
    /// Counted from one. It is the grid's value in the column `plate`.
    pub number: usize,
    /// The nearest words in the file, such as a plate's name or a wavelength.
    pub title: String,
    /// The line of its column numbers.
    pub line: usize,
    pub rows: usize,
    pub columns: usize,
}

/// One text among a column's numbers, and where it stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StraySummary {
    pub text: String,
    pub count: usize,
    /// The first few of its rows in the table, counted from one.
    pub rows: Vec<usize>,
    /// Whether the import options say what it stands for.
    pub is_decided: bool,
}
