//! What the description leaves open, most pressing first.

use yates_protocol::format::{self, plural};

use super::Review;
use crate::experiment::{ResponseKind, TreatmentKind, UnitKind};

pub(super) fn open(review: &Review) -> Vec<String> {
    let (experiment, structure) = (review.experiment, &review.structure);
    let mut questions = Vec::new();
    let mut ask = |is_open: bool, question: String| questions.extend(is_open.then_some(question));
    ask(experiment.aim.is_none(), "What question should the experiment answer?".into());
    ask(experiment.responses.is_empty(), "What will you measure?".into());
    structure.gaps().into_iter().for_each(|gap| ask(true, gap));
    let untyped: Vec<&String> =
        experiment.responses.iter().filter(|it| it.kind.is_none()).map(|it| &it.name).take(5).collect();
    ask(
        !untyped.is_empty(),
        format!(
            "What kind of response is {}: a measurement, a count, a proportion or a time to an event?",
            format::list(&untyped)
        ),
    );
    let curves: Vec<_> = experiment.treatments.iter().filter(|it| structure.seeks_ec50(it)).collect();
    curves.iter().for_each(|dose| {
        ask(dose.expected_ec50.is_none(), format!("Roughly where do you expect the EC50 of {}?", dose.name))
    });
    if let Some(response) = experiment.main_response().filter(|_| curves.is_empty()) {
        let (name, is_measured) =
            (&response.name, matches!(response.kind, None | Some(ResponseKind::Continuous)));
        ask(
            response.difference.is_none(),
            format!("What is the smallest change in {name} that would matter?"),
        );
        ask(
            is_measured && response.sd.is_none(),
            format!(
                "How much does {name} vary between units that are treated alike? A pilot or a paper may give an SD."
            ),
        );
        ask(
            !is_measured && response.baseline.is_none(),
            format!("What do you expect of {name} in the control group?"),
        );
        ask(
            response.kind == Some(ResponseKind::Proportion) && response.out_of.is_none(),
            format!(
                "Out of how many is {name} scored? A share that is not counted, such as an area, is a measurement."
            ),
        );
    }
    for (index, treatment) in experiment.treatments.iter().enumerate() {
        let (name, Some(place)) = (&treatment.name, structure.treated(index)) else { continue };
        let (unit, source) = (
            &structure.nodes[place],
            structure.lineage(place).rfind(|&outer| structure.nodes[outer].kind == UnitKind::Repeat),
        );
        ask(
            treatment.kind.is_none() && treatment.names_a_time(),
            format!(
                "Is each {} measured at one {name} only, as described? If it is followed through them all, make {name} repeated.",
                unit.name
            ),
        );
        ask(
            treatment.is(TreatmentKind::Repeated) && !treatment.names_a_time(),
            format!(
                "Is {name} where or when you measure? If it is something that you give, apply it to a unit named period, so that its order is randomised."
            ),
        );
        if let Some(source) = source
            .filter(|_| unit.kind == UnitKind::Other && unit.count > structure.combinations(&unit.treatments))
        {
            let (units, source) = (plural(&unit.name), &structure.nodes[source].name);
            ask(
                true,
                format!(
                    "Are the {units} of one {source} independent, as n takes them to be? If they share their material, set their kind to vessel."
                ),
            );
        }
    }
    let has_assigned = experiment.treatments.iter().any(|it| it.is_assigned());
    ask(
        has_assigned && experiment.randomisation.is_none(),
        "How will you decide which unit gets which treatment?".into(),
    );
    ask(experiment.blinding.is_none(), "Will whoever measures know the treatments?".into());
    ask(experiment.run_order.is_none(), "In what order will the units be handled and measured?".into());
    for block in experiment.blocks.iter().filter(|block| block.arrangement.is_none()) {
        ask(true, format!("How will the treatments be spread over the {}?", plural(&block.name)));
    }
    let is_unblocked =
        experiment.blocks.is_empty() && review.skeleton.as_ref().is_some_and(|it| it.strata.len() == 1);
    ask(is_unblocked, "Will the work be split over days, operators, cages or plates?".into());
    ask(review.uses_plates() && experiment.edge_wells.is_none(), "Will the outer wells hold samples?".into());
    ask(
        review.has(UnitKind::Organism) && experiment.loss_percent.is_none(),
        "What share of the units might be lost along the way?".into(),
    );
    questions
}
