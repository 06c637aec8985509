//! The plates as pictures, and as a grid of labels.

use std::collections::{BTreeMap, BTreeSet};

use yates_design::{
    Variable,
    plates::{Format, PlateMap, Well},
};
use yates_protocol::{
    Cell, Plate, TableView, format,
    plate::{Paint, WellGroup},
};
use yates_table::row_name;

use super::labels::{Labels, MOST_IN_LEGEND, Name, rows_of};

fn by_plate(map: &PlateMap) -> impl Iterator<Item = &[Well]> {
    map.wells.chunk_by(|a, b| a.plate == b.plate)
}

pub fn plates(map: &PlateMap, labels: &Labels, format: Format) -> Vec<Plate> {
    by_plate(map).map(|wells| plate(wells, map.plates, labels, format)).collect()
}

fn plate(wells: &[Well], plates: usize, labels: &Labels, format: Format) -> Plate {
    let rows: Vec<usize> = wells.iter().filter_map(rows_of).map(|rows| rows[0] as usize).collect();
    let (whole, varying): (Vec<&Variable>, Vec<&Variable>) =
        labels.sources.iter().partition(|it| rows.iter().all(|&row| it.codes[row] == it.codes[rows[0]]));
    let (mut groups, mut present) = (BTreeMap::<Paint, Vec<(usize, String)>>::new(), BTreeSet::new());
    for well in wells {
        let mut label = labels.of(well, &varying);
        present.extend(label.group);
        label.paint.colour = label.paint.colour.map(|colour| colour % Paint::COLOURS);
        groups.entry(label.paint).or_default().push((well.row * format.columns + well.column, label.short));
    }

    let entry = |name: &Name| (name.paint, name.explained().replace('\n', " | "));
    let mut caption = Vec::new();
    let mut legend: Vec<(Paint, String)> = Vec::new();
    if labels.is_blind() && labels.groups.len() == 1 {
        legend.push((labels.groups[0].paint, "Samples, by code".into()));
    } else if present.len() > MOST_IN_LEGEND {
        caption.push("The grid and the sheet name each well in full.".into());
        let example = present.first().map(|&group| entry(&labels.groups[group]));
        legend.extend(example.map(|(paint, text)| (paint, format!("{text}, and so on"))));
    } else {
        legend.extend(
            present.iter().map(|&group| &labels.groups[group]).filter(|it| !it.full.is_empty()).map(entry),
        );
    }
    legend.extend(labels.controls.iter().map(entry));
    if let Some((name, doses)) = &labels.series {
        caption.push(format!("The deeper the shade, the higher the {name}."));
        let colour = (labels.groups.len() == 1).then_some(0);
        let dose = |it: &Name| {
            let text = if it.tag.starts_with('d') { it.explained() } else { format!("{name} {}", it.tag) };
            (Paint { colour, ..it.paint }, text)
        };
        // Doses that are written in their wells need only the ends of the scale.
        let step = if doses[0].tag.starts_with('d') { 1 } else { (doses.len() - 1).max(1) };
        legend.extend(doses.iter().step_by(step).take(MOST_IN_LEGEND).map(dose));
    }
    caption.extend((!labels.controls.is_empty()).then(|| "Controls have a heavy outline.".into()));
    caption.extend((wells.len() < format.wells()).then(|| "Unlabelled wells hold no sample.".into()));

    let mut title =
        if plates > 1 { format!("Plate {} of {plates}", wells[0].plate + 1) } else { "Plate 1".into() };
    if !whole.is_empty() {
        title += &format!(": {}", format::list(whole.iter().map(|it| it.label(rows[0]))));
    }
    // Drawn with the plate, since a download has no caption.
    let names: Vec<&str> = varying.iter().map(|it| it.name.as_str()).collect();
    Plate {
        title,
        caption: caption.join(" "),
        rows: (0..format.rows).map(row_name).collect(),
        columns: format.columns,
        groups: groups.into_iter().map(|(paint, wells)| WellGroup { paint, wells }).collect(),
        legend,
        note: if names.is_empty() {
            String::new()
        } else {
            format!("# is the number of the {}.", names.join(", then the "))
        },
    }
}

/// One plate below another, so that a single file reads back with the plates' own numbers.
pub fn grid(map: &PlateMap, labels: &Labels, format: Format) -> TableView {
    let heading =
        |corner: String| [corner].into_iter().chain((1..=format.columns).map(|column| column.to_string()));
    let mut lines: Vec<Vec<Cell>> = Vec::new();
    for wells in by_plate(map) {
        if wells[0].plate > 0 {
            lines.push(heading(format!("Plate {}", wells[0].plate + 1)).map(Cell::Text).collect());
        }
        let top = lines.len();
        let blank =
            |row: usize| [vec![Cell::Text(row_name(row))], vec![Cell::Empty; format.columns]].concat();
        lines.extend((0..format.rows).map(blank));
        for well in wells {
            lines[top + well.row][well.column + 1] = Cell::Text(labels.of(well, &[]).full);
        }
    }
    // With a word in its corner, a small grid would be read back as an ordinary table.
    let columns: Vec<String> = heading(if format.wells() < 24 { "<>" } else { "Plate 1" }.into()).collect();
    TableView::new("Plate grid", &columns.iter().map(String::as_str).collect::<Vec<_>>(), lines).aggregate()
}
