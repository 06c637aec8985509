//! What an experiment says about wells and plates.

use yates_protocol::format;
use yates_stats::Result;
use yates_table::{structure::Partition, words};

use super::{
    COLUMN, CONTROL, Direction, PLATE, ROW, Request, STRIP, WELL, invalid, is_position,
    items::{Grouping, Items},
};
use crate::{
    Allocation, Part, Structure,
    experiment::{TreatmentKind, UnitKind, same_name},
};

pub(super) struct Samples {
    /// The well of each row of the allocation.
    pub of_rows: Partition,
    pub items: Items,
    pub apart: Vec<String>,
    /// The unit or block that is a plate, whose members must each fit on one.
    pub declared_plate: Option<String>,
    /// The number of plates, if the experiment gives it and leaves open what goes on which.
    pub stated_plates: Option<usize>,
    pub direction: Option<Direction>,
    /// The unit that is a row or a column of the plate.
    pub declared_line: Option<String>,
    /// Each series of doses, with each sample's dose.
    pub doses: Vec<(String, Vec<f64>)>,
}

impl Samples {
    pub fn new(structure: &Structure, allocation: &Allocation, request: &Request) -> Result<Self> {
        check_names(structure)?;
        let experiment = structure.experiment;
        let of_rows = wells(structure, allocation);
        let declared_plate = declared_plate(structure, allocation)?;
        let mut apart = kept_apart(structure, allocation, request.apart.as_deref())?;
        apart.extend(declared_plate.clone().filter(|name| !apart.contains(name)));
        let groupings = |parts: &[Part]| {
            let variables = allocation.variables.iter().filter(|it| parts.contains(&it.part));
            variables.map(|it| Grouping { name: it.name.clone(), of: it.partition() }).collect()
        };
        let rows = Items {
            treatments: groupings(&[Part::Treatment]),
            units: groupings(&[Part::Block, Part::Unit]),
            sessions: allocation.partition(&apart),
        };
        let firsts = of_rows.first_rows();
        let doses = experiment.treatments.iter().filter(|it| it.is(TreatmentKind::Dose)).filter_map(|it| {
            let (amounts, codes) = (it.amounts()?, &allocation.variable(&it.name)?.codes);
            Some((it.name.clone(), firsts.iter().map(|&row| amounts[codes[row as usize] as usize]).collect()))
        });
        let open_plates =
            experiment.blocks.iter().find(|it| !it.is_planned() && UnitKind::of(&it.name) == UnitKind::Plate);
        let (declared_line, direction) = line(structure, request.direction)?;
        Ok(Self {
            items: rows.merged(&of_rows),
            doses: doses.collect(),
            stated_plates: open_plates.and_then(|block| block.count).map(|count| count as usize),
            of_rows,
            apart,
            declared_plate,
            direction,
            declared_line,
        })
    }
}

fn check_names(structure: &Structure) -> Result<()> {
    let experiment = structure.experiment;
    let others =
        experiment.responses.iter().map(|it| &it.name).chain(experiment.treatments.iter().map(|it| &it.name));
    let blocks = experiment.blocks.iter().map(|it| &it.name).filter(|name| !same_name(name, PLATE));
    let units = experiment.units.iter().map(|it| &it.name).filter(|name| !is_position(name));
    let is_taken = |name: &&String| is_position(name) || same_name(name, CONTROL) || same_name(name, STRIP);
    others.chain(blocks).chain(units).find(is_taken).map_or(Ok(()), |name| {
        Err(invalid(
            format!("'{name}' is a column that a plate map adds to its sheet."),
            "Rename it with define_experiment. If it means a place on the plate, remove it: the map balances rows and columns itself.",
        ))
    })
}

/// Each row has a well of its own, unless it is one of several readings of the unit called well.
fn wells(structure: &Structure, allocation: &Allocation) -> Partition {
    let well = structure.nodes.iter().position(|node| same_name(&node.name, WELL));
    let is_reading = |node: usize| well.is_some_and(|well| well != node && structure.holds(well, node));
    let nodes = (0..structure.nodes.len()).filter(|&node| !is_reading(node));
    allocation.partition(nodes.flat_map(|node| &structure.nodes[node].columns))
}

fn declared_plate(structure: &Structure, allocation: &Allocation) -> Result<Option<String>> {
    let unit =
        structure.nodes.iter().rfind(|node| node.kind == UnitKind::Plate || same_name(&node.name, PLATE));
    let block = structure
        .experiment
        .blocks
        .iter()
        .find(|it| it.is_planned() && UnitKind::of(&it.name) == UnitKind::Plate);
    let name = unit.map(|node| &node.name).or(block.map(|block| &block.name));
    match name {
        Some(name) if !allocation.partition([name]).repeats() => Err(invalid(
            format!("Each {name} of the experiment is one observation, so there are no wells to arrange."),
            format!("Add a unit 'well' within {name}, or make a sample table."),
        )),
        _ => Ok(name.cloned()),
    }
}

/// A plate is made on one day, by one person. Donors, clones and the samples of treated batches can share one.
fn kept_apart(structure: &Structure, allocation: &Allocation, asked: Option<&str>) -> Result<Vec<String>> {
    let says =
        |name: &str, any: &[&str]| words(name).iter().any(|word| any.contains(&word.trim_end_matches('s')));
    let is_material = |name: &str| says(name, &["clone", "line", "lot", "litter"]);
    let blocks = structure.experiment.blocks.iter().filter(|block| {
        block.is_planned() && UnitKind::of(&block.name) != UnitKind::Organism && !is_material(&block.name)
    });
    let repeats = structure.nodes.iter().enumerate().filter(|&(index, node)| {
        let holds_comparison = structure.treatments_of(index).len() < structure.experiment.treatments.len();
        node.kind == UnitKind::Repeat
            && !is_material(&node.name)
            && (holds_comparison || says(&node.name, &["day"]))
    });
    let mut apart: Vec<String> =
        blocks.map(|block| block.name.clone()).chain(repeats.map(|(_, node)| node.name.clone())).collect();
    if let Some(asked) = asked {
        let names = allocation.variables.iter().filter(|it| it.part != Part::Treatment).map(|it| &it.name);
        let name = names.clone().find(|name| same_name(name, asked)).ok_or_else(|| {
            invalid(
                format!("'{asked}' is not a unit of the experiment."),
                format!("It has {}.", format::list(names)),
            )
        })?;
        apart.extend((!apart.contains(name)).then(|| name.clone()));
    }
    Ok(apart)
}

fn line(structure: &Structure, asked: Option<Direction>) -> Result<(Option<String>, Option<Direction>)> {
    let named = |name: &str| structure.nodes.iter().find(|node| same_name(&node.name, name));
    let (node, direction) = match (named(ROW), named(COLUMN)) {
        (None, None) => return Ok((None, asked)),
        (Some(node), None) => (node, Direction::Rows),
        (None, Some(node)) => (node, Direction::Columns),
        (Some(_), Some(_)) => {
            return Err(invalid(
                "The experiment has rows and columns of its own, and so is laid out already.",
                "Remove those two units, since the map balances rows and columns itself, or make a sample table.",
            ));
        }
    };
    if asked.is_some_and(|asked| asked != direction) {
        return Err(invalid(
            format!("The experiment's unit '{}' contradicts that layout.", node.name),
            "Leave out 'layout'.",
        ));
    }
    Ok((Some(node.name.clone()), Some(direction)))
}
