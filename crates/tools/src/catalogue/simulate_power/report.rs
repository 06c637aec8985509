use std::sync::Arc;

use yates_design::Experiment;
use yates_protocol::{Block, Cell, MethodNote, Offer, TableView, format};

use super::{Output, Power, SimulatePower, TermPower};
use crate::{
    error::Result,
    present::{design, methods},
    tool::{Reading, Report, Tool},
};

/// With a decimal where a whole number would hide the difference from 0, 5 or 100.
pub fn percent(share: f64) -> String {
    match share {
        0.9995..1.0 => ">99.9%".into(),
        0.0005..0.1 | 0.99..1.0 => format!("{:.1}%", 100.0 * share),
        _ => format::percent(share),
    }
}

impl Power {
    pub(super) fn cells(self) -> [Cell; 2] {
        [Cell::text(percent(self.power)), Cell::text(self.interval())]
    }

    fn interval(self) -> String {
        format!("{} to {}", percent(self.ci_low), percent(self.ci_high))
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let TermPower { term, power, false_positive_rate, failed_fits, .. } = &self.main;
        let (trials, target) = (format::count(self.n_simulations as usize), percent(self.target_power));
        let verdict = match self.target_power {
            wanted if power.ci_low >= wanted => "above",
            wanted if power.ci_high < wanted => "below",
            _ => "about",
        };
        let mut summary = format!(
            "The power to detect the effect of {term} on {} is {} (95% Monte Carlo interval {}), which is {verdict} the {target} wanted.",
            self.response,
            percent(power.power),
            power.interval()
        );
        summary.extend(self.sizes.advice(self.target_power).map(|advice| format!(" {advice}")));
        let mut facts = vec![format!(
            "With no effect, {} of trials were significant at {}. Of {trials} trials, {failed_fits} failed, and {} had a variance of zero.",
            percent(*false_positive_rate),
            self.alpha,
            self.singular_fits
        )];
        let has_many_levels =
            self.experiment.treatments.iter().any(|it| it.name == *term && it.levels.len() > 2);
        facts.extend(has_many_levels.then(|| format!("This is the test that the levels of {term} differ at all. A comparison of two of them has a power of its own.")));
        facts.extend(self.sizes.facts());
        facts.push(format!("Assumed: {}", self.assumptions.join(" ")));
        let next_steps = vec![
            "The power is only as good as these assumptions. Try a larger SD or a smaller difference too."
                .into(),
        ];
        Ok(Reading { summary, facts, next_steps })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let row = |it: &TermPower| {
            let power =
                if it.has_effect { it.power.cells() } else { [Cell::text("no effect assumed"), Cell::Empty] };
            let rest = [Cell::text(percent(it.false_positive_rate)), Cell::Count(it.failed_fits as usize)];
            [Cell::text(&it.term)].into_iter().chain(power).chain(rest).collect()
        };
        let columns = ["Term", "Power", "95% interval", "False positives", "Failed fits"];
        let terms = TableView::new("Power for each term", &columns, self.terms.iter().map(row))
            .aggregate()
            .note(format!("Each trial was analysed with {}. A failed fit counts as a miss.", self.model));
        let figures = self.sizes.figures(&self.main.term, self.target_power).into_iter().map(Block::Figure);
        Ok(figures.chain([terms].into_iter().chain(self.sizes.table()).map(Block::Table)).collect())
    }

    fn r_code(&self) -> Option<String> {
        None
    }

    fn methods(&self) -> Vec<MethodNote> {
        let text = format!(
            "Power was estimated from {} simulated experiments (seed {}), each analysed with {} at a level of {}. {}",
            format::count(self.n_simulations as usize),
            self.seed,
            self.model,
            self.alpha,
            self.assumptions.join(" ").trim_end_matches('.')
        );
        vec![methods::method(text, &[])]
    }

    fn experiment(&self) -> Option<&Arc<Experiment>> {
        Some(&self.experiment)
    }

    fn offers(&self, result_id: &str) -> Vec<Offer> {
        design::offers(&self.experiment, result_id, SimulatePower::NAME)
    }
}
