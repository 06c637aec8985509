//! The long table: a row for each well in use, in reading order.

use serde_json::{Map, Value, json};
use yates_design::{
    Experiment, Part, Structure, Variable,
    experiment::CODE,
    plates::{COLUMN, CONTROL, Content, PLATE, PlateMap, ROW, STRIP, WELL, Well, is_position},
};
use yates_table::{Column, MISSING, Role, Values, row_name};

use crate::{
    error::Result,
    sheet::Plan,
    sheet::{Sheet, blinding},
    tool::Call,
};

/// The sheet, and if it is blind the code of each row of the allocation.
pub fn of(
    call: &Call,
    experiment: &Experiment,
    map: &PlateMap,
    blind: bool,
) -> Result<(Sheet, Option<Column>)> {
    // Hidden before the rows are moved, so that each sample has the code that the sample table gives it.
    let mut described = map.allocation.columns();
    let key = blind.then(|| blinding::hide(&Structure::of(experiment)?, &mut described)).transpose()?;
    let codes = described.iter().find(|column| column.name() == CODE).cloned();
    described.retain(|column| !is_position(column.name()));
    if let Some((_, strips)) = &map.strips {
        described.push(Variable::numbered(STRIP, Part::Unit, strips.codes().to_vec()).column());
    }

    let (wells, rows): (Vec<&Well>, Vec<u32>) =
        map.wells.iter().flat_map(|well| rows_of(well).iter().map(move |&row| (well, row))).unzip();
    let number = |name: &str, of: fn(&Well) -> usize| {
        Column::from_numbers(name, wells.iter().map(|well| (of(well) + 1) as f64)).with_role(Role::Factor)
    };
    let mut columns = vec![
        number(PLATE, |well| well.plate),
        Column::from_labels(
            WELL,
            wells.iter().map(|well| format!("{}{}", row_name(well.row), well.column + 1)),
        ),
        Column::from_labels(ROW, wells.iter().map(|well| row_name(well.row))).with_role(Role::Factor),
        number(COLUMN, |well| well.column),
    ];
    columns.extend(described.iter().map(|column| column.select(&rows)));
    let controls: Vec<&str> = experiment.assay_controls().map(|control| control.name.as_str()).collect();
    if !controls.is_empty() {
        let name =
            |well: &&Well| if let Content::Control(index) = well.content { controls[index] } else { "" };
        columns.push(Column::from_labels(CONTROL, wells.iter().map(name)).with_role(Role::Factor));
    }
    let plan =
        Plan::new(experiment.clone(), map.terms.clone(), key).on_plates(map.format.rows, map.format.columns);
    Ok((Sheet::with_plan(call, "plate_map", plan, columns), codes))
}

/// A control has one row of the sheet, which is none of the allocation's.
fn rows_of(well: &Well) -> &[u32] {
    match &well.content {
        Content::Sample(rows) => rows,
        Content::Control(_) => &[MISSING],
    }
}

/// What the sheet says of each well. What differs among a well's readings is left out.
pub fn wells(sheet: &Sheet, map: &PlateMap) -> Vec<Map<String, Value>> {
    let mut next = 0;
    let describe = |well: &Well| {
        let rows = next..next + rows_of(well).len();
        next = rows.end;
        let field = |column: &Column| {
            let text = column.cell(rows.start)?;
            let is_shared = rows.clone().skip(1).all(|row| column.cell(row).as_ref() == Some(&text));
            let value = match column.values() {
                Values::Numbers(numbers) => {
                    text.parse::<i64>().map_or(json!(numbers[rows.start]), Value::from)
                }
                _ => text.into(),
            };
            is_shared.then(|| (column.name().to_owned(), value))
        };
        sheet.data.table.columns().iter().filter_map(field).collect()
    };
    map.wells.iter().map(describe).collect()
}
