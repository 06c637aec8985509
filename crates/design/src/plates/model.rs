//! What a layout means for the analysis.

use yates_table::structure::Partition;

use super::{COLUMN, Direction, PLATE, PlateMap, ROW, STRIP, WELL};
use crate::{Part, Terms, Variable, experiment::same_name};

/// A treatment that the layout cannot tell from a position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Confounding {
    /// Some of its levels are not linked to the others by any plate.
    Plate(String),
    /// Each combination of these has a single strip.
    Strip(Vec<String>, Direction),
    /// Its doses run in order along each strip.
    Series(String, Direction),
}

fn treatments(map: &PlateMap) -> impl Iterator<Item = &Variable> {
    map.allocation.variables.iter().filter(|it| it.part == Part::Treatment)
}

/// The treatments that go to whole strips, and whether any combination of them has several strips.
fn of_strips(map: &PlateMap, strips: &Partition) -> (Vec<String>, bool) {
    let names: Vec<String> =
        treatments(map).filter(|it| strips.nests_in(&it.partition())).map(|it| it.name.clone()).collect();
    let is_replicated = strips.groups() > map.allocation.partition(&names).groups();
    (names, is_replicated)
}

pub(super) fn terms(map: &PlateMap, plates: &Partition, wells: &Partition) -> Terms {
    let allocation = &map.allocation;
    let mut terms = allocation.terms.clone();
    // The sheet numbers real plates, of which a declared "plate" may have one on each day.
    terms.fixed_blocks.retain(|name| !same_name(name, PLATE) || allocation.partition([name]).same_as(plates));
    let as_on_sheet = |columns: &[String]| {
        let cells = allocation.partition(columns);
        if columns.iter().any(|name| same_name(name, PLATE)) { cells.cross(plates) } else { cells }
    };
    let blocks = terms.fixed_blocks.iter().map(|name| allocation.partition([name]));
    let mut known: Vec<Partition> = blocks.chain(terms.strata.iter().map(|it| as_on_sheet(it))).collect();
    terms.fixed_blocks = terms.fixed_blocks.iter().flat_map(|name| renamed(name)).collect();
    terms
        .strata
        .iter_mut()
        .for_each(|columns| *columns = columns.iter().flat_map(|name| renamed(name)).collect());

    if plates.groups() > 1 && !known.iter().any(|term| term.same_as(plates)) {
        // A fixed effect of plates would swallow whatever does not vary within them.
        let is_nested = known.iter().any(|term| plates.nests_in(term));
        let is_linked = allocation.partition(&terms.factors).linked_sets(plates) == 1;
        if is_linked && !is_nested {
            terms.fixed_blocks.push(PLATE.into());
        } else {
            terms.strata.push(vec![PLATE.into()]);
        }
        known.push(plates.clone());
    }
    if let Some((_, strips)) = &map.strips {
        let is_new = strips.groups() < wells.groups() && !known.iter().any(|term| term.same_as(strips));
        if is_new && of_strips(map, strips).1 {
            terms.strata.push(vec![STRIP.into()]);
        }
    }
    terms
}

/// The columns of the sheet that stand for a unit of the experiment.
fn renamed(name: &str) -> Vec<String> {
    let columns: &[&str] = match name.to_lowercase().as_str() {
        PLATE => &[PLATE],
        WELL => &[PLATE, WELL],
        ROW | COLUMN => &[STRIP],
        _ => &[name],
    };
    columns.iter().map(|&column| column.into()).collect()
}

pub(super) fn confounding(
    map: &PlateMap,
    plates: &Partition,
    wells: &Partition,
    series: Option<String>,
) -> Vec<Confounding> {
    let unlinked = treatments(map).filter(|it| it.partition().linked_sets(plates) > 1);
    let mut found: Vec<Confounding> = unlinked.map(|it| Confounding::Plate(it.name.clone())).collect();
    if let Some((direction, strips)) = &map.strips {
        let (names, is_replicated) = of_strips(map, strips);
        if !is_replicated && !names.is_empty() && strips.groups() < wells.groups() {
            found.push(Confounding::Strip(names, *direction));
        }
        found.extend(series.map(|name| Confounding::Series(name, *direction)));
    }
    found
}
