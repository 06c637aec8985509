//! Designs that are searched for: D-optimal for estimating a model, and I-optimal for predicting with it.

mod chain;
mod plan;
mod rounding;
mod state;

pub use chain::Attempt;
use chain::Chain;
use nalgebra::DMatrix;
pub(super) use plan::plan;
pub use plan::{SPARE_RUNS, whole_plot_coefficients};
use state::State;
use yates_stats::{Fault, Progress, Result};

use super::{
    Design, Outline, Polynomial, Run,
    domain::{Domain, Move},
    evaluate::groups,
    invalid,
};

pub const MOST_COEFFICIENTS: usize = 250;
/// Of the first pass over the runs, roughly in multiplications. Above `HEAVY_WORK` there are fewer chains.
const MOST_WORK: f64 = 1.5e9;
const HEAVY_WORK: f64 = 2e8;
const STAGE: &str = "Searching for the best runs";
/// The share of efficiency that rounder settings may cost.
const PRICE_OF_ROUNDING: f64 = 5e-4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Criterion {
    D,
    I,
}

#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub chains: usize,
    /// For each chain, roughly in multiplications.
    pub work: f64,
}

impl Effort {
    pub const FULL: Self = Self { chains: 8, work: 2.5e8 };
    /// For a few runs, or to compare candidates.
    pub const QUICK: Self = Self { chains: 2, work: 5e6 };
}

/// Runs a search's chains, one after another or side by side, and gives their attempts in order.
pub type Runner<'r> = &'r dyn Fn(&Search) -> Result<Vec<Attempt>>;

pub struct Search {
    domain: Domain,
    criterion: Criterion,
    effort: Effort,
    seed: u32,
    /// The runs that have been made, which come first.
    fixed: Vec<Vec<f64>>,
    /// The runs that are to be placed, with their blocks or whole plots.
    open: Vec<Run>,
    /// Each adds its weight times the outer product of its runs' total to the information.
    groups: Vec<(f64, Vec<usize>)>,
    memberships: Vec<Vec<usize>>,
    /// What is redrawn as one: each open run, or each open whole plot.
    units: Vec<Vec<usize>>,
    hard: Vec<usize>,
    easy_moves: Vec<Move>,
    pool: Vec<Vec<f64>>,
    moments: DMatrix<f64>,
    /// A trace of information everywhere, so that a singular design can be improved.
    ridge: DMatrix<f64>,
    work_of_a_pass: f64,
}

/// So many more runs, in natural units, that make the whole design D-optimal for `model`. If it cannot fit
/// the model now, they mend as much as they can. They are not numbered: see [`Design::add_wave`].
///
/// If the design has blocks or rows, two or more runs are new ones. If it has whole plots, they are new whole plots.
///
/// # Errors
/// If the model is too large, the constraints leave no room, or the host cancels.
pub fn augment(
    design: &Design,
    model: &Polynomial,
    count: usize,
    seed: u32,
    progress: &dyn Progress,
) -> Result<Vec<Run>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let last_plot = design.runs.iter().filter_map(|run| run.whole_plot).max();
    let old_plots = groups(design.runs.iter().map(|run| run.whole_plot));
    let plots = (count * old_plots.len()).div_ceil(design.runs.len().max(1)).max(2).min(count);
    // One run alone in a block or a row would tell nothing.
    let joined = |place: Option<u32>| place.map(|new| new - u32::from(count == 1));
    let run = |(index, run): (usize, Run)| Run {
        block: joined(run.block),
        row: joined(run.row),
        whole_plot: last_plot.map(|last| last + 1 + (index * plots / count) as u32),
        ..run
    };
    let open = design.next_places(count).into_iter().enumerate().map(run).collect();
    let search =
        Search::new(&design.outline, model.clone(), &design.runs, open, Criterion::D, Effort::QUICK, seed)?;
    search.finish(search.in_turn(progress)?)
}

impl Search {
    /// Whole plots are taken to vary as much as the runs within them.
    fn new(
        outline: &Outline,
        model: Polynomial,
        made: &[Run],
        open: Vec<Run>,
        criterion: Criterion,
        effort: Effort,
        seed: u32,
    ) -> Result<Self> {
        let space = &outline.space;
        let domain = Domain::new(space, model);
        let (all, count, size) =
            (made.iter().chain(&open), made.len() + open.len(), domain.model.n_columns());
        let (plots, blocks) =
            (groups(all.clone().map(|run| run.whole_plot)), groups(all.map(|run| run.block.or(run.row))));
        let is_split = !plots.is_empty() && !space.is_mixture();
        let hard = if is_split { outline.hard_to_change.clone() } else { Vec::new() };
        let easy_moves: Vec<Move> = domain.moves.iter().filter(|way| !way.touches(&hard)).cloned().collect();
        let work_of_moves: usize =
            easy_moves.iter().map(|way| 400 + way.columns.len() * (40 + 3 * way.columns.len())).sum();
        let work_of_faces =
            if space.constraints.is_empty() { 0 } else { space.factors.len() * (4000 + size * size) };
        let passes = if criterion == Criterion::I { 2 } else { 1 };
        let work_of_a_pass =
            open.len() as f64 * (passes * (size * size + work_of_moves + work_of_faces)) as f64;
        let first_pass =
            work_of_a_pass + 4.0 * (open.len() * space.factors.len()) as f64 * (size * size) as f64;
        if first_pass > MOST_WORK {
            return Err(Fault::LimitExceeded.error(
                format!(
                    "Placing {} runs for a model of {size} coefficients would take too long.",
                    open.len()
                ),
                "Ask for fewer runs and repeat them, or use a simpler model or fewer factors.",
            ));
        }
        let chains = ((effort.chains as f64 * HEAVY_WORK / first_pass) as usize).clamp(1, effort.chains);
        let effort = Effort { chains, ..effort };
        let units = match is_split {
            true => plots.iter().filter(|plot| plot[0] >= made.len()).cloned().collect(),
            false => (made.len()..count).map(|run| vec![run]).collect(),
        };
        let groups: Vec<(f64, Vec<usize>)> = if !plots.is_empty() {
            plots.into_iter().map(|plot| (-1.0 / (1 + plot.len()) as f64, plot)).collect()
        } else {
            let overall = (!blocks.is_empty()).then(|| (1.0 / count as f64, (0..count).collect()));
            blocks.into_iter().map(|block| (-1.0 / block.len() as f64, block)).chain(overall).collect()
        };
        let mut memberships = vec![Vec::new(); count];
        for (group, (_, runs)) in groups.iter().enumerate() {
            runs.iter().for_each(|&run| memberships[run].push(group));
        }
        let pool = domain.sample((8 * open.len()).clamp(256, 4096))?;
        let moments = domain.moments(if criterion == Criterion::I { 8192 } else { 256 + 4 * size })?;
        let ridge =
            &moments * 1e-6 + DMatrix::from_diagonal(&moments.diagonal().map(|it| 1e-11 * it + 1e-30));
        let fixed = made.iter().map(|run| space.code(&run.settings)).collect();
        Ok(Self {
            domain,
            criterion,
            effort,
            seed,
            fixed,
            open,
            groups,
            memberships,
            units,
            hard,
            easy_moves,
            pool,
            moments,
            ridge,
            work_of_a_pass,
        })
    }

    pub fn stage(&self) -> &'static str {
        STAGE
    }

    pub fn chains(&self) -> usize {
        self.effort.chains
    }

    /// It depends on nothing but the search and its index.
    pub fn chain(&self, index: usize) -> Attempt {
        Chain::new(self, index).run()
    }

    /// # Errors
    /// If the host cancels.
    pub fn in_turn(&self, progress: &dyn Progress) -> Result<Vec<Attempt>> {
        let chain = |index: usize| {
            progress.check(STAGE, Some(index as f64 / self.chains() as f64)).map(|()| self.chain(index))
        };
        (0..self.chains()).map(chain).collect()
    }

    /// The open runs of the best attempt, at the roundest settings that cost next to nothing.
    fn finish(&self, attempts: Vec<Attempt>) -> Result<Vec<Run>> {
        let found = attempts.into_iter().filter(|it| !it.points.is_empty());
        let best = found.min_by(|a, b| a.loss.total_cmp(&b.loss)).ok_or_else(|| {
            invalid(
                "The region is too narrow for this model.",
                "Loosen a constraint, or use a simpler model.",
            )
        })?;
        let mut points = best.points.clone();
        for parts in [2.0, 10.0, 20.0, 50.0, 100.0, 1000.0] {
            points = self.rounded(&best.points, parts);
            if State::new(self, points.clone()).is_some_and(|it| it.loss < best.loss + PRICE_OF_ROUNDING) {
                break;
            }
        }
        let placed = self.open.iter().zip(&points[self.fixed.len()..]);
        Ok(placed
            .map(|(run, point)| Run { settings: self.domain.space.decode(point), ..run.clone() })
            .collect())
    }

    fn rounded(&self, exact: &[Vec<f64>], parts: f64) -> Vec<Vec<f64>> {
        let (space, mut points) = (&self.domain.space, exact.to_vec());
        for unit in &self.units {
            // A whole plot's hard settings are rounded once, if all its runs can follow.
            let leader = rounding::rounded(space, &exact[unit[0]], parts, &[]);
            let follow = |&run: &usize| {
                let mut point = exact[run].clone();
                self.hard.iter().for_each(|&factor| point[factor] = leader[factor]);
                Some(rounding::rounded(space, &point, parts, &self.hard)).filter(|point| space.admits(point))
            };
            let apart =
                || unit.iter().map(|&run| rounding::rounded(space, &exact[run], parts, &self.hard)).collect();
            let together: Option<Vec<Vec<f64>>> = unit.iter().map(follow).collect();
            unit.iter().zip(together.unwrap_or_else(apart)).for_each(|(&run, point)| points[run] = point);
        }
        points
    }
}
