//! What each well is called: in full for the grid, and in a few letters for the figure.

use std::collections::BTreeSet;

use yates_design::{
    Experiment, Part, Structure, Variable,
    experiment::{TreatmentKind, UnitKind},
    plates::{Content, Format, PlateMap, Well, is_position},
};
use yates_protocol::{format, plate::Paint};
use yates_table::{Column, structure::Partition};

use crate::error::Result;

/// Past this many, a legend is longer than its plate, and colours only help to tell strips apart.
pub const MOST_IN_LEGEND: usize = 48;
const PLAIN_DEPTH: u8 = 60;

/// A treatment, a dose or a control.
pub struct Name {
    pub full: String,
    pub tag: String,
    pub paint: Paint,
}

pub struct Labels {
    /// The combinations of the treatments other than the series of doses.
    pub groups: Vec<Name>,
    /// The series' name, and its doses from the top down.
    pub series: Option<(String, Vec<Name>)>,
    pub controls: Vec<Name>,
    /// The units that a well's sample comes from.
    pub sources: Vec<Variable>,
    /// By row of the allocation.
    group_of: Vec<u32>,
    dose_of: Vec<u32>,
    codes: Option<Column>,
    room: usize,
}

pub struct Label {
    pub full: String,
    pub short: String,
    pub paint: Paint,
    pub group: Option<usize>,
}

impl Labels {
    pub fn new(
        experiment: &Experiment,
        map: &PlateMap,
        format: Format,
        codes: Option<Column>,
    ) -> Result<Self> {
        let room = match format.columns {
            ..=6 => 13,
            7..=12 => 7,
            13..=24 => 4,
            _ => 3,
        };
        let samples: Vec<&[u32]> = map.wells.iter().filter_map(rows_of).collect();
        let is_of_wells = |it: &&Variable| {
            samples
                .iter()
                .all(|rows| rows.iter().all(|&row| it.codes[row as usize] == it.codes[rows[0] as usize]))
        };
        let variables = || map.allocation.variables.iter().filter(is_of_wells);
        let is_kind =
            |it: &Variable, kind| experiment.treatments.iter().any(|t| t.name == it.name && t.is(kind));
        let is_shown = |it: &&Variable| {
            it.part == Part::Treatment && (codes.is_none() || is_kind(it, TreatmentKind::Repeated))
        };
        let mut shown: Vec<&Variable> = variables().filter(is_shown).collect();
        let doses =
            shown.iter().position(|it| is_kind(it, TreatmentKind::Dose)).map(|place| shown.remove(place));
        let (mut groups, group_of) = combinations(&shown, map.allocation.n_rows(), room);
        let (series, dose_of) = doses.map(|doses| steps(doses, room)).unzip();
        if groups.len() > MOST_IN_LEGEND && map.strips.is_none() {
            groups.iter_mut().for_each(|group| group.paint.colour = Some(0));
        }
        Ok(Self {
            controls: controls(experiment, &groups, room),
            sources: sources(&Structure::of(experiment)?, variables().collect()),
            dose_of: dose_of.unwrap_or_default(),
            groups,
            series,
            group_of,
            codes,
            room,
        })
    }

    pub fn is_blind(&self) -> bool {
        self.codes.is_some()
    }

    /// Its short form names only the `sources` given.
    pub fn of(&self, well: &Well, sources: &[&Variable]) -> Label {
        let row = match &well.content {
            Content::Sample(rows) => rows[0] as usize,
            &Content::Control(index) => {
                let Name { full, tag, paint } = &self.controls[index];
                return Label { full: full.clone(), short: tag.clone(), paint: *paint, group: None };
            }
        };
        let group = self.group_of[row] as usize;
        let name = &self.groups[group];
        let (mut full, mut short, mut paint) = (vec![name.full.clone()], vec![name.tag.clone()], name.paint);
        if let Some(code) = self.codes.as_ref().and_then(|codes| codes.cell(row)) {
            let (letters, digits) = code.split_at(3);
            short.push(if self.room < code.len() { format!("{letters}\n{digits}") } else { code.clone() });
            full.push(code);
        }
        if let Some((_, doses)) = &self.series {
            let dose = &doses[self.dose_of[row] as usize];
            paint.depth = dose.paint.depth;
            full.push(dose.full.clone());
            short.push(dose.tag.clone());
        }
        full.extend(self.sources.iter().map(|source| source.label(row).to_owned()));
        let numbers: Vec<String> = sources.iter().map(|source| (source.codes[row] + 1).to_string()).collect();
        short.extend((!numbers.is_empty()).then(|| format!("#{}", numbers.join("."))));
        let joined = |mut parts: Vec<String>, between: &str| {
            parts.retain(|part| !part.is_empty());
            parts.join(between)
        };
        Label { full: joined(full, " | "), short: joined(short, "\n"), paint, group: Some(group) }
    }
}

impl Name {
    /// As a legend gives it.
    pub fn explained(&self) -> String {
        if self.tag == self.full { self.full.clone() } else { format!("{} = {}", self.tag, self.full) }
    }
}

pub fn rows_of(well: &Well) -> Option<&[u32]> {
    if let Content::Sample(rows) = &well.content { Some(rows) } else { None }
}

/// Each name whole if it fits, or else its start. `None` if that leaves two alike.
fn abbreviated(names: &[String], room: usize) -> Option<Vec<String>> {
    let shorten = |name: &String| match name.chars().count() > room {
        // A number that is cut short is another number.
        true if name.starts_with(|first: char| first.is_ascii_digit()) => None,
        true => Some(name.chars().take(room.min(4)).collect::<String>().trim_end().to_owned()),
        false => Some(name.clone()),
    };
    let tags: Vec<String> = names.iter().map(shorten).collect::<Option<_>>()?;
    (tags.iter().map(|tag| tag.to_lowercase()).collect::<BTreeSet<_>>().len() == tags.len()).then_some(tags)
}

/// In the order of their levels, with each row's.
fn combinations(treatments: &[&Variable], rows: usize, room: usize) -> (Vec<Name>, Vec<u32>) {
    let mut cells = treatments.iter().fold(Partition::whole(rows), |cells, it| cells.cross(&it.partition()));
    let firsts = cells.first_rows();
    let mut order: Vec<usize> = (0..firsts.len()).collect();
    order.sort_by_cached_key(|&cell| {
        treatments.iter().map(|it| it.codes[firsts[cell] as usize]).collect::<Vec<_>>()
    });
    cells.renumber(&order);
    let fits = treatments.len() <= if room > 4 { 2 } else { 1 };
    let tags: Option<Vec<Vec<String>>> =
        treatments.iter().map(|it| abbreviated(&it.levels, room).filter(|_| fits)).collect();
    let name = |(index, row): (usize, u32)| {
        let levels = treatments.iter().map(|it| it.label(row as usize));
        let tag = match &tags {
            Some(tags) => {
                let parts = treatments
                    .iter()
                    .zip(tags)
                    .map(|(it, tags)| tags[it.codes[row as usize] as usize].as_str());
                parts.collect::<Vec<_>>().join("\n")
            }
            None => (index + 1).to_string(),
        };
        let paint = Paint { colour: Some(index), depth: PLAIN_DEPTH, is_control: false };
        Name { full: levels.collect::<Vec<_>>().join(" | "), tag, paint }
    };
    (cells.first_rows().into_iter().enumerate().map(name).collect(), cells.codes().to_vec())
}

/// The doses from the top down, with each row's step. They are numbered if any is too long for a well.
fn steps(doses: &Variable, room: usize) -> ((String, Vec<Name>), Vec<u32>) {
    let amounts: Vec<f64> = doses.levels.iter().map(|level| level.parse().unwrap_or(0.0)).collect();
    let mut order: Vec<usize> = (0..amounts.len()).collect();
    order.sort_by(|&a, &b| amounts[b].total_cmp(&amounts[a]));
    let rounded = |level: usize| {
        [doses.levels[level].clone(), format::number(amounts[level])]
            .into_iter()
            .min_by_key(String::len)
            .unwrap_or_default()
    };
    let tags: Vec<String> = order.iter().map(|&level| rounded(level)).collect();
    let tags = abbreviated(&tags, room);
    let mut step_of = vec![0; order.len()];
    let name = |(step, &level): (usize, &usize)| {
        step_of[level] = step as u32;
        let depth = 100 - 100 * step / (order.len() - 1).max(1);
        Name {
            full: doses.levels[level].clone(),
            tag: tags.as_ref().map_or_else(|| format!("d{}", step + 1), |tags| tags[step].clone()),
            paint: Paint { colour: None, depth: depth as u8, is_control: false },
        }
    };
    let names = order.iter().enumerate().map(name).collect();
    ((doses.name.clone(), names), doses.codes.iter().map(|&level| step_of[level as usize]).collect())
}

fn controls(experiment: &Experiment, groups: &[Name], room: usize) -> Vec<Name> {
    let names: Vec<String> = experiment.assay_controls().map(|control| control.name.clone()).collect();
    let is_free = |tags: &Vec<String>| {
        groups.iter().all(|group| tags.iter().all(|tag| !tag.eq_ignore_ascii_case(&group.tag)))
    };
    let tags = abbreviated(&names, room).filter(is_free);
    let name = |(index, full): (usize, &String)| Name {
        full: full.clone(),
        tag: tags.as_ref().map_or_else(|| format!("*{}", index + 1), |tags| tags[index].clone()),
        paint: Paint {
            colour: None,
            depth: (100 * index / (names.len() - 1).max(1)) as u8,
            is_control: true,
        },
    };
    names.iter().enumerate().map(name).collect()
}

/// The smallest units that are more than a place on the plate. Each is numbered through the whole experiment.
fn sources(structure: &Structure, variables: Vec<&Variable>) -> Vec<Variable> {
    let last = structure.nodes.len() - 1;
    let is_place = |node: usize| {
        let it = &structure.nodes[node];
        let is_replicate = node == last && it.kind.is_technical() && !it.parents.is_empty();
        is_position(&it.name) || it.kind == UnitKind::Plate || is_replicate
    };
    let node = |it: &Variable| structure.named(&it.name).filter(|&node| !is_place(node));
    let nodes: Vec<usize> = variables.iter().filter_map(|it| node(it)).collect();
    let is_smallest =
        |outer: usize| !nodes.iter().any(|&inner| inner != outer && structure.holds(outer, inner));
    let is_source = |it: &&Variable| match it.part {
        Part::Block => !is_position(&it.name),
        _ => node(it).is_some_and(is_smallest),
    };
    variables.into_iter().filter(is_source).filter(|it| it.levels.len() > 1).cloned().collect()
}
