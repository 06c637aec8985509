//! The result's fields: the answer, back in the units that it was asked in.

use serde::Serialize;
use yates_design::power::{Alternative, Comparison, Plan, with_losses};

use super::{
    arguments::{PowerAnalysis, TestName},
    question::range_per_f,
    solve::{Answer, Unknown, out_of_reach},
    spread::Spread,
    words,
};
use crate::error::Result;

const CURVE_POINTS: u32 = 40;

#[derive(Serialize)]
pub struct Output {
    pub test: TestName,
    solved_for: Unknown,
    pub n_per_group: usize,
    pub n_second_group: Option<usize>,
    n_exact: Option<f64>,
    pub n_total: usize,
    pub power: f64,
    alpha: f64,
    alternative: Option<Alternative>,
    #[serde(flatten)]
    pub effect: Effect,
    /// Before losses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_start: Option<Sizes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pilot: Option<PilotFields>,
    /// For a grant or an ethics form.
    pub statement: String,
    pub curve: Vec<Point>,
    #[serde(skip)]
    pub given: PowerAnalysis,
    #[serde(skip)]
    pub spread: Option<Spread>,
    #[serde(skip)]
    pub answer: Answer,
}

/// Each is `None` where the test, or the way in which it was asked, has no such thing.
#[derive(Default, Serialize)]
pub struct Effect {
    pub effect_size: Option<f64>,
    pub difference: Option<f64>,
    pub sd: Option<f64>,
    pub fold_change: Option<f64>,
    pub cv: Option<f64>,
    pub p2: Option<f64>,
    pub hazard_ratio: Option<f64>,
    pub expected_events: Option<f64>,
    pub equivalence_margin: Option<f64>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Sizes {
    pub n_per_group: usize,
    pub n_second_group: Option<usize>,
    pub n_total: usize,
}

/// SDs are of natural logarithms if the pilot's model is.
#[derive(Serialize)]
pub struct PilotFields {
    sd: f64,
    ci_low: f64,
    ci_high: f64,
    /// Of the least well known mean square that the SD rests on.
    pub df: f64,
    pub power_at_upper_limit: f64,
    /// The size that restores the power.
    pub n_at_upper_limit: Option<usize>,
}

#[derive(Serialize)]
pub struct Point {
    pub n_per_group: usize,
    pub power: f64,
}

impl Output {
    pub fn new(given: PowerAnalysis, spread: Option<Spread>, answer: Answer) -> Result<Self> {
        let Answer { plan, n, effect, .. } = answer;
        let sizes = Sizes::new(&plan, n, 0.0);
        let is_sided = !matches!(given.test, TestName::Anova | TestName::ChiSquare | TestName::Equivalence);
        let mut output = Self {
            test: given.test,
            solved_for: answer.unknown,
            n_per_group: sizes.n_per_group,
            n_second_group: sizes.n_second_group,
            n_exact: answer.n_exact,
            n_total: sizes.n_total,
            power: answer.power,
            alpha: plan.alpha,
            alternative: is_sided.then_some(plan.alternative),
            effect: Effect::new(&given, spread.as_ref(), &answer),
            to_start: given.loss_rate.filter(|&lost| lost > 0.0).map(|lost| Sizes::new(&plan, n, lost)),
            pilot: spread.as_ref().and_then(|spread| PilotFields::new(given.test, spread, &answer)),
            statement: String::new(),
            curve: curve(&plan, n, effect),
            given,
            spread,
            answer,
        };
        let Effect { difference, fold_change, hazard_ratio, equivalence_margin, .. } = output.effect;
        let overflows = difference.is_some_and(f64::is_infinite)
            || [fold_change, hazard_ratio, equivalence_margin]
                .iter()
                .flatten()
                .any(|it| it.is_infinite() || *it == 0.0);
        if overflows {
            return Err(out_of_reach());
        }
        output.statement = words::statement(&output);
        Ok(output)
    }

    pub fn sizes(&self) -> Sizes {
        Sizes::new(&self.answer.plan, self.answer.n, 0.0)
    }
}

impl Answer {
    /// The same plan and effect in natural units, if the SD were so many times as large.
    pub fn with_sd_times(&self, times: f64) -> (Plan, f64) {
        let comparison = match self.plan.comparison {
            Comparison::Equivalence { margin } => Comparison::Equivalence { margin: margin / times },
            other => other,
        };
        (Plan { comparison, ..self.plan }, self.effect / times)
    }

    /// The power that other sizes are found for.
    pub fn target(&self) -> f64 {
        self.wanted.unwrap_or(0.8)
    }
}

impl Sizes {
    pub fn new(plan: &Plan, n: f64, lost: f64) -> Self {
        let [first, second] = [n, plan.second(n)].map(|size| with_losses(size, lost));
        Self {
            n_per_group: first as usize,
            n_second_group: plan.has_two_groups().then_some(second as usize),
            n_total: plan.total(first, second) as usize,
        }
    }
}

impl Effect {
    fn new(given: &PowerAnalysis, spread: Option<&Spread>, answer: &Answer) -> Self {
        let Answer { plan, n, effect, .. } = *answer;
        let mut fields = Self::default();
        let mut gap = Some(effect);
        match plan.comparison {
            Comparison::Proportions { first } => fields.p2 = given.p2.or(Some(first + effect)),
            Comparison::LogRank { event_probability } => {
                fields.hazard_ratio = given.hazard_ratio.or(Some(libm::exp(effect)));
                fields.expected_events = Some(event_probability * plan.total(n, plan.second(n)));
            }
            Comparison::Equivalence { margin } => {
                fields.equivalence_margin = given.equivalence_margin.or(spread.map(|it| it.natural(margin)));
                fields.effect_size = Some(effect);
            }
            Comparison::Anova { groups } => {
                gap = given.means.is_empty().then(|| effect * range_per_f(groups));
                fields.effect_size = Some(effect);
            }
            _ => fields.effect_size = Some(effect),
        }
        if let Some(spread) = spread {
            let natural = given.difference.or(given.fold_change).or(gap.map(|gap| spread.natural(gap)));
            if spread.is_log {
                (fields.fold_change, fields.cv) = (natural, given.cv.or(Some(spread.as_given(spread.sd))));
            } else {
                (fields.difference, fields.sd) = (natural, Some(spread.sd));
            }
        }
        fields
    }
}

impl PilotFields {
    fn new(test: TestName, spread: &Spread, answer: &Answer) -> Option<Self> {
        let source = spread.source.as_ref()?;
        let (plan, effect) = answer.with_sd_times(source.sd.ci_high / spread.sd);
        let groups = source.pilot.groups.as_ref().filter(|it| !(test == TestName::TPaired && it.is_block));
        Some(Self {
            sd: spread.sd,
            ci_low: source.sd.ci_low,
            ci_high: source.sd.ci_high,
            df: groups.map_or(f64::INFINITY, |groups| groups.df).min(source.pilot.residual_df),
            power_at_upper_limit: plan.power(answer.n, effect),
            n_at_upper_limit: plan.size_for(answer.target(), effect).map(|size| size.whole as usize),
        })
    }
}

/// From the smallest study to one with 95% power, but at least half as large again as this one.
fn curve(plan: &Plan, n: f64, effect: f64) -> Vec<Point> {
    let ample = plan.size_for(0.95, effect).map_or(2.0 * n, |size| size.whole.min(20.0 * n));
    let (least, most) = (plan.fewest(), ample.max(1.5 * n).max(8.0).min(plan.most()));
    let step = |index| (least + (most - least) * f64::from(index) / f64::from(CURVE_POINTS)).round();
    let mut sizes: Vec<f64> = (0..=CURVE_POINTS).map(step).chain([n]).collect();
    sizes.sort_by(f64::total_cmp);
    sizes.dedup();
    sizes.into_iter().map(|n| Point { n_per_group: n as usize, power: plan.power(n, effect) }).collect()
}
