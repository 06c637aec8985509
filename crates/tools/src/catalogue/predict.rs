use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Block, Category, Cell, Figure, TableView, Warning, figure::Axis, format};
use yates_stats::{
    Estimate, Interval,
    descriptive::range,
    formula::Expr,
    model::{Place, Scale, find_level},
};
use yates_table::r;

use crate::{
    arguments::{ColumnName, Confidence, ModelId},
    error::{Error, Result},
    fitted::Fitted,
    present::{figures, model_r, tables, words},
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

const MOST_POINTS: usize = 10_000;

/// From a fitted model: the expected response at chosen settings, with an interval for that mean and
/// another for a single new reading.
#[derive(Deserialize, JsonSchema)]
pub struct Predict {
    result_id: ModelId,
    /// Each point lists columns with their values. A column that is left out is held at its average.
    points: Vec<Vec<Setting>>,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Deserialize, JsonSchema)]
struct Setting {
    column: ColumnName,
    /// A number or a level.
    value: String,
}

#[derive(Serialize)]
pub struct Output {
    /// On the model's scale.
    predictions: Vec<Prediction>,
    /// On the response's scale, if the two differ.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    response_predictions: Vec<Prediction>,
    confidence: f64,
    #[serde(skip)]
    places: Vec<Place>,
    #[serde(skip)]
    fitted: Arc<Fitted>,
}

#[derive(Serialize)]
struct Prediction {
    point: String,
    #[serde(flatten)]
    mean: Interval,
    std_error: f64,
    df: f64,
    prediction_low: f64,
    prediction_high: f64,
}

impl Tool for Predict {
    const NAME: &str = "predict";
    const TITLE: &str = "Predict";
    const GROUP: Group = Group::ReadModel;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        if self.points.len() > MOST_POINTS {
            return Err(Error::new(
                Category::LimitExceeded,
                format!("'points' may hold {MOST_POINTS} points at most."),
                "Ask for fewer at a time.",
            ));
        }
        let (fitted, confidence) = (call.model(&self.result_id)?, self.confidence.0);
        let model = &fitted.model;
        let places = self.points.iter().map(|point| place(&fitted, point)).collect::<Result<Vec<_>>>()?;
        let mut predictions = Vec::new();
        for ((mean, place), point) in
            model.means(&places, confidence)?.into_iter().zip(&places).zip(&self.points)
        {
            let spread = model
                .new_row_variance(place)?
                .map_or(f64::NAN, |variance| (variance + mean.std_error.powi(2)).sqrt());
            let Estimate { ci_low: prediction_low, ci_high: prediction_high, .. } =
                Estimate::new(mean.estimate, spread, mean.df, confidence);
            let settings: Vec<String> =
                point.iter().map(|setting| format!("{} = {}", setting.column.0, setting.value)).collect();
            let point = if settings.is_empty() { "the average".into() } else { settings.join(", ") };
            predictions.push(Prediction {
                point,
                mean: mean.interval(),
                std_error: mean.std_error,
                df: mean.df,
                prediction_low,
                prediction_high,
            });
        }
        warn_of_gaps(call, &fitted, &places, &predictions)?;
        let scale = model.scale().0;
        let response_predictions = predictions
            .iter()
            .filter(|_| scale != Scale::Identity)
            .map(|prediction| prediction.on(scale))
            .collect();
        Ok(Output { predictions, response_predictions, confidence, places, fitted })
    }
}

fn place(fitted: &Fitted, point: &[Setting]) -> Result<Place> {
    let (fit, mut place) = (&fitted.model.fit, Place::default());
    for Setting { column, value } in point {
        let (factor, is_covariate) =
            (fit.layout.factor(column), fit.column_means.iter().any(|(name, _)| *name == column.0));
        let name = &column.0;
        if factor.is_none() && !is_covariate {
            let known = format::list(fitted.predictor_columns());
            return Err(Error::invalid(
                format!("'{name}' is not a fixed effect of this model."),
                format!("Give only these: {known}. Predictions are for a typical group."),
            ));
        }
        if let Some(factor) = factor {
            let level = find_level(value, &factor.levels).ok_or_else(|| {
                Error::invalid(
                    format!("'{value}' is not a level of '{name}' in the rows that the model used."),
                    "Use one of the levels that describe_dataset lists.",
                )
            })?;
            place.levels.push((name.clone(), level));
        }
        if is_covariate {
            let number = value.trim().parse().ok().filter(|number: &f64| number.is_finite());
            place.values.push((
                name.clone(),
                number.ok_or_else(|| {
                    Error::invalid(
                        format!("'{name}' must be a number, and '{value}' is not."),
                        "Give a number.",
                    )
                })?,
            ));
        }
    }
    Ok(place)
}

fn warn_of_gaps(
    call: &mut Call,
    fitted: &Fitted,
    places: &[Place],
    predictions: &[Prediction],
) -> Result<()> {
    let (frame, fit) = (fitted.frame()?, &fitted.model.fit);
    for (name, _) in &fit.column_means {
        let (low, high) = range(&frame.numbers(&Expr::Column(name.clone()))?);
        if places
            .iter()
            .flat_map(|place| &place.values)
            .any(|(column, value)| column == name && !(low..=high).contains(value))
        {
            let [low, high] = [low, high].map(format::number);
            let doubt = "Nothing shows that the model holds outside that range.";
            let message_for_model = (!fitted.data.shows_ranks(frame.n_rows()))
                .then(|| format!("Some points lie beyond the data's range of {name}. {doubt}"));
            let warning = Warning::new(
                "extrapolation",
                format!("The data have {name} from {low} to {high} only. {doubt}"),
            );
            call.warnings.push(Warning { message_for_model, ..warning });
        }
    }
    let is_given = |place: &Place, name: &str| {
        place.levels.iter().any(|(column, _)| column == name)
            || place.values.iter().any(|(column, _)| column == name)
    };
    let mut left_out = fitted.predictor_columns();
    left_out.retain(|name| !places.iter().all(|place| is_given(place, name)));
    if !left_out.is_empty() {
        call.warn(
            "held_at_average",
            format!("Where {} is not given, it is held at its average.", format::list(left_out)),
        );
    }
    if predictions.iter().any(|prediction| prediction.mean.estimate.is_nan()) {
        call.warn("not_estimable", "Some points have no prediction: they depend on a combination of levels with no rows, or on an aliased or absorbed term.");
    } else if predictions.iter().any(|prediction| prediction.prediction_low.is_nan()) {
        call.warn("no_prediction_interval", "An interval for a single new reading needs normal errors of one variance, which this model does not assume.");
    }
    Ok(())
}

impl Prediction {
    fn on(&self, scale: Scale) -> Self {
        let [estimate, ci_low, ci_high, prediction_low, prediction_high] = [
            self.mean.estimate,
            self.mean.ci_low,
            self.mean.ci_high,
            self.prediction_low,
            self.prediction_high,
        ]
        .map(|value| scale.response(value));
        Self {
            point: self.point.clone(),
            mean: Interval { estimate, ci_low, ci_high },
            std_error: f64::NAN,
            df: self.df,
            prediction_low,
            prediction_high,
        }
    }

    fn for_one_reading(&self) -> Interval {
        Interval { ci_low: self.prediction_low, ci_high: self.prediction_high, ..self.mean }
    }
}

impl Output {
    fn shown(&self) -> &[Prediction] {
        if self.response_predictions.is_empty() { &self.predictions } else { &self.response_predictions }
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let response = self.fitted.response_label();
        let sentence = |prediction: &Prediction| {
            let [_, low, high] = words::rounded(prediction.for_one_reading());
            let single = if prediction.prediction_low.is_finite() {
                format!(" A single new reading should fall between {low} and {high}.")
            } else {
                String::new()
            };
            format!(
                "At {}, the model puts {response} at {}.{single}",
                prediction.point,
                words::with_interval(prediction.mean, self.confidence)
            )
        };
        let mut sentences = self.shown().iter().take(5).map(sentence);
        let summary = sentences.next().unwrap_or_default();
        let typical = self.fitted.model.random.as_ref().map(|_| {
            "The means are for a typical group, and a new reading is taken to come from a new group.".into()
        });
        Ok(Reading { summary, facts: sentences.chain(typical).collect(), next_steps: Vec::new() })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let (interval, response) = (words::interval_name(self.confidence), self.fitted.response_label());
        let points =
            Axis::categories("", self.shown().iter().map(|prediction| prediction.point.clone()).collect());
        let mut figure = Figure::new(
            format!("Predicted {response}"),
            format!("Expected values with their {interval}."),
            Axis::linear(response),
            points,
        );
        figure.add(None, figures::intervals(self.shown().iter().map(|prediction| prediction.mean)));
        let lines = self.shown().iter().map(|prediction| {
            let ([estimate, limits], [_, single]) = (
                tables::interval_cells(prediction.mean),
                tables::interval_cells(prediction.for_one_reading()),
            );
            vec![Cell::text(&prediction.point), estimate, limits, single]
        });
        let table = tables::without_empty_columns(TableView::new(
            "Predictions",
            &["Point", "Expected", &interval, "One new reading"],
            lines,
        ))
        .aggregate();
        let figure = (self.shown().len() <= figures::MOST_CATEGORIES).then_some(Block::Figure(figure));
        Ok(figure.into_iter().chain([Block::Table(table)]).collect())
    }

    fn r_code(&self) -> Option<String> {
        let model = &self.fitted.model;
        let point = |place: &Place| {
            let level = |(name, level): &(String, usize)| {
                Some(format!(
                    "{} = {}",
                    r::name(name),
                    r_level(&self.fitted, name, &model.fit.layout.factor(name)?.levels[*level])
                ))
            };
            let values = place.values.iter().map(|(name, value)| format!("{} = {value}", r::name(name)));
            format!(
                "list({})",
                place.levels.iter().filter_map(level).chain(values).collect::<Vec<_>>().join(", ")
            )
        };
        let points: Vec<String> = self.places.iter().map(point).collect();
        let is_constant = model.random.as_ref().is_none_or(|random| random.intercept_variance().is_some());
        let variance = if model.random.is_some() {
            "sum(as.data.frame(lme4::VarCorr(fit))$vcov)"
        } else {
            "sigma(fit)^2"
        };
        let single = if is_constant
            && self.predictions.iter().any(|prediction| prediction.prediction_low.is_finite())
        {
            format!(
                "half <- qt({}, p$df) * sqrt(p$SE^2 + {variance})\ncbind(low = p$emmean - half, high = p$emmean + half)",
                0.5 + self.confidence / 2.0
            )
        } else {
            String::new()
        };
        Some(format!(
            "{}{}points <- list({})\nat_point <- function(at) {{\n  {}  as.data.frame(confint(emmeans::emmeans(grid, ~ 1), level = {}))\n}}\n\
             (p <- do.call(rbind, lapply(points, at_point)))\n{single}",
            model_r::data(&self.fitted),
            model_r::fit(model),
            points.join(", "),
            model_r::reference_grid(model, ", at = at"),
            self.confidence,
        ))
    }
}

fn r_level(fitted: &Fitted, column: &str, level: &str) -> String {
    if fitted.data.table.column(column).is_ok_and(|column| column.numbers().is_ok()) {
        level.into()
    } else {
        r::string(level)
    }
}
