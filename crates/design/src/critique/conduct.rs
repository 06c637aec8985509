//! Bias that can enter while the experiment is carried out.

use yates_protocol::format::{self, plural};
use yates_stats::study::Hint;

use super::{Finding, Review, Severity::*};
use crate::experiment::{Blinding, EdgeWells, Randomisation, RunOrder, Treatment, TreatmentKind, UnitKind};

pub(super) fn findings(review: &Review) -> Vec<Finding> {
    [randomisation, blinding, run_order, carry_over, fixed_order, edges, only_traits]
        .into_iter()
        .filter_map(|rule| rule(review))
        .collect()
}

fn randomisation(review: &Review) -> Option<Finding> {
    review.experiment.treatments.iter().find(|it| it.is_assigned())?;
    let units = review
        .assigned_nodes()
        .last()
        .map_or_else(|| "units".into(), |node| plural(&review.structure.nodes[node].columns[0]));
    let message = match review.experiment.randomisation? {
        Randomisation::Random => return None,
        Randomisation::Haphazard => format!(
            "The {units} are picked by hand. That is not random: those that come to hand first tend to differ, and the difference goes with the treatment."
        ),
        Randomisation::Systematic => format!(
            "The {units} get their treatments in a fixed order, so any trend in position or time goes with the treatment."
        ),
    };
    // Wells filled from one tube differ only by where they lie.
    let (severity, maker) =
        if review.is_in_vitro() { (Moderate, "plate map") } else { (Serious, "sample table") };
    Some(severity.finding(
        "no_randomisation",
        message,
        format!("Allocate them by random numbers, as the {maker} does."),
    ))
}

fn blinding(review: &Review) -> Option<Finding> {
    review.experiment.blinding.filter(|&it| it == Blinding::Nobody)?;
    let judged: Vec<&String> = review
        .experiment
        .responses
        .iter()
        .filter(|it| it.subjective == Some(true))
        .map(|it| &it.name)
        .collect();
    let is_alive = review.assigned_nodes().any(|node| {
        matches!(review.structure.nodes[node].kind, UnitKind::Organism | UnitKind::Housing | UnitKind::Period)
    });
    let (severity, message) = match judged[..] {
        [] => (if is_alive { Moderate } else { Minor }, "Everyone knows the treatments. That can sway handling, and which values get repeated or left out.".into()),
        _ => (Serious, format!("Whoever judges {} knows the treatments, and will tend to see what they expect.", format::list(judged))),
    };
    Some(severity.finding(
        "no_blinding",
        message,
        "Make the sample table or plate map blind, and give its key to someone who does not measure.",
    ))
}

fn run_order(review: &Review) -> Option<Finding> {
    (review.experiment.run_order? == RunOrder::ByTreatment).then(|| {
        Serious.finding(
            "run_order_drift",
            "One treatment is handled after another, so anything that drifts, such as an instrument, a reagent or the time of day, will look like an effect.",
            "Work down the sample table, whose order is random, or take one of each treatment in every round.",
        )
    })
}

fn carry_over(review: &Review) -> Option<Finding> {
    let node = &review.structure.nodes[review.crossover()?];
    let (subject, treatment) = (
        &review.structure.nodes[node.parents[0]].name,
        &review.experiment.treatments[node.treatments[0]].name,
    );
    let (severity, state) = match review.experiment.washout {
        Some(true) => return None,
        Some(false) => (Serious, "with no time for one to wear off"),
        None => (Moderate, "and no washout is stated"),
    };
    Some(severity.finding(
        "carry_over",
        format!("Each {subject} gets the levels of {treatment} in turn, {state}. What is left of one will be put down to the next."),
        format!("Wait at least five half-lives between periods. If the effect lasts, give each {subject} one level only."),
    ))
}

/// Treatments that were described as if they were times.
fn fixed_order(review: &Review) -> Option<Finding> {
    let experiment = review.experiment;
    let is_given = |it: &Treatment| {
        experiment.washout.is_some() && review.crossover().is_none() || Hint::of(&it.name) == Hint::Setting
    };
    let index = experiment
        .treatments
        .iter()
        .position(|it| it.is(TreatmentKind::Repeated) && !it.names_a_time() && is_given(it))?;
    let (treatment, unit) = (&experiment.treatments[index], review.structure.replication(index)?.unit);
    let name = &treatment.name;
    // Rising doses often cannot be given in any other order.
    Some(if treatment.amounts().is_some() { Moderate } else { Serious }.finding(
        "carry_over",
        format!("Every {unit} gets the levels of {name} in the same order, so their effects cannot be told from the passing of time, or from what went before."),
        format!("Make it a crossover: add a unit named period within {unit}, and apply {name} to that as an assigned treatment."),
    ))
}

fn edges(review: &Review) -> Option<Finding> {
    (review.experiment.edge_wells? == EdgeWells::Used).then(|| {
        if review.experiment.randomisation == Some(Randomisation::Random) { Minor } else { Moderate }.finding(
            "edge_effects",
            "The outer wells hold samples. They dry and warm faster than the rest, which adds noise, and bias if one treatment has more of them.",
            "Fill the outer wells with buffer, or use the plate map, which spreads each treatment over rows and columns.",
        )
    })
}

fn only_traits(review: &Review) -> Option<Finding> {
    let treatments = &review.experiment.treatments;
    let inborn = treatments
        .iter()
        .find(|it| it.is(TreatmentKind::Trait))
        .filter(|_| treatments.iter().all(|it| !it.is_assigned()))?;
    Some(Minor.finding(
        "not_randomisable",
        format!("{} cannot be assigned at random, so anything else that differs between its groups could explain a result.", format::capitalised(&inborn.name)),
        "Match the groups in age, source and housing, as with littermates, and handle them in random order.",
    ))
}
