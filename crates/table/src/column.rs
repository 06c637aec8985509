use std::borrow::Cow;

use crate::{Error, Factor, MISSING, Result, Role, levels::number_label, role};

#[derive(Clone, Debug)]
pub struct Column {
    name: String,
    values: Values,
    role: Role,
    secrecy: Secrecy,
    missing: usize,
    /// The greatest absolute value among its numbers.
    pub(crate) largest: f64,
}

/// What a language model may not learn of a column, whatever role it is given later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    None,
    /// It holds measurements, which may be summarised but not listed.
    Values,
    Everything,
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

impl Values {
    fn largest(&self) -> f64 {
        let numbers = if let Self::Numbers(numbers) = self { numbers.as_slice() } else { &[] };
        numbers
            .iter()
            .fold(0.0, |largest, number| if number.abs() > largest { number.abs() } else { largest })
    }

    fn missing(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.iter().filter(|number| number.is_nan()).count(),
            Self::Text(cells) | Self::Mixed { cells, .. } => {
                cells.codes().iter().filter(|&&code| code == MISSING).count()
            }
        }
    }
}

impl Column {
    pub fn new(name: impl Into<String>, values: Values) -> Self {
        let name = name.into();
        let missing = values.missing();
        let role = role::infer(&name, &values, missing);
        Self { name, largest: values.largest(), values, role, secrecy: Secrecy::None, missing }
    }

    pub fn from_numbers(name: impl Into<String>, numbers: impl IntoIterator<Item = f64>) -> Self {
        Self::new(name, Values::Numbers(numbers.into_iter().collect()))
    }

    /// An empty label is a missing cell.
    pub fn from_labels<T: AsRef<str>>(name: impl Into<String>, labels: impl IntoIterator<Item = T>) -> Self {
        Self::new(name, Values::Text(Factor::from_labels(labels)))
    }

    /// Each code picks a text. Numbers if all the texts are. A blank text, like [`MISSING`], is a missing cell.
    pub fn from_level_texts<T: AsRef<str>>(name: impl Into<String>, texts: &[T], codes: &[u32]) -> Self {
        let number = |text: &T| match text.as_ref() {
            "" => Some(f64::NAN),
            text => text.parse().ok().filter(|number: &f64| number.is_finite()),
        };
        match texts.iter().map(number).collect::<Option<Vec<f64>>>() {
            Some(numbers) => Self::from_numbers(
                name,
                codes.iter().map(|&code| numbers.get(code as usize).copied().unwrap_or(f64::NAN)),
            ),
            None => Self::from_labels(
                name,
                codes.iter().map(|&code| texts.get(code as usize).map_or("", T::as_ref)),
            ),
        }
    }

    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Secrecy can only grow.
    pub fn with_secrecy(self, secrecy: Secrecy) -> Self {
        Self { secrecy: self.secrecy().max(secrecy), ..self }
    }

    /// Other values under the same name, role and secrecy.
    pub fn with_values(&self, values: Values) -> Self {
        Self {
            name: self.name.clone(),
            missing: values.missing(),
            largest: values.largest(),
            values,
            role: self.role,
            secrecy: self.secrecy,
        }
    }

    /// These rows, in this order. [`MISSING`] gives a missing cell.
    pub fn select(&self, rows: &[u32]) -> Self {
        self.with_values(match &self.values {
            Values::Numbers(numbers) => Values::Numbers(
                rows.iter().map(|&row| numbers.get(row as usize).copied().unwrap_or(f64::NAN)).collect(),
            ),
            Values::Text(cells) => Values::Text(cells.select(rows)),
            Values::Mixed { cells, strays } => {
                let stray = |(row, &old): (usize, &u32)| {
                    let found = strays.binary_search_by_key(&(old as usize), |stray| stray.row).ok()?;
                    Some(StrayCell { row, text: strays[found].text.clone() })
                };
                Values::Mixed {
                    cells: cells.select(rows),
                    strays: rows.iter().enumerate().filter_map(stray).collect(),
                }
            }
        })
    }

    pub fn secrecy(&self) -> Secrecy {
        if self.role.is_private() { Secrecy::Everything } else { self.secrecy }
    }

    /// Whether even summaries of it are kept from a language model.
    pub fn is_private(&self) -> bool {
        self.secrecy() == Secrecy::Everything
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

    #[expect(clippy::len_without_is_empty, reason = "a table has rows")]
    pub fn len(&self) -> usize {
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
