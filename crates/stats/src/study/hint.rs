//! What a column's name suggests. It breaks ties that the table's structure leaves open.

use yates_table::{Column, Values, is_control, words};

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
    /// When, or on which side, the same unit was measured.
    Time,
    /// Something chosen by the experimenter, or a label for it.
    Setting,
    Outcome,
    Count,
}

const VOCABULARY: [(Hint, &str); 11] = [
    (
        Hint::Organism,
        "animal mouse mice rat fish rabbit pig cow sheep bird chick fly larva embryo plant tree dog cat monkey macaque \
                  hamster ferret horse goat calf lamb piglet pup hen frog zebrafish worm seedling",
    ),
    (Hint::Person, "subject patient participant donor volunteer individual person"),
    (
        Hint::Unit,
        "batch block plate cage tank pen pot plot tray chamber room incubator litter dam family flask dish culture clone colony lot run experiment \
                  operator technician analyst worker site lab centre center instrument gel blot slide coverslip chip passage prep sample specimen date herd farm \
                  organoid spheroid biopsy aquarium vial bottle jar reactor bioreactor mesocosm nest cohort pair id",
    ),
    (Hint::Occasion, "day week session"),
    (Hint::Replicate, "replicate rep repeat biorep trial"),
    (
        Hint::Position,
        "cell well reading measurement field image roi aliquot position order index observation obs",
    ),
    (Hint::Trait, "genotype sex gender strain species breed line"),
    (
        Hint::Time,
        "time timepoint hour hours hr min minute minutes days weeks month months year visit period age phase side",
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

const MOST_TELLING_LEVELS: usize = 6;
/// What a column's levels suggest, where its name does not. Two of the words must occur.
const LEVEL_VOCABULARY: [(Hint, &str); 3] = [
    (
        Hint::Time,
        "before after pre post baseline during followup left right ipsi contra ipsilateral contralateral",
    ),
    (Hint::Trait, "male female"),
    (Hint::Setting, "low medium high"),
];

/// `plate_no` and `mouse ID` name the thing before them.
const SUFFIXES: [&str; 7] = ["id", "no", "nr", "num", "number", "code", "name"];

impl Hint {
    /// From the last word of the name that is known, as that is usually its noun.
    pub fn of(name: &str) -> Self {
        let words = words(name);
        if words.iter().any(|word| ["tech", "technical", "techrep"].contains(&word.as_str())) {
            return Self::Position;
        }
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

    /// From the name, unless that leaves open what the levels make plain, as `before` and `after` do.
    pub fn of_column(column: &Column) -> Self {
        let named = Self::of(column.name());
        let (Self::None | Self::Setting, Values::Text(labels)) = (named, column.values()) else {
            return named;
        };
        let levels = labels.levels();
        if levels.len() > MOST_TELLING_LEVELS {
            return named;
        }
        let is_among = |level: &str, list: &str| {
            words(level).iter().any(|word| list.split_whitespace().any(|entry| entry == word))
        };
        let speaks_of = |list: &str| levels.iter().filter(|level| is_among(level, list)).count() >= 2;
        match LEVEL_VOCABULARY.iter().find(|(_, list)| speaks_of(list)) {
            Some(&(hint, _)) => hint,
            None if levels.iter().any(|level| is_control(level)) => Self::Setting,
            None => named,
        }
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

/// Whether a response's name says that it is no count, even if it is rounded to whole numbers.
pub fn names_a_measurement(name: &str) -> bool {
    const MEASURES: &str = "mean percent percentage pct log ml ul mg ng mm um rate ratio score grade rating \
                            intensity area volume weight length concentration conc latency time";
    name.contains('%')
        || words(name).iter().any(|word| MEASURES.split_whitespace().any(|entry| entry == word))
}

/// Whether a response's name says that it is a count, as `colony_count` and `n_foci` do.
pub fn names_a_count(name: &str) -> bool {
    let words = words(name);
    // A lone `total` or `N` is as often a sum of measurements, or nitrogen.
    let is_count = |word: &String| {
        Hint::of(word) == Hint::Count
            && word != "total"
            && (word != "n" || words.len() > 1 && words[0] == "n")
    };
    words.iter().any(is_count)
}

/// Whether a column's name says that it holds the number of trials, as `total_seeds` does and `total_protein` does not.
pub fn names_a_total(name: &str) -> bool {
    let words = words(name);
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let is_countable = |word: &String| {
        let is_plural = word.ends_with('s') && !word.ends_with("ss") || word.ends_with("ae");
        is_plural || matches!(Hint::of(word), Hint::Count | Hint::Organism | Hint::Position) || word == "of"
    };
    words == ["n"]
        || has(&["ntotal", "trials", "tested", "sown", "exposed", "scored", "counted"])
        || has(&["total"]) && words.iter().all(is_countable)
}
