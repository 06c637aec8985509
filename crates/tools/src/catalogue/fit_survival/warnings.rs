//! What is missing from a survival analysis or in doubt, and why.

use yates_protocol::format;
use yates_stats::survival::Cox;

use super::{Median, Output};
use crate::{present::words, tool::Call};

impl Output {
    /// Fewer events than this for each coefficient make a Cox model's intervals unreliable.
    const EVENTS_PER_COEFFICIENT: usize = 5;

    pub(super) fn level_names(&self, is_wanted: impl Fn(&Median) -> bool) -> Vec<String> {
        let name = |row: &Median| {
            self.factor.as_ref().map_or("all rows".into(), |factor| words::level_name(factor, &row.level))
        };
        self.medians.iter().filter(|row| is_wanted(row)).map(name).collect()
    }

    pub(super) fn events(&self) -> usize {
        self.medians.iter().map(|row| row.events).sum()
    }

    pub(super) fn warn_of_curves(&self, call: &mut Call) {
        let unreached = self.level_names(|row| row.median.is_nan());
        if !unreached.is_empty() {
            let message = format!(
                "The curve for {} never falls to one half, so the median lies beyond the follow-up.",
                words::some_of(&unreached)
            );
            call.warn("median_not_reached", message);
        }
        if self.factor.is_some() && self.log_rank.is_none() {
            call.warn(
                "no_log_rank",
                "There is no log-rank test, because no event sets one group at risk against another.",
            );
        }
    }

    pub(super) fn warn_of_model(&self, cox: &Cox, call: &mut Call) {
        if !cox.converged {
            let message = "The Cox model could not be fitted, so there are no hazard ratios. Take the logarithm of a covariate \
                           that spans many orders of magnitude, or leave some out.";
            return call.warn("not_converged", message);
        }
        if !cox.aliased.is_empty() {
            let message = format!(
                "{} cannot be estimated: earlier terms carry the same information, or it does not vary among the rows at risk.",
                words::some_of(&cox.aliased)
            );
            call.warn("aliased_terms", message);
        }
        if !cox.infinite.is_empty() {
            let cause = match self.level_names(|row| row.events == 0).as_slice() {
                [] => "the order of the events separates the rows completely".into(),
                eventless => format!("there are no events in {}", words::some_of(eventless)),
            };
            let message = format!(
                "The hazard ratio of {} is zero or infinite, because {cause}. The log-rank and likelihood-ratio tests still hold.",
                words::some_of(&cox.infinite)
            );
            call.warn("separation", message);
        }
        let terms = cox.coefficients.len() - cox.aliased.len();
        if self.events() < Self::EVENTS_PER_COEFFICIENT * terms {
            let [events, terms] =
                [(self.events(), "event"), (terms, "coefficient")].map(|(n, noun)| format::counted(n, noun));
            call.warn(
                "few_events",
                format!("With {events} for {terms}, the hazard ratios and their intervals are rough."),
            );
        }
        // Each term is one more chance of a false alarm.
        let threshold = 0.05 / cox.proportional_hazards.len() as f64;
        for row in cox.proportional_hazards.iter().filter(|row| row.test.p_value < threshold) {
            let message = format!(
                "The effect of {} changes over time ({}), so its hazard ratio is only an average over the follow-up. Go by the curves.",
                row.term,
                words::test(&row.test)
            );
            call.warn("hazards_not_proportional", message);
        }
    }
}
