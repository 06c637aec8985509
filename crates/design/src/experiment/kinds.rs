//! The choices in an experiment's description.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_stats::study::Hint;
use yates_table::words;

use crate::choices::choices;

choices! {
    ResponseKind {
        Continuous "continuous" => "A measurement",
        Count "count" => "A count",
        Proportion "proportion" => "A proportion, or a yes or no",
        TimeToEvent "time_to_event" => "A time to an event",
    }
    TreatmentKind {
        Assigned "assigned" => "Assigned by you",
        Dose "dose" => "A series of doses",
        Trait "trait" => "Inborn, such as sex or genotype",
        Repeated "repeated" => "Times at which each unit is measured",
    }
    UnitKind {
        Organism "organism" => "An animal, plant or person",
        Housing "housing" => "A cage, tank or pot",
        Repeat "independent_repeat" => "An independent repeat or batch",
        Plate "plate" => "A plate",
        Vessel "vessel" => "A well, dish or tube",
        Sample "sample" => "A section, cell or reading",
        Period "period" => "A period of time",
        Other "other" => "A plot, block or anything else",
    }
    Arrangement {
        Balanced "balanced" => "Each gets every treatment",
        ByTreatment "by_treatment" => "One treatment after another",
        Unplanned "unplanned" => "As they come",
    }
    ControlKind {
        Negative "negative" => "Negative",
        Vehicle "vehicle" => "Vehicle",
        Positive "positive" => "Positive",
        Blank "blank" => "Blank",
    }
    Randomisation {
        Random "random" => "By random numbers",
        Haphazard "haphazard" => "Picked by hand",
        Systematic "systematic" => "In a fixed order",
    }
    Blinding {
        Nobody "none" => "Everyone knows",
        Assessment "assessment" => "Whoever measures",
        Full "full" => "Whoever treats and whoever measures",
    }
    RunOrder {
        Random "random" => "At random",
        ByTreatment "by_treatment" => "One treatment after another",
        AllAtOnce "all_at_once" => "All at once",
    }
    EdgeWells {
        Used "used" => "They hold samples",
        Empty "empty" => "They hold none",
    }
    AnalysisMethod {
        TTest "t_test" => "t test",
        PairedTTest "paired_t_test" => "Paired t test",
        Anova "anova" => "Ordinary ANOVA or regression",
        RankTest "rank_test" => "Mann-Whitney or Kruskal-Wallis test",
        ChiSquare "chi_square" => "Chi-square or Fisher's test",
        Glm "glm" => "Logistic or count model",
        MixedModel "mixed_model" => "Mixed model, or ANOVA with blocks",
        Curve "dose_response" => "Dose-response curve",
        Survival "survival" => "Survival analysis",
    }
    Comparisons {
        OnePrimary "one_primary" => "One, chosen in advance",
        VsControl "vs_control" => "Each with the control",
        AllPairs "all_pairs" => "Every pair",
    }
}

const VOCABULARY: [(UnitKind, &str); 6] = [
    (UnitKind::Housing, "cage tank pen pot tray aquarium chamber hive pond incubator"),
    (
        UnitKind::Repeat,
        "experiment repeat replicate rep trial batch run passage prep preparation lot day differentiation transfection culture clone line",
    ),
    (UnitKind::Plate, "plate microplate"),
    (
        UnitKind::Vessel,
        "well dish flask tube vial coverslip reaction cuvette insert transwell organoid spheroid explant",
    ),
    (
        UnitKind::Sample,
        "cell neuron section slice image reading measurement sample subsample aliquot leaf core quadrat injection",
    ),
    (UnitKind::Period, "period visit session phase occasion"),
];

impl UnitKind {
    /// What the name suggests, from its last word that is known.
    pub fn of(name: &str) -> Self {
        let words = words(name);
        let says = |start: &str| words.iter().any(|word| word.starts_with(start));
        if says("tech") {
            return Self::Sample;
        }
        if says("biol") || says("biorep") {
            return Self::Repeat;
        }
        let known = |word: &str| {
            let listed = VOCABULARY.iter().find(|(_, list)| list.split(' ').any(|entry| entry == word));
            listed.map(|&(kind, _)| kind).or(Hint::of(word).is_individual().then_some(Self::Organism))
        };
        let singular_or_not = |word: &String| known(word).or_else(|| known(word.strip_suffix('s')?));
        words.iter().rev().find_map(singular_or_not).unwrap_or(Self::Other)
    }

    /// Whether more of them repeat the handling, and not the biology.
    pub fn is_technical(self) -> bool {
        matches!(self, Self::Plate | Self::Vessel | Self::Sample)
    }

    /// Whether each is a fresh source of biological material.
    pub fn is_biological(self) -> bool {
        matches!(self, Self::Organism | Self::Repeat)
    }
}
