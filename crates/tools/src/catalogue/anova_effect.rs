use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Block, Category, Cell, MethodNote, TableView, format};
use yates_stats::{
    Estimate, Test,
    anova::OneWay,
    model::{Scale, referenced_factor, require_levels, require_rows, require_variation},
};
use yates_table::{Factor, Subset};

use crate::{
    arguments::{ColumnName, Confidence, NumberColumn, References},
    dataset::Dataset,
    error::{Error, Result},
    independence::{self, Usage},
    present::{figures, methods, r_code, tables, words},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// One-way ANOVA: does the mean of a response differ between the levels of one factor, and by how
/// much? Only for independent rows: not when rows share a batch, plate, animal or subject.
#[derive(Deserialize, JsonSchema)]
pub struct AnovaEffect {
    /// The measured column.
    response: NumberColumn,
    /// The column whose levels are compared.
    factor: ColumnName,
    #[serde(default)]
    reference: References,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Serialize)]
pub struct Output {
    response: String,
    factor: String,
    f_statistic: f64,
    df_between: usize,
    df_within: usize,
    p_value: f64,
    omega_squared: f64,
    eta_squared: f64,
    levels: Vec<Level>,
    /// Each level less the reference, with no adjustment for their number.
    contrasts: Vec<Contrast>,
    welch: Option<Test>,
    confidence: f64,
    #[serde(skip)]
    classical: Test,
    #[serde(skip)]
    data: Arc<Dataset>,
    #[serde(skip)]
    references: Vec<(String, String)>,
}

/// The interval is from the pooled variance.
#[derive(Serialize)]
struct Level {
    level: String,
    n: usize,
    mean: f64,
    sd: f64,
    ci_low: f64,
    ci_high: f64,
}

#[derive(Serialize)]
struct Contrast {
    contrast: String,
    #[serde(flatten)]
    value: Estimate,
}

impl Tool for AnovaEffect {
    const NAME: &str = "anova_effect";
    const TITLE: &str = "One-way ANOVA";
    const GROUP: Group = Group::Compare;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let (response, column) = (call.column(&self.response)?, call.column(&self.factor)?);
        let (subset, references) =
            (Subset::complete(&call.data.table, [response, column]), self.reference.pairs());
        let (values, factor) = (subset.numbers(response)?, referenced_factor(&subset, column, &references)?);
        require_rows(&subset, 3)?;
        require_variation(&values, response.name())?;
        require_levels(&factor, column.name())?;
        require_replicates(&factor, column.name())?;
        call.account(&subset);
        call.summarises(response);
        call.names_levels(column, &factor);
        let groups = factor.split(&values);
        call.describes_groups(&groups);

        let anova = OneWay::new(&groups);
        if anova.within == 0.0 {
            return Err(Error::new(
                Category::NotEstimable,
                format!(
                    "'{}' does not vary within any level of '{}', so there is no error to test against.",
                    response.name(),
                    column.name()
                ),
                "If the rows of a level are copies of one measurement, the levels need real replicates.",
            ));
        }
        let usage = Usage {
            subset: &subset,
            outcomes: &[response.name()],
            predictors: &[(column, false)],
            allowed: &[],
        };
        independence::warn(call, &usage)?;
        warn_of_spread(call, &anova, self.confidence.0);
        let estimate = |value: f64, weight: f64| {
            Estimate::new(
                value,
                (anova.residual_variance() * weight).sqrt(),
                anova.test.df_den,
                self.confidence.0,
            )
        };
        let (groups, first) = (factor.levels().iter().zip(&anova.groups), &anova.groups[0]);
        let levels = groups.clone().map(|(level, group)| {
            let Estimate { ci_low, ci_high, .. } = estimate(group.mean, 1.0 / group.n as f64);
            Level { level: level.clone(), n: group.n, mean: group.mean, sd: group.sd(), ci_low, ci_high }
        });
        let contrasts = groups.skip(1).map(|(level, group)| Contrast {
            contrast: format!("{level} - {}", factor.levels()[0]),
            value: estimate(group.mean - first.mean, 1.0 / group.n as f64 + 1.0 / first.n as f64),
        });
        Ok(Output {
            response: self.response.0,
            factor: self.factor.0,
            f_statistic: anova.test.statistic,
            df_between: anova.test.df_num,
            df_within: anova.test.df_den as usize,
            p_value: anova.test.p_value,
            omega_squared: anova.omega_squared(),
            eta_squared: anova.eta_squared(),
            levels: levels.collect(),
            contrasts: contrasts.collect(),
            welch: anova.welch,
            confidence: self.confidence.0,
            classical: anova.test,
            data: call.data.clone(),
            references,
        })
    }
}

fn require_replicates(factor: &Factor, name: &str) -> Result<()> {
    if factor.n_levels() < factor.codes().len() {
        return Ok(());
    }
    Err(Error::new(
        Category::TooLittleData,
        format!("'{name}' has one row for each level, so chance variation cannot be estimated."),
        "Choose a factor whose levels are replicated.",
    ))
}

fn warn_of_spread(call: &mut Call, anova: &OneWay, confidence: f64) {
    let Some(welch) = anova.welch else {
        let message = "Welch's test does not exist, because a level has a single row or no variance. The classical test assumes \
                       that all levels vary equally, so treat it with care.";
        return call.warn("welch_undefined", message);
    };
    let (least, most) =
        yates_stats::descriptive::range(&anova.groups.iter().map(|group| group.sd()).collect::<Vec<_>>());
    let disagree = (welch.p_value < 1.0 - confidence) != (anova.test.p_value < 1.0 - confidence);
    if most > 3.0 * least || disagree && most > 1.5 * least {
        let message = format!(
            "The levels' standard deviations range from {} to {}, and the classical test assumes that they are equal. Prefer Welch's test ({}).",
            format::number(least),
            format::number(most),
            words::test(&welch)
        );
        call.warn("unequal_variances", message);
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let (response, factor) = (&self.response, &self.factor);
        let levels: Vec<String> =
            self.levels.iter().map(|level| words::level_name(factor, &level.level)).collect();
        let differences: Vec<Estimate> = self.contrasts.iter().map(|contrast| contrast.value).collect();
        let comparisons = words::comparisons(&levels, &differences, Scale::Identity, self.confidence);
        let share = format!(
            "{factor} accounts for {} of the variance in {response} (omega-squared {:.3}).",
            format::percent(self.omega_squared.max(0.0)),
            self.omega_squared
        );
        let welch = self.welch.map(|welch| {
            format!("Welch's test, which allows unequal variances, gives {}.", words::test(&welch))
        });
        Ok(Reading {
            summary: format!(
                "{} {}",
                words::verdict(response, factor, &self.classical, self.confidence),
                comparisons.join(" ")
            ),
            facts: [share].into_iter().chain(welch).collect(),
            next_steps: vec!["For comparisons that allow for their number, use analyze.".into()],
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let (response, column) =
            (self.data.table.column(&self.response)?, self.data.table.column(&self.factor)?);
        let subset = Subset::complete(&self.data.table, [response, column]);
        let interval = |level: &Level| yates_stats::Interval {
            estimate: level.mean,
            ci_low: level.ci_low,
            ci_high: level.ci_high,
        };
        let interval_name = words::interval_name(self.confidence);
        let caption = format!("Points are observations. Bars are means with their {interval_name}.");
        let factor = referenced_factor(&subset, column, &self.references)?;
        let mut figure =
            figures::by_level(&self.response, &subset.numbers(response)?, &self.factor, &factor, caption);
        figure
            .iter_mut()
            .for_each(|figure| figure.add(None, figures::intervals(self.levels.iter().map(interval))));

        let lines = self.levels.iter().map(|level| {
            let [mean, limits] = tables::interval_cells(interval(level));
            vec![Cell::text(&level.level), Cell::Count(level.n), mean, limits, Cell::number(level.sd)]
        });
        let means =
            TableView::new("Means", &[&self.factor, "n", "Mean", &interval_name, "SD"], lines).aggregate();
        let contrasts = self.contrasts.iter().map(|row| (row.contrast.clone(), &row.value));
        let differences = tables::estimates("Differences", "Contrast", contrasts, self.confidence, true)
            .note("Not adjusted for the number of comparisons.");
        let tests = [("Classical", Some(&self.classical)), ("Welch", self.welch.as_ref())];
        let tests = tables::tests(
            "Tests",
            "Test",
            tests.into_iter().filter_map(|(name, test)| Some((name.into(), test?))),
        );
        Ok(figure
            .map(Block::Figure)
            .into_iter()
            .chain([means, differences, tests].map(Block::Table))
            .collect())
    }

    fn methods(&self) -> Vec<MethodNote> {
        let text = format!(
            "The means of {} by {} were compared by one-way analysis of variance, classical and Welch's",
            self.response, self.factor
        );
        vec![methods::method(text, &[methods::WELCH])]
    }

    fn r_code(&self) -> Option<String> {
        let (response, column) =
            (self.data.table.column(&self.response).ok()?, self.data.table.column(&self.factor).ok()?);
        let levels: Vec<String> = self.levels.iter().map(|level| level.level.clone()).collect();
        let (y, group) = (r_code::column(&self.response), r_code::column(&self.factor));
        let welch = if self.welch.is_some() { "oneway.test(y ~ group)\n" } else { "" };
        Some(format!(
            "{}{}y <- {y}\ngroup <- {group}\n\
             aggregate(y, list(group), function(y) c(n = length(y), mean = mean(y), sd = sd(y)))\n\
             y <- y - y[1] # a large common part would cost digits\n\
             fit <- lm(y ~ group)\n\
             (a <- anova(fit))\n\
             ss <- a$`Sum Sq`\n\
             noise <- a$`Mean Sq`[2]\n\
             c(eta_squared = ss[1] / sum(ss), omega_squared = (ss[1] - a$Df[1] * noise) / (sum(ss) + noise))\n\
             cbind(coef(summary(fit)), confint(fit, level = {}))[-1, ]\n{welch}",
            r_code::complete_rows([response, column]),
            r_code::factor(column, &levels),
            self.confidence,
        ))
    }
}
