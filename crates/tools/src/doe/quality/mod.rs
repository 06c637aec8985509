//! How good a design is: the fields, warnings, words and views that every tool which makes or judges one has.

mod r_code;
mod view;
mod words;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use words::{model_words, warn_if_outside};
use yates_design::doe::{
    Design,
    evaluate::{Alias, Aliases, Assumptions, Efficiencies, Evaluation, FdsPoint, TermPower, TermVif},
};

use crate::{
    error::{Error, Result},
    tool::Call,
};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Assumed {
    /// The effect that power is for, in SDs of repeated runs: half the change from a factor's low setting to its high one.
    #[schemars(range(min = 0.001, max = 1000), extend("x-advanced" = true, "default" = 1))]
    effect_size: Option<f64>,
    /// The significance level of each test.
    #[schemars(range(min = 0.000001, max = 0.5), extend("x-advanced" = true, "default" = 0.05))]
    alpha: Option<f64>,
    /// With hard-to-change factors: the SD between whole plots, over that within them. 1 if left out.
    #[schemars(range(min = 0, max = 100), extend("x-advanced" = true))]
    whole_plot_sd: Option<f64>,
}

impl Assumed {
    pub fn assumptions(self, has_whole_plots: bool) -> Result<Assumptions> {
        if self.whole_plot_sd.is_some() && !has_whole_plots {
            return Err(Error::invalid(
                "'whole_plot_sd' is given, but there are no whole plots.",
                "Leave it out.",
            ));
        }
        let usual = Assumptions::default();
        Ok(Assumptions {
            effect_size: self.effect_size.unwrap_or(usual.effect_size),
            alpha: self.alpha.unwrap_or(usual.alpha),
            whole_plot_sd: self.whole_plot_sd.unwrap_or(usual.whole_plot_sd),
        })
    }
}

#[derive(Serialize)]
pub struct Quality {
    pub efficiencies: Efficiencies,
    power: Vec<TermPower>,
    vif: Vec<TermVif>,
    aliases: Vec<Alias>,
    fds: Vec<FdsPoint>,
    /// The terms that cannot be told from earlier ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_estimable: Vec<String>,
    #[serde(skip)]
    shortfall: usize,
    #[serde(skip)]
    repeats: usize,
    #[serde(skip)]
    assumed: Assumptions,
    #[serde(skip)]
    design: Arc<Design>,
}

impl Quality {
    /// Leaves its warnings with the call.
    pub fn new(call: &mut Call, design: &Arc<Design>, assumed: Assumed) -> Result<Self> {
        let assumed = assumed.assumptions(design.runs.iter().any(|run| run.whole_plot.is_some()))?;
        call.progress.check("Evaluating the design", None)?;
        let evaluation = Evaluation::new(design)?;
        let Aliases { pairs, is_complete } = Aliases::of(design);
        call.progress.check("Evaluating the design", None)?;
        let quality = Self {
            efficiencies: evaluation.efficiencies()?,
            power: evaluation.power(assumed),
            vif: evaluation.vif(),
            aliases: pairs,
            fds: evaluation.fds()?,
            not_estimable: evaluation.lost_terms().into_iter().map(String::from).collect(),
            shortfall: evaluation.shortfall(),
            repeats: evaluation.repeats(),
            assumed,
            design: design.clone(),
        };
        quality.warn(call);
        if !is_complete {
            call.warn("aliases_cut", "The design has too many pairs of terms for every alias to be listed.");
        }
        Ok(quality)
    }

    /// They come first among the terms.
    fn main_effects(&self) -> &[TermPower] {
        &self.power[..self.design.space().factors.len().min(self.power.len())]
    }
}
