//! The survival analysis in words, a figure, tables and R.

use yates_protocol::{
    Block, Cell, Figure, MethodNote, TableView,
    figure::{Axis, Mark, PointStyle},
    format,
};
use yates_stats::{Coefficient, Estimate};
use yates_table::r;

use super::{Median, Output};
use crate::{
    error::Result,
    present::{figures, methods, r_code, tables, words},
    tool::{Reading, Report},
};

const MOST_DRAWN_STEPS: usize = 1000;
const MOST_DESCRIBED: usize = 4;

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let mut summary = Vec::new();
        if let (Some(factor), Some(log_rank)) = (&self.factor, self.log_rank) {
            let test = words::test(&log_rank.test());
            summary.push(match log_rank.p_value < 1.0 - self.confidence {
                true => format!("Survival depends on {factor} (log-rank {test})."),
                false => format!(
                    "These data do not establish that survival depends on {factor} (log-rank {test})."
                ),
            });
        }
        let names = self.level_names(|_| true);
        let median = |(row, name): (&Median, &String)| match row.median {
            median if median.is_nan() => format!("not reached for {name}"),
            median => format!(
                "{} for {name} ({} {})",
                format::number(median),
                words::interval_name(self.confidence),
                limits(row)
            ),
        };
        if names.len() <= MOST_DESCRIBED {
            summary.push(format!(
                "The median {} is {}.",
                self.time,
                format::list(self.medians.iter().zip(&names).map(median))
            ));
        }
        let values: Vec<Estimate> = self.coefficients.iter().map(|row| row.value).collect();
        let mut facts = Vec::new();
        let (of_factor, of_covariates) = values.split_at(names.len() - 1);
        let adjusted = if self.covariates.is_empty() {
            String::new()
        } else {
            format!(", allowing for {},", words::some_of(&self.covariates))
        };
        for place in words::clearest(of_factor, MOST_DESCRIBED - 1) {
            let subject = format!("{} against {}{adjusted}", names[place + 1], names[0]);
            summary.extend(self.ratio_words(&subject, &of_factor[place]));
        }
        for place in words::clearest(of_covariates, MOST_DESCRIBED) {
            let Coefficient { term, value } = &self.coefficients[of_factor.len() + place];
            facts.extend(self.ratio_words(
                &if term.ends_with(']') { term.clone() } else { format!("each unit of {term}") },
                value,
            ));
        }
        let rows = format::counted(self.medians.iter().map(|row| row.n).sum(), "row");
        facts.push(format!(
            "{} of {rows} had the event ({} is {}), and the rest are censored.",
            format::count(self.events()),
            self.event,
            self.event_level
        ));
        if summary.is_empty() {
            summary.push("The groups cannot be compared.".into());
        }
        Ok(Reading { summary: summary.join(" "), facts, next_steps: Vec::new() })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let interval = words::interval_name(self.confidence);
        let line = |row: &Median| {
            let median =
                if row.median.is_nan() { Cell::text("not reached") } else { Cell::number(row.median) };
            vec![
                Cell::text(&row.level),
                Cell::Count(row.n),
                Cell::Count(row.events),
                Cell::number(row.expected),
                median,
                Cell::Text(limits(row)),
            ]
        };
        let heads =
            [self.factor.as_deref().unwrap_or("Rows"), "n", "Events", "Expected", "Median", &interval];
        let medians = TableView::new("Median survival", &heads, self.medians.iter().map(line))
            .note("Kaplan-Meier, with Greenwood intervals on the log scale.");
        let line = |row: &Coefficient| {
            let [ratio, limits] = tables::interval_cells(row.value.mapped(f64::exp));
            vec![
                Cell::text(&row.term),
                ratio,
                limits,
                Cell::number(row.value.statistic),
                Cell::p_value(row.value.p_value),
            ]
        };
        let ratios = TableView::new(
            "Hazard ratios",
            &["Term", "Hazard ratio", &interval, "z", "p"],
            self.coefficients.iter().map(line),
        )
        .note("Cox model, with Efron's method for ties.");
        let overall = [("Log-rank", self.log_rank), ("Cox likelihood ratio", self.likelihood_ratio)];
        let mut tests: Vec<_> =
            overall.into_iter().filter_map(|(name, test)| Some((name.to_owned(), test?.test()))).collect();
        let checks = self.proportional_hazards.iter().filter(|row| row.test.exists());
        tests.extend(checks.map(|row| (format!("Effect of {} changes over time", row.term), row.test)));
        let tests = tables::tests("Tests", "Test", tests.iter().map(|(name, test)| (name.clone(), test)));
        let shown = [medians, ratios, tests].into_iter().filter(|table| !table.rows.is_empty());
        Ok([Block::Figure(self.figure())]
            .into_iter()
            .chain(shown.map(TableView::aggregate).map(Block::Table))
            .collect())
    }

    fn methods(&self) -> Vec<MethodNote> {
        let compared = if self.log_rank.is_some() { " and compared by the log-rank test" } else { "" };
        let curves = methods::method(
            format!("Survival curves were estimated by Kaplan and Meier's method{compared}"),
            &[],
        );
        let cox = methods::method(
            "Hazard ratios are from Cox's model with Efron's handling of ties",
            &[methods::THERNEAU_GRAMBSCH],
        );
        [curves].into_iter().chain((!self.coefficients.is_empty()).then_some(cox)).collect()
    }

    fn r_code(&self) -> Option<String> {
        let (table, confidence) = (&self.data.table, self.confidence);
        let predictors: Vec<&String> = self.factor.iter().chain(&self.covariates).collect();
        let columns = table
            .columns_named(
                [&self.time, &self.event].into_iter().chain(predictors.clone()).map(String::as_str),
            )
            .ok()?;
        let mut code = format!("library(survival)\n{}", r_code::complete_rows(columns.clone()));
        for (name, levels) in &self.factors {
            code += &r_code::factor(table.column(name).ok()?, levels);
        }
        let level = if columns[1].numbers().is_ok() {
            self.event_level.clone()
        } else {
            r::string(&self.event_level)
        };
        let outcome = format!("Surv({}, {} == {level})", r::name(&self.time), r::name(&self.event));
        let groups = self.factor.as_deref().map_or("1".into(), r::name);
        code += &format!("summary(survfit({outcome} ~ {groups}, d, conf.int = {confidence}))$table\n");
        if let Some(log_rank) = self.log_rank {
            code += &format!(
                "x2 <- survdiff({outcome} ~ {groups}, d)$chisq\n\
                 c(statistic = x2, df = {0}, p_value = pchisq(x2, {0}, lower.tail = FALSE))\n",
                log_rank.df
            );
        }
        if self.likelihood_ratio.is_some() {
            let terms: Vec<String> = predictors.iter().map(|name| r::name(name)).collect();
            code += &format!(
                "fit <- coxph({outcome} ~ {}, d, ties = \"efron\", eps = 1e-11, iter.max = 100)\n\
                 cbind(coef(summary(fit)), confint(fit, level = {confidence}))\n\
                 exp(confint(fit, level = {confidence}))\n\
                 c(log_likelihood = fit$loglik[2], summary(fit)$logtest)\n",
                terms.join(" + ")
            );
        }
        if !self.proportional_hazards.is_empty()
            && self.proportional_hazards.iter().all(|row| row.test.exists())
        {
            code += "cox.zph(fit)$table";
        }
        Some(code)
    }
}

fn limits(row: &Median) -> String {
    let limit = |time: f64| if time.is_nan() { "not reached".into() } else { format::number(time) };
    if row.ci_low.is_nan() {
        "unknown".into()
    } else {
        format!("{} to {}", limit(row.ci_low), limit(row.ci_high))
    }
}

impl Output {
    fn ratio_words(&self, subject: &str, log_ratio: &Estimate) -> Option<String> {
        let ratio = words::with_interval(log_ratio.mapped(f64::exp), self.confidence);
        let doubt = if log_ratio.ci_low < 0.0 && log_ratio.ci_high > 0.0 {
            ", so the hazard may be lower or higher"
        } else {
            ""
        };
        log_ratio.exists().then(|| format!("The hazard ratio for {subject} is {ratio}{doubt}."))
    }

    fn figure(&self) -> Figure {
        let title = self.factor.as_ref().map_or("Survival".into(), |factor| format!("Survival by {factor}"));
        let mut caption = "Kaplan-Meier estimates. Ticks mark censored times.".to_owned();
        let curves = &self.curves[..self.curves.len().min(figures::MOST_SERIES)];
        // More bands than two hide each other.
        let has_bands = curves.len() <= 2;
        if has_bands {
            caption += &format!(" Shading is the pointwise {}.", words::interval_name(self.confidence));
        }
        if curves.len() < self.curves.len() {
            caption += &format!(" The first {} of {} groups are drawn.", curves.len(), self.curves.len());
        }
        let mut figure =
            Figure::new(title, caption, Axis::linear(&self.time), Axis::linear("Probability of no event"));
        if self.factor.is_some() {
            figure.series = self.level_names(|_| true)[..curves.len()].to_vec();
        }
        let ticks = curves.iter().flat_map(|curve| &curve.steps).filter(|step| step.censored > 0).count();
        for (series, curve) in curves.iter().enumerate() {
            let series = self.factor.as_ref().map(|_| series);
            let (mut corners, mut censored) = (vec![[0.0, 1.0]], Vec::new());
            let mut band = vec![[0.0, 1.0, 1.0]];
            for (place, step) in curve.steps.iter().enumerate() {
                let point = [step.time, step.survival.estimate];
                let is_visible = corners[corners.len() - 1][1] - point[1] >= 1.0 / MOST_DRAWN_STEPS as f64;
                if is_visible || place + 1 == curve.steps.len() {
                    corners.push(point);
                    let ([_, low, high], now) = (band[band.len() - 1], step.survival);
                    band.push([step.time, low, high]);
                    band.extend((now.ci_low + now.ci_high).is_finite().then_some([
                        step.time,
                        now.ci_low,
                        now.ci_high,
                    ]));
                }
                censored.extend((step.censored > 0).then_some(point));
            }
            if has_bands {
                figure.add(series, Mark::Band(band));
            }
            figure.add(series, Mark::Steps(corners));
            figures::add_points(&mut figure, series, censored, ticks, PointStyle::Tick);
        }
        figure
    }
}
