use std::borrow::Cow;

use crate::{Error, Factor, MISSING, Result, Role, levels::number_label, role};

#[derive(Clone, Debug)]
pub struct Column {
    name: String,
    values: Values,
    role: Role,
    missing: usize,
    /// The greatest absolute value among its numbers.
    pub(crate) largest: f64,
}

#[derive(Clone, Debug)]
pub enum Values {
    /// Finite, or NaN where a cell is missing.
    Numbers(Vec<f64>),
    Text(Factor),
    /// Numbers with a few cells of text, such as `<LOD`, which only the user can interpret.
    Mixed {
        cells: Factor,
        strays: Vec<StrayCell>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct StrayCell {
    /// Counted from zero, among the table's rows.
    pub row: usize,
    pub text: String,
}

impl Column {
    pub fn new(name: impl Into<String>, values: Values) -> Self {
        let name = name.into();
        let missing = match &values {
            Values::Numbers(numbers) => numbers.iter().filter(|number| number.is_nan()).count(),
            Values::Text(cells) | Values::Mixed { cells, .. } => {
                cells.codes().iter().filter(|&&code| code == MISSING).count()
            }
        };
        let role = role::infer(&name, &values, missing);
        let numbers = if let Values::Numbers(numbers) = &values { numbers.as_slice() } else { &[] };
        let largest = numbers
            .iter()
            .fold(0.0, |largest, number| if number.abs() > largest { number.abs() } else { largest });
        Self { name, values, role, missing, largest }
    }

    pub fn from_numbers(name: impl Into<String>, numbers: impl IntoIterator<Item = f64>) -> Self {
        Self::new(name, Values::Numbers(numbers.into_iter().collect()))
    }

    /// An empty label is a missing cell.
    pub fn from_labels<T: AsRef<str>>(name: impl Into<String>, labels: impl IntoIterator<Item = T>) -> Self {
        Self::new(name, Values::Text(Factor::from_labels(labels)))
    }

    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn values(&self) -> &Values {
        &self.values
    }

    pub fn role(&self) -> Role {
        self.role
    }

    pub fn type_name(&self) -> &'static str {
        match self.values {
            Values::Numbers(_) => "number",
            Values::Text(_) => "text",
            Values::Mixed { .. } => "mixed",
        }
    }

    pub fn missing(&self) -> usize {
        self.missing
    }

    pub(crate) fn len(&self) -> usize {
        match &self.values {
            Values::Numbers(numbers) => numbers.len(),
            Values::Text(cells) | Values::Mixed { cells, .. } => cells.codes().len(),
        }
    }

    pub fn is_missing(&self, row: usize) -> bool {
        match &self.values {
            Values::Numbers(numbers) => numbers[row].is_nan(),
            Values::Text(cells) | Values::Mixed { cells, .. } => cells.codes()[row] == MISSING,
        }
    }

    /// The cell as text, unless it is missing.
    pub fn cell(&self, row: usize) -> Option<String> {
        (!self.is_missing(row)).then(|| match &self.values {
            Values::Numbers(numbers) => number_label(numbers[row]),
            Values::Text(cells) | Values::Mixed { cells, .. } => cells.label(row).into(),
        })
    }

    /// # Errors
    /// If any cell holds text.
    pub fn numbers(&self) -> Result<&[f64]> {
        let column = self.name.clone();
        match &self.values {
            Values::Numbers(numbers) => Ok(numbers),
            Values::Text(_) => Err(Error::NotNumbers { column }),
            Values::Mixed { strays, .. } => Err(Error::StrayText { column, cells: strays.clone() }),
        }
    }

    /// The column's values as labels, whatever its type.
    pub fn factor(&self) -> Cow<'_, Factor> {
        match &self.values {
            Values::Numbers(numbers) => Cow::Owned(Factor::from_numbers(numbers)),
            Values::Text(cells) | Values::Mixed { cells, .. } => Cow::Borrowed(cells),
        }
    }
}
