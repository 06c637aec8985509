//! Marginal means and their comparisons, as `marginal_means` and `analyze` both report them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Cell, MethodNote, TableView};
use yates_stats::{
    Estimate, Interval, Progress,
    means::{self, Adjustment, Comparisons, Family, Request},
    model::{Model, Scale},
};

use crate::{
    error::Result,
    present::{methods, r_code, tables, words},
};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Contrasts {
    #[default]
    Pairwise,
    VsReference,
    None,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Adjust {
    Tukey,
    Dunnett,
    Holm,
    Bonferroni,
    Fdr,
    None,
}

impl From<Contrasts> for Comparisons {
    fn from(contrasts: Contrasts) -> Self {
        match contrasts {
            Contrasts::Pairwise => Self::Pairwise,
            Contrasts::VsReference => Self::VersusReference,
            Contrasts::None => Self::None,
        }
    }
}

impl Contrasts {
    /// The exact method for this family of comparisons, or Holm's where each has its own variance and their
    /// correlations rest on a few clusters.
    pub fn usual_adjustment(self, model: &Model) -> Adjust {
        use yates_stats::{linear::Errors, model::Method};
        match (&model.method, self) {
            (Method::Linear(method), _) if matches!(method.errors, Errors::ClusteredWelch(_)) => Adjust::Holm,
            (_, Self::VsReference) => Adjust::Dunnett,
            _ => Adjust::Tukey,
        }
    }
}

impl Adjust {
    /// The method, its name in R, and a footnote.
    fn details(self) -> (Adjustment, &'static str, &'static str) {
        match self {
            Self::Tukey => {
                (Adjustment::Tukey, "tukey", "Intervals and p-values are adjusted by Tukey's method.")
            }
            Self::Dunnett => {
                (Adjustment::Dunnett, "none", "Intervals and p-values are adjusted by Dunnett's method.")
            }
            Self::Holm => (
                Adjustment::Holm,
                "holm",
                "The p-values are adjusted by Holm's method, and the intervals by Bonferroni's.",
            ),
            Self::Bonferroni => (
                Adjustment::Bonferroni,
                "bonferroni",
                "Intervals and p-values are adjusted by Bonferroni's method.",
            ),
            Self::Fdr => (
                Adjustment::FalseDiscoveryRate,
                "fdr",
                "The p-values control the false discovery rate. The intervals are Bonferroni's.",
            ),
            Self::None => (Adjustment::None, "none", "Nothing is adjusted for the number of comparisons."),
        }
    }
}

/// Which means to compare. Every name is a factor of the model.
#[derive(Clone)]
pub struct Question {
    pub factors: Vec<String>,
    pub by: Vec<String>,
    pub contrasts: Contrasts,
    pub adjust: Adjust,
    pub confidence: f64,
}

pub struct Answer {
    pub question: Question,
    pub scale: Scale,
    pub families: Vec<Family>,
}

/// The contract's four lists. The last two are for models on a log or logit scale.
#[derive(Default, Serialize)]
pub struct Fields {
    pub means: Vec<Mean<Estimate>>,
    pub contrasts: Vec<Contrast<Estimate>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    response_means: Vec<Mean<Interval>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ratios: Vec<Contrast<Interval>>,
}

#[derive(Serialize)]
pub struct Mean<T> {
    factor: String,
    level: String,
    by: Option<String>,
    #[serde(flatten)]
    pub value: T,
}

#[derive(Serialize)]
pub struct Contrast<T> {
    factor: String,
    contrast: String,
    by: Option<String>,
    #[serde(flatten)]
    pub value: T,
}

impl Question {
    pub fn answer(self, model: &Model, progress: &dyn Progress) -> Result<Answer> {
        let Self { factors, by, contrasts, adjust, confidence } = &self;
        let request = Request {
            factors,
            by,
            comparisons: (*contrasts).into(),
            adjustment: adjust.details().0,
            confidence: *confidence,
        };
        Ok(Answer {
            families: means::families(model, &request, progress)?,
            scale: model.scale().0,
            question: self,
        })
    }
}

impl Fields {
    pub fn of<'a>(answers: impl IntoIterator<Item = &'a Answer>) -> Self {
        let mut fields = Self::default();
        for Answer { question, scale, families } in answers {
            let (factor, transformed) = (question.factors.join(", "), *scale != Scale::Identity);
            for Family { by, levels, means, pairs, differences } in families {
                for (level, &value) in levels.iter().zip(means) {
                    fields.means.push(Mean {
                        factor: factor.clone(),
                        level: level.clone(),
                        by: by.clone(),
                        value,
                    });
                    let value = value.mapped(|mean| scale.response(mean));
                    fields.response_means.extend(transformed.then(|| Mean {
                        factor: factor.clone(),
                        level: level.clone(),
                        by: by.clone(),
                        value,
                    }));
                }
                for (&(later, earlier), &value) in pairs.iter().zip(differences) {
                    let named = |sign: &str| format!("{} {sign} {}", levels[later], levels[earlier]);
                    fields.contrasts.push(Contrast {
                        factor: factor.clone(),
                        contrast: named("-"),
                        by: by.clone(),
                        value,
                    });
                    let value = value.mapped(|difference| scale.ratio(difference));
                    fields.ratios.extend(transformed.then(|| Contrast {
                        factor: factor.clone(),
                        contrast: named("/"),
                        by: by.clone(),
                        value,
                    }));
                }
            }
        }
        fields
    }
}

impl Answer {
    /// Each comparison's family, its place there, and its value.
    pub fn differences(&self) -> impl Iterator<Item = (&Family, (usize, usize), &Estimate)> {
        self.families.iter().flat_map(|family| {
            family.pairs.iter().zip(&family.differences).map(move |(&pair, value)| (family, pair, value))
        })
    }

    /// `B - A`, or `B / A` for a ratio, and where it holds.
    pub fn name(&self, family: &Family, (later, earlier): (usize, usize)) -> String {
        let sign = if self.scale == Scale::Identity { "-" } else { "/" };
        format!("{} {sign} {}{}", family.levels[later], family.levels[earlier], self.place(family, " at "))
    }

    fn place(&self, family: &Family, lead: &str) -> String {
        family
            .by
            .as_ref()
            .map_or_else(String::new, |by| format!("{lead}{} {by}", self.question.by.join(", ")))
    }

    /// Sentences on the `most` clearest comparisons.
    pub fn sentences(&self, most: usize) -> Vec<String> {
        let all: Vec<_> = self.differences().collect();
        let (factor, confidence) = (self.question.factors.join(", "), self.question.confidence);
        let sentence = |index: usize| {
            let (family, (later, earlier), value) = all[index];
            let [later, earlier] =
                [later, earlier].map(|level| words::level_name(&factor, &family.levels[level]));
            let lead = family.by.as_ref().map_or_else(String::new, |_| self.place(family, "At ") + ": ");
            lead + &words::comparison(&later, &earlier, value, self.scale, confidence)
        };
        let values: Vec<Estimate> = all.iter().map(|(.., value)| **value).collect();
        let clear = values.iter().filter(|value| value.p_value < 1.0 - confidence).count();
        let caveat = (all.len() > most).then(|| {
            format!(
                "These are the clearest {most} of {} comparisons, of which {clear} show a difference.",
                all.len()
            )
        });
        words::clearest(&values, most).into_iter().map(sentence).chain(caveat).collect()
    }

    pub fn adjustment_note(&self) -> Option<&'static str> {
        self.families.iter().any(|family| family.pairs.len() > 1).then(|| self.question.adjust.details().2)
    }

    pub fn method(&self) -> MethodNote {
        let (how, reference) = match self.question.adjust {
            Adjust::Tukey => ("Tukey's method", methods::BRETZ),
            Adjust::Dunnett => ("Dunnett's method", methods::BRETZ),
            Adjust::Holm => ("Holm's method", methods::BRETZ),
            Adjust::Bonferroni => ("Bonferroni's method", methods::BRETZ),
            Adjust::Fdr => ("the false discovery rate", methods::BENJAMINI_HOCHBERG),
            Adjust::None => ("", ""),
        };
        let text = format!(
            "Levels of {} were compared by their estimated marginal means",
            self.question.factors.join(", ")
        );
        match self.adjustment_note().filter(|_| self.question.adjust != Adjust::None) {
            Some(_) => methods::method(
                format!("{text}, allowing for the number of comparisons by {how}"),
                &[reference],
            ),
            None => methods::method(text, &[]),
        }
    }

    /// The comparisons and then the means, on the response's scale.
    pub fn tables(&self) -> Vec<TableView> {
        let (factor, interval) =
            (self.question.factors.join(", "), words::interval_name(self.question.confidence));
        let lines = self.differences().map(|(family, pair, value)| {
            let [estimate, limits] =
                tables::interval_cells(value.mapped(|difference| self.scale.ratio(difference)));
            vec![
                Cell::Text(self.name(family, pair)),
                estimate,
                limits,
                Cell::df(value.df),
                Cell::p_value(value.p_value),
            ]
        });
        let measure = match self.scale {
            Scale::Identity => "Difference",
            Scale::Log(_) => "Ratio",
            Scale::Logit => "Odds ratio",
        };
        let within = if self.question.by.is_empty() {
            String::new()
        } else {
            format!(" within {}", self.question.by.join(", "))
        };
        let mut differences = TableView::new(
            format!("Comparisons of {factor}{within}"),
            &["Comparison", measure, &interval, "df", "p"],
            lines,
        );
        differences.note = self.adjustment_note().map(String::from);
        let lines = self.families.iter().flat_map(|family| {
            family.levels.iter().zip(&family.means).map(|(level, mean)| {
                let [estimate, limits] =
                    tables::interval_cells(mean.mapped(|mean| self.scale.response(mean)));
                vec![
                    Cell::Text(level.clone() + &self.place(family, " at ")),
                    estimate,
                    limits,
                    Cell::df(mean.df),
                ]
            })
        });
        let head = if self.scale == Scale::Logit { "Proportion" } else { "Mean" };
        let means =
            TableView::new(format!("Means by {factor}{within}"), &["Level", head, &interval, "df"], lines);
        [differences, means]
            .into_iter()
            .filter(|table| !table.rows.is_empty())
            .map(|table| tables::without_empty_columns(table).aggregate())
            .collect()
    }

    /// To follow the code that makes the reference grid.
    pub fn r_code(&self) -> String {
        let Question { factors, by, contrasts, adjust, confidence } = &self.question;
        let by = if by.is_empty() {
            String::new()
        } else {
            format!(", by = {}", r_code::strings(by.iter().rev()))
        };
        let back = |variable: &str, columns: &str, function: &str| match self.scale {
            Scale::Identity => String::new(),
            Scale::Log(base) if base != 1.0 => format!("exp({base} * {variable}[{columns}])\n"),
            Scale::Log(_) => format!("exp({variable}[{columns}])\n"),
            Scale::Logit => format!("sapply({variable}[{columns}], {function})\n"),
        };
        let mut code = format!(
            "means <- emmeans::emmeans(grid, {}{by})\n(m <- as.data.frame(confint(means, level = {confidence})))\n{}",
            r_code::strings(factors.iter().rev()),
            back("m", "ncol(m) - c(4, 1, 0)", "plogis"),
        );
        if *contrasts == Contrasts::None {
            return code;
        }
        let method = if *contrasts == Contrasts::Pairwise { "revpairwise" } else { "trt.vs.ctrl" };
        code += &format!(
            "differences <- emmeans::contrast(means, \"{method}\", adjust = \"{}\")\nx <- as.data.frame(summary(differences, infer = TRUE, level = {confidence}))\n",
            adjust.details().1
        );
        if *adjust == Adjust::Dunnett && self.adjustment_note().is_some() {
            code += &format!(
                "set.seed(1)\n\
                 k <- nlevels(factor(x$contrast))\n\
                 for (i in seq_len(nrow(x))) {{\n  \
                   family <- (i - 1) %/% k * k + 1:k\n  \
                   beyond <- function(q) 1 - mvtnorm::pmvt(rep(-q, k), rep(q, k), df = if (is.finite(x$df[i])) round(x$df[i]) else 0,\n    \
                     corr = cov2cor(vcov(differences)[family, family]), algorithm = mvtnorm::GenzBretz(2e5, 1e-5))\n  \
                   half <- x$SE[i] * uniroot(function(q) beyond(q) - (1 - {confidence}), c(0.5, 100))$root\n  \
                   x[i, ncol(x) - c(3, 2, 0)] <- c(x$estimate[i] + c(-half, half), beyond(abs(x$estimate[i] / x$SE[i])))\n\
                 }}\n"
            );
        }
        code + "x\n" + &back("x", "ncol(x) - c(6, 3, 2)", "exp")
    }
}
