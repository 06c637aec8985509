//! Steps that change what a row is.

use yates_protocol::{Category, Exposure, format};
use yates_stats::descriptive::{Moments, mean, median, range};
use yates_table::{Column, Factor, MISSING, Role, Secrecy, Values, r, structure::Partition};

use super::{
    step::{Statistic, Step, missing, required},
    work::{Work, columns, names, others, r_groups, require_size, secrecy_of},
};
use crate::{
    arguments::require_distinct,
    error::{Error, Result},
    present::r_code,
};

pub fn long(work: &mut Work, step: &Step) -> Result<String> {
    let table = &work.data.table;
    let stacked = if step.columns.is_empty() { others(table, &[]) } else { columns(table, &step.columns)? };
    let (kept, rows, times) = (others(table, &stacked), table.n_rows(), stacked.len());
    let (name, values_name) =
        (step.name.as_deref().unwrap_or("group"), step.values_name.as_deref().unwrap_or("value"));
    require_size(rows.saturating_mul(times), kept.len() + 2)?;

    let (values, role) = if stacked.iter().all(|column| matches!(column.values(), Values::Text(_))) {
        let cells =
            stacked.iter().flat_map(|column| (0..rows).map(|row| column.cell(row).unwrap_or_default()));
        (Values::Text(Factor::from_labels(cells)), Role::Factor)
    } else {
        let numbers =
            stacked.iter().map(|column| column.numbers()).collect::<yates_table::Result<Vec<_>>>()?;
        (Values::Numbers(numbers.concat()), Role::Number)
    };
    let codes = (0..times as u32).flat_map(|code| std::iter::repeat_n(code, rows)).collect();
    let labels = Factor::new(codes, names(&stacked).into_iter().map(String::from).collect());
    let repeated: Vec<u32> = (0..times).flat_map(|_| 0..rows as u32).collect();
    let mut new: Vec<Column> = kept.iter().map(|column| column.select(&repeated)).collect();
    new.push(Column::new(name, Values::Text(labels)).with_role(Role::Factor));
    new.push(Column::new(values_name, values).with_role(role).with_secrecy(secrecy_of(&stacked)));

    work.code.push(format!(
        "stacked <- d[{}]\nd <- d[rep(seq_len(nrow(d)), ncol(stacked)), setdiff(names(d), names(stacked)), drop = FALSE]\n\
         {} <- rep(names(stacked), each = nrow(stacked))\n{} <- unlist(stacked, use.names = FALSE)",
        r::strings(names(&stacked)),
        r_code::column(name),
        r_code::column(values_name)
    ));
    if kept.iter().any(|column| column.secrecy() == Secrecy::Values) {
        work.data.copies = work.data.copies.saturating_mul(times);
    }
    work.reshape(new)?;
    Ok(format!("Stacked {} into {name} and {values_name}", format::counted(times, "column")))
}

pub fn wide(work: &mut Work, step: &Step) -> Result<String> {
    let table = &work.data.table;
    let (column, values) =
        (table.column(required(&step.column, "column")?)?, table.column(required(&step.values, "values")?)?);
    let by = if step.by.is_empty() { others(table, &[column, values]) } else { columns(table, &step.by)? };
    require_distinct(by.iter().copied().chain([column, values]))?;
    // Its values would become names, which a model is always told.
    if column.secrecy() != Secrecy::None {
        let fix = "If they are not, give the column the role factor in the import options.";
        return Err(Error::invalid(
            format!("the values of '{}' are private, and cannot name columns.", column.name()),
            fix,
        ));
    }
    if !work.call.by_user && work.data.exposure == Exposure::RowLevel {
        let cause = "the names of the new columns would tell which levels these rows have.";
        return Err(Error::invalid(
            cause,
            "Spread the table before picking rows, or run this step from its form.",
        ));
    }
    if column.missing() > 0 {
        return Err(Error::invalid(
            format!("'{}' is missing in some rows.", column.name()),
            "Filter those rows out first.",
        ));
    }
    let (levels, groups) = (column.factor(), Partition::with_gaps(table.n_rows(), by.iter().copied()));
    require_size(groups.groups(), by.len() + levels.n_levels())?;
    let mut sources = vec![vec![MISSING; groups.groups()]; levels.n_levels()];
    for (row, (&level, &group)) in levels.codes().iter().zip(groups.codes()).enumerate() {
        let earlier = std::mem::replace(&mut sources[level as usize][group as usize], row as u32);
        if earlier != MISSING {
            let fix = "Aggregate the replicates first, or add the column that tells them apart to 'by'.";
            let error = Error::invalid("two rows belong in the same cell.", fix);
            return Err(error.quoting(&format!("They are rows {} and {}.", earlier + 1, row + 1)));
        }
    }
    let first_rows = groups.first_rows();
    let spread =
        levels.levels().iter().zip(&sources).map(|(level, rows)| values.select(rows).with_name(level));
    let new = by.iter().map(|column| column.select(&first_rows)).chain(spread).collect();

    let keys = if column.numbers().is_ok() {
        r_code::vector(levels.levels().to_vec())
    } else {
        r::strings(levels.levels())
    };
    let code = format!(
        "{}\ncell <- paste(g, match({}, {keys}))\nvalues <- {}\nd <- d[!duplicated(g), {}, drop = FALSE]\nnew <- {}\n\
         for (k in seq_along(new)) d[[new[k]]] <- values[match(paste(seq_len(nrow(d)), k), cell)]",
        r_groups(&by),
        r_code::column(column.name()),
        r_code::column(values.name()),
        r::strings(names(&by)),
        r::strings(levels.levels())
    );
    let words = format!("Spread {} into a column for each level of {}", values.name(), column.name());
    let has_few = levels.counts().into_iter().any(|rows| work.data.is_few(rows));
    work.hide_if(has_few);
    work.code.push(code);
    work.reshape(new)?;
    Ok(words)
}

pub fn aggregate(work: &mut Work, step: &Step) -> Result<String> {
    let table = &work.data.table;
    let (by, measured) = (columns(table, &step.by)?, columns(table, &step.columns)?);
    if by.is_empty() {
        return Err(missing("by"));
    }
    require_distinct(by.iter().chain(&measured).copied())?;
    let (name, summarise): (&str, fn(&mut [f64]) -> f64) = match step.statistic.unwrap_or(Statistic::Mean) {
        Statistic::Mean => ("mean", |values| mean(values)),
        Statistic::Median => ("median", median),
        Statistic::Sum => ("sum", |values| values.iter().sum()),
        Statistic::Sd => ("sd", |values| Moments::of(values).sd()),
        Statistic::Min => ("min", |values| range(values).0),
        Statistic::Max => ("max", |values| range(values).1),
    };
    let groups = Partition::with_gaps(table.n_rows(), by.iter().copied());
    let first_rows = groups.first_rows();
    let mut new: Vec<Column> = by.iter().map(|column| column.select(&first_rows)).collect();
    for column in &measured {
        let each = |mut values: Vec<f64>| if values.is_empty() { f64::NAN } else { summarise(&mut values) };
        let summaries: Vec<f64> = groups.split(column.numbers()?).into_iter().map(each).collect();
        if summaries.iter().any(|value| value.is_infinite()) {
            let cause = format!("the numbers in '{}' are too large.", column.name());
            return Err(Error::new(Category::LimitExceeded, cause, "Express them in other units."));
        }
        new.push(column.with_values(Values::Numbers(summaries)).with_role(Role::Number));
    }
    let mut count = String::from("n_rows");
    while new.iter().any(|column| column.name() == count) {
        count += "_2";
    }
    new.push(
        Column::from_numbers(&count, groups.sizes().into_iter().map(|rows| rows as f64))
            .with_role(Role::Number),
    );

    work.code.push(format!(
        "{}\nrows <- d\nd <- d[!duplicated(g), {}, drop = FALSE]\n\
         each <- function(x) if (all(is.na(x))) NA_real_ else {name}(as.numeric(x), na.rm = TRUE)\n\
         for (name in {}) d[[name]] <- as.vector(tapply(rows[[name]], g, each))\n{} <- tabulate(g)",
        r_groups(&by),
        r::strings(names(&by)),
        r::strings(names(&measured)),
        r_code::column(&count)
    ));
    let taken = if measured.is_empty() {
        "Counted the rows".into()
    } else {
        format!("Took the {name} of {}", format::list(names(&measured)))
    };
    let words = format!("{taken} for each {}", format::list(names(&by)));
    work.reshape(new)?;
    Ok(words)
}
