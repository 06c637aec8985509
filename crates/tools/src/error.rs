//! Failures from every layer, turned into an error with its remediation.

use serde_json::Value;
use yates_protocol::{Category, ToolCall, ToolError, format};
use yates_stats::Fault;
use yates_table::{StrayCell, r};

const MOST_QUOTED_CELLS: usize = 8;

pub type Result<T> = std::result::Result<T, Error>;

pub struct Error {
    error: ToolError,
    /// Each unknown column with the one that was probably meant, if all have one.
    corrections: Vec<(String, String)>,
}

impl Error {
    pub fn new(category: Category, diagnosis: impl Into<String>, fix: impl Into<String>) -> Self {
        ToolError::new(category, diagnosis, fix).into()
    }

    pub fn invalid(diagnosis: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(Category::InvalidArgument, diagnosis, fix)
    }

    pub fn suggesting(self, call: ToolCall) -> Self {
        self.error.suggesting(Some(call)).into()
    }

    /// Adds another way out.
    pub fn or_else(mut self, fix: &str) -> Self {
        self.error.remediation.fix += &format!(" {fix}");
        self
    }

    pub fn without_suggestion(self) -> Self {
        self.error.suggesting(None).into()
    }

    pub fn unreadable(problem: serde_json::Error) -> Self {
        Self::invalid(
            format!("The arguments cannot be read: {problem}."),
            "Check them against the tool's schema.",
        )
    }

    /// Adds a sentence that quotes cells, which only the user sees.
    pub fn quoting(self, sentence: &str) -> Self {
        self.error.quoting(sentence).into()
    }

    /// Keeps the cause from a model, since its counts would tell what a withheld result does not.
    pub fn withheld_if(mut self, is_telling: bool) -> Self {
        let advice = &mut self.error.remediation;
        if is_telling && !matches!(advice.category, Category::UnknownColumn | Category::BadFormula) {
            advice.diagnosis =
                "The call failed. Its cause is withheld, since it could give single rows away.".into();
        }
        self
    }

    /// Says in which part of the call it arose.
    pub fn within(mut self, part: &str) -> Self {
        for text in [&mut self.error.error, &mut self.error.remediation.diagnosis] {
            *text = format!("{part}: {text}");
        }
        self
    }

    /// The finished error for the `call` that failed.
    pub fn of(self, call: &ToolCall) -> ToolError {
        if self.corrections.is_empty() {
            return self.error;
        }
        let mut corrected = call.clone();
        for (wrong, right) in &self.corrections {
            rename(&mut corrected.arguments, wrong, right);
        }
        self.error.suggesting(Some(corrected))
    }
}

impl From<ToolError> for Error {
    fn from(error: ToolError) -> Self {
        Self { error, corrections: Vec::new() }
    }
}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        error.error
    }
}

impl From<yates_stats::Error> for Error {
    fn from(error: yates_stats::Error) -> Self {
        let (fault, cause, fix) = match error {
            yates_stats::Error::Table(error) => return error.into(),
            yates_stats::Error::Refused { fault, cause, fix } => (fault, cause, fix),
        };
        let category = match fault {
            Fault::InvalidArgument => Category::InvalidArgument,
            Fault::WrongColumnType => Category::WrongColumnType,
            Fault::BadFormula => Category::BadFormula,
            Fault::TooLittleData => Category::TooLittleData,
            Fault::ConstantResponse => Category::ConstantResponse,
            Fault::NotEstimable => Category::NotEstimable,
            Fault::NotConverged => Category::NotConverged,
            Fault::LimitExceeded => Category::LimitExceeded,
            Fault::Cancelled => Category::Cancelled,
        };
        Self::new(category, cause, fix)
    }
}

impl From<yates_table::Error> for Error {
    fn from(error: yates_table::Error) -> Self {
        use yates_table::Error::*;
        let diagnosis = error.to_string();
        match error {
            UnknownColumns { unknown, available } => {
                let meant = |name: &String| Some((name.clone(), nearest(name, &available)?.to_owned()));
                let corrections: Vec<(String, String)> =
                    unknown.iter().map(meant).collect::<Option<_>>().unwrap_or_default();
                let fix = match corrections.as_slice() {
                    [] => "Use one of the available columns.".into(),
                    _ => format!(
                        "Use {}.",
                        format::list(
                            corrections
                                .iter()
                                .map(|(wrong, right)| format!("'{right}' in place of '{wrong}'"))
                        )
                    ),
                };
                let error = ToolError::new(Category::UnknownColumn, diagnosis, fix)
                    .matching(unknown.join(", "), available);
                Self { error, corrections }
            }
            NotNumbers { column } => {
                let fix = "Choose a column of numbers. A column of labels can be a factor or a group.";
                ToolError::new(Category::WrongColumnType, diagnosis, fix).matching(column, Vec::new()).into()
            }
            StrayText { column, cells } => {
                let fix = "Decide what each text means, a number or a missing value, under 'strays' in the column's import options. \
                           Readings below a detection limit are not missing at random: leaving them out raises the mean.";
                ToolError::new(Category::WrongColumnType, diagnosis, fix)
                    .matching(column, Vec::new())
                    .quoting(&quote_cells(&cells))
                    .into()
            }
            BadFile { quotation, fix, .. } => {
                let error = ToolError::new(Category::BadFile, diagnosis, fix);
                quotation.iter().fold(error, |error, quotation| error.quoting(quotation)).into()
            }
            Invalid { fix, .. } => Self::invalid(diagnosis, fix),
            TooLarge { fix, .. } => Self::new(Category::LimitExceeded, diagnosis, fix),
        }
    }
}

/// Each different text once, at the first row that has it.
fn quote_cells(cells: &[StrayCell]) -> String {
    if cells.is_empty() {
        return "They are in rows that this table no longer has.".into();
    }
    let mut quoted: Vec<&StrayCell> = Vec::new();
    for cell in cells {
        if quoted.len() < MOST_QUOTED_CELLS && quoted.iter().all(|known| known.text != cell.text) {
            quoted.push(cell);
        }
    }
    let places = format::list(quoted.iter().map(|cell| format!("'{}' in row {}", cell.text, cell.row + 1)));
    format!("They {} {places}.", if quoted.len() < cells.len() { "include" } else { "are" })
}

/// The name that a misspelt one most likely means, if any is close.
pub fn nearest<'a>(wrong: &str, names: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let wrong: String = wrong.to_lowercase().chars().take(100).collect();
    let closeness = |name: &str| {
        let name = name.to_lowercase();
        let is_part = wrong.len().min(name.len()) >= 4 && (name.contains(&wrong) || wrong.contains(&name));
        strsim::normalized_damerau_levenshtein(&wrong, &name) + if is_part { 0.35 } else { 0.0 }
    };
    let scored = names.iter().map(|name| (closeness(name.as_ref()), name.as_ref()));
    scored.filter(|&(score, _)| score >= 0.6).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, name)| name)
}

/// Replaces a column's name wherever it is a whole argument, the key of a map, or a word of a formula.
fn rename(value: &mut Value, wrong: &str, right: &str) {
    match value {
        Value::String(text) if text == wrong => *text = right.into(),
        Value::String(text) if text.contains('~') => {
            let is_word = |letter: char| letter.is_alphanumeric() || "._".contains(letter);
            let unquoted = text.replace(&format!("`{wrong}`"), &r::name(right));
            let words = unquoted.split_inclusive(|letter| !is_word(letter)).map(|piece| {
                match piece.strip_prefix(wrong) {
                    Some(after) if !after.starts_with(is_word) => r::name(right) + after,
                    _ => piece.into(),
                }
            });
            *text = words.collect();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rename(item, wrong, right)),
        Value::Object(fields) => {
            for field in fields.values_mut() {
                if let Some(map) = field.as_object_mut()
                    && let Some(entry) = map.shift_remove(wrong)
                {
                    map.insert(right.into(), entry);
                }
                rename(field, wrong, right);
            }
        }
        _ => {}
    }
}
