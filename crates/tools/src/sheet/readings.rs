//! Lays a reader's grids, or a table of readings, into the sheet that was planned.

use yates_design::experiment::{SAMPLE_ID, same_name};
use yates_protocol::{Category, format};
use yates_table::{Column, Factor, MISSING, Values, r, words};

use super::{Plan, Readings, returned::Work};
use crate::{
    dataset::Dataset,
    error::{Error, Result},
    matching::Matching,
    present::r_code,
    privacy::sealed,
    tool::Call,
};

/// A reader's grid is read into these, and `value`.
const PLACES: [&str; 4] = ["plate", "well", "row", "column"];

impl Work {
    pub(super) fn lay_in(
        &mut self,
        call: &mut Call,
        sheet: &Dataset,
        plan: &Plan,
        readings: &Readings,
    ) -> Result<(usize, Option<String>)> {
        let own = call.data;
        self.code.push(format!("other <- d\n{}", sheet.r_code.trim_end()));
        let (sheet_keys, own_keys) = self.keys(call, sheet, plan, readings.first_plate)?;
        let matching = Matching::new(&sheet_keys, &own_keys.iter().collect::<Vec<_>>(), &own.id)?;
        let mut partners: Vec<u32> =
            matching.partners.iter().copied().filter(|&row| row != MISSING).collect();
        partners.sort_unstable();
        if sheet_keys[0].name() != SAMPLE_ID && partners.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(Error::invalid(
                "The plan has several readings of each well, and the file has one.",
                "Fill in the sheet itself, which has a row for each reading.",
            ));
        }
        self.code.push(matching.r_code.clone());
        let (source, response) = response_column(call, plan, readings)?;
        let is_place =
            |column: &&Column| PLACES.iter().chain([&SAMPLE_ID]).any(|name| same_name(name, column.name()));
        for column in own.table.columns().iter().filter(|column| !is_place(column)) {
            let name = if Some(column.name()) == source { &response } else { column.name() };
            self.merge(call, sealed(column.clone()).select(&matching.partners), name)?;
        }
        let found = matching.partners.iter().filter(|&&row| row != MISSING).count();
        let (is_by_well, unused) = (sheet_keys[0].name() != SAMPLE_ID, own.table.n_rows() - found);
        let keys = format::list(sheet_keys.iter().map(|key| key.name()));
        self.done.push(format!(
            "Matched {} of the {} of {} by {keys}",
            format::count(found),
            format::counted(sheet.table.n_rows(), "row"),
            sheet.id
        ));
        if unused > 0 && is_by_well {
            self.done
                .push(format!("Left out {} that the plan does not use", format::counted(unused, "well")));
        } else if unused > 0 {
            call.warn(
                "unmatched_rows",
                format!(
                    "Left out {} of {}, whose {SAMPLE_ID} is not in the plan.",
                    format::counted(unused, "row"),
                    own.id
                ),
            );
        }
        Ok((found, source.map(|_| response)))
    }

    /// The columns of the sheet and of the call's table by which their rows match.
    fn keys<'s>(
        &mut self,
        call: &Call,
        sheet: &'s Dataset,
        plan: &Plan,
        first_plate: Option<u32>,
    ) -> Result<(Vec<&'s Column>, Vec<Column>)> {
        let own = &call.data.table;
        let both = |name: &str| sheet.table.column(name).ok().zip(own.column(name).ok());
        if let (Some((id, own_id)), None) = (both(SAMPLE_ID), first_plate) {
            return Ok((vec![id], vec![own_id.clone()]));
        }
        let (Some((well, own_well)), Ok(plate)) = (both("well"), sheet.table.column("plate")) else {
            let fix = format!(
                "Load a plate reader's grid for a plate map, or a table with the sheet's column {SAMPLE_ID}."
            );
            return Err(Error::new(
                Category::UnknownColumn,
                format!("{} and the plan in {} share neither wells nor sample ids.", call.data.id, sheet.id),
                fix,
            ));
        };
        require_same_format(plan, call.data)?;
        let mut numbers = match own.column("plate") {
            Ok(column) => column.numbers()?.to_vec(),
            Err(_) => vec![1.0; own.n_rows()],
        };
        let (read, planned) = (Factor::from_numbers(&numbers).n_levels(), plate.factor().n_levels());
        if let Some(order) = order_by_titles(call.data, &numbers) {
            let listed = |side: fn(&(f64, f64)) -> f64| {
                order.iter().map(|pair| r::number(side(pair))).collect::<Vec<_>>().join(", ")
            };
            self.code.push(format!(
                "other$plate <- c({})[match(other$plate, c({}))]",
                listed(|pair| pair.1),
                listed(|pair| pair.0)
            ));
            numbers.iter_mut().for_each(|number| {
                *number = order.iter().find(|pair| pair.0 == *number).map_or(*number, |pair| pair.1)
            });
            self.done.push("Put the grids in the order of the plate numbers in their titles".into());
        }
        let lowest = numbers.iter().copied().fold(f64::INFINITY, f64::min);
        let is_grid = call.data.layout.as_ref().is_some_and(|layout| !layout.grids.is_empty());
        let counts = format!("The file has {}, and the plan has {planned}.", format::counted(read, "plate"));
        let shift = match first_plate {
            first if read + first.map_or(0, |first| first as usize - 1) > planned => {
                return Err(Error::invalid(
                    counts,
                    "If the grids are several readings of one plate, choose one with 'grids' in the import options.",
                ));
            }
            Some(first) => f64::from(first) - lowest,
            None if read == planned && is_grid => 1.0 - lowest,
            None if read == planned || lowest > 1.0 && !is_grid => 0.0,
            None => {
                let call =
                    call.on_same_table("join_plan", serde_json::json!({"plan": sheet.id, "first_plate": 1}));
                let fix = "Say which plate it starts at, with 'first_plate' of join_plan. Then join the next file to the table which that makes.";
                return Err(Error::invalid(counts, fix).suggesting(call));
            }
        };
        let name = own.column("plate").map_or("plate", Column::name);
        let start = if own.column("plate").is_ok() { format!("other${}", r::name(name)) } else { "1".into() };
        self.code.push(format!("other$plate <- {start} + {}", r::number(shift)));
        Ok((
            vec![plate, well],
            vec![
                Column::from_numbers("plate", numbers.iter().map(|number| number + shift)),
                own_well.clone(),
            ],
        ))
    }

    /// A value that comes back takes the place of the sheet's. A blank leaves the sheet's as it is.
    fn merge(&mut self, call: &mut Call, new: Column, name: &str) -> Result<()> {
        let brought = format!("other${}[partner]", r::name(new.name()));
        let Some(old) = self.columns.iter_mut().find(|old| same_name(old.name(), name)) else {
            self.code.push(format!("{} <- {brought}", r_code::column(name)));
            self.columns.push(new.with_name(name));
            return Ok(());
        };
        let (name, rows) = (old.name().to_owned(), 0..old.len());
        self.code.push(format!("{0} <- ifelse(is.na({brought}), {0}, {brought})", r_code::column(&name)));
        let changed = rows
            .clone()
            .filter(|&row| !new.is_missing(row) && !old.is_missing(row) && new.cell(row) != old.cell(row))
            .count();
        if changed > 0 {
            call.warn(
                "plan_overridden",
                format!(
                    "{name} already had another value in {}. The one from {} is used.",
                    format::counted(changed, "row"),
                    call.data.id
                ),
            );
        }
        let merged = match old.values() {
            _ if old.missing() == old.len() => new,
            Values::Text(_) => {
                Column::from_labels("", rows.map(|row| new.cell(row).or(old.cell(row)).unwrap_or_default()))
                    .with_secrecy(new.secrecy())
            }
            _ => {
                let pairs = new.numbers()?.iter().zip(old.numbers()?);
                Column::from_numbers("", pairs.map(|(&new, &old)| if new.is_nan() { old } else { new }))
                    .with_secrecy(new.secrecy())
            }
        };
        *old = merged.with_name(name);
        Ok(())
    }
}

/// The column of readings that is to be renamed, if any, and the response that it holds.
fn response_column<'c>(
    call: &Call<'c>,
    plan: &Plan,
    readings: &Readings,
) -> Result<(Option<&'c str>, String)> {
    let responses = &plan.experiment.responses;
    let source = call.column(readings.column.unwrap_or("value")).ok().map(Column::name);
    let planned =
        |name: &str| responses.iter().find(|it| same_name(&it.name, name)).map(|it| it.name.clone());
    let response = match readings.response {
        Some(name) => planned(name).or(Some(name.into())),
        None => source.and_then(planned).or(plan.experiment.main_response().map(|it| it.name.clone())),
    };
    if source.is_none() && responses.iter().all(|it| call.column(&it.name).is_err()) {
        return Err(Error::invalid(
            format!("No column of {} is named as a response of the plan.", call.data.id),
            "Say which column holds the readings.",
        ));
    }
    Ok((source, response.or(source.map(String::from)).unwrap_or_default()))
}

/// Every well of a smaller plate has a namesake on a larger one, so the two would match without a murmur.
fn require_same_format(plan: &Plan, readings: &Dataset) -> Result<()> {
    let Some((rows, columns)) = plan.plate else { return Ok(()) };
    match readings
        .layout
        .iter()
        .flat_map(|layout| &layout.grids)
        .find(|grid| grid.rows > rows || grid.columns > columns)
    {
        None => Ok(()),
        Some(grid) => Err(Error::invalid(
            format!(
                "The plan is for plates of {rows} rows and {columns} columns, and grid {} has {} and {}.",
                grid.number, grid.rows, grid.columns
            ),
            "Check that this file and this plate map belong together.",
        )),
    }
}

/// For each grid in the file's order, its place by its title, if the titles number the plates in another order.
fn order_by_titles(readings: &Dataset, plates: &[f64]) -> Option<Vec<(f64, f64)>> {
    let number = |title: &str| {
        let words = words(title).join(" ");
        let after = words[words.find("plate")? + "plate".len()..].trim_start();
        after[..after.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(after.len())]
            .parse::<u32>()
            .ok()
    };
    let grids = readings.layout.as_ref()?.grids.iter().filter(|grid| plates.contains(&(grid.number as f64)));
    let mut titled: Vec<(u32, usize)> =
        grids.map(|grid| Some((number(&grid.title)?, grid.number))).collect::<Option<_>>()?;
    let in_file = titled.clone();
    titled.sort_unstable();
    let is_reordered = titled != in_file && titled.is_sorted_by(|a, b| a.0 < b.0);
    is_reordered
        .then(|| titled.iter().zip(&in_file).map(|(own, place)| (own.1 as f64, place.1 as f64)).collect())
}
