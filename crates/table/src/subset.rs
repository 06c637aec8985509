//! The rows that an analysis uses, and the account of those that it does not.

use std::borrow::Cow;

use crate::{Column, Error, Factor, Result, Table, factor::number_key, structure::Partition};

#[derive(Clone, Debug)]
pub struct Subset {
    total: usize,
    /// `None` while every row is kept, so that columns can be borrowed whole.
    kept: Option<Vec<u32>>,
    dropped: Vec<(String, usize)>,
}

impl Subset {
    /// The rows in which none of `columns` is missing. A row counts under the first column that it lacks.
    pub fn complete<'c>(table: &Table, columns: impl IntoIterator<Item = &'c Column>) -> Self {
        let mut subset = Self { total: table.n_rows(), kept: None, dropped: Vec::new() };
        for column in columns.into_iter().filter(|column| column.missing() > 0) {
            let present: Vec<bool> = subset.rows().map(|row| !column.is_missing(row)).collect();
            subset.retain(&format!("{} is missing", column.name()), |index| present[index]);
        }
        subset
    }

    /// Drops rows for `reason`. `keep` is given each row's place among those still kept.
    pub fn retain(&mut self, reason: &str, keep: impl Fn(usize) -> bool) {
        let before = self.len();
        if (0..before).all(&keep) {
            return;
        }
        let kept: Vec<u32> =
            self.rows().enumerate().filter(|&(index, _)| keep(index)).map(|(_, row)| row as u32).collect();
        self.dropped.push((reason.into(), before - kept.len()));
        self.kept = Some(kept);
    }

    /// The kept rows' numbers in the table.
    pub fn rows(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.len()).map(|index| self.kept.as_ref().map_or(index, |kept| kept[index] as usize))
    }

    pub fn len(&self) -> usize {
        self.kept.as_ref().map_or(self.total, Vec::len)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn total(&self) -> usize {
        self.total
    }

    /// Each reason, with the number of rows dropped for it.
    pub fn dropped(&self) -> &[(String, usize)] {
        &self.dropped
    }

    /// # Errors
    /// If the column holds text, or numbers of a size that statistics cannot be computed from.
    pub fn numbers<'t>(&self, column: &'t Column) -> Result<Cow<'t, [f64]>> {
        let numbers = column.numbers()?;
        if column.largest != 0.0 && !(1e-100..1e100).contains(&column.largest) {
            let size = if column.largest > 1.0 { "large" } else { "small" };
            let cause = format!(
                "The numbers in '{}' are too {size} to be squared: the limits are 1e-100 and 1e100.",
                column.name()
            );
            return Err(Error::TooLarge { cause, fix: "Express them in other units.".into() });
        }
        Ok(match &self.kept {
            None => Cow::Borrowed(numbers),
            Some(kept) => kept.iter().map(|&row| numbers[row as usize]).collect(),
        })
    }

    /// The kept rows grouped by the column's values.
    pub fn partition(&self, column: &Column) -> Partition {
        match self.numbers(column) {
            Ok(numbers) => Partition::from_keys(numbers.iter().map(|&number| number_key(number))),
            Err(_) => Partition::from(&*self.factor(column)),
        }
    }

    /// The kept rows grouped by the combinations of these columns' values.
    pub fn cells<'c>(&self, columns: impl IntoIterator<Item = &'c Column>) -> Partition {
        let partitions = columns.into_iter().map(|column| self.partition(column));
        partitions.reduce(|cells, next| cells.cross(&next)).unwrap_or_else(|| Partition::whole(self.len()))
    }

    pub fn factor<'t>(&self, column: &'t Column) -> Cow<'t, Factor> {
        match &self.kept {
            None => column.factor(),
            Some(kept) => Cow::Owned(column.factor().select(kept)),
        }
    }
}
