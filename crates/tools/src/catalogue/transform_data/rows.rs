//! Steps that leave rows out.

use yates_protocol::{Category, Dropped, format};
use yates_stats::formula::Calculation;
use yates_table::{Secrecy, Table, r};

use super::{
    step::{Step, required},
    work::{Work, rows_view, secrecy_of},
};
use crate::error::{Error, Result};

pub fn filter(work: &mut Work, step: &Step) -> Result<String> {
    let (truths, code) = evaluate(work, required(&step.condition, "condition")?)?;
    let count = |wanted| truths.iter().filter(|&&truth| truth == wanted).count();
    account(work, format!("{code} does not hold"), count(Some(false)));
    account(work, format!("{code} is unknown, because a value is missing"), count(None));
    let kept = keep(work, |row| truths[row] == Some(true))?;
    work.code.push(format!("d <- d[which(rep_len(with(d, {code}), nrow(d))), , drop = FALSE]"));
    Ok(format!("Kept the {} of {} where {code}", format::count(kept), format::counted(truths.len(), "row")))
}

pub fn exclude(work: &mut Work, step: &Step) -> Result<String> {
    let reason = required(&step.reason, "reason")?;
    let total = work.data.table.n_rows();
    let (is_out, place, words) = match (&step.condition, step.rows.as_slice()) {
        (Some(condition), []) => {
            let (truths, code) = evaluate(work, condition)?;
            let is_out: Vec<bool> = truths.iter().map(|&truth| truth == Some(true)).collect();
            (is_out, format!("!rep_len(with(d, {code}), nrow(d)) %in% TRUE"), format!("where {code}"))
        }
        (None, [_, ..]) => {
            let mut rows = step.rows.clone();
            rows.sort_unstable();
            rows.dedup();
            if let Some(row) = rows.iter().find(|row| !(1..=total).contains(row)) {
                return Err(Error::invalid(
                    format!("there is no row {row}."),
                    "Count the table's rows from one.",
                ));
            }
            work.hide_if(!work.call.by_user);
            let is_out = (1..=total).map(|row| rows.binary_search(&row).is_ok()).collect();
            (is_out, format!("-{}", r::indices(&rows)), "by number".into())
        }
        _ => {
            return Err(Error::invalid(
                "it is not clear which rows to exclude.",
                "Give either 'rows' or 'condition'.",
            ));
        }
    };
    let excluded: Vec<u32> = (0..total as u32).filter(|&row| is_out[row as usize]).collect();
    if excluded.is_empty() {
        work.call.warn("nothing_excluded", format!("There is no row {words}, so none was excluded."));
    } else {
        work.findings.tables.push(rows_view(&format!("Excluded: {reason}"), &work.data.table, &excluded));
    }
    account(work, format!("excluded {words}"), excluded.len());
    keep(work, |row| !is_out[row])?;
    work.code.push(format!("d <- d[{place}, , drop = FALSE] # {}", r::string(reason)));
    Ok(format!("Excluded {} {words}", format::counted(excluded.len(), "row")))
}

fn evaluate(work: &mut Work, condition: &str) -> Result<(Vec<Option<bool>>, String)> {
    let condition = Calculation::parse(condition, &work.data.table)?;
    let (truths, code, compared) = (condition.truths()?, condition.code(), condition.compared_columns());
    let (can_aim, quotes_a_secret) =
        (work.call.can_aim(&work.data, &compared), secrecy_of(&compared) == Secrecy::Everything);
    work.hide_if(can_aim);
    work.call.withhold_if(quotes_a_secret);
    Ok((truths, code))
}

fn account(work: &mut Work, reason: String, count: usize) {
    if count > 0 && !work.is_reshaped {
        work.dropped.push(Dropped { reason, count });
    }
}

fn keep(work: &mut Work, is_kept: impl Fn(usize) -> bool) -> Result<usize> {
    let rows: Vec<u32> = (0..work.data.table.n_rows() as u32).filter(|&row| is_kept(row as usize)).collect();
    if rows.is_empty() {
        let fix = "Check the condition. Text must match a level exactly, capitals included.";
        return Err(Error::new(Category::TooLittleData, "no row would be left.", fix));
    }
    work.data.table =
        Table::new(work.data.table.columns().iter().map(|column| column.select(&rows)).collect());
    Ok(rows.len())
}
