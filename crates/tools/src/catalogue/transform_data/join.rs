//! Adding the columns of another table, such as a plate layout. No row is ever lost or doubled.

use std::collections::HashMap;

use yates_protocol::{Category, Exposure, format};
use yates_table::{Column, MISSING, Secrecy, Values, r, structure::Partition, well_name};

use super::{
    step::{Step, missing, required},
    work::{Unmatched, Work, columns, names, others, require_size, rows_view, sealed},
};
use crate::{
    error::{Error, Result},
    present::r_code,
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

    let keys = own_keys
        .iter()
        .zip(&other_keys)
        .map(|(own, other)| Key::new(own, other))
        .collect::<Result<Vec<_>>>()?;
    let groups =
        keys.iter().fold(Partition::whole(rows + other_rows), |groups, key| groups.cross(&key.groups));
    let (own_codes, other_codes) = groups.codes().split_at(rows);
    let mut partner = vec![MISSING; groups.groups()];
    for (row, &code) in other_codes.iter().enumerate().filter(|&(_, &code)| code != MISSING) {
        let earlier = std::mem::replace(&mut partner[code as usize], row as u32);
        if earlier != MISSING {
            let cause = format!("{} has several rows for one key, which would multiply rows.", other.id);
            let fix = "Add the column that tells them apart to 'by', aggregate that table first, or join the other way round.";
            return Err(Error::invalid(cause, fix).quoting(&format!(
                "They include its rows {} and {}.",
                earlier + 1,
                row + 1
            )));
        }
    }
    let matches: Vec<u32> =
        own_codes.iter().map(|&code| partner.get(code as usize).copied().unwrap_or(MISSING)).collect();
    let mut uses = vec![0; other_rows];
    matches.iter().filter(|&&row| row != MISSING).for_each(|&row| uses[row as usize] += 1);
    let alone: Vec<u32> = (0..rows as u32).filter(|&row| matches[row as usize] == MISSING).collect();
    let unused: Vec<u32> = (0..other_rows as u32).filter(|&row| uses[row as usize] == 0).collect();
    if alone.len() == rows {
        return Err(Error::new(
            Category::TooLittleData,
            "no row has a match.",
            "Check that the key columns hold the same labels.",
        ));
    }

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
    work.code.push(r_match(&keys));
    let most_uses = uses.into_iter().max().unwrap_or(1);
    for column in added {
        let mut name = column.name().to_owned();
        while work.data.table.columns().iter().any(|own| own.name() == name) {
            name += "_2";
        }
        work.code.push(format!("{} <- other${}[partner]", r_code::column(&name), r::name(column.name())));
        let column = sealed(column.clone(), other_rows);
        if column.secrecy() == Secrecy::Values {
            work.data.copies = work.data.copies.max(other.copies.saturating_mul(most_uses));
        }
        work.put(column.select(&matches).with_name(name))?;
    }
    work.data.is_simulated |= other.is_simulated;
    work.data.plan = work.data.plan.take().or_else(|| other.plan.clone());
    work.hide_if(other.exposure == Exposure::RowLevel);
    work.data.lineage.extend(other.lineage.iter().cloned());
    Ok(words)
}

struct Key {
    /// The rows of this table and then those of the other, grouped by the key.
    groups: Partition,
    are_wells: bool,
    names: [String; 2],
}

impl Key {
    fn new(own: &Column, other: &Column) -> Result<Self> {
        let is_numeric = |column: &Column| matches!(column.values(), Values::Numbers(_));
        if is_numeric(own) != is_numeric(other) {
            let cause = format!("the key '{}' holds numbers in one table and text in the other.", own.name());
            return Err(Error::new(
                Category::WrongColumnType,
                cause,
                "Give both the same type in the import options.",
            ));
        }
        let factors = [own.factor(), other.factor()];
        let mut codes = HashMap::new();
        let mut code_of = |label: &String| {
            let next = codes.len() as u64;
            *codes.entry(well_name(label).unwrap_or_else(|| label.clone())).or_insert(next)
        };
        let recoded =
            factors.each_ref().map(|factor| factor.levels().iter().map(&mut code_of).collect::<Vec<_>>());
        let keys = factors.iter().zip(&recoded).flat_map(|(factor, recoded)| {
            factor.codes().iter().map(|&code| recoded.get(code as usize).copied())
        });
        let are_wells =
            factors.iter().flat_map(|factor| factor.levels()).any(|label| well_name(label).is_some());
        Ok(Self {
            groups: Partition::from_keys(keys),
            are_wells,
            names: [own.name().into(), other.name().into()],
        })
    }
}

fn r_match(keys: &[Key]) -> String {
    const WELL: &str = r#"well <- function(x) sub("^([A-Z]|A[A-F])0*([1-9]|[1-3][0-9]|4[0-8])$", "\\U\\1\\2", x, ignore.case = TRUE, perl = TRUE)"#;
    let spelt = |key: &Key, side: usize| {
        let column = format!("{}${}", ["d", "other"][side], r::name(&key.names[side]));
        if key.are_wells { format!("well({column})") } else { column }
    };
    // A missing key gives "NA" on one side and 0 on the other, so it matches nothing.
    let [own, other] = [(0, "NA"), (1, "0")].map(|(side, gap)| {
        let places = keys
            .iter()
            .map(|key| format!("match({}, {}, {gap}, incomparables = NA)", spelt(key, side), spelt(key, 1)));
        places.collect::<Vec<_>>().join(", ")
    });
    let well = if keys.iter().any(|key| key.are_wells) { format!("{WELL}\n") } else { String::new() };
    format!("{well}partner <- match(paste({own}), paste({other}))")
}
