//! What a column is for, judged from its cells, with its name as a hint.

use crate::{Role, Values};

const IDENTIFIER_WORDS: &[&str] = &[
    "id",
    "uid",
    "identifier",
    "barcode",
    "accession",
    "mrn",
    "ssn",
    "patient",
    "participant",
    "subject",
    "donor",
    "volunteer",
    "person",
    "surname",
    "initials",
    "email",
    "phone",
    "address",
    "postcode",
    "dob",
    "birthdate",
];
const FREE_TEXT_WORDS: &[&str] =
    &["note", "notes", "comment", "comments", "remark", "remarks", "description"];
/// Things that people number 1, 2, 3 without meaning an amount.
const LABEL_WORDS: &[&str] = &[
    "animal",
    "arm",
    "batch",
    "block",
    "cage",
    "cohort",
    "condition",
    "cultivar",
    "diet",
    "dish",
    "experiment",
    "expt",
    "flask",
    "formulation",
    "genotype",
    "group",
    "litter",
    "lot",
    "mouse",
    "operator",
    "plant",
    "plate",
    "plot",
    "pot",
    "rat",
    "rep",
    "replicate",
    "run",
    "sample",
    "sex",
    "site",
    "strain",
    "tank",
    "treatment",
    "trt",
    "variety",
    "well",
];
/// `patient_no` and `plate number` name the thing before them.
const SUFFIX_WORDS: &[&str] = &["no", "nr", "num", "number", "code", "name"];
/// Labels longer than this on average are sentences.
const LONGEST_LABEL: usize = 40;

pub(crate) fn infer(name: &str, values: &Values, missing: usize) -> Role {
    let words = words(name);
    let noun = noun(&words);
    let names = |list: &[&str]| noun.is_some_and(|noun| list.contains(&noun));
    // `treatment_id` is still a treatment, and its levels are what a question is about.
    let names_a_treatment = words.iter().any(|word| ["treatment", "group", "arm"].contains(&word.as_str()));
    let names_a_person =
        noun.is_none() || ["first", "last", "full"].iter().any(|word| words == [*word, "name"]);
    let identifies = names(IDENTIFIER_WORDS) && !names_a_treatment;
    match values {
        Values::Mixed { .. } if identifies => Role::Identifier,
        Values::Mixed { .. } => Role::Number,
        Values::Numbers(numbers) => {
            let whole = || numbers.iter().all(|number| number.is_nan() || number.fract() == 0.0);
            match () {
                _ if identifies && whole() => Role::Identifier,
                _ if (names(LABEL_WORDS) || names(&["id"])) && whole() => Role::Factor,
                _ => Role::Number,
            }
        }
        Values::Text(cells) => {
            let (levels, filled) = (cells.levels(), cells.codes().len() - missing);
            let mostly_distinct = 2 * levels.len() > filled;
            let length: usize = levels.iter().map(String::len).sum();
            let spaces = || levels.iter().map(|level| level.matches(' ').count()).sum::<usize>();
            match () {
                _ if names(FREE_TEXT_WORDS) || length > LONGEST_LABEL * levels.len() => Role::FreeText,
                _ if mostly_distinct && spaces() >= 2 * levels.len() => Role::FreeText,
                _ if mostly_distinct || identifies || names_a_person => Role::Identifier,
                _ => Role::Factor,
            }
        }
    }
}

/// The words of a name in lower case, split at punctuation and at a capital that follows a small letter.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// Whether a column of this name labels single things, so that `1E5` or `1.10` in it is no amount.
pub(crate) fn names_individuals(name: &str) -> bool {
    const THINGS: &[&str] = &["animal", "clone", "gene", "mouse", "plot", "rat", "sample", "well"];
    noun(&words(name)).is_some_and(|noun| IDENTIFIER_WORDS.contains(&noun) || THINGS.contains(&noun))
}

pub(crate) fn names_free_text(name: &str) -> bool {
    noun(&words(name)).is_some_and(|noun| FREE_TEXT_WORDS.contains(&noun))
}

/// The word that says what a column holds.
fn noun(words: &[String]) -> Option<&str> {
    words.iter().rev().map(String::as_str).find(|word| !SUFFIX_WORDS.contains(word))
}
