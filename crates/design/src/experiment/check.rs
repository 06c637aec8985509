//! Refuses a description that contradicts itself. One that is only incomplete passes.

use yates_protocol::format;
use yates_stats::{Error, Fault, Result};

use super::{Experiment, Response, ResponseKind, Treatment, TreatmentKind, same_name, same_thing};
use crate::Structure;

/// The column of a sheet that tells its rows apart.
pub const SAMPLE_ID: &str = "sample_id";
/// The column of a blinded sheet that stands in for the treatments.
pub const CODE: &str = "blind_code";
/// The column that marks a sheet's responses as simulated.
pub const ORIGIN: &str = yates_protocol::spreadsheet::ORIGIN;
/// The column in which a sheet carries its plan.
pub const PLAN: &str = "yates_plan";

const LONGEST_NAME: usize = 60;
const LONGEST_TEXT: usize = 2000;
const MOST_COMBINATIONS: usize = 5000;

fn invalid(cause: impl Into<String>, fix: impl Into<String>) -> Error {
    Fault::InvalidArgument.error(cause, fix)
}

impl Experiment {
    /// With names trimmed, and each unit spelt everywhere as it is in `units`.
    ///
    /// # Errors
    /// If it contradicts itself or is too large.
    pub fn checked(mut self) -> Result<Self> {
        self.check_sizes()?;
        self.check_names()?;
        let units: Vec<String> = self.units.iter().map(|unit| unit.name.clone()).collect();
        let respell = |name: &mut String| {
            let known = units
                .iter()
                .find(|unit| same_name(unit, name))
                .or(units.iter().find(|unit| same_thing(unit, name)))
                .ok_or_else(|| {
                    let listed = if units.is_empty() { "none yet".into() } else { format::list(&units) };
                    invalid(
                        format!("'{name}' is not among the units."),
                        format!("Add it to 'units', or use one of them ({listed})."),
                    )
                })?;
            name.clone_from(known);
            Ok::<(), Error>(())
        };
        self.units.iter_mut().flat_map(|unit| &mut unit.within).try_for_each(respell)?;
        self.unit_references().flatten().try_for_each(respell)?;
        self.responses.iter().try_for_each(check_response)?;
        self.treatments.iter_mut().try_for_each(check_treatment)?;
        Structure::of(&self)?;
        self.fold_visits_into_times();
        Ok(self)
    }

    fn check_sizes(&self) -> Result<()> {
        let combinations =
            self.treatments.iter().fold(1usize, |so_far, it| so_far.saturating_mul(it.levels.len().max(1)));
        let longest =
            [&self.aim, &self.constraints].into_iter().flatten().map(|text| text.chars().count()).max();
        let sizes = [
            (self.responses.len(), 200, "responses"),
            (self.units.len(), 8, "units"),
            (self.treatments.len(), 5, "treatments"),
            (self.blocks.len(), 6, "blocks"),
            (self.controls.len(), 20, "controls"),
            (combinations, MOST_COMBINATIONS, "combinations of treatments"),
            (longest.unwrap_or(0), LONGEST_TEXT, "characters in its aim or constraints"),
        ];
        match sizes.into_iter().find(|(size, most, _)| size > most) {
            Some((size, most, what)) => Err(Fault::LimitExceeded.error(
                format!(
                    "An experiment can have {} {what}, and this has {}.",
                    format::count(most),
                    format::count(size)
                ),
                "Describe a part of it.",
            )),
            None => Ok(()),
        }
    }

    /// Each name will head a column of the sheet.
    fn check_names(&mut self) -> Result<()> {
        let mut taken: Vec<String> = self.responses.iter().filter_map(Response::companion).collect();
        let responses = self.responses.iter_mut().map(|it| &mut it.name);
        let units = self.units.iter_mut().map(|it| &mut it.name);
        let treatments = self.treatments.iter_mut().map(|it| &mut it.name);
        for name in
            responses.chain(units).chain(treatments).chain(self.blocks.iter_mut().map(|it| &mut it.name))
        {
            tidy(name)?;
            if [SAMPLE_ID, CODE, ORIGIN, PLAN].iter().any(|own| same_name(own, name)) {
                return Err(invalid(
                    format!("'{name}' is a column that Yates adds to a sheet."),
                    "Choose another name.",
                ));
            }
            if taken.iter().any(|other| same_name(other, name)) {
                return Err(invalid(
                    format!("Two things are named '{name}'."),
                    "Give each response, unit, treatment and block its own name. A unit that holds others is a block already.",
                ));
            }
            taken.push(name.clone());
        }
        self.controls.iter_mut().try_for_each(|control| tidy(&mut control.name))?;
        repeated(self.controls.iter().map(|control| &control.name)).map_or(Ok(()), |name| {
            Err(invalid(format!("The control '{name}' is listed twice."), "List it once."))
        })
    }
}

fn tidy(name: &mut String) -> Result<()> {
    *name = name.split_whitespace().collect::<Vec<_>>().join(" ");
    if name.is_empty() || name.chars().count() > LONGEST_NAME {
        return Err(invalid(
            "A name or a level is blank or too long.",
            format!("Give each 1 to {LONGEST_NAME} characters."),
        ));
    }
    Ok(())
}

fn repeated<'a>(names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = std::collections::BTreeSet::new();
    names.into_iter().find(|name| !seen.insert(name.to_lowercase()))
}

fn check_response(response: &Response) -> Result<()> {
    let Response { name, kind, baseline, difference, .. } = response;
    let changed = baseline.zip(*difference).map(|(baseline, difference)| baseline + difference);
    let all_within = |low: f64, high: f64| baseline.iter().chain(&changed).all(|&it| low < it && it < high);
    let is_log = response.log_scale == Some(true);
    let (cause, fix) = match kind {
        _ if response.sd.is_some_and(|sd| sd <= 0.0) => {
            ("has an SD that is not above zero", "Give an SD above zero, or none.")
        }
        _ if *difference == Some(0.0) => {
            ("has a difference of zero", "Give the smallest change that would matter.")
        }
        _ if response.out_of.is_some() && *kind != Some(ResponseKind::Proportion) => {
            ("has 'out_of', but is not a proportion", "Set its kind to proportion, or leave that out.")
        }
        Some(kind) if is_log && *kind != ResponseKind::Continuous => {
            ("has 'log_scale', but is not continuous", "Leave that out: its model has a scale of its own.")
        }
        Some(ResponseKind::Proportion) if !all_within(0.0, 1.0) => (
            "is a proportion, so its baseline, and that plus its difference, must lie between 0 and 1",
            "Write 20% as 0.2.",
        ),
        _ if (is_log || matches!(kind, Some(ResponseKind::Count | ResponseKind::TimeToEvent)))
            && !all_within(0.0, f64::INFINITY) =>
        {
            (
                "needs a baseline, and a baseline plus difference, above zero",
                "Give both in the units that are measured.",
            )
        }
        _ => return Ok(()),
    };
    Err(invalid(format!("The response '{name}' {cause}."), fix))
}

fn check_treatment(treatment: &mut Treatment) -> Result<()> {
    treatment.levels.iter_mut().try_for_each(tidy)?;
    treatment.dose_unit.iter_mut().try_for_each(tidy)?;
    treatment.split_off_dose_unit();
    let name = &treatment.name;
    let amounts = treatment.amounts();
    let spelt: Vec<String> = amounts.iter().flatten().map(f64::to_string).collect();
    if let Some(level) = repeated(treatment.levels.iter()).or(repeated(spelt.iter())) {
        return Err(invalid(
            format!("'{name}' has the level '{level}' twice."),
            "List each level once. Replicates are counted under 'units'.",
        ));
    }
    if let Some(level) = treatment.levels.iter().find(|level| yates_table::is_missing_text(level)) {
        return Err(invalid(
            format!("The level '{level}' of '{name}' would be read back from a sheet as a missing value."),
            "Spell it out.",
        ));
    }
    if treatment.is(TreatmentKind::Dose) && amounts.is_none_or(|doses| doses.iter().any(|&dose| dose < 0.0)) {
        return Err(invalid(
            format!("The doses of '{name}' are not all numbers of zero or more."),
            "Give all of them in one unit, with 0 for the vehicle.",
        ));
    }
    if treatment.expected_ec50.is_some_and(|ec50| ec50 <= 0.0 || !treatment.is(TreatmentKind::Dose)) {
        return Err(invalid(
            format!("The expected EC50 of '{name}' cannot be used."),
            "Give a dose above zero, for a treatment whose kind is dose.",
        ));
    }
    Ok(())
}
