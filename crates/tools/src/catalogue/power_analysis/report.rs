//! How the answer is read and shown.

use yates_design::power::Comparison;
use yates_protocol::{
    Block, Cell, Exposure, Figure, MethodNote, TableView,
    figure::{Axis, Mark, PointStyle},
};

use super::{
    arguments::TestName,
    output::{Output, Sizes},
    r_code,
    spread::sd_of_mean,
    words,
};
use crate::{
    error::Result,
    present::methods,
    tool::{Reading, Report},
};

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let is_range = matches!(self.answer.plan.comparison, Comparison::Anova { groups } if groups > 2.0)
            && self.effect.difference.or(self.effect.fold_change).is_some();
        let facts = [
            Some(format!("For a grant or ethics form: “{}”", self.statement)),
            words::pilot(self),
            words::other_direction(self),
            is_range.then(|| "The other means are taken to lie midway, where the power is least.".into()),
            self.effect
                .expected_events
                .map(|events| format!("The power rests on seeing {events:.0} events in all.")),
        ];
        let advice = match self.test {
            TestName::Anova => {
                "This is the power to see that some groups differ. To plan one comparison, use t_two_sample."
            }
            TestName::Nested => "For blocks, or more levels of nesting, use simulate_power.",
            _ => {
                "Count independent units, such as animals or cultures, and not repeated measurements of one."
            }
        };
        Ok(Reading {
            summary: words::summary(self),
            facts: facts.into_iter().flatten().collect(),
            next_steps: vec![advice.into()],
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let tables = [self.by_power(), self.by_spread(), self.by_replicates()].into_iter().flatten();
        let tables =
            tables.filter(|table| !table.rows.is_empty()).map(|table| Block::Table(table.aggregate()));
        Ok([Block::Figure(self.figure())].into_iter().chain(tables).collect())
    }

    fn r_code(&self) -> Option<String> {
        Some(r_code::script(self))
    }

    fn methods(&self) -> Vec<MethodNote> {
        let basis = match self.answer.plan.comparison {
            Comparison::OneMean | Comparison::TwoMeans => "the noncentral t distribution",
            Comparison::Anova { .. } => "the noncentral F distribution",
            Comparison::Proportions { .. } => "the normal approximation",
            Comparison::Correlation => "the exact distribution of r in normal data",
            Comparison::ChiSquare { .. } => "the noncentral chi-square distribution",
            Comparison::LogRank { .. } => "Schoenfeld's approximation",
            Comparison::Equivalence { .. } => "the exact joint distribution of the two statistics",
        };
        vec![methods::method(format!("The power of {} was calculated from {basis}", words::test(self)), &[])]
    }
}

impl Output {
    fn size_label(&self) -> &'static str {
        match self.n_second_group {
            Some(_) if self.answer.plan.ratio != 1.0 => "n in the first group",
            _ if self.test == TestName::TPaired => "Pairs",
            _ if self.n_total == self.n_per_group => "n",
            _ => "n per group",
        }
    }

    fn figure(&self) -> Figure {
        let answer = &self.answer;
        let caption =
            format!("The point is this plan. The dashed line is {} power.", words::power(answer.target()));
        let mut figure =
            Figure::new("Power curve", caption, Axis::linear(self.size_label()), Axis::linear("Power (%)"));
        figure.exposure = Exposure::Aggregate;
        figure.add(None, Mark::HorizontalRule(100.0 * answer.target()));
        let sizes = || self.curve.iter().map(|point| point.n_per_group as f64);
        if let Some((spread, source)) = self.spread.as_ref().and_then(|it| Some((it, it.source.as_ref()?))) {
            let name = words::variation_name(spread);
            figure.series = vec![format!("Pilot's {name}"), format!("Upper limit of its {name}")];
            let (plan, effect) = answer.with_sd_times(source.sd.ci_high / spread.sd);
            figure.add(Some(1), Mark::Line(sizes().map(|n| [n, 100.0 * plan.power(n, effect)]).collect()));
        }
        let series = self.pilot.as_ref().map(|_| 0);
        figure.add(
            series,
            Mark::Line(sizes().zip(&self.curve).map(|(n, point)| [n, 100.0 * point.power]).collect()),
        );
        figure.add(
            series,
            Mark::Points { points: vec![[answer.n, 100.0 * answer.power]], style: PointStyle::Bold },
        );
        figure
    }

    fn size_cells(&self, label: Cell, n: f64) -> Vec<Cell> {
        let sizes = Sizes::new(&self.answer.plan, n, 0.0);
        let total = (sizes.n_total != sizes.n_per_group).then_some(Cell::Count(sizes.n_total));
        [label, Cell::Count(sizes.n_per_group)].into_iter().chain(total).collect()
    }

    fn size_table(&self, title: &str, label: &str, rows: impl Iterator<Item = Vec<Cell>>) -> TableView {
        let columns = [label, self.size_label(), "In all"];
        let table =
            TableView::new(title, &columns[..if self.n_total == self.n_per_group { 2 } else { 3 }], rows);
        if self.to_start.is_some() {
            table.note("Numbers to be analysed, with no allowance for losses.")
        } else {
            table
        }
    }

    fn by_power(&self) -> Option<TableView> {
        let row = |power: f64| {
            let size = self.answer.plan.size_for(power, self.answer.effect)?;
            Some(self.size_cells(Cell::text(words::power(power)), size.whole))
        };
        Some(self.size_table(
            "Size for each power",
            "Power",
            [0.5, 0.8, 0.9, 0.95].into_iter().filter_map(row),
        ))
    }

    /// The size for the wanted power, if the SD were so many times as large.
    fn size_with_sd_times(&self, label: Cell, times: f64) -> Option<Vec<Cell>> {
        let (plan, effect) = self.answer.with_sd_times(times);
        Some(self.size_cells(label, plan.size_for(self.answer.target(), effect)?.whole))
    }

    fn by_spread(&self) -> Option<TableView> {
        let spread = self.spread.as_ref().filter(|spread| spread.components.is_none())?;
        let name = words::variation_name(spread);
        let row = |times: f64| {
            self.size_with_sd_times(Cell::text(words::variation(spread, times * spread.sd)), times)
        };
        let title =
            format!("Size for {} power, if the {name} is different", words::power(self.answer.target()));
        Some(self.size_table(&title, name, [0.75, 1.0, 1.25, 1.5, 2.0].into_iter().filter_map(row)))
    }

    fn by_replicates(&self) -> Option<TableView> {
        let spread = self.spread.as_ref()?;
        let (components, planned) = (spread.components?, self.given.n_replicates?);
        let counts = std::collections::BTreeSet::from([1, 2, 3, 5, 10, 100, planned]);
        let row = |count: u32| {
            self.size_with_sd_times(
                Cell::Count(count as usize),
                sd_of_mean(components, count.into()) / spread.sd,
            )
        };
        let title =
            format!("Size for {} power, with more or fewer replicates", words::power(self.answer.target()));
        Some(self.size_table(&title, "Replicates per unit", counts.into_iter().filter_map(row)))
    }
}
