//! Normalising each plate to its own controls.

use serde::Serialize;
use yates_protocol::{Category, Cell, TableView, format};
use yates_stats::descriptive::Moments;
use yates_table::{Column, Role, Secrecy, r, structure::Partition, words};

use super::{
    step::{Method, Step, required},
    work::{Work, columns, level, names, r_groups, secrecy_of},
};
use crate::{
    error::{Error, Result},
    present::{r_code, tables::without_empty_columns},
    privacy::FEWEST_SUMMARISED,
};

/// Below this, screening guidelines call the controls too close for single wells to be trusted.
const GOOD_Z_PRIME: f64 = 0.5;
const MOST_PLATES: usize = 10_000;

#[derive(Serialize)]
pub struct Plate {
    plate: String,
    negative: Control,
    positive: Option<Control>,
    z_prime: Option<f64>,
}

#[derive(Clone, Copy, Serialize)]
struct Control {
    n: usize,
    mean: f64,
    sd: f64,
}

pub fn normalise(work: &mut Work, step: &Step) -> Result<String> {
    let table = &work.data.table;
    let (marker, measured) =
        (table.column(required(&step.column, "column")?)?, table.column(required(&step.values, "values")?)?);
    let method = *required(&step.method, "method")?;
    let mut by = columns(table, &step.by)?;
    if by.is_empty() {
        // Pooling the plates of a table that names them would leave their drift in every value.
        let names_plates = |column: &&Column| {
            words(column.name()).iter().any(|word| word == "plate") && column.role() != Role::Number
        };
        by.extend(table.columns().iter().find(names_plates));
    }
    let (values, marks) = (measured.numbers()?, marker.factor());
    let groups = Partition::with_gaps(table.n_rows(), by.iter().copied());
    if let Some(column) = by.iter().find(|column| column.missing() > 0) {
        return Err(Error::invalid(
            format!("'{}' is missing in some rows.", column.name()),
            "Filter those rows out first.",
        ));
    }
    if groups.groups() > MOST_PLATES {
        return Err(Error::new(
            Category::LimitExceeded,
            format!("there are over {MOST_PLATES} plates."),
            "Check 'by'.",
        ));
    }
    // Each plate's wells of one level, and R code for their statistic `f` beside every row.
    let wells = |wanted: &str| -> Result<(Vec<Control>, String)> {
        let code = level(work, marker, marks.levels(), wanted)?;
        let own = values
            .iter()
            .zip(marks.codes())
            .map(|(&value, &mark)| if mark as usize == code { value } else { f64::NAN });
        let summary = |wells: &Vec<f64>| {
            let moments = Moments::of(wells);
            Control { n: moments.n, mean: moments.mean, sd: moments.sd() }
        };
        let label = &marks.levels()[code];
        let label = if marker.numbers().is_ok() { label.clone() } else { r::string(label) };
        let code = format!(
            "ifelse({} %in% {label}, {}, NA)",
            r_code::column(marker.name()),
            r_code::column(measured.name())
        );
        Ok((groups.split(&own.collect::<Vec<_>>()).iter().map(summary).collect(), code))
    };
    let (negatives, negative_code) = wells(required(&step.negative, "negative")?)?;
    let (positives, positive_code) = step.positive.as_deref().map(wells).transpose()?.unzip();

    let plate = |(index, row): (usize, u32)| {
        let (negative, positive) = (negatives[index], positives.as_ref().map(|positives| positives[index]));
        let z_prime = positive
            .map(|positive| 1.0 - 3.0 * (positive.sd + negative.sd) / (positive.mean - negative.mean).abs());
        let labels: Vec<String> = by.iter().filter_map(|column| column.cell(row as usize)).collect();
        let plate = if labels.is_empty() { "all".into() } else { labels.join(", ") };
        Plate { plate, negative, positive, z_prime: z_prime.filter(|z| z.is_finite()) }
    };
    let plates: Vec<Plate> = groups.first_rows().into_iter().enumerate().map(plate).collect();
    let scales = plates.iter().map(|plate| scale(plate, method)).collect::<Result<Vec<_>>>()?;
    let normalised = values.iter().zip(groups.codes()).map(|(value, &plate)| {
        let (zero, unit) = scales[plate as usize];
        (value - zero) / unit
    });
    let normalised: Vec<f64> = normalised.collect();
    if normalised.iter().any(|value| value.is_infinite()) {
        return Err(Error::new(
            Category::LimitExceeded,
            "the normalised values are too large.",
            "Check the controls.",
        ));
    }

    let y = r_code::column(measured.name());
    let (default_name, formula) = match (method, &positive_code) {
        (Method::PercentOfControl, _) => ("percent_of_control", format!("100 * {y} / each(negative, mean)")),
        (Method::PercentInhibition, None) => {
            ("percent_inhibition", format!("100 * (1 - {y} / each(negative, mean))"))
        }
        (Method::PercentInhibition, Some(_)) => (
            "percent_inhibition",
            format!("100 * (each(negative, mean) - {y}) / (each(negative, mean) - each(positive, mean))"),
        ),
        (Method::ZScore, _) => ("z_score", format!("({y} - each(negative, mean)) / each(negative, sd)")),
    };
    let name = step.name.as_deref().unwrap_or(default_name);
    let mut code = vec![
        r_groups(&by),
        "each <- function(x, f) ave(as.numeric(x), g, FUN = function(x) f(x, na.rm = TRUE))".into(),
        format!("negative <- {negative_code}"),
    ];
    code.extend(positive_code.map(|positive| {
        format!(
            "positive <- {positive}\nz_prime <- (1 - 3 * (each(positive, sd) + each(negative, sd)) / \
             abs(each(positive, mean) - each(negative, mean)))[!duplicated(g)]"
        )
    }));
    code.push(format!("{} <- {formula}", r_code::column(name)));

    let within =
        if by.is_empty() { "the whole table".into() } else { format!("each {}", format::list(names(&by))) };
    let words = format!("Normalised {} to the controls of {within}, as {name}", measured.name());
    let secrecy = measured.secrecy().max(Secrecy::Values);
    let controls = plates.iter().flat_map(|plate| [Some(plate.negative), plate.positive]).flatten();
    let is_public = secrecy != Secrecy::Everything
        && secrecy_of(&by) == Secrecy::None
        && !controls.into_iter().any(|control| work.data.is_few(control.n));
    // The means before and after give the controls' mean.
    let has_few = |wells: &Vec<Control>| wells.iter().map(|it| it.n).sum::<usize>() < FEWEST_SUMMARISED;
    work.hide_if(!work.call.by_user && positives.iter().chain([&negatives]).any(has_few));
    work.put(Column::from_numbers(name, normalised).with_role(Role::Number).with_secrecy(secrecy))?;
    work.code.extend(code);
    report(work, plates, is_public);
    Ok(words)
}

/// The value that becomes zero, and the step that becomes one.
fn scale(plate: &Plate, method: Method) -> Result<(f64, f64)> {
    let Control { mean, sd, .. } = plate.negative;
    let (zero, unit) = match method {
        Method::PercentOfControl => (0.0, mean / 100.0),
        Method::PercentInhibition => {
            (mean, (plate.positive.map_or(0.0, |positive| positive.mean) - mean) / 100.0)
        }
        Method::ZScore => (mean, sd),
    };
    if unit.is_finite() && unit != 0.0 {
        return Ok((zero, unit));
    }
    let cause = "a plate's controls are missing, or give nothing to divide by.";
    let fix = "Every plate needs controls that differ from zero or from each other, and two for a z-score. Filter that plate out.";
    Err(Error::new(Category::NotEstimable, cause, fix).quoting(&format!("The plate is {}.", plate.plate)))
}

fn report(work: &mut Work, plates: Vec<Plate>, is_public: bool) {
    let poor = plates.iter().filter(|plate| plate.z_prime.is_some_and(|z| z < GOOD_Z_PRIME)).count();
    if poor > 0 {
        let of = format::counted(plates.len(), "plate");
        work.call.warn("poor_z_prime", format!("Z′ is below {GOOD_Z_PRIME} on {poor} of {of}: there the controls lie too close for their scatter."));
    }
    if plates.iter().any(|plate| plate.positive.is_some() && plate.z_prime.is_none()) {
        work.call.warn(
            "no_z_prime",
            "Some plates have no Z′, which needs two wells of each control, and means that differ.",
        );
    }
    let cells = |control: Option<Control>| match control {
        Some(Control { n, mean, sd }) => [Cell::Count(n), Cell::number(mean), Cell::number(sd)],
        None => [Cell::Empty, Cell::Empty, Cell::Empty],
    };
    let line = |plate: &Plate| {
        [
            &[Cell::text(&plate.plate)][..],
            &cells(Some(plate.negative)),
            &cells(plate.positive),
            &[Cell::measured(plate.z_prime, 0.1)],
        ]
        .concat()
    };
    let heads = [
        "Plate",
        "Negative n",
        "Negative mean",
        "Negative SD",
        "Positive n",
        "Positive mean",
        "Positive SD",
        "Z′",
    ];
    let table = without_empty_columns(TableView::new("Controls", &heads, plates.iter().map(line)));
    work.findings.tables.push(if is_public { table.aggregate() } else { table });
    work.findings.plates.extend(plates);
}
