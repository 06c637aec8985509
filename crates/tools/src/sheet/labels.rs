//! Gives a returned sheet the treatments of its plan, spelt as they are there.

use yates_design::experiment::{CODE, same_name};
use yates_protocol::{Category, format, spreadsheet::inert};
use yates_table::{Column, Role, Values, r};

use super::{Plan, returned::Work};
use crate::{
    error::{Error, Result},
    present::r_code,
};

impl Work {
    /// A level may come back in another case, or with the apostrophe that kept it text in a spreadsheet.
    pub(super) fn respell(&mut self, plan: &Plan) {
        for treatment in &plan.experiment.treatments {
            let Some(column) =
                self.columns.iter_mut().find(|column| same_name(column.name(), &treatment.name))
            else {
                continue;
            };
            let Values::Text(cells) = column.values() else { continue };
            let planned = |level| {
                treatment.levels.iter().find(|own| same_name(own, level) || same_name(&inert(own), level))
            };
            let spelt: Vec<&str> =
                cells.levels().iter().map(|level| planned(level).unwrap_or(level).as_str()).collect();
            if spelt != cells.levels() {
                let name = r_code::column(column.name());
                self.code.push(format!(
                    "{name} <- {}[match({name}, {})]",
                    r::strings(&spelt),
                    r::strings(cells.levels())
                ));
                self.done.push(format!("Spelt the levels of {} as in the plan", column.name()));
                *column =
                    column.with_values(Column::from_level_texts("", &spelt, cells.codes()).values().clone());
            }
        }
    }

    /// Adds the treatments that a blinded sheet's codes stand for.
    pub(super) fn decode(&mut self, plan: &Plan) -> Result<()> {
        let has = |name: &str| self.columns.iter().position(|column| same_name(column.name(), name));
        let Some(key) = plan.key.as_ref().filter(|key| key.treatments.iter().any(|name| has(name).is_none()))
        else {
            return Ok(());
        };
        let place = has(CODE).ok_or_else(|| {
            Error::new(
                Category::UnknownColumn,
                format!("The sheet is blinded, and has lost its column {CODE}."),
                "Copy that column from the sheet as it was exported.",
            )
        })?;
        let codes = self.columns[place].factor().into_owned();
        let known: std::collections::HashMap<&str, &Vec<String>> =
            key.codes.iter().map(|(code, levels)| (code.as_str(), levels)).collect();
        let look_up = |code: &String| {
            known.get(code.to_uppercase().as_str()).copied().ok_or_else(|| {
                Error::new(
                    Category::BadFile,
                    format!("{CODE} holds a code that is not in the plan."),
                    "Correct it from the sheet as it was exported.",
                )
                .quoting(&format!("It is '{code}'."))
            })
        };
        let decoded = codes.levels().iter().map(look_up).collect::<Result<Vec<_>>>()?;
        self.code.push(format!(
            "unit <- match({}, {})",
            r_code::column(self.columns[place].name()),
            r::strings(codes.levels())
        ));
        for (index, name) in key.treatments.iter().enumerate().rev() {
            let labels: Vec<&str> =
                decoded.iter().map(|levels| levels.get(index).map_or("", String::as_str)).collect();
            let column = Column::from_level_texts(name, &labels, codes.codes()).with_role(Role::Factor);
            let convert = if column.numbers().is_ok() { "as.numeric" } else { "c" };
            self.code.push(format!(
                "{0} <- {convert}({1})[unit]\n{0}[{0} %in% \"\"] <- NA",
                r_code::column(name),
                r::strings(&labels)
            ));
            self.columns.retain(|column| !same_name(column.name(), name));
            self.columns.insert((place + 1).min(self.columns.len()), column);
        }
        self.done.push(format!("Decoded {} from {CODE}", format::list(&key.treatments)));
        Ok(())
    }
}
