//! What a candidate is good for, and the points that it loses. The weights are a judgement, and are shown.

use serde::Serialize;
use yates_stats::Result;

use super::{Brief, Candidate, Purpose};
use crate::doe::{
    Design, ModelOrder,
    evaluate::{Aliases, Evaluation, TermPower},
};

pub const WANTED_POWER: f64 = 0.8;
/// Below this an effect is more often missed than found.
pub const POOR_POWER: f64 = 0.5;

#[derive(Clone, Debug, Serialize)]
pub struct Merits {
    pub n_runs: usize,
    pub dof: usize,
    /// In a split plot, the part of `dof` that lies between whole plots.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub whole_plot_dof: Option<usize>,
    #[serde(rename = "D_efficiency")]
    pub d_efficiency: f64,
    pub spv_mean: f64,
    /// Of the model's weakest term. `None` if a term cannot be tested.
    pub least_power: Option<f64>,
    /// The same among main effects.
    #[serde(skip)]
    pub main_power: Option<f64>,
    /// The largest correlation of a main effect with an interaction that the model leaves out.
    pub aliasing: f64,
    /// Whether each range, if there are any, is also tried between its ends.
    pub shows_curvature: bool,
    pub repeats: usize,
}

/// Points taken from 100.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Losses {
    pub runs: f64,
    pub power: f64,
    pub aliasing: f64,
    pub prediction: f64,
    /// For too few error df, no repeats, or no check on curvature.
    pub checks: f64,
    /// A named design is balanced, easier to explain, and less tied to one model.
    pub searched: f64,
}

impl Merits {
    /// `None` if the design cannot fit its model.
    pub(super) fn of(design: &Design, brief: &Brief) -> Result<Option<Self>> {
        let evaluation = Evaluation::new(design)?;
        let Some((d_efficiency, spv_mean)) = evaluation.d_efficiency().zip(evaluation.spv_mean()?) else {
            return Ok(None);
        };
        let aliases = if brief.order == ModelOrder::Linear { Aliases::of(design).pairs } else { Vec::new() };
        let with_interactions = aliases.iter().filter(|alias| alias.main_effects == 1);
        let (space, points) = (design.space(), design.coded());
        let has_middle = |factor: usize| {
            let (low, high) = space.coded_bounds(factor);
            let is_between =
                |point: &Vec<f64>| (point[factor] - low.midpoint(high)).abs() < 0.4 * (high - low);
            !space.factors[factor].is_continuous() || points.iter().any(is_between)
        };
        let power = evaluation.power(brief.assumed);
        let least = |terms: &[TermPower]| terms.iter().try_fold(1.0, |least, it| Some(it.power?.min(least)));
        Ok(Some(Self {
            n_runs: design.runs.len(),
            dof: evaluation.dof() as usize,
            d_efficiency,
            spv_mean,
            whole_plot_dof: power.iter().find(|it| it.whole_plot).map(|it| it.df),
            least_power: least(&power),
            main_power: least(&power[..space.factors.len().min(power.len())]),
            aliasing: with_interactions.map(|alias| alias.correlation.abs()).fold(0.0, f64::max),
            shows_curvature: (0..space.factors.len()).all(has_middle),
            repeats: evaluation.repeats(),
        }))
    }
}

impl Losses {
    /// In whole tenths, so that rounding error decides no tie.
    pub fn score(&self) -> f64 {
        let lost = self.runs + self.power + self.aliasing + self.prediction + self.checks + self.searched;
        (10.0 * (100.0 - lost)).round() / 10.0
    }
}

pub(super) fn rank(brief: &Brief, needed: usize, candidates: &mut [Candidate]) {
    let least_variance = candidates.iter().map(|it| it.merits.spv_mean).fold(f64::INFINITY, f64::min);
    let short_of = |wanted: f64, power: Option<f64>| (wanted - power.unwrap_or(0.0)).max(0.0);
    // A screen that misses a factor has failed, whereas a surface is mended by the next wave.
    let for_mains = if brief.purpose == Purpose::Screening { WANTED_POWER } else { POOR_POWER };
    for Candidate { kind, built, merits, losses, .. } in candidates.iter_mut() {
        let plots = built.design.runs.iter().filter_map(|run| run.whole_plot).max().unwrap_or(0);
        // Setting the hard factors is counted as much work as a run.
        let work = merits.n_runs as f64 + f64::from(plots);
        *losses = Losses {
            runs: 25.0 * libm::log(work / needed as f64),
            power: 60.0 * short_of(WANTED_POWER, merits.least_power)
                + 100.0 * short_of(for_mains, merits.main_power),
            aliasing: 25.0 * merits.aliasing,
            prediction: match brief.purpose {
                Purpose::Screening => 0.0,
                Purpose::Optimization => 20.0 * (1.0 - least_variance / merits.spv_mean),
            },
            checks: 4.0
                * 3usize.saturating_sub(
                    merits.whole_plot_dof.map_or(merits.dof, |between| between.min(merits.dof - between)),
                ) as f64
                + 3.0 * f64::from(merits.repeats < 2)
                + 6.0 * f64::from(!merits.shows_curvature),
            searched: 10.0 * f64::from(kind.is_optimal()),
        };
    }
    candidates.sort_by(|a, b| b.losses.score().total_cmp(&a.losses.score()));
}
