//! The result in sentences.

use yates_design::{
    decide::{Action, Fit, Gate, Signal},
    doe::{Direction, Goal, ModelOrder, plain_term},
    propose::Acquisition,
    surrogate::Kind,
};
use yates_protocol::{MethodNote, format};

use super::fields::{Output, Prediction};
use crate::{
    present::{methods, words::some_of},
    tool::Reading,
};

pub fn model_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Process => "Gaussian process",
        Kind::Polynomial(ModelOrder::Linear) => "model of main effects",
        Kind::Polynomial(ModelOrder::Interactions) => "model with interactions",
        Kind::Polynomial(ModelOrder::Quadratic) => "quadratic model",
    }
}

fn predicted(prediction: &Prediction) -> String {
    let value = prediction.value;
    let [estimate, low, high] = [value.estimate, value.ci_low, value.ci_high]
        .map(|it| format::measured(it, (value.ci_high - value.ci_low) / 4.0));
    format!("{} = {estimate} (95% prediction interval {low} to {high})", prediction.response)
}

fn wanted(goal: &Goal, response: &str) -> String {
    match (goal.target, goal.aim()) {
        (Some(target), _) => format!("{response} near {}", yates_table::number_label(target)),
        (_, Direction::Minimize) => format!("the lowest {response}"),
        _ => format!("the highest {response}"),
    }
}

fn checked(fit: &Fit) -> String {
    let (model, found) = (&fit.surrogate, &fit.surrogate.calibration);
    let rival = model
        .rival
        .as_ref()
        .map(|(kind, _)| format!(", which predicted better than the {}", model_name(*kind)));
    format!(
        "For {} it uses a {}{}. Runs left out are predicted with a typical error of {}, and {} of them fall inside their 95% intervals.",
        fit.response,
        model_name(model.kind()),
        rival.unwrap_or_default(),
        format::number(found.rmse),
        format::percent(found.coverage[2]),
    )
}

impl Output {
    pub(super) fn reading(&self) -> Reading {
        let runs = format::counted(self.n_added, "proposed run");
        let verdict = match self.decision.action {
            Action::Augment => format!("Make the {runs}"),
            Action::Refine if self.decision.gate == Some(Gate::Signal) => "No advice can be given yet".into(),
            Action::Refine if self.decision.gate == Some(Gate::Outlier) => "Check the results first".into(),
            Action::Refine => "Rethink before more runs".into(),
            Action::Stop => "Stop".into(),
            Action::Redesign => "Ask for more runs, or change the model".into(),
        };
        let finding = match &self.search {
            _ if self.decision.gate == Some(Gate::Outlier) => String::new(),
            Some(_) => self.best_settings(),
            None => self.gain(),
        };
        let front = self.search.as_ref().filter(|search| !search.front.is_empty()).map(|search| {
            format!(
                "The Pareto front, the runs that no other beats on every goal, has {}.",
                format::counted(search.front.len(), "run")
            )
        });
        Reading {
            summary: format!("{verdict}: {}. {finding}", self.decision.reasoning).trim_end().into(),
            facts: [front, self.added_terms(), self.blocks_caveat()]
                .into_iter()
                .flatten()
                .chain(self.fits.iter().map(checked))
                .collect(),
            next_steps: vec![self.next_step().into()],
        }
    }

    fn added_terms(&self) -> Option<String> {
        let terms: Vec<String> = self.comparison.added_terms.iter().map(|term| plain_term(term)).collect();
        (!terms.is_empty() && self.n_added > 0).then(|| {
            format!("The results call for more than the design's model, so the new runs are also chosen to measure {}.", some_of(&terms))
        })
    }

    fn blocks_caveat(&self) -> Option<String> {
        let has_blocks = self.design.runs.iter().any(|run| run.block.or(run.row).is_some());
        let caveat = match self.fits[0].surrogate.kind() {
            Kind::Process => {
                "The intervals allow for the shift of a new block, so they are wider than those of analyze_design, which are for the average block so far."
            }
            Kind::Polynomial(_) => {
                "The intervals are for the average block so far, as in analyze_design. A new block may shift all of its results together."
            }
        };
        (has_blocks && self.best.is_some()).then(|| caveat.into())
    }

    fn goals(&self) -> String {
        format::list(
            self.campaign.goals.iter().zip(&self.fits).map(|(goal, fit)| wanted(goal, &fit.response)),
        )
    }

    fn best_settings(&self) -> String {
        let (Some(best), Some(search)) = (&self.best, &self.search) else {
            return match self.decision.gate {
                Some(Gate::Signal) => {
                    "No setting can be called better than another, and what is proposed is only guesswork."
                        .into()
                }
                _ => {
                    "The results cannot be told from pure noise, so no setting can be called the best.".into()
                }
            };
        };
        let settings = self
            .design
            .space()
            .factors
            .iter()
            .zip(&search.best)
            .map(|(factor, &setting)| format!("{} = {}", factor.name, factor.label(setting)));
        let missed = match &search.missed_targets[..] {
            [] => String::new(),
            missed => format!(" That misses the target for {}.", format::list(missed)),
        };
        format!(
            "For {}, the {} {}, where the model predicts {}.{missed}",
            self.goals(),
            match (self.decision.confident, self.fits.len()) {
                (true, 1) => "best settings appear to be",
                (true, _) => "best compromise appears to be",
                (false, _) => "best guess, which is tentative, is",
            },
            format::list(settings),
            format::list(best.predictions.iter().map(predicted)),
        )
    }

    fn gain(&self) -> String {
        let (gain, is_noise) = (&self.comparison, self.fits.iter().all(|fit| fit.signal() == Signal::None));
        let noise = if is_noise && self.decision.gate != Some(Gate::Signal) {
            "The results cannot be told from pure noise. "
        } else {
            ""
        };
        let change = gain.information().filter(|_| self.n_added > 0).map(|more| {
            let [before, after] = [&gain.before, &gain.after].map(|it| format::percent(it.mean_power()));
            let power = match (gain.before.can_test(), gain.after.can_test()) {
                _ if self.design.space().is_mixture() => {
                    let errors = gain.before.standard_error().zip(gain.after.standard_error());
                    let fall = |(before, after): (f64, f64)| format!(", and makes predictions {} less uncertain", format::percent(1.0 - after / before));
                    errors.map(fall).unwrap_or_default()
                }
                (true, _) => format!(", and takes the average chance of detecting a modest effect from {before} to {after}"),
                (false, true) => format!(", and leaves runs over to measure the noise: the average chance of detecting a modest effect becomes {after}"),
                (false, false) => String::new(),
            };
            format!("The new wave adds {} to the information about the effects{power}.", format::percent(more))
        });
        format!("{noise}{}", change.unwrap_or_default())
    }

    fn next_step(&self) -> &'static str {
        match (self.decision.action, self.decision.gate) {
            (Action::Augment, _) => {
                "Make the runs, enter their results by run number, and ask again with this result."
            }
            (Action::Stop, _) if self.best.is_some() => {
                "Confirm the best settings with a few repeats before relying on them."
            }
            (Action::Stop, _) => "Read the effects with analyze_design.",
            (Action::Redesign, _) => {
                "Ask for more runs, choose a simpler model, or start again with recommend."
            }
            (_, Some(Gate::Outlier)) => {
                "Correct or clear that result, and ask again. If it is real, repeat that run along with those proposed."
            }
            (_, Some(Gate::Signal)) => {
                "Check the measurement and widen the ranges. If the effects may just be small, more runs will tell."
            }
            _ => {
                "Consider wider ranges or another model. The proposed runs are still the best within the present ones."
            }
        }
    }

    pub(super) fn method(&self) -> MethodNote {
        let Some(search) = &self.search else {
            let model = model_name(Kind::Polynomial(self.comparison.model_order));
            return methods::method(
                format!(
                    "The design was augmented with {}, D-optimal for the {model}",
                    format::counted(self.n_added, "run")
                ),
                &[],
            );
        };
        let rule = match search.acquisition {
            Acquisition::Ei => "expected improvement",
            Acquisition::Ucb => "the upper confidence bound",
            Acquisition::Pi => "the probability of improvement",
            Acquisition::Ehvi => "expected hypervolume improvement",
        };
        let models = format::list(
            self.fits
                .iter()
                .map(|fit| format!("a {} for {}", model_name(fit.surrogate.kind()), fit.response)),
        );
        methods::method(
            format!(
                "Further runs were chosen for {} by {rule}, from {models}, checked by leave-one-out prediction",
                self.goals()
            ),
            &[],
        )
    }
}
