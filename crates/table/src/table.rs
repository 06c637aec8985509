use crate::{Column, Error, Result};

#[derive(Clone, Debug)]
pub struct Table {
    columns: Vec<Column>,
}

impl Table {
    /// # Panics
    /// If the columns differ in length.
    pub fn new(columns: Vec<Column>) -> Self {
        assert!(columns.windows(2).all(|pair| pair[0].len() == pair[1].len()), "columns differ in length");
        Self { columns }
    }

    pub fn n_rows(&self) -> usize {
        self.columns.first().map_or(0, Column::len)
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn into_columns(self) -> Vec<Column> {
        self.columns
    }

    /// # Errors
    /// If no column has that name, as [`find_name`] matches names.
    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(self.columns_named([name])?[0])
    }

    /// # Errors
    /// One error that lists every name that matches no column.
    pub fn columns_named<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Result<Vec<&Column>> {
        let available = || self.columns.iter().map(Column::name);
        let (mut found, mut unknown) = (Vec::new(), Vec::<String>::new());
        for name in names {
            match find_name(name, available()) {
                Some(index) => found.push(&self.columns[index]),
                None if unknown.iter().any(|seen| seen == name) => {}
                None => unknown.push(name.into()),
            }
        }
        if unknown.is_empty() {
            Ok(found)
        } else {
            Err(Error::UnknownColumns { unknown, available: available().map(String::from).collect() })
        }
    }
}

/// The index of the name that matches exactly, or else of the only one that does when case and outer
/// spaces are ignored.
///
/// ```
/// use yates_table::find_name;
/// assert_eq!(find_name(" Dose", ["batch", "dose"].into_iter()), Some(1));
/// assert_eq!(find_name("DOSE", ["Dose", "dose"].into_iter()), None);
/// ```
pub fn find_name<'a>(wanted: &str, names: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    names.clone().position(|name| name == wanted).or_else(|| {
        let wanted = wanted.trim().to_lowercase();
        let mut loose = names.enumerate().filter(|(_, name)| name.trim().to_lowercase() == wanted);
        loose.next().filter(|_| loose.next().is_none()).map(|(index, _)| index)
    })
}
