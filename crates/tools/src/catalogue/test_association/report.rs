//! The association in words, a figure, tables and R.

use yates_protocol::{
    Block, Cell, Figure, MethodNote, TableView,
    figure::{Axis, Mark, PointStyle},
    format,
};
use yates_stats::Estimate;
use yates_table::Subset;

use super::{CrossTable, Method, Output};
use crate::{
    error::Result,
    present::{figures, methods, r_code, tables, words},
    tool::{Reading, Report},
};

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let (x, y, test) = (&self.x, &self.y, self.test_words());
        let is_clear = self.value.p_value < 1.0 - self.confidence;
        let verdict = match &self.table {
            _ if !is_clear => format!("These data do not establish that {x} and {y} are related ({test})."),
            Some(_) => format!("{x} and {y} are related ({test})."),
            None if self.value.estimate > 0.0 => format!("{y} rises with {x} ({test})."),
            None => format!("{y} falls as {x} rises ({test})."),
        };
        let mut facts = vec![format!("n is {}.", format::counted(self.n, "row"))];
        facts.extend(self.table.as_ref().filter(|_| is_clear).map(|table| self.excess_words(table)));
        facts.push(match is_clear {
            true => "That they are related does not show that one causes the other.".into(),
            false => "This does not show that they are unrelated.".into(),
        });
        Ok(Reading { summary: format!("{verdict} {}", self.size_words()), facts, next_steps: Vec::new() })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let [estimate, limits] = tables::interval_cells(self.value.interval());
        let interval = words::interval_name(self.confidence);
        let columns = [
            (self.effect_size_name, estimate),
            (&interval, limits),
            (if self.table.is_some() { "χ²" } else { "t" }, Cell::number(self.value.statistic)),
            ("df", Cell::df(self.value.df)),
            ("p", Cell::p_value(self.value.p_value)),
        ];
        let (heads, cells): (Vec<&str>, Vec<Cell>) =
            columns.into_iter().filter(|(_, cell)| *cell != Cell::Empty).unzip();
        let test = Block::Table(TableView::new("Test", &heads, [cells]).aggregate());
        let Some(table) = &self.table else { return Ok(vec![Block::Figure(self.scatter()?), test]) };
        let mut blocks: Vec<Block> = self.bars(table).map(Block::Figure).into_iter().chain([test]).collect();
        if table.y_levels.len() <= figures::MOST_CATEGORIES {
            let heads: Vec<&str> = [&self.x].into_iter().chain(&table.y_levels).map(String::as_str).collect();
            let line = |(level, counts): (&String, &Vec<usize>)| {
                [Cell::text(level)].into_iter().chain(counts.iter().copied().map(Cell::Count)).collect()
            };
            let lines = table.x_levels.iter().zip(&table.counts).map(line);
            blocks
                .push(Block::Table(TableView::new(format!("Rows by {}", self.y), &heads, lines).aggregate()));
        }
        Ok(blocks)
    }

    fn methods(&self) -> Vec<MethodNote> {
        let (test, references): (&str, &[&str]) = match self.method {
            Method::Pearson => ("Pearson's correlation", &[]),
            Method::Spearman => ("Spearman's rank correlation", &[methods::HOLLANDER_WOLFE]),
            Method::ChiSquare => ("Pearson's chi-square test", &[methods::AGRESTI]),
            Method::Fisher => ("Fisher's exact test", &[methods::AGRESTI]),
        };
        vec![methods::method(
            format!("The association of {} and {} was assessed by {test}", self.x, self.y),
            references,
        )]
    }

    fn r_code(&self) -> Option<String> {
        let columns = self.data.table.columns_named([self.x.as_str(), &self.y]).ok()?;
        let (x, y, confidence) = (r_code::column(&self.x), r_code::column(&self.y), self.confidence);
        let mut code = r_code::complete_rows(columns.clone());
        let Some(table) = &self.table else {
            if self.method == Method::Pearson {
                return Some(code + &format!("cor.test({x}, {y}, conf.level = {confidence})"));
            }
            code += &format!(
                "(test <- cor.test(rank({x}), rank({y}))[c(\"estimate\", \"statistic\", \"parameter\", \"p.value\")])\n\
                 rho <- test$estimate[[1]]\n\
                 tanh(atanh(rho) + c(ci_low = -1, ci_high = 1) * qnorm({}) * sqrt((1 + rho^2 / 2) / (nrow(d) - 3)))",
                0.5 + confidence / 2.0
            );
            return Some(code);
        };
        code += &(r_code::factor(columns[0], &table.x_levels) + &r_code::factor(columns[1], &table.y_levels));
        code += &format!("(counts <- table({x}, {y}))\n");
        if self.has_odds_ratio() {
            return Some(code + &format!("confidence <- {confidence}\n") + include_str!("odds_ratio.R"));
        }
        code += if self.method == Method::Fisher {
            "fisher.test(counts, workspace = 2e7)\n"
        } else {
            "chisq.test(counts)\n"
        };
        code += "x2 <- suppressWarnings(chisq.test(counts))$statistic[[1]]\n";
        Some(code + "c(cramers_v = sqrt(x2 / sum(counts) / (min(dim(counts)) - 1)))")
    }
}

impl Output {
    fn has_odds_ratio(&self) -> bool {
        self.table.is_some() && !self.value.ci_low.is_nan()
    }

    fn test_words(&self) -> String {
        let Estimate { statistic, df, p_value, .. } = self.value;
        let p = format::p_clause(p_value);
        match self.method {
            Method::Fisher => format!("Fisher's exact test, {p}"),
            Method::ChiSquare => format!("χ²({df}) = {}, {p}", format::number(statistic)),
            _ if statistic.is_infinite() => p,
            _ => format!("t({df}) = {}, {p}", format::number(statistic)),
        }
    }

    fn size_words(&self) -> String {
        let size = words::with_interval(self.value.interval(), self.confidence);
        match &self.table {
            Some(table) if self.has_odds_ratio() => {
                let outcome = words::level_name(&self.y, &table.y_levels[1]);
                let [reference, other] = [0, 1].map(|place| {
                    let (name, counts) =
                        (words::level_name(&self.x, &table.x_levels[place]), &table.counts[place]);
                    format!(
                        "{} of {} with {name}",
                        format::count(counts[1]),
                        format::count(counts[0] + counts[1])
                    )
                });
                format!("{outcome} occurs in {other} and {reference}: an odds ratio of {size}.")
            }
            Some(_) => format!("Cramér's V is {:.2}, on a scale from 0 to 1.", self.value.estimate),
            None => format!("{} is {size}.", self.effect_size_name),
        }
    }

    fn excess_words(&self, table: &CrossTable) -> String {
        let (row, column, expected) = table.largest_excess;
        format!(
            "The clearest excess is {} with {}: {}, where {} would be expected.",
            words::level_name(&self.x, &table.x_levels[row]),
            words::level_name(&self.y, &table.y_levels[column]),
            format::counted(table.counts[row][column], "row"),
            format::number(expected)
        )
    }

    fn scatter(&self) -> Result<Figure> {
        let columns = self.data.table.columns_named([self.x.as_str(), &self.y])?;
        let subset = Subset::complete(&self.data.table, columns.clone());
        let (x, y) = (subset.numbers(columns[0])?, subset.numbers(columns[1])?);
        let title = format!("{} against {}", self.y, self.x);
        let mut figure =
            Figure::new(title, "Points are observations.", Axis::linear(&self.x), Axis::linear(&self.y));
        let points = x.iter().zip(y.iter()).map(|(&x, &y)| [x, y]).collect();
        figures::add_points(&mut figure, None, points, self.n, PointStyle::Plain);
        Ok(figure)
    }

    fn bars(&self, table: &CrossTable) -> Option<Figure> {
        if table.x_levels.len() > figures::MOST_CATEGORIES || table.y_levels.len() > figures::MOST_SERIES {
            return None;
        }
        let mut figure = Figure::new(
            format!("{} by {}", self.y, self.x),
            format!("The bars of each level of {} add up to 100%.", self.x),
            Axis::categories(&self.x, table.x_levels.clone()),
            Axis::linear("Share of rows (%)"),
        );
        figure.series = table.y_levels.iter().map(|level| words::level_name(&self.y, level)).collect();
        for series in 0..table.y_levels.len() {
            let bar = |(at, counts): (usize, &Vec<usize>)| {
                [at as f64, 100.0 * counts[series] as f64 / counts.iter().sum::<usize>() as f64]
            };
            figure.add(Some(series), Mark::Bars(table.counts.iter().enumerate().map(bar).collect()));
        }
        Some(figure)
    }
}
