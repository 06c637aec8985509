//! What a column's name suggests. It breaks ties that the table's structure leaves open.

use yates_table::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hint {
    /// An animal or a plant, which seldom gets more than one treatment.
    Organism,
    Person,
    /// Something that rows share: a batch, a plate, an operator.
    Unit,
    /// A day or a week: a block, or a time at which the same units were measured again.
    Occasion,
    None,
    /// Either a block or a mere numbering of rows.
    Replicate,
    /// Where or in which order a reading was taken.
    Position,
    /// Something that an individual is born with.
    Trait,
    Time,
    /// Something chosen by the experimenter, or a label for it.
    Setting,
    Outcome,
    Count,
}

const VOCABULARY: [(Hint, &str); 11] = [
    (
        Hint::Organism,
        "animal mouse mice rat fish rabbit pig cow sheep bird chick fly larva embryo plant tree",
    ),
    (Hint::Person, "subject patient participant donor volunteer individual person"),
    (
        Hint::Unit,
        "batch block plate cage tank pen pot plot tray chamber room incubator litter dam family flask dish culture clone colony lot run experiment \
                  operator technician analyst worker site lab centre center instrument gel blot slide coverslip chip passage prep sample specimen date herd farm id",
    ),
    (Hint::Occasion, "day week session"),
    (Hint::Replicate, "replicate rep repeat biorep trial"),
    (
        Hint::Position,
        "cell well reading measurement field image roi technical techrep aliquot position order index observation obs",
    ),
    (Hint::Trait, "genotype sex gender strain species breed line"),
    (
        Hint::Time,
        "time timepoint hour hours hr min minute minutes days weeks month months year visit period age",
    ),
    (
        Hint::Setting,
        "dose concentration conc temperature temp ph treatment drug compound condition group arm label diet medium media type class category level description",
    ),
    (
        Hint::Outcome,
        "outcome response responder result status died dead death survived alive score grade rating stage pass passed qc flag weight size length signal value",
    ),
    (
        Hint::Count,
        "count counts number n num colonies cfu events foci puncta plaques lesions tumours tumors eggs offspring seeds cells spikes reads total",
    ),
];

/// `plate_no` and `mouse ID` name the thing before them.
const SUFFIXES: [&str; 7] = ["id", "no", "nr", "num", "number", "code", "name"];

impl Hint {
    /// From the last word of the name that is known, as that is usually its noun.
    pub fn of(name: &str) -> Self {
        let words = words(name);
        let known = |word: &String| {
            let word = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
            VOCABULARY
                .iter()
                .find(|(_, list)| list.split_whitespace().any(|entry| entry == word))
                .map(|&(hint, _)| hint)
        };
        let nouns = words.iter().rev().filter(|word| !SUFFIXES.contains(&word.as_str()));
        nouns.chain(&words).find_map(known).unwrap_or(Self::None)
    }

    pub fn is_individual(self) -> bool {
        self <= Self::Person
    }

    pub fn is_unit(self) -> bool {
        self <= Self::Occasion
    }

    /// Whether rows that share its value might share more than that.
    pub fn may_group(self) -> bool {
        self <= Self::Position
    }
}

/// Whether a response's name says that it is a count, as `colony_count` and `n_foci` do and `cfu_per_ml` does not.
pub fn names_a_count(name: &str) -> bool {
    let words = words(name);
    let is_derived = |word: &String| {
        ["mean", "percent", "pct", "log", "ml", "ul", "rate", "score", "intensity", "area"]
            .contains(&word.as_str())
    };
    // A lone `total` or `N` is as often a sum of measurements, or nitrogen.
    let is_count = |word: &String| {
        Hint::of(word) == Hint::Count
            && word != "total"
            && (word != "n" || words.len() > 1 && words[0] == "n")
    };
    words.iter().any(is_count) && !words.iter().any(is_derived)
}

/// Whether a column's name says that it holds the number of trials.
pub fn names_a_total(name: &str) -> bool {
    let words = words(name);
    words == ["n"]
        || words.iter().any(|word| {
            ["total", "ntotal", "trials", "tested", "sown", "exposed", "scored"].contains(&word.as_str())
        })
}
