//! The comparison in words, a figure and tables.

use yates_protocol::{
    Block, Cell, Figure, MethodNote, TableView,
    figure::{Layer, Mark},
    format,
};
use yates_stats::{Estimate, Interval, compare, model::Scale};

use super::{Level, Output};
use crate::{
    error::Result,
    present::{figures, methods, tables, words},
    tool::{Reading, Report},
};

/// More lines than this hide the points that they join.
const MOST_JOINED_PAIRS: usize = 60;

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let names: Vec<String> =
            self.levels.iter().map(|level| words::level_name(&self.factor, &level.level)).collect();
        let detail = match self.method.has_estimate() {
            true => words::comparison(&names[1], &names[0], &self.value, Scale::Identity, self.confidence),
            false => self.extremes(&names),
        };
        let mut facts =
            vec![format!("The effect size ({}) is {:.2}.", self.effect_size_name, self.effect_size)];
        if let Some(pairing) = &self.paired_by {
            facts.push(format!(
                "n is {}: each {pairing} is compared with itself.",
                format::count(self.levels[0].n)
            ));
        }
        if self.method.uses_ranks() && self.method.has_estimate() {
            facts.push(
                "The difference is the Hodges-Lehmann estimate, a typical shift and not one of means.".into(),
            );
        }
        let is_open = self.value.p_value >= 1.0 - self.asked_confidence;
        let next_step = match self.equivalent {
            None if is_open && self.method.has_estimate() => Some(
                "To show that the groups are alike, give an equivalence_margin. A large p-value does not show it.",
            ),
            None if !is_open && self.levels.len() > 2 => Some(
                "The test does not say which levels differ. For that, compare the pairs that you planned to.",
            ),
            _ => None,
        };
        Ok(Reading {
            summary: format!("{} {detail}", self.verdict(&names)),
            facts,
            next_steps: next_step.into_iter().map(String::from).collect(),
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let line = |level: &Level| {
            let numbers = [level.mean, level.sd, level.median].map(Cell::number);
            [Cell::text(&level.level), Cell::Count(level.n)].into_iter().chain(numbers).collect()
        };
        let levels = TableView::new(
            "Groups",
            &[&self.factor, "n", "Mean", "SD", "Median"],
            self.levels.iter().map(line),
        );
        let levels = self.data.guard_medians(levels.aggregate(), self.levels.iter().map(|level| level.n));
        let shown = [self.test_table(), levels].map(Block::Table);
        Ok(self.figure().map(Block::Figure).into_iter().chain(shown).collect())
    }

    fn methods(&self) -> Vec<MethodNote> {
        let pairs = self.paired_by.as_ref().map_or_else(String::new, |name| format!(", paired by {name}"));
        let text = format!(
            "Levels of {} were compared in {} ({}{pairs})",
            self.factor,
            self.response,
            self.method.title()
        );
        vec![methods::method(text, if self.method.uses_ranks() { &[methods::HOLLANDER_WOLFE] } else { &[] })]
    }

    fn r_code(&self) -> Option<String> {
        super::r_code::of(self)
    }
}

impl Output {
    fn verdict(&self, names: &[String]) -> String {
        let Estimate { statistic, df, p_value, ci_low, ci_high, .. } = self.value;
        let df = if df.is_finite() { format!("({})", format::df(df)) } else { String::new() };
        let (title, symbol) = (self.method.title(), self.method.symbol());
        // A sum of ranks is whole or a half, and is given in full.
        let is_rank_sum = self.method.uses_ranks() && self.method.has_estimate();
        let statistic = if is_rank_sum { statistic.to_string() } else { format::number(statistic) };
        let test = format!("{title}: {symbol}{df} = {statistic}, {}", format::p_clause(p_value));
        let response = &self.response;
        let groups =
            if names.len() == 2 { format::list(names) } else { format!("the levels of {}", self.factor) };
        let Some(margin) = self.equivalence_margin else {
            return match p_value < 1.0 - self.asked_confidence {
                true => format!("{response} differs between {groups} ({test})."),
                false => {
                    format!("These data do not establish that {response} differs between {groups} ({test}).")
                }
            };
        };
        let size = format::number(margin);
        match self.equivalent {
            Some(true) => format!("{groups} are equivalent in {response}, to within {size} ({test})."),
            _ if ci_low > margin || ci_high < -margin => {
                format!("{groups} differ in {response} by more than {size} ({test}).")
            }
            _ => format!(
                "These data do not establish that {groups} are within {size} of each other in {response} ({test})."
            ),
        }
    }

    fn extremes(&self, names: &[String]) -> String {
        let mut medians: Vec<(f64, &String)> =
            self.levels.iter().map(|level| level.median).zip(names).collect();
        medians.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(low, lowest), (high, highest)] = [medians[0], medians[medians.len() - 1]];
        if self.levels.iter().any(|level| !self.data.shows_ranks(level.n)) {
            return format!("The median is lowest in {lowest} and highest in {highest}.");
        }
        format!(
            "The medians run from {} ({lowest}) to {} ({highest}).",
            format::number(low),
            format::number(high)
        )
    }

    fn test_table(&self) -> TableView {
        let interval = words::interval_name(self.confidence);
        let mut columns = Vec::new();
        if let Some(contrast) = &self.contrast {
            let [estimate, limits] = tables::interval_cells(self.value.interval());
            columns.extend([("Contrast", Cell::text(contrast)), ("Estimate", estimate), (&interval, limits)]);
        }
        columns.push((self.method.symbol(), Cell::number(self.value.statistic)));
        columns.extend(self.value.df.is_finite().then(|| ("df", Cell::df(self.value.df))));
        columns.extend([
            ("p", Cell::p_value(self.value.p_value)),
            ("Effect size", Cell::measured(self.effect_size, 0.1)),
        ]);
        let (heads, cells): (Vec<&str>, Vec<Cell>) = columns.into_iter().unzip();
        let exactness = if self.exact { ", exact" } else { "" };
        TableView::new("Test", &heads, [cells])
            .note(format!(
                "Method: {}{exactness}. Effect size: {}.",
                self.method.title(),
                self.effect_size_name
            ))
            .aggregate()
    }

    fn figure(&self) -> Option<Figure> {
        let groups = &self.groups.values;
        let mut caption = match self.method.uses_ranks() {
            true => "Points are observations. Bars are medians.".to_owned(),
            false => format!(
                "Points are observations. Bars are means with their {}.",
                words::interval_name(self.asked_confidence)
            ),
        };
        let joined_by = self.paired_by.as_ref().filter(|_| groups[0].len() <= MOST_JOINED_PAIRS);
        if let Some(pairing) = joined_by {
            caption += &format!(" A line joins those of one {pairing}.");
        }
        let mut figure =
            figures::of_groups(&self.response, groups, &self.factor, &self.groups.levels, caption)?;
        for pair in (0..groups[0].len()).filter(|_| joined_by.is_some()) {
            let ends = groups.iter().enumerate().map(|(at, group)| [at as f64, group[pair]]);
            figure.layers.insert(0, Layer { series: None, mark: Mark::Guide(ends.collect()) });
        }
        let centre = |(values, level): (&Vec<f64>, &Level)| -> Interval {
            match self.method.uses_ranks() {
                true => Estimate::bare(level.median).interval(),
                false => compare::one_sample(values, self.asked_confidence).value.interval(),
            }
        };
        figure.add(None, figures::intervals(groups.iter().zip(&self.levels).map(centre)));
        Some(figure)
    }
}
