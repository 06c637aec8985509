//! Whether there is something to compare with, and something to show that the assay works.

use yates_table::words;

use super::{Finding, Review, Severity::*};
use crate::experiment::{ControlKind, Treatment, TreatmentKind};

const SUBSTANCES: &str = "drug compound inhibitor agonist antagonist ligand antibody sirna shrna peptide toxin extract injection vaccine";
const VEHICLES: &str =
    "vehicle placebo saline pbs dmso ethanol solvent carrier buffer water mock sham scrambled isotype";

fn mentions(name: &str, list: &str) -> bool {
    words(name)
        .iter()
        .any(|word| list.split(' ').any(|entry| entry == word || word.strip_suffix('s') == Some(entry)))
}

/// Whether it is something that must be dissolved or delivered.
fn is_substance(treatment: &Treatment) -> bool {
    treatment.is(TreatmentKind::Dose)
        || [&treatment.name].into_iter().chain(&treatment.levels).any(|name| mentions(name, SUBSTANCES))
}

pub(super) fn findings(review: &Review) -> Vec<Finding> {
    let experiment = review.experiment;
    let assigned = || experiment.treatments.iter().filter(|it| it.is_assigned() && it.levels.len() > 1);
    let Some(first) = assigned().find(|it| is_substance(it)).or(assigned().next()) else { return Vec::new() };
    let (name, is_substance) = (&first.name, is_substance(first));
    let declares = |kind: ControlKind| experiment.controls.iter().any(|control| control.kind == kind);
    let is_vehicle = |level: &String| mentions(level, VEHICLES) || level.parse() == Ok(0.0);
    let has_vehicle_group = assigned().flat_map(|it| &it.levels).any(is_vehicle);
    let has_control_group = has_vehicle_group || assigned().any(|it| experiment.control_level(it).is_some());
    let apart = experiment
        .assay_controls()
        .find(|it| matches!(it.kind, ControlKind::Negative | ControlKind::Vehicle));
    let mut found = Vec::new();
    match apart {
        _ if has_control_group => {}
        Some(control) => found.push(if review.is_in_vitro() { Minor } else { Moderate }.finding(
            "control_not_compared",
            format!("The control '{}' is not a level of {name}, so it gets no units of its own in the sample table, and nothing is tested against it.", control.name),
            format!("Add it to the levels of {name}, so that it is randomised and replicated with the rest."),
        )),
        None => found.push(if is_substance || review.is_in_vitro() { Moderate } else { Minor }.finding(
            "no_negative_control",
            format!("No level of {name} is a control. The levels can be compared with each other, but if they come out alike, you cannot tell whether all work or none does."),
            "Add an untreated or standard level, or mark the one that you have under controls.",
        )),
    }
    if is_substance && !has_vehicle_group && !declares(ControlKind::Vehicle) && has_control_group {
        found.push(Moderate.finding(
            "no_vehicle_control",
            format!("No group is said to get the solvent and handling of {name} without the substance. DMSO, ethanol and injections have effects of their own."),
            "Give the control the same vehicle, volume and handling, and mark it as a vehicle control.",
        ));
    }
    if (is_substance || review.is_in_vitro()) && !declares(ControlKind::Positive) {
        found.push(if review.is_in_vitro() { Moderate } else { Minor }.finding(
            "no_positive_control",
            format!("Nothing is known to give a response. If {name} shows no effect, you cannot tell that from an assay that failed."),
            "Add a treatment that is known to work, as a positive control.",
        ));
    }
    found
}
