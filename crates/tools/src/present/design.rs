//! An experiment in words, as a table and as a diagram.

use serde_json::json;
use yates_design::{
    Allocation, Experiment, Node, Structure,
    experiment::{Arrangement, Treatment, TreatmentKind, UnitKind},
};
use yates_protocol::{Cell, Diagram, DiagramNode, Offer, TableView, ToolCall, format};
use yates_table::r;

const MOST_NAMED_LEVELS: usize = 8;
const MOST_ROWS_IN_CODE: usize = 1000;

pub fn summary(structure: &Structure) -> String {
    let experiment = structure.experiment;
    let compared = format::list(experiment.treatments.iter().map(with_levels));
    let start =
        if compared.is_empty() { "An experiment".into() } else { format!("An experiment on {compared}") };
    match (structure.gaps().len(), structure.n_rows()) {
        (0, Some(rows)) => format!("{start}, with {}.", format::counted(rows, "observation")),
        (gaps, _) => {
            format!("{start}. It cannot be laid out yet: {} to answer.", format::counted(gaps, "question"))
        }
    }
}

fn with_levels(Treatment { name, levels, dose_unit, .. }: &Treatment) -> String {
    let name = dose_unit.as_ref().map_or_else(|| name.clone(), |unit| format!("{name} in {unit}"));
    match levels.len() {
        0 => name,
        1..=MOST_NAMED_LEVELS => format!("{name} ({})", levels.join(", ")),
        many => format!("{name} ({} levels)", format::count(many)),
    }
}

pub fn replication(structure: &Structure) -> Vec<String> {
    // A block with one treatment to each takes the place of the units, as a finding explains.
    if structure.experiment.blocks.iter().any(|block| block.arrangement == Some(Arrangement::ByTreatment)) {
        return Vec::new();
    }
    let treatments = 0..structure.experiment.treatments.len();
    let shares = structure
        .experiment
        .blocks
        .iter()
        .filter(|it| it.arrangement == Some(Arrangement::Balanced))
        .filter_map(|block| {
            let node = structure.held_by(block)?;
            let (total, count, treatments) =
                (structure.total(node)?, block.count? as usize, structure.treatments_of(node));
            let parts = count * structure.combinations(&treatments)?;
            let scope = if treatments.is_empty() { "" } else { " of each treatment" };
            (total % parts == 0).then(|| {
                format!(
                    "Each {} gets {}{scope}.",
                    block.name,
                    format::counted(total / parts, &structure.nodes[node].name)
                )
            })
        });
    treatments
        .filter_map(|index| structure.replication(index))
        .map(|it| it.sentence())
        .chain(shares)
        .collect()
}

pub fn facts(structure: &Structure) -> Vec<String> {
    let (experiment, mut facts) = (structure.experiment, replication(structure));
    facts.extend(experiment.assay_controls().map(|control| {
        format!("{} is not a level of any treatment, so it only checks the assay: a plate map gives it wells, and it is not compared.", control.name)
    }));
    facts
}

pub fn diagram(structure: &Structure) -> Option<Diagram> {
    let experiment = structure.experiment;
    let node = |(index, node): (usize, &Node)| {
        let holders: Vec<&str> =
            node.parents.iter().map(|&parent| structure.nodes[parent].name.as_str()).collect();
        let total = structure.total(index).map(|total| format!("{} in all", format::count(total)));
        let each = node
            .count
            .filter(|_| !holders.is_empty())
            .map(|count| format!("{} in each {}", format::count(count), holders.join(" and ")));
        let detail = each.into_iter().chain(total).collect::<Vec<_>>().join(", ");
        let is_last = index + 1 == structure.nodes.len();
        DiagramNode {
            label: node.columns.join(" × "),
            detail: if detail.is_empty() { "how many?".into() } else { detail },
            applied: node
                .treatments
                .iter()
                .map(|&index| with_levels(&experiment.treatments[index]))
                .collect(),
            measured: experiment.responses.iter().filter(|_| is_last).map(|it| it.name.clone()).collect(),
            parents: node.parents.clone(),
        }
    };
    (!structure.nodes.is_empty()).then(|| Diagram {
        title: "The units".into(),
        caption: "Each box lies within those above it. A treatment is replicated by the unit that it is applied to, and not by any below.".into(),
        nodes: structure.nodes.iter().enumerate().map(node).collect(),
    })
}

/// What the diagram does not show.
pub fn table(experiment: &Experiment) -> TableView {
    let listed = |items: Vec<String>| (!items.is_empty()).then(|| items.join("; "));
    let noted = |name: &str, notes: Vec<Option<String>>| match notes.into_iter().flatten().collect::<Vec<_>>()
    {
        notes if notes.is_empty() => name.into(),
        notes => format!("{name} ({})", notes.join(", ")),
    };
    let figure = |what: &str, value: Option<f64>| value.map(|value| format!("{what} {value}"));
    let responses = experiment.responses.iter().map(|it| {
        let primary = (it.primary == Some(true)).then(|| "primary".into());
        let kind = it.kind.map(|kind| kind.words().to_lowercase());
        noted(
            &it.name,
            vec![
                kind,
                primary,
                figure("baseline", it.baseline),
                figure("difference", it.difference),
                figure("SD", it.sd),
            ],
        )
    });
    let blocks = experiment.blocks.iter().map(|it| {
        noted(
            &it.name,
            vec![it.count.map(|count| count.to_string()), it.arrangement.map(|it| it.words().to_lowercase())],
        )
    });
    let controls =
        experiment.controls.iter().map(|it| noted(&it.name, vec![Some(it.kind.words().to_lowercase())]));
    let rows = [
        ("Aim", experiment.aim.clone()),
        ("Responses", listed(responses.collect())),
        ("Blocks", listed(blocks.collect())),
        ("Controls", listed(controls.collect())),
        ("Allocation", experiment.randomisation.map(|it| it.words().into())),
        ("Blind to the treatments", experiment.blinding.map(|it| it.words().into())),
        ("Order of work", experiment.run_order.map(|it| it.words().into())),
        ("Outer wells", experiment.edge_wells.map(|it| it.words().into())),
        ("Expected losses", experiment.loss_percent.map(|percent| format!("{percent}%"))),
        (
            "Analysis in mind",
            experiment.analysis.as_ref().and_then(|it| it.method).map(|it| it.words().into()),
        ),
        ("Constraints", experiment.constraints.clone()),
    ];
    let stated = rows.into_iter().filter_map(|(part, text)| Some(vec![Cell::text(part), Cell::text(text?)]));
    TableView::new("The plan", &["Part", "As described"], stated).aggregate()
}

/// R's strata for the same layout, on a response of noise.
pub fn skeleton_in_r(experiment: &Experiment) -> Option<String> {
    Structure::of(experiment).ok()?.n_rows().filter(|&rows| rows <= MOST_ROWS_IN_CODE)?;
    let Allocation { variables, terms } = Allocation::of(experiment).ok()?;
    let columns = variables.iter().map(|it| {
        let codes: Vec<String> = it.codes.iter().map(|code| (code + 1).to_string()).collect();
        format!("  {} = factor(c({})),\n", r::name(&it.name), codes.join(", "))
    });
    let joined =
        |names: &[String], sign: &str| names.iter().map(|name| r::name(name)).collect::<Vec<_>>().join(sign);
    let strata: Vec<String> = terms
        .fixed_blocks
        .iter()
        .map(|name| r::name(name))
        .chain(terms.strata.iter().map(|it| joined(it, ":")))
        .collect();
    let error = if strata.is_empty() { String::new() } else { format!(" + Error({})", strata.join(" + ")) };
    Some(format!(
        "d <- data.frame(\n{}  check.names = FALSE\n)\nsummary(aov(rnorm(nrow(d)) ~ {}{error}, d))",
        columns.collect::<String>(),
        joined(&terms.factors, " * ")
    ))
}

/// The next steps of planning, from the one after the tool that was just run.
pub fn offers(experiment: &Experiment, result_id: &str, after: &str) -> Vec<Offer> {
    let Ok(structure) = Structure::of(experiment) else { return Vec::new() };
    let is_complete = structure.gaps().is_empty();
    let is_timed = experiment.treatments.iter().any(|it| it.is(TreatmentKind::Repeated));
    let has_wells =
        structure.nodes.iter().any(|node| node.kind.is_technical() && node.kind != UnitKind::Sample);
    let mut steps = [
        ("critique_experiment_design", "Critique the design", true, true),
        ("simulate_power", "Simulate its power", is_complete, false),
        ("sample_data_table", "Make the sample table", is_complete, false),
        ("plate_map", "Make a plate map", is_complete && (has_wells || !is_timed), false),
    ];
    let done = steps.iter().position(|&(tool, ..)| tool == after);
    steps.rotate_left(done.unwrap_or(0));
    let offer = |(tool, label, _, ready): (&str, &str, bool, bool)| Offer {
        label: label.into(),
        call: ToolCall::new(tool, json!({"experiment": result_id})),
        ready,
    };
    steps.into_iter().filter(|&(tool, _, applies, _)| applies && tool != after).map(offer).collect()
}
