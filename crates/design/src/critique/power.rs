//! Whether the main comparison could find what it looks for, and survive its losses.

use yates_protocol::format::{self, counted, plural};

use super::{Finding, Review, Severity::*};
use crate::{
    Replication,
    experiment::{Response, ResponseKind},
    power::{Alternative, Comparison, Plan, effect_for_power, t_power, with_losses},
};

const ALPHA: f64 = 0.05;
const WANTED: f64 = 0.8;
/// A study that is more likely to miss its effect than to find it.
const FUTILE: f64 = 0.5;
/// In SDs. Few real effects are larger.
const HUGE_EFFECT: f64 = 2.0;
const MOST_MULTIPLE: usize = 10_000;

type PowerOfN<'a> = Box<dyn Fn(f64) -> f64 + 'a>;

pub(super) fn findings(review: &Review) -> Vec<Finding> {
    let main = MainComparison::of(review);
    let about_main =
        main.iter().flat_map(|main| [main.low_power(review), losses(review, &main.replication)]).flatten();
    about_main.chain(shortages(review)).collect()
}

/// Two levels of the first treatment that the experimenter assigns.
struct MainComparison {
    replication: Replication,
    /// The units of its stratum at each level.
    each: f64,
    df: f64,
    /// The df that one more replicate adds.
    df_gain: f64,
    rows_in_unit: f64,
}

impl MainComparison {
    fn of(review: &Review) -> Option<Self> {
        let treatments = &review.experiment.treatments;
        let index = treatments.iter().position(|it| it.is_assigned()).unwrap_or(0);
        let treatment =
            treatments.get(index).filter(|_| treatments.iter().all(|it| !review.structure.seeks_ec50(it)))?;
        let stratum =
            review.skeleton.as_ref()?.stratum_of(&treatment.name).filter(|it| it.residual_df > 0)?;
        let mut replication = review.structure.replication(index)?;
        let each = stratum.size / treatment.levels.len();
        if review.experiment.blocks.iter().any(|block| block.name == stratum.name) {
            (replication.unit, replication.n) = (stratum.name.clone(), each);
        }
        let (n, df) = (replication.n as f64, stratum.residual_df as f64);
        (replication.n > 1).then(|| Self {
            each: each as f64,
            df,
            df_gain: df / (n - 1.0),
            rows_in_unit: review.structure.n_rows().unwrap_or(0) as f64 / stratum.size as f64,
            replication,
        })
    }

    /// With `n` replicates, for a difference of so many SDs.
    fn t_power(&self, n: f64, effect: f64) -> f64 {
        let planned = self.replication.n as f64;
        t_power(
            effect * (self.each * n / planned / 2.0).sqrt(),
            self.df + self.df_gain * (n - planned),
            ALPHA,
            Alternative::TwoSided,
        )
    }

    /// The power for `n` replicates, and whether it is only an upper bound. `None` if too little is stated.
    fn power_of(&self, response: &Response) -> Option<(PowerOfN<'_>, bool)> {
        let difference = response.difference?;
        let is_lone_row = self.rows_in_unit == 1.0;
        let two_groups = |comparison: Comparison, effect: f64| -> PowerOfN {
            let plan = Plan { comparison, alpha: ALPHA, alternative: Alternative::TwoSided, ratio: 1.0 };
            let multiple = self.each / self.replication.n as f64;
            Box::new(move |n| plan.power(n * multiple, effect))
        };
        let (before, after) =
            (response.baseline.unwrap_or(f64::NAN), response.baseline.unwrap_or(f64::NAN) + difference);
        // The effect is taken on the scale where the spread is even. `sd` is the control's, and is at least what chance alone gives.
        let spread = |by_chance: f64| response.sd.unwrap_or(by_chance / self.rows_in_unit.sqrt());
        let effect = match response.kind {
            Some(ResponseKind::TimeToEvent) => {
                let log_ratio =
                    Some(libm::log(before / after)).filter(|ratio| ratio.is_finite() && is_lone_row)?;
                return Some((two_groups(Comparison::LogRank { event_probability: 1.0 }, log_ratio), true));
            }
            Some(ResponseKind::Proportion) if response.out_of == Some(1) && is_lone_row => {
                return Some((
                    two_groups(Comparison::Proportions { first: response.baseline? }, difference),
                    false,
                ));
            }
            Some(ResponseKind::Proportion) => {
                let by_chance =
                    (before * (1.0 - before) / response.out_of.map_or(f64::NAN, f64::from)).sqrt();
                2.0 * (libm::asin(after.sqrt()) - libm::asin(before.sqrt()))
                    * (before * (1.0 - before)).sqrt()
                    / spread(by_chance)
            }
            Some(ResponseKind::Count) => {
                2.0 * (after.sqrt() - before.sqrt()) * before.sqrt() / spread(before.sqrt())
            }
            _ if response.log_scale == Some(true) => {
                libm::log(after / before) / libm::log1p((response.sd? / before).powi(2)).sqrt()
            }
            _ => difference / response.sd?,
        };
        (!effect.is_nan())
            .then(|| (Box::new(move |n| self.t_power(n, effect)) as PowerOfN, response.sd.is_none()))
    }

    fn low_power(&self, review: &Review) -> Option<Finding> {
        let Replication { treatment, unit, n, is_within, .. } = &self.replication;
        let size = |n: usize| format!("{}{}", counted(n, unit), if *is_within { "" } else { " to a group" });
        let stated =
            review.experiment.main_response().and_then(|response| Some((response, self.power_of(response)?)));
        let Some((response, (power_with, is_bound))) = stated else {
            let smallest = effect_for_power(WANTED, |effect| self.t_power(*n as f64, effect))
                .filter(|&effect| effect > HUGE_EFFECT)?;
            return Some(Moderate.finding(
                "low_power",
                format!("With {}, two levels of {treatment} must differ by {smallest:.1} SDs to be found four times in five. Few real effects are so large.", size(*n)),
                "Give the response's SD and the smallest difference that matters, and choose n from them.",
            ));
        };
        let power = power_with(*n as f64);
        // What rounds to the wanted power is as good as it.
        if power >= WANTED - 0.005 {
            return None;
        }
        let sizes: Vec<usize> = (*n..n.saturating_add(MOST_MULTIPLE)).collect();
        let fix = match sizes.get(sizes.partition_point(|&n| power_with(n as f64) < WANTED)) {
            Some(&needed) => format!(
                "Use {}{} for 80%. Simulating its power shows what else would help.",
                if is_bound { "at least " } else { "" },
                size(needed)
            ),
            None => "No practical number would do. Look for a larger effect or a steadier response.".into(),
        };
        let (difference, bound) =
            (format::number(response.difference?.abs()), if is_bound { "at most " } else { "" });
        Some(if power < FUTILE { Serious } else { Moderate }.finding(
            "low_power",
            format!("With {}, the chance of finding a difference of {difference} in {} between two levels of {treatment} is {bound}{}.", size(*n), response.name, format::percent(power)),
            fix,
        ))
    }
}

fn losses(review: &Review, Replication { unit, n, is_within, .. }: &Replication) -> Option<Finding> {
    let percent = review
        .experiment
        .loss_percent
        .filter(|&percent| percent > 0.0 && review.experiment.includes_spares != Some(true))?;
    let (start, scope) =
        (with_losses(*n as f64, percent / 100.0), if *is_within { "" } else { " to a group" });
    Some(Moderate.finding(
        "no_allowance_for_losses",
        format!(
            "{percent}% of {} may be lost, which would leave about {:.1} of the {n}{scope}.",
            plural(unit),
            *n as f64 * (1.0 - percent / 100.0)
        ),
        format!("Start with {start}{scope}, and decide now what counts as a loss."),
    ))
}

fn shortages<'r>(review: &'r Review) -> impl Iterator<Item = Finding> + 'r {
    review.experiment.units.iter().filter_map(|unit| {
        let (needed, available) =
            (review.structure.total(review.structure.named(&unit.name)?)?, unit.available? as usize);
        (needed > available).then(|| {
            Serious.finding(
                "over_limit",
                format!(
                    "The design needs {}, and only {} can be had.",
                    counted(needed, &unit.name),
                    format::count(available)
                ),
                format!("Compare fewer treatments, so that each keeps its {}.", plural(&unit.name)),
            )
        })
    })
}
