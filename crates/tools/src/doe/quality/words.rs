//! Whether a design is fit for the lab, in words. They never quote a run.

use yates_design::doe::{
    Design, ModelOrder,
    evaluate::{Certainty, Evaluation, TermPower},
    recommend::{POOR_POWER, WANTED_POWER},
};
use yates_protocol::format;

use super::Quality;
use crate::{present::words::some_of, tool::Call};

const FEW_DF: i64 = 3;
const HIGH_VIF: f64 = 10.0;

pub fn model_words(design: &Design) -> &'static str {
    match (design.outline.order, design.space().is_mixture()) {
        (ModelOrder::Linear, true) => "linear blending",
        (_, true) => "blending with curves",
        (ModelOrder::Linear, _) => "main effects",
        (ModelOrder::Interactions, _) => "main effects and interactions",
        (ModelOrder::Quadratic, _) => "main effects, interactions and curves",
    }
}

fn runs_outside(design: &Design) -> usize {
    design.coded().iter().filter(|point| !design.space().admits(point)).count()
}

pub fn warn_if_outside(call: &mut Call, design: &Design) {
    let outside = runs_outside(design);
    let limits = if design.space().constraints.is_empty() { "bounds" } else { "bounds or constraints" };
    let message = format!(
        "The {limits} are exceeded in {}. Check that those settings are possible.",
        format::counted(outside, "run")
    );
    match (outside, call.resolved.arguments.get("inscribed")) {
        (0, _) => {}
        (_, Some(_)) => call.advise("outside_bounds", message, call.without("inscribed")),
        (_, None) => call.warn("outside_bounds", message),
    }
}

fn least(terms: &[TermPower]) -> Option<f64> {
    terms.iter().filter_map(|term| term.power).reduce(f64::min)
}

/// `62%`, or `35% to 62%`.
fn power_range(terms: &[TermPower]) -> Option<String> {
    let most = terms.iter().filter_map(|term| term.power).reduce(f64::max)?;
    let [least, most] = [least(terms)?, most].map(|power| format::percent(power.min(0.99)));
    Some(if least == most { least } else { format!("{least} to {most}") })
}

impl Quality {
    fn untestable(&self) -> Vec<&str> {
        self.power.iter().filter(|it| it.power.is_none()).map(|it| it.term.as_str()).collect()
    }

    fn confounded_mains(&self) -> Vec<String> {
        let full = self.aliases.iter().filter(|alias| alias.main_effects > 0 && alias.is_full());
        full.map(|alias| format!("{} with {}", alias.term, alias.aliased_with)).collect()
    }

    pub(super) fn warn(&self, call: &mut Call) {
        let (dof, untestable, confounded) =
            (self.efficiencies.dof, self.untestable(), self.confounded_mains());
        if self.efficiencies.rank_deficient {
            self.warn_of_rank(call);
        } else if dof == 0 {
            let message = "No runs are left over to measure error, so no term can be tested and power does not exist. Effects can only be judged against each other. Add centre runs or repeats.";
            call.warn("no_error_df", message);
        } else if !untestable.is_empty() {
            let message =
                format!("There are too few whole plots, or runs in them, to test {}.", some_of(&untestable));
            call.warn("no_error_df", message);
        } else if dof < FEW_DF {
            let message = format!(
                "Error is measured on only {dof} df, so every test is weak. Add centre runs or repeats."
            );
            call.warn("few_error_df", message);
        }
        let weak = self.main_effects().iter().filter(|it| it.power.is_some_and(|power| power < POOR_POWER));
        let weak: Vec<&str> = weak.map(|it| it.term.as_str()).collect();
        if !weak.is_empty() {
            let message =
                format!("For {}, {} would more often be missed than found.", some_of(&weak), self.effect());
            call.warn("low_power", message);
        }
        if !confounded.is_empty() {
            let message =
                format!("Some main effects cannot be told from other terms: {}.", some_of(&confounded));
            call.warn("aliased_main_effects", message);
        }
        let inflated: Vec<&str> =
            self.vif.iter().filter(|it| it.vif > HIGH_VIF).map(|it| it.term.as_str()).collect();
        if !inflated.is_empty() && !self.design.space().is_mixture() {
            let message = format!(
                "These terms are hard to tell from the others (VIF above 10): {}.",
                some_of(&inflated)
            );
            call.warn("collinear", message);
        }
    }

    fn warn_of_rank(&self, call: &mut Call) {
        let message = format!(
            "These runs cannot fit {}: {} cannot be told from other terms. That takes at least {}, or a simpler model.",
            model_words(&self.design),
            some_of(&self.not_estimable),
            format::counted(self.shortfall, "more run")
        );
        let fits = |(order, _): &(ModelOrder, &str)| {
            let mut simpler = Design::clone(&self.design);
            simpler.outline.order = *order;
            *order < self.design.outline.order
                && Evaluation::new(&simpler).is_ok_and(|it| !it.is_rank_deficient())
        };
        match [(ModelOrder::Interactions, "interactions"), (ModelOrder::Linear, "linear")]
            .into_iter()
            .find(fits)
        {
            Some((_, name)) => call.advise("rank_deficient", message, call.amended("model_order", name)),
            None => call.warn("rank_deficient", message),
        }
    }

    fn effect(&self) -> String {
        format!(
            "a change of {} SD from one end of a factor to the other",
            format::number(2.0 * self.assumed.effect_size)
        )
    }

    /// One or two sentences.
    pub fn verdict(&self) -> String {
        let (model, mains) = (model_words(&self.design), self.main_effects());
        if self.efficiencies.rank_deficient {
            return format!("It cannot fit {model}, so it is not ready for the lab.");
        }
        let Some(range) = power_range(mains).filter(|_| self.untestable().is_empty()) else {
            return format!("It can estimate {model}, but has no runs left to test them all.");
        };
        let judgement = match least(mains).unwrap_or(0.0) {
            _ if runs_outside(&self.design) > 0 => "It fits {}, but some of its runs are out of bounds",
            _ if !self.confounded_mains().is_empty() => "It is fit for {} only if interactions are small",
            power if power >= WANTED_POWER => "It is fit for {}",
            power if power >= POOR_POWER => "It is fit for {}, if the effects are large",
            _ => "It fits {}, but would find only very large effects",
        };
        format!("{}: power is {range} for {}.", judgement.replace("{}", model), self.effect())
    }

    pub fn facts(&self) -> Vec<String> {
        let (found, mut facts) = (&self.efficiencies, Vec::new());
        if let [Some(d), Some(g), Some(mean), Some(most)] =
            [found.d_efficiency, found.g_efficiency, found.spv_mean, found.spv_max]
        {
            facts.push(format!(
                "The model has {} and leaves {} df for error, with {}.",
                format::counted(found.n_params, "coefficient"),
                found.dof,
                format::counted(self.repeats, "repeated run")
            ));
            let is_bound = found.spv_max_method == Some(Certainty::LowerBound);
            let error = |spv: f64| format::number((spv / found.n_runs as f64).sqrt());
            facts.push(format!(
                "A prediction's standard error is typically {} SD, and {} SD at the worst settings{}.",
                error(mean),
                error(most),
                if is_bound { " that a search found" } else { "" }
            ));
            facts.push(format!(
                "D-efficiency is {}% and G-efficiency {}%.",
                format::number(d),
                format::number(g)
            ));
        }
        let others = power_range(&self.power[self.main_effects().len()..]);
        facts.extend(others.map(|range| format!("For the model's other terms, power is {range}.")));
        let partly =
            self.aliases.iter().filter(|alias| alias.main_effects == 1).map(|it| it.correlation.abs());
        let is_left_out = |_: &f64| self.design.outline.order == ModelOrder::Linear;
        facts.extend(
            partly.reduce(f64::max).filter(|most| (0.1..1.0).contains(most)).filter(is_left_out).map(
                |most| {
                    format!(
                        "An interaction would bias the main effects: they correlate by up to {}.",
                        format::number(most)
                    )
                },
            ),
        );
        if self.power.iter().any(|term| term.whole_plot) {
            facts.push(format!(
                "Hard-to-change factors are tested against whole plots, whose SD is taken as {} times that of runs. The efficiencies and standard errors above leave that variation out.",
                format::number(self.assumed.whole_plot_sd)
            ));
        }
        facts
    }
}
