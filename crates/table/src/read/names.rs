//! Giving every column a name of its own.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{cells::tidy, split::Record};

/// Distinct names, and which of them are made up. Repeated names take the group name above them, as in
/// `Control rep1`, or else a number.
pub(super) fn names(
    record: &Record,
    above: Option<&Record>,
    notes: &mut Vec<String>,
) -> (Vec<String>, Vec<bool>) {
    let one_line = |cell: &str| tidy(cell).split(['\n', '\t']).map(str::trim).collect::<Vec<_>>().join(" ");
    let mut names: Vec<String> = record.cells.iter().map(|cell| one_line(cell)).collect();
    if let Some(bare) = names[0].strip_prefix("# ").filter(|bare| !bare.starts_with("of ")) {
        names[0] = bare.into();
    }
    let is_unnamed: Vec<bool> = names.iter().map(String::is_empty).collect();
    let mut uses = FxHashMap::<String, usize>::default();
    names.iter().filter(|name| !name.is_empty()).for_each(|name| *uses.entry(name.clone()).or_default() += 1);
    let groups = above.filter(|above| above.cells.len() == names.len() && above.filled().count() > 1);
    let (mut given, mut group, mut renamed) = (FxHashSet::default(), "", Vec::new());
    let mut suffixes = FxHashMap::<String, usize>::default();
    for (column, name) in names.iter_mut().enumerate() {
        group = groups.map(|groups| groups.cell(column)).filter(|cell| !cell.is_empty()).unwrap_or(group);
        let stem = match uses.get(name) {
            None => format!("column_{}", column + 1),
            Some(2..) if !group.is_empty() => format!("{} {name}", one_line(group)),
            Some(_) => name.clone(),
        };
        let mut unique = stem.clone();
        while given.contains(&unique) || (unique != *name && uses.contains_key(&unique)) {
            let suffix = suffixes.entry(stem.clone()).or_insert(1);
            *suffix += 1;
            unique = format!("{stem}_{suffix}");
        }
        if unique != *name && !name.is_empty() {
            renamed.push(format!("column {} is '{unique}'", column + 1));
        }
        given.insert(unique.clone());
        *name = unique;
    }
    if !renamed.is_empty() {
        let more = if renamed.len() > 8 { ", and so on" } else { "" };
        renamed.truncate(8);
        notes.push(format!("Some columns share a name, so {}{more}.", renamed.join(", ")));
    }
    (names, is_unnamed)
}
