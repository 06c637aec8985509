//! The names in a schema, as a form words them.

use yates_protocol::{ToolSpec, format::capitalised};

use super::{Field, Kind};

/// `fixed_effects` as `Fixed effects`.
pub(super) fn in_words(name: &str) -> String {
    let word = |word: &str| match word {
        "reml" | "ml" | "df" | "fdr" | "sd" | "iid" | "anova" | "icc" | "cv" => word.to_uppercase(),
        _ => word.into(),
    };
    capitalised(&name.split('_').map(word).collect::<Vec<_>>().join(" "))
}

/// A description with its names from the schema, such as `paired_by`, written as the form shows them.
/// Anything in brackets may be code to type, and stays as it is.
pub fn plain(description: &str, kind: &Kind) -> String {
    let choices = if let Kind::Choice(choices) = kind { choices.as_slice() } else { &[] };
    let word = |word: &str| {
        let name = word.trim_end_matches([' ', ',', '.']);
        match choices.iter().find(|(value, _)| value == name && name.contains('_')) {
            Some((_, words)) => word.replace(name, words),
            None if word.contains('(') => word.into(),
            None => word.replace('_', " "),
        }
    };
    let words: String = description.split_inclusive(' ').map(word).collect();
    // It may start with the name of a choice.
    if choices.is_empty() { words } else { capitalised(&words) }
}

/// Advice that names tools, with their titles in place of their names. A name that is also an English
/// word counts only after "use".
pub fn naming_titles(advice: &str, specs: &[ToolSpec]) -> String {
    let mut follows_use = false;
    let word = |word: &str| {
        let name = word.trim_end_matches([' ', ',', '.', ':', ';']);
        let is_name =
            std::mem::replace(&mut follows_use, name.eq_ignore_ascii_case("use")) || name.contains('_');
        let spec = specs.iter().find(|spec| is_name && spec.name == name);
        spec.map_or_else(|| word.into(), |spec| word.replace(name, &format!("“{}”", spec.title)))
    };
    advice.split_inclusive(' ').map(word).collect()
}

/// Advice that quotes arguments, such as 'unit_sds', with their labels in the form in their place.
pub fn naming_labels(advice: &str, fields: &[Field]) -> String {
    let relabel = |advice: String, field: &Field| {
        advice.replace(&format!("'{}'", field.name), &format!("“{}”", field.label))
    };
    fields.iter().fold(advice.into(), relabel)
}
