//! Finds for each row of one table the row of another that has the same keys.

use std::collections::HashMap;

use yates_protocol::Category;
use yates_table::{Column, MISSING, Values, r, structure::Partition, well_name};

use crate::error::{Error, Result};

pub struct Matching {
    /// For each of our rows, the other's, or [`MISSING`].
    pub partners: Vec<u32>,
    /// Puts the same in `partner`, from `d` and `other`.
    pub r_code: String,
}

impl Matching {
    /// Refuses keys that match nothing, or would match one row with several.
    pub fn new(own_keys: &[&Column], other_keys: &[&Column], other_id: &str) -> Result<Self> {
        let (rows, other_rows) = (own_keys[0].len(), other_keys[0].len());
        let keys = own_keys
            .iter()
            .zip(other_keys)
            .map(|(own, other)| Key::new(own, other))
            .collect::<Result<Vec<_>>>()?;
        let groups =
            keys.iter().fold(Partition::whole(rows + other_rows), |groups, key| groups.cross(&key.groups));
        let (own_codes, other_codes) = groups.codes().split_at(rows);
        let mut partner = vec![MISSING; groups.groups()];
        for (row, &code) in other_codes.iter().enumerate().filter(|&(_, &code)| code != MISSING) {
            let earlier = std::mem::replace(&mut partner[code as usize], row as u32);
            if earlier != MISSING {
                let cause = format!("{other_id} has several rows for one key, which would multiply rows.");
                let fix = "Add the column that tells them apart to 'by', aggregate that table first, or join the other way round.";
                return Err(Error::invalid(cause, fix).quoting(&format!(
                    "They include its rows {} and {}.",
                    earlier + 1,
                    row + 1
                )));
            }
        }
        let partners: Vec<u32> =
            own_codes.iter().map(|&code| partner.get(code as usize).copied().unwrap_or(MISSING)).collect();

        if partners.iter().all(|&row| row == MISSING) {
            return Err(Error::new(
                Category::TooLittleData,
                "No row has a match.",
                "Check that the key columns hold the same labels.",
            ));
        }
        Ok(Self { partners, r_code: r_match(&keys) })
    }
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
            let cause = format!("The key '{}' holds numbers in one table and text in the other.", own.name());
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
