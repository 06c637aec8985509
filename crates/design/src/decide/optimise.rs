//! Runs that look for better settings, and how the search has gone.

use yates_stats::{
    Fault, Progress, Result,
    descriptive::{Moments, median},
};

use super::{
    Convergence, Fit, Gain, Measure, Proposal, Question, Signal, learn::require_complete, model::Wanted,
};
use crate::{
    doe::{Design, Goal, Run},
    propose::{Acquisition, Aim, Objective, Request, Undominated, is_on_front},
    surrogate::{Kind, Options},
};

/// The boxes that make up a hypervolume multiply with each goal.
pub const MOST_GOALS: usize = 4;
const MOST_FACTORS: usize = 20;

pub struct Search {
    pub acquisition: Acquisition,
    /// The predicted best settings or, for several goals, the best compromise. In natural units.
    pub best: Vec<f64>,
    /// The factors that are at a bound there, and the constraints that are only just met.
    pub limits: Vec<String>,
    /// The responses whose target lies outside the prediction interval there.
    pub missed_targets: Vec<String>,
    /// The most that one new run is expected to gain, as a share of the results' range or of the hypervolume.
    pub expected_gain: f64,
    /// For several goals, the places of the runs that no other beats on all of them.
    pub front: Vec<usize>,
}

fn invalid(cause: &str, fix: &str) -> yates_stats::Error {
    Fault::InvalidArgument.error(cause, fix)
}

/// The place of each goal's response.
fn responses(design: &Design, goals: &[Goal]) -> Result<Vec<usize>> {
    if goals.len() > MOST_GOALS || design.space().factors.len() > MOST_FACTORS {
        let cause = format!("An optimisation can have {MOST_GOALS} goals and {MOST_FACTORS} factors.");
        return Err(Fault::LimitExceeded
            .error(cause, "Keep those that matter most. A screening design finds the factors."));
    }
    let places = goals.iter().map(|goal| goal.response_in(design)).collect::<Result<Vec<_>>>()?;
    if (0..places.len()).any(|index| places[..index].contains(&places[index])) {
        return Err(invalid(
            "A response has two goals.",
            "Give it one. To keep it within a range, give a target.",
        ));
    }
    if matches!(goals, [only] if only.low.or(only.high).or(only.weight).is_some()) {
        return Err(invalid(
            "'low', 'high' and 'weight' weigh a goal against others, and there is only one.",
            "Leave them out.",
        ));
    }
    Ok(places)
}

fn acquisition(asked: Option<Acquisition>, goals: usize) -> Result<Acquisition> {
    // For one goal, the expected gain in hypervolume is the expected improvement.
    match (asked, goals) {
        (None | Some(Acquisition::Ehvi), 1) => Ok(Acquisition::Ei),
        (Some(asked), 1) => Ok(asked),
        (Some(Acquisition::Ucb | Acquisition::Pi), _) => {
            Err(invalid("The acquisitions ucb and pi are for one goal.", "For several, use ehvi."))
        }
        _ => Ok(Acquisition::Ehvi),
    }
}

pub(super) fn propose(question: &Question, progress: &dyn Progress) -> Result<Proposal> {
    let (design, goals) = (question.design, &question.campaign.goals);
    let (places, acquisition) =
        (responses(design, goals)?, acquisition(question.campaign.acquisition, goals.len())?);
    // A distance from a target, or a trade between goals, means something only in the responses' own units.
    let may_warp = matches!(&goals[..], [only] if only.target.is_none());
    let options = Options { order: question.order, may_warp, prefers_polynomial: false };
    let fits = places
        .iter()
        .map(|&place| Fit::new(question, place, |_| options, progress))
        .collect::<Result<Vec<_>>>()?;
    let objectives: Vec<Objective> = goals
        .iter()
        .zip(&fits)
        .map(|(goal, fit)| Objective::new(goal.clone(), fit.surrogate.clone()))
        .collect();

    let rows = require_complete(question.complete(&fits))?;
    let is_blank = |row: &usize| places.iter().all(|&place| design.responses[place].values[*row].is_nan());
    let blank: Vec<Vec<f64>> = (0..design.runs.len())
        .filter(is_blank)
        .map(|row| design.space().code(&design.runs[row].settings))
        .collect();
    let (space, count, seed) = (design.space(), question.count(), question.seed);
    let spacing = fits.iter().map(spacing).fold(f64::INFINITY, f64::min);
    let batch = Request { space, objectives: &objectives, acquisition, blank: &blank, count, spacing, seed }
        .propose(progress)?;
    let runs = placed(design, batch.runs);

    let results = Results { design, places: &places, objectives: &objectives };
    let (convergence, front) = match objectives.len() {
        1 => (results.progress_of_one(question, &rows), Vec::new()),
        _ => (results.progress_of_several(question, &rows), results.front(&rows)),
    };
    let order = match fits[0].surrogate.kind() {
        Kind::Polynomial(order) => order,
        Kind::Process => design.outline.order,
    };
    let limits = limits(design, &batch.best);
    let is_missed = |(goal, fit): &(&Goal, &Fit)| {
        let reached = fit.surrogate.interval(&space.code(&batch.best), 0.95);
        // The slack is for the rounding of the settings.
        let slack = 0.02 * Moments::of(&fit.surrogate.seen.values).sd();
        goal.target
            .is_some_and(|target| !(reached.ci_low - slack..=reached.ci_high + slack).contains(&target))
    };
    let missed_targets =
        goals.iter().zip(&fits).filter(is_missed).map(|(_, fit)| fit.response.clone()).collect();
    let search = Search {
        acquisition,
        best: batch.best,
        limits,
        missed_targets,
        expected_gain: batch.expected_gain,
        front,
    };
    let made = question.part(&rows, order);
    let wanted = Wanted::of_order(&made)?;
    Ok(Proposal { gain: Gain::of(made, wanted, &runs)?, fits, runs, search: Some(search), convergence })
}

/// Runs close together tell a polynomial nothing, and noise gives no reason to gather anywhere.
fn spacing(fit: &Fit) -> f64 {
    match (fit.signal(), fit.surrogate.kind()) {
        (Signal::None, _) => 0.15,
        (_, Kind::Polynomial(_)) => 0.05,
        (_, Kind::Process) => 0.02,
    }
}

/// Where the design has whole plots, each new run is one of its own.
fn placed(design: &Design, settings: Vec<Vec<f64>>) -> Vec<Run> {
    let plot = design.runs.iter().filter_map(|run| run.whole_plot).max();
    let places = design.next_places(settings.len()).into_iter().zip(settings).zip(1..);
    places
        .map(|((run, settings), step)| Run { settings, whole_plot: plot.map(|plot| plot + step), ..run })
        .collect()
}

fn limits(design: &Design, best: &[f64]) -> Vec<String> {
    let (space, coded) = (design.space(), design.space().code(best));
    let factors = space.factors.iter().zip(best).filter(|(factor, setting)| {
        factor.bounds().is_some_and(|(low, high)| **setting <= low || **setting >= high)
    });
    let constraints = space.constraints.iter().filter(|constraint| constraint.excess(&coded) > -0.02);
    factors
        .map(|(factor, &setting)| format!("{} = {}", factor.name, factor.label(setting)))
        .chain(constraints.map(|it| it.text.clone()))
        .collect()
}

struct Results<'a> {
    design: &'a Design,
    places: &'a [usize],
    objectives: &'a [Objective],
}

impl Results<'_> {
    fn value(&self, goal: usize, row: usize) -> f64 {
        self.design.responses[self.places[goal]].values[row]
    }

    fn merit(&self, goal: usize, row: usize) -> f64 {
        Aim::of(&self.objectives[goal].goal, |target| target).merit(self.value(goal, row))
    }

    fn each(&self, rows: &[usize], measure: impl Fn(usize, usize) -> f64) -> Vec<Vec<f64>> {
        rows.iter().map(|&row| (0..self.places.len()).map(|goal| measure(goal, row)).collect()).collect()
    }

    fn progress_of_one(&self, question: &Question, rows: &[usize]) -> Convergence {
        let best = |rows: &[usize]| {
            rows.iter()
                .copied()
                .max_by(|&a, &b| self.merit(0, a).total_cmp(&self.merit(0, b)))
                .unwrap_or_default()
        };
        let history = question.by_wave(rows).iter().map(|rows| self.value(0, best(rows))).collect();
        let lead = self.merit(0, best(rows))
            - median(&mut rows.iter().map(|&row| self.merit(0, row)).collect::<Vec<_>>());
        Convergence::of(question.history, (Measure::BestSoFar, history), Some(lead))
    }

    fn progress_of_several(&self, question: &Question, rows: &[usize]) -> Convergence {
        let hypervolume = |rows: &Vec<usize>| {
            let scores = self.each(rows, |goal, row| self.objectives[goal].score(self.value(goal, row)));
            Undominated::new(&vec![f64::INFINITY; self.places.len()], &scores).hypervolume
        };
        Convergence::of(
            question.history,
            (Measure::Hypervolume, question.by_wave(rows).iter().map(hypervolume).collect()),
            None,
        )
    }

    fn front(&self, rows: &[usize]) -> Vec<usize> {
        let merits = self.each(rows, |goal, row| self.merit(goal, row));
        let mut front: Vec<usize> =
            (0..rows.len()).filter(|&place| is_on_front(&merits, place)).map(|place| rows[place]).collect();
        front.sort_by(|&a, &b| self.merit(0, b).total_cmp(&self.merit(0, a)));
        front
    }
}
