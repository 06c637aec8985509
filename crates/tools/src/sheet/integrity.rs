//! Refuses a sheet whose editing would silently change the planned model.

use yates_design::{
    Structure,
    experiment::{Response, SAMPLE_ID},
    plates::CONTROL,
};
use yates_protocol::{Category, format};
use yates_table::{Column, Subset, Table};

use super::Plan;
use crate::error::{Error, Result};

impl Plan {
    /// The columns that say what each row is.
    pub fn design_columns(&self) -> impl Iterator<Item = &String> {
        self.terms.factors.iter().chain(&self.terms.fixed_blocks).chain(self.terms.strata.iter().flatten())
    }

    pub fn require_intact(&self, table: &Table, response: &Response) -> Result<()> {
        let readings = table.column(&response.name)?;
        if readings.missing() == readings.len() {
            let fix = "Save the sheet, fill it in and load it again. For a reader's grid, analyse the grid, with this table as 'plan'.";
            return Err(Error::new(
                Category::TooLittleData,
                format!("{} is blank in every row.", readings.name()),
                fix,
            ));
        }
        let mut rows = Subset::complete(table, [readings]);
        if let (Ok(controls), Some(_)) = (table.column(CONTROL), self.plate) {
            rows.retain("a control", |row| controls.is_missing(row));
        }
        for column in table.columns_named(self.design_columns().map(String::as_str))? {
            if let Some(row) = rows.rows().find(|&row| column.is_missing(row)) {
                let cause = format!("Row {} has a reading, but its {} is blank.", row + 1, column.name());
                return Err(damaged(
                    cause,
                    "Fill it in on every row, with no merged cells. To leave a row out, clear its reading.",
                ));
            }
        }
        if let Ok(ids) = table.column(SAMPLE_ID) {
            let (ids, mut seen) = (ids.factor(), std::collections::HashSet::new());
            if let Some(row) = rows
                .rows()
                .find(|&row| ids.codes()[row] != yates_table::MISSING && !seen.insert(ids.codes()[row]))
            {
                let cause = format!(
                    "Row {} repeats the {SAMPLE_ID} of an earlier row, so that sample would count twice.",
                    row + 1
                );
                return Err(damaged(
                    cause,
                    "Delete the copy. If the sample was read twice, keep one row with the mean.",
                ));
            }
        }
        self.require_whole_units(table, &rows)
    }

    /// Each unit must still have one level of what was applied to it, and lie in one of what holds it.
    fn require_whole_units(&self, table: &Table, rows: &Subset) -> Result<()> {
        let structure = Structure::of(&self.experiment)?;
        let is_stratum = |node: &usize| {
            self.terms.strata.iter().any(|columns| *columns == [structure.nodes[*node].name.as_str()])
        };
        for node in (0..structure.nodes.len()).filter(is_stratum) {
            let unit = table.column(&structure.nodes[node].name)?;
            let treatments = structure
                .treatments_of(node)
                .into_iter()
                .map(|index| &self.experiment.treatments[index].name);
            let holders =
                structure.lineage(node).filter(is_stratum).map(|outer| &structure.nodes[outer].name);
            let is_split = |column: &&Column| !rows.partition(unit).nests_in(&rows.partition(column));
            if let Some(column) =
                table.columns_named(treatments.chain(holders).map(String::as_str))?.into_iter().find(is_split)
            {
                let (unit, other) = (unit.name(), column.name());
                return Err(damaged(
                    format!("In the plan each {unit} has one {other}, but here a {unit} has several."),
                    format!(
                        "Give all {} different labels, and check {other} and any blind codes for a slip. If the design really changed, give 'factors' and 'groups'.",
                        format::plural(unit)
                    ),
                ));
            }
        }
        Ok(())
    }
}

fn damaged(cause: String, fix: impl Into<String>) -> Error {
    Error::new(Category::BadFile, cause, fix)
}
