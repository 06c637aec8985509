//! A named design with its options, and its randomised runs.

use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::format;
use yates_stats::{Fault, Progress, Result};

use super::{
    Design, MOST_RUNS, ModelOrder, Outline, Run, Space, classical, invalid,
    optimal::{self, Effort, Runner},
};

crate::choices::choices! {
    DesignType {
        FullFactorial "full_factorial" => "Full factorial",
        FractionalFactorial "fractional_factorial" => "Fractional factorial",
        PlackettBurman "plackett_burman" => "Plackett-Burman",
        DefinitiveScreening "definitive_screening" => "Definitive screening",
        BoxBehnken "box_behnken" => "Box-Behnken",
        CentralComposite "central_composite" => "Central composite",
        SimplexLattice "simplex_lattice" => "Simplex lattice",
        SimplexCentroid "simplex_centroid" => "Simplex centroid",
        LatinHypercube "latin_hypercube" => "Latin hypercube",
        LatinSquare "latin_square" => "Latin square",
        RandomizedBlocks "randomized_blocks" => "Randomised blocks",
        SplitPlot "split_plot" => "Split plot",
        DOptimal "d_optimal" => "D-optimal",
        IOptimal "i_optimal" => "I-optimal",
    }
}

/// The options of a design. Each applies to the types that its `x-for` lists.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recipe {
    /// How many runs.
    #[schemars(range(min = 2, max = 5000), extend("x-for" = {"design_type": ["fractional_factorial", "plackett_burman", "definitive_screening", "latin_hypercube", "d_optimal", "i_optimal"]}))]
    pub n_runs: Option<usize>,
    /// In place of the number of runs: 3 mixes main effects with interactions, 4 keeps them clear, 5 keeps interactions clear too.
    #[schemars(range(min = 3, max = 8), extend("x-for" = {"design_type": ["fractional_factorial"]}))]
    pub resolution: Option<usize>,
    /// The model that the design must be able to fit.
    pub model_order: Option<ModelOrder>,
    /// How often the whole design is repeated. For a split plot, the whole plots for each hard setting.
    #[schemars(range(min = 1, max = 1000), extend("x-for" = {"design_type": ["full_factorial", "fractional_factorial", "plackett_burman", "simplex_lattice", "simplex_centroid", "split_plot"]}))]
    pub replicates: Option<usize>,
    /// Runs with every factor at its middle. They show curvature and pure error.
    #[schemars(range(max = 1000), extend("x-for" = {"design_type": ["full_factorial", "fractional_factorial", "plackett_burman", "definitive_screening", "box_behnken", "central_composite"]}))]
    pub center_points: Option<usize>,
    /// How many days or batches the runs are split over.
    #[schemars(range(min = 1, max = 1000), extend("x-for" = {"design_type": ["full_factorial", "central_composite", "randomized_blocks", "d_optimal", "i_optimal"]}))]
    pub blocks: Option<usize>,
    /// The factors that are set once for several runs.
    #[schemars(extend("x-for" = {"design_type": ["split_plot", "d_optimal", "i_optimal"]}))]
    pub hard_to_change: Vec<String>,
    /// How many times the hard-to-change factors are set.
    #[schemars(range(min = 2, max = 1000), extend("x-advanced" = true, "x-for" = {"design_type": ["d_optimal", "i_optimal"]}))]
    pub whole_plots: Option<usize>,
    /// For simplex_lattice: each share goes in steps of one over this (2). For simplex_centroid: the most components in a blend, apart from the blend of all.
    #[schemars(range(min = 1, max = 20), extend("x-for" = {"design_type": ["simplex_lattice", "simplex_centroid"]}))]
    pub degree: Option<usize>,
    /// Your own generators, such as D = A:B.
    #[schemars(extend("x-advanced" = true, "x-for" = {"design_type": ["fractional_factorial"]}))]
    pub generators: Vec<Generator>,
    /// Add the mirror image as a second block, with `all` factors reversed or only one that you name.
    #[schemars(extend("x-advanced" = true, "x-for" = {"design_type": ["fractional_factorial", "plackett_burman"]}))]
    pub fold_over: Option<String>,
    /// How far out the axial runs lie: orthogonal (the default), rotatable, faced, or a number.
    #[schemars(extend("x-advanced" = true, "x-for" = {"design_type": ["central_composite"]}))]
    pub axial: Option<String>,
    /// If false, the cube lies on the bounds and the axial runs may leave them.
    #[schemars(extend("x-advanced" = true, "x-question" = true, "x-for" = {"design_type": ["central_composite"]}))]
    pub inscribed: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Generator {
    pub factor: String,
    /// A product of other factors, such as A:B or -A:B:C.
    pub equals: String,
}

pub struct Built {
    pub design: Design,
    pub fraction: Option<Fraction>,
    /// Relative to the cube.
    pub axial_distance: Option<f64>,
    /// What the user should know of how it was made.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fraction {
    /// `None` if nothing is aliased.
    pub resolution: Option<usize>,
    /// How many words the defining relation has of length 3, 4 and so on.
    pub word_length_pattern: Vec<u64>,
    pub generators: Vec<Generator>,
}

/// Runs in standard order and natural units, not yet numbered.
#[derive(Default)]
pub(super) struct Plan {
    pub runs: Vec<Run>,
    pub hard_to_change: Vec<usize>,
    pub fraction: Option<Fraction>,
    pub axial_distance: Option<f64>,
    pub notes: Vec<String>,
}

impl DesignType {
    pub fn is_optimal(self) -> bool {
        matches!(self, Self::DOptimal | Self::IOptimal)
    }

    pub fn is_mixture(self) -> bool {
        matches!(self, Self::SimplexLattice | Self::SimplexCentroid)
    }
}

impl Recipe {
    /// `seed` decides a design that is itself random, and with `shuffle` the order of the runs.
    ///
    /// # Errors
    /// If there is no such design for these factors and options.
    pub fn build(
        &self,
        kind: DesignType,
        space: Space,
        seed: u32,
        shuffle: bool,
        progress: &dyn Progress,
    ) -> Result<Built> {
        self.build_with(kind, space, seed, shuffle, Effort::FULL, &|search| search.in_turn(progress))
    }

    /// As [`Self::build`], with a say in how an optimal design is searched for.
    ///
    /// # Errors
    /// If there is no such design for these factors and options.
    pub fn build_with(
        &self,
        kind: DesignType,
        space: Space,
        seed: u32,
        shuffle: bool,
        effort: Effort,
        runner: Runner,
    ) -> Result<Built> {
        let is_curved = matches!(kind, DesignType::BoxBehnken | DesignType::CentralComposite);
        let order =
            self.model_order.unwrap_or(if is_curved { ModelOrder::Quadratic } else { ModelOrder::Linear });
        let mut random = ChaCha8Rng::seed_from_u64(seed.into());
        let outline = Outline { kind: Some(kind), space, order, hard_to_change: Vec::new(), campaign: None };
        let Plan { mut runs, hard_to_change, fraction, axial_distance, notes } = match kind.is_optimal() {
            true => optimal::plan(&outline, self, seed, effort, runner)?,
            false => classical::plan(kind, self, &outline.space, &mut random)?,
        };
        require_runs(runs.len())?;
        runs.iter_mut().zip(1..).for_each(|(run, place)| (run.std_order, run.wave) = (place, 1));
        if shuffle {
            randomise(&mut runs, &mut random);
        }
        runs.iter_mut().zip(1..).for_each(|(run, number)| run.number = number);
        let outline = Outline { hard_to_change, ..outline };
        Ok(Built { design: Design { outline, runs, responses: Vec::new() }, fraction, axial_distance, notes })
    }

    pub(super) fn hard_factors(&self, space: &Space) -> Result<Vec<usize>> {
        let mut hard = self.hard_to_change.iter().map(|name| space.find(name)).collect::<Result<Vec<_>>>()?;
        hard.sort_unstable();
        hard.dedup();
        Ok(hard)
    }
}

pub(super) fn require_runs(count: usize) -> Result<()> {
    if count <= MOST_RUNS {
        return Ok(());
    }
    Err(Fault::LimitExceeded.error(
        format!("The design would have more than {} runs.", format::count(MOST_RUNS)),
        "Use fewer factors, levels or replicates, or a fractional or optimal design.",
    ))
}

pub(super) fn unsuited(kind: DesignType, need: &str, other: &str) -> yates_stats::Error {
    invalid(format!("A {} design needs {need}.", kind.words()), format!("Change that, or use {other}."))
}

/// Within blocks and whole plots. Blocks stay in order, and whole plots change places.
fn randomise(runs: &mut [Run], random: &mut ChaCha8Rng) {
    let mut plots: Vec<u32> = (1..=runs.iter().filter_map(|run| run.whole_plot).max().unwrap_or(0)).collect();
    plots.shuffle(random);
    runs.iter_mut().for_each(|run| run.whole_plot = run.whole_plot.map(|plot| plots[plot as usize - 1]));
    runs.shuffle(random);
    runs.sort_by_key(Run::places);
}
