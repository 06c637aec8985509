//! Adding the columns of another table, such as a plate layout. No row is ever lost or doubled.

use yates_protocol::{Exposure, format};
use yates_table::{MISSING, Secrecy, r};

use super::{
    step::{Step, missing, required},
    work::{Unmatched, Work, columns, names, others, require_size, rows_view},
};
use crate::{
    error::{Error, Result},
    matching::Matching,
    present::r_code,
    privacy::sealed,
};

pub fn join(work: &mut Work, step: &Step) -> Result<String> {
    let other = work.call.workspace.table(Some(required(&step.table, "table")?))?;
    let table = &work.data.table;
    let own_keys = columns(table, &step.by)?;
    if own_keys.is_empty() {
        return Err(missing("by"));
    }
    let other_names = if step.other_by.is_empty() {
        names(&own_keys)
    } else {
        step.other_by.iter().map(String::as_str).collect()
    };
    let other_keys = other.table.columns_named(other_names)?;
    if other_keys.len() != own_keys.len() {
        return Err(Error::invalid(
            "'by' and 'other_by' differ in length.",
            "Give one name in each for every key.",
        ));
    }
    let (rows, other_rows, added) = (table.n_rows(), other.table.n_rows(), others(&other.table, &other_keys));
    require_size(rows, table.columns().len() + added.len())?;

    let Matching { partners: matches, r_code: matching } = Matching::new(&own_keys, &other_keys, &other.id)?;
    let mut uses = vec![0; other_rows];
    matches.iter().filter(|&&row| row != MISSING).for_each(|&row| uses[row as usize] += 1);
    let alone: Vec<u32> = (0..rows as u32).filter(|&row| matches[row as usize] == MISSING).collect();
    let unused: Vec<u32> = (0..other_rows as u32).filter(|&row| uses[row as usize] == 0).collect();

    let words = format!("Joined {} by {}", other.id, format::list(names(&own_keys)));
    let sides = [
        (&work.call.data.id, table, &alone, "were kept, with the new columns missing"),
        (&other.id, &other.table, &unused, "were not used"),
    ];
    for (id, table, rows, fate) in sides.into_iter().filter(|side| !side.2.is_empty()) {
        work.findings.tables.push(rows_view(&format!("Rows of {id} with no match"), table, rows));
        work.findings.unmatched.push(Unmatched::new(id, rows));
        work.call.warn(
            "unmatched_rows",
            format!("Rows of {id} with no match ({}) {fate}.", format::count(rows.len())),
        );
    }
    work.code.push(format!("other <- local({{\n{}\nd\n}})", other.r_code.trim_end()));
    work.code.push(matching);
    let most_uses = uses.into_iter().max().unwrap_or(1);
    for column in added {
        let mut name = column.name().to_owned();
        while work.data.table.columns().iter().any(|own| own.name() == name) {
            name += "_2";
        }
        work.code.push(format!("{} <- other${}[partner]", r_code::column(&name), r::name(column.name())));
        let column = sealed(column.clone());
        if column.secrecy() == Secrecy::Values {
            work.data.copies = work.data.copies.max(other.copies.saturating_mul(most_uses));
        }
        work.put(column.select(&matches).with_name(name))?;
    }
    work.data.is_models_work |= other.is_models_work;
    work.data.is_simulated |= other.is_simulated;
    work.data.plan = work.data.plan.take().or_else(|| other.plan.clone());
    work.hide_if(other.exposure == Exposure::RowLevel);
    work.data.lineage.extend(other.lineage.iter().cloned());
    Ok(words)
}
