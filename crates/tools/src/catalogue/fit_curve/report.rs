//! The curves in words and tables.

use yates_protocol::{Block, Cell, MethodNote, TableView, format};
use yates_stats::{
    Estimate,
    curve::{Flaw, Term},
    model::Scale,
};

use super::output::{Comparison, Curve, Output, Parameter};
use crate::{
    error::Result,
    present::{methods, tables, words},
    tool::{Reading, Report},
};

pub const MOST_DESCRIBED: usize = 3;

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let (count, mut facts) = (self.curves.len(), Vec::new());
        let mut summary: Vec<String> = match count <= MOST_DESCRIBED {
            true => (0..count).map(|group| self.potency_words(group)).collect(),
            false => vec![self.range_words()],
        };
        let shifts: Vec<Estimate> = self
            .source
            .findings
            .shifts
            .iter()
            .take(self.comparisons.len())
            .map(|shift| shift.log_ratio)
            .collect();
        if shifts.iter().any(Estimate::exists) {
            let name = |group: usize| format!("the {} of {}", self.model.potency(), self.group_name(group));
            let sentences = words::comparisons(
                &(0..count).map(name).collect::<Vec<_>>(),
                &shifts,
                Scale::Log(1.0),
                self.confidence,
            );
            let sentences = sentences.iter().map(|sentence| {
                sentence.strip_prefix("the").map_or(sentence.clone(), |rest| format!("The{rest}"))
            });
            if count <= MOST_DESCRIBED { &mut summary } else { &mut facts }.extend(sentences);
        }
        if count <= MOST_DESCRIBED {
            facts.extend((0..count).filter_map(|group| self.other_terms_words(group)));
        }
        facts.extend(self.slope_words());
        if let Some(level) = self.absolute_level {
            facts.push(format!(
                "The relative EC50 is halfway between the curve's plateaus, and the absolute EC50 is where it crosses {}. \
                 For a falling curve they are IC50s.",
                format::number(level)
            ));
        }
        let mut next_steps = Vec::new();
        match &self.replicate {
            Some(replicate) => facts.push(format!(
                "Each {replicate} has its own curve and counts once, so intervals reflect how they differ."
            )),
            None => next_steps.push(
                "If the rows come from several days, donors or experiments, give that column as replicate."
                    .into(),
            ),
        }
        Ok(Reading { summary: summary.join(" "), facts, next_steps })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let shown =
            [self.parameter_table(), self.comparison_table(), self.fit_table(), self.replicate_table()];
        let shown = shown.into_iter().filter(|table| !table.rows.is_empty()).map(Block::Table);
        Ok([Block::Figure(super::figure::of(self))].into_iter().chain(shown).collect())
    }

    fn methods(&self) -> Vec<MethodNote> {
        let intervals = self.replicate.as_ref().map_or_else(String::new, |name| {
            format!(" for each {name}, with intervals from the spread between those fits")
        });
        let text = format!(
            "The curve {} was fitted to {} against {} by least squares{intervals}",
            self.model.equation(),
            self.response,
            self.x
        );
        vec![methods::method(text, &[methods::BATES_WATTS])]
    }

    fn r_code(&self) -> Option<String> {
        super::r_code::of(self)
    }
}

impl Output {
    fn potency_words(&self, group: usize) -> String {
        let (name, x, potency) = (self.group_name(group), &self.x, self.model.potency());
        let findings = &self.source.findings;
        let Some(fit) = findings.members[group]
            .iter()
            .find(|member| member.responds)
            .and_then(|member| member.fit.as_ref())
        else {
            return match findings.summaries[group].flaws.contains(&Flaw::TooFewPoints) {
                true => format!("{name} has too few points for a curve."),
                false => {
                    format!("These data do not establish that {name} follows {x}, so there is no {potency}.")
                }
            };
        };
        let subject = if self.by.is_some() { format!("For {name}, {}", self.response) } else { name };
        let trend = format!("{subject} {} with {x}", if fit.rises() { "rises" } else { "falls" });
        let midpoint = self.estimate(group, Term::Midpoint);
        let size = words::with_interval(midpoint.interval(), self.confidence);
        match self.curves[group].replicates {
            _ if !midpoint.exists() => format!("{trend}, but the data do not determine the {potency}."),
            _ if self.source.spec.held(Term::Midpoint).is_some() => {
                format!("{trend}, with the {potency} held at {size}.")
            }
            Some(n) => {
                format!("{trend}, with a {potency} of {size} from {}.", format::counted(n, "replicate"))
            }
            None => format!("{trend}, with a {potency} of {size}."),
        }
    }

    fn range_words(&self) -> String {
        let (potency, count) = (self.model.potency(), format::count(self.curves.len()));
        let midpoints =
            (0..self.curves.len()).map(|group| (self.estimate(group, Term::Midpoint).estimate, group));
        let mut midpoints: Vec<(f64, usize)> = midpoints.filter(|(value, _)| value.is_finite()).collect();
        midpoints.sort_by(|a, b| a.0.total_cmp(&b.0));
        let named = |&(value, group): &(f64, usize)| {
            format!("{} ({})", format::number(value), self.group_name(group))
        };
        match midpoints.as_slice() {
            [] => format!("None of the {count} groups has a {potency}."),
            [only] => format!("One of the {count} groups has a {potency}: {}.", named(only)),
            [first, .., last] => {
                format!(
                    "{} of the {count} groups have a {potency}, from {} to {}.",
                    format::count(midpoints.len()),
                    named(first),
                    named(last)
                )
            }
        }
    }

    fn other_terms_words(&self, group: usize) -> Option<String> {
        let clause = |&(name, term): &(&str, Term)| {
            let value = self.estimate(group, term);
            let verb = if self.source.spec.held(term).is_some() { "is held at" } else { "is" };
            let size = words::with_interval(value.interval(), self.confidence);
            (term != Term::Midpoint && value.exists()).then(|| format!("{name} {verb} {size}"))
        };
        let clauses: Vec<String> = self.model.terms().iter().filter_map(clause).collect();
        let responds = self.source.findings.members[group].iter().any(|member| member.responds);
        (responds && !clauses.is_empty())
            .then(|| format!("For {}, {}.", self.group_name(group), format::list(clauses)))
    }

    fn slope_words(&self) -> Option<String> {
        let test = self.slope_test?;
        let (numbers, shared) =
            (words::test(&test), if self.shared_slope { " They were given one slope." } else { "" });
        Some(match test.p_value < 1.0 - self.confidence {
            true => format!(
                "The curves differ in steepness ({numbers}), so a fold shift holds only at their midpoints.{shared}"
            ),
            false => format!(
                "These data do not establish that the curves differ in steepness ({numbers}).{shared}"
            ),
        })
    }

    /// A table whose first column, the group, is left out if there are no groups.
    fn by_group(
        &self,
        title: &str,
        heads: &[&str],
        lines: impl Iterator<Item = (Option<String>, Vec<Cell>)>,
    ) -> TableView {
        let heads: Vec<&str> = self.by.as_deref().into_iter().chain(heads.iter().copied()).collect();
        TableView::new(
            title,
            &heads,
            lines.map(|(group, cells)| group.map(Cell::Text).into_iter().chain(cells).collect()),
        )
    }

    fn parameter_table(&self) -> TableView {
        let line = |(row, &(_, term)): (&Parameter, &(&str, Term))| {
            let [estimate, limits] = tables::interval_cells(row.value.interval());
            let label = match (term, self.absolute_level) {
                (Term::Midpoint, Some(_)) => "ec50 (relative)".into(),
                (Term::Crossing, Some(level)) => format!("absolute_ec50 (at {})", format::number(level)),
                _ => row.term.to_owned(),
            };
            let limits = if self.source.spec.held(term).is_some() { Cell::text("fixed") } else { limits };
            (row.group.clone(), vec![Cell::Text(label), estimate, limits, Cell::number(row.value.std_error)])
        };
        let lines = self.parameters.iter().zip(self.model.terms().iter().cycle()).map(line);
        let note = format!(
            "{} = {}. The interval of the {} is made on the log scale.",
            self.response,
            self.model.equation(),
            self.model.potency()
        );
        let table = self
            .by_group(
                "Parameters",
                &["Term", "Estimate", &words::interval_name(self.confidence), "SE"],
                lines,
            )
            .note(note)
            .aggregate();
        let interval = words::interval_name(self.confidence);
        let telling =
            self.source.groups.iter().enumerate().filter(|&(group, _)| self.has_lone_plateau(group));
        telling.fold(table, |table, (_, name)| table.withholding(&["Estimate", &interval], Some(name)))
    }

    fn comparison_table(&self) -> TableView {
        let line = |row: &Comparison| {
            let [ratio, limits] = tables::interval_cells(row.ratio);
            vec![Cell::text(&row.contrast), ratio, limits, Cell::p_value(row.p_value)]
        };
        let pairing = if self.comparisons.iter().any(|row| row.paired) {
            " Paired where groups share replicates."
        } else {
            ""
        };
        let heads = ["Contrast", "Fold shift", &words::interval_name(self.confidence), "p"];
        TableView::new(
            format!("Shifts in {}", self.model.potency()),
            &heads,
            self.comparisons.iter().map(line),
        )
        .note(format!("Not adjusted for the number of comparisons.{pairing}"))
        .aggregate()
    }

    fn fit_table(&self) -> TableView {
        let line = |row: &Curve| {
            let cells = vec![
                Cell::Count(row.n),
                Cell::number(row.residual_sd),
                Cell::measured(row.r_squared, 0.01),
                Cell::p_value(row.p_value),
            ];
            (row.group.clone(), cells)
        };
        self.by_group(
            "Fit",
            &["Rows", "Residual SD", "R²", "p against a flat line"],
            self.curves.iter().map(line),
        )
        .aggregate()
    }

    /// Row-level, because a replicate may be a person.
    fn replicate_table(&self) -> TableView {
        let source = &self.source;
        let mut lines = Vec::new();
        for (group, members) in
            source.findings.members.iter().enumerate().filter(|_| self.replicate.is_some())
        {
            for member in members {
                let values = self.model.terms().iter().map(|&(_, term)| Cell::number(member.value(term)));
                let cells = [Cell::text(&source.replicates[member.replicate])].into_iter().chain(values);
                lines.push((source.groups.get(group).cloned(), cells.collect()));
            }
        }
        let heads: Vec<&str> = self
            .replicate
            .as_deref()
            .into_iter()
            .chain(self.model.terms().iter().map(|(name, _)| *name))
            .collect();
        self.by_group("Replicates", &heads, lines.into_iter())
    }
}
