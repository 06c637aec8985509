use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{
    Block, Cell, Figure, MethodNote, TableView,
    figure::{Axis, Mark, PointStyle},
    format,
};
use yates_stats::checks::{self, Residuals};

use crate::{
    arguments::ModelId,
    diagnosis::{self, Check},
    error::Result,
    fitted::Fitted,
    independence,
    present::{figures::add_points, methods, model_r, r_code},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// A term of one column whose variance is inflated more than this is hard to tell from the others.
const HIGH_INFLATION: f64 = 10.0;

/// Check a fitted model's assumptions: independent rows, normal residuals, equal variances, outliers,
/// straight lines and overdispersion. A failed check gives the call that would fix it.
#[derive(Deserialize, JsonSchema)]
pub struct CheckAssumptions {
    result_id: ModelId,
}

#[derive(Serialize)]
pub struct Output {
    checks: Vec<Check>,
    vif: Vec<Inflation>,
    #[serde(skip)]
    fitted: Arc<Fitted>,
}

/// For a term of several columns, the generalised factor.
#[derive(Serialize)]
struct Inflation {
    term: String,
    vif: f64,
    df: usize,
}

impl Tool for CheckAssumptions {
    const NAME: &str = "check_assumptions";
    const TITLE: &str = "Check assumptions";
    const GROUP: Group = Group::ReadModel;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let fitted = call.model(&self.result_id)?;
        let (model, frame) = (&fitted.model, fitted.frame()?);
        let dependence = independence::of_model(call, &fitted, &frame)?
            .map(|warning| (warning.message, warning.suggested_call));
        let mut checks = diagnosis::checks(&fitted, &frame)?;
        if model.residual_df < 2.0 || model.dispersion == 0.0 {
            call.warn("no_residuals", "The model leaves too few residuals to check anything by them.");
        }
        checks.insert(0, Check::new("independence", "Independent rows", (f64::NAN, f64::NAN), dependence));
        call.warnings.extend(checks.iter().filter_map(Check::warning));

        let vif: Vec<Inflation> = checks::inflation_factors(model)
            .into_iter()
            .map(|(term, vif, df)| Inflation { term, vif, df })
            .collect();
        // An interaction or a square is bound to be correlated with its parts, and that does no harm.
        let layout = &model.fit.layout;
        let is_additive = layout.terms.iter().all(|term| term.parts.len() < 2)
            && layout.predictors.len() == fitted.predictor_columns().len();
        let inflated: Vec<&String> = vif
            .iter()
            .filter(|row| is_additive && row.vif > HIGH_INFLATION.powi(row.df as i32))
            .map(|row| &row.term)
            .collect();
        if !inflated.is_empty() {
            let message = format!(
                "{} carry much the same information as other terms, so their separate effects are poorly known. Keep one of them.",
                format::list(inflated)
            );
            call.warn("collinearity", message);
        }
        drop(frame);
        Ok(Output { checks, vif, fitted })
    }
}

impl Output {
    fn figures(&self) -> Result<Vec<Figure>> {
        let (model, frame) = (&self.fitted.model, self.fitted.frame()?);
        let Residuals { fitted, pearson, .. } = Residuals::of(model, &frame)?;
        let count = pearson.len();
        let mut scaled: Vec<f64> =
            pearson.iter().map(|residual| residual / model.dispersion.sqrt()).collect();
        let label = if model.family().is_some() { "Pearson residual" } else { "Residual, in SDs" };
        let caption = match model.family() {
            Some(_) => "The points should average zero at every fitted value. Small counts fall on curves.",
            None => "The points should form an even band around zero.",
        };
        let mut against_fit =
            Figure::new("Residuals", caption, Axis::linear("Fitted value"), Axis::linear(label));
        against_fit.add(None, Mark::HorizontalRule(0.0));
        add_points(
            &mut against_fit,
            None,
            fitted.into_iter().zip(&scaled).map(|(x, &y)| [x, y]).collect(),
            count,
            PointStyle::Plain,
        );
        if model.family().is_some() {
            return Ok(vec![against_fit]);
        }
        scaled.sort_unstable_by(f64::total_cmp);
        let scores = checks::normal_scores(count);
        let caption = "Normal residuals lie along the line.";
        let mut quantiles =
            Figure::new("Normal quantiles", caption, Axis::linear("Normal quantile"), Axis::linear(label));
        let spread = yates_stats::descriptive::Moments::of(&scaled).sd();
        quantiles.add(
            None,
            Mark::Guide([scores[0], scores[count - 1]].map(|score| [score, spread * score]).into()),
        );
        add_points(
            &mut quantiles,
            None,
            scores.into_iter().zip(scaled).map(|(x, y)| [x, y]).collect(),
            count,
            PointStyle::Plain,
        );
        Ok(vec![against_fit, quantiles])
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let named = |passed: bool| {
            format::list(
                self.checks
                    .iter()
                    .filter(|check| check.passed == passed)
                    .map(|check| check.assumption.to_lowercase()),
            )
        };
        let summary = match (named(false).as_str(), named(true).as_str()) {
            ("", passed) => format!("Nothing speaks against the model's assumptions: {passed}."),
            (failed, "") => format!("The data speak against these assumptions: {failed}."),
            (failed, passed) => format!(
                "The data speak against these assumptions: {failed}. Nothing speaks against the others: {passed}."
            ),
        };
        let is_small = self.fitted.model.residual_df < 20.0;
        let facts = is_small.then(|| {
            "With so few rows the checks can miss a real problem, so look at the plots too.".to_owned()
        });
        Ok(Reading { summary, facts: facts.into_iter().collect(), next_steps: Vec::new() })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let figures = if self.fitted.model.dispersion > 0.0 { self.figures()? } else { Vec::new() };
        let lines = self
            .vif
            .iter()
            .map(|row| vec![Cell::text(&row.term), Cell::number(row.vif), Cell::Count(row.df)]);
        let inflation = TableView::new("Variance inflation", &["Term", "VIF", "df"], lines).aggregate();
        let tables =
            [diagnosis::table(&self.checks), inflation].into_iter().filter(|table| !table.rows.is_empty());
        Ok(figures.into_iter().map(Block::Figure).chain(tables.map(Block::Table)).collect())
    }

    fn methods(&self) -> Vec<MethodNote> {
        vec![methods::method("The model's assumptions were checked by tests and plots of its residuals", &[])]
    }

    fn r_code(&self) -> Option<String> {
        let model = &self.fitted.model;
        let mut code =
            model_r::data(&self.fitted) + &model_r::fit(model) + "e <- resid(fit, type = \"pearson\")\n";
        for check in &self.checks {
            code += &match check.method {
                "shapiro_wilk" => "shapiro.test(e)\n".into(),
                "brown_forsythe" => format!(
                    "car::leveneTest(e, interaction(d[{}], drop = TRUE))\n",
                    r_code::strings(self.fitted.predictor_columns())
                ),
                "breusch_pagan" => "on_x <- lm(e^2 ~ model.matrix(fit))\n\
                                    x <- length(e) * summary(on_x)$r.squared\n\
                                    c(breusch_pagan = x, p = pchisq(x, on_x$rank - 1, lower.tail = FALSE))\n"
                    .into(),
                "outlier" if model.random.is_none() => "car::outlierTest(fit)\n".into(),
                "overdispersion" => format!(
                    "c(dispersion = sum(e^2) / {0}, p = pchisq(sum(e^2), {0}, lower.tail = FALSE))\n",
                    model.residual_df
                ),
                _ => String::new(),
            };
        }
        Some(if self.vif.is_empty() { code } else { code + "car::vif(fit)" })
    }
}
