//! Results coming back: a filled sheet is decoded, and a reader's file is laid into its sheet.

use std::sync::Arc;

use yates_design::experiment::{CODE, SAMPLE_ID, same_name};
use yates_protocol::{Category, Exposure, LineageStep, format};
use yates_table::{Column, Factor, MISSING, Role, Table, Values, r, structure::Partition};

use super::Plan;
use crate::{
    dataset::{Dataset, sealed},
    error::{Error, Result},
    matching::Matching,
    present::r_code,
    tool::Call,
};

/// A reader's grid is read into these, and `value`.
const PLACES: [&str; 4] = ["plate", "well", "row", "column"];

/// How the readings of a table that is not the sheet itself are to be taken.
#[derive(Default)]
pub struct Readings<'a> {
    pub column: Option<&'a str>,
    /// The plan's name for what they are.
    pub response: Option<&'a str>,
    pub first_plate: Option<u32>,
}

/// The call's table with its plan.
pub struct Returned {
    pub plan: Plan,
    /// The same table, if nothing had to be added to it.
    pub data: Arc<Dataset>,
    /// R code that makes `data` from the call's table.
    pub code: String,
    pub done: Vec<String>,
    /// How many of the call's rows have a place in the plan.
    pub rows_used: usize,
    /// The name that a column of readings has been given.
    pub response: Option<String>,
}

impl Returned {
    /// `sheet` is the handle of the table that carries the plan, if the call's own does not.
    pub fn of(call: &mut Call, sheet: Option<&str>, readings: &Readings) -> Result<Self> {
        let own = call.data;
        let sheet = sheet.map_or(Ok(own), |id| call.workspace.sheet(id))?;
        let plan = Plan::unpack(sheet.plan.as_deref().ok_or_else(|| no_plan(call, sheet))?)?;
        if plan.runs.is_some() {
            return Err(Error::invalid(
                format!("Table {} is a run sheet.", sheet.id),
                "Give it to analyze_design or propose_and_decide.",
            ));
        }
        let mut work = Work {
            columns: sheet.table.columns().iter().map(|it| sealed(it.clone(), it.len())).collect(),
            code: Vec::new(),
            done: Vec::new(),
        };
        let (rows_used, response) = if sheet.id == own.id {
            (own.table.n_rows(), None)
        } else {
            work.lay_in(call, sheet, &plan, readings)?
        };
        work.decode(&plan)?;
        let Work { columns, code, done } = work;
        if done.is_empty() {
            return Ok(Self { plan, data: own.clone(), code: String::new(), done, rows_used, response });
        }
        let (table, code) = (Table::new(columns), code.join("\n"));
        let step = |description: &String| LineageStep {
            from: own.id.clone(),
            op: "join_plan".into(),
            description: description.clone(),
            rows_in: own.table.n_rows(),
            rows_out: table.n_rows(),
            reason: None,
        };
        let mut data = Dataset {
            r_code: format!("{}\n{code}", own.r_code.trim_end()),
            lineage: own.lineage.iter().cloned().chain(done.iter().map(step)).collect(),
            copies: own.copies.max(sheet.copies),
            plan: sheet.plan.clone(),
            is_simulated: own.is_simulated || sheet.is_simulated,
            ..Dataset::new(call.new_data_id.clone(), &format!("{}, with its plan", own.name), table)
        };
        // A model could plan a group of one well, to read that well's value as the group's mean.
        let cells = Partition::with_gaps(
            data.table.n_rows(),
            plan.terms.factors.iter().filter_map(|name| data.table.column(name).ok()),
        );
        let is_aimed = !call.by_user
            && sheet.layout.is_none()
            && cells.sizes().into_iter().any(|rows| data.is_few(rows));
        if is_aimed || [own, sheet].iter().any(|it| it.exposure == Exposure::RowLevel) {
            (data.exposure, call.exposure) = (Exposure::RowLevel, Exposure::RowLevel);
        }
        call.reads_simulated |= data.is_simulated;
        Ok(Self { plan, data: data.into(), code, done, rows_used, response })
    }
}

fn no_plan(call: &Call, table: &Dataset) -> Error {
    let error = Error::invalid(
        format!("Table {} carries no plan.", table.id),
        "Give as 'plan' the sample table or plate map that it belongs to. In a new project, load the saved sheet first.",
    );
    match call.workspace.sheets().last() {
        Some(sheet) => error.suggesting(call.amended("plan", sheet.id.as_str())),
        None => error,
    }
}

struct Work {
    columns: Vec<Column>,
    code: Vec<String>,
    done: Vec<String>,
}

impl Work {
    fn lay_in(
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
            self.merge(call, sealed(column.clone(), column.len()).select(&matching.partners), name)?;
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
                    "{} of {} match no {SAMPLE_ID} of the plan, and are left out.",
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
        let numbers = match own.column("plate") {
            Ok(column) => column.numbers()?.to_vec(),
            Err(_) => vec![1.0; own.n_rows()],
        };
        let (read, planned) = (Factor::from_numbers(&numbers).n_levels(), plate.factor().n_levels());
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

    /// Adds the treatments that a blinded sheet's codes stand for.
    fn decode(&mut self, plan: &Plan) -> Result<()> {
        let has = |name: &str| self.columns.iter().position(|column| same_name(column.name(), name));
        let Some(key) = plan.key.as_ref().filter(|key| key.treatments.iter().any(|name| has(name).is_none()))
        else {
            return Ok(());
        };
        let place = has(CODE).ok_or_else(|| {
            Error::new(
                Category::UnknownColumn,
                format!("The sheet is blinded, and has lost its column {CODE}."),
                "Copy that column from the sheet as it was exported.",
            )
        })?;
        let codes = self.columns[place].factor().into_owned();
        let known: std::collections::HashMap<&str, &Vec<String>> =
            key.codes.iter().map(|(code, levels)| (code.as_str(), levels)).collect();
        let look_up = |code: &String| {
            known.get(code.to_uppercase().as_str()).copied().ok_or_else(|| {
                Error::new(
                    Category::BadFile,
                    format!("{CODE} holds a code that is not in the plan."),
                    "Correct it from the sheet as it was exported.",
                )
                .quoting(&format!("It is '{code}'."))
            })
        };
        let decoded = codes.levels().iter().map(look_up).collect::<Result<Vec<_>>>()?;
        self.code.push(format!(
            "unit <- match({}, {})",
            r_code::column(self.columns[place].name()),
            r::strings(codes.levels())
        ));
        for (index, name) in key.treatments.iter().enumerate().rev() {
            let labels: Vec<&str> =
                decoded.iter().map(|levels| levels.get(index).map_or("", String::as_str)).collect();
            let column = Column::from_level_texts(name, &labels, codes.codes()).with_role(Role::Factor);
            let convert = if column.numbers().is_ok() { "as.numeric" } else { "c" };
            self.code.push(format!(
                "{0} <- {convert}({1})[unit]\n{0}[{0} %in% \"\"] <- NA",
                r_code::column(name),
                r::strings(&labels)
            ));
            self.columns.retain(|column| !same_name(column.name(), name));
            self.columns.insert((place + 1).min(self.columns.len()), column);
        }
        self.done.push(format!("Decoded {} from {CODE}", format::list(&key.treatments)));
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
